//! What a scenario may say of bots, and what it is told when it is wrong.

use waylay::coop::Coop;
use waylay::prelude::Scenario;

use crate::{bot_on, play, trio, watch};

#[track_caller]
fn assert_refused(rest: &str, complaint: &str) {
    let problem = Scenario::<Coop>::parse(&trio(1, rest)).err().expect("it is refused").to_string();
    assert!(problem.contains(complaint) && problem.contains("-->"), "{problem}");
}

#[test]
fn a_wrong_game_is_refused_at_its_line() {
    let wall = "obstacles: [(from: (0, 0), to: (2, 2))]";
    for (game, complaint) in [
        (r#"bots: [(id: "a", kind: "titen", at: (0, 0))]"#, r#"did you mean "titan"?"#),
        (r#"bots: [(id: "a")]"#, "`at`"),
        (r#"bots: [(id: "a", at: (0, 0), facng: 9)]"#, "facing"),
        (r#"bots: [(id: "a", at: (1e300, 0))]"#, "a coordinate is from"),
        (r#"bots: [(id: "a", at: (0, 0)), (id: "a", at: (1, 1))]"#, "already a bot called"),
        (&format!(r#"bots: [(id: "a", at: (1, 1))], arena: ({wall})"#), "in an obstacle"),
        (&format!(r#"arena: ({wall}, cover: [(id: "c", at: (2, 2))])"#), "in an obstacle"),
        (r#"arena: (paths: [(id: "p", points: [(0, 0)])])"#, "a path has 2 to"),
        (r#"arena: (spawners: [(id: "n", at: (0, 0), count: 0)])"#, "`count` is from 1"),
        (
            r#"arena: (spawners: [(id: "n", at: (0, 0), count: 9000), (id: "m", at: (0, 0), count: 9000)])"#,
            "at most 10000 bots",
        ),
        (r#"fight: (kinds: [(id: "k", speed: 0)])"#, "`speed` is from"),
        (r#"fight: (kinds: [(id: "k", health: 0)])"#, "`health` is from 1"),
        (r#"fight: (kinds: [(id: "k", weapon: (fuse: "1s"))])"#, "fuse"),
        (r#"fight: (think: "0s")"#, "`think` is from 1ms"),
        (r#"fight: (precision: 0)"#, "`precision` is from"),
        (r#"fight: (sync: Positions(smoothing: Trail, send: (rate: 9)))"#, "has no rate"),
        (r#"fight: (sync: Positions(send: (rate: 90)))"#, "cannot be sent more often"),
        (r#"fight: (authority: Nearst)"#, "Nearest"),
        (r#"fight: (guns: [(avatar: "hero")])"#, "no avatar is called"),
    ] {
        assert_refused(&format!("game: ({game})"), complaint);
    }
}

#[test]
fn a_wrong_action_or_pattern_is_refused_at_its_line() {
    let game = r#"game: (bots: [(id: "titan", at: (0, 0))]), lockstep: (observers: ["cy"])"#;
    for (action, complaint) in [
        (r#"Shoot(bot: "titen")"#, r#"did you mean "titan"?"#),
        ("Shoot", "either a `bot` or an `at`"),
        ("Shoot(at: (1, 1))", "no avatar to shoot from"),
        (r#"Force(bot: "titan", decision: Action(name: "raor"))"#, "roar"),
        (r#"Force(bot: "titan", decision: TakeCover(cover: "x"))"#, "no cover point is called"),
        (r#"Force(bot: "titan", decision: Goto)"#, "`to`"),
        (r#"HandOver(bot: "titan", to: "cy")"#, "does not play"),
        (r#"Spawn(spawner: "nest")"#, "no spawner is called"),
    ] {
        assert_refused(&format!(r#"{game}, script: [At("0s", Act("ana", {action}))]"#), complaint);
    }
    assert_refused(&format!(r#"{game}, expect: [Never(BotDied(bot: "titen"))]"#), "titan");
    assert_refused(&format!(r#"{game}, expect: [Never(BotDecided(decision: Mele))]"#), "Melee");
}

#[test]
fn a_kind_takes_what_it_leaves_out_from_the_one_that_it_is_like() {
    let game = r#"(bots: [(id: "boss", at: (0, 0))],
        fight: (kinds: [(id: "titan", speed: 5), (id: "boss", like: "titan", melee: (damage: 99))]))"#;
    watch(&trio(1, &format!("game: {game}")), [0], |_, run| {
        let kind = bot_on(run, 0).kind();
        assert_eq!(
            (kind.health, kind.speed, kind.melee.damage, kind.melee.range),
            (1000, 5.0, 99, 3.0)
        );
    });
}

#[test]
fn a_game_without_bots_has_the_fixed_metrics_at_zero() {
    let outcome = play(&trio(1, ""));
    assert_eq!(
        ["bots.decisions", "bots.migrations"].map(|name| outcome.metric(name)),
        [Some(0.0); 2]
    );
}

#[test]
fn the_extremes_of_every_setting_run_to_the_end() {
    for (tick_rate, kind, fight) in [
        (
            1,
            "speed: 0.001, sprint: 0.001, turn_rate: 0, radius: 0",
            r#"think: "1s", precision: 1000, within: "0s""#,
        ),
        (
            1000,
            "speed: 1e7, sprint: 1e7, sight: 1e7, radius: 1e7",
            r#"think: "1ms", precision: 0.0001, blend: "0s""#,
        ),
        (
            60,
            r#"patience: "0s", habits: (), weapon: (rate: 1e7, range: 0)"#,
            r#"delay: "1s", correct_every: "0s""#,
        ),
    ] {
        let outcome = play(&trio(
            4,
            &format!(
                r#"tick_rate: {tick_rate}, game: (
                    avatars: [(id: "a", owner: "ben", motion: Still((0, 0))), (id: "b", owner: "cy", motion: Still((1e14, 5)))],
                    bots: [(id: "grunt", at: (0, 0)), (id: "far", at: (-1e7, 1e7))],
                    fight: (kinds: [(id: "grunt", {kind})], authority: Nearest, {fight}))"#
            ),
        ));
        assert!(outcome.metric("bots.decisions") > Some(0.0), "{kind}");
    }
}

#[test]
fn no_action_on_a_bot_is_lost_without_a_word() {
    play(&trio(
        3,
        r#"game: (arena: (spawners: [(id: "nest", kind: "dummy", at: (0, 0))])),
        script: [
            At("500ms", Act("ana", Force(bot: "nest#1", decision: Idle))),
            At("1s", [Join("cy"), Act("cy", Spawn(spawner: "nest"))]),
        ],
        expect: [InOrder([BotNotForced(bot: "nest#1"), StateTransferred(on: "cy"), BotSpawned])]"#,
    ));
}
