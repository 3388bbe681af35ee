//! Keeping added faults so short, and so far apart, that no peer times out.

use waylay::kernel::Time;
use waylay::scenario::Settings;
use waylay::value::Value;

use super::faults::timeout_of;
use super::tree::{children, flattened, time_of, values};

/// The script's own steps that an added fault must keep clear of, since it would prolong them.
const DISRUPTIONS: [&str; 13] = [
    "Pause",
    "Resume",
    "Slow",
    "Cut",
    "Partition",
    "Disconnect",
    "Heal",
    "Hold",
    "Release",
    "Drop",
    "Spike",
    "Join",
    "Rejoin",
];

/// When each fault of a run begins and ends.
pub struct Outages {
    /// The longest that peers may be out of contact, which leaves time for a round trip and a resend.
    pub longest: Time,
    spans: Vec<(Time, Time)>,
}

impl Outages {
    /// Those of the scenario's own `script`.
    pub fn new(script: &[Value], settings: &Settings) -> Outages {
        let steps = flattened(script);
        let disrupts =
            |step: &&Value| values(step).iter().any(|(_, it)| DISRUPTIONS.contains(&it.name()));
        let longest = timeout_of(settings) / 2;
        let spans = steps.iter().filter(disrupts).filter_map(span_of);
        Outages { longest, spans: spans.map(|(start, end)| (start - longest, end)).collect() }
    }

    /// Adds a fault and its repair, unless they and the faults next to them would last too long.
    pub fn admit(&mut self, steps: &[Value]) -> bool {
        let join = |a: (Time, Time), b: (Time, Time)| (a.0.min(b.0), a.1.max(b.1));
        let Some(own) = steps.iter().filter_map(span_of).reduce(join) else { return false };
        let gap = self.longest / 2;
        let is_near = |other: &(Time, Time)| other.0 < own.1 + gap && own.0 < other.1 + gap;
        let joined = self.spans.iter().copied().filter(is_near).fold(own, join);
        let fits = joined.1 - joined.0 <= self.longest;
        if fits {
            self.spans.retain(|other| !is_near(other));
            self.spans.push(joined);
        }
        fits
    }
}

/// From the time of a step until each time in it, such as a spike's delay, has passed.
fn span_of(step: &Value) -> Option<(Time, Time)> {
    let [cue, action] = children(step)[..] else { return None };
    let lengths = children(action).into_iter().filter(|_| action.name() != "ClockJump");
    let start = time_of(cue)?;
    Some((start, lengths.filter_map(time_of).fold(start, |end, length| end + length)))
}
