//! Holding a sweep to an earlier one: what is worse, what has changed, and what is missing.

mod causes;
mod chance;
mod comparison;
mod pairing;
mod significance;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use waylay::checks::Direction;
use waylay::value::Problem;

pub use comparison::Comparison;

use self::comparison::{Change, Subject, Verdict};
use self::pairing::Paired;
use self::significance::Significance;
use super::reader::Reader;
use super::{Columns, Summary, patterns};
use crate::terminal::counted;
use crate::{Disk, Error};

/// The metrics that mean something else in a file of format 1.
const REDEFINED: [&str; 2] = ["lockstep.input_latency_ms.*", "lockstep.rollback_depth.*"];

// What counts as worse.
#[derive(clap::Args)]
pub struct Gate {
    /// A change of less than this share of the baseline's figure passes
    #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = percent, requires = "baseline")]
    tolerance: f64,
    /// Metrics of which less is better, whatever they declare
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "baseline")]
    lower: Vec<String>,
    /// Metrics of which more is better, whatever they declare
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "baseline")]
    higher: Vec<String>,
    /// Metrics that may change, or be gone: what is found in them is listed, and passes
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "baseline")]
    waive: Vec<String>,
    /// Let the sweep cover less than the baseline does
    #[arg(long, value_name = "WHAT", value_delimiter = ',', requires = "baseline")]
    waive_missing: Vec<Coverage>,
}

/// What a sweep may have less of than its baseline.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Coverage {
    Seeds,
    Settings,
}

fn percent(text: &str) -> Result<f64, String> {
    let number = text.strip_suffix('%').or((text == "0").then_some(text));
    let share =
        number.and_then(|number| number.trim().parse::<f64>().ok()).map(|number| number / 100.0);
    share
        .filter(|share| (0.0..=1e6).contains(share))
        .ok_or("write a percentage, such as 5%".to_owned())
}

fn is_in(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| patterns::matches(pattern, name))
}

impl Gate {
    /// Holds the file at `path`, of which this is the `summary`, to `baseline`. `wanted` is the
    /// patterns that picked the summary's metrics, if any did. The summary is given the directions
    /// that they were judged by.
    pub fn compare(
        &self,
        disk: &Disk,
        [path, baseline]: [&Path; 2],
        summary: &mut Summary,
        wanted: &[String],
    ) -> Result<Comparison, Error> {
        let [now, before] = [path, baseline].map(|path| Reader::open(disk, path));
        let (now, before) = (now?.columns, before?.columns);
        let known = before.metrics.iter().filter(|name| wanted.is_empty() || is_in(wanted, name));
        let known = BTreeSet::from_iter(known);
        let present = BTreeSet::from_iter(&summary.metrics);
        self.check(&Vec::from_iter(present.union(&known).map(|&name| name.clone())))?;
        summary.directions = self.directions(&summary.metrics, [&now, &before]);

        let (shared, new): (Vec<String>, _) =
            summary.metrics.iter().cloned().partition(|name| known.contains(name));
        let has_all_causes = now.directions.is_some() && before.directions.is_some();
        let settings =
            pairing::read(disk, [path, baseline], &shared, self.tolerance, has_all_causes)?;
        check_comparable(&settings, path).map_err(|reason| {
            Error::file(baseline, format_args!("there is nothing to compare: {reason}"))
        })?;

        let significance = Significance::new(&settings, self.tolerance);
        let mut changes = Vec::new();
        for setting in &settings {
            let mut found = Vec::from_iter(significance.coverage(setting));
            found.extend(significance.failures(setting));
            for (name, pair) in shared.iter().zip(setting.metrics()) {
                let direction = summary.directions.get(name).copied();
                found.extend(significance.metric(setting, name, direction, pair));
            }
            changes.extend(
                found.into_iter().map(|it| Change { setting: setting.label.clone(), ..it }),
            );
        }
        changes.extend(known.difference(&present).map(|name| {
            Change::new(Verdict::Missing, Subject::Column, name)
                .detail("the baseline has this metric")
        }));
        changes.extend(self.flipped(&shared, [&now, &before]));
        let spans_formats = now.directions.is_some() != before.directions.is_some();
        for change in &mut changes {
            change.waived = self.waives(change);
            let is_redefined = REDEFINED.iter().any(|it| patterns::matches(it, &change.metric));
            if spans_formats && is_redefined && change.of == Subject::Mean {
                change.detail = "Waylay 0.1 measured this otherwise".to_owned();
            }
        }

        let compared = settings.iter().filter(|setting| setting.is_comparable()).count();
        let unheld = settings.iter().filter(|setting| setting.runs[1] == 0);
        let skipped = unheld.map(|setting| setting.label.clone()).chain(new).collect();
        Ok(Comparison::new(compared, skipped, changes))
    }

    /// Refuses a flag that names none of `metrics`, or that contradicts another.
    fn check(&self, metrics: &[String]) -> Result<(), Problem> {
        patterns::pick(&[&self.lower[..], &self.higher, &self.waive].concat(), metrics)?;
        match metrics.iter().find(|name| is_in(&self.lower, name) && is_in(&self.higher, name)) {
            Some(name) => Err(Problem::new(format!("both --lower and --higher name {name}"))
                .hint("leave it out of one of them")),
            None => Ok(()),
        }
    }

    /// The flags come first, and then what the sweep declares. A file in format 1 declares nothing,
    /// and then its baseline may.
    fn directions(
        &self,
        metrics: &[String],
        [now, before]: [&Columns; 2],
    ) -> BTreeMap<String, Direction> {
        let mut directions = now.directions_of(metrics);
        if now.directions.is_none() {
            directions.extend(before.directions_of(metrics));
        }
        for (patterns, direction) in
            [(&self.lower, Direction::Lower), (&self.higher, Direction::Higher)]
        {
            let named = metrics.iter().filter(|name| is_in(patterns, name));
            directions.extend(named.map(|name| (name.clone(), direction)));
        }
        directions
    }

    /// The metrics that the two files declare opposite directions for, unless a flag settles it. A
    /// flip would otherwise make a regression read as an improvement.
    fn flipped(&self, metrics: &[String], files: [&Columns; 2]) -> Vec<Change> {
        let [now, before] = files.map(|columns| columns.directions_of(metrics));
        let flipped = now.iter().filter(|&(name, direction)| {
            let is_settled = is_in(&self.lower, name) || is_in(&self.higher, name);
            !is_settled && before.get(name).is_some_and(|earlier| earlier != direction)
        });
        let change = |(name, &direction): (&String, _)| {
            let way = if direction == Direction::Lower { "lower" } else { "higher" };
            Change::new(Verdict::Changed, Subject::Direction, name)
                .detail(format!("{way} is declared better, and the baseline declares the opposite"))
        };
        flipped.map(change).collect()
    }

    fn waives(&self, change: &Change) -> bool {
        match change.of {
            _ if change.verdict == Verdict::Better => false,
            Subject::Failures => false,
            Subject::Seeds => self.waive_missing.contains(&Coverage::Seeds),
            Subject::Setting => self.waive_missing.contains(&Coverage::Settings),
            _ => is_in(&self.waive, &change.metric),
        }
    }
}

/// Says why a gate on these settings would check no figure, if it would not. `path` is the sweep's.
fn check_comparable(settings: &[Paired], path: &Path) -> Result<(), String> {
    let comparable = || settings.iter().filter(|setting| setting.is_comparable());
    let mut pairs = comparable().flat_map(Paired::metrics).peekable();
    if comparable().next().is_none() {
        Err(format!(
            "both files need two runs of the same setting. It has {}. {} has {}",
            listed(settings, 1),
            path.display(),
            listed(settings, 0)
        ))
    } else if pairs.peek().is_none() {
        Err("it has none of these metrics".to_owned())
    } else if pairs.all(|pair| pair.moments[1].count == 0) {
        Err("it has no samples of these metrics".to_owned())
    } else {
        Ok(())
    }
}

/// The first few of the settings that the file on one side has, for a message.
fn listed(settings: &[Paired], side: usize) -> String {
    const FEW: usize = 6;
    let present = settings.iter().filter(|setting| setting.runs[side] > 0);
    let mut names = Vec::from_iter(present.map(|Paired { label, runs, .. }| {
        let label = if label.is_empty() { "nothing varied" } else { label };
        format!("{label} ({})", counted(runs[side], "run"))
    }));
    if names.len() > FEW {
        let more = names.split_off(FEW).len();
        names.push(format!("and {more} more"));
    }
    if names.is_empty() { "no runs".to_owned() } else { names.join(", ") }
}
