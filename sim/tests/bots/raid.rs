//! A game of a user's own with bots in it, a brain of its own, and bugs that can be switched on.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay::bots::{
    self, Action, Aim, AvatarId, Bots, Brain, Cast, CoverId, Decision, Goal, Mind, Order, Property,
    Setup, Table, TableEvent,
};
use waylay::lockstep::{self, Lockstep};
use waylay::motion::{Pose, Vec3};
use waylay::moves::{MoveDraft, Store};
use waylay::prelude::*;
use waylay::value::{Fields, Names};

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Bug {
    /// The second peer takes every bot for its own, without a new epoch.
    ElectsItself,
    /// The first peer takes no notice of the strict state.
    Clings,
    /// The second peer ignores the third.
    Deaf,
    /// The second peer also files the third's packets under the fourth.
    HearsDouble,
    /// The game sets its bots up afresh when a player joins.
    ResetsOnJoin,
    /// The game does not tell its bots who has left.
    ForgetsDepartures,
    /// The game tells of the death of a bot that there is not.
    Garbles,
    /// The brain takes cover at a point that the arena does not have.
    Babbles,
}

/// One avatar, which is the first peer's and stands where everyone knows.
struct Statue;

const STATUE: Vec3 = Vec3::flat(0.0, 10.0);

impl Cast for Statue {
    fn names(&self) -> Names {
        Names::of("avatar", &["statue".into()]).unwrap()
    }

    fn owners(&self) -> Vec<PeerId> {
        vec![PeerId(0)]
    }

    fn starts(&self) -> Vec<Vec3> {
        vec![STATUE]
    }
}

/// Paces between home and three units east of it, and fires at each end.
struct Sentry;

impl Brain for Sentry {
    fn think(&mut self, mind: &mut Mind<'_>) {
        if mind.is_done() {
            let is_home = (mind.bot().position() - mind.home()).length() < 1.0;
            let to = mind.home() + Vec3::flat(if is_home { 3.0 } else { 0.0 }, 0.0);
            let stray = mind.luck().between(-6.0, 6.0);
            mind.decide(Decision::Fire(Aim { target: AvatarId(0), stray }));
            mind.decide(Goal::GoTo { to, facing: 90.0 });
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Strict(Table);

impl Game for Strict {
    const NAME: &'static str = "raid";

    type Setup = (Arc<Setup>, Option<Bug>);
    type Command = Order;
    type Event = TableEvent;

    fn setup(section: &Value, lobby: &Lobby, _: &mut Loader<'_>) -> Result<Self::Setup, Problem> {
        let mut fields = Fields::of(section)?;
        let setup = (Arc::new(Setup::load(&mut fields, lobby, &Statue)?), fields.optional("bug")?);
        fields.finish().map(|()| setup)
    }

    fn new((setup, _): &Self::Setup, _: &Lobby, _: u64) -> Strict {
        Strict(Table::new(setup))
    }

    fn step(&mut self, step: &mut Step<'_, Strict>) {
        let (setup, bug) = step.setup;
        if *bug == Some(Bug::ResetsOnJoin) && !step.joined.is_empty() {
            self.0 = Table::new(setup);
        }
        if *bug == Some(Bug::Garbles) && !step.joined.is_empty() {
            step.emit(TableEvent::BotDied { bot: "ghost".into() });
        }
        let left = if *bug == Some(Bug::ForgetsDepartures) { PeerSet::EMPTY } else { step.left };
        let chores = self.0.chores(setup, step.tick.time(step.lobby.tick_rate), left, step.joined);
        let commands = step.commands.iter().map(|&(by, order)| (Some(by), order));
        for (by, order) in chores.into_iter().map(|chore| (None, chore)).chain(commands) {
            let events = self.0.evaluate(setup, by, order, &mut MoveDraft::<Property>::default());
            events.into_iter().flatten().for_each(|event| step.emit(event));
        }
    }
}

pub struct Raider {
    lockstep: Lockstep<Strict>,
    pub bots: Bots,
}

impl Raider {
    fn has(&self, bug: Bug, peer: u8, cx: &Context<'_>) -> bool {
        self.lockstep.setup().1 == Some(bug) && cx.me() == PeerId(peer)
    }
}

impl Node for Raider {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        let is_third = packet.from == PeerId(2);
        if !bots::LANES.contains(&packet.lane) {
            self.lockstep.receive(packet, cx)?;
        } else if !(is_third && self.has(Bug::Deaf, 1, cx)) {
            self.bots.receive(packet, cx)?;
            if is_third && self.has(Bug::HearsDouble, 1, cx) {
                self.bots.receive(Packet { from: PeerId(3), ..packet }, cx)?;
            }
        }
        self.wake(cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        while self.lockstep.poll(cx)?.is_some() {
            let Some(Strict(table)) = self.lockstep.state() else { continue };
            let mut table = table.clone();
            if self.has(Bug::ElectsItself, 1, cx) {
                table.put(Property::Authority(0), 1);
            }
            if !self.has(Bug::Clings, 0, cx) {
                self.bots.follow(&table, self.lockstep.is_member(), cx);
            }
        }
        self.bots.poll(&[Some(Pose::at(STATUE))], cx)?;
        self.bots.orders().try_for_each(|order| self.lockstep.submit(&order, cx))
    }
}

pub struct Raid(GameModel<Strict>);

impl Model for Raid {
    const NAME: &'static str = Strict::NAME;

    type Node = Raider;
    type Action = Action;

    fn load(game: &Value, settings: &Settings, loader: &mut Loader<'_>) -> Result<Raid, Problem> {
        GameModel::load(game, settings, loader).map(Raid)
    }

    fn node(&self, identity: &Identity) -> Raider {
        let (setup, bug) = (&self.0.setup.0, self.0.setup.1);
        let bots = Bots::new(setup, identity).with_brain(move |_| match bug {
            Some(Bug::Babbles) => {
                Box::new(|mind: &mut Mind<'_>| mind.decide(Goal::TakeCover(CoverId(7))))
            }
            _ => Box::new(Sentry),
        });
        Raider { lockstep: self.0.lockstep(identity), bots }
    }

    fn action(&self, peer: PeerId, action: &Value) -> Result<Action, Problem> {
        Action::load(&self.0.setup.0, peer, action)
    }

    fn act(&self, node: &mut Raider, action: &Action, _: &mut Context<'_>) -> Result<(), Failure> {
        node.bots.act(*action);
        Ok(())
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        self.0.declare(vocabulary);
        bots::declare(&self.0.setup.0, vocabulary);
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<Raider>>> {
        let mut checks = lockstep::checks(&self.0.config);
        checks.extend(bots::check(&self.0.setup.0, &self.0.config, |node: &Raider| &node.bots));
        checks
    }
}
