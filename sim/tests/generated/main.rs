//! Whole scenarios drawn from a seed, with every part and every fault, run against every invariant.
//!
//! `WAYLAY_SCHEDULES` sets how many are run, and `WAYLAY_FIRST_SEED` where they start. `make faults`
//! runs 100,000. One that is run alone has its story printed.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of what is shared")]
mod common;
mod dice;
mod faults;
mod game;
mod names;
mod scenario;
mod session;
mod trial;

use std::collections::BTreeMap;

use crate::scenario::Generated;
use crate::trial::Failure;

/// What the scenarios must reach, and in how many of a thousand at the least. A name that starts
/// with a capital is an event, and one with a dot is a metric that is above 0.
#[rustfmt::skip]
const REACHED: &[(&str, u64)] = &[
    // The corners.
    ("every part together", 200), ("the tally game", 80), ("input delay 0", 180), ("adaptive delay", 180),
    ("deep rollback", 100), ("a relay server", 120), ("a peer as the relay", 120), ("an observer", 150),
    ("a late joiner", 120), ("a fault at 0 s", 100), ("a fault on cue", 300),
    ("a fault that is never mended", 80), ("a long calm", 10), ("agreement at the end", 600),
    // The lockstep.
    ("PeerLeft", 250), ("PeerJoined", 250), ("QuorumLost", 150), ("QuorumRestored", 80), ("Dropped", 100),
    ("StateTransferred", 250), ("InputDelayChanged", 120), ("lockstep.rollbacks", 200),
    // Moves and the board.
    ("Made", 500), ("Refused", 400), ("Decided", 30), ("TimedOut", 80), ("moves.conflicts", 10),
    ("Locked", 150), ("Booked", 60), ("TurnEnded", 300), ("Moved", 200), ("Ambushed", 30), ("Died", 50),
    ("Recruited", 100), ("Chose", 80),
    // Plans.
    ("Planned", 300), ("commit.count", 150), ("commit.saved_ms", 8), ("Clash", 100), ("SuggestionAnswered", 150),
    // Avatars and bots.
    ("motion.error_rms", 300), ("AvatarHit", 200), ("BotMigrated", 130), ("BotDied", 40), ("BotMessageHeld", 25),
    ("BotMessageDropped", 60), ("bots.totals_checked", 100),
];

/// How many scenarios reached each thing, and the shortest scenario for each kind of failure.
#[derive(Default)]
struct Tally {
    reached: BTreeMap<String, u64>,
    failures: BTreeMap<String, (u64, Failure)>,
}

impl Tally {
    fn of(seeds: impl Iterator<Item = u64>, tells_story: bool) -> Tally {
        let mut tally = Tally::default();
        for seed in seeds {
            match trial::run(&Generated::new(seed), tells_story) {
                Ok(reached) => reached.into_iter().for_each(|name| tally.reach(name, 1)),
                Err(failure) => tally.fail(failure, 1),
            }
        }
        tally
    }

    fn reach(&mut self, name: String, times: u64) {
        *self.reached.entry(name).or_default() += times;
    }

    fn fail(&mut self, failure: Failure, times: u64) {
        let (count, shortest) =
            self.failures.entry(failure.kind.clone()).or_insert((0, failure.clone()));
        *count += times;
        if failure.scenario.len() < shortest.scenario.len() {
            *shortest = failure;
        }
    }

    fn merge(mut self, other: Tally) -> Tally {
        other.reached.into_iter().for_each(|(name, times)| self.reach(name, times));
        other.failures.into_values().for_each(|(times, failure)| self.fail(failure, times));
        self
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

#[test]
fn no_scenario_breaks_an_invariant_and_all_peers_agree_once_the_faults_end() {
    let (first, count) = (setting("WAYLAY_FIRST_SEED", 0), setting("WAYLAY_SCHEDULES", 500));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let tally = std::thread::scope(|scope| {
        let share = |core| {
            scope.spawn(move || {
                Tally::of((first..first + count).skip(core).step_by(cores), count == 1)
            })
        };
        let shares = Vec::from_iter((0..cores).map(share));
        shares.into_iter().map(|share| share.join().unwrap()).fold(Tally::default(), Tally::merge)
    });

    println!("Of {count} scenarios from seed {first}, this many reached: {:#?}", tally.reached);
    for (times, Failure { kind, detail, seed, scenario }) in tally.failures.values() {
        println!("// {kind}, in {times} of them. In the shortest, {detail}");
        println!("// For its story: make faults FIRST_SEED={seed} SCHEDULES=1\n{scenario}\n");
    }
    assert!(tally.failures.is_empty(), "failed: {:?}", Vec::from_iter(tally.failures.keys()));
    // A few seeds, run to look into a failure, cannot reach everything.
    for &(name, share) in REACHED.iter().filter(|_| count >= 500) {
        let times = tally.reached.get(name).copied().unwrap_or(0);
        assert!(times * 1000 >= share * count, "only {times} of {count} scenarios reach {name:?}");
    }
}
