//! `waylay report`

use std::path::PathBuf;

use serde::Serialize;

use super::{Held, Shell};
use crate::output_kind::OutputKind;
use crate::results::{Comparison, Gate, Summary};
use crate::terminal::print_json;
use crate::{Error, view};

/// Summarise a sweep's file, finished or not, and hold it to a baseline
///
/// It fails if a run failed or, with --baseline, if something is clearly worse, has
/// changed though it has no direction, or is missing.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  waylay report raid.csv --metrics 'lockstep.*'\n  waylay report raid.csv --baseline main.csv --tolerance 5% --waive moves.submitted"
)]
pub struct Arguments {
    /// The file that `sweep` or `merge` wrote
    file: PathBuf,
    /// Show and judge just these metrics: names, patterns such as 'motion.*', or all
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Take differences from the setting with this number [default: the first]
    #[arg(long, value_name = "N")]
    against: Option<usize>,
    /// An earlier sweep of the same settings
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write a page with curves, heat maps and Pareto fronts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    gate: Gate,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<Comparison>,
}

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    let Arguments { file, metrics, against, baseline, html, gate } = arguments;
    baseline.iter().chain([&file]).for_each(|path| shell.disk.protect(path));
    html.iter().try_for_each(|path| shell.disk.check_output(path, OutputKind::Page))?;
    let mut summary = Summary::read(shell.disk, &file, &metrics, against)?;
    if summary.runs == 0 {
        return Err(Error::file(&file, "it has no rows"));
    }
    let compare =
        |baseline: PathBuf| gate.compare(shell.disk, [&file, &baseline], &mut summary, &metrics);
    let baseline = baseline.map(compare).transpose()?;
    let passed = baseline.as_ref().map_or(summary.passed, |comparison| comparison.passed);
    if let Some(path) = html {
        let title = format!("Sweep {}", file.file_name().unwrap_or_default().display());
        view::report::of_sweep(title, &summary, !metrics.is_empty(), baseline.as_ref())
            .write(&path, shell.disk)?;
    }
    if shell.json {
        print_json(shell.out, &Report { summary: Summary { passed, ..summary }, baseline })?;
    } else {
        summary.print(shell.out, !metrics.is_empty())?;
        baseline.iter().try_for_each(|comparison| comparison.print(shell.out))?;
    }
    Ok(passed)
}
