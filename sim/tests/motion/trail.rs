//! `trail`: its test vectors, its specification, and what it is meant to be good at.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use serde::Deserialize;
use waylay::kernel::{Tick, Time};
use waylay::motion::*;
use waylay::net::{LinkSpec, Preset};
use waylay::value::{Span, Value};
use waylay_netcode::motion::{Ends, Learner, Waypoints, turn};

use crate::rig::{Rig, assert_near, line, ms, platformer, secs};
use crate::trail_twin as twin;

#[derive(Deserialize)]
struct Vector {
    settings: String,
    format: twin::Format,
    packets: Vec<Packet>,
    /// The pose shown at some times, in ticks, by a receiver that has had every packet not `lost`.
    shown: Vec<(f64, [f64; 5])>,
}

#[derive(Deserialize)]
struct Packet {
    tick: i64,
    hex: String,
    lost: bool,
    /// Newest first.
    #[serde(rename = "pieces")]
    segments: Vec<Expected>,
}

#[derive(Deserialize)]
struct Expected {
    epoch: u64,
    first: i64,
    last: i64,
    /// Its value on some ticks.
    values: Vec<(i64, [f64; 5])>,
}

impl Vector {
    fn all() -> Vec<Vector> {
        serde_json::from_str(include_str!("trail-vectors.json")).unwrap()
    }

    fn setup(&self) -> (Strategy, Layout) {
        let [_, _, three_d, facing, head] = self.format.steps.map(|step| step > 0.0);
        let tree = Value::parse(&format!("({})", self.settings), Span::default()).unwrap();
        (tree.read().unwrap(), Layout { three_d, facing, head, ..Layout::default() })
    }
}

impl Packet {
    fn bytes(&self) -> Vec<u8> {
        self.hex.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
    }
}

/// Keeps the segments that a receiver reads.
#[derive(Clone, Default)]
struct Collector(Rc<RefCell<Vec<Arc<Segment>>>>);

impl Smoother for Collector {
    fn receive(&mut self, _update: &Update, _time: f64) {}

    fn receive_segment(&mut self, segment: &Arc<Segment>, _time: f64) {
        self.0.borrow_mut().push(segment.clone());
    }

    fn show(&mut self, _time: f64) -> Option<Pose> {
        None
    }
}

/// Reads packets with the library and with the twin, and holds the two to each other.
struct Readers {
    receiver: Receiver,
    collector: Collector,
    format: twin::Format,
    known: Vec<twin::Segment>,
}

impl Readers {
    fn new(vector: &Vector) -> Readers {
        let ((strategy, layout), collector) = (vector.setup(), Collector::default());
        let own = collector.clone();
        let receiver =
            Receiver::new(&strategy, &layout).with_smoother(move |_| Box::new(own.clone()));
        Readers { receiver, collector, format: vector.format.clone(), known: Vec::new() }
    }

    /// The packet's segments, newest first, each with its epoch.
    fn read(&mut self, tick: i64, packet: &[u8]) -> Vec<(Arc<Segment>, u64)> {
        self.receiver.receive(Tick(tick as u32).time(60), packet).unwrap();
        let mut segments = self.collector.0.take();
        segments.sort_by_key(|segment| -segment.last());
        let twins = self.format.read(packet, tick, &self.known);
        assert_eq!(segments.len(), twins.len());
        for (segment, twin) in segments.iter().zip(&twins) {
            assert_eq!((segment.first(), segment.last()), (twin.first(), twin.last));
            for tick in segment.first()..segment.last() + 100 {
                assert_pose(
                    segment.pose(tick),
                    std::array::from_fn(|channel| twin.value(&self.format, channel, tick)),
                );
            }
        }
        self.known.push(twins[0].clone());
        segments.into_iter().zip(twins.iter().map(|twin| twin.epoch)).collect()
    }
}

#[track_caller]
fn assert_pose(pose: Pose, [x, y, z, facing, head]: [f64; 5]) {
    let off = (pose.position - Vec3::new(x, y, z)).length();
    assert_near(off + turn(pose.facing, facing).abs() + turn(pose.head, head).abs(), 0.0, 1e-5);
}

#[test]
fn the_library_and_the_specification_both_read_the_test_vectors() {
    for vector in Vector::all() {
        let ((strategy, layout), mut readers) = (vector.setup(), Readers::new(&vector));
        let mut smoother = strategy.smoother(&layout);
        for packet in &vector.packets {
            let segments = readers.read(packet.tick, &packet.bytes());
            assert_eq!(segments.len(), packet.segments.len());
            for ((segment, epoch), Expected { epoch: its_epoch, first, last, values }) in
                segments.iter().zip(&packet.segments)
            {
                assert_eq!((epoch, segment.first(), segment.last()), (its_epoch, *first, *last));
                values.iter().for_each(|&(tick, pose)| assert_pose(segment.pose(tick), pose));
            }
            segments
                .iter()
                .filter(|_| !packet.lost)
                .for_each(|(segment, _)| smoother.receive_segment(segment, -1.0));
        }
        assert!(vector.shown.len() > 10);
        vector
            .shown
            .iter()
            .for_each(|&(ticks, pose)| assert_pose(smoother.show(ticks / 60.0).unwrap(), pose));
    }
}

#[test]
fn the_specification_reads_whatever_the_sender_writes() {
    let route = [Vec3::ZERO, Vec3::new(4.0, 1.0, 2.0), Vec3::new(-1.0, 3.0, 1.0)];
    let hopping = Waypoints { ends: Ends::Teleport, ..Waypoints::new(route, 6.0) }.track();
    for vector in Vector::all() {
        for motion in [platformer(5, 40.0), hopping.clone().into()] {
            let ((strategy, layout), mut readers) = (vector.setup(), Readers::new(&vector));
            let sent =
                Trial::new("owner", &layout, [(motion, Time::ZERO..secs(40))]).send(&strategy);
            assert!(sent.packets().len() > 60);
            sent.packets().for_each(|(time, packet)| {
                drop(readers.read(Tick::at(time - Time::from_micros(1), 60).0.into(), packet))
            });
        }
    }
}

fn trail(delay: Time) -> Trail {
    Trail { delay, ..Trail::default() }
}

#[test]
fn at_the_same_bytes_and_delay_it_has_a_fraction_of_a_splines_error() {
    let layout = Layout { speed: 6.0, ..Layout::default() };
    let trial = Trial::new("owner", &layout, [(platformer(3, 60.0), Time::ZERO..secs(60))]);
    let error = |strategy: Strategy| {
        let viewing = Viewing { within: ms(160), ..Viewing::over(Preset::Lan) };
        trial.measure(&strategy.within_budget(350.0), &viewing).error_within_delay().unwrap()
    };
    let spline = error(Strategy::new(Hermite { delay: ms(150), ..Hermite::default() }));
    assert!(error(Strategy::new(trail(ms(150)))) < spline / 4.0);
}

#[test]
fn an_entity_that_goes_as_forecast_costs_little_more_than_its_heartbeat() {
    let still = Waypoints::new([Vec3::flat(0.1234, 5.0)], 1.0).track();
    let mut rig = Rig::new(&Strategy::new(Trail::default()), still.into());
    rig.run(10);
    assert_eq!(rig.sent.len(), 11);
}

#[test]
fn a_small_budget_slows_the_heartbeat() {
    // At 75 bytes a second it beats every 2 s, so 5 times from 10 s to 20 s.
    let still = Waypoints::new([Vec3::flat(0.1234, 5.0)], 1.0).track();
    let trial = Trial::new("owner", &Layout::default(), [(still.into(), Time::ZERO..secs(20))]);
    let beats = |budget| {
        let sent = trial.send(&Strategy::new(Trail::default()).within_budget(budget));
        sent.traffic(secs(10)).packets()
    };
    assert_eq!([beats(75.0), beats(150.0)], [5, 10]);
}

#[test]
fn one_repeat_is_left_out_if_it_would_add_only_a_few_ticks() {
    // The receiver plays 18 ticks behind, and a still entity is sent on each heartbeat.
    let last_span = |heartbeat| {
        let strategy = Strategy::new(Trail { repeats: 1, heartbeat, ..trail(ms(300)) });
        let (layout, collector) = (Layout::default(), Collector::default());
        let still = Waypoints::new([Vec3::ZERO], 1.0).track();
        let sent =
            Trial::new("owner", &layout, [(still.into(), Time::ZERO..secs(3))]).send(&strategy);
        let own = collector.clone();
        let mut receiver =
            Receiver::new(&strategy, &layout).with_smoother(move |_| Box::new(own.clone()));
        sent.packets().for_each(|(time, packet)| receiver.receive(time, packet).unwrap());
        collector.0.take().pop().map(|segment| segment.last() - segment.first() + 1)
    };
    // Twice 6 ticks fit. Of twice 15 only 19 would, so it keeps to the new ones.
    assert_eq!([last_span(ms(100)), last_span(ms(250))], [Some(12), Some(15)]);
}

#[test]
fn repeats_mend_a_lost_packet() {
    let error = |repeats| {
        let (strategy, mut count) =
            (Strategy::new(Trail { repeats, loss: 0.2, ..trail(ms(300)) }), 0);
        let link = move |_| {
            count += 1;
            vec![ms(20); usize::from(count % 5 != 0)]
        };
        Rig::new(&strategy, platformer(3, 30.0))
            .over(link)
            .run(30)
            .meter(2.0, 30.0)
            .measures()
            .path_error()
            .unwrap()
    };
    assert!(error(4) < 0.01 && error(0) > 0.1, "{} and {}", error(4), error(0));
}

#[test]
fn a_chain_survives_packets_that_swap_and_recovers_from_one_that_is_lost() {
    let strategy = Strategy::new(Trail {
        repeats: 0,
        chain: secs(1),
        margin: ms(280),
        heartbeat: ms(100),
        ..trail(ms(300))
    });
    let run = |link: fn(u32) -> Vec<Time>| {
        let mut count = 0;
        let counted = move |_| {
            count += 1;
            link(count)
        };
        Rig::new(&strategy, platformer(3, 10.0)).over(counted).run(10)
    };
    let swapped = run(|count| vec![ms(if count % 3 == 0 { 150 } else { 20 })]);
    assert!(swapped.meter(2.0, 10.0).measures().path_error_max().unwrap() < 0.02);

    let holed = run(|count| vec![ms(20); usize::from(count != 30)]);
    assert!(holed.meter(0.5, 5.0).measures().path_error_max().unwrap() > 0.05);
    assert!(holed.meter(5.0, 10.0).measures().path_error_max().unwrap() < 0.02);
}

#[test]
fn the_learner_comes_to_expect_a_wall() {
    // It turns back at each end of a line 3 long, every 30 ticks.
    let motion = Motion::from(Waypoints::new([Vec3::ZERO, Vec3::flat(3.0, 0.0)], 6.0).track());
    let mut learner = Learner::new(&Layout { speed: 6.0, ..Layout::default() }, 4000);
    let mut after_8_ticks = Vec::new();
    for tick in 0..=3026 {
        learner.observe(&motion.pose(f64::from(tick) / 60.0).into());
        after_8_ticks.extend([26, 3026].contains(&tick).then(|| learner.forecast().0[5].x));
    }
    // Four ticks short of the end, it will be back where it is in eight.
    assert!(after_8_ticks[0] > 0.6 && after_8_ticks[1].abs() < 0.25, "{after_8_ticks:?}");
}

/// Knows that the entity goes on at 6 along `x`.
struct Route;

impl Forecaster for Route {
    fn observe(&mut self, _sample: &Sample) {}

    fn forecast(&mut self) -> Forecast {
        Forecast(Forecast::TICKS.map(|ticks| Vec3::flat(0.1 * ticks as f64, 0.0)))
    }
}

#[test]
fn a_forecaster_of_the_users_own_that_knows_the_future_saves_the_packets() {
    let (strategy, layout) = (
        Strategy::new(Trail { drag: 0.0, repeats: 0, ..trail(ms(0)) }),
        Layout { speed: 6.0, ..Layout::default() },
    );
    let mut rig = Rig::with_layout(&strategy, &layout, line());
    rig.sender = rig.sender.with_policy(move |_| strategy.policy_with(&layout, Box::new(Route)));
    let shown = rig.run(10);

    assert_eq!(rig.sent.len(), 11);
    assert_near(shown.meter(0.0, 10.0).measures().present_error(), 0.0, 0.003);
}

#[test]
fn remembered_forecasts_give_the_same_packets() {
    let trial =
        Trial::new("owner", &Layout::default(), [(platformer(3, 20.0), Time::ZERO..secs(20))]);
    let strategy = Strategy::new(trail(ms(20)));
    let live = trial.send(&strategy);
    trial.remember_forecasts(0);
    assert!(live.packets().eq(trial.send(&strategy).packets()));
    assert!(live.packets().len() > 50);
}

#[test]
fn a_curve_between_ticks_follows_smooth_motion_more_closely_than_lines() {
    // At 10 ticks a second, a chord of this circle is up to 3 (1 - cos(pi / 40)) = 0.00925 inside it.
    let circle = Curve::Circle { center: Vec3::ZERO, radius: 3.0, period: 4.0 };
    let layout = Layout { tick_rate: 10, ..Layout::default() };
    let trial = Trial::new("owner", &layout, [(circle.into(), Time::ZERO..secs(10))]);
    let error = |curved| {
        let smoothing = Trail { curved, distance: Some(2e-5), margin: ms(250), ..trail(ms(500)) };
        let send = Sending { precision: Some(1e-5), ..Sending::default() };
        let strategy = Strategy { smoothing: smoothing.into(), send };
        trial.measure(&strategy, &Viewing::over(LinkSpec::default())).path_error_max()
    };
    assert_near(error(false), 0.00925, 0.0001);
    assert_near(error(true), 0.0, 0.0005);
}
