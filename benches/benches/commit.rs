//! Criterion benchmarks: commit throughput, on one whiteboard and through four peers.

use criterion::measurement::WallTime;
use criterion::{
    BenchmarkGroup, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main,
};
use waylay_benches::commit::{Crowd, Judge, Step, commits, four_peers, run_logged};

fn one_whiteboard(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("commit");
    group.sample_size(20);
    for plans in [100, 1_000, 10_000] {
        let (crowd, steps) = Crowd::new(plans, 5_000, 7);
        time(&mut group, BenchmarkId::new("incremental", plans), &crowd, &steps);
        let everything = crowd.with_full_revalidation();
        time(&mut group, BenchmarkId::new("full_revalidation", plans), &everything, &steps[..50]);
    }
}

fn time(
    group: &mut BenchmarkGroup<'_, WallTime>,
    id: BenchmarkId,
    crowd: &Crowd<impl Judge>,
    steps: &[Step],
) {
    group.throughput(Throughput::Elements(crowd.clone().play(steps).commits));
    group.bench_function(id, |bencher| {
        bencher.iter_custom(|rounds| (0..rounds).map(|_| crowd.clone().play(steps).time).sum());
    });
}

fn end_to_end(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("commit_end_to_end");
    group.sample_size(20);
    for (name, batch) in [("batched", true), ("stepwise", false)] {
        let scenario = four_peers(batch, 7);
        group.throughput(Throughput::Elements(commits(&run_logged(&scenario, 7))));
        group.bench_function(name, |bencher| bencher.iter(|| run_logged(&scenario, 7)));
    }
}

criterion_group!(benches, one_whiteboard, end_to_end);
criterion_main!(benches);
