//! The same reports through all three doors, against arithmetic, and in every command.

use std::io::BufRead;
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use waylay::prelude::*;

use crate::game::{Game, SCENARIO};

tests![
    each_measure_is_the_same_through_all_three_doors,
    a_desync_is_named_by_its_tick_and_its_fields,
    a_report_that_cannot_be_read_names_its_field,
    reports_are_in_snapshots_sweeps_the_gate_and_tuning,
    the_page_needs_only_the_log,
];

const PEERS: &str = r#"peers: ["server", "ana", "ben"], duration: "8s""#;

/// Along `x`, at 5 units a second.
fn x(millis: i64) -> f64 {
    millis as f64 * 0.005
}

/// What a peer reports at a time, each 20 ms. The hero is shown `delay` behind, and 0.3 to the side.
/// Ben takes the ball from ana at 4 s. Ana shoots each second, and every fourth hit is denied.
fn reports(me: &str, now: i64, delay: i64) -> Json {
    let mut all = json!({ "checksum": { "tick": now / 20, "value": "9f2c" } });
    match me {
        "server" => all["truth"]["hero"] = json!([x(now), 0]),
        _ => all["shown"]["hero"] = json!([x(now - delay), 0.3]),
    }
    match (me, now) {
        ("ana", ..4000) | ("ben", 4000..) => all["truth"]["ball"] = json!([0, 0, x(now)]),
        ("ana" | "ben", _) => all["shown"]["ball"] = json!([0, 0, x(now - delay)]),
        _ => {}
    }
    match (me, now) {
        ("server", 1000..2000) => all["truth"]["rocket"] = json!([1, 1]),
        ("server", 2000) => all["despawn"] = json!(["rocket"]),
        ("ben", 1060..=2080) => all["shown"]["rocket"] = json!([1, 1]),
        _ => {}
    }
    let shot = now / 1000;
    match (me, now % 1000) {
        ("ana", 500) => {
            all["claim"] = json!({ "shot": shot, "target": "hero", "line": [[0, 5], [x(now), 0]] });
            all["correction"]["hero"] = json!({ "from": [0, 0], "to": [0.3, 0.4] });
        }
        ("server", 600) => {
            let target = (shot % 4 > 0).then_some("hero");
            let verdict = json!({ "by": "ana", "shot": shot, "target": target, "rewind_ms": 200, "covered": shot == 1 });
            all["verdict"] = json!([verdict]);
        }
        _ => {}
    }
    all
}

/// The unmodified program.
pub fn print(me: &str, delay: i64) {
    let started = Instant::now();
    for now in (0..).step_by(20) {
        std::thread::sleep(Duration::from_millis(now as u64).saturating_sub(started.elapsed()));
        let mut line = reports(me, now, delay);
        line["sample"] = json!({ "load": now / 1000 });
        println!("@waylay {line}");
    }
}

/// The program of `--program`.
pub fn reply() {
    let mut me = String::new();
    for request in std::io::stdin().lock().lines() {
        let request: Json = serde_json::from_str(&request.unwrap()).unwrap();
        request["me"].as_str().into_iter().for_each(|name| name.clone_into(&mut me));
        let mut reply = json!({ "name": "reporter" });
        if let Some(uptime) = request["uptime"].as_i64() {
            reply = reports(&me, uptime / 1000, 100);
            reply["wake_at"] = json!([uptime + 20_000]);
        }
        reply["id"] = request["id"].clone();
        println!("{reply}");
    }
}

/// The same in Rust.
struct Reporter;

impl Node for Reporter {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, _: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let (me, now) = (&*cx.name(cx.me()), cx.uptime().as_micros() / 1000);
        cx.checksum((now / 20) as u32, "9f2c");
        match me {
            "server" => cx.truth("hero", [x(now), 0.0]),
            _ => cx.shown("hero", [x(now - 100), 0.3]),
        }
        match (me, now) {
            ("ana", ..4000) | ("ben", 4000..) => cx.truth("ball", [0.0, 0.0, x(now)]),
            ("ana" | "ben", _) => cx.shown("ball", [0.0, 0.0, x(now - 100)]),
            _ => {}
        }
        match (me, now) {
            ("server", 1000..2000) => cx.truth("rocket", [1, 1]),
            ("server", 2000) => cx.despawn("rocket"),
            ("ben", 1060..=2080) => cx.shown("rocket", [1, 1]),
            _ => {}
        }
        let shot = now as u64 / 1000;
        match (me, now % 1000) {
            ("ana", 500) => {
                cx.claim(HitClaim { shot, target: Some("hero"), line: None });
                cx.correction("hero", [0.0, 0.0], [0.3, 0.4]);
            }
            ("server", 600) => cx.verdict(HitVerdict {
                by: PeerId(1),
                shot,
                target: (!shot.is_multiple_of(4)).then_some("hero"),
                rewind: Some(Time::from_millis(200)),
                is_covered: Some(shot == 1),
            }),
            _ => {}
        }
        cx.wake_after(Time::from_millis(20));
        Ok(())
    }
}

impl Model for Reporter {
    const NAME: &'static str = "reporter";

    type Node = Reporter;
    type Action = ();

    fn load(_: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Reporter, Problem> {
        Ok(Reporter)
    }

    fn node(&self, _: &Identity) -> Reporter {
        Reporter
    }
}

fn each_measure_is_the_same_through_all_three_doors() {
    let game = Game::new(PEERS, &["report {me} 100"]);
    let program = game.run(0, &format!("waylay run {SCENARIO} --json --program './guest reply'"));
    let rust = Scenario::<Reporter>::parse(&format!("({PEERS})")).unwrap().run(0, &mut ());
    let doors = [game.once("--json").json(), program.json(), rust.to_json().into()];

    for (door, outcome) in ["--exec", "--program", "Rust"].into_iter().zip(doors) {
        assert_eq!(outcome["passed"], true, "{door}: {outcome}");
        for (name, expected) in [
            ("motion.visual_delay_ms", 100.0),
            ("motion.error_rms[hero@ana]", 0.3),
            ("motion.error_max[ball]", 0.0),
            ("motion.present_error_rms[hero]", 0.34f64.sqrt()),
            ("motion.pop_rms", 0.0),
            ("motion.frames[hero]", 600.0),
            ("motion.spawn_delay_ms.max[@ben]", 60.0),
            ("motion.despawn_delay_ms.max", 80.0),
            ("motion.handovers", 1.0),
            ("motion.handover_pop.max[@ben]", 0.5),
            ("corrections.per_s[ana]", 1.0),
            ("corrections.size.mean", 0.5),
            ("hits.disagreement", 0.25),
            ("hits.rewind_ms.mean", 200.0),
            ("hits.victim_moved.mean", 1.0),
            ("hits.behind_cover.max", 1.0),
            ("hits.covered", 1.0),
            ("checksum.compared", 800.0),
        ] {
            let found = outcome["metrics"][name].as_f64().unwrap_or(f64::NAN);
            assert!(
                (found - expected).abs() < 1e-6,
                "through {door}, {name} is {found}, not {expected}"
            );
        }
    }
}

fn a_desync_is_named_by_its_tick_and_its_fields() {
    let game = Game::new(r#"peers: ["ana", "ben"]"#, &["print {me}"]);
    let lines = |value: &str, state: &str| {
        let line = format!(r#"{{"tick": 93.0, "value": {value}, "state": {state}}}"#);
        format!("@waylay {{\"checksum\": [{{\"tick\": 92, \"value\": 7}}, {line}]}}\n")
    };
    game.write("ana", lines(r#""9f2c""#, r#"{"gold": 3, "units": [{"id": "knight", "hp": 31}]}"#));
    game.write("ben", lines("12", r#"{"units": [{"hp": 29, "id": "knight"}], "gold": 3}"#));

    let ran = game
        .once("")
        .expect(1, "checksum.agreement at 0s: at tick 93, ana has 9f2c and ben has 12");

    ran.says("they last agreed on tick 92").says("31 on ana, 29 on ben\n\n");
}

fn a_report_that_cannot_be_read_names_its_field() {
    for (json, complaint) in [
        (r#"{"truth": {"hero": [1]}}"#, "a position is a list of two or three numbers"),
        (r#"{"shown": {"hero": "(1, 2)"}}"#, "a position is a list of two or three numbers"),
        (r#"{"claim": {"shot": 1, "taget": "ben"}}"#, "unknown field `taget`"),
        (r#"{"verdict": {"by": "anna", "shot": 1}}"#, r#"did you mean "ana"?"#),
        (r#"{"checksum": {"tick": 1.5, "value": 1}}"#, "1.5 is not a whole number"),
        (r#"{"checksum": {"tick": 1, "value": null}}"#, "text or a number"),
        (r#"{"truth": {"hero": [1e300, 0]}}"#, "a coordinate is a number within 1e15"),
    ] {
        let game = Game::new(r#"peers: ["ana"]"#, &["print text"]);
        game.write("text", format!("@waylay {json}\n"));

        game.once("").expect(1, complaint);
    }
}

fn reports_are_in_snapshots_sweeps_the_gate_and_tuning() {
    let game = Game::new(&format!("{PEERS}, game: (delay: 100)"), &["report {me} {game.delay}"]);

    game.play("test scenarios --update").expect(0, "");
    let snapshot = game.text(&SCENARIO.replace("scenarios", "snapshots").replace(".ron", ".snap"));
    assert!(snapshot.contains("hits.disagreement ") && !snapshot.contains("[hero"), "{snapshot}");

    game.play(&format!("sweep {SCENARIO} --seeds 0..3 -o before.csv")).expect(0, "");
    game.play(&format!("sweep {SCENARIO} --seeds 0..1 --metrics all -o all.csv")).expect(0, "");
    assert!(game.text("all.csv").contains("motion.error_rms[hero@ana]"));
    game.write(SCENARIO, format!("({PEERS}, game: (delay: 160))"));
    game.play(&format!("sweep {SCENARIO} --seeds 0..3 -o after.csv")).expect(0, "");
    game.waylay("report after.csv --baseline before.csv").expect(1, "motion.visual_delay_ms");

    let tune =
        "--vary game.delay=40,80,200 --minimize motion.visual_delay_ms[hero] --seeds 0..2 --json";
    let tuned = game.play(&format!("tune {SCENARIO} {tune}")).expect(0, "").json();
    assert_eq!(tuned["best"]["values"]["game.delay"], "40");
}

fn the_page_needs_only_the_log() {
    let game = Game::new(PEERS, &["report {me} 100"]);
    game.once("").expect(0, "");

    game.waylay("view game.waylog").expect(0, "");

    let (data, _) = crate::common::page::contents(&game, "game.html");
    let titles = Vec::from_iter(data["charts"].as_array().unwrap().iter().map(|it| &it["title"]));
    assert_eq!(titles[..3], ["Motion: error", "Motion: present error", "load"]);
    let scene = &data["animation"]["sets"][0];
    assert_eq!(scene["layers"], json!([["Corrections", true], ["Shots", true]]));
    let tracks = data["animation"]["panels"][2]["tracks"].as_array().unwrap();
    assert_eq!(Vec::from_iter(tracks.iter().map(|it| &it["name"])), ["ball", "hero", "rocket"]);
    game.play("replay game.waylog").expect(0, "verified");
}
