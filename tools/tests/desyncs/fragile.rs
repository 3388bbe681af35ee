//! A game that panics where it is told to, and keeps what is awkward to save and to show.
#![expect(clippy::disallowed_types, reason = "users' games have them")]

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState};
use std::path::Path;
use std::process::ExitCode;

use serde::{Deserialize, Serialize, Serializer};
use waylay::prelude::*;

use crate::common::Project;
use crate::says;

tests![
    a_panic_names_the_time_the_peer_and_the_tick,
    a_panic_in_rebuilding_a_state_ends_the_command,
    a_panic_in_loading_ends_a_run_and_fails_only_its_own_test,
    a_panic_in_a_fresh_process_alone_fails_the_audit,
    the_audit_shows_the_first_packet_that_differs_if_every_tick_repeats,
    the_audit_names_a_table_that_is_not_sorted_and_an_order_that_a_load_changes,
    the_audit_does_not_blame_an_order_that_it_has_never_seen_twice,
    a_kept_state_is_shown_as_it_was,
];

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Flaw {
    Nothing,
    PanicsOnLoading,
    /// These two strike in tick 30, and under that command alone.
    PanicsInRun,
    PanicsInShow,
    PlaysAtRandom,
    KeepsForeignTable,
    FollowsFixedOrder,
    DrawsBesideALargeTable,
}

#[derive(Serialize, Deserialize)]
struct Fragile {
    generator: u128,
    unknown: f32,
    #[serde(serialize_with = "as_another_crate_would")]
    foreign: HashMap<u32, u32>,
    fixed: HashSet<u32, BuildHasherDefault<DefaultHasher>>,
    sum: u32,
}

fn as_another_crate_would<S: Serializer>(
    table: &HashMap<u32, u32>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(Vec::from_iter(table))
}

impl Game for Fragile {
    const NAME: &'static str = "fragile";

    type Setup = Flaw;
    type Command = u64;
    type Event = ();

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<Flaw, Problem> {
        let flaw = section.read()?;
        assert!(flaw != Flaw::PanicsOnLoading, "it will not load");
        Ok(flaw)
    }

    fn new(flaw: &Flaw, _: &Lobby, _: u64) -> Fragile {
        let has_table = matches!(flaw, Flaw::KeepsForeignTable | Flaw::DrawsBesideALargeTable);
        let foreign = (0..if has_table { 30 } else { 0 }).map(|key| (key, key)).collect();
        // A table that has once been large keeps an order of its own.
        let mut fixed: HashSet<_, _> = (0..1000).collect();
        fixed.retain(|&key| key < 12);
        Fragile { generator: (1 << 100) + 1, unknown: f32::NAN, foreign, fixed, sum: 0 }
    }

    fn step(&mut self, step: &mut Step<'_, Fragile>) {
        let is_under = |command| std::env::args().nth(1).is_some_and(|given| given == command);
        match step.setup {
            _ if step.tick.0 != 30 => {}
            Flaw::PanicsInRun if is_under("run") => {
                println!("the game has its own say");
                panic!("it broke");
            }
            Flaw::PanicsInShow if is_under("show") => panic!("it broke"),
            Flaw::DrawsBesideALargeTable => self.sum = RandomState::new().hash_one(0) as u32,
            Flaw::FollowsFixedOrder => {
                self.sum = self.fixed.iter().fold(0, |sum, key| sum * 3 + key)
            }
            _ => {}
        }
    }

    fn play(&self, flaw: &Flaw, _: PeerId, tick: Tick, _: &mut Stream) -> Vec<u64> {
        let plays = *flaw == Flaw::PlaysAtRandom && tick.0 == 30;
        Vec::from_iter(plays.then(|| RandomState::new().hash_one(0)))
    }
}

/// Whether the command has been started in one of this file's projects.
pub fn is_wanted() -> bool {
    Path::new("fragile").exists()
}

pub fn main() -> ExitCode {
    waylay_cli::main::<GameModel<Fragile>>()
}

fn scenario(flaw: &str) -> String {
    format!(r#"(peers: ["ana", "ben"], duration: "2s", game: {flaw})"#)
}

fn project(flaw: &str) -> Project {
    Project::planted(&[("fragile", ""), ("s.ron", &scenario(flaw))])
}

const AUDIT: &str = "test s.ron --audit --set seed=0";

fn a_panic_names_the_time_the_peer_and_the_tick() {
    // Tick 30 is due after 30 sixtieths of a second.
    let report = "FAILED  panic: at 500ms: on ana, at tick 30, it broke";
    says(&project("PanicsInRun"), "run s.ron", 1, &[report]);
}

fn a_panic_in_rebuilding_a_state_ends_the_command() {
    let project = project("PanicsInShow");
    says(&project, "run s.ron --log a", 0, &[]);

    says(&project, "show a --state 29", 0, &["sum: 0"]);
    says(&project, "show a --state 30", 1, &["FAILED  panic: at tick 30, it broke"]);
    let json = project.run(1, "waylay show a --state 30 --json").json();
    assert_eq!(json["panic"], "at tick 30, it broke");
}

fn a_panic_in_loading_ends_a_run_and_fails_only_its_own_test() {
    let project = project("PanicsOnLoading");
    project.write("t.ron", scenario("Nothing"));

    says(&project, "run s.ron", 1, &["FAILED  panic: it will not load"]);
    assert_eq!(project.run(1, "waylay run s.ron --json").json()["panic"], "it will not load");
    for flags in ["--set seed=0 --audit", "--seeds 0..2"] {
        let report = ["FAILED   s.ron", "while it loads, panic at ", "1 passed, 1 failed"];
        says(&project, &format!("test s.ron t.ron {flags} --junit j.xml"), 1, &report);
        assert!(project.text("j.xml").contains("it will not load"));
    }
}

fn a_panic_in_a_fresh_process_alone_fails_the_audit() {
    let project = project("PanicsInRun");

    says(&project, "test s.ron --set seed=0", 0, &[]);
    says(&project, AUDIT, 1, &["cut short by a panic in a fresh process: at 500ms: on ana"]);
}

fn the_audit_shows_the_first_packet_that_differs_if_every_tick_repeats() {
    let said = says(&project("PlaysAtRandom"), AUDIT, 1, &[]);

    for side in ["one run:", "another:"] {
        let is_packet = |line: &str| line.contains(side) && line.contains(": lockstep, ");
        assert!(said.lines().any(is_packet), "{said}");
    }
}

fn the_audit_names_a_table_that_is_not_sorted_and_an_order_that_a_load_changes() {
    says(
        &project("KeepsForeignTable"),
        AUDIT,
        1,
        &["saved in many ways", "not std's or hashbrown's"],
    );
    says(&project("FollowsFixedOrder"), AUDIT, 1, &["tick 30", "even under a fixed hasher"]);
}

fn the_audit_does_not_blame_an_order_that_it_has_never_seen_twice() {
    says(&project("DrawsBesideALargeTable"), AUDIT, 1, &["hash order, or an unseeded generator"]);
}

fn a_kept_state_is_shown_as_it_was() {
    let project = project("Nothing");
    says(&project, "run s.ron --set lockstep.log_states_every=60 --log a", 0, &[]);
    let generator = "1267650600228229401496703205377";

    // The log has kept the first, and the second is rebuilt.
    for tick in [60, 61] {
        let said = says(&project, &format!("show a --state {tick}"), 0, &[generator, "NaN"]);
        assert!(said.starts_with('('), "{said}");
        let json = project.run(0, &format!("waylay show a --state {tick} --json")).json();
        assert_eq!(json["generator"], generator);
    }
}
