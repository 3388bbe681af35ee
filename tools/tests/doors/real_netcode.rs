//! The renet example. `.ci/guides` runs it under each command.

use waylay::log::{Reader, Writer};
use waylay::prelude::*;
use waylay::run::{Replay, replay};

use crate::chat::Chat;

const SCENARIOS: [&str; 2] = [
    include_str!("../../examples/renet/scenarios/bad_day.ron"),
    include_str!("../../examples/renet/scenarios/restarts.ron"),
];

#[test]
fn renet_keeps_its_promises_under_faults_on_many_seeds() {
    for text in SCENARIOS {
        let scenario = Scenario::<Chat>::parse(text).unwrap();
        for seed in 0..20 {
            let outcome = scenario.run(seed, &mut ());
            assert!(outcome.passed(), "seed {seed}: {:?}", outcome.verdict_lines(false));
        }
    }
}

/// Each of renet's hash maps has an order of its own, even within one process.
#[test]
fn renet_sends_the_same_packets_every_time() {
    for text in SCENARIOS {
        let mut log = Writer::new(Vec::new());
        Scenario::<Chat>::parse(text).unwrap().run(1, &mut log);
        let log = log.finish().unwrap();

        for _ in 0..5 {
            let found = replay::<Chat>(Reader::new(&log[..]).unwrap()).unwrap();
            assert!(matches!(found, Replay::Verified { compared } if compared > 1000), "{found:?}");
        }
    }
}

#[test]
fn a_line_on_a_clean_link_takes_the_latency_and_waits_for_a_frame() {
    let scenario = r#"(peers: ["server", "ana"], tick_rate: 100, network: (latency: "45ms"),
        script: [At("1s", Act("ana", Say("hello")))])"#;

    let metrics = Scenario::<Chat>::parse(scenario).unwrap().run(0, &mut ()).metrics;

    assert_eq!(metrics["chat.delivered"], Some(2.0));
    assert_eq!(metrics["chat.delay_ms.mean"], Some(50.0));
}
