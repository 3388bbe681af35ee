//! Bots whose positions are streamed on change, beside goal sync.

use waylay::coop::Coop;
use waylay::run::Scenario;

use crate::{assert_near, bot_on, play, trio, watch};

#[test]
fn goal_sync_is_more_exact_than_any_stream_that_has_as_many_bytes() {
    let figures = |sync: &str| {
        let game = format!(
            r#"game: (avatars: [(id: "hero", owner: "ben", motion: Circle(radius: 5, period: "8s"))],
                bots: [(id: "a", kind: "grunt", at: (0, 0)), (id: "b", kind: "grunt", at: (4, 4))],
                fight: (within: "150ms", {sync}))"#
        );
        let outcome = play(&trio(15, &game));
        let metric = |name| outcome.metric(name).unwrap();
        let lane = ["net.bytes_per_s.bots", "net.bytes_per_s.bot_positions"];
        (metric("bots.error_within"), metric(lane[usize::from(sync.contains("Positions"))]))
    };
    let (error, bytes) = figures(r#"delay: "100ms""#);
    // Each of two bots goes to each of two followers.
    let budget = bytes / 4.0;
    for smoothing in ["Hermite()", "Threshold(receiver: Hermite())", "Trail()"] {
        let sync = format!("sync: Positions(smoothing: {smoothing}, send: (budget: {budget}))");
        let (its_error, its_bytes) = figures(&sync);
        assert!(its_bytes > 0.9 * bytes, "{smoothing} had {its_bytes} of {bytes}");
        assert!(its_error > 2.0 * error, "{smoothing}: {its_error} against {error}");
    }
}

#[test]
fn a_joiner_is_sent_a_bot_that_has_come_to_rest() {
    for smoothing in ["Threshold", "Trail"] {
        let rest = format!(
            r#"game: (bots: [(id: "dummy", at: (0, 0))],
                fight: (sync: Positions(smoothing: {smoothing}(heartbeat: "10s")))),
            script: [At("0s", Act("ana", Force(bot: "dummy", decision: GoTo(to: (3, 0))))),
                At("3s", Join("cy"))]"#
        );
        watch(&trio(5, &rest), [4000], |_, run| {
            assert_near(bot_on(run, 2).position().x, bot_on(run, 0).position().x, 0.06);
            assert!(bot_on(run, 0).position().x > 2.0);
        });
    }
}

#[test]
fn a_streams_setting_that_would_have_no_effect_is_refused() {
    let game = r#"game: (bots: [(id: "dummy", at: (0, 0))],
        fight: (sync: Positions(smoothing: Trail(chain: "1s"))))"#;
    let problem = Scenario::<Coop>::parse(&trio(1, game)).err().unwrap();
    assert!(problem.message().starts_with("`chain` has no effect"), "{problem}");
}
