//! Every live peer's bots at one moment, beside the strict truth.

use waylay_core::kernel::{PeerId, Time};

use super::history::History;
use crate::bots::{Bot, Bots, Setup};

pub(super) struct Snapshot<'a> {
    pub setup: &'a Setup,
    pub history: &'a History,
    pub now: Time,
    /// Each live peer, the life of its machine, and its bots.
    pub peers: &'a [(PeerId, u16, &'a Bots)],
    /// Whether a fault keeps two peers from hearing each other.
    pub are_parted: &'a dyn Fn(PeerId, PeerId) -> bool,
}

impl<'a> Snapshot<'a> {
    /// The peers that show the bot in `row`, and what each shows.
    #[inline]
    pub fn views(&self, row: usize) -> impl Iterator<Item = (PeerId, &'a Bot)> {
        self.peers.iter().filter_map(move |&(peer, _, bots)| Some((peer, bots.at_row(row)?)))
    }

    /// The bot in `row` on its latest authority, if that is running and knows what it is.
    #[inline]
    pub fn original(&self, row: usize) -> Option<(PeerId, &'a Bot)> {
        let assignment = self.history.assignments[row];
        let &(peer, _, bots) =
            self.peers.iter().find(|peer| Some(peer.0) == assignment.authority)?;
        let bot = bots.at_row(row).filter(|bot| bot.epoch() == assignment.epoch)?;
        bots.is_authority(bot.handle()).then_some((peer, bot))
    }
}
