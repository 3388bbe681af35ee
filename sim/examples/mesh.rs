//! The mesh workload: every peer sends 32 bytes to every other, 60 times a second, over links of
//! 20 to 80 ms that lose 1%.
//!
//! ```text
//! cargo run --release --example mesh -- PEERS SECONDS
//! ```

use std::error::Error;

use waylay::kernel::{Context, Failure, Node, Packet, Roster, Tick, Time};
use waylay::net::{LinkChanges, LinkSettings, LinkSpec, Network, Share, World};

const RATE: u32 = 60;

/// Sends its tick number, and adds up the numbers that it receives.
#[derive(Default)]
pub struct Chatter {
    tick: u32,
    heard: u64,
}

impl Node for Chatter {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> {
        self.heard += u64::from(packet.bytes[0]);
        Ok(())
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let mut payload = [0; 32];
        payload[..4].copy_from_slice(&self.tick.to_le_bytes());
        for peer in cx.others() {
            cx.send(peer, &payload);
        }
        self.tick += 1;
        cx.wake_at(Tick(self.tick).time(RATE));
        Ok(())
    }
}

/// Sets the workload up and runs it. Returns the packets delivered, and the digest.
pub fn run(peers: usize, seconds: u32, seed: u64) -> Result<(u64, u64), Box<dyn Error>> {
    let roster = Roster::new((0..peers).map(|peer| format!("peer{peer}")))?;
    let link = LinkSettings {
        latency: Some(Time::from_millis(50).into()),
        jitter: Some(Time::from_millis(30).into()),
        loss: Share::new(0.01),
        ..LinkSettings::default()
    };
    let network = Network::mesh(LinkSpec::default().with(&LinkChanges::new(link, None)?));

    let mut world = World::new(&roster, &network, seed);
    for peer in roster.all() {
        world.start(peer, |_| Chatter::default(), &mut ())?;
    }
    world.run_until(Time::from_secs(seconds.into()), &mut ())?;
    Ok((world.traffic().delivered, world.digest()))
}

/// Runs the workload that the command line asks for.
pub fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.iter().map(|argument| argument.parse()).collect::<Vec<_>>()[..] {
        [Ok(peers), Ok(seconds)] => run(peers as usize, seconds, 1),
        _ => Err("usage: mesh PEERS SECONDS".into()),
    };
    match result {
        Ok((delivered, digest)) => {
            println!("delivered={delivered}");
            eprintln!("digest={digest:016x}");
        }
        Err(error) => {
            eprintln!("{error}");
            std::process::exit(2);
        }
    }
}
