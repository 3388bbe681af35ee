//! One body on one panel, frame by frame.

use serde_json::{Value as Json, json};
use waylay::picture::{Body, Look};

use crate::view::pack::{Interner, Pack, Smooth, Steady};

/// Positions are stored in these parts of a unit.
const PARTS: f64 = 1000.0;

/// The look of a body that is not shown, and the facing of one that has none.
const NONE: i32 = -1;

#[derive(Default)]
pub(super) struct Track {
    first_frame: usize,
    x: Smooth,
    y: Smooth,
    facing: Steady,
    updates: Steady,
    looks: Steady,
    look: Option<(Look, i32)>,
}

impl Track {
    pub fn new(first_frame: usize) -> Track {
        Track { first_frame, ..Track::default() }
    }

    /// Returns how many frames that has added, with those on which the body was not shown.
    pub fn add(&mut self, frame: usize, body: &Body, props: &mut Interner) -> usize {
        let frames = self.first_frame + self.looks.len()..frame + 1;
        let kept = self.look.take().filter(|(look, _)| *look == body.look);
        let (_, look) = *self
            .look
            .insert(kept.unwrap_or_else(|| (body.look.clone(), props.number(&body.look))));
        let is_placed = (body.at.0 + body.at.1).is_finite();
        for filled in frames.clone() {
            self.x.push((body.at.0 * PARTS).round() as i32);
            self.y.push((body.at.1 * PARTS).round() as i32);
            self.facing.push(body.facing.map_or(NONE, |facing| facing.rem_euclid(360.0) as i32));
            self.updates.push(body.updates as i32);
            self.looks.push(if filled == frame && is_placed { look } else { NONE });
        }
        frames.len()
    }

    pub fn pack(&self, set: usize, name: &str, pack: &mut Pack) -> Json {
        json!({
            "set": set, "name": name, "first_frame": self.first_frame, "parts": PARTS,
            "x": pack.add(&self.x), "y": pack.add(&self.y), "facing": pack.add(&self.facing),
            "updates": pack.add(&self.updates), "looks": pack.add(&self.looks),
        })
    }
}
