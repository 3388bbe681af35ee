//! Allies' copies converge.
//!
//! A copy that is at its owner's version holds the same plans, in the same order and with the same
//! statuses. One that is not makes progress within a bound, unless something is wrong with its
//! two peers, with the relay, or with the links between them. Trouble elsewhere is no excuse.

use waylay_core::checks::{Check, Report, WorldView};
use waylay_core::kernel::{PeerId, Time};
use waylay_planning::moves::SideId;
use waylay_planning::whiteboard::{Alliances, PlanRules, Queue, Version, Whiteboards};

pub(super) const DIFFERING: &str = "plans.copies_differing";

const INVARIANT: &str = "plans.converge";

/// How long a copy may stand still while it is behind, and the delay that counts as trouble.
const PATIENCE: Time = Time::from_secs(20);
const SLOW: Time = Time::from_secs(1);

pub(super) struct Convergence<N, R: PlanRules> {
    copies: Vec<Watched>,
    whiteboards: fn(&N) -> &Whiteboards<R>,
}

/// One ally's copy of one side's queue.
struct Watched {
    side: SideId,
    owner: PeerId,
    ally: PeerId,
    /// Its version at the last look, and when it last moved on or had an excuse not to.
    version: Version,
    since: Time,
    /// The version and the length of the original and the copy, if they were equal at that look.
    agreed: Option<[(Version, usize); 2]>,
}

impl<N, R: PlanRules> Convergence<N, R> {
    pub fn new(alliances: &Alliances, whiteboards: fn(&N) -> &Whiteboards<R>) -> Self {
        let owned = alliances.sides().filter_map(|side| Some((side, alliances.player(side)?)));
        let copies = owned.flat_map(|(side, owner)| {
            let (version, since) = (Version::default(), Time::ZERO);
            let allies = alliances.allies(side).into_iter();
            allies.map(move |ally| Watched { side, owner, ally, version, since, agreed: None })
        });
        Convergence { copies: copies.collect(), whiteboards }
    }

    /// Looks at every copy whose two peers are running, and returns how many of them differ.
    fn look(&mut self, world: &WorldView<'_, N>, report: &mut Report) -> usize {
        let (now, mut differing) = (world.now(), 0);
        for Watched { side, owner, ally, version, since, agreed } in &mut self.copies {
            let [Some(original), Some(copy)] =
                [*owner, *ally].map(|peer| world.node(peer).map(self.whiteboards))
            else {
                *since = now;
                continue;
            };
            let stamps = [original, copy].map(|whiteboards| {
                (whiteboards.version(*side), whiteboards.queue(*side).map_or(0, Queue::len))
            });
            let queues = original.queue(*side).zip(copy.queue(*side));
            let differs = *agreed != Some(stamps) && queues.is_none_or(|(one, other)| one != other);
            *agreed = (!differs).then_some(stamps);
            differing += usize::from(differs);
            let has_moved = std::mem::replace(version, copy.version(*side)) != *version;
            if !differs || has_moved || world.are_parted(*owner, *ally, SLOW) {
                *since = now;
            }
            let (owner, ally) = (world.roster().name(*owner), world.roster().name(*ally));
            if differs && *version == original.version(*side) {
                let message = format_args!("{ally} has every change of {owner}'s, and other plans");
                report.violate(INVARIANT, now, message);
            } else if now - *since > PATIENCE {
                let message = format_args!(
                    "{ally} has had no news of {owner}'s plans for {}, with no fault under way",
                    now - *since
                );
                report.violate(INVARIANT, now, message);
            }
        }
        differing
    }
}

impl<N, R: PlanRules> Check<N> for Convergence<N, R> {
    fn is_invariant(&self) -> bool {
        true
    }

    fn interval(&self) -> Option<Time> {
        (!self.copies.is_empty()).then_some(Time::from_millis(500))
    }

    fn inspect(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        self.look(world, report);
    }

    fn finish(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        // The last look takes no version on trust.
        self.copies.iter_mut().for_each(|copy| copy.agreed = None);
        let differing = self.look(world, report);
        report.metrics.set(DIFFERING, (!self.copies.is_empty()).then_some(differing as f64));
    }
}
