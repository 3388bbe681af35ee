//! `explore`, run as a user would run it.

#[macro_use]
#[path = "../common/mod.rs"]
mod common;
mod planted;

use common::{Project, manual, shipped};

fn main() -> std::process::ExitCode {
    common::harness::main(waylay_cli::main::<planted::Planted>, &[TESTS])
}

tests![
    sound_code_survives_every_seed,
    a_split_brain_is_found_and_shrunk,
    a_peer_that_gives_up_is_found_and_shrunk,
    a_forgetful_state_transfer_is_found_and_shrunk,
    a_blind_retry_is_found_and_shrunk,
    numbers_reused_after_a_restart_are_found_and_shrunk,
    trust_in_the_wall_clock_is_found_and_shrunk,
    the_result_is_the_same_whatever_the_jobs,
    only_the_faults_that_are_asked_for_are_added,
    a_seed_that_failed_in_a_sweep_is_shrunk_to_what_it_needs,
    a_shrunk_file_finds_its_data_from_where_it_is_written,
    the_built_in_game_survives_its_own_random_actions,
];

fn project() -> Project {
    Project::planted(&[(
        "purse.ron",
        r#"(peers: ["ana", "ben", "cy", "di"], duration: "6s", tick_rate: 20)"#,
    )])
}

fn sound_code_survives_every_seed() {
    project().run(0, "waylay explore purse.ron --seeds 0..300").says("300 runs, 0 failed");
}

/// `bug` does no harm until it is explored, and then breaks `invariant` in a few steps, which take
/// in one of `needed` and are harmless without it. Returns their scenario.
fn is_found(bug: &str, invariant: &str, needed: &[&str]) -> String {
    let project = project();
    project.run(0, &format!("waylay run purse.ron --set game.bug={bug}"));
    let ran = project.run(
        1,
        &format!(
            "waylay explore purse.ron --set game.bug={bug} --seeds 0..2000 -o small.ron --json"
        ),
    );
    let (failure, small) = (&ran.json()["failures"][0], project.text("small.ron"));

    assert_eq!(
        (&failure["cause"], &failure["recurs"]),
        (&invariant.into(), &true.into()),
        "{small}"
    );
    assert!((1..=5).contains(&failure["shrunk"]["steps"].as_u64().unwrap()), "{small}");
    assert!(failure["shrunk"]["peers"].as_u64() < Some(4), "{small}");
    assert!(needed.iter().any(|word| small.contains(word)), "{small}");
    project.run(1, failure["reproduce"].as_str().unwrap()).says(&format!("BROKEN  {invariant}"));
    project.run(0, "waylay run small.ron --set game.bug=Sound");
    small
}

const OUTAGES: [&str; 8] = ["Cut", "Partition", "Hold", "Spike", "Drop", "Pause", "Slow", "Crash"];

fn a_split_brain_is_found_and_shrunk() {
    is_found("SplitBrain", "lockstep.agreement", &OUTAGES);
}

fn a_peer_that_gives_up_is_found_and_shrunk() {
    is_found("GivesUp", "lockstep.liveness", &OUTAGES);
}

fn a_forgetful_state_transfer_is_found_and_shrunk() {
    let small = is_found("ForgetfulTransfer", "lockstep.agreement", &["Pay("]);

    manual::assert_printed(&manual::page("explore.md"), &small);
}

fn a_blind_retry_is_found_and_shrunk() {
    is_found("BlindRetry", "purse.paid_once", &["Pay("]);
}

fn numbers_reused_after_a_restart_are_found_and_shrunk() {
    is_found("ReusedNumbers", "purse.paid_once", &["Rejoin("]);
}

fn trust_in_the_wall_clock_is_found_and_shrunk() {
    is_found("TrustsTheWallClock", "lockstep.liveness", &["ClockJump("]);
}

fn the_result_is_the_same_whatever_the_jobs() {
    let project = project();
    let explore = |jobs| {
        project.run(1, &format!("waylay explore purse.ron --set game.bug=BlindRetry --seeds 0..100 --keep-going -j {jobs}")).out
    };

    assert_eq!(explore(1), explore(5));
}

fn only_the_faults_that_are_asked_for_are_added() {
    let explore = "waylay explore purse.ron --set game.bug=ReusedNumbers --seeds 0..60";

    project().run(1, &format!("{explore} --faults crash --no-shrink"));
    project().run(0, &format!("{explore} --faults partition,spike"));
    project().run(0, &format!("{explore} --faults crash --no-actions"));
    project().run(0, &format!("{explore} --no-faults"));
}

fn a_seed_that_failed_in_a_sweep_is_shrunk_to_what_it_needs() {
    let project = Project::planted(&[(
        "long.ron",
        r#"(peers: ["ana", "ben", "cy"], duration: "8s", tick_rate: 20, lockstep: (timeout: "1s"),
            script: [Every("1s", Act("ana", Pay(5))), At("2s", Pause("cy")), At("2200ms", Resume("cy"))],
            expect: [Below("net.packets_lost", 3), Above("lockstep.ticks", 20)])"#,
    )]);
    let sweep = project
        .run(1, "waylay sweep long.ron --seeds 0..20 --vary network.loss=0,0.003 -o a.csv --json")
        .json();
    let command = sweep["failures"][0]["reproduce"].as_str().unwrap().replacen(
        " run ",
        " explore --shrink ",
        1,
    );
    let failure = &project.run(1, &format!("{command} --json")).json()["failures"][0];

    assert_eq!(failure["cause"], sweep["failures"][0]["cause"]);
    assert!(failure["shrunk"]["steps"].as_u64() < Some(3));
    assert!(!project.text(failure["file"].as_str().unwrap()).contains("Above"));
    project.run(1, failure["reproduce"].as_str().unwrap()).says("FAILED  Below");
    project.run(2, "waylay explore long.ron --shrink --seed 1").says("nothing to shrink");
}

fn a_shrunk_file_finds_its_data_from_where_it_is_written() {
    let project = Project::planted(&[
        (
            "in/slow.ron",
            r#"(peers: ["a", "b"], network: (trace: "rtt.csv"), expect: [Below("net.delay_ms", 100)])"#,
        ),
        ("in/rtt.csv", "t,rtt_ms\n0,400\n1,410\n2,405\n3,400\n4,420\n"),
    ]);
    project.run(1, "waylay explore in/slow.ron --shrink -o out/deep/small.ron");

    assert!(project.text("out/deep/small.ron").replace("\\\\", "/").contains("../../in/rtt.csv"));
    project.run(1, "waylay run out/deep/small.ron").says("FAILED  Below");
}

fn the_built_in_game_survives_its_own_random_actions() {
    let project = Project::new();
    for (scenario, verb) in [
        ("hex_combat.ron", "Plan("),
        ("moves_forms.ron", "Add("),
        ("bots_spawned.ron", "HandOver("),
    ] {
        let explore = format!("waylay explore {} --seeds 0..5", shipped(scenario));
        project.run(0, &explore);
        // With no budget it fails at once, which shows what was added.
        project.run(1, &format!("{explore} --set max_events=1 --no-shrink -o found.ron"));

        assert!(project.text("found.ron").contains(verb), "{}", project.text("found.ron"));
    }
}
