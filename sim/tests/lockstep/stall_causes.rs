//! Who is named for the stalls, and an input delay that is changed in mid-game.

use waylay::coop::Coop;
use waylay::prelude::*;

fn run(settings: &str) -> Outcome {
    let text = format!(r#"(duration: "20s", peers: ["ana", "ben", "cy", "di"], {settings})"#);
    let outcome = Scenario::<Coop>::parse(&text).unwrap().run(1, &mut ());
    assert!(outcome.passed(), "{:?}", outcome.violations);
    outcome
}

fn caused(outcome: &Outcome) -> [f64; 4] {
    ["ana", "ben", "cy", "di"]
        .map(|peer| outcome.metric(&format!("lockstep.stall_caused_ms[{peer}]")).unwrap())
}

#[test]
fn the_peer_with_the_bad_link_or_machine_is_named_though_all_stall() {
    for relay in ["None", r#""ana""#, r#""server""#] {
        for (links, script) in [
            (r#"[(peer: "cy", latency: "150ms")]"#, "[]"),
            (r#"[(peer: "cy", loss: 0.2, burst: 10)]"#, "[]"),
            ("[]", r#"[At("5s", Pause("cy")), At("6s", Resume("cy"))]"#),
            ("[]", r#"[At("0s", Slow("cy", "200ms"))]"#),
        ] {
            let outcome =
                run(&format!("network: (relay: {relay}, links: {links}), script: {script}"));

            assert!(outcome.metric("lockstep.stall_ms[di]") > Some(500.0));
            assert!(
                outcome.remarks.iter().any(|it| it.ends_with("waiting for cy")),
                "{relay} {links} {script}: {:?}",
                caused(&outcome)
            );
        }
    }
}

#[test]
fn a_relay_that_pauses_names_itself() {
    let outcome = run(
        r#"network: (relay: "server"), script: [At("5s", Pause("server")), At("6s", Resume("server"))]"#,
    );

    assert!(outcome.remarks[0].ends_with("waiting for server"), "{:?}", outcome.remarks);
}

#[test]
fn the_causes_add_up_to_the_stalls_and_equal_links_name_nobody() {
    let outcome = run(r#"network: (latency: "90ms", jitter: "20ms")"#);
    let (total, stalls) =
        (caused(&outcome).iter().sum::<f64>(), 4.0 * outcome.metric("lockstep.stall_ms").unwrap());

    assert!(stalls > 10_000.0 && (total / stalls - 1.0).abs() < 0.01, "{total} of {stalls}");
    assert_eq!(outcome.remarks, [""; 0]);
}

#[test]
fn a_crash_is_counted_and_needs_no_note() {
    let outcome = run(r#"script: [At("5s", Crash("cy"))]"#);

    // Three players each wait out a timeout of 2 s, and an election.
    assert!((5800.0..7000.0).contains(&caused(&outcome)[2]), "{:?}", caused(&outcome));
    assert_eq!(outcome.remarks, [""; 0]);
}

#[test]
fn a_command_takes_the_input_delay_that_its_player_has_then() {
    for ticks in [3, 12] {
        let outcome = run(&format!(
            r#"game: (properties: [(id: "gold")]), lockstep: (input_delay: 6),
            script: [At("1s", InputDelay("ben", {ticks})), At("2s", Act("ben", Add("gold", 1)))],
            expect: [Happens(InputDelayChanged(on: "ben", ticks: {ticks})), Equals("lockstep.stall_ms", 0)]"#
        ));

        let latency = outcome.metric("lockstep.input_latency_ms.max").unwrap();
        assert!((latency - f64::from(ticks) * 1000.0 / 60.0).abs() < 0.1, "{latency}");
    }
}
