//! How a session ends: its figures, and the last record of its log.

use waylay_core::kernel::{Node, Time};
use waylay_log::{Outcome, Record, Sink};
use waylay_netcode::lockstep::stall_note;

use super::Session;
use crate::{Dropped, Error, Transport};

impl<N: Node, T: Transport> Session<N, T> {
    /// The node's metrics and broken invariants so far, the figures of the links, and a note on who
    /// causes the stalls. It is `None` until this peer has started.
    pub fn outcome(&self) -> Option<Outcome> {
        let (driver, roster, now) = (self.driver.as_ref()?, self.roster(), self.moment().time);
        let mut outcome = driver.observed().outcome(now);
        let note = stall_note(roster, roster.all(), now, |name| outcome.metric(name));
        outcome.remarks.extend(note);
        let Dropped { unreadable, replayed, refused } = self.dropped();
        for (name, count) in
            [("unreadable", unreadable), ("replayed", replayed), ("refused", refused)]
        {
            outcome.metrics.insert(format!("link.{name}"), Some(count as f64));
        }
        for peer in self.endpoint.neighbours {
            let link = self.endpoint.stats(peer);
            let figures = [
                ("round_trip_ms", link.round_trip.map(Time::as_millis_f64)),
                ("loss", link.round_trip.map(|_| link.loss)),
                ("bytes_sent", Some(link.bytes_sent as f64)),
            ];
            outcome.metrics.extend(
                figures.map(|(name, it)| (format!("link.{name}[{}]", roster.name(peer)), it)),
            );
        }
        Some(outcome)
    }

    /// Ends the log, and says whether all of it was written. Dropping the session does the first.
    pub fn close_log(&mut self) -> Result<(), Error> {
        if let Some(outcome) = self.outcome() {
            self.log.record(&Record::End(Box::new(outcome)));
        }
        Ok(self.log.close()?)
    }
}

impl<N: Node, T: Transport> Drop for Session<N, T> {
    fn drop(&mut self) {
        // The log of a panic has no end, as that of a kill has none.
        if !std::thread::panicking() {
            drop(self.close_log());
        }
    }
}
