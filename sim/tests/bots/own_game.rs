//! Bots in a user's own model, with a user's own brain.

use waylay::log::Record;
use waylay::prelude::Outcome;

use crate::load;
use crate::raid::Raid;

/// The outcome of ten seconds of one sentry among these peers, and its decisions with their times.
fn patrol(peers: &str) -> (Outcome, Vec<String>) {
    let text = format!(
        r#"(duration: "10s", peers: [{peers}], game: (bots: [(id: "sentry", at: (0, 0))]))"#
    );
    let mut records = Vec::new();
    let outcome = load::<Raid>(&text).run(3, &mut records);
    assert!(outcome.passed(), "{:#?}", outcome.verdict_lines(false));
    let decision = |record| match record {
        Record::Event(event) if event.name() == "BotDecided" => {
            Some(format!("{} {}", event.time, event.text))
        }
        _ => None,
    };
    (outcome, records.into_iter().filter_map(decision).collect())
}

#[test]
fn the_same_brain_decides_the_same_alone_where_nothing_is_sent() {
    let (alone, decided_alone) = patrol(r#""ana""#);
    let (together, decided_together) = patrol(r#""ana", "ben", "cy""#);

    // From 0.25 s, a shot and a walk of three units each second.
    assert_eq!(decided_alone.len(), 20);
    assert_eq!(decided_alone, decided_together);
    assert_eq!(alone.metric("net.packets_sent"), Some(0.0));
    assert!(alone.metric("bots.damage_taken") > Some(0.0));
    assert_eq!(alone.metric("bots.damage_taken"), together.metric("bots.damage_taken"));
    assert!(together.metric("bots.error_within").unwrap() < 0.01);
}

#[test]
fn a_decision_that_names_nothing_fails_the_run_and_says_what() {
    let text = r#"(peers: ["ana"], game: (bots: [(id: "sentry", at: (0, 0))], bug: Babbles))"#;
    let outcome = load::<Raid>(text).run(0, &mut ());
    assert!(outcome.violations[0].message.contains("TakeCover(CoverId(7))"), "{outcome:?}");
}
