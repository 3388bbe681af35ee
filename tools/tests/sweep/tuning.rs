//! `tune`, and the studies that ship.

use serde_json::Value;

use crate::common::{Project, shipped};
use crate::rig::project;

tests![
    the_winner_is_within_two_percent_of_the_grids_best_with_a_tenth_of_the_runs,
    the_winner_is_printed_to_paste_and_is_the_same_whatever_the_jobs,
    a_winner_that_fresh_seeds_refute_gives_way_to_one_that_they_confirm,
    a_goal_that_nothing_meets_fails_and_a_misspelt_one_is_refused,
    two_objectives_give_their_pareto_front,
    each_study_that_ships_shows_its_trade_off,
];

fn mean(measured: &Value, metric: &str) -> f64 {
    measured["metrics"][metric]["mean"].as_f64().unwrap()
}

fn the_winner_is_within_two_percent_of_the_grids_best_with_a_tenth_of_the_runs() {
    let project = Project::new();
    let (error, bytes, delay) =
        ("motion.error_rms", "net.bytes_per_s.avatars", "motion.visual_delay_ms");
    let problem = format!(
        "{} --set duration=4s --seeds 0..1 --vary game.avatars.hero.send.rate=2..=26 \
         --vary game.avatars.hero.smoothing.delay=0ms..=230ms:10ms --json",
        shipped("study_runner.ron")
    );
    let grid = project
        .run(0, &format!("waylay sweep {problem} -o grid.csv --metrics {error},{bytes},{delay}"))
        .json();
    let goal = format!("--minimize {error} --at-most {bytes}=600 --at-most {delay}=120ms");
    let tuned =
        crate::common::Ran::of(&mut project.command(&format!("waylay tune {problem} {goal}")))
            .json();

    let is_allowed =
        |setting: &&Value| mean(setting, bytes) <= 600.0 && mean(setting, delay) <= 120.0;
    let best = |settings: Vec<&Value>| {
        settings.into_iter().filter(is_allowed).map(|it| mean(it, error)).fold(f64::MAX, f64::min)
    };
    let found =
        best(tuned["trials"].as_array().unwrap().iter().map(|trial| &trial["searched"]).collect());
    let least = best(grid["settings"].as_array().unwrap().iter().collect());
    assert!(least < 1.0 && found <= least * 1.02, "{found} against {least}");
    assert!(tuned["runs"].as_u64().unwrap() * 10 <= grid["runs"].as_u64().unwrap());
}

/// The least x² + y² with x + y at least 10 is at (5, 5).
const TUNE: &str = "waylay tune rig.ron --vary game.x=-20..=20 --vary game.y=-20..=20 --seeds 0..2 --minimize rig.error";

fn the_winner_is_printed_to_paste_and_is_the_same_whatever_the_jobs() {
    let project = project();
    let tune = |jobs| {
        project.run(0, &format!("{TUNE} --at-least rig.score=10 -j {jobs} -o out/tuned.ron"))
    };

    assert_eq!(
        tune(1).says("--set game.x=5 --set game.y=5").says("fresh seeds 2..6").out,
        tune(4).out
    );
    assert_eq!(
        project.run(0, "waylay run out/tuned.ron --json").json()["metrics"]["rig.error"],
        50.0
    );
}

fn a_winner_that_fresh_seeds_refute_gives_way_to_one_that_they_confirm() {
    // The score falls by the seed: by 0.5 on average in the search, and by 3.5 on the fresh seeds.
    let tuned = project()
        .run(0, &format!("{TUNE} --at-least rig.score=9.5 --set game.wobble=1 --json"))
        .json();
    let confirmed =
        tuned["trials"].as_array().unwrap().iter().filter(|trial| !trial["confirmed"].is_null());

    assert_eq!(confirmed.count(), 2);
    assert_eq!(mean(&tuned["best"]["confirmed"], "rig.score"), 9.5);
}

fn a_goal_that_nothing_meets_fails_and_a_misspelt_one_is_refused() {
    let project = project();

    project
        .run(1, &format!("{TUNE} --at-least rig.score=41"))
        .says("The nearest")
        .says("game.x=20 --set game.y=20");
    project.run(1, &format!("{TUNE} --set game.panics=[4]")).says("no setting held on fresh seeds");
    project.run(2, &format!("{TUNE} --at-least rig.scor=1")).says("did you mean \"rig.score\"");
    project.run(2, &format!("{TUNE} --vary game.z=1,2")).says("game.z");
    project.run(2, &format!("{TUNE} --confirm 1..9")).says("not fresh");
}

fn two_objectives_give_their_pareto_front() {
    let goal = "--minimize rig.error --maximize rig.score --json";
    let tuned = project()
        .run(0, &format!("waylay tune rig.ron --vary game.x=-3..=3 --seeds 0..1 {goal}"))
        .json();
    let front = tuned["front"]
        .as_array()
        .unwrap()
        .iter()
        .map(|trial| trial["values"]["game.x"].as_str().unwrap());

    assert_eq!(Vec::from_iter(front), ["0", "1", "2", "3"]);
}

fn each_study_that_ships_shows_its_trade_off() {
    let project = Project::new();
    // From the first setting to the last, one metric is bought with the other.
    let studies = [
        (
            "buffer_against_jitter",
            "--vary network.jitter=60ms",
            "motion.error_rms",
            "motion.visual_delay_ms",
        ),
        (
            "input_delay_against_stalls",
            "--vary network.latency=80ms",
            "lockstep.stall_ms",
            "lockstep.input_latency_ms.mean",
        ),
        (
            "send_rate_against_error",
            "--vary network.loss=0.05",
            "motion.error_rms",
            "net.bytes_per_s.avatars",
        ),
    ];
    for (name, narrower, falls, rises) in studies {
        let study = shipped(&format!("experiments/{name}.ron"));
        let summary = project
            .run(0, &format!("waylay sweep {study} {narrower} --seeds 0..2 -o {name}.csv --json"))
            .json();
        let (first, last) =
            (&summary["settings"][0], summary["settings"].as_array().unwrap().last().unwrap());

        assert!(mean(last, falls) < mean(first, falls) / 2.0, "{name}");
        assert!(mean(last, rises) > mean(first, rises), "{name}");
    }
    for file in
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../scenarios/experiments")).unwrap()
    {
        let study = shipped(&format!("experiments/{}", file.unwrap().file_name().display()));
        project.run(
            0,
            &format!("waylay sweep {study} --seeds 0..1 --set duration=1s --shard 0/8 --dry-run"),
        );
    }
}
