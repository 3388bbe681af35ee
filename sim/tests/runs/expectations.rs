use crate::common::{TallyModel, load};

/// Whether `expectation` holds of a run in which a adds 1 at 1 s, b adds 2 at 2 s, and a adds 3
/// at 5 s. Each is confirmed 67 ms later.
fn holds(expectation: &str) -> bool {
    let script =
        r#"At("1s", Act("a", Add(1))), At("2s", Act("b", Add(2))), At("5s", Act("a", Add(3)))"#;
    load::<TallyModel>(&format!(
        r#"(peers: ["a", "b"], script: [{script}], expect: [{expectation}])"#
    ))
    .run(0, &mut ())
    .passed()
}

#[test]
fn each_kind_of_expectation_can_hold_and_can_fail() {
    for (held, failed) in [
        ("Happens(Added(by: \"b\", total: 3))", "Happens(Added(by: \"b\", total: 4))"),
        ("Never(Added(amount: 4))", "Never(Added)"),
        ("Count(Added(by: \"a\"), 2)", "Count(Added, 2)"),
        ("AtLeast(Added, 3)", "AtLeast(Added, 4)"),
        ("AtMost(Added, 3)", "AtMost(Added, 2)"),
        (
            "InOrder([Added(by: \"a\"), Added(by: \"b\"), Added(by: \"a\")])",
            "InOrder([Added(amount: 2), Added(amount: 1)])",
        ),
        ("Within(\"1.1s\", Added)", "Within(\"1s\", Added)"),
        ("Within(\"70ms\", Script, Added)", "Within(\"60ms\", Script, Added)"),
        (
            "Within(\"1s\", Script(action: Act(\"b\", Add)), Added)",
            "Within(\"2s\", Added(by: \"a\"), Added(by: \"b\"))",
        ),
        ("Below(\"tally.additions\", 3.5)", "Below(\"tally.additions\", 3)"),
        ("Above(\"tally.additions\", 2)", "Above(\"tally.additions\", 3)"),
        ("Between(\"tally.additions\", 3, 4)", "Between(\"tally.additions\", 4, 5)"),
        ("Equals(\"lockstep.stall_ms[a]\", 0)", "Equals(\"tally.additions\", 0)"),
    ] {
        assert!(holds(held), "{held}");
        assert!(!holds(failed), "{failed}");
    }
}

#[test]
fn an_expectation_that_had_nothing_to_judge_fails() {
    assert!(!holds("Within(\"1s\", PeerLeft, PeerJoined)"));

    let quiet = load::<TallyModel>(
        r#"(peers: ["a"], expect: [Below("lockstep.input_latency_ms.max", 1000)])"#,
    );
    let verdict = &quiet.run(0, &mut ()).verdicts[0];
    assert_eq!((verdict.held, verdict.found.as_str()), (false, "it has no samples"));
}

#[test]
fn an_expectation_that_cannot_fail_is_refused() {
    let text = r#"(peers: ["a"], expect: [AtLeast(Added, 0)])"#;

    let problem = waylay::run::Scenario::<TallyModel>::parse(text).err().unwrap();

    assert!(problem.message().contains("cannot fail"), "{problem}");
}

#[test]
fn a_verdict_has_the_time_of_the_event_that_it_speaks_of() {
    let scenario = load::<TallyModel>(
        r#"(peers: ["a"], script: [At("2s", Heal), At("3s", Heal), At("7s", Release)], expect: [
            Never(Script), Within("1s", Script(action: Heal), Script(action: Release)), Happens(Added)])"#,
    );

    let times =
        Vec::from_iter(scenario.run(0, &mut ()).verdicts.iter().map(|verdict| verdict.time));

    let two_seconds = Some(waylay::kernel::Time::from_secs(2));
    assert_eq!(times, [two_seconds, two_seconds, None]);
}

#[test]
fn a_figure_is_not_rounded_to_the_other_side_of_its_limit() {
    let found = |expectation: &str| {
        let text = format!(r#"(peers: ["a", "b"], duration: "7s", expect: [{expectation}])"#);
        let outcome = load::<TallyModel>(&text).run(0, &mut ());
        (outcome.metric("net.bytes_per_s").unwrap(), outcome.verdicts[0].found.clone())
    };
    let (exact, rounded) = found(r#"Above("net.bytes_per_s", 0)"#);
    assert_eq!(rounded, format!("it was {exact:.0}"));

    let (_, found) = found(&format!(r#"Equals("net.bytes_per_s", {exact:.0})"#));

    assert!(exact.fract() != 0.0);
    assert_eq!(found, format!("it was {exact}"));
}

#[test]
fn a_misspelt_peer_fails_the_run_though_its_field_has_no_declared_names() {
    let broken = |peers: &str, by: &str| {
        let scenario = load::<TallyModel>(&format!(
            r#"(peers: ["ana", {peers}], duration: "1s", script: [At("0s", Act("ana", Add(1)))],
                expect: [Never(Added(by: "{by}"))])"#
        ));
        Vec::from_iter(scenario.run(0, &mut ()).violations.into_iter().map(|it| it.message))
    };

    assert_eq!(
        broken(r#""ben""#, "anna"),
        [
            r#"Added(by: "anna") misses Added(by: "ana", amount: 1, total: 1): no peer is called "anna"; did you mean "ana"?"#
        ]
    );
    assert_eq!(broken(r#""ben""#, "Ana").len(), 1);
    assert_eq!(broken(r#""anna""#, "anna"), [""; 0]);
    assert_eq!(broken(r#""ben""#, "nobody"), [""; 0]);
    assert_eq!(broken(r#""ben""#, "benn"), [""; 0], "it would hold of ben too");
}
