//! What Waylay costs through each of the library's two doors, small and large.

use serde::{Deserialize, Serialize};
use waylay::log::Writer;
use waylay::prelude::*;
use waylay_benches::{rates, report};

/// Each peer sends a packet of this many bytes to every other, 60 times a second.
#[derive(Clone, Copy, Deserialize)]
struct Chatter {
    bytes: usize,
    /// Whether each packet that arrives is an event.
    tells: bool,
}

#[derive(Serialize, Deserialize)]
enum Event {
    Heard { from: std::sync::Arc<str>, bytes: u64 },
}

impl Node for Chatter {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        if self.tells {
            cx.emit(&Event::Heard { from: cx.name(packet.from), bytes: packet.bytes.len() as u64 });
        }
        Ok(())
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        cx.others().into_iter().for_each(|peer| cx.send(peer, &[7; 1400][..self.bytes]));
        cx.wake_after(Tick(1).time(60));
        Ok(())
    }
}

impl Model for Chatter {
    const NAME: &'static str = "chatter";

    type Node = Chatter;
    type Action = ();

    fn load(section: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Chatter, Problem> {
        section.read()
    }

    fn node(&self, _: &Identity) -> Chatter {
        *self
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.events::<Event>();
    }
}

/// A game that leaves everything to the defaults, and whose own step is as light as can be.
#[derive(Serialize, Deserialize)]
struct Swarm(Vec<Mote>);

#[derive(Serialize, Deserialize)]
struct Mote {
    id: u32,
    at: (f32, f32),
    speed: (f32, f32),
    health: u16,
}

impl Game for Swarm {
    const NAME: &'static str = "swarm";

    type Setup = u32;
    type Command = f32;
    type Event = ();

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<u32, Problem> {
        section.read()
    }

    fn new(&motes: &u32, _: &Lobby, _: u64) -> Swarm {
        let mote = |id| Mote { id, at: (0.0, id as f32), speed: (0.5, 0.25), health: 100 };
        Swarm((0..motes).map(mote).collect())
    }

    fn step(&mut self, step: &mut Step<'_, Swarm>) {
        let wind: f32 = step.commands.iter().map(|(_, gust)| gust).sum();
        for Mote { at, speed, .. } in &mut self.0 {
            *at = (at.0 + speed.0 + wind, at.1 + speed.1);
        }
    }

    fn play(&self, _: &u32, _: PeerId, _: Tick, luck: &mut Stream) -> Vec<f32> {
        Vec::from_iter(luck.chance(0.05).then_some(1.0))
    }
}

/// Prints the nanoseconds for each of what the metric `unit` counts.
fn time<M: Model>(name: &str, unit: &str, (peers, is_logged): (usize, bool), fields: &str) {
    let peers = Vec::from_iter((0..peers).map(|peer| format!("peer{peer}")));
    let scenario = Scenario::<M>::parse(&format!("(peers: {peers:?}, duration: \"5s\", {fields})"));
    let scenario = scenario.unwrap_or_else(|problem| panic!("{problem}"));
    let mut seed = 0;
    let [rate] = rates([&mut || {
        seed += 1;
        let outcome = match is_logged {
            true => scenario.run(seed, &mut Writer::new(std::io::sink())),
            false => scenario.run(seed, &mut ()),
        };
        assert!(outcome.passed(), "{:?}", outcome.verdict_lines(false));
        outcome.metric(unit).unwrap_or_default() as u64
    }]);
    report(&format!("doors.{name}"), 1e9 / rate);
}

fn main() {
    let link = r#"(latency: "35ms", jitter: "10ms", loss: 0.01)"#;
    for (name, run, network, bytes, tells) in [
        ("plain", (4, false), link, 40, false),
        ("40_peers", (40, false), link, 40, false),
        ("1200_bytes", (4, false), link, 1200, false),
        ("lte", (4, false), "lte", 40, false),
        ("logged", (4, true), link, 40, false),
        ("an_event_each", (4, false), link, 40, true),
    ] {
        let fields = format!("network: {network}, game: (bytes: {bytes}, tells: {tells})");
        time::<Chatter>(&format!("node.{name}.ns_per_packet"), "net.packets_sent", run, &fields);
    }
    for (style, lockstep) in [("lockstep", "()"), ("rollback", "(input_delay: 0, rollback: 8)")] {
        for motes in [5, 500, 5_000, 50_000] {
            let fields = format!("network: {link}, lockstep: {lockstep}, game: {motes}");
            let name = format!("game.{style}.{motes}.ns_per_tick");
            time::<GameModel<Swarm>>(&name, "lockstep.ticks", (4, false), &fields);
        }
    }
}
