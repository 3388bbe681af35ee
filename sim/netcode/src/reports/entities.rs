//! Every entity that peers report, by name, and when each is measured and forgotten.

use waylay_core::checks::Report;
use waylay_core::kernel::{HitVerdict, Moment, PeerId, Time};
use waylay_core::value::OrderedMap;

use super::entity::{Entity, Hit, Kept};
use super::truth::Truth;
use super::{Measuring, REVIEW, Tally, VALID, Views};
use crate::motion::{Frame, Measures, Meter, Vec3};

/// The most entities at once, and the most bytes in a name.
const MAX_ENTITIES: usize = 100_000;
const MAX_NAME: usize = 200;

/// How many entities have metrics of their own without being asked for.
const NAMED: usize = 32;

/// The longest that a frame waits to be measured.
const LONGEST_STRETCH: Time = Time::from_secs(180);

/// An entity that nobody has reported for this long is measured, and forgotten if it has no truth.
const IDLE: Time = Time::from_secs(3);

/// A former owner that goes on for longer than this, on average, is not just waiting for the news.
const LONG_CONTEST: Time = Time::from_secs(2);

/// How many of the names that never had a truth are kept, to be told of.
const STRAYS: usize = 3;

/// In a crowd, storing a frame misses the cache. So many are stored together, and the misses overlap.
const BATCH: usize = 256;

pub(crate) struct Entities {
    /// By peer.
    pub tallies: Vec<Tally>,
    measuring: Measuring,
    has_timeline: bool,
    table: OrderedMap<Box<str>, Entity>,
    /// By observer, the measures of each entity that has metrics of its own, and of all the others.
    named: OrderedMap<Box<str>, Vec<Measures>>,
    others: Vec<Measures>,
    most_named: usize,
    /// The place in `table` after that of the last report.
    next_place: usize,
    /// The latest frames, each with the place of its entity in `table`.
    batch: Vec<(usize, Kept)>,
    strays: Vec<Box<str>>,
    next_review: Time,
}

impl Entities {
    pub fn new(measuring: Measuring, wanted: &[String], report: &Report) -> Entities {
        let others = vec![Measures::default(); report.roster.count()];
        Entities {
            tallies: vec![Tally::default(); others.len()],
            measuring,
            has_timeline: report.wants_timeline,
            table: OrderedMap::default(),
            named: wanted.iter().map(|name| (name.as_str().into(), others.clone())).collect(),
            most_named: wanted.len() + NAMED,
            others,
            next_place: 0,
            batch: Vec::new(),
            strays: Vec::new(),
            next_review: REVIEW,
        }
    }

    /// The place of the entity called `name`, which is being reported.
    #[inline]
    fn find(&mut self, at: Moment, name: &str) -> Result<usize, String> {
        if at.time >= self.next_review {
            self.review(at.time);
        }
        self.tallies[at.peer.index()].has_motion = true;
        // As a rule, peers go through their entities in one order.
        let place = match self.table.get_index(self.next_place) {
            Some((next, _)) if **next == *name => self.next_place,
            _ => self.table.get_index_of(name).map_or_else(|| self.add(name), Ok)?,
        };
        self.next_place = place + 1;
        self.table[place].last_report = at.time;
        Ok(place)
    }

    #[cold]
    fn add(&mut self, name: &str) -> Result<usize, String> {
        if name.is_empty() || name.len() > MAX_NAME || name.contains(char::is_control) {
            Err(format!("an entity's name has 1 to {MAX_NAME} bytes, and no control codes"))
        } else if self.table.len() >= MAX_ENTITIES {
            Err(format!("there are over {MAX_ENTITIES} entities; `despawn` those that are gone"))
        } else {
            Ok(self.table.insert_full(name.into(), Entity::default()).0)
        }
    }

    pub fn truth(
        &mut self,
        at: Moment,
        uptime: Time,
        name: &str,
        position: Vec3,
    ) -> Result<(), String> {
        let place = self.find(at, name)?;
        let entity = &mut self.table[place];
        // In a metric's name, `@` comes before an observer.
        if entity.life.is_none() && self.named.len() < self.most_named && !name.contains('@') {
            self.named
                .entry(name.into())
                .or_insert_with(|| vec![Measures::default(); self.others.len()]);
        }
        let warm = at.time - uptime + self.measuring.warm_up;
        entity.truth(at.peer, Frame { time: at.time, position }, warm, &mut self.tallies);
        Ok(())
    }

    #[inline]
    pub fn shown(
        &mut self,
        at: Moment,
        uptime: Time,
        name: &str,
        position: Vec3,
    ) -> Result<(), String> {
        let (place, frame) = (self.find(at, name)?, Frame { time: at.time, position });
        let is_warm = uptime >= self.measuring.warm_up;
        let tally = &mut self.tallies[at.peer.index()];
        let kept = self.table[place].shown(at.peer, frame, (at.time - uptime, is_warm), tally);
        self.batch.extend(kept.map(|kept| (place, kept)));
        if self.batch.len() >= BATCH {
            self.keep_batch();
        }
        Ok(())
    }

    fn keep_batch(&mut self) {
        self.batch.drain(..).for_each(|(place, kept)| self.table[place].keep(kept));
    }

    pub fn teleport(&mut self, at: Moment, name: &str) -> Result<(), String> {
        let place = self.find(at, name)?;
        let entity = &mut self.table[place];
        // Others report theirs when they hear of it, which is too late to be the truth.
        if entity.life.is_some_and(|life| life.owner == at.peer) {
            entity.teleport(at.time, &mut self.tallies);
        }
        Ok(())
    }

    pub fn despawn(&mut self, at: Moment, name: &str) {
        if let Some(entity) = self.table.get_mut(name) {
            entity.last_report = at.time;
            entity.despawn(at);
        }
    }

    pub fn hit(&mut self, time: Time, verdict: HitVerdict<&str>) {
        let HitVerdict { by, target: Some(target), rewind: Some(rewind), is_covered, .. } = verdict
        else {
            return;
        };
        if time >= self.next_review {
            self.review(time);
        }
        match self.table.get_mut(target) {
            Some(entity) => entity.hit(Hit { by, time, rewind, is_covered }),
            None => note_stray(&mut self.strays, target),
        }
    }

    pub fn stop(&mut self, at: Moment) {
        self.table.values_mut().for_each(|entity| entity.stop(at.peer));
    }

    #[cold]
    fn review(&mut self, now: Time) {
        self.next_review = now + REVIEW;
        let sights: usize = self.table.values().map(Entity::sights).sum();
        let stretch = Meter::stretch_for(sights);
        self.measure(now, |entity| {
            let is_gone = entity.life.is_none_or(|life| life.despawned.is_some());
            let is_full = entity.waiting().is_some_and(|(frames, first, last)| {
                frames >= stretch || now - first >= LONGEST_STRETCH || now - last > IDLE
            });
            (is_full, is_gone && now - entity.last_report > IDLE)
        });
    }

    /// `is_due` says whether to measure an entity's frames, and whether to be done with it.
    fn measure(&mut self, now: Time, is_due: impl Fn(&Entity) -> (bool, bool)) {
        self.keep_batch();
        let (within, has_timeline) = (self.measuring.within, self.has_timeline);
        let meter = |truth: &Truth| {
            Meter::new(truth.motion(), within).with_windows(true).with_timeline(has_timeline)
        };
        self.table.retain(|name, entity| {
            let (is_full, is_over) = is_due(entity);
            entity.review_handover(now, &mut self.tallies);
            entity.measure_hits(now - REVIEW, &mut self.tallies);
            if is_full || is_over {
                entity.measure(now, meter, self.named.get_mut(name).unwrap_or(&mut self.others));
            }
            if is_over {
                entity.end_life(&mut self.tallies);
                if entity.life.is_none() {
                    note_stray(&mut self.strays, name);
                }
            }
            entity.forget(now);
            !is_over
        });
    }

    /// Measures all that is left, and adds each peer's views to its tally.
    pub fn finish(&mut self, ended: Time, report: &mut Report) -> Views {
        let living = self.table.iter().filter(|(_, entity)| entity.life.is_some());
        let known = Vec::from_iter(living.map(|(name, _)| name).chain(self.named.keys()).cloned());
        self.measure(ended, |_| (true, true));
        self.report_strays(&known, ended, report);
        self.report_contests(report);

        for views in self.named.values().chain([&self.others]) {
            self.tallies.iter_mut().zip(views).for_each(|(tally, view)| tally.views.merge(view));
        }
        let named = std::mem::take(&mut self.named).into_iter().map(|(name, views)| {
            let views = (0..).map(PeerId).zip(views).filter(|(_, view)| !view.is_empty());
            (name.into(), Vec::from_iter(views))
        });
        named.filter(|(_, views)| !views.is_empty()).collect()
    }

    fn report_contests(&self, report: &mut Report) {
        let handovers: u64 = self.tallies.iter().map(|tally| tally.handovers).sum();
        for (tally, name) in self.tallies.iter().zip(report.roster.names().clone().iter()) {
            if tally.contested > LONG_CONTEST * handovers as i64 {
                report.remark(format!(
                    "{name} went on giving the truth of what another had taken over; only an owner \
                     gives `truth`, and a peer that predicts gives `shown`"
                ));
            }
        }
    }

    /// A peer may well show what it has predicted in vain. It cannot mean two spellings of one name.
    fn report_strays(&self, known: &[Box<str>], ended: Time, report: &mut Report) {
        let plain = |name: &str| name.trim().to_lowercase();
        for stray in self.strays.iter().filter(|stray| !known.contains(stray)) {
            let message = format!("no peer gave the truth of {stray:?}, so it was not measured");
            match known.iter().find(|name| plain(name) == plain(stray)) {
                Some(name) => {
                    report.violate(VALID, ended, format!("{message}; did you mean {name:?}?"))
                }
                None => report.remark(message),
            }
        }
    }
}

fn note_stray(strays: &mut Vec<Box<str>>, name: &str) {
    if strays.len() < STRAYS && !strays.iter().any(|known| **known == *name) {
        strays.push(name.into());
    }
}
