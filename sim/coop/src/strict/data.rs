//! What the lockstep keeps of the built-in game, and what the last tick did to it.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use waylay_core::kernel::PeerSet;
use waylay_planning::moves::{Move, MoveId, Pipeline, ReasonOf};

use super::{Order, Outcome, Property, Setup, State};

/// The strict state, which changes only through its pipeline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Strict {
    pub(super) state: State,
    pub(super) pipeline: Pipeline<Order, Property>,
    #[serde(skip)]
    pub(super) last_tick: LastTick,
}

impl Strict {
    /// The board, the turns, the named properties and the bots' table.
    #[inline]
    pub fn state(&self) -> &State {
        &self.state
    }

    /// The proposals on their way to a report.
    #[inline]
    pub fn pipeline(&self) -> &Pipeline<Order, Property> {
        &self.pipeline
    }

    /// The reports of the last tick, in order. A part must heed only those whose audience it is in.
    #[inline]
    pub fn reports(&self) -> &[Report] {
        &self.last_tick.reports
    }

    /// The moves that the last tick made, in order.
    #[inline]
    pub fn moves(&self) -> &[Move<Property>] {
        &self.last_tick.moves
    }
}

/// The end of one proposal, kept until the next tick.
#[derive(Clone, Debug)]
pub struct Report {
    /// Whose proposal it was.
    pub id: MoveId,
    /// The tag that it was submitted with.
    pub tag: u32,
    /// Its order, as amended.
    pub order: Order,
    /// Whether its evaluators changed the order.
    pub amended: bool,
    /// What came of it, or why nothing did.
    pub result: Result<Outcome, ReasonOf<Setup>>,
    /// Its part of the tick's [moves](Strict::moves).
    pub moves: Range<usize>,
    /// Who may know of it.
    pub audience: PeerSet,
}

/// What the last tick did. It is no part of the state.
#[derive(Clone, Debug, Default)]
pub(super) struct LastTick {
    pub reports: Vec<Report>,
    pub moves: Vec<Move<Property>>,
}

impl LastTick {
    #[inline]
    pub fn clear(&mut self) {
        self.reports.clear();
        self.moves.clear();
    }
}
