//! The recent poses of an entity, and which of them go into a batch.

use std::collections::VecDeque;

use crate::motion::wire::MAX_OLDER;
use crate::motion::{Batch, Pose, Sample};

pub(super) struct History {
    spacing: usize,
    repeats: usize,
    /// The most older samples that are of use: back to the one before the moment being played.
    most: usize,
    /// Since the last teleport, newest first.
    poses: VecDeque<Pose>,
    /// The ticks of the last few packets, newest first.
    sent: VecDeque<i64>,
}

impl History {
    /// For a receiver that plays `buffer` ticks behind.
    pub fn new(batch: Batch, buffer: f64) -> History {
        let spacing = batch.spacing.max(1) as usize;
        History {
            spacing,
            repeats: batch.repeats as usize,
            most: ((buffer / spacing as f64 - 1e-6).ceil() as usize).min(MAX_OLDER),
            poses: VecDeque::new(),
            sent: VecDeque::new(),
        }
    }

    pub fn observe(&mut self, sample: &Sample) {
        self.poses.truncate(if sample.teleported { 0 } else { self.most * self.spacing });
        self.poses.push_front(sample.pose);
    }

    /// The older poses for the packet of `tick`, newest first.
    pub fn batch(&mut self, tick: i64) -> impl Iterator<Item = Pose> {
        let uncovered =
            self.sent.get(self.repeats).map_or(usize::MAX, |sent| (tick - sent) as usize);
        self.sent.truncate(self.repeats);
        self.sent.push_front(tick);
        self.poses.iter().take(uncovered).step_by(self.spacing).skip(1).copied()
    }
}
