//! What a search is for: metrics to make small or large, and limits on others.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use waylay::kernel::Time;
use waylay::value::{Problem, Spanned};

use crate::results::Estimated;
use crate::search::Score;

// The goal, as the command line gives it.
#[derive(clap::Args)]
pub struct GoalArguments {
    /// Make this metric's mean small. With several objectives, it finds their Pareto front
    #[arg(
        long,
        visible_alias = "minimise",
        value_name = "METRIC",
        value_delimiter = ',',
        required_unless_present = "maximize"
    )]
    minimize: Vec<String>,
    /// Make this metric's mean large
    #[arg(long, visible_alias = "maximise", value_name = "METRIC", value_delimiter = ',')]
    maximize: Vec<String>,
    /// Keep a metric's mean at or below a limit, such as motion.visual_delay_ms=120
    #[arg(long, value_name = "METRIC=LIMIT")]
    at_most: Vec<String>,
    /// Keep a metric's mean at or above a limit
    #[arg(long, value_name = "METRIC=LIMIT")]
    at_least: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Goal {
    pub objectives: Vec<Objective>,
    pub limits: Vec<Limit>,
}

#[derive(Clone, Serialize)]
pub struct Objective {
    metric: String,
    maximize: bool,
}

#[derive(Clone, Serialize)]
pub struct Limit {
    metric: String,
    at_least: bool,
    limit: f64,
}

/// How one setting did on some seeds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Measured {
    pub runs: u64,
    pub failed: u64,
    /// Why the first of them failed, or why the setting did not load.
    pub failure: Option<String>,
    /// Each metric of the goal, or `None` if some run has no value for it.
    pub metrics: BTreeMap<String, Option<Estimated>>,
    /// Whether every run passed, and the means are within the limits.
    pub allowed: bool,
}

impl Measured {
    fn mean(&self, metric: &str) -> f64 {
        self.metrics.get(metric).copied().flatten().map_or(f64::NAN, |estimated| estimated.mean)
    }
}

impl Goal {
    /// Reads the goal for a scenario that has the metrics `known`.
    pub fn read(arguments: &GoalArguments, known: &[String]) -> Result<Goal, Problem> {
        let metric = |name: &str| match name.trim().to_owned() {
            name if known.contains(&name) => Ok(name),
            name => Err(Problem::unknown("metric", &Spanned::from(name), known)),
        };
        let objective =
            |(name, maximize): (&String, bool)| Ok(Objective { metric: metric(name)?, maximize });
        let limit = |(text, at_least): (&String, bool)| {
            let malformed = || {
                Problem::new(format!("{text:?} is not a limit"))
                    .hint("write METRIC=NUMBER, such as net.bytes_per_s=600")
            };
            let (name, number) = text.rsplit_once('=').ok_or_else(malformed)?;
            let time = || {
                number.trim().parse().ok().filter(|_| name.contains("_ms")).map(Time::as_millis_f64)
            };
            let limit =
                number.trim().parse().ok().filter(|limit: &f64| limit.is_finite()).or_else(time);
            Ok(Limit { metric: metric(name)?, at_least, limit: limit.ok_or_else(malformed)? })
        };
        let GoalArguments { minimize, maximize, at_most, at_least } = arguments;
        Ok(Goal {
            objectives: marked(minimize, maximize)
                .map(objective)
                .collect::<Result<_, Problem>>()?,
            limits: marked(at_most, at_least).map(limit).collect::<Result<_, Problem>>()?,
        })
    }

    /// The metrics that it is about, each once.
    pub fn metrics(&self) -> Vec<&str> {
        let mut seen = std::collections::BTreeSet::new();
        self.directions().map(|(name, _)| name).filter(|&name| seen.insert(name)).collect()
    }

    /// The metric of each objective and then of each limit, with whether more of it is better.
    pub fn directions(&self) -> impl Iterator<Item = (&str, bool)> {
        let objectives = self.objectives.iter().map(|one| (one.metric.as_str(), one.maximize));
        objectives.chain(self.limits.iter().map(|limit| (limit.metric.as_str(), limit.at_least)))
    }

    /// A setting with a run that failed is not allowed, whatever its figures.
    pub fn score(&self, measured: &Measured) -> Score {
        let cost = |Objective { metric, maximize }: &Objective| {
            if *maximize { -measured.mean(metric) } else { measured.mean(metric) }
        };
        let score = Score::of_all(Vec::from_iter(self.objectives.iter().map(cost)))
            .at_most(measured.failed as f64 / measured.runs as f64, 0.0);
        self.limits.iter().fold(score, |score, Limit { metric, at_least, limit }| match at_least {
            true => score.at_least(measured.mean(metric), *limit),
            false => score.at_most(measured.mean(metric), *limit),
        })
    }

    /// Draws in each of the `stated` limits that `fresh` broke, by as much as it differs from `searched`.
    pub fn tighten(&mut self, stated: &Goal, searched: &Measured, fresh: &Measured) {
        for (own, Limit { metric, at_least, limit }) in self.limits.iter_mut().zip(&stated.limits) {
            let tighter = limit - (fresh.mean(metric) - searched.mean(metric));
            match at_least {
                true if fresh.mean(metric) < *limit => own.limit = own.limit.max(tighter),
                false if fresh.mean(metric) > *limit => own.limit = own.limit.min(tighter),
                _ => {}
            }
        }
    }
}

fn marked<'a>(
    these: &'a [String],
    those: &'a [String],
) -> impl Iterator<Item = (&'a String, bool)> {
    these.iter().map(|text| (text, false)).chain(those.iter().map(|text| (text, true)))
}

/// `least motion.error_rms, with net.bytes_per_s at most 600`
impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, Objective { metric, maximize }) in self.objectives.iter().enumerate() {
            let (joint, end) =
                (if at == 0 { "" } else { " against " }, if *maximize { "most" } else { "least" });
            write!(f, "{joint}{end} {metric}")?;
        }
        for (at, Limit { metric, at_least, limit }) in self.limits.iter().enumerate() {
            let (joint, end) =
                (if at == 0 { ", with" } else { " and" }, if *at_least { "least" } else { "most" });
            write!(f, "{joint} {metric} at {end} {limit}")?;
        }
        Ok(())
    }
}
