//! Turns and locks.

use waylay::kernel::{PeerId, PeerSet, Time};
use waylay::moves::{MoveDraft, SideId, TurnOrder, TurnRules, Turns};
use waylay_planning::moves::TurnChange::{Began, Ended, Locked, Unlocked};
use waylay_planning::moves::{Cause, Play, TurnChange, TurnProperty, TurnRefusal};

use crate::table::{ANA, BEN};

const RED: SideId = SideId(0);
const WILD: SideId = SideId(1);
const BLUE: SideId = SideId(2);

/// Ana plays red and ben blue. Nobody plays the side between them.
struct Game(TurnRules, Turns);

fn secs(secs: i64) -> Time {
    Time::from_secs(secs)
}

fn take(side: SideId, from: Option<i64>, length: i64) -> TurnOrder {
    TurnOrder::Take { side, from: from.map(secs), length: Some(secs(length)) }
}

impl Game {
    fn new(play: Play) -> Game {
        let players = vec![Some(ANA), None, Some(BEN)];
        let rules = TurnRules { play, players, turn_limit: None, lock_limit: secs(10) };
        let turns = rules.start(PeerSet::all(2));
        Game(rules, turns)
    }

    fn order(
        &mut self,
        now: i64,
        by: impl Into<Option<PeerId>>,
        order: TurnOrder,
    ) -> Result<Vec<TurnChange>, TurnRefusal> {
        let draft = &mut MoveDraft::<TurnProperty>::new(secs(now), 0);
        self.0.evaluate(&mut self.1, by.into(), order, draft)
    }
}

#[test]
fn the_turn_passes_through_a_side_that_nobody_plays() {
    let changes = Game::new(Play::Alternating).order(0, ANA, TurnOrder::End(RED)).unwrap();
    let wild = [Began(WILD, 1), Ended(WILD, Cause::Absent)];
    assert_eq!(changes, [Ended(RED, Cause::Chosen), wild[0], wild[1], Began(BLUE, 1)]);
}

#[test]
fn play_stops_while_nobody_is_there_and_resumes_with_whoever_returns() {
    for play in [Play::Alternating, Play::Simultaneous] {
        let mut game = Game::new(play);
        game.order(0, None, TurnOrder::Attend(PeerSet::EMPTY)).unwrap();
        assert!(!game.1.may_move(RED) && !game.1.may_move(BLUE));

        game.order(1, None, TurnOrder::Attend(PeerSet::only(BEN))).unwrap();
        assert!(!game.1.may_move(RED) && game.1.may_move(BLUE));
    }
}

#[test]
fn one_booking_may_begin_as_another_ends() {
    let mut game = Game::new(Play::Free);
    game.order(0, BEN, take(BLUE, None, 2)).unwrap();
    assert_eq!(game.order(0, ANA, take(RED, Some(1), 2)), Err(TurnRefusal::Booked));
    game.order(0, ANA, take(RED, Some(2), 3)).unwrap();
    assert_eq!(game.1.alarm(), secs(2));

    let changes = game.order(2, None, TurnOrder::Clock).unwrap();
    assert_eq!(changes, [Unlocked(BLUE, Cause::Expired), Locked(RED, secs(5))]);
    assert_eq!(game.1.alarm(), secs(5));
}

#[test]
fn a_booking_waits_for_its_sides_turn_and_stops_nobody_until_then() {
    let mut game = Game::new(Play::Alternating);
    game.order(0, BEN, take(BLUE, Some(2), 5)).unwrap();
    assert_eq!(game.order(2, None, TurnOrder::Clock).unwrap(), []);
    assert!(game.1.may_move(RED));
    assert_eq!(game.1.alarm(), secs(7));

    let changes = game.order(3, ANA, TurnOrder::End(RED)).unwrap();
    assert_eq!(changes[3..], [Began(BLUE, 1), Locked(BLUE, secs(7))]);
}

#[test]
fn a_booking_lapses_if_its_side_has_ended_its_turn_and_gets_no_other_in_time() {
    let mut game = Game::new(Play::Simultaneous);
    game.order(0, BEN, take(BLUE, Some(2), 5)).unwrap();
    game.order(1, BEN, TurnOrder::End(BLUE)).unwrap();
    game.order(2, None, TurnOrder::Clock).unwrap();
    assert!(game.1.may_move(RED));

    assert_eq!(game.order(7, None, TurnOrder::Clock).unwrap(), [Unlocked(BLUE, Cause::Expired)]);
    assert_eq!(game.1.alarm(), Time::NEVER);
}

#[test]
fn a_departure_cancels_a_booking() {
    let mut game = Game::new(Play::Free);
    game.order(0, BEN, take(BLUE, Some(5), 2)).unwrap();
    let changes = game.order(1, None, TurnOrder::Attend(PeerSet::only(ANA))).unwrap();
    assert_eq!((changes, game.1.alarm()), (vec![Unlocked(BLUE, Cause::Absent)], Time::NEVER));
    assert_eq!(game.order(2, BEN, take(BLUE, None, 1)), Err(TurnRefusal::Absent));
}

#[test]
fn bad_orders_about_turns_are_refused() {
    let forever = Some(Time::from_micros(i64::MAX));
    for (order, refusal) in [
        (take(RED, None, 11), TurnRefusal::BadLength),
        (take(RED, None, 0), TurnRefusal::BadLength),
        (take(RED, Some(1), 2), TurnRefusal::BadStart),
        (TurnOrder::Take { side: RED, from: forever, length: None }, TurnRefusal::BadStart),
        (TurnOrder::Release(RED), TurnRefusal::NotHeld),
        (TurnOrder::End(BLUE), TurnRefusal::NotYours),
        (TurnOrder::End(SideId(200)), TurnRefusal::NotYours),
        (TurnOrder::Attend(PeerSet::EMPTY), TurnRefusal::NotYours),
    ] {
        assert_eq!(Game::new(Play::Free).order(3, ANA, order), Err(refusal), "{order:?}");
    }
}
