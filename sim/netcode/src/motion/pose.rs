//! Positions, angles and what an owner knows of an entity at one moment.

use std::fmt;
use std::ops::{Add, AddAssign, Mul, Sub};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A position or a velocity, in the game's own unit. In two dimensions `z` is 0.
///
/// People write it as `(1, 2)` or `(1, 2, 3)`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec3 {
    /// The first axis.
    pub x: f64,
    /// The second axis, which is up in a [`World`](super::World).
    pub y: f64,
    /// The third axis.
    pub z: f64,
}

impl Vec3 {
    /// The origin, or no movement.
    pub const ZERO: Vec3 = Vec3::new(0.0, 0.0, 0.0);

    /// The largest coordinate that a file may hold. Sums of squares stay far from overflow.
    pub const LIMIT: f64 = 1e15;

    /// A vector in space.
    #[inline]
    pub const fn new(x: f64, y: f64, z: f64) -> Vec3 {
        Vec3 { x, y, z }
    }

    /// A vector in the plane.
    #[inline]
    pub const fn flat(x: f64, y: f64) -> Vec3 {
        Vec3 { x, y, z: 0.0 }
    }

    /// The dot product.
    #[inline]
    pub fn dot(self, other: Vec3) -> f64 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The square of the length.
    #[inline]
    pub fn squared(self) -> f64 {
        self.dot(self)
    }

    /// The length.
    #[inline]
    pub fn length(self) -> f64 {
        self.squared().sqrt()
    }

    /// The point `share` of the way to `other`.
    #[inline]
    pub fn lerp(self, other: Vec3, share: f64) -> Vec3 {
        self + (other - self) * share
    }

    /// The direction in the plane of `x` and `y`, in degrees from the `x` axis.
    pub fn heading(self) -> f64 {
        wrap(libm::atan2(self.y, self.x).to_degrees())
    }

    /// The three coordinates.
    #[inline]
    pub fn to_array(self) -> [f64; 3] {
        [self.x, self.y, self.z]
    }
}

impl From<[f64; 3]> for Vec3 {
    #[inline]
    fn from([x, y, z]: [f64; 3]) -> Vec3 {
        Vec3 { x, y, z }
    }
}

impl From<Vec3> for waylay_core::kernel::Position {
    #[inline]
    fn from(point: Vec3) -> Self {
        point.to_array().into()
    }
}

impl Add for Vec3 {
    type Output = Vec3;
    #[inline]
    fn add(self, other: Vec3) -> Vec3 {
        Vec3::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl AddAssign for Vec3 {
    #[inline]
    fn add_assign(&mut self, other: Vec3) {
        *self = *self + other;
    }
}

impl Sub for Vec3 {
    type Output = Vec3;
    #[inline]
    fn sub(self, other: Vec3) -> Vec3 {
        Vec3::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl Mul<f64> for Vec3 {
    type Output = Vec3;
    #[inline]
    fn mul(self, factor: f64) -> Vec3 {
        Vec3::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl Serialize for Vec3 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.x, self.y, self.z).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Vec3 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Vec3, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(WrittenPoint)
        } else {
            <[f64; 3]>::deserialize(deserializer).map(Vec3::from)
        }
    }
}

struct WrittenPoint;

impl<'de> de::Visitor<'de> for WrittenPoint {
    type Value = Vec3;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a point, such as (1, 2) or (1, 2, 3)")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Vec3, A::Error> {
        let mut numbers = Vec::new();
        while let Some(number) = items.next_element::<f64>()? {
            if number.abs() > Vec3::LIMIT {
                return Err(de::Error::custom("a coordinate cannot be beyond 1e15"));
            }
            numbers.push(number);
        }
        match numbers[..] {
            [x, y] => Ok(Vec3::flat(x, y)),
            [x, y, z] => Ok(Vec3::new(x, y, z)),
            _ => Err(de::Error::custom("a point has two or three numbers, such as (1, 2)")),
        }
    }
}

/// What two changes of velocity on one axis have in common. A kick shows in only one of them, and
/// would be wrong to carry on.
#[inline]
pub(super) fn steady(last: f64, before: f64) -> f64 {
    last.min(before).max(0.0) + last.max(before).min(0.0)
}

/// The point `share` of the way along the cubic between two ends. Each is a position, and a
/// velocity in units for the whole way.
#[inline]
pub(super) fn cubic(
    (from, leaving): (Vec3, Vec3),
    (to, arriving): (Vec3, Vec3),
    share: f64,
) -> Vec3 {
    let chord = to - from;
    from + (chord + (leaving - chord).lerp(chord - arriving, share) * (1.0 - share)) * share
}

/// The turn from one angle to another, the short way round: from -180 to 180 degrees.
#[inline]
pub fn turn(from: f64, to: f64) -> f64 {
    let turn = to - from;
    if turn.abs() <= 180.0 { turn } else { wrap(turn + 180.0) - 180.0 }
}

/// The same angle from 0 to 360 degrees.
#[inline]
pub fn wrap(angle: f64) -> f64 {
    if (0.0..360.0).contains(&angle) { angle } else { wrap_outside(angle) }
}

#[cold]
fn wrap_outside(angle: f64) -> f64 {
    if (-180.0..0.0).contains(&angle) { angle + 360.0 } else { angle.rem_euclid(360.0) }
}

/// Where an entity is and how it is turned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// Where it is.
    pub position: Vec3,
    /// Which way its body faces, in degrees.
    pub facing: f64,
    /// The angle of its head or aim, in degrees.
    pub head: f64,
}

impl Pose {
    /// A pose at `position`, with both angles 0.
    pub const fn at(position: Vec3) -> Pose {
        Pose { position, facing: 0.0, head: 0.0 }
    }

    /// The pose `share` of the way to `other`. Angles turn the short way round.
    #[inline]
    pub fn lerp(&self, other: &Pose, share: f64) -> Pose {
        let between = |from, to| wrap(from + turn(from, to) * share);
        Pose {
            position: self.position.lerp(other.position, share),
            facing: between(self.facing, other.facing),
            head: between(self.head, other.head),
        }
    }
}

/// What an owner tells its [`Sender`](super::Sender) about an entity on each tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// Its true pose.
    pub pose: Pose,
    /// Its velocity in units a second. If `None`, that is worked out from recent positions.
    pub velocity: Option<Vec3>,
    /// Whether it jumped here since the last sample, and so must not be shown in between.
    pub teleported: bool,
}

impl From<Pose> for Sample {
    fn from(pose: Pose) -> Sample {
        Sample { pose, ..Sample::default() }
    }
}

impl From<Vec3> for Sample {
    fn from(position: Vec3) -> Sample {
        Pose::at(position).into()
    }
}

/// The axis that points up, which an entity's facing turns about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Up {
    /// As in Unity and Godot. Forward is `z`.
    Y,
    /// As in Unreal and Source, and in any flat game. Forward is `x`.
    Z,
}

impl Up {
    /// The place on the ground under `point`, as an `x` and a `y`.
    #[inline]
    pub fn flatten(self, point: Vec3) -> Vec3 {
        Vec3::flat(point.x, if self == Up::Y { point.z } else { point.y })
    }
}
