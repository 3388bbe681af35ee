//! `sweep`, `report`, `tune` and `explore`.

use crate::game::{Game, SCENARIO, flags, pings};

tests![
    a_sweep_varies_an_argument,
    a_counter_that_a_run_never_touches_is_zero_there,
    a_counter_that_few_seeds_touch_has_a_column,
    a_run_fails_if_the_sweep_has_no_column_for_its_metric,
    the_gate_tells_crashes_apart_by_what_they_printed,
    a_sweep_is_the_same_on_any_number_of_threads_or_shards,
    the_jobs_that_slurm_is_given_make_the_same_file,
    the_gate_knows_which_way_a_programs_metric_is_better,
    tune_finds_the_best_argument_within_a_limit,
    explore_finds_a_planted_bug_and_shrinks_it,
    explore_passes_the_program_once_it_is_mended,
];

/// Ana pings every `game.gap` milliseconds for a second, and an echo takes 40 ms.
fn with_gap() -> Game {
    Game::new(
        r#"peers: ["server", "ana"], duration: "1s", game: (gap: 20)"#,
        &["server=bind 0.0.0.0:7000 , echo", "bind 0.0.0.0:0 , ping {server}:7000 {game.gap} 999"],
    )
}

fn column(game: &Game, file: &str, name: &str) -> Vec<String> {
    let mut rows = csv::Reader::from_path(game.path(file)).unwrap();
    let column = rows.headers().unwrap().iter().position(|it| it == name).unwrap();
    rows.records().map(|row| row.unwrap()[column].to_owned()).collect()
}

fn a_sweep_varies_an_argument() {
    let game = with_gap();

    game.play(&format!("sweep {SCENARIO} --seeds 0..2 --vary game.gap=50,100,250 -o rows.csv"))
        .expect(0, "echoes");

    assert_eq!(column(&game, "rows.csv", "echoes"), ["20", "10", "4"].repeat(2));
}

fn a_counter_that_a_run_never_touches_is_zero_there() {
    let game = pings("", "");

    game.play(&format!("sweep {SCENARIO} --seeds 0..1 --vary network.loss=1,0 -o rows.csv"))
        .expect(0, "");

    assert_eq!(column(&game, "rows.csv", "echoes"), ["0", "50"]);
    assert_eq!(column(&game, "rows.csv", "rtt_ms.max"), ["", "40"]);
}

fn a_counter_that_few_seeds_touch_has_a_column() {
    let game = Game::new(r#"peers: ["ana"]"#, &["seldom print line"]);
    game.write("line", r#"@waylay {"count": {"stalls": 1}}"#);

    game.play(&format!("sweep {SCENARIO} --seeds 0..12 --metrics stalls -o rows.csv"))
        .expect(0, "");

    let stalls = column(&game, "rows.csv", "stalls");
    // The first trial run is of seed 0, so it is not what found the name.
    assert!(stalls[0] == "0" && stalls.contains(&"1".to_owned()), "{stalls:?}");
}

fn a_run_fails_if_the_sweep_has_no_column_for_its_metric() {
    let game = Game::new(r#"peers: ["ana"], game: (level: 0)"#, &["print {game.level}"]);
    // The eight trial runs of ten settings leave out the fifth.
    for level in 0..10 {
        let name = if level == 4 { "stalls" } else { "starts" };
        game.write(&level.to_string(), format!(r#"@waylay {{"count": {{"{name}": 1}}}}"#));
    }
    let sweep = format!("sweep {SCENARIO} --seeds 0..1 --vary game.level=0..10");

    game.play(&format!("{sweep} -o all.csv")).expect(1, "stalls has no column");
    game.play(&format!("{sweep} --metrics 'st*' -o some.csv")).expect(1, "stalls has no column");
    game.play(&format!("{sweep} --metrics starts -o other.csv")).expect(0, "");
    let causes = column(&game, "all.csv", "cause");
    assert_eq!(Vec::from_iter((0..10).filter(|&level| !causes[level].is_empty())), [4]);

    game.write("0", r#"@waylay {"counters": ["stalls"]}"#);
    game.play(&format!("{sweep} -o declared.csv")).expect(0, "");
    assert_eq!(column(&game, "declared.csv", "stalls")[3..6], ["0", "1", "0"]);
}

fn the_gate_tells_crashes_apart_by_what_they_printed() {
    let mut game = Game::new(r#"peers: ["ana"]"#, &[]);
    for (file, error) in [("before", "KeyError"), ("same", "KeyError"), ("other", "TypeError")] {
        game.flags = flags(&[&format!("mutter {error} , exit 1")]);
        game.play(&format!("sweep {SCENARIO} --seeds 0..2 -o {file}.csv")).expect(1, error);
    }

    game.run(0, "waylay report same.csv --baseline before.csv");
    game.run(1, "waylay report other.csv --baseline before.csv").says("TypeError");
}

fn a_sweep_is_the_same_on_any_number_of_threads_or_shards() {
    let game = pings(r#"jitter: "9ms""#, "");
    let sweep = format!("sweep {SCENARIO} --seeds 0..4 --vary network.loss=0,0.3");

    for more in ["-j1 -o 1.csv", "-j2 -o 2.csv", "--shard 0/2 -o a.csv", "--shard 1/2 -o b.csv"] {
        game.play(&format!("{sweep} {more}")).expect(0, "");
    }
    game.run(0, "waylay merge a.csv b.csv -o merged.csv");

    assert_eq!(game.text("2.csv"), game.text("1.csv"));
    assert_eq!(game.text("merged.csv"), game.text("1.csv"));
    // The last row is seed 3 under loss.
    let alone = game.once("--seed 3 --set network.loss=0.3 --json").json();
    assert_eq!(alone["digest"], column(&game, "1.csv", "digest")[7]);
}

/// It runs each job at once, as both tasks of an array if it is one.
const SBATCH: &str = r#"#!/bin/sh
case "$*" in *--array*) tasks='0 1' ;; *) tasks=0 ;; esac
for word; do case $word in --wrap=*) job=${word#*=} ;; esac; done
for task in $tasks; do SLURM_ARRAY_TASK_ID=$task sh -c "$job" >&2 || exit; done
echo 1
"#;

fn the_jobs_that_slurm_is_given_make_the_same_file() {
    let game = pings(r#"loss: 0.1"#, "");
    game.write("bin/sbatch", SBATCH);
    game.run(0, "chmod +x bin/sbatch");
    let sweep = format!("waylay sweep {SCENARIO} --seeds 0..4 {}", game.flags);
    let path = format!("{}:{}", game.path("bin").display(), std::env::var("PATH").unwrap());

    game.run(0, &format!("{sweep} -o here.csv"));
    let mut submit = game.command(&format!("{sweep} --slurm 2 -o there.csv"));
    crate::common::Ran::of(submit.env("PATH", path)).expect(0, "");

    assert_eq!(game.text("there.csv"), game.text("here.csv"));
}

fn the_gate_knows_which_way_a_programs_metric_is_better() {
    let mut game = pings("", "");
    game.write("names", r#"@waylay {"counters": ["echoes"], "higher_is_better": ["echoes"]}"#);
    for (file, pings) in [("before", 50), ("fewer", 40), ("more", 60)] {
        let client =
            format!("print names , say , bind 0.0.0.0:0 , ping {{server}}:7000 20 {pings}");
        game.flags = flags(&["server=bind 0.0.0.0:7000 , echo", &client]);
        game.play(&format!("sweep {SCENARIO} --seeds 0..2 --metrics echoes -o {file}.csv"))
            .expect(0, "");
    }

    game.play("report fewer.csv --baseline before.csv").expect(1, "WORSE  echoes");
    game.play("report more.csv --baseline before.csv").expect(0, "better  echoes");
}

fn tune_finds_the_best_argument_within_a_limit() {
    let game = with_gap();
    let goal = "--maximize echoes --at-most net.packets_sent=21";

    let tuned = game
        .play(&format!("tune {SCENARIO} --seeds 0..1 --vary game.gap=50..=200:50 {goal} --json"))
        .expect(0, "");

    // Ten pings and their echoes are 20 packets.
    assert_eq!(tuned.json()["best"]["values"]["game.gap"], "100");
}

fn payments(bank: &str) -> Game {
    Game::new(
        r#"peers: ["bank", "ana"], duration: "3s", network: (latency: "25ms")"#,
        &[&format!("bank=bind 0.0.0.0:7000 , {bank}"), "bind 0.0.0.0:0 , pay {bank}:7000"],
    )
}

fn explore_finds_a_planted_bug_and_shrinks_it() {
    let game = payments("bank forgetful");
    game.once("").expect(0, "passed");

    let found = game.play(&format!("explore {SCENARIO} --seeds 0..40 -o found.ron --json"));

    let failure = &found.expect(1, "a payment was taken twice").json()["failures"][0];
    let steps = ["found", "shrunk"].map(|size| failure[size]["steps"].as_u64().unwrap());
    assert!(steps[1] <= 2 && steps[0] > steps[1], "{steps:?}\n{}", game.text("found.ron"));
    assert!(!game.text("found.ron").contains("guest"));
    game.run(1, failure["reproduce"].as_str().unwrap()).says("a payment was taken twice");
}

fn explore_passes_the_program_once_it_is_mended() {
    let explored = payments("bank").play(&format!("explore {SCENARIO} --seeds 0..40 --json"));

    assert_eq!(explored.expect(0, "").json()["failures"], serde_json::json!([]));
}
