//! Holding a sweep to an earlier one: which metrics are worse, beyond noise.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use waylay::value::{plain, rounded};

use super::ordered::{Ordered, in_order};
use super::spelling::canonical;
use super::statistics::margin;
use super::{Moments, Row, patterns};
use crate::overrides::steps;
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

/// A setting's scenario and values, by which it is known in both files.
type Identity = (String, String);

/// One setting, in both files.
#[derive(Default)]
struct Matched {
    /// How each file writes its values.
    written: [BTreeSet<String>; 2],
    /// Whether the runs failed, and then each metric.
    pairs: Vec<Pair>,
}

/// How settings are told apart.
struct Matching {
    by_scenario: bool,
    /// The values that one file spells in two ways. They may be two names, so they go by their spelling.
    literal: BTreeSet<String>,
}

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
        let read = |matching: &Matching| {
            let select = |names: &[String]| {
                Ok(patterns::places(metrics, names).into_iter().flatten().collect())
            };
            in_order(disk, [path, baseline], &select, |files| {
                Ok((pair_up(files, metrics, matching)?, files[1].metrics.clone()))
            })
        };
        let (mut settings, known) =
            read(&Matching { by_scenario: true, literal: BTreeSet::new() })?;
        let [now, before] = [0, 1].map(|side| {
            let present = settings.iter().filter(|(_, matched)| !matched.written[side].is_empty());
            BTreeSet::from_iter(present.map(|((scenario, _), _)| scenario))
        });
        let has_one = now.len() == 1 && before.len() == 1;
        let clashes = settings.iter().filter(|(_, it)| it.written.iter().any(|all| all.len() > 1));
        let matching = Matching {
            by_scenario: !has_one || now == before,
            literal: clashes.map(|((_, values), _)| values.clone()).collect(),
        };
        if !matching.by_scenario || !matching.literal.is_empty() {
            settings = read(&matching)?.0;
        }
        let labelled = settings.iter().map(|((scenario, _), Matched { written, pairs })| {
            let values = written.iter().flatten().next().cloned().unwrap_or_default();
            (if has_one { values } else { format!("{scenario} {values}") }, pairs)
        });
        let (shared, unshared): (Vec<_>, Vec<_>) =
            labelled.partition(|(_, pairs)| pairs[0].now.count > 1 && pairs[0].before.count > 1);
        if shared.is_empty() {
            let reason = format!(
                "there is nothing to compare: both files need two runs of the same setting. It has {}. {} has {}",
                listed(&unshared, |pair| pair.before.count),
                path.display(),
                listed(&unshared, |pair| pair.now.count)
            );
            return Err(Error::file(baseline, reason));
        } else if !metrics.iter().any(|metric| known.contains(metric)) {
            let reason = "there is nothing to compare: it has none of these metrics";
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
            changes.extend(judged.map(|change| Change { setting: setting.clone(), ..change }));
        }
        // A setting that is new has had no failed run before.
        for (setting, pairs) in &unshared {
            let before = Moments::from_iter([pairs[0].before.mean().unwrap_or(0.0)]);
            let failed = self.judge(FAILED, &Pair { before, ..pairs[0].clone() }, risk);
            changes.extend(failed.map(|change| Change { setting: setting.clone(), ..change }));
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
            skipped: unshared.iter().map(|(setting, _)| setting.clone()).chain(unknown).collect(),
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
        let (verdict, noise) = match (mean, pair.change()) {
            // What is no longer measured must not pass for want of samples.
            (None, _) if pair.before.count > 1 => (Verdict::Worse, 0.0),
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
                let verdict = match self.direction(name) {
                    Some(direction) if direction * change > 0.0 => Verdict::Worse,
                    Some(_) => Verdict::Better,
                    None => Verdict::Changed,
                };
                (verdict, noise)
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

/// The first few of the settings that one file has, for a message.
fn listed(settings: &[(String, &Vec<Pair>)], runs: fn(&Pair) -> u64) -> String {
    const FEW: usize = 6;
    let present = settings.iter().filter(|(_, pairs)| runs(&pairs[0]) > 0);
    let mut names = Vec::from_iter(present.map(|(label, pairs)| {
        let label = if label.is_empty() { "nothing varied" } else { label };
        format!("{label} ({})", counted(runs(&pairs[0]), "run"))
    }));
    if names.len() > FEW {
        let more = names.split_off(FEW).len();
        names.push(format!("and {more} more"));
    }
    if names.is_empty() { "no runs".to_owned() } else { names.join(", ") }
}

fn pair_up(
    files: &mut [Ordered],
    metrics: &[String],
    matching: &Matching,
) -> Result<BTreeMap<Identity, Matched>, Error> {
    let places = Vec::from_iter(
        files.iter().map(|file| patterns::places(metrics, &file.reader.columns.metrics)),
    );
    // A setting has a number in each file, and another here that both share.
    let (mut identities, mut numbers) = (BTreeMap::new(), BTreeMap::new());
    let mut settings: Vec<Matched> = Vec::new();
    while let Some(seed) = files.iter().filter_map(|file| Some(file.next.as_ref()?.seed)).min() {
        let mut of_seed: BTreeMap<usize, [Option<Row>; 2]> = BTreeMap::new();
        for (side, file) in files.iter_mut().enumerate() {
            while file.next.as_ref().is_some_and(|row| row.seed == seed)
                && let Some(row) = file.take()?
            {
                let number = *numbers.entry((side, row.setting.index)).or_insert_with(|| {
                    let (identity, written) = matching.identify(&row.setting);
                    let number = *identities.entry(identity).or_insert_with(|| {
                        let pairs = vec![Pair::default(); metrics.len() + 1];
                        settings.push(Matched { pairs, ..Matched::default() });
                        settings.len() - 1
                    });
                    settings[number].written[side].insert(written);
                    number
                });
                of_seed.entry(number).or_default()[side] = Some(row);
            }
        }
        for (number, rows) in of_seed {
            let pairs = &mut settings[number].pairs;
            let failed = |row: &Row| f64::from(u8::from(row.failure.is_some()));
            pairs[0].add(rows.each_ref().map(|row| row.as_ref().map(failed)));
            for (at, pair) in pairs[1..].iter_mut().enumerate() {
                pair.add([0, 1].map(|side| rows[side].as_ref()?.metrics[places[side][at]?]));
            }
        }
    }
    let entry = |(identity, number): (_, usize)| (identity, std::mem::take(&mut settings[number]));
    Ok(identities.into_iter().map(entry).collect())
}

impl Matching {
    /// What `setting` is known by, and its values as they are written.
    fn identify(&self, setting: &Setting) -> (Identity, String) {
        let joined = |mut changes: Vec<String>| {
            changes.sort();
            changes.join(" ")
        };
        let change = |(path, value): &(String, String)| {
            format!("{}={}", Vec::from_iter(steps(path)).join("."), canonical(value))
        };
        let values = joined(setting.values.iter().map(change).collect());
        let written = joined(setting.changes());
        let values = if self.literal.contains(&values) { written.clone() } else { values };
        let scenario =
            if self.by_scenario { setting.scenario.replace('\\', "/") } else { String::new() };
        ((scenario, values), written)
    }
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
