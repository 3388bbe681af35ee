//! What the server and the clients share: the arena, movement, shots, and their messages.
//!
//! Players run up and down, on two sides of a wall that is too short to hide them for long.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use waylay::motion::Vec3;
use waylay::prelude::*;

const SPEED: f64 = 6.0;
const RADIUS: f64 = 0.4;

/// How far the arena, and the wall at `x` = 0, reach each way along `y`.
pub const ARENA: f64 = 8.0;
const WALL: f64 = 1.0;

/// One tick of a player's controls.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Input {
    pub number: u32,
    /// Up is 1, and down is -1.
    pub run: i8,
    pub shot: Option<Shot>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Shot {
    pub aim: Vec3,
    /// The time on the server's clock that the shooter was being shown.
    pub seen: Time,
}

/// To the server: every input that it has not acknowledged, so that a lost packet costs nothing.
#[derive(Serialize, Deserialize)]
pub struct Inputs {
    pub life: u16,
    pub inputs: VecDeque<Input>,
}

/// To a client: the world, and the last of its inputs that has gone into that.
#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    /// The lives of the server and of the client. Each counts afresh when it restarts.
    pub lives: [u16; 2],
    pub applied: u32,
    pub world: World,
}

/// Where the players are, at a time on the server's clock.
#[derive(Clone, Serialize, Deserialize)]
pub struct World {
    pub time: Time,
    /// By peer.
    pub players: Vec<Option<Player>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Player {
    pub at: Vec3,
    pub deaths: u32,
}

pub fn spawn_point(player: PeerId) -> Vec3 {
    let side = if player.0 % 2 == 1 { -1.0 } else { 1.0 };
    Vec3::flat(side * (5.0 + f64::from(player.0)), side * ARENA / 2.0)
}

pub fn run(at: Vec3, input: &Input, tick_rate: u32) -> Vec3 {
    let step = f64::from(input.run.signum()) * SPEED / f64::from(tick_rate);
    Vec3::flat(at.x, (at.y + step).clamp(-ARENA, ARENA))
}

pub fn is_behind_wall(from: Vec3, to: Vec3) -> bool {
    from.x * to.x < 0.0 && from.lerp(to, from.x / (from.x - to.x)).y.abs() < WALL
}

impl World {
    /// The players of the other side from `from`, and where each is.
    pub fn foes(&self, from: Vec3) -> impl Iterator<Item = (PeerId, Vec3)> {
        let players = (0..).map(PeerId).zip(&self.players);
        players
            .filter_map(|(id, it)| Some((id, (*it)?.at)))
            .filter(move |(_, at)| at.x * from.x < 0.0)
    }

    /// The nearest foe that a shot from `from` through `aim` hits.
    pub fn hit(&self, from: Vec3, aim: Vec3) -> Option<PeerId> {
        let hits = self.foes(from).filter(|&(_, at)| {
            let nearest = from.lerp(aim, (at - from).dot(aim - from) / (aim - from).squared());
            (nearest - at).length() <= RADIUS && !is_behind_wall(from, nearest)
        });
        hits.min_by(|a, b| a.1.x.abs().total_cmp(&b.1.x.abs())).map(|(id, _)| id)
    }

    /// The world at `time`, between the two nearest of `worlds`. Past either end it stands still.
    pub fn at(worlds: &VecDeque<World>, time: Time) -> Option<World> {
        let next = worlds.partition_point(|world| world.time <= time);
        let mut world = worlds.get(next.saturating_sub(1))?.clone();
        if let Some(after) = worlds.get(next).filter(|_| next > 0) {
            let share = (time - world.time).as_secs_f64() / (after.time - world.time).as_secs_f64();
            for (player, after) in world.players.iter_mut().zip(&after.players) {
                // One who has respawned did not walk there.
                if let (Some(player), Some(after)) = (player, after)
                    && player.deaths == after.deaths
                {
                    player.at = player.at.lerp(after.at, share);
                }
            }
            world.time = time;
        }
        Some(world)
    }
}
