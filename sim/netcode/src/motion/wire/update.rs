//! An update: one entity's state at one moment, quantised and packed into bits.

use super::batch::{self, MAX_OLDER, Row};
use super::{BitReader, BitWriter, Malformed};
use crate::motion::pose::wrap;
use crate::motion::{Detail, Layout, Pose, Sending, Vec3, turn};

/// How many bits of the count of teleports are sent.
pub(in crate::motion) const EPOCH_BITS: u32 = 2;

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
    detail: Detail,
    /// The steps of position, velocity and acceleration.
    steps: [f64; 3],
    axes: usize,
    /// The bits of facing and head angle; 0 for one that is not sent.
    angle_bits: [u32; 2],
    /// The ticks between the older samples of a batch, if there is one, and ticks a second.
    spacing: Option<f64>,
    rate: f64,
}

/// The Exp-Golomb orders of the widths of position, velocity and acceleration.
const ORDERS: [u32; 3] = [4, 3, 2];

impl UpdateFormat {
    pub fn new(send: &Sending, detail: Detail, layout: &Layout) -> UpdateFormat {
        let (step, velocity_step) = (send.step(layout), send.velocity_step(layout));
        let steps_in_a_turn = (360.0 / send.angle_precision).clamp(2.0, 1e9) as u32;
        let bits = steps_in_a_turn.next_power_of_two().trailing_zeros();
        UpdateFormat {
            detail,
            steps: [step, velocity_step, velocity_step * 10.0],
            axes: layout.axes(),
            angle_bits: [layout.facing, layout.head].map(|is_sent| bits * u32::from(is_sent)),
            spacing: send.batch.map(|batch| f64::from(batch.spacing.max(1))),
            rate: layout.rate(),
        }
    }

    /// Writes `update`, and returns it as a receiver that has `previous` will read it. In a batch,
    /// the `older` poses follow it, newest first.
    pub fn write(
        &self,
        update: &Update,
        older: impl Iterator<Item = Pose>,
        previous: Option<&Update>,
        out: &mut BitWriter,
    ) -> Update {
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
        let newest = self.expand(&counts, update.time, previous);
        let Some(spacing) = self.spacing else { return newest };
        let mut rows = vec![counts.row()];
        for pose in older {
            rows.push(self.row_near(&pose, &rows[rows.len() - 1]));
        }
        out.unsigned(rows.len() as u64 - 1, 2);
        for channel in self.channels().filter(|_| rows.len() > 1) {
            batch::write_channel(&rows, channel, self.guess(&counts, channel, spacing), out);
        }
        self.sample(&rows, 0, spacing, &newest)
    }

    /// Reads the update for `time`, and first gives `take` any older ones, oldest first. `previous`
    /// is the newest one so far.
    pub fn read(
        &self,
        time: f64,
        previous: Option<&Update>,
        bits: &mut BitReader<'_>,
        mut take: impl FnMut(&Update),
    ) -> Result<Update, Malformed> {
        let mut counts = Counts { epoch: bits.bits(EPOCH_BITS)? as u8, ..Counts::default() };
        for (vector, order) in counts.vectors[..=self.detail as usize].iter_mut().zip(ORDERS) {
            bits.vector(&mut vector[..self.axes], order)?;
        }
        counts.angles = [bits.bits(self.angle_bits[0])?, bits.bits(self.angle_bits[1])?];
        let newest = self.expand(&counts, time, previous);
        let Some(spacing) = self.spacing else { return Ok(newest) };
        let older = Some(bits.unsigned(2)?).filter(|&older| older <= MAX_OLDER as u64);
        let mut rows = vec![counts.row(); 1 + older.ok_or(Malformed)? as usize];
        for channel in self.channels().filter(|_| older > Some(0)) {
            batch::read_channel(&mut rows, channel, self.guess(&counts, channel, spacing), bits)?;
        }
        (1..rows.len()).rev().for_each(|index| take(&self.sample(&rows, index, spacing, &newest)));
        Ok(self.sample(&rows, 0, spacing, &newest))
    }

    /// The channels of a row that are sent.
    fn channels(&self) -> impl Iterator<Item = usize> {
        (0..self.axes).chain((3..5).filter(|channel| self.angle_bits[channel - 3] > 0))
    }

    /// `pose` in whole steps, with each angle within half a turn of that in `near`.
    fn row_near(&self, pose: &Pose, near: &Row) -> Row {
        let mut row = *near;
        for (count, value) in row[..self.axes].iter_mut().zip(pose.position.to_array()) {
            *count = nearest(value / self.steps[0]);
        }
        for ((count, angle), bits) in
            row[3..].iter_mut().zip([pose.facing, pose.head]).zip(self.angle_bits)
        {
            let step = angle_step(bits);
            *count += nearest(turn(*count as f64 * step, angle) / step);
        }
        row
    }

    /// The change from the newest sample to the one before that the velocity, if sent, suggests.
    fn guess(&self, counts: &Counts, channel: usize, spacing: f64) -> i64 {
        let velocity = counts.vectors[1].get(channel).map_or(0.0, |&count| count as f64);
        nearest(-velocity * self.steps[1] * spacing / self.rate / self.steps[0])
    }

    /// The update for row `index` of a batch. A velocity that was not sent is the slope of the
    /// parabola through the three nearest rows, or for the newest, of the line to the one before.
    fn sample(&self, rows: &[Row], index: usize, spacing: f64, newest: &Update) -> Update {
        let at = |index: usize| {
            Vec3::from([0, 1, 2].map(|axis| rows[index][axis] as f64)) * self.steps[0]
        };
        let chord = |older: usize| (at(older - 1) - at(older)) * (self.rate / spacing);
        let is_sent = self.detail > Detail::Position;
        let velocity = match index {
            0 if is_sent || rows.len() == 1 => return *newest,
            0 => return Update { velocity: chord(1), ..*newest },
            _ if index + 1 < rows.len() => chord(index).lerp(chord(index + 1), 0.5),
            1 if is_sent => chord(1) * 2.0 - newest.velocity,
            1 => chord(1),
            _ => chord(index - 1).lerp(chord(index), 1.5),
        };
        let [facing, head] = [0, 1]
            .map(|which| wrap(rows[index][3 + which] as f64 * angle_step(self.angle_bits[which])));
        // Worked out from the tick, so that a sample that comes again has the very same time.
        let time = (nearest(newest.time * self.rate) as f64 - index as f64 * spacing) / self.rate;
        let pose = Pose { position: at(index), facing, head };
        Update { time, pose, velocity, acceleration: Vec3::ZERO, epoch: newest.epoch }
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

impl Counts {
    fn row(&self) -> Row {
        let ([x, y, z], [facing, head]) = (self.vectors[0], self.angles);
        [x, y, z, facing as i64, head as i64]
    }
}
