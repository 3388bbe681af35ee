//! What peers report, against arithmetic. No packet is sent: each peer reports a formula of the time.

mod checksums;
mod hits;
mod lives;
mod motion;

use std::sync::Arc;

use waylay::prelude::*;

use crate::common::load;

/// What a peer reports every 10 ms, given its name and its uptime in milliseconds.
type Play = Arc<dyn Fn(&str, i64, &mut Context<'_>) + Send + Sync>;

#[derive(Clone)]
struct Reporter(Play);

impl Node for Reporter {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, _: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.0(&cx.name(cx.me()), cx.uptime().as_micros() / 1000, cx);
        cx.wake_after(Time::from_millis(10));
        Ok(())
    }
}

impl Model for Reporter {
    const NAME: &'static str = "reporter";

    type Node = Reporter;
    type Action = ();

    fn load(_: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Reporter, Problem> {
        Ok(Reporter(Arc::new(|_, _, _| {})))
    }

    fn node(&self, _: &Identity) -> Reporter {
        self.clone()
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.metrics.gauge("hits.denied");
    }
}

fn scenario(fields: &str) -> String {
    format!(r#"(peers: ["server", "ana", "ben"], {fields})"#)
}

fn run(
    fields: &str,
    play: impl Fn(&str, i64, &mut Context<'_>) + Send + Sync + 'static,
) -> Outcome {
    let mut scenario = load::<Reporter>(&scenario(fields));
    scenario.model = Reporter(Arc::new(play));
    scenario.run(0, &mut ())
}

/// Along `x`, at 5 units a second.
fn walk(millis: i64) -> [f64; 2] {
    [millis as f64 * 0.005, 0.0]
}

#[track_caller]
fn assert_metrics(outcome: &Outcome, expected: &[(&str, f64)]) {
    assert!(outcome.passed(), "{:#?}", outcome.verdict_lines(false));
    for &(name, expected) in expected {
        let found = outcome.metric(name).unwrap_or_else(|| panic!("{name} has no value"));
        assert!(
            (found - expected).abs() < 1e-5 * expected.abs().max(1.0),
            "{name} is {found}, not {expected}"
        );
    }
}

#[track_caller]
fn assert_says(outcome: &Outcome, words: &str) {
    let lines = outcome.verdict_lines(false).join("\n");
    assert!(lines.contains(words), "no {words:?} in\n{lines}");
}

#[test]
fn bytes_are_counted_where_they_arrive() {
    let send = |me: &str, _, cx: &mut Context<'_>| match me {
        "ana" => cx.send(PeerId(2), &[0; 68]),
        "ben" => cx.send(PeerId(2), &[0; 500]),
        _ => {}
    };
    // A packet is 100 bytes with its header. Those of the last second, or two, are still on their way.
    let direct = run(r#"network: (latency: "1s")"#, send);
    let relayed = run(r#"network: (latency: "1s", relay: "server")"#, send);

    let name = |peer| format!("net.received_bytes_per_s[{peer}]");
    let [server, ana, ben] = ["server", "ana", "ben"].map(name);
    assert_metrics(&direct, &[(&server, 0.0), (&ana, 0.0), (&ben, 9000.0)]);
    assert_metrics(&relayed, &[(&server, 9000.0), (&ana, 0.0), (&ben, 8000.0)]);
}

#[test]
fn a_metric_of_the_models_own_is_not_overwritten() {
    let outcome = run("", |_, _, cx| {
        cx.count("hits.denied", 1.0);
        cx.truth("hero", [0, 0]);
    });

    assert_says(&outcome, r#"metrics.declared at 10s: the model has "hits.denied""#);
}

#[test]
fn a_name_that_no_report_could_give_is_refused_as_the_scenario_loads() {
    let problem = |name: &str| {
        let text = scenario(&format!(r#"expect: [Below("{name}", 1)]"#));
        Scenario::<Reporter>::parse(&text).err().map(|problem| problem.to_line())
    };

    for name in ["motion.error_rms[hero@ana]", "motion.pop_p99[@ben]", "hits.rewind_ms.max[ana]"] {
        assert_eq!(problem(name), None);
    }
    assert!(problem("motion.eror_rms").unwrap().contains(r#"did you mean "motion.error_rms"?"#));
    assert!(problem("motion.error_rms[hero@anna]").is_some());
    assert!(problem("hits.disagreement[anna]").unwrap().contains("hits.disagreement[ana]"));
}

#[test]
fn an_expectation_of_what_was_never_reported_fails() {
    let expect = r#"expect: [Below("motion.error_rms[heor]", 1), Equals("hits.unclaimed", 0)]"#;
    let silent = run(expect, |_, _, _| {});
    let moving = run(expect, |me, now, cx| match me {
        "server" => cx.truth("hero", walk(now)),
        _ => cx.shown("hero", walk(now)),
    });

    assert!(silent.verdicts.iter().chain(&moving.verdicts).all(|verdict| !verdict.held));
    assert_says(&silent, "no peer reported what it is measured from");
    assert_says(&moving, r#"did you mean "motion.error_rms[hero]"?"#);
    assert_says(&run(r#"motion: (warm_up: "1s")"#, |_, _, _| {}), "`motion` has no effect");
}
