use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use waylay::kernel::{Context, Failure, Identity, Lane, Node, Packet, PeerId, Time};
use waylay::net::{Channel, Channels, PeerFault, Room, World};

use crate::{network, roster};

const A: PeerId = PeerId(0);
const B: PeerId = PeerId(1);

/// Keeps whatever arrives on its channels.
struct Mailbox {
    channels: Channels,
    received: Vec<Vec<u8>>,
    restarts_seen: u32,
}

impl Mailbox {
    fn new(identity: &Identity) -> Mailbox {
        Mailbox {
            channels: Channels::new(identity, Lane::new(1)),
            received: Vec::new(),
            restarts_seen: 0,
        }
    }
}

impl Node for Mailbox {
    fn start(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.restarts_seen += u32::from(self.channels.receive(packet, cx)?);
        while let Some(message) = self.channels.next_message(packet.from) {
            self.received.push(message.to_vec());
        }
        self.wake(cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.channels.flush(cx);
        Ok(())
    }
}

fn pair(section: &str, seed: u64) -> World<Mailbox> {
    let mut world = World::new(&roster(), &network(section, ""), seed);
    [A, B].into_iter().for_each(|peer| world.start(peer, Mailbox::new, &mut ()).unwrap());
    world
}

fn send(world: &mut World<Mailbox>, from: PeerId, message: &[u8], then_wait: Time) {
    let post = |node: &mut Mailbox, cx: &mut Context<'_>| {
        node.channels.send(PeerId(1 - from.0), message);
        node.wake(cx)
    };
    world.call(from, &mut (), post).unwrap();
    world.run_until(world.now() + then_wait, &mut ()).unwrap();
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_message_arrives_once_and_in_order(
        seed: u64,
        (loss, duplicate, jitter, mtu) in (0.0..0.6, 0.0..0.5, 0..300, 128..1500),
        messages in prop::collection::vec((0..2u8, prop_oneof![0..4usize, 0..200usize, 0..20_000usize], 0..60i64), 0..60),
    ) {
        let link = format!(r#"(latency: "100ms", jitter: "{jitter}ms", loss: {loss:?}, duplicate: {duplicate:?}, mtu: {mtu})"#);
        let mut world = pair(&link, seed);
        let mut sent = [Vec::new(), Vec::new()];
        for (number, (from, length, wait)) in messages.into_iter().enumerate() {
            let message: Vec<u8> = (0..length).map(|at| (at * 7 + at / 256 + number) as u8).collect();
            send(&mut world, PeerId(from), &message, Time::from_millis(wait));
            sent[usize::from(from)].push(message);
        }
        world.run_until(Time::from_secs(3600), &mut ()).unwrap();
        let packets = world.traffic().sent;
        world.run_until(Time::from_secs(7200), &mut ()).unwrap();

        prop_assert!(world.node(B).unwrap().received == sent[0] && world.node(A).unwrap().received == sent[1]);
        prop_assert_eq!((world.traffic().too_big, world.traffic().sent), (0, packets), "it falls silent, within the MTU");
    }

    #[test]
    fn nonsense_never_panics(packets in prop::collection::vec(prop::collection::vec(prop_oneof![0..3u8, any::<u8>()], 0..40), 0..20)) {
        let mut channel = Channel::new(0);
        channel.send(b"hello");
        for packet in packets {
            let _ = channel.receive(Time::from_secs(1), &packet);
            let mut reply = Vec::new();
            channel.transmit(Time::from_secs(1), Room { bytes: 100, redundancy: 0 }, &mut reply);
            prop_assert!(reply.len() <= 100);
        }
    }
}

#[test]
fn a_restart_starts_the_channel_afresh_and_old_packets_are_ignored() {
    let mut world = pair(r#"(latency: "100ms")"#, 0);
    send(&mut world, A, b"first", Time::from_secs(1));
    send(&mut world, A, b"for the old life", Time::from_millis(50));

    world.fault_peer(B, PeerFault::Crash, &mut ()).unwrap();
    world.start(B, Mailbox::new, &mut ()).unwrap();
    send(&mut world, B, b"back", Time::from_secs(1));
    send(&mut world, A, b"welcome", Time::from_secs(1));

    let (a, b) = (world.node(A).unwrap(), world.node(B).unwrap());
    assert_eq!((a.restarts_seen, a.received.as_slice()), (1, [b"back".to_vec()].as_slice()));
    assert_eq!(b.received, [b"welcome"]);
}

#[test]
fn a_large_message_fills_a_narrow_link_without_flooding_it() {
    let mut world = pair(r#"(latency: "30ms", bandwidth: "200kB/s")"#, 0);

    // 2 MB and its headers take 10.4 s at that rate.
    send(&mut world, A, &vec![1; 2_000_000], Time::from_secs(12));

    assert_eq!(world.node(B).unwrap().received.len(), 1);
    assert_eq!(world.traffic().overflowed, 0);
}
