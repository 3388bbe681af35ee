//! Which way each of a file's metrics is better.
//!
//! Every row says so, since rows may be sorted, filtered or deleted, and columns moved. To keep that
//! short, one pattern stands for many metrics, and the narrowest that fits a name holds:
//! `lower: lockstep.* net.* higher: lockstep.ticks neither: net.my_count`.

use std::collections::BTreeMap;
use std::str::FromStr;

use waylay::checks::Direction;

const HEADINGS: [(&str, Option<Direction>); 3] =
    [("lower:", Some(Direction::Lower)), ("higher:", Some(Direction::Higher)), ("neither:", None)];

/// Format 1 has no directions. These are those of the metrics that were built in at the time.
const FORMAT_1: &str = "lower: bots.bytes_per_bot bots.corrections bots.death_agreement_ms.* \
    bots.error_within bots.messages_dropped bots.messages_held bots.position_error \
    bots.position_error_max bots.rotation_error_deg bots.shot_error_deg bots.visual_delay_ms \
    bots.without_authority_ms.* commit.all_ms.* commit.latency_ms.* lockstep.confirm_latency_ms.* \
    lockstep.input_latency_ms.* lockstep.longest_stall_ms lockstep.mispredictions \
    lockstep.rollback_depth.* lockstep.rollbacks lockstep.stall_ms lockstep.stalls \
    lockstep.state_transfers motion.blank_frames motion.bytes_per_s motion.error_max \
    motion.error_p99 motion.error_rms motion.error_within_delay motion.facing_error_deg \
    motion.head_error_deg motion.peak_bytes_per_s motion.pop_p99 motion.pop_rms \
    motion.present_error_rms motion.teleport_error_rms motion.visual_delay_ms \
    motion.window_delay_max_ms motion.window_delay_min_ms motion.window_error_rms moves.conflicts \
    moves.pending moves.refused moves.timeouts moves.wait_ms.* net.bytes_per_s net.bytes_per_s.* \
    net.bytes_sent net.delay_ms net.packets_duplicated net.packets_lost net.packets_overflowed \
    net.packets_sent net.packets_too_big plans.copies_differing plans.judged \
    plans.old_way_staleness_ms.* plans.staleness_ms.* \
    higher: bots.cover_agreement bots.goal_agreement bots.shots_seen_by_all bots.target_agreement \
    bots.totals_checked commit.count commit.per_s commit.saved_ms lockstep.quorum lockstep.ticks \
    motion.frames moves.committed net.packets_delivered";

/// The directions of a file's metrics.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Directions {
    patterns: BTreeMap<String, Option<Direction>>,
    text: String,
}

/// The patterns that fit `name`, the narrowest first: `a.b.c[ana]`, `a.b.c`, `a.b.*` and `a.*`.
fn patterns_of(name: &str) -> Vec<String> {
    let is_reserved = |c: char| c.is_whitespace() || c.is_control() || ":*".contains(c);
    let name = name.replace(is_reserved, "_");
    let stem = name.split('[').next().unwrap_or_default();
    let groups = stem.rmatch_indices('.').map(|(dot, _)| format!("{}.*", &stem[..dot]));
    let mut patterns = Vec::from_iter([name.clone(), stem.to_owned()].into_iter().chain(groups));
    patterns.dedup();
    patterns
}

impl Directions {
    /// Patterns that give each of `metrics` its direction.
    pub fn new(metrics: &[(&str, Option<Direction>)]) -> Directions {
        // By how deep a pattern is, and then by pattern: the metrics that it fits.
        let mut groups: BTreeMap<(usize, String), Vec<_>> = BTreeMap::new();
        for metric in metrics {
            for key in patterns_of(metric.0).into_iter().rev().enumerate() {
                groups.entry(key).or_default().push(metric);
            }
        }
        let mut directions = Directions::default();
        for ((_, pattern), members) in groups {
            let count = |wanted| members.iter().filter(|(_, other)| *other == wanted).count();
            let commonest = HEADINGS.into_iter().map(|(_, it)| it).max_by_key(|&it| count(it));
            // A pattern that is a metric's whole name is the narrowest that it has.
            let named = members.iter().find(|(name, _)| patterns_of(name)[0] == pattern);
            let direction = named.map_or(commonest.flatten(), |(_, direction)| *direction);
            let is_worth_it = members.len() > 1 || !pattern.ends_with('*');
            if is_worth_it && direction != directions.of(members[0].0) {
                directions.patterns.insert(pattern, direction);
            }
        }
        let mut words = Vec::new();
        for (heading, direction) in HEADINGS {
            let under = directions.patterns.iter().filter(|(_, other)| **other == direction);
            let mut under = under.map(|(pattern, _)| pattern.as_str()).peekable();
            words.extend(under.peek().map(|_| heading).into_iter().chain(under));
        }
        Directions { text: words.join(" "), ..directions }
    }

    /// Those of a file in format 1.
    pub fn of_format_1() -> Directions {
        FORMAT_1.parse().expect("it starts with a heading")
    }

    /// Which way `metric` is better.
    pub fn of(&self, metric: &str) -> Option<Direction> {
        *patterns_of(metric).iter().find_map(|pattern| self.patterns.get(pattern))?
    }

    /// As a row has it.
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl FromStr for Directions {
    type Err = ();

    fn from_str(text: &str) -> Result<Directions, ()> {
        let (mut patterns, mut direction) = (BTreeMap::new(), None);
        for word in text.split_whitespace() {
            match HEADINGS.iter().find(|(heading, _)| *heading == word) {
                Some(&(_, following)) => direction = Some(following),
                None if word.contains(':') => return Err(()),
                None => _ = patterns.insert(word.to_owned(), direction.ok_or(())?),
            }
        }
        Ok(Directions { patterns, text: text.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use waylay::kernel::Stream;

    use super::*;

    #[test]
    fn every_metric_gets_back_the_direction_that_it_was_written_with() {
        for seed in 0..300 {
            let luck = &mut Stream::new(seed, "names");
            let mut metrics = BTreeMap::new();
            for _ in 0..luck.below(30) {
                let words = (0..=luck.below(3))
                    .map(|_| *luck.pick(&["a", "b", "c d", "*", "lower:"]).unwrap());
                let stem = Vec::from_iter(words).join(".");
                let name = stem + luck.pick(&["", "", "[x]", "[y.z]"]).unwrap();
                metrics.insert(name, luck.pick(&HEADINGS).unwrap().1);
            }
            let metrics = Vec::from_iter(metrics.iter().map(|(name, it)| (name.as_str(), *it)));
            let read: Directions = Directions::new(&metrics).as_str().parse().unwrap();

            for (name, direction) in metrics {
                assert_eq!(read.of(name), direction, "{name} in {read:?}");
            }
        }
    }

    #[test]
    fn one_pattern_stands_for_many_metrics() {
        let [lower, higher] = [Direction::Lower, Direction::Higher].map(Some);
        let metrics = [("a.b", lower), ("a.b[x]", lower), ("a.c", higher), ("d.e", None)];

        assert_eq!(Directions::new(&metrics).as_str(), "lower: a.* higher: a.c");
    }
}
