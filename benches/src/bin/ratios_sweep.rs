//! Prints how a sweep scales, what it adds to its runs, and how its memory grows.
//!
//! Each sweep is a whole process, started as a user would start it: this program is also `waylay`.

use std::hint::black_box;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use waylay::coop::Coop;
use waylay::run::Scenario;
use waylay_benches::report;

/// How many turns each contender takes. The median ratio is reported.
const TURNS: usize = 5;

/// The runs in one turn.
const RUNS: u64 = 2000;

fn scenario(millis: u64) -> String {
    format!(
        r#"(peers: ["ana", "ben", "cy", "di"], duration: "{millis}ms",
            network: (latency: "40ms", jitter: "15ms", loss: 0.02))"#
    )
}

fn main() -> ExitCode {
    if std::env::args().len() > 1 {
        return waylay_cli::main::<Coop>();
    }
    let folder = tempfile::tempdir().expect("there is a folder for temporary files");
    memory(folder.path());

    let load = |text: &str| Scenario::<Coop>::parse(text).expect("the scenario is valid");
    let trial = bare(&load(&scenario(5000)), 300, 1) / 300.0;
    let text = scenario((5.0 / trial) as u64);
    let loaded = load(&text);
    let turns = [(); TURNS].map(|()| {
        let (alone, one) = (bare(&loaded, RUNS, 1), sweep(folder.path(), &text, RUNS, 1));
        let (two, pair) = (sweep(folder.path(), &text, RUNS, 2), bare(&loaded, RUNS, 2));
        [one / two, alone / pair, one / alone, alone / RUNS as f64 * 1e3]
    });
    let names =
        ["sweep.scaling", "sweep.scaling_of_bare_runs", "sweep.vs_bare_runs", "sweep.run_ms"];
    for (at, name) in names.into_iter().enumerate() {
        let mut figures = turns.map(|turn| turn[at]);
        figures.sort_by(f64::total_cmp);
        report(name, figures[TURNS / 2]);
    }
    ExitCode::SUCCESS
}

/// The seconds that the runs take in plain loops, with nothing kept.
fn bare(scenario: &Scenario<Coop>, runs: u64, threads: usize) -> f64 {
    let start = Instant::now();
    std::thread::scope(|scope| {
        for first in 0..threads as u64 {
            let seeds = (first..runs).step_by(threads);
            scope
                .spawn(move || seeds.for_each(|seed| drop(black_box(scenario.run(seed, &mut ())))));
        }
    });
    start.elapsed().as_secs_f64()
}

/// The seconds that the command takes, from its start to its summary.
fn sweep(folder: &Path, scenario: &str, runs: u64, jobs: usize) -> f64 {
    std::fs::write(folder.join("scenario.ron"), scenario).expect("the folder can be written to");
    let mut command = Command::new(std::env::current_exe().expect("this program has a path"));
    command.args(["sweep", "scenario.ron", "-o", "rows.csv"]).current_dir(folder);
    command.args([format!("--seeds=0..{runs}"), format!("--jobs={jobs}")]);
    let start = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
    let seconds = start.elapsed().as_secs_f64();
    assert!(status.is_ok_and(|status| status.success()), "the sweep failed");
    std::fs::remove_file(folder.join("rows.csv")).expect("the sweep wrote its file");
    seconds
}

/// The peak of a million runs over that of ten thousand.
#[cfg(target_os = "linux")]
fn memory(folder: &Path) {
    use nix::sys::resource::{UsageWho, getrusage};

    // The peak is that of any child so far, so the smaller sweep goes first.
    let [few, many] = [10_000, 1_000_000].map(|runs| {
        sweep(folder, &scenario(50), runs, 2);
        getrusage(UsageWho::RUSAGE_CHILDREN).expect("the call is valid").max_rss() as f64
    });
    report("sweep.memory_growth", many / few);
    report("sweep.memory_mib", many / 1024.0);
}

#[cfg(not(target_os = "linux"))]
fn memory(_: &Path) {}
