//! Two riders leave walls behind them. Whoever hits one loses the round.

use serde::{Deserialize, Serialize};
use waylay_play::kernel::{Lobby, PeerId};
use waylay_play::lockstep::{Game, Step};
use waylay_play::picture::{Body, Picture, Shape, Viewpoint};
use waylay_play::value::{Loader, Problem, Value};

pub const WIDTH: i8 = 38;
pub const HEIGHT: i8 = 20;

/// The ticks between two moves, and before a round.
const TICKS_PER_MOVE: u32 = 6;
const PAUSE: u32 = 90;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Turn {
    Up,
    Down,
    Left,
    Right,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    Crashed { player: String },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rider {
    /// The cells that it has passed, with its own last.
    pub trail: Vec<(i8, i8)>,
    heading: Turn,
    pub score: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Cycles {
    pub riders: [Rider; 2],
    /// The ticks until the round begins.
    pub pause: u32,
}

impl Game for Cycles {
    const NAME: &'static str = "cycles";

    type Setup = ();
    type Command = Turn;
    type Event = Event;

    fn setup(section: &Value, lobby: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> {
        match lobby.players == [PeerId(0), PeerId(1)].into_iter().collect() {
            true => section.read(),
            false => Err(Problem::new("the first two peers play, and no other")),
        }
    }

    fn new(_: &(), _: &Lobby, _seed: u64) -> Cycles {
        Cycles::round([0, 0])
    }

    fn step(&mut self, step: &mut Step<'_, Cycles>) {
        for &(player, turn) in step.commands {
            let rider = &mut self.riders[player.index()];
            if rider.trail.iter().nth_back(1) != Some(&rider.ahead(turn)) {
                rider.heading = turn;
            }
        }
        self.pause = self.pause.saturating_sub(1);
        if self.pause > 0 || !step.tick.0.is_multiple_of(TICKS_PER_MOVE) {
            return;
        }
        let next = self.riders.each_ref().map(|rider| rider.ahead(rider.heading));
        let crashed = next.map(|cell| next[0] == next[1] || self.is_wall(cell));
        for (player, _) in (0..).map(PeerId).zip(crashed).filter(|&(_, has_crashed)| has_crashed) {
            step.emit(Event::Crashed { player: step.lobby.roster.name(player).to_string() });
        }
        if crashed.contains(&true) {
            *self = Cycles::round([0, 1].map(|it| self.riders[it].score + u32::from(!crashed[it])));
        } else {
            self.riders.iter_mut().zip(next).for_each(|(rider, cell)| rider.trail.push(cell));
        }
    }

    fn copy(&self) -> Option<Cycles> {
        Some(self.clone())
    }

    fn picture(&self, _: &(), _: Viewpoint<'_>, picture: &mut Picture) {
        let (scene, point) =
            (picture.scene("Arena"), |(x, y): (i8, i8)| (f64::from(x), f64::from(y)));
        scene.add(Shape::line(
            [(-1, -1), (WIDTH, -1), (WIDTH, HEIGHT), (-1, HEIGHT), (-1, -1)].map(point),
        ));
        for (player, rider) in (0..).map(PeerId).zip(&self.riders) {
            scene.add(Shape::line(rider.trail.iter().copied().map(point)).stroke(player));
            scene.place(Body::new(format!("rider {}", player.0), point(rider.cell())));
        }
    }
}

impl Cycles {
    fn round([first, second]: [u32; 2]) -> Cycles {
        let rider = |x, heading, score| Rider { trail: vec![(x, HEIGHT / 2)], heading, score };
        Cycles {
            riders: [rider(4, Turn::Right, first), rider(WIDTH - 5, Turn::Left, second)],
            pause: PAUSE,
        }
    }

    fn is_wall(&self, (x, y): (i8, i8)) -> bool {
        let is_inside = (0..WIDTH).contains(&x) && (0..HEIGHT).contains(&y);
        !is_inside || self.riders.iter().any(|rider| rider.trail.contains(&(x, y)))
    }
}

impl Rider {
    fn cell(&self) -> (i8, i8) {
        self.trail.last().copied().unwrap_or_default()
    }

    fn ahead(&self, heading: Turn) -> (i8, i8) {
        let (x, y) = self.cell();
        match heading {
            Turn::Up => (x, y - 1),
            Turn::Down => (x, y + 1),
            Turn::Left => (x - 1, y),
            Turn::Right => (x + 1, y),
        }
    }
}
