//! Waylay beside its rivals: the mesh workload on simcore, turmoil and madsim, in packets per
//! CPU-second, and then [`lockstep`] beside ggrs.
//!
//! Every peer sends 32 bytes to every other, 60 times a second, over links of 20 to 80 ms that
//! lose 1%. Each run includes its set-up. Only Waylay also hashes every delivery.

mod lockstep;
#[expect(dead_code, reason = "it is an example, with a main of its own")]
#[path = "../../../sim/examples/mesh.rs"]
mod mesh;
mod on_madsim;
mod on_simcore;
mod on_turmoil;
#[path = "../../src/stopwatch.rs"]
mod stopwatch;

use stopwatch::{rates, report};

const RATE: u32 = 60;
const LOSS: f64 = 0.01;

/// Runs the workload for some peers, seconds and seed, and returns the packets delivered.
type Simulator = fn(usize, u32, u64) -> u64;

fn on_waylay(peers: usize, seconds: u32, seed: u64) -> u64 {
    std::hint::black_box(mesh::run(peers, seconds, seed).expect("the workload is valid")).0
}

/// Some runs on fresh seeds, each held to the number of packets that it should deliver.
fn work(simulator: Simulator, peers: usize, seconds: u32, runs: u32) -> impl FnMut() -> u64 {
    let mut seeds = 0..;
    let sent_per_second = (peers * (peers - 1)) as f64 * f64::from(RATE);
    // The packets of the last 50 ms are still on their way.
    let expected = sent_per_second * (f64::from(seconds) - 0.042) * (1.0 - LOSS) * f64::from(runs);
    move || {
        let delivered: u64 =
            seeds.by_ref().take(runs as usize).map(|seed| simulator(peers, seconds, seed)).sum();
        assert!(
            (delivered as f64 / expected - 1.0).abs() < 0.03,
            "{delivered} packets, not about {expected}"
        );
        delivered
    }
}

fn main() {
    for (label, peers, seconds, runs) in [("4", 4, 120, 1), ("32", 32, 5, 1), ("short", 4, 1, 50)] {
        let simulators: [Simulator; 4] =
            [on_waylay, on_simcore::run, on_turmoil::run, on_madsim::run];
        let mut contenders = simulators.map(|simulator| work(simulator, peers, seconds, runs));
        let [waylay, rivals @ ..] =
            rates(contenders.each_mut().map(|work| work as &mut dyn FnMut() -> u64));
        report(&format!("kernel.ns_per_packet.{label}"), 1e9 / waylay);
        for (name, rival) in ["simcore", "turmoil", "madsim"].into_iter().zip(rivals) {
            report(&format!("kernel.vs_{name}.{label}"), waylay / rival);
        }
    }
    lockstep::compare();
}
