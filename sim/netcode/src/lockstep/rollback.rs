//! Rollback: a second copy of the game, which runs ahead of the confirmed one on guessed inputs.
//!
//! When a guess turns out wrong, the copy is made afresh from the confirmed state and stepped again.
//! So nothing is copied while the guesses are right. Its events, and its checksums, go nowhere,
//! except that a tick which was guessed right must come out as the confirmed one does.

use std::collections::VecDeque;

use waylay_core::kernel::{ConfirmedTick, Context, Failure, Inputs, PeerId, Tick, wire};
use waylay_core::value::Value;

use super::events::Fact;
use super::reload::Reloaded;
use super::session::Session;
use super::{Game, ROLLBACK, Replica, compact, differences};

pub(super) struct Rollback<G: Game> {
    shown: Replica<G>,
    /// The check of the saved form, if the copy is not made through that.
    pub reloaded: Option<Reloaded<G>>,
    /// What it was stepped with, from the first tick that is not confirmed.
    guesses: VecDeque<ConfirmedTick>,
    /// Whether one of the ticks that it has played is known to have been guessed wrong.
    is_wrong: bool,
    /// Whether it has to be loaded afresh for a reason other than a wrong guess.
    is_stale: bool,
    /// Whether it has been found to differ from the confirmed copy on the same inputs.
    has_diverged: bool,
    /// The tick after its last.
    next: Tick,
    /// By player: its last confirmed input.
    last_inputs: Vec<Vec<u8>>,
    /// Room for the work of `catch_up`.
    ahead: Vec<ConfirmedTick>,
    latest: Vec<Vec<u8>>,
}

impl<G: Game> Rollback<G> {
    pub fn new(shown: Replica<G>) -> Rollback<G> {
        let last_inputs = vec![Vec::new(); shown.lobby().roster.count()];
        let (guesses, ahead, latest) = (VecDeque::new(), Vec::new(), last_inputs.clone());
        Rollback {
            reloaded: shown.state().copy().map(|_| Reloaded::new(shown.afresh())),
            shown,
            guesses,
            is_wrong: false,
            is_stale: false,
            has_diverged: false,
            next: Tick(0),
            last_inputs,
            ahead,
            latest,
        }
    }

    pub fn state(&self) -> &G {
        self.shown.state()
    }

    /// The confirmed state has been replaced.
    pub fn forget(&mut self) {
        self.guesses.clear();
        (self.is_stale, self.is_wrong) = (true, false);
    }

    /// Compares the guess at a tick with the `confirmed` one, which `truth` has just played.
    pub fn confirm(&mut self, confirmed: &ConfirmedTick, truth: &Replica<G>, cx: &mut Context<'_>) {
        self.last_inputs.iter_mut().for_each(Vec::clear);
        confirmed
            .inputs
            .iter()
            .for_each(|(player, input)| self.last_inputs[player.index()].extend_from_slice(input));
        match self.guesses.pop_front() {
            // A tick can be confirmed in the very moment that it is stepped.
            None if !self.is_wrong && !self.is_stale && self.next == confirmed.tick => {
                self.is_stale = self.shown.step_unhashed(confirmed).is_err();
                self.next = confirmed.tick + 1;
            }
            None => self.is_stale = true,
            Some(guess) if !is_alike(&guess, confirmed) => self.note_miss(&guess, confirmed, cx),
            Some(guess)
                if guess.checksum.is_some()
                    && guess.checksum != confirmed.checksum
                    && !self.is_wrong
                    && !self.is_stale =>
            {
                self.report_divergence(guess.tick, truth, cx);
            }
            Some(_) => {}
        }
    }

    /// Breaks the invariant, since `tick` was guessed right and came out otherwise than on `truth`.
    #[cold]
    fn report_divergence(&mut self, tick: Tick, truth: &Replica<G>, cx: &mut Context<'_>) {
        if std::mem::replace(&mut self.has_diverged, true) {
            return;
        }
        let [left, right] = self.states_beside(truth).unwrap_or_default();
        let cause = differences::lost_on_load(&left, &right).unwrap_or(match self.reloaded {
            Some(_) => "does `copy` leave something out, or does the step depend on more than the state?",
            None => "is something left out of the saved form, or does the step depend on more than the state?",
        });
        let what =
            "with the same inputs, the copy that predicts has another state than the confirmed one";
        cx.violate(ROLLBACK, format_args!("at tick {tick}, {what}: {cause}"));

        let last = self.guesses.back().map_or(tick, |guess| guess.tick);
        let heading = format!("the fields that differ once both have stepped tick {last}:");
        let names = ["the confirmed copy", "the predicted one"];
        cx.witness(&Fact::CopyDiverged(
            ROLLBACK,
            differences::describe(heading, [&left, &right], names),
        ));
    }

    /// The state of `truth` and of the copy. That has run ahead, so `truth` is put through its guesses.
    fn states_beside(&self, truth: &Replica<G>) -> Result<[Value; 2], Failure> {
        let mut ahead = truth.copy()?;
        self.guesses.iter().try_for_each(|guess| ahead.step_unhashed(guess))?;
        Ok([Value::of(ahead.state())?, Value::of(self.state())?])
    }

    fn note_miss(&mut self, guess: &ConfirmedTick, truth: &ConfirmedTick, cx: &mut Context<'_>) {
        let players = self.shown.lobby().players;
        let missed = players
            .filter(|player| !wire::same_bytes(guess.inputs.of(player), truth.inputs.of(player)));
        cx.count("lockstep.mispredictions", missed.len() as f64);
        self.is_wrong = true;
    }

    /// Brings the copy to the tick that the peer has stepped, if that has changed.
    pub fn catch_up(
        &mut self,
        session: &Session,
        confirmed: &Replica<G>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        if session.stepped() == self.next && !self.is_stale {
            return Ok(());
        }
        let mut ahead = std::mem::take(&mut self.ahead);
        self.guess(session, &mut ahead)?;
        let guesses = std::mem::take(&mut self.guesses);
        for (old, new) in guesses.iter().zip(&ahead).filter(|(old, new)| !is_alike(old, new)) {
            self.note_miss(old, new, cx);
        }
        self.guesses = guesses;
        if self.is_wrong || self.is_stale || ahead.len() < self.guesses.len() {
            // The copy goes back to the confirmed state, however recent the wrong guess is.
            let again = self.next.min(session.stepped()).0.saturating_sub(session.next_tick());
            if std::mem::take(&mut self.is_wrong) || again > 0 {
                cx.count("lockstep.rollbacks", 1.0);
                cx.witness(&Fact::RolledBack(again));
            }
            self.shown.copy_from(confirmed)?;
            self.guesses.clear();
            self.is_stale = false;
        }
        // Hashing may cost more than stepping. The first tick after a load shows what the load has
        // lost, and the last shows what has come of that since.
        let ends = [self.guesses.len(), ahead.len().saturating_sub(1)];
        for (place, mut tick) in ahead.drain(..).enumerate().skip(self.guesses.len()) {
            if ends.contains(&place) {
                tick.checksum = self.shown.step(&tick)?;
            } else {
                self.shown.step_unhashed(&tick)?;
            }
            self.guesses.push_back(tick);
        }
        (self.ahead, self.next) = (ahead, session.stepped());
        Ok(())
    }

    /// Every tick that is stepped and not confirmed, with a guess for each input that is missing.
    fn guess(&mut self, session: &Session, ahead: &mut Vec<ConfirmedTick>) -> Result<(), Failure> {
        self.latest.clone_from(&self.last_inputs);
        let mut result = Ok(());
        let mut fill = |player: PeerId, known: Option<&[u8]>, inputs: &mut Inputs| {
            let latest = &mut self.latest[player.index()];
            match known {
                Some([]) => latest.clear(),
                Some(input) => input.clone_into(latest),
                None if latest.is_empty() || self.shown.has_held_input() => {}
                None => match predict::<G>(self.shown.setup(), latest) {
                    Ok(guess) => *latest = guess,
                    Err(failure) => result = Err(failure),
                },
            }
            inputs.push(player, latest);
        };
        session.ticks_after(session.played(), &mut fill, ahead);
        result
    }
}

/// Whether the same goes into both ticks.
pub(super) fn is_alike(a: &ConfirmedTick, b: &ConfirmedTick) -> bool {
    (a.joined, a.left) == (b.joined, b.left) && a.inputs == b.inputs
}

/// The game's guess at the input that follows `last`.
fn predict<G: Game>(setup: &G::Setup, last: &[u8]) -> Result<Vec<u8>, Failure> {
    let last: Vec<G::Command> = wire::take(&mut &*last)?;
    let guess = G::predict(setup, &last);
    let mut input = Vec::new();
    if !guess.is_empty() {
        compact::append_command(&mut input, &guess)?;
    }
    Ok(input)
}
