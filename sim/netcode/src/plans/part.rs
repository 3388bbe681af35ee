//! The whiteboard as a [`Part`], for any game that can say how its plans are judged and committed.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::Deserialize;
use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Context, Failure, Identity, Lane, Lobby, Packet, PeerId, PeerSet};
use waylay_core::parts::{Others, Part, Parts, Peer};
use waylay_core::value::{Problem, Value};
use waylay_planning::moves::{SideId, Submission};
use waylay_planning::whiteboard::{
    Alliances, Desk, FactId, Notice, PlanRules, Position, Sharing, Whiteboards, World,
};

use super::{LANE, Milestone, SharedPlans, checks, declare};
use crate::lockstep::{Game, Lockstep, Update};

type Order<G> = <<G as PlannedGame>::Rules as PlanRules>::Order;
type Outcome<G> = <<G as PlannedGame>::Rules as PlanRules>::Outcome;

/// What a [`PlansPart`] asks of a game. Each hook but the last two reads the confirmed state.
///
/// `tools/tests/doors/siege/planning.rs` is an example.
#[expect(unused_variables, reason = "the names document the hooks")]
pub trait PlannedGame: Game {
    /// The rules by which plans are judged.
    type Rules: PlanRules<Action: Send + Sync>;

    /// The game as `side` plans on it.
    fn world<'a>(&'a self, setup: &'a Self::Setup, side: SideId) -> World<'a, Self::Rules>;

    /// Gives `touch` each fact of `side` that the last tick may have changed.
    fn touched(&self, setup: &Self::Setup, side: SideId, touch: impl FnMut(FactId));

    /// The orders that the last tick ended: each one's player and tag, and its outcome unless it
    /// was refused.
    fn results(&self) -> impl Iterator<Item = (PeerId, u32, Option<&Outcome<Self>>)>;

    /// The command that submits a committed plan's order.
    fn commit(order: Submission<Order<Self>>) -> Self::Command;

    /// Shows the player what has happened to the plans on `desk`, as by emitting an event.
    fn show(desk: &Desk<Self::Rules>, notice: Notice<Self::Rules>, cx: &mut Context<'_>) {}
}

/// Gives each peer its [`SharedPlans`], which it judges against the game `G` and commits to it.
///
/// A script's `Plan(action)` and `CommitAll` are done for the player's first side.
pub struct PlansPart<G> {
    /// Who plays each side, and who may see its plans. Default: a side for each player, all allied.
    pub alliances: Arc<Alliances>,
    /// How plans reach allies. Default: as operations.
    pub sharing: Sharing,
    /// Whether a side that has no opponent commits without waiting for each result. Default: false.
    pub batch: bool,
    peers: PeerSet,
    game: PhantomData<fn() -> G>,
}

/// What a script can have a player do with plans of `A`s.
#[derive(Deserialize)]
pub enum Action<A> {
    Plan(A),
    CommitAll,
}

impl<G> PlansPart<G> {
    /// The part with its default settings.
    pub fn new(lobby: &Lobby) -> PlansPart<G> {
        let one_team = Vec::from_iter(lobby.players.into_iter().map(|player| (Some(player), ())));
        let (alliances, peers) = (Arc::new(Alliances::new(&one_team)), lobby.roster.all());
        PlansPart { alliances, sharing: Sharing::default(), batch: false, peers, game: PhantomData }
    }
}

impl<G: PlannedGame> Part for PlansPart<G> {
    type State = SharedPlans<G::Rules>;
    type Action = (SideId, Action<<G::Rules as PlanRules>::Action>);

    fn start(&self, identity: &Identity) -> Self::State {
        let (&Identity { me, life, .. }, alliances) = (identity, self.alliances.clone());
        SharedPlans::new(Whiteboards::new(me, life, alliances, self.sharing, self.batch), identity)
    }

    fn needs(&self, earlier: Parts) -> Result<Parts, Problem> {
        earlier.require::<Lockstep<G>>("`PlansPart`")
    }

    fn lanes(&self) -> Vec<(Lane, &'static str)> {
        vec![(LANE, "plans")]
    }

    fn receive(
        &self,
        plans: &mut Self::State,
        packet: Packet<'_>,
        _: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        plans.receive(packet, cx, |_, _, _| {})
    }

    fn poll(
        &self,
        plans: &mut Self::State,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let (lockstep, mut commands) = (others.get_mut::<Lockstep<G>>()?, Vec::new());
        for desk in plans.whiteboards.desks_mut() {
            let Some(game) = lockstep.state() else { break };
            let mut world = game.world(lockstep.setup(), desk.side());
            world.turn.may_move &= lockstep.is_playing();
            desk.advance(world, cx.uptime(), |order, chained| {
                let tag = plans.tags.take();
                commands.push(G::commit(Submission { order, chained, tag }));
                tag
            });
            while let Some(notice) = desk.next_notice() {
                G::show(desk, notice, cx);
            }
        }
        plans.publish(cx);
        plans.channels.flush(cx);
        commands.iter().try_for_each(|command| lockstep.submit(command, cx))
    }

    fn notice(&self, plans: &mut Self::State, news: &dyn Any, cx: &mut Context<'_>) {
        let Some((lockstep, update)) = Lockstep::<G>::update_in(news) else { return };
        let desks = plans.whiteboards.desks_mut();
        let Some(game) = lockstep.state().filter(|_| update == Update::Tick) else {
            return desks.iter_mut().for_each(Desk::abandon);
        };
        for desk in desks.iter_mut() {
            game.touched(lockstep.setup(), desk.side(), |fact| desk.touch(fact));
        }
        for (player, tag, outcome) in game.results() {
            if player == cx.me() {
                desks.iter_mut().any(|desk| desk.settle(tag, outcome, cx.uptime()));
            }
            for side in self.alliances.sides_of(player).filter(|_| outcome.is_some()) {
                cx.witness(&Milestone::Irreversible(side));
            }
        }
    }

    fn verbs(&self) -> Vec<&'static str> {
        vec!["Plan", "CommitAll"]
    }

    fn action(&self, player: PeerId, action: &Value) -> Result<Self::Action, Problem> {
        let side = self.alliances.sides_of(player).next();
        Ok((
            side.ok_or_else(|| Problem::at(action.span, "this peer plays no side"))?,
            action.read()?,
        ))
    }

    fn act(
        &self,
        plans: &mut Self::State,
        (side, action): &Self::Action,
        others: &mut Others<'_>,
        _: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let desk = plans.whiteboards.desk_mut(*side).expect("the action was read for this player");
        let lockstep: &Lockstep<G> = others.get_mut()?;
        let turn = lockstep.state().map_or(1, |it| it.world(lockstep.setup(), *side).turn.number);
        match action {
            Action::Plan(plan) => drop(desk.plan(Position::EndOf(turn), plan.clone())?),
            Action::CommitAll => desk.commit_all(),
        }
        Ok(())
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        declare(vocabulary);
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<Peer>>> {
        checks(&self.alliances, self.peers, self.sharing, LANE, |peer: &Peer| {
            &peer.part::<Self::State>().whiteboards
        })
    }
}
