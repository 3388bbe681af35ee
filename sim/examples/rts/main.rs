//! A game other than Waylay's own, in lockstep: `cargo run --release --example rts`.

mod game;

use std::process::ExitCode;

use waylay::log::Story;
use waylay::run::{GameModel, Scenario};

fn main() -> ExitCode {
    let scenario = Scenario::<GameModel<game::Battle>>::parse(include_str!("battle.ron"));
    let scenario = scenario.unwrap_or_else(|problem| panic!("{problem}"));
    let mut story = Story::default();
    let outcome = scenario.run(scenario.settings.seed, &mut story);
    print!("{story}");
    ExitCode::from(u8::from(!outcome.passed()))
}
