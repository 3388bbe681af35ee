//! Programs that crash, hang, flood or print nonsense.

use crate::common::manual;
use crate::project;

const RUN: &str = "run scenarios/call.ron";

/// Holds a program that does `deed` with its packet to failing with `complaint`, and to ending.
#[track_caller]
fn fails(deed: &str, flags: &str, complaint: &str) {
    let project = project(deed);
    project
        .play(&format!("{RUN} {flags}"))
        .expect(1, "BROKEN  node.failed at 1.04s: ben: on a packet from ana, the program ")
        .expect(1, complaint);
    assert_eq!(project.survivors(), [""; 0]);
}

#[test]
fn a_crash_gives_the_peer_the_time_and_the_status() {
    fails("exit 3", "", "ended (exit status: 3)");
    fails("kill -s KILL $$", "", "ended (signal: 9 (SIGKILL))");
    fails("printf '{\"id\":'; exit 0", "", "ended (exit status: 0)");
}

#[test]
fn the_manual_shows_a_real_crash() {
    manual::assert_printed(&manual::page("any-language.md"), &project("exit 1").play(RUN).out);
}

#[test]
fn a_crash_is_seen_though_a_helper_keeps_the_pipe_open() {
    fails("sleep 100 & echo $! >> pids; exit 3", "", "ended (exit status: 3)");
}

#[test]
fn a_program_that_closes_its_output_is_not_waited_for() {
    fails("exec sleep 100 >&-", "", "closed its standard input or output");
}

#[test]
fn a_hang_is_ended_along_with_all_that_the_program_started() {
    let hang = "trap '' TERM; sleep 100 & echo $! >> pids; wait";
    fails(hang, "--program-timeout 2s", "printed no whole line for 2s; flush after each reply");
}

#[test]
fn a_trickle_does_not_put_off_the_timeout() {
    fails("while :; do printf x; sleep 0.1; done", "--program-timeout 2s", "no whole line for 2s");
}

#[test]
fn a_flood_is_cut_short() {
    fails("yes | tr -d '\\n'", "", "printed a line of more than 1 MiB");
    fails("yes", "", "printed `y`");
    let packets = r#"$(yes '{"to":"ana","data":""},' | head -n 4096 | tr -d '\n')"#;
    fails(
        &format!(r#"reply '"send":['"{packets}"'{{"to":"ana","data":""}}]'"#),
        "",
        "more than 4096",
    );
}

#[test]
fn waking_at_once_for_ever_is_stopped() {
    let project = project("reply");
    let program = r#"read -r line; echo '{"id":0,"name":"eager"}'; id=0
        while :; do id=$((id + 1)); echo "{\"id\":$id,\"wake_at\":[0]}"; done & exec cat >/dev/null"#;
    project.write("peer.sh", program);

    project
        .play(&format!("{RUN} --set script=[] --set 'peers=[\"ana\"]'"))
        .expect(1, "at 0s: ana: on `wake`, the program had been called 50000 times");
}

#[test]
fn nonsense_is_quoted_with_what_is_wrong_with_it() {
    for (deed, complaint) in [
        ("echo got here", "printed `got here`: a reply is a JSON object; print anything else to"),
        ("printf '\\033[2J\\377\\n'", "printed `\\u{1b}[2J\u{fffd}`"),
        ("echo '{\"id\":2,'", "EOF while parsing"),
        ("echo '{}'", "missing field `id`"),
        ("echo '{\"id\":1}'", "the request's id was 2"),
        (r#"reply '"sned":[]'"#, "unknown field `sned`"),
        (r#"reply '"wake_at":[NaN]'"#, "and JSON has no NaN or Infinity"),
        (r#"reply '"wake_at":[-Infinity]'"#, "and JSON has no NaN or Infinity"),
        (r#"reply '"send":[{"to":"anna","data":""}]'"#, r#"did you mean "ana"?"#),
        (r#"reply '"send":[{"to":"ana","data":"hi!"}]'"#, "is not base64"),
        (r#"reply '"send":[{"to":"ana","lane":9,"data":""}]'"#, "lane 9 is not declared"),
        (r#"reply '"emit":[{"event":"Rung"}]'"#, r#"did you mean "Rang"?"#),
        (r#"reply '"emit":[{"event":"Rang","fields":{"tome":1}}]'"#, r#"did you mean "tone"?"#),
        (r#"reply '"count":{"loudness":1}'"#, "no declared counter is called"),
    ] {
        fails(deed, "", complaint);
    }
}

#[test]
fn a_wake_up_from_a_real_clock_is_refused_and_one_long_past_does_no_harm() {
    // The milliseconds and the microseconds since 1970.
    for date in ["1800000000000", "1800000000000000", "1e300"] {
        let ran = project(&format!(r#"reply '"wake_at":[{date}]'"#)).play(RUN);
        ran.expect(
            1,
            "BROKEN  node.wakes at 3s: ben asked to be woken over ten days after the run",
        );
    }
    project(r#"reply '"wake_at":[-1e300]'"#).play(RUN).expect(0, "passed");
}

#[test]
fn a_peer_whose_only_wake_up_to_come_is_long_after_the_run_is_remarked_on() {
    let is_remarked = |wakes: &str| {
        let ran = project(&format!(r#"reply '"wake_at":{wakes}'"#)).play(RUN).expect(0, "passed");
        ran.out.contains("the next `wake_at` of ben is long after the run")
    };

    // The seconds since 1970, in a run of 3 s.
    assert!(is_remarked("[1800000000.25]"));
    assert!(is_remarked("[2000000,1800000000]"));
    assert!(!is_remarked("[3100000,1800000000]"));
    assert!(!is_remarked("[2000000]"));
}

#[test]
fn a_pattern_that_none_of_a_programs_events_could_match_fails_the_run() {
    let rang = r#"{"event":"Rang","fields":{"times":false,"tone":{"at":[1,2],"name":"low"}}}"#;
    let project = project(&format!(r#"reply '"emit":[{rang}]'"#));
    let never = |fields| project.play(&format!("{RUN} --set 'expect=[Never(Rang({fields}))]'"));

    for fields in [
        "times: False",
        r#"times: "false""#,
        "times: 0",
        "tone: (name: 3)",
        r#"tone: (nmae: "low")"#,
        "tone: (at: (1, 2, 3))",
        r#"tone: Bell(name: "high")"#,
    ] {
        never(fields).expect(1, "BROKEN  pattern.fits at 1.04s: Rang(");
    }
    for fields in
        ["times: true", "tone: (name: high, at: [1])", r#"tone: {"pitch": 3}"#, "tone: None"]
    {
        never(fields).expect(0, "passed");
    }
}

#[test]
fn a_misspelt_peer_at_any_depth_of_a_programs_event_fails_the_run() {
    let rang = r#"{"event":"Rang","fields":{"tone":{"by":["ana"],"for":{"ben":1}}}}"#;
    let also = r#"{"event":"Rang","fields":{"tone":{"by":["any"]}}}"#;
    let project = project(&format!(r#"reply '"emit":[{rang},{also}]'"#));
    let expect = |all: &str| project.play(&format!("{RUN} --set 'expect=[{all}]'"));

    expect(r#"Never(Rang(tone: (by: ["anna"])))"#).expect(1, r#"did you mean "ana"?"#);
    expect(r#"Never(Rang(tone: (for: {"bem": 1})))"#).expect(1, r#"did you mean "ben"?"#);
    expect(r#"Count(Rang(tone: (by: ["any"])), 1), Never(Rang(tone: (by: [anna])))"#)
        .expect(0, "passed");
}

#[test]
fn a_pattern_matches_words_null_and_variants_as_json_has_them() {
    for (json, meant, other) in [
        (r#""desynced""#, "Desynced", r#""Desynced""#),
        (r#""out_of_sync""#, "OutOfSync", "InSync"),
        ("null", "null", r#""null""#),
        (r#"{"Hit":{"dmg":3,"by":"ana"}}"#, "Hit(dmg: 3)", "Hit(dmg: 4)"),
        (r#"{"Hit":{"dmg":3}}"#, "Hit", "Heal(dmg: 3)"),
        (r#"{"hit":3}"#, "Hit(3)", "Hit(4)"),
        (r#"[{"Hit":[1,2]}]"#, "[Hit(1, 2)]", "[Hit(2, 1)]"),
        (r#""Miss""#, "Miss", "Hit(dmg: 3)"),
    ] {
        let rang = format!(r#"{{"event":"Rang","fields":{{"tone":{json}}}}}"#);
        let expect = format!("Happens(Rang(tone: {meant})), Never(Rang(tone: {other}))");
        let project = project(&format!(r#"reply '"emit":[{rang}]'"#));
        project.play(&format!("{RUN} --set 'expect=[{expect}]'")).expect(0, "passed");
    }
    let project =
        project(r#"reply '"emit":[{"event":"Rang","fields":{"tone":{"Hit":{"dmg":3}}}}]'"#);
    for misfit in ["Hit(dgm: 3)", "Hit(dmg: true)", "Hit(3)"] {
        let never = format!("{RUN} --set 'expect=[Never(Rang(tone: {misfit}))]'");
        project.play(&never).expect(1, "BROKEN  pattern.fits");
    }
}

#[test]
fn a_program_that_cannot_say_hello_is_a_usage_error() {
    let project = project("reply");
    for (program, complaint) in [
        ("./missing", "ana, before the run: the program cannot be started"),
        ("true", "ana, before the run: on `hello`, the program ended (exit status: 0)"),
        ("cat", "unknown field `type`"),
    ] {
        project.waylay(&format!("{RUN} --program {program}")).expect(2, complaint);
    }
}

#[test]
fn declarations_that_no_scenario_could_use_are_refused() {
    let project = project("reply");
    for (declaration, complaint) in [
        (r#""events":{"Two words":[]}"#, "must be letters"),
        (r#""events":{"Script":[]}"#, "the script's own"),
        (r#""actions":{"Go":["to","to"]}"#, "twice"),
        (r#""counters":["net.packets_lost"]"#, "not start with `net.`"),
        (r#""counters":["a"],"distributions":["a"]"#, "both"),
        (r#""counters":["a"],"lower_is_better":["b"]"#, "has a direction, and is not in"),
        (r#""counters":["a"],"lower_is_better":["a"],"higher_is_better":["a"]"#, "is in both"),
        (r#""lanes":["a","b","c","d","e","f","g","h","i"]"#, "at most 8"),
    ] {
        project.write("peer.sh", format!(r#"echo '{{"id":0,"name":"x",{declaration}}}'"#));
        project.play(RUN).expect(2, complaint);
    }
}
