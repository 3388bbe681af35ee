//! A tiny game, and ways to run it, for the tests that need any game at all.

use serde::{Deserialize, Serialize};
use waylay::checks::Vocabulary;
use waylay::kernel::{Lobby, PeerId, Stream, Tick};
use waylay::lockstep::{Game, Step};
use waylay::log::{LoggedEvent, Outcome, Record, Sink};
use waylay::run::{GameModel, Model, Scenario};
use waylay::value::{Loader, Problem, Value};

/// Players add to a tally. Its history depends on every input, join and departure, in order.
#[derive(Serialize, Deserialize)]
pub struct Tally {
    pub total: i64,
    history: u64,
    ballast: Vec<u8>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TallySetup {
    /// Each player's chance of adding something by itself, on each tick.
    busy: f64,
    /// The bytes that make the state large.
    ballast: usize,
    /// Whether a missing input is predicted to be the last one again.
    repeats: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum TallyCommand {
    Add(i32),
    Say(String),
}

#[derive(Serialize, Deserialize)]
pub enum TallyEvent {
    Added { by: String, amount: i32, total: i64 },
}

/// An event that is not of the game's own type.
#[derive(Serialize, Deserialize)]
enum ChatEvent {
    Said { bytes: u64 },
}

impl Game for Tally {
    const NAME: &'static str = "tally";

    type Setup = TallySetup;
    type Command = TallyCommand;
    type Event = TallyEvent;

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<TallySetup, Problem> {
        section.read()
    }

    fn new(setup: &TallySetup, _: &Lobby, seed: u64) -> Tally {
        Tally { total: 0, history: seed, ballast: vec![7; setup.ballast] }
    }

    fn step(&mut self, step: &mut Step<'_, Tally>) {
        let changes = step.left.into_iter().chain(step.joined);
        changes.for_each(|peer| self.remember(step.tick, peer, 0));
        for (player, command) in step.commands {
            match *command {
                TallyCommand::Add(amount) => {
                    self.total += i64::from(amount);
                    self.remember(step.tick, *player, amount);
                    let by = step.lobby.roster.name(*player).to_string();
                    step.emit(TallyEvent::Added { by, amount, total: self.total });
                    step.count("tally.additions", 1.0);
                    step.require(
                        self.total >= 0,
                        "tally.solvent",
                        format_args!("the total is {}", self.total),
                    );
                }
                TallyCommand::Say(ref text) => {
                    step.emit_other(&ChatEvent::Said { bytes: text.len() as u64 })
                }
            }
        }
    }

    fn declare(_: &TallySetup, vocabulary: &mut Vocabulary) {
        vocabulary.events::<ChatEvent>();
        vocabulary.metrics.counter("tally.additions");
    }

    fn play(&self, setup: &TallySetup, _: PeerId, _: Tick, luck: &mut Stream) -> Vec<TallyCommand> {
        Vec::from_iter(luck.chance(setup.busy).then(|| TallyCommand::Add(luck.below(100) as i32)))
    }

    fn predict(setup: &TallySetup, last: &[TallyCommand]) -> Vec<TallyCommand> {
        if setup.repeats { last.to_vec() } else { Vec::new() }
    }

    fn checksum(&self) -> u64 {
        self.history
    }
}

impl Tally {
    fn remember(&mut self, tick: Tick, peer: PeerId, amount: i32) {
        self.history = waylay::lockstep::checksum(&(self.history, tick, peer, amount));
    }
}

pub type TallyModel = GameModel<Tally>;

pub fn load<M: Model>(text: &str) -> Scenario<M> {
    Scenario::parse(text).unwrap_or_else(|problem| panic!("{problem}"))
}

/// A run's events, without its ticks and packets.
#[derive(Default)]
pub struct Events(pub Vec<LoggedEvent>);

impl Sink for Events {
    fn record(&mut self, record: &Record) {
        if let Record::Event(event) = record {
            self.0.push(event.clone());
        }
    }

    fn wants_everything(&self) -> bool {
        false
    }
}

impl Events {
    /// Those whose text starts with `start`.
    pub fn like(&self, start: &str) -> Vec<&LoggedEvent> {
        self.0.iter().filter(|event| event.text.starts_with(start)).collect()
    }
}

/// Runs a scenario of the tally game, in which all must hold.
pub fn play(text: &str) -> (Outcome, Events) {
    let scenario = load::<TallyModel>(text);
    let mut events = Events::default();
    let outcome = scenario.run(scenario.settings.seed, &mut events);
    assert!(outcome.passed(), "{:#?} in {text}", outcome.verdict_lines(false));
    (outcome, events)
}
