//! Criterion benchmarks: kernel.

fn main() {}
