use waylay::kernel::{Context, Failure, Node, Packet, PeerId, PeerSet, Time};
use waylay::net::{Halt, LinkFault, LinkSet, PeerFault, World};

use crate::{network, roster};

const A: PeerId = PeerId(0);
const B: PeerId = PeerId(1);
const C: PeerId = PeerId(2);

/// Notes the milliseconds, on its own wall clock, of each packet and wake-up.
#[derive(Default)]
struct Listener {
    arrivals: Vec<i64>,
    wakes: Vec<i64>,
}

impl Node for Listener {
    fn start(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn receive(&mut self, _: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.arrivals.push(cx.now().as_micros() / 1000);
        Ok(())
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wakes.push(cx.now().as_micros() / 1000);
        Ok(())
    }
}

struct Rig(World<Listener>);

impl Rig {
    fn new(section: &str) -> Rig {
        let mut world = World::new(&roster(), &network(section, ""), 0);
        roster()
            .all()
            .into_iter()
            .for_each(|peer| world.start(peer, |_| Listener::default(), &mut ()).unwrap());
        Rig(world)
    }

    fn at(&mut self, millis: i64) -> &mut Rig {
        self.0.run_until(Time::from_millis(millis), &mut ()).unwrap();
        self
    }

    fn on(&mut self, peer: PeerId, action: impl FnOnce(&mut Context<'_>)) -> &mut Rig {
        let call = |_: &mut Listener, cx: &mut Context<'_>| {
            action(cx);
            Ok(())
        };
        self.0.call(peer, &mut (), call).unwrap();
        self
    }

    /// Sends 100 bytes, header included.
    fn send(&mut self, from: PeerId, to: PeerId) -> &mut Rig {
        self.on(from, |cx| cx.send(to, &[0; 68]))
    }

    fn fault_a_to_b(&mut self, fault: LinkFault) -> &mut Rig {
        self.0.fault_links(LinkSet::one_way(PeerSet::only(A), PeerSet::only(B)), &fault, &mut ());
        self
    }

    fn fault(&mut self, peer: PeerId, fault: PeerFault) -> &mut Rig {
        self.0.fault_peer(peer, fault, &mut ()).unwrap();
        self
    }

    fn finally(&mut self, peer: PeerId) -> &Listener {
        self.at(100_000).0.node(peer).unwrap()
    }
}

#[test]
fn links_are_set_for_all_then_per_peer_then_per_direction() {
    let mut rig = Rig::new(
        r#"(latency: "10ms", links: [(peer: "c", latency: "50ms"), (from: "c", to: "a", latency: "90ms")])"#,
    );

    rig.send(B, A).send(C, A).send(C, B).send(A, C);

    assert_eq!(
        [A, B, C].map(|peer| rig.finally(peer).arrivals.clone()),
        [vec![10, 90], vec![50], vec![50]]
    );
}

#[test]
fn an_uplink_is_shared_by_all_of_a_peers_links() {
    let mut rig = Rig::new(r#"(latency: "10ms", links: [(peer: "a", uplink: "1kB/s")])"#);

    rig.send(A, B).send(A, C).send(A, B).send(A, C).send(B, A);

    // Each takes 100 ms, and the fourth would wait longer than the queue's 250 ms.
    assert_eq!(
        [A, B, C].map(|peer| rig.finally(peer).arrivals.clone()),
        [vec![10], vec![110, 310], vec![210]]
    );
    assert_eq!(rig.0.traffic().overflowed, 1);
}

#[test]
fn a_star_takes_two_hops_and_needs_its_relay() {
    let mut rig = Rig::new(r#"(latency: "10ms", relay: "c")"#);

    rig.send(A, B).at(100).fault(C, PeerFault::Crash).send(A, B);

    assert_eq!(rig.finally(B).arrivals, [20]);
    assert_eq!([A, C].map(|peer| rig.0.traffic().bytes_from(peer)[0]), [200, 100]);
}

#[test]
fn a_packet_over_the_mtu_is_dropped() {
    let mut rig = Rig::new("(mtu: 200)");

    rig.on(A, |cx| (0..2).for_each(|extra| cx.send(B, &vec![0; cx.max_payload(B) + extra])));

    assert_eq!(rig.finally(B).arrivals, [20]);
    assert_eq!((rig.0.traffic().too_big, rig.0.traffic().bytes_from(A)[0]), (1, 401));
}

#[test]
fn faults_on_a_link_act_in_one_direction_and_end_when_told() {
    let mut rig = Rig::new("()");

    rig.fault_a_to_b(LinkFault::Cut).send(A, B).send(B, A).fault_a_to_b(LinkFault::Heal);
    rig.at(100).fault_a_to_b(LinkFault::Hold).send(A, B).at(200).fault_a_to_b(LinkFault::Release);
    rig.at(300).fault_a_to_b(LinkFault::Drop(2)).send(A, B).send(A, B).send(A, B);
    rig.at(400).fault_a_to_b(LinkFault::Spike {
        extra: Time::from_millis(500),
        lasts: Time::from_millis(100),
    });
    rig.send(A, B).at(500).send(A, B);

    assert_eq!(rig.finally(B).arrivals, [220, 320, 520, 920]);
    assert_eq!(rig.finally(A).arrivals, [20]);
}

#[test]
fn a_paused_peer_gets_its_packets_later_and_a_slow_one_once_a_frame() {
    let mut rig = Rig::new("()");

    rig.fault(B, PeerFault::Pause).send(A, B).at(500).fault(B, PeerFault::Resume);
    rig.fault(B, PeerFault::Slow(Time::from_millis(100)))
        .send(A, B)
        .at(550)
        .send(A, B)
        .at(590)
        .send(A, B);

    assert_eq!(rig.finally(B).arrivals, [500, 600, 600, 700]);
}

#[test]
fn wake_ups_follow_the_steady_clock_and_do_not_outlive_a_crash() {
    let mut rig = Rig::new("()");
    rig.fault(A, PeerFault::Offset(Time::from_secs(-5))).fault(A, PeerFault::Drift(250_000.0));

    rig.on(A, |cx| {
        [1000, 500, 1000].into_iter().for_each(|millis| cx.wake_after(Time::from_millis(millis)))
    });
    rig.on(B, |cx| cx.wake_after(Time::from_secs(1)))
        .0
        .start(B, |_| Listener::default(), &mut ())
        .unwrap();
    rig.at(600).fault(A, PeerFault::Jump(Time::from_secs(60)));

    // A quarter fast, its second is over after 800 ms.
    assert_eq!(rig.at(801).0.node(A).unwrap().wakes, [-4500, 56_000]);
    assert!(rig.finally(B).wakes.is_empty());
}

#[test]
fn the_digest_covers_the_time_and_the_bytes_of_every_delivery() {
    let digest = |millis, byte| {
        Rig::new("()").at(millis).on(A, |cx| cx.send(B, &[byte])).at(1000).0.digest()
    };

    assert_eq!(digest(1, 1), digest(1, 1));
    assert!(digest(1, 1) != digest(2, 1) && digest(1, 1) != digest(1, 2));
}

#[test]
fn a_run_halts_when_its_budget_is_spent() {
    let mut rig = Rig::new("()");
    rig.0.set_event_budget(2);

    rig.send(A, B).send(A, B).send(A, B);

    assert_eq!(rig.0.run_until(Time::from_secs(1), &mut ()), Err(Halt::OutOfEvents));
}

#[test]
fn a_wake_up_comes_when_the_clock_says_so_though_its_rate_has_changed_since() {
    for parts_per_million in [-500_000.0, 500_000.0] {
        let mut rig = Rig::new("()");

        rig.on(A, |cx| [3000, 2000].into_iter().for_each(|ms| cx.wake_at(Time::from_millis(ms))));
        rig.at(1000).fault(A, PeerFault::Drift(parts_per_million));

        assert_eq!(rig.finally(A).wakes, [2000, 3000]);
    }
}
