//! Finding a misspelt peer in a field that the model has declared no names for.
//!
//! `Never(Heard(from: "anna"))` cannot be refused as it loads, since `from` might hold any text. But
//! if nothing in the run matches it, and something would have with the peer "ana" there, then only
//! the slip made it hold.

use waylay_core::checks::Report;
use waylay_core::kernel::{Event, Time};

use super::Pattern;
use super::names::NearMiss;

/// A pattern with a [`NearMiss`], which no event has matched yet.
#[derive(Clone)]
pub(super) struct Typo {
    near_miss: NearMiss,
    written: Pattern,
    corrected: Pattern,
    /// The first event that the corrected pattern matched.
    evidence: Option<(Time, String)>,
}

impl Typo {
    pub fn all_in(pattern: &Pattern) -> impl Iterator<Item = Typo> {
        pattern.near_misses.iter().map(|near_miss| {
            let mut corrected = pattern.clone();
            near_miss.correct(&mut corrected.wanted);
            Typo {
                near_miss: near_miss.clone(),
                written: pattern.clone(),
                corrected,
                evidence: None,
            }
        })
    }

    /// Takes note of `event`, and says whether this may still be a typo.
    pub fn survives(&mut self, event: &Event) -> bool {
        if self.evidence.is_none() && self.corrected.matches(event) {
            self.evidence = Some((event.time, event.what.to_string()));
        }
        !self.written.matches(event)
    }

    pub fn report(&self, invariant: &'static str, report: &mut Report) {
        let Some((time, event)) = &self.evidence else { return };
        let (pattern, NearMiss { text, peer }) = (&self.written, &self.near_miss);
        let message = format_args!(
            "{pattern} misses {event}: no peer is called {text:?}; did you mean {peer:?}?"
        );
        report.violate(invariant, *time, message);
    }
}
