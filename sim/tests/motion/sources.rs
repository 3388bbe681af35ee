//! Waypoints, curves and the platformer body.

use waylay::kernel::Stream;
use waylay::motion::*;
use waylay_netcode::motion::{Ends, Key, Platformer, Solid, Waypoints, World};

use crate::rig::{assert_near, ms, platformer};

fn corner(ends: Ends) -> Motion {
    let points = [Vec3::ZERO, Vec3::flat(3.0, 0.0), Vec3::flat(3.0, 4.0)];
    Waypoints { ends, ..Waypoints::new(points, 1.0) }.track().into()
}

#[track_caller]
fn assert_at(motion: &Motion, time: f64, x: f64, y: f64) {
    assert_near((motion.at(time).0 - Vec3::flat(x, y)).length(), 0.0, 1e-9);
}

#[test]
fn waypoints_loop_bounce_teleport_or_stop() {
    assert_at(&corner(Ends::Loop), 9.5, 1.5, 2.0);
    assert_at(&corner(Ends::Loop), 1201.0, 1.0, 0.0);
    assert_at(&corner(Ends::Bounce), 9.5, 3.0, 1.5);
    assert_at(&corner(Ends::Stop), 9.5, 3.0, 4.0);
    assert_at(&corner(Ends::Teleport), 9.501, 2.5, 0.0);

    assert_eq!(corner(Ends::Loop).last_teleport(100.0), None);
    assert_near(corner(Ends::Teleport).last_teleport(20.0), 14.002, 1e-9);
    assert!(corner(Ends::Teleport).sample(6.99, 7.01).teleported);
    assert!(!corner(Ends::Teleport).sample(7.01, 7.03).teleported);
}

#[test]
fn an_entity_on_waypoints_pauses_and_faces_the_way_that_it_goes() {
    let route =
        Waypoints { pause: ms(500), ..Waypoints::new([Vec3::ZERO, Vec3::flat(0.0, 6.0)], 6.0) };
    let motion = Motion::from(route.track());
    assert_at(&motion, 1.9, 0.0, 6.0);
    assert_eq!((motion.pose(1.0).facing, motion.pose(2.5).facing), (90.0, 270.0));
    assert_eq!(motion.sample(2.4, 2.5).velocity, Some(Vec3::flat(0.0, -6.0)));
}

#[test]
fn a_curves_velocity_is_the_slope_of_its_position() {
    let (center, radius, period) = (Vec3::new(1.0, 2.0, 3.0), 2.5, 3.0);
    let parabola =
        Curve::Parabola { from: center, velocity: center, acceleration: Vec3::flat(0.0, -9.0) };
    for curve in [
        Curve::Circle { center, radius, period },
        Curve::Eight { center, radius, period },
        parabola,
    ] {
        for time in [0.0, 0.4, 1.7] {
            let slope = (curve.at(time + 1e-6).0 - curve.at(time - 1e-6).0) * 5e5;
            assert_near((slope - curve.at(time).1).length(), 0.0, 1e-6);
        }
    }
}

#[test]
fn a_track_finds_the_right_line_however_unevenly_its_keys_lie() {
    let (mut stream, mut time) = (Stream::new(5, "keys"), 0.0);
    let key = |index: u32| {
        time += if index.is_multiple_of(50) { 30.0 } else { stream.between(0.001, 0.05) };
        Key { time, pose: Pose::at(Vec3::flat(index.into(), 0.0)), ..Key::default() }
    };
    let keys: Vec<Key> = (0..400).map(key).collect();
    let motion = Motion::from(Track::new(keys.clone()));
    for (index, pair) in keys.windows(2).enumerate() {
        assert_at(&motion, pair[0].time.midpoint(pair[1].time), index as f64 + 0.5, 0.0);
    }
}

#[test]
fn the_platformer_runs_stops_turns_and_jumps_and_never_enters_a_solid() {
    let track = Platformer::default().track(Stream::new(1, "test"), 180.0);
    let bodies: Vec<(Vec3, Vec3)> =
        track.keys().iter().map(|key| (key.pose.position, key.velocity.unwrap())).collect();
    let happens = |test: fn(Vec3, Vec3) -> bool| {
        bodies.iter().any(|&(position, velocity)| test(position, velocity))
    };

    assert!(happens(|_, velocity| velocity.x == 6.0) && happens(|_, velocity| velocity.x == -6.0));
    assert!(happens(|position, velocity| position.x != 0.0 && velocity == Vec3::ZERO));
    assert!(
        happens(|position, velocity| position.y == 2.0 && velocity.y == 0.0),
        "it reached no platform"
    );
    assert!(happens(|position, _| position.x.abs() == 12.0), "it met no wall");
    // A jump at 12 under a gravity of 30 peaks at 2.4.
    assert!(happens(|position, _| (position.y - 2.4).abs() < 1e-9));
    for Solid { from, to } in World::default().solids {
        let is_inside = |at: Vec3| from.x < at.x && at.x < to.x && from.y < at.y && at.y < to.y;
        assert!(!bodies.iter().any(|&(position, _)| is_inside(position)));
    }
}

#[test]
fn the_platformer_depends_on_its_seed_and_not_on_the_length_of_the_run() {
    assert_eq!(platformer(1, 10.0).pose(9.0), platformer(1, 99.0).pose(9.0));
    assert_ne!(platformer(1, 10.0).pose(9.0), platformer(2, 10.0).pose(9.0));
}
