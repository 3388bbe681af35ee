//! What an authority can decide, by index for code and by name for scenarios and logs.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay_core::value::{Problem, Spanned};

use super::setup::point;
use super::{ActionId, AvatarId, CoverId, Kind, PathId, Setup};
use crate::motion::Vec3;

/// Something that takes time, and that each peer acts out for itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// Stand, and face the target.
    Idle,
    /// Walk round the obstacles to a point, and turn there.
    GoTo {
        /// The point.
        to: Vec3,
        /// The rotation to end in, in degrees.
        facing: f64,
    },
    /// Walk to the nearest point of a path, and along it.
    FollowPath(PathId),
    /// Sprint at an avatar, wind up, and strike.
    Melee(AvatarId),
    /// Sprint to a point, facing the target all the while.
    Dodge(Vec3),
    /// Walk to a cover point, and stay.
    TakeCover(CoverId),
}

/// One thing that a bot's authority decides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    /// Take up a goal, in place of the last.
    Goal(Goal),
    /// Fire the weapon.
    Fire(Aim),
    /// Fire a projectile.
    Launch(Aim),
    /// Throw a grenade at a point.
    Grenade(Vec3),
    /// Do one of the kind's own synced actions.
    Action(ActionId),
    /// Change the target.
    Target(Option<AvatarId>),
}

/// Where a shot goes. Each peer aims at the target as it shows it, so a player with a slow link is
/// neither easier nor harder to hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aim {
    /// Whom it is meant for.
    pub target: AvatarId,
    /// The degrees by which it is off.
    pub stray: f64,
}

impl From<Goal> for Decision {
    fn from(goal: Goal) -> Decision {
        Decision::Goal(goal)
    }
}

impl Decision {
    /// Whether all that it names exists, for a bot of this kind.
    pub(super) fn is_possible(&self, setup: &Setup, kind: &Kind) -> bool {
        match *self {
            Decision::Goal(Goal::FollowPath(path)) => path.index() < setup.path_names.len(),
            Decision::Goal(Goal::TakeCover(cover)) => cover.index() < setup.cover_names.len(),
            Decision::Goal(Goal::Melee(target))
            | Decision::Fire(Aim { target, .. })
            | Decision::Launch(Aim { target, .. })
            | Decision::Target(Some(target)) => target.index() < setup.avatar_names.len(),
            Decision::Action(action) => action.index() < kind.actions.len(),
            _ => true,
        }
    }
}

type Name = Spanned<Arc<str>>;
type Point = Spanned<(f64, f64)>;

/// A [`Decision`] as a script forces it and as an event tells it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the decision or the goal with its name")]
pub enum Worded {
    Idle,
    GoTo {
        to: Point,
        #[serde(default)]
        facing: f64,
    },
    FollowPath {
        path: Name,
    },
    Melee {
        target: Name,
    },
    Dodge {
        to: Point,
    },
    TakeCover {
        cover: Name,
    },
    Fire {
        target: Name,
        #[serde(default)]
        stray: f64,
    },
    Launch {
        target: Name,
        #[serde(default)]
        stray: f64,
    },
    Grenade {
        at: Point,
    },
    Action {
        name: Name,
    },
    Target {
        avatar: Option<Name>,
    },
}

impl Worded {
    pub(super) fn of(decision: Decision, setup: &Setup, kind: &Kind) -> Worded {
        let avatar = |avatar: AvatarId| setup.avatar_names.name(avatar.index()).clone().into();
        let point = |point: Vec3| (point.x, point.y).into();
        match decision {
            Decision::Goal(Goal::Idle) => Worded::Idle,
            Decision::Goal(Goal::GoTo { to, facing }) => Worded::GoTo { to: point(to), facing },
            Decision::Goal(Goal::FollowPath(path)) => {
                Worded::FollowPath { path: setup.path_names.name(path.index()).clone().into() }
            }
            Decision::Goal(Goal::Melee(target)) => Worded::Melee { target: avatar(target) },
            Decision::Goal(Goal::Dodge(to)) => Worded::Dodge { to: point(to) },
            Decision::Goal(Goal::TakeCover(cover)) => {
                Worded::TakeCover { cover: setup.cover_names.name(cover.index()).clone().into() }
            }
            Decision::Fire(Aim { target, stray }) => Worded::Fire { target: avatar(target), stray },
            Decision::Launch(Aim { target, stray }) => {
                Worded::Launch { target: avatar(target), stray }
            }
            Decision::Grenade(at) => Worded::Grenade { at: point(at) },
            Decision::Action(action) => {
                Worded::Action { name: kind.actions[action.index()].0.clone().into() }
            }
            Decision::Target(target) => Worded::Target { avatar: target.map(avatar) },
        }
    }

    pub(super) fn resolve(&self, setup: &Setup, kind: &Kind) -> Result<Decision, Problem> {
        let avatar = |name| setup.avatar_names.find(name).map(|index| AvatarId(index as u16));
        let aim = |target, &stray| avatar(target).map(|target| Aim { target, stray });
        Ok(match self {
            Worded::Idle => Goal::Idle.into(),
            Worded::GoTo { to, facing } => Goal::GoTo { to: point(to)?, facing: *facing }.into(),
            Worded::FollowPath { path } => {
                Goal::FollowPath(PathId(setup.path_names.find(path)? as u16)).into()
            }
            Worded::Melee { target } => Goal::Melee(avatar(target)?).into(),
            Worded::Dodge { to } => Goal::Dodge(point(to)?).into(),
            Worded::TakeCover { cover } => {
                Goal::TakeCover(CoverId(setup.cover_names.find(cover)? as u16)).into()
            }
            Worded::Fire { target, stray } => Decision::Fire(aim(target, stray)?),
            Worded::Launch { target, stray } => Decision::Launch(aim(target, stray)?),
            Worded::Grenade { at } => Decision::Grenade(point(at)?),
            Worded::Action { name } => {
                let known = || kind.actions.iter().map(|(name, _)| name);
                let what = format!("action of a {}", kind.name);
                let index = known().position(|known| *known == name.value);
                let index = index.ok_or_else(|| Problem::unknown(&what, name, known()))?;
                Decision::Action(ActionId(index as u16))
            }
            Worded::Target { avatar: name } => {
                Decision::Target(name.as_ref().map(avatar).transpose()?)
            }
        })
    }
}
