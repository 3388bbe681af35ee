//! Gravity, floors and walls, shared by the platformer body and by dead reckoning.

use serde::{Deserialize, Serialize};

use super::{Vec3, bounds};

/// The level that a body moves in. Up is `y`, and solids reach without end along `z`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct World {
    /// The downward acceleration, in units a second squared. Default 30.
    #[serde(deserialize_with = "bounds::amount")]
    pub gravity: f64,
    /// Floors, walls and platforms. By default a room 24 wide with two platforms and a step.
    pub solids: Vec<Solid>,
}

/// A box that nothing enters, between two opposite corners.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Solid {
    /// One corner.
    pub from: Vec3,
    /// The opposite corner.
    pub to: Vec3,
}

/// A point that falls and collides.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    /// Where it is.
    pub position: Vec3,
    /// How fast it moves.
    pub velocity: Vec3,
}

impl Default for World {
    fn default() -> World {
        let solid = |x0, y0, x1, y1| Solid { from: Vec3::flat(x0, y0), to: Vec3::flat(x1, y1) };
        World {
            gravity: 30.0,
            solids: vec![
                solid(-13.0, -1.0, 13.0, 0.0),
                solid(-13.0, -1.0, -12.0, 20.0),
                solid(12.0, -1.0, 13.0, 20.0),
                solid(-8.0, 1.5, -4.0, 2.0),
                solid(-2.0, 3.5, 2.0, 4.0),
                solid(6.0, -1.0, 9.0, 1.0),
            ],
        }
    }
}

impl World {
    /// Moves `body` on by `seconds`, and says whether it now stands on something.
    ///
    /// A body less than `skin` inside a solid counts as touching it, since a position that has
    /// been rounded for sending may lie just under the floor.
    pub fn step(&self, body: &mut Body, seconds: f64, skin: f64) -> bool {
        let fall = self.gravity * seconds;
        let goal = body.position + (body.velocity - Vec3::flat(0.0, fall / 2.0)) * seconds;
        let Body { position, velocity } = body;
        let wall = self.first_face(0, *position, goal.x, skin);
        position.x = wall.unwrap_or(goal.x);
        let floor = self.first_face(1, *position, goal.y, skin);
        let lands = floor.is_some() && goal.y < position.y;
        position.y = floor.unwrap_or(goal.y);
        position.z = goal.z;
        velocity.x = if wall.is_some() { 0.0 } else { velocity.x };
        velocity.y = if floor.is_some() { 0.0 } else { velocity.y - fall };
        lands
    }

    /// Where a point that goes along `axis` to `goal` first meets a solid, if it does.
    fn first_face(&self, axis: usize, position: Vec3, goal: f64, skin: f64) -> Option<f64> {
        let (start, across) = (position.to_array()[axis], position.to_array()[1 - axis]);
        let direction = (goal - start).signum();
        let faces = self.solids.iter().filter_map(|solid| {
            let ((low, high), (left, right)) = (solid.extent(axis), solid.extent(1 - axis));
            let face = if direction > 0.0 { low } else { high };
            let is_ahead = (face - start) * direction >= -skin && (goal - face) * direction > 0.0;
            (is_ahead && across > left + skin && across < right - skin).then_some(face)
        });
        faces.min_by(|a, b| (a * direction).total_cmp(&(b * direction)))
    }
}

impl Solid {
    fn extent(&self, axis: usize) -> (f64, f64) {
        let (from, to) = (self.from.to_array()[axis], self.to.to_array()[axis]);
        (from.min(to), from.max(to))
    }
}
