//! Values that can be worked out by hand: a perfect link, five updates a second, no rounding.

use std::f64::consts::PI;

use waylay::kernel::Time;
use waylay::motion::*;
use waylay_netcode::motion::{Ends, Waypoints, World};

use crate::rig::{Drawn, Rig, assert_near, line, ms};

/// The time between updates, which is also the delay of the buffers.
const T: Time = Time::from_millis(200);

fn exactly(smoothing: impl Into<Smoothing>) -> Strategy {
    let send = Sending { rate: Some(5.0), precision: Some(1e-10), ..Sending::default() };
    Strategy { smoothing: smoothing.into(), send }
}

fn drawn(smoothing: impl Into<Smoothing>, motion: Motion) -> Drawn {
    Rig::new(&exactly(smoothing), motion).run(6)
}

fn linear() -> Linear {
    Linear { delay: T, ..Linear::default() }
}

fn hermite() -> Hermite {
    Hermite { delay: T, ..Hermite::default() }
}

/// The measures of one lap of the unit circle at π radians a second, with `delay` removed.
fn on_the_circle(smoothing: impl Into<Smoothing>, delay: Time) -> Measures {
    let circle = Curve::Circle { center: Vec3::ZERO, radius: 1.0, period: 2.0 };
    drawn(smoothing, circle.into()).meter(2.0, 4.0).measures_at(delay)
}

/// Frames fall on whole microseconds, in each of which the circle turns by 3e-6.
const MICROSECOND: f64 = 4e-6;

#[test]
fn snap_on_a_circle() {
    let measures = on_the_circle(Snap {}, Time::ZERO);
    assert_near(measures.path_error_max(), 0.568031, MICROSECOND);
    assert_near(measures.path_error(), 0.336948, MICROSECOND);
}

#[test]
fn dead_reckoning_on_a_circle() {
    let measures = on_the_circle(DeadReckoning::default(), Time::ZERO);
    assert_near(measures.path_error_max(), 0.164341, MICROSECOND);
    assert_near(measures.path_error(), 0.0785529, MICROSECOND);
}

#[test]
fn linear_on_a_circle() {
    let measures = on_the_circle(linear(), T);
    assert_near(measures.path_error_max(), 1.0 - libm::cos(PI * 0.1), 1e-8);
    assert_near(measures.path_error(), 0.0357284, 1e-7);
}

#[test]
fn hermite_on_a_circle() {
    let measures = on_the_circle(hermite(), T);
    assert_near(measures.path_error_max(), 0.000403208, 2e-9);
    assert_near(measures.path_error(), 0.000256997, 2e-9);
}

#[test]
fn a_line_misses_a_parabola_by_its_sag_and_a_spline_not_at_all() {
    let acceleration = Vec3::flat(0.0, -10.0);
    let parabola =
        Curve::Parabola { from: Vec3::ZERO, velocity: Vec3::flat(3.0, 9.0), acceleration };
    let max = |drawn: Drawn| drawn.meter(2.0, 4.0).measures_at(T).path_error_max();
    assert_near(max(drawn(linear(), parabola.into())), 0.05, 1e-8);
    assert_near(max(drawn(hermite(), parabola.into())), 0.0, 1e-8);
}

#[test]
fn snap_on_a_line_looks_half_an_interval_late_less_half_a_frame() {
    let measures = drawn(Snap {}, line()).meter(2.0, 4.0).measures();
    assert_near(measures.visual_delay_ms(), 11e3 / 120.0, 1e-3);
    assert_near(measures.path_error(), 0.345205, MICROSECOND);
    // One more frame makes the steps between frames a whole number of intervals.
    let measures = drawn(Snap {}, line()).meter(2.0, 4.01).measures();
    assert_near(measures.pop_rms(), 0.331662, MICROSECOND);
}

#[test]
fn the_other_three_follow_a_line_exactly() {
    let others = [
        (DeadReckoning::default().into(), 0.0),
        (linear().into(), 200.0),
        (hermite().into(), 200.0),
    ];
    for (smoothing, delay) in others as [(Smoothing, f64); 3] {
        let measures = drawn(smoothing, line()).meter(2.0, 4.0).measures();
        assert_near(measures.visual_delay_ms(), delay, 1e-3);
        assert_near(measures.path_error(), 0.0, 1e-8);
        assert_near(measures.pop_rms(), 0.0, 1e-8);
    }
}

#[test]
fn a_reversal_in_mid_interval() {
    // It turns at 2.1 s, and not again within the frames measured.
    let route = Waypoints {
        ends: Ends::Bounce,
        ..Waypoints::new([Vec3::ZERO, Vec3::flat(12.6, 0.0)], 6.0)
    };
    let max = |smoothing: Smoothing, delay| {
        drawn(smoothing, route.track().into()).meter(1.0, 4.0).measures_at(delay).path_error_max()
    };
    assert_near(max(DeadReckoning::default().into(), Time::ZERO), 1.0, 1e-5);
    assert_near(max(linear().into(), T), 0.6, 1e-5);
    assert_near(max(hermite().into(), T), 0.3, 1e-5);
}

/// Updates from an entity that stands at the origin, and then moves at speed 6.
fn setting_off(index: u8) -> Update {
    let time = 0.2 * f64::from(index);
    let velocity = Vec3::flat(if index == 0 { 0.0 } else { 6.0 }, 0.0);
    Update { time, pose: Pose::at(Vec3::flat(6.0 * time, 0.0)), velocity, ..Update::default() }
}

/// The speed at which `acceleration` reaches each of five updates.
fn speeds_at_updates(damping: f64) -> Vec<f64> {
    let strategy = exactly(Acceleration { damping, ..Acceleration::default() });
    let mut smoother = strategy.smoother(&Layout::default());
    (0..=5).for_each(|index| smoother.receive(&setting_off(index), 0.0));
    let mut x = |time| smoother.show(time).unwrap().position.x;
    (1..=5)
        .map(|index| setting_off(index).time)
        .map(|time| (x(time - 2e-7) - x(time - 1e-7)) / -1e-7)
        .collect()
}

#[test]
fn acceleration_taken_literally_never_settles() {
    for (speed, expected) in speeds_at_updates(0.0).into_iter().zip([12.0, 0.0, 12.0, 0.0, 12.0]) {
        assert_near(speed, expected, 1e-3);
    }
}

#[test]
fn acceleration_settles_by_default() {
    // Three quarters of the excess is shed at each update.
    let speeds = speeds_at_updates(Acceleration::default().damping);
    for (speed, excess) in speeds.into_iter().zip([6.0, -1.5, 0.375, -0.09375, 0.0234375]) {
        assert_near(speed, 6.0 + excess, 1e-3);
    }
}

#[test]
fn blend_follows_its_formula() {
    let mut smoother = exactly(Blend::default()).smoother(&Layout::default());
    let state = |time, x, v, a| Update {
        time,
        pose: Pose::at(Vec3::flat(x, 0.0)),
        velocity: Vec3::flat(v, 0.0),
        acceleration: Vec3::flat(a, 0.0),
        epoch: 0,
    };
    smoother.receive(&state(0.0, 0.0, 5.0, 0.0), 0.0);
    smoother.receive(&state(0.2, 2.0, -3.0, 8.0), 0.2);

    // P0 = 1 and V0 = 5. At h = 0.05: u = 1/4, V = 3, P = 1.16, and the update's own path is at 1.86.
    assert_near(smoother.show(0.25).unwrap().position.x, 1.16 + 0.7 / 4.0, 1e-12);
    assert_near(smoother.show(0.5).unwrap().position.x, 2.0 - 0.9 + 0.36, 1e-12);
}

#[test]
fn threshold_sends_when_its_predictor_is_off_and_on_a_heartbeat() {
    let strategy = exactly(Threshold { distance: Some(0.5), ..Threshold::default() });
    let gaps = |acceleration| {
        let curve =
            Curve::Parabola { from: Vec3::ZERO, velocity: Vec3::flat(6.0, 0.0), acceleration };
        let mut rig = Rig::with_layout(&strategy, &Layout::default(), curve.into());
        rig.run(6);
        let gaps = rig.sent[1..].windows(2).map(|pair| (pair[1].0 - pair[0].0).as_secs_f64());
        gaps.map(|gap| (gap * 60.0).round() as u32).collect::<Vec<_>>()
    };
    // 10 h² / 2 passes 0.5 at 0.316 s, which is 18.97 ticks.
    assert_eq!(gaps(Vec3::flat(0.0, 10.0)), [19; 18]);
    assert_eq!(gaps(Vec3::ZERO), [60; 5]);
}

#[test]
fn linear_can_chase_the_newest_update_within_the_delay() {
    let strategy = exactly(Linear { chase: true, delay: ms(400), ..Linear::default() });
    let mut smoother = strategy.smoother(&Layout::default());
    let at = |time, x| Update { time, pose: Pose::at(Vec3::flat(x, 0.0)), ..Update::default() };
    smoother.receive(&at(0.0, 0.0), 0.0);
    smoother.receive(&at(0.4, 4.0), 0.0);
    smoother.receive(&at(0.6, 0.0), 0.2);

    // It had got to 2, and turns back from there without going on to 4.
    assert_near(smoother.show(0.4).unwrap().position.x, 1.0, 1e-12);
}

#[test]
fn a_dry_buffer_dead_reckons_for_a_bounded_time() {
    let mut rig = Rig::new(&exactly(linear()), line())
        .over(|now| vec![Time::ZERO; usize::from(now <= ms(2000))]);
    let drawn = rig.run(5);
    assert_near(drawn.between(2.4, 2.41)[0].1.position.x, 6.0 * 2.2, 1e-6);
    assert_near(drawn.between(4.0, 5.0)[0].1.position.x, 6.0 * 2.25, 1e-6);
}

#[test]
fn dead_reckoning_falls_and_lands_where_the_world_has_gravity() {
    let layout = Layout { world: Some(World::default().into()), ..Layout::default() };
    let mut smoother = exactly(DeadReckoning::default()).smoother(&layout);
    let pose = Pose::at(Vec3::flat(10.0, 0.0));
    smoother.receive(&Update { pose, velocity: Vec3::flat(4.0, 9.0), ..Update::default() }, 0.0);

    // Under a gravity of 30 it peaks at 0.3 s, meets the wall at x = 12 at 0.5 s, and lands at 0.6 s.
    let mut at = |time| smoother.show(time).unwrap().position;
    assert_near((at(0.3) - Vec3::flat(11.2, 1.35)).length(), 0.0, 1e-9);
    assert_eq!(at(0.9), Vec3::flat(12.0, 0.0));
}
