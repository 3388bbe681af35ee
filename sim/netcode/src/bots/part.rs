//! Bots as a [`Part`].

use std::any::Any;
use std::sync::Arc;

use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Context, Failure, Identity, Lane, Packet, PeerId};
use waylay_core::parts::{Others, Part, Parts, Peer};
use waylay_core::picture::{Picture, Viewpoint};
use waylay_core::value::{Problem, Value};

use super::{Action, Bot, Bots, Brain, Fighter, Order, Setup, Table, TableEvent};
use super::{LANE, POSITIONS_LANE, check, declare, picture};
use crate::avatars::{Avatars, Greeting, GreetingsPart};
use crate::lockstep::{Config, Game, Lockstep, LockstepPart};
use crate::motion::Pose;

type BrainMaker = Arc<dyn Fn(&Bot) -> Box<dyn Brain> + Send + Sync>;

/// Finds where a peer shows the avatars, in the order of the [`Cast`](super::Cast).
type Poses = for<'a> fn(&'a Others<'_>) -> Option<&'a [Option<Pose>]>;

/// Gives each peer its [`Bots`], which follow the [`Table`] in the game `G` and fight its [`Avatars`].
pub struct BotsPart<G: Game> {
    setup: Arc<Setup>,
    config: Arc<Config>,
    table: fn(&G) -> &Table,
    command: fn(Order) -> G::Command,
    make_brain: BrainMaker,
    poses: Option<Poses>,
}

impl<G: Game> BotsPart<G> {
    /// `table` finds the bots' table in the game, and `command` makes one of their orders a command.
    pub fn new(
        setup: &Arc<Setup>,
        game: &LockstepPart<G>,
        table: fn(&G) -> &Table,
        command: fn(Order) -> G::Command,
    ) -> BotsPart<G> {
        let (setup, config) = (setup.clone(), game.config.clone());
        let make_brain: BrainMaker = Arc::new(|_| Box::new(Fighter::default()));
        BotsPart { setup, config, table, command, make_brain, poses: None }
    }

    /// Uses `make` for each bot's brain, in place of the built-in [`Fighter`].
    #[must_use]
    pub fn with_brain(self, make: impl Fn(&Bot) -> Box<dyn Brain> + Send + Sync + 'static) -> Self {
        BotsPart { make_brain: Arc::new(make), ..self }
    }

    /// Has the bots fight avatars that a part of the game's own shows, which `poses` finds.
    #[must_use]
    pub fn with_poses(self, poses: Poses) -> Self {
        BotsPart { poses: Some(poses), ..self }
    }
}

impl<G: Game> Part for BotsPart<G> {
    type State = Bots;
    type Action = Action;

    fn start(&self, identity: &Identity) -> Bots {
        let make = self.make_brain.clone();
        Bots::new(&self.setup, identity).with_brain(move |bot| make(bot))
    }

    fn needs(&self, earlier: Parts) -> Result<Parts, Problem> {
        let mut parts = earlier.require::<Lockstep<G>>("`BotsPart`")?;
        if self.poses.is_none() && !self.setup.avatar_names.is_empty() {
            parts = parts.require::<Avatars>("`BotsPart`")?;
        }
        match self.setup.is_streamed() {
            true => GreetingsPart::ensure(parts, self.setup.lobby.late),
            false => Ok(parts),
        }
    }

    fn lanes(&self) -> Vec<(Lane, &'static str)> {
        match self.setup.entries().is_empty() {
            true => Vec::new(),
            false => vec![(LANE, "bots"), (POSITIONS_LANE, "bot_positions")],
        }
    }

    fn receive(
        &self,
        bots: &mut Bots,
        packet: Packet<'_>,
        _: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        bots.receive(packet, cx)
    }

    fn poll(
        &self,
        bots: &mut Bots,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        if !bots.is_due(cx) {
            return Ok(());
        }
        let poses = match self.poses {
            Some(find) => find(others).ok_or_else(|| Failure::new("the bots find no avatars"))?,
            None => others.get().map_or(&[][..], Avatars::poses),
        };
        bots.poll(poses, cx)?;
        let lockstep: &mut Lockstep<G> = others.get_mut()?;
        bots.orders().try_for_each(|order| lockstep.submit(&(self.command)(order), cx))
    }

    fn notice(&self, bots: &mut Bots, news: &dyn Any, cx: &mut Context<'_>) {
        if let Some((lockstep, _)) = Lockstep::<G>::update_in(news) {
            let Some(game) = lockstep.state() else { return };
            return bots.follow((self.table)(game), lockstep.is_member(), cx);
        }
        match news.downcast_ref() {
            Some(Greeting::SendAll) => bots.greet(),
            Some(&Greeting::Restarted(peer)) => bots.restarted(peer),
            None => {}
        }
    }

    fn verbs(&self) -> Vec<&'static str> {
        Action::VERBS.to_vec()
    }

    fn action(&self, player: PeerId, action: &Value) -> Result<Action, Problem> {
        Action::load(&self.setup, player, action)
    }

    fn act(
        &self,
        bots: &mut Bots,
        action: &Action,
        _: &mut Others<'_>,
        _: &mut Context<'_>,
    ) -> Result<(), Failure> {
        bots.act(*action);
        Ok(())
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        if vocabulary.events.iter().all(|(name, _)| name != "BotDied") {
            vocabulary.events::<TableEvent>();
        }
        declare(&self.setup, vocabulary);
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<Peer>>> {
        Vec::from_iter(check(&self.setup, &self.config, Peer::part))
    }

    fn picture(&self, bots: &Bots, _: &Peer, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        if !self.setup.entries().is_empty() || !self.setup.avatar_names.is_empty() {
            picture::draw(&self.setup, bots, viewpoint.peer, picture.scene("Motion").measured());
        }
    }
}
