//! Moves that are walked hex by hex.

use waylay::moves::SideId;
use waylay::tactics::{Order, Refusal, Stop, UnitId, hex};

use crate::battle::{ANA, Battle, HERO};

const HIDES: &str = "hides_in: [Forest]";

fn ambushed_by(unit: u32) -> Option<Stop> {
    Some(Stop::Ambushed([UnitId(unit)].into_iter().collect()))
}

#[test]
fn an_ambush_takes_the_moves_even_of_a_skirmisher_and_uncovers_the_ambusher() {
    let mut battle =
        Battle::row("...f.", "", &[("ana", 1, "skirmisher: true"), ("foes", 4, HIDES)]);
    let walk = battle.walk_to(5).unwrap();
    assert_eq!((walk.to, walk.stop), (hex(3, 1), ambushed_by(1)));
    assert_eq!((battle.unit(0).moves, battle.unit(1).uncovered), (0, true));
}

#[test]
fn an_uncovered_unit_hides_again_on_its_own_turn() {
    let mut battle = Battle::row("...f", "", &[("ana", 1, ""), ("foes", 4, HIDES)]);
    battle.walk_to(4).unwrap();
    battle.next_turn(ANA);
    battle.walk_to(1).unwrap();
    assert!(battle.view().sees(UnitId(1)));

    battle.next_turn(SideId(2));
    assert!(!battle.view().sees(UnitId(1)));
}

#[test]
fn an_ambush_on_a_stone_ally_leaves_the_mover_on_the_last_free_hex() {
    let units = [("ana", 1, "moves: 9"), ("ben", 3, "petrified: true"), ("foes", 4, HIDES)];
    let mut battle = Battle::row("...f.", "", &units);
    let walk = battle.walk_to(5).unwrap();
    assert_eq!((walk.to, walk.stop, battle.unit(0).moves), (hex(2, 1), ambushed_by(2), 0));
}

#[test]
fn a_mover_whose_held_hex_is_taken_stops_short_and_keeps_its_moves() {
    let mut battle = Battle::row(".....", "", &[("ana", 1, ""), ("ben", 3, ""), ("foes", 4, "")]);
    let walk = battle.walk_to(5).unwrap();
    assert_eq!((walk.to, walk.stop, battle.unit(0).moves), (hex(2, 1), None, 4));
}

#[test]
fn a_blocker_stops_a_move_without_taking_its_moves() {
    let mut battle = Battle::row(".....", "", &[("ana", 1, ""), ("foes", 3, "level: 0")]);
    let walk = battle.walk_to(5).unwrap();
    assert_eq!((walk.stop, battle.unit(0).moves), (Some(Stop::Blocked(UnitId(1))), 4));
}

#[test]
fn a_sighting_does_not_stop_a_unit_on_a_village_that_it_would_take() {
    // With 3 moves it sees 4 hexes, so the enemy comes into view from the second.
    for (map, stops_at) in [("......", 2), (".v....", 3)] {
        let mut battle = Battle::row(map, "fog: true", &[("ana", 1, "moves: 3"), ("foes", 6, "")]);
        let walk = battle.walk_to(4).unwrap();
        assert_eq!((walk.to.x, walk.stop), (stops_at, Some(Stop::Sighted(UnitId(1)))));
        assert_eq!(u16::from(battle.unit(0).moves), 4 - stops_at);
    }
}

#[test]
fn a_slowed_unit_pays_double_until_its_turn_ends() {
    let mut battle = Battle::row("..........", "", &[("ana", 1, "slowed: true")]);
    assert_eq!(battle.walk_to(10).unwrap().steps, 2);
    battle.next_turn(ANA);
    assert_eq!(battle.walk_to(10).unwrap().steps, 5);
}

#[test]
fn a_trigger_fires_once_unless_it_repeats_and_only_for_its_sides() {
    for (fields, stops) in [("", 1), ("once: false", 2), (r#"sides: ["ben"]"#, 0)] {
        let trigger = format!(r#"triggers: [(id: "trap", at: (2, 1), {fields})]"#);
        let mut battle = Battle::row("...", &trigger, &[("ana", 1, "")]);
        let walks = [3, 3, 1].map(|x| battle.walk_to(x).ok().and_then(|walk| walk.stop));
        assert_eq!(walks.iter().flatten().count(), stops, "{fields}");
    }
}

#[test]
fn a_dialogue_holds_up_its_side_until_that_side_gives_one_of_its_answers() {
    let trigger = r#"triggers: [(id: "well", at: (2, 1), choices: ["yes", "no"])]"#;
    let mut battle = Battle::row("...", trigger, &[("ana", 1, "")]);
    battle.walk_to(3).unwrap();
    assert_eq!(battle.walk_to(3), Err(Refusal::InDialogue));

    let answers = [(ANA, "maybe"), (SideId(1), "no"), (SideId(99), "no"), (ANA, "no"), (ANA, "no")];
    let chosen = answers.map(|(side, choice)| {
        battle.board.choose(&battle.field, side, choice, &mut battle.draft).ok()?.choice
    });
    assert_eq!(chosen, [None, None, None, Some(1), None]);
    assert!(battle.walk_to(3).is_ok());
}

#[test]
fn an_ambush_on_the_way_calls_off_an_attack() {
    let mut battle = Battle::new(
        r#"map: ["....", ".f.."], units: [
            (id: "knight", side: "ana", at: (1, 1)),
            (id: "orc", side: "foes", at: (4, 1)),
            (id: "ranger", side: "foes", at: (2, 2), hides_in: [Forest]),
        ]"#,
    );
    let path = (1..=3).map(|x| hex(x, 1)).collect();
    let outcome =
        battle.order(Order::Attack { unit: HERO, path, target: UnitId(1), weapon: 0 }).unwrap();
    assert!(outcome.is_interrupted() && outcome.fight.is_none() && battle.unit(0).can_attack);
}

#[test]
fn a_bad_order_is_refused_with_its_reason() {
    let units =
        [("ana", 1, ""), ("ben", 2, "petrified: true"), ("foes", 4, ""), ("foes", 6, HIDES)];
    let mut battle = Battle::row(".....f", "", &units);
    let path = |xs: &[u16]| xs.iter().map(|&x| hex(x, 1)).collect();
    let walk = |unit, xs| Order::Move { unit: UnitId(unit), path: path(xs), skip_sighted: false };
    let attack = |xs, target, weapon| Order::Attack {
        unit: HERO,
        path: path(xs),
        target: UnitId(target),
        weapon,
    };
    for (order, refusal) in [
        (walk(9, &[1, 2]), Refusal::NoSuchUnit),
        (walk(1, &[2, 3]), Refusal::Petrified),
        (walk(0, &[]), Refusal::NotAtStart),
        (walk(0, &[2, 3]), Refusal::NotAtStart),
        (walk(0, &[1, 3]), Refusal::BrokenPath),
        (walk(0, &[1, 0]), Refusal::BrokenPath),
        (walk(0, &[1, 2]), Refusal::NoStep),
        (attack(&[], 1, 0), Refusal::NoTarget),
        (attack(&[], 3, 0), Refusal::NoTarget),
        (attack(&[], 9, 0), Refusal::NoTarget),
        (attack(&[], 2, 0), Refusal::OutOfReach),
        (attack(&[1, 2, 3], 2, 1), Refusal::NoSuchWeapon),
    ] {
        assert_eq!(battle.order(order), Err(refusal));
    }
    assert!(battle.order(attack(&[1, 2, 3], 2, 0)).is_ok());
    assert_eq!(battle.order(attack(&[], 2, 0)), Err(Refusal::NoAttackLeft));
}
