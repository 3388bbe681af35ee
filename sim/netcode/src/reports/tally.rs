//! All that has been measured of one peer, or of several together.

use waylay_core::checks::{FIGURES, Histogram};
use waylay_core::kernel::Time;

use crate::motion::Measures;

/// Figures, each under its name as a metric.
pub(crate) type Named = Vec<(String, Option<f64>)>;

#[derive(Clone, Default)]
pub(crate) struct Tally {
    /// Whether it has reported where anything is.
    pub has_motion: bool,
    /// Of the entities that it showed and did not own.
    pub views: Measures,
    pub ghost_frames: u64,
    pub spawn_delays: Histogram,
    pub despawn_delays: Histogram,
    /// How many entities it took over.
    pub handovers: u64,
    pub handover_pops: Histogram,
    /// How long it went on giving the truth of entities that another had taken over.
    pub contested: Time,
    corrections: Histogram,
    /// Whether it has reported a correction, even one of no size.
    pub has_predicted: bool,
    pub shots: Shots,
    /// Its checksums that were held against another peer's, if it gave any.
    pub compared: Option<u64>,
}

/// What came of one peer's shots.
#[derive(Clone, Default)]
pub(crate) struct Shots {
    /// The claims and verdicts that there were, of hits and of misses.
    pub reports: u64,
    pub confirmed: u64,
    pub denied: u64,
    pub unanswered: u64,
    pub unclaimed: u64,
    pub rewinds: Histogram,
    pub victims_moved: Histogram,
    pub behind_cover: Histogram,
    /// Hits on a target in cover, if any verdict has said whether it was.
    pub covered: Option<u64>,
}

impl Tally {
    pub fn add_correction(&mut self, size: f64) {
        self.has_predicted = true;
        if size > 0.0 {
            self.corrections.add(size);
        }
    }

    pub fn merge(&mut self, other: &Tally) {
        self.has_motion |= other.has_motion;
        self.views.merge(&other.views);
        self.ghost_frames += other.ghost_frames;
        self.spawn_delays.merge(&other.spawn_delays);
        self.despawn_delays.merge(&other.despawn_delays);
        self.handovers += other.handovers;
        self.handover_pops.merge(&other.handover_pops);
        self.contested += other.contested;
        self.corrections.merge(&other.corrections);
        self.has_predicted |= other.has_predicted;
        self.shots.merge(&other.shots);
        self.compared = sum(self.compared, other.compared);
    }

    pub fn of_all(tallies: &[Tally]) -> Tally {
        let mut all = Tally::default();
        tallies.iter().for_each(|tally| all.merge(tally));
        all
    }

    pub fn motion(&self) -> Named {
        let ghosts = numbers([("motion.ghost_frames", Some(self.ghost_frames as f64))]);
        let spawns = samples("motion.spawn_delay_ms", &self.spawn_delays);
        let despawns = samples("motion.despawn_delay_ms", &self.despawn_delays);
        [of_view(&self.views), ghosts, spawns, despawns, self.ownership()].concat()
    }

    pub fn ownership(&self) -> Named {
        let counts = numbers([
            ("motion.handovers", Some(self.handovers as f64)),
            ("motion.contested_ms", Some(self.contested.as_millis_f64())),
        ]);
        [counts, samples("motion.handover_pop", &self.handover_pops)].concat()
    }

    /// In a run of this `length`.
    pub fn corrections(&self, length: Time) -> Named {
        let count = self.corrections.count() as f64;
        let counts = numbers([
            ("corrections.count", Some(count)),
            ("corrections.per_s", Some(count / length.as_secs_f64())),
        ]);
        [counts, samples("corrections.size", &self.corrections)].concat()
    }

    pub fn checksums(&self) -> Named {
        numbers([("checksum.compared", Some(self.compared.unwrap_or(0) as f64))])
    }
}

impl Shots {
    fn merge(&mut self, other: &Shots) {
        self.reports += other.reports;
        self.confirmed += other.confirmed;
        self.denied += other.denied;
        self.unanswered += other.unanswered;
        self.unclaimed += other.unclaimed;
        self.rewinds.merge(&other.rewinds);
        self.victims_moved.merge(&other.victims_moved);
        self.behind_cover.merge(&other.behind_cover);
        self.covered = sum(self.covered, other.covered);
    }

    pub fn named(&self) -> Named {
        let disputed = self.denied + self.unanswered + self.unclaimed;
        let all = disputed + self.confirmed;
        let counts = numbers([
            ("hits.confirmed", Some(self.confirmed as f64)),
            ("hits.denied", Some(self.denied as f64)),
            ("hits.unanswered", Some(self.unanswered as f64)),
            ("hits.unclaimed", Some(self.unclaimed as f64)),
            ("hits.disagreement", (all > 0).then(|| disputed as f64 / all as f64)),
            ("hits.covered", self.covered.map(|count| count as f64)),
        ]);
        let rewinds = samples("hits.rewind_ms", &self.rewinds);
        let moved = samples("hits.victim_moved", &self.victims_moved);
        [counts, rewinds, moved, samples("hits.behind_cover", &self.behind_cover)].concat()
    }
}

/// The measures that positions alone give.
pub(super) fn of_view(measures: &Measures) -> Named {
    let named = measures.named().into_iter().chain([("lead_ms", measures.lead_ms())]);
    let named = named.filter(|(name, _)| !name.ends_with("_deg") && *name != "blank_frames");
    named.map(|(name, value)| (format!("motion.{name}"), value)).collect()
}

fn numbers<const N: usize>(figures: [(&str, Option<f64>); N]) -> Named {
    figures.map(|(name, value)| (name.to_owned(), value)).into()
}

fn samples(name: &str, samples: &Histogram) -> Named {
    let figures = FIGURES.iter().zip(samples.figures());
    figures.map(|(figure, value)| (format!("{name}.{figure}"), value)).collect()
}

fn sum(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    a.into_iter().chain(b).reduce(|a, b| a + b)
}
