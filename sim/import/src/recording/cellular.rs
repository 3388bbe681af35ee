//! Replaying a Mahimahi trace: the moments at which a cellular link could carry 1,500 bytes.

use std::ops::Range;

use waylay_core::kernel::Time;

use super::probes::{Silence, beyond_chance, median_gap};

/// What one opportunity carries. Small packets share it, and what is not used is lost.
pub(super) const OPPORTUNITY_BYTES: u64 = 1500;

#[derive(Debug, PartialEq)]
pub struct Cellular {
    /// In order. The last is the length of the trace, and is not zero.
    pub(super) opportunities: Vec<Time>,
    pub(super) start: Time,
}

/// How many bytes of a trace's capacity one link has used or let pass.
#[derive(Clone, Default)]
pub struct Cursor(u128);

impl Cellular {
    pub(super) fn length(&self) -> Time {
        self.opportunities[self.opportunities.len() - 1]
    }

    /// The gaps between opportunities that would be outages in any other recording.
    pub(super) fn outages(&self) -> impl Iterator<Item = Range<Time>> {
        let spacing = median_gap(self.opportunities.iter().copied()).unwrap_or(self.length());
        let gaps = self.opportunities.windows(2);
        let silences = gaps.filter_map(|pair| Silence::of(pair[0] + spacing..pair[1], spacing));
        beyond_chance(silences.collect(), self.opportunities.len())
    }

    /// When a packet sent at `now` leaves, or `None` if it would wait longer than `queue`.
    pub fn send(&self, cursor: &mut Cursor, now: Time, bytes: u32, queue: Time) -> Option<Time> {
        let unused =
            cursor.0.max(self.first_from(now + self.start) * u128::from(OPPORTUNITY_BYTES));
        let used = unused + u128::from(bytes.max(1));
        let departure = self.time_of((used - 1) / u128::from(OPPORTUNITY_BYTES)) - self.start;
        (departure - now <= queue).then(|| {
            cursor.0 = used;
            departure
        })
    }

    /// The number of the first opportunity at or after `time`, counted over all rounds.
    pub(super) fn first_from(&self, time: Time) -> u128 {
        let round = (time.as_micros() - 1).max(0) / self.length().as_micros();
        let within = self
            .opportunities
            .partition_point(|&opportunity| opportunity < time - self.length() * round);
        round as u128 * self.opportunities.len() as u128 + within as u128
    }

    pub(super) fn time_of(&self, opportunity: u128) -> Time {
        let count = self.opportunities.len() as u128;
        self.length() * (opportunity / count) as i64
            + self.opportunities[(opportunity % count) as usize]
    }
}
