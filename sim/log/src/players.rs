//! Where two players' logs of one match part. Each has its own packets and times, so only what they
//! had at each tick is compared.

use std::collections::BTreeMap;
use std::io::Read;

use waylay_core::kernel::{ConfirmedTick, Tick};

use crate::diff::{Sided, StateDifference};
use crate::{Comparison, Difference, Mismatches, Reader, Record};

/// A record's tick, and which of that tick's records it is.
fn key(record: &Record) -> Option<(Tick, u8)> {
    match record {
        Record::Tick(_, tick) => Some((tick.tick, 0)),
        Record::Checksum(_, tick, _) => Some((*tick, 1)),
        Record::State(_, tick, _) => Some((*tick, 2)),
        _ => None,
    }
}

/// Returns how many ticks both logs have, and how they differ in those. An error says which log,
/// 0 or 1, it is from.
pub fn compare_players<R: Read>([first, second]: [Reader<R>; 2]) -> Sided<(u64, Comparison)> {
    let headers = [first.header().clone(), second.header().clone()];
    let mut known = BTreeMap::new();
    for record in first {
        let record = record.map_err(|error| (0, error))?;
        known.extend(key(&record).map(|key| (key, record)));
    }
    let (mut found, mut mismatches, mut common) = (Comparison::default(), Mismatches::default(), 0);
    let mut last_alike = None;
    for right in second {
        let mut right = right.map_err(|error| (1, error))?;
        let Some(mut left) = key(&right).and_then(|key| known.remove(&key)) else { continue };
        let is_alike = match (&mut left, &mut right) {
            (Record::State(_, tick, left), Record::State(_, _, right)) => {
                found.first_state =
                    found.first_state.take().or_else(|| StateDifference::of(*tick, left, right));
                continue;
            }
            (Record::Tick(_, left), Record::Tick(_, right)) => {
                drop_lone_checksum([left, right]);
                left == right
            }
            (Record::Checksum(.., left), Record::Checksum(.., right)) => left == right,
            _ => continue,
        };
        common += 1;
        if found.first.is_none() && is_alike {
            last_alike = Some(left);
            continue;
        }
        found.first.get_or_insert_with(|| {
            Difference::between(
                last_alike.as_slice(),
                [Some(&left), Some(&right)],
                headers.each_ref(),
            )
        });
        mismatches.add(true, &left);
        mismatches.add(false, &right);
    }
    found.first.iter_mut().for_each(|first| first.all = mismatches.lines());
    Ok((common, found))
}

/// A peer also hashes the tick on which its own log ends.
fn drop_lone_checksum(ticks: [&mut ConfirmedTick; 2]) {
    if ticks.iter().any(|tick| tick.checksum.is_none()) {
        ticks.into_iter().for_each(|tick| tick.checksum = None);
    }
}
