//! The reference shooter, which is also the client-server starter, and its planted bugs.

#[path = "../../templates/shooter/src/lib.rs"]
mod game;

use waylay::log::{Record, Sink};
use waylay::prelude::*;

const DUEL: &str = include_str!("../../templates/shooter/scenarios/duel.ron");
const COMINGS: &str = include_str!("../../templates/shooter/scenarios/comings_and_goings.ron");

fn run(text: &str, settings: &[&str], seed: u64, sink: &mut dyn Sink) -> Outcome {
    let mut draft = Draft::parse(text).unwrap();
    settings.iter().for_each(|setting| draft.set(setting).unwrap());
    Scenario::<game::Shooter>::build(&draft).unwrap().run(seed, sink)
}

#[test]
fn each_planted_bug_is_caught_by_its_own_measure_on_every_seed() {
    for (text, bug, measure) in [
        (DUEL, "None", None),
        (COMINGS, "None", None),
        (DUEL, "NoReplay", Some("corrections.per_s")),
        (DUEL, "NoInterpolation", Some("motion.pop_rms")),
        (DUEL, "RewindIgnoresBuffer", Some("hits.disagreement")),
        (COMINGS, "Ghosts", Some("motion.despawn_delay_ms")),
    ] {
        for seed in 0..5 {
            let failed =
                run(text, &[&format!("game.bug={bug}")], seed, &mut ()).verdict_lines(false);

            let is_caught = |measure| failed.iter().any(|line| line.contains(measure));
            assert!(measure.map_or(failed.is_empty(), is_caught), "{bug}: {failed:#?}");
        }
    }
}

#[test]
fn on_a_steady_link_the_figures_are_those_of_its_settings() {
    let steady = ["network.latency=50ms", "network.jitter=0ms", "network.loss=0"];

    let outcome = run(DUEL, &steady, 0, &mut ());

    // Others are a latency and the buffer behind. A shot takes a latency more, and at most a tick.
    let metric = |name| outcome.metric(name).unwrap();
    assert!((metric("motion.visual_delay_ms") - 150.0).abs() < 1.0);
    assert!((200.0..=217.0).contains(&metric("hits.rewind_ms.max")));
    let knockbacks =
        ["corrections.size.p50", "corrections.size.max"].map(|name| metric(name) / 0.25);
    assert_eq!(knockbacks, [1.0, 2.0], "nothing else is mispredicted");
    assert!(metric("hits.victim_moved.max") < 6.0 * 0.217 + 0.5 && metric("hits.covered") > 0.0);
}

#[test]
fn the_errors_that_the_viewer_charts_add_up_to_the_metrics() {
    #[derive(Default)]
    struct Sums(Vec<[f64; 2]>);

    impl Sink for Sums {
        fn record(&mut self, record: &Record) {
            let Record::Errors(_, spans) = record else { return };
            let frames: u64 = spans.iter().map(|span| span.frames).sum();
            let squares =
                spans.iter().fold([0.0; 2], |sum, it| [sum[0] + it.path, sum[1] + it.present]);
            self.0.push(squares.map(|squares| (squares / frames as f64).sqrt()));
        }

        fn wants_timeline(&self) -> bool {
            true
        }
    }

    let (mut shooter, mut avatars) = (Sums::default(), Sums::default());
    let text = r#"(peers: ["cy", "ana", "ben"], network: (preset: lte), game: (avatars: [(id: "hero", owner: "cy")]))"#;
    let outcomes = [
        run(DUEL, &[], 0, &mut shooter),
        Scenario::<waylay::coop::Coop>::parse(text).unwrap().run(0, &mut avatars),
    ];

    for (outcome, Sums(sums)) in outcomes.iter().zip([shooter, avatars]) {
        assert_eq!(sums.len(), 2);
        for (peer, sums) in ["ana", "ben"].into_iter().zip(sums) {
            for (name, sum) in ["error_rms", "present_error_rms"].into_iter().zip(sums) {
                let metric = outcome.metric(&format!("motion.{name}[@{peer}]")).unwrap();
                assert!(metric > 0.0 && (sum - metric).abs() < 1e-9, "{name}: {sum} and {metric}");
            }
        }
    }
    assert_eq!(outcomes[0], run(DUEL, &[], 0, &mut ()));
}
