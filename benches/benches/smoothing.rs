//! Each strategy's time for a frame, from the owner's sample to the observer's pose. Its error and
//! its bytes are printed beside that, since the fastest is of no use if it is the worst.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use waylay::kernel::{Stream, Time};
use waylay::motion::{Hermite, Layout, Measures, Meter, Smoothing, Strategy, Trial, Viewing};
use waylay::net::Preset;
use waylay_netcode::motion::Platformer;

const SECONDS: i64 = 30;

fn platformers(count: u64) -> Trial {
    let layout = Layout { facing: true, head: true, speed: 6.0, ..Layout::default() };
    let body = |seed| Platformer::default().track(Stream::new(seed, "bench"), SECONDS as f64);
    let entities = (0..count).map(|seed| (body(seed).into(), Time::ZERO..Time::from_secs(SECONDS)));
    Trial::new("owner", &layout, entities)
}

fn bench(criterion: &mut Criterion, group: &str, trial: &Trial, strategies: Vec<Strategy>) {
    let mut group = criterion.benchmark_group(group);
    group.throughput(Throughput::Elements(60 * SECONDS as u64 * trial.entities() as u64));
    let viewing = Viewing::over(Preset::Dsl);
    for strategy in strategies {
        let (name, sent) = (strategy.smoothing.name(), trial.send(&strategy));
        let measures: Measures = trial.watch(&sent, &viewing).iter().map(Meter::measures).sum();
        println!(
            "{name}: error {:.4} at a delay of {:.0} ms, pops {:.4}, {:.0} bytes/s for each entity",
            measures.path_error().unwrap_or(f64::NAN),
            measures.visual_delay_ms().unwrap_or(f64::NAN),
            measures.pop_rms().unwrap_or(f64::NAN),
            sent.traffic(Time::ZERO).bytes() as f64 / trial.entity_seconds(Time::ZERO),
        );
        group.bench_function(name, |bencher| {
            bencher.iter(|| trial.watch(&trial.send(&strategy), &viewing))
        });
    }
}

fn smoothing(criterion: &mut Criterion) {
    let within = |budget| move |smoothing| Strategy::new(smoothing).within_budget(budget);
    let all = || Smoothing::all().into_iter();
    bench(criterion, "frames of one entity", &platformers(1), all().map(within(500.0)).collect());
    let scalable = all().filter(Smoothing::sends_on_need).chain([Hermite::default().into()]);
    bench(
        criterion,
        "frames of 100 entities",
        &platformers(100),
        scalable.map(within(100.0)).collect(),
    );
}

fn measuring(criterion: &mut Criterion) {
    let trial = platformers(1);
    let meters = trial.watch(&trial.send(&Strategy::default()), &Viewing::over(Preset::Dsl));
    let mut group = criterion.benchmark_group("frames measured");
    group.throughput(Throughput::Elements(meters[0].measures().frames()));
    group.bench_function("every measure", |bencher| bencher.iter(|| meters[0].measures()));
    group.bench_function("error alone", |bencher| bencher.iter(|| meters[0].rough_measures()));
}

criterion_group!(benches, smoothing, measuring);
criterion_main!(benches);
