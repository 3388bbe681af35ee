use waylay::kernel::Time;
use waylay::log::Outcome;
use waylay::run::Scenario;
use waylay::scenario::Draft;

use crate::common::{TallyModel, load, play};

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
fn a_paused_player_acts_when_it_resumes() {
    let (_, events) = play(
        r#"(peers: ["a", "b", "c"], script: [
            At("1s", [Pause("b"), Act("b", Add(1)), After("500ms", Resume("b"))])])"#,
    );

    assert_eq!(millis(events.like("Script(action: Act")), [1500]);
}

fn outcome_of(script: &str) -> Outcome {
    load::<TallyModel>(&format!(r#"(peers: ["a", "b", "c"], script: [{script}])"#)).run(0, &mut ())
}

#[test]
fn a_step_with_a_time_that_is_never_done_fails_the_run() {
    let crash = r#"At("1s", Crash("c")),"#;
    for (before, step, why) in [
        ("", r#"At("15s", Crash("c"))"#, "the run ended first"),
        ("", r#"At("10s", Crash("c"))"#, "the run ended first"),
        ("", r#"At("9s", After("2s", Cut))"#, "the run ended first"),
        ("", r#"Every("11s", Act("a", Add(1)))"#, "the run ended first"),
        (crash, r#"At("2s", Act("c", Add(2)))"#, "its peer was not running in time"),
        (crash, r#"At("2s", Crash("c"))"#, "its peer was not running in time"),
        (crash, r#"At("2s", Leave("c"))"#, "its peer was not running in time"),
        (crash, r#"At("2s", Pause("c"))"#, "its peer was not running in time"),
        (r#"At("1s", Pause("c")),"#, r#"At("2s", Act("c", Add(2)))"#, "still paused at the end"),
        (crash, r#"At("2s", Resume("c"))"#, "its peer was not paused"),
        (r#"At("1s", Pause("c")),"#, r#"At("2s", Rejoin("c"))"#, "running, with no link cut"),
        (r#"At("1s", Hold),"#, r#"At("2s", Heal)"#, "none of its links was cut"),
        (r#"At("1s", Cut(from: "a")),"#, r#"At("2s", Heal(from: "b"))"#, "links was cut"),
        (r#"At("1s", Cut),"#, r#"At("2s", Release)"#, "none of its links was held"),
        (r#"At("2s", Cut),"#, r#"At("1s", Heal)"#, "none of its links was cut"),
        (r#"At("2s", Pause("c")),"#, r#"At("1s", Resume("c"))"#, "its peer was not paused"),
        (r#"At("2s", Crash("c")),"#, r#"At("1s", Rejoin("c"))"#, "running, with no link cut"),
        (r#"At("1s", Cut), At("2s", Heal),"#, r#"At("3s", Heal)"#, "none of its links was cut"),
        (r#"At("1s", Cut),"#, r#"At("2s", Disconnect("c"))"#, "its links were cut already"),
        (r#"At("1s", Hold),"#, r#"At("2s", Hold(to: "c"))"#, "its links were held already"),
        (r#"At("1s", Pause("c")),"#, r#"At("2s", Pause("c"))"#, "its peer was paused already"),
        // With 4 ticks of input delay, a command takes at least 66 ms.
        ("", r#"At("9.95s", Act("a", Add(1)))"#, "before its command was applied"),
        // The others' answer takes a round trip of 40 ms.
        ("", r#"At("9.99s", Leave("c"))"#, "its peer never exited"),
        (crash, r#"At("2s", Slow("c", "50ms"))"#, "its peer was not running in time"),
        (crash, r#"At("2s", ClockJump("c", "5s"))"#, "its peer was not running in time"),
        (crash, r#"At("2s", Drop(from: "c", packets: 3))"#, "no link between running peers"),
        (crash, r#"At("2s", Drop(to: "c", packets: 3))"#, "no link between running peers"),
        (crash, r#"At("2s", SetLink(peer: "c", loss: 0.5))"#, "no link between running peers"),
        (
            r#"At("1s", Crash("c")), At("5s", Rejoin("c")),"#,
            r#"At("2s", Spike(peer: "c", extra: "1s", lasts: "1s"))"#,
            "no link between running peers",
        ),
        (r#"At("1s", Cut),"#, r#"At("2s", Drop(packets: 3))"#, "it met no packet"),
        ("", r#"At("1s", [SetLink(to: "c", loss: 0.5), SetLink(loss: 0.1)])"#, "the same instant"),
        ("", r#"At("1s", SetLink(loss: 0.5)), At("1s", SetLink(preset: lan))"#, "the same instant"),
        ("", r#"At("1s", [Cut, Heal])"#, "the same instant"),
        ("", r#"At("1s", [Pause("c"), Resume("c")])"#, "the same instant"),
    ] {
        let violations = outcome_of(&format!("{before} {step}")).violations;

        let [violation] = violations.as_slice() else { panic!("{step}: {violations:?}") };
        assert_eq!(violation.invariant, "script.done");
        assert!(violation.message.ends_with(why), "{step}: {}", violation.message);
    }
}

#[test]
fn a_step_whose_effect_is_late_or_partial_is_done() {
    for script in [
        r#"At("9.5s", Act("a", Add(1))), At("9s", Leave("c"))"#,
        r#"At("1s", Crash("c")), At("2s", [Slow("c", "20ms"), Drop(from: "c", packets: 1)]), At("5s", Rejoin("c"))"#,
        r#"At("0s", [ClockOffset("c", "1s"), SetLink(peer: "c", loss: 0.1)]), At("2s", Join("c"))"#,
        r#"At("0s", Drop(from: "a", to: "b", packets: 1))"#,
        r#"At("1s", [SetLink(loss: 0.1), SetLink(to: "c", loss: 0.2), SetLink(jitter: "5ms")])"#,
        r#"At("1s", [Cut, Act("a", Add(1)), Heal])"#,
        r#"At("1s", Cut), At("2s", [Reconnect("a"), Heal])"#,
        r#"At("1s", Hold), At("1.1s", [Release, Hold]), At("1.2s", Release)"#,
        r#"At("1s", Slow("c", "30ms")), At("2s", Slow("c", "0s"))"#,
    ] {
        let outcome = outcome_of(script);
        assert_eq!(outcome.verdict_lines(false), [""; 0], "{script}");
    }
}

#[test]
fn a_command_in_a_game_that_the_script_has_stalled_is_remarked_on() {
    let outcome = outcome_of(r#"At("1s", Cut), At("2s", Act("a", Add(1)))"#);

    assert!(outcome.passed());
    let is_it = |remark: &String| remark.ends_with("before its command was applied");
    assert!(outcome.remarks.iter().any(is_it), "{:?}", outcome.remarks);
}

#[test]
fn a_step_with_nothing_in_it_is_refused_unless_an_override_empties_it() {
    for (action, path, empty) in [
        ("Drop(packets: {})", ".packets", ["3", "0"]),
        (r#"Spike(extra: {}, lasts: "1s")"#, ".extra", [r#""1s""#, r#""0s""#]),
        (r#"Spike(extra: "1s", lasts: {})"#, ".lasts", [r#""1s""#, r#""0s""#]),
        (r#"SetLink(peer: "a", loss: {})"#, ".loss", ["0.1", "None"]),
        ("Disconnect({})", ".0", [r#"["a"]"#, "[]"]),
        (r#"Slow("a", {})"#, ".1", [r#""1s""#, r#""0s""#]),
        (r#"ClockJump("a", {})"#, ".1", [r#""1s""#, r#""0s""#]),
        (r#"ClockDrift("a", {})"#, ".1", ["5", "0"]),
        ("{}", "", ["Cut", "[]"]),
    ] {
        let [mut full, written] = empty.map(|value| {
            let action = action.replace("{}", value);
            Draft::parse(&format!(r#"(peers: ["a", "b"], script: [At("1s", {action})])"#)).unwrap()
        });
        full.set(&format!("script.0.1{path}={}", empty[1])).unwrap();

        let refusal = Scenario::<TallyModel>::build(&written).err().expect(action).to_string();
        assert!(refusal.contains(" has no ") && refusal.contains('^'), "{refusal}");
        let header = Scenario::<TallyModel>::build(&full).expect(action).header(0);
        assert!(Scenario::<TallyModel>::of_log(&header).is_ok(), "{action}");
    }
}

#[test]
fn a_drop_of_zero_calls_off_an_earlier_one() {
    let lost = |fault: &str, repair: &str| {
        outcome_of(&format!(r#"At("1s", {fault}), At("1.5s", {repair})"#))
            .metric("net.packets_lost")
    };

    assert_eq!(lost("Drop(packets: 100000)", "Drop(packets: 0)"), lost("Cut", "Heal"));
}

#[test]
fn a_step_that_is_not_done_makes_no_event() {
    let scenario = load::<TallyModel>(
        r#"(peers: ["a", "b", "c"], script: [At("1s", Crash("c")), At("2s", Crash("c"))],
            expect: [Count(Script(action: Crash("c")), 1)])"#,
    );

    assert!(scenario.run(0, &mut ()).verdicts[0].held);
}

#[test]
fn a_trigger_that_never_fires_and_the_repair_of_its_fault_are_remarked_on() {
    let outcome = outcome_of(r#"On(Desync, Cut), At("5s", Heal), Every("4s", Act("a", Add(1)))"#);

    assert!(outcome.passed());
    let remarks = [
        "Cut was not done: its event never happened",
        "Heal was not done: none of its links was cut",
    ];
    assert_eq!(outcome.remarks, remarks);
}

#[test]
fn a_crash_before_a_peers_first_join_is_refused_and_one_after_it_is_not() {
    let loads = |script: &str| {
        let text = format!(r#"(peers: ["a", "b", "c"], script: [{script}])"#);
        Scenario::<TallyModel>::parse(&text).map(drop).map_err(|problem| problem.to_line())
    };
    for script in [
        r#"At("1s", Crash("c")), At("6s", Join("c"))"#,
        r#"At("6s", Join("c")), At("1s", Leave("c"))"#,
        r#"At("1s", [Crash("c"), Join("c")])"#,
        r#"On(Added, [Crash("c"), After("1s", Join("c"))])"#,
    ] {
        assert!(loads(script).unwrap_err().contains(r#"write Rejoin("c")"#), "{script}");
    }
    assert_eq!(loads(r#"At("1s", Join("c")), At("3s", Crash("c")), At("6s", Join("c"))"#), Ok(()));
}

#[test]
fn a_smaller_drop_does_not_call_off_a_larger_one() {
    let outcome = outcome_of(r#"At("1s", [Drop(from: "a", packets: 5), Drop(packets: 1)])"#);

    // Five on each of a's two links, and one on each of the other four.
    assert_eq!(outcome.metric("net.packets_lost"), Some(14.0));
}

#[test]
fn a_strict_event_happens_on_a_peer_when_that_peer_confirms_it() {
    let (_, events) = play(
        r#"(peers: ["a", "b", "far", "dead"], lockstep: (input_delay: 30),
            network: (links: [(to: "far", latency: "800ms")]),
            script: [
                At("1s", Crash("dead")), At("6s", Act("a", Add(1))),
                On(Added(amount: 1, on: "far"), [Spike(extra: "1us", lasts: "1us"), Act("b", Add(2))]),
            ],
            expect: [
                Never(Added(on: "dead")), Count(Added, 2), Count(Added(amount: 1, on: "a"), 1),
                Count(Added(amount: 1, on: "b"), 1), Count(Added(amount: 1, on: "far"), 1),
            ])"#,
    );

    let on_far = events.like("Script(action: Spike")[0].time;
    // The input is given at 6 s, and takes 800 ms to reach far.
    assert!(on_far >= Time::from_millis(6800) && events.like("Added")[0].time < on_far);
    assert_eq!(events.like("Script(action: Act(\"b\"")[0].time, on_far);
}

#[test]
fn a_peer_that_takes_over_a_state_has_not_seen_the_events_before_it() {
    play(
        r#"(peers: ["a", "b", "late"], script: [Every("4s", Act("a", Add(1))), At("5s", Join("late"))],
            expect: [Never(Added(total: 1, on: "late")), Happens(Added(total: 2, on: "late"))])"#,
    );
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
