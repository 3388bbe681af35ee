//! The two hooks of a receiver: which moment is played, and how updates become a pose.

use std::sync::Arc;

use crate::motion::{Pose, Segment, Update};

/// Makes one entity's pose out of its updates. Times are seconds on the owner's clock.
pub trait Smoother {
    /// Takes an update that arrived while `time` was being played. Updates may come in any order,
    /// and more than once.
    fn receive(&mut self, update: &Update, time: f64);

    /// Takes a segment of path from a `trail` sender. By default that is an update for each tick.
    fn receive_segment(&mut self, segment: &Arc<Segment>, time: f64) {
        segment.updates().for_each(|update| self.receive(&update, time));
    }

    /// The pose to draw for `time`, if anything is known.
    fn show(&mut self, time: f64) -> Option<Pose>;
}

/// Chooses the moment of the owner's past to play.
///
/// `now` is the receiver's estimate of the owner's clock, less the link's least delay: the stamp
/// that a packet would bear if it arrived now without being held up.
pub trait Playback {
    /// Notes the arrival of the first packet stamped `sent`.
    fn arrived(&mut self, _sent: f64, _now: f64) {}

    /// Notes that a ping to the owner came back after this many seconds.
    fn round_trip(&mut self, _seconds: f64) {}

    /// Notes that the estimate has jumped, so that packets were not as late as they seemed.
    fn restart(&mut self) {}

    /// The moment to play.
    fn time(&mut self, now: f64) -> f64;
}

/// Plays a fixed number of seconds behind, or ahead if that is negative.
pub(in crate::motion) struct Behind(pub f64);

impl Playback for Behind {
    fn time(&mut self, now: f64) -> f64 {
        now - self.0
    }
}
