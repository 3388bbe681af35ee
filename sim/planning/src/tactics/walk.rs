//! A move carried out hex by hex, until something stops it.

use super::{
    Battlefield, Board, Cell, Hex, Leg, Mover, Place, Property, Stop, TriggerId, UnitId, View, Walk,
};
use crate::moves::{MoveDraft, SideId, Store};

/// A unit on its way. The board still shows it at its start, until it [arrives](Walker::arrive).
pub(super) struct Walker<'a, P> {
    pub field: &'a Battlefield,
    pub board: &'a mut Board,
    pub draft: &'a mut MoveDraft<P>,
    pub unit: UnitId,
    pub side: SideId,
    pub mover: Mover,
}

impl<P: From<Property>> Walker<'_, P> {
    /// Walks `leg` of `path`.
    #[inline]
    pub fn walk(mut self, path: &[Hex], leg: Leg, skip_sighted: bool) -> Walk {
        let (map, from) = (&self.field.map, self.mover.at);
        let mut walk =
            Walk { from, to: from, steps: 0, stop: None, trigger: None, captured: false };
        let mut sighted = None;

        for (step, &hex) in path[..=leg.steps].iter().enumerate().skip(1) {
            let cell = map.grid().cell(hex);
            let occupant = self.board.occupant(cell).filter(|&other| other != self.unit);
            let may_halt = || walk.steps == step - 1 && self.village_to_take(walk.to).is_none();
            walk.stop = (sighted.filter(|_| may_halt()).map(Stop::Sighted))
                .or(occupant.filter(|&other| self.view().is_foe(other)).map(Stop::Blocked));
            if walk.stop.is_some() {
                break;
            }

            self.mover.moves -= map.look_up(&self.mover.costs, cell);
            walk.stop = self.ambush(cell, walk.to);
            if occupant.is_none() {
                (walk.to, walk.steps, walk.trigger) = (hex, step, self.trigger_at(hex));
            }
            if self.field.fog {
                self.board.look(self.field, self.unit, hex, self.draft);
                sighted = sighted.or_else(|| self.sighting(walk.to).filter(|_| !skip_sighted));
            }
            if walk.stop.is_some() || walk.trigger.is_some() {
                walk.stop.get_or_insert(Stop::Triggered);
                break;
            }
        }
        let held = leg.held && walk.steps == leg.steps;
        self.arrive(&mut walk, held);
        walk
    }

    #[inline]
    fn view(&self) -> View<'_> {
        self.board.view(self.field, self.field.team_of(self.unit))
    }

    /// Whether `other`, on `cell`, is an enemy that is concealed while the walker is `at` a hex.
    #[inline]
    fn is_concealed(&self, (other, cell): (UnitId, Cell), at: Hex) -> bool {
        self.view().is_foe(other)
            && self.view().is_concealed(other, cell, Some(self.unit))
            && !at.touches(self.field.map.hex(cell))
    }

    /// The ambush that a step onto `cell` springs, from the last free hex `at`.
    #[inline]
    fn ambush(&self, cell: Cell, at: Hex) -> Option<Stop> {
        if !self.board.has_neighbours(cell) {
            return None;
        }
        let mut ambushers =
            self.board.neighbours(cell).filter(|&other| self.is_concealed(other, at));
        let first = ambushers.next()?;
        Some(Stop::Ambushed([first].into_iter().chain(ambushers).map(|(unit, _)| unit).collect()))
    }

    fn sighting(&self, at: Hex) -> Option<UnitId> {
        let mut foes = self.board.come_into_view().filter(|&(other, _)| self.view().is_foe(other));
        foes.find(|&foe| !self.is_concealed(foe, at)).map(|(foe, _)| foe)
    }

    #[inline]
    fn trigger_at(&self, hex: Hex) -> Option<TriggerId> {
        let index = self.field.triggers.binary_search_by_key(&hex, |trigger| trigger.at).ok()?;
        let trigger = &self.field.triggers[index];
        let armed = !(trigger.once && self.board.ledger.fired[index]);
        let applies = trigger.sides.is_empty() || trigger.sides.contains(&self.side);
        (armed && applies).then_some(TriggerId(index as u32))
    }

    #[inline]
    fn village_to_take(&self, hex: Hex) -> Option<u32> {
        self.field.map.village(hex).filter(|&village| self.board.owner(village) != Some(self.side))
    }

    /// Writes the result of the walk to the board.
    #[inline]
    fn arrive(self, walk: &mut Walk, held: bool) {
        let village = self.village_to_take(walk.to).filter(|_| walk.steps > 0);
        let Walker { field, board, draft, unit, side, mover } = self;
        let ambushed = matches!(walk.stop, Some(Stop::Ambushed(_)));
        let moves = if ambushed || held || village.is_some() { 0 } else { mover.moves };

        draft.claim(board, Property::Place(unit), Place::At(walk.to));
        draft.claim(board, Property::Hex(walk.to), board.get(Property::Hex(walk.to)));
        draft.set(board, Property::Moves(unit), moves);
        if let Some(village) = village {
            walk.captured = true;
            draft.set(board, Property::Owner(village), SideId::encode(Some(side)));
        }
        for &found in walk.stop.iter().flat_map(Stop::uncovered) {
            draft.set(board, Property::Uncovered(found), true);
        }
        if let Some(trigger) = walk.trigger {
            draft.set(board, Property::Fired(trigger), true);
            if !field.trigger(trigger).choices.is_empty() {
                draft.set(board, Property::Dialogue(side), trigger.0);
            }
        }
    }
}
