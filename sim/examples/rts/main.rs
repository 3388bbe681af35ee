//! A game other than Waylay's own, in lockstep: `cargo run --release --example rts`.
//!
//! It tells the story of one battle. Given seeds, as in `-- 0..100`, it tells only of those that fail.

mod game;

use std::process::ExitCode;

use waylay::log::Story;
use waylay::run::{GameModel, Scenario};

fn main() -> ExitCode {
    let scenario = Scenario::<GameModel<game::Battle>>::parse(include_str!("battle.ron"));
    let scenario = scenario.unwrap_or_else(|problem| panic!("{problem}"));
    let Some(seeds) = std::env::args().nth(1) else {
        let mut story = Story::default();
        let outcome = scenario.run(scenario.settings.seed, &mut story);
        print!("{story}");
        return ExitCode::from(u8::from(!outcome.passed()));
    };
    let range = |(first, end): (&str, &str)| Some(first.parse().ok()?..end.parse().ok()?);
    let Some(seeds) = seeds.split_once("..").and_then(range) else {
        eprintln!("error: {seeds:?} is not a range of seeds, such as 0..100");
        return ExitCode::from(2);
    };
    let outcomes = seeds.map(|seed: u64| (seed, scenario.run(seed, &mut ())));
    let failures = outcomes.filter(|(_, outcome)| !outcome.passed());
    let told = failures
        .inspect(|(seed, outcome)| println!("seed {seed}: {:#?}", outcome.verdict_lines(false)));
    let failed = told.count();
    println!("{failed} seeds failed");
    ExitCode::from(u8::from(failed > 0))
}
