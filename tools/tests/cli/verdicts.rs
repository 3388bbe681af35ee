//! Scenarios that could pass with nothing checked, and what a user is told of each.

use crate::{DUEL, Project};

fn run(name: &str, flags: &str) -> crate::common::Ran {
    let path = format!("{}/tests/cli/verdicts/{name}.ron", env!("CARGO_MANIFEST_DIR"));
    Project::new().waylay(&format!("run {} {flags}", shlex::try_quote(&path).unwrap()))
}

#[test]
fn nothing_happens_on_a_peer_that_has_crashed() {
    run("on-a-crashed-peer", "").expect(1, r#"on: "cy")): it never happened"#);
}

#[test]
fn a_name_deep_in_a_pattern_is_refused_at_its_line() {
    run("misspelt-name", "").expect(2, r#"did you mean "hero"?"#).says("misspelt-name.ron:10:");
}

#[test]
fn a_preset_that_is_set_wins_over_the_files_latency() {
    let ran = run("preset-overruled", "--set network.preset=satellite --json");

    // Its packets keep their order, which adds a little to the preset's 300 ms.
    let delay = ran.json()["metrics"]["net.delay_ms"].as_f64().unwrap();
    assert!(ran.status == Some(1) && (295.0..315.0).contains(&delay), "{delay}");
}

#[test]
fn a_fault_after_the_end_fails_the_run() {
    run("step-after-the-end", "").expect(1, r#"Crash("cy") was not done: the run ended first"#);
}

#[test]
fn join_in_place_of_rejoin_is_refused() {
    run("crash-then-join", "").expect(2, r#"write Rejoin("cy")"#);
}

#[test]
fn losses_between_bursts_need_an_overall_loss() {
    run("background-loss", "").expect(2, "`background_loss` has no effect");
}

#[test]
fn a_trigger_that_never_fires_is_reported_by_test_in_every_form() {
    let project = Project::new();
    project.write("scenarios/duel.ron", DUEL.replace("script: [", "script: [On(Desync, Cut), "));
    let note = "Cut was not done: its event never happened";

    project.waylay("test scenarios --update --junit one.xml").expect(0, note);
    let on_seeds = "test scenarios --seeds 0..3 --set expect=[]";
    project.waylay(on_seeds).expect(0, &format!("on 3 of 3 seeds, {note}"));

    assert!(project.text("one.xml").contains(&format!("<system-out>note    {note}")));
    let report = project.waylay(&format!("{on_seeds} --json")).json();
    assert_eq!(report["scenarios"][0]["notes"][note], 3);
}

#[test]
fn what_has_no_effect_in_any_run_is_noted_by_every_command_that_makes_many() {
    let project = Project::new();
    let script = "script: [On(Desync, Cut), On(Changed, Act(\"ben\", Add(\"gold\", 1))), ";
    let network = "links: [(between: [\"ana\", \"ben\"], loss: 0.01)], loss: 0.02";
    project.write("duel.ron", DUEL.replace("script: [", script).replace("loss: 0.02", network));
    let vary = "--vary lockstep.input_delay=4,5";

    for command in [
        "test".to_owned(),
        format!("sweep {vary} -o a.csv"),
        format!("tune {vary} --minimize lockstep.stall_ms"),
        "explore --faults spike".to_owned(),
    ] {
        let ran =
            project.run(0, &format!("waylay {command} duel.ron --seeds 0..2 --set expect=[]"));
        ran.says("Cut was not done: its event never happened").says("network.loss: no effect");
        assert!(!format!("{}{}", ran.out, ran.err).contains("1)) was not done"), "{command}");
    }
}
