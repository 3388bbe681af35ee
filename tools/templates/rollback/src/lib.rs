//! Wrestlers hold buttons to push each other out of a ring, under rollback. Make it your own game.

use serde::{Deserialize, Serialize};
use waylay::picture::{Body, Ink, Look, Picture, Shape, Viewpoint};
use waylay::prelude::*;

const RING: f32 = 5.0;
const RADIUS: f32 = 0.5;

/// A scenario's `game` section.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// The chance, on each tick, that a player changes its buttons by itself.
    restlessness: f64,
}

/// All that a player holds on one tick. A script writes it as `Act("ana", (right: true))`.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Buttons {
    pub left: bool,
    pub right: bool,
    pub up: bool,
    pub down: bool,
}

/// What scripts can react to, and expectations can test.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Out { player: String },
}

/// The state, which every peer holds and Waylay compares after every tick.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sumo {
    /// By peer, for those that are in the game.
    pub wrestlers: Vec<Option<Wrestler>>,
}

/// Adding, multiplying, dividing and `sqrt` give the same floats on every machine.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Wrestler {
    pub at: [f32; 2],
    pub velocity: [f32; 2],
}

impl Game for Sumo {
    const NAME: &'static str = "sumo";

    type Setup = Setup;
    type Command = Buttons;
    type Event = Event;

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<Setup, Problem> {
        section.read()
    }

    fn new(_: &Setup, lobby: &Lobby, _seed: u64) -> Sumo {
        Sumo { wrestlers: vec![None; lobby.roster.count()] }
    }

    /// This makes it a game of held buttons.
    fn idle_input(_: &Setup) -> Option<Buttons> {
        Some(Buttons::default())
    }

    fn step(&mut self, step: &mut Step<'_, Sumo>) {
        step.left.into_iter().for_each(|player| self.wrestlers[player.index()] = None);
        step.joined.into_iter().for_each(|player| self.enter(player));
        for &(player, buttons) in step.commands {
            let Some(wrestler) = &mut self.wrestlers[player.index()] else { continue };
            wrestler.run(buttons, 1.0 / step.lobby.tick_rate as f32);
            if length(wrestler.at) > RING {
                step.emit(Event::Out { player: step.lobby.roster.name(player).to_string() });
                self.enter(player);
            }
        }
        self.collide();
    }

    /// Seeded input, so that each seed of a sweep plays another match.
    fn input(&self, setup: &Setup, player: PeerId, _: Tick, luck: &mut Stream) -> Option<Buttons> {
        let wrestler =
            self.wrestlers[player.index()].filter(|_| luck.chance(setup.restlessness))?;
        let [right, up] =
            wrestler.at.map(|from_middle| luck.chance(0.5 - f64::from(from_middle) / 8.0));
        Some(Buttons { left: !right, right, up, down: !up })
    }

    fn copy(&self) -> Option<Sumo> {
        Some(self.clone())
    }

    fn picture(&self, _: &Setup, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        let scene = picture.scene("Ring").measured();
        scene.add(Shape::circle((0.0, 0.0), RING.into()).stroke(Ink::Faint));
        for (player, wrestler) in (0..).map(PeerId).zip(&self.wrestlers) {
            let Some(Wrestler { at: [x, y], .. }) = *wrestler else { continue };
            let body = Body::new(format!("player {}", player.0), (x.into(), y.into()));
            let (ink, is_true) = (player.into(), player == viewpoint.peer);
            scene.place(Body {
                look: Look { ink, is_true, radius: RADIUS.into(), ..body.look },
                ..body
            });
        }
    }
}

impl Sumo {
    fn enter(&mut self, player: PeerId) {
        let at = [if player.0.is_multiple_of(2) { -2.0 } else { 2.0 }, f32::from(player.0 / 2 % 4)];
        self.wrestlers[player.index()] = Some(Wrestler { at, velocity: [0.0; 2] });
    }

    /// Any two that overlap are pushed apart, by half of the overlap each.
    fn collide(&mut self) {
        let mut rest = self.wrestlers.as_mut_slice();
        while let Some((first, others)) = rest.split_first_mut() {
            for other in others.iter_mut().flatten() {
                let Some(one) = first else { break };
                let apart = [0, 1].map(|axis| other.at[axis] - one.at[axis]);
                let share = (RADIUS / length(apart).max(0.01) - 0.5).max(0.0);
                for (axis, apart) in apart.into_iter().enumerate() {
                    one.at[axis] -= apart * share;
                    other.at[axis] += apart * share;
                }
            }
            rest = others;
        }
    }
}

impl Wrestler {
    fn run(&mut self, Buttons { left, right, up, down }: Buttons, seconds: f32) {
        let push = [f32::from(right) - f32::from(left), f32::from(up) - f32::from(down)];
        for (axis, push) in push.into_iter().enumerate() {
            self.velocity[axis] += (12.0 * push - 3.0 * self.velocity[axis]) * seconds;
            self.at[axis] += self.velocity[axis] * seconds;
        }
    }
}

fn length([x, y]: [f32; 2]) -> f32 {
    (x * x + y * y).sqrt()
}
