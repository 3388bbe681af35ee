//! The engine presets, against arithmetic on the engines' own rules.

use std::path::Path;

use waylay::coop::Coop;
use waylay::kernel::Time;
use waylay::log::Outcome;
use waylay::motion::*;
use waylay::net::{LinkChanges, LinkSettings, LinkSpec};
use waylay::run::Scenario;
use waylay::scenario::Draft;
use waylay::value::{MemoryFiles, Problem};
use waylay_netcode::motion::Key;

use crate::rig::{Drawn, Rig, assert_near, line, ms, secs};

/// In milliseconds, as are the delays below.
const FRAME: f64 = 1e3 / 60.0;

/// Easing by a sixth on each frame trails by five frames.
const EASING: f64 = 5.0 * FRAME;

fn load(avatar: &str, rest: &str) -> Result<Scenario<Coop>, Problem> {
    let text = format!(
        r#"Scenario(peers: ["ana", "ben"], duration: "12s", {rest}
            game: (avatars: [(id: "hero", owner: "ana", {avatar})]))"#
    );
    load_text(text)
}

fn load_text(text: String) -> Result<Scenario<Coop>, Problem> {
    let files: MemoryFiles = [("test.ron", text)].into_iter().collect();
    Scenario::load(&Draft::read(&files, Path::new("test.ron"))?, &files)
}

fn run(avatar: &str, rest: &str) -> Outcome {
    load(avatar, rest).unwrap_or_else(|problem| panic!("{problem}")).run(1, &mut ())
}

/// The visual delay of steady motion over a link of `latency` ms.
fn delay(smoothing: &str, latency: u32) -> Option<f64> {
    let link = format!(r#"network: (latency: "{latency}ms"),"#);
    run(&format!("motion: Line(), smoothing: {smoothing}"), &link).metric("motion.visual_delay_ms")
}

fn key(time: f64, x: f64) -> Key {
    Key { time, pose: Pose::at(Vec3::flat(x, 0.0)), velocity: None, teleported: false }
}

/// The ticks on which `smoothing` sends `motion` in its first 5 s, and what is shown of it.
fn sends(smoothing: impl Into<Smoothing>, motion: Motion) -> (Vec<i64>, Drawn) {
    let mut rig = Rig::new(&Strategy::new(smoothing), motion);
    let drawn = rig.run(5);
    let tick = |(time, _): &(Time, usize)| (time.as_micros() * 60 + 500_000) / 1_000_000;
    (rig.sent.iter().map(tick).collect(), drawn)
}

/// Rests until 2 s, and then goes along `x` at speed 6 for 0.2 s.
fn dash() -> Motion {
    Track::new(vec![key(0.0, 0.0), key(2.0, 0.0), key(2.2, 1.2), key(9.0, 1.2)]).into()
}

#[test]
fn unity_is_a_buffer_and_two_ticks_behind_or_one_if_the_server_has_authority() {
    assert_near(delay("Unity()", 20), 20.0 + 50.0 + 2e3 / 30.0 + EASING, 0.2);
    let server = "Unity(OnIsServerAuthoritative: true, ServerBufferSec: 0.01, TickRate: 20)";
    assert_near(delay(server, 20), 20.0 + 10.0 + 50.0 + EASING, 0.2);
}

#[test]
fn from_two_ticks_back_unity_passes_over_every_other_update() {
    let farthest = |on_is_server_authoritative| {
        let unity = Strategy::new(Unity { on_is_server_authoritative, ..Unity::default() });
        let mut smoother = unity.smoother(&Layout::default());
        for tick in 0..=30 {
            let pose = Pose::at(Vec3::flat(f64::from(tick % 2), 0.0));
            smoother
                .receive(&Update { time: f64::from(tick) / 30.0, pose, ..Update::default() }, 0.0);
        }
        let shown = (0..60).map(|frame| smoother.show(f64::from(frame) / 60.0).unwrap().position.x);
        shown.fold(0.0, f64::max)
    };
    assert_eq!(farthest(false), 0.0);
    assert!(farthest(true) > 0.5);
}

#[test]
fn unitys_clock_goes_by_one_packet_a_second_at_one_percent() {
    // From 3 s on, packets take 25 ms longer, which at 10 ms a second is taken up in 2.5 s.
    let link = |now| vec![ms(if now < secs(3) { 10 } else { 35 })];
    let drawn = Rig::new(&Strategy::new(Unity::default()), line()).over(link).run(8);
    let delay = |time: f64| 1e3 * (time - drawn.between(time, 8.0)[0].1.position.x / 6.0);

    assert_near(delay(5.0) - delay(4.0), 10.0, 0.6);
    assert_near(delay(7.5) - delay(2.5), 25.0, 0.6);
}

#[test]
fn mirror_is_behind_by_its_buffer_and_by_what_it_adds_to_each_stamp() {
    // Every third send interval has an update. The buffer is 2, the adjustment 2 and the offset 3.
    assert_near(delay("Mirror()", 24), 24.0 + 7.0 * FRAME, 0.2);
    assert_near(delay("Mirror(timelineOffset: false)", 24), 24.0 + 4.0 * FRAME, 0.2);
    assert_near(delay("Mirror(syncInterval: 0)", 24), 24.0 + 3.0 * FRAME, 0.2);
    let fixed = "Mirror(sendRate: 30, syncInterval: 0.09, dynamicAdjustment: false, bufferTimeMultiplier: 1)";
    assert_near(delay(fixed, 24), 24.0 + (1.0 + 2.0 + 3.0) * 2.0 * FRAME, 0.2);
}

#[test]
fn lightyears_delay_counts_from_the_owners_present_whatever_the_link() {
    for latency in [5, 40, 80] {
        assert_near(delay("Lightyear()", latency), 170.0 + FRAME, 0.2);

        let trial = Trial::new("owner", &Layout::default(), [(line(), Time::ZERO..secs(8))]);
        let link = LinkSettings { latency: Some(ms(latency.into()).into()), ..Default::default() };
        let viewing =
            Viewing::over(LinkSpec::default().with(&LinkChanges::new(link, None).unwrap()));
        let measures = trial.measure(&Strategy::new(Lightyear::default()), &viewing);
        assert_near(measures.visual_delay_ms(), 170.0 + FRAME, 0.2);
    }
}

#[test]
fn lightyears_buffer_runs_dry_once_the_link_and_an_interval_are_longer_than_its_delay() {
    let error = |latency: u32| {
        let link = format!(r#"network: (latency: "{latency}ms"),"#);
        run("motion: Line(), smoothing: Lightyear()", &link).metric("motion.error_rms").unwrap()
    };
    // 187 ms less an interval of 100 leaves 87.
    assert!(error(85) < 0.002, "{}", error(85));
    assert!(error(140) > 0.05, "{}", error(140));
}

#[test]
fn source_rounds_its_delay_to_ticks_and_adds_one() {
    for (settings, ticks) in [
        ("", 6.0),
        ("cl_interp: 0.107", 6.0),
        ("cl_interp: 0.109", 7.0),
        ("cl_interp: 0, cl_interp_ratio: 3", 9.0),
        ("cl_interp: 0, cl_interp_ratio: 0", 3.0),
        ("cl_interp: 0, cl_interp_ratio: 9", 15.0),
        ("cl_interp: 0, cl_interp_ratio: 9, sv_client_min_interp_ratio: -1", 27.0),
        ("cl_interp: 0, cl_updaterate: 4", 12.0),
        ("cl_interp: 0.9", 30.0),
    ] {
        assert_near(delay(&format!("Source({settings})"), 20), 20.0 + (ticks + 1.0) * FRAME, 0.2);
    }
}

#[test]
fn each_engine_sends_at_its_own_rate_while_an_entity_moves() {
    let engines: [(Smoothing, usize); 5] = [
        (Unity::default().into(), 30),
        (Mirror::default().into(), 20),
        (Lightyear::default().into(), 10),
        (Source::default().into(), 20),
        (Source { cl_updaterate: 4, ..Source::default() }.into(), 10),
    ];
    for (engine, rate) in engines {
        assert_eq!(sends(engine.clone(), line()).0.len(), 5 * rate, "{engine:?}");
    }
}

#[test]
fn an_entity_at_rest_costs_next_to_nothing() {
    let bytes = |smoothing: &str| {
        let avatar = format!("motion: Still((1, 2)), smoothing: {smoothing}");
        let outcome = run(&avatar, r#"network: (latency: "30ms", jitter: "3ms"),"#);
        assert_eq!(outcome.metric("motion.blank_frames"), Some(0.0));
        outcome.metric("motion.bytes_per_s").unwrap()
    };
    for smoothing in ["Unity()", "Mirror()", "Lightyear()"] {
        assert!(bytes(smoothing) < 20.0, "{smoothing}: {}", bytes(smoothing));
    }
    // A packet is 39 bytes.
    assert_near(bytes("Mirror(onlySyncOnChange: false)"), 20.0 * 39.0, 5.0);
    assert_near(bytes("Source()"), 20.0 * 39.0, 5.0);
}

#[test]
fn after_a_dash_mirror_sends_once_more_and_unity_on_the_next_second() {
    let during = |smoothing: Smoothing| {
        Vec::from_iter(
            sends(smoothing, dash()).0.into_iter().filter(|tick| (120..=180).contains(tick)),
        )
    };
    assert_eq!(during(Mirror::default().into()), [123, 126, 129, 132, 135]);
    assert_eq!(during(Unity::default().into()), [122, 124, 126, 128, 130, 132, 180]);
}

#[test]
fn movement_within_the_threshold_waits_until_it_has_added_up() {
    // At 0.1 a tick it is over 0.5 away after 6 ticks, which is 3 of Unity's and 2 of Mirror's.
    let unity = Unity { position_threshold: 0.5, ..Unity::default() };
    let mirror = Mirror { position_sensitivity: 0.5, ..Mirror::default() };
    assert_eq!(sends(unity, line()).0[..4], [0, 6, 12, 18]);
    // Mirror says once that it stood still, and measures from the last change.
    assert_eq!(sends(mirror, line()).0[..5], [0, 3, 6, 9, 12]);
}

#[test]
fn after_a_rest_mirror_jumps_to_the_first_update_and_lightyear_sets_off_smoothly() {
    let x = |drawn: &Drawn, time: f64| drawn.between(time, 5.0)[0].1.position.x;
    // The update of 2.05 s is shown at once, and held until its time comes 7 frames later.
    let mirror = sends(Mirror::default(), dash()).1;
    for (time, expected) in [(2.03, 0.0), (2.05, 0.3), (2.15, 0.3), (2.2, 0.5)] {
        assert_near(x(&mirror, time), expected, 0.005);
    }
    let lightyear = sends(Lightyear::default(), dash()).1;
    for (time, expected) in [(2.15, 0.0), (2.25, 6.0 * (0.25 - 0.17 - FRAME / 1e3))] {
        assert_near(x(&lightyear, time), expected, 0.005);
    }
}

#[test]
fn a_spawn_gets_through_though_its_first_packets_are_lost() {
    for smoothing in [
        Unity::default().into(),
        Mirror::default().into(),
        Smoothing::Lightyear(Lightyear::default()),
    ] {
        let link = |now| if now < ms(500) { vec![] } else { vec![ms(20)] };
        let drawn = Rig::new(&Strategy::new(smoothing), dash()).over(link).run(2);
        assert!(drawn.frames[0].0 < 1.2);
    }
}

#[test]
fn a_late_joiner_is_shown_a_resting_entity_within_a_round_trip() {
    for smoothing in ["Unity()", "Mirror()", "Lightyear()"] {
        let text = format!(
            r#"Scenario(peers: ["ana", "ben"], duration: "14s", script: [At("10500ms", Join("ben"))],
                game: (view: (warm_up: "0s"), avatars: [
                    (id: "hero", owner: "ana", motion: Still((1, 2)), smoothing: {smoothing})]))"#
        );
        let blank = load_text(text).unwrap().run(1, &mut ()).metric("motion.blank_frames").unwrap();
        // A round trip of 40 ms and the wait for a tick are under 4 frames.
        assert!(blank <= 4.0, "{smoothing}: {blank}");
    }
}

#[test]
fn a_rate_stands_for_an_engines_own_setting_and_is_refused_beside_it() {
    for (engine, setting, ten, twenty) in [
        ("Unity", "TickRate", "10", "20"),
        ("Mirror", "syncInterval", "0.1", "0.05"),
        ("Lightyear", "send_interval", "\"100ms\"", "\"50ms\""),
        ("Source", "cl_updaterate", "10", "20"),
    ] {
        let both = format!("smoothing: {engine}({setting}: {twenty}), send: (rate: 10)");
        let problem = load(&both, "").err().unwrap();
        assert_eq!(problem.message(), format!("`send.rate` overrules `{setting}`"));

        let alone = format!("{engine}(), send: (rate: 10)");
        assert_eq!(delay(&alone, 20), delay(&format!("{engine}({setting}: {ten})"), 20));
        let notes = load(&format!("smoothing: {alone}"), "").unwrap().header(0).notes;
        assert_eq!(
            notes,
            [format!("hero: `send.rate: 10` sets `{setting}`, which gives 10 a second")]
        );
    }
}

#[test]
fn a_setting_that_the_engine_would_not_use_loads_with_a_note() {
    let notes =
        |smoothing: &str| load(&format!("smoothing: {smoothing}"), "").unwrap().header(0).notes;
    for (smoothing, note) in [
        ("Unity(MaximumInterpolationTime: 0.0178)", "`MaximumInterpolationTime` is retired"),
        ("Threshold(receiver: Unity(MaximumInterpolationTime: 1))", "`MaximumInterpolationTime`"),
        ("Unity(TickRate: 128)", "`TickRate` is held to the 60 samples"),
        ("Mirror(bufferTimeMultiplier: 4)", "`bufferTimeMultiplier` has no effect"),
        ("Source(cl_interp_ratio: 0)", "`cl_interp_ratio: 0` is held to 1 by"),
        ("Source(cl_updaterate: 6)", "`cl_updaterate: 6` is held to 10 by"),
    ] {
        let notes = notes(smoothing);
        assert!(notes.len() == 1 && notes[0].starts_with(&format!("hero: {note}")), "{notes:?}");
    }
    for engine in ["Unity()", "Mirror()", "Lightyear()", "Source()"] {
        assert_eq!(notes(engine), [""; 0]);
    }
    assert_eq!(delay("Unity(MaximumInterpolationTime: 0.0178)", 20), delay("Unity()", 20));
}
