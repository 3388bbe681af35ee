//! The model whose every peer is one of the command line's programs.

use waylay::checks::Vocabulary;
use waylay::kernel::{Context, Failure, Identity, PeerId};
use waylay::run::Model;
use waylay::scenario::Settings;
use waylay::value::{Fields, Loader, Problem, Value};

use super::manifest::refuse_unknown;
use super::options::programs;
use super::{Action, Child, Role};

/// The model that `--program` selects. It loads only under that flag.
pub struct Children {
    /// By peer.
    roles: Vec<Role>,
}

impl Model for Children {
    const NAME: &'static str = "program";

    type Node = Child;
    type Action = Action;

    fn load(game: &Value, settings: &Settings, loader: &mut Loader<'_>) -> Result<Self, Problem> {
        let programs = programs(settings.roster())?;
        Fields::of(game)?;
        let given = game.as_fields().unwrap_or_default();
        let known = programs.iter().flat_map(|program| program.manifest.settings.keys().cloned());
        let known = Vec::from_iter(std::collections::BTreeSet::from_iter(known));
        refuse_unknown("setting", given, &known)?;

        let roles =
            programs.into_iter().map(|program| Role::load(program, given, settings, loader));
        Ok(Children { roles: roles.collect::<Result<_, _>>()? })
    }

    fn node(&self, identity: &Identity) -> Child {
        self.roles[identity.me.index()].node()
    }

    fn action(&self, peer: PeerId, action: &Value) -> Result<Action, Problem> {
        self.roles[peer.index()].program.action(action)
    }

    fn act(&self, node: &mut Child, action: &Action, cx: &mut Context<'_>) -> Result<(), Failure> {
        node.act(action, cx)
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        for (place, Role { program, .. }) in self.roles.iter().enumerate() {
            let is_same = |role: &Role| std::sync::Arc::ptr_eq(&role.program, program);
            if !self.roles[..place].iter().any(is_same) {
                program.declare(vocabulary);
            }
        }
    }
}
