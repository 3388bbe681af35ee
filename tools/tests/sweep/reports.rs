//! Summaries, and the gate.

use crate::rig::{column, project};

tests![
    a_summary_has_means_intervals_percentiles_and_paired_differences,
    a_report_is_the_summary_that_the_sweep_gave_in_either_format,
    a_partial_file_is_summarised_as_far_as_it_goes,
    the_gate_fails_on_what_is_worse_beyond_noise_and_on_nothing_else,
    the_gate_matches_settings_by_value_and_lists_them_if_none_match,
    a_wider_path_wipes_out_no_narrower_one,
    a_path_that_changes_nothing_is_named,
    a_varied_preset_replaces_the_files_latency_and_not_one_that_is_set,
    the_gate_fails_on_any_metric_that_has_lost_its_samples,
    an_axis_that_can_have_no_effect_is_refused_and_one_that_switches_a_feature_off_is_not,
];

const SWEEP: &str = "waylay sweep rig.ron --vary game.x=0,1.5 --metrics rig.*";

fn a_summary_has_means_intervals_percentiles_and_paired_differences() {
    let project = project();
    let summary = project.run(0, &format!("{SWEEP} --seeds 1..101 -o a.csv --json")).json();
    let error = &summary["settings"][1]["metrics"]["rig.error"];

    // The errors are 2.25 more than 1 to 100, whose deviation is 29.0115. Student's t is 1.9842.
    assert_eq!(
        [&error["mean"], &error["p5"], &error["p95"], &error["max"]],
        [52.75, 7.25, 97.25, 102.25]
    );
    assert!((error["ci95"].as_f64().unwrap() - 1.9842 * 2.90115).abs() < 1e-3);
    assert_eq!([&error["difference"]["mean"], &error["difference"]["ci95"]], [2.25, 0.0]);
    project.run(0, "waylay report a.csv --against 1").says("-2.25 ± 0");
}

fn a_report_is_the_summary_that_the_sweep_gave_in_either_format() {
    let project = project();
    for (name, json) in [("a.csv", ""), ("b.csv", "--json"), ("c.jsonl", "--json")] {
        let settings = "--seeds 0..20 --set game.panics=[3] --set game.wobble=0.1";
        let swept = project.run(1, &format!("{SWEEP} {settings} -o {name} {json}"));

        assert_eq!(project.run(1, &format!("waylay report {name} {json}")).out, swept.out);
    }
}

fn a_partial_file_is_summarised_as_far_as_it_goes() {
    let project = project();
    let fewer = project.run(0, &format!("{SWEEP} --seeds 0..5 -o fewer.csv"));
    project.run(0, &format!("{SWEEP} --seeds 0..9 -o a.csv"));
    project.write("a.csv", &project.text("a.csv")[..project.text("fewer.csv").len() + 30]);

    assert_eq!(project.run(0, "waylay report a.csv").out, fewer.out);
}

fn the_gate_fails_on_what_is_worse_beyond_noise_and_on_nothing_else() {
    let project = project();
    for (name, settings) in [
        ("base", "--seeds 0..14"),
        ("worse", "--seeds 0..14 --set game.y=1"),
        ("noisy", "--seeds 0..14 --set game.wobble=4"),
        ("later", "--seeds 100..114"),
        ("failing", "--seeds 0..14 --set game.panics=[3]"),
    ] {
        project.run(i32::from(name == "failing"), &format!("{SWEEP} {settings} -o {name}.csv"));
    }
    let gate = |status, arguments| project.run(status, &format!("waylay report {arguments}"));

    gate(0, "base.csv --baseline base.csv").says("nothing is worse");
    // The errors spread over 14, so only pairing can show that each has risen by 1.
    gate(1, "worse.csv --baseline base.csv").says("WORSE    rig.error");
    gate(0, "worse.csv --baseline base.csv --tolerance 20% --metrics rig.error");
    gate(1, "base.csv --baseline worse.csv").says("better   rig.error").says("CHANGED  rig.score");
    gate(0, "base.csv --baseline worse.csv --lower rig.score");
    gate(1, "base.csv --baseline worse.csv --higher rig.score");
    gate(0, "noisy.csv --baseline base.csv --tolerance 0 --metrics rig.error");
    assert_eq!(
        gate(1, "later.csv --baseline base.csv --json").json()["baseline"]["changes"][0]["paired"],
        false
    );
    gate(1, "failing.csv --baseline base.csv").says("failed runs");
    project.run(1, "waylay sweep rig.ron --seeds 0..9 --vary game.x=0,7 --set game.only_at_x=7 --set game.panics=[3] -o wider.csv");
    gate(1, "wider.csv --baseline base.csv --waive-missing seeds,settings")
        .says("failed runs  game.x=7");
    project.run(0, "waylay sweep rig.ron --seeds 0..9 --vary game.y=1,2 -o unlike.csv");
    gate(2, "unlike.csv --baseline base.csv").says("nothing to compare");
}

fn the_gate_matches_settings_by_value_and_lists_them_if_none_match() {
    let project = project();
    for (name, settings) in [
        ("base", "--vary game.x=0,0.1"),
        ("worse", "--vary game.x=0,0.10 --set game.y=1"),
        ("other", "--vary game.x=7"),
        ("names", "--vary game.label=ab,AB"),
        ("swapped", "--vary game.label=AB,ab"),
    ] {
        project.run(0, &format!("waylay sweep rig.ron --seeds 0..3 {settings} -o {name}.csv"));
    }
    let gate = |status, files| project.run(status, &format!("waylay report --json {files}"));

    assert_eq!(gate(1, "worse.csv --baseline base.csv").json()["baseline"]["compared"], 2);
    assert_eq!(gate(0, "names.csv --baseline swapped.csv").json()["baseline"]["compared"], 2);
    gate(2, "other.csv --baseline base.csv")
        .says("It has game.x=0 (3 runs), game.x=0.1 (3 runs). other.csv has game.x=7 (3 runs)");
}

fn a_wider_path_wipes_out_no_narrower_one() {
    let project = project();
    let wider = "--vary 'game=(y:10),(y:20)'";
    let sweep = |name, narrower| {
        let line = format!("waylay sweep rig.ron --seeds 0..1 {narrower} {wider} -o {name} --json");
        (project.run(0, &line).json(), column(&project, name, "rig.score"))
    };

    assert_eq!(sweep("a.csv", "--vary game.x=1,2").1, ["11", "21", "12", "22"]);
    let (summary, scores) = sweep("b.csv", "--set game.x=3");
    assert_eq!(scores, ["13", "23"]);
    let again = summary["settings"][1]["reproduce"].as_str().unwrap();
    assert_eq!(project.run(0, &format!("{again} --json")).json()["metrics"]["rig.score"], 23.0);

    let goal = "--maximize rig.score -o best.ron";
    project.run(0, &format!("waylay tune rig.ron --vary game.x=1,2 {wider} {goal}"));
    assert_eq!(project.run(0, "waylay run best.ron --json").json()["metrics"]["rig.score"], 22.0);
}

fn the_gate_fails_on_any_metric_that_has_lost_its_samples() {
    let project = project();
    let sweep = "waylay sweep rig.ron --seeds 0..3 --metrics rig.score --set game.x=77.25";
    project.run(0, &format!("{sweep} -o base.csv"));
    project.write("blank.csv", project.text("base.csv").replace(",77.25,", ",,"));

    project.run(1, "waylay report blank.csv --baseline base.csv").says("WORSE  rig.score");
}

fn a_varied_preset_replaces_the_files_latency_and_not_one_that_is_set() {
    let project = project();
    project
        .write("two.ron", r#"(peers: ["ana", "ben"], duration: "1s", network: (latency: "40ms"))"#);
    let study = "two.ron --seeds 0..1 --vary network.preset=lan,dsl";
    let delays = |set: &str, name: &str| {
        project.run(0, &format!("waylay sweep {study} {set} -o {name}"));
        let delays = column(&project, name, "net.delay_ms");
        Vec::from_iter(
            delays.iter().map(|delay| (delay.parse::<f64>().unwrap() / 4.0).round() * 4.0),
        )
    };

    project
        .run(2, &format!("waylay sweep {study} --set network.preset=lte -o a.csv"))
        .says("both set and varied");
    // To the nearest 4 ms, of the presets' 3 and 25.
    assert_eq!(delays("", "dropped.csv"), [4.0, 24.0]);
    assert_eq!(delays("--set network.latency=40ms", "kept.csv"), [40.0, 40.0]);
}

fn a_path_that_changes_nothing_is_named() {
    let project = project();
    let swept = project.run(0, &format!("{SWEEP} --vary game.label=a,b --seeds 0..3 -o a.csv"));

    swept.says("game.label changed nothing");
    let summary = project.run(0, "waylay report a.csv --json").json();
    assert_eq!(summary["inert"], serde_json::json!(["game.label"]));
}

fn an_axis_that_can_have_no_effect_is_refused_and_one_that_switches_a_feature_off_is_not() {
    let project = project();
    project.write("rtt.csv", "time,rtt_ms\n0,40\n1,41\n2,45\n3,40\n4,42\n");
    project.write("two.ron", r#"(peers: ["ana", "ben"], duration: "200ms")"#);
    project.write("bursty.ron", r#"(extends: "two.ron", network: (loss: 0.1, burst: 3))"#);
    for (status, study) in [
        (2, "two.ron --vary network.burst=2,4"),
        (2, "two.ron --vary network.queue=10ms,20ms"),
        (2, "two.ron --set network.trace=rtt.csv --vary network.latency=10ms,20ms"),
        (2, r#"two.ron --set 'network.links=[(latency: "5ms")]' --vary network.latency=10ms,20ms"#),
        (2, "two.ron --set network.loss=0 --vary network.burst=2,4"),
        (0, "bursty.ron --vary network.loss=0,0.2"),
        (0, "two.ron --vary network.loss=0,0.2 --vary network.burst=2,4"),
        (0, "two.ron --vary network.jitter=0ms,5ms --set network.correlation=0.5"),
    ] {
        for command in ["sweep --dry-run", "tune --minimize net.delay_ms"] {
            let ran = project.run(status, &format!("waylay {command} {study} --seeds 0..1"));

            assert_eq!(ran.err.contains("no effect"), status == 2, "{study}: {}", ran.err);
        }
    }
}
