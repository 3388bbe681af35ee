//! The page of `waylay tune`.

use super::settings::{Grid, Setting, with_unit};
use super::{Page, Section};
use crate::terminal::counted;
use crate::tune::{Measured, Trial, Tuned};
use crate::view::chart::{Axis, Chart, Point, Series};

/// The page of a search.
pub fn of_search(tuned: &Tuned) -> Page {
    let searched = grid(tuned, &tuned.trials, |trial| &trial.searched);
    let winners = tuned.best.iter().chain(&tuned.front);
    let confirmed =
        grid(tuned, winners, |trial| trial.confirmed.as_ref().unwrap_or(&trial.searched));
    let goals = tuned.goal.directions().filter_map(|(metric, is_more)| {
        Some((searched.metrics.iter().position(|name| name == metric)?, is_more))
    });
    let goals: Vec<(usize, bool)> = goals.collect();
    let fronts = goals.iter().skip(1).filter(|other| other.0 != goals[0].0);
    let fronts = fronts.map(|&other| searched.trade_off([other, goals[0]]));
    let is_any_allowed = searched.settings.iter().any(|setting| setting.is_allowed);
    let progress = goals.first().filter(|_| tuned.best.is_some() && is_any_allowed);
    let progress = progress.map(|&goal| self::progress(&searched, goal));

    let table = |title, note: String, grid: &Grid| {
        let (head, rows) = grid.table(&grid.settings);
        Section { title, note, head, rows, ..Section::default() }
    };
    let fresh = format!(
        "Means ± 95% on the fresh seeds {:?}. Pick a row for its command.",
        tuned.fresh_seeds
    );
    let (title, note) = match (tuned.passed, tuned.best.is_some()) {
        (true, true) => ("The best", fresh),
        (true, false) => ("The Pareto front", fresh),
        _ if is_any_allowed => ("The nearest", "No setting held on fresh seeds.".to_owned()),
        _ => ("The nearest", "No setting passed within the limits.".to_owned()),
    };
    let metrics = 0..searched.metrics.len();
    let maps = metrics.clone().filter_map(|metric| searched.heat_map(metric));
    Page {
        title: format!("Tuned for the {}", tuned.goal),
        facts: vec![
            counted(tuned.trials.len() as u64, "setting"),
            counted(tuned.runs, "run"),
            format!("seeds {:?}", tuned.seeds),
        ],
        sections: vec![
            table(title, note, &confirmed),
            Section::of_charts(
                "The search",
                "Means on the search's seeds, with 95% confidence. Pick a point for its command.",
                fronts.chain(progress),
            ),
            Section::of_charts(
                "By setting",
                "",
                metrics.flat_map(|metric| searched.curves(metric)).chain(maps),
            ),
            table("Every trial", "In the order that they were made.".to_owned(), &searched),
        ],
        ..Page::default()
    }
}

fn grid<'a>(
    tuned: &Tuned,
    trials: impl IntoIterator<Item = &'a Trial>,
    measured: impl Fn(&Trial) -> &Measured,
) -> Grid {
    let metrics = tuned.goal.metrics();
    let setting = |trial: &Trial| {
        let figures = metrics.iter().map(|&metric| *measured(trial).metrics.get(metric)?);
        Setting {
            values: trial
                .values
                .values()
                .map(|value| value.as_str().unwrap_or_default().to_owned())
                .collect(),
            figures: figures.map(|one| one.map(|one| (one.mean, one.ci95))).collect(),
            is_allowed: measured(trial).allowed,
            command: trial.reproduce.clone(),
        }
    };
    Grid {
        paths: tuned.paths.clone(),
        metrics: metrics.iter().map(ToString::to_string).collect(),
        settings: trials.into_iter().map(setting).collect(),
    }
}

/// The best allowed setting so far, trial by trial.
fn progress(grid: &Grid, (metric, is_more): (usize, bool)) -> Chart {
    let mut points: Vec<Point> = Vec::new();
    for (trial, setting) in (1..).zip(&grid.settings).filter(|(_, setting)| setting.is_allowed) {
        let is_better = |new: &Point| {
            points.last().is_none_or(|best| new.y != best.y && (new.y > best.y) == is_more)
        };
        let better = grid.point(setting, trial.into(), &[metric]).filter(is_better);
        points.extend(better);
    }
    Chart {
        title: "The best so far".to_owned(),
        note: "Each trial that was within the limits, and beat all before it.".to_owned(),
        x: Axis { range: Some(0.0..grid.settings.len() as f64 + 1.0), ..Axis::new("trial") },
        y: Axis::new(with_unit(&grid.metrics[metric])),
        series: vec![Series { name: String::new(), ink: Some(0), is_joined: true, points }],
        ..Chart::default()
    }
}
