//! The lockstep runs on a host that is not the simulator, with nothing but this crate.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{
    Context, Host, Identity, Lane, Lobby, LobbySpec, NodeState, Observer, Packet, PeerId, PeerSet,
    Roster, Time,
};
use waylay_core::value::{Loader, Problem, Value};
use waylay_netcode::lockstep::{Config, ConfigSpec, Game, Lockstep, Step};

#[derive(Serialize, Deserialize)]
struct Total(u32);

impl Game for Total {
    const NAME: &'static str = "total";

    type Setup = ();
    type Command = u32;
    type Event = ();

    fn setup(_: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> {
        Ok(())
    }

    fn new(_: &(), _: &Lobby, _: u64) -> Total {
        Total(0)
    }

    fn step(&mut self, step: &mut Step<'_, Total>) {
        self.0 += step.commands.iter().map(|(_, amount)| amount).sum::<u32>();
    }
}

enum Call {
    Receive(PeerId, Lane, Vec<u8>),
    Wake(u16),
    Submit(u32),
}

/// Calls that are due, by time and then in order. Every packet takes 10 ms.
#[derive(Default)]
struct Queue {
    now: Time,
    added: u64,
    calls: BTreeMap<(Time, u64), (PeerId, Call)>,
}

impl Queue {
    fn add(&mut self, time: Time, peer: PeerId, call: Call) {
        self.added += 1;
        self.calls.insert((time, self.added), (peer, call));
    }
}

impl Host for Queue {
    fn send(&mut self, to: PeerId, packet: Packet<'_>, _: &mut dyn Observer) {
        let call = Call::Receive(packet.from, packet.lane, packet.bytes.to_vec());
        self.add(self.now + Time::from_millis(10), to, call);
    }

    fn max_payload(&self, _: PeerId, _: PeerId) -> usize {
        1200
    }

    fn wake_at(&mut self, time: Time, peer: PeerId, generation: u16) {
        self.add(time, peer, Call::Wake(generation));
    }
}

#[test]
fn two_peers_play_in_lockstep_on_a_plain_queue() {
    let roster = Roster::new(["ana", "ben"]).unwrap();
    let (players, late) = (roster.all(), PeerSet::EMPTY);
    let lobby = LobbySpec { roster: roster.clone(), players, late, relay: None, tick_rate: 60 };
    let config = Arc::new(Config::new(ConfigSpec::new(Lobby::new(lobby).unwrap())).unwrap());
    let mut peers = [PeerId(0), PeerId(1)].map(|me| {
        let identity = Identity { me, life: 0, seed: 0, roster: roster.clone() };
        (Lockstep::<Total>::new(Arc::new(()), config.clone(), &identity), NodeState::new(identity))
    });
    let mut queue = Queue::default();
    queue.add(Time::ZERO, PeerId(0), Call::Submit(3));
    queue.add(Time::ZERO, PeerId(1), Call::Submit(4));

    while let Some(((now, _), (peer, call))) = queue.calls.pop_first()
        && now < Time::from_secs(1)
    {
        queue.now = now;
        let (lockstep, state) = &mut peers[peer.index()];
        if matches!(call, Call::Wake(generation) if !state.take_wake(generation)) {
            continue;
        }
        let observer = &mut ();
        let cx = &mut Context::new(now, state, &mut queue, observer);
        match call {
            Call::Receive(from, lane, bytes) => {
                lockstep.receive(Packet { from, lane, bytes: &bytes }, cx).unwrap()
            }
            Call::Submit(amount) => lockstep.submit(&amount, cx).unwrap(),
            Call::Wake(_) => {}
        }
        while lockstep.poll(cx).unwrap().is_some() {}
    }

    for (lockstep, _) in &peers {
        assert_eq!(lockstep.state().unwrap().0, 7);
        assert!((59..=60).contains(&lockstep.next_tick().0), "{:?}", lockstep.next_tick());
    }
}
