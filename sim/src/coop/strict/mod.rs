//! The built-in game's strict state.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Peer;
use crate::checks::Check;
use crate::lockstep::{Game, Lobby, Step};
use crate::value::{Fields, Loader, Problem, Value};

/// The names of the actions that are commands.
pub(super) const VERBS: &[&str] = &[];

/// What does not change during play.
pub struct Setup;

impl Setup {
    pub(super) fn load(
        _: &mut Fields<'_>,
        _: &Lobby,
        _: &mut Loader<'_>,
    ) -> Result<Setup, Problem> {
        Ok(Setup)
    }
}

pub(super) fn checks(_: &Arc<Setup>, _: u64) -> Vec<Box<dyn Check<Peer>>> {
    Vec::new()
}

/// The strict state.
#[derive(Serialize, Deserialize)]
pub struct Strict;

impl Game for Strict {
    const NAME: &'static str = "coop";

    type Setup = Setup;
    type Command = ();
    type Event = ();

    fn setup(section: &Value, lobby: &Lobby, loader: &mut Loader<'_>) -> Result<Setup, Problem> {
        let mut fields = Fields::of(section)?;
        let setup = Setup::load(&mut fields, lobby, loader)?;
        fields.finish().map(|()| setup)
    }

    fn new(_: &Setup, _: &Lobby, _: u64) -> Strict {
        Strict
    }

    fn step(&mut self, _: &mut Step<'_, Strict>) {}
}
