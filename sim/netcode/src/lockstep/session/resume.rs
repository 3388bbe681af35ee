//! Starting from a saved state, as every peer of a resumed match does.

use waylay_core::kernel::SavedState;

use super::inputs::InputQueue;
use super::log::TickLog;
use super::{Next, Played, Session};
use crate::lockstep::view::View;

impl Session {
    /// It is called before [`begin`](Session::begin). Its first tick tells the game of those who
    /// are here and were not in the saved state, and of the reverse.
    pub(in crate::lockstep) fn resume(&mut self, saved: SavedState) {
        let ticks = saved.next_tick.0;
        // One that joins later is sent a state, as in any match.
        if !self.has_state || ticks == 0 {
            return;
        }
        let view = View::starting_at(ticks, &self.config);
        let last_view = View { members: saved.players & self.config.lobby.players, ..view.clone() };
        self.holds = view.admission(self.me).first_input;
        self.inputs.fill_with(|| InputQueue::new(0, self.holds));
        self.remotes.iter_mut().for_each(|remote| remote.incoming = ticks);
        self.pace.stepped = ticks;
        self.played = Played { ticks, view: view.clone(), last_view: Some(last_view) };
        self.log = TickLog::starting_at(ticks, view);
        self.to_do.push_back(Next::Restore(saved));
    }
}
