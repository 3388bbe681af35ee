//! Runs that hang or kill their process, under each command that makes many.

use crate::rig::{column, project};

tests![
    a_run_that_hangs_is_named_and_failed_and_the_sweep_goes_on,
    a_run_that_kills_the_process_is_named_and_failed_whatever_the_jobs,
    rows_that_belong_before_others_are_put_in_order_after_a_death_too,
    a_setting_that_hangs_or_kills_the_process_cannot_win_a_search,
    a_search_does_not_start_over_after_a_death,
    exploring_finds_a_hang_and_shrinks_a_death,
    a_test_that_hangs_or_kills_the_process_stops_no_other,
    a_death_that_does_not_recur_still_fails_the_command,
    a_death_outside_any_run_is_an_error_and_not_a_loop,
];

fn a_run_that_hangs_is_named_and_failed_and_the_sweep_goes_on() {
    let project = project();
    let ran = project.run(
        1,
        "waylay sweep rig.ron --seeds 0..300 --set game.hangs=[3] --timeout 1s -j 2 -o a.csv",
    );
    let causes = column(&project, "a.csv", "cause");

    ran.says("seed 3 hangs")
        .says("run rig.ron --seed 3")
        .says("300 runs of 1 setting on seeds 0..300: 1 failed");
    assert_eq!((causes.len(), causes[3].as_str()), (300, "hung"));
}

fn a_run_that_kills_the_process_is_named_and_failed_whatever_the_jobs() {
    let project = project();
    for jobs in [1, 3] {
        let settings = "--set game.aborts=[0,150] --set game.exits=[151]";
        let ran = project.run(
            1,
            &format!("waylay sweep rig.ron --seeds 0..400 {settings} -j {jobs} -o {jobs}.csv"),
        );
        let mut told: Vec<_> = ran.err.lines().filter_map(|line| line.split_once(" (")).collect();
        told.sort();

        ran.says("FAILED  killed the process: 3 runs");
        assert_eq!(told.len(), 3, "{}", ran.err);
        for ((news, rest), seed) in told.into_iter().zip([0, 150, 151]) {
            assert_eq!(news, format!("seed {seed} killed the process"));
            assert!(rest.contains(&format!("run rig.ron --seed {seed} --set")), "{rest}");
        }
    }
    let passed = column(&project, "3.csv", "passed");

    assert_eq!(Vec::from_iter((0..400).filter(|&seed| passed[seed] == "false")), [0, 150, 151]);
    assert_eq!(project.text("1.csv"), project.text("3.csv"));
}

fn rows_that_belong_before_others_are_put_in_order_after_a_death_too() {
    let project = project();
    for format in ["csv", "jsonl"] {
        let sweep = |seeds, name| {
            let line = format!(
                "waylay sweep rig.ron --seeds {seeds} --set game.aborts=[3,70,150] -o {name}.{format}"
            );
            (project.run(1, &line).out, project.text(&format!("{name}.{format}")))
        };
        sweep("100..160", "widened");

        assert_eq!(sweep("0..200", "widened"), sweep("0..200", "whole"));
    }
}

/// The least x² is at 0, and the next at 1.
const TUNE: &str = "waylay tune rig.ron --vary game.x=0..=5 --seeds 0..4 --minimize rig.error";

fn a_setting_that_hangs_or_kills_the_process_cannot_win_a_search() {
    let project = project();
    let tune = |more: &str| project.run(0, &format!("{TUNE} --set game.only_at_x=0 {more} --json"));

    let hung = tune("--set game.hangs=[1,2,3] --timeout 1s -j 2").json();
    assert_eq!(hung["best"]["flags"], "--set game.x=1");
    assert_eq!(hung["trials"][0]["searched"]["failure"], "hung: it was given up after 1s");

    let [alone, several] = [1, 3].map(|jobs| tune(&format!("--set game.aborts=[2,3] -j {jobs}")));
    assert_eq!(alone.says("seed 2 killed the process").json()["best"]["flags"], "--set game.x=1");
    assert_eq!(alone.out, several.out);
}

fn a_search_does_not_start_over_after_a_death() {
    let settings = "--set game.tells=true --set game.only_at_x=5 --set game.aborts=[0] -j 1";
    let ran = project().run(0, &format!("{TUNE} {settings}"));

    assert_eq!(ran.err.matches("running x = 1 on seed 0\n").count(), 1);
    assert_eq!(ran.err.matches("running x = 5 on seed 0\n").count(), 3);
}

fn exploring_finds_a_hang_and_shrinks_a_death() {
    let project = project();
    let explore = |more: &str| {
        let line = format!("waylay explore rig.ron --seeds 0..500 {more} -o found.ron --json");
        project.run(1, &line).json()["failures"][0].clone()
    };

    let hang = explore("--set game.hangs=[200] --timeout 1s");
    assert_eq!((&hang["cause"], &hang["seed"]), (&"hung".into(), &200.into()));

    let death = explore("--set game.aborts=[300,7,400]");
    assert_eq!((&death["cause"], &death["seed"]), (&"killed the process".into(), &7.into()));
    assert_eq!((&death["shrunk"]["steps"], &death["recurs"]), (&0.into(), &true.into()));
    assert!(project.text("found.ron").contains("aborts: [7]"));
}

fn a_test_that_hangs_or_kills_the_process_stops_no_other() {
    let project = project();
    for (name, game) in [("a", "x: 1"), ("b", "aborts: [0, 5]"), ("c", "hangs: [0]"), ("d", "x: 2")]
    {
        project.write(
            &format!("scenarios/{name}.ron"),
            format!(r#"(extends: "../rig.ron", game: ({game}))"#),
        );
    }

    project
        .run(1, "waylay test scenarios --update --timeout 1s -j 1")
        .says("updated  scenarios/a.ron")
        .says("FAILED  killed the process")
        .says("FAILED  hung")
        .says("2 passed, 2 failed");
    project
        .run(1, "waylay test scenarios/b.ron --seeds 1..1000")
        .says("1 of 5 seeds failed")
        .says("--seed 5");
}

fn a_death_that_does_not_recur_still_fails_the_command() {
    let (project, test) = (project(), "waylay test rig.ron --seeds 0..9");

    project.run(1, &format!("{test} --set game.aborts_once=true")).says("none did so again");
    assert!(!project.run(1, &format!("{test} --set game.aborts=[4]")).err.contains("none did so"));
}

fn a_death_outside_any_run_is_an_error_and_not_a_loop() {
    project()
        .run(2, "waylay sweep rig.ron --seeds 0..9 --set game.aborts_on_loading=true -o a.csv")
        .says("it was stopped");
}
