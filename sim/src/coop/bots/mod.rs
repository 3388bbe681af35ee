//! Real-time bots in the built-in game.

use std::sync::Arc;

use super::Peer;
use super::avatars::{self, Avatars};
use super::strict::{self, Strict};
use crate::checks::{Check, Vocabulary};
use crate::kernel::{Context, Failure, Identity, Lane, Packet, PeerId};
use crate::lockstep::{Lockstep, Update};
use crate::scenario::Settings;
use crate::value::{Fields, Problem, Value};

pub(super) const LANE: Lane = Lane::new(3);

/// The names of the actions that this part reads.
pub(super) const VERBS: &[&str] = &[];

/// This part's settings.
pub struct Setup;

/// What a script can ask of this part.
pub enum Action {}

/// This part of one peer.
pub struct Bots;

impl Setup {
    pub(super) fn load(
        _: &mut Fields<'_>,
        _: &Settings,
        _: &Arc<strict::Setup>,
        _: &Arc<avatars::Setup>,
    ) -> Result<Setup, Problem> {
        Ok(Setup)
    }

    pub(super) fn action(&self, _: PeerId, action: &Value) -> Result<Action, Problem> {
        Err(action.not_a("an action"))
    }

    pub(super) fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.lane(LANE, "bots");
    }
}

pub(super) fn checks(_: &Arc<Setup>, _: u64) -> Vec<Box<dyn Check<Peer>>> {
    Vec::new()
}

impl Bots {
    pub(super) fn new(_: &Arc<Setup>, _: &Identity) -> Bots {
        Bots
    }

    pub(super) fn act(
        &mut self,
        _: &Action,
        _: &mut Lockstep<Strict>,
        _: &mut Context<'_>,
    ) -> Result<(), Failure> {
        Ok(())
    }

    pub(super) fn receive(
        &mut self,
        _: Packet<'_>,
        _: &Lockstep<Strict>,
        _: &mut Context<'_>,
    ) -> Result<(), Failure> {
        Ok(())
    }

    pub(super) fn update(
        &mut self,
        _: Update,
        _: &mut Lockstep<Strict>,
        _: &mut Context<'_>,
    ) -> Result<(), Failure> {
        Ok(())
    }

    pub(super) fn poll(
        &mut self,
        _: &mut Lockstep<Strict>,
        _: &Avatars,
        _: &mut Context<'_>,
    ) -> Result<(), Failure> {
        Ok(())
    }
}
