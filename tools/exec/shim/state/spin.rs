//! Telling a busy-wait from work, so that a thread which never sleeps still lets time pass.

use super::clock::MICROSECOND;

/// What a thread may do for nothing between two real waits.
const FREE: u32 = 1000;

/// The longest that one call of a busy-wait takes, in microseconds.
const LONGEST: u32 = 250;

/// A call that changes nothing, by what it counts for. Work reads the clock far more often than it
/// polls in vain.
#[derive(Clone, Copy)]
pub enum Fruitless {
    ClockRead = 1,
    Poll = 10,
}

#[derive(Default)]
pub struct Spin {
    /// What it has done since it last really waited.
    spent: u32,
    /// What it has done from the same few places, and with no other call between.
    repeats: u32,
    /// The depths of the stack at those places, the latest first.
    depths: [usize; 8],
}

impl Spin {
    /// Notes a call from this depth of the stack. Returns how long it takes, if any time.
    pub fn cost(&mut self, call: Fruitless, depth: usize) -> Option<i64> {
        self.spent = self.spent.saturating_add(call as u32);
        if self.spent <= FREE {
            return None;
        }
        if !self.depths.contains(&depth) {
            self.depths.rotate_right(1);
            (self.depths[0], self.repeats) = (depth, 0);
        }
        self.repeats = self.repeats.saturating_add(call as u32);
        Some(i64::from((1 + self.repeats / 16).min(LONGEST)) * MICROSECOND)
    }

    /// It has made a call that did something.
    pub fn has_worked(&mut self) {
        self.repeats = 0;
    }

    /// Time has passed while it waited for something.
    pub fn has_waited(&mut self) {
        (self.spent, self.repeats) = (0, 0);
    }
}
