//! A summary for people to read.

use std::fmt;
use std::io::{self, Write};

use waylay::value::{plain, rounded};

use super::summary::{Figures, SettingSummary};
use super::{Estimated, Summary};
use crate::terminal::{counted, table};

/// With no more metrics than this, all are shown.
const FEW_METRICS: usize = 12;

/// The most settings that are listed, unless metrics are asked for by name.
const FEW_SETTINGS: usize = 100;

/// Of the many metrics under these names, only the `MAIN` ones are shown unasked.
const BUILT_IN: [&str; 8] =
    ["net", "lockstep", "moves", "plans", "commit", "motion", "bots", "turns"];
const MAIN: [&str; 9] = [
    "net.bytes_per_s",
    "lockstep.stall_ms",
    "lockstep.input_latency_ms.mean",
    "moves.committed",
    "moves.interrupted",
    "motion.error_rms",
    "motion.visual_delay_ms",
    "bots.decisions",
    "bots.migrations",
];

/// `3.2 ± 0.41`. With `{:+}`, a mean above zero has its sign.
impl fmt::Display for Estimated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if f.sign_plus() && self.mean > 0.0 { "+" } else { "" };
        write!(f, "{sign}{}", rounded(self.mean))?;
        // Sums that should be equal differ in their last bits.
        let ci95 = self.ci95.map(|ci95| if ci95 < self.mean.abs() * 1e-12 { 0.0 } else { ci95 });
        ci95.map_or(Ok(()), |ci95| {
            write!(f, " ± {}", rounded(format!("{ci95:.1e}").parse().unwrap_or(ci95)))
        })
    }
}

impl Summary {
    /// Prints it. Without `in_full`, a large one is cut down to its main metrics and first settings.
    pub fn print(&self, out: &mut dyn Write, in_full: bool) -> io::Result<()> {
        let Some(seeds) = &self.seeds else { return writeln!(out, "no runs") };
        let (runs, count) = (counted(self.runs, "run"), self.settings.len());
        let settings = counted(count as u64, "setting");
        writeln!(out, "{runs} of {settings} on seeds {seeds:?}: {} failed", self.failed)?;

        let listed = &self.settings[..if in_full { count } else { count.min(FEW_SETTINGS) }];
        let shown =
            Vec::from_iter((0..self.metrics.len()).filter(|&at| in_full || self.is_main(at)));
        if count == 1 {
            let row =
                |&at: &usize| [vec![self.metrics[at].clone()], cells(&listed[0], at)].concat();
            let header = ["metric"].iter().chain(&FIGURES).map(ToString::to_string).collect();
            writeln!(out)?;
            table(out, 1, &Vec::from_iter([header].into_iter().chain(shown.iter().map(row))))?;
        } else {
            self.print_settings(out, listed, &shown)?;
        }
        if shown.len() < self.metrics.len() || listed.len() < count {
            writeln!(
                out,
                "\nThe file has more: `report --metrics NAMES` shows any of it in full."
            )?;
        }
        for path in &self.inert {
            writeln!(
                out,
                "\nnote: {} changed nothing: runs that differ only in it are the same. Another setting may overrule it.",
                plain(path)
            )?;
        }
        for cause in &self.failures {
            let (name, seed) = (plain(&cause.cause), cause.seed);
            writeln!(out, "\nFAILED  {name}: {}", counted(cause.count, "run"))?;
            writeln!(out, "  seed {seed}: {}\n  {}", plain(&cause.detail), cause.reproduce)?;
        }
        Ok(())
    }

    /// Whether the metric at this place is one to show unasked.
    pub fn is_main(&self, at: usize) -> bool {
        let name = self.metrics[at].as_str();
        let is_built_in = name.split_once('.').is_some_and(|(part, _)| BUILT_IN.contains(&part));
        let mut figures = self.settings.iter().filter_map(|setting| setting.metrics[at].1.as_ref());
        let is_in_use = figures.any(|figures| figures.min != 0.0 || figures.max != 0.0);
        self.metrics.len() <= FEW_METRICS
            || is_in_use && (MAIN.contains(&name) || !is_built_in && !name.contains('['))
    }

    fn print_settings(
        &self,
        out: &mut dyn Write,
        listed: &[SettingSummary],
        shown: &[usize],
    ) -> io::Result<()> {
        let has_scenarios = self.settings.iter().any(|other| other.scenario != listed[0].scenario);
        let labelled = |first: String, scenario: &str, labels: Vec<String>, cells: Vec<String>| {
            let scenario = Vec::from_iter(has_scenarios.then(|| scenario.to_owned()));
            [vec![first], scenario, labels, cells].concat()
        };
        let mut print = |title: &str,
                         header: Vec<String>,
                         cells: &dyn Fn(&SettingSummary) -> Vec<String>| {
            let mut rows = vec![labelled("#".to_owned(), "scenario", self.short_paths(), header)];
            rows.extend(listed.iter().map(|setting| {
                let values = setting.values.iter().map(|(_, value)| value.clone()).collect();
                labelled(setting.setting.to_string(), &setting.scenario, values, cells(setting))
            }));
            writeln!(out, "\n{}", plain(title))?;
            table(out, 1 + usize::from(has_scenarios) + self.paths.len(), &rows)
        };
        if !self.passed || listed.iter().any(|setting| setting.runs != listed[0].runs) {
            let header = vec!["runs".to_owned(), "failed".to_owned()];
            print("runs", header, &|setting| {
                vec![setting.runs.to_string(), setting.failed.to_string()]
            })?;
        }
        let versus = format!("less #{}, paired", self.against.unwrap_or(0));
        for &at in shown {
            let header = FIGURES.iter().map(ToString::to_string).chain([versus.clone()]).collect();
            print(&self.metrics[at], header, &|setting| {
                let difference =
                    setting.metrics[at].1.as_ref().and_then(|figures| figures.difference);
                [cells(setting, at), Vec::from_iter(difference.map(|it| format!("{it:+}")))]
                    .concat()
            })?;
        }
        Ok(())
    }

    /// The last name of each path, if that tells them apart.
    fn short_paths(&self) -> Vec<String> {
        let last = |path: &String| path.rsplit('.').next().unwrap_or(path).to_owned();
        let is_clear =
            |path| self.paths.iter().filter(|other| last(other) == last(path)).count() == 1;
        self.paths
            .iter()
            .map(|path| if is_clear(path) { last(path) } else { path.clone() })
            .collect()
    }
}

const FIGURES: [&str; 5] = ["mean ± 95%", "p5", "p50", "p95", "max"];

fn cells(setting: &SettingSummary, metric: usize) -> Vec<String> {
    match setting.metrics[metric].1.as_deref() {
        Some(&Figures { estimated, p5, p50, p95, max, .. }) => {
            [estimated.to_string()].into_iter().chain([p5, p50, p95, max].map(rounded)).collect()
        }
        None => vec!["no samples".to_owned()],
    }
}
