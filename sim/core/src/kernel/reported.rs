//! What a peer reports of the things that move in its game, for Waylay to measure.
//!
//! Logs hold these by position, so a change here is a new version of their format.

use serde::{Deserialize, Serialize};

use super::{PeerId, Time};

/// A point, in the game's own unit. It is made from an array or a tuple of two or three numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position(pub [f64; 3]);

impl<N: Into<f64>> From<[N; 2]> for Position {
    #[inline]
    fn from([x, y]: [N; 2]) -> Position {
        Position([x.into(), y.into(), 0.0])
    }
}

impl<N: Into<f64>> From<[N; 3]> for Position {
    #[inline]
    fn from(coordinates: [N; 3]) -> Position {
        Position(coordinates.map(Into::into))
    }
}

impl<N: Into<f64>> From<(N, N)> for Position {
    #[inline]
    fn from(point: (N, N)) -> Position {
        <[N; 2]>::from(point).into()
    }
}

impl<N: Into<f64>> From<(N, N, N)> for Position {
    #[inline]
    fn from(point: (N, N, N)) -> Position {
        <[N; 3]>::from(point).into()
    }
}

/// A shot, as its shooter saw it. `S` is the type of an entity's name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HitClaim<S> {
    /// What tells it from this shooter's other shots.
    pub shot: u64,
    /// The entity that it hit, if any.
    pub target: Option<S>,
    /// Its two ends, for the viewer to draw.
    pub line: Option<[Position; 2]>,
}

/// A shot, as the server judged it. `S` is the type of an entity's name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HitVerdict<S> {
    /// The shooter.
    pub by: PeerId,
    /// The number in the shooter's claim.
    pub shot: u64,
    /// The entity that it hit, if any.
    pub target: Option<S>,
    /// How far the server went back in time to judge it.
    pub rewind: Option<Time>,
    /// Whether the target, where it is now, is out of the shooter's sight.
    pub is_covered: Option<bool>,
}

/// One report. Each but the last is made by the method of [`Context`](super::Context) with its name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is described at its method")]
pub enum Reported<S> {
    Truth(S, Position),
    Shown(S, Position),
    Teleport(S),
    Despawn(S),
    Correction(S, [Position; 2]),
    Claim(HitClaim<S>),
    Verdict(HitVerdict<S>),
    /// The peer has crashed or exited. Its host reports this.
    Stopped,
}

impl<S> Reported<S> {
    /// The same report, with another type of name.
    pub fn map<T>(self, name: impl FnOnce(S) -> T) -> Reported<T> {
        match self {
            Reported::Truth(entity, at) => Reported::Truth(name(entity), at),
            Reported::Shown(entity, at) => Reported::Shown(name(entity), at),
            Reported::Teleport(entity) => Reported::Teleport(name(entity)),
            Reported::Despawn(entity) => Reported::Despawn(name(entity)),
            Reported::Correction(entity, ends) => Reported::Correction(name(entity), ends),
            Reported::Claim(HitClaim { shot, target, line }) => {
                Reported::Claim(HitClaim { shot, target: target.map(name), line })
            }
            Reported::Verdict(HitVerdict { by, shot, target, rewind, is_covered }) => {
                let target = target.map(name);
                Reported::Verdict(HitVerdict { by, shot, target, rewind, is_covered })
            }
            Reported::Stopped => Reported::Stopped,
        }
    }
}
