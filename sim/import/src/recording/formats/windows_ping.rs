//! The output of `ping` on Windows, in any display language and any code page.
//!
//! A heading has an address and ends in a colon, and each probe after it prints one line. A reply's
//! time is the figure before `TTL=`, or on IPv6 the only figure. PsPing and tcping print much the same.

use std::collections::BTreeMap;

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use super::lines::{addresses, leading_number, milliseconds, stamped};
use crate::recording::flows::Flows;
use crate::recording::samples::{Facts, Sample, Stamp, Stamped};

/// The time between probes, which Windows has no option for.
const INTERVAL: Time = Time::from_secs(1);

/// How long Windows waits for a reply before it goes on, unless told otherwise.
const TIMEOUT: Time = Time::from_secs(4);

/// What tcping says of a lost probe, before the time for which it waited.
const NO_RESPONSE: &str = " - No response";

/// Parts of what is printed for a lost probe: in English, and then the timeout in other languages.
const LOSSES: &str = "Request timed out|General failure|transmit failed|Destination host unreachable|\
    Destination net unreachable|Hardware error|No resources|Negotiating IP Security|TTL expired|\
    Packet needs to be fragmented| - No response|berschreitung der Anforderung|attente de la demande|\
    espera agotado|Esgotado o tempo|Richiesta scaduta|Time-out bij|limit czasu|zaman aşımına|\
    Превышен интервал|タイムアウト|请求超时|要求等候逾時|시간이 만료";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Heading,
    Reply(Time),
    Loss,
    /// A sentence that may be a message about a lost probe, or may be a note that someone added.
    Doubtful,
    Other,
}

type Line<'a> = (Stamp, &'a str, Kind);

/// The last `=12` or `<1` of `text`, as a time, between what comes before it and what follows.
fn last_figure(text: &str) -> Option<(&str, Time, &str)> {
    let at = text.bytes().rposition(|byte| byte == b'=' || byte == b'<')?;
    let (number, rest) = leading_number(text[at + 1..].trim_ascii_start())?;
    // `<1ms` is somewhere from 0 to 1.
    let number = if text.as_bytes()[at] == b'<' { number / 2.0 } else { number };
    Some((&text[..at], milliseconds(number), rest))
}

fn round_trip(line: &str) -> Option<Time> {
    let (time, unit) = match last_figure(line) {
        Some((before, ..)) if before.trim_ascii_end().ends_with("TTL") => {
            return Some(last_figure(before)?.1);
        }
        Some((before, time, unit)) if !before.contains(['=', '<']) => (time, unit),
        // PsPing's `Reply from 192.0.2.1: 12.34ms`.
        None if line.starts_with("Reply from ") || line.starts_with("Connecting to ") => {
            let (number, unit) = leading_number(line.rsplit_once(": ")?.1)?;
            (milliseconds(number), unit)
        }
        _ => return None,
    };
    let is_unit = unit.trim() == "ms" || !unit.is_ascii() && unit.chars().count() <= 6;
    (is_unit && addresses(line).next().is_some() && !line.contains(NO_RESPONSE)).then_some(time)
}

pub(super) fn is_reply(line: &str) -> bool {
    round_trip(line).is_some()
}

fn kind(line: &str) -> Kind {
    if let Some(time) = round_trip(line) {
        return Kind::Reply(time);
    }
    // Every message ends as a sentence does, in some script. Statistics and prompts do not count.
    let is_sentence = line.ends_with(|c: char| c == '.' || !c.is_ascii())
        && line.contains(|c: char| c.is_alphabetic() || !c.is_ascii())
        && !line.contains(['%', '>', '=']);
    match line {
        _ if line.starts_with('#') => Kind::Other,
        _ if line.ends_with([':', '：']) => {
            if addresses(line).next().is_some() {
                Kind::Heading
            } else {
                Kind::Other
            }
        }
        _ if LOSSES.split('|').any(|message| line.contains(message)) => Kind::Loss,
        _ if is_sentence => Kind::Doubtful,
        _ => Kind::Other,
    }
}

/// The name and the address in `Pinging game.example [192.0.2.1] with 32 bytes of data:`.
fn names(heading: &str) -> Vec<&str> {
    let name = heading.split_once(" [").and_then(|(before, _)| before.split(' ').next_back());
    name.into_iter().chain(addresses(heading).next()).collect()
}

/// The number of probes that were sent, if `block` is the statistics that close a run.
fn sent_in(block: &[Line<'_>]) -> Option<usize> {
    let (_, counts, _) = block.get(1).filter(|(_, line, _)| line.matches('=').count() == 3)?;
    Some(leading_number(counts.split_once('=')?.1.trim_start())?.0 as usize)
}

/// Decides which doubtful lines are losses. The statistics of their run say, if it has any.
/// Otherwise they are notes in English, whose messages are all known, and losses if they recur or
/// are in a code page that cannot be read. If the user has named the format, any other is a loss.
fn settle(file: &DataFile, lines: &mut [Line<'_>], is_named: bool) -> Result<(), Problem> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for (_, line, _) in lines.iter().filter(|(.., kind)| *kind == Kind::Doubtful) {
        *counts.entry(line).or_default() += 1;
    }
    if counts.is_empty() {
        return Ok(());
    }
    let reply = lines.iter().find(|(.., kind)| matches!(kind, Kind::Reply(_)));
    let english = ["Reply from ", "Connecting to ", "Probing "];
    let is_english = reply.is_some_and(|(_, line, _)| english.iter().any(|it| line.contains(it)));

    let mut blocks = lines.chunk_by_mut(|_, (.., next)| *next != Kind::Heading).peekable();
    while let Some(block) = blocks.next() {
        let count = |test: fn(Kind) -> bool| block.iter().filter(|line| test(line.2)).count();
        let sure = count(|kind| matches!(kind, Kind::Reply(_) | Kind::Loss));
        let doubtful = count(|kind| kind == Kind::Doubtful);
        let is_run = sure > 0 || block[0].2 == Kind::Heading && sent_in(block).is_none();
        let sent = blocks.peek().and_then(|next| sent_in(next));
        for (_, line, kind) in block.iter_mut().filter(|it| is_run && it.2 == Kind::Doubtful) {
            *kind = match sent {
                Some(sent) if sent == sure + doubtful => Kind::Loss,
                Some(sent) if sent == sure => Kind::Other,
                // An error from a router starts as a reply does.
                _ if line.contains(": ") && addresses(line).next().is_some() => Kind::Loss,
                _ if is_english => Kind::Other,
                _ if is_named || counts[line] > 1 || line.contains('\u{fffd}') => Kind::Loss,
                _ => return Err(file
                    .problem_with(line, "cannot tell whether this line says that a probe was lost")
                    .hint("delete it if ping did not print it, or else give `format` (--format) as windows-ping")),
            };
        }
    }
    Ok(())
}

pub(super) fn read(file: &DataFile, is_named: bool, flows: &mut Flows) -> Result<Facts, Problem> {
    let lines = stamped(file).filter(|(_, line)| !line.is_empty());
    let mut lines = Vec::from_iter(lines.map(|(stamp, line)| (stamp, line, kind(line))));
    settle(file, &mut lines, is_named)?;
    // With no stamps, the times follow from Windows' fixed waits. PsPing and tcping, which end
    // their replies with a fraction, may have been given any interval.
    let mut replies = lines.iter().filter(|(.., kind)| matches!(kind, Kind::Reply(_)));
    let has_fixed_waits = replies.all(|(stamp, line, _)| {
        *stamp == Stamp::None && line.bytes().rfind(|byte| b"=<.".contains(byte)) != Some(b'.')
    });

    // What stood before the figures on the last reply, which names the current host.
    let (mut heading, mut sender, mut sent) = (None, None, Time::ZERO);
    let (mut loss, mut are_mixed) = (None, false);
    for (stamp, line, kind) in lines {
        loss = loss.or((kind == Kind::Loss).then_some(line));
        let round_trip = match kind {
            Kind::Reply(time) => Some(time),
            Kind::Loss => None,
            _ => {
                heading = Some(line).filter(|_| kind == Kind::Heading).or(heading);
                continue;
            }
        };
        if let Some(heading) = heading.take() {
            flows.start(&names(heading), None);
            sender = None;
        }
        // The address on a line with no time is that of a router.
        if round_trip.is_some() && !sender.is_some_and(|sender| line.starts_with(sender)) {
            sender = line.split_inclusive(['=', '<']).next();
            let before = flows.place();
            flows.turn_to(addresses(line).next().as_slice());
            are_mixed |= flows.place() < before;
        }
        let stamp = match round_trip {
            _ if has_fixed_waits => Stamp::At(sent),
            Some(_) => stamp,
            None => Stamp::None,
        };
        flows.current().push(Sample::new(None, stamp, round_trip));
        // A message with an address in it is an error from a router, and came at once.
        let timed_out = round_trip.is_none() && !line.contains(':');
        let waited = if timed_out { TIMEOUT + INTERVAL } else { INTERVAL };
        sent = (sent + waited.max(round_trip.unwrap_or_default())).min(Time::NEVER);
    }
    if let Some(line) = loss.filter(|_| are_mixed) {
        return Err(file
            .problem_with(
                line,
                "this lost probe names no flow, and the replies of several hosts are mixed",
            )
            .hint("record each host in a file of its own"));
    }
    let stamped = if has_fixed_waits { Stamped::Sending } else { Stamped::Reply };
    Ok(Facts { lists_losses: true, ..Facts::new("Windows ping's round trips", stamped) })
}
