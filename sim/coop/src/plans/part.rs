//! The [`Part`] through which a player gives orders, directly or by way of the whiteboard.

use std::any::Any;
use std::sync::Arc;

use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Context, Failure, Identity, Lane, Packet, PeerId};
use waylay_core::parts::{Others, Part, Peer};
use waylay_core::picture::{Picture, Viewpoint};
use waylay_core::value::{Problem, Value};
use waylay_netcode::lockstep::{Game, Lockstep};
use waylay_netcode::plans::{self as sharing, LANE};

use super::action::{self, Action};
use super::{Plans, Setup, events, measures};
use crate::picture;
use crate::strict::{self, OneReport, Strict};

/// It takes direct orders too, since a recruit must not take the name of a planned one.
pub(crate) struct BoardPart {
    pub setup: Arc<Setup>,
    /// Whether the commits come from a recorded match, and so from no whiteboard of this run.
    pub has_exact_inputs: bool,
}

impl Part for BoardPart {
    type State = Plans;
    type Action = Action;

    fn start(&self, identity: &Identity) -> Plans {
        Plans::new(&self.setup, identity)
    }

    fn lanes(&self) -> Vec<(Lane, &'static str)> {
        vec![(LANE, "plans")]
    }

    fn receive(
        &self,
        plans: &mut Plans,
        packet: Packet<'_>,
        _: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        plans.receive(packet, cx)
    }

    fn poll(
        &self,
        plans: &mut Plans,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        plans.poll(others, cx)
    }

    fn notice(&self, plans: &mut Plans, news: &dyn Any, cx: &mut Context<'_>) {
        if self.setup.strict.has_board
            && let Some((lockstep, update)) = Lockstep::update_in(news)
        {
            plans.update(update, lockstep, cx);
        }
    }

    fn verbs(&self) -> Vec<&'static str> {
        [strict::VERBS, action::VERBS].concat()
    }

    fn action(&self, player: PeerId, action: &Value) -> Result<Action, Problem> {
        self.setup.strict.lobby.require_player(player)?;
        if strict::VERBS.contains(&action.name()) {
            return Strict::command(&self.setup.strict, player, action).map(Action::Command);
        }
        self.setup.require_board(action)?;
        action::read(&self.setup, player, action)
    }

    fn act(
        &self,
        plans: &mut Plans,
        action: &Action,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let lockstep = others.get_mut()?;
        match action {
            Action::Command(command) => plans.submit(command, lockstep, cx)?,
            Action::Plans(side, task) => plans.act(*side, task, lockstep, cx),
        }
        Ok(())
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        sharing::declare(vocabulary);
        measures::declare(vocabulary);
        events::declare(&self.setup, vocabulary);
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<Peer>>> {
        let Setup { strict, alliances, sharing, .. } = &*self.setup;
        let mut checks: Vec<Box<dyn Check<Peer>>> = vec![Box::new(OneReport::default())];
        if strict.has_board {
            let peers = strict.lobby.roster.all();
            checks.extend(sharing::checks(alliances, peers, *sharing, LANE, |peer: &Peer| {
                peer.part::<Plans>().whiteboards()
            }));
        }
        if strict.has_board && !self.has_exact_inputs {
            checks.push(Box::new(measures::CommitWatch::new(self.setup.clone())));
        }
        checks
    }

    fn picture(&self, plans: &Plans, peer: &Peer, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        if self.setup.strict.has_board {
            picture::draw(peer.part(), plans, viewpoint, picture);
        }
    }
}
