//! The measures of "the same fight", on fights simple enough to work out by hand.

use crate::{assert_near, play, trio};

/// Ana sends a dummy down a straight line at 3 units a second, from the start to the end.
fn straight(fight: &str) -> String {
    let script = r#"At("0s", Act("ana", Force(bot: "dummy", decision: GoTo(to: (900, 0)))))"#;
    trio(
        20,
        &format!(
            r#"game: (bots: [(id: "dummy", at: (0, 0))], fight: ({fight})), script: [{script}]"#
        ),
    )
}

#[test]
fn a_steady_lag_is_all_of_the_present_error_and_none_of_the_error_within_the_delay() {
    let outcome = play(&straight(""));
    let metric = |name| outcome.metric(name).unwrap();
    assert_near(metric("bots.position_error"), 3.0 * 0.07, 0.002);
    assert_near(metric("bots.position_error_max"), 3.0 * 0.07, 0.002);
    assert_near(metric("bots.visual_delay_ms"), 70.0, 0.6);
    assert_near(metric("bots.error_within"), 0.0, 0.002);
}

#[test]
fn lag_beyond_the_allowed_delay_is_error() {
    let outcome = play(&straight(r#"delay: "160ms", within: "75ms""#));
    assert_near(outcome.metric("bots.error_within").unwrap(), 3.0 * (0.2 - 0.075), 0.003);
}

#[test]
fn bytes_are_for_each_bot_and_follower_with_headers() {
    let outcome = play(&straight(""));
    let all = outcome.metric("net.bytes_per_s.bots").unwrap();
    assert_near(outcome.metric("bots.bytes_per_bot").unwrap(), all / 2.0, 0.1);
    // Ten statements of the goal in 20 s, each acknowledged, with a header of 32 bytes each way.
    assert!((32.0..64.0).contains(&(all / 2.0)), "{all}");
}

#[test]
fn agreement_is_the_share_of_frames_on_which_nobody_is_behind() {
    let outcome = play(&trio(
        10,
        r#"game: (
            avatars: [(id: "hero", owner: "ben", motion: Still((0, 9)))],
            bots: [(id: "dummy", at: (0, 0))], arena: (cover: [(id: "rock", at: (1, 0))]),
            fight: (delay: "450ms")),
        script: [
            At("1s", Act("ana", Force(bot: "dummy", decision: Target(avatar: "hero")))),
            At("4s", Act("ana", Force(bot: "dummy", decision: TakeCover(cover: "rock")))),
            At("6s", Act("ana", Force(bot: "dummy", decision: Idle))),
        ]"#,
    ));
    // Followers show each change half a second late, to the frame.
    assert_near(outcome.metric("bots.target_agreement").unwrap(), 1.0 - 0.5 / 10.0, 0.003);
    assert_near(outcome.metric("bots.goal_agreement").unwrap(), 1.0 - 1.0 / 10.0, 0.003);
    assert_near(outcome.metric("bots.cover_agreement").unwrap(), 1.5 / 2.5, 0.01);
}

#[test]
fn rotation_error_is_the_angle_between_what_peers_show() {
    let outcome = play(&trio(
        10,
        r#"game: (bots: [(id: "dummy", at: (0, 0), facing: 345)], fight: (delay: "950ms", kinds: [(id: "dummy", turn_rate: 9000)])),
        script: [At("1s", Act("ana", Force(bot: "dummy", decision: GoTo(to: (0, 0), facing: 15))))]"#,
    ));
    // It is 30 degrees, the short way round, for a tenth of the time.
    assert_near(outcome.metric("bots.rotation_error_deg").unwrap(), 30.0 * 0.1f64.sqrt(), 0.2);
}

#[test]
fn a_shot_that_one_peer_misses_is_not_seen_by_all() {
    let fire = r#"Act("ana", Force(bot: "dummy", decision: Fire(target: "hero")))"#;
    let outcome = play(&trio(
        10,
        &format!(
            r#"game: (avatars: [(id: "hero", owner: "ben", motion: Still((0, 9)))], bots: [(id: "dummy", at: (0, 0))]),
            script: [At("1s", {fire}), At("2s", {fire}), At("3s", {fire}), At("5s", {fire}),
                At("4900ms", Hold(from: "ana", to: "cy")), At("6400ms", Release(from: "ana", to: "cy"))]"#
        ),
    ));
    assert_eq!(outcome.metric("bots.shots"), Some(4.0));
    assert_eq!(outcome.metric("bots.shots_seen_by_all"), Some(0.75));
    assert_near(outcome.metric("bots.shot_error_deg").unwrap(), 0.0, 0.05);
}

#[test]
fn agreeing_on_a_death_takes_the_report_and_then_a_confirmed_tick() {
    let outcome = play(&trio(
        3,
        r#"lockstep: (input_delay: 6), game: (bots: [(id: "dummy", at: (0, 0))]),
        script: [At("1s", Act("cy", Shoot(bot: "dummy", damage: 100)))]"#,
    ));
    // The link, the delay and the input delay, and up to three frames of waiting.
    assert_near(
        outcome.metric("bots.death_agreement_ms.max").unwrap(),
        40.0 + 30.0 + 100.0 + 25.0,
        25.0,
    );
}

#[test]
fn a_bot_is_without_an_authority_for_about_the_timeout_or_until_the_end() {
    let gap = |seconds| {
        let rest = r#"lockstep: (timeout: "3s"), game: (bots: [(id: "dummy", at: (0, 0))]), script: [At("1s", Crash("ana"))]"#;
        play(&trio(seconds, rest)).metric("bots.without_authority_ms.max").unwrap()
    };
    assert_near(gap(6), 3200.0, 150.0);
    assert_near(gap(3), 2000.0, 20.0);
}

#[test]
fn a_stream_of_positions_is_behind_by_the_link_and_its_buffer() {
    let outcome =
        play(&straight(r#"sync: Positions(smoothing: Hermite(delay: "100ms"), send: (rate: 10))"#));
    assert_near(outcome.metric("bots.visual_delay_ms").unwrap(), 140.0, 1.0);
    assert_near(outcome.metric("bots.error_within").unwrap(), 0.0, 0.003);
    assert_eq!(outcome.metric("net.bytes_per_s.bots"), Some(0.0));
    assert!(outcome.metric("bots.bytes_per_bot") > Some(10.0 * 32.0));
}

#[test]
fn a_melee_lands_under_each_baseline() {
    for sync in ["Positions", "Independent"] {
        play(&trio(
            5,
            &format!(
                r#"game: (avatars: [(id: "hero", owner: "ben", motion: Still((0, 9)))],
                    bots: [(id: "dummy", at: (0, 0))], fight: (sync: {sync})),
                script: [At("1s", Act("ben", Force(bot: "dummy", decision: Melee(target: "hero"))))],
                expect: [Count(AvatarHit(with: Melee, on: "ben"), 1)]"#
            ),
        ));
    }
}
