//! Playing the whole recording with settled settings, and measuring its second half.

use rayon::prelude::*;
use waylay::kernel::Time;
use waylay::motion::{Measures, Meter, Pose, Receiver, Sent, Strategy, Traffic, Trial};

use super::link::Route;
use super::{Benchmark, Limits};
use crate::search::Score;

/// Where luck plays a part, the second half is watched until about this many seconds have been seen.
const SCORED_SECONDS: f64 = 4800.0;

/// Strategies with no more than this many times the leader's error may owe their places to luck.
const CLOSE: f64 = 2.0;

/// The first few of those are watched again, this many times as often.
const RESCORE: (usize, u32) = (4, 4);

/// And this many times on a link that loses packets, where a few long bursts make most of the error.
const RESCORE_BURSTY: u32 = 12;

/// How one strategy did on the second half.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Such as `hermite`, `mirror` or `mirror-tuned`.
    pub name: &'static str,
    /// The settings to ship.
    pub strategy: Strategy,
    /// The measures of each entity.
    pub entities: Vec<Measures>,
    /// Those of all together.
    pub measures: Measures,
    /// The error within the delay on a somewhat worse link, which is infinite if nothing was shown.
    pub worse_link_error: f64,
    /// On a rough link, the error of the worst viewing of any owner, over any stretch of the link.
    pub worst_error: Option<f64>,
    /// For each entity, on average.
    pub bytes_per_s: f64,
    /// For each entity, in the busiest second.
    pub peak_bytes_per_s: f64,
    /// The luck that each owner was watched with.
    lucks: Vec<u32>,
}

impl Entry {
    /// The error within the delay, which is infinite if nothing was ever shown.
    pub fn error(&self) -> f64 {
        self.measures.error_within_delay().unwrap_or(f64::INFINITY)
    }

    /// What it is ranked by: the mean of its errors on the given link and on the worse one.
    pub fn mean_error(&self) -> f64 {
        self.error().midpoint(self.worse_link_error)
    }
}

/// A strategy, and every owner's packets over the whole recording.
pub(super) struct Packets {
    pub strategy: Strategy,
    sent: Vec<Sent>,
    /// For each entity, in the scored half.
    pub bytes_per_s: f64,
}

/// How one owner did.
struct OwnerScore {
    /// For each of its entities.
    measures: Vec<Measures>,
    /// Of all its entities, on the worse link.
    worse: Measures,
    traffic: Traffic,
    luck: u32,
    /// In frames of movement.
    worst: f64,
}

impl Benchmark {
    /// Runs the owners over the whole recording.
    pub(super) fn send(&self, strategy: Strategy) -> Packets {
        let sent: Vec<Sent> = self.whole.par_iter().map(|trial| trial.send(&strategy)).collect();
        let bytes: u64 = sent.iter().map(|sent| sent.traffic(self.scored.start).bytes()).sum();
        Packets { strategy, sent, bytes_per_s: bytes as f64 / self.scored_seconds() }
    }

    /// How long each entity exists for in the scored half, added up.
    fn scored_seconds(&self) -> f64 {
        self.whole.iter().map(|trial| trial.entity_seconds(self.scored.start)).sum()
    }

    /// Scores the leaders of a ranking again, with more viewings, if it was close.
    pub(super) fn rescore(&self, ranking: &mut [Entry], limits: Limits) {
        let is_close = |entry: &&Entry| {
            entry.bytes_per_s <= limits.budget
                && entry.mean_error() <= CLOSE * ranking[0].mean_error()
        };
        let leaders = ranking.iter().take(RESCORE.0).take_while(is_close).count();
        if leaders < 2 {
            return;
        }
        let factor = if self.stats.loss > 0.0 { RESCORE_BURSTY } else { RESCORE.1 };
        ranking[..leaders].par_iter_mut().for_each(|entry| {
            let packets = self.send(entry.strategy.clone());
            let again = self.score(entry.name, packets, limits.delay, factor);
            // The worst of more viewings would not compare with the other strategies'.
            *entry = Entry { worst_error: entry.worst_error, ..again };
        });
    }

    /// Measures the second half, with `factor` times the usual viewings.
    ///
    /// On a rough link, luck would decide between strategies. So each owner's packets are watched
    /// many times, and the viewing with the median error is the one reported.
    pub(super) fn score(
        &self,
        name: &'static str,
        packets: Packets,
        delay: Time,
        factor: u32,
    ) -> Entry {
        let (Packets { strategy, sent, bytes_per_s }, seconds) = (packets, self.scored_seconds());
        let is_rough = self.stats.is_rough();
        let viewings = (SCORED_SECONDS / seconds).clamp(3.0, 31.0) as u32 * factor;
        let score = |(trial, sent)| self.score_owner(trial, sent, delay, viewings);
        let owners: Vec<OwnerScore> = self.whole.par_iter().zip(&sent).map(score).collect();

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
    fn score_owner(&self, trial: &Trial, sent: &Sent, delay: Time, viewings: u32) -> OwnerScore {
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

        let count = if self.stats.is_rough() { viewings } else { 0 };
        let (given, elsewhere) =
            (errors(Route::Given, 0, count), errors(Route::Given, 1, count / 6));
        let luck = median(&given);
        OwnerScore {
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
    pub(crate) fn for_each_frame(&self, entry: &Entry, mut draw: impl FnMut(Time, usize, Pose)) {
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
