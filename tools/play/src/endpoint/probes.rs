//! Measuring one link's round trips and losses. A probe rides on a packet that goes anyway.

use std::collections::VecDeque;

use waylay_core::kernel::Time;

/// The time between probes.
const INTERVAL: Time = Time::from_millis(100);

/// How long a probe or an answer waits for a packet to ride on.
const PATIENCE: Time = Time::from_millis(50);

/// A probe that has had no answer for this long is lost.
const TIMEOUT: Time = Time::from_secs(3);

/// After this many losses in a row the peer is most likely gone, and is probed a tenth as often.
const MANY_LOSSES: u32 = 100;

/// How many of the latest probes the figure of loss is over, and how many answers may wait.
const KEPT: usize = 100;

#[derive(Default)]
pub(super) struct Probes {
    next: (u8, Time),
    unanswered: VecDeque<(u8, Time)>,
    to_answer: VecDeque<(u8, Time)>,
    /// Whether each of the latest was lost.
    recent: VecDeque<bool>,
    losses_in_a_row: u32,
    pub round_trip: Option<Time>,
    /// When each that has been settled was sent, and its round trip, for the caller to take.
    pub settled: Vec<(Time, Option<Time>)>,
}

impl Probes {
    /// When a frame must go, though it has nothing else to carry. A match waits for the first measure.
    pub fn due(&self) -> Time {
        let patience = self.round_trip.map_or(Time::ZERO, |_| PATIENCE);
        self.to_answer.front().map_or(self.next.1, |&(_, heard)| heard.min(self.next.1)) + patience
    }

    /// The probe and the answer for a frame that goes now.
    pub fn take(&mut self, now: Time) -> (Option<u8>, Option<(u8, u16)>) {
        while let Some((_, sent)) = self.unanswered.pop_front_if(|(_, sent)| now - *sent > TIMEOUT)
        {
            self.settle(sent, None);
        }
        let (number, due) = self.next;
        let probe = (now >= due).then(|| {
            let interval = INTERVAL * if self.losses_in_a_row < MANY_LOSSES { 1 } else { 10 };
            self.next = (number.wrapping_add(1), due.max(now - PATIENCE) + interval);
            self.unanswered.push_back((number, now));
            number
        });
        let held = |heard: Time| u16::try_from((now - heard).as_micros() / 10).unwrap_or(u16::MAX);
        (probe, self.to_answer.pop_front().map(|(number, heard)| (number, held(heard))))
    }

    pub fn hear(&mut self, now: Time, probe: Option<u8>, answer: Option<(u8, u16)>) {
        self.to_answer
            .extend(probe.filter(|_| self.to_answer.len() < KEPT).map(|number| (number, now)));
        let Some((number, held)) = answer else { return };
        let place = self.unanswered.iter().position(|&(sent, _)| sent == number);
        if let Some((_, sent)) = place.and_then(|place| self.unanswered.remove(place)) {
            let sample = (now - sent - Time::from_micros(i64::from(held) * 10)).max(Time::ZERO);
            self.round_trip = Some(self.round_trip.map_or(sample, |it| it + (sample - it) / 8));
            self.settle(sent, Some(sample));
        }
    }

    fn settle(&mut self, sent: Time, round_trip: Option<Time>) {
        if self.recent.len() == KEPT {
            self.recent.pop_front();
        }
        self.recent.push_back(round_trip.is_none());
        self.losses_in_a_row = round_trip.map_or(self.losses_in_a_row.saturating_add(1), |_| 0);
        self.settled.push((sent, round_trip));
    }

    pub fn loss(&self) -> f64 {
        self.recent.iter().filter(|&&is_lost| is_lost).count() as f64
            / self.recent.len().max(1) as f64
    }
}
