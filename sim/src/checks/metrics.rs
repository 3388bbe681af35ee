//! A run's figures, by name.
//!
//! Names are declared when a scenario loads, so a misspelt one is caught before anything runs, and
//! every run of a scenario has the same ones. A figure about one peer or entity ends in its name
//! in brackets: `lockstep.stall_ms[ana]`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Histogram;

type Figure = fn(&Histogram) -> Option<f64>;

/// The figures that a distribution gives, each as `name.figure`.
const FIGURES: [(&str, Figure); 5] = [
    ("mean", Histogram::mean),
    ("p50", |samples| samples.percentile(0.5)),
    ("p95", |samples| samples.percentile(0.95)),
    ("p99", |samples| samples.percentile(0.99)),
    ("max", Histogram::max),
];

/// The metrics of one run, or the blank ones that a scenario declares.
#[derive(Clone, Debug, Default)]
pub struct Metrics {
    places: Arc<BTreeMap<String, usize>>,
    values: Vec<Metric>,
    /// The first name that was used without being declared, or as the wrong kind.
    misused: Option<String>,
}

#[derive(Clone, Debug)]
enum Metric {
    Figure(Option<f64>),
    Distribution(Histogram),
}

impl Metrics {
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

    fn declare(&mut self, name: String, metric: Metric) {
        if !self.places.contains_key(&name) {
            Arc::make_mut(&mut self.places).insert(name, self.values.len());
            self.values.push(metric);
        }
    }

    /// Adds to a counter or a gauge.
    pub fn add(&mut self, name: &str, amount: f64) {
        match self.find(name) {
            Some(Metric::Figure(value)) => *value.get_or_insert(0.0) += amount,
            _ => self.misuse(name),
        }
    }

    /// Sets a counter or a gauge.
    pub fn set(&mut self, name: &str, figure: impl Into<Option<f64>>) {
        match self.find(name) {
            Some(Metric::Figure(value)) => *value = figure.into(),
            _ => self.misuse(name),
        }
    }

    /// Adds a sample to a distribution.
    pub fn sample(&mut self, name: &str, value: f64) {
        match self.find(name) {
            Some(Metric::Distribution(samples)) => samples.add(value),
            _ => self.misuse(name),
        }
    }

    /// The present value of a counter or a gauge.
    pub fn get(&self, name: &str) -> Option<f64> {
        match self.values[*self.places.get(name)?] {
            Metric::Figure(value) => value,
            Metric::Distribution(_) => None,
        }
    }

    /// Every figure. One with no samples, or one that is not finite, has no value.
    pub fn figures(&self) -> BTreeMap<String, Option<f64>> {
        let mut figures = Vec::with_capacity(self.values.len() + 16);
        for (name, &place) in self.places.iter() {
            match &self.values[place] {
                Metric::Figure(value) => figures.push((name.clone(), *value)),
                Metric::Distribution(samples) => {
                    let (stem, entity) = name.split_at(name.find('[').unwrap_or(name.len()));
                    figures.extend(
                        FIGURES.map(|(figure, of)| {
                            ([stem, ".", figure, entity].concat(), of(samples))
                        }),
                    );
                }
            }
        }
        figures
            .into_iter()
            .map(|(name, value)| (name, value.filter(|value| value.is_finite())))
            .collect()
    }

    pub(crate) fn misused(&self) -> Option<&str> {
        self.misused.as_deref()
    }

    fn find(&mut self, name: &str) -> Option<&mut Metric> {
        Some(&mut self.values[*self.places.get(name)?])
    }

    fn misuse(&mut self, name: &str) {
        self.misused.get_or_insert_with(|| name.to_owned());
    }
}
