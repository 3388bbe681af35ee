//! What an owner and its observers agree on beforehand, whatever the strategy.

use std::sync::Arc;

use super::World;

/// What is sent about an entity, how often it is sampled, and the scale that it moves on.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// How many times a second the owner samples its entities, from 1 to 1000. Default 60.
    pub tick_rate: u32,
    /// Whether positions have a `z`. Default false.
    pub three_d: bool,
    /// Whether the facing is sent. Default false.
    pub facing: bool,
    /// Whether the head angle is sent. Default false.
    pub head: bool,
    /// A typical speed in units a second. Default precisions and thresholds follow from it, so
    /// that they suit any unit. Default 5.
    pub speed: f64,
    /// The bytes that the transport adds to each packet, which count against a budget. Default 32.
    pub header: usize,
    /// The bytes that a packet can carry. Entities that do not fit go in another. Default 1200.
    pub max_payload: usize,
    /// Gravity and solids for dead reckoning to respect. Default none.
    pub world: Option<Arc<World>>,
}

impl Default for Layout {
    fn default() -> Layout {
        Layout {
            tick_rate: 60,
            three_d: false,
            facing: false,
            head: false,
            speed: 5.0,
            header: 32,
            max_payload: 1200,
            world: None,
        }
    }
}

impl Layout {
    /// Ticks a second.
    #[doc(hidden)]
    pub fn rate(&self) -> f64 {
        f64::from(self.tick_rate.clamp(1, 1000))
    }

    /// How many bits of the tick a packet carries: enough to tell 32 seconds apart.
    pub(super) fn stamp_bits(&self) -> u32 {
        (32 * self.rate() as u32).next_power_of_two().trailing_zeros()
    }

    /// How many coordinates a position has.
    #[doc(hidden)]
    pub fn axes(&self) -> usize {
        2 + usize::from(self.three_d)
    }

    /// How far an entity typically goes in `seconds`. It is never 0.
    pub(super) fn distance(&self, seconds: f64) -> f64 {
        self.speed.max(1e-9) * seconds
    }

    /// The distance that one degree is worth when a sender weighs angles against positions.
    pub(super) fn degree(&self) -> f64 {
        self.distance(0.001)
    }
}
