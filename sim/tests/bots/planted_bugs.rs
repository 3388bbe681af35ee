//! Each invariant catches a bug that is planted in a game of the tests' own.

use crate::load;
use crate::raid::Raid;

/// Two bots. One dies, the other is handed over and shot, a player joins, and the authority crashes.
fn broken(bug: &str) -> Vec<(String, String)> {
    broken_amid(bug, "")
}

/// The same, with these steps too.
fn broken_amid(bug: &str, steps: &str) -> Vec<(String, String)> {
    let text = format!(
        r#"(duration: "20s", peers: ["ana", "ben", "cy", "dee", "eli", "fay"], network: (latency: "30ms"),
        lockstep: (observers: ["fay"]),
        game: (bots: [(id: "titan", at: (0, 0)), (id: "grunt", at: (5, 0))], bug: {bug}),
        script: [
            At("1s", Act("ana", Shoot(bot: "grunt", damage: 100))),
            At("2s", Act("cy", HandOver(bot: "titan", to: "ben"))),
            At("3s", Act("cy", Shoot(bot: "titan", damage: 20))),
            At("12s", Join("eli")),
            At("14s", Crash("ben")),
            {steps}
        ])"#
    );
    let violations = load::<Raid>(&text).run(0, &mut ()).violations;
    violations.into_iter().map(|violation| (violation.invariant, violation.message)).collect()
}

#[track_caller]
fn assert_caught(bug: &str, invariant: &str, message: &str) {
    let broken = broken(bug);
    assert!(broken.contains(&(invariant.to_owned(), message.to_owned())), "{broken:#?}");
}

#[test]
fn nothing_is_broken_without_a_bug() {
    assert_eq!(broken("None"), []);
}

#[test]
fn a_second_authority_in_one_epoch_is_caught() {
    assert_caught(
        "ElectsItself",
        "bots.one_authority",
        "both ben and ana decided for titan in epoch 0",
    );
}

#[test]
fn a_decision_on_a_peer_that_never_had_the_bot_is_caught() {
    let message = "ben decided for titan in epoch 0, which is not its own";
    assert_caught("ElectsItself", "bots.no_decision_elsewhere", message);
}

#[test]
fn a_decision_after_handing_over_is_caught() {
    let message = "ana decided for titan in epoch 0, whose end it had confirmed";
    assert_caught("Clings", "bots.no_decision_elsewhere", message);
}

#[test]
fn damage_that_is_never_counted_is_caught() {
    assert_caught("Deaf", "bots.damage_once", "cy has dealt titan 20, and ben counts 0");
}

#[test]
fn damage_that_is_counted_twice_is_caught() {
    assert_caught("HearsDouble", "bots.damage_once", "dee has dealt titan 0, and ben counts 20");
}

#[test]
fn a_death_that_is_undone_is_caught() {
    let message = "ana has confirmed the death of grunt, and shows it";
    assert_caught("ResetsOnJoin", "bots.death_final", message);
}

#[test]
fn a_bot_that_is_left_without_an_authority_is_caught() {
    let [(invariant, message)] = &broken("ForgetsDepartures")[..] else { panic!("one is broken") };
    assert_eq!(invariant, "bots.has_authority");
    assert!(message.starts_with("titan has had no authority for "), "{message}");
}

#[test]
fn a_fault_on_a_bystander_hides_no_bug() {
    for (bug, invariant) in
        [("Deaf", "bots.damage_once"), ("ForgetsDepartures", "bots.has_authority")]
    {
        let broken = broken_amid(bug, r#"At("500ms", Disconnect("fay"))"#);
        assert!(broken.iter().any(|(name, _)| name == invariant), "{bug}: {broken:?}");
    }
}

#[test]
fn an_event_that_the_checks_cannot_follow_is_not_passed_over() {
    let message = r#"BotDied(bot: "ghost") cannot be followed: no bot is called "ghost""#;
    assert_caught("Garbles", "bots.events", message);
}
