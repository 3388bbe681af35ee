//! A bot's damage, as the sum of each player's running total.
//!
//! A total replaces the one before it and is never added to it, so it counts once however often
//! it is sent, and to however many authorities.

use smallvec::SmallVec;
use waylay_core::kernel::PeerId;

/// All the damage that one player has done to one bot since its machine last started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// The player.
    pub player: PeerId,
    /// Which [life](waylay_core::kernel::Identity::life) of its machine. A new one counts from zero.
    pub life: u16,
    /// The running total.
    pub total: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct DamageTotals(pub SmallVec<[Share; 2]>);

impl DamageTotals {
    /// Takes in a total, and returns whether it is news.
    pub fn merge(&mut self, share: Share) -> bool {
        let same = |known: &&mut Share| (known.player, known.life) == (share.player, share.life);
        match self.0.iter_mut().find(same) {
            Some(known) if known.total >= share.total => return false,
            Some(known) => *known = share,
            None => self.0.push(share),
        }
        true
    }

    pub fn damage(&self) -> u64 {
        self.0.iter().map(|share| u64::from(share.total)).sum()
    }
}
