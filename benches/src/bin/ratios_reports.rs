//! Prints how much faster than real time a crowd is reported and measured: 1,000 entities at 60 Hz,
//! from one server to 8 observers.

use std::sync::Arc;

use waylay::prelude::*;
use waylay_benches::{rates, report};

const ENTITIES: u32 = 1000;
const SECONDS: u32 = 30;

#[derive(Clone)]
struct Crowd {
    names: Arc<[String]>,
    is_reported: bool,
}

/// Each entity runs to and fro along both axes, at a pace of its own.
fn position(entity: u32, seconds: f64) -> [f64; 2] {
    let swing = |pace: f64| {
        let phase = seconds * pace + f64::from(entity) * 0.37;
        let share = phase - f64::from(phase as u32);
        let arch = share * (1.0 - share);
        64.0 * arch * arch
    };
    [swing(0.2 + f64::from(entity % 13) * 0.03), swing(0.11 + f64::from(entity % 7) * 0.05)]
}

impl Node for Crowd {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, _: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    /// Each observer has a delay that wanders, and rounds positions as a packet would.
    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let (now, observer) = (cx.uptime().as_secs_f64() + 1.0, f64::from(cx.me().0));
        let then = now - 0.08 - 0.013 * observer - 0.002 * position(cx.me().0.into(), now)[0];
        for (entity, name) in (0..).zip(self.names.iter()) {
            let shown = || position(entity, then).map(|it| f64::from((it * 256.0) as i32) / 256.0);
            match (cx.me(), self.is_reported) {
                (PeerId(0), true) => cx.truth(name, position(entity, now)),
                (_, true) => cx.shown(name, shown()),
                (_, false) => _ = std::hint::black_box(shown()),
            }
        }
        cx.wake_at(Tick::at(cx.uptime() + Time::from_micros(1), 60).time(60));
        Ok(())
    }
}

impl Model for Crowd {
    const NAME: &'static str = "crowd";

    type Node = Crowd;
    type Action = ();

    fn load(game: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Crowd, Problem> {
        let names = (0..ENTITIES).map(|number| format!("soldier_{number}")).collect();
        Ok(Crowd { names, is_reported: game.read()? })
    }

    fn node(&self, _: &Identity) -> Crowd {
        self.clone()
    }
}

fn main() {
    let run = |is_reported: bool| {
        let text = format!(
            r#"(peers: ["server", "a", "b", "c", "d", "e", "f", "g", "h"], duration: "{SECONDS}s",
                game: {is_reported})"#
        );
        let outcome = Scenario::<Crowd>::parse(&text).expect("it is valid").run(0, &mut ());
        let frames = f64::from(8 * ENTITIES * 60 * (SECONDS - 2));
        assert_eq!(outcome.metric("motion.frames"), is_reported.then_some(frames));
        SECONDS.into()
    };
    let [reported, bare] = rates([&mut || run(true), &mut || run(false)]);
    report("reports.crowd.vs_real_time", reported);
    report("reports.ns_each", (1.0 / reported - 1.0 / bare) * 1e9 / f64::from(9 * ENTITIES * 60));
}
