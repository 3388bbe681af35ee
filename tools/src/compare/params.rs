//! Lets one function both declare a strategy's ranges and build it from a point in them.

use waylay::kernel::Time;

use crate::search::Range;

/// Each call declares a range and a start in it, and returns the value for the point in hand.
#[derive(Default)]
pub(super) struct Params<'a> {
    /// Empty, to get the starting values.
    point: &'a [f64],
    pub ranges: Vec<Range>,
    pub start: Vec<f64>,
}

impl<'a> Params<'a> {
    pub fn at(point: &'a [f64]) -> Params<'a> {
        Params { point, ..Params::default() }
    }

    pub fn linear(&mut self, low: f64, start: f64, high: f64) -> f64 {
        tidy(self.declare(Range::Linear(low, high), start.clamp(low, high)))
    }

    pub fn log(&mut self, low: f64, start: f64, high: f64) -> f64 {
        tidy(self.declare(Range::Log(low, high), start.clamp(low, high)))
    }

    /// Like [`log`](Params::log), but the lowest tenth or so of the range stands for 0.
    pub fn log_or_zero(&mut self, low: f64, start: f64, high: f64) -> f64 {
        Some(self.log(low / 2.0, start, high)).filter(|&value| value >= low).unwrap_or(0.0)
    }

    /// A value between `low` and `high`, with fine steps near `start` and coarse ones far from it.
    pub fn around(&mut self, low: f64, start: f64, high: f64) -> f64 {
        let offset = self.declare(Range::Linear(-1.0, 1.0), 0.0);
        start + offset * offset * if offset < 0.0 { low - start } else { high - start }
    }

    /// One of some values that are in order.
    pub fn steps<T: Copy>(&mut self, values: &[T], start: usize) -> T {
        values
            [self.declare(Range::Steps(values.len()), start.min(values.len() - 1) as f64) as usize]
    }

    /// One of some values that are in no order, starting with the first.
    pub fn choice<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.declare(Range::Choice(values.len()), 0.0) as usize]
    }

    fn declare(&mut self, range: Range, start: f64) -> f64 {
        let value = self.point.get(self.ranges.len()).copied().unwrap_or(start);
        self.ranges.push(range);
        self.start.push(start);
        value
    }
}

/// `number` to three digits, as a person would write a setting.
pub(super) fn tidy(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}

/// `seconds` to a tenth of a millisecond, within what a setting may be.
pub(super) fn time(seconds: f64) -> Time {
    Time::from_micros(100 * (seconds.clamp(0.0, 10.0) * 1e4).round() as i64)
}
