//! What a program prints, and how it ends.

use crate::game::{Game, SCENARIO};

tests![
    a_line_matches_whole_or_by_what_it_contains,
    output_is_cut_into_lines_with_no_colours,
    a_marked_line_gives_events_and_metrics,
    a_name_that_no_program_used_fails_the_run_until_one_declares_it,
    a_marked_line_that_cannot_be_read_fails_the_run,
    a_program_that_ends_badly_is_named_with_the_time_and_its_last_lines,
    a_spin_is_named_by_the_watchdog,
    a_loop_that_only_prints_or_sends_is_a_spin_too,
    a_line_that_never_ends_gets_a_note,
    the_seed_decides_the_entropy,
];

/// Ana prints `text` after a second.
fn printing(text: &str, expect: &str) -> Game {
    let fields = format!(r#"peers: ["ana", "ben"], expect: [{expect}]"#);
    let game = Game::new(&fields, &["ana=sleep 1000 , print text", "wait"]);
    game.write("text", text);
    game
}

fn a_line_matches_whole_or_by_what_it_contains() {
    for (expectation, status) in [
        (r#"Count(Printed(on: "ana", line: Contains("joined")), 2)"#, 0),
        (r#"Count(Printed(line: "cy joined"), 1)"#, 0),
        (r#"Happens(Printed(line: "joined"))"#, 1),
        (r#"Happens(Printed(line: Contains("Joined")))"#, 1),
        (r#"Happens(Printed(on: "ben", line: Contains("joined")))"#, 1),
        (r#"Never(Printed(line: Contains("anna")))"#, 0),
        (r#"Within("999ms", Printed)"#, 1),
        (r#"Never(Printed(text: "cy joined"))"#, 2),
        (r#"Never(Printed(line: Contains(3)))"#, 2),
        (r#"Never(Printed(line: "cy joined\n"))"#, 2),
        (r#"Never(Printed(line: Contain("joined")))"#, 2),
    ] {
        let ran = printing("cy joined\nana joined late\n", expectation).once("");

        assert_eq!(ran.status, Some(status), "{expectation}\n{}{}", ran.out, ran.err);
    }
    printing("", "Happens(Printed)").waylay(&format!("run {SCENARIO}")).expect(2, "`--exec`");
}

fn output_is_cut_into_lines_with_no_colours() {
    let game = Game::new(r#"peers: ["ana"]"#, &["mutter un , print text , sleep 5 , mutter ended"]);
    game.write("text", "\u{1b}[31mred\u{1b}[0m\r\n\ntab\there\n");

    assert_eq!(game.printed(), ["0 ana: red", "0 ana: ", "0 ana: tab\there", "5 ana: unended"]);
}

fn a_marked_line_gives_events_and_metrics() {
    let game = printing(
        r#"@waylay {"emit": [{"event": "Hit", "fields": {"damage": 3}}], "count": {"hits": 2}}
        @waylay {"count": {"hits": 0.5}, "sample": {"lag_ms": [10, 20]}}
        @waylay {"sample": {"lag_ms": 60}}"#,
        r#"Count(Hit(on: "ana", damage: 3), 1), Never(Hit(damage: 4)), Never(Printed)"#,
    );

    let metric = game.metrics("");

    assert_eq!([metric("hits"), metric("lag_ms.mean"), metric("lag_ms.max")], [2.5, 30.0, 60.0]);
}

fn a_name_that_no_program_used_fails_the_run_until_one_declares_it() {
    let used = r#"@waylay {"emit": [{"event": "Hit", "fields": {"by": 1}}], "count": {"hits": 1}}"#;
    let declared = r#"@waylay {"events": {"Hits": [], "Hit": ["on_head"]}, "counters": ["hit"]}"#;
    for (expectation, complaint) in [
        ("Never(Hits)", r#"did you mean "Hit"?"#),
        ("Never(Hit(on_head: true))", r#"no field of Hit is called "on_head""#),
        (r#"Below("hit", 1)"#, r#"did you mean "hits"?"#),
    ] {
        printing(used, expectation).once("").expect(1, "names.declared").says(complaint);
        printing(&format!("{declared}\n{used}"), expectation).once("").expect(0, "passed");
    }
    let trigger = r#"--set 'script=[On(Died, Crash("ben"))]'"#;
    printing(used, "").once(trigger).expect(1, r#"no event is called "Died""#);
}

fn a_marked_line_that_cannot_be_read_fails_the_run() {
    for (json, complaint) in [
        (r#"{"count": {"hits": 1}"#, "cannot be read"),
        (r#"{"cuont": {"hits": 1}}"#, "cuont"),
        (r#"{"count": {"a": 1}, "sample": {"a": 1}}"#, "both a counter and a distribution"),
        (r#"{"count": {"net.packets_sent": 1}}"#, "not start with `net.`"),
        (r#"{"emit": [{"event": "Printed"}]}"#, "Waylay's own"),
        (r#"{"fail": "the score is wrong"}"#, "at 1s: ana: the score is wrong"),
    ] {
        let ran = printing(&format!("@waylay {json}\n"), "").once("");

        ran.expect(1, "node.failed at 1s: ana").says(complaint);
    }
}

fn a_program_that_ends_badly_is_named_with_the_time_and_its_last_lines() {
    for (ending, how) in [("exit 3", "exited with status 3"), ("abort", "was killed by SIGABRT")] {
        let steps = format!("ben=say loading , sleep 1250 , mutter out of luck , {ending}");
        let game = Game::new(r#"peers: ["ana", "ben"]"#, &[&steps, "wait"]);

        let outcome = game.once("--json").expect(1, "node.failed").json();

        let broken = &outcome["violations"][0];
        assert_eq!(broken["message"], format!("ben: the program {how}: out of luck"));
        assert_eq!(broken["time_s"], 1.25);
        assert_eq!(broken["details"], serde_json::json!(["| loading", "| out of luck"]));
        game.run(1, outcome["reproduce"].as_str().unwrap()).says(how);
    }
}

fn a_spin_is_named_by_the_watchdog() {
    let game = Game::new(r#"peers: ["ana"]"#, &["sleep 700 , spin"]);

    game.once("--exec-timeout 500ms").expect(1, "at 700ms: ana: the program").says("it spins");
}

fn a_loop_that_only_prints_or_sends_is_a_spin_too() {
    for step in ["print lines", "send {ben}:7000 60000"] {
        let steps = format!("ana=bind 0.0.0.0:0 , sleep 700 , forever {step}");
        let game = Game::new(r#"peers: ["ana", "ben"]"#, &[&steps, "wait"]);
        game.write("lines", "\n".repeat(50_000));

        let ran = game.play(&format!("run {SCENARIO}"));

        ran.expect(1, "at 700ms: ana: the program").says("with no time passing: it spins");
    }
}

fn a_line_that_never_ends_gets_a_note() {
    let game =
        Game::new(r#"peers: ["ana", "ben"]"#, &["ana=mutter ready , wait", "mutter $ , wait"]);

    let remarks = &game.once("--json").expect(0, "").json()["remarks"];

    assert_eq!(
        *remarks,
        serde_json::json!([r#"ana never ended the line "ready", so it is no event"#])
    );
}

fn the_seed_decides_the_entropy() {
    let game = Game::new(r#"peers: ["ana", "ben"]"#, &["random"]);
    let drawn = || game.printed().into_iter().map(|line| line[7..].to_owned()).collect::<Vec<_>>();

    let first = drawn();

    assert_ne!(first[0], first[1]);
    assert_eq!(drawn(), first);
    game.write(SCENARIO, r#"(peers: ["ana", "ben"], seed: 1)"#);
    assert!(drawn().iter().all(|number| !first.contains(number)));
}
