//! The sender's choice of how far to bend an interval of path, if at all.
//!
//! The nearest number is not always the best: the one on the other side of the truth may be
//! shorter, or leave halves that need no more. So both are tried, with all that would follow them.

use super::code::order_after;
use crate::motion::BitWriter;
use crate::motion::wire::nearest;

/// The error that is worth one bit, in squared steps.
const BIT: f64 = 0.22;

/// In an interval of more ticks than this, only the nearest number is tried. The work grows with
/// the square of the width, and the gain does not.
const WIDEST_SEARCHED: usize = 16;

/// The points of one channel between two that are settled, those two included.
#[derive(Clone, Copy)]
pub(super) struct Interval<'a> {
    /// How many steps each was short of the truth before the search.
    misses: &'a [f64],
    importance: &'a [f64],
    /// The error that is worth a bit.
    bit: f64,
    /// The bends that are being tried add up to one parabola: its ends, and its factor on i(n - i).
    ends: (f64, f64),
    bulge: f64,
}

impl<'a> Interval<'a> {
    /// `weight` is how much a squared step of this channel counts.
    pub fn new(misses: &'a [f64], importance: &'a [f64], weight: f64) -> Interval<'a> {
        Interval { misses, importance, bit: BIT / weight, ends: (0.0, 0.0), bulge: 0.0 }
    }

    /// The least that the inner points can cost, in error and bits, and the steps by which the
    /// middle one is then moved. One of two ticks is always bent.
    pub fn best_bend(&self, order: u32) -> (f64, Option<i64>) {
        let width = self.misses.len() - 1;
        if width < 2 {
            return (0.0, None);
        }
        let flag = if width > 2 { self.bit } else { 0.0 };
        let mut best = (width > 2).then(|| ((1..width).map(|i| self.error(i)).sum(), None));
        let miss = self.misses[width / 2] - self.added(width / 2);
        let near = nearest(miss);
        let other = near.saturating_add(if miss < near as f64 { -1 } else { 1 });
        for count in [near, other].into_iter().take(if width > WIDEST_SEARCHED { 1 } else { 2 }) {
            let own = self.bit * f64::from(BitWriter::signed_bits(count, order))
                + self.importance[width / 2] * (miss - count as f64) * (miss - count as f64);
            // Each half that has an inner point costs at least a bit.
            let least = own + self.bit * (width - 2).min(2) as f64;
            if best.is_some_and(|(cost, _)| cost <= least) {
                continue;
            }
            let halves = self.halves(count).map(|half| half.best_bend(order_after(count, 2)).0);
            let cost = own + halves[0] + halves[1];
            if best.is_none_or(|(best, _)| cost < best) {
                best = Some((cost, Some(count)));
            }
        }
        best.map_or((0.0, None), |(cost, count)| (flag + cost, count))
    }

    fn added(&self, index: usize) -> f64 {
        let (at, width) = (index as f64, (self.misses.len() - 1) as f64);
        self.ends.0 + (self.ends.1 - self.ends.0) * at / width + self.bulge * at * (width - at)
    }

    fn error(&self, index: usize) -> f64 {
        let miss = self.misses[index] - self.added(index);
        self.importance[index] * miss * miss
    }

    /// Its two halves, once the middle point has been moved by `count` steps.
    fn halves(&self, count: i64) -> [Interval<'a>; 2] {
        let (width, count) = (self.misses.len() - 1, count as f64);
        let middle = width / 2;
        let moved = self.added(middle) + count;
        let bulge = self.bulge + count / (middle * (width - middle)) as f64;
        let half = |from: usize, to: usize, ends| Interval {
            misses: &self.misses[from..=to],
            importance: &self.importance[from..=to],
            ends,
            bulge,
            ..*self
        };
        [half(0, middle, (self.ends.0, moved)), half(middle, width, (moved, self.ends.1))]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bend(misses: &[f64], importance: f64) -> Option<i64> {
        Interval::new(misses, &vec![importance; misses.len()], 1.0).best_bend(0).1
    }

    #[test]
    fn a_path_is_bent_only_if_its_error_is_worth_the_bits() {
        // A parabola of height 8 leaves 136 squared steps, and takes 9 bits and 2 for its halves.
        let arch = [0.0, 6.0, 8.0, 6.0, 0.0];
        assert_eq!([bend(&arch, 1.0), bend(&arch, 0.01)], [Some(8), None]);
    }

    #[test]
    fn a_number_that_is_nearly_as_near_wins_if_it_is_shorter() {
        // 0 takes two bits fewer than 1, which is worth 0.44. It costs 0.2 more here, and 0.6 there.
        assert_eq!([0.6, 0.8].map(|miss| bend(&[0.0, miss, 0.0], 1.0)), [Some(0), Some(1)]);
    }

    #[test]
    fn the_middle_gives_way_to_the_points_beside_it() {
        // 5 is nearer to the middle, and as short, but 4 puts both of the others right.
        assert_eq!(bend(&[0.0, 3.0, 4.55, 3.0, 0.0], 1.0), Some(4));
    }
}
