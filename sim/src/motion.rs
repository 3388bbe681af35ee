//! Sending and smoothing positions, recorded motion, and measuring the error.
//!
//! [`Sender`] and [`Receiver`] are the two ends, and work in a real game as they do in a scenario.
//!
//! [`waylay_netcode::motion`] shows them with a built-in strategy. Here they have a [`Policy`], a
//! [`Playback`] and a [`Smoother`] of your own, each of which can also be used alone.
//!
//! ```
//! use waylay::kernel::Tick;
//! use waylay::motion::*;
//!
//! /// Sends on every tenth tick.
//! struct Sparse(Reporter);
//!
//! impl Policy for Sparse {
//!     fn observe(&mut self, tick: i64, sample: &Sample) {
//!         self.0.observe(tick, sample);
//!     }
//!
//!     fn urgency(&self, _wait: u32) -> f64 {
//!         if self.0.tick() % 10 == 0 { f64::INFINITY } else { 0.0 }
//!     }
//!
//!     fn write(&mut self, out: &mut BitWriter) {
//!         self.0.write(out);
//!     }
//! }
//!
//! /// Plays with no buffer.
//! struct Live;
//!
//! impl Playback for Live {
//!     fn time(&mut self, now: f64) -> f64 {
//!         now
//!     }
//! }
//!
//! /// Shows the newest update as it is.
//! struct Newest(Option<Update>);
//!
//! impl Smoother for Newest {
//!     fn receive(&mut self, update: &Update, _: f64) {
//!         self.0 = self.0.filter(|known| known.time > update.time).or(Some(*update));
//!     }
//!
//!     fn show(&mut self, _: f64) -> Option<Pose> {
//!         self.0.map(|update| update.pose)
//!     }
//! }
//!
//! let (strategy, layout) = (Strategy::default(), Layout::default());
//! let mut receiver = Receiver::new(&strategy, &layout)
//!     .with_playback(Live)
//!     .with_smoother(|_entity| Box::new(Newest(None)));
//! let mut sender = Sender::new(&strategy, &layout)
//!     .with_policy(move |_entity| Box::new(Sparse(Reporter::new(&strategy, &layout))));
//!
//! // The entity moves one unit on each tick, and is last sent on tick 20.
//! for tick in 0..=25 {
//!     let (now, sample) = (Tick(tick).time(60), Sample::from(Vec3::flat(tick.into(), 0.0)));
//!     sender.tick(now, [(0, sample)], |packet| receiver.receive(now, packet).unwrap());
//! }
//! let shown = receiver.show(Tick(25).time(60), 0).unwrap();
//! assert!((shown.position.x - 20.0).abs() < 0.01);
//! ```

pub use waylay_import::motion::{ReadOptions, Recording};
pub use waylay_netcode::motion::{
    Acceleration, Adaptive, Batch, BitWriter, Blend, Curve, DeadReckoning, ErrorSpan, Forecast,
    Forecaster, Greetings, Hermite, Layout, Lightyear, Linear, Measures, Meter, Mirror, Motion,
    Playback, Policy, Pose, Receiver, Reporter, Sample, Segment, Sender, Sending, Smoother,
    Smoothing, Snap, Source, Strategy, Threshold, Trail, Unity, Update, Vec3,
};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_harness::trial::{Sent, Trial, Viewing};
#[doc(hidden)]
pub use waylay_import::motion::Columns;
#[doc(hidden)]
pub use waylay_netcode::motion::{Detail, Track, Traffic, Up};
