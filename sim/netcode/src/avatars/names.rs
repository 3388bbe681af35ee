//! The names of the `motion.*` metrics, worked out once for all runs.

use waylay_core::checks::{Metrics, Vocabulary};
use waylay_core::kernel::{PeerId, PeerSet, Roster};

use super::setup::{Group, Setup};
use crate::motion::Measures;
use crate::reports::{Tally, direction};

pub(super) struct MetricNames {
    pub overall: Subject,
    pub avatars: Vec<Subject>,
    /// What follows the names of the metrics of ownership: for each peer, and last for all. There
    /// are none unless some avatar can change owner.
    ownership: Vec<String>,
}

/// The names of the metrics of one avatar, or of all together.
pub(super) struct Subject {
    /// Over all observers, and by observer.
    measures: MeasureNames,
    observers: Vec<MeasureNames>,
    /// The mean and the peak bytes a second.
    traffic: Vec<String>,
}

/// A name for each of [`Measures::named`] that applies.
type MeasureNames = Vec<Option<String>>;

impl MetricNames {
    pub fn new(setup: &Setup) -> MetricNames {
        let roster = &setup.lobby.roster;
        let avatar = |(avatar, name)| {
            Subject::new(name, std::slice::from_ref(setup.group(avatar)), setup.viewers, roster)
        };
        let suffixes =
            roster.names().iter().map(|peer| format!("[@{peer}]")).chain([String::new()]);
        MetricNames {
            ownership: suffixes.filter(|_| setup.groups.iter().any(Group::is_shared)).collect(),
            overall: Subject::new("", &setup.groups, setup.viewers, roster),
            avatars: setup.names().iter().enumerate().map(avatar).collect(),
        }
    }

    pub fn declare(&self, vocabulary: &mut Vocabulary) {
        for subject in [&self.overall].into_iter().chain(&self.avatars) {
            for names in [&subject.measures].into_iter().chain(&subject.observers) {
                for name in names.iter().flatten() {
                    vocabulary.metrics.directed(direction(name)).gauge(name);
                }
            }
            let mut metrics = vocabulary.metrics.lower_is_better();
            subject.traffic.iter().for_each(|name| metrics.gauge(name));
        }
        for suffix in &self.ownership {
            for (name, _) in Tally::default().ownership() {
                vocabulary.metrics.directed(direction(&name)).gauge(name + suffix);
            }
        }
    }

    /// Reports the changes of owner in each peer's tally, and in that of all.
    pub fn report_ownership(&self, tallies: &[Tally], all: &Tally, metrics: &mut Metrics) {
        for (suffix, tally) in self.ownership.iter().zip(tallies.iter().chain([all])) {
            tally.ownership().into_iter().for_each(|(name, it)| metrics.set(&(name + suffix), it));
        }
    }
}

impl Subject {
    /// `name` is empty for all avatars together.
    fn new(name: &str, groups: &[Group], viewers: PeerSet, roster: &Roster) -> Subject {
        let applies = |measure: &str| match measure {
            "error_rms" | "visual_delay_ms" => true,
            "facing_error_deg" => groups.iter().any(|group| group.layout.facing),
            "head_error_deg" => groups.iter().any(|group| group.layout.head),
            _ if measure.starts_with("window") => {
                groups.iter().any(|group| group.strategy.smoothing.is_adaptive())
            }
            _ => !groups.is_empty(),
        };
        let measures = |suffix: &str| {
            let name = |measure| applies(measure).then(|| format!("motion.{measure}{suffix}"));
            Measures::default().named().map(|(measure, _)| name(measure)).into()
        };
        let observer = |peer: PeerId| {
            let observes =
                viewers.contains(peer) && groups.iter().any(|group| group.may_reach(peer));
            if observes { measures(&format!("[{name}@{}]", roster.name(peer))) } else { Vec::new() }
        };
        let suffix = if name.is_empty() { String::new() } else { format!("[{name}]") };
        let traffic = ["bytes_per_s", "peak_bytes_per_s"].into_iter().filter(|name| applies(name));
        Subject {
            measures: measures(&suffix),
            observers: roster.all().into_iter().map(observer).collect(),
            traffic: traffic.map(|name| format!("motion.{name}{suffix}")).collect(),
        }
    }

    /// Reports the measures of one observer, or of all together.
    pub fn report(&self, observer: Option<usize>, measures: &Measures, metrics: &mut Metrics) {
        let names = observer.map_or(&self.measures, |peer| &self.observers[peer]);
        for (name, (_, figure)) in names.iter().zip(measures.named()) {
            name.iter().for_each(|name| metrics.set(name, figure));
        }
    }

    /// Reports the mean and the peak bytes a second.
    pub fn report_traffic(&self, figures: [f64; 2], metrics: &mut Metrics) {
        self.traffic.iter().zip(figures).for_each(|(name, figure)| metrics.set(name, figure));
    }
}
