//! The output of `mtr --raw`, which has a line for each probe of each hop.
//!
//! `x HOP SEQUENCE` is a probe, `p HOP MICROSECONDS SEQUENCE` its reply, `h HOP ADDRESS` who
//! answered, and `d HOP NAME` their name. Old releases print no `x` lines and no sequence numbers.

use std::collections::BTreeMap;

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use super::lines::stamped;
use crate::recording::flows::Flows;
use crate::recording::samples::{Facts, Sample, Stamped};

/// The sequence number that a run starts with, and the one after which it comes back to that.
const SEQUENCE: [u32; 2] = [33_000, 65_535];

/// A line's letter, its hop, and its one or two values.
fn parts(line: &str) -> Option<(&str, u8, &str, Option<u32>)> {
    let mut words = line.split(' ').rev().take(4).collect::<smallvec::SmallVec<[_; 4]>>();
    words.reverse();
    match words[..] {
        ["p", hop, micros, number] => Some(("p", hop.parse().ok()?, micros, number.parse().ok())),
        [.., letter @ ("x" | "h" | "d" | "p"), hop, value] => {
            Some((letter, hop.parse().ok()?, value, None))
        }
        _ => None,
    }
}

/// Whether `line` says who answered a probe, as one does before any round trip.
pub(super) fn is_reply(line: &str) -> bool {
    matches!(parts(line), Some(("h", _, address, _)) if address.parse::<std::net::IpAddr>().is_ok())
}

/// Refuses the reports of `mtr` and WinMTR, whose rows would pass for probes.
pub(super) fn refuse_report(file: &DataFile) -> Result<(), Problem> {
    let is_heading =
        |line: &&str| line.contains("Best") && line.contains("Wrst") || line.contains("\"mtr\":");
    match file.text.lines().take(10).find(is_heading) {
        Some(line) => Err(file
            .problem_with(line, "this report sums up each hop of a route, and lists no probes")
            .hint("record with mtr --raw, or ping the last hop")),
        None => Ok(()),
    }
}

#[derive(Default)]
struct Hop<'a> {
    /// Who has answered.
    names: Vec<&'a str>,
    samples: Vec<Sample>,
    /// By sequence number, the place of each probe in `samples`.
    places: BTreeMap<u32, usize>,
}

/// Adds the destination of one run to `flows`, or if `takes_all` every hop that answers.
fn add_route(
    file: &DataFile,
    route: BTreeMap<u8, Hop<'_>>,
    takes_all: bool,
    flows: &mut Flows,
) -> Result<(), Problem> {
    // Probes that were meant to go beyond the destination are answered by it too. The most probes
    // that went to a silent hop beyond the last that answered are `unanswered`.
    let (mut hops, mut unanswered) = (Vec::<Hop<'_>>::new(), 0);
    for hop in route.into_values() {
        unanswered = if hop.names.is_empty() { unanswered.max(hop.samples.len()) } else { 0 };
        if hop.names.first().is_some_and(|name| hops.iter().all(|it| it.names[0] != *name)) {
            hops.push(hop);
        }
    }
    // Once the destination has answered, mtr probes no further.
    if let Some(last) = hops.last().filter(|last| !takes_all && unanswered * 2 > last.samples.len())
    {
        let name = last.names[0];
        return Err(file
            .problem(format_args!("the destination never answers: the hops beyond {name} are silent, so that is a router"))
            .hint(format!("ping the destination, or take a router with `flow` (--flow), such as {name:?}")));
    }
    let passed = if takes_all { 0 } else { hops.len().saturating_sub(1) };
    for hop in hops.into_iter().skip(passed) {
        flows.start(&hop.names, None);
        hop.samples.into_iter().for_each(|sample| flows.current().push(sample));
    }
    Ok(())
}

pub(super) fn read(file: &DataFile, takes_all: bool, flows: &mut Flows) -> Result<Facts, Problem> {
    let (mut route, mut latest) = (BTreeMap::<u8, Hop<'_>>::new(), None);
    for (stamp, line) in stamped(file) {
        let Some((letter, hop, value, number)) = parts(line) else { continue };
        let figure = value.parse::<u32>().ok();
        if letter == "x"
            && std::mem::replace(&mut latest, figure) != Some(SEQUENCE[1])
            && figure == Some(SEQUENCE[0])
        {
            add_route(file, std::mem::take(&mut route), takes_all, flows)?;
        }
        let Hop { names, samples, places } = route.entry(hop).or_default();
        let time = figure.map(|micros| Time::from_micros(micros.into()));
        match (letter, figure, number.and_then(|number| places.get(&number))) {
            ("x", Some(number), _) => {
                places.insert(number, samples.len());
                samples.push(Sample::new(Some(samples.len() as u32), stamp, None));
            }
            ("p", _, Some(&place)) => {
                samples[place].round_trip = samples[place].round_trip.or(time)
            }
            ("p", Some(_), None) if latest.or(number).is_none() => {
                samples.push(Sample::new(None, stamp, time))
            }
            ("h" | "d", ..) if !names.contains(&value) => names.push(value),
            _ => {}
        }
    }
    add_route(file, route, takes_all, flows)?;
    let hop = if takes_all { "one hop" } else { "the last hop that answers" };
    let stamped = if latest.is_some() { Stamped::Sending } else { Stamped::Reply };
    Ok(Facts::new(format!("mtr's round trips to {hop}"), stamped))
}
