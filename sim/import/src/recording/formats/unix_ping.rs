//! The output of `ping` on Linux, macOS and the BSDs, in any language, and of `fping`.

use waylay_core::kernel::Time;
use waylay_core::value::DataFile;

use super::lines::{addresses, leading_number, milliseconds, stamped};
use crate::recording::flows::{Flow, Flows};
use crate::recording::samples::{Facts, Sample, Stamp, Stamped};

/// What stands between `fping`'s host and its sequence number.
const FPING: &str = " : [";

/// What stands before a sequence number. iputils has its own for Czech and for Georgian.
const MARKERS: [&str; 8] =
    ["icmp_seq=", "icmp_seq ", "icmp_req=", ": seq=", FPING, "pořadí=", "icmp_seq =", "icm_seq="];

/// The first word of a run. Ukrainian alone translates it.
const OPENINGS: [&str; 3] = ["PING ", "PING6(", "ПІНГ "];

/// On a line about one probe, what stands before its sequence number, that, and what follows it.
fn sequence(line: &str) -> Option<(&str, u32, &str)> {
    MARKERS.iter().find_map(|marker| {
        let (before, rest) = line.split_once(marker)?;
        let (number, rest) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        Some((before, number.parse().ok()?, rest))
    })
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

/// The first line of a run: the names of its host, and the number of its first probe.
fn opening(line: &str) -> Option<(Vec<&str>, u32)> {
    let (word, rest) = OPENINGS.iter().find_map(|word| Some((*word, line.split_once(word)?.1)))?;
    if word == "PING6(" {
        return Some((addresses(rest).last().into_iter().collect(), 0));
    }
    let name = rest.split([' ', '(']).next().map(|name| name.strip_suffix(':').unwrap_or(name));
    let address = addresses(rest.split_once('(').map_or(rest, |(_, inside)| inside)).next();
    // Linux counts from 1, and shows the size as `56(84)` or the address in brackets.
    let is_linux = rest.contains(')') && !rest.contains("):");
    Some((name.into_iter().chain(address).collect(), is_linux.into()))
}

/// `10 packets transmitted, 9 received, +1 errors, 10% packet loss, time 9012ms`. Languages put
/// the words and the number of each part in any order, but keep the order of the parts.
fn closing(line: &str) -> Option<(u32, Option<Time>)> {
    let line = line.replace('，', ", ").replace(",+", ", +");
    let parts = Vec::from_iter(line.split(", ").map(str::trim));
    let number = |part: &str| {
        let end = part.rfind(|c: char| c.is_ascii_digit())? + 1;
        part[part[..end].trim_end_matches(|c: char| c.is_ascii_digit()).len()..end].parse().ok()
    };
    let (counts, rest) = parts.split_at(parts.iter().position(|part| part.contains('%'))?);
    let is_aside = |part: &&&str| part.starts_with('+') || part.ends_with("duplicates");
    let sent: u32 = number(counts.iter().rev().filter(|it| !is_aside(it)).nth(1)?)?;
    // The last part on macOS may count late replies, and starts with that number.
    let took = rest.get(1).filter(|part| !part.starts_with(|c: char| c.is_ascii_digit()));
    let took = took
        .and_then(|part| leading_number(part.trim_start_matches(|c: char| !c.is_ascii_digit())));
    Some((sent, took.map(|(millis, _)| milliseconds(millis))))
}

pub(super) fn read(file: &DataFile, flows: &mut Flows) -> Facts {
    // What stood before the number on the last reply, which names the current host.
    let mut sender = None;
    for (stamp, line) in stamped(file) {
        if let Some((before, number, rest)) = sequence(line) {
            let (round_trip, is_fping) = (round_trip(rest), rest.starts_with(']'));
            // The address on a line with no time is that of a router.
            if (round_trip.is_some() || is_fping) && sender.replace(before) != Some(before) {
                let host = before.split_whitespace().next_back().filter(|_| is_fping);
                match host.or_else(|| addresses(before).last()) {
                    Some(host) if flows.return_to(host) => {}
                    // The host that was asked for may answer from another address.
                    Some(host) if is_unanswered(flows.current()) => flows.call(host),
                    Some(host) => flows.turn_to(&[host]),
                    None => {}
                }
            }
            let stamp = if round_trip.is_some() { stamp } else { Stamp::None };
            let is_flagged = rest.ends_with("!)");
            flows.current().push(Sample { number: Some(number), stamp, round_trip, is_flagged });
        } else if let Some((names, first)) = opening(line) {
            flows.start(&names, Some(first));
            sender = None;
        } else if line.ends_with("--") {
            // The heading of the statistics names their host.
            let _ = line.split_whitespace().any(|word| flows.return_to(word));
            sender = None;
        } else if let Some((sent, took)) = closing(line).filter(|_| !line.contains(" = ")) {
            flows.current().end(sent, took);
        }
    }
    Facts::new("ping's round trips", Stamped::Reply)
}

/// Whether the last run of `flow` has had its first line, and no reply yet.
fn is_unanswered(flow: &Flow) -> bool {
    let run = flow.sections.last().filter(|run| run.first.is_some());
    run.is_some_and(|run| run.samples.iter().rev().all(|sample| sample.round_trip.is_none()))
}
