//! Turns an entity's samples into updates, working out the rates of change that the game left out.

use super::history::History;
use crate::motion::pose::steady;
use crate::motion::wire::UpdateFormat;
use crate::motion::{BitWriter, Detail, Layout, Sample, Sending, Update, Vec3};

/// Enough ticks for three of the longest window.
const KEPT: usize = 16;

/// Writes one entity's ordinary updates for a [`Policy`](super::Policy).
pub struct Reporter {
    format: UpdateFormat,
    rate: f64,
    window: usize,
    tick: i64,
    sample: Sample,
    epoch: u8,
    /// Ticks observed since the last teleport, and the last few positions and velocities.
    seen: usize,
    positions: [Vec3; KEPT],
    velocities: [Vec3; KEPT],
    sent: Option<Update>,
    /// If updates go in batches.
    history: Option<Box<History>>,
}

impl Reporter {
    /// For a receiver that plays `buffer` seconds behind.
    pub(in crate::motion) fn with_format(
        send: &Sending,
        detail: Detail,
        buffer: f64,
        layout: &Layout,
    ) -> Reporter {
        Reporter {
            history: send.batch.map(|batch| History::new(batch, buffer * layout.rate()).into()),
            format: UpdateFormat::new(send, detail, layout),
            rate: layout.rate(),
            window: (send.window as usize).clamp(1, KEPT / 3),
            tick: 0,
            sample: Sample::default(),
            epoch: 0,
            seen: 0,
            positions: [Vec3::ZERO; KEPT],
            velocities: [Vec3::ZERO; KEPT],
            sent: None,
        }
    }

    /// Takes the entity's state on `tick`.
    #[inline]
    pub fn observe(&mut self, tick: i64, sample: &Sample) {
        if sample.teleported {
            self.epoch = self.epoch.wrapping_add(1);
            self.seen = 0;
        }
        self.positions[self.seen % KEPT] = sample.pose.position;
        self.velocities[self.seen % KEPT] = sample.velocity.unwrap_or_default();
        self.seen += 1;
        if let Some(history) = &mut self.history {
            history.observe(sample);
        }
        (self.tick, self.sample) = (tick, *sample);
    }

    /// The last sample.
    pub fn sample(&self) -> &Sample {
        &self.sample
    }

    /// The tick of the last sample.
    pub fn tick(&self) -> i64 {
        self.tick
    }

    /// The time of the last sample, in seconds on the clock that updates carry.
    pub fn time(&self) -> f64 {
        self.tick as f64 / self.rate
    }

    /// The last update written, as receivers read it.
    pub fn sent(&self) -> Option<&Update> {
        self.sent.as_ref()
    }

    /// Writes an update for the last sample.
    pub fn write(&mut self, out: &mut BitWriter) {
        let (velocity, acceleration) = self.rates_of_change();
        let Reporter { sample: Sample { pose, .. }, epoch, .. } = *self;
        let update = Update { time: self.time(), pose, velocity, acceleration, epoch };
        let older = self.history.iter_mut().flat_map(|history| history.batch(self.tick));
        self.sent = Some(self.format.write(&update, older, self.sent.as_ref(), out));
    }

    fn rates_of_change(&self) -> (Vec3, Vec3) {
        let newest = self.seen.saturating_sub(1);
        let window = self.window.min(newest / 3).max(1);
        let back =
            |ring: &[Vec3; KEPT], windows| ring[newest.saturating_sub(windows * window) % KEPT];
        let per_second = self.rate / window as f64;
        let [v0, v1, v2] = [0, 1, 2].map(|i| match self.sample.velocity {
            Some(_) => back(&self.velocities, i),
            None => (back(&self.positions, i) - back(&self.positions, i + 1)) * per_second,
        });
        let (last, before) = (v0 - v1, v1 - v2);
        let change =
            Vec3::new(steady(last.x, before.x), steady(last.y, before.y), steady(last.z, before.z));
        // A difference of positions is the velocity of half a window ago.
        (self.sample.velocity.unwrap_or(v0 + change * 0.5), change * per_second)
    }
}
