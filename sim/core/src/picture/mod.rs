//! What a peer would show its player, as simple shapes. `waylay view` records and plays it.
//!
//! A game draws in `Game::picture`, and any other model in
//! `Model::picture`. Neither is called in an ordinary run.
//!
//! ```
//! # mod waylay { pub use waylay_core::*; }
//! use waylay::picture::{Body, Ink, Picture, Shape};
//!
//! fn draw(rope: f64, picture: &mut Picture) {
//!     let field = picture.scene("Field");
//!     field.add(Shape::line([(-10.0, 0.0), (10.0, 0.0)]).stroke(Ink::Faint));
//!     field.add(Shape::label((0.0, -2.0), format!("{rope} to the right")));
//!     field.place(Body::new("knot", (rope, 0.0)));
//! }
//!
//! let mut picture = Picture::default();
//! draw(3.0, &mut picture);
//! assert_eq!(picture.scenes()[0].bodies()[0].at, (3.0, 0.0));
//! ```

mod body;
mod scene;
mod shape;

pub use body::{Body, Look};
pub use scene::{Scene, ShapeGroup};
pub use shape::{Form, Ink, Point, Shape};

use crate::kernel::{Event, PeerId, Tick, Time};
use crate::value::Value;

/// How long an event stays among those that a [`Viewpoint`] has [`seen`](Viewpoint::seen).
pub const RECENT: Time = Time::from_millis(1500);

/// Whose picture is wanted, and when.
#[derive(Clone, Copy)]
pub struct Viewpoint<'a> {
    /// The peer.
    pub peer: PeerId,
    /// True time.
    pub time: Time,
    /// The first tick that the peer has not confirmed.
    pub next_tick: Tick,
    /// The [`RECENT`] events of all peers.
    pub recent: &'a [Event],
}

impl<'a> Viewpoint<'a> {
    /// The recent events that this peer knows of: its own, and those of ticks that it has confirmed.
    pub fn seen(self) -> impl Iterator<Item = &'a Event> {
        self.recent.iter().filter(move |event| match event.tick {
            Some(tick) => tick < self.next_tick,
            None => event.peer == Some(self.peer),
        })
    }
}

/// One peer's picture. It is kept from frame to frame, so that what stands still is drawn once.
#[derive(Default)]
pub struct Picture {
    /// The last tick that the peer has confirmed, if it has a strict state.
    pub tick: Option<Tick>,
    scenes: Vec<Scene>,
    wants_state: bool,
    state_version: Option<u64>,
    state: Option<Value>,
}

impl Picture {
    /// The scene called `name`, such as a map or a board. Each has its own coordinates.
    pub fn scene(&mut self, name: &'static str) -> &mut Scene {
        let index = self.scenes.iter().position(|scene| scene.name == name).unwrap_or_else(|| {
            self.scenes.push(Scene::new(name));
            self.scenes.len() - 1
        });
        &mut self.scenes[index]
    }

    /// Offers a state to the inspector. It is captured only if its `version`, such as a checksum,
    /// has changed, and the page has room for it.
    pub fn inspect(&mut self, version: u64, capture: impl FnOnce() -> Option<Value>) {
        if self.wants_state && self.state_version.replace(version) != Some(version) {
            self.state = capture();
        }
    }

    /// Begins a frame. This and the methods below are for the viewer.
    pub fn begin(&mut self, wants_state: bool) {
        (self.tick, self.state, self.wants_state) = (None, None, wants_state);
        self.scenes.iter_mut().for_each(Scene::begin);
    }

    /// Every scene that has been drawn in, on this frame or before.
    pub fn scenes(&self) -> &[Scene] {
        &self.scenes
    }

    /// The state, if it was captured on this frame.
    pub fn state(&self) -> Option<&Value> {
        self.state.as_ref()
    }
}
