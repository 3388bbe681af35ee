//! When each probe was sent, from whatever a file has: fine stamps, coarse ones, or statistics.

use waylay_core::kernel::Time;

use super::probes::{Probe, UNSTAMPED, median_gap};
use super::runs::Run;
use super::samples::{Facts, Stamped};

const SECOND: Time = Time::from_secs(1);

/// Lines that are stamped closer together than this came out of a pipe's buffer at once.
const BUFFERED: Time = Time::from_micros(200);

/// Coarse stamps must change this often to give an interval.
const CHANGES: usize = 4;

/// The runs of a flow. Each stamp that is left is the time at which its probe was sent.
pub(super) struct Timeline {
    runs: Vec<Run>,
    is_in_steps: bool,
    /// Whether the stamps that stand in the file were fine enough to place each probe.
    pub has_fine_stamps: bool,
}

impl Timeline {
    pub fn new(mut runs: Vec<Run>, facts: &Facts) -> Timeline {
        // A loop that sends one probe at a time is one run.
        if runs.len() > 1 && runs.iter().all(|run| run.probes.len() == 1) {
            let rest = runs.split_off(1);
            runs[0].probes.extend(rest.into_iter().flat_map(|run| run.probes));
            runs[0].is_numbered = false;
        }
        // Sequence numbers show the gaps, so a clock whose unit is not known adds nothing to them.
        let is_in_steps =
            facts.stamped == Stamped::Steps && !runs.iter().all(|run| run.is_numbered);
        let mut has_fine_stamps = true;
        for run in &mut runs {
            if facts.stamped == Stamped::Steps && !is_in_steps {
                run.probes.iter_mut().for_each(|probe| probe.sent = UNSTAMPED);
            }
            let (interval, are_fine) = settle(run, facts);
            run.interval = interval.filter(|&interval| interval > Time::ZERO);
            has_fine_stamps &= are_fine;
        }
        Timeline { runs, is_in_steps, has_fine_stamps }
    }

    /// Whether the file says how far apart its probes are.
    pub fn is_timed(&self) -> bool {
        !self.is_in_steps && self.runs.iter().any(|run| run.interval.is_some())
    }

    /// The probes of all runs, end to end. A `given` interval overrules the file.
    pub fn probes(&self, given: Option<Time>) -> Vec<Probe> {
        let mut all = Vec::<Probe>::with_capacity(self.runs.iter().map(|it| it.probes.len()).sum());
        let first_known = self.runs.iter().find_map(|run| run.interval);
        let (mut spacing, mut offset) = (first_known.unwrap_or(SECOND), None);
        let stamp_of = |probe: &Probe| match (probe.sent, given) {
            (UNSTAMPED, _) => None,
            (steps, Some(given)) => self
                .is_in_steps
                .then(|| Time::from_secs_f64(steps.as_secs_f64() * given.as_secs_f64())),
            (stamp, None) => Some(stamp),
        };
        let mut next = Time::ZERO;
        for run in &self.runs {
            spacing = given.or(run.interval).unwrap_or(spacing);
            let mut last_stamped = None;
            for probe in &run.probes {
                let mut sent = next;
                if let Some(stamp) = stamp_of(probe) {
                    // The pause between two runs is left out, and so is a clock's being put back.
                    let fits = |offset: &Time| match last_stamped {
                        None => (stamp + *offset - next).abs() < spacing,
                        Some(_) => stamp + *offset > next - (spacing + spacing).max(SECOND),
                    };
                    let shift = *offset.insert(offset.filter(fits).unwrap_or(next - stamp));
                    sent = (stamp + shift).clamp(-Time::NEVER, Time::NEVER);
                    if let Some(last) = last_stamped.replace(all.len()) {
                        space_out(&mut all[last..], spacing, sent);
                    }
                }
                all.push(Probe { sent, ..*probe });
                next = (sent + spacing).min(Time::NEVER);
            }
        }
        all
    }
}

/// Times the probes after the first of `probes`, which have no stamps, to come before `end`. The
/// first of them went on time, and the program may have waited for each.
fn space_out(probes: &mut [Probe], spacing: Time, end: Time) {
    let [first, rest @ ..] = probes else { return };
    let count = rest.len() as i64;
    let start = first.sent + spacing.min((end - first.sent) / (count + 1));
    for (place, probe) in (0..).zip(rest) {
        probe.sent = start + (end - start) / count * place;
    }
}

/// The place and the stamp of each probe that has one.
fn stamps(run: &Run) -> impl Iterator<Item = (i64, &Probe)> + Clone {
    (0..).zip(&run.probes).filter(|(_, probe)| probe.sent != UNSTAMPED)
}

/// From each stamp to the next, the time for each probe, after `time` has been taken of both.
fn steps(run: &Run, time: impl Fn(&Probe) -> Time) -> Vec<Time> {
    let (mut steps, mut last) = (Vec::with_capacity(run.probes.len()), None);
    for (place, probe) in stamps(run) {
        let now = time(probe);
        let step = |(from, then)| {
            if place - from == 1 { now - then } else { (now - then) / (place - from) }
        };
        steps.extend(last.replace((place, now)).map(step));
    }
    steps
}

fn median(mut steps: Vec<Time>) -> Time {
    let middle = steps.len() / 2;
    *steps.select_nth_unstable(middle).1
}

/// How far `steps` are from being all alike. One that is far out counts no more than a step does.
fn unevenness(steps: &[Time]) -> f64 {
    let usual = median(steps.to_vec());
    steps.iter().map(|&step| (step - usual).abs().min(usual.abs()).as_micros() as f64).sum()
}

/// Makes the stamps of `run` the times of sending, or drops them if they cannot give those, and
/// returns the time between its probes, and whether the stamps were fine ones.
fn settle(run: &mut Run, facts: &Facts) -> (Option<Time>, bool) {
    let written = steps(run, |probe| probe.sent);
    if written.is_empty() {
        return (run.interval, false);
    }
    let took = |round_trip: Time| if facts.is_one_way { round_trip / 2 } else { round_trip };
    let before_reply = |probe: &Probe| probe.sent - probe.round_trip.map_or(Time::ZERO, took);
    let is_whole = stamps(run).all(|(_, probe)| probe.sent.as_micros() % 1_000_000 == 0);
    let is_printed = facts.stamped == Stamped::Reply;
    // Probes are sent more evenly than their replies come.
    let may_be_of_replies = is_printed || facts.stamped == Stamped::Either && written.len() >= 10;
    let earlier = (may_be_of_replies && !is_whole).then(|| steps(run, before_reply));
    let earlier = earlier.filter(|it| is_printed || 2.0 * unevenness(it) < unevenness(&written));
    let (is_of_replies, sent) = (earlier.is_some(), earlier.unwrap_or_else(|| written.clone()));
    let is_common = |steps: &[Time], one_in: usize, test: fn(Time) -> bool| {
        steps.iter().filter(|&&step| test(step)).count() * one_in > steps.len()
    };
    let is_coarse = match is_printed {
        true => is_whole && run.is_numbered || is_common(&written, 10, |it| it.abs() < BUFFERED),
        false => is_common(&sent, 10, |step| step == Time::ZERO),
    };
    // Stamps that often go back, as those of `ts -i` do, are no clock.
    let is_clock = !is_common(if is_coarse { &written } else { &sent }, 4, |it| it < Time::ZERO);
    if is_clock && !is_coarse {
        let stamped = run.probes.iter_mut().filter(|it| is_of_replies && it.sent != UNSTAMPED);
        stamped.for_each(|probe| probe.sent = before_reply(probe));
        return (Some(median(sent)), true);
    }
    let average = average_step(run).filter(|_| is_clock);
    if average.is_some() && !run.is_numbered {
        spread(run.probes.make_contiguous());
        return (Some(median(steps(run, |probe| probe.sent))), false);
    }
    run.probes.iter_mut().for_each(|probe| probe.sent = UNSTAMPED);
    (run.interval.or(average), false)
}

/// The time for each probe from the first change of a coarse clock to its last.
fn average_step(run: &Run) -> Option<Time> {
    let pairs = stamps(run).zip(stamps(run).skip(1));
    let changes = pairs.clone().filter(|(from, to)| to.1.sent - from.1.sent >= BUFFERED);
    let changes = Vec::from_iter(changes.map(|(_, to)| to));
    let (first, last) = match &changes[..] {
        all if all.len() == pairs.count() => (stamps(run).next()?, *all.last()?),
        [first, .., last] if changes.len() >= CHANGES => (*first, *last),
        _ => return None,
    };
    Some((last.1.sent - first.1.sent) / (last.0 - first.0))
}

/// Spreads the probes that share a stamp over the tick of the clock that it stands for.
fn spread(probes: &mut [Probe]) {
    let stamps = probes.iter().map(|probe| probe.sent).filter(|&sent| sent != UNSTAMPED);
    let Some(tick) = median_gap(stamps) else { return };
    let shares_stamp = |a: &Probe, b: &Probe| a.sent == b.sent || b.sent == UNSTAMPED;
    let (mut start, mut groups) = (0, Vec::new());
    for (at, probe) in probes.iter().enumerate().skip(1) {
        if !shares_stamp(&probes[start], probe) {
            groups.push(std::mem::replace(&mut start, at)..at);
        }
    }
    groups.push(start..probes.len());
    let mut sizes = Vec::from_iter(groups.iter().map(ExactSizeIterator::len));
    sizes.sort_unstable();
    let mut after_silence = true;
    for group in groups {
        let (stamp, size) = (probes[group.start].sent, group.len());
        let room = size.max(sizes[sizes.len() / 2]);
        // A tick that is not full was joined late if the one before it is empty.
        let first = if after_silence { room - size } else { 0 };
        after_silence =
            probes.get(group.end).is_some_and(|next| next.sent - stamp > tick + tick / 2);
        for (place, probe) in (first..).zip(&mut probes[group]).filter(|_| stamp != UNSTAMPED) {
            probe.sent = (stamp + tick / room as i64 * place as i64).min(Time::NEVER);
        }
    }
}
