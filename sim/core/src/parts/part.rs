//! The [`Part`] trait, and the list of [`Parts`] that a game's peers are made from.

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

use super::Rebuilder;
use super::peer::{Action, ChecksPresent, Others, Owners, Peer, Routes, Running, Slot};
use crate::checks::{Check, Vocabulary};
use crate::kernel::{Context, Failure, Identity, Lane, Packet, PeerId, Stream};
use crate::picture::{Picture, Viewpoint};
use crate::value::{Problem, Value};

/// One piece of a peer's netcode, with all that it needs in order to be run, checked and drawn.
///
/// The implementing type holds the settings, which all peers and runs share. What one peer keeps is
/// its [`State`](Part::State). Every hook but `start` is optional. The page of `waylay::parts` has a
/// whole game of one part, and `docs/parts.md` is the manual.
///
/// ```
/// # mod waylay { pub use waylay_core::*; }
/// use waylay::kernel::{Context, Failure, Identity, Lane, Packet};
/// use waylay::parts::{Others, Part, Parts};
///
/// /// Sends every packet of its lane back.
/// struct Echo(Lane);
///
/// impl Part for Echo {
///     type State = ();
///     type Action = ();
///
///     fn start(&self, _: &Identity) {}
///
///     fn lanes(&self) -> Vec<(Lane, &'static str)> {
///         vec![(self.0, "echo")]
///     }
///
///     fn receive(
///         &self,
///         _: &mut (),
///         packet: Packet<'_>,
///         _: &mut Others<'_>,
///         cx: &mut Context<'_>,
///     ) -> Result<(), Failure> {
///         cx.send_on(self.0, packet.from, packet.bytes);
///         Ok(())
///     }
/// }
///
/// let parts = Parts::new().with(Echo(Lane::new(7)))?;
/// assert!(parts.with(Echo(Lane::new(7))).is_err(), "the lane is taken");
/// # Ok::<(), waylay::value::Problem>(())
/// ```
#[expect(unused_variables, reason = "the names document the hooks")]
pub trait Part: Send + Sync + 'static {
    /// What it keeps on one peer. Other parts, checks and tests find it by this type.
    type State: 'static;

    /// What a script can have a player do with it, or `()`.
    type Action: Send + Sync + 'static;

    /// Whether it reads the actions whose verbs no part lists, as the lockstep does.
    const READS_OTHER_VERBS: bool = false;

    /// Its state on a peer that has just started, for the first time or after a crash.
    fn start(&self, identity: &Identity) -> Self::State;

    /// Adds the parts that it needs to the `earlier` ones, or [requires](Parts::require) them.
    fn needs(&self, earlier: Parts) -> Result<Parts, Problem> {
        Ok(earlier)
    }

    /// The lanes that it sends on, each with its name in metrics. No other part may have them.
    fn lanes(&self) -> Vec<(Lane, &'static str)> {
        Vec::new()
    }

    /// Another part's lane, whose packets it is given too.
    fn overhears(&self) -> Option<Lane> {
        None
    }

    /// Takes in a packet.
    fn receive(
        &self,
        state: &mut Self::State,
        packet: Packet<'_>,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        Ok(())
    }

    /// Takes the [input](crate::kernel::Node::input) that a real game gives for one of its lanes.
    fn input(
        &self,
        state: &mut Self::State,
        bytes: &[u8],
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        Err(Failure::new(format!("{} was given input, and has no `input`", type_name::<Self>())))
    }

    /// Does what is due, if anything is, and asks for its own next wake-up. It is called at the
    /// start, and after every packet, wake-up and action of any part.
    fn poll(
        &self,
        state: &mut Self::State,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        Ok(())
    }

    /// Another part has [announced](Others::announce) something, which `downcast_ref` opens.
    fn notice(&self, state: &mut Self::State, news: &dyn Any, cx: &mut Context<'_>) {}

    /// The player wants to leave. The peer runs on until every part [`has_left`](Part::has_left).
    fn leave(&self, state: &mut Self::State, cx: &mut Context<'_>) {}

    /// Whether it has finished saying goodbye.
    fn has_left(&self, state: &Self::State) -> bool {
        true
    }

    /// The names of its actions. No other part may list them.
    fn verbs(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Reads the action in `Act(player, action)`, which has one of its verbs.
    fn action(&self, player: PeerId, action: &Value) -> Result<Self::Action, Problem> {
        Err(Problem::at(action.span, format!("{} does not read this action", type_name::<Self>())))
    }

    /// Has the peer's player do it.
    fn act(
        &self,
        state: &mut Self::State,
        action: &Self::Action,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        Err(Failure::new(format!("{} reads an action, and has no `act`", type_name::<Self>())))
    }

    /// Something that `player` might do at any moment, for `explore` to add to a script.
    fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value> {
        None
    }

    /// Declares its events and metrics.
    fn declare(&self, vocabulary: &mut Vocabulary) {}

    /// Its invariants and measures, fresh for one run. They reach its state by [`Peer::part`].
    fn checks(&self, seed: u64) -> Vec<Box<dyn Check<Peer>>> {
        Vec::new()
    }

    /// Draws what it shows on `peer`, for `waylay view`.
    fn picture(
        &self,
        state: &Self::State,
        peer: &Peer,
        viewpoint: Viewpoint<'_>,
        picture: &mut Picture,
    ) {
    }

    /// Its strict state before the first tick, if confirmed inputs alone can rebuild it.
    fn rebuilder(&self, seed: u64) -> Option<Box<dyn Rebuilder>> {
        None
    }
}

/// The parts that each peer of a game has. They do not clash.
#[derive(Default)]
pub struct Parts {
    /// Each with the type of its state.
    parts: Vec<(TypeId, Arc<dyn AnyPart>)>,
    lanes: Vec<(Lane, &'static str)>,
    routes: Routes,
    owners: Owners,
    /// The verbs, each with the place of its part, and the place of the part that reads any other.
    verbs: Vec<(&'static str, usize)>,
    other_verbs: Option<usize>,
}

impl Parts {
    /// An empty list.
    pub fn new() -> Parts {
        Parts::default()
    }

    /// Adds `part` at the end. It is refused if an earlier one has the same lane, verb or type of
    /// state, or if one that it needs is missing.
    pub fn with<P: Part>(self, part: P) -> Result<Parts, Problem> {
        let mut list = part.needs(self)?;
        let place = list.parts.len();
        let taken = |what: String| {
            Problem::new(format!("{} cannot be added: an earlier part {what}", type_name::<P>()))
        };
        if size_of::<P::State>() > 0 && list.has::<P::State>() {
            return Err(taken(format!("keeps a {}", type_name::<P::State>())));
        } else if P::READS_OTHER_VERBS && list.other_verbs.replace(place).is_some() {
            return Err(taken("reads the verbs that no part lists".to_owned()));
        }
        for (lane, name) in part.lanes() {
            if let Some((lane, name)) = list.lanes.iter().find(|it| it.0 == lane || it.1 == name) {
                let problem = taken(format!("has lane {}, as {name:?}", lane.index()));
                return Err(problem.hint("give each lane a number and a name of its own"));
            }
            list.lanes.push((lane, name));
            list.routes[lane.index()].push(place);
            list.owners[lane.index()] = Some(place);
        }
        part.overhears().into_iter().for_each(|lane| list.routes[lane.index()].push(place));
        for verb in part.verbs() {
            if list.verbs.iter().any(|&(known, _)| known == verb) {
                return Err(taken(format!("has an action called {verb:?}")));
            }
            list.verbs.push((verb, place));
        }
        list.parts.push((TypeId::of::<P::State>(), Arc::new(part)));
        Ok(list)
    }

    /// Whether one of the parts keeps a `T`.
    pub fn has<T: 'static>(&self) -> bool {
        self.parts.iter().any(|(kind, _)| *kind == TypeId::of::<T>())
    }

    /// Refuses a list in which none keeps a `T`, which the part called `by` needs.
    pub fn require<T: 'static>(self, by: &str) -> Result<Parts, Problem> {
        if self.has::<T>() {
            return Ok(self);
        }
        let message = format!("{by} needs a part that keeps a {}", type_name::<T>());
        Err(Problem::new(message).hint("put that part before it in the list"))
    }

    /// Makes a peer, which runs on any [`Host`](crate::kernel::Host).
    pub fn peer(&self, identity: &Identity) -> Peer {
        let slots = self.parts.iter().map(|(_, part)| part.clone().start(identity)).collect();
        Peer { slots, routes: self.routes.clone(), owners: self.owners, is_leaving: false }
    }

    /// Has the part whose verb it is read the action in `Act(player, action)`.
    pub fn action(&self, player: PeerId, action: &Value) -> Result<Action, Problem> {
        let read =
            |part: usize| Ok(Action { part, action: self.parts[part].1.action(player, action)? });
        let (verb, verbs) = (action.spanned_name(), self.verbs.iter().map(|&(verb, _)| verb));
        if let Some(&(_, part)) = self.verbs.iter().find(|(known, _)| *known == *verb) {
            return read(part);
        }
        let Some(part) = self.other_verbs else {
            return Err(Problem::unknown("player's action", &verb, verbs));
        };
        read(part).map_err(|problem: Problem| {
            // A verb that is unknown there too may be a misspelling of any part's.
            let theirs = problem.choices().to_vec();
            if theirs.is_empty() || !problem.message().contains(*verb) {
                return problem;
            }
            let ours = verbs.filter(|verb| theirs.iter().all(|known| known != verb));
            problem.suggest(&verb, theirs.iter().cloned().chain(ours.map(str::to_owned)))
        })
    }

    /// An action from one of the parts that can make one up.
    pub fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value> {
        let actions = Vec::from_iter(self.iter().filter_map(|it| it.random_action(player, luck)));
        if actions.len() > 1 { luck.pick(&actions) } else { actions.first() }.cloned()
    }

    /// Declares the lanes, events and metrics of every part.
    pub fn declare(&self, vocabulary: &mut Vocabulary) {
        self.lanes.iter().for_each(|&(lane, name)| vocabulary.lane(lane, name));
        self.iter().for_each(|part| part.declare(vocabulary));
    }

    /// The checks of every part, fresh for one run.
    pub fn checks(&self, seed: u64) -> Vec<Box<dyn Check<Peer>>> {
        let checks = self.iter().flat_map(|part| part.checks(seed));
        checks.chain([Box::new(ChecksPresent) as _]).collect()
    }

    /// The strict state of the part that has one, before its first tick.
    pub fn rebuilder(&self, seed: u64) -> Option<Box<dyn Rebuilder>> {
        self.iter().find_map(|part| part.rebuilder(seed))
    }

    fn iter(&self) -> impl Iterator<Item = &dyn AnyPart> {
        self.parts.iter().map(|(_, part)| &**part)
    }
}

/// The hooks of a [`Part`] that need no state, with its types erased.
trait AnyPart: Send + Sync {
    fn start(self: Arc<Self>, identity: &Identity) -> Slot;
    fn action(&self, player: PeerId, action: &Value)
    -> Result<Box<dyn Any + Send + Sync>, Problem>;
    fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value>;
    fn declare(&self, vocabulary: &mut Vocabulary);
    fn checks(&self, seed: u64) -> Vec<Box<dyn Check<Peer>>>;
    fn rebuilder(&self, seed: u64) -> Option<Box<dyn Rebuilder>>;
}

impl<P: Part> AnyPart for P {
    fn start(self: Arc<Self>, identity: &Identity) -> Slot {
        let state = Part::start(&*self, identity);
        (TypeId::of::<P::State>(), Box::new(Started { part: self, state }))
    }

    fn action(
        &self,
        player: PeerId,
        action: &Value,
    ) -> Result<Box<dyn Any + Send + Sync>, Problem> {
        Ok(Box::new(Part::action(self, player, action)?))
    }

    fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value> {
        Part::random_action(self, player, luck)
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        Part::declare(self, vocabulary);
    }

    fn checks(&self, seed: u64) -> Vec<Box<dyn Check<Peer>>> {
        Part::checks(self, seed)
    }

    fn rebuilder(&self, seed: u64) -> Option<Box<dyn Rebuilder>> {
        Part::rebuilder(self, seed)
    }
}

struct Started<P: Part> {
    part: Arc<P>,
    state: P::State,
}

impl<P: Part> Running for Started<P> {
    fn state(&self) -> &dyn Any {
        &self.state
    }

    fn state_mut(&mut self) -> &mut dyn Any {
        &mut self.state
    }

    fn receive(
        &mut self,
        packet: Packet<'_>,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        self.part.receive(&mut self.state, packet, others, cx)
    }

    fn input(&mut self, bytes: &[u8], cx: &mut Context<'_>) -> Result<(), Failure> {
        self.part.input(&mut self.state, bytes, cx)
    }

    fn poll(&mut self, others: &mut Others<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.part.poll(&mut self.state, others, cx)
    }

    fn notice(&mut self, news: &dyn Any, cx: &mut Context<'_>) {
        self.part.notice(&mut self.state, news, cx);
    }

    fn act(
        &mut self,
        action: &dyn Any,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let action = action.downcast_ref().expect("an action comes from the same list");
        self.part.act(&mut self.state, action, others, cx)
    }

    fn leave(&mut self, cx: &mut Context<'_>) {
        self.part.leave(&mut self.state, cx);
    }

    fn has_left(&self) -> bool {
        self.part.has_left(&self.state)
    }

    fn picture(&self, peer: &Peer, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        self.part.picture(&self.state, peer, viewpoint, picture);
    }
}
