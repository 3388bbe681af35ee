//! Moves that other players evaluate.

use waylay::kernel::{PeerSet, wire};
use waylay::moves::Edit::{Add, Set};
use waylay::moves::Verdict::{Amend, Approve, Reject};
use waylay::moves::{MoveId, Reason, Submission};
use waylay_planning::moves::{AnswerError, SheetRefusal};

use crate::table::*;

/// Ana's move to set a to 1, put to the other three.
fn vote(fields: &str) -> (Table, MoveId) {
    let mut table =
        Table::new(&format!("evaluate: Vote({fields})"), ["max: 9", "", "evaluate: Rules"]);
    let id = table.submit(ANA, 0, &[Set(A, 1)]);
    table.advance(0);
    (table, id)
}

#[test]
fn one_no_ends_a_vote_that_needs_everyone() {
    let (mut table, id) = vote("needs: All");
    table.answer(CY, id, Reject).unwrap();
    table.advance(1);
    assert_eq!(table.ending(id), Some(Err(Reason::Rejected)));
}

#[test]
fn an_amendment_carries_only_when_enough_voters_make_the_same_one() {
    for (last, value) in [(Amend(vec![Set(A, 7)]), 7), (Approve, 1), (Amend(vec![Set(A, 8)]), 0)] {
        let (mut table, id) = vote("");
        table.answer(BEN, id, Amend(vec![Set(A, 7)])).unwrap();
        table.answer(CY, id, Approve).unwrap();
        table.advance(1);
        assert_eq!(table.ending(id), None);

        table.answer(DEE, id, last).unwrap();
        table.advance(2);
        assert_eq!((table.values()[0], table.reports.len()), (value, 1));
    }
}

#[test]
fn an_amendment_must_obey_the_rules_too() {
    let (mut table, id) = vote("needs: AtLeast(1)");
    table.answer(BEN, id, Amend(vec![Set(A, 10)])).unwrap();
    table.advance(1);
    assert_eq!(table.ending(id), Some(Err(Reason::Illegal(SheetRefusal::OutOfRange(A)))));
}

#[test]
fn only_one_answer_from_each_evaluator_counts() {
    let (mut table, id) = vote("");
    assert_eq!(table.answer(ANA, id, Approve), Err(AnswerError::NotAsked));
    assert_eq!(table.answer(BEN, id, Amend(vec![Set(C, 1)])), Err(AnswerError::WrongEvaluators));
    assert_eq!(table.answer(BEN, id, Approve), Ok(()));
    assert_eq!(table.answer(BEN, id, Approve), Err(AnswerError::AlreadyAnswered));

    table.advance(4999);
    assert_eq!(table.ending(id), None);
    table.advance(5000);
    assert_eq!(table.ending(id), Some(Err(Reason::TimedOut)));
    assert_eq!(table.answer(CY, id, Approve), Err(AnswerError::NotOpen));
}

#[test]
fn nobody_is_asked_about_an_illegal_move() {
    let mut table = Table::new("evaluate: Vote()", ["max: 9", "", ""]);
    let id = table.submit(ANA, 0, &[Set(A, 10)]);
    table.advance(0);
    assert_eq!(table.ending(id), Some(Err(Reason::Illegal(SheetRefusal::OutOfRange(A)))));
    assert_eq!(table.pipeline.question(BEN, None), None);
}

#[test]
fn a_move_is_not_refused_on_account_of_an_earlier_one_that_may_yet_be_rejected() {
    let mut table = Table::new(r#"evaluate: Player(peer: "ben")"#, ["value: 10, min: 0", "", ""]);
    let [first, second, third] = [-8, -7, -11].map(|sum| table.submit(ANA, 0, &[Add(A, sum)]));
    table.advance(0);
    assert_eq!(table.ending(third), Some(Err(Reason::Illegal(SheetRefusal::OutOfRange(A)))));

    table.answer(BEN, first, Reject).unwrap();
    table.answer(BEN, second, Approve).unwrap();
    table.advance(1);
    assert_eq!(table.values(), [3, 0, 0]);
}

#[test]
fn binding_a_move_to_another_does_not_get_it_past_its_evaluator() {
    let referees = [r#"evaluate: Player(peer: "ana")"#, r#"evaluate: Player(peer: "ben")"#, ""];
    let mut table = Table::new("", referees);
    let id = table.submit(ANA, 0, &[Set(A, 1), Set(B, 1)]);
    table.submit(CY, 0, &[Set(C, 1), Set(B, 1)]);
    table.advance(0);
    assert_eq!(table.ending(id), Some(Err(Reason::Illegal(SheetRefusal::MixedEvaluators))));
    assert_eq!((table.values(), table.pipeline.question(BEN, None).is_some()), ([0; 3], true));
}

#[test]
fn the_order_of_approval_does_not_decide_a_conflict() {
    let mut table = Table::plain(r#"evaluate: Player(peer: "cy")"#);
    let (first, second) = (table.submit(BEN, 0, &[Set(A, 1)]), table.submit(ANA, 5, &[Set(A, 2)]));
    table.advance(5);
    table.answer(CY, second, Approve).unwrap();
    table.advance(100);
    table.answer(CY, first, Approve).unwrap();
    table.advance(200);
    assert_eq!(table.ending(second), Some(Err(Reason::Lost { property: A, to: first })));
}

#[test]
fn every_voter_can_be_needed_if_none_of_them_may_move() {
    let vote = r#"movers: ["ana"], evaluate: Vote(voters: ["ben", "cy"], needs: AtLeast(2))"#;
    let mut table = Table::new("", [vote, "", ""]);
    let id = table.submit(ANA, 0, &[Set(A, 1)]);
    table.advance(0);
    for (voter, ending) in [(BEN, None), (CY, Some(Ok(())))] {
        table.answer(voter, id, Approve).unwrap();
        table.advance(1);
        assert_eq!(table.ending(id), ending);
    }
}

#[test]
fn a_games_own_panel_rejects_what_too_few_are_asked_about() {
    for voters in [1, 2] {
        let mut table = Table::plain("evaluate: Vote(needs: AtLeast(2))");
        table.rules.0.declared[0].approval.as_mut().unwrap().evaluators = PeerSet::all(voters);
        let id = table.submit(ANA, 0, &[Set(A, 1)]);
        table.advance(0);
        assert_eq!(table.ending(id), Some(Err(Reason::Rejected)));
    }
}

#[test]
fn each_evaluator_is_asked_the_oldest_question_that_it_has_not_answered() {
    let mut table = Table::plain(r#"evaluate: Vote(timeout: "1s")"#);
    let [first, second, third] = [(ANA, 0), (BEN, 10), (ANA, 20)].map(|(mover, millis)| {
        let id = table.submit(mover, millis, &[Add(A, 1)]);
        table.advance(millis);
        id
    });
    table.answer(CY, first, Approve).unwrap();
    table.answer(CY, third, Approve).unwrap();
    table.answer(DEE, third, Approve).unwrap();

    // All of that is in a saved state, the vote that is decided and not yet closed included.
    let mut saved = Vec::new();
    wire::append(&mut saved, &table.pipeline).unwrap();
    table.pipeline = wire::take(&mut saved.as_slice()).unwrap();

    let asked = [(CY, None), (DEE, None), (DEE, Some(BEN)), (CY, Some(ANA)), (BEN, Some(BEN))];
    let questions = asked.map(|(evaluator, mover)| table.pipeline.question(evaluator, mover));
    assert_eq!(questions, [Some(second), Some(first), Some(second), None, None]);

    table.advance(30);
    table.advance(1000);
    assert_eq!(table.reports, [(third, Ok(())), (first, Err(Reason::TimedOut))]);
    assert_eq!(table.pipeline.question(DEE, None), Some(second));
    assert_eq!(table.pipeline.question(BEN, None), None);
}

#[test]
fn an_order_that_is_chained_to_an_amended_one_is_void() {
    for (amount, values) in [(1, [1, 1, 0]), (2, [2, 0, 0])] {
        let mut table = Table::new("", [r#"evaluate: Player(peer: "cy")"#, "", ""]);
        let first = table.submit(ANA, 0, &[Set(A, 1)]);
        table.hand_in(ANA, 0, Submission { order: vec![Set(B, 1)], chained: true, tag: 0 });
        table.advance(0);
        table.answer(CY, first, Amend(vec![Set(A, amount)])).unwrap();
        table.advance(1);
        assert_eq!(table.values(), values);
    }
}
