//! Criterion benchmarks: reach maps, forecasts and executed moves.

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use waylay_benches::rules::{Skirmish, forecast};
use waylay_planning::tactics::Special::{Berserk, Drain, Slow};

fn board(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("rules");
    let (mut clear, mut fogged) = (Skirmish::new(7, false), Skirmish::new(7, true));

    group.throughput(Throughput::Elements(clear.reach_maps()));
    group.bench_function("reach", |bencher| bencher.iter(|| clear.reach_maps()));

    group.throughput(Throughput::Elements(clear.moves()));
    group.bench_function("move", |bencher| bencher.iter(|| clear.moves()));

    group.throughput(Throughput::Elements(fogged.moves()));
    group.bench_function("move_fog", |bencher| bencher.iter(|| fogged.moves()));
    // Above, as in the engine's timing, fog that one round has cleared stays clear.
    group.bench_function("move_fresh_fog", |bencher| {
        bencher.iter_batched_ref(|| Skirmish::new(7, true), Skirmish::moves, BatchSize::LargeInput)
    });
}

fn forecasts(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("forecast");
    group.bench_function("plain", |bencher| bencher.iter(|| forecast(&[], &[])));
    group.bench_function("slow_drain", |bencher| bencher.iter(|| forecast(&[Slow], &[Drain])));
    group.bench_function("berserk", |bencher| bencher.iter(|| forecast(&[Berserk], &[])));
}

criterion_group!(benches, board, forecasts);
criterion_main!(benches);
