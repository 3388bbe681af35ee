//! Judges a route, a turn at a time.

use super::facts::{Holder, Spot};
use super::judge::Judge;
use super::{Flaw, HexRules, Standing};
use crate::tactics::{Hex, Place, UnitId};
use crate::whiteboard::Slate;

/// A route that can be walked.
pub(super) struct Trek {
    /// The unit at its end.
    pub standing: Standing,
    /// The turn of the first step, if it has any.
    pub starts: Option<u16>,
    /// How many of its steps fall in the present turn.
    pub steps_now: usize,
}

/// A hex of a route on which a unit can stop.
#[derive(Clone, Copy)]
struct Stop {
    steps: usize,
    moves_left: u8,
    spot: Spot,
}

impl<S: Slate<HexRules>> Judge<'_, S> {
    /// Walks `unit` along `path`, and writes the hexes. The caller writes the unit.
    #[inline]
    pub fn walk(&mut self, unit: UnitId, mut path: &[Hex]) -> Result<Trek, Flaw> {
        let (field, standing) = (self.field, self.unit(unit));
        let at = standing.place.hex().ok_or(Flaw::NotOnBoard)?;
        if standing.petrified {
            return Err(Flaw::Petrified);
        } else if path.first() != Some(&at) {
            return Err(Flaw::Elsewhere);
        }
        self.count_on(standing.doubt);

        let mut trek =
            Trek { standing: standing.in_turn(field, self.ahead), starts: None, steps_now: 0 };
        while path.len() > 1 {
            let me = &mut trek.standing;
            let is_rested = me.moves == field.kind(me.kind).moves && !me.health.slowed;
            match self.leg(me, path)? {
                Some(stop) => {
                    self.relocate(me, path[0], path[stop.steps], stop);
                    trek.starts.get_or_insert(me.turn);
                    trek.steps_now += if me.turn == 0 { stop.steps } else { 0 };
                    path = &path[stop.steps..];
                }
                None if is_rested => return Err(Flaw::Occupied),
                None => {}
            }
            if path.len() > 1 {
                *me = me.in_turn(field, me.turn.checked_add(1).ok_or(Flaw::NoRoute)?);
            }
        }
        trek.standing.doubt = self.doubt;
        Ok(trek)
    }

    /// The furthest hex of `path` on which the unit can stop in its present turn.
    #[inline]
    fn leg(&mut self, me: &Standing, path: &[Hex]) -> Result<Option<Stop>, Flaw> {
        let (map, kind) = (&self.field.map, self.field.kind(me.kind));
        let (mut left, mut furthest) = (me.moves, None);
        let mut passed = if me.pinned { self.spot(path[0]).open_if } else { None };
        let mut doubt = None;
        for (steps, step) in (1..).zip(path.windows(2)) {
            let hex = step[1];
            let is_a_step = map.grid().contains(hex) && step[0].touches(hex);
            let cost = is_a_step.then(|| map.look_up(&kind.costs, map.grid().cell(hex)));
            let cost = cost.filter(|&cost| cost <= kind.moves).ok_or(Flaw::NoRoute)?;
            let cost = if me.health.slowed { cost.saturating_mul(2) } else { cost };
            let Some(after) = left.checked_sub(cost) else { break };

            let spot = self.spot(hex);
            if spot.haunted {
                passed = passed.or(spot.open_if);
            } else if spot.holder == Holder::Foe {
                return Err(Flaw::Blocked);
            }
            left = if spot.zones > 0 && !kind.skirmisher { 0 } else { after };
            let (is_last, is_start) = (steps + 1 == path.len(), hex == path[0]);
            if is_start || !spot.is_held(me.turn) || is_last && spot.free_if.is_some() {
                furthest = Some(Stop { steps, moves_left: left, spot });
                doubt = passed.or(spot.free_if.filter(|_| !is_start));
            } else if is_last {
                return Err(Flaw::Occupied);
            }
            passed = passed.or(spot.open_if.filter(|_| !kind.skirmisher));
        }
        self.count_on(doubt);
        Ok(furthest)
    }

    #[inline]
    fn relocate(&mut self, me: &mut Standing, from: Hex, to: Hex, stop: Stop) {
        // A unit that sets out after the turn under which it is filed holds its hex until then.
        let lingers_until = me.turn.checked_sub(1).filter(|_| me.turn > self.ahead);
        let doubt = self.doubt;
        self.change_spot(from, |spot| match lingers_until {
            Some(turn) => (spot.until, spot.free_if) = (turn, spot.free_if.or(doubt)),
            None => (spot.holder, spot.free_if) = (Holder::Nobody, doubt),
        });
        self.change_spot(to, |spot| {
            spot.occupy();
            spot.is_prize = false;
        });
        me.place = Place::At(to);
        me.moves = if stop.spot.is_prize { 0 } else { stop.moves_left };
        me.pinned = stop.spot.open_if.is_some() && !self.field.kind(me.kind).skirmisher;
    }
}

impl Spot {
    /// Whether somebody is on it in `turn`, counted from now.
    #[inline]
    pub fn is_held(&self, turn: u16) -> bool {
        self.holder != Holder::Nobody && turn <= self.until
    }

    #[inline]
    pub fn occupy(&mut self) {
        (self.holder, self.until, self.free_if) = (Holder::Friend, u16::MAX, None);
    }
}
