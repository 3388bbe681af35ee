//! `report --baseline`: what fails it, and what does not.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::common::{Project, shipped};
use crate::rig::project;

tests![
    a_built_in_metric_is_judged_by_its_declared_direction,
    a_change_in_a_metric_with_no_direction_fails_unless_it_is_waived,
    a_flag_that_names_nothing_or_contradicts_another_is_refused,
    a_new_cause_of_failure_fails_though_the_baseline_had_another,
    a_cause_that_spreads_to_more_seeds_fails,
    samples_that_vanish_or_appear_on_some_seeds_fail,
    seeds_settings_and_metrics_that_are_missing_fail_unless_they_are_waived,
    a_worse_tail_fails_though_the_mean_is_lost_in_noise,
    a_change_on_every_seed_is_not_hidden_by_one_that_is_huge,
    a_baseline_with_no_figures_is_refused,
    a_direction_that_has_flipped_fails_until_a_flag_settles_it,
    runs_that_failed_are_not_samples_that_vanish_or_appear,
    an_unchanged_build_passes_on_the_same_seeds_and_nearly_always_on_others,
];

/// Sweeps the rig into `NAME.csv`, on 30 seeds unless the flags say otherwise.
fn sweep(project: &Project, name: &str, flags: &str) {
    let seeds = if flags.contains("--seeds") { "" } else { "--seeds 0..30" };
    let metrics = if flags.contains("--metrics") { "" } else { "--metrics rig.*" };
    let ran = project.waylay(&format!("sweep rig.ron {seeds} {metrics} {flags} -o {name}.csv"));
    assert_ne!(ran.status, Some(2), "{}", ran.err);
}

/// Each change that the gate finds in `now` against `before`, as `verdict subject metric`.
#[track_caller]
fn gate(status: i32, before: &str, now: &str, flags: &str) -> Vec<String> {
    let project = project();
    sweep(&project, "before", before);
    sweep(&project, "now", now);
    let line = format!("waylay report now.csv --baseline before.csv --json {flags}");
    changes(&project.run(status, &line).json())
}

pub fn changes(report: &Json) -> Vec<String> {
    let words = |change: &Json| {
        ["verdict", "of", "metric"].map(|key| change[key].as_str().unwrap().to_owned()).join(" ")
    };
    report["baseline"]["changes"].as_array().unwrap().iter().map(words).collect()
}

fn a_built_in_metric_is_judged_by_its_declared_direction() {
    let project = Project::new();
    let sweep = format!("waylay sweep {} --seeds 0..3 --set expect=[]", shipped("plans_batch.ron"));
    project.run(0, &format!("{sweep} -o batches.csv"));
    project.run(0, &format!("{sweep} --set script=[] -o none.jsonl"));
    let gate = |status, files: &str| {
        let line = format!("waylay report {files} --metrics commit.saved_ms --json");
        changes(&project.run(status, &line).json())
    };

    assert_eq!(gate(1, "none.jsonl --baseline batches.csv"), ["worse mean commit.saved_ms"]);
    assert_eq!(gate(0, "batches.csv --baseline none.jsonl"), ["better mean commit.saved_ms"]);
}

fn a_change_in_a_metric_with_no_direction_fails_unless_it_is_waived() {
    let [low, high] = ["--set game.y=0.01", "--set game.y=0.54"];
    let score = "--metrics rig.score";

    assert_eq!(gate(1, low, high, score), ["changed mean rig.score"]);
    assert_eq!(gate(1, high, low, score), ["changed mean rig.score"]);
    assert_eq!(gate(0, low, high, "--waive rig.*").len(), 2);
    // The error is 0.29 worse, in 14.5.
    assert_eq!(gate(1, low, high, "--waive rig.score")[0], "worse mean rig.error");
}

fn a_flag_that_names_nothing_or_contradicts_another_is_refused() {
    let project = project();
    sweep(&project, "a", "");
    for (flags, complaint) in [
        ("--waive rig.scor", "did you mean \"rig.score\""),
        ("--waive rig.score,net.*", "net.*"),
        ("--waive rig.score --metrics rig.error", "rig.score"),
        ("--waive ''", "no metric"),
        ("--lower rig.* --higher rig.score", "both --lower and --higher name rig.score"),
    ] {
        project.run(2, &format!("waylay report a.csv --baseline a.csv {flags}")).says(complaint);
    }
    project.run(2, "waylay report a.csv --waive rig.score").says("--baseline");
}

fn a_new_cause_of_failure_fails_though_the_baseline_had_another() {
    let expect = |more: &str| format!(r#"--set 'expect=[Below("rig.error", 28.5){more}]'"#);
    let failure = ["worse failures failed runs"];

    assert!(gate(0, &expect(""), &expect(""), "").is_empty());
    // As many runs fail as before, and the same one.
    assert_eq!(gate(1, &expect(""), "--set game.panics=[29]", "--waive all")[..1], failure);
    // The run's first cause is the same, and it has gained a second.
    assert_eq!(gate(1, &expect(""), &expect(r#", Below("rig.error", 29)"#), ""), failure);

    let project = project();
    sweep(&project, "before", &expect(""));
    sweep(&project, "now", &format!("{} --set game.panics=[7]", expect("")));
    let report = project.run(1, "waylay report now.csv --baseline before.csv --json").json();
    let command = report["baseline"]["changes"][0]["reproduce"].as_str().unwrap();
    project.run(1, command).says("seed 7 is unlucky");
}

fn a_cause_that_spreads_to_more_seeds_fails() {
    let (one, five) =
        ("--set game.panics=[3]", "--set game.panics=[3,5,8,13,21] --set game.salt=1");

    assert_eq!(gate(1, one, five, ""), ["worse failures failed runs"]);
    assert_eq!(gate(0, five, one, ""), ["better failures failed runs"]);
    assert_eq!(gate(1, one, "--set game.panics=[3,5]", ""), ["worse failures failed runs"]);
    assert!(gate(0, one, "--set game.panics=[4] --set game.salt=1", "").is_empty());
}

fn samples_that_vanish_or_appear_on_some_seeds_fail() {
    let error = "--metrics rig.error";
    let silent = "--set game.silent=[26,27,28,29] --set game.salt=1";

    assert_eq!(gate(1, "", silent, error), ["worse samples rig.error"]);
    assert_eq!(gate(1, "", "--set game.silent=[9]", error), ["worse samples rig.error"]);
    let [never, seldom] = [0, 4].map(|first| {
        let seeds = Vec::from_iter(first..30);
        format!("--set 'game.silent={seeds:?}' --set game.salt={first} --metrics rig.error,lockstep.ticks")
    });
    assert_eq!(gate(1, &never, &seldom, ""), ["changed samples rig.error"]);
    assert_eq!(gate(1, &seldom, &never, ""), ["worse samples rig.error"]);
    assert!(gate(0, silent, silent, error).is_empty());
    let elsewhere = "--seeds 30..60 --set game.silent=[31,37,41,43] --metrics rig.score";
    assert_eq!(gate(1, "--metrics rig.score", elsewhere, ""), ["worse samples rig.score"]);
}

fn seeds_settings_and_metrics_that_are_missing_fail_unless_they_are_waived() {
    let score = "--metrics rig.score";
    for fewer in ["--seeds 0..29", "--seeds 10..90", "--seeds 30..40", "--shard 0/2"] {
        let fewer = format!("{score} {fewer}");
        assert_eq!(gate(1, score, &fewer, "--waive all"), ["missing seeds seeds"], "{fewer}");
        gate(0, score, &fewer, "--waive-missing seeds");
    }
    assert!(gate(0, "", "--seeds 0..40", "").is_empty());
    assert!(gate(0, score, &format!("{score} --seeds 30..60"), "").is_empty());

    let (two, three) = ("--vary game.x=1,2", "--vary game.x=1,2,3");
    assert_eq!(gate(1, three, two, "--waive-missing seeds"), ["missing setting setting"]);
    gate(0, three, two, "--waive-missing settings");
    assert!(gate(0, two, three, "").is_empty());

    assert_eq!(gate(1, "", score, ""), ["missing column rig.error"]);
    gate(0, "", score, "--waive rig.error");
    assert!(gate(0, "", score, score).is_empty());
    assert!(gate(0, score, "", "").is_empty());
}

fn a_worse_tail_fails_though_the_mean_is_lost_in_noise() {
    let freezes = |seeds: &str| format!("--set game.freezes=[{seeds}] --set game.salt=1");
    let tail = ["worse tail rig.error"];

    assert_eq!(gate(1, "", &freezes("2,11,17,23"), ""), tail);
    assert_eq!(gate(1, "", &freezes("2,11,17"), ""), tail);
    // More settings ask more of a mean, and no more of a tail.
    let [before, now] = ["--set game.freezes=[2]".to_owned(), freezes("1,2,3,5,8,13,21,22")]
        .map(|flags| flags + " --vary game.x=0..10");
    assert_eq!(gate(1, &before, &now, ""), [tail[0]; 10]);
    assert!(gate(0, &freezes("2,11,17,23"), "", "").is_empty());
    // One may be a fluke if the build has shifted the dice, and cannot be if it has not.
    assert!(gate(0, "", &freezes("2"), "").is_empty());
    assert_eq!(gate(1, "", "--set game.freezes=[2]", ""), tail);
    // Less is worse where more is better.
    let project = project();
    for (name, seeds) in [("before", "0..30"), ("now", "30..60")] {
        sweep(&project, name, &format!("--seeds {seeds} --set game.y=77.25 --metrics rig.score"));
    }
    project.write("now.csv", project.text("now.csv").replacen(",77.25,", ",3,", 4));
    let gate = |status, flag| {
        project.run(status, &format!("waylay report now.csv --baseline before.csv {flag}"))
    };
    gate(1, "--higher rig.score").says("under 69.53 in 4 of 30 runs, against 0 of 30; as far as 3");
    gate(1, "").says("CHANGED  rig.score");
    gate(0, "--lower rig.score");
}

fn a_change_on_every_seed_is_not_hidden_by_one_that_is_huge() {
    let now = "--set game.y=1 --set game.freezes=[2] --set game.salt=1";

    assert_eq!(gate(1, "", now, "--metrics rig.error"), ["worse mean rig.error"]);
}

fn a_direction_that_has_flipped_fails_until_a_flag_settles_it() {
    let project = project();
    sweep(&project, "before", "--metrics rig.error");
    sweep(&project, "now", "--metrics rig.error --set game.y=3");
    project.write("now.csv", project.text("now.csv").replace("lower:", "higher:"));
    let gate = |status, flag| {
        let line = format!("waylay report now.csv --baseline before.csv --json {flag}");
        changes(&project.run(status, &line).json())
    };

    assert_eq!(gate(1, ""), ["changed direction rig.error", "better mean rig.error"]);
    assert_eq!(gate(1, "--lower rig.error"), ["worse mean rig.error"]);
    assert_eq!(gate(0, "--higher rig.error"), ["better mean rig.error"]);
}

fn runs_that_failed_are_not_samples_that_vanish_or_appear() {
    let sound = r#"--set 'expect=[Above("rig.error", -1)]' --metrics rig.error,lockstep.ticks"#;
    // With no samples, these seeds miss the expectation.
    let broken = &format!("{sound} --set game.silent=[3,5,8,13,21]");

    assert_eq!(gate(0, broken, sound, ""), ["better failures failed runs"]);
    assert_eq!(gate(1, sound, broken, ""), ["worse failures failed runs"]);
    // Runs that fail in both files, and get to their end, still count.
    let failing = "--set game.breaks=true --metrics rig.error";
    let silent = &format!("{failing} --set game.silent=[9]");
    assert_eq!(gate(1, failing, silent, ""), ["worse samples rig.error"]);
}

fn a_baseline_with_no_figures_is_refused() {
    let project = project();
    sweep(&project, "a", "--seeds 0..2 --set game.panics=[0,1]");

    project
        .run(2, "waylay report a.csv --baseline a.csv")
        .says("it has no samples of these metrics");
}

/// With `GATE_PAIRS=200`, this prints the rates that the manual gives.
fn an_unchanged_build_passes_on_the_same_seeds_and_nearly_always_on_others() {
    const SEEDS: usize = 30;
    let asked = std::env::var("GATE_PAIRS").map(|pairs| pairs.parse().unwrap()).ok();
    let pairs: usize = asked.unwrap_or(10);
    let sweeps = [
        ("scenarios/duel.ron".to_owned(), "", 1),
        (
            shipped("study_four_players.ron"),
            "--set duration=10s --vary lockstep.input_delay=2..=6",
            5,
        ),
        (shipped("study_runner.ron"), "--set duration=10s", 1),
        (shipped("coop_raid.ron"), "", 1),
    ];
    for (scenario, flags, settings) in &sweeps[..if asked.is_some() { 4 } else { 1 }] {
        let project = Project::new();
        let seeds = 2 * pairs * SEEDS;
        project.run(
            0,
            &format!(
                "waylay sweep {scenario} --set expect=[] {flags} --seeds 0..{seeds} -o all.csv"
            ),
        );
        let all = project.text("all.csv");
        let lines = Vec::from_iter(all.lines());
        let mut alarms = BTreeMap::new();
        for pair in lines[1..].chunks(2 * SEEDS * settings) {
            let (before, other) = pair.split_at(SEEDS * settings);
            // A harmless change that shifts the dice gives other runs under the same seeds.
            let cut = |row: &str| {
                row.split_once(',').map(|(seed, rest)| [seed, rest].map(str::to_owned)).unwrap()
            };
            let shifted =
                before.iter().zip(other).map(|(a, b)| format!("{},{}", cut(a)[0], cut(b)[1]));
            let shifted = Vec::from_iter(shifted).join("\n");
            project.write("before.csv", format!("{}\n{}\n", lines[0], before.join("\n")));
            for (kind, rows) in
                [("same", before.join("\n")), ("shifted", shifted), ("other", other.join("\n"))]
            {
                project.write("now.csv", format!("{}\n{rows}\n", lines[0]));
                let ran = project.waylay("report now.csv --baseline before.csv --json");
                let has_failed = ran.json()["baseline"]["passed"] != true;
                *alarms.entry(kind).or_insert(0) += usize::from(has_failed);
            }
        }
        asked.inspect(|_| println!("{scenario} {flags}: of {pairs}, {alarms:?}"));

        assert_eq!(alarms["same"], 0);
        assert!(alarms["other"] <= pairs / 10, "{alarms:?}");
    }
}
