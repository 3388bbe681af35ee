//! The workload on simcore at its fastest: callbacks, ordered events for the ticks, and one draw
//! from its own generator for each packet.

use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;
use simcore::{Event, EventHandler, Simulation, SimulationContext};

use crate::{LOSS, RATE};

#[derive(Clone, Serialize)]
struct Packet([u8; 32]);

#[derive(Clone, Serialize)]
struct Tick;

struct Peer {
    context: SimulationContext,
    peers: u32,
    tick: u32,
    heard: u64,
    delivered: u64,
}

impl EventHandler for Peer {
    fn on(&mut self, event: Event) {
        if let Some(packet) = event.data.downcast_ref::<Packet>() {
            self.heard += u64::from(packet.0[0]);
            self.delivered += 1;
            return;
        }
        let mut payload = [0; 32];
        payload[..4].copy_from_slice(&self.tick.to_le_bytes());
        for peer in (0..self.peers).filter(|&peer| peer != event.dst) {
            let luck = (self.context.rand() - LOSS) / (1.0 - LOSS);
            if luck >= 0.0 {
                self.context.emit(Packet(payload), peer, 0.02 + 0.06 * luck);
            }
        }
        self.tick += 1;
        self.context.emit_ordered_self(Tick, 1.0 / f64::from(RATE));
    }
}

pub fn run(peers: usize, seconds: u32, seed: u64) -> u64 {
    let mut simulation = Simulation::new(seed);
    let start = |peer| {
        let name = format!("peer{peer}");
        let context = simulation.create_context(&name);
        context.emit_ordered_self(Tick, 0.0);
        let peer = Rc::new(RefCell::new(Peer {
            context,
            peers: peers as u32,
            tick: 0,
            heard: 0,
            delivered: 0,
        }));
        simulation.add_handler(&name, peer.clone());
        peer
    };
    let peers: Vec<_> = (0..peers).map(start).collect();
    simulation.step_until_time(seconds.into());
    peers.iter().map(|peer| peer.borrow().delivered).sum()
}
