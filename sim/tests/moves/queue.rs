//! When moves leave the queue, and what binds them together.

use waylay::moves::Edit::{Add, Set};
use waylay::moves::{PropertyId, Reason, Submission};
use waylay_planning::moves::SheetRefusal;

use crate::table::*;

#[test]
fn a_move_submitted_on_the_interval_does_not_wait_for_the_next() {
    let mut table = Table::plain(r#"queue: Every("1s")"#);
    table.submit(ANA, 1000, &[Set(A, 1)]);
    table.advance(1000);
    table.submit(ANA, 1001, &[Set(B, 1)]);
    table.advance(1999);
    assert_eq!(table.values(), [1, 0, 0]);

    table.advance(2010);
    assert_eq!(table.values(), [1, 1, 0]);
}

#[test]
fn either_of_two_conditions_releases_the_queue() {
    let mut table = Table::plain(r#"queue: Any([Count(2), At("5s")])"#);
    table.submit(ANA, 0, &[Set(A, 1)]);
    table.advance(0);
    assert_eq!(table.values(), [0, 0, 0]);

    table.submit(BEN, 10, &[Set(B, 1)]);
    table.advance(10);
    table.submit(BEN, 20, &[Set(C, 1)]);
    table.advance(4999);
    assert_eq!(table.values(), [1, 1, 0]);

    table.advance(5000);
    assert_eq!(table.values(), [1, 1, 1]);
}

#[test]
fn a_bad_move_is_refused_and_takes_back_those_bound_to_it() {
    let mut table = Table::new("", ["", "value: 1", r#"movers: ["ben"]"#]);
    let checksum = table.pipeline.state_hash();
    for (bad, refusal) in [
        (Add(B, i64::MAX), SheetRefusal::OutOfRange(B)),
        (Set(C, 1), SheetRefusal::NotAllowed(C)),
        (Set(PropertyId(3), 1), SheetRefusal::NoSuchProperty),
    ] {
        let id = table.submit(ANA, 0, &[Set(A, 5), bad]);
        table.advance(0);
        assert_eq!(table.ending(id), Some(Err(Reason::Illegal(refusal))));
    }
    assert_eq!((table.values(), table.pipeline.state_hash()), ([0, 1, 0], checksum));
}

#[test]
fn a_chain_stops_at_the_first_order_that_fails() {
    let mut table = Table::new("", ["max: 2", "", ""]);
    let chained = |edit| Submission { order: vec![edit], chained: true, tag: 0 };
    table.submit(ANA, 0, &[Add(A, 1)]);
    let ids = [Add(A, 1), Add(A, 1), Set(B, 1), Set(B, 2)]
        .map(|edit| table.hand_in(ANA, 0, chained(edit)));
    table.submit(BEN, 0, &[Set(C, 1)]);
    table.advance(0);

    assert_eq!(table.values(), [2, 0, 1]);
    assert_eq!(table.ending(ids[3]), Some(Err(Reason::ChainBroken)));
}
