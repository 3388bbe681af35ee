//! Measuring anyone's netcode, from what its peers report through their `Context`.
//!
//! `docs/measuring.md` defines each measure.

mod checksums;
mod entities;
mod entity;
mod hits;
mod names;
mod sight;
mod tally;
mod truth;

pub use checksums::CHECKSUMS_AGREE;
pub(crate) use entities::Entities;
pub use names::{HEADLINES, direction, entity_of, is_reported, names_for};
pub(crate) use tally::Tally;

use waylay_core::checks::Report;
use waylay_core::kernel::{Moment, PeerId, Position, Reported, ReportedChecksum, Time};

use self::checksums::Checksums;
use self::hits::Hits;
use crate::motion::{ErrorSpan, Measures, Vec3};

/// The invariant that is broken by a report which cannot be measured.
const VALID: &str = "reports.valid";

/// How often what has been gathered is measured, and dropped.
const REVIEW: Time = Time::from_secs(1);

/// How motion is measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measuring {
    /// How long after a peer starts its frames, and those of its entities, are not measured.
    pub warm_up: Time,
    /// The delay that `motion.error_within_delay` allows.
    pub within: Time,
}

/// What the check of avatars leaves, by peer, to be counted with what peers report.
pub(crate) struct AvatarTallies(pub Vec<Tally>);

/// The measures of one run, in memory that does not grow with it.
pub struct Reports {
    entities: Entities,
    hits: Hits,
    checksums: Checksums,
    next_review: Time,
}

impl Reports {
    /// The `wanted` entities have metrics of their own, however many come before them.
    pub fn new(measuring: Measuring, wanted: &[String], report: &Report) -> Reports {
        Reports {
            entities: Entities::new(measuring, wanted, report),
            hits: Hits::default(),
            checksums: Checksums::default(),
            next_review: REVIEW,
        }
    }

    /// Takes a report that a peer made after it had run for `uptime`.
    #[inline]
    pub fn take(&mut self, at: Moment, uptime: Time, what: &Reported<&str>, report: &mut Report) {
        if at.time >= self.next_review {
            self.next_review = at.time + REVIEW;
            self.hits.review(at.time, &mut self.entities.tallies);
        }
        if let Err(fault) = self.measure(at, uptime, what) {
            let name = report.roster.name(at.peer).clone();
            report.violate(VALID, at.time, format_args!("on {name}, {fault}"));
        }
    }

    #[inline]
    fn measure(&mut self, at: Moment, uptime: Time, what: &Reported<&str>) -> Result<(), String> {
        let entities = &mut self.entities;
        match what {
            Reported::Truth(name, point) => {
                entities.truth(at, uptime, name, finite(name, point)?)?
            }
            Reported::Shown(name, point) => {
                entities.shown(at, uptime, name, finite(name, point)?)?
            }
            Reported::Teleport(name) => entities.teleport(at, name)?,
            Reported::Despawn(name) => entities.despawn(at, name),
            Reported::Correction(name, [from, to]) => {
                let size = (finite(name, to)? - finite(name, from)?).length();
                entities.tallies[at.peer.index()].add_correction(size);
            }
            Reported::Claim(claim) => self.hits.claim(at, *claim, &mut entities.tallies),
            &Reported::Verdict(verdict) => {
                if verdict.by.index() >= entities.tallies.len() {
                    return Err(format!(
                        "a verdict is on peer {}, which does not exist",
                        verdict.by.0
                    ));
                }
                self.hits.verdict(at, verdict, &mut entities.tallies);
                entities.hit(at.time, verdict);
            }
            Reported::Stopped => entities.stop(at),
        }
        Ok(())
    }

    /// Takes the checksum of a peer's state after a tick.
    pub fn checksum(&mut self, at: Moment, checksum: ReportedChecksum<'_>, report: &mut Report) {
        self.checksums.take(at, checksum, &mut self.entities.tallies[at.peer.index()], report);
    }

    /// Sets the metrics of a run that `ended`, after every check has finished. If the report
    /// wants a timeline, returns each peer's error over time, that of avatars included.
    pub fn finish(this: Option<Reports>, ended: Time, report: &mut Report) -> Vec<Vec<ErrorSpan>> {
        let avatars = report.handed_on.take().and_then(|any| any.downcast::<AvatarTallies>().ok());
        let has_avatars = avatars.is_some();
        let mut tallies = avatars.map(|it| it.0).unwrap_or_default();
        if let Some(Reports { mut entities, hits, checksums, .. }) = this {
            hits.finish(ended, &mut entities.tallies);
            checksums.finish(ended, report);
            let views = entities.finish(ended, report);
            tallies.resize(entities.tallies.len(), Tally::default());
            tallies.iter_mut().zip(&entities.tallies).for_each(|(all, more)| all.merge(more));
            let figures = names::figures(&tallies, &views, ended, &report.roster);
            let is_shared = |name: &str| has_avatars && name.starts_with("motion.");
            if let Some((name, _)) = figures
                .iter()
                .find(|(name, _)| !is_shared(name) && report.metrics.get(name).is_some())
            {
                let why = "which Waylay works out from what peers report; rename it";
                report.violate(
                    "metrics.declared",
                    ended,
                    format_args!("the model has {name:?}, {why}"),
                );
            }
            for (name, value) in figures {
                report.metrics.directed(direction(&name)).gauge(&name);
                report.metrics.set(&name, value);
            }
        }
        tallies.iter().map(|tally| Measures::timeline(&tally.views)).collect()
    }
}

#[inline(always)]
fn finite(name: &str, &Position([x, y, z]): &Position) -> Result<Vec3, String> {
    match x.abs() <= Vec3::LIMIT && y.abs() <= Vec3::LIMIT && z.abs() <= Vec3::LIMIT {
        true => Ok(Vec3 { x, y, z }),
        false => Err(out_of_range(name, x, y, z)),
    }
}

#[cold]
fn out_of_range(name: &str, x: f64, y: f64, z: f64) -> String {
    format!("{name:?} is at {:?}; a coordinate is a number within 1e15", [x, y, z])
}

/// The measures of each entity that has metrics of its own, by observer.
pub(crate) type Views = Vec<(String, Vec<(PeerId, Measures)>)>;
