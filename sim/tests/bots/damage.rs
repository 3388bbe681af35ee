//! Hits in both directions, and health.

use waylay::coop::Coop;
use waylay::picture::{Picture, Viewpoint};
use waylay::prelude::{Model, PeerId, Tick, Time};

use crate::{bot_on, load, play, trio, watch};

/// A dummy at the origin, and Ben's avatar with this motion.
fn range(seconds: u32, motion: &str, obstacles: &str, script: &str, expect: &str) -> String {
    let game = format!(
        r#"avatars: [(id: "hero", owner: "ben", motion: {motion})],
        bots: [(id: "dummy", at: (0, 0))], arena: (obstacles: [{obstacles}])"#
    );
    trio(seconds, &format!("game: ({game}), script: [{script}], expect: [{expect}]"))
}

fn force(decision: &str) -> String {
    format!(r#"At("1s", Act("ana", Force(bot: "dummy", decision: {decision})))"#)
}

fn damage_taken(motion: &str, obstacles: &str, decision: &str) -> f64 {
    play(&range(4, motion, obstacles, &force(decision), "")).metric("bots.damage_taken").unwrap()
}

#[test]
fn a_shot_hits_if_it_strays_by_less_than_the_avatars_radius() {
    // At 10 units, a radius of 0.5 is 2.87 degrees.
    assert_eq!(damage_taken("Still((10, 0))", "", r#"Fire(target: "hero", stray: 2.8)"#), 4.0);
    assert_eq!(damage_taken("Still((10, 0))", "", r#"Fire(target: "hero", stray: -2.9)"#), 0.0);
}

#[test]
fn nothing_hits_through_an_obstacle_or_beyond_its_range() {
    for attack in [r#"Fire(target: "hero")"#, r#"Launch(target: "hero")"#, "Grenade(at: (8, 0))"] {
        assert!(damage_taken("Still((10, 0))", "", attack) > 0.0, "{attack}");
        assert_eq!(damage_taken("Still((10, 0))", "(from: (9, -1), to: (9.2, 1))", attack), 0.0);
        assert_eq!(damage_taken("Still((30, 0))", "", attack), 0.0, "{attack}");
    }
}

#[test]
fn a_player_who_keeps_running_escapes_a_projectile_and_not_a_bullet() {
    let running = "Line(from: (10, -4), velocity: (0, 4))";
    assert_eq!(damage_taken(running, "", r#"Launch(target: "hero")"#), 0.0);
    assert_eq!(damage_taken(running, "", r#"Fire(target: "hero")"#), 4.0);
}

#[test]
fn every_melee_strikes_though_neither_side_has_moved_since_the_last() {
    let melee = r#"Act("ana", Force(bot: "dummy", decision: Melee(target: "hero")))"#;
    let script = format!(r#"At("1s", {melee}), At("2s", {melee}), At("3s", {melee})"#);
    play(&range(4, "Still((0.5, 0))", "", &script, "Count(AvatarHit(with: Melee), 3)"));
}

#[test]
fn the_ground_is_x_and_z_when_y_is_up() {
    let text = range(4, "Still((10, 2, 20))", "", &force("Grenade(at: (10, 20))"), "");
    let damage = |text: &str| play(text).metric("bots.damage_taken");
    assert_eq!(damage(&text), Some(0.0));
    assert_eq!(damage(&text.replace("arena:", "fight: (up: Y), arena:")), Some(20.0));
}

#[test]
fn an_avatar_is_pictured_on_the_ground_where_it_can_be_hit() {
    let text =
        range(1, "Still((10, 2, 20))", "", "", "").replace("arena:", "fight: (up: Y), arena:");
    let (model, mut picture) = (load::<Coop>(&text).model, Picture::default());
    let viewpoint =
        Viewpoint { peer: PeerId(1), time: Time::ZERO, next_tick: Tick(0), recent: &[] };
    watch(&text, [0], |_, run| {
        model.picture(run.world().node(viewpoint.peer).unwrap(), viewpoint, &mut picture);
    });

    let mut bodies = picture.scenes().iter().flat_map(|scene| scene.bodies());
    assert_eq!(bodies.find(|body| &*body.name == "hero").unwrap().at, (10.0, 20.0));
}

#[test]
fn shots_that_were_held_up_for_long_hurt_nobody() {
    let script = |release: &str| {
        let fire = force(r#"Fire(target: "hero")"#);
        format!(
            r#"At("500ms", Act("ana", Force(bot: "dummy", decision: Idle))), {fire},
            At("900ms", Hold(from: "ana", to: "ben")), At("{release}", Release(from: "ana", to: "ben"))"#
        )
    };
    play(&range(4, "Still((10, 0))", "", &script("1500ms"), "Count(AvatarHit, 1)"));
    play(&range(4, "Still((10, 0))", "", &script("2500ms"), "Never(AvatarHit)"));
}

#[test]
fn a_player_cannot_hit_a_bot_behind_an_obstacle() {
    let script =
        r#"At("1s", Act("ben", Shoot(bot: "dummy"))), At("2s", Act("ben", Shoot(at: (-1, 0))))"#;
    play(&range(3, "Still((10, 0))", "", script, "Count(BotHit, 2)"));
    play(&range(3, "Still((10, 0))", "(from: (5, -1), to: (6, 1))", script, "Count(BotMissed, 2)"));
}

#[test]
fn every_hit_counts_once_on_a_link_that_loses_repeats_and_reorders() {
    let text = trio(
        12,
        r#"network: (latency: "60ms", jitter: "55ms", loss: 0.25, duplicate: 0.3),
        game: (bots: [(id: "titan", at: (0, 0))]),
        script: [
            At("1s", Act("ben", Shoot(bot: "titan", damage: 1))),
            At("1100ms", Act("cy", Shoot(bot: "titan", damage: 2))),
            At("2s", Act("ben", HandOver(bot: "titan", to: "ben"))),
            At("2050ms", Act("cy", Shoot(bot: "titan", damage: 4))),
            At("2200ms", Act("ana", Shoot(bot: "titan", damage: 8))),
            At("4s", Act("ben", HandOver(bot: "titan", to: "cy"))),
            At("4100ms", Act("ben", Shoot(bot: "titan", damage: 16))),
            At("6s", Act("ana", HandOver(bot: "titan", to: "ana"))),
        ],
        expect: [Equals("bots.migrations", 3)]"#,
    );
    watch(&text, [11_000], |_, run| {
        assert_eq!([0, 1, 2].map(|peer| bot_on(run, peer).health()), [1000 - 31; 3]);
    });
}

#[test]
fn a_player_who_restarts_keeps_the_damage_of_its_earlier_life() {
    play(&trio(
        10,
        r#"game: (bots: [(id: "dummy", at: (0, 0))]),
        script: [
            At("1s", Act("cy", Shoot(bot: "dummy", damage: 30))),
            At("2s", Crash("cy")),
            At("3s", Rejoin("cy")),
            On(BotAppeared(on: "cy"), Act("cy", Shoot(bot: "dummy", damage: 5))),
        ],
        expect: [Happens(BotAppeared(on: "cy", health: 70)), Equals("bots.health[dummy]", 65)]"#,
    ));
}

#[test]
fn a_death_that_was_never_confirmed_is_declared_again_by_the_next_authority() {
    play(&trio(
        8,
        r#"game: (bots: [(id: "dummy", at: (0, 0))]),
        script: [
            At("1s", Act("cy", Shoot(bot: "dummy", damage: 100))),
            At("1s", Cut(from: "ana")),
            At("1500ms", Crash("ana")),
        ],
        expect: [
            InOrder([BotMigrated(to: "ben"), Made(by: "ben", order: Kill), BotDied]),
            Count(BotDied, 1),
        ]"#,
    ));
}

#[test]
fn a_death_waits_for_no_turn_and_no_queue() {
    play(&trio(
        3,
        r#"game: (bots: [(id: "dummy", at: (0, 0))], moves: (queue: Everyone), turns: (play: Alternating)),
        script: [
            At("500ms", Act("cy", HandOver(bot: "dummy", to: "cy"))),
            At("1s", Act("cy", Shoot(bot: "dummy", damage: 100))),
        ],
        expect: [Within("200ms", BotHit, BotDied), Happens(Made(by: "cy", order: Kill))]"#,
    ));
}

#[test]
fn a_gun_hits_the_nearest_standing_bot_in_range_at_its_rate() {
    play(&trio(
        5,
        r#"game: (
            avatars: [(id: "hero", owner: "ben", motion: Still((0, 0)))],
            bots: [
                (id: "far", kind: "dummy", at: (9, 0)),
                (id: "near", kind: "dummy", at: (0, 5)),
                (id: "beyond", kind: "dummy", at: (-11, 0)),
            ],
            fight: (guns: [(avatar: "hero", damage: 50, every: "700ms", range: 10)])),
        expect: [
            InOrder([BotDied(bot: "near"), BotDied(bot: "far")]),
            Count(BotHit, 4),
            Equals("bots.health[beyond]", 100),
        ]"#,
    ));
}
