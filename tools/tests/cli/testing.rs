use crate::{DUEL, Project};

#[test]
fn a_snapshot_is_missing_then_written_then_held_to() {
    let project = Project::new();

    project.waylay("test scenarios").expect(1, "there is no snapshot");
    project.waylay("test scenarios --update").expect(0, "updated");
    project.waylay("test scenarios").expect(0, "1 passed, 0 failed");

    project.write("snapshots/duel.snap", project.text("snapshots/duel.snap").replace('\n', "\r\n"));
    project.waylay("test scenarios/duel.ron").expect(0, "ok");
    project
        .write("snapshots/duel.snap", format!("\u{feff}{}", project.text("snapshots/duel.snap")));
    project.waylay("test scenarios/duel.ron").expect(0, "ok");
    project.write("scenarios/duel.ron", DUEL.replace("\"1s\"", "\"2s\""));
    project.waylay("test scenarios").expect(1, "+     2.000s  script");
}

#[test]
fn a_story_that_differs_waits_for_instas_review_until_it_is_settled() {
    let project = Project::new();
    project.run(1, "waylay test scenarios");
    assert!(!project.path("snapshots").exists());
    project.run(0, "waylay test scenarios --update");

    project.write("scenarios/duel.ron", DUEL.replace("\"1s\"", "\"2s\""));
    project.run(1, "waylay test scenarios");
    let pending = project.path("snapshots/duel.snap.new");
    let read = waylay_cli::testing::insta::Snapshot::from_file(&pending);
    assert!(read.is_ok() && project.text("snapshots/duel.snap.new").contains("2.000s  script"));

    project.write("scenarios/duel.ron", DUEL);
    project.run(0, "waylay test scenarios");
    assert!(!pending.exists());
}

#[test]
fn the_snapshot_is_the_story_that_show_prints() {
    let project = Project::new();
    project.waylay("test scenarios --update");
    project.waylay("run scenarios/duel.ron --log a.waylog");

    assert!(
        project
            .text("snapshots/duel.snap")
            .ends_with(&format!("---\n{}", project.waylay("show a.waylog").out))
    );
}

#[test]
fn a_failure_leaves_its_log_and_a_command_that_reproduces_it() {
    let project = Project::new();
    project.write("scenarios/it's $odd.ron", DUEL.replace("200", "10"));

    let report = project
        .waylay("test scenarios --seeds 5..25 --artifacts out --json --junit out/results.xml")
        .json();

    let scenario = &report["scenarios"][1];
    assert!(
        (1..20).contains(&scenario["failed_runs"].as_u64().unwrap()),
        "some seeds fail, and not all: {scenario}"
    );
    let [log, command] =
        ["log", "reproduce"].map(|key| scenario["failures"][0][key].as_str().unwrap());
    let arguments = &command[command.find(" run ").unwrap()..];
    project.waylay(&format!("{arguments} --log again.waylog")).expect(1, "FAILED");
    assert!(project.read(log) == project.read("again.waylog"));
    assert!(
        project.text("out/results.xml").contains(r#"tests="2""#)
            && project.text("out/results.xml").contains(r#"failures="1""#)
    );
}

#[test]
fn updating_does_not_hide_a_failed_expectation() {
    let project = Project::new();
    project.write("scenarios/duel.ron", DUEL.replace("to: 5", "to: 6"));

    project.waylay("test scenarios --update").expect(1, "it never happened");
}

#[test]
fn finding_no_scenario_fails_and_a_broken_one_stops_no_other() {
    let project = Project::new();
    project.write("empty/notes.txt", "");
    project.write("scenarios/broken.ron", "Scenario(");

    project.waylay("test empty").expect(2, "there is no scenario");
    project.waylay("test scenarios --seeds 3..3").expect(2, "leaves out B");
    assert!(
        project
            .waylay("test scenarios --update")
            .expect(2, "broken.ron:1")
            .out
            .contains("updated  scenarios/duel.ron")
    );
}

#[test]
fn scenarios_of_one_name_share_neither_a_snapshot_nor_a_log() {
    let project = Project::new();
    for folder in ["net/lan", "net/wan"] {
        project.write(&format!("{folder}/duel.ron"), DUEL.replace("to: 5", "to: 6"));
    }

    project.waylay("test net --update").expect(2, "it would share a snapshot with");
    let scenarios = &project.waylay("test net --seeds 0..1 --json").json()["scenarios"];
    assert_ne!(scenarios[0]["failures"][0]["log"], scenarios[1]["failures"][0]["log"]);
}

#[test]
fn recorded_inputs_beside_a_scenario_are_not_taken_for_one() {
    let project = Project::new();
    project.write("scenarios/match.ron", "// Recorded.\n[(12, \"ana\", Add(\"gold\", 1))]");

    project.waylay("test scenarios --seeds 0..=0").expect(0, "1 passed, 0 failed");
}
