//! Sending and smoothing positions, and measuring the error.
//!
//! An owner gives its [`Sender`] a [`Sample`] of each entity on every tick, and sends the packets
//! that come out. Each observer gives them to a [`Receiver`], and asks it for a [`Pose`] on every
//! frame. Both are set up from the same [`Strategy`] and [`Layout`]. Neither does any I/O or reads
//! a clock, and their clocks need not agree, so they work in a real game as they do in a scenario.
//!
//! ```
//! # mod waylay { pub use waylay_core::*; pub use waylay_netcode::*; }
//! use waylay::kernel::{Tick, Time};
//! use waylay::motion::{Hermite, Layout, Receiver, Sample, Sender, Strategy, Vec3};
//!
//! let strategy = Strategy::new(Hermite::default()).at_rate(20.0);
//! let layout = Layout::default();
//! let mut sender = Sender::new(&strategy, &layout);
//! let mut receiver = Receiver::new(&strategy, &layout);
//!
//! // Entity 0 walks at 3 units a second. The observer's clock is an hour ahead.
//! let hour = Time::from_secs(3600);
//! for tick in 0..=120 {
//!     let now = Tick(tick).time(60);
//!     let sample = Sample::from(Vec3::flat(3.0 * now.as_secs_f64(), 0.0));
//!     sender.tick(now, [(0, sample)], |packet| receiver.receive(now + hour, packet).unwrap());
//! }
//!
//! // After two seconds it is shown where it was 100 ms ago.
//! let shown = receiver.show(Time::from_secs(2) + hour, 0).unwrap();
//! assert!((shown.position.x - 5.7).abs() < 0.01);
//! ```
//!
//! | To change | Implement |
//! | --- | --- |
//! | When an entity is sent | [`Policy`] |
//! | Which moment is played | [`Playback`] |
//! | How updates become a pose | [`Smoother`] |
//! | What `trail` expects an entity to do | [`Forecaster`] |
//!
//! [`Greetings`] tell an owner when a peer has joined or come back, and so needs everything again.
//! A [`Meter`] holds what was shown against a [`Motion`], and the harness's `Trial` runs all of it over a link.

pub mod bounds;
mod greetings;
mod layout;
mod measure;
mod pose;
mod receive;
mod send;
mod sending;
mod source;
mod strategies;
mod trail;
mod wire;
mod world;

pub use greetings::Greetings;
pub use layout::Layout;
pub use measure::{ErrorSpan, Measures, Meter, Traffic};
pub(crate) use measure::{Frame, GAP};
pub use pose::{Pose, Sample, Up, Vec3, turn, wrap};
pub(crate) use receive::Clock;
pub use receive::{MAX_ENTITIES, Playback, Receiver, Smoother};
pub use send::{Policy, Reporter, Sender};
pub use sending::{Batch, Detail, Sending};
pub use source::{Curve, Ends, Key, Motion, Platformer, Track, Waypoints, usual_speed};
pub use strategies::{
    Acceleration, Adaptive, Blend, DeadReckoning, Hermite, Lightyear, Linear, Mirror, Smoothing,
    Snap, Source, Strategy, Threshold, Trail, Unity,
};
pub use trail::{Forecast, Forecaster, Learner, Segment};
pub use wire::{BitReader, BitWriter, Malformed, Update};
pub use world::{Body, Solid, World};
