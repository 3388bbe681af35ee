//! What peers report, against arithmetic. No packet is sent: each peer reports a formula of the time.

mod checksums;
mod hits;
mod lives;
mod motion;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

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
fn reports_in_any_order_give_figures_that_add_up() {
    let script = r#"duration: "12s", motion: (warm_up: "0s"),
        script: [At("4s", Crash("ana")), At("5s", Rejoin("ana")), At("6s", Pause("ben")), At("9s", Resume("ben"))]"#;
    for seed in 0..40 {
        let shown = Arc::new(AtomicU32::new(0));
        let counted = shown.clone();
        let outcome = run(script, move |_, now, cx| {
            let luck = &mut Stream::keyed(seed, "reports", [now as u64, cx.me().0.into()]);
            for _ in 0..luck.below(1 + seed as u32 % 8) {
                let name = ["a", "b", "c@d", "e[f]"][luck.below(4) as usize];
                let at =
                    [(); 3].map(|()| libm::exp10(luck.between(-9.0, 14.0)) * (seed % 3) as f64);
                let (shot, target) = (luck.below(5).into(), luck.chance(0.7).then_some(name));
                let rewind = Some(Time::from_millis(i64::from(luck.below(40_000)) - 1000));
                match luck.below(40) {
                    0 => cx.teleport(name),
                    1 => cx.despawn(name),
                    2 => cx.correction(name, [0, 0], at),
                    3 => cx.claim(HitClaim { shot, target, line: None }),
                    4 => cx.verdict(HitVerdict {
                        by: PeerId(1),
                        shot,
                        target,
                        rewind,
                        is_covered: Some(true),
                    }),
                    5..15 => cx.truth(name, at),
                    _ => {
                        counted.fetch_add(1, Ordering::Relaxed);
                        cx.shown(name, at);
                    }
                }
            }
        });

        let metric = |name: &str| outcome.metric(&format!("motion.{name}")).unwrap_or(0.0);
        let counted = metric("frames") + metric("teleport_frames") + metric("ghost_frames");
        assert!(
            counted <= shown.load(Ordering::Relaxed).into() && (counted > 0.0 || seed % 8 == 0)
        );
        let by_observer = ["server", "ana", "ben"].map(|peer| metric(&format!("frames[@{peer}]")));
        assert_eq!(metric("frames"), by_observer.iter().sum::<f64>());
        assert!(metric("error_rms") <= metric("error_max") * (1.0 + 1e-9));
    }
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
