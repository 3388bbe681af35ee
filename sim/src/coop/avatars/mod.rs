//! Avatars in the built-in game.

use std::sync::Arc;

use super::Peer;
use crate::checks::{Check, Vocabulary};
use crate::kernel::{Context, Failure, Identity, Lane, Packet, PeerId};
use crate::scenario::Settings;
use crate::value::{Fields, Loader, Problem, Value};

pub(super) const LANE: Lane = Lane::new(2);

/// The names of the actions that this part reads.
pub(super) const VERBS: &[&str] = &[];

/// This part's settings.
pub struct Setup;

/// What a script can ask of this part.
pub enum Action {}

/// This part of one peer.
pub struct Avatars;

impl Setup {
    pub(super) fn load(
        _: &mut Fields<'_>,
        _: &Settings,
        _: &mut Loader<'_>,
    ) -> Result<Setup, Problem> {
        Ok(Setup)
    }

    pub(super) fn action(&self, _: PeerId, action: &Value) -> Result<Action, Problem> {
        Err(action.not_a("an action"))
    }

    pub(super) fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.lane(LANE, "avatars");
    }
}

pub(super) fn checks(_: &Arc<Setup>, _: u64) -> Vec<Box<dyn Check<Peer>>> {
    Vec::new()
}

impl Avatars {
    pub(super) fn new(_: &Arc<Setup>, _: &Identity) -> Avatars {
        Avatars
    }

    pub(super) fn act(&mut self, _: &Action, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    pub(super) fn receive(&mut self, _: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    pub(super) fn poll(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }
}
