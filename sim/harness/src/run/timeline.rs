//! The metrics as a run goes, for the viewer to chart.

use waylay_core::checks::{Metrics, Reading};
use waylay_core::kernel::Time;

use crate::log::Record;

const INTERVAL: Time = Time::from_millis(100);

pub(super) struct Timeline {
    /// When the metrics are next read.
    pub due: Time,
    /// By metric, as of the last time.
    last: Vec<Option<Reading>>,
}

impl Timeline {
    pub fn new(is_wanted: bool) -> Timeline {
        Timeline { due: if is_wanted { INTERVAL } else { Time::NEVER }, last: Vec::new() }
    }

    /// The record of the metrics that have changed, if any has.
    pub fn read(&mut self, now: Time, metrics: &Metrics) -> Option<Record> {
        self.due = now + INTERVAL;
        let mut changed = Vec::new();
        for (place, (name, reading)) in metrics.readings().enumerate() {
            if self.last.len() <= place {
                self.last.push(Some(Reading::Figure(0.0)));
            }
            if std::mem::replace(&mut self.last[place], reading) != reading {
                changed.extend(reading.map(|reading| (name.to_owned(), reading)));
            }
        }
        (!changed.is_empty()).then_some(Record::Metrics(now, changed))
    }
}
