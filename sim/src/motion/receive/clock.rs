//! The receiver's estimate of the owner's clock, from nothing but stamps and arrival times.
//!
//! A packet's transit is its arrival on the local clock less its stamp: the clocks' difference
//! plus the link's delay. The least transit is the one part that jitter does not touch, so that is
//! what is tracked. A wobble of one millisecond shows as an error of 6% of a frame's movement, so
//! the estimate holds still unless the evidence is clear.

use std::collections::VecDeque;

use crate::kernel::Time;

/// For this long after a start, the estimate follows the least transit exactly.
const SETTLING: f64 = 1.5;
/// After that, it moves only to stay within a third of the buffer of it, and within these bounds.
const PLAY: (f64, f64) = (0.012, 0.045);
/// The share of real time by which the clock is run fast or slow to correct it.
const SLEW: f64 = 0.05;
/// An error beyond this is corrected in one jump.
const JUMP: f64 = 0.06;
/// Packets that are all later than that, for this long and at least this many, mean a lasting change.
const LASTING: (f64, u32) = (1.5, 3);
/// The least transit is kept for each block of this many seconds.
const BLOCK: f64 = 4.0;
/// How many blocks give the drift, and how many of the newest give the least transit.
const BLOCKS: (usize, f64) = (16, 8.0);

#[derive(Default)]
pub(super) struct Clock {
    /// The last local time seen, in seconds. `None` before the first packet.
    now: Option<f64>,
    /// How far the local clock has been set back, in all.
    set_back: f64,
    /// The transit in use, and the one that it is being slewed to.
    offset: f64,
    goal: f64,
    /// The change of transit per second.
    drift: f64,
    started: f64,

    blocks: VecDeque<Block>,
    /// The fastest packet of an unbroken run of late ones, and how many there have been.
    late: Option<(Block, u32)>,
}

/// The fastest packet since some moment.
#[derive(Clone, Copy)]
struct Block {
    opened: f64,
    arrival: f64,
    transit: f64,
}

impl Block {
    fn take(&mut self, packet: Block) {
        if packet.transit < self.transit {
            *self = Block { opened: self.opened, ..packet };
        }
    }
}

impl Clock {
    /// The owner's time at local time `now`, less the least delay.
    #[inline]
    pub fn read(&mut self, now: Time) -> Option<f64> {
        let last = self.now?;
        let now = now.as_secs_f64() + self.set_back;
        self.set_back += (last - now).max(0.0);
        let passed = (now - last).max(0.0);
        let slew = (self.goal - self.offset).min(SLEW * passed).max(-SLEW * passed);
        self.goal += self.drift * passed;
        self.offset += self.drift * passed + slew;
        self.now = Some(now.max(last));
        Some(now.max(last) - self.offset)
    }

    /// Learns from a packet stamped `sent`, and says whether the estimate jumped. The longer the
    /// `buffer`, the more change in the link it can ride out.
    pub fn observe(&mut self, sent: f64, now: Time, buffer: f64) -> bool {
        let is_first = self.read(now).is_none();
        let now = *self.now.get_or_insert(now.as_secs_f64());
        let packet = Block { opened: now, arrival: now, transit: now - sent };
        let lasting = self.lasting_change(packet);
        let fastest = lasting.unwrap_or(packet);
        let error = fastest.transit - self.offset;
        let is_stale = self.least_transit(now).is_infinite();
        let jumps = is_first || error < -JUMP || lasting.is_some() || (is_stale && error > JUMP);
        if jumps {
            *self =
                Clock { now: self.now, set_back: self.set_back, started: now, ..Clock::default() };

            self.blocks.push_back(Block { transit: fastest.transit, ..packet });
        }
        self.record(packet);
        // After the local clock has leapt, every block may be too old to count.
        let least = self.least_transit(now);
        let least = if least.is_finite() { least } else { packet.transit };
        if now - self.started < SETTLING {
            (self.offset, self.goal) = (least, least);
        } else {
            let play = (buffer / 3.0).clamp(PLAY.0, PLAY.1);
            self.goal = self.goal.min(least + play).max(least - play);
        }
        jumps
    }

    /// The fastest packet of a run of late ones, once it is too long to be a passing queue.
    fn lasting_change(&mut self, packet: Block) -> Option<Block> {
        if packet.transit < self.goal + JUMP {
            self.late = None;
            return None;
        }
        let (fastest, count) = self.late.get_or_insert((packet, 0));
        fastest.take(packet);
        *count += 1;
        let is_lasting = packet.arrival - fastest.opened >= LASTING.0 && *count >= LASTING.1;
        self.late.take_if(|_| is_lasting).map(|(fastest, _)| fastest)
    }

    fn record(&mut self, packet: Block) {
        match self.blocks.back_mut() {
            Some(block) if packet.arrival - block.opened < BLOCK => block.take(packet),
            _ => {
                self.blocks.drain(..self.blocks.len().saturating_sub(BLOCKS.0));
                self.drift = self.steady_drift().unwrap_or(0.0);
                self.blocks.push_back(packet);
            }
        }
    }

    fn least_transit(&self, now: f64) -> f64 {
        let since = now - BLOCK * BLOCKS.1;
        let recent = self.blocks.iter().rev().take_while(|block| block.arrival >= since);
        let transits = recent.map(|block| block.transit + self.drift * (now - block.arrival));
        transits.fold(f64::INFINITY, f64::min)
    }

    /// The median slope between pairs of blocks, if nearly all pairs agree on its sign.
    fn steady_drift(&self) -> Option<f64> {
        if self.blocks.len() < 7 {
            return None;
        }
        let pairs = self.blocks.iter().enumerate().flat_map(|(index, late)| {
            self.blocks.iter().take(index).map(move |early| (early, late))
        });
        let mut slopes: Vec<f64> = pairs
            .filter(|(early, late)| late.arrival > early.arrival)
            .map(|(early, late)| (late.transit - early.transit) / (late.arrival - early.arrival))
            .collect();
        let middle = slopes.len() / 2;
        slopes.get(middle)?;
        let median = *slopes.select_nth_unstable_by(middle, f64::total_cmp).1;
        let against = slopes.iter().filter(|&&slope| slope * median <= 0.0).count();
        (against * 22 < slopes.len()).then_some(median.clamp(-SLEW, SLEW))
    }
}
