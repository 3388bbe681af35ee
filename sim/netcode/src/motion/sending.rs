//! The settings of sending, which every strategy has.

use serde::{Deserialize, Serialize};

use super::{Layout, bounds};

/// How often and how finely an owner sends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sending {
    /// Updates a second, for the strategies that send periodically. Default 20. For an engine's preset,
    /// it stands for that engine's own setting.
    #[serde(deserialize_with = "bounds::rate", skip_serializing_if = "Option::is_none")]
    pub rate: Option<f64>,
    /// The most bytes a second for each entity, headers included. `threshold` and `trail` move
    /// their threshold to spend it; the others postpone updates that would exceed it. Default none.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "Option::is_none")]
    pub budget: Option<f64>,
    /// The step that positions are rounded to. Default: the distance covered in half a millisecond
    /// at the layout's speed.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "Option::is_none")]
    pub precision: Option<f64>,
    /// The step of velocities, in units a second. Accelerations have ten times this a second.
    /// Default: ten times `precision`.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "Option::is_none")]
    pub velocity_precision: Option<f64>,
    /// The largest step of angles, in degrees. Default 1.5, which takes 8 bits.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "is_usual_angle")]
    pub angle_precision: f64,
    /// What an update carries. Default: what the strategy uses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<Detail>,
    /// How many ticks a velocity or an acceleration that the game leaves out is measured over.
    /// More suits noisy positions. Default 1.
    #[serde(deserialize_with = "bounds::window", skip_serializing_if = "is_usual_window")]
    pub window: u32,
    /// Older samples that go with each update, for a strategy with a buffer. Default none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<Batch>,
}

impl Default for Sending {
    fn default() -> Sending {
        Sending {
            rate: None,
            budget: None,
            precision: None,
            velocity_precision: None,
            angle_precision: 1.5,
            detail: None,
            window: 1,
            batch: None,
        }
    }
}

impl Sending {
    /// The step of positions.
    pub(super) fn step(&self, layout: &Layout) -> f64 {
        self.precision.unwrap_or(layout.distance(0.0005))
    }

    /// The step of velocities.
    pub(super) fn velocity_step(&self, layout: &Layout) -> f64 {
        self.velocity_precision.unwrap_or(10.0 * self.step(layout))
    }
}

fn is_usual_angle(step: &f64) -> bool {
    *step == Sending::default().angle_precision
}

fn is_usual_window(window: &u32) -> bool {
    *window == Sending::default().window
}

/// How much an update says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Detail {
    /// The pose alone. The receiver takes the velocity from the last two positions.
    Position,
    /// The velocity too.
    Velocity,
    /// The velocity and the acceleration too.
    Acceleration,
}

/// Puts the samples since earlier packets into each one, so that they share a header and a lost
/// packet is made good by the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Batch {
    /// The ticks from one sample to the next. Default 2.
    #[serde(deserialize_with = "bounds::spacing")]
    pub spacing: u32,
    /// How many earlier packets' stretches of time each packet covers again. Default 1.
    #[serde(deserialize_with = "bounds::repeats")]
    pub repeats: u32,
}

impl Default for Batch {
    fn default() -> Batch {
        Batch { spacing: 2, repeats: 1 }
    }
}
