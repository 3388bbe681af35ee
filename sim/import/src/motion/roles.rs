//! What a column of a recording can hold, and in what unit.

use crate::stamps;

/// What a column can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Time,
    Entity,
    X,
    Y,
    Z,
    Facing,
    Head,
    Qx,
    Qy,
    Qz,
    Qw,
    /// Euler angles about each axis.
    Rx,
    Ry,
    Rz,
}

/// Each role, its name, and the headers that mean it, with all but letters and digits left out.
pub(super) const ROLES: [(Role, &str, &[&str]); 14] = [
    (
        Role::Time,
        "t",
        &["t", "time", "timestamp", "ts", "elapsed", "clock", "frame", "tick", "zeit", "temps"],
    ),
    (
        Role::Entity,
        "entity",
        &["entity", "player", "name", "id", "actor", "object", "character", "unit", "agent"],
    ),
    (Role::X, "x", &[]),
    (Role::Y, "y", &[]),
    (Role::Z, "z", &[]),
    (
        Role::Facing,
        "facing",
        &["facing", "yaw", "heading", "angle", "rotation", "rot", "direction", "dir"],
    ),
    (Role::Head, "head", &["head", "pitch", "aim", "look"]),
    (Role::Qx, "qx", &[]),
    (Role::Qy, "qy", &[]),
    (Role::Qz, "qz", &[]),
    (Role::Qw, "qw", &[]),
    (Role::Rx, "rx", &[]),
    (Role::Ry, "ry", &[]),
    (Role::Rz, "rz", &[]),
];

/// The unit of a column of times or of angles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Time(stamps::Unit),
    Frames,
    Degrees,
    Radians,
}

impl Unit {
    pub fn of(word: &str) -> Option<Unit> {
        Some(match word {
            "frame" | "frames" | "tick" | "ticks" => Unit::Frames,
            "deg" | "degree" | "degrees" => Unit::Degrees,
            "rad" | "radian" | "radians" => Unit::Radians,
            _ => Unit::Time(stamps::Unit::named(word)?),
        })
    }

    pub fn suits(self, role: Role) -> bool {
        match self {
            Unit::Degrees | Unit::Radians => {
                matches!(role, Role::Facing | Role::Head | Role::Rx | Role::Ry | Role::Rz)
            }
            _ => role == Role::Time,
        }
    }
}

/// A column of the table, and its unit if that is stated.
#[derive(Clone, Copy, Debug)]
pub(super) struct Column {
    pub index: usize,
    pub unit: Option<Unit>,
}
