//! Putting a table's rows back in the order of sending, since a spreadsheet may have sorted them.

use waylay_core::kernel::Time;

use crate::recording::reading::{Line, UNSTAMPED};

/// A clock that has started again is back within this share of its span from where it began.
const NEAR_START: i64 = 10;

/// Sorts the probes of each run by time or by number, and marks where the clock starts again.
pub(super) fn arrange(lines: &mut Vec<Line>) {
    let is_probe = |line: &Line| matches!(line, Line::Probe { .. });
    if lines.iter().filter(|line| is_probe(line)).is_sorted_by_key(key) {
        return;
    }
    let mut arranged = Vec::with_capacity(lines.len());
    for part in lines.split_mut(|line| !is_probe(line)).filter(|part| !part.is_empty()) {
        let ends = restarts(part).into_iter().chain([part.len()]);
        let mut start = 0;
        for end in ends {
            let run = &mut part[std::mem::replace(&mut start, end)..end];
            if key(&run[0]).0 != UNSTAMPED {
                run.sort_by_key(|line| key(line).0);
            } else if is_shuffled(run) {
                run.sort_by_key(key);
            }
            arranged.push(Line::Start { first: None });
            arranged.extend_from_slice(run);
        }
    }
    *lines = arranged;
}

fn key(line: &Line) -> (Time, Option<u32>) {
    match *line {
        Line::Probe { stamp, number, .. } => (stamp, number),
        _ => (UNSTAMPED, None),
    }
}

/// The places at which the clock goes back to its start. There are none if it also goes far back
/// to other times, since the rows are then in some other order.
fn restarts(probes: &[Line]) -> Vec<usize> {
    let time = |at: usize| key(&probes[at]).0;
    let times = (0..probes.len()).map(time);
    let (first, last) = (times.clone().min().unwrap_or_default(), times.max().unwrap_or_default());
    let near = (last - first) / NEAR_START;
    let falls = Vec::from_iter((1..probes.len()).filter(|&at| time(at - 1) - time(at) > near));
    // A run has more rows than the one that is out of place in a file that has been sorted.
    let bounds = Vec::from_iter([0].into_iter().chain(falls.iter().copied()).chain([probes.len()]));
    let is_run = |pair: &[usize]| pair[1] - pair[0] > 2 && time(pair[0]) - first <= near;
    if bounds.windows(2).all(is_run) { falls } else { Vec::new() }
}

/// Whether the numbers often fall, though none comes twice as it would in a second run.
fn is_shuffled(probes: &[Line]) -> bool {
    let mut numbers = Vec::from_iter(probes.iter().map(|line| key(line).1));
    let falls = numbers.windows(2).filter(|pair| pair[0] > pair[1]).count();
    numbers.sort_unstable();
    falls > 2 && numbers.windows(2).all(|pair| pair[0] != pair[1])
}
