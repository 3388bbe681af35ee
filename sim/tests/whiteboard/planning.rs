//! Statuses, projections and odds on the hex board.

use waylay::tactics::planning::{Action, Flaw};
use waylay::tactics::{Order, Router, UnitId, hex};
use waylay::whiteboard::{Edit, EditError, Position, Prefix, Rehearsal, Status};
use waylay_planning::tactics::planning::{CombinedAttack, Doubt};
use waylay_planning::tactics::{Intent, KindId, Path};
use waylay_planning::whiteboard::{Halt, clashes};

use crate::table::{ANA, Table, VALID};

/// One row of hexes, with these units.
fn corridor(map: &str, units: &str) -> Table {
    Table::new(&format!(r#"(map: ["{map}"], units: [{units}])"#))
}

const KNIGHT: &str = r#"(id: "knight", side: "ana", at: (1, 1)),"#;

#[test]
fn a_route_takes_as_many_turns_as_its_terrain_and_zones_cost() {
    // Five moves pay for 1 + 2 + 2, then 3 + 1 + 1, and then the last hex.
    let mut table = corridor("..ffm...", KNIGHT);
    let plan = table.plan_move("knight", hex(8, 1));
    assert_eq!(table.status(plan), Status::Valid { starts: 1, ends: 3 });

    let mut table = Table::new(&format!(
        r#"(map: [".....", "xxxxx"], units: [{KNIGHT} (id: "orc", side: "raiders", at: (3, 2))])"#
    ));
    // The orc touches (2, 1), (3, 1) and (4, 1), and each ends a turn.
    let plan = table.plan_move("knight", hex(5, 1));
    assert_eq!(table.status(plan), Status::Valid { starts: 1, ends: 4 });
}

#[test]
fn a_route_of_several_turns_holds_the_hex_where_it_rests_for_that_turn_only() {
    let mut table =
        corridor("............", &format!(r#"{KNIGHT} (id: "page", side: "ana", at: (3, 1))"#));
    table.plan_move("knight", hex(11, 1));
    let now = table.plan_move("page", hex(6, 1));
    assert_eq!(table.status(now), Status::Invalid(Flaw::Occupied));

    table.desk.edit(Edit::Reorder(now, Position::EndOf(2))).unwrap();
    table.advance();
    assert_eq!(table.status(now), Status::Valid { starts: 2, ends: 2 });
}

#[test]
fn a_blocked_plan_stays_and_recovers_when_the_enemy_leaves() {
    let mut table =
        corridor("..........", &format!(r#"{KNIGHT} (id: "orc", side: "raiders", at: (3, 1))"#));
    let plan = table.plan_move("knight", hex(4, 1));
    assert_eq!(table.status(plan), Status::Invalid(Flaw::Blocked));

    let path = (3..=8).map(|x| hex(x, 1)).collect();
    table.execute(&Order::Move { unit: table.unit("orc"), path, skip_sighted: true }).unwrap();
    table.advance();
    assert_eq!(table.status(plan), VALID);
}

#[test]
fn a_second_attacker_cannot_count_on_one_who_cannot_fall() {
    let others = r#"(id: "page", side: "ana", at: (2, 1), hp: 18), (id: "orc", side: "raiders", at: (5, 1))"#;
    // The orc's sword removes 18 at most: the page's hit points, and not the knight's 30.
    let mut table = corridor(".....", &format!("{KNIGHT}{others}"));
    let first = table.plan_attack("knight", "orc", hex(4, 1));
    let second = table.plan_attack("page", "orc", hex(4, 1));
    assert_eq!(table.status(second), Status::Invalid(Flaw::Occupied));

    table.desk.edit(Edit::Reorder(second, Position::Before(first))).unwrap();
    table.advance();
    let on = Doubt::Falls(table.unit("page"));
    assert_eq!(table.status(first), Status::Contingent { starts: 1, ends: 1, on });
}

#[test]
fn plans_that_pass_or_strike_an_enemy_who_may_fall_are_contingent() {
    let mut table = corridor(
        "........",
        r#"(id: "knight", side: "ana", at: (2, 1)), (id: "page", side: "ana", at: (1, 1)),
           (id: "orc", side: "raiders", at: (4, 1), hp: 18), (id: "monk", side: "ana", at: (6, 1))"#,
    );
    let orc = table.unit("orc");
    table.plan_attack("knight", "orc", hex(3, 1));
    let through = table.plan_move("page", hex(6, 1));
    assert_eq!(table.status(through), Status::Invalid(Flaw::Occupied));

    let strike = table.plan_attack("monk", "orc", hex(5, 1));
    table.desk.edit(Edit::Reorder(through, Position::EndOf(1))).unwrap();
    table.advance();
    assert_eq!(
        table.status(strike),
        Status::Contingent { starts: 1, ends: 1, on: Doubt::Survives(orc) }
    );
    assert_eq!(
        table.status(through),
        Status::Contingent { starts: 1, ends: 1, on: Doubt::Falls(orc) }
    );
}

#[test]
fn a_village_ends_a_units_turn_unless_it_is_the_sides_own() {
    for (villages, turn) in [("[]", 2), ("[(3, 1)]", 1)] {
        let mut table = Table::new(&format!(
            r#"(map: ["..v.."], sides: [(id: "ana", villages: {villages})], units: [{KNIGHT}])"#
        ));
        table.plan_move("knight", hex(3, 1));
        let onward = table.plan_move("knight", hex(4, 1));
        assert_eq!(table.status(onward), Status::Valid { starts: turn, ends: turn });
    }
}

#[test]
fn a_side_that_plans_on_anothers_turn_counts_on_fresh_moves_and_income() {
    let mut table = Table::new(
        r#"(map: ["kc........"], kinds: [(id: "spear", cost: 15)],
            sides: [(id: "ana", gold: 10, income: 5, recruits: ["spear"])],
            units: [(id: "lord", side: "ana", at: (1, 1), leader: true), (id: "knight", side: "ana", at: (3, 1), moves_left: 0)])"#,
    );
    let recruit = table.intend(1, Intent::Recruit { side: ANA, kind: KindId(0), at: hex(2, 1) });
    assert_eq!(table.status(recruit), Status::Invalid(Flaw::NoGold));

    table.pass_turn();
    let walk = table.plan_move("knight", hex(8, 1));
    let next_turn = Status::Valid { starts: 2, ends: 2 };
    assert_eq!([table.status(recruit), table.status(walk)], [next_turn; 2]);
    table.pass_turn();
    assert_eq!(table.commit_all(), Halt::Finished);
    assert_eq!((table.board.gold(ANA), table.position("knight")), (0, Some(hex(8, 1))));
}

#[test]
fn a_plan_that_has_lost_its_start_can_be_given_a_new_route() {
    let mut table = corridor("......", KNIGHT);
    let first = table.plan_move("knight", hex(3, 1));
    let second = table.plan_move("knight", hex(5, 1));
    table.desk.edit(Edit::Delete(first)).unwrap();
    table.advance();
    assert_eq!(table.status(second), Status::Invalid(Flaw::Elsewhere));

    let stale = &table.desk.queue().get(second).unwrap().action;
    let mended = table.project(Prefix::Before(second)).reroute(&mut Router::default(), stale, 0);
    assert_eq!(mended.path().len(), 5);
    assert_eq!(table.project(Prefix::Nothing).try_out(&mended, 0), VALID);
}

#[test]
fn nonsense_is_invalid_and_bad_edits_change_nothing() {
    let mut table =
        corridor("..x..", &format!(r#"{KNIGHT} (id: "orc", side: "raiders", at: (5, 1))"#));
    let (knight, orc, nobody) = (table.unit("knight"), table.unit("orc"), UnitId(u32::MAX));
    let walk = |unit, path: &[(u16, u16)]| {
        Action::Order(Order::Move {
            unit,
            path: path.iter().map(|&at| at.into()).collect(),
            skip_sighted: false,
        })
    };
    let attack = |target| {
        Action::Order(Order::Attack {
            unit: knight,
            path: Path::from_slice(&[hex(1, 1)]),
            target,
            weapon: 0,
        })
    };
    for (action, flaw) in [
        (walk(nobody, &[(1, 1)]), Flaw::NotYours),
        (walk(orc, &[(5, 1), (4, 1)]), Flaw::NotYours),
        (walk(knight, &[]), Flaw::Elsewhere),
        (walk(knight, &[(1, 1), (4, 1)]), Flaw::NoRoute),
        (walk(knight, &[(1, 1), (0, 1)]), Flaw::NoRoute),
        (walk(knight, &[(1, 1), (2, 1), (3, 1)]), Flaw::NoRoute),
        (attack(nobody), Flaw::NoTarget),
        (attack(knight), Flaw::NoTarget),
        (attack(orc), Flaw::OutOfReach),
        (
            Action::Order(Order::Recruit { unit: knight, kind: KindId(99), at: hex(999, 999) }),
            Flaw::NotAvailable,
        ),
        (Action::SupposeDead(nobody), Flaw::NotYours),
    ] {
        let plan = table.plan(1, action);
        assert_eq!(table.status(plan), Status::Invalid(flaw));
        table.desk.commit(plan);
        table.advance();
    }
    assert!(table.sent.is_empty());

    let gone = table.plan_move("knight", hex(2, 1));
    table.desk.edit(Edit::Delete(gone)).unwrap();
    let heir = table.plan_move("knight", hex(2, 1));
    let before = table.desk.queue().clone();
    assert_eq!(table.desk.edit(Edit::Delete(gone)), Err(EditError::NoSuchPlan));
    assert_eq!(
        table.desk.edit(Edit::Reorder(heir, Position::Before(gone))),
        Err(EditError::NoSuchPlan)
    );
    assert_eq!(
        table.desk.edit(Edit::Insert(heir, Position::EndOf(1), attack(orc))),
        Err(EditError::IdInUse)
    );
    assert_eq!(table.desk.queue(), &before);
}

#[test]
fn only_the_plans_whose_inputs_changed_are_judged_again() {
    let units: String =
        (1..=50).map(|y| format!(r#"(id: "{y}", side: "ana", at: (1, {y})),"#)).collect();
    let mut table = Table::new(&format!(r#"(map: {:?}, units: [{units}])"#, ["...."; 50]));
    let along_row = |y| {
        Action::Order(Order::Move {
            unit: UnitId(u32::from(y) - 1),
            path: (1..=4).map(|x| hex(x, y)).collect(),
            skip_sighted: false,
        })
    };
    let plans: Vec<_> = (1..=50).map(|y| table.plan(1, along_row(y))).collect();
    let onward = table.plan_move("1", hex(3, 1));
    let judged = table.desk.whiteboard().judgements();
    assert_eq!(judged, 51);

    // The first unit goes where its second plan already took it to be.
    table.desk.commit(plans[0]);
    table.advance();
    assert_eq!(table.desk.whiteboard().judgements(), judged);

    table.desk.edit(Edit::Replace(plans[1], Action::SupposeDead(UnitId(0)))).unwrap();
    table.advance();
    assert_eq!(table.desk.whiteboard().judgements(), judged + 2);
    assert_eq!(table.status(onward), Status::Invalid(Flaw::NotOnBoard));
}

#[test]
fn the_combined_odds_of_attackers_from_one_hex_count_on_the_first_to_fall() {
    // Every strike hits 6 times in 10. Each levy strikes first, and any hit kills either side.
    let levy = |id, x| {
        format!(
            r#"(id: "{id}", side: "ana", at: ({x}, 1), hp: 5, weapons: [(id: "fork", damage: 5, strikes: 1)]),"#
        )
    };
    let orc = r#"(id: "orc", side: "raiders", at: (4, 1), hp: 5, weapons: [(id: "club", damage: 5, strikes: 1)])"#;
    let mut table = corridor("....", &format!("{}{}{orc}", levy("a", 1), levy("b", 2)));
    table.plan_attack("a", "orc", hex(3, 1));
    table.plan_attack("b", "orc", hex(3, 1));

    let combined =
        CombinedAttack::on(table.world(), table.unit("orc"), [table.desk.queue()]).unwrap();
    let first_falls = 0.4 * 0.6;
    assert!((combined.attacks[1].chance_made - first_falls).abs() < 1e-12);
    assert!((combined.target.death() - (0.6 + first_falls * 0.6)).abs() < 1e-12);
}

#[test]
fn berserk_attacks_on_a_unit_of_999_hit_points_add_up_as_one_binomial() {
    let units = [("a", 1), ("b", 3)].map(|(id, x)| {
        format!(
            r#"(id: "{id}", side: "ana", at: ({x}, 1), hp: 999,
                weapons: [(id: "axe", damage: 1, strikes: 15, specials: [Berserk])]),"#
        )
    });
    let troll = r#"(id: "troll", side: "raiders", at: (2, 1), hp: 999, weapons: [(id: "fist", damage: 1, strikes: 5)])"#;
    let mut table = corridor("...", &(units.concat() + troll));
    table.plan_attack("a", "troll", None);
    table.plan_attack("b", "troll", None);

    // Nobody can die, so 2 × 30 × 15 strikes each hit 6 times in 10.
    let odds = CombinedAttack::on(table.world(), table.unit("troll"), [table.desk.queue()])
        .unwrap()
        .target;
    let mean = 999.0 - 900.0 * 0.6;
    let variance: f64 =
        odds.hp().map(|(hp, p)| (f64::from(hp) - mean) * (f64::from(hp) - mean) * p).sum();
    assert!((odds.hp().map(|(_, p)| p).sum::<f64>() - 1.0).abs() < 1e-12);
    assert!((odds.mean_hp() - mean).abs() < 1e-9 && (variance - 900.0 * 0.24).abs() < 1e-9);
}

#[test]
fn a_swarm_answers_each_attack_with_the_strikes_that_the_attacks_before_leave_it() {
    let levy = |id, x| {
        format!(
            r#"(id: "{id}", side: "ana", at: ({x}, 1), hp: 1, weapons: [(id: "fork", damage: 1, strikes: 2)]),"#
        )
    };
    let bees = r#"(id: "bees", side: "raiders", at: (2, 1), hp: 9,
        weapons: [(id: "sting", damage: 1, strikes: 1, specials: [Swarm, FirstStrike])])"#;
    let mut table = corridor("...", &format!("{}{}{bees}", levy("a", 1), levy("b", 3)));
    table.plan_attack("a", "bees", None);
    table.plan_attack("b", "bees", None);

    // Unhurt bees sting first, and kill 6 times in 10. Once hurt they have no strike.
    let (against_whole, against_hurt, still_whole) = (0.4 * 1.2, 1.2, 0.6 + 0.4 * 0.16);
    let harm = against_whole + still_whole * against_whole + (1.0 - still_whole) * against_hurt;
    let combined =
        CombinedAttack::on(table.world(), table.unit("bees"), [table.desk.queue()]).unwrap();
    assert!((combined.target.mean_hp() - (9.0 - harm)).abs() < 1e-12);
}

#[test]
fn plans_clash_only_if_they_hold_one_hex_at_the_end_of_one_turn() {
    let board =
        || corridor("......", &format!(r#"{KNIGHT} (id: "page", side: "ana", at: (6, 1))"#));
    let (mut ours, mut theirs) = (board(), board());
    let stop = ours.plan_move("knight", hex(3, 1));
    let rival = theirs.plan_move("page", hex(3, 1));
    assert_eq!(clashes(&ours.field, ours.desk.queue(), theirs.desk.queue()), [(stop, rival)]);

    ours.plan_move("knight", hex(2, 1));
    assert_eq!(clashes(&ours.field, ours.desk.queue(), theirs.desk.queue()), []);
}

#[test]
fn an_attack_is_planned_from_a_hex_that_can_be_reached_and_not_from_behind_its_target() {
    let others =
        r#"(id: "page", side: "ana", at: (2, 1), hp: 5), (id: "orc", side: "raiders", at: (4, 1))"#;
    let mut table = corridor(".....", &format!("{KNIGHT}{others}"));
    let [_, second] = ["page", "knight"].map(|unit| table.plan_attack(unit, "orc", None));

    let on = Doubt::Falls(table.unit("page"));
    assert_eq!(table.status(second), Status::Contingent { starts: 1, ends: 1, on });
}

#[test]
fn an_attack_is_planned_from_the_hex_that_is_reached_soonest() {
    // The mountain at (3, 2) and the grass at (3, 1) are both two steps away, but 4 moves and 2.
    let mut table = Table::new(
        r#"(map: ["....", "..m."], units: [
            (id: "knight", side: "ana", at: (1, 1), moves: 3), (id: "orc", side: "raiders", at: (4, 1)),
        ])"#,
    );
    let plan = table.plan_attack("knight", "orc", None);
    assert_eq!(table.status(plan), VALID);
}

#[test]
fn a_slowed_unit_can_plan_a_route_that_it_could_walk_only_once_it_has_recovered() {
    // The mountain would cost it 6 of its 5 moves now, and costs 3 next turn.
    let mut table = corridor("..m.", r#"(id: "knight", side: "ana", at: (1, 1), slowed: true)"#);
    let plan = table.plan_move("knight", hex(4, 1));
    assert_eq!(table.status(plan), Status::Valid { starts: 1, ends: 2 });
}

#[test]
fn long_routes_that_cross_and_double_back_are_judged_as_the_oracle_judges_them() {
    let others = r#"(id: "page", side: "ana", at: (2, 1), moves: 3), (id: "monk", side: "ana", at: (90, 1))"#;
    let mut table = corridor(&".".repeat(90), &format!("{KNIGHT}{others}"));
    let there_and_back = (1..80).chain((40..=80).rev()).map(|x| hex(x, 1)).collect();
    let order = Order::Move { unit: UnitId(0), path: there_and_back, skip_sighted: false };
    let first = table.plan(1, order.into());
    // It takes 119 steps, five in a turn.
    assert_eq!(table.status(first), Status::Valid { starts: 1, ends: 24 });

    for (unit, x) in [("page", 76), ("monk", 6), ("page", 40), ("monk", 71), ("knight", 1)] {
        let plan = table.plan_move(unit, hex(x, 1));
        table.desk.edit(Edit::Reorder(plan, Position::Before(first))).unwrap();
        table.advance();
        let queue = table.desk.queue();
        let slow = Vec::from_iter(Rehearsal::default().judge_all(table.world(), queue));
        assert_eq!(Vec::from_iter(queue.iter().map(|plan| plan.status)), slow);
    }
}
