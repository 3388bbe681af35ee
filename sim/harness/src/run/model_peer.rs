//! One peer of a scenario by itself, as a real match and its replay run it.

use waylay_core::kernel::{Context, Failure, Identity, Lane, Node, Packet};
use waylay_core::picture::{Picture, Viewpoint};
use waylay_core::value::{Span, Value};

use crate::scenario::{Model, Scenario};

/// A node, with the hooks of its model.
pub trait ModelPeer: Node {
    /// Has its player do the action of an `Act`, which is given as RON.
    fn act(&mut self, action: &str, cx: &mut Context<'_>) -> Result<(), Failure>;

    /// Draws what it shows.
    fn picture(&self, viewpoint: Viewpoint<'_>, picture: &mut Picture);
}

struct WithModel<'a, M: Model>(&'a M, M::Node);

impl<M: Model> Scenario<M> {
    /// A peer that has yet to start.
    #[doc(hidden)]
    pub fn peer(&self, identity: &Identity) -> Box<dyn ModelPeer + '_> {
        Box::new(WithModel(&self.model, self.model.node(identity)))
    }
}

impl<M: Model> ModelPeer for WithModel<'_, M> {
    fn act(&mut self, action: &str, cx: &mut Context<'_>) -> Result<(), Failure> {
        let action = Value::parse(action, Span::NOWHERE).and_then(|it| self.0.action(cx.me(), &it));
        self.0.act(&mut self.1, &action.map_err(|problem| Failure::new(problem.to_line()))?, cx)
    }

    fn picture(&self, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        self.0.picture(&self.1, viewpoint, picture);
    }
}

impl<M: Model> Node for WithModel<'_, M> {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.1.start(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.1.receive(packet, cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.1.wake(cx)
    }

    fn leave(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.1.leave(cx)
    }

    fn input(&mut self, lane: Lane, bytes: &[u8], cx: &mut Context<'_>) -> Result<(), Failure> {
        self.1.input(lane, bytes, cx)
    }
}
