//! How long allies wait to see a plan, and how long they would have waited the old way.
//!
//! In a game with undo, nothing is sent until an action that cannot be undone. The wait for that is
//! taken as ending at the side's very next such action, which can only flatter the old way.

use std::any::Any;
use std::collections::VecDeque;

use waylay_core::checks::{Check, Report, WorldView};
use waylay_core::kernel::{Moment, PeerId, Time};
use waylay_planning::moves::SideId;
use waylay_planning::whiteboard::{Alliances, Sharing, Version};

pub(super) const SHARED: &str = "plans.staleness_ms";
pub(super) const OLD_WAY: &str = "plans.old_way_staleness_ms";

/// What a peer tells the measure of staleness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Milestone {
    /// Its player has planned something, which is in this version of the side's queue.
    Planned(SideId, Version),
    /// Its copy of the side's queue has reached this version.
    Seen(SideId, Version),
    /// It has confirmed an action of the side's that could not be undone.
    Irreversible(SideId),
}

pub(super) struct Staleness {
    sharing: Sharing,
    /// By side, and then by ally.
    waits: Vec<Vec<Waits>>,
}

/// What one ally has yet to see of one side, by when it was planned.
struct Waits {
    ally: PeerId,
    is_running: bool,
    shared: VecDeque<(Version, Time)>,
    old_way: Vec<Time>,
}

impl Staleness {
    pub fn new(alliances: &Alliances, sharing: Sharing) -> Staleness {
        let waits =
            |ally| Waits { ally, is_running: true, shared: VecDeque::new(), old_way: Vec::new() };
        let of_side = |side| alliances.allies(side).into_iter().map(waits).collect();
        Staleness { sharing, waits: alliances.sides().map(of_side).collect() }
    }
}

impl Waits {
    fn end_shared(&mut self, up_to: Option<Version>, now: Time, report: &mut Report) {
        let is_seen = |&mut (version, _): &mut _| up_to.is_none_or(|seen| version <= seen);
        while let Some((_, planned)) = self.shared.pop_front_if(is_seen) {
            report.metrics.sample(SHARED, (now - planned).as_millis_f64());
        }
    }

    fn end_old_way(&mut self, now: Time, report: &mut Report) {
        for planned in self.old_way.drain(..) {
            report.metrics.sample(OLD_WAY, (now - planned).as_millis_f64());
        }
    }
}

impl<N> Check<N> for Staleness {
    fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {
        let Some(&milestone) = fact.downcast_ref::<Milestone>() else { return };
        let (Milestone::Planned(side, _)
        | Milestone::Seen(side, _)
        | Milestone::Irreversible(side)) = milestone;
        for waits in &mut self.waits[side.index()] {
            match milestone {
                Milestone::Planned(_, version) if waits.is_running => {
                    waits.shared.push_back((version, at.time));
                    waits.old_way.push(at.time);
                }
                Milestone::Seen(_, version) if waits.ally == at.peer => {
                    waits.end_shared(Some(version), at.time, report);
                }
                Milestone::Irreversible(_) if waits.ally == at.peer => {
                    waits.end_old_way(at.time, report);
                    if self.sharing == Sharing::Off {
                        waits.end_shared(None, at.time, report);
                    }
                }
                _ => {}
            }
        }
    }

    fn interval(&self) -> Option<Time> {
        Some(Time::from_secs(1))
    }

    /// An ally that is not running is not waiting for anything.
    fn inspect(&mut self, world: &WorldView<'_, N>, _: &mut Report) {
        for waits in self.waits.iter_mut().flatten() {
            waits.is_running = world.live().contains(waits.ally);
            if !waits.is_running {
                waits.shared.clear();
                waits.old_way.clear();
            }
        }
    }

    /// What was never seen has been waited for until now, at the least.
    fn finish(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        for waits in self.waits.iter_mut().flatten() {
            waits.end_shared(None, world.now(), report);
            waits.end_old_way(world.now(), report);
        }
    }
}
