//! The output of `ping` on Windows, in any display language and any code page.
//!
//! No word of its own is relied on, only punctuation. A heading ends in a colon, and each probe after
//! it prints one line. A reply's time is the figure before `TTL=`, or on IPv6 the only figure.
//! PsPing and tcping print much the same.

use super::figures::{leading_number, milliseconds};
use super::probes::{Probe, Reading, USUAL_INTERVAL};
use crate::kernel::Time;
use crate::value::DataFile;

/// How long Windows waits for a reply before it goes on, unless told otherwise.
const TIMEOUT: Time = Time::from_secs(4);

/// What tcping says of a lost probe, before the time for which it waited.
const NO_RESPONSE: &str = " - No response";

/// Each `=12` or `<1` of a line, as a time, with the text up to the next.
fn figures(line: &str) -> impl Iterator<Item = (Time, &str)> {
    line.match_indices(['=', '<']).filter_map(move |(at, sign)| {
        let (number, rest) = leading_number(line[at + 1..].split(['=', '<']).next()?.trim_start())?;
        // `<1ms` is somewhere from 0 to 1.
        Some((milliseconds(if sign == "<" { number / 2.0 } else { number }), rest))
    })
}

fn round_trip(line: &str) -> Option<Time> {
    let figures: Vec<(Time, &str)> = figures(line).collect();
    let has_unit = |rest: &str| (1..=6).contains(&rest.trim().chars().count());
    match figures.as_slice() {
        [.., (time, rest), _] if rest.contains("TTL") => Some(*time),
        [(time, rest)] if line.contains(':') && has_unit(rest) => {
            Some(*time).filter(|_| !line.contains(NO_RESPONSE))
        }
        // PsPing's `Reply from 192.0.2.1: 12.34ms`.
        [] if line.starts_with("Reply from ") || line.starts_with("Connecting to ") => {
            let (number, unit) = leading_number(line.rsplit_once(": ")?.1)?;
            (unit.trim_end() == "ms").then(|| milliseconds(number))
        }
        _ => None,
    }
}

pub(super) fn is_reply(line: &str) -> bool {
    round_trip(line).is_some()
}

/// Whether a line among the probes is about none of them: statistics, a prompt, or Ctrl-C.
fn is_aside(line: &str) -> bool {
    let is_keystroke = !line.contains(' ') && line.contains(['-', '+', '^']);
    line.contains(['%', '>', '='])
        || line.starts_with('#')
        || is_keystroke
        || !line.contains(|c: char| !c.is_ascii_punctuation())
}

fn is_heading(line: &str) -> bool {
    line.ends_with([':', '：'])
}

pub(super) fn read(file: &DataFile, interval: Option<Time>) -> Reading {
    let lines: Vec<&str> =
        file.text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let mut probes = Vec::new();
    let mut sent = Time::ZERO;
    for block in lines.chunk_by(|_, next| !is_heading(next)) {
        // A message that a probe was lost ends as a sentence does. It may do so in any script.
        let is_sentence = |line: &str| line.ends_with(|c: char| c == '.' || !c.is_ascii());
        let mut among_probes = block.iter().any(|line| is_reply(line)) && is_heading(block[0]);
        let has_probes = is_heading(block[0]) || block.iter().any(|line| is_reply(line));
        for line in block.iter().filter(|line| has_probes && !is_heading(line)) {
            let round_trip = round_trip(line);
            among_probes = round_trip.is_some() || among_probes && !line.contains('%');
            let is_lost = || {
                line.contains(NO_RESPONSE) || !is_aside(line) && (among_probes || is_sentence(line))
            };
            if round_trip.is_some() || is_lost() {
                probes.push(Probe { sent, round_trip });
                // A message with an address in it is an error from a router, and came at once.
                let timed_out = round_trip.is_none() && !line.contains(':');
                let waited = round_trip.unwrap_or_default().max(if timed_out {
                    TIMEOUT + USUAL_INTERVAL
                } else {
                    USUAL_INTERVAL
                });
                sent = (sent + interval.unwrap_or(waited)).min(Time::NEVER);
            }
        }
    }
    let description =
        format!("Windows ping's round trips, one every {}", interval.unwrap_or(USUAL_INTERVAL));
    Reading { probes, records_loss: true, description, ..Reading::default() }
}
