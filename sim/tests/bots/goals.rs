//! Goals as each peer acts them out, corrections, and what is never sent.

use std::collections::BTreeSet;

use waylay::bots::Goal;

use crate::{assert_near, bot_on, play, trio, watch};

const WALK: &str =
    r#"At("1s", Act("ana", Force(bot: "dummy", decision: GoTo(to: (30, 0), facing: 90))))"#;

fn walk(seconds: u32, fight: &str, script: &str) -> String {
    let game = format!(r#"(bots: [(id: "dummy", at: (0, 0))], fight: ({fight}))"#);
    trio(seconds, &format!("game: {game}, script: [{WALK}, {script}]"))
}

#[test]
fn a_follower_walks_the_same_way_behind_by_the_link_and_the_delay() {
    watch(&walk(4, "", ""), [3000], |_, run| {
        assert_near(bot_on(run, 0).position().x, 3.0 * 2.0, 1e-5);
        assert_near(bot_on(run, 1).position().x, 3.0 * (2.0 - 0.04 - 0.03), 1e-5);
    });
}

#[test]
fn a_bot_turns_to_its_rotation_when_it_arrives() {
    // It arrives at 11 s, and turns 540 degrees a second, which is 9 on each frame from that one.
    watch(&walk(13, "", ""), [10_900, 11_100, 12_000], |millis, run| {
        let expected = [(10_900, 0.0), (11_100, 63.0), (12_000, 90.0)];
        let (_, facing) = expected.into_iter().find(|&(time, _)| time == millis).unwrap();
        assert_near(bot_on(run, 0).facing(), facing, 0.01);
    });
}

#[test]
fn a_goal_that_comes_late_is_caught_up_with_and_without_a_jump() {
    let script = r#"At("500ms", Act("ana", Force(bot: "dummy", decision: Idle))),
        At("990ms", Cut(from: "ana", to: "ben")), At("1400ms", Heal)"#;
    let mut last = 0.0;
    watch(&walk(4, "", script), (20..=60).map(|step| step * 50), |millis, run| {
        let shown = bot_on(run, 1).position().x;
        assert!(shown - last < 1.1, "it jumped from {last} to {shown} at {millis}");
        last = shown;
    });
    assert_near(last, 3.0 * (2.0 - 0.07), 1e-3);
}

#[test]
fn corrections_keep_a_peer_with_a_fast_clock_in_step() {
    let error = |correct_every: &str| {
        let mut error = 0.0;
        let text = walk(10, correct_every, r#"At("0s", ClockDrift("ben", -20000))"#);
        watch(&text, [9500], |_, run| {
            error = (bot_on(run, 0).position() - bot_on(run, 1).position()).x
        });
        error - 3.0 * 0.07
    };
    // Left alone for 8.5 s, a clock that is 2% slow is 0.17 s behind, at 3 units a second.
    assert_near(error(r#"correct_every: "60s""#), 0.51, 0.06);
    assert!(error(r#"correct_every: "1s""#) < 0.35);
}

#[test]
fn a_melee_is_aimed_anew_at_a_victim_who_runs() {
    let outcome = play(&trio(
        6,
        r#"game: (
            avatars: [(id: "hero", owner: "ben", motion: Waypoints(points: [(8, 0), (8, 6)], speed: 4, ends: Stop))],
            bots: [(id: "dummy", at: (0, 0))]),
        script: [At("500ms", Act("ana", Force(bot: "dummy", decision: Melee(target: "hero"))))],
        expect: [Count(AvatarHit(on: "ben", with: Melee), 1)]"#,
    ));
    assert_eq!(outcome.metric("bots.decisions"), Some(1.0));
    assert!(outcome.metric("bots.corrections") >= Some(2.0));
}

fn brawl(kinds: &str) -> String {
    let game = format!(
        r#"avatars: [(id: "hero", owner: "ben", motion: Circle(radius: 6, period: "9s"))],
        bots: [(id: "leaper", at: (9, 0))], fight: (kinds: [(id: "leaper", {kinds})])"#
    );
    trio(20, &format!("game: ({game})"))
}

#[test]
fn derived_behaviour_and_cosmetic_choices_cost_no_bytes() {
    let bytes = |kinds| play(&brawl(kinds)).metric("net.bytes_sent");
    assert_eq!(bytes("derived: [], animations: 1"), bytes("animations: 1000"));
}

#[test]
fn each_peer_rolls_when_fast_and_picks_its_own_animations() {
    let (mut rolled, mut disagreements) = (BTreeSet::new(), 0);
    watch(&brawl("animations: 1000"), (1..200).map(|step| step * 100), |_, run| {
        for peer in 0..3 {
            let bot = bot_on(run, peer);
            assert_eq!(bot.shows("roll"), bot.velocity().length() > 7.0);
            rolled.extend(bot.shows("roll").then_some(peer));
        }
        disagreements += u32::from(bot_on(run, 1).animation() != bot_on(run, 2).animation());
    });
    assert_eq!(rolled.len(), 3);
    assert!(disagreements > 150, "{disagreements}");
}

#[test]
fn the_built_in_brain_uses_every_goal_and_changes_it_within_its_patience() {
    let text = trio(
        90,
        r#"game: (
            avatars: [(id: "hero", owner: "ben", motion: Circle(radius: 2, period: "9s"))],
            bots: [(id: "grunt", at: (9, 0))],
            arena: (
                obstacles: [(from: (4, -2), to: (5, 2))],
                paths: [(id: "round", points: [(-4, -4), (3, -4), (3, 4), (-4, 4)], closed: true)],
                cover: [(id: "wall", at: (6, 0))]))"#,
    );
    let (mut kinds, mut last, mut since) = (Vec::new(), Goal::Idle, 0);
    watch(&text, (1..360).map(|thought| thought * 250), |millis, run| {
        let goal = bot_on(run, 0).goal();
        let at = bot_on(run, 1).position();
        assert!(!((4.1..4.9).contains(&at.x) && at.y.abs() < 1.9), "in the wall at {millis}");
        // A melee or a lap that is over may be begun again.
        if goal != last || matches!(goal, Goal::Melee(_) | Goal::FollowPath(_)) {
            (last, since) = (goal, millis);
        }
        assert!(millis - since < 2000, "{goal:?} since {since}");
        if !kinds.contains(&std::mem::discriminant(&goal)) {
            kinds.push(std::mem::discriminant(&goal));
        }
    });
    assert_eq!(kinds.len(), 6);
}

#[test]
fn a_forced_goal_is_kept_until_it_is_reached() {
    let script = r#"At("1s", Act("cy", Force(bot: "leaper", decision: GoTo(to: (9, 20)))))"#;
    // The authority's own order falls on a frame on which it thinks.
    for (kind, by) in [("", "cy"), (r#"patience: "0s", habits: (go_to: 1)"#, "ana")] {
        let script = script.replace("cy", by);
        let text = brawl(kind).replace("game:", &format!("script: [{script}], game:"));
        watch(&text, [1500, 3500, 4500], |_, run| {
            assert!(matches!(bot_on(run, 0).goal(), Goal::GoTo { to, .. } if to.y == 20.0));
        });
    }
}

#[test]
fn packets_that_are_doubled_and_overtaken_are_not_answered_without_end() {
    let outcome = play(&trio(
        5,
        r#"network: (latency: "20ms", jitter: "10ms"), max_events: 100000,
        game: (bots: [(id: "grunt", at: (3, 3))]),
        script: [At("2s", Hold), At("2s", SetLink(duplicate: 0.7)), At("3s", Release)]"#,
    ));
    // Ten repeats a second to each of two followers, answered twice, at under 80 bytes each.
    assert!(outcome.metric("net.bytes_per_s.bots").unwrap() < 10.0 * 2.0 * 3.0 * 80.0);
}

#[test]
fn a_long_buffer_hides_all_of_the_jitter() {
    let outcome = play(&trio(
        20,
        r#"network: (preset: Lte, loss: 0),
        game: (
            avatars: [(id: "hero", owner: "ana", motion: Circle(radius: 5))],
            bots: [(id: "a", at: (3, 3)), (id: "b", at: (-3, 3)), (id: "c", at: (3, -3))],
            fight: (delay: "200ms", within: "300ms"),
        )"#,
    ));
    // A bot walks 0.003 in a millisecond, and this link's delay varies by 15.
    let error = outcome.metric("bots.error_within").unwrap();
    assert!(error < 0.003, "{error}");
}
