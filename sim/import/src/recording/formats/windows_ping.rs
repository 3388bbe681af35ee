//! The output of `ping` on Windows, in any display language and any code page.
//!
//! No word of its own is relied on, only punctuation. A heading ends in a colon, and each probe after
//! it prints one line. A reply's time is the figure before `TTL=`, or on IPv6 the only figure.
//! PsPing and tcping print much the same.

use waylay_core::kernel::Time;
use waylay_core::value::DataFile;

use super::figures::{addresses, leading_number, milliseconds};
use super::lines::stamped;
use crate::recording::reading::{Facts, Flows, Line, Reading, Stamped};

/// The time between probes, which Windows has no option for.
const INTERVAL: Time = Time::from_secs(1);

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
    let figures: smallvec::SmallVec<[(Time, &str); 4]> = figures(line).collect();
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

/// Whether `line` can be nothing but a reply.
pub(super) fn is_reply(line: &str) -> bool {
    let has_unit = || line.ends_with("ms") || line.ends_with(|c: char| !c.is_ascii());
    round_trip(line).is_some()
        && (line.contains("TTL=") || has_unit() && addresses(line).next().is_some())
}

/// Whether a line among the probes is about none of them: statistics, a prompt, or Ctrl-C.
fn is_aside(line: &str) -> bool {
    let is_keystroke = !line.contains(' ') && line.contains(['-', '+', '^']);
    line.contains(['%', '>', '='])
        || line.starts_with('#')
        || is_keystroke
        || !line.contains(|c: char| c.is_alphabetic() || !c.is_ascii())
}

fn is_heading(line: &str) -> bool {
    line.ends_with([':', '：'])
}

/// The name and the address in `Pinging game.example [192.0.2.1] with 32 bytes of data:`.
fn names(heading: &str) -> Vec<&str> {
    let name = heading.split_once(" [").and_then(|(before, _)| before.split(' ').next_back());
    name.into_iter().chain(addresses(heading).next()).collect()
}

pub(in crate::recording) fn read(file: &DataFile) -> Reading {
    let lines = stamped(file).filter(|(_, line)| !line.is_empty());
    let lines = Vec::from_iter(lines.map(|(stamp, line)| (stamp, line, round_trip(line))));
    let mut replies = lines.iter().filter(|(.., round_trip)| round_trip.is_some());
    let has_stamps = replies.clone().any(|(stamp, ..)| stamp.is_some());
    // PsPing and tcping print fractions, and may have been given any interval.
    let keeps_time = !has_stamps
        && replies.all(|(_, line, _)| {
            line.contains("TTL=")
                || line.rsplit_once(['=', '<']).is_some_and(|it| !it.1.contains('.'))
        });
    let (mut flows, mut sent, mut sender) = (Flows::default(), Time::ZERO, None);
    for block in lines.chunk_by(|_, (_, next, _)| !is_heading(next)) {
        let heading = Some(block[0].1).filter(|line| is_heading(line));
        let has_replies = block.iter().any(|(.., round_trip)| round_trip.is_some());
        let mut among_probes = has_replies && heading.is_some();
        let mut start = heading;
        for &(stamp, line, round_trip) in &block[heading.iter().len()..] {
            among_probes = round_trip.is_some() || among_probes && !line.contains('%');
            // A message that a probe was lost ends as a sentence does. It may do so in any script.
            let is_sentence = line.ends_with(|c: char| c == '.' || !c.is_ascii());
            let is_lost = || {
                line.contains(NO_RESPONSE)
                    || (has_replies || heading.is_some())
                        && !is_aside(line)
                        && (among_probes || is_sentence)
            };
            if round_trip.is_none() && !is_lost() {
                continue;
            }
            if let Some(heading) = start.take() {
                flows.turn_to(&names(heading));
                flows.push(Line::Start { first: None });
                sender = None;
            }
            // The address on a line with no time is that of a router.
            let before_figures = line.split_once(['=', '<']).map_or(line, |(before, _)| before);
            if round_trip.is_some() && sender.replace(before_figures) != Some(before_figures) {
                flows.turn_to(addresses(line).next().as_slice());
            }
            let stamp =
                if keeps_time { Some(sent) } else { stamp.filter(|_| round_trip.is_some()) };
            flows.push(Line::probe(None, stamp, round_trip));
            // A message with an address in it is an error from a router, and came at once.
            let timed_out = round_trip.is_none() && !line.contains(':');
            let waited = if timed_out { TIMEOUT + INTERVAL } else { INTERVAL };
            sent = (sent + waited.max(round_trip.unwrap_or_default())).min(Time::NEVER);
        }
    }
    let facts = Facts {
        description: "Windows ping's round trips".to_owned(),
        stamped: if keeps_time { Stamped::Sending } else { Stamped::Reply },
        lists_losses: true,
        ..Facts::default()
    };
    Reading { flows, facts }
}
