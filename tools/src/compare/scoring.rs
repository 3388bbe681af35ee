//! Playing the whole recording with settled settings, and measuring its second half.

use rayon::prelude::*;
use waylay::kernel::Time;
use waylay::motion::{Measures, Meter, Pose, Receiver, Sent, Strategy, Traffic, Trial};

use super::worse::Route;
use super::{Entry, Limits, Stage};
use crate::search::Score;

/// Where luck plays a part, the second half is watched until about this many seconds have been seen.
const SCORED_SECONDS: f64 = 4800.0;

/// Strategies with no more than this many times the leader's error may owe their places to luck.
const CLOSE: f64 = 1.5;

/// The first few of those are watched this many times as often.
const RECOUNT: (usize, u32) = (4, 4);

/// A strategy, and every owner's packets over the whole recording.
pub(super) struct Take {
    pub strategy: Strategy,
    sent: Vec<Sent>,
    /// For each entity, in the scored half.
    pub bytes_per_s: f64,
}

/// How one owner did.
struct Showing {
    /// For each of its entities.
    measures: Vec<Measures>,
    /// Of all its entities, on the worse link.
    worse: Measures,
    traffic: Traffic,
    luck: u32,
    /// In frames of movement.
    worst: f64,
}

impl Stage {
    /// Runs the owners over the whole recording.
    pub(super) fn take(&self, strategy: Strategy) -> Take {
        let sent: Vec<Sent> = self.whole.par_iter().map(|trial| trial.send(&strategy)).collect();
        let bytes: u64 = sent.iter().map(|sent| sent.traffic(self.scored.start).bytes()).sum();
        Take { strategy, sent, bytes_per_s: bytes as f64 / self.scored_seconds() }
    }

    /// How long each entity exists for in the scored half, added up.
    fn scored_seconds(&self) -> f64 {
        self.whole.iter().map(|trial| trial.entity_seconds(self.scored.start)).sum()
    }

    /// Measures the second half of `take`.
    ///
    /// On a rough link, luck would decide between strategies. So each owner's packets are watched
    /// many times, and the viewing with the median error is the one reported.
    pub(super) fn score(&self, name: &'static str, take: Take, delay: Time) -> Entry {
        self.score_with(name, take, delay, 1)
    }

    /// Scores the leaders of a ranking again, with more viewings, if it was close.
    pub(super) fn recount(&self, ranking: &mut [Entry], limits: Limits) {
        let is_close = |entry: &&Entry| {
            entry.bytes_per_s <= limits.budget
                && entry.mean_error() <= CLOSE * ranking[0].mean_error()
        };
        let leaders = ranking.iter().take(RECOUNT.0).take_while(is_close).count();
        if leaders < 2 {
            return;
        }
        ranking[..leaders].par_iter_mut().for_each(|entry| {
            let take = self.take(entry.strategy.clone());
            let again = self.score_with(entry.name, take, limits.delay, RECOUNT.1);
            // The worst of more viewings would not compare with the other strategies'.
            *entry = Entry { worst_error: entry.worst_error, ..again };
        });
    }

    fn score_with(&self, name: &'static str, take: Take, delay: Time, care: u32) -> Entry {
        let (Take { strategy, sent, bytes_per_s }, seconds) = (take, self.scored_seconds());
        let is_rough = self.probe.is_rough();
        let viewings = (SCORED_SECONDS / seconds).clamp(3.0, 31.0) as u32 * care;
        let show = |(trial, sent)| self.show(trial, sent, delay, viewings);
        let owners: Vec<Showing> = self.whole.par_iter().zip(&sent).map(show).collect();

        let peak = owners.iter().map(|owner| owner.traffic.peak()).max().unwrap_or(0);
        let worst = owners.iter().fold(0.0, |worst, owner| owner.worst.max(worst));
        let lucks = owners.iter().map(|owner| owner.luck).collect();
        let worse: Measures = owners.iter().map(|owner| owner.worse.clone()).sum();
        let entities: Vec<Measures> = owners.into_iter().flat_map(|owner| owner.measures).collect();
        Entry {
            name,
            strategy,
            measures: entities.iter().cloned().sum(),
            entities,
            worse_link_error: worse.error_within_delay().unwrap_or(f64::INFINITY),
            worst_error: is_rough.then(|| worst * self.frame_movement()),
            bytes_per_s,
            peak_bytes_per_s: peak as f64 / self.sharers() as f64,
            lucks,
        }
    }

    /// Measures the median of so many `viewings` on each link. On a smooth one, the first will do.
    fn show(&self, trial: &Trial, sent: &Sent, delay: Time, viewings: u32) -> Showing {
        let viewing = |route, luck| self.viewing(self.scored.start, delay, (route, luck));
        // The lucks from `first` in steps of two, each with its error, least first.
        let errors = |route, first: u32, count: u32| {
            let error = |luck| Some((self.rough_error(trial, sent, &viewing(route, luck))?, luck));
            let lucks = (0..count).into_par_iter().map(|index| first + 2 * index);
            let mut errors: Vec<(f64, u32)> = lucks.filter_map(error).collect();
            errors.sort_by_key(|(error, _)| Score::of(*error).order());
            errors
        };
        let median = |errors: &[(f64, u32)]| errors.get(errors.len() / 2).map_or(0, |it| it.1);
        let watch = |route, luck| -> Vec<Measures> {
            trial.watch(sent, &viewing(route, luck)).iter().map(Meter::measures).collect()
        };

        let count = if self.probe.is_rough() { viewings } else { 0 };
        let (given, elsewhere) =
            (errors(Route::Given, 0, count), errors(Route::Given, 1, count / 6));
        let luck = median(&given);
        Showing {
            measures: watch(Route::Given, luck),
            worse: watch(Route::Worse, median(&errors(Route::Worse, 0, viewings)))
                .into_iter()
                .sum(),
            traffic: sent.traffic(self.scored.start),
            luck,
            worst: given.iter().chain(&elsewhere).fold(0.0, |worst, (error, _)| error.max(worst)),
        }
    }

    /// Gives `draw` the time, the entity and the pose of each frame that `entry` was scored on.
    pub fn film(&self, entry: &Entry, mut draw: impl FnMut(Time, usize, Pose)) {
        for (owner, (trial, &luck)) in self.whole.iter().zip(&entry.lucks).enumerate() {
            let (sent, receiver) =
                (trial.send(&entry.strategy), Receiver::new(&entry.strategy, &self.layout));
            let viewing = self.viewing(self.scored.start, Time::ZERO, (Route::Given, luck));
            trial.watch_with(receiver, &sent, &viewing, |time, entity, pose| {
                draw(time, owner + entity, pose)
            });
        }
    }
}
