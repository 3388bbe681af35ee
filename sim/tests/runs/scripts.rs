use waylay::kernel::Time;

use crate::common::play;

fn millis(events: Vec<&waylay::log::LoggedEvent>) -> Vec<i64> {
    events.iter().map(|event| event.time.as_micros() / 1000).collect()
}

#[test]
fn a_trigger_fires_once_and_a_strict_event_counts_once() {
    let (_, events) = play(
        r#"(peers: ["a", "b", "c"], script: [Every("2s", Act("a", Add(1))), On(Added(by: "a"), Act("b", Add(10)))],
            expect: [Count(Added(by: "a"), 4), Count(Added(by: "b"), 1), Equals("tally.additions", 5)])"#,
    );

    assert_eq!(millis(events.like("Script(action: Act(\"a\"")), [2000, 4000, 6000, 8000]);
}

#[test]
fn a_triggered_action_waits_until_its_peer_has_seen_the_event_and_a_fault_does_not() {
    let (_, events) = play(
        r#"(peers: ["a", "b", "far"], lockstep: (input_delay: 30), network: (links: [(to: "far", latency: "800ms")]),
            script: [At("1s", Act("a", Add(1))), On(Added(by: "a"), [ClockJump("far", "1s"), Act("far", Add(2))])])"#,
    );

    let first_confirmed = events.like("Added(by: \"a\"")[0].time;
    assert_eq!(events.like("Script(action: ClockJump")[0].time, first_confirmed);
    assert!(
        events.like("Script(action: Act(\"far\"")[0].time
            > first_confirmed + Time::from_millis(100)
    );
}

#[test]
fn a_paused_player_acts_when_it_resumes_and_a_crashed_one_is_remarked_on() {
    let (outcome, events) = play(
        r#"(peers: ["a", "b", "c"], script: [
            At("1s", [Pause("b"), Act("b", Add(1)), After("500ms", Resume("b"))]),
            At("3s", [Crash("c"), Act("c", Add(2))]), At("1m", Heal), On(Desync, Cut)])"#,
    );

    assert_eq!(millis(events.like("Script(action: Act")), [1500]);
    let remarks = [
        "Act(\"c\", Add(2)) was not done: its peer was not running in time",
        "Heal was not done: the run ended first",
        "Cut was not done: its event never happened",
    ];
    assert_eq!(outcome.remarks, remarks);
}

#[test]
fn a_fault_at_time_zero_catches_the_very_first_packets() {
    play(
        r#"(peers: ["a", "b"], duration: "1s", script: [At("0s", Cut)], expect: [Equals("net.packets_delivered", 0)])"#,
    );
}

#[test]
fn events_of_another_type_count_once_and_keep_their_places() {
    let (_, events) = play(
        r#"(peers: ["a", "b"], expect: [Count(Said(bytes: 2), 2)],
            script: [At("1s", [Act("a", Say("hi")), Act("a", Add(1)), Act("a", Say("ho"))])])"#,
    );

    let strict = events.0.iter().filter(|event| event.tick.is_some());
    assert_eq!(Vec::from_iter(strict.map(|event| event.name())), ["Said", "Added", "Said"]);
}
