//! The output of `ping` on Linux, macOS and the BSDs, and of `fping`.
//!
//! Probes are told apart by sequence number, so a reply that is missing, late or repeated is seen
//! for what it is, whatever the lines between replies say.

use std::collections::VecDeque;
use std::ops::Range;

use super::figures::{leading_number, milliseconds};
use super::probes::{Probe, Reading, USUAL_INTERVAL, check_count};
use super::stamps::Stamp;
use crate::kernel::Time;
use crate::value::{DataFile, Problem};

/// What stands between `fping`'s host and its sequence number.
const FPING: &str = " : [";

/// A probe of which no line has told. Until it is placed, `sent` is its stamp, if it has one.
const UNHEARD: Probe = Probe { sent: Time::NEVER, round_trip: None };

/// The sequence number of a line about one probe, and what follows it.
fn sequence(line: &str) -> Option<(u16, &str)> {
    let markers = ["icmp_seq=", "icmp_seq ", "icmp_req=", ": seq=", FPING];
    let rest = markers.iter().find_map(|marker| Some(line.split_once(marker)?.1))?;
    let (number, rest) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    Some((number.parse::<u64>().ok()? as u16, rest))
}

pub(super) fn is_probe(line: &str) -> bool {
    sequence(line).is_some()
}

/// The time is the last figure on a reply, and the only one with a unit. Its label is translated.
fn round_trip(rest: &str) -> Option<Time> {
    let (_, figure) = rest.rsplit_once(['=', '<']).or_else(|| rest.split_once(" bytes, "))?;
    let (number, unit) = leading_number(figure)?;
    unit.trim_start().starts_with(char::is_alphabetic).then(|| milliseconds(number))
}

/// When the line was printed, from `ping -D`, `--apple-time`, or a stamp that a script put first.
fn printed_at(line: &str) -> Option<Time> {
    let unix = line.trim_start().strip_prefix('[').and_then(leading_number);
    let unix = unix.filter(|(_, rest)| rest.starts_with(']')).map(|(seconds, _)| seconds);
    // The start of an IPv6 address may look like a time, but of thousands of hours.
    let clock = || Some(Stamp::parse(line)?.seconds).filter(|&seconds| seconds < 86_400.0);
    unix.or_else(clock).map(Time::from_secs_f64)
}

/// One invocation of `ping`. A file may hold several.
#[derive(Default)]
struct Invocation {
    /// The number of its first probe, if its first line is in the file.
    first: Option<i64>,
    /// One for each sequence number, unwrapped, from `lowest`.
    probes: VecDeque<Probe>,
    lowest: i64,
    latest: Option<i64>,
    duplicates: usize,
    /// Whether some stamp has a fraction. Whole seconds are too coarse to place a probe.
    has_fine_stamps: bool,
    /// From the closing statistics: how many were sent, and over how long.
    transmitted: Option<i64>,
    took: Option<Time>,
}

impl Invocation {
    fn add(&mut self, number: u16, round_trip: Option<Time>, printed: Option<Time>) {
        let unwrap =
            |latest: i64| latest + i64::from(number.wrapping_sub(latest as u16).cast_signed());
        let number = *self.latest.insert(self.latest.map_or(number.into(), unwrap));
        self.make_room(number);
        let probe = &mut self.probes[(number - self.lowest) as usize];
        match round_trip {
            Some(_) if probe.round_trip.is_some() => self.duplicates += 1,
            Some(time) => {
                *probe = Probe { sent: printed.map_or(Time::NEVER, |at| at - time), round_trip };
                self.has_fine_stamps |= printed.is_some_and(|at| at.as_micros() % 1_000_000 != 0);
            }
            None => {}
        }
    }

    /// Makes `probes` reach to `number`.
    fn make_room(&mut self, number: i64) {
        if self.probes.is_empty() {
            self.lowest = number;
        }
        (number..self.lowest).for_each(|_| self.probes.push_front(UNHEARD));
        self.lowest = self.lowest.min(number);
        self.probes.resize(self.probes.len().max((number - self.lowest + 1) as usize), UNHEARD);
    }

    /// `10 packets transmitted, 9 received, 10% packet loss, time 9012ms`, in any language.
    fn close(&mut self, line: &str) {
        self.transmitted = leading_number(line.trim_start()).map(|(count, _)| count as i64);
        let last_figure = line.split_whitespace().rev().take(2).find_map(leading_number);
        self.took = last_figure
            .filter(|_| line.trim_end().ends_with("ms"))
            .map(|(millis, _)| milliseconds(millis));
    }

    /// The sequence numbers that were sent.
    fn numbers(&self) -> Range<i64> {
        if self.probes.is_empty() {
            return 0..self.transmitted.unwrap_or(0);
        }
        // Where the statistics allow fewer probes than that, the head of the log has been cut.
        let start = self.first.map_or(self.lowest, |first| first.min(self.lowest));
        let end = self.first.and(self.transmitted).map_or(0, |count| start.saturating_add(count));
        start..end.max(self.lowest + self.probes.len() as i64)
    }

    /// The time between probes, if the log shows it.
    fn interval(&self) -> Option<Time> {
        let stamped = (0..).zip(&self.probes).filter_map(|(at, probe)| Some((at, stamp(probe)?)));
        let gap = |(from, to): ((i64, Time), (i64, Time))| (to.1 - from.1) / (to.0 - from.0);
        let from_statistics = self
            .took
            .zip(self.transmitted)
            .filter(|&(_, count)| count > 1)
            .map(|(took, count)| took / (count - 1));
        let interval = if self.has_fine_stamps {
            let mut gaps = Vec::from_iter(stamped.clone().zip(stamped.skip(1)).map(gap));
            gaps.sort_unstable();
            gaps.get(gaps.len() / 2).copied().or(from_statistics)
        } else {
            from_statistics.or_else(|| stamped.clone().next().zip(stamped.skip(1).last()).map(gap))
        };
        interval.filter(|&gap| gap > Time::ZERO && gap <= Time::from_secs(3600))
    }
}

fn stamp(probe: &Probe) -> Option<Time> {
    Some(probe.sent).filter(|&sent| sent != Time::NEVER)
}

/// The invocations so far, one after another.
struct Log<'a> {
    file: &'a DataFile,
    reading: Reading,
    /// The time between probes, if the user gave it.
    interval: Option<Time>,
    /// That of the last invocation, and when the next probe is due.
    spacing: Time,
    next: Time,
}

impl Log<'_> {
    fn check_room(&self, probes: i64) -> Result<(), Problem> {
        check_count(probes.saturating_add(self.reading.probes.len() as i64), self.file)
    }

    fn append(&mut self, mut invocation: Invocation) -> Result<(), Problem> {
        let numbers = invocation.numbers();
        self.check_room(numbers.end - numbers.start)?;
        if !numbers.is_empty() {
            invocation.make_room(numbers.start);
            invocation.make_room(numbers.end - 1);
        }
        self.spacing = self.interval.or_else(|| invocation.interval()).unwrap_or(self.spacing);

        // Stamps place the probes while they run forwards, which they do not across midnight.
        let (is_stamped, mut origin) =
            (invocation.has_fine_stamps && self.interval.is_none(), None);
        let Log { reading, spacing, next, .. } = self;
        for probe in &mut invocation.probes {
            let stamp = stamp(probe).filter(|_| is_stamped);
            reading.printed.extend(stamp.zip(probe.round_trip).map(|(sent, took)| sent + took));
            let stamped = stamp.map(|stamp| stamp - *origin.get_or_insert(stamp - *next));
            probe.sent = stamped.filter(|&sent| sent > *next - *spacing * 2).unwrap_or(*next);
            *next = (probe.sent + *spacing).min(Time::NEVER);
        }
        match reading.probes.is_empty() {
            true => reading.probes = invocation.probes.into(),
            false => reading.probes.extend(invocation.probes),
        }
        reading.duplicates += invocation.duplicates;
        Ok(())
    }
}

pub(super) fn read(file: &DataFile, interval: Option<Time>) -> Result<Reading, Problem> {
    let reading = Reading { records_loss: true, ..Reading::default() };
    let mut log = Log { file, reading, interval, spacing: USUAL_INTERVAL, next: Time::ZERO };
    let (mut invocation, mut first_host) = (Invocation::default(), None);
    for line in file.text.lines() {
        if let Some((number, rest)) = sequence(line) {
            if let Some(host) = fping_host(line, rest)
                && *first_host.get_or_insert(host) != host
            {
                let message = "this log has the probes of more than one host";
                return Err(file.problem_with(host, message).hint("keep the lines of one"));
            }
            invocation.add(number, round_trip(rest), printed_at(line));
            log.check_room(invocation.probes.len() as i64)?;
        } else if line.trim_start().starts_with("PING") {
            // Linux counts from 1, and shows the size as `56(84)` or the address in brackets.
            let is_linux = line.contains(')') && !line.contains("):") && !line.starts_with("PING6");
            let next = Invocation { first: Some(is_linux.into()), ..Invocation::default() };
            log.append(std::mem::replace(&mut invocation, next))?;
        } else if line.contains('%')
            && line.trim_start().starts_with(|c: char| c.is_ascii_digit())
            && !line.contains('/')
        {
            invocation.close(line);
        }
    }
    log.append(invocation)?;
    let description = format!("ping's round trips, one every {}", log.spacing);
    Ok(Reading { description, ..log.reading })
}

/// The host on a line of `fping`, where `rest` follows the sequence number.
fn fping_host<'a>(line: &'a str, rest: &str) -> Option<&'a str> {
    rest.strip_prefix(']').and_then(|_| line.split_once(FPING)?.0.split_whitespace().next_back())
}
