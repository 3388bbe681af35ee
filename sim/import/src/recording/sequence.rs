//! Sequence numbers that wrap, at any width from 8 bits up.

use super::samples::Sample;

/// A number that falls to this or lower may be the first of another run.
const FIRST: i64 = 1;

/// The counter of one section: its width, and how fast it counts.
struct Counter {
    /// The power of two at which it would wrap.
    modulus: i64,
    highest: i64,
    /// The usual seconds from one number to the next, if there is a clock.
    step: Option<f64>,
}

fn number(sample: &Sample) -> i64 {
    sample.number.unwrap_or_default().into()
}

fn seconds_between(from: &Sample, to: &Sample) -> Option<f64> {
    Some(to.stamp.value()? - from.stamp.value()?)
}

/// Makes the numbers count on where they wrap. Where the program has started again, they still fall.
pub(super) fn unwrap(samples: &mut [Sample]) {
    let numbered = samples.iter().filter(|sample| sample.number.is_some());
    let pairs = numbered.clone().zip(numbered.clone().skip(1));
    let mut falls = pairs.clone().filter(|(from, to)| to.number < from.number).peekable();
    if falls.peek().is_none() {
        return;
    }
    let highest = numbered.map(number).max().unwrap_or_default();
    let neighbours = pairs.filter(|(from, to)| number(to) == number(from) + 1);
    let counter = Counter {
        modulus: (highest as u64 + 1).next_power_of_two().max(1 << 8) as i64,
        highest,
        step: usual(neighbours.filter_map(|(from, to)| seconds_between(from, to)).collect()),
    };
    if !falls.any(|(from, to)| counter.wraps(from, to)) {
        return;
    }

    let mut last = None;
    for sample in samples.iter_mut().filter(|sample| sample.number.is_some()) {
        let unwrapped = last.and_then(|(from, reached): (Sample, i64)| {
            let (advance, is_on_time) = counter.advance(&from, sample);
            let is_restart = number(sample) <= FIRST
                && advance > counter.modulus / 8
                && is_on_time != Some(true);
            (!is_restart).then_some((reached + advance).clamp(0, u32::MAX.into()))
        });
        let unwrapped = unwrapped.unwrap_or(number(sample));
        last = Some((*sample, unwrapped));
        sample.number = Some(unwrapped as u32);
    }
}

/// The mean of `steps`, less those that are pauses. A coarse clock makes many of them zero.
fn usual(mut steps: Vec<f64>) -> Option<f64> {
    let last = steps.len().checked_sub(1)?;
    let long = *steps.select_nth_unstable_by(last * 99 / 100, f64::total_cmp).1;
    steps.retain(|step| step.abs() <= 2.0 * long);
    Some(steps.iter().sum::<f64>() / steps.len() as f64).filter(|&step| step > 0.0)
}

impl Counter {
    /// How many probes later `to` was sent than `from`, and whether the clock, if any, agrees.
    fn advance(&self, from: &Sample, to: &Sample) -> (i64, Option<bool>) {
        let modulus = self.modulus;
        let ahead = (number(to) - number(from)).rem_euclid(modulus);
        let Some((seconds, step)) = seconds_between(from, to).zip(self.step) else {
            let is_late = ahead >= modulus - modulus / 8;
            return (if is_late { ahead - modulus } else { ahead }, None);
        };
        // In a long outage the counter goes all the way round, and only the clock shows how often.
        let due = seconds / step;
        let laps = ((due - ahead as f64) / modulus as f64).round().clamp(-1.0, 1e6) as i64;
        let slack = (2.0 + 0.02 * due.abs()).min(modulus as f64 / 8.0);
        let was_held = to.round_trip.is_some_and(|it| laps > 0 && it.as_secs_f64() > seconds / 2.0);
        let is_on_time = !was_held && (due - (ahead + laps * modulus) as f64).abs() <= slack;
        (ahead + modulus * if is_on_time { laps } else { laps.min(0) }, Some(is_on_time))
    }

    /// Whether a fall in the numbers shows that the counter wraps, and not that a run begins.
    fn wraps(&self, from: &Sample, to: &Sample) -> bool {
        let (advance, is_on_time) = self.advance(from, to);
        let is_high = self.highest >= self.modulus / 2;
        let is_likely = match is_on_time {
            Some(is_on_time) => {
                is_on_time && advance < self.modulus && (is_high || number(to) > FIRST)
            }
            None => is_high && [1 << 8, 1 << 16].contains(&self.modulus) && number(to) > 8,
        };
        let is_at_top = self.highest == self.modulus - 1
            || self.modulus == 1 << 16 && advance <= self.modulus / 8;
        advance > 0 && (is_likely || is_at_top)
    }
}
