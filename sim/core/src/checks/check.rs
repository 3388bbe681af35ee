//! Checks: the only code, besides the script, that sees several peers at once.

use std::any::Any;

use super::{Metrics, Violation, WorldView};
use crate::kernel::{
    ConfirmedTick, Event, Moment, Packet, PeerId, Roster, StateDump, Tick, Time, Transit,
};

/// An invariant or a measure, over a run whose peers are `N`s. Every hook is optional.
///
/// ```
/// # mod waylay { pub use waylay_core::*; }
/// use waylay::checks::{Check, Report, WorldView};
/// use waylay::kernel::Time;
///
/// struct Voter {
///     is_leader: bool,
/// }
///
/// struct OneLeader;
///
/// impl Check<Voter> for OneLeader {
///     fn interval(&self) -> Option<Time> {
///         Some(Time::from_millis(100))
///     }
///
///     fn inspect(&mut self, world: &WorldView<'_, Voter>, report: &mut Report) {
///         let leaders = world.live().filter(|peer| world.node(peer).is_some_and(|it| it.is_leader));
///         if leaders.len() > 1 {
///             report.violate("election.one_leader", world.now(), "two peers lead");
///         }
///     }
/// }
/// ```
#[expect(unused_variables, reason = "the names document the hooks")]
pub trait Check<N> {
    /// What tells it from other checks. The default is the name of its type.
    fn name(&self) -> &'static str {
        std::any::type_name::<Self>()
    }

    /// Whether it can fail a run, and is not only a measure. `waylay explore` asks, so as not to
    /// pass a model in which nothing is checked.
    fn is_invariant(&self) -> bool {
        false
    }

    /// An event has happened. One in strict state comes once, however many peers see it.
    fn event(&mut self, event: &Event, report: &mut Report) {}

    /// A peer has confirmed a tick. It `is_first` if no other has yet.
    fn confirmed(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool, report: &mut Report) {
    }

    /// A peer has [stated a fact](crate::kernel::Context::witness), which `downcast_ref` opens.
    fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {}

    /// A peer has dumped its state, as [asked](Report::ask_for_state) by this check or another.
    fn state_dumped(&mut self, at: Moment, dump: &StateDump, report: &mut Report) {}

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
    fn inspect(&mut self, world: &WorldView<'_, N>, report: &mut Report) {}

    /// The run is over.
    fn finish(&mut self, world: &WorldView<'_, N>, report: &mut Report) {}
}

/// Where checks put what they find.
pub struct Report {
    /// The run's metrics.
    pub metrics: Metrics,
    /// The peers' names, for messages.
    pub roster: Roster,
    #[doc(hidden)]
    pub violations: Vec<Violation>,
    #[doc(hidden)]
    pub remarks: Vec<String>,
    #[doc(hidden)]
    pub states_wanted: Vec<(PeerId, Tick)>,
    /// The first tick after which a check wants the state in its saved form.
    #[doc(hidden)]
    pub next_saved: Tick,
    /// A state that a peer had after a tick, which a check has worked out, for the log.
    #[doc(hidden)]
    pub state_found: Option<(PeerId, Tick, String)>,
    /// Whether errors are to be kept over time, for the viewer.
    #[doc(hidden)]
    pub wants_timeline: bool,
    /// What a check leaves as it finishes, to be counted with what peers report.
    #[doc(hidden)]
    pub handed_on: Option<Box<dyn Any + Send + Sync>>,
}

impl Report {
    #[doc(hidden)]
    pub fn new(metrics: Metrics, roster: Roster) -> Report {
        Report {
            metrics,
            roster,
            violations: Vec::new(),
            remarks: Vec::new(),
            states_wanted: Vec::new(),
            next_saved: Tick(u32::MAX),
            state_found: None,
            wants_timeline: false,
            handed_on: None,
        }
    }

    /// Fails the run. Only the first breach of each invariant is kept, since the rest follow from it.
    pub fn violate(&mut self, invariant: &str, time: Time, message: impl std::fmt::Display) {
        if self.violations.iter().all(|known| known.invariant != invariant) {
            self.violations.push(Violation {
                invariant: invariant.to_owned(),
                time,
                message: message.to_string(),
                ticks: None,
                details: Vec::new(),
            });
        }
    }

    /// Adds details to the violation of `invariant`, if there is one.
    pub fn elaborate(&mut self, invariant: &str, add: impl FnOnce(&mut Violation)) {
        if let Some(violation) =
            self.violations.iter_mut().find(|known| known.invariant == invariant)
        {
            add(violation);
        }
    }

    /// Asks `peer` to dump the state that it has after `tick`, which it must not have passed. The
    /// state is also kept in the log.
    pub fn ask_for_state(&mut self, peer: PeerId, tick: Tick) {
        self.states_wanted.push((peer, tick));
    }

    /// Adds a note to the outcome. It does not fail the run.
    pub fn remark(&mut self, remark: impl Into<String>) {
        self.remarks.push(remark.into());
    }
}
