//! `explore`, run as a user would run it.

#[macro_use]
#[path = "../common/mod.rs"]
mod common;
mod planted;
mod timed;

use common::{Project, manual, shipped};

fn main() -> std::process::ExitCode {
    let command = match std::env::args().any(|argument| argument == "timed.ron") {
        true => waylay_cli::main::<timed::Timed>,
        false => waylay_cli::main::<planted::Planted>,
    };
    common::harness::main(command, &[TESTS])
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
    a_file_that_is_not_shrunk_breaks_nothing_but_what_was_found,
    a_scenario_whose_own_step_is_never_done_fails_as_it_is_written,
    faults_that_the_scenario_would_refuse_are_left_out,
    a_setting_that_a_later_word_overruled_is_left_out_of_the_file,
    a_game_that_is_sound_meets_its_expectations_once_the_faults_have_healed,
    a_sound_game_is_not_failed_for_a_timeout_or_for_the_order_of_events,
    a_check_that_only_measures_is_no_invariant,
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
    let alone = project.run(1, "waylay run small.ron").out;
    assert!(!alone.contains("script.done"), "{small}");
    assert!(invariant != "lockstep.liveness" || !alone.contains("not in contact"), "{alone}");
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

fn a_file_that_is_not_shrunk_breaks_nothing_but_what_was_found() {
    let project = project();
    let inputs = (1..60).map(|tenth| format!("(\"{tenth}00ms\", \"ana\", Pay(1)),"));
    project.write("inputs.ron", format!("[{}]", String::from_iter(inputs)));
    for more in ["", "--set inputs=inputs.ron"] {
        for first in [0, 40, 80] {
            let explore = "waylay explore purse.ron --set game.bug=ReusedNumbers --faults crash";
            project
                .run(1, &format!("{explore} --seeds {first}..200 --no-shrink -o found.ron {more}"));
            let ran = project.run(1, "waylay run found.ron");

            assert!(
                !ran.says("BROKEN  purse.paid_once").out.contains("script.done"),
                "{}",
                ran.out
            );
        }
    }
}

fn a_scenario_whose_own_step_is_never_done_fails_as_it_is_written() {
    let project = project();
    // Each variation runs for long enough to do it.
    let late = r#"waylay explore purse.ron --set 'script=[At("7s", Pause("cy"))]'"#;
    let failure = &project.run(1, &format!("{late} --seeds 0..3 --json")).json()["failures"][0];

    assert_eq!((&failure["cause"], &failure["as_written"]), (&"script.done".into(), &true.into()));
    project.run(1, failure["reproduce"].as_str().unwrap()).says("BROKEN  script.done");
    project.run(1, &format!("{late} --shrink")).says("to 1 step, 1 peer");
}

fn faults_that_the_scenario_would_refuse_are_left_out() {
    let project = project();
    project.write("rtt.csv", "time,rtt_ms\n0,40\n1,41\n2,45\n3,40\n4,42\n");
    // In so short a run, many faults fall at 0 s, where one would overrule another.
    project.run(0, "waylay explore purse.ron --seeds 0..40 --set duration=2ms --faults loss,duplicate --set network.links='[(from: \"ana\", loss: 0.1)]'");
    project.run(
        0,
        "waylay explore purse.ron --seeds 0..10 --set network.trace=rtt.csv --faults jitter,loss",
    );
    project.run(0, r#"waylay explore purse.ron --seeds 0..20 --faults crash,leave --set 'script=[At("5s", Join("di"))]'"#);
}

fn a_setting_that_a_later_word_overruled_is_left_out_of_the_file() {
    let project = project();
    project.write("rtt.csv", "time,rtt_ms\n0,40\n1,41\n2,45\n3,40\n4,42\n");
    project.write("near.ron", r#"(extends: "purse.ron", network: (latency: "5ms"))"#);
    let later = "near.ron --set network.trace=rtt.csv";
    project.run(
        1,
        &format!("waylay explore {later} --set max_events=1 --seeds 0..1 --no-shrink -o found.ron"),
    );
    project.run(0, &format!("waylay tune {later} --seeds 0..1 --vary lockstep.input_delay=2,3 --minimize lockstep.stall_ms -o best.ron"));

    project.run(1, "waylay run found.ron").says("run.budget");
    let delay = |scenario: &str| {
        project.run(0, &format!("waylay run {scenario} --json")).json()["metrics"]["net.delay_ms"]
            .as_f64()
    };
    assert!(delay("best.ron") > Some(19.0) && delay("near.ron") < Some(6.0));

    let spike = r#"At("1s", Spike(extra: "1s", lasts: "1s"))"#;
    let far = format!(r#"(extends: "purse.ron", network: (trace: "rtt.csv"), script: [{spike}])"#);
    project.write("far.ron", &far);
    let later = "far.ron --set network.latency=80ms --set script.0.1.extra=0s --set expect=[]";
    project.run(0, &format!("waylay tune {later} --seeds 0..1 --vary lockstep.input_delay=2,3 --minimize lockstep.stall_ms -o best.ron"));
    assert!(delay("best.ron").is_some_and(|millis| (millis - 80.0).abs() < 2.0));
}

fn a_game_that_is_sound_meets_its_expectations_once_the_faults_have_healed() {
    let project = Project::new();
    let explore = "waylay explore scenarios/duel.ron --seeds 0..20";

    project
        .run(0, &format!("{explore} --expect"))
        .says("expects:   Happens(Changed(to: 5))")
        .says("left out:  number 2, Below(");
    project.run(1, &format!("{explore} --expect=2")).says("FAILED  Below(");
    project.run(2, &format!("{explore} --expect=3")).says("no expectation 3");
    project.run(2, &format!("{explore} --expect --set expect=[]")).says("nothing to hold");
    project
        .run(2, &format!(r#"{explore} --expect=1 --set 'expect=[Below("lockstep.ticks", 200)]'"#))
        .says("even with no faults");
    project.run(1, &format!("{explore} --expect --set 'expect=[Happens(Changed(to: 6))]'"));
}

fn a_sound_game_is_not_failed_for_a_timeout_or_for_the_order_of_events() {
    let project = Project::new();
    project.write(
        "race.ron",
        r#"(peers: ["ana", "ben", "cy"], duration: "3s", tick_rate: 20, lockstep: (timeout: "1s"),
            game: (properties: [(id: "gold"), (id: "wood")]),
            script: [At("1s", Act("ben", Add("gold", 5))), At("1200ms", Act("cy", Add("wood", 7)))],
            expect: [Happens(Changed(to: 5)), InOrder([Changed(to: 5), Changed(to: 7)])])"#,
    );
    let explore =
        "waylay explore race.ron --seeds 0..60 --faults cut,partition,pause,hold --expect";

    project.run(0, explore).says("expects:   Happens").says("expects:   InOrder");
    let repeats = r#"--set 'script=[Every("1s", [Act("ben", Add("gold", 5)), After("200ms", Act("cy", Add("wood", 7)))])]'"#;
    project
        .run(0, &format!("{explore} {repeats} ").replace("0..60", "0..4"))
        .says("left out:  number 2, InOrder");
}

fn a_check_that_only_measures_is_no_invariant() {
    let project = Project::planted(&[("timed.ron", r#"(peers: ["ana", "ben"])"#)]);
    let explore = "waylay explore timed.ron --seeds 0..3 --set game.is_invariant";

    project.run(2, &format!("{explore}=false")).says("the model has no invariant");
    project.run(0, &format!("{explore}=true"));
}
