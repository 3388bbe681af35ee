//! A user's own game can use the move pipeline, the whiteboard, smoothing and bots.

use waylay::moves::SideId;
use waylay::prelude::*;

use crate::siege::{Brawl, Peer, Siege, walk};

const ANA: PeerId = PeerId(0);
const BEN: PeerId = PeerId(1);

/// Runs three peers until `time`, shows ben to `look`, and then holds the run to `rest`.
fn play(rest: &str, time: Time, look: impl Fn(&Peer)) {
    let text = format!(
        r#"(peers: ["ana", "ben", "cy"], duration: "8s",
            network: (latency: "30ms", jitter: "10ms", loss: 0.02), {rest})"#
    );
    let scenario = Scenario::<Siege>::parse(&text).unwrap_or_else(|problem| panic!("{problem}"));
    let mut story = Story::default();
    let mut run = scenario.start(0, &mut story);
    run.advance_to(time);
    look(run.world().node(BEN).unwrap());
    assert!(run.finish().passed(), "{story}");
}

#[test]
fn the_pipeline_gives_a_plot_to_one_of_two_who_claim_it_at_once() {
    let scenario = r#"
        script: [
            At("1s", [Act("ana", Plan(plot: 2)), Act("ben", Plan(plot: 2))]),
            At("2s", [Act("ana", CommitAll), Act("ben", CommitAll)]),
        ],
        expect: [Count(Built(plot: 2), 1), Count(Refused(plot: 2), 1)]"#;

    play(scenario, Time::from_secs(3), |ben| {
        let plots = ben.lockstep.state().unwrap().plots.0;
        assert_eq!(plots.map(|owner| owner != 0), [false, false, true, false]);
    });
}

#[test]
fn an_ally_sees_which_plans_are_left_and_which_have_become_invalid() {
    let scenario = r#"
        script: [
            At("1s", [Act("ana", Plan(plot: 0)), Act("ana", Plan(plot: 1)), Act("ana", Plan(plot: 3))]),
            At("2s", [Act("cy", Plan(plot: 1)), Act("cy", CommitAll)]),
            At("3s", Act("ana", CommitAll)),
        ],
        expect: [
            InOrder([
                Judged(plot: 1, is_valid: true, on: "ana"),
                Built(by: "cy", plot: 1),
                Judged(plot: 1, is_valid: false, on: "ana"),
                Built(by: "ana", plot: 0),
            ]),
            Count(Built, 2),
        ]"#;

    play(scenario, Time::from_secs(5), |ben| {
        let anas = ben.plans.queue(SideId(0)).unwrap().iter();
        let anas = anas.map(|plan| (plan.action.plot, plan.status.turns().is_some()));
        assert_eq!(Vec::from_iter(anas), [(1, false), (3, true)]);
    });
}

#[test]
fn a_hero_is_shown_on_its_path_a_little_late() {
    let now = Time::from_secs(5);

    play("", now, |ben| {
        let (shown, truth) = (ben.heroes.poses[ANA.index()].unwrap().position, walk(ANA, now));
        // The buffer's 100 ms, the link's 30 ms and a frame come to 0.29 units.
        assert!((0.2..0.4).contains(&(truth.x - shown.x)), "{shown:?}");
        assert!((truth.y - shown.y).abs() < 0.01);
    });
}

#[test]
fn a_bot_outlives_its_authority_and_is_then_killed() {
    let scenario = r#"
        game: (bots: [(id: "grunt", at: (6, 3))]),
        script: [
            At("1s", Crash("ana")),
            At("5s", Act("cy", Shoot(bot: "grunt", damage: 1000))),
        ],
        expect: [
            InOrder([
                BotDecided(on: "ana"),
                BotMigrated(bot: "grunt", from: "ana", to: "ben"),
                BotDied(bot: "grunt"),
            ]),
        ]"#;

    play(scenario, Time::from_secs(4), |ben| assert_eq!(ben.bots.iter().count(), 1));
}

#[test]
fn a_closure_is_a_brain() {
    let text = r#"(peers: ["ana", "ben"], duration: "4s", game: (bots: [(id: "grunt", at: (6, 3))]),
        expect: [Happens(BotFollowed(decision: Melee, on: "ben")), Never(BotDecided(decision: Target))])"#;

    let own = Scenario::<Brawl>::parse(text).unwrap().run(0, &mut ());
    let usual = Scenario::<Siege>::parse(text).unwrap().run(0, &mut ());

    assert!(own.passed(), "{:?}", own.verdict_lines(false));
    assert!(!usual.verdicts[1].held, "the usual brain picks a target first");
}
