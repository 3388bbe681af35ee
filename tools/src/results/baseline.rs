//! Holding a sweep to an earlier one: which metrics are worse, beyond noise.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use waylay::value::{plain, rounded};

use super::ordered::{Ordered, in_order};
use super::statistics::margin;
use super::{Moments, Row, patterns};
use crate::study::Setting;
use crate::terminal::{counted, table};
use crate::{Disk, Error};

/// The chance that noise alone fails a gate, however many metrics and settings it has.
const RISK: f64 = 0.01;

/// The share of runs that failed, which is judged like a metric.
const FAILED: &str = "failed runs";

/// A metric with one of these words in its name is a cost.
#[rustfmt::skip]
const COSTS: [&str; 22] = [
    "error", "errors", "stall", "stalls", "latency", "delay", "lag", "ms", "bytes", "lost", "overflowed", "big",
    "pop", "pops", "starved", "late", "rollback", "rollbacks", "mispredictions", "desyncs", "failed", "dropped",
];

/// Metrics of which more is better.
const GAINS: [&str; 3] = ["lockstep.ticks", "lockstep.quorum", "moves.committed"];

// What counts as worse.
#[derive(clap::Args)]
pub struct Gate {
    /// A change of less than this share of the baseline's mean passes
    #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = percent, requires = "baseline")]
    tolerance: f64,
    /// Metrics of which less is better, besides those whose names say so
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "baseline")]
    lower: Vec<String>,
    /// Metrics of which more is better
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "baseline")]
    higher: Vec<String>,
}

fn percent(text: &str) -> Result<f64, String> {
    let number = text.strip_suffix('%').or((text == "0").then_some(text));
    let share =
        number.and_then(|number| number.trim().parse::<f64>().ok()).map(|number| number / 100.0);
    share
        .filter(|share| (0.0..=1e6).contains(share))
        .ok_or("write a percentage, such as 5%".to_owned())
}

/// One metric of one setting, in both files.
#[derive(Clone, Default)]
struct Pair {
    now: Moments,
    before: Moments,
    differences: Moments,
}

/// How a sweep differs from its baseline.
#[derive(Serialize)]
pub struct Comparison {
    pub passed: bool,
    /// How many settings both files have.
    compared: usize,
    /// The settings and metrics that only one of them has.
    skipped: Vec<String>,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    verdict: Verdict,
    setting: String,
    metric: String,
    baseline: f64,
    /// `None` if it no longer has samples.
    mean: Option<f64>,
    /// The largest change that noise would explain.
    noise: f64,
    /// Whether the two were compared seed by seed.
    paired: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Worse,
    Better,
    /// It is not known which way is better.
    Changed,
}

/// By a setting's scenario and values: whether the runs failed, and then each metric.
type Pairs = BTreeMap<(String, String), Vec<Pair>>;

impl Gate {
    /// Compares `metrics` in the file at `path` with those in `baseline`. Settings are matched by
    /// their values and, if either file has several scenarios, by the scenario's path. `wanted` is the
    /// patterns that picked `metrics`, if any did.
    pub fn compare(
        &self,
        disk: &Disk,
        [path, baseline]: [&Path; 2],
        metrics: &[String],
        wanted: &[String],
    ) -> Result<Comparison, Error> {
        patterns::pick(&[&self.lower[..], &self.higher].concat(), metrics)?;
        let read = |by_scenario| {
            let select = |names: &[String]| {
                Ok(patterns::places(metrics, names).into_iter().flatten().collect())
            };
            in_order(disk, [path, baseline], &select, |files| {
                Ok((pair_up(files, metrics, by_scenario)?, files[1].metrics.clone()))
            })
        };
        let (mut pairs, known) = read(true)?;
        let scenarios = |has: fn(&Pair) -> bool| {
            let scenarios = pairs.iter().filter(|(_, pairs)| has(&pairs[0])).map(|(key, _)| &key.0);
            BTreeSet::from_iter(scenarios)
        };
        let (now, before) =
            (scenarios(|pair| pair.now.count > 0), scenarios(|pair| pair.before.count > 0));
        let has_one = now.len() == 1 && before.len() == 1;
        if has_one && now != before {
            pairs = read(false)?.0;
        }
        let label = |(scenario, values): &(String, String)| {
            if has_one { values.clone() } else { format!("{scenario} {values}") }
        };
        let (shared, unshared): (Vec<_>, Vec<_>) = pairs
            .iter()
            .partition(|(_, pairs)| pairs[0].now.count > 1 && pairs[0].before.count > 1);
        if shared.is_empty() || !metrics.iter().any(|metric| known.contains(metric)) {
            let reason = "there is nothing to compare: both files need a metric, and two runs of the same setting";
            return Err(Error::file(baseline, reason));
        }
        let varies =
            |pair: &&Pair| pair.change().is_some_and(|(_, error_squared, _)| error_squared > 0.0);
        let risk =
            RISK / shared.iter().flat_map(|(_, pairs)| *pairs).filter(varies).count().max(1) as f64;
        let names = || [FAILED].into_iter().chain(metrics.iter().map(String::as_str));
        let mut changes = Vec::new();
        for (setting, pairs) in &shared {
            let judged =
                names().zip(*pairs).filter_map(|(name, pair)| self.judge(name, pair, risk));
            changes.extend(judged.map(|change| Change { setting: label(setting), ..change }));
        }
        // A setting that is new has had no failed run before.
        for (setting, pairs) in &unshared {
            let before = Moments::from_iter([pairs[0].before.mean().unwrap_or(0.0)]);
            let failed = self.judge(FAILED, &Pair { before, ..pairs[0].clone() }, risk);
            changes.extend(failed.map(|change| Change { setting: label(setting), ..change }));
        }
        changes.sort_by_key(|change| change.verdict);
        let is_wanted = |name: &&String| {
            wanted.is_empty() || wanted.iter().any(|pattern| patterns::matches(pattern, name))
        };
        let before = BTreeSet::from_iter(known.iter().filter(is_wanted));
        let now = BTreeSet::from_iter(metrics);
        let unknown = now.symmetric_difference(&before).map(|&name| name.clone());
        Ok(Comparison {
            passed: changes.iter().all(|change| change.verdict != Verdict::Worse),
            compared: shared.len(),
            skipped: unshared.iter().map(|(setting, _)| label(setting)).chain(unknown).collect(),
            changes,
        })
    }

    /// 1 if more is worse, and -1 if less is.
    pub fn direction(&self, name: &str) -> Option<f64> {
        let is_in =
            |patterns: &[String]| patterns.iter().any(|pattern| patterns::matches(pattern, name));
        let stem = name.split('[').next().unwrap_or(name);
        if is_in(&self.lower) || name == FAILED {
            Some(1.0)
        } else if is_in(&self.higher) || GAINS.contains(&stem) {
            Some(-1.0)
        } else {
            stem.split(['.', '_']).any(|word| COSTS.contains(&word)).then_some(1.0)
        }
    }

    fn judge(&self, name: &str, pair: &Pair, risk: f64) -> Option<Change> {
        let (baseline, mean) = (pair.before.mean()?, pair.now.mean());
        let verdict = |is_worse: &dyn Fn(f64) -> bool| match self.direction(name) {
            Some(direction) if is_worse(direction) => Verdict::Worse,
            Some(_) => Verdict::Better,
            None => Verdict::Changed,
        };
        let (verdict, noise) = match (mean, pair.change()) {
            // What is no longer measured must not pass for want of samples.
            (None, _) if pair.before.count > 1 => (verdict(&|_| true), 0.0),
            // Where nothing failed before, one failure is no matter of noise.
            (Some(mean), _) if name == FAILED && baseline == 0.0 && mean > 0.0 => {
                (Verdict::Worse, 0.0)
            }
            (_, change) => {
                let (change, error_squared, freedom) = change?;
                let noise = margin(error_squared, freedom, risk);
                if change.abs() <= noise.max(baseline.abs() * self.tolerance.max(1e-12)) {
                    return None;
                }
                (verdict(&|direction| direction * change > 0.0), noise)
            }
        };
        let (setting, metric, paired) = (String::new(), name.to_owned(), pair.is_paired());
        Some(Change { verdict, setting, metric, baseline, mean, noise, paired })
    }
}

impl Pair {
    fn add(&mut self, [now, before]: [Option<f64>; 2]) {
        now.inspect(|&now| self.now.add(now));
        before.inspect(|&before| self.before.add(before));
        now.zip(before).inspect(|(now, before)| self.differences.add(now - before));
    }

    /// Whether most of the smaller file's seeds are in the other too.
    fn is_paired(&self) -> bool {
        self.differences.count > 1
            && 2 * self.differences.count >= self.now.count.min(self.before.count)
    }

    /// The change in the mean, the square of its standard error, and that error's degrees of freedom.
    fn change(&self) -> Option<(f64, f64, f64)> {
        let freedom = |moments: &Moments| (moments.count - 1) as f64;
        if self.is_paired() {
            let differences = &self.differences;
            return Some((differences.mean()?, differences.error_squared()?, freedom(differences)));
        }
        // Welch's test.
        let (a, b) = (self.now.error_squared()?, self.before.error_squared()?);
        let freedom =
            (a + b) * (a + b) / (a * a / freedom(&self.now) + b * b / freedom(&self.before));
        Some((self.now.mean()? - self.before.mean()?, a + b, freedom))
    }
}

fn pair_up(files: &mut [Ordered], metrics: &[String], by_scenario: bool) -> Result<Pairs, Error> {
    let places = Vec::from_iter(
        files.iter().map(|file| patterns::places(metrics, &file.reader.columns.metrics)),
    );
    // A setting has a number in each file, and another here that both share.
    let (mut identities, mut numbers) = (BTreeMap::new(), BTreeMap::new());
    let mut pairs: Vec<Vec<Pair>> = Vec::new();
    while let Some(seed) = files.iter().filter_map(|file| Some(file.next.as_ref()?.seed)).min() {
        let mut of_seed: BTreeMap<usize, [Option<Row>; 2]> = BTreeMap::new();
        for (side, file) in files.iter_mut().enumerate() {
            while file.next.as_ref().is_some_and(|row| row.seed == seed)
                && let Some(row) = file.take()?
            {
                let number = *numbers.entry((side, row.setting.index)).or_insert_with(|| {
                    let next = identities.len();
                    *identities.entry(identity(&row.setting, by_scenario)).or_insert(next)
                });
                of_seed.entry(number).or_default()[side] = Some(row);
            }
        }
        pairs.resize_with(identities.len(), || vec![Pair::default(); metrics.len() + 1]);
        for (number, rows) in of_seed {
            let failed = |row: &Row| f64::from(u8::from(row.failure.is_some()));
            pairs[number][0].add(rows.each_ref().map(|row| row.as_ref().map(failed)));
            for (at, pair) in pairs[number][1..].iter_mut().enumerate() {
                pair.add([0, 1].map(|side| rows[side].as_ref()?.metrics[places[side][at]?]));
            }
        }
    }
    let entry = |(identity, number): (_, usize)| (identity, std::mem::take(&mut pairs[number]));
    Ok(identities.into_iter().map(entry).collect())
}

fn identity(setting: &Setting, by_scenario: bool) -> (String, String) {
    let mut changes = setting.changes();
    changes.sort();
    let scenario = if by_scenario { setting.scenario.replace('\\', "/") } else { String::new() };
    (scenario, changes.join(" "))
}

impl Comparison {
    pub fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        let verdict = if self.passed { "nothing is worse" } else { "WORSE" };
        writeln!(
            out,
            "\nagainst the baseline, in {}: {verdict}",
            counted(self.compared as u64, "setting")
        )?;
        let row = |change: &Change| {
            let verdict = ["WORSE", "better", "changed"][change.verdict as usize];
            let mean = change.mean.map_or("no samples".to_owned(), rounded);
            let (metric, setting) = (change.metric.clone(), change.setting.clone());
            vec![
                verdict.to_owned(),
                metric,
                setting,
                rounded(change.baseline),
                mean,
                rounded(change.noise),
            ]
        };
        if !self.changes.is_empty() {
            let header = ["", "metric", "", "baseline", "now", "noise"].map(str::to_owned).to_vec();
            table(
                out,
                3,
                &Vec::from_iter([header].into_iter().chain(self.changes.iter().map(row))),
            )?;
        }
        self.skipped.iter().try_for_each(|name| writeln!(out, "  not in both: {}", plain(name)))
    }
}
