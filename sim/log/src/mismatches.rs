//! Where else two runs differ, once they have begun to.
//!
//! Their records no longer line up one by one, so each is put with those of its tick or its second.

use std::collections::BTreeMap;

use waylay_core::kernel::{Time, wire};
use xxhash_rust::xxh3::xxh3_64;

use crate::{LoggedEvent, Record};

/// How many stretches of each kind are listed.
const LISTED: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Tick(u32),
    Second(i64),
}

/// What two runs have at one place.
#[derive(Default)]
struct Balance {
    /// The hashes of one run's records, less those of the other's.
    sum: u64,
    /// Whether a sum of zero shows the two to be alike there. A tick with no checksum does not.
    is_telling: bool,
}

/// The stretches in which two runs differ.
#[derive(Default)]
pub struct Mismatches {
    places: BTreeMap<Place, Balance>,
    bytes: Vec<u8>,
}

impl Mismatches {
    /// Takes a record of the first run, or of the second.
    pub fn add(&mut self, is_first: bool, record: &Record) {
        self.bytes.clear();
        let (place, is_telling) = match record {
            Record::Tick(_, tick) => {
                wire::put(&mut self.bytes, tick);
                (Place::Tick(tick.tick.0), tick.checksum.is_some())
            }
            Record::Checksum(_, tick, value) => {
                wire::put(&mut self.bytes, value);
                (Place::Tick(tick.0), true)
            }
            Record::Event(LoggedEvent { tick: Some(tick), text, .. }) => {
                wire::put(&mut self.bytes, text);
                (Place::Tick(tick.0), false)
            }
            Record::Event(_) | Record::Packet(..) | Record::Sent(..) => {
                wire::put(&mut self.bytes, record);
                (Place::Second(record.time().unwrap_or_default().as_micros() / 1_000_000), true)
            }
            _ => return,
        };
        let (hash, balance) = (xxh3_64(&self.bytes), self.places.entry(place).or_default());
        balance.sum = balance.sum.wrapping_add(if is_first { hash } else { hash.wrapping_neg() });
        balance.is_telling |= is_telling;
    }

    /// A line for each stretch: those of ticks, and then those of time.
    pub fn lines(&self) -> Vec<String> {
        let (mut ticks, mut seconds) = (Vec::<[i64; 2]>::new(), Vec::new());
        let (mut is_open, mut last) = (false, None);
        for (&place, balance) in &self.places {
            let (stretches, at) = match place {
                Place::Tick(tick) => (&mut ticks, i64::from(tick)),
                Place::Second(second) => (&mut seconds, second),
            };
            is_open &= last.replace(std::mem::discriminant(&place)) == last;
            match stretches.last_mut().filter(|_| is_open) {
                _ if balance.sum == 0 => is_open &= !balance.is_telling,
                Some([_, end]) => *end = at,
                None => {
                    stretches.push([at, at]);
                    is_open = true;
                }
            }
        }
        let of_ticks = |&[first, last]: &[i64; 2]| match first == last {
            true => format!("tick {first}"),
            false => format!("ticks {first} to {last}"),
        };
        let of_time = |&[first, last]: &[i64; 2]| {
            let [from, to] = [first, last + 1].map(Time::from_secs);
            format!("packets or events from {from} to {to}")
        };
        [listed(&ticks, of_ticks), listed(&seconds, of_time)].concat()
    }
}

fn listed(stretches: &[[i64; 2]], line: impl Fn(&[i64; 2]) -> String) -> Vec<String> {
    let more = stretches.len().checked_sub(LISTED + 1).map(|more| format!("and {} more", more + 1));
    stretches.iter().take(LISTED).map(line).chain(more).collect()
}
