//! Without rollback: a second copy of the game, which has played the ticks that are stepped and not
//! yet confirmed. All of their inputs are known, so nothing is guessed.
//!
//! The copy is made and moved on only when someone looks at it, and reports nothing. So a run that
//! draws nothing pays nothing, and comes out the same as one that draws.

use std::sync::{Mutex, OnceLock};

use waylay_core::kernel::{ConfirmedTick, Failure};

use super::session::{Played, Session};
use super::{Game, Replica};

/// `Lockstep::shown` takes `&self` and returns a reference, so the copy is updated inside a `Mutex`
/// and then moved into a `OnceLock`, from which it can be borrowed.
pub(super) struct Preview<G: Game> {
    /// The copy, if it has been brought up to date since the lockstep last moved.
    current: OnceLock<Option<Box<Ahead<G>>>>,
    /// The copy at other times.
    outdated: Mutex<Option<Box<Ahead<G>>>>,
}

struct Ahead<G: Game> {
    replica: Replica<G>,
    /// Where the confirmed state was at the last look, and the ticks that the copy played past it.
    base: Played,
    ticks: Vec<ConfirmedTick>,
}

impl<G: Game> Preview<G> {
    pub fn new() -> Preview<G> {
        Preview { current: OnceLock::new(), outdated: Mutex::new(None) }
    }

    /// The lockstep may have moved.
    #[inline]
    pub fn outdate(&mut self) {
        if let Some(ahead) = self.current.take() {
            self.outdated = Mutex::new(ahead);
        }
    }

    /// The state after the last tick that is stepped. `truth` has just played `confirmed`. There is
    /// none if the copy has to be loaded and the game cannot be saved.
    pub fn state(
        &self,
        session: &Session,
        truth: &Replica<G>,
        confirmed: &ConfirmedTick,
    ) -> Option<&G> {
        let ahead = self.current.get_or_init(|| {
            let outdated = self.outdated.lock().ok()?.take();
            let first = || Ahead::new(truth.afresh(), Played::at_start(truth.config()));
            let moved_on = outdated.unwrap_or_else(first).move_on(session, confirmed);
            moved_on.or_else(|| {
                Ahead::new(truth.copy().ok()?, session.played().clone()).move_on(session, confirmed)
            })
        });
        ahead.as_ref().map(|ahead| ahead.replica.state())
    }
}

impl<G: Game> Ahead<G> {
    fn new(replica: Replica<G>, base: Played) -> Box<Ahead<G>> {
        Box::new(Ahead { replica, base, ticks: Vec::new() })
    }

    /// Plays up to the last tick that is stepped. That cannot be done if the ticks in between are
    /// forgotten, if some that it has played were discarded, or if it differs from the confirmed
    /// state.
    fn move_on(
        mut self: Box<Self>,
        session: &Session,
        confirmed: &ConfirmedTick,
    ) -> Option<Box<Ahead<G>>> {
        let ticks = session.ticks_since(&self.base)?;
        let (old, new) = ticks.split_at_checked(self.ticks.len())?;
        if !old.iter().zip(&self.ticks).all(|(now, then)| super::rollback::is_alike(now, then)) {
            return None;
        }
        new.iter().try_for_each(|tick| self.play(tick)).ok()?;
        let has_parted = |tick: &ConfirmedTick| {
            tick.tick == confirmed.tick && tick.checksum != confirmed.checksum
        };
        let mut settled = self.ticks.drain(..(session.next_tick() - self.base.ticks) as usize);
        if settled.next_back().is_some_and(|tick| has_parted(&tick)) {
            return None;
        }
        drop(settled);
        self.base = session.played().clone();
        Some(self)
    }

    fn play(&mut self, tick: &ConfirmedTick) -> Result<(), Failure> {
        let checksum = self.replica.step(tick)?;
        self.ticks.push(ConfirmedTick { checksum, ..tick.clone() });
        Ok(())
    }
}
