//! Taking, ending and booking turns, evaluated into moves on [`Turns`].

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerId, PeerSet, Time};

use super::turns::{SideTurn, encode_peers};
use super::{MoveDraft, SideId, TurnProperty, Turns};

/// How the sides share the game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Play {
    /// Every side is always on turn: ending one turn begins its next.
    #[default]
    Free,
    /// All sides are on turn together, and begin the next when the last has ended this one.
    Simultaneous,
    /// One side at a time, in order.
    Alternating,
}

/// The rules of turns and locks.
#[derive(Clone, Debug)]
pub struct TurnRules {
    /// How the sides share the game.
    pub play: Play,
    /// Who plays each side. The turn of a side that has no player present passes at once.
    pub players: Vec<Option<PeerId>>,
    /// How long a turn may last, unless play is free.
    pub turn_limit: Option<Time>,
    /// The longest that a lock may last.
    pub lock_limit: Time,
}

/// An order about who may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TurnOrder {
    /// Take the lock, so that no other side may move.
    Take {
        /// Who takes it.
        side: SideId,
        /// When, if not now: this blocks out a time to come.
        from: Option<Time>,
        /// For how long, if not the limit.
        length: Option<Time>,
    },
    /// Give up the lock, or a time that was blocked out.
    Release(SideId),
    /// End the side's turn, and give up the lock if it holds it.
    End(SideId),
    /// The game's own: these are now the players who are present.
    Attend(PeerSet),
    /// The game's own: the [alarm](Turns::alarm) has gone off.
    Clock,
}

/// Something that a [`TurnOrder`] brought about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnChange {
    /// A side began its turn of this number.
    Began(SideId, u32),
    /// A side's turn ended.
    Ended(SideId, Cause),
    /// A side blocked out the time between two moments.
    Booked(SideId, Time, Time),
    /// A side holds the lock until this time.
    Locked(SideId, Time),
    /// A side no longer holds the lock, or its booking.
    Unlocked(SideId, Cause),
}

/// Why a turn or a lock ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// Its player chose to end it.
    Chosen,
    /// Its time ran out.
    Expired,
    /// Its player is not there.
    Absent,
}

/// Why a side may not do something now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TurnRefusal {
    /// The side belongs to another player, or the order to the game.
    #[error("it is not this player's to order")]
    NotYours,
    /// The player has left.
    #[error("the player has left")]
    Absent,
    /// The side is not on turn.
    #[error("it is not this side's turn")]
    NotOnTurn,
    /// Another side holds the lock.
    #[error("another side holds the lock")]
    Locked,
    /// Part of the time asked for is booked.
    #[error("another side has blocked out that time")]
    Booked,
    /// A side has one lock or booking at a time.
    #[error("this side already has a lock")]
    AlreadyHeld,
    /// There is nothing to release.
    #[error("this side has no lock")]
    NotHeld,
    /// The lock would last no time, or longer than the limit.
    #[error("a lock must last some time, and no longer than the limit")]
    BadLength,
    /// The time asked for is over, or absurdly far off.
    #[error("that time has passed or is too far off")]
    BadStart,
}

impl TurnRules {
    /// The state at the start of a game, with the players who are `present`.
    pub fn start(&self, present: PeerSet) -> Turns {
        let idle = SideTurn { on_turn: false, turn: 0, from: Time::NEVER, until: Time::NEVER };
        let mut turns = Turns {
            present,
            sides: vec![idle; self.players.len()],
            holder: None,
            latest: None,
            deadline: Time::NEVER,
            alarm: Time::NEVER,
        };
        let draft = &mut MoveDraft::<TurnProperty>::default();
        TurnWriter { rules: self, turns: &mut turns, draft, changes: Vec::new() }.finish();
        turns
    }

    /// Whether `by` may move `side` now.
    #[inline]
    pub fn permit(&self, turns: &Turns, by: PeerId, side: SideId) -> Result<(), TurnRefusal> {
        if self.players.get(side.index()) != Some(&Some(by)) {
            Err(TurnRefusal::NotYours)
        } else if !turns.present.contains(by) {
            Err(TurnRefusal::Absent)
        } else if !turns.is_on_turn(side) {
            Err(TurnRefusal::NotOnTurn)
        } else if !turns.may_move(side) {
            Err(TurnRefusal::Locked)
        } else {
            Ok(())
        }
    }

    /// The side that `player` acts for when none is named: the first that is on turn, if any is.
    pub fn side_of(&self, turns: &Turns, player: PeerId) -> Option<SideId> {
        let own = turns.side_ids().filter(|side| self.players[side.index()] == Some(player));
        own.min_by_key(|&side| (!turns.may_move(side), !turns.is_on_turn(side)))
    }

    /// Evaluates an order from a player or, if `by` is `None`, from the game.
    pub fn evaluate<P: From<TurnProperty>>(
        &self,
        turns: &mut Turns,
        by: Option<PeerId>,
        order: TurnOrder,
        draft: &mut MoveDraft<P>,
    ) -> Result<Vec<TurnChange>, TurnRefusal> {
        let mut writer = TurnWriter { rules: self, turns, draft, changes: Vec::new() };
        match (order, by) {
            (TurnOrder::Take { side, from, length }, Some(by)) => {
                writer.take(by, side, from, length)?;
            }
            (TurnOrder::Release(side), Some(by)) => {
                self.permit_out_of_turn(writer.turns, by, side)?;
                if writer.turns.sides[side.index()].until == Time::NEVER {
                    return Err(TurnRefusal::NotHeld);
                }
                writer.unlock(side, Cause::Chosen);
            }
            (TurnOrder::End(side), Some(by)) => {
                self.permit(writer.turns, by, side)?;
                writer.end(side, Cause::Chosen);
            }
            (TurnOrder::Attend(present), None) => writer.attend(present),
            (TurnOrder::Clock, None) => writer.expire(),
            _ => return Err(TurnRefusal::NotYours),
        }
        Ok(writer.finish())
    }

    fn permit_out_of_turn(&self, turns: &Turns, by: PeerId, id: SideId) -> Result<(), TurnRefusal> {
        match self.permit(turns, by, id) {
            Err(TurnRefusal::NotOnTurn | TurnRefusal::Locked) => Ok(()),
            other => other,
        }
    }
}

/// Carries out one order, and collects the changes that it brings about.
struct TurnWriter<'a, P> {
    rules: &'a TurnRules,
    turns: &'a mut Turns,
    draft: &'a mut MoveDraft<P>,
    changes: Vec<TurnChange>,
}

impl<P: From<TurnProperty>> TurnWriter<'_, P> {
    fn take(
        &mut self,
        by: PeerId,
        side: SideId,
        from: Option<Time>,
        length: Option<Time>,
    ) -> Result<(), TurnRefusal> {
        let now = self.draft.now();
        let (from, length) = (from.unwrap_or(now), length.unwrap_or(self.rules.lock_limit));
        if from <= now {
            self.rules.permit(self.turns, by, side)?;
        } else {
            self.rules.permit_out_of_turn(self.turns, by, side)?;
        }
        if length <= Time::ZERO || length > self.rules.lock_limit {
            return Err(TurnRefusal::BadLength);
        }
        if from > Time::LONGEST || from <= now - length {
            return Err(TurnRefusal::BadStart);
        }
        if self.turns.sides[side.index()].until != Time::NEVER {
            return Err(TurnRefusal::AlreadyHeld);
        }
        let (from, until) = (from.max(now), from + length);
        if self.turns.sides.iter().any(|other| other.from < until && from < other.until) {
            return Err(TurnRefusal::Booked);
        }
        self.set_time(TurnProperty::From(side), from);
        self.set_time(TurnProperty::Until(side), until);
        if from > now {
            self.changes.push(TurnChange::Booked(side, from, until));
        } else {
            self.lock(side);
        }
        Ok(())
    }

    fn lock(&mut self, side: SideId) {
        self.draft.set(self.turns, TurnProperty::Holder, SideId::encode(Some(side)));
        self.changes.push(TurnChange::Locked(side, self.turns.sides[side.index()].until));
    }

    fn unlock(&mut self, side: SideId, cause: Cause) {
        if self.turns.holder == Some(side) {
            self.draft.set(self.turns, TurnProperty::Holder, SideId::encode(None));
        }
        self.set_time(TurnProperty::From(side), Time::NEVER);
        self.set_time(TurnProperty::Until(side), Time::NEVER);
        self.changes.push(TurnChange::Unlocked(side, cause));
    }

    fn attend(&mut self, present: PeerSet) {
        self.draft.set(self.turns, TurnProperty::Present, encode_peers(present));
        for side in self.turns.side_ids() {
            if self.is_played(side) {
                continue;
            }
            if self.turns.sides[side.index()].until != Time::NEVER {
                self.unlock(side, Cause::Absent);
            }
            // In free play the turn waits, so that leaving and returning refreshes nothing.
            if self.turns.is_on_turn(side) && self.rules.play != Play::Free {
                self.end(side, Cause::Absent);
            }
        }
    }

    fn expire(&mut self) {
        let now = self.draft.now();
        for side in self.turns.side_ids() {
            if self.turns.sides[side.index()].until <= now {
                self.unlock(side, Cause::Expired);
            }
            if self.turns.deadline <= now && self.turns.is_on_turn(side) {
                self.end(side, Cause::Expired);
            }
        }
    }

    fn end(&mut self, side: SideId, cause: Cause) {
        if self.turns.holder == Some(side) {
            self.unlock(side, cause);
        }
        self.draft.set(self.turns, TurnProperty::OnTurn(side), false);
        self.changes.push(TurnChange::Ended(side, cause));
    }

    fn begin(&mut self, side: SideId) {
        let turn = self.turns.turn(side).wrapping_add(1);
        self.draft.set(self.turns, TurnProperty::Turn(side), turn);
        self.draft.set(self.turns, TurnProperty::OnTurn(side), true);
        self.draft.set(self.turns, TurnProperty::Latest, SideId::encode(Some(side)));
        self.changes.push(TurnChange::Began(side, turn));
        if self.rules.play != Play::Free && !self.is_played(side) {
            self.end(side, Cause::Absent);
        }
    }

    /// Begins whatever turns and locks are due, and sets the alarm.
    fn finish(mut self) -> Vec<TurnChange> {
        if self.rules.play == Play::Free {
            for side in self.turns.side_ids() {
                if !self.turns.is_on_turn(side) {
                    self.begin(side);
                }
            }
        } else if !self.anyone_on_turn() {
            self.pass_on();
        }
        // A side that is not on turn could do nothing with the lock but stop everyone else, so
        // its booking waits for its turn, and lapses if that does not come in time.
        let now = self.draft.now();
        let booked = self.turns.sides.iter().position(|side| side.on_turn && side.from <= now);
        if let Some(side) = booked.filter(|_| self.turns.holder.is_none()) {
            self.lock(SideId(side as u8));
        }
        let next = |side: SideId| {
            let SideTurn { from, until, .. } = self.turns.sides[side.index()];
            if from <= now { until } else { from }
        };
        let alarm = self.turns.side_ids().map(next).fold(self.turns.deadline, Time::min);
        self.set_time(TurnProperty::Alarm, alarm);
        self.changes
    }

    fn pass_on(&mut self) {
        if !self.turns.side_ids().any(|side| self.is_played(side)) {
            return self.set_time(TurnProperty::Deadline, Time::NEVER);
        }
        if self.rules.play == Play::Simultaneous {
            self.turns.side_ids().for_each(|side| self.begin(side));
        }
        while !self.anyone_on_turn() {
            let next = self.turns.latest.map_or(0, |side| side.index() + 1);
            self.begin(SideId((next % self.turns.sides.len()) as u8));
        }
        let deadline = self.rules.turn_limit.map_or(Time::NEVER, |limit| self.draft.now() + limit);
        self.set_time(TurnProperty::Deadline, deadline);
    }

    fn anyone_on_turn(&self) -> bool {
        self.turns.sides.iter().any(|side| side.on_turn)
    }

    fn is_played(&self, side: SideId) -> bool {
        self.rules.players[side.index()].is_some_and(|player| self.turns.present.contains(player))
    }

    fn set_time(&mut self, property: TurnProperty, time: Time) {
        self.draft.set(self.turns, property, time.as_micros());
    }
}
