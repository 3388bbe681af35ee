//! Reading a sweep and its baseline side by side. In each pair of things, the sweep's comes first.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::causes::{Cause, was_cut_short};
use super::chance::Frequency;
use crate::overrides::steps;
use crate::results::canonical::canonical;
use crate::results::ordered::{Ordered, in_order};
use crate::results::statistics::Spread;
use crate::results::{Moments, Row, patterns};
use crate::study::Setting;
use crate::{Disk, Error};

/// The most causes of failure that are told apart in the runs of one setting in one file.
const MAX_CAUSES: usize = 200;

/// One setting, in both files.
#[derive(Default)]
pub struct Paired {
    pub label: String,
    /// How each file writes its values.
    written: [BTreeSet<String>; 2],
    pub runs: [u64; 2],
    /// How many seeds both files have, and how many of those gave the same digest.
    pub shared: u64,
    pub identical: u64,
    /// The first of the baseline's seeds that the sweep lacks.
    pub first_missing: Option<u64>,
    pub failed: Frequency,
    pub causes: Vec<Failures>,
    /// The metrics on the seeds that both files have, and on the others.
    metrics: [Vec<Pair>; 2],
}

/// The runs of one setting that failed in one way.
pub struct Failures {
    pub cause: Cause,
    pub frequency: Frequency,
    /// The command for the first in the sweep whose seed did not fail so in the baseline.
    pub reproduce: Option<String>,
    /// By side: each list of numbers that its message has had, and the first run with it.
    numbers: [BTreeMap<Vec<String>, Row>; 2],
}

impl Failures {
    /// A run of the sweep whose message has another number where the baseline's several always have
    /// the same one. Such a number is no quantity, so this is another cause.
    pub fn with_a_new_number(&self) -> Option<&Row> {
        let [now, before] = &self.numbers;
        let usual = before.keys().next().filter(|_| self.frequency.hits[1] > 1)?;
        let is_fixed = |at: &usize| before.keys().all(|numbers| numbers.get(*at) == usual.get(*at));
        let is_new = |numbers: &[String]| {
            (0..usual.len()).filter(is_fixed).any(|at| numbers.get(at) != usual.get(at))
        };
        now.iter().find(|(numbers, _)| is_new(numbers)).map(|(_, row)| row)
    }
}

/// One metric of one setting.
#[derive(Clone, Default)]
pub struct Pair {
    pub moments: [Moments; 2],
    pub spreads: [Spread; 2],
    /// The sweep's value less the baseline's, seed by seed.
    pub differences: Moments,
    /// On how many seeds it rose by more than the tolerance, and on how many it fell.
    pub moves: [u64; 2],
    /// How often it has a value, in the runs that no failure excuses.
    pub sampled: Frequency,
}

/// A setting's scenario and values, by which it is known in both files.
type Identity = (String, String);

/// How settings are told apart, and their runs compared.
struct Matching {
    by_scenario: bool,
    /// The values that one file spells in two ways. They may be two names, so they go by their spelling.
    literal: BTreeSet<String>,
    tolerance: f64,
    /// Whether both files have every cause of a failure, and not only the first.
    has_all_causes: bool,
}

/// The settings of both files, with `metrics`, which both have. Settings are matched by their
/// values and, if either file has several scenarios, by the scenario's path.
pub fn read(
    disk: &Disk,
    paths: [&Path; 2],
    metrics: &[String],
    tolerance: f64,
    has_all_causes: bool,
) -> Result<Vec<Paired>, Error> {
    let select =
        |names: &[String]| Ok(patterns::places(metrics, names).into_iter().flatten().collect());
    let read = |matching: &Matching| {
        in_order(disk, paths, &select, |files| matching.pair_up(files, metrics.len()))
    };
    let matching =
        Matching { by_scenario: true, literal: BTreeSet::new(), tolerance, has_all_causes };
    let mut settings = read(&matching)?;
    let [now, before] = [0, 1].map(|side| {
        let present = settings.iter().filter(|(_, paired)| paired.runs[side] > 0);
        BTreeSet::from_iter(present.map(|((scenario, _), _)| scenario))
    });
    let has_one = now.len() == 1 && before.len() == 1;
    let clashes = settings.iter().filter(|(_, it)| it.written.iter().any(|all| all.len() > 1));
    let matching = Matching {
        by_scenario: !has_one || now == before,
        literal: clashes.map(|((_, values), _)| values.clone()).collect(),
        ..matching
    };
    if !matching.by_scenario || !matching.literal.is_empty() {
        settings = read(&matching)?;
    }
    let labelled = settings.into_iter().map(|((scenario, _), paired)| {
        let values = paired.written.iter().flatten().next().cloned().unwrap_or_default();
        let label = if has_one { values } else { format!("{scenario} {values}").trim().to_owned() };
        Paired { label, ..paired }
    });
    Ok(labelled.collect())
}

impl Matching {
    fn pair_up(
        &self,
        files: &mut [Ordered],
        metrics: usize,
    ) -> Result<BTreeMap<Identity, Paired>, Error> {
        // A setting has a number in each file, and another here that both share.
        let (mut identities, mut numbers) = (BTreeMap::new(), BTreeMap::new());
        let mut settings: Vec<Paired> = Vec::new();
        while let Some(seed) = files.iter().filter_map(|file| Some(file.next.as_ref()?.seed)).min()
        {
            let mut of_seed: BTreeMap<usize, [Option<Row>; 2]> = BTreeMap::new();
            for (side, file) in files.iter_mut().enumerate() {
                while file.next.as_ref().is_some_and(|row| row.seed == seed)
                    && let Some(row) = file.take()?
                {
                    let number = *numbers.entry((side, row.setting.index)).or_insert_with(|| {
                        let (identity, written) = self.identify(&row.setting);
                        let number = *identities.entry(identity).or_insert_with(|| {
                            let metrics = [(); 2].map(|()| vec![Pair::default(); metrics]);
                            settings.push(Paired { metrics, ..Paired::default() });
                            settings.len() - 1
                        });
                        settings[number].written[side].insert(written);
                        number
                    });
                    of_seed.entry(number).or_default()[side] = Some(row);
                }
            }
            for (number, rows) in of_seed {
                settings[number].add(rows.each_ref().map(Option::as_ref), self);
            }
        }
        let entry =
            |(identity, number): (_, usize)| (identity, std::mem::take(&mut settings[number]));
        Ok(identities.into_iter().map(entry).collect())
    }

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

impl Paired {
    /// Whether each file has runs enough to show its noise.
    pub fn is_comparable(&self) -> bool {
        self.runs.iter().all(|&runs| runs > 1)
    }

    /// Whether most of the smaller file's seeds are in the other too.
    pub fn is_paired(&self) -> bool {
        self.shared > 1 && 2 * self.shared >= self.runs[0].min(self.runs[1])
    }

    /// Its metrics: on the seeds that both files have, unless those are few.
    pub fn metrics(&self) -> &[Pair] {
        &self.metrics[usize::from(!self.is_paired())]
    }

    /// Takes in the runs of one seed.
    fn add(&mut self, rows: [Option<&Row>; 2], matching: &Matching) {
        match rows {
            [Some(now), Some(before)] => {
                self.shared += 1;
                self.identical += u64::from(now.digest.is_some() && now.digest == before.digest);
            }
            [None, Some(before)] => _ = self.first_missing.get_or_insert(before.seed),
            _ => {}
        }
        self.add_failures(rows, matching.has_all_causes);
        self.runs = self.failed.runs;

        // A run that panicked or hung has no figures, and is judged as a failure.
        let has_figures = |row: &&Row| {
            row.failure.is_none() || row.digest.is_some() || row.metrics.iter().any(Option::is_some)
        };
        let pairs = &mut self.metrics[usize::from(rows.iter().any(Option::is_none))];
        let rows = rows.map(|row| row.filter(has_figures));
        // A failure may be why a run has no samples, and is judged by itself. It is not if the run
        // got to its end, and the same seed fails in the other file too.
        let both_failed = rows.iter().all(|row| row.is_some_and(|row| row.failure.is_some()));
        let counts = |row: &Row| row.failure.is_none() || both_failed && !was_cut_short(row);
        let counted = rows.map(|row| row.filter(|row| counts(row)));
        for (at, pair) in pairs.iter_mut().enumerate() {
            pair.sampled.add(counted.map(|row| Some(row?.metrics[at].is_some())));
            pair.add(rows.map(|row| row?.metrics[at]), matching.tolerance);
        }
    }

    fn add_failures(&mut self, rows: [Option<&Row>; 2], has_all_causes: bool) {
        let causes = rows.map(|row| row.map(|row| Vec::from_iter(Cause::of(row, has_all_causes))));
        for (side, causes) in causes.iter().enumerate() {
            for cause in causes.iter().flatten() {
                let known = self.causes.iter().filter(|known| known.frequency.hits[side] > 0);
                if known.count() < MAX_CAUSES
                    && !self.causes.iter().any(|known| known.cause.is(cause))
                {
                    let frequency = Frequency { runs: self.runs, ..Frequency::default() };
                    let (reproduce, numbers) = Default::default();
                    self.causes.push(Failures {
                        cause: cause.clone(),
                        frequency,
                        reproduce,
                        numbers,
                    });
                }
            }
        }
        for Failures { cause, frequency, reproduce, numbers } in &mut self.causes {
            for ((numbers, row), causes) in numbers.iter_mut().zip(rows).zip(&causes) {
                if let Some((row, first)) = row.zip(causes.iter().flatten().next())
                    && numbers.len() < MAX_CAUSES
                    && first.is(cause)
                {
                    numbers.entry(first.numbers()).or_insert_with(|| row.clone());
                }
            }
            let has = |causes: &Vec<Cause>| causes.iter().any(|other| other.is(cause));
            let happened = causes.each_ref().map(|causes| causes.as_ref().map(has));
            frequency.add(happened);
            if reproduce.is_none() && matches!(happened, [Some(true), None | Some(false)]) {
                *reproduce = rows[0].map(|row| row.setting.command(row.seed));
            }
        }
        self.failed.add(rows.map(|row| row.map(|row| row.failure.is_some())));
    }
}

impl Pair {
    /// Takes in the values of one seed.
    fn add(&mut self, values: [Option<f64>; 2], tolerance: f64) {
        for (side, value) in values.into_iter().enumerate() {
            let Some(value) = value else { continue };
            self.moments[side].add(value);
            self.spreads[side].add(value);
        }
        if let [Some(now), Some(before)] = values {
            self.differences.add(now - before);
            if (now - before).abs() > before.abs() * tolerance {
                self.moves[usize::from(now < before)] += 1;
            }
        }
    }

    /// Whether most seeds that give it a value in one file do so in the other too.
    pub fn is_paired(&self) -> bool {
        let [now, before] = &self.moments;
        self.differences.count > 1 && 2 * self.differences.count >= now.count.min(before.count)
    }

    /// The change in the mean, the square of its standard error, and that error's degrees of freedom.
    pub fn change(&self) -> Option<(f64, f64, f64)> {
        let freedom = |moments: &Moments| (moments.count - 1) as f64;
        if self.is_paired() {
            let differences = &self.differences;
            return Some((differences.mean()?, differences.error_squared()?, freedom(differences)));
        }
        // Welch's test.
        let [now, before] = &self.moments;
        let (a, b) = (now.error_squared()?, before.error_squared()?);
        let freedom = (a + b) * (a + b) / (a * a / freedom(now) + b * b / freedom(before));
        Some((now.mean()? - before.mean()?, a + b, freedom))
    }
}
