//! Sending and smoothing positions, recorded motion, and measuring the error.
//!
//! [`Sender`] and [`Receiver`] are the two ends, and work in a real game as they do in a scenario.

pub use waylay_harness::trial::{Sent, Trial, Viewing};
pub use waylay_import::motion::{
    Columns, Lap, MotionSettings, Mover, ReadOptions, Recording, Recordings,
};
pub use waylay_netcode::motion::{
    Acceleration, Adaptive, Batch, BitReader, BitWriter, Blend, Body, Curve, DeadReckoning, Detail,
    Ends, Forecast, Forecaster, Greetings, Hermite, Key, Layout, Learner, Lightyear, Linear,
    MAX_ENTITIES, Malformed, Measures, Meter, Mirror, Motion, Piece, Platformer, Playback, Policy,
    Pose, Receiver, Reporter, Sample, Sender, Sending, Smoother, Smoothing, Snap, Solid, Source,
    Strategy, Threshold, Track, Traffic, Trail, Unity, Up, Update, Vec3, Waypoints, World, turn,
};
