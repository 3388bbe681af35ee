//! What a sweep's rows come to: figures for each setting, and failures by cause.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use waylay::checks::Direction;

use super::ordered::in_order;
use super::row::{Columns, Row};
use super::statistics::Spread;
use super::{Estimated, Moments, pick};
use crate::study::Setting;
use crate::{Disk, Error};

/// Takes rows in order, and keeps no more than one seed's.
pub struct Summariser {
    columns: Columns,
    against: Option<usize>,
    seed_rows: Vec<Row>,
    seeds: Option<Range<u64>>,
    settings: BTreeMap<usize, Group>,
    causes: BTreeMap<String, (u64, Row)>,
    /// For each varied path, whether it has changed a run, once two differ in it alone.
    matters: Vec<Option<bool>>,
}

struct Group {
    setting: Arc<Setting>,
    first_seed: u64,
    runs: u64,
    failed: u64,
    metrics: Vec<Samples>,
}

#[derive(Clone, Default)]
struct Samples {
    values: Moments,
    spread: Spread,
    differences: Moments,
}

/// The summary of a sweep, as `--json` gives it.
#[derive(Serialize)]
pub struct Summary {
    pub passed: bool,
    pub runs: u64,
    pub failed: u64,
    /// From the first seed that has a row to one past the last.
    pub seeds: Option<Range<u64>>,
    pub paths: Vec<String>,
    /// The varied paths that changed nothing in any run.
    pub inert: Vec<String>,
    pub metrics: Vec<String>,
    /// Which way each metric is better, if that is known.
    pub directions: BTreeMap<String, Direction>,
    /// The setting that differences are taken from.
    pub against: Option<usize>,
    pub settings: Vec<SettingSummary>,
    /// The commonest first.
    pub failures: Vec<Cause>,
}

#[derive(Serialize)]
pub struct SettingSummary {
    pub setting: usize,
    pub scenario: String,
    #[serde(serialize_with = "as_object")]
    pub values: Vec<(String, String)>,
    pub runs: u64,
    pub failed: u64,
    /// The command for its first run.
    pub reproduce: String,
    #[serde(serialize_with = "as_object")]
    pub metrics: Vec<(Arc<str>, Option<Box<Figures>>)>,
}

/// One metric of one setting, over the runs in which it has a value.
#[derive(Serialize)]
pub struct Figures {
    #[serde(flatten)]
    pub estimated: Estimated,
    pub min: f64,
    pub p5: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
    /// This less the reference setting's, seed by seed.
    pub difference: Option<Estimated>,
}

/// The runs that failed in one way, and the first of them.
#[derive(Serialize)]
pub struct Cause {
    pub cause: String,
    pub count: u64,
    pub seed: u64,
    pub setting: usize,
    pub detail: String,
    pub reproduce: String,
}

fn as_object<S: Serializer>(
    pairs: &[(impl Serialize, impl Serialize)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

impl Summariser {
    /// Differences are taken from the setting `against`, or else from the first that comes.
    pub fn new(columns: &Columns, against: Option<usize>) -> Summariser {
        Summariser {
            columns: columns.clone(),
            against,
            seed_rows: Vec::new(),
            seeds: None,
            settings: BTreeMap::new(),
            causes: BTreeMap::new(),
            matters: vec![None; columns.paths.len()],
        }
    }

    pub fn add(&mut self, row: Row) {
        let seeds = self.seeds.get_or_insert(row.seed..row.seed);
        seeds.end = row.seed.saturating_add(1);
        self.against.get_or_insert(row.setting.index);
        if self.seed_rows.first().is_some_and(|other| other.seed != row.seed) {
            self.end_seed();
        }
        self.seed_rows.push(row);
    }

    fn end_seed(&mut self) {
        let reference = self.seed_rows.iter().find(|row| Some(row.setting.index) == self.against);
        for row in &self.seed_rows {
            let group = self.settings.entry(row.setting.index).or_insert_with(|| Group {
                setting: row.setting.clone(),
                first_seed: row.seed,
                runs: 0,
                failed: 0,
                metrics: vec![Samples::default(); row.metrics.len()],
            });
            group.add(row, reference.filter(|reference| reference.key() != row.key()));
            if let Some(failure) = &row.failure {
                self.causes.entry(failure.cause.clone()).or_insert_with(|| (0, row.clone())).0 += 1;
            }
        }
        for (at, matters) in self.matters.iter_mut().enumerate() {
            if *matters != Some(true) {
                *matters = path_matters(&self.seed_rows, at).or(*matters);
            }
        }
        self.seed_rows.clear();
    }

    pub fn summary(mut self) -> Summary {
        self.end_seed();
        let directions = self.columns.directions_of(&self.columns.metrics);
        let Columns { paths, metrics, .. } = self.columns;
        let cause = |(cause, (count, row)): (String, (u64, Row))| Cause {
            cause,
            count,
            seed: row.seed,
            setting: row.setting.index,
            reproduce: row.setting.command(row.seed),
            detail: row.failure.map(|failure| failure.detail).unwrap_or_default(),
        };
        let mut failures: Vec<Cause> = self.causes.into_iter().map(cause).collect();
        failures.sort_by_key(|cause| std::cmp::Reverse(cause.count));
        let names: Vec<Arc<str>> = metrics.iter().map(|name| name.as_str().into()).collect();
        let settings: Vec<SettingSummary> =
            self.settings.into_values().map(|group| group.summary(&names)).collect();
        let inert = paths.iter().zip(self.matters).filter(|(_, matters)| *matters == Some(false));
        Summary {
            inert: inert.map(|(path, _)| path.clone()).collect(),
            passed: failures.is_empty(),
            runs: settings.iter().map(|setting| setting.runs).sum(),
            failed: failures.iter().map(|cause| cause.count).sum(),
            seeds: self.seeds,
            paths,
            metrics,
            directions,
            against: self.against,
            settings,
            failures,
        }
    }
}

/// Whether any two of one seed's `rows` that differ only in the path `at` came out differently.
/// `None` if there are no such two.
fn path_matters(rows: &[Row], at: usize) -> Option<bool> {
    let (mut firsts, mut matters) = (BTreeMap::new(), None);
    for row in rows {
        let Setting { scenario, values, .. } = &*row.setting;
        let first: &Row = firsts.entry((scenario, &values[..at], &values[at + 1..])).or_insert(row);
        let [a, b] = [first, row].map(|row| (&row.metrics, row.failure.is_some()));
        // A spreadsheet may have lost a digest.
        let has_same_digest = first.digest.zip(row.digest).map(|(a, b)| a == b);
        if a != b || has_same_digest == Some(false) {
            return Some(true);
        } else if has_same_digest.is_some() && first.key() != row.key() {
            matters = Some(false);
        }
    }
    matters
}

impl Group {
    fn add(&mut self, row: &Row, reference: Option<&Row>) {
        self.runs += 1;
        self.failed += u64::from(row.failure.is_some());
        for (at, (samples, value)) in self.metrics.iter_mut().zip(&row.metrics).enumerate() {
            let Some(value) = *value else { continue };
            samples.values.add(value);
            samples.spread.add(value);
            if let Some(other) = reference.and_then(|reference| reference.metrics[at]) {
                samples.differences.add(value - other);
            }
        }
    }

    fn summary(self, names: &[Arc<str>]) -> SettingSummary {
        SettingSummary {
            setting: self.setting.index,
            scenario: self.setting.scenario.clone(),
            values: self.setting.values.clone(),
            runs: self.runs,
            failed: self.failed,
            reproduce: self.setting.command(self.first_seed),
            metrics: names.iter().cloned().zip(self.metrics.iter().map(Samples::figures)).collect(),
        }
    }
}

impl Samples {
    fn figures(&self) -> Option<Box<Figures>> {
        let estimated = self.values.estimated()?;
        let [min, p5, p50, p95, p99, max] = [0, 5, 50, 95, 99, 100]
            .map(|percent| self.spread.percentile(percent).unwrap_or(estimated.mean));
        let difference = self.differences.estimated();
        Some(Box::new(Figures { estimated, min, p5, p50, p95, p99, max, difference }))
    }
}

impl Summary {
    /// The summary of the file at `path`: of the metrics that `wanted` picks, or of all if it is empty.
    pub fn read(
        disk: &Disk,
        path: &Path,
        wanted: &[String],
        against: Option<usize>,
    ) -> Result<Summary, Error> {
        let select = |names: &[String]| match wanted.is_empty() {
            true => Ok((0..names.len()).collect()),
            false => pick(wanted, names),
        };
        let summary = in_order(disk, [path], &select, |files| {
            let mut summariser = Summariser::new(&files[0].reader.columns, against);
            while let Some(row) = files[0].take()? {
                summariser.add(row);
            }
            Ok(summariser.summary())
        })?;
        match against.filter(|&wanted| summary.settings.iter().all(|other| other.setting != wanted))
        {
            Some(wanted) => Err(Error::file(path, format_args!("it has no setting {wanted}"))),
            None => Ok(summary),
        }
    }
}
