//! The built-in game's strict state: a board, turns, properties and bots behind one pipeline.

mod action;
mod board_events;
mod describe;
mod events;
mod narrator;
mod one_report;
mod order;
mod rules;
mod setup;
mod state;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(super) use action::{VERBS, read_order};
pub use events::{Event, Ruling, Verb, Why};
pub use narrator::Report;
pub use order::{Command, Order, Outcome, Refusal};
pub use setup::Setup;
pub use state::{Property, State};

use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Lobby, PeerId, PeerSet, Tick, Time};
use waylay_core::value::{Fields, Loader, Problem, Value};
use waylay_netcode::lockstep::{Game, Step};
use waylay_planning::moves::{AnswerError, Move, Occasion, Pipeline, TurnOrder};

use self::narrator::{Narrator, News};
use self::one_report::OneReport;
use crate::Peer;

pub(super) fn checks(_: &Arc<Setup>, _: u64) -> Vec<Box<dyn Check<Peer>>> {
    vec![Box::new(OneReport::default())]
}

/// The strict state, which changes only through its pipeline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Strict {
    state: State,
    pipeline: Pipeline<Order, Property>,
    #[serde(skip)]
    news: News,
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
        &self.news.reports
    }

    /// The moves that the last tick made, in order.
    #[inline]
    pub fn moves(&self) -> &[Move<Property>] {
        &self.news.moves
    }

    /// Makes a move of the game's own.
    fn enact(&mut self, order: Order, now: Time, step: &mut Step<'_, Strict>) {
        let (setup, occasion) = (step.setup, self.occasion(now, step));
        let mut narrator = Narrator { step, news: &mut self.news, now };
        self.pipeline.enact(setup, &mut self.state, occasion, order, |notice, state| {
            narrator.tell(notice, state)
        });
    }

    fn attend(&mut self, present: PeerSet, now: Time, step: &mut Step<'_, Strict>) {
        if present != self.state.turns.present() {
            self.enact(Order::Turn(TurnOrder::Attend(present)), now, step);
        }
    }

    fn take(&mut self, by: PeerId, command: &Command, now: Time, step: &mut Step<'_, Strict>) {
        command.submissions(|submission| {
            self.pipeline.submit(step.setup, by, now, submission);
            step.count("moves.submitted", 1.0);
        });
        if let Command::Answer { mover, verdict } = command {
            let question = self.pipeline.question(by, *mover);
            let counted = question.ok_or(AnswerError::NotOpen).and_then(|id| {
                self.pipeline.answer(step.setup, by, id, verdict.clone()).map(|()| id)
            });
            Narrator { step, news: &mut self.news, now }.answered(by, verdict, counted);
        }
    }

    fn occasion(&self, now: Time, step: &mut Step<'_, Strict>) -> Occasion {
        Occasion { now, players: self.state.turns.present(), luck: step.luck().bits() }
    }
}

impl Game for Strict {
    const NAME: &'static str = "coop";
    const RULES: u32 = 4;

    type Setup = Setup;
    type Command = Command;
    type Event = Event;

    fn setup(section: &Value, lobby: &Lobby, _: &mut Loader<'_>) -> Result<Setup, Problem> {
        let mut fields = Fields::of(section)?;
        let setup = Setup::load(&mut fields, lobby, &())?;
        fields.finish().map(|()| setup)
    }

    fn new(setup: &Setup, _: &Lobby, _: u64) -> Strict {
        let (state, pipeline) = setup.start.clone();
        Strict { state, pipeline, news: News::default() }
    }

    fn step(&mut self, step: &mut Step<'_, Strict>) {
        let (setup, now) = (step.setup, step.tick.time(step.lobby.tick_rate));
        self.news.clear();
        if step.tick == Tick(0) {
            Narrator { step, news: &mut self.news, now }.first_turns(&self.state);
        }
        if !(step.left | step.joined).is_empty() {
            let staying = self.state.turns.present() - step.left;
            self.attend(staying, now, step);
            self.attend(staying | step.joined, now, step);
        }
        for chore in self.state.bots.chores(&setup.bots, now, step.left, step.joined) {
            self.enact(Order::Bots(chore), now, step);
        }
        if now >= self.state.turns.alarm() {
            self.enact(Order::Turn(TurnOrder::Clock), now, step);
        }

        for (by, command) in step.commands {
            self.take(*by, command, now, step);
        }
        if self.pipeline.is_due(setup, now, self.state.turns.present()) {
            let occasion = self.occasion(now, step);
            let mut narrator = Narrator { step, news: &mut self.news, now };
            self.pipeline.advance(setup, &mut self.state, occasion, |notice, state| {
                narrator.tell(notice, state)
            });
        }
        if !step.commands.is_empty() {
            Narrator { step, news: &mut self.news, now }.queued(&self.pipeline);
        }
    }

    fn command(setup: &Setup, player: PeerId, action: &Value) -> Result<Command, Problem> {
        action::read(setup, player, action)
    }

    fn declare(setup: &Setup, vocabulary: &mut Vocabulary) {
        events::declare(setup, vocabulary);
    }

    fn checksum(&self) -> u64 {
        self.pipeline.checksum()
    }
}
