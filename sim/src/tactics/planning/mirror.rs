//! A dialogue that is open for one side, as its allies watch it.
//!
//! A dialogue and its answer are strict state, so mirroring sends nothing and cannot fall out of
//! step. It is read-only because the rules take an answer only from the side that was asked.

use crate::kernel::PeerId;
use crate::moves::SideId;
use crate::tactics::{Battlefield, Board, Order, Outcome, TriggerId};
use crate::whiteboard::Alliances;

/// An ally's dialogue, as it is shown to one who watches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mirrored {
    /// The side that is asked.
    pub side: SideId,
    /// The trigger that asks.
    pub trigger: TriggerId,
    /// The number of the answer, once it has been given.
    pub choice: Option<u8>,
}

impl Mirrored {
    /// The dialogue that an order has opened or answered, if `watcher` is to be shown it.
    pub fn of(
        field: &Battlefield,
        alliances: &Alliances,
        watcher: PeerId,
        (order, outcome): (&Order, &Outcome),
    ) -> Option<Mirrored> {
        let fired = outcome.walk.as_ref().and_then(|walk| walk.trigger);
        let opened = fired.filter(|trigger| !field.triggers[trigger.index()].choices.is_empty());
        let trigger = opened.or(outcome.answered)?;
        let side = order.side(field).filter(|&side| alliances.allies(side).contains(watcher))?;
        let choice = if let Order::Choose { choice, .. } = *order { Some(choice) } else { None };
        Some(Mirrored { side, trigger, choice })
    }

    /// The dialogues that are open now, and that `watcher` is to be shown.
    pub fn open(
        board: &Board,
        alliances: &Alliances,
        watcher: PeerId,
    ) -> impl Iterator<Item = Mirrored> {
        let allied =
            alliances.sides().filter(move |&side| alliances.allies(side).contains(watcher));
        allied.filter_map(|side| {
            Some(Mirrored { side, trigger: board.dialogue(side)?, choice: None })
        })
    }
}
