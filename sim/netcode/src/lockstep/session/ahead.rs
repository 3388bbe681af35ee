//! What is known of the ticks that are stepped and not yet played, for the copy that is shown.

use waylay_core::kernel::{ConfirmedTick, Inputs, PeerId, Tick};

use super::log::Entry;
use super::{Played, Session};

/// Adds a player's input to a tick, given that input if it is known.
pub(in crate::lockstep) type Fill<'a> = &'a mut dyn FnMut(PeerId, Option<&[u8]>, &mut Inputs);

impl Session {
    /// The tick after the last that has been stepped.
    pub(in crate::lockstep) fn stepped(&self) -> Tick {
        Tick(self.pace.stepped.max(self.played.ticks))
    }

    pub(in crate::lockstep) fn played(&self) -> &Played {
        &self.played
    }

    /// Without rollback: every tick that is stepped after `base`, if the log goes back so far.
    pub(in crate::lockstep) fn ticks_since(&self, base: &Played) -> Option<Vec<ConfirmedTick>> {
        (base.position() >= self.log.start()).then(|| {
            let mut ticks = Vec::new();
            let fill: Fill<'_> = &mut |player, input, inputs| {
                inputs.push(player, input.unwrap_or_default());
            };
            self.ticks_after(base, fill, &mut ticks);
            ticks
        })
    }

    /// Appends every tick that is stepped after `base` to `ticks`.
    pub(in crate::lockstep) fn ticks_after(
        &self,
        base: &Played,
        fill: Fill<'_>,
        ticks: &mut Vec<ConfirmedTick>,
    ) {
        let (mut view, mut last_view) = (&base.view, base.last_view.as_ref());
        for tick in base.ticks..self.stepped().0 {
            let decided = loop {
                match self.log.get(tick + view.epoch) {
                    Some(Entry::View(next)) => {
                        last_view = last_view.or(Some(std::mem::replace(&mut view, next)))
                    }
                    Some(Entry::Tick(inputs)) => break Some(inputs),
                    None => break None,
                }
            };
            let (left, joined) =
                last_view.take().map(|last| view.changes_from(last)).unwrap_or_default();
            let mut inputs = Inputs::default();
            for player in view.members {
                let is_held = || tick < self.held_from(player);
                let known = decided
                    .map(|inputs| inputs.of(player))
                    .or_else(|| is_held().then(|| self.input_of(player, tick)));
                fill(player, known, &mut inputs);
            }
            ticks.push(ConfirmedTick { tick: Tick(tick), joined, left, inputs, checksum: None });
        }
    }
}
