//! Criterion benchmarks: commit.

fn main() {}
