//! Avatars as a [`Part`].

use std::any::Any;
use std::sync::Arc;

use serde::Deserialize;
use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Context, Failure, Identity, Lane, Packet, PeerId};
use waylay_core::parts::{Others, Part, Parts, Peer};
use waylay_core::picture::{Body, Look, Picture, Viewpoint};
use waylay_core::value::{Problem, Spanned, Value};

use super::greetings::{self, GreetingsPart};
use super::names::MetricNames;
use super::peer::{Avatars, LANE};
use super::setup::Group;
use super::{Setup, measure, pings};
use crate::motion::Up;

/// Gives each peer its [`Avatars`], and a run its `motion.*` metrics. It needs no lockstep.
pub struct AvatarsPart {
    /// The axis that the picture looks along. Default `Z`.
    pub up: Up,
    setup: Arc<Setup>,
    metrics: Arc<MetricNames>,
}

/// A script's `GiveAvatar(avatar: "ball", to: "ben")`.
pub struct GiveAvatar {
    avatar: usize,
    to: PeerId,
}

#[derive(Deserialize)]
enum Written {
    GiveAvatar { avatar: Spanned<String>, to: Spanned<String> },
}

impl AvatarsPart {
    /// The name of the scene that it draws in.
    pub const SCENE: &'static str = "Motion";

    /// The part for these avatars.
    pub fn new(setup: &Arc<Setup>) -> AvatarsPart {
        AvatarsPart { up: Up::Z, setup: setup.clone(), metrics: Arc::new(MetricNames::new(setup)) }
    }
}

impl Part for AvatarsPart {
    type State = Avatars;
    type Action = GiveAvatar;

    fn start(&self, identity: &Identity) -> Avatars {
        Avatars::new(&self.setup, identity)
    }

    fn needs(&self, earlier: Parts) -> Result<Parts, Problem> {
        match self.setup.names().is_empty() {
            true => Ok(earlier),
            false => GreetingsPart::ensure(earlier, self.setup.lobby.late),
        }
    }

    fn lanes(&self) -> Vec<(Lane, &'static str)> {
        let mut strategies = self.setup.groups.iter().map(|group| &group.strategy);
        let is_pinging = strategies.any(|strategy| strategy.smoothing.ping_interval().is_some());
        [(LANE, "avatars")]
            .into_iter()
            .chain(is_pinging.then_some((pings::LANE, "pings")))
            .collect()
    }

    fn receive(
        &self,
        avatars: &mut Avatars,
        packet: Packet<'_>,
        _: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        avatars.receive(packet, cx)
    }

    fn poll(
        &self,
        avatars: &mut Avatars,
        _: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        avatars.poll(cx);
        Ok(())
    }

    fn notice(&self, avatars: &mut Avatars, news: &dyn Any, _: &mut Context<'_>) {
        news.downcast_ref().into_iter().for_each(|&greeting| avatars.notice(greeting));
    }

    fn verbs(&self) -> Vec<&'static str> {
        if self.setup.names().is_empty() { Vec::new() } else { vec!["GiveAvatar"] }
    }

    fn action(&self, player: PeerId, action: &Value) -> Result<GiveAvatar, Problem> {
        let (Written::GiveAvatar { avatar: name, to }, roster) =
            (action.read()?, &self.setup.lobby.roster);
        let (avatar, taker) = (self.setup.names().find(&name)?, roster.find(&to)?);
        let owners = self.setup.group(avatar).owners;
        match [player, taker].into_iter().find(|&peer| !owners.contains(peer)) {
            Some(peer) => {
                let peer = roster.name(peer);
                let problem =
                    Problem::at(action.span, format!("{peer} cannot own {:?}", name.value));
                Err(problem.hint(format!("give that avatar may_own: [{peer:?}]")))
            }
            None if taker == player => {
                Err(Problem::at(to.span, "this is the peer that hands it over"))
            }
            None => Ok(GiveAvatar { avatar, to: taker }),
        }
    }

    fn act(
        &self,
        avatars: &mut Avatars,
        &GiveAvatar { avatar, to }: &GiveAvatar,
        _: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        if !avatars.hand_over(avatar, to, cx) {
            let name = self.setup.names().name(avatar);
            cx.violate("script.done", format_args!("{name} is not this peer's to hand over"));
        }
        Ok(())
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        // A run with no avatars has this lane's metrics too, to compare with one that has some.
        if vocabulary.lanes.get(greetings::LANE.0.index()).is_none_or(String::is_empty) {
            vocabulary.lane(greetings::LANE.0, greetings::LANE.1);
        }
        self.metrics.declare(vocabulary);
        if !self.setup.names().is_empty() {
            vocabulary.headlines(&["motion.error_rms", "motion.visual_delay_ms", "motion.pop_rms"]);
        }
        if self.setup.groups.iter().any(Group::is_shared) {
            vocabulary.headlines(&["motion.handovers", "motion.handover_pop.max"]);
        }
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<Peer>>> {
        Vec::from_iter(measure::check(&self.setup, &self.metrics))
    }

    fn picture(
        &self,
        avatars: &Avatars,
        _: &Peer,
        viewpoint: Viewpoint<'_>,
        picture: &mut Picture,
    ) {
        for (avatar, pose) in avatars.poses().iter().enumerate() {
            let scene = picture.scene(AvatarsPart::SCENE).measured();
            let Some(pose) = pose else { continue };
            let (owner, at) = (avatars.owner(avatar), self.up.flatten(pose.position));
            let body = Body::new(self.setup.names().name(avatar).clone(), (at.x, at.y));
            scene.place(Body {
                facing: Some(pose.facing),
                updates: avatars.updates(avatar),
                look: Look { ink: owner.into(), is_true: owner == viewpoint.peer, ..body.look },
                ..body
            });
        }
    }
}
