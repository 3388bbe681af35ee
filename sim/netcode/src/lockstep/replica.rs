//! A game's state, moved on by confirmed ticks. It knows nothing of the network.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;

use waylay_core::checks::resume_with;
use waylay_core::kernel::{
    ChecksumErrors, ConfirmedTick, Context, Failure, FirstToConfirm, Lobby, PeerId, StateDump,
    Tick, checksum, checksum_in_order,
};
use waylay_core::parts::Rebuilder;
use waylay_core::picture::{Picture, Viewpoint};
use waylay_core::value::{Problem, Value};

use super::events::{Fact, NewGame};
use super::game::Output;
use super::{Config, Game, Step, compact};

/// One copy of a game: a peer's, or one that is rebuilt from a log's inputs.
pub struct Replica<G: Game> {
    state: G,
    setup: Arc<G::Setup>,
    config: Arc<Config>,
    seed: u64,
    commands: Vec<(PeerId, G::Command)>,
    /// In a game of held buttons, what an empty input stands for.
    idle: Option<G::Command>,
    output: Output<G::Event>,
}

enum Emitted<'a, E> {
    Own(&'a E),
    Other(&'a Value),
}

impl<G: Game> Replica<G> {
    /// The game before its first tick.
    pub fn new(setup: Arc<G::Setup>, config: Arc<Config>, seed: u64) -> Replica<G> {
        let seed = config.recorded.as_ref().and_then(|recorded| recorded.seed).unwrap_or(seed);
        let output = Output {
            events: Vec::new(),
            others: Vec::new(),
            counts: Vec::new(),
            samples: Vec::new(),
            violations: Vec::new(),
        };
        Replica {
            state: G::new(&setup, &config.lobby, seed),
            idle: G::idle_input(&setup),
            setup,
            config,
            seed,
            commands: Vec::new(),
            output,
        }
    }

    /// Plays the next tick, and returns the checksum after it if it is one that is hashed.
    pub fn step(&mut self, tick: &ConfirmedTick) -> Result<Option<u64>, Failure> {
        let errors = ChecksumErrors::from_now();
        self.step_unhashed(tick)?;
        let is_hashed = tick.tick.0.is_multiple_of(self.config.hash_every.unwrap_or(G::HASH_EVERY));
        let checksum = is_hashed.then(|| self.state.checksum());
        match errors.require_none() {
            Ok(()) => Ok(checksum),
            Err(failure) => Err(Failure::new(format_args!("at tick {}, {failure}", tick.tick))),
        }
    }

    /// The state's checksum.
    pub fn checksum(&self) -> Result<u64, Failure> {
        let errors = ChecksumErrors::from_now();
        let checksum = self.state.checksum();
        errors.require_none().map(|()| checksum)
    }

    pub(super) fn step_unhashed(&mut self, tick: &ConfirmedTick) -> Result<(), Failure> {
        self.commands.clear();
        let decoded =
            tick.inputs.for_each_command(|player, command| self.commands.push((player, command)));
        decoded.map_err(|error| {
            Failure::new(format_args!(
                "the input of tick {} is not this game's commands: {}",
                tick.tick,
                compact::why_unread(error)
            ))
        })?;
        if let Some(idle) = &self.idle {
            for (place, player) in self.config.lobby.players.into_iter().enumerate() {
                if self.commands.get(place).is_none_or(|(giver, _)| *giver != player) {
                    self.commands.insert(place, (player, idle.clone()));
                }
            }
        }
        self.output.violations.clear();
        self.output.events.clear();
        self.output.others.clear();
        self.output.counts.clear();
        self.output.samples.clear();
        let mut step = Step::<G> {
            setup: &self.setup,
            lobby: &self.config.lobby,
            tick: tick.tick,
            commands: &self.commands,
            left: tick.left,
            joined: tick.joined,
            seed: self.seed,
            luck: None,
            output: &mut self.output,
        };
        catch_unwind(AssertUnwindSafe(|| self.state.step(&mut step)))
            .unwrap_or_else(|panic| resume_with(format_args!("at tick {},", tick.tick), panic));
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

    pub(super) fn config(&self) -> &Config {
        &self.config
    }

    /// The last tick's events.
    pub fn events(&self) -> &[G::Event] {
        &self.output.events
    }

    /// Gives `each` the last tick's events of every type, in the order in which they came.
    fn for_each_event(&self, mut each: impl FnMut(Emitted<'_, G::Event>)) {
        let mut others = self.output.others.iter().peekable();
        for place in 0..=self.output.events.len() {
            while let Some((_, other)) = others.next_if(|(before, _)| *before == place) {
                each(Emitted::Other(other));
            }
            self.output.events.get(place).map(Emitted::Own).into_iter().for_each(&mut each);
        }
    }

    pub(super) fn report(&self, first: &mut FirstToConfirm<'_, '_>) {
        self.for_each_event(|event| match event {
            Emitted::Own(event) => first.emit(event),
            Emitted::Other(event) => first.emit_value(event.clone()),
        });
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

    pub(super) fn dump_state(&self, tick: Tick) -> Result<StateDump, Problem> {
        let commands =
            self.commands.iter().map(|(player, command)| Ok((*player, Value::of(command)?)));
        let mut events = Vec::new();
        self.for_each_event(|event| match event {
            Emitted::Own(event) => events.push(Value::of(event)),
            Emitted::Other(event) => events.push(Ok(event.clone())),
        });
        Ok(StateDump {
            tick,
            events: events.into_iter().collect::<Result<_, _>>()?,
            commands: commands.collect::<Result<_, Problem>>()?,
            state: Value::of(&self.state)?,
        })
    }

    /// Another copy of the game, before its first tick.
    pub(super) fn afresh(&self) -> Replica<G> {
        Replica::new(self.setup.clone(), self.config.clone(), self.seed)
    }

    /// What makes such copies, for a check that knows no game.
    pub(super) fn maker(&self) -> NewGame {
        let (setup, config, seed) = (self.setup.clone(), self.config.clone(), self.seed);
        Rc::new(move || Box::new(Replica::<G>::new(setup.clone(), config.clone(), seed)))
    }

    /// Another copy of the game, as it is now.
    pub(super) fn copy(&self) -> Result<Replica<G>, Failure> {
        let mut copy = self.afresh();
        copy.copy_from(self).map(|()| copy)
    }

    /// Takes over the state of `other`: by [`Game::copy`], or else by way of its saved form.
    pub(super) fn copy_from(&mut self, other: &Replica<G>) -> Result<(), Failure> {
        let Some(state) = other.state.copy() else { return self.restore(&other.state.save()?) };
        self.state = state;
        self.output.events.clear();
        Ok(())
    }

    pub(super) fn has_held_input(&self) -> bool {
        self.idle.is_some()
    }

    /// Takes over a state that was [saved](Game::save).
    pub fn restore(&mut self, saved: &[u8]) -> Result<(), Failure> {
        self.state = G::load(&self.setup, saved)?;
        self.output.events.clear();
        Ok(())
    }
}

impl<G: Game> Rebuilder for Replica<G> {
    fn step(&mut self, tick: &ConfirmedTick) -> Result<Option<u64>, Failure> {
        // Which ticks are hashed may have changed since the log was written.
        let checksum = Replica::step(self, tick)?;
        tick.checksum.map(|_| checksum.map_or_else(|| Replica::checksum(self), Ok)).transpose()
    }

    fn state(&self) -> Result<Value, Problem> {
        Value::of(Replica::state(self))
    }

    fn checksum(&self) -> Result<u64, Failure> {
        Replica::checksum(self)
    }

    fn order(&self) -> Result<u64, Failure> {
        checksum_in_order(Replica::state(self))
    }

    fn save(&self) -> Result<Vec<u8>, Failure> {
        Replica::state(self).save()
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), Failure> {
        Replica::restore(self, saved)
    }

    fn violation(&self) -> Option<(&str, &str)> {
        self.output.violations.first().map(|(invariant, message)| (*invariant, message.as_str()))
    }

    fn picture(&self, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        self.state.picture(&self.setup, viewpoint, picture);
    }
}
