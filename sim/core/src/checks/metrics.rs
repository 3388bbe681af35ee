//! A run's figures, by name.
//!
//! Names are declared when a scenario loads, so a misspelt one is caught before anything runs, and
//! every run of a scenario has the same ones. A figure about one peer or entity ends in its name
//! in brackets: `lockstep.stall_ms[ana]`.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::histogram::{FIGURES, Histogram, OF_SAMPLES};
use crate::value::OrderedMap;

/// Which way a metric is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Less is better, as of a delay, an error or bytes.
    Lower,
    /// More is better, as of ticks played or a share of agreement.
    Higher,
}

/// The metrics of one run, or the blank ones that a scenario declares.
///
/// A metric's [`Direction`] tells `report --baseline` which change is an improvement. If it has
/// none, a clear change either way fails.
///
/// ```
/// # mod waylay { pub use waylay_core::*; }
/// use waylay::checks::{Direction, Metrics};
///
/// let mut metrics = Metrics::default();
/// metrics.lower_is_better().distribution("ping.rtt_ms");
/// metrics.higher_is_better().counter("ping.answered");
/// metrics.counter("ping.sent");
///
/// assert_eq!(metrics.directions()["ping.rtt_ms.p95"], Some(Direction::Lower));
/// assert_eq!(metrics.directions()["ping.sent"], None);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Metrics {
    declared: Arc<Declared>,
    /// In the order declared.
    values: Vec<Metric>,
    /// What was wrong with the first use of a metric that could not be recorded.
    misused: Option<String>,
}

/// What all the runs of a scenario share.
#[derive(Clone, Debug, Default)]
struct Declared {
    names: OrderedMap<String, Option<Direction>>,
    /// Each figure's name in order, its metric's place, and which figure it is of a distribution.
    figures: OnceLock<Vec<(String, usize, usize)>>,
}

#[derive(Clone, Debug)]
enum Metric {
    Figure(Option<f64>),
    Distribution(Histogram),
}

/// A metric, part of the way through a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reading {
    /// The value of a counter or a gauge.
    Figure(f64),
    /// How many samples a distribution has had, and their mean.
    Samples(u64, f64),
}

/// Declares metrics that have one [`Direction`].
pub struct Directed<'a> {
    metrics: &'a mut Metrics,
    direction: Option<Direction>,
}

impl Directed<'_> {
    /// Declares a figure that starts at zero.
    pub fn counter(&mut self, name: impl Into<String>) {
        self.declare(name.into(), Metric::Figure(Some(0.0)));
    }

    /// Declares a figure that has no value until it is given one.
    pub fn gauge(&mut self, name: impl Into<String>) {
        self.declare(name.into(), Metric::Figure(None));
    }

    /// Declares samples, which are reported as `name.mean`, `.p50`, `.p95`, `.p99` and `.max`.
    pub fn distribution(&mut self, name: impl Into<String>) {
        self.declare(name.into(), Metric::Distribution(Histogram::default()));
    }

    /// Several parts may declare one metric, and it is enough that one of them gives its direction.
    fn declare(&mut self, name: String, metric: Metric) {
        let Metrics { declared, values, misused } = &mut *self.metrics;
        let declared = Arc::make_mut(declared);
        match declared.names.get_mut(&name) {
            Some(known @ None) => *known = self.direction,
            Some(known) if self.direction.is_some() && *known != self.direction => {
                misused.get_or_insert(format!(
                    "the model declares that {name:?} is better lower, and also higher"
                ));
            }
            Some(_) => {}
            None => {
                declared.names.insert(name.clone(), self.direction);
                declared.figures.take();
                values.push(metric);
                self.metrics.refuse_clash(&name);
            }
        }
    }
}

impl Metrics {
    /// For declaring metrics of which less is better.
    pub fn lower_is_better(&mut self) -> Directed<'_> {
        self.directed(Some(Direction::Lower))
    }

    /// For declaring metrics of which more is better.
    pub fn higher_is_better(&mut self) -> Directed<'_> {
        self.directed(Some(Direction::Higher))
    }

    /// For declaring metrics whose direction is looked up.
    pub fn directed(&mut self, direction: Option<Direction>) -> Directed<'_> {
        Directed { metrics: self, direction }
    }

    /// Declares a [counter](Directed::counter) that has no direction.
    pub fn counter(&mut self, name: impl Into<String>) {
        self.directed(None).counter(name);
    }

    /// Declares a [gauge](Directed::gauge) that has no direction.
    pub fn gauge(&mut self, name: impl Into<String>) {
        self.directed(None).gauge(name);
    }

    /// Declares a [distribution](Directed::distribution) that has no direction.
    pub fn distribution(&mut self, name: impl Into<String>) {
        self.directed(None).distribution(name);
    }

    /// Declares all that `blank` does.
    #[doc(hidden)]
    pub fn declare_all(&mut self, blank: &Metrics) {
        for ((name, direction), metric) in blank.declared.names.iter().zip(&blank.values) {
            self.directed(*direction).declare(name.clone(), metric.clone());
        }
    }

    /// Adds to a counter or a gauge.
    pub fn add(&mut self, name: &str, amount: f64) {
        match self.find(name) {
            Some(Metric::Figure(value)) if !amount.is_nan() => *value.get_or_insert(0.0) += amount,
            _ => self.misuse(name, amount),
        }
    }

    /// Sets a counter or a gauge.
    pub fn set(&mut self, name: &str, figure: impl Into<Option<f64>>) {
        match self.find(name) {
            Some(Metric::Figure(value)) => *value = figure.into(),
            _ => self.misuse(name, 0.0),
        }
    }

    /// Adds a sample to a distribution.
    pub fn sample(&mut self, name: &str, value: f64) {
        match self.find(name) {
            Some(Metric::Distribution(samples)) if !value.is_nan() => samples.add(value),
            _ => self.misuse(name, value),
        }
    }

    /// The present value of a counter or a gauge.
    pub fn get(&self, name: &str) -> Option<f64> {
        match self.values[self.declared.names.get_index_of(name)?] {
            Metric::Figure(value) => value,
            Metric::Distribution(_) => None,
        }
    }

    /// Each metric as it stands, in the order declared.
    #[doc(hidden)]
    pub fn readings(&self) -> impl Iterator<Item = (&str, Option<Reading>)> {
        let readings = self.values.iter().map(|metric| match metric {
            Metric::Figure(value) => value.map(Reading::Figure),
            Metric::Distribution(it) => it.mean().map(|mean| Reading::Samples(it.count(), mean)),
        });
        self.declared.names.keys().map(String::as_str).zip(readings)
    }

    /// Every figure. One with no samples, or one that is not finite, has no value.
    pub fn figures(&self) -> BTreeMap<String, Option<f64>> {
        let figures = self.declared.figures.get_or_init(|| self.name_figures());
        let figures = figures.iter().map(|(name, place, figure)| {
            let value = match &self.values[*place] {
                Metric::Figure(value) => *value,
                Metric::Distribution(samples) => OF_SAMPLES[*figure](samples),
            };
            (name.clone(), value.filter(|value| value.is_finite()))
        });
        figures.collect()
    }

    /// The direction of every figure. Those of a distribution all have the same one.
    pub fn directions(&self) -> BTreeMap<String, Option<Direction>> {
        let figures = self.declared.figures.get_or_init(|| self.name_figures());
        figures.iter().map(|(name, place, _)| (name.clone(), self.declared.names[*place])).collect()
    }

    fn name_figures(&self) -> Vec<(String, usize, usize)> {
        let mut figures = Vec::new();
        for (place, name) in self.declared.names.keys().enumerate() {
            let (stem, entity) = split_entity(name);
            match self.values[place] {
                Metric::Figure(_) => figures.push((name.clone(), place, 0)),
                Metric::Distribution(_) => figures.extend(
                    (FIGURES.iter().enumerate())
                        .map(|(at, figure)| (format!("{stem}.{figure}{entity}"), place, at)),
                ),
            }
        }
        figures.sort_unstable();
        figures
    }

    /// A counter called `rtt.p50` and a distribution called `rtt` would give one figure two values.
    fn refuse_clash(&mut self, name: &str) {
        let metric = |name: &str| Some(&self.values[self.declared.names.get_index_of(name)?]);
        let (stem, entity) = split_entity(name);
        let clash = match metric(name) {
            Some(Metric::Distribution(_)) => (FIGURES.iter())
                .map(|figure| format!("{stem}.{figure}{entity}"))
                .find(|figure| matches!(metric(figure), Some(Metric::Figure(_)))),
            _ => (stem.rsplit_once('.'))
                .filter(|(_, figure)| FIGURES.contains(figure))
                .and_then(|(samples, _)| metric(&format!("{samples}{entity}")))
                .filter(|samples| matches!(samples, Metric::Distribution(_)))
                .map(|_| name.to_owned()),
        };
        if let Some(name) = clash {
            self.misused.get_or_insert(format!(
                "the model declares {name:?}, which is also a figure of a distribution; rename one"
            ));
        }
    }

    #[doc(hidden)]
    pub fn misused(&self) -> Option<&str> {
        self.misused.as_deref()
    }

    fn find(&mut self, name: &str) -> Option<&mut Metric> {
        Some(&mut self.values[self.declared.names.get_index_of(name)?])
    }

    #[cold]
    fn misuse(&mut self, name: &str, value: f64) {
        if self.misused.is_some() {
            return;
        }
        self.misused = Some(match self.find(name) {
            None => format!("the model records {name:?}, and declares no such metric"),
            _ if value.is_nan() => format!("the model gives {name:?} a NaN"),
            Some(Metric::Figure(_)) => format!("the model samples {name:?}, which is a counter"),
            Some(_) => format!("the model counts {name:?}, which is a distribution"),
        });
    }
}

/// `stall_ms[ana]` as `stall_ms` and `[ana]`.
fn split_entity(name: &str) -> (&str, &str) {
    name.split_at(name.find('[').unwrap_or(name.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_metric_that_is_declared_twice_has_one_direction() {
        let mut metrics = Metrics::default();
        metrics.counter("hits");
        metrics.higher_is_better().counter("hits");
        metrics.counter("hits");

        assert_eq!(metrics.directions()["hits"], Some(Direction::Higher));
        assert_eq!(metrics.misused(), None);
        metrics.lower_is_better().counter("hits");
        assert!(metrics.misused().unwrap().contains("better lower, and also higher"));
    }

    #[test]
    fn a_counter_cannot_be_named_as_a_figure_of_a_distribution() {
        for (samples, counter, clashes) in [
            ("rtt", "rtt.p50", true),
            ("rtt[ana]", "rtt.max[ana]", true),
            ("rtt", "rtt.max[ana]", false),
            ("rtt", "rtt.count", false),
        ] {
            let (mut one_way, mut other_way) = (Metrics::default(), Metrics::default());
            one_way.distribution(samples);
            one_way.counter(counter);
            other_way.counter(counter);
            other_way.distribution(samples);

            for metrics in [one_way, other_way] {
                assert_eq!(metrics.misused().is_some_and(|it| it.contains(counter)), clashes);
            }
        }
    }
}
