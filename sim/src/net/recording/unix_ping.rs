//! The output of `ping` on Linux, macOS and the BSDs.
//!
//! Probes are told apart by sequence number, so a reply that is missing, late or repeated is seen
//! for what it is, whatever the lines between replies say.

use std::collections::BTreeMap;

use super::figures::{leading_number, milliseconds};
use super::probes::{Probe, Reading, USUAL_INTERVAL, check_count};
use super::stamps::Stamp;
use crate::kernel::Time;
use crate::value::{DataFile, Problem};

/// The sequence number of a line about one probe, and what follows it.
fn sequence(line: &str) -> Option<(u16, &str)> {
    let markers = ["icmp_seq=", "icmp_seq ", "icmp_req=", ": seq="];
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
    let (number, unit) = leading_number(rest.rsplit_once(['=', '<'])?.1)?;
    unit.trim_start().starts_with(char::is_alphabetic).then(|| milliseconds(number))
}

/// When the line was printed, from `ping -D` or `--apple-time`.
fn printed_at(line: &str) -> Option<Time> {
    let first = line.split_whitespace().next()?;
    let unix = first.strip_prefix('[').and_then(leading_number).filter(|(_, rest)| *rest == "]");
    unix.map(|(secs, _)| secs)
        .or_else(|| Some(Stamp::parse(first)?.seconds))
        .map(Time::from_secs_f64)
}

/// One invocation of `ping`. A file may hold several.
#[derive(Default)]
struct Invocation {
    /// The number of its first probe, if its first line is in the file.
    first: Option<i64>,
    /// By sequence number, unwrapped: the round trip, and when it was sent if the line says.
    probes: BTreeMap<i64, (Option<Time>, Option<Time>)>,
    latest: Option<i64>,
    duplicates: usize,
    /// From the closing statistics: how many were sent, and over how long.
    transmitted: Option<i64>,
    took: Option<Time>,
}

impl Invocation {
    fn add(&mut self, number: u16, round_trip: Option<Time>, printed: Option<Time>) {
        let unwrap =
            |latest: i64| latest + i64::from(number.wrapping_sub(latest as u16).cast_signed());
        let number = *self.latest.insert(self.latest.map_or(number.into(), unwrap));
        let probe = self.probes.entry(number).or_default();
        match round_trip {
            Some(_) if probe.0.is_some() => self.duplicates += 1,
            Some(round_trip) => {
                *probe = (Some(round_trip), printed.map(|printed| printed - round_trip))
            }
            None => {}
        }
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
    fn numbers(&self) -> std::ops::Range<i64> {
        let (Some((&lowest, _)), Some((&highest, _))) =
            (self.probes.first_key_value(), self.probes.last_key_value())
        else {
            return 0..self.transmitted.unwrap_or(0);
        };
        // Where the statistics allow fewer probes than that, the head of the log has been cut.
        let start = self.first.map_or(lowest, |first| first.min(lowest));
        let end = self.first.and(self.transmitted).map_or(0, |count| start.saturating_add(count));
        start..end.max(highest + 1)
    }

    /// The time between probes, if the log shows it.
    fn interval(&self) -> Option<Time> {
        let stamped: Vec<(i64, Time)> =
            self.probes.iter().filter_map(|(&number, probe)| Some((number, probe.1?))).collect();
        let mut gaps: Vec<Time> = stamped
            .windows(2)
            .map(|pair| (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0))
            .collect();
        gaps.sort_unstable();
        let from_statistics = self
            .took
            .zip(self.transmitted)
            .filter(|&(_, count)| count > 1)
            .map(|(took, count)| took / (count - 1));
        gaps.get(gaps.len() / 2)
            .copied()
            .or(from_statistics)
            .filter(|&gap| gap > Time::ZERO && gap <= Time::from_secs(3600))
    }
}

fn invocations(file: &DataFile) -> Vec<Invocation> {
    let mut all = vec![Invocation::default()];
    for line in file.text.lines() {
        let last = all.len() - 1;
        if let Some((number, rest)) = sequence(line) {
            all[last].add(number, round_trip(rest), printed_at(line));
        } else if line.trim_start().starts_with("PING") {
            // Linux counts from 1, and shows the size as `56(84)` or the address in brackets.
            let is_linux = line.contains(')') && !line.contains("):") && !line.starts_with("PING6");
            all.push(Invocation { first: Some(is_linux.into()), ..Invocation::default() });
        } else if line.contains('%')
            && line.trim_start().starts_with(|c: char| c.is_ascii_digit())
            && !line.contains('/')
        {
            all[last].close(line);
        }
    }
    all
}

pub(super) fn read(file: &DataFile, interval: Option<Time>) -> Result<Reading, Problem> {
    let mut reading = Reading { records_loss: true, ..Reading::default() };
    let (mut next, mut spacing) = (Time::ZERO, USUAL_INTERVAL);
    for invocation in invocations(file) {
        let numbers = invocation.numbers();
        check_count(
            (numbers.end - numbers.start).saturating_add(reading.probes.len() as i64),
            file,
        )?;
        spacing = interval.or(invocation.interval()).unwrap_or(spacing);
        // Stamps place the probes while they run forwards, which they do not across midnight.
        let mut origin = None;
        for number in numbers {
            let (round_trip, stamp) = invocation.probes.get(&number).copied().unwrap_or_default();
            let stamped = stamp
                .filter(|_| interval.is_none())
                .map(|stamp| stamp - *origin.get_or_insert(stamp - next));
            let sent = stamped.filter(|&sent| sent > next - spacing * 2).unwrap_or(next);
            reading.printed.extend(
                stamp
                    .zip(round_trip)
                    .filter(|_| interval.is_none())
                    .map(|(sent, round_trip)| sent + round_trip),
            );
            reading.probes.push(Probe { sent, round_trip });
            next = (sent + spacing).min(Time::NEVER);
        }
        reading.duplicates += invocation.duplicates;
    }
    reading.description = format!("ping's round trips, one every {spacing}");
    Ok(reading)
}
