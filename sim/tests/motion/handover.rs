//! Avatars that change owner.

use waylay::avatars::Avatars;
use waylay::coop::Coop;
use waylay::prelude::*;

/// A ball that goes along `x` at 6 units a second. Others show it 150 ms behind its owner.
fn text(network: &str, script: &str) -> String {
    format!(
        r#"(peers: ["ana", "ben", "cy"], network: ({network}), script: [{script}], game: (avatars: [
            (id: "ball", owner: "ana", may_own: ["ben"], motion: Line(), smoothing: Linear(delay: "100ms"), send: (rate: 60)),
            (id: "hero", owner: "ben", motion: Circle()),
        ]))"#
    )
}

const TO_BEN: &str = r#"At("5s", Act("ana", GiveAvatar(avatar: "ball", to: "ben")))"#;

/// Each peer's idea of the ball's owner and of its `x` at 9 s, and the outcome.
fn play(network: &str, script: &str, seed: u64) -> ([(PeerId, f64); 3], Outcome) {
    let (scenario, sink) = (Scenario::<Coop>::parse(&text(network, script)).unwrap(), &mut ());
    let mut run = scenario.start(seed, sink);
    run.advance_to(Time::from_millis(9001));
    let balls = [0, 1, 2].map(|peer| {
        let avatars: &Avatars = run.world().node(PeerId(peer)).unwrap().get().unwrap();
        (avatars.owner(0), avatars.pose(0).unwrap().position.x)
    });
    (balls, run.finish())
}

#[test]
fn the_taker_goes_on_from_where_the_giver_stopped_and_jumps_by_its_buffer() {
    let (balls, outcome) = play(r#"latency: "50ms""#, TO_BEN, 0);

    // The ball stood still for the 50 ms that the offer took.
    for ((owner, x), behind) in balls.into_iter().zip([0.2, 0.05, 0.2]) {
        assert!(owner == PeerId(1) && (x - 6.0 * (9.0 - behind)).abs() < 0.01, "{balls:?}");
    }
    assert!(outcome.passed() && outcome.metric("motion.handovers") == Some(1.0));
    let pop = outcome.metric("motion.handover_pop.max[@ben]").unwrap();
    assert!((pop - 6.0 * 0.1).abs() < 0.01, "{pop}");
    assert!((outcome.metric("motion.visual_delay_ms[ball@cy]").unwrap() - 150.0).abs() < 3.0);
    let frames = |of| outcome.metric(&format!("motion.frames{of}")).unwrap();
    assert_eq!(frames(""), frames("[ball]") + frames("[hero]"));
}

#[test]
fn all_agree_on_the_owner_after_loss_and_restarts() {
    let back = r#"At("7s", Act("ben", GiveAvatar(avatar: "ball", to: "ana")))"#;
    let restart = |peer| format!(r#"At("6s", Crash("{peer}")), At("7s", Rejoin("{peer}"))"#);
    for (more, owner) in
        [(back.to_owned(), 0), (restart("ana"), 1), (restart("ben"), 1), (restart("cy"), 1)]
    {
        for seed in 0..10 {
            let network = r#"latency: "50ms", jitter: "20ms", loss: 0.2"#;
            let (balls, outcome) = play(network, &format!("{TO_BEN}, {more}"), seed);

            assert!(outcome.passed(), "{more}: {:?}", outcome.verdict_lines(false));
            assert!(balls.iter().all(|ball| ball.0 == PeerId(owner)), "{more}: {balls:?}");
            assert!(
                balls.iter().all(|ball| ball.1 > 35.0 && (ball.1 - balls[0].1).abs() < 2.0),
                "{more}: {balls:?}"
            );
        }
    }
}

#[test]
fn only_the_owner_can_hand_over_and_only_to_one_that_may_own() {
    let to_cy = Scenario::<Coop>::parse(&text("", &TO_BEN.replace("ben", "cy"))).err().unwrap();
    let (_, twice) = play("", &format!("{TO_BEN}, {}", TO_BEN.replace("5s", "6s")), 0);

    assert!(to_cy.to_string().contains(r#"give that avatar may_own: ["cy"]"#));
    assert_eq!(
        twice.verdict_lines(false),
        ["BROKEN  script.done at 6s: on ana, ball is not this peer's to hand over"]
    );
}
