//! The commands, with programs for peers.

use crate::project;

const RING: &str = r#"reply '"emit":[{"event":"Rang"}],"count":{"calls":1}'"#;

#[test]
fn a_log_names_no_program_and_replays_only_with_one() {
    let project = project(RING);
    project.play("run scenarios/call.ron --log call.waylog").expect(0, "passed");

    let shown = project.waylay("show call.waylog --packets --json").expect(0, "Rang");
    assert!(!shown.out.contains("peer.sh"));
    project.write("pids", "");
    project.waylay("replay call.waylog").expect(2, "--program");
    assert_eq!(project.text("pids"), "");
    project.play("replay call.waylog").expect(0, "verified");
}

#[test]
fn a_changed_program_has_diverged_unless_it_says_that_its_rules_are_new() {
    let project = project(RING);
    project.play("run scenarios/call.ron --log call.waylog").expect(0, "passed");
    project.write("peer.sh", project.text("peer.sh").replace(RING, "reply"));

    project.play("replay call.waylog").expect(1, "diverged");
    project.play_declaring("replay call.waylog", r#""rules":2"#).expect(2, "under other rules");
}

#[test]
fn a_failed_test_gives_a_command_that_fails_again() {
    let project = project("exit 3");

    let tested = project.play("test scenarios/call.ron --seeds 0..4 --json").json();

    let reproduce = tested["scenarios"][0]["failures"][0]["reproduce"].as_str().unwrap();
    let arguments = &reproduce[reproduce.find(" run ").unwrap()..];
    project.waylay(arguments).expect(1, "ended (exit status: 3)");
}

#[test]
fn the_audit_finds_a_program_that_is_not_deterministic() {
    let steady = project(RING);
    steady.play("test scenarios/call.ron --update").expect(0, "updated");
    steady.play("test scenarios/call.ron --audit").expect(0, "1 passed");

    let fickle = project(r#"reply '"emit":[{"event":"Rang","fields":{"times":'$$'}}]'"#);
    fickle
        .play("test scenarios/call.ron --audit")
        .expect(1, "a fresh process differs from 1.04s on");
}

#[test]
fn a_sweep_has_a_row_for_each_run() {
    let project = project(RING);

    project
        .play("sweep scenarios/call.ron --seeds 0..3 --vary network.loss=0,1 -o rows.csv")
        .expect(0, "");

    let rows = project.read("rows.csv");
    let mut rows = csv::Reader::from_reader(&rows[..]);
    let column = rows.headers().unwrap().iter().position(|name| name == "calls").unwrap();
    let calls = Vec::from_iter(rows.records().map(|row| row.unwrap()[column].to_owned()));
    assert_eq!(calls, ["1", "0", "1", "0", "1", "0"]);
    assert_eq!(project.survivors(), [""; 0]);
}

#[test]
fn a_program_is_an_input_and_is_never_overwritten() {
    project(RING)
        .play("run scenarios/call.ron --log peer.sh")
        .expect(2, "one of the command's inputs");
}
