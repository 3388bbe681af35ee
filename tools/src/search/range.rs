//! The values that one setting may take. Inside the search each is a place from 0 to 1.

use waylay::kernel::Stream;

/// How many values a continuous range is cut into.
const FINE: usize = 1001;

/// The values that one setting may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    /// Any number between these, to a thousandth of the range.
    Linear(f64, f64),
    /// The same for two numbers above zero, where it is ratios that matter.
    Log(f64, f64),
    /// An index into this many values that are in order, so that neighbours are alike.
    Steps(usize),
    /// An index into this many values that are in no order.
    Choice(usize),
}

impl Range {
    /// How many values it has.
    pub fn count(&self) -> usize {
        match *self {
            Range::Linear(low, high) | Range::Log(low, high) => {
                if low == high {
                    1
                } else {
                    FINE
                }
            }
            Range::Steps(count) | Range::Choice(count) => count.max(1),
        }
    }

    /// The place of value number `index`.
    pub(super) fn nth(&self, index: usize) -> f64 {
        index.min(self.count() - 1) as f64 / self.gaps()
    }

    pub(super) fn value_at(&self, place: f64) -> f64 {
        match *self {
            Range::Linear(low, high) => low + (high - low) * place,
            Range::Log(low, high) => low * libm::pow(high / low, place),
            Range::Steps(_) | Range::Choice(_) => (place * self.gaps()).round(),
        }
    }

    pub(super) fn place_of(&self, value: f64) -> f64 {
        let place = match *self {
            Range::Linear(low, high) => (value - low) / (high - low),
            Range::Log(low, high) => libm::log(value / low) / libm::log(high / low),
            Range::Steps(_) | Range::Choice(_) => value / self.gaps(),
        };
        self.nth((place * self.gaps() + 0.500_001) as usize)
    }

    /// Another place, usually within `reach` of `place`.
    pub(super) fn near(&self, place: f64, reach: f64, stream: &mut Stream) -> f64 {
        let index = (place * self.gaps()).round();
        if let Range::Choice(_) = self {
            return self.nth(
                (index as usize + 1 + stream.below(self.gaps() as u32) as usize) % self.count(),
            );
        }
        let step = stream.normal() * reach * self.gaps();
        self.nth((index + step.abs().ceil().copysign(step)) as usize)
    }

    /// The square of how unlike two places are.
    pub(super) fn apart(&self, a: f64, b: f64) -> f64 {
        match self {
            Range::Choice(_) if a != b => 0.1,
            // Two or three steps are not a whole range apart in the way that two ends are.
            Range::Steps(count) if *count < 4 => 0.1 * (a - b).abs(),
            _ => (a - b) * (a - b),
        }
    }

    fn gaps(&self) -> f64 {
        (self.count() - 1).max(1) as f64
    }
}
