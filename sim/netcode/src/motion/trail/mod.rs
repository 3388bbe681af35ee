//! `trail`: packets that each carry a piece of path, sent just in time.
//!
//! A piece runs from the oldest tick that the receiver has still to play, through the present, on
//! into a forecast. The owner knows what the receiver will draw from the pieces so far, and sends
//! the next at the last moment that keeps the error small. `docs/trail.md` is the specification.

mod code;
mod forecast;
mod grain;
mod learner;
mod memory;
mod piece;
mod receive;
mod send;

use serde::{Deserialize, Serialize};

pub(super) use code::PieceFormat;
pub use forecast::{Forecast, Forecaster};
pub use learner::Learner;
pub use piece::Piece;
pub(super) use receive::PieceReader;

use waylay_core::kernel::Time;

use super::receive::Behind;
use super::strategies::{Plan, Recipe, paired_receiver};
use super::{Layout, Playback, Policy, Smoother, Smoothing, Strategy, bounds};

/// Sends pieces of path, each at the last moment at which it can still be played.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Trail {
    /// How far behind it plays, on top of the link's least delay. Default 100 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub delay: Time,
    /// How much further ahead it plays, to make up for the link's delay. Default 0.
    #[serde(deserialize_with = "bounds::brief")]
    pub lead: Time,
    /// How long before it is needed a piece is sent, to allow for jitter. Default 30 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub margin: Time,
    /// The error that is worth a packet. With a budget, this is only where it starts. Default: the
    /// distance covered in 1 ms at the layout's speed.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "Option::is_none")]
    pub distance: Option<f64>,
    /// The weight given to the error that an outage would now cause. Default 0.
    #[serde(deserialize_with = "bounds::factor")]
    pub hedge: f64,
    /// How many earlier packets' paths each packet carries again, more coarsely. Default 4.
    #[serde(deserialize_with = "bounds::repeats")]
    pub repeats: u32,
    /// The chance of losing a packet that the sender allows for, given `repeats`. Default 0.005.
    #[serde(deserialize_with = "bounds::share")]
    pub loss: f64,
    /// With no `repeats`, for how long pieces may be coded against the one before. That saves
    /// bytes, but a lost packet then spoils the rest of the chain. Default 0.
    #[serde(deserialize_with = "bounds::brief")]
    pub chain: Time,
    /// How many points of forecast a piece carries. Default 2.
    #[serde(deserialize_with = "bounds::knots")]
    pub knots: u32,
    /// How many ticks ahead the first lies. Each later one is twice as far. Default 4.
    #[serde(deserialize_with = "bounds::spacing")]
    pub spacing: u32,
    /// The longest that the path is carried on past the last knot. Default 1 s.
    #[serde(deserialize_with = "bounds::brief")]
    pub extrapolate: Time,
    /// How fast it slows down meanwhile, per second. Default 2.
    #[serde(deserialize_with = "bounds::factor")]
    pub drag: f64,
    /// How much of an entity's past its forecasts draw on. Each minute takes up to 1.5 MB, and adds
    /// about 15 µs to writing a packet. Default 2 minutes.
    #[serde(deserialize_with = "bounds::memory")]
    pub memory: Time,
    /// The longest time between packets. Default 1 s.
    #[serde(deserialize_with = "bounds::brief")]
    pub heartbeat: Time,
    /// Whether a frame between two ticks lies on a cubic, and not on a straight line. That suits
    /// motion that is smooth between the owner's samples. Default false.
    pub curved: bool,
    /// Another strategy to show the path with, a tick at a time. Default none.
    #[serde(deserialize_with = "paired_receiver", skip_serializing_if = "Option::is_none")]
    pub receiver: Option<Box<Smoothing>>,
}

impl Default for Trail {
    fn default() -> Trail {
        Trail {
            delay: Time::from_millis(100),
            lead: Time::ZERO,
            margin: Time::from_millis(30),
            distance: None,
            hedge: 0.0,
            repeats: 4,
            loss: 0.005,
            chain: Time::ZERO,
            knots: 2,
            spacing: 4,
            extrapolate: Time::from_secs(1),
            drag: 2.0,
            memory: Time::from_secs(120),
            heartbeat: Time::from_secs(1),
            curved: false,
            receiver: None,
        }
    }
}

impl Trail {
    /// How many ticks its forecaster remembers.
    #[doc(hidden)]
    pub fn moments(&self, layout: &Layout) -> usize {
        (self.memory.as_secs_f64() * layout.rate()) as usize
    }

    /// The seconds that it plays behind the fastest packet.
    fn behind(&self) -> f64 {
        (self.delay - self.lead).as_secs_f64()
    }
}

impl Strategy {
    /// The sending policy of a `trail` strategy with a forecaster of your own, such as one that
    /// knows a bot's route. For any other strategy this is [`policy`](Strategy::policy).
    pub fn policy_with(&self, layout: &Layout, ahead: Box<dyn Forecaster>) -> Box<dyn Policy> {
        match &self.smoothing {
            Smoothing::Trail(trail) => {
                Box::new(send::JustInTime::new(trail, Plan { strategy: self, layout }, ahead))
            }
            _ => self.policy(layout),
        }
    }
}

impl Recipe for Trail {
    fn smoother(&self, plan: Plan<'_>) -> Box<dyn Smoother> {
        match &self.receiver {
            Some(receiver) => receiver.recipe().smoother(plan),
            None => {
                Box::new(receive::Follower::new(PieceFormat::new(self, plan).shape, self.curved))
            }
        }
    }

    fn playback(&self, plan: Plan<'_>) -> Box<dyn Playback> {
        match &self.receiver {
            Some(receiver) => receiver.recipe().playback(plan),
            None => Box::new(Behind(self.behind())),
        }
    }

    fn policy(&self, plan: Plan<'_>) -> Box<dyn Policy> {
        plan.strategy.policy_with(
            plan.layout,
            Box::new(Learner::new(plan.layout, self.moments(plan.layout))),
        )
    }
}
