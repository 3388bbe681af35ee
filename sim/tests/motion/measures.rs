//! The measures, on frames whose errors are known.

use waylay::kernel::{Stream, Time};
use waylay::motion::*;
use waylay_netcode::motion::Key;

use crate::rig::{assert_near, line, ms, platformer};

/// Frames from 2 s on, each at `place(time)`.
fn feed(mut meter: Meter, frames: u32, mut place: impl FnMut(f64) -> Vec3) -> Measures {
    for time in (120..120 + frames).map(|frame| f64::from(frame) / 60.0) {
        meter.frame(time, Some(Pose::at(place(time))));
    }
    meter.measures()
}

#[test]
fn a_late_copy_beside_the_path_has_that_delay_and_that_error() {
    let measures =
        feed(Meter::new(line(), ms(100)), 600, |time| Vec3::flat(6.0 * (time - 0.15), 0.4));

    assert_near(measures.visual_delay_ms(), 150.0, 1e-6);
    assert_near(measures.path_error(), 0.4, 1e-9);
    assert_near(measures.present_error(), (0.81f64 + 0.16).sqrt(), 1e-9);
    assert_near(measures.error_within_delay(), 0.5, 1e-9);
    assert_near(measures.pop_rms(), 0.0, 1e-9);
}

#[test]
fn the_delay_is_never_negative() {
    let measures = feed(Meter::new(line(), ms(100)), 600, |time| Vec3::flat(6.0 * time + 0.3, 0.0));
    assert_eq!(measures.visual_delay_ms(), Some(0.0));
    assert_near(measures.path_error(), 0.3, 1e-9);
}

#[test]
fn motion_that_repeats_gets_the_shortest_delay_that_fits() {
    let circle = Curve::Circle { center: Vec3::ZERO, radius: 1.0, period: 0.9 };
    for lag in [0.0, 0.013, 0.21, 0.6] {
        let measures =
            feed(Meter::new(circle.into(), ms(100)), 2000, |time| circle.at(time - lag).0);
        assert_near(measures.visual_delay_ms(), 1e3 * lag, 1e-3);
    }
}

#[test]
fn the_search_for_the_delay_agrees_with_trying_every_one() {
    for (seed, lag, noise) in [(1, 0.0731, 0.02), (2, 0.31, 0.5), (3, 1.4, 0.1), (4, 0.004, 2.0)] {
        let (truth, mut stream) = (platformer(seed, 12.0), Stream::new(seed, "noise"));
        let mut meter = Meter::new(truth.clone(), ms(50));
        for time in (120..600).map(|frame| f64::from(frame) / 60.0) {
            let off = Vec3::flat(stream.normal(), stream.normal()) * noise;
            meter.frame(time, Some(Pose::at(truth.at(time - lag).0 + off)));
        }
        let least = |longest: i64| {
            let errors = (0..=longest).map(|lag| meter.measures_at(ms(lag)).path_error().unwrap());
            errors.fold(f64::MAX, f64::min)
        };
        let measures = meter.measures();
        assert_near(measures.path_error().unwrap() / least(1600), 0.999, 0.0011);
        assert_near(measures.error_within_delay().unwrap() / least(50), 0.999, 0.0011);
    }
}

#[test]
fn a_freeze_counts_as_a_pop() {
    // Frame 300 repeats the one before: the error steps by 0.1, and then steps back.
    let measures = feed(Meter::new(line(), ms(0)), 401, |time| {
        Vec3::flat(6.0 * time - if time == 5.0 { 0.1 } else { 0.0 }, 0.0)
    });
    assert_near(measures.pop_rms(), (2.0 * 0.01f64 / 400.0).sqrt(), 1e-9);
    assert_near(measures.path_error_max(), 0.1, 3e-4);
}

#[test]
fn percentiles_are_within_their_stated_tolerance() {
    let mut off = 0.0;
    let measures = feed(Meter::new(line(), ms(0)), 1000, |time| {
        off += 1.0;
        Vec3::flat(6.0 * time, off)
    });
    assert_near(measures.path_error_p99(), 990.0, 4.0);
    assert_near(measures.path_error_max(), 1000.0, 1e-9);
    assert_near(measures.pop_p99(), 1.0, 0.004);
}

#[test]
fn frames_after_a_teleport_are_counted_apart() {
    let key = |time, x, teleported| Key {
        time,
        pose: Pose::at(Vec3::flat(x, 0.0)),
        velocity: None,
        teleported,
    };
    let track = Track::new(vec![key(0.0, 0.0, false), key(5.0, 90.0, true)]);
    let measures = feed(Meter::new(track.into(), ms(110)), 600, |time| {
        Vec3::flat(if time < 5.6 { 0.0 } else { 90.0 }, 0.0)
    });

    // From 5 s to 5.61 s there are 37 frames, and all but the last of them are 90 off.
    let named = |wanted| measures.named().into_iter().find(|(name, _)| *name == wanted).unwrap().1;
    assert_eq!((named("teleport_frames"), measures.frames()), (Some(37.0), 563));
    assert_near(named("teleport_error_rms"), 90.0 * (36.0f64 / 37.0).sqrt(), 1e-9);
    assert_eq!((measures.path_error(), measures.pop_rms()), (Some(0.0), Some(0.0)));
}

#[test]
fn angles_are_measured_the_short_way_round() {
    let mut meter = Meter::new(line(), ms(0)).with_angles(true);
    meter.frame(1.0, Some(Pose { position: Vec3::flat(6.0, 0.0), facing: 350.0, head: 185.0 }));
    assert_near(meter.measures().facing_error(), 10.0, 1e-9);
    assert_near(meter.measures().head_error(), 175.0, 1e-9);
}

#[test]
fn each_window_has_a_delay_of_its_own() {
    let meter = Meter::new(line(), ms(0)).with_windows(true);
    let measures =
        feed(meter, 480, |time| Vec3::flat(6.0 * (time - if time < 6.0 { 0.1 } else { 0.2 }), 0.0));

    assert_near(measures.path_error(), 0.3, 1e-9);
    assert_near(measures.window_error(), 0.0, 1e-6);
    let (least, most) = measures.window_delays_ms().unwrap();
    assert_near(least, 100.0, 1e-3);
    assert_near(most, 200.0, 1e-3);
}

#[test]
fn a_long_run_is_measured_in_stretches_that_lose_no_frame() {
    let measures =
        feed(Meter::new(line(), ms(0)), 50_000, |time| Vec3::flat(6.0 * (time - 0.05), 0.25));
    assert_eq!(measures.frames(), 50_000);
    assert_near(measures.path_error(), 0.25, 1e-9);
    assert_near(measures.visual_delay_ms(), 50.0, 1e-6);
}

#[test]
fn with_no_frames_there_is_no_measure() {
    let mut meter = Meter::new(line(), ms(0));
    meter.frame(1.0, None);
    let figures: Vec<_> = meter
        .measures()
        .named()
        .into_iter()
        .filter(|(_, figure)| figure.is_some_and(|figure| figure > 0.0))
        .collect();
    assert_eq!(figures, [("blank_frames", Some(1.0))]);
    assert_eq!(meter.measures().path_error(), None);
}

#[test]
fn the_peak_is_the_most_in_any_one_second() {
    let mut traffic = Traffic::default();
    for (millis, bytes) in [(0, 10), (900, 20), (1000, 30), (1899, 40), (3000, 50)] {
        traffic.add(Time::from_millis(millis), bytes);
    }
    assert_eq!((traffic.packets(), traffic.bytes(), traffic.peak()), (5, 150, 90));
}
