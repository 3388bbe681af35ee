//! An update: one entity's state at one moment, quantised and packed into bits.

use serde::{Deserialize, Serialize};

use super::{BitReader, BitWriter, Malformed};
use crate::motion::pose::wrap;
use crate::motion::{Layout, Pose, Strategy, Vec3};

/// How many bits of the count of teleports are sent.
pub(in crate::motion) const EPOCH_BITS: u32 = 2;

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

/// One entity's state at one moment, as a receiver knows it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Update {
    /// When it was true, in seconds on the owner's clock.
    pub time: f64,
    /// The pose.
    pub pose: Pose,
    /// In units a second.
    pub velocity: Vec3,
    /// In units a second squared; zero unless it is sent.
    pub acceleration: Vec3,
    /// The low bits of a count of teleports. Updates that differ in it must not be joined.
    pub epoch: u8,
}

/// The whole number nearest to `value`.
///
/// A tie between decimals goes up however the division that led to it was rounded, so that the
/// same motion in another unit gives the same bits.
#[inline]
pub(in crate::motion) fn nearest(value: f64) -> i64 {
    let raised = value + 0.500_001;
    (raised as i64).saturating_sub(i64::from(raised < 0.0))
}

/// The fields of an update and their steps.
#[derive(Clone, Copy, Debug)]
pub(in crate::motion) struct UpdateFormat {
    pub detail: Detail,
    /// The steps of position, velocity and acceleration.
    pub steps: [f64; 3],
    axes: usize,
    /// The bits of facing and head angle; 0 for one that is not sent.
    angle_bits: [u32; 2],
}

/// The Exp-Golomb orders of the widths of position, velocity and acceleration.
const ORDERS: [u32; 3] = [4, 3, 2];

impl UpdateFormat {
    pub fn new(strategy: &Strategy, layout: &Layout) -> UpdateFormat {
        let step = strategy.precision(layout);
        let velocity_step = strategy.velocity_precision(layout);
        let steps_in_a_turn = (360.0 / strategy.send.angle_precision).clamp(2.0, 1e9) as u32;
        let bits = steps_in_a_turn.next_power_of_two().trailing_zeros();
        UpdateFormat {
            detail: strategy.detail(),
            steps: [step, velocity_step, velocity_step * 10.0],
            axes: layout.axes(),
            angle_bits: [layout.facing, layout.head].map(|is_sent| bits * u32::from(is_sent)),
        }
    }

    /// Writes `update`, and returns it as a receiver that has `previous` will read it.
    pub fn write(&self, update: &Update, previous: Option<&Update>, out: &mut BitWriter) -> Update {
        let mut counts = Counts { epoch: update.epoch % (1 << EPOCH_BITS), ..Counts::default() };
        out.bits(counts.epoch.into(), EPOCH_BITS);
        let vectors = [update.pose.position, update.velocity, update.acceleration];
        for field in 0..=self.detail as usize {
            let counts = &mut counts.vectors[field][..self.axes];
            for (count, value) in counts.iter_mut().zip(vectors[field].to_array()) {
                *count = nearest(value / self.steps[field]);
            }
            out.vector(counts, ORDERS[field]);
        }
        for (which, angle) in [update.pose.facing, update.pose.head].into_iter().enumerate() {
            let bits = self.angle_bits[which];
            counts.angles[which] = nearest(wrap(angle) / angle_step(bits)) as u64 % (1 << bits);
            out.bits(counts.angles[which], bits);
        }
        self.expand(&counts, update.time, previous)
    }

    /// Reads the update for `time`. `previous` is the newest one so far.
    pub fn read(
        &self,
        time: f64,
        previous: Option<&Update>,
        bits: &mut BitReader<'_>,
    ) -> Result<Update, Malformed> {
        let mut counts = Counts { epoch: bits.bits(EPOCH_BITS)? as u8, ..Counts::default() };
        for (vector, order) in counts.vectors[..=self.detail as usize].iter_mut().zip(ORDERS) {
            bits.vector(&mut vector[..self.axes], order)?;
        }
        counts.angles = [bits.bits(self.angle_bits[0])?, bits.bits(self.angle_bits[1])?];
        Ok(self.expand(&counts, time, previous))
    }

    #[inline]
    fn expand(&self, counts: &Counts, time: f64, previous: Option<&Update>) -> Update {
        let vector = |field: usize| {
            Vec3::from(counts.vectors[field].map(|count| count as f64)) * self.steps[field]
        };
        let angle = |which: usize| counts.angles[which] as f64 * angle_step(self.angle_bits[which]);
        let pose = Pose { position: vector(0), facing: angle(0), head: angle(1) };
        let joined = |other: &&Update| other.epoch == counts.epoch && other.time != time;
        let velocity = match previous.filter(joined) {
            Some(other) if self.detail == Detail::Position => {
                (pose.position - other.pose.position) * (1.0 / (time - other.time))
            }
            _ => vector(1),
        };
        Update { time, pose, velocity, acceleration: vector(2), epoch: counts.epoch }
    }
}

fn angle_step(bits: u32) -> f64 {
    360.0 / f64::from(1u32 << bits)
}

/// An update in whole steps.
#[derive(Default)]
struct Counts {
    epoch: u8,
    vectors: [[i64; 3]; 3],
    angles: [u64; 2],
}
