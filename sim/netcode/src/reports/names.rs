//! The names of the metrics that reports give. No model declares them.

use std::sync::LazyLock;

use waylay_core::checks::Direction;
use waylay_core::kernel::{Roster, Time};

use super::Views;
use super::tally::{Named, Tally, of_view};
use crate::motion::Measures;

/// Those that a snapshot shows.
pub const HEADLINES: [&str; 13] = [
    "motion.error_rms",
    "motion.visual_delay_ms",
    "motion.lead_ms",
    "motion.pop_rms",
    "motion.despawn_delay_ms.max",
    "motion.handover_pop.max",
    "corrections.per_s",
    "corrections.size.max",
    "hits.confirmed",
    "hits.disagreement",
    "hits.rewind_ms.max",
    "hits.behind_cover.max",
    "checksum.compared",
];

/// The metrics that one kind of report gives.
struct Group {
    /// What comes before a peer's name, in the brackets.
    mark: &'static str,
    is_used: fn(&Tally) -> bool,
    named: fn(&Tally, Time) -> Named,
}

const GROUPS: [Group; 4] = [
    Group { mark: "@", is_used: |all| all.has_motion, named: |tally, _| tally.motion() },
    Group { mark: "", is_used: |all| all.has_predicted, named: Tally::corrections },
    Group { mark: "", is_used: |all| all.shots.reports > 0, named: |tally, _| tally.shots.named() },
    Group { mark: "", is_used: |all| all.compared.is_some(), named: |tally, _| tally.checksums() },
];

/// The name of each metric of a whole run, with the mark of its group.
static OVERALL: LazyLock<Vec<(String, &str)>> = LazyLock::new(|| {
    let names = |group: &Group| {
        let (named, mark) = ((group.named)(&Tally::default(), Time::ZERO), group.mark);
        named.into_iter().map(move |(name, _)| (name, mark))
    };
    GROUPS.iter().flat_map(names).collect()
});

/// Every figure of a run of this `length`. A group that no peer used has its overall metrics, with
/// no values, so that all the runs of a sweep have those columns.
pub(super) fn figures(tallies: &[Tally], views: &Views, length: Time, roster: &Roster) -> Named {
    let (all, mut figures) = (Tally::of_all(tallies), Named::new());
    let mut add = |named: Named, suffix: String| {
        figures.extend(named.into_iter().map(|(name, value)| (name + &suffix, value)));
    };
    for Group { mark, is_used, named } in GROUPS {
        let overall = named(&all, length).into_iter();
        add(
            overall.map(|(name, value)| (name, value.filter(|_| is_used(&all)))).collect(),
            "".into(),
        );
        for (tally, peer) in tallies.iter().zip(roster.names().iter()).filter(|_| is_used(&all)) {
            add(named(tally, length), format!("[{mark}{peer}]"));
        }
    }
    for (entity, views) in views {
        let mut all = Measures::default();
        for (observer, view) in views {
            add(of_view(view), format!("[{entity}@{}]", roster.name(*observer)));
            all.merge(view);
        }
        add(of_view(&all), format!("[{entity}]"));
    }
    figures
}

/// The names of all the metrics that these peers' reports can give, but for those of entities.
pub fn names_for(roster: &Roster) -> impl Iterator<Item = String> {
    OVERALL.iter().flat_map(|(name, mark)| {
        let by_peer = roster.names().iter().map(move |peer| format!("{name}[{mark}{peer}]"));
        by_peer.chain([name.clone()])
    })
}

/// Whether reports give a metric of this name, whatever is in its brackets.
pub fn is_reported(metric: &str) -> bool {
    OVERALL.iter().any(|(name, _)| name == stem(metric))
}

/// The entity, if `metric` is a measure of one, as `motion.error_rms[hero@ana]` is.
pub fn entity_of<'a>(metric: &'a str, roster: &Roster) -> Option<&'a str> {
    let (stem, subject) = metric.strip_suffix(']')?.split_once('[')?;
    let entity = match subject.split_once('@') {
        Some((entity, observer)) => roster.names().get(observer).map(|_| entity)?,
        None => subject,
    };
    let is_of_a_view = of_view(&Measures::default()).iter().any(|(name, _)| name == stem);
    (is_of_a_view && !entity.is_empty()).then_some(entity)
}

/// Which way a measure of motion, or another metric that reports give, is better.
pub fn direction(metric: &str) -> Option<Direction> {
    match stem(metric) {
        "motion.frames" | "hits.confirmed" | "checksum.compared" => Some(Direction::Higher),
        "motion.teleport_frames" | "motion.lead_ms" | "motion.handovers" => None,
        _ => Some(Direction::Lower),
    }
}

fn stem(metric: &str) -> &str {
    metric.split('[').next().unwrap_or_default()
}
