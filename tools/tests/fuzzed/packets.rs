//! Every decoder of the built-in game's parts, given real packets of which some are changed.
//!
//! The bytes are edits, four each: which packet (2), where in it, and what to put there.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;

use waylay::coop::Coop;
use waylay::log::{Arrival, Driver, Pump, Start};
use waylay::prelude::*;

/// It has plans, moves, avatars, bots, two elections and a state transfer.
const SCENARIO: &str = r#"Scenario(
    duration: "2500ms",
    peers: ["ana", "ben", "cy"],
    tick_rate: 20,
    network: (latency: "20ms", jitter: "15ms", loss: 0.05),
    lockstep: (input_delay: 1, rollback: 4, timeout: "400ms"),
    game: (
        board: (map: ["....", "...."], units: [(id: "knight", side: "ana", at: (1, 1)), (id: "mage", side: "ben", at: (1, 2))]),
        avatars: [
            (id: "hero", owner: "ben", motion: Eight(), smoothing: Hermite(delay: "120ms")),
            (id: "scout", owner: "ben", motion: Platformer(), smoothing: Trail()),
        ],
        bots: [(id: "titan", at: (10, 0))],
    ),
    script: [
        At("100ms", Act("ana", Plan(Move(unit: "knight", to: (3, 1))))),
        At("200ms", Act("ben", Plan(Move(unit: "mage", to: (3, 2))))),
        At("300ms", Act("ben", CommitAll)),
        At("400ms", Act("ben", Shoot(bot: "titan", damage: 30))),
        At("700ms", Crash("ana")),
        At("1500ms", Rejoin("ana")),
    ],
)"#;

const REJOIN: Time = Time::from_millis(1500);

/// What reached cy, and what reached ana in her second life.
type Heard = Vec<(Moment, Arrival)>;

struct Tap(Rc<RefCell<Heard>>);

impl<N> Check<N> for Tap {
    fn watches_packets(&self) -> bool {
        true
    }

    fn delivered(&mut self, at: Moment, Packet { from, lane, bytes }: Packet<'_>, _: &mut Report) {
        if at.peer == PeerId(2) || at.peer == PeerId(0) && at.time >= REJOIN {
            self.0.borrow_mut().push((at, Arrival { from, lane, bytes: bytes.into() }));
        }
    }
}

static MATCH: LazyLock<(Scenario<Coop>, Heard)> = LazyLock::new(|| {
    let (scenario, heard, sink) = (Scenario::parse(SCENARIO).unwrap(), Rc::default(), &mut ());
    let mut run = scenario.start(0, sink);
    run.watch(Box::new(Tap(Rc::clone(&heard))));
    assert!(run.finish().passed());
    (scenario, heard.take())
});

pub fn read(edits: &[u8]) {
    let (scenario, mut heard) = (&MATCH.0, MATCH.1.clone());
    for &[low, high, place, byte] in edits.as_chunks().0 {
        let packet = usize::from(u16::from_le_bytes([low, high])) % heard.len();
        let bytes = &mut heard[packet].1.bytes;
        let place = usize::from(place) % (bytes.len() + 1);
        bytes.splice(place..bytes.len().min(place + usize::from(high < 0xc0)), [byte]);
    }
    for (me, life, start) in [(PeerId(2), 0, Time::ZERO), (PeerId(0), 1, REJOIN)] {
        let identity = Identity { me, life, seed: 0, roster: scenario.settings.roster().clone() };
        let (node, settings) =
            (scenario.model.node(&identity), Start { max_payload: 1468, ..Start::default() });
        let mut driver = Driver::new(node, |_, _, _| Ok(()), identity, &settings, start);
        let arrivals = heard
            .iter()
            .filter(|(at, _)| at.peer == me)
            .map(|(at, it)| (at.time, vec![it.clone()]));
        let pumps = [(start, Vec::new())].into_iter().chain(arrivals);
        let result = { pumps }.try_for_each(|(time, arrivals)| {
            driver.pump(time, &Pump { inputs: Vec::new(), arrivals }, &mut (), &mut ())
        });
        assert!(!edits.is_empty() || result.is_ok() && driver.observed().next_tick > Tick(25));
    }
}
