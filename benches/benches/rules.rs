//! Criterion benchmarks: rules.

fn main() {}
