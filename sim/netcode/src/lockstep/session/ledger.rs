//! What has been decided: confirmed ticks and changes of membership, in one order.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Inputs;

use crate::lockstep::view::View;

/// How many played entries are kept for peers that fall behind. One that is further behind is
/// sent a state.
const HISTORY: u32 = 2400;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Entry {
    Tick(Inputs),
    View(Box<View>),
}

/// The end of the ledger. An entry's *position* is the number of entries before it, which is the
/// ticks before it plus the epoch.
pub(super) struct Ledger {
    entries: VecDeque<Entry>,
    /// How many ticks have been decided.
    pub ticks: u32,
    /// The latest membership.
    pub view: View,
}

impl Ledger {
    pub fn starting_at(ticks: u32, view: View) -> Ledger {
        Ledger { entries: VecDeque::new(), ticks, view }
    }

    /// The position of the next entry.
    #[inline]
    pub fn end(&self) -> u32 {
        self.ticks + self.view.epoch
    }

    /// The position of the first entry that is kept.
    #[inline]
    pub fn start(&self) -> u32 {
        self.end() - self.entries.len() as u32
    }

    #[inline]
    pub fn get(&self, position: u32) -> Option<&Entry> {
        self.entries.get(position.checked_sub(self.start())? as usize)
    }

    #[inline]
    pub fn push(&mut self, entry: Entry) {
        match &entry {
            Entry::Tick(_) => self.ticks += 1,
            Entry::View(view) => self.view = View::clone(view),
        }
        self.entries.push_back(entry);
    }

    /// Forgets what is long before the position `played`.
    #[inline]
    pub fn trim(&mut self, played: u32) {
        while self.start() + HISTORY < played {
            self.entries.pop_front();
        }
    }
}
