//! Commits at a desk, with no network.

use waylay::kernel::Time;
use waylay::tactics::planning::{Action, Flaw};
use waylay::tactics::{Order, hex};
use waylay::whiteboard::{Desk, Edit, Status};
use waylay_planning::tactics::{Intent, KindId};
use waylay_planning::whiteboard::Halt;

use crate::table::{ANA, Table, VALID};

fn with_hidden_ranger() -> Table {
    Table::new(
        r#"(map: ["........", "xxxfxxxx", "........"], units: [
            (id: "knight", side: "ana", at: (1, 1), moves: 7),
            (id: "archer", side: "ana", at: (1, 3)),
            (id: "ranger", side: "raiders", at: (4, 2), hides_in: [Forest], hp: 1, defence: {Forest: 0}),
        ])"#,
    )
}

#[test]
fn an_ambush_stops_the_move_and_keeps_its_rest_and_later_plans() {
    for batch in [false, true] {
        let mut table = with_hidden_ranger();
        table.desk = Desk::new(ANA, batch);
        let route = table.plan_move("knight", hex(7, 1));
        table.plan_move("archer", hex(2, 3));

        assert_eq!(table.commit_all(), Halt::Interrupted);

        assert_eq!(
            [table.position("knight"), table.position("archer")],
            [Some(hex(4, 1)), Some(hex(1, 3))]
        );
        assert_eq!(table.planned_units(), ["knight", "archer"]);
        let rest = table.desk.queue().get(route).unwrap();
        assert_eq!(rest.action.path(), [hex(4, 1), hex(5, 1), hex(6, 1), hex(7, 1)]);
        assert_eq!(rest.status, Status::Valid { starts: 2, ends: 2 });
        assert_eq!(table.sent.len(), if batch { 2 } else { 1 });
    }
}

#[test]
fn a_plan_that_follows_an_interrupted_one_waits_for_its_rest() {
    let mut table = with_hidden_ranger();
    table.plan_move("knight", hex(6, 1));
    let onward = table.plan_move("knight", hex(8, 1));
    table.commit_all();
    assert_eq!(table.status(onward), Status::Valid { starts: 2, ends: 2 });

    table.pass_turn();
    table.pass_turn();
    assert_eq!(table.commit_all(), Halt::Finished);
    assert_eq!(table.position("knight"), Some(hex(8, 1)));
    assert!(table.desk.queue().is_empty());
}

#[test]
fn an_attack_that_is_more_than_a_turn_away_is_sent_as_a_plain_move() {
    let mut table = Table::new(
        r#"(map: ["........."], units: [(id: "knight", side: "ana", at: (1, 1)), (id: "orc", side: "raiders", at: (9, 1))])"#,
    );
    table.plan_attack("knight", "orc", hex(8, 1));
    table.commit_all();
    let path = (1..=6).map(|x| hex(x, 1)).collect();
    assert_eq!(
        table.sent[0].0,
        Order::Move { unit: table.unit("knight"), path, skip_sighted: false }
    );

    table.pass_turn();
    table.pass_turn();
    table.commit_all();
    assert!(table.sent[1].1.as_ref().unwrap().fight.is_some());
}

#[test]
fn commit_all_stops_at_an_invalid_plan_and_leaves_later_turns_alone() {
    let mut table = with_hidden_ranger();
    table.plan_move("knight", hex(2, 1));
    let wall = table.plan_move("archer", hex(1, 2));
    table.plan_move("knight", hex(3, 1));
    table
        .intend(2, Intent::Move { unit: table.unit("archer"), to: hex(2, 3), skip_sighted: false });
    assert_eq!(table.commit_all(), Halt::Invalid(Flaw::NoRoute));
    assert_eq!(table.planned_units(), ["archer", "knight", "archer"]);

    table.desk.edit(Edit::Delete(wall)).unwrap();
    assert_eq!(table.commit_all(), Halt::Finished);
    assert_eq!(
        [table.position("knight"), table.position("archer")],
        [Some(hex(3, 1)), Some(hex(1, 3))]
    );
}

#[test]
fn a_supposition_that_has_come_true_is_passed_over() {
    let mut table = with_hidden_ranger();
    table.plan_move("knight", hex(4, 1));
    table.commit_all();
    table.plan_attack("knight", "ranger", hex(4, 1));
    table.plan(1, Action::SupposeDead(table.unit("ranger")));
    table.plan_move("archer", hex(6, 3));

    assert_eq!(table.commit_all(), Halt::Finished);
    assert_eq!([table.position("ranger"), table.position("archer")], [None, Some(hex(6, 3))]);
    assert!(table.desk.queue().is_empty());
}

#[test]
fn a_plan_that_is_replaced_while_its_order_is_on_its_way_stays() {
    let mut table = with_hidden_ranger();
    let plan = table.plan_move("archer", hex(2, 3));
    let (mut desk, mut order) = (table.desk.clone(), None);
    desk.commit(plan);
    desk.advance(table.world(), Time::ZERO, |sent, _| {
        order = Some(sent);
        7
    });
    table.desk = desk;
    table.desk.edit(Edit::Replace(plan, Action::SupposeDead(table.unit("knight")))).unwrap();

    let outcome = table.execute(&order.unwrap());
    assert!(!table.desk.settle(8, outcome.as_ref(), Time::ZERO));
    assert!(table.desk.settle(7, outcome.as_ref(), Time::ZERO));
    assert_eq!(table.planned_units(), ["knight"]);
}

#[test]
fn a_recruit_that_finds_a_hidden_enemy_is_interrupted_and_then_known_to_be_invalid() {
    let mut table = Table::new(
        r#"(map: ["kcc"], kinds: [(id: "spear")], sides: [(id: "ana", recruits: ["spear"]), (id: "raiders")], units: [
            (id: "lord", side: "ana", at: (1, 1), leader: true),
            (id: "spy", side: "raiders", at: (3, 1), hides_in: [Castle]),
        ])"#,
    );
    let plan = table.intend(1, Intent::Recruit { side: ANA, kind: KindId(0), at: hex(3, 1) });
    assert_eq!(table.status(plan), VALID);

    assert_eq!(table.commit_all(), Halt::Interrupted);
    assert_eq!(table.status(plan), Status::Invalid(Flaw::Occupied));
}
