//! While a quorum lives, every bot has an authority again within a bound. It also times the gaps.
//!
//! The bound is counted in confirmed ticks. That ticks are confirmed again within a bound, when a
//! quorum lives, is the lockstep's own invariant.

use std::collections::BTreeMap;

use super::scene::Scene;
use crate::bots::Life;
use crate::checks::Report;
use crate::kernel::{Moment, PeerId, Tick, Time};
use crate::lockstep::Config;

const GAP: &str = "bots.without_authority_ms";

pub(super) struct Orphans {
    bound: u32,
    /// By row: the latest tick at which it had an authority, or was excused.
    tended: Vec<Tick>,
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
        Orphans {
            bound: Tick::at(config.timeout, config.lobby.tick_rate).0 + 2 * config.input_delay.max,
            tended: vec![Tick(0); bots],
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

    pub fn look(&mut self, scene: &Scene<'_>, is_calm: bool, report: &mut Report) {
        let (history, (latest, _)) = (scene.history, scene.history.latest);
        for (row, tended) in self.tended.iter_mut().enumerate() {
            let is_alive = history.seats[row].life == Life::Alive;
            if !is_calm || !is_alive || history.present.is_empty() || scene.original(row).is_some()
            {
                *tended = latest;
            } else if latest.0 - tended.0 > self.bound {
                let (bot, ticks) = (scene.setup.name(row), latest.0 - tended.0);
                let message =
                    format_args!("{bot} has had no authority for {ticks} confirmed ticks");
                report.violate("bots.has_authority", scene.now, message);
            }
        }
    }

    /// Counts the gaps that are still open at the end.
    pub fn finish(&self, scene: &Scene<'_>, report: &mut Report) {
        for (row, seat) in scene.history.living().filter(|&(row, _)| scene.original(row).is_none())
        {
            let last_heard = seat.authority.map(|peer| self.in_touch[peer.index()]);
            if let Some(since) = self.open.get(&row).map(|gap| gap.since).or(last_heard) {
                report.metrics.sample(GAP, (scene.now - since).as_millis_f64());
            }
        }
    }
}
