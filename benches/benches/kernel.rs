//! The kernel under the mesh workload, and the lockstep on top of it.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use waylay::coop::Coop;
use waylay::log::Writer;
use waylay::run::Scenario;

#[expect(dead_code, reason = "it is an example, with a main of its own")]
#[path = "../../sim/examples/mesh.rs"]
mod mesh;

fn mesh(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("mesh packets");
    for (peers, seconds) in [(4, 1), (4, 60), (32, 5), (64, 2)] {
        let run = || mesh::run(peers, seconds, 1).expect("the workload is valid");
        group.throughput(Throughput::Elements(run().0));
        group.bench_function(format!("{peers} peers, {seconds} s"), |bencher| bencher.iter(run));
    }
}

fn lockstep(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("lockstep ticks");
    for peers in [2, 4, 16] {
        let names: Vec<String> = (0..peers).map(|peer| format!("peer{peer}")).collect();
        let text = format!(
            r#"(peers: {names:?}, network: (latency: "30ms", jitter: "15ms", loss: 0.01))"#
        );
        let scenario = Scenario::<Coop>::parse(&text).expect("the scenario is valid");
        let ticks = scenario.run(1, &mut ()).metric("lockstep.ticks").unwrap_or_default();
        group.throughput(Throughput::Elements(ticks as u64));
        group.bench_function(BenchmarkId::new("no log", peers), |bencher| {
            bencher.iter(|| scenario.run(1, &mut ()))
        });
        group.bench_function(BenchmarkId::new("with a log", peers), |bencher| {
            bencher.iter(|| scenario.run(1, &mut Writer::new(std::io::sink())))
        });
    }
}

criterion_group!(benches, mesh, lockstep);
criterion_main!(benches);
