//! What a sweep runs, and the rows that it writes.

use crate::common::{Project, shipped};
use crate::rig::{column, project};

tests![
    there_is_a_row_for_each_seed_and_setting_with_the_figures_of_that_run,
    the_file_and_the_summary_are_the_same_whatever_the_jobs,
    metrics_are_picked_by_pattern_and_those_of_one_peer_only_when_asked_for,
    samples_are_different_within_their_range_and_the_same_each_time,
    an_experiment_names_several_scenarios_and_files_beside_it,
    a_data_file_is_parsed_once_for_all_settings,
    text_cannot_become_a_formula_and_still_reproduces_its_run,
    a_dry_run_writes_nothing_and_foretells_the_size,
    bad_input_is_refused_before_anything_is_written,
];

fn there_is_a_row_for_each_seed_and_setting_with_the_figures_of_that_run() {
    let project = project();
    project.run(
        0,
        "waylay sweep rig.ron --seeds 10..12 --vary game.x=1,2 --vary game.y=0..2 -o a.csv",
    );

    assert!(project.text("a.csv").starts_with("seed,game.x,game.y,passed,digest,"));
    assert_eq!(
        column(&project, "a.csv", "rig.error"),
        ["11", "12", "14", "15", "12", "13", "15", "16"]
    );
}

fn the_file_and_the_summary_are_the_same_whatever_the_jobs() {
    let project = Project::new();
    let scenario = shipped("lockstep_clean_link.ron");
    let sweep = |jobs| {
        let settings = "--set duration=1s --set expect=[] --vary network.loss=0,0.2";
        let ran = project.run(
            0,
            &format!(
                "waylay sweep {scenario} --seeds 0..40 {settings} -j {jobs} -o {jobs}.csv --json"
            ),
        );
        (project.text(&format!("{jobs}.csv")), ran.json())
    };
    let (file, summary) = sweep(1);

    assert_eq!((file, summary.clone()), sweep(7));
    let command = summary["settings"][1]["reproduce"].as_str().unwrap();
    let alone = project.run(0, &format!("{command} --json")).json();
    assert_eq!(alone["digest"], column(&project, "7.csv", "digest")[1]);
    assert_eq!(
        alone["metrics"]["net.packets_lost"].as_f64(),
        column(&project, "7.csv", "net.packets_lost")[1].parse().ok()
    );
}

fn metrics_are_picked_by_pattern_and_those_of_one_peer_only_when_asked_for() {
    let project = project();
    project.run(0, "waylay sweep rig.ron --seeds 0..1 -o usual.csv");
    project.run(
        0,
        "waylay sweep rig.ron --seeds 5..6 --metrics 'rig.*,lockstep.stall_m*[ana]' -o picked.csv",
    );

    assert!(!project.text("usual.csv").contains("[ana]"));
    assert!(
        project
            .text("picked.csv")
            .starts_with("seed,passed,digest,rig.error,rig.score,lockstep.stall_ms[ana],cause,")
    );
    assert_eq!(column(&project, "picked.csv", "rig.error"), ["5"]);
}

fn samples_are_different_within_their_range_and_the_same_each_time() {
    let project = project();
    for name in ["a.csv", "b.csv"] {
        project.run(
            0,
            &format!(
                "waylay sweep rig.ron --seeds 0..1 --vary game.x=2.0..3.0 --samples 50 -o {name}"
            ),
        );
    }
    let mut drawn: Vec<f64> =
        column(&project, "a.csv", "game.x").iter().map(|x| x.parse().unwrap()).collect();
    drawn.sort_by(f64::total_cmp);
    drawn.dedup();

    assert_eq!(project.text("a.csv"), project.text("b.csv"));
    assert!(drawn.len() == 50 && (2.0..2.2).contains(&drawn[0]) && (2.8..3.0).contains(&drawn[49]));
}

fn an_experiment_names_several_scenarios_and_files_beside_it() {
    let project = project();
    project.write("lab/more.ron", r#"(extends: "../rig.ron", game: (y: 10))"#);
    project.write("lab/one.txt", "1");
    project.write("lab/two.txt", "2");
    project.write(
        "lab/study.ron",
        r#"Experiment(scenarios: ["../rig.ron", "more.ron"], seeds: "0..9", set: {"game.x": 100},
            vary: {"game.data": ["one.txt", "two.txt"]}, metrics: ["rig.score"])"#,
    );
    let summary = project.run(0, "waylay sweep lab/study.ron --seeds 0..1 -o a.csv --json").json();

    assert_eq!(column(&project, "a.csv", "rig.score"), ["101", "102", "111", "112"]);
    project.run(0, summary["settings"][3]["reproduce"].as_str().unwrap()).says("112");
    project.run(0, "waylay test lab --seeds 0..1").says("1 passed, 0 failed");
}

fn a_data_file_is_parsed_once_for_all_settings() {
    let project = project();
    project.write("bonus.txt", "7");
    // There are more settings than stay loaded.
    let ran = project.run(0, "waylay sweep rig.ron --seeds 0..1 --set game.data=bonus.txt --vary game.x=0..2100 --metrics rig.score -o a.csv");

    assert_eq!(ran.err.matches("parsing bonus.txt").count(), 1);
    assert_eq!(column(&project, "a.csv", "rig.score")[2099], "2106");
}

fn text_cannot_become_a_formula_and_still_reproduces_its_run() {
    let project = project();
    project.run(1, "waylay sweep rig.ron --seeds 0..1 --set game.panics=[0] --vary game.x=-1 --vary 'game.label==1+1,@a,+b,-c' -o a.csv");
    let summary = project.run(1, "waylay report a.csv --json").json();

    assert_eq!(column(&project, "a.csv", "game.label"), ["'=1+1", "'@a", "'+b", "'-c"]);
    assert_eq!(column(&project, "a.csv", "game.x")[0], "-1");
    assert!(summary["failures"][0]["reproduce"].as_str().unwrap().ends_with("'game.label==1+1'"));

    project.run(1, "waylay sweep rig.ron --seeds 0..1 --set game.breaks=true -o b.csv");
    assert_eq!(column(&project, "b.csv", "cause"), ["'=2+2"]);
}

fn a_dry_run_writes_nothing_and_foretells_the_size() {
    let project = project();
    let sweep =
        "waylay sweep rig.ron --seeds 0..20 --vary game.x=1,2 --set game.sleeps_ms=2 -j 1 -o a.csv";
    let estimate = project.run(0, &format!("{sweep} --dry-run --json")).json();
    assert!(!project.path("a.csv").exists());
    project.run(0, sweep);

    assert_eq!(estimate["runs"], 40);
    assert!(estimate["seconds"].as_f64().unwrap() >= 40.0 * 0.002);
    assert!(
        (estimate["bytes"].as_f64().unwrap() / project.text("a.csv").len() as f64 - 1.0).abs()
            < 0.02
    );
}

fn bad_input_is_refused_before_anything_is_written() {
    let project = project();
    project.write(
        "bad.ron",
        "Experiment(\n  scenarios: [\"rig.ron\"],\n  vary: {\"game.x\": \"3..1\"},\n)",
    );
    for (arguments, complaint) in [
        ("rig.ron", "needs its seeds"),
        ("rig.ron --seeds 0..2 --vary network.latncy=1ms", "did you mean \"latency\""),
        ("rig.ron --seeds 0..2 --vary network.loss=0,5", "network.loss=5"),
        ("rig.ron --seeds 0..2 --metrics rig.eror", "did you mean \"rig.error\""),
        ("rig.ron --seeds 0..2 --vary game.x=1 --vary game.x=2", "varied twice"),
        (
            "rig.ron --seeds 0..2 --vary game.x=0..9999 --vary game.y=0..9999",
            "at most 50000 settings",
        ),
        ("rig.ron --seeds 0..18446744073709551615 --vary game.x=1,2", "10000000000 runs"),
        ("rig.ron --seeds 0..2 --shard 4/4", "counting from 0"),
        ("bad.ron --seeds 0..2", "bad.ron:3:"),
    ] {
        project.run(2, &format!("waylay sweep {arguments} -o a.csv")).says(complaint);
        assert!(!project.path("a.csv").exists());
    }
    project.run(2, "waylay sweep rig.ron --seeds 0..2 -o a.xlsx").says(".csv or .jsonl");
    project
        .run(2, "waylay sweep rig.ron --seeds 0..2 -o rig.ron")
        .says("one of the command's inputs");
}
