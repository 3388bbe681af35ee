//! The door for those who bring a game: state, input and a step function.

use serde::Serialize;
use serde::de::DeserializeOwned;
use waylay_core::checks::Vocabulary;
use waylay_core::kernel::{Failure, Lobby, PeerId, PeerSet, Stream, Tick, checksum};
use waylay_core::picture::{Picture, Viewpoint};
use waylay_core::value::{Loader, Problem, Value};

use super::compact;

/// A game's strict state: the same on every peer, bit for bit, at each confirmed tick.
///
/// Waylay supplies the netcode. The state may hold floats, as long as it computes with them alike
/// on every machine. The page of `waylay::lockstep` has an example of each optional hook.
///
/// ```
/// # mod waylay { pub use waylay_core::*; pub use waylay_netcode::*; }
/// use serde::{Deserialize, Serialize};
/// use waylay::kernel::Lobby;
/// use waylay::lockstep::{Game, Step};
/// use waylay::value::{Loader, Problem, Value};
///
/// /// Players add to a pot, up to a limit.
/// #[derive(Serialize, Deserialize)]
/// struct Pot(u32);
///
/// impl Game for Pot {
///     const NAME: &'static str = "pot";
///
///     type Setup = u32;
///     type Command = u32;
///     type Event = ();
///
///     fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<u32, Problem> {
///         section.read()
///     }
///
///     fn new(_limit: &u32, _: &Lobby, _seed: u64) -> Pot {
///         Pot(0)
///     }
///
///     fn step(&mut self, step: &mut Step<'_, Pot>) {
///         for &(_player, amount) in step.commands {
///             self.0 = self.0.saturating_add(amount).min(*step.setup);
///         }
///     }
/// }
/// ```
#[expect(unused_variables, reason = "the names document the hooks")]
pub trait Game: Serialize + DeserializeOwned + 'static {
    /// The name that logs carry.
    const NAME: &'static str;

    /// Raise this when the same inputs come to give another state, so that an old log is reported
    /// as recorded under other rules, and not as diverged.
    const RULES: u32 = 1;

    /// The ticks between checksums, unless a scenario says otherwise.
    const HASH_EVERY: u32 = 1;

    /// Whether a state of up to 4 KB is saved at each checksum, so that a desync that never comes
    /// again is named at its own tick. With a cheap `checksum` of your own, that can cost more
    /// than all the rest.
    const KEEP_STATES: bool = true;

    /// What does not change during play, such as the map. All runs of a scenario share it.
    type Setup: Send + Sync + 'static;

    /// What a player can ask for. A tick's input is a list of these, and is usually empty.
    type Command: Serialize + DeserializeOwned + Clone + Send + Sync;

    /// What can happen: an enum, or `()`. Patterns can leave out only fields that have names.
    type Event: Serialize + DeserializeOwned;

    /// Reads the scenario's `game` section. With a serde `Setup`, this is `section.read()`.
    fn setup(
        section: &Value,
        lobby: &Lobby,
        loader: &mut Loader<'_>,
    ) -> Result<Self::Setup, Problem>;

    /// The state before the first tick.
    fn new(setup: &Self::Setup, lobby: &Lobby, seed: u64) -> Self;

    /// Plays one tick.
    fn step(&mut self, step: &mut Step<'_, Self>);

    /// Reads what a script's `Act(player, action)` asks for.
    fn command(
        setup: &Self::Setup,
        player: PeerId,
        action: &Value,
    ) -> Result<Self::Command, Problem> {
        action.read()
    }

    /// Something that `player` might do at any moment, for `explore` to add to a script. With the
    /// default [`command`](Game::command), this is `Value::of(&command).ok()`.
    fn random_action(setup: &Self::Setup, player: PeerId, luck: &mut Stream) -> Option<Value> {
        None
    }

    /// Declares the game's metrics, and the names that its events use.
    fn declare(setup: &Self::Setup, vocabulary: &mut Vocabulary) {}

    /// What `player` does on seeing `tick` confirmed, for a game that can play itself. Ticks are
    /// confirmed in bunches, so for held buttons use [`input`](Game::input).
    fn play(
        &self,
        setup: &Self::Setup,
        player: PeerId,
        tick: Tick,
        luck: &mut Stream,
    ) -> Vec<Self::Command> {
        Vec::new()
    }

    /// For a game of held buttons: the input of a player who holds none.
    ///
    /// A `Command` is then all that a player holds, and [`Step::commands`] has exactly one for
    /// each player on every tick. One that a script gives is held until the next. A missing input
    /// is predicted to be the last, and a player who is not in the game is idle.
    fn idle_input(setup: &Self::Setup) -> Option<Self::Command> {
        None
    }

    /// For a game of held buttons that can play itself: what `player` holds from `tick` on, or
    /// `None` to go on as it is.
    ///
    /// It is called on that player's peer, once for each tick, as the input for it is sent. The
    /// state is the predicted one under rollback, and otherwise the confirmed one.
    fn input(
        &self,
        setup: &Self::Setup,
        player: PeerId,
        tick: Tick,
        luck: &mut Stream,
    ) -> Option<Self::Command> {
        None
    }

    /// Under rollback, the guess at a player's missing commands, given its last, which were not
    /// empty. A game of [held buttons](Game::idle_input) is not asked.
    fn predict(setup: &Self::Setup, last: &[Self::Command]) -> Vec<Self::Command> {
        Vec::new()
    }

    /// Draws what a player would see, for `waylay view`. This is the state that is
    /// [shown](super::Lockstep::shown), which may be ahead of the confirmed one.
    fn picture(&self, setup: &Self::Setup, viewpoint: Viewpoint<'_>, picture: &mut Picture) {}

    /// A copy of the state, for rollback: `Some(self.clone())`. By default it is saved and loaded,
    /// which is slower. The saved form is checked either way, since a peer that rejoins needs it.
    fn copy(&self) -> Option<Self> {
        None
    }

    /// The state as bytes, for a peer that joins. They travel, so equal states must give equal
    /// bytes if runs are to repeat. The default sorts hash tables.
    fn save(&self) -> Result<Vec<u8>, Failure> {
        compact::save(self)
    }

    /// The state that was saved.
    fn load(setup: &Self::Setup, saved: &[u8]) -> Result<Self, Failure> {
        compact::load(saved)
    }

    /// A hash of the state. By default it covers all that serde sees, in any order of maps and
    /// hash sets, and the run fails if the state refuses to be serialised.
    fn checksum(&self) -> u64 {
        checksum(self)
    }
}

/// One tick: what goes into it, and where to put what comes out.
pub struct Step<'a, G: Game> {
    /// What does not change during play.
    pub setup: &'a G::Setup,
    /// Who is in the game.
    pub lobby: &'a Lobby,
    /// Which tick this is.
    pub tick: Tick,
    /// This tick's commands, by player and then in the order given. A game of
    /// [held buttons](Game::idle_input) has exactly one for each player.
    pub commands: &'a [(PeerId, G::Command)],
    /// The players who have departed since the last tick. Deal with these first: one who is also
    /// in `joined` has gone and come back.
    pub left: PeerSet,
    /// The players whose first tick this is. At tick 0, that is all who are there.
    pub joined: PeerSet,
    pub(super) seed: u64,
    pub(super) luck: Option<Box<Stream>>,
    pub(super) output: &'a mut Output<G::Event>,
}

/// What came out of a tick.
pub(super) struct Output<E> {
    pub events: Vec<E>,
    /// Events of other types, each with the number of `events` that came before it.
    pub others: Vec<(usize, Value)>,
    pub counts: Vec<(&'static str, f64)>,
    pub samples: Vec<(&'static str, f64)>,
    pub violations: Vec<(&'static str, String)>,
}

impl<G: Game> Step<'_, G> {
    /// This tick's random numbers, the same on every peer. They need no place in the state.
    pub fn luck(&mut self) -> &mut Stream {
        self.luck.get_or_insert_with(|| {
            Box::new(Stream::keyed(self.seed, "tick", [self.tick.0.into(), 0]))
        })
    }

    /// Reports an event. It reaches the log once, however many peers step this tick.
    pub fn emit(&mut self, event: G::Event) {
        self.output.events.push(event);
    }

    /// Reports an event of another type, such as a part's. [`Game::declare`] must declare that
    /// type with [`Vocabulary::events`].
    pub fn emit_other(&mut self, event: &impl Serialize) {
        match Value::of(event) {
            Ok(event) => self.output.others.push((self.output.events.len(), event)),
            Err(problem) => self.require(false, "node.failed", problem.message()),
        }
    }

    /// States one of the game's own invariants. The run fails if it does not hold on some peer.
    pub fn require(
        &mut self,
        holds: bool,
        invariant: &'static str,
        otherwise: impl std::fmt::Display,
    ) {
        if !holds {
            self.output.violations.push((invariant, otherwise.to_string()));
        }
    }

    /// Adds to a declared counter, once.
    pub fn count(&mut self, metric: &'static str, amount: f64) {
        self.output.counts.push((metric, amount));
    }

    /// Adds to a declared distribution, once.
    pub fn sample(&mut self, metric: &'static str, value: f64) {
        self.output.samples.push((metric, value));
    }
}
