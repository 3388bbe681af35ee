//! A game's state, moved on by confirmed ticks. It knows nothing of the network.

use std::sync::Arc;

use super::events::Fact;
use super::game::Output;
use super::{Config, Game, Lobby, Step, checksum};
use crate::kernel::{ConfirmedTick, Context, Disclosure, Failure, FirstToConfirm, PeerId, Tick};
use crate::value::{Problem, Value};

/// One copy of a game: a peer's, or one that is rebuilt from a log's inputs.
pub struct Replica<G: Game> {
    state: G,
    setup: Arc<G::Setup>,
    config: Arc<Config>,
    seed: u64,
    commands: Vec<(PeerId, G::Command)>,
    output: Output<G::Event>,
}

impl<G: Game> Replica<G> {
    /// The game before its first tick.
    pub fn new(setup: Arc<G::Setup>, config: Arc<Config>, seed: u64) -> Replica<G> {
        let output = Output {
            events: Vec::new(),
            others: Vec::new(),
            counts: Vec::new(),
            samples: Vec::new(),
            violations: Vec::new(),
        };
        Replica {
            state: G::new(&setup, &config.lobby, seed),
            setup,
            config,
            seed,
            commands: Vec::new(),
            output,
        }
    }

    /// Plays the next tick, and returns the checksum after it if it is one that is hashed.
    pub fn step(&mut self, tick: &ConfirmedTick) -> Result<Option<u64>, Failure> {
        self.step_unhashed(tick)?;
        let is_hashed = tick.tick.0.is_multiple_of(self.config.hash_every.unwrap_or(G::HASH_EVERY));
        Ok(is_hashed.then(|| self.state.checksum()))
    }

    pub(super) fn step_unhashed(&mut self, tick: &ConfirmedTick) -> Result<(), Failure> {
        self.commands.clear();
        let decoded =
            tick.inputs.for_each_command(|player, command| self.commands.push((player, command)));
        decoded.map_err(|error| {
            Failure::new(format_args!(
                "the input of tick {} is not this game's commands: {error}",
                tick.tick
            ))
        })?;
        self.output.violations.clear();
        self.output.events.clear();
        self.output.others.clear();
        self.output.counts.clear();
        self.output.samples.clear();
        self.state.step(&mut Step {
            setup: &self.setup,
            lobby: &self.config.lobby,
            tick: tick.tick,
            commands: &self.commands,
            left: tick.left,
            joined: tick.joined,
            seed: self.seed,
            luck: None,
            output: &mut self.output,
        });
        Ok(())
    }

    /// The state after the last tick.
    pub fn state(&self) -> &G {
        &self.state
    }

    /// What does not change during play.
    pub fn setup(&self) -> &G::Setup {
        &self.setup
    }

    /// Who is in the game.
    pub fn lobby(&self) -> &Lobby {
        &self.config.lobby
    }

    /// The last tick's events.
    pub fn events(&self) -> &[G::Event] {
        &self.output.events
    }

    pub(super) fn report(&self, first: &mut FirstToConfirm<'_, '_>) {
        let mut others = self.output.others.iter().peekable();
        for place in 0..=self.output.events.len() {
            while let Some((_, other)) = others.next_if(|(before, _)| *before == place) {
                first.emit_value(other.clone());
            }
            self.output.events.get(place).into_iter().for_each(|event| first.emit(event));
        }
        self.output.counts.iter().for_each(|&(metric, amount)| first.count(metric, amount));
        self.output.samples.iter().for_each(|&(metric, value)| first.sample(metric, value));
    }

    /// Reports what does not count once, because it may not be the same on every peer.
    pub(super) fn report_own(&self, tick: Tick, cx: &mut Context<'_>) {
        let Output { events, others, violations, .. } = &self.output;
        if !(events.is_empty() && others.is_empty()) {
            cx.witness(&Fact::Emitted(checksum(&(events, others))));
        }
        for (invariant, message) in violations {
            cx.violate(invariant, format_args!("at tick {tick}, {message}"));
        }
    }

    pub(super) fn disclose(&self, tick: Tick) -> Result<Disclosure, Problem> {
        let commands =
            self.commands.iter().map(|(player, command)| Ok((*player, Value::of(command)?)));
        Ok(Disclosure {
            tick,
            commands: commands.collect::<Result<_, Problem>>()?,
            state: Value::of(&self.state)?,
        })
    }

    /// Takes over a state that was [saved](Game::save).
    pub fn restore(&mut self, saved: &[u8]) -> Result<(), Failure> {
        self.state = G::load(&self.setup, saved)?;
        self.output.events.clear();
        Ok(())
    }
}
