//! The bots' invariants and measures, one to a file, and the check that feeds them all.

mod deaths;
mod deciders;
mod errors;
mod history;
mod lag;
mod mean;
mod names;
mod orphans;
mod shots;
mod snapshot;
mod totals;

use std::any::Any;
use std::sync::Arc;

use smallvec::SmallVec;

pub use names::declare;

use waylay_core::checks::{Check, Report, WorldView};
use waylay_core::kernel::{ConfirmedTick, Event, Moment, PeerId, Time};
use waylay_core::value::variants_of;

use self::deaths::Deaths;
use self::deciders::Deciders;
use self::errors::Errors;
use self::history::History;
use self::orphans::Orphans;
use self::shots::Shots;
use self::snapshot::Snapshot;
use self::totals::Totals;
use super::events::{Activity, Fact};
use super::{Bots, LANES, Life, Setup, TableEvent};
use crate::lockstep::Config;

/// The time between looks at the invariants that need every peer.
const LOOK: Time = Time::from_millis(200);

/// The invariants and measures of one run, if it has any bots. `part` finds them in a peer.
pub fn check<N: 'static>(
    setup: &Arc<Setup>,
    config: &Config,
    part: fn(&N) -> &Bots,
) -> Option<Box<dyn Check<N>>> {
    let bots = setup.entries().len();
    (bots > 0).then(|| -> Box<dyn Check<N>> {
        Box::new(BotChecks {
            setup: setup.clone(),
            part,
            slow: config.timeout / 4,
            history: History::new(setup),
            deciders: Deciders::new(setup),
            totals: Totals::new(setup, config.timeout),
            deaths: Deaths::new(setup),
            orphans: Orphans::new(bots, config),
            errors: Errors::new(setup),
            shots: Shots::default(),
            decisions: vec![0; bots],
            lives: Vec::new(),
            is_disturbed: false,
            sampled: Time::ZERO,
            next_look: Time::ZERO,
        })
    })
}

struct BotChecks<N> {
    setup: Arc<Setup>,
    part: fn(&N) -> &Bots,
    /// A link or a frame that takes longer than this counts as a fault.
    slow: Time,
    history: History,
    deciders: Deciders,
    totals: Totals,
    deaths: Deaths,
    orphans: Orphans,
    errors: Errors,
    shots: Shots,
    /// By row.
    decisions: Vec<u64>,
    /// The peers that were running at the last inspection, and their lives.
    lives: Vec<(PeerId, u16)>,
    /// Whether a peer has come or gone since the last look.
    is_disturbed: bool,
    sampled: Time,
    next_look: Time,
}

impl<N> BotChecks<N> {
    fn peers<'a>(&self, world: &WorldView<'a, N>) -> SmallVec<[(PeerId, u16, &'a Bots); 8]> {
        let view = |peer| Some((peer, world.life(peer), (self.part)(world.node(peer)?)));
        world.live().into_iter().filter_map(view).collect()
    }

    fn period(&self) -> Time {
        Time::from_micros(1_000_000u32.div_ceil(self.setup.frame_rate()).into())
    }

    /// A peer that has stopped has forgotten what it confirmed.
    fn note_lives(&mut self, peers: &[(PeerId, u16, &Bots)]) {
        let lives = peers.iter().map(|&(peer, life, _)| (peer, life));
        if !lives.clone().eq(self.lives.iter().copied()) {
            let before = std::mem::replace(&mut self.lives, lives.collect());
            for (gone, _) in before.into_iter().filter(|life| !self.lives.contains(life)) {
                self.history.confirmed[gone.index()] = None;
            }
            self.is_disturbed = true;
        }
    }
}

impl<N> Check<N> for BotChecks<N> {
    fn is_invariant(&self) -> bool {
        true
    }

    fn confirmed(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool, _: &mut Report) {
        self.history.confirm(at, tick, is_first);
        self.orphans.confirmed(at, tick.tick);
        self.is_disturbed |= is_first && !(tick.left | tick.joined).is_empty();
    }

    fn event(&mut self, event: &Event, report: &mut Report) {
        let is_ours = || variants_of::<TableEvent>().contains(&event.what.name());
        let Some(tick) = event.tick.filter(|_| is_ours()) else { return };
        let (row, what) = match History::read(&self.setup, &event.what) {
            Ok(read) => read,
            Err(problem) => {
                let message =
                    format_args!("{} cannot be followed: {}", event.what, problem.message());
                return report.violate("bots.events", event.time, message);
            }
        };
        let (bot, assignment) = (self.setup.name(row), self.history.assignments[row]);
        match what {
            _ if assignment.life == Life::Dead => {
                return Deaths::report_undone(&self.setup, row, event.time, report);
            }
            TableEvent::BotSpawned { .. } => {}
            TableEvent::BotMigrated { .. } => {
                report.metrics.add("bots.migrations", 1.0);
                report.metrics.add(&format!("bots.migrations[{bot}]"), 1.0);
                self.orphans.migrated(row, assignment.authority, tick, event.time);
            }
            TableEvent::BotDied { .. } => {
                report.metrics.add("bots.deaths", 1.0);
                self.deaths.confirmed(row, event.time);
            }
        }
        self.history.record(&self.setup, row, &what);
    }

    fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {
        let Some(fact @ &Fact { row, epoch, life, .. }) = fact.downcast_ref() else { return };
        match fact.what {
            Activity::TookOver => self.orphans.taken_over(row, at.time, report),
            Activity::Decided { is_official } => {
                self.decisions[row] += 1;
                if is_official {
                    self.deciders.decided(&self.setup, &self.history, at, fact, report);
                }
            }
            Activity::Hit(damage) => {
                report.metrics.add("bots.damage_dealt", damage.into());
                let dealt = self.totals.hit(row, at.peer, life, damage);
                if dealt >= self.setup.entries()[row].kind.health.into() {
                    self.deaths.zero_health_at(row, at.time);
                }
            }
            Activity::Shot { key, angle, is_source } => {
                self.shots.shown(at, (row, epoch, key), angle, is_source);
            }
        }
    }

    fn interval(&self) -> Option<Time> {
        Some(self.period())
    }

    fn inspect(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        let (peers, now) = (self.peers(world), world.now());
        self.note_lives(&peers);
        // An inspection after a fault falls between frames.
        if now - self.sampled < self.period() {
            return;
        }
        self.sampled = now;
        let slow = self.slow;
        let are_parted = &|a, b| world.are_parted(a, b, slow);
        let snapshot =
            Snapshot { setup: &self.setup, history: &self.history, now, peers: &peers, are_parted };
        self.errors.sample(&snapshot);
        self.deaths.sample(&snapshot, report);
        if now >= self.next_look {
            self.next_look = now + LOOK;
            self.totals.look(&snapshot, std::mem::take(&mut self.is_disturbed), report);
            self.orphans.look(&snapshot, report);
            self.shots.look(&snapshot);
            Deaths::look(&snapshot, report);
        }
    }

    fn finish(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        let (setup, peers) = (&*self.setup, self.peers(world));
        let (history, are_parted) = (&self.history, &|_, _| false);
        let snapshot = Snapshot { setup, history, now: world.now(), peers: &peers, are_parted };
        Deaths::look(&snapshot, report);
        self.orphans.finish(&snapshot, report);
        self.shots.look(&snapshot);

        let metrics = &mut report.metrics;
        let by_peer = world.roster().all().into_iter().map(|peer| world.bytes_from(peer));
        let bytes = by_peer.flat_map(|lanes| LANES.map(|lane| lanes[lane.index()])).sum();
        self.errors.finish(setup, bytes, metrics);
        self.shots.finish(metrics);
        metrics.set("bots.decisions", self.decisions.iter().sum::<u64>() as f64);
        for (row, bot) in setup.names.iter().enumerate() {
            let health = match self.history.assignments[row].life {
                Life::Dead => Some(0),
                _ => snapshot
                    .original(row)
                    .or(snapshot.views(row).next())
                    .map(|(_, bot)| bot.health()),
            };
            metrics.set(&format!("bots.health[{bot}]"), health.map(f64::from));
            metrics.set(&format!("bots.decisions[{bot}]"), self.decisions[row] as f64);
        }
    }
}
