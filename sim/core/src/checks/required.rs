//! A part's own word on which checks it needs, so that a model cannot lose them.

use std::any::Any;

use super::{Check, Report, WorldView};
use crate::kernel::{ConfirmedTick, Event, Moment, Packet, StateDump, Time, Transit};

/// Checks that look at no node, and so suit any model.
pub type AnyChecks = Vec<Box<dyn Check<()>>>;

/// A fact that a part [states](crate::kernel::Context::witness) as it starts.
///
/// If the run has no check of this name, it gets the ones that the part can make, or else fails.
pub struct Required {
    /// The [name](Check::name) of one of the checks.
    pub check: &'static str,
    /// Makes them all, if that takes nothing from the model.
    pub make: Option<Box<dyn Fn() -> AnyChecks>>,
}

impl Required {
    /// The checks, for a run whose peers are `N`s, if they can be made.
    pub fn checks<N>(&self) -> Option<Vec<Box<dyn Check<N>>>> {
        let adapt = |check| Box::new(WithoutNodes(check)) as Box<dyn Check<N>>;
        Some(self.make.as_ref()?().into_iter().map(adapt).collect())
    }
}

struct WithoutNodes(Box<dyn Check<()>>);

impl<N> Check<N> for WithoutNodes {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn event(&mut self, event: &Event, report: &mut Report) {
        self.0.event(event, report);
    }

    fn confirmed(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool, report: &mut Report) {
        self.0.confirmed(at, tick, is_first, report);
    }

    fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {
        self.0.witness(at, fact, report);
    }

    fn state_dumped(&mut self, at: Moment, dump: &StateDump, report: &mut Report) {
        self.0.state_dumped(at, dump, report);
    }

    fn watches_packets(&self) -> bool {
        self.0.watches_packets()
    }

    fn sent(&mut self, transit: Transit, payload: &[u8], report: &mut Report) {
        self.0.sent(transit, payload, report);
    }

    fn delivered(&mut self, at: Moment, packet: Packet<'_>, report: &mut Report) {
        self.0.delivered(at, packet, report);
    }

    fn interval(&self) -> Option<Time> {
        self.0.interval()
    }

    fn inspect(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        self.0.inspect(&world.without_nodes(), report);
    }

    fn finish(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        self.0.finish(&world.without_nodes(), report);
    }
}
