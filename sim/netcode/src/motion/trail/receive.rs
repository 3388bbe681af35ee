//! The observer's side of `trail`: reading pieces, and following them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::code::{MAX_REACH, Outline, PieceFormat, Place, Side};
use super::grain::Grain;
use super::piece::{Piece, Point, Shape, point_of, pose_of, position_of};
use crate::motion::pose::cubic;
use crate::motion::wire::EPOCH_BITS;
use crate::motion::{BitReader, Malformed, Pose, Smoother, Update, Vec3};

/// How many pieces are kept for others to be chained to, and how many wait for theirs.
const KEPT: usize = 8;

/// Reads one entity's entries.
#[derive(Default)]
pub(in crate::motion) struct PieceReader {
    bases: VecDeque<Arc<Piece>>,
    orphans: VecDeque<Orphan>,
}

/// The bits of a chained piece that overtook its base.
struct Orphan {
    last: i64,
    base: i64,
    bytes: Vec<u8>,
    skipped_bits: u32,
}

impl PieceReader {
    /// Reads the entry of a packet stamped `tick`, and passes on each piece that is now known.
    pub fn read(
        &mut self,
        format: &PieceFormat,
        tick: i64,
        bits: &mut BitReader<'_>,
        mut take: impl FnMut(&Arc<Piece>),
    ) -> Result<(), Malformed> {
        let mut next = if format.chain > 0 && bits.flag()? {
            self.read_chained(format, tick, bits)?
        } else {
            Some(read_keys(format, tick, bits, &mut take)?)
        };
        while let Some(piece) = next.take() {
            take(&piece);
            let heir = self.orphans.iter().position(|orphan| orphan.base == piece.last);
            if let Some(orphan) = heir.and_then(|heir| self.orphans.remove(heir)) {
                let mut bits = BitReader::new(&orphan.bytes);
                bits.bits(orphan.skipped_bits)?;
                next = Some(format.code(format.chained(orphan.last, &piece), &mut bits)?);
            }
            if format.chain > 0 {
                self.bases.truncate(KEPT - 1);
                self.bases.push_front(piece);
            }
        }
        Ok(())
    }

    fn read_chained(
        &mut self,
        format: &PieceFormat,
        last: i64,
        bits: &mut BitReader<'_>,
    ) -> Result<Option<Arc<Piece>>, Malformed> {
        let base = last - 1 - bits.unsigned(3)? as i64;
        if let Some(base) = self.bases.iter().find(|piece| piece.last == base) {
            return format.code(format.chained(last, base), bits).map(Some);
        }
        // The length of an entry does not depend on its base, so any base will do to get past it.
        let stand_in = Piece::new((base, 0), vec![[0.0; 5]], format.shape, &[], Vec3::ZERO);
        let start = bits.clone();
        format.code(format.chained(last, &stand_in), bits)?;
        let (bytes, skipped_bits) = start.up_to(bits);
        self.orphans.truncate(KEPT - 1);
        self.orphans.push_front(Orphan { last, base, bytes: bytes.to_vec(), skipped_bits });
        Ok(None)
    }
}

/// Reads pieces that stand alone. Returns the newest, and passes on those before teleports.
fn read_keys(
    format: &PieceFormat,
    tick: i64,
    bits: &mut BitReader<'_>,
    take: &mut impl FnMut(&Arc<Piece>),
) -> Result<Arc<Piece>, Malformed> {
    let read_key = |back: usize, bits: &mut BitReader<'_>| {
        let epoch = bits.bits(EPOCH_BITS)? as u8;
        let span = if format.reach > 0 { bits.unsigned(2)? } else { 0 };
        if span > (format.reach - back) as u64 {
            return Err(Malformed);
        }
        let (last, span) = (tick - back as i64, span as usize);
        format.code(Outline { last, span, epoch, base: None, has_forecast: back == 0 }, bits)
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

impl Side for BitReader<'_> {
    fn grain(&mut self, has_knots: bool) -> Result<Grain, Malformed> {
        Grain::read(has_knots, self)
    }

    fn anchor(&mut self, counts: &mut [i64], _step: f64) -> Result<(), Malformed> {
        self.vector(counts, 4)
    }

    fn order(&mut self, _index: usize, _guess: &Point, _step: f64) -> Result<u32, Malformed> {
        match self.unsigned(1)? {
            half @ 0..8 => Ok(2 * half as u32),
            _ => Err(Malformed),
        }
    }

    #[inline]
    fn correction(
        &mut self,
        _: Place,
        _guess: f64,
        _step: f64,
        order: u32,
    ) -> Result<i64, Malformed> {
        self.signed(order)
    }

    fn splits(
        &mut self,
        _: usize,
        _from: usize,
        _: &[Point],
        _step: f64,
    ) -> Result<bool, Malformed> {
        self.flag()
    }
}

/// Shows each tick from the oldest piece that has a point for it, since later ones repeat it more
/// coarsely, or else from the forecast of the piece before it.
pub(super) struct Follower {
    shape: Shape,
    is_curved: bool,
    /// In order of their last ticks.
    pieces: VecDeque<Arc<Piece>>,
}

impl Follower {
    pub fn new(shape: Shape, is_curved: bool) -> Follower {
        Follower { shape, is_curved, pieces: VecDeque::new() }
    }

    /// Drops the pieces that no frame from `tick` on is shown from.
    #[inline]
    fn advance(&mut self, tick: i64) {
        while self.pieces.get(1).is_some_and(|next| next.last < tick - 1) {
            self.pieces.pop_front();
        }
    }

    /// The point to show for `tick`, and its epoch.
    #[inline]
    fn point(&self, tick: i64) -> Option<(Point, u8)> {
        let place = self.pieces.iter().take_while(|piece| piece.last < tick).count();
        let before = place.checked_sub(1).map(|place| &self.pieces[place]);
        Some(match (before, self.pieces.get(place)) {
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

impl Smoother for Follower {
    fn receive(&mut self, update: &Update, time: f64) {
        let (tick, _) = self.split(update.time + 0.5 / self.shape.rate);
        let (points, trend) =
            (vec![point_of(&update.pose)], update.velocity * (1.0 / self.shape.rate));
        let piece = Piece::new((tick, update.epoch), points, self.shape, &[], trend);
        self.receive_piece(&piece, time);
    }

    fn receive_piece(&mut self, piece: &Arc<Piece>, time: f64) {
        if let Err(place) = self.pieces.binary_search_by_key(&piece.last, |other| other.last) {
            self.pieces.insert(place, piece.clone());
        }
        if self.pieces.len() > 40 * MAX_REACH {
            self.pieces.pop_front();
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
