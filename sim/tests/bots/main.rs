//! Real-time bots: the arena, goals, damage, authority, the measures and the invariants.

mod arena;
mod authority;
mod damage;
mod goals;
mod measures;
mod own_game;
mod planted_bugs;
mod raid;
mod settings;
mod streams;

use waylay::bots::{Bot, Bots};
use waylay::coop::Coop;
use waylay::prelude::*;
use waylay::run::Run;

fn load<M: Model>(text: &str) -> Scenario<M> {
    Scenario::parse(text).unwrap_or_else(|problem| panic!("{problem}"))
}

/// Three peers 40 ms apart for `seconds`, with the `rest` of a scenario's fields.
fn trio(seconds: u32, rest: &str) -> String {
    let network = if rest.contains("network:") { "" } else { r#"network: (latency: "40ms"),"# };
    format!(r#"(duration: "{seconds}s", peers: ["ana", "ben", "cy"], {network} {rest})"#)
}

/// Runs a scenario of the built-in game, in which all must hold.
fn play(text: &str) -> Outcome {
    let outcome = load::<Coop>(text).run(0, &mut ());
    assert!(outcome.passed(), "{:#?} in {text}", outcome.verdict_lines(false));
    outcome
}

/// Runs a scenario up to each of `times`, in milliseconds, and has a look.
fn watch(
    text: &str,
    times: impl IntoIterator<Item = i64>,
    mut look: impl FnMut(i64, &Run<'_, Coop>),
) {
    let (scenario, sink) = (load::<Coop>(text), &mut ());
    let mut run = scenario.start(0, sink);
    for millis in times {
        // Just after the frame that falls on that time.
        run.advance_to(Time::from_micros(millis * 1000 + 1));
        look(millis, &run);
    }
    let outcome = run.finish();
    assert!(outcome.passed(), "{:#?} in {text}", outcome.verdict_lines(false));
}

fn bots_of<'a>(run: &'a Run<'_, Coop>, peer: u8) -> &'a Bots {
    run.world().node(PeerId(peer)).expect("the peer is running").part()
}

/// The first bot that `peer` shows.
fn bot_on<'a>(run: &'a Run<'_, Coop>, peer: u8) -> &'a Bot {
    bots_of(run, peer).iter().next().expect("it shows a bot")
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}
