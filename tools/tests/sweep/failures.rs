//! Runs that fail, in each way that they can.

use crate::rig::{column, folder};

tests![
    failures_are_rows_grouped_by_cause_with_a_command_for_each,
    a_run_past_its_event_budget_is_a_failed_row,
    a_run_that_hangs_is_named_and_failed_and_the_sweep_goes_on,
    a_run_that_kills_the_process_is_named_and_failed_whatever_the_jobs,
];

fn failures_are_rows_grouped_by_cause_with_a_command_for_each() {
    let folder = folder();
    let settings = r#"--set game.panics=[2,4] --set 'expect=[Below("rig.error", 6.5)]'"#;
    let ran =
        folder.run(1, &format!("waylay sweep rig.ron --seeds 0..10 {settings} -o a.csv --json"));
    let failures = &ran.json()["failures"];

    assert_eq!(ran.errors, "");
    assert_eq!(
        column(&folder, "a.csv", "passed").join(" "),
        "true true false true false true true false false false"
    );
    assert_eq!((&failures[0]["count"], &failures[0]["seed"]), (&3.into(), &7.into()));
    folder.run(1, failures[0]["reproduce"].as_str().unwrap()).says("FAILED  Below");
    assert_eq!((&failures[1]["count"], &failures[1]["seed"]), (&2.into(), &2.into()));
    assert!(failures[1]["cause"].as_str().unwrap().contains("rig.rs:"));
}

fn a_run_past_its_event_budget_is_a_failed_row() {
    let folder = folder();
    folder.run(1, "waylay sweep rig.ron --seeds 0..2 --vary max_events=2,1000 -o a.csv");

    assert_eq!(column(&folder, "a.csv", "cause"), ["run.budget", "", "run.budget", ""]);
}

fn a_run_that_hangs_is_named_and_failed_and_the_sweep_goes_on() {
    let folder = folder();
    let ran = folder.run(
        1,
        "waylay sweep rig.ron --seeds 0..300 --set game.hangs=[3] --timeout 1s -j 2 -o a.csv",
    );
    let causes = column(&folder, "a.csv", "cause");

    ran.says("seed 3 hangs")
        .says("run rig.ron --seed 3")
        .says("300 runs of 1 setting on seeds 0..300: 1 failed");
    assert_eq!((causes.len(), causes[3].as_str()), (300, "hung"));
}

fn a_run_that_kills_the_process_is_named_and_failed_whatever_the_jobs() {
    let folder = folder();
    for jobs in [1, 3] {
        let settings = "--set game.aborts=[0,150] --set game.exits=[151]";
        let ran = folder.run(
            1,
            &format!("waylay sweep rig.ron --seeds 0..400 {settings} -j {jobs} -o {jobs}.csv"),
        );
        ran.says("seed 150 killed the process").says("FAILED  killed the process: 3 runs");
    }
    let passed = column(&folder, "3.csv", "passed");

    assert_eq!(Vec::from_iter((0..400).filter(|&seed| passed[seed] == "false")), [0, 150, 151]);
    assert_eq!(folder.read("1.csv"), folder.read("3.csv"));
}
