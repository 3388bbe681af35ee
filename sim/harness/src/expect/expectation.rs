//! What a scenario says must hold, of its events and of its metrics.

use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds, RangeInclusive};

use waylay_core::kernel::Time;
use waylay_core::value::{Loader, Problem, Spanned, Value, rounded};

use super::metric_names::why_missing;
use super::{MetricNames, Pattern, SeenEvent};
use crate::log::Verdict;

const KINDS: [&str; 11] = [
    "Happens", "Never", "Count", "AtLeast", "AtMost", "InOrder", "Within", "Below", "Above",
    "Between", "Equals",
];

/// One item of a scenario's `expect`.
#[derive(Clone, Debug)]
pub struct Expectation {
    text: String,
    rule: Rule,
}

#[derive(Clone, Debug)]
enum Rule {
    Count(Pattern, RangeInclusive<u64>),
    InOrder(Vec<Pattern>),
    /// The effect follows each cause within the time. With no cause, it follows the start.
    Within(Time, Option<Pattern>, Pattern),
    Metric(String, (Bound<f64>, Bound<f64>)),
}

/// How far one run has got with one expectation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// Matches, steps of an order, or effects that followed a cause.
    count: u64,
    /// The first match, or the earliest cause that still waits for its effect.
    since: Option<Time>,
    /// The first cause whose effect came late, and when the effect came.
    late: Option<(Time, Time)>,
}

impl Expectation {
    /// Reads an expectation.
    pub(crate) fn load(
        written: &Value,
        pattern: &dyn Fn(&Value) -> Result<Pattern, Problem>,
        metrics: &MetricNames<'_>,
        loader: &Loader<'_>,
    ) -> Result<Expectation, Problem> {
        let kind = written.spanned_name();
        let metric = |name: &Value| {
            let name: Spanned<String> = name.read()?;
            metrics.check(&name).or_else(|problem| loader.refuse(problem)).map(|()| name.value)
        };
        let rule = match *kind {
            "Happens" | "Never" => {
                let [event] = written.arguments(&format!("{kind}(Desync)"))?;
                Rule::Count(pattern(event)?, if *kind == "Never" { 0..=0 } else { 1..=u64::MAX })
            }
            "Count" | "AtLeast" | "AtMost" => {
                let [event, count] = written.arguments(&format!("{kind}(PeerLeft, 2)"))?;
                let count: u64 = count.read()?;
                if *kind == "AtLeast" && count == 0 {
                    let problem = Problem::at(written.span, "at least none cannot fail");
                    loader.refuse(problem.hint("for none at all, write Never(...)"))?;
                }
                let least = if *kind == "AtMost" { 0 } else { count };
                Rule::Count(
                    pattern(event)?,
                    least..=if *kind == "AtLeast" { u64::MAX } else { count },
                )
            }
            "InOrder" => {
                let [events] = written.arguments("InOrder([PeerLeft, PeerJoined])")?;
                if events.items()?.is_empty() {
                    return Err(Problem::at(events.span, "an order of no events cannot fail"));
                }
                Rule::InOrder(events.items()?.iter().map(pattern).collect::<Result<_, _>>()?)
            }
            "Within" => {
                const USAGE: &str =
                    r#"Within("5s", PeerLeft), or Within("3s", QuorumLost, QuorumRestored)"#;
                match written.arguments(USAGE) {
                    Ok([time, cause, effect]) => {
                        Rule::Within(time.read()?, Some(pattern(cause)?), pattern(effect)?)
                    }
                    Err(_) => written.arguments(USAGE).and_then(|[time, effect]| {
                        Ok(Rule::Within(time.read()?, None, pattern(effect)?))
                    })?,
                }
            }
            "Below" | "Above" | "Equals" => {
                let [name, limit] =
                    written.arguments(&format!("{kind}(\"lockstep.stall_ms\", 100)"))?;
                let bounds = match (*kind, limit.read()?) {
                    ("Below", limit) => (Bound::Unbounded, Bound::Excluded(limit)),
                    ("Above", limit) => (Bound::Excluded(limit), Bound::Unbounded),
                    (_, limit) => (Bound::Included(limit), Bound::Included(limit)),
                };
                Rule::Metric(metric(name)?, bounds)
            }
            "Between" => {
                let [name, least, most] =
                    written.arguments("Between(\"lockstep.ticks\", 590, 600)")?;
                Rule::Metric(
                    metric(name)?,
                    (Bound::Included(least.read()?), Bound::Included(most.read()?)),
                )
            }
            _ => return Err(Problem::unknown("kind of expectation", &kind, KINDS)),
        };
        Ok(Expectation { text: written.to_string(), rule })
    }

    /// The events that it looks out for.
    pub(crate) fn patterns(&self) -> Vec<&Pattern> {
        match &self.rule {
            Rule::Count(pattern, _) => vec![pattern],
            Rule::InOrder(patterns) => patterns.iter().collect(),
            Rule::Within(_, cause, effect) => cause.iter().chain([effect]).collect(),
            Rule::Metric(..) => Vec::new(),
        }
    }

    /// The metric that it is about.
    pub(crate) fn metric(&self) -> Option<&String> {
        if let Rule::Metric(name, _) = &self.rule { Some(name) } else { None }
    }

    /// Takes in the run's next event.
    pub(crate) fn see(&self, seen: SeenEvent<'_>, progress: &mut Progress) {
        let event = seen.event;
        match &self.rule {
            Rule::Count(pattern, _) if pattern.is_met_by(seen) => {
                progress.count += 1;
                progress.since.get_or_insert(event.time);
            }
            Rule::InOrder(patterns)
                if patterns
                    .get(progress.count as usize)
                    .is_some_and(|next| next.is_met_by(seen)) =>
            {
                progress.count += 1;
                progress.since = Some(event.time);
            }
            Rule::Within(_, None, effect) if effect.is_met_by(seen) => {
                progress.since = progress.since.or(Some(event.time))
            }
            Rule::Within(limit, Some(cause), effect) => {
                if let Some(since) = progress.since.take_if(|_| effect.is_met_by(seen)) {
                    progress.count += 1;
                    progress.late = progress
                        .late
                        .or(Some((since, event.time)).filter(|_| event.time - since > *limit));
                }
                if cause.is_met_by(seen) {
                    progress.since.get_or_insert(event.time);
                }
            }
            _ => {}
        }
    }

    /// The verdict on a run that `ended` with these metrics.
    pub fn judge(
        &self,
        progress: Progress,
        metrics: &BTreeMap<String, Option<f64>>,
        ended: Time,
    ) -> Verdict {
        let Progress { count, since, late } = progress;
        let (held, found) = match (&self.rule, since) {
            (Rule::Count(_, wanted), None) => (wanted.contains(&0), "it never happened".to_owned()),
            (Rule::Count(_, wanted), Some(first)) if count == 1 => {
                (wanted.contains(&1), format!("it happened once, at {first}"))
            }
            (Rule::Count(_, wanted), Some(first)) => {
                (wanted.contains(&count), format!("it happened {count} times, first at {first}"))
            }
            (Rule::InOrder(patterns), _) => match (patterns.get(count as usize), since) {
                (None, _) => (true, "each happened in turn".to_owned()),
                (Some(missing), None) => (false, format!("{missing} never happened")),
                (Some(missing), Some(last)) => {
                    (false, format!("{missing} did not happen after {last}"))
                }
            },
            (Rule::Within(limit, None, _), Some(first)) => {
                (first <= *limit, format!("it first happened at {first}"))
            }
            (Rule::Within(_, None, _), None) => (false, "it never happened".to_owned()),
            (Rule::Within(limit, Some(cause), effect), _) => match (late, since) {
                (Some((start, end)), _) => {
                    (false, format!("after the one at {start}, it took {}", end - start))
                }
                // A cause near the end has not had its time, and counts neither way.
                (_, Some(start)) if ended - start > *limit || count == 0 => {
                    (false, format!("{effect} did not follow the one at {start}"))
                }
                _ if count == 0 => (false, format!("{cause} never happened")),
                _ => (true, "it followed in time".to_owned()),
            },
            (Rule::Metric(name, bounds), _) => match metrics.get(name).copied().flatten() {
                Some(value) => {
                    // Rounding must not make a figure look as if it were on the other side.
                    let (held, short) = (bounds.contains(&value), rounded(value));
                    let is_fair = short.parse().is_ok_and(|short| bounds.contains(&short) == held);
                    (held, format!("it was {}", if is_fair { short } else { value.to_string() }))
                }
                None if metrics.contains_key(name) => (false, "it has no samples".to_owned()),
                None => (false, why_missing(name, metrics)),
            },
        };
        let time = late.map(|(start, _)| start).or(since);
        Verdict { expectation: self.text.clone(), held, found, time }
    }
}
