//! A node that takes the time of a wake-up from the wrong clock does not pass by sleeping.

use serde::Deserialize;
use waylay::log::Outcome;
use waylay::prelude::*;

use crate::common::load;

/// How a node asks to be woken in 100 ms.
#[derive(Clone, Copy, Deserialize)]
pub enum Sleeper {
    Steady,
    WallClock,
    /// From this many microseconds, which it takes for the present.
    From(i64),
}

impl Model for Sleeper {
    const NAME: &'static str = "sleeper";

    type Node = Sleeper;
    type Action = ();

    fn load(game: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Sleeper, Problem> {
        game.read()
    }

    fn node(&self, _: &Identity) -> Sleeper {
        *self
    }
}

impl Node for Sleeper {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, _: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let wall = cx.now();
        let now = match *self {
            Sleeper::Steady => cx.uptime(),
            Sleeper::WallClock => wall,
            Sleeper::From(micros) => Time::from_micros(micros),
        };
        cx.wake_at(now + Time::from_millis(100));
        Ok(())
    }
}

const OFFSET: &str = r#"At("0s", ClockOffset("a", "1h"))"#;
const LATE_RESTART: &str = r#"At("5s", Crash("a")), At("6s", Rejoin("a"))"#;
const EARLY_RESTART: &str = r#"At("1s", Crash("a")), At("2s", Rejoin("a"))"#;

fn run(game: &str, script: &str) -> Outcome {
    load::<Sleeper>(&format!(r#"(peers: ["a"], game: {game}, script: [{script}])"#)).run(0, &mut ())
}

#[test]
fn a_node_that_sleeps_to_the_end_by_a_wall_clock_fails_the_run() {
    // The last three are the milliseconds, microseconds and nanoseconds since 1970.
    for (game, script) in [
        ("WallClock", OFFSET),
        ("WallClock", LATE_RESTART),
        ("From(1800000000000)", ""),
        ("From(1800000000000000)", ""),
        ("From(1800000000000000000)", ""),
    ] {
        let broken =
            Vec::from_iter(run(game, script).violations.into_iter().map(|it| it.invariant));
        assert_eq!(broken, ["node.wakes"], "{game} with {script}");
    }
}

#[test]
fn one_that_only_oversleeps_or_may_have_a_long_timer_is_remarked_on() {
    for (game, script) in [("WallClock", EARLY_RESTART), ("From(1800000000)", "")] {
        let outcome = run(game, script);
        assert!(outcome.passed() && outcome.remarks[0].contains("takes an uptime"), "{outcome:?}");
    }
}

#[test]
fn one_that_reads_its_wall_clock_and_counts_from_its_uptime_is_left_in_peace() {
    for script in ["", OFFSET, LATE_RESTART, EARLY_RESTART] {
        let outcome = run("Steady", script);
        assert!(outcome.passed() && outcome.remarks.is_empty(), "{outcome:?}");
    }
}
