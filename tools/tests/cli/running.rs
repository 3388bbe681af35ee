use crate::Project;

#[test]
fn the_exit_status_tells_a_failure_from_a_mistake() {
    let project = Project::new();

    project.waylay("run scenarios/duel.ron").expect(0, "passed, digest");
    project
        .waylay("run scenarios/duel.ron --set network.latency=200ms")
        .expect(1, "FAILED  Below(\"lockstep.stall_ms\", 200): it was");
    project
        .waylay("run scenarios/duel.ron --set network.latncy=200ms")
        .expect(2, "did you mean \"latency\"?");
    project.waylay("run nowhere.ron").expect(2, "cannot read nowhere.ron");
    project.waylay("run").expect(2, "Usage");
}

#[test]
fn json_has_every_fixed_metric_even_where_there_is_nothing_to_measure() {
    let report = Project::new().waylay("run scenarios/duel.ron --json --seed 3").json();

    assert_eq!(
        (&report["passed"], &report["seed"], &report["violations"]),
        (&true.into(), &3.into(), &serde_json::json!([]))
    );
    assert_eq!(report["digest"].as_str().unwrap().len(), 16);
    assert_eq!(
        (&report["metrics"]["moves.committed"], &report["metrics"]["moves.interrupted"]),
        (&1.into(), &0.into())
    );
    for name in ["net.packets_sent", "net.packets_lost", "lockstep.ticks", "lockstep.stall_ms"] {
        assert!(report["metrics"][name].is_number(), "{name}");
    }
}

#[test]
fn a_file_in_a_scenario_is_beside_it_and_one_in_an_override_is_here() {
    let project = Project::new();
    project
        .write("scenarios/traced.ron", r#"(peers: ["a", "b"], network: (trace: "my pings.csv"))"#);
    project.write("scenarios/my pings.csv", "rtt\n60");
    project.write("my pings.csv", "rtt\n20");
    let delay = |more| {
        project.waylay(&format!("run scenarios/traced.ron --json {more}")).json()["metrics"]["net.delay_ms"].clone()
    };

    assert_eq!([delay(""), delay("--set 'network.trace=my pings.csv'")], [30, 10]);
}

#[test]
fn trace_prints_a_link_that_can_be_pasted() {
    let project = Project::new();
    project.write("pings.csv", "t,rtt\n0,40\n1,80\n2,\n3,60");

    let summary = project.waylay("trace pings.csv --json").json();
    let printed = project.waylay("trace pings.csv").expect(0, "round-trip milliseconds").out;

    assert_eq!(
        (&summary["samples"], &summary["loss"], &summary["rtt_median_ms"]),
        (&4.into(), &0.25.into(), &60.0.into())
    );
    project.write(
        "pasted.ron",
        format!("(peers: [\"a\", \"b\"], duration: \"60s\", {})", printed.lines().last().unwrap()),
    );
    let delay =
        project.waylay("run pasted.ron --json").json()["metrics"]["net.delay_ms"].as_f64().unwrap();
    assert!((delay - 30.0).abs() < 0.5, "{delay}");
    assert_eq!(
        project.waylay("trace pings.csv --json --one-way --unit us").json()["rtt_median_ms"],
        0.12
    );
}

#[test]
fn the_wrong_kind_of_file_is_pointed_to_its_command() {
    let project = Project::new();
    project.waylay("run scenarios/duel.ron --log a.waylog").expect(0, "passed");
    project.write("study.ron", r#"Experiment(scenarios: ["scenarios/duel.ron"])"#);

    project.waylay("run scenarios").expect(2, "run them all with `test`");
    project
        .waylay("play a.waylog --as ana --address ben=127.0.0.1:1")
        .expect(2, "`run` plays it again");
    project.waylay("explore study.ron --seeds 0..1").expect(2, "this is an experiment");
    project.waylay("view scenarios/duel.ron").expect(2, "`run --log FILE` writes one");
    project.waylay("view a.waylog").expect(0, "wrote a.html");
}
