//! The built-in game as a [`Game`]: each tick's commands go through the move pipeline.

use waylay_core::checks::Vocabulary;
use waylay_core::kernel::{Lobby, PeerId, PeerSet, Stream, Tick, Time};
use waylay_core::value::{Fields, Loader, Problem, Value};
use waylay_netcode::lockstep::{Game, Step};
use waylay_planning::moves::{AnswerError, Occasion, TurnOrder};

use super::data::LastTick;
use super::notices::EventWriter;
use super::{Command, Event, Order, Setup, Strict, action, events};
use crate::random;

impl Strict {
    /// Makes a move of the game's own.
    fn enact(&mut self, order: Order, now: Time, step: &mut Step<'_, Strict>) {
        let (setup, occasion) = (step.setup, self.occasion(now, step));
        let mut writer = EventWriter { step, last_tick: &mut self.last_tick, now };
        self.pipeline.enact(setup, &mut self.state, occasion, order, |notice, state| {
            writer.notice(notice, state)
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
            EventWriter { step, last_tick: &mut self.last_tick, now }
                .answered(by, verdict, counted);
        }
    }

    fn occasion(&self, now: Time, step: &mut Step<'_, Strict>) -> Occasion {
        Occasion { now, players: self.state.turns.present(), luck: step.luck().bits() }
    }
}

impl Game for Strict {
    const NAME: &'static str = "coop";
    const RULES: u32 = 4;
    const KEEP_STATES: bool = false;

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
        Strict { state, pipeline, last_tick: LastTick::default() }
    }

    fn step(&mut self, step: &mut Step<'_, Strict>) {
        let (setup, now) = (step.setup, step.tick.time(step.lobby.tick_rate));
        self.last_tick.clear();
        if step.tick == Tick(0) {
            EventWriter { step, last_tick: &mut self.last_tick, now }.first_turns(&self.state);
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
            let mut writer = EventWriter { step, last_tick: &mut self.last_tick, now };
            self.pipeline.advance(setup, &mut self.state, occasion, |notice, state| {
                writer.notice(notice, state)
            });
        }
        if !step.commands.is_empty() {
            EventWriter { step, last_tick: &mut self.last_tick, now }.queued(&self.pipeline);
        }
    }

    fn command(setup: &Setup, player: PeerId, action: &Value) -> Result<Command, Problem> {
        action::read(setup, player, action)
    }

    fn random_action(setup: &Setup, player: PeerId, luck: &mut Stream) -> Option<Value> {
        random::action(setup, player, luck)
    }

    fn declare(setup: &Setup, vocabulary: &mut Vocabulary) {
        events::declare(setup, vocabulary);
    }

    fn checksum(&self) -> u64 {
        self.pipeline.checksum()
    }
}
