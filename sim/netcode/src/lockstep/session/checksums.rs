//! Comparing states: every status carries a recent checksum of confirmed state.

use waylay_core::kernel::{Context, PeerId, Tick};

use super::Session;
use crate::lockstep::LockstepEvent;

/// How many of its own checksums a peer keeps, for those who are behind it.
const KEPT: usize = 256;

impl Session {
    pub(in crate::lockstep) fn note_checksum(
        &mut self,
        tick: u32,
        checksum: u64,
        cx: &mut Context<'_>,
    ) {
        if self.checksums.len() == KEPT {
            self.checksums.pop_front();
        }
        self.checksums.push_back((tick, ((checksum ^ checksum >> 32) as u32).to_le_bytes()));
        for peer in self.neighbours {
            if let Some(theirs) =
                self.remotes[peer.index()].awaited_checksum.take_if(|(awaited, _)| *awaited <= tick)
            {
                self.compare_checksum(peer, theirs, cx);
            }
        }
    }

    #[inline]
    pub(super) fn compare_checksum(
        &mut self,
        peer: PeerId,
        (tick, theirs): (u32, [u8; 4]),
        cx: &mut Context<'_>,
    ) {
        let remote = &mut self.remotes[peer.index()];
        if tick >= self.played.ticks {
            // The oldest is kept, or one that is always ahead would never be compared.
            remote.awaited_checksum.get_or_insert((tick, theirs));
            return;
        }
        let mine = self.checksums.iter().rev().find(|(hashed, _)| *hashed <= tick);
        if mine.is_some_and(|&(hashed, mine)| hashed == tick && mine != theirs)
            && !std::mem::replace(&mut remote.has_diverged, true)
        {
            cx.emit(&LockstepEvent::Desync { peer: cx.name(peer), tick: Tick(tick) });
        }
    }
}
