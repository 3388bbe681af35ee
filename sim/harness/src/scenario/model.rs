//! The one trait that the runner and every command are generic over.

use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Context, Failure, Identity, Node, PeerId, Stream};
pub use waylay_core::parts::Rebuilder;
use waylay_core::picture::{Picture, Viewpoint};
use waylay_core::value::{Loader, Problem, Value};

use crate::scenario::Settings;
use crate::world::Turns;

/// What is simulated: how to read a scenario's `game`, make a peer, and check it.
///
/// `GameModel` makes one of any `Game`. A model is loaded once, and shared by every run of its
/// scenario.
///
/// ```
/// # mod waylay { pub mod prelude {
/// #     pub use {waylay_core::{kernel::*, value::*}, waylay_harness::scenario::*};
/// # } }
/// use waylay::prelude::*;
///
/// /// Says hello to everyone, once.
/// struct Greeter;
///
/// impl Node for Greeter {
///     fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
///         cx.others().into_iter().for_each(|peer| cx.send(peer, b"hello"));
///         Ok(())
///     }
/// #   fn receive(&mut self, _: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> { Ok(()) }
/// #   fn wake(&mut self, _: &mut Context<'_>) -> Result<(), Failure> { Ok(()) }
///     // ...
/// }
///
/// struct Greetings;
///
/// impl Model for Greetings {
///     const NAME: &'static str = "greetings";
///
///     type Node = Greeter;
///     type Action = ();
///
///     fn load(game: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Greetings, Problem> {
///         game.read().map(|()| Greetings)
///     }
///
///     fn node(&self, _: &Identity) -> Greeter {
///         Greeter
///     }
/// }
///
/// let scenario = Scenario::<Greetings>::parse(r#"(peers: ["ana", "ben", "cy"])"#)?;
/// assert_eq!(scenario.run(0, &mut ()).metric("net.packets_delivered"), Some(6.0));
/// # Ok::<(), Problem>(())
/// ```
#[expect(unused_variables, reason = "the names document the hooks")]
pub trait Model: Sized + Send + Sync + 'static {
    /// The name that logs carry.
    const NAME: &'static str;

    /// Raise this when the same scenario and seed come to give another run, so that an old log is
    /// reported as recorded under other rules, and not as diverged.
    const RULES: u32 = 1;

    /// Whether its peers may report `truth`, `shown` and the rest, whose metrics only a run can
    /// tell. With `false`, a scenario that names one is refused, and a sweep needs no trial run.
    const REPORTS: bool = true;

    /// One peer's program.
    type Node: Node + 'static;

    /// What a script's `Act` can have a player do.
    type Action: Send + Sync;

    /// Reads the scenario's `game` section.
    fn load(section: &Value, settings: &Settings, loader: &mut Loader<'_>)
    -> Result<Self, Problem>;

    /// Makes a peer: at the start, and again after a crash.
    fn node(&self, identity: &Identity) -> Self::Node;

    /// Reads the action in `Act(peer, action)`.
    fn action(&self, peer: PeerId, action: &Value) -> Result<Self::Action, Problem> {
        Err(Problem::at(action.span, format!("the players of {} have no actions", Self::NAME)))
    }

    /// Has a peer's player do it.
    fn act(
        &self,
        node: &mut Self::Node,
        action: &Self::Action,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        Ok(())
    }

    /// Something that `player` might do at any moment, as a script's `Act` would write it.
    /// `explore` adds such actions, and leaves out any that [`action`](Model::action) refuses.
    fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value> {
        None
    }

    /// Declares the events, metrics and lanes that its peers and checks use.
    fn declare(&self, vocabulary: &mut Vocabulary) {}

    /// Its invariants and measures, fresh for one run.
    fn checks(&self, seed: u64) -> Vec<Box<dyn Check<Self::Node>>> {
        Vec::new()
    }

    /// Draws what one peer would show its player, for `waylay view`.
    fn picture(&self, node: &Self::Node, viewpoint: Viewpoint<'_>, picture: &mut Picture) {}

    /// Its strict state before the first tick, if confirmed inputs alone can rebuild it.
    fn rebuilder(&self, seed: u64) -> Option<Box<dyn Rebuilder>> {
        None
    }

    /// How one run's nodes take turns, if they are unmodified programs. If the run `is_logged`,
    /// they witness each [`Source`](crate::log::Source).
    #[doc(hidden)]
    fn turns(&self, is_logged: bool) -> Option<Box<dyn Turns<Self::Node>>> {
        None
    }
}
