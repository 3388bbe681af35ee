//! The replicated log: confirmed ticks and changes of membership, in one order.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{Inputs, SavedState, Tick};

use crate::lockstep::Config;
use crate::lockstep::view::View;

/// How many played entries are kept for peers that fall behind. One that is further behind is
/// sent a state.
const HISTORY: u32 = 2400;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Entry {
    Tick(Inputs),
    View(Box<View>),
}

/// The end of the log. An entry's *position* is the number of entries before it, which is the
/// ticks before it plus the epoch.
pub(super) struct TickLog {
    entries: VecDeque<Entry>,
    /// How many ticks have been decided.
    pub ticks: u32,
    /// The latest membership.
    pub view: View,
}

impl TickLog {
    pub fn starting_at(ticks: u32, view: View) -> TickLog {
        TickLog { entries: VecDeque::new(), ticks, view }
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

/// How far into the log the game's copy has got.
#[derive(Clone)]
pub(in crate::lockstep) struct Played {
    pub ticks: u32,
    pub view: View,
    /// The view of the last tick, if it has changed since.
    pub last_view: Option<View>,
}

impl Played {
    pub fn at_start(config: &Config) -> Played {
        Played { ticks: 0, view: View::first(config), last_view: Some(View::default()) }
    }

    /// A state that has got so far, and is saved as `bytes`.
    pub fn saved(&self, bytes: Vec<u8>) -> SavedState {
        let players = self.last_view.as_ref().unwrap_or(&self.view).members;
        SavedState { next_tick: Tick(self.ticks), players, bytes }
    }

    #[inline]
    pub fn position(&self) -> u32 {
        self.ticks + self.view.epoch
    }
}
