//! Runs that fail, and leave their process standing.

use crate::rig::{column, project};

tests![
    failures_are_rows_grouped_by_cause_with_a_command_for_each,
    a_run_past_its_event_budget_is_a_failed_row,
    a_panic_fails_a_run_or_a_test_and_leaves_the_log_so_far,
];

fn failures_are_rows_grouped_by_cause_with_a_command_for_each() {
    let project = project();
    let settings = r#"--set game.panics=[2,4] --set 'expect=[Below("rig.error", 6.5)]'"#;
    let ran =
        project.run(1, &format!("waylay sweep rig.ron --seeds 0..10 {settings} -o a.csv --json"));
    let failures = &ran.json()["failures"];

    assert_eq!(ran.err, "");
    assert_eq!(
        column(&project, "a.csv", "passed").join(" "),
        "true true false true false true true false false false"
    );
    assert_eq!((&failures[0]["count"], &failures[0]["seed"]), (&3.into(), &7.into()));
    project.run(1, failures[0]["reproduce"].as_str().unwrap()).says("FAILED  Below");
    assert_eq!((&failures[1]["count"], &failures[1]["seed"]), (&2.into(), &2.into()));
    assert!(failures[1]["cause"].as_str().unwrap().contains("rig.rs:"));
}

fn a_run_past_its_event_budget_is_a_failed_row() {
    let project = project();
    project.run(1, "waylay sweep rig.ron --seeds 0..2 --vary max_events=2,1000 -o a.csv");

    assert_eq!(column(&project, "a.csv", "cause"), ["run.budget", "", "run.budget", ""]);
}

fn a_panic_fails_a_run_or_a_test_and_leaves_the_log_so_far() {
    let project = project();

    project
        .run(1, "waylay run rig.ron --set game.panics=[0] --log a.waylog")
        .says("FAILED  panic: at 0s: =seed 0 is unlucky");
    assert!(project.run(2, "waylay show a.waylog").says("cut short").out.contains("seed 0, 100ms"));
    project.run(1, "waylay replay a.waylog").says("FAILED  panic: at 0s: =seed 0 is unlucky");
    assert_eq!(project.run(1, "waylay replay a.waylog --json").json()["result"], "panicked");
    project
        .run(1, "waylay test rig.ron --audit --set game.panics=[0]")
        .says("reproduce:  ")
        .says("AUDIT   cut short by a panic at ");
    let tested = project.run(1, "waylay test rig.ron --seeds 0..9 --set game.panics=[2,4]");
    assert_eq!(tested.says("2 of 9 seeds failed").says("rig.rs:").err, "");
}
