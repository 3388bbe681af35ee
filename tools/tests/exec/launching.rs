//! What a program is started with: its arguments, its variables and its folders.

use crate::common::Ran;
use crate::game::{Game, SCENARIO};

tests![
    placeholders_are_filled_in_for_each_peer,
    a_command_that_cannot_be_started_is_refused,
    a_script_knows_itself_by_the_name_that_it_was_started_by,
    a_setting_or_a_flag_with_no_effect_is_refused,
    a_home_is_fresh_for_each_run_and_peer_and_survives_a_crash,
    a_home_is_filled_from_a_folder_that_stays_as_it_was,
    the_real_path_of_a_home_is_in_no_log,
    a_file_gives_commands_folders_and_variables,
    a_mistake_in_that_file_is_shown_at_its_line,
];

const TWO: &str = r#"peers: ["ana", "ben"]"#;

/// A game whose commands are these entries of a file in another folder.
fn from_file(fields: &str, entries: &str) -> Game {
    let mut game = Game::new(fields, &[]);
    game.write("ci/programs.ron", format!("[\n{entries}\n]"));
    game.flags = "--exec-file ci/programs.ron".to_owned();
    game
}

fn placeholders_are_filled_in_for_each_peer() {
    let game = Game::new(
        &format!(r#"{TWO}, tick_rate: 30, game: (map: "two words", bots: 4)"#),
        &["say {me} {ben}:1 {ana.ipv6} --rate={tick_rate} {game.map} {game.bots} {} '{\"a\": 1}'"],
    );

    let rest = r#"127.1.0.2:1 fd77::1 --rate=30 two words 4 {} {"a": 1}"#;
    assert_eq!(game.printed(), [format!("0 ana: ana {rest}"), format!("0 ben: ben {rest}")]);
}

fn a_command_that_cannot_be_started_is_refused() {
    let game = Game::new(TWO, &[]);
    game.write("notes", "");
    for (flags, complaint) in [
        ("--exec ana=./guest", r#"no program plays "ben""#),
        ("--exec anna=./guest", r#"did you mean "ana"?"#),
        ("--exec './guest {bem}'", r#"did you mean "ben"?"#),
        ("--exec './guest {game.map}'", "the scenario's `game` has no `map`"),
        ("--exec ./gest", "there is no file ./gest"),
        ("--exec ./notes", "not executable"),
        ("--exec guest", "write ./guest"),
        ("--exec './guest wait > log'", "no shell runs the command"),
        ("--exec ./guest --program cat", "cannot be used with"),
    ] {
        game.once(flags).expect(2, complaint);
    }
}

fn a_script_knows_itself_by_the_name_that_it_was_started_by() {
    let mut game = Game::new(r#"peers: ["ana"]"#, &[]);
    game.write("launch", "#!/bin/sh\necho $0\n");
    game.run(0, "chmod +x launch");
    game.run(0, "ln -s launch server");
    game.flags = "--exec ./server".to_owned();

    assert_eq!(game.printed(), ["0 ana: ./server"]);
}

fn a_setting_or_a_flag_with_no_effect_is_refused() {
    let game = Game::new(TWO, &["wait"]);

    game.once("--set game.map=dust").expect(2, "put {game.map} in a command");
    game.once("--set network.header=8").expect(2, "`network.header` has no effect");
    game.once("--set lockstep.input_delay=2").expect(2, "lockstep");
    game.once("--program-timeout 1s").expect(2, "--program-timeout");
    game.once("--exec 'ana=./guest wait' --exec 'ben=./guest wait'").expect(0, "is not run");
    for command in ["run --no-lookahead", "run --exec-timeout 1s", "test --digest"] {
        game.waylay(&format!("{command} {SCENARIO}")).expect(2, "has no effect without --exec");
    }
}

fn a_home_is_fresh_for_each_run_and_peer_and_survives_a_crash() {
    let script = r#"[At("1s", Crash("ben")), At("2s", Rejoin("ben"))]"#;
    let game = Game::new(&format!("{TWO}, script: {script}"), &["tally ~/starts , wait"]);

    for _ in 0..2 {
        assert_eq!(game.printed(), ["0 ana: tally 1", "0 ben: tally 1", "2000 ben: tally 2"]);
    }
}

fn a_home_is_filled_from_a_folder_that_stays_as_it_was() {
    let game = from_file(TWO, r#"(command: "../guest tally ~/saves/starts", home: "profile")"#);
    game.write("ci/profile/saves/starts", "|||");

    assert_eq!(game.printed(), ["0 ana: tally 4", "0 ben: tally 4"]);
    assert_eq!(game.text("ci/profile/saves/starts"), "|||");
    game.write("ci/profile/saves/starts", "||");
    game.play("replay game.waylog").expect(2, "other rules").says("home for ana");
}

fn the_real_path_of_a_home_is_in_no_log() {
    let game = from_file(TWO, "");
    let command = format!("{} variable HOME , where . , random", game.path("guest").display());
    game.write("ci/programs.ron", format!(r#"[(command: {command:?}, folder: "~")]"#));
    let log_under = |temporary: &str| {
        std::fs::create_dir(game.path(temporary)).unwrap();
        let mut run = game.command(&format!("waylay run {SCENARIO} --log log {}", game.flags));
        Ran::of(run.env("TMPDIR", game.path(temporary))).expect(0, "/waylay/home");
        game.read("log")
    };

    assert!(log_under("a") == log_under("a folder with a much longer name"));
}

fn a_file_gives_commands_folders_and_variables() {
    let game = from_file(
        TWO,
        r#"(peer: "ana", command: "../../guest print motto", folder: "data"),
        (command: "../guest variable HOST , variable CARGO", env: {"HOST": "{ana}"})"#,
    );
    game.write("ci/data/motto", "onward\n");

    assert_eq!(
        game.printed(),
        ["0 ana: onward", r#"0 ben: HOST is Some("127.1.0.1")"#, "0 ben: CARGO is None"]
    );
    game.play(&format!("run {SCENARIO} --log ci/programs.ron")).expect(2, "the command's inputs");
}

fn a_mistake_in_that_file_is_shown_at_its_line() {
    for (entry, complaint) in [
        (r#"(comand: "../guest")"#, r#"did you mean "command"?"#),
        (r#"(command: "")"#, "it names no program"),
        (r#"(command: "../guest", home: "nowhere")"#, "there is no folder"),
        (r#"(command: "../guest", env: {"A=B": "c"})"#, "cannot be set"),
    ] {
        from_file(TWO, entry).once("").expect(2, complaint).says("programs.ron:2:");
    }
}
