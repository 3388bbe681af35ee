//! What the gate found, as `--json` gives it and as people read it.

use std::io::{self, Write};

use serde::Serialize;
use waylay::checks::Direction;
use waylay::value::{plain, rounded};

use crate::terminal::{counted, table};

/// How a sweep differs from its baseline.
#[derive(Serialize)]
pub struct Comparison {
    pub passed: bool,
    /// How many settings both files have.
    compared: usize,
    /// The settings and metrics that the baseline lacks.
    skipped: Vec<String>,
    /// Those that fail come first.
    changes: Vec<Change>,
}

#[derive(Clone, Serialize)]
pub struct Change {
    pub verdict: Verdict,
    pub of: Subject,
    pub waived: bool,
    pub setting: String,
    pub metric: String,
    /// The means, or the shares of runs that failed. `None` where there are no samples.
    pub baseline: Option<f64>,
    pub mean: Option<f64>,
    /// The largest change in the mean that noise would explain.
    pub noise: f64,
    /// Whether the two were compared seed by seed.
    pub paired: bool,
    /// What was seen, unless it is a change in the mean.
    pub detail: String,
    /// The command for a run that fails now, and did not.
    pub reproduce: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The baseline has it, and the sweep does not.
    Missing,
    Worse,
    /// It is not known which way is better.
    Changed,
    Better,
}

/// What a [`Change`] is in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Setting,
    Seeds,
    Column,
    Direction,
    Failures,
    Mean,
    Tail,
    Samples,
}

impl Verdict {
    /// The verdict on a `change` in a metric that has this `direction`.
    pub fn of(change: f64, direction: Option<Direction>) -> Verdict {
        match direction.map(|direction| (direction == Direction::Lower) == (change > 0.0)) {
            Some(true) => Verdict::Worse,
            Some(false) => Verdict::Better,
            None => Verdict::Changed,
        }
    }

    fn label(self) -> &'static str {
        match self {
            Verdict::Missing => "MISSING",
            Verdict::Worse => "WORSE",
            Verdict::Changed => "CHANGED",
            Verdict::Better => "better",
        }
    }
}

impl Change {
    pub fn new(verdict: Verdict, of: Subject, metric: &str) -> Change {
        Change {
            verdict,
            of,
            waived: false,
            setting: String::new(),
            metric: metric.to_owned(),
            baseline: None,
            mean: None,
            noise: 0.0,
            paired: false,
            detail: String::new(),
            reproduce: None,
        }
    }

    pub fn detail(self, detail: impl Into<String>) -> Change {
        Change { detail: detail.into(), ..self }
    }

    fn fails(&self) -> bool {
        self.verdict != Verdict::Better && !self.waived
    }

    /// Its row of the table, less the detail.
    fn cells(&self) -> Vec<String> {
        let absent = if self.verdict == Verdict::Missing || self.of == Subject::Direction {
            ""
        } else {
            "no samples"
        };
        let figure = |figure: Option<f64>| figure.map_or(absent.to_owned(), rounded);
        vec![
            if self.waived { "waived" } else { self.verdict.label() }.to_owned(),
            self.metric.clone(),
            self.setting.clone(),
            figure(self.baseline),
            figure(self.mean),
            if self.of == Subject::Mean { rounded(self.noise) } else { String::new() },
        ]
    }

    /// What to do about it if it was meant.
    fn advice(&self) -> Option<&'static str> {
        Some(match (self.verdict, self.of) {
            (_, Subject::Failures) => return None,
            (_, Subject::Direction) => {
                "If a direction was meant to flip, pass --lower or --higher with its name."
            }
            (_, Subject::Seeds) => "Finish the sweep, or pass --waive-missing seeds.",
            (_, Subject::Setting) => "Sweep every setting, or pass --waive-missing settings.",
            (Verdict::Changed, Subject::Mean | Subject::Tail) => {
                "A metric with no direction may not change: declare one, or pass --lower or --higher."
            }
            _ => "If a metric was meant to change, pass --waive with its name.",
        })
    }
}

impl Comparison {
    pub(super) fn new(
        compared: usize,
        skipped: Vec<String>,
        mut changes: Vec<Change>,
    ) -> Comparison {
        changes.sort_by_key(|change| (!change.fails(), change.verdict, change.of));
        Comparison { passed: !changes.iter().any(Change::fails), compared, skipped, changes }
    }

    pub fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        let failing = || self.changes.iter().filter(|change| change.fails());
        let mut verdicts = Vec::from_iter(failing().map(|change| change.verdict.label()));
        verdicts.dedup();
        let verdict = match (self.passed, self.changes.iter().any(|change| change.waived)) {
            (true, false) => "nothing is worse".to_owned(),
            (true, true) => "nothing is worse, but for what is waived".to_owned(),
            (false, _) => verdicts.join(", "),
        };
        let settings = counted(self.compared as u64, "setting");
        writeln!(out, "\nagainst the baseline, in {settings}: {verdict}")?;
        if !self.changes.is_empty() {
            self.print_changes(out)?;
        }
        for name in &self.skipped {
            writeln!(out, "  new, with nothing to compare it to: {}", plain(name))?;
        }
        let mut said = Vec::new();
        for advice in failing().filter_map(Change::advice) {
            if !said.contains(&advice) {
                writeln!(out, "{}{advice}", if said.is_empty() { "\n" } else { "" })?;
                said.push(advice);
            }
        }
        Ok(())
    }

    /// Prints the table, with each change's detail and command under its row.
    fn print_changes(&self, out: &mut dyn Write) -> io::Result<()> {
        let header = ["", "metric", "", "baseline", "now", "noise"].map(str::to_owned).to_vec();
        let rows = [header].into_iter().chain(self.changes.iter().map(Change::cells));
        let mut text = Vec::new();
        table(&mut text, 3, &Vec::from_iter(rows))?;
        let changes = [None].into_iter().chain(self.changes.iter().map(Some));
        for (line, change) in text.split_inclusive(|&byte| byte == b'\n').zip(changes) {
            out.write_all(line)?;
            let notes =
                change.into_iter().flat_map(|it| [&it.detail].into_iter().chain(&it.reproduce));
            for note in notes.filter(|note| !note.is_empty()) {
                writeln!(out, "      {}", plain(note))?;
            }
        }
        Ok(())
    }
}
