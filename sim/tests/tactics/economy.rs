//! Villages, gold, recruits and upkeep.

use waylay::tactics::{Order, Refusal, Stop, UnitId, hex};
use waylay_planning::tactics::KindId;

use crate::battle::{ANA, Battle};

#[test]
fn a_side_is_paid_its_income_and_for_each_village() {
    let sides = r#"village_gold: 3, sides: [
        (id: "ana", gold: 10, income: 5, villages: [(1, 1)]), (id: "ben", villages: [(3, 1)]),
    ]"#;
    let mut battle = Battle::row("v.v.", sides, &[("ana", 2, "")]);
    assert!(battle.walk_to(3).unwrap().captured);
    assert_eq!(battle.unit(0).moves, 0);

    battle.next_turn(ANA);
    assert_eq!(battle.board.gold(ANA), 10 + 5 + 2 * 3);
}

#[test]
fn villages_heal_or_cure_and_poison_never_kills() {
    let (hurt, sick) = ("hp_left: 25", "hp_left: 5, poisoned: true");
    let units = [("ana", 1, hurt), ("ana", 2, sick), ("ana", 3, hurt), ("ana", 4, sick)];
    let mut battle = Battle::row("vv..", "", &units);
    battle.next_turn(ANA);
    let health = [0, 1, 2, 3].map(|unit| battle.unit(unit).health).map(|h| (h.hp, h.poisoned));
    assert_eq!(health, [(30, false), (5, false), (25, false), (1, true)]);
}

#[test]
fn a_recruit_needs_a_leader_on_the_keep_of_its_castle_a_free_hex_and_gold() {
    let fields = r#"kinds: [(id: "pike", cost: 10), (id: "dragon")],
        sides: [(id: "ana", gold: 25, recruits: ["pike"])]"#;
    let mut battle = Battle::row("kccc.c", fields, &[("ana", 1, "leader: true")]);
    let recruit =
        |unit, kind, x| Order::Recruit { unit: UnitId(unit), kind: KindId(kind), at: hex(x, 1) };
    for (order, refusal) in [
        (recruit(1, 0, 6), Some(Refusal::NoLeader)),
        (recruit(1, 0, 5), Some(Refusal::NoLeader)),
        (recruit(1, 0, 99), Some(Refusal::NoLeader)),
        (recruit(1, 1, 2), Some(Refusal::NotAvailable)),
        (Order::Recall { unit: UnitId(1), at: hex(2, 1) }, Some(Refusal::NotAvailable)),
        (recruit(1, 0, 4), None),
        (recruit(1, 0, 3), Some(Refusal::NotAvailable)),
        (recruit(2, 0, 4), Some(Refusal::Occupied)),
        (recruit(2, 0, 3), None),
        (recruit(3, 0, 2), Some(Refusal::NoGold)),
    ] {
        assert_eq!(battle.order(order.clone()).err(), refusal, "{order:?}");
    }
    let pike = battle.unit(1);
    assert_eq!(
        (pike.health.hp, pike.moves, pike.can_attack, battle.board.gold(ANA)),
        (30, 0, false, 5)
    );

    battle.walk_to(2).unwrap();
    assert_eq!(battle.order(recruit(3, 0, 1)), Err(Refusal::NoLeader));
}

#[test]
fn an_unseen_enemy_blocks_a_recall_and_is_found_where_a_seen_one_has_it_refused() {
    for (fog, cover) in [(false, "hides_in: [Castle]"), (true, "")] {
        let mut battle = Battle::new(&format!(
            r#"map: ["kcccc"], fog: {fog}, units: [
                (id: "lord", side: "ana", at: (1, 1), moves: 1, leader: true),
                (id: "spy", side: "foes", at: (5, 1), {cover}),
                (id: "veteran", side: "ana", reserve: true),
            ]"#
        ));
        let recall = Order::Recall { unit: UnitId(2), at: hex(5, 1) };
        let walk = battle.order(recall.clone()).unwrap().walk.unwrap();
        assert_eq!(walk.stop, Some(Stop::Blocked(UnitId(1))));
        assert_eq!((battle.unit(2).at(), battle.board.gold(ANA)), (None, 100));
        assert_eq!(battle.order(recall), Err(Refusal::Occupied));
    }
}
