//! The output of `mtr --raw`, which has a line for each probe of each hop.
//!
//! `x HOP SEQUENCE` is a probe, `p HOP MICROSECONDS SEQUENCE` its reply, `h HOP ADDRESS` who
//! answered, and `d HOP NAME` their name. Old releases print no `x` lines and no sequence numbers.

use std::collections::BTreeMap;

use waylay_core::kernel::Time;
use waylay_core::value::DataFile;

use super::lines::stamped;
use crate::recording::reading::{Facts, Flow, Flows, Line, Reading, Stamped};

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

/// One run of `mtr`.
#[derive(Default)]
struct Route {
    hops: BTreeMap<u8, Flow>,
    /// By sequence number, the place of each probe among the lines of its hop.
    places: BTreeMap<(u8, u32), usize>,
}

impl Route {
    /// Adds the last hop to `flows`, or all the hops.
    fn finish(self, flows: &mut Flows, takes_all: bool) {
        let mut hops = Vec::<Flow>::new();
        // Probes that were meant to go beyond the last hop are answered by it too.
        for hop in self.hops.into_values().filter(|hop| !hop.names.is_empty()) {
            if hops.iter().all(|nearer| nearer.names[0] != hop.names[0]) {
                hops.push(hop);
            }
        }
        let passed = if takes_all { 0 } else { hops.len().saturating_sub(1) };
        for hop in hops.into_iter().skip(passed) {
            flows.turn_to(&Vec::from_iter(hop.names.iter().map(String::as_str)));
            flows.push(Line::Start { first: None });
            flows.current().lines.extend(hop.lines);
        }
    }
}

/// Reads the last hop of each run, or if `takes_all` every hop.
pub(in crate::recording) fn read(file: &DataFile, takes_all: bool) -> Reading {
    let (mut flows, mut route, mut latest) = (Flows::default(), Route::default(), None);
    for (stamp, line) in stamped(file) {
        let Some((letter, hop, value, number)) = parts(line) else { continue };
        let figure = value.parse::<u32>().ok();
        if letter == "x"
            && std::mem::replace(&mut latest, figure) != Some(SEQUENCE[1])
            && figure == Some(SEQUENCE[0])
        {
            std::mem::take(&mut route).finish(&mut flows, takes_all);
        }
        let Flow { names, lines, .. } = route.hops.entry(hop).or_default();
        match (letter, figure) {
            ("x", Some(number)) => {
                route.places.insert((hop, number), lines.len());
                lines.push(Line::probe(Some(lines.len() as u32), stamp, None));
            }
            ("p", Some(micros)) => {
                let time = Some(Time::from_micros(micros.into()));
                match number.and_then(|number| route.places.get(&(hop, number))) {
                    Some(&place) => {
                        if let Line::Probe { round_trip, .. } = &mut lines[place] {
                            *round_trip = round_trip.or(time);
                        }
                    }
                    None if latest.is_none() && number.is_none() => {
                        lines.push(Line::probe(None, stamp, time))
                    }
                    None => {}
                }
            }
            ("h" | "d", _) if !names.iter().any(|name| name == value) => {
                names.push(value.to_owned())
            }
            _ => {}
        }
    }
    route.finish(&mut flows, takes_all);
    let hop = if takes_all { "one hop" } else { "the last hop that answers" };
    let facts = Facts {
        description: format!("mtr's round trips to {hop}"),
        stamped: if latest.is_some() { Stamped::Sending } else { Stamped::Reply },
        ..Facts::default()
    };
    Reading { flows, facts }
}
