//! While a quorum lives, every bot has an authority again within a bound. It also times the gaps.
//!
//! The bound is counted in confirmed ticks, since no authority can be named while play is stalled.
//! That ticks are confirmed again, when a quorum lives, is the lockstep's own invariant. It is
//! counted in time as well: after a stall under rollback, many ticks are confirmed in one instant,
//! and the new authority needs a moment to hear of them.

use std::collections::BTreeMap;

use waylay_core::checks::Report;
use waylay_core::kernel::{Moment, PeerId, Tick, Time};

use super::snapshot::Snapshot;
use crate::bots::Life;
use crate::lockstep::Config;

const GAP: &str = "bots.without_authority_ms";

pub(super) struct Orphans {
    bound: u32,
    timeout: Time,
    /// By row: the tick and the time of the first look that found it with no authority or excuse.
    orphaned_since: Vec<Option<(Tick, Time)>>,
    /// By peer: when it last confirmed a tick, and so was surely in touch.
    in_touch: Vec<Time>,
    /// By row, the migrations that no peer has acted on yet.
    open: BTreeMap<usize, Gap>,
}

struct Gap {
    from: Option<PeerId>,
    tick: Tick,
    /// When the old authority was last in touch, up to that tick.
    since: Time,
}

impl Orphans {
    pub fn new(bots: usize, config: &Config) -> Orphans {
        // A peer that has crashed may have given its inputs for this many ticks to come.
        let ahead = 2 * config.input_delay.max + config.rollback;
        Orphans {
            bound: Tick::at(config.timeout, config.lobby.tick_rate).0 + ahead,
            timeout: config.timeout,
            orphaned_since: vec![None; bots],
            in_touch: vec![Time::ZERO; config.lobby.roster.count()],
            open: BTreeMap::new(),
        }
    }

    pub fn confirmed(&mut self, at: Moment, tick: Tick) {
        self.in_touch[at.peer.index()] = at.time;
        let open = self.open.values_mut().filter(|gap| gap.from == Some(at.peer));
        open.filter(|gap| tick <= gap.tick).for_each(|gap| gap.since = at.time);
    }

    pub fn migrated(&mut self, row: usize, from: Option<PeerId>, tick: Tick, now: Time) {
        let since = from.map_or(now, |peer| self.in_touch[peer.index()]);
        self.open.entry(row).or_insert(Gap { from, tick, since });
    }

    pub fn taken_over(&mut self, row: usize, now: Time, report: &mut Report) {
        if let Some(gap) = self.open.remove(&row) {
            report.metrics.sample(GAP, (now - gap.since).as_millis_f64());
        }
    }

    pub fn look(&mut self, snapshot: &Snapshot<'_>, report: &mut Report) {
        let (history, (latest, _)) = (snapshot.history, snapshot.history.latest);
        // An authority that cannot hear the players may not know yet that the bot is its own.
        let is_cut_off = |authority| {
            let running = snapshot.peers.iter().map(|&(peer, ..)| peer);
            let mut players = running.filter(|&peer| history.present.contains(peer));
            history.present.contains(authority)
                && players.any(|peer| (snapshot.are_parted)(authority, peer))
        };
        for (row, orphaned_since) in self.orphaned_since.iter_mut().enumerate() {
            let assignment = history.assignments[row];
            if assignment.life != Life::Alive
                || history.present.is_empty()
                || snapshot.original(row).is_some()
                || assignment.authority.is_some_and(is_cut_off)
            {
                *orphaned_since = None;
                continue;
            }
            let (tick, time) = *orphaned_since.get_or_insert((latest, snapshot.now));
            let ticks = latest.0 - tick.0;
            if ticks > self.bound && snapshot.now - time > self.timeout {
                let bot = snapshot.setup.name(row);
                let message =
                    format_args!("{bot} has had no authority for {ticks} confirmed ticks");
                report.violate("bots.has_authority", snapshot.now, message);
            }
        }
    }

    /// Counts the gaps that are still open at the end.
    pub fn finish(&self, snapshot: &Snapshot<'_>, report: &mut Report) {
        for (row, assignment) in
            snapshot.history.living().filter(|&(row, _)| snapshot.original(row).is_none())
        {
            let last_heard = assignment.authority.map(|peer| self.in_touch[peer.index()]);
            if let Some(since) = self.open.get(&row).map(|gap| gap.since).or(last_heard) {
                report.metrics.sample(GAP, (snapshot.now - since).as_millis_f64());
            }
        }
    }
}
