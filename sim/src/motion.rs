//! Sending and smoothing positions, recorded motion, and measuring the error.
//!
//! [`Sender`] and [`Receiver`] are the two ends, and work in a real game as they do in a scenario.

pub use waylay_import::motion::{ReadOptions, Recording};
pub use waylay_netcode::motion::{
    Acceleration, Adaptive, Batch, BitWriter, Blend, Curve, DeadReckoning, Forecast, Forecaster,
    Greetings, Hermite, Layout, Lightyear, Linear, Measures, Meter, Mirror, Motion, Playback,
    Policy, Pose, Receiver, Sample, Segment, Sender, Sending, Smoother, Smoothing, Snap, Source,
    Strategy, Threshold, Trail, Unity, Update, Vec3,
};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_harness::trial::{Sent, Trial, Viewing};
#[doc(hidden)]
pub use waylay_import::motion::Columns;
#[doc(hidden)]
pub use waylay_netcode::motion::{Detail, Track, Traffic, Up};
