//! What a program is told, and what comes of its replies.

use serde_json::json;

use crate::project;

const RUN: &str = "run scenarios/call.ron";

#[test]
fn a_program_is_told_who_it_is_and_what_happens_on_its_own_clocks() {
    let project = project("reply '\"wake_at\":[1500000]'");
    let script = r#"script=[At("0s", ClockOffset("ben", "1h")), At("1s", Act("ana", Call(word: (1, Two)))), At("2s", Leave("ben"))]"#;

    project.play(&format!("{RUN} --set game.volume=11 --set '{script}'")).expect(0, "passed");

    let mut requests = project.requests();
    let mut seeds = |place: usize| {
        let start = requests[place].as_object_mut().unwrap();
        ["seed", "shared_seed"].map(|key| start.remove(key).unwrap().as_u64().unwrap())
    };
    let ([ana, shared], [ben, also_shared]) = (seeds(1), seeds(3));
    assert!(ana != ben && shared == also_shared && ana.max(ben).max(shared) < 1 << 32);

    let hour = 3_600_000_000i64;
    let hello = json!({"id": 0, "type": "hello", "protocol": 1});
    let start = |me, now| {
        json!({"id": 1, "type": "start", "me": me, "peers": ["ana", "ben"], "life": 0, "tick_rate": 60,
            "settings": {"volume": 11, "voice": "low"}, "now": now, "uptime": 0})
    };
    let expected = [
        hello.clone(),
        start("ana", 0),
        hello,
        start("ben", hour),
        json!({"id": 2, "type": "act", "action": "Call", "fields": {"word": [1, "Two"]},
            "now": 1_000_000, "uptime": 1_000_000}),
        json!({"id": 2, "type": "receive", "packets": [{"from": "ana", "lane": 1, "data": "AP9oaQ=="}],
            "now": hour + 1_040_000, "uptime": 1_040_000}),
        json!({"id": 3, "type": "wake", "packets": [], "now": hour + 1_500_000, "uptime": 1_500_000}),
        json!({"id": 4, "type": "leave", "now": hour + 2_000_000, "uptime": 2_000_000}),
    ];
    assert_eq!(requests, expected);
}

#[test]
fn events_take_their_declared_order_and_metrics_add_up() {
    let project = project(
        r#"reply '"emit":[{"event":"Rang","fields":{"tone":null,"times":2}}],"count":{"calls":3},"sample":{"loudness":[1,5]}'"#,
    );

    project
        .play(&format!("{RUN} --set 'expect=[Happens(Rang(times: 2, on: \"ben\"))]'"))
        .expect(0, "1.040s  ben         Rang(times: 2, tone: None)");

    let metrics = &project.play(&format!("{RUN} --json")).json()["metrics"];
    assert_eq!((&metrics["calls"], &metrics["loudness.mean"]), (&json!(3), &json!(3)));
}

#[test]
fn a_program_that_polls_gets_its_packets_when_it_wakes() {
    let project = project("exit 1");
    let program = project
        .text("peer.sh")
        .replace("*) reply ;;", r#"*'"start"'*) reply '"wake_at":[2e6]' ;; *) reply ;;"#);
    project.write("peer.sh", program);

    project.play_declaring(RUN, r#""polls":true"#).expect(0, "passed");

    let last = project.requests().pop().unwrap();
    assert_eq!((&last["type"], &last["uptime"]), (&json!("wake"), &json!(2_000_000)));
    assert_eq!(last["packets"], json!([{"from": "ana", "lane": 1, "data": "AP9oaQ=="}]));
}

#[test]
fn replies_may_be_written_as_other_runtimes_write_them() {
    let project = project(
        r#"printf '\357\273\277{ "send": null, "count": {"calls": 1.0}, "fail": null, "id": %s }\r\n' "$id""#,
    );

    assert_eq!(project.play(&format!("{RUN} --json")).json()["metrics"]["calls"], 1);
}

#[test]
fn a_program_can_fail_the_run() {
    project(r#"reply '"fail":"wrong number"'"#)
        .play(RUN)
        .expect(1, "BROKEN  node.failed at 1.04s: ben: wrong number");
}

#[test]
fn a_scenario_is_held_to_what_the_program_declares() {
    let project = project("reply");
    for (setting, complaint) in [
        ("game.volum=1", r#"did you mean "volume"?"#),
        ("game.volume=loud", "expected a number"),
        ("expect=[Happens(Rung)]", r#"did you mean "Rang"?"#),
        ("expect=[Never(Rang(tome: 1))]", r#"did you mean "tone"?"#),
        (r#"expect=[Above("call", 1)]"#, r#"did you mean "calls"?"#),
        (r#"script=[At("1s", Act("ana", Cal))]"#, r#"did you mean "Call"?"#),
        (r#"script=[At("1s", Act("ana", Call))]"#, "`word` is missing"),
        (r#"script=[At("1s", Act("ana", Call("hi")))]"#, "write it like Call(word: ...)"),
        (r#"script=[At("1s", Act("ana", Call(wrd: 1)))]"#, r#"did you mean "word"?"#),
    ] {
        project.play(&format!("{RUN} --set '{setting}'")).expect(2, complaint);
    }
}

#[test]
fn nested_settings_keep_their_defaults_and_refuse_mistakes() {
    let project = project("reply");
    let nested = r#""voice":{"pitch":1,"echo":{"ms":2,"gain":3},"free":{}}"#;
    project.write("peer.sh", project.text("peer.sh").replace(r#""voice":"low""#, nested));
    let run = |setting| project.play(&format!("run scenarios/call.ron --set game.voice.{setting}"));

    run("echo.ms=5 --set game.voice.free.any=6").expect(0, "passed");

    let start = project.requests().into_iter().find(|request| request["type"] == "start").unwrap();
    let voice = json!({"pitch": 1, "echo": {"ms": 5, "gain": 3}, "free": {"any": 6}});
    assert_eq!(start["settings"]["voice"], voice);
    run("echo.gian=5").expect(2, r#"did you mean "gain"?"#);
    run("echo.gain=true").expect(2, "a number");
}

#[test]
fn an_action_that_the_built_in_game_lacks_is_a_reminder_to_name_the_program() {
    project("reply").waylay("run scenarios/call.ron").expect(2, "`--program`");
}
