//! The observer's side of `trail`: reading segments, and following them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::code::{Coder, Extent, MAX_REACH, SegmentFormat, Target};
use super::resolution::{Coded, Resolution};
use super::segment::{KnotLayout, Point, Segment, point_of, pose_of, position_of};
use crate::motion::pose::cubic;
use crate::motion::wire::EPOCH_BITS;
use crate::motion::{BitReader, Malformed, Pose, Smoother, Update, Vec3};

/// How many segments are kept for others to be chained to, and how many wait for theirs.
const KEPT: usize = 8;

/// Reads one entity's entries.
#[derive(Default)]
pub(in crate::motion) struct SegmentReader {
    bases: VecDeque<Arc<Segment>>,
    orphans: VecDeque<Orphan>,
}

/// The bits of a chained segment that overtook its base.
struct Orphan {
    last: i64,
    base: i64,
    bytes: Vec<u8>,
    skipped_bits: u32,
}

impl SegmentReader {
    /// Reads the entry of a packet stamped `tick`, and passes on each segment that is now known.
    pub fn read(
        &mut self,
        format: &SegmentFormat,
        tick: i64,
        bits: &mut BitReader<'_>,
        mut take: impl FnMut(&Arc<Segment>),
    ) -> Coded<()> {
        let mut next = if format.chain > 0 && bits.flag()? {
            self.read_chained(format, tick, bits)?
        } else {
            Some(read_keys(format, tick, bits, &mut take)?)
        };
        while let Some(segment) = next.take() {
            take(&segment);
            let waiting = self.orphans.iter().position(|orphan| orphan.base == segment.last);
            if let Some(orphan) = waiting.and_then(|waiting| self.orphans.remove(waiting)) {
                let mut bits = BitReader::new(&orphan.bytes);
                bits.bits(orphan.skipped_bits)?;
                next = Some(format.code(format.chained(orphan.last, &segment), &mut bits)?);
            }
            if format.chain > 0 {
                self.bases.truncate(KEPT - 1);
                self.bases.push_front(segment);
            }
        }
        Ok(())
    }

    fn read_chained(
        &mut self,
        format: &SegmentFormat,
        last: i64,
        bits: &mut BitReader<'_>,
    ) -> Coded<Option<Arc<Segment>>> {
        let base = last - 1 - bits.unsigned(3)? as i64;
        if let Some(base) = self.bases.iter().find(|segment| segment.last == base) {
            return format.code(format.chained(last, base), bits).map(Some);
        }
        // The length of an entry does not depend on its base, so any base will do to get past it.
        let dummy = Segment::new((base, 0), vec![[0.0; 5]], format.shape, &[], Vec3::ZERO);
        let start = bits.clone();
        format.code(format.chained(last, &dummy), bits)?;
        let (bytes, skipped_bits) = start.up_to(bits);
        self.orphans.truncate(KEPT - 1);
        self.orphans.push_front(Orphan { last, base, bytes: bytes.to_vec(), skipped_bits });
        Ok(None)
    }
}

/// Reads segments that stand alone. Returns the newest, and passes on those before teleports.
fn read_keys(
    format: &SegmentFormat,
    tick: i64,
    bits: &mut BitReader<'_>,
    take: &mut impl FnMut(&Arc<Segment>),
) -> Coded<Arc<Segment>> {
    let read_key = |back: usize, bits: &mut BitReader<'_>| {
        let epoch = bits.bits(EPOCH_BITS)? as u8;
        let span = if format.reach > 0 { bits.unsigned(2)? } else { 0 };
        if span > (format.reach - back) as u64 {
            return Err(Malformed);
        }
        let (last, span) = (tick - back as i64, span as usize);
        format.code(Extent { last, span, epoch, base: None, has_forecast: back == 0 }, bits)
    };
    let newest = read_key(0, bits)?;
    let mut back = newest.points.len();
    while back <= format.reach && bits.flag()? {
        let older = read_key(back, bits)?;
        back += older.points.len();
        take(&older);
    }
    Ok(newest)
}

impl Coder for BitReader<'_> {
    fn resolution(&mut self, has_knots: bool) -> Coded<Resolution> {
        Resolution::read(has_knots, self)
    }

    fn anchor(&mut self, counts: &mut [i64], _step: f64) -> Coded<()> {
        self.vector(counts, 4)
    }

    fn order(&mut self, _index: usize, _guess: &Point, _step: f64) -> Coded<u32> {
        match self.unsigned(1)? {
            half @ 0..8 => Ok(2 * half as u32),
            _ => Err(Malformed),
        }
    }

    #[inline]
    fn correction(&mut self, _: Target, _: f64, _: f64, order: u32) -> Coded<i64> {
        self.signed(order)
    }

    fn bend(
        &mut self,
        _: usize,
        _: usize,
        path: &[Point],
        _: f64,
        order: u32,
    ) -> Coded<Option<i64>> {
        (path.len() == 3 || self.flag()?).then(|| self.signed(order)).transpose()
    }
}

/// Shows each tick from the oldest segment that has a point for it, since later ones repeat it more
/// coarsely, or else from the forecast of the segment before it.
pub(in crate::motion) struct SegmentBuffer {
    shape: KnotLayout,
    is_curved: bool,
    /// In order of their last ticks.
    segments: VecDeque<Arc<Segment>>,
}

impl SegmentBuffer {
    pub fn new(shape: KnotLayout, is_curved: bool) -> SegmentBuffer {
        SegmentBuffer { shape, is_curved, segments: VecDeque::new() }
    }

    /// Drops the segments that no frame from `tick` on is shown from.
    #[inline]
    fn advance(&mut self, tick: i64) {
        while self.segments.get(1).is_some_and(|next| next.last < tick - 1) {
            self.segments.pop_front();
        }
    }

    /// The point to show for `tick`, and its epoch.
    #[inline]
    fn point(&self, tick: i64) -> Option<(Point, u8)> {
        let place = self.segments.iter().take_while(|segment| segment.last < tick).count();
        let before = place.checked_sub(1).map(|place| &self.segments[place]);
        Some(match (before, self.segments.get(place)) {
            (Some(before), Some(next)) if tick < next.first() && before.epoch == next.epoch => {
                (before.bridge(next, tick), next.epoch)
            }
            (Some(before), next) if next.is_none_or(|next| tick < next.first()) => {
                (before.point(tick), before.epoch)
            }
            (_, next) => (next?.point(tick), next?.epoch),
        })
    }

    /// The tick at or before `time`, and how far `time` is towards the next.
    #[inline]
    fn split(&self, time: f64) -> (i64, f64) {
        let ticks = time * self.shape.rate;
        let tick = ticks as i64 - i64::from(ticks < 0.0);
        (tick, ticks - tick as f64)
    }
}

impl Smoother for SegmentBuffer {
    fn receive(&mut self, update: &Update, time: f64) {
        let (tick, _) = self.split(update.time + 0.5 / self.shape.rate);
        let (points, trend) =
            (vec![point_of(&update.pose)], update.velocity * (1.0 / self.shape.rate));
        let segment = Segment::new((tick, update.epoch), points, self.shape, &[], trend);
        self.receive_segment(&segment, time);
    }

    fn receive_segment(&mut self, segment: &Arc<Segment>, time: f64) {
        if let Err(place) = self.segments.binary_search_by_key(&segment.last, |other| other.last) {
            self.segments.insert(place, segment.clone());
        }
        if self.segments.len() > 40 * MAX_REACH {
            self.segments.pop_front();
        }
        self.advance(self.split(time).0);
    }

    fn show(&mut self, time: f64) -> Option<Pose> {
        let (tick, share) = self.split(time);
        self.advance(tick);
        let ((from, epoch), (to, next_epoch)) = (self.point(tick)?, self.point(tick + 1)?);
        if epoch != next_epoch {
            return Some(pose_of(&from));
        }
        let mut pose = pose_of(&from).lerp(&pose_of(&to), share);
        if self.is_curved
            && let (Some(before), Some(after)) = (self.point(tick - 1), self.point(tick + 2))
            && [before.1, after.1] == [epoch; 2]
        {
            let [before, from, to, after] = [&before.0, &from, &to, &after.0].map(position_of);
            pose.position = cubic((from, (to - before) * 0.5), (to, (after - from) * 0.5), share);
        }
        Some(pose)
    }
}
