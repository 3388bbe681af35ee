//! Putting a table's rows back in the order of sending, since a spreadsheet may have sorted them.

use crate::recording::samples::{Sample, Section, Stamp};

/// A clock that has started again is back within this share of its span from where it began.
const NEAR_START: f64 = 0.1;

fn time(sample: &Sample) -> f64 {
    sample.stamp.value().unwrap_or_default()
}

/// Sorts each section by time or by number, and splits it where the clock starts again.
pub(super) fn arrange(sections: &mut Vec<Section>) {
    for mut section in std::mem::take(sections) {
        let restarts = restarts(&section.samples).into_iter().rev();
        let mut runs = Vec::from_iter(restarts.map(|at| section.samples.split_off(at)));
        runs.push(section.samples);
        for mut samples in runs.into_iter().rev() {
            if !samples.is_sorted_by_key(|sample| sample.stamp) {
                samples.sort_by(|a, b| time(a).total_cmp(&time(b)));
            } else if samples.iter().all(|it| it.stamp == Stamp::None) && is_shuffled(&samples) {
                samples.sort_by_key(|sample| sample.number);
            }
            sections.push(Section { samples, ..Section::default() });
        }
    }
}

/// The places at which the clock goes back to its start. There are none if it also goes far back
/// to other times, since the rows are then in some other order.
fn restarts(samples: &[Sample]) -> Vec<usize> {
    if samples.is_sorted_by_key(|sample| sample.stamp) {
        return Vec::new();
    }
    let times = samples.iter().map(time);
    let (first, last) =
        times.fold((f64::MAX, f64::MIN), |(first, last), it| (it.min(first), it.max(last)));
    let near = (last - first) * NEAR_START;
    let falls = Vec::from_iter(
        (1..samples.len()).filter(|&at| time(&samples[at - 1]) - time(&samples[at]) > near),
    );
    // A run has more rows than the one that is out of place in a file that has been sorted.
    let bounds =
        Vec::from_iter([0].into_iter().chain(falls.iter().copied()).chain([samples.len()]));
    let is_run =
        |&[start, end]: &[usize; 2]| end - start > 2 && time(&samples[start]) - first <= near;
    if bounds.array_windows().all(is_run) { falls } else { Vec::new() }
}

/// Whether the numbers often fall, though none comes twice as it would in a second run.
fn is_shuffled(samples: &[Sample]) -> bool {
    let mut numbers = Vec::from_iter(samples.iter().map(|sample| sample.number));
    let falls = numbers.array_windows().filter(|[a, b]| a > b).count();
    numbers.sort_unstable();
    falls > 2 && numbers.array_windows().all(|[a, b]| a != b)
}
