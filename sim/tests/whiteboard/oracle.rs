//! Random edits and commits, with the fast judge held to the one that judges everything.

use std::collections::BTreeSet;

use waylay::kernel::{Stream, wire};
use waylay::moves::SideId;
use waylay::tactics::planning::{Action, HexRules};
use waylay::tactics::{Order, Router, hex};
use waylay::whiteboard::{
    Desk, Edit, FactId, Notice, Position, Prefix, Queue, Rehearsal, Status, Whiteboard,
};
use waylay_planning::tactics::{Intent, KindId, Place};
use waylay_planning::whiteboard::{ClashWatch, Fate, clashes};

use crate::random;
use crate::table::{ANA, Table};

/// Does one or two random things, so that the judge often has several changes to take in at once.
fn play(table: &mut Table, luck: &mut Stream) {
    match luck.below(40) {
        0 => table.pass_turn(),
        1 if !table.turn.has_begun => table.pass_turn(),
        1 => table.desk.commit_all(),
        2 => {
            // Commit-all seldom gets far in a random queue, unless the invalid plans go first.
            let invalid = table.desk.queue().iter().filter(|plan| plan.status.turns().is_none());
            for id in Vec::from_iter(invalid.map(|plan| plan.id)) {
                table.desk.edit(Edit::Delete(id)).unwrap();
            }
            table.desk.commit_all();
        }
        3..8 => random::any_plan(table, luck).into_iter().for_each(|plan| table.desk.commit(plan)),
        8..15 => random::others_move(table, luck),
        _ => random::edit(table, luck),
    }
    (0..luck.below(3)).for_each(|_| random::others_move(table, luck));
    if luck.chance(0.3)
        && let Some((plan, before)) =
            random::any_plan(table, luck).zip(random::any_plan(table, luck))
    {
        table.desk.edit(Edit::Reorder(plan, Position::Before(before))).unwrap();
    }
    table.advance();
}

fn games(count: u64, mut after_each_step: impl FnMut(&mut Table, &mut Stream)) {
    for seed in 0..count {
        let (mut table, mut luck) = (random::table(seed), Stream::new(seed, "play"));
        table.desk = Desk::new(ANA, seed % 4 > 1);
        for _ in 0..200 {
            play(&mut table, &mut luck);
            after_each_step(&mut table, &mut luck);
        }
    }
}

#[test]
fn random_edits_and_commits_leave_the_fast_judge_and_the_oracle_in_agreement() {
    let (mut oracle, mut kinds) = (Rehearsal::default(), BTreeSet::new());
    games(300, |table, _| {
        let queue = table.desk.queue();
        let fast: Vec<_> = queue.iter().map(|plan| plan.status).collect();
        assert_eq!(fast, Vec::from_iter(oracle.judge_all(table.world(), queue)));
        assert!(queue.iter().is_sorted_by_key(|plan| plan.turn));
        kinds.extend(fast.iter().map(|status| match status {
            Status::Contingent { on, .. } => format!("{on:?}")[..5].to_owned(),
            Status::Invalid(flaw) => format!("{flaw:?}"),
            _ => format!("{}", status.turns().is_some_and(|(starts, ends)| starts == ends)),
        }));
    });
    let expected = [
        "Falls",
        "Survi",
        "true",
        "false",
        "Blocked",
        "Elsewhere",
        "NoGold",
        "NoLeader",
        "NoRoute",
        "NoTarget",
        "NotOnBoard",
        "Occupied",
        "OutOfReach",
        "Petrified",
    ];
    assert!(expected.iter().all(|&kind| kinds.contains(kind)), "{kinds:?}");
}

#[test]
fn a_projection_is_what_that_prefix_alone_would_leave() {
    games(40, |table, luck| {
        let Some(last) = random::any_plan(table, luck) else { return };
        let queue = table.desk.queue();
        let length = 1 + queue.iter().position(|plan| plan.id == last).unwrap();
        let mut alone = Whiteboard::from(Queue::of(queue.iter().take(length).cloned()).unwrap());
        alone.judge(table.world());
        let (whole, prefix) = (
            alone.project(table.world(), Prefix::All).unwrap(),
            table.project(Prefix::Through(last)),
        );
        let facts = 1 + table.field.unit_count() + table.field.map.grid().cells();
        (0..facts as u32).map(FactId).for_each(|id| assert_eq!(prefix.fact(id), whole.fact(id)));
    });
}

#[test]
fn a_copy_that_is_sent_each_edit_as_bytes_stays_equal() {
    let mut copy = Queue::<HexRules>::default();
    let mut steps = 0;
    games(40, |table, _| {
        if steps % 200 == 0 {
            copy = Queue::default();
        }
        steps += 1;
        let mut bytes = Vec::new();
        table.desk.take_news().for_each(|edit| wire::append(&mut bytes, &edit).unwrap());
        let mut rest = bytes.as_slice();
        while !rest.is_empty() {
            copy.apply(wire::take(&mut rest).unwrap()).unwrap();
        }
        assert_eq!(&copy, table.desk.queue());
    });
}

#[test]
fn the_watch_tells_of_the_clashes_that_comparing_whole_queues_finds_to_be_new() {
    let mut told = 0;
    for seed in 0..60 {
        // Two games from one start stand for two allies, who then often want the same hexes.
        let mut tables = [random::table(seed), random::table(seed)];
        let (mut watch, mut luck) = (ClashWatch::default(), Stream::new(seed, "play"));
        let (sides, mut before) = ([SideId(0), SideId(1)], BTreeSet::new());
        for _ in 0..150 {
            for (table, side) in tables.iter_mut().zip(sides) {
                (0..luck.below(3)).for_each(|_| play(table, &mut luck));
                table.desk.take_news().for_each(|edit| watch.note(side, &edit));
            }
            let (field, queues) =
                (&tables[0].field, tables.each_ref().map(|table| table.desk.queue()));
            let now = BTreeSet::from_iter(clashes(field, queues[0], queues[1]));
            let arisen = watch.look(field, |side| Some(queues[side.index()]));
            let ours = arisen.iter().filter(|clash| clash.0 == ANA).map(|clash| (clash.1, clash.3));
            assert_eq!(BTreeSet::from_iter(ours), &now - &before);
            told += arisen.len();
            before = now;
        }
    }
    assert!(told > 100, "{told}");
}

#[test]
fn a_new_recruit_is_the_first_that_is_neither_bought_nor_planned() {
    let mut names = BTreeSet::new();
    games(100, |table, _| {
        let is_planned = |id| {
            let mut actions = table.desk.queue().iter().map(|plan| &plan.action);
            actions.any(|action| matches!(action, Action::Order(Order::Recruit { unit, .. }) if *unit == id))
        };
        let mut units = table.field.side(ANA).units.iter().copied();
        let spare =
            units.find(|&id| table.board.unit(id).place == Place::Unrecruited && !is_planned(id));

        let intent = Intent::Recruit { side: ANA, kind: KindId(0), at: hex(2, 1) };
        let action = table.project(Prefix::All).action(&mut Router::default(), &intent, 0);
        assert_eq!(action.map(|action| action.unit()), spare);
        names.insert(spare);
    });
    assert_eq!(names.len(), 4, "each of three recruits, and none");
}

/// The rules of plans are written apart from those of real moves, and must agree with them.
#[test]
fn what_is_committed_is_legal_and_is_walked_to_its_end_unless_something_unseen_stops_it() {
    let (mut walked, mut fought, mut fates) = (0, 0, BTreeSet::new());
    games(300, |table, _| {
        let mut is_unbroken = true;
        for (order, outcome) in table.sent.iter().skip(
            table.sent.len()
                - table
                    .notices
                    .iter()
                    .filter(|notice| matches!(notice, Notice::Committed { .. }))
                    .count(),
        ) {
            let was_unbroken = std::mem::replace(
                &mut is_unbroken,
                outcome.as_ref().is_some_and(|outcome| !outcome.is_interrupted()),
            );
            let (Order::Move { path, .. } | Order::Attack { path, .. }) = order else { continue };
            assert!(outcome.is_some() || !was_unbroken, "{order:?} was refused");
            let Some(outcome) = outcome.as_ref().filter(|_| is_unbroken) else { continue };
            assert_eq!(
                outcome.walk.as_ref().map_or(0, |walk| walk.steps),
                path.len() - 1,
                "{order:?}"
            );
            walked += 1;
            fought += usize::from(outcome.fight.is_some());
        }
        for notice in table.notices.drain(..) {
            if let Notice::Committed { fate, .. } = notice {
                fates.insert(format!("{fate:?}"));
            }
        }
    });
    assert!(walked > 1000 && fought > 100, "{walked} walks, {fought} fights");
    let expected = [Fate::Done, Fate::Partly, Fate::Interrupted, Fate::Void];
    assert!(expected.iter().all(|fate| fates.contains(&format!("{fate:?}"))), "{fates:?}");
}
