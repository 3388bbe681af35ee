//! Situations that have broken shipped games, tried on every strategy.

use std::cell::Cell;
use std::rc::Rc;

use waylay::kernel::{Stream, Time};
use waylay::motion::*;
use waylay_netcode::motion::{Key, turn};

use crate::rig::{Drawn, Rig, assert_near, every_strategy, line, ms, platformer, secs};

fn steady(_: Time) -> Vec<Time> {
    vec![ms(30)]
}

fn key(time: f64, x: f64, facing: f64, teleported: bool) -> Key {
    let pose = Pose { position: Vec3::flat(x, 0.0), facing, head: 360.0 - facing };
    Key { time, pose, velocity: None, teleported }
}

/// The least and the greatest step along `x` from one frame to the next.
fn steps(frames: &[(f64, Pose)]) -> (f64, f64) {
    let steps = frames.windows(2).map(|pair| pair[1].1.position.x - pair[0].1.position.x);
    steps.fold((f64::MAX, f64::MIN), |(least, most), step| (least.min(step), most.max(step)))
}

#[test]
fn updates_that_come_twice_change_nothing() {
    for strategy in every_strategy() {
        let drawn = |copies: Vec<Time>| {
            Rig::new(&strategy, platformer(1, 8.0)).over(move |_| copies.clone()).run(8)
        };
        let (once, twice) = (drawn(vec![ms(30)]), drawn(vec![ms(30), ms(30), ms(85)]));
        let gaps = once
            .frames
            .iter()
            .zip(&twice.frames)
            .map(|(a, b)| (a.1.position - b.1.position).length());
        assert!(gaps.fold(0.0, f64::max) < 1e-9, "{strategy}");
    }
}

#[test]
fn an_update_that_was_overtaken_never_pulls_an_entity_back() {
    for strategy in every_strategy() {
        // A low threshold and a short heartbeat keep packets close enough to overtake each other.
        let strategy = with_heartbeat(strategy, ms(50));
        let (overtaken, mut last, mut count) = (Rc::new(Cell::new(0)), Time::ZERO, 0);
        let counter = overtaken.clone();
        let link = move |now| {
            count += 1;
            let arrival = now + ms(if count % 4 == 0 { 140 } else { 20 });
            counter.set(counter.get() + u32::from(arrival < last));
            last = last.max(arrival);
            vec![arrival - now]
        };
        let drawn = Rig::new(&strategy, line()).over(link).run(10);

        assert!(overtaken.get() > 10, "{strategy}");
        let (least, _) = steps(&drawn.between(2.0, 10.0));
        assert!(least > -0.02, "{strategy} went back by {least}");
        assert!(drawn.meter(2.0, 10.0).measures().path_error().unwrap() < 0.2, "{strategy}");
    }
}

fn with_heartbeat(mut strategy: Strategy, interval: Time) -> Strategy {
    if let Smoothing::Threshold(Threshold { heartbeat, .. })
    | Smoothing::Trail(Trail { heartbeat, .. }) = &mut strategy.smoothing
    {
        *heartbeat = interval;
    }
    strategy
}

#[test]
fn an_entity_that_stood_still_for_long_sets_off_on_time_and_without_a_leap() {
    let track = Track::new(vec![
        key(0.0, 0.0, 0.0, false),
        key(40.5, 0.0, 0.0, false),
        key(50.5, 60.0, 0.0, false),
    ]);
    for strategy in every_strategy() {
        let drawn = Rig::new(&strategy, track.clone().into()).over(steady).run(44);

        assert!(
            drawn.between(1.0, 40.5).iter().all(|(_, pose)| pose.position.x == 0.0),
            "{strategy}"
        );
        let (least, most) = steps(&drawn.between(40.0, 44.0));
        assert!(least > -0.05 && most < 0.45, "{strategy} stepped by {least} to {most}");
        let delay = drawn.meter(41.5, 44.0).measures().visual_delay_ms().unwrap();
        assert!(delay < 230.0, "{strategy} is {delay} ms late");
    }
}

#[test]
fn a_teleport_is_a_jump_even_when_its_packet_is_lost() {
    let track = Track::new(vec![
        key(0.0, 0.0, 0.0, false),
        key(20.51, 100.0, 0.0, true),
        key(30.0, 100.0, 0.0, false),
    ]);
    for strategy in every_strategy() {
        for loses in [false, true] {
            let mut is_pending = loses;
            let link = move |now| {
                if now > ms(20_510) && std::mem::take(&mut is_pending) {
                    vec![]
                } else {
                    steady(now)
                }
            };
            let mut rig = Rig::new(&strategy, track.clone().into()).over(link);
            let drawn = rig.run(23);

            assert!(
                rig.sent.iter().any(|&(time, _)| time == Time::from_micros(20_516_666)),
                "{strategy}"
            );
            let is_at = |(_, pose): &(f64, Pose), x: f64| (pose.position.x - x).abs() < 0.01;
            assert!(
                drawn.frames.iter().all(|frame| is_at(frame, 0.0) || is_at(frame, 100.0)),
                "{strategy} slid"
            );
            assert!(
                drawn.between(20.9, 23.0).iter().all(|frame| is_at(frame, 100.0)),
                "{strategy} was late"
            );
        }
    }
}

/// The visual delay on the line, which is exact on every frame.
fn delays(drawn: &Drawn, from: f64, to: f64) -> (f64, f64) {
    let delays = drawn
        .between(from, to)
        .into_iter()
        .map(|(time, pose)| 1e3 * (time - pose.position.x / 6.0));
    delays.fold((f64::MAX, f64::MIN), |(least, most), delay| (least.min(delay), most.max(delay)))
}

#[test]
fn a_frame_of_300_ms_leaves_the_delay_as_it_was() {
    for strategy in every_strategy() {
        let mut rig = Rig::new(&strategy, line()).over(steady);
        rig.is_stalled = |now| (ms(5000)..ms(5300)).contains(&now);
        let drawn = rig.run(12);

        assert_eq!(drawn.between(4.99, 5.31).len(), 1, "the frames of the stall are missing");
        let (before, after) = (delays(&drawn, 3.0, 5.0), delays(&drawn, 5.3, 12.0));
        // Easing catches up in the long frame, and then falls back to its usual distance.
        let allowed = if matches!(strategy.smoothing, Smoothing::Unity(_)) { 85.0 } else { 25.0 };
        assert!(after.0 > before.0 - allowed, "{strategy} overshot: {before:?} to {after:?}");
        assert!(after.1 < before.1 + 150.0, "{strategy} fell behind: {before:?} to {after:?}");
        assert!(delays(&drawn, 11.0, 12.0).1 < before.1 + 35.0, "{strategy} stayed behind");
    }
}

#[test]
fn an_adaptive_buffer_grows_with_jitter_and_shrinks_back_without_overshooting() {
    let mut stream = Stream::new(3, "jitter");
    let link = move |now| {
        vec![ms(
            30 + i64::from(stream.below(if (secs(5)..secs(15)).contains(&now) { 80 } else { 1 }))
        )]
    };
    let mut rig = Rig::new(&Strategy::new(Adaptive::default()), line()).over(link);
    rig.is_stalled = |now| (ms(17_000)..ms(17_300)).contains(&now);
    let drawn = rig.run(35);

    assert_near(delays(&drawn, 3.0, 5.0).1, 80.0, 1.0);
    assert!(delays(&drawn, 13.0, 15.0).0 > 160.0);
    assert!(delays(&drawn, 15.0, 35.0).0 > 79.0, "the buffer went below its goal");
    assert_near(delays(&drawn, 34.0, 35.0).1, 80.0, 1.0);
    let (least, most) = steps(&drawn.between(3.0, 17.0));
    assert!(least > 0.09 && most < 0.11, "it played at {least} to {most} a frame");
}

type Clock = fn(Time) -> Time;

const TRUE: Clock = |time| time;

#[test]
fn a_clock_that_jumps_is_followed_within_seconds() {
    let jumps: [Clock; 5] = [
        |time| time + secs(5) * i64::from(time > secs(10)),
        |time| time - secs(5) * i64::from(time > secs(10)),
        |time| time + secs(3600) * i64::from(time > secs(10)),
        |time| time - secs(3600) * i64::from(time > secs(10)),
        |time| time + ms(80) * i64::from(time > secs(10)),
    ];
    for strategy in every_strategy() {
        for (index, (owner, observer)) in
            jumps.iter().flat_map(|&jump| [(jump, TRUE), (TRUE, jump)]).enumerate()
        {
            let mut rig = Rig::new(&strategy, line()).over(steady);
            (rig.owner_clock, rig.observer_clock) = (owner, observer);
            let drawn = rig.run(24);
            // Buffers that follow the jitter take a few seconds more to calm down.
            let settled = if strategy.smoothing.is_adaptive() { 21.0 } else { 15.0 };

            let (before, after) = (delays(&drawn, 6.0, 10.0), delays(&drawn, settled, 24.0));
            let shift = (after.0 - before.0).abs().max((after.1 - before.1).abs());
            assert!(shift < 35.0, "{strategy}, jump {index}: {before:?} became {after:?}");
        }
    }
}

#[test]
fn a_clock_that_drifts_is_followed_without_the_delay_creeping() {
    // 2,000 parts in a million gain 240 ms in two minutes, which is more than any of the buffers.
    let drifts: [Clock; 2] = [|time| time + time / 500, |time| time - time / 500];
    for strategy in every_strategy() {
        for drift in drifts {
            let mut rig = Rig::new(&strategy, line()).over(steady);
            rig.observer_clock = drift;
            let drawn = rig.run(120);

            let (early, late) = (delays(&drawn, 2.0, 4.0), delays(&drawn, 60.0, 120.0));
            let shift = (late.0 - early.0).abs().max((late.1 - early.1).abs());
            assert!(shift < 50.0, "{strategy}: {early:?} became {late:?}");
        }
    }
}

#[test]
fn once_a_drift_is_learnt_the_delay_holds_still() {
    let mut rig = Rig::new(&Strategy::new(Hermite::default()), line()).over(steady);
    rig.observer_clock = |time| time + time / 10_000;
    let (least, most) = delays(&rig.run(120), 40.0, 120.0);

    // Left alone, 100 parts in a million would move it by 8 ms.
    assert!(most - least < 1.0, "{least} to {most}");
}

#[test]
fn a_turn_from_350_to_0_goes_the_short_way() {
    let keys = (0..40).map(|step| {
        key(0.3 * f64::from(step), 0.0, [350.0, 350.0, 0.0, 20.0][step as usize % 4], false)
    });
    let track = Track::new(keys.collect());
    for strategy in every_strategy() {
        let drawn = Rig::new(&strategy, track.clone().into()).over(steady).run(10);

        let turns = |angle: fn(&Pose) -> f64| {
            drawn.frames.iter().map(move |(_, pose)| turn(0.0, angle(pose)))
        };
        assert!(turns(|pose| pose.facing).all(|turn| (-13.0..23.0).contains(&turn)), "{strategy}");
        assert!(turns(|pose| pose.head).all(|turn| (-23.0..13.0).contains(&turn)), "{strategy}");
        assert!(turns(|pose| pose.facing).any(|turn| turn > 5.0), "{strategy} never turned");
    }
}

#[test]
fn nothing_diverges_in_an_outage_of_8_s_and_all_recover_after_it() {
    let outage = secs(10)..secs(18);
    for strategy in every_strategy() {
        for holds in [true, false] {
            let outage = outage.clone();
            let link = move |now| match outage.contains(&now) {
                true => vec![outage.end - now + ms(30); usize::from(holds)],
                false => steady(now),
            };
            let drawn = Rig::new(&strategy, platformer(2, 45.0)).over(link).run(45);
            let calm = Rig::new(&strategy, platformer(2, 45.0)).over(steady).run(45);

            // The room is 24 wide, and a second's fall is 15.
            assert!(
                drawn.frames.iter().all(|(_, pose)| pose.position.length() < 45.0),
                "{strategy}"
            );
            // These engines' moving averages take longer to forget a gap of 8 s.
            let recovered =
                if matches!(strategy.smoothing, Smoothing::Mirror(_) | Smoothing::Lightyear(_)) {
                    40.0
                } else {
                    21.0
                };
            let error = |drawn: &Drawn| {
                drawn.meter(recovered, recovered + 5.0).measures().error_within_delay().unwrap()
            };
            assert!(error(&drawn) < 2.0 * error(&calm) + 0.1, "{strategy}: {}", error(&drawn));
        }
    }
}

#[test]
fn late_packets_that_lie_far_apart_leave_the_clock_sound() {
    let strategy = Strategy::new(Snap {});
    let trial = Trial::new("owner", &Layout::default(), [(line(), Time::ZERO..secs(60))]);
    let (sent, mut receiver) =
        (trial.send(&strategy), Receiver::new(&strategy, &Layout::default()));
    // The fastest of the late ones is 40 s old by the time that they count as a lasting change.
    for (second, late) in [(0, 0), (1, 200), (41, 300), (42, 300), (43, 300)] {
        let (time, packet) = sent.packets().nth(20 * second).unwrap();
        receiver.receive(time + ms(late), packet).unwrap();
    }
    assert_near(receiver.show(secs(44), 0).unwrap().position.x, 6.0 * 43.0, 0.01);
}
