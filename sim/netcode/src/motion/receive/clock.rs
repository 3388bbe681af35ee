//! The receiver's estimate of the owner's clock, from nothing but stamps and arrival times.
//!
//! A packet's transit is its arrival on the local clock less its stamp: the clocks' difference
//! plus the link's delay. The least transit is the one part that jitter does not touch, so that is
//! what is tracked. A wobble of one millisecond shows as an error of 6% of a frame's movement, so
//! the estimate holds still unless the evidence is clear.

use waylay_core::kernel::Time;

/// For this long after a start, the estimate follows the least transit exactly.
pub(in crate::motion) const SETTLING: f64 = 1.5;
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
pub(crate) struct Clock {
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
    blocks: Vec<Block>,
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

    /// Whether it is recent enough to count towards the least transit.
    fn counts_at(&self, now: f64) -> bool {
        self.arrival >= now - BLOCK * BLOCKS.1
    }
}

impl Clock {
    /// The owner's time at local time `now`, less the least delay.
    #[inline]
    pub fn read(&mut self, now: Time) -> Option<f64> {
        let last = self.now?;
        let now = now.as_secs_f64() + self.set_back;
        if now < last {
            self.set_back += last - now;
            return Some(last - self.offset);
        }
        if self.goal != self.offset || self.drift != 0.0 {
            let passed = now - last;
            let slew = (self.goal - self.offset).min(SLEW * passed).max(-SLEW * passed);
            self.goal += self.drift * passed;
            self.offset += self.drift * passed + slew;
        }
        self.now = Some(now);
        Some(now - self.offset)
    }

    /// Learns from a packet stamped `sent` that came at `now`, which has just been
    /// [`read`](Clock::read). Returns the new reading, and whether the estimate jumped. The longer
    /// the `buffer`, the more change in the link it can ride out.
    pub fn observe(&mut self, sent: f64, now: Time, buffer: f64) -> (f64, bool) {
        let is_first = self.now.is_none();
        let now = *self.now.get_or_insert_with(|| now.as_secs_f64());
        let packet = Block { opened: now, arrival: now, transit: now - sent };
        let lasting = self.lasting_change(packet);
        let fastest = lasting.unwrap_or(packet);
        let error = fastest.transit - self.offset;
        let is_stale = self.blocks.last().is_none_or(|newest| !newest.counts_at(now));
        let jumps = is_first || error < -JUMP || lasting.is_some() || (is_stale && error > JUMP);
        if jumps {
            *self =
                Clock { now: self.now, set_back: self.set_back, started: now, ..Clock::default() };
            self.blocks.push(Block { transit: fastest.transit, ..packet });
        }
        self.record(packet);
        // After the local clock has leapt, every block may be too old to count.
        let least = self.least_transit(now).unwrap_or(packet.transit);
        if now - self.started < SETTLING {
            (self.offset, self.goal) = (least, least);
        } else {
            let play = (buffer / 3.0).clamp(PLAY.0, PLAY.1);
            self.goal = self.goal.min(least + play).max(least - play);
        }
        (now - self.offset, jumps)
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
        match self.blocks.last_mut() {
            Some(block) if packet.arrival - block.opened < BLOCK => block.take(packet),
            _ => {
                self.blocks.drain(..self.blocks.len().saturating_sub(BLOCKS.0));
                self.drift = self.steady_drift().unwrap_or(0.0);
                self.blocks.push(packet);
            }
        }
    }

    fn least_transit(&self, now: f64) -> Option<f64> {
        let recent = self.blocks.iter().rev().take_while(|block| block.counts_at(now));
        let transits = recent.map(|block| block.transit + self.drift * (now - block.arrival));
        transits.reduce(|least, transit| if transit < least { transit } else { least })
    }

    /// The median slope between pairs of blocks, if nearly all pairs agree on its sign.
    fn steady_drift(&self) -> Option<f64> {
        if self.blocks.len() < 7 {
            return None;
        }
        let pairs = self.blocks.iter().enumerate().flat_map(|(index, late)| {
            let earlier = self.blocks[..index].iter().filter(|early| late.arrival > early.arrival);
            earlier.map(|early| (late.transit - early.transit, late.arrival - early.arrival))
        });
        let (mut count, mut rising, mut falling) = (0, 0, 0);
        pairs.clone().for_each(|(change, _)| {
            count += 1;
            rising += usize::from(change > 0.0);
            falling += usize::from(change < 0.0);
        });
        let against = count - rising.max(falling);
        (against * 22 < count).then(|| {
            let mut slopes: Vec<f64> = pairs.map(|(change, seconds)| change / seconds).collect();
            slopes.select_nth_unstable_by(count / 2, f64::total_cmp).1.clamp(-SLEW, SLEW)
        })
    }
}
