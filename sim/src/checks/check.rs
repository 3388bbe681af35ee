//! Checks: the only code, besides the script, that sees several peers at once.

use std::any::Any;

use super::Metrics;
use crate::kernel::{ConfirmedTick, Event, Moment, Packet, Roster, Time, Transit};
use crate::log::Violation;
use crate::net::World;

/// An invariant or a measure, over a run whose peers are `N`s. Every hook is optional.
#[expect(unused_variables, reason = "the names document the hooks")]
pub trait Check<N> {
    /// An event has happened. One in strict state comes once, however many peers see it.
    fn event(&mut self, event: &Event, report: &mut Report) {}

    /// A peer has confirmed a tick. It `is_first` if no other has yet.
    fn confirmed(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool, report: &mut Report) {
    }

    /// A peer has [stated a fact](crate::kernel::Context::witness), which `downcast_ref` opens.
    fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {}

    /// Whether to call [`sent`](Check::sent) and [`delivered`](Check::delivered).
    fn watches_packets(&self) -> bool {
        false
    }

    /// A packet has been put on a link.
    fn sent(&mut self, transit: Transit, payload: &[u8], report: &mut Report) {}

    /// A packet is about to be given to a peer.
    fn delivered(&mut self, at: Moment, packet: Packet<'_>, report: &mut Report) {}

    /// How often to [`inspect`](Check::inspect), if at all.
    fn interval(&self) -> Option<Time> {
        None
    }

    /// Looks at every live peer: at each interval, and after each fault on a peer.
    fn inspect(&mut self, world: &World<N>, report: &mut Report) {}

    /// The run is over.
    fn finish(&mut self, world: &World<N>, report: &mut Report) {}
}

/// Where checks put what they find.
pub struct Report {
    /// The run's metrics.
    pub metrics: Metrics,
    /// The peers' names, for messages.
    pub roster: Roster,
    pub(crate) violations: Vec<Violation>,
    pub(crate) remarks: Vec<String>,
}

impl Report {
    pub(crate) fn new(metrics: Metrics, roster: Roster) -> Report {
        Report { metrics, roster, violations: Vec::new(), remarks: Vec::new() }
    }

    /// Fails the run. Only the first breach of each invariant is kept, since the rest follow from it.
    pub fn violate(&mut self, invariant: &str, time: Time, message: impl std::fmt::Display) {
        if self.violations.iter().all(|known| known.invariant != invariant) {
            self.violations.push(Violation {
                invariant: invariant.to_owned(),
                time,
                message: message.to_string(),
            });
        }
    }

    /// Tells the reader something that fails nothing.
    pub fn remark(&mut self, remark: impl Into<String>) {
        self.remarks.push(remark.into());
    }
}
