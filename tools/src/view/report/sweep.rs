//! The page of `waylay report`.

use waylay::checks::Direction;

use super::settings::{Grid, Setting, with_unit};
use super::{Page, Section};
use crate::results::{Comparison, Summary};
use crate::terminal::counted;

/// The most metrics that are charted.
const MAX_METRICS: usize = 24;

/// The page of a sweep. Unless its metrics were `picked`, only the main ones are shown.
pub fn of_sweep(
    title: String,
    summary: &Summary,
    picked: bool,
    baseline: Option<&Comparison>,
) -> Page {
    let is_measured = |at: usize| summary.settings.iter().any(|one| one.metrics[at].1.is_some());
    let shown =
        (0..summary.metrics.len()).filter(|&at| is_measured(at) && (picked || summary.is_main(at)));
    let shown: Vec<usize> = shown.collect();
    let grid = grid(summary, &shown);
    let charted = (0..shown.len()).filter(|&at| picked || grid.varies(at)).take(MAX_METRICS);
    let (head, rows) = grid.table(&grid.settings);
    let note =
        "Means ± 95%. Pick a row for the command of its first run. ✕ has failed runs.".to_owned();
    let seeds = summary.seeds.as_ref().map_or(String::new(), |seeds| format!("seeds {seeds:?}"));
    Page {
        title,
        facts: vec![
            counted(summary.runs, "run"),
            counted(summary.settings.len() as u64, "setting"),
            seeds,
            format!("{} failed", summary.failed),
        ],
        sections: vec![
            baseline.map(against_baseline).unwrap_or_default(),
            failures(summary),
            Section::of_charts(
                "Curves",
                "Means over the seeds, with 95% confidence. Pick a point for the command of its first run.",
                charted.clone().flat_map(|metric| grid.curves(metric)),
            ),
            Section::of_charts(
                "Heat maps",
                "Means over the seeds.",
                charted.filter_map(|metric| grid.heat_map(metric)),
            ),
            trade_offs(&grid, summary),
            Section { title: "Settings", note, head, rows, ..Section::default() },
            spreads(summary, &shown),
        ],
        ..Page::default()
    }
}

fn grid(summary: &Summary, shown: &[usize]) -> Grid {
    let settings = summary.settings.iter().map(|setting| {
        let values = setting.values.iter().map(|(_, value)| value.clone());
        let figures = shown.iter().map(|&at| setting.metrics[at].1.as_ref());
        Setting {
            values: [setting.scenario.clone()].into_iter().chain(values).collect(),
            figures: figures
                .map(|one| one.map(|one| (one.estimated.mean, one.estimated.ci95)))
                .collect(),
            is_allowed: setting.failed == 0,
            command: setting.reproduce.clone(),
        }
    });
    let mut grid = Grid {
        paths: ["scenario".to_owned()].into_iter().chain(summary.paths.iter().cloned()).collect(),
        metrics: shown.iter().map(|&at| summary.metrics[at].clone()).collect(),
        settings: settings.collect(),
    };
    let has_one_scenario =
        summary.settings.windows(2).all(|two| two[0].scenario == two[1].scenario);
    if has_one_scenario && grid.paths.len() > 1 {
        grid.paths.remove(0);
        grid.settings.iter_mut().for_each(|setting| drop(setting.values.remove(0)));
    }
    grid
}

/// Each pair of metrics that pull against each other, of the first few that have a better direction.
fn trade_offs(grid: &Grid, summary: &Summary) -> Section {
    let directed = grid.metrics.iter().enumerate();
    let goals = directed
        .filter_map(|(at, name)| Some((at, *summary.directions.get(name)? == Direction::Higher)));
    let goals: Vec<_> = goals.take(4).collect();
    let pairs = (0..goals.len()).flat_map(|y| goals[..y].iter().map(move |&x| (x, y)));
    let pairs = pairs.map(|(x, y)| [x, goals[y]]).filter(|&pair| grid.front(pair).len() > 1);
    Section::of_charts(
        "Pareto fronts",
        "Choose the metrics with --metrics.",
        pairs.map(|pair| grid.trade_off(pair)),
    )
}

fn failures(summary: &Summary) -> Section {
    let rows = summary.failures.iter().map(|failure| {
        let (runs, seed) = (failure.count.to_string(), failure.seed.to_string());
        (vec![failure.cause.clone(), runs, seed, failure.detail.clone()], failure.reproduce.clone())
    });
    let note = "Pick a row for the command that reproduces it.";
    Section::of_table("Failures", note, &["cause", "runs", "first seed", "what happened"], rows)
}

fn against_baseline(comparison: &Comparison) -> Section {
    let mut text = Vec::new();
    comparison.print(&mut text).expect("writing to memory cannot fail");
    let text = String::from_utf8_lossy(&text).trim().to_owned();
    Section { title: "Against the baseline", text, ..Section::default() }
}

/// With one setting there is nothing to chart, and the spread of each metric is what there is to see.
fn spreads(summary: &Summary, shown: &[usize]) -> Section {
    let [setting] = summary.settings.as_slice() else { return Section::default() };
    let rows = shown.iter().filter_map(|&at| {
        let of = setting.metrics[at].1.as_ref()?;
        let figures = [of.min, of.p5, of.p50, of.p95, of.p99, of.max].map(waylay::value::rounded);
        let cells = [with_unit(&summary.metrics[at])].into_iter().chain(figures);
        Some((cells.collect(), setting.reproduce.clone()))
    });
    Section::of_table(
        "Spread",
        "Over the seeds.",
        &["metric", "min", "p5", "p50", "p95", "p99", "max"],
        rows,
    )
}
