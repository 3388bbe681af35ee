//! Packets: their codes, many entities in one, budgets, bad bytes, and parts of the user's own.

use proptest::prelude::{ProptestConfig, any, prop_assert_eq, proptest};
use proptest::test_runner::RngSeed;
use waylay::kernel::{Stream, Tick, Time};
use waylay::motion::*;
use waylay::net::{LinkSpec, Preset};
use waylay_netcode::motion::{BitReader, Key, Malformed, Reporter};

use crate::rig::{Rig, assert_near, every_strategy, line, ms, platformer, secs};

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn numbers_read_back_as_written(numbers in proptest::collection::vec((any::<i64>(), 10..64u32, 0..15u32), 0..40)) {
        let numbers: Vec<(i64, u32)> = numbers.iter().map(|&(bits, shift, order)| (bits >> shift, order)).collect();
        let mut out = BitWriter::default();
        for &(number, order) in &numbers {
            let before = out.position();
            out.signed(number, order);
            prop_assert_eq!(out.position() - before, BitWriter::signed_bits(number, order) as usize);
            out.vector(&[number, 3], order);
        }
        let mut bits = BitReader::new(out.finish());
        for &(number, order) in &numbers {
            prop_assert_eq!(bits.signed(order), Ok(number));
            let mut pair = [0; 2];
            bits.vector(&mut pair, order).unwrap();
            prop_assert_eq!(pair, [number, 3]);
        }
        prop_assert_eq!(bits.is_finished(), true);
    }
}

#[test]
fn an_update_is_the_bits_that_the_manual_lists() {
    let send = Sending { precision: Some(0.5), ..Sending::default() };
    let mut sender = Sender::new(&Strategy { smoothing: Snap {}.into(), send }, &Layout::default());
    let mut packets = Vec::new();
    sender
        .tick(secs(7), [(2, Vec3::flat(3.1, -1.0).into())], |packet| packets.push(packet.to_vec()));

    // Tick 0 in 11 bits, entity 2 as 011, epoch 01, width 4 as 10100, then 6 as 1100 and -2 as 0011.
    assert_eq!(packets, [[0b0000_0000, 0b0000_1101, 0b1010_0110, 0b0001_1000]]);
}

#[test]
fn damaged_packets_are_refused_or_shown_but_never_panic() {
    let layout = Layout { three_d: true, facing: true, ..Layout::default() };
    let mut stream = Stream::new(1, "damage");
    for strategy in every_strategy() {
        let trial = Trial::new("owner", &layout, [(platformer(1, 20.0), Time::ZERO..secs(20))]);
        let (sent, mut receiver, mut refused) =
            (trial.send(&strategy), Receiver::new(&strategy, &layout), 0);
        for (time, packet) in sent.packets() {
            for _ in 0..8 {
                let mut damaged = packet.to_vec();
                damaged.resize(1 + stream.below(2 * packet.len() as u32) as usize, 0);
                let place = stream.below(damaged.len() as u32) as usize;
                damaged[place] = stream.bits() as u8;
                refused += u32::from(receiver.receive(time, &damaged).is_err());
                let shown = receiver.show(time, 0).unwrap_or_default();
                assert!(shown.position.length().is_finite(), "{strategy}");
            }
        }
        assert!(refused > 0, "{strategy}");
        assert_eq!(receiver.receive(secs(21), &[]), Err(Malformed));
    }
}

/// A spiral that climbs, so that every axis moves.
fn spiral() -> Motion {
    let key = |tick: u32| {
        let time = f64::from(tick) / 60.0;
        let (sin, cos) = libm::sincos(time);
        Key { time, pose: Pose::at(Vec3::new(4.0 * cos, 4.0 * sin, 3.0 * time)), ..Key::default() }
    };
    Track::new((0..600).map(key).collect()).into()
}

#[test]
fn every_strategy_works_in_three_dimensions_at_any_frame_rate() {
    let layout = Layout { three_d: true, ..Layout::default() };
    let trial = Trial::new("owner", &layout, [(spiral(), Time::ZERO..secs(10))]);
    for strategy in every_strategy() {
        for frame_rate in [24, 60, 144] {
            let measures =
                trial.measure(&strategy, &Viewing { frame_rate, ..Viewing::over(Preset::Lan) });
            assert_eq!(measures.frames(), 8 * u64::from(frame_rate));
            // It goes 0.25 between two updates, and without `z` it would be off by up to 30.
            assert!(measures.path_error().unwrap() < 0.08, "{strategy} at {frame_rate}");
        }
    }
}

#[test]
fn an_owner_whose_frames_are_irregular_is_sent_on_steady_ticks() {
    let strategy = Strategy::new(Linear::default());
    let (mut sender, mut receiver) =
        (Sender::new(&strategy, &Layout::default()), Receiver::new(&strategy, &Layout::default()));
    let (mut stream, mut now, mut delays) = (Stream::new(1, "frames"), Time::ZERO, Vec::new());
    while now < secs(6) {
        let sample = Sample::from(line().at(now.as_secs_f64()).0);
        sender.tick(now, [(0, sample)], |packet| receiver.receive(now, packet).unwrap());
        assert!(sender.next_wake() > now && sender.next_wake() < now + ms(17));
        delays.extend(
            receiver
                .show(now, 0)
                .map(|pose| now.as_secs_f64() - pose.position.x / 6.0)
                .filter(|_| now > secs(2)),
        );
        now += Time::from_micros(2000 + i64::from(stream.below(28_000)));
    }
    delays.iter().for_each(|delay| assert_near(*delay, 0.1, 0.001));
}

fn crowd(count: u64) -> Trial {
    let entities = (0..count).map(|seed| (platformer(seed, 10.0), Time::ZERO..secs(10)));
    Trial::new("owner", &Layout::default(), entities)
}

#[test]
fn many_entities_share_a_packet_until_it_is_full() {
    let strategy = Strategy::new(Hermite::default()).at_rate(10.0);
    assert_eq!(crowd(50).send(&strategy).packets().len(), 100);

    let trial = crowd(400);
    let sent = trial.send(&strategy);
    assert!(sent.packets().len() >= 200 && sent.packets().all(|(_, packet)| packet.len() <= 1200));
    let measures = trial.measure(&strategy, &Viewing::over(LinkSpec::default()));
    assert_eq!(measures.frames(), 400 * 480);
    assert!(measures.path_error().unwrap() < 0.05);
}

#[test]
fn long_entries_never_take_a_packet_over_its_limit() {
    let layout = Layout { max_payload: 100, ..Layout::default() };
    let entities = (0..30).map(|seed| (platformer(seed, 6.0), Time::ZERO..secs(6)));
    let trial = Trial::new("owner", &layout, entities);
    let strategy = Strategy::new(Trail { delay: ms(400), ..Trail::default() });

    let longest = trial.send(&strategy).packets().map(|(_, packet)| packet.len()).max();
    assert_eq!(longest, Some(100));
    let viewing = Viewing::over(LinkSpec::default());
    assert!(trial.measure(&strategy, &viewing).path_error().unwrap() < 0.01);
}

#[test]
fn entities_come_and_go_by_number() {
    let strategy = Strategy::new(Snap {}).at_rate(60.0);
    let (mut sender, mut receiver) =
        (Sender::new(&strategy, &Layout::default()), Receiver::new(&strategy, &Layout::default()));
    for (tick, ids) in (0..).zip([&[70_000, 5][..], &[5, 9], &[u32::MAX, 9]]) {
        let now = Tick(tick).time(60);
        let samples = ids.iter().map(|&id| (id, Vec3::flat(tick.into(), 0.0).into()));
        sender.tick(now, samples, |packet| receiver.receive(now, packet).unwrap());
    }
    receiver.forget(70_000);

    assert_eq!(receiver.entities().collect::<Vec<_>>(), [5, 9, u32::MAX]);
    let shown =
        [5, 9, u32::MAX, 70_000].map(|id| receiver.show(ms(40), id).map(|pose| pose.position.x));
    assert_eq!(shown, [Some(1.0), Some(2.0), Some(2.0), None]);
}

#[test]
fn a_budget_holds_for_every_strategy_and_is_spent_by_those_that_adapt() {
    let trial =
        Trial::new("owner", &Layout::default(), [(platformer(4, 60.0), Time::ZERO..secs(60))]);
    for strategy in every_strategy() {
        let traffic = trial.send(&strategy.clone().within_budget(200.0)).traffic(Time::ZERO);
        let mean = traffic.bytes() as f64 / 60.0;
        assert!((160.0..203.0).contains(&mean), "{strategy} used {mean}");
        assert!(traffic.peak() < 2 * 200 + 100, "{strategy} peaked at {}", traffic.peak());
    }
}

/// Sends on every tenth tick.
struct EveryTenth(Reporter);

impl Policy for EveryTenth {
    fn observe(&mut self, tick: i64, sample: &Sample) {
        self.0.observe(tick, sample);
    }

    fn urgency(&self, _wait: u32) -> f64 {
        if self.0.tick() % 10 == 0 { f64::INFINITY } else { 0.0 }
    }

    fn write(&mut self, out: &mut BitWriter) {
        self.0.write(out);
    }
}

/// Shows the newest update with the time being played as its `y`.
struct Stopwatch(Option<Update>);

impl Smoother for Stopwatch {
    fn receive(&mut self, update: &Update, _time: f64) {
        self.0 = Some(*update);
    }

    fn show(&mut self, time: f64) -> Option<Pose> {
        self.0.map(|update| Pose::at(Vec3 { y: time, ..update.pose.position }))
    }
}

struct HalfSpeed;

impl Playback for HalfSpeed {
    fn time(&mut self, now: f64) -> f64 {
        now / 2.0
    }
}

#[test]
fn a_policy_a_smoother_and_a_playback_of_the_users_own_fit_in() {
    let (strategy, layout) = (Strategy::default(), Layout::default());
    let mut rig = Rig::with_layout(&strategy, &layout, line());
    rig.receiver =
        rig.receiver.with_smoother(|_| Box::new(Stopwatch(None))).with_playback(HalfSpeed);
    rig.sender =
        rig.sender.with_policy(move |_| Box::new(EveryTenth(Reporter::new(&strategy, &layout))));
    let drawn = rig.run(3);

    assert_eq!(rig.sent.len(), 18);
    assert_near(
        (drawn.between(2.1, 2.2)[0].1.position - Vec3::flat(12.0, 1.05)).length(),
        0.0,
        1e-5,
    );
}
