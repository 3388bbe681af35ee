//! Criterion benchmarks: smoothing.

fn main() {}
