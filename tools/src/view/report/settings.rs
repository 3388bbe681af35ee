//! Charts of how metrics vary over some settings: curves, heat maps and Pareto fronts.

use waylay::kernel::Time;
use waylay::value::rounded;

use crate::results::Estimated;
use crate::search::pareto_front;
use crate::view::chart::{Axis, Chart, Point, Series};

/// The most curves in a chart, since there are as many colours.
const MAX_CURVES: usize = 8;

/// The most places along a side of a heat map.
const MAX_PLACES: usize = 32;

/// The most points in a chart. Of more settings, an even sample is shown.
const MAX_POINTS: usize = 1500;

/// Settings, and what was measured under each.
pub(super) struct Grid {
    pub paths: Vec<String>,
    pub metrics: Vec<String>,
    pub settings: Vec<Setting>,
}

pub(super) struct Setting {
    /// One for each path.
    pub values: Vec<String>,
    /// For each metric, the mean and half of its 95% interval.
    pub figures: Vec<Option<(f64, Option<f64>)>>,
    /// Whether it kept to every limit and expectation.
    pub is_allowed: bool,
    pub command: String,
}

/// How the values of a path are laid along an axis.
struct Scale<'a> {
    path: usize,
    /// Without repeats, and in order if they are quantities.
    values: Vec<&'a str>,
    unit: Option<&'static str>,
}

/// A value as a number and its unit, if it is a quantity.
fn quantity(value: &str) -> Option<(f64, &'static str)> {
    let number = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
    let value = value.trim_matches('"');
    (number(value).map(|number| (number, "")))
        .or_else(|| Some((number(value.strip_suffix('%')?)?, "%")))
        .or_else(|| Some((value.parse::<Time>().ok()?.as_millis_f64(), "ms")))
}

/// A metric's name, with the unit that the name implies.
pub(super) fn with_unit(metric: &str) -> String {
    let units = [
        ("_ms", "ms"),
        ("bytes_per_s", "bytes/s"),
        ("per_s", "1/s"),
        ("_deg", "degrees"),
        ("bytes", "bytes"),
        ("error", "units"),
        ("pop", "units"),
    ];
    let unit = units.iter().find(|(sign, _)| metric.contains(sign));
    unit.map_or(metric.to_owned(), |(_, unit)| format!("{metric} ({unit})"))
}

fn distinct<T: Ord + Clone>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::BTreeSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}

impl<'a> Scale<'a> {
    fn new(grid: &'a Grid, path: usize) -> Scale<'a> {
        let mut values = distinct(grid.settings.iter().map(|setting| &*setting.values[path]));
        let units = distinct(values.iter().map(|value| Some(quantity(value)?.1)));
        let unit = if let [unit] = units[..] { unit } else { None };
        let size = |value| quantity(value).filter(|_| unit.is_some()).map_or(0.0, |(size, _)| size);
        values.sort_by(|a, b| size(a).total_cmp(&size(b)));
        Scale { path, values, unit }
    }

    fn step(&self, setting: &Setting) -> f64 {
        self.values.iter().position(|&value| value == setting.values[self.path]).unwrap_or(0) as f64
    }

    fn place(&self, setting: &Setting) -> f64 {
        let size = self.unit.and_then(|_| quantity(&setting.values[self.path]));
        size.map_or_else(|| self.step(setting), |(size, _)| size)
    }

    fn stepped_axis(&self, grid: &Grid) -> Axis {
        let steps = self.values.iter().map(ToString::to_string).collect();
        Axis { steps, ..Axis::new(&grid.paths[self.path]) }
    }

    fn axis(&self, grid: &Grid) -> Axis {
        match self.unit {
            None => self.stepped_axis(grid),
            Some("") => Axis::new(&grid.paths[self.path]),
            Some(unit) => Axis::new(format!("{} ({unit})", grid.paths[self.path])),
        }
    }
}

impl Setting {
    pub fn mean(&self, metric: usize) -> Option<f64> {
        self.figures[metric].map(|(mean, _)| mean)
    }

    /// `3.2 ± 0.41`.
    pub fn figure(&self, metric: usize) -> String {
        let text = |(mean, ci95)| Estimated { count: 0, mean, ci95 }.to_string();
        self.figures[metric].map_or("no samples".to_owned(), text)
    }
}

impl Grid {
    /// The paths that vary. The first is the best to lay along `x`.
    fn scales(&self) -> Vec<Scale<'_>> {
        let scales = (0..self.paths.len()).map(|path| Scale::new(self, path));
        let mut scales = Vec::from_iter(scales.filter(|scale| scale.values.len() > 1));
        scales.sort_by_key(|scale| (scale.unit.is_none(), std::cmp::Reverse(scale.values.len())));
        scales
    }

    fn sample(&self) -> impl Iterator<Item = &Setting> {
        self.settings.iter().step_by(self.settings.len().div_ceil(MAX_POINTS).max(1))
    }

    /// A setting at `x`, at the height of the last of `metrics`, all of which its hint states.
    pub fn point(&self, setting: &Setting, x: f64, metrics: &[usize]) -> Option<Point> {
        let (mean, half) = setting.figures[*metrics.last()?]?;
        let values =
            self.paths.iter().zip(&setting.values).map(|(path, value)| format!("{path} = {value}"));
        let figures =
            metrics.iter().map(|&at| format!("{}: {}", self.metrics[at], setting.figure(at)));
        Some(Point {
            band: half.map(|half| (mean - half, mean + half)),
            hint: Vec::from_iter(values.chain(figures)).join("\n"),
            command: setting.command.clone(),
            ..Point::at(x, mean)
        })
    }

    /// The values that a setting has along `scales`.
    fn name(setting: &Setting, scales: &[Scale<'_>]) -> String {
        Vec::from_iter(scales.iter().map(|scale| &*setting.values[scale.path])).join(", ")
    }

    /// The [`name`](Grid::name)s that the settings have.
    fn combinations(&self, scales: &[Scale<'_>]) -> Vec<String> {
        match scales {
            [only] => only.values.iter().map(ToString::to_string).collect(),
            _ => distinct(self.settings.iter().map(|setting| Grid::name(setting, scales))),
        }
    }

    /// Whether the mean of `metric` differs between any two settings.
    pub fn varies(&self, metric: usize) -> bool {
        self.settings.windows(2).any(|two| two[0].mean(metric) != two[1].mean(metric))
    }

    fn names_of(&self, scales: &[Scale<'_>]) -> String {
        Vec::from_iter(scales.iter().map(|scale| &*self.paths[scale.path])).join(", ")
    }

    /// `metric` along one path, with a curve for each combination of the others. If there are too
    /// many of those, it is [`scatters`](Grid::scatters).
    pub fn curves(&self, metric: usize) -> Vec<Chart> {
        let scales = self.scales();
        let Some((along, others)) = scales.split_first() else { return Vec::new() };
        let names = self.combinations(others);
        if names.len() > MAX_CURVES {
            return self.scatters(metric);
        }
        let curve = |(ink, name): (usize, String)| {
            let own = self.sample().filter(|setting| Grid::name(setting, others) == name);
            let mut points =
                Vec::from_iter(own.filter_map(|one| self.point(one, along.place(one), &[metric])));
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            Series { name, ink: Some(ink), is_joined: along.unit.is_some(), points }
        };
        let note = if others.is_empty() {
            String::new()
        } else {
            format!("By {}.", self.names_of(others))
        };
        let series = names.into_iter().enumerate().map(curve).collect();
        vec![Chart { note, series, ..self.chart(along.axis(self), metric) }]
    }

    fn chart(&self, x: Axis, metric: usize) -> Chart {
        let title = self.metrics[metric].clone();
        Chart { x, y: Axis::new(with_unit(&title)), title, ..Chart::default() }
    }

    /// A chart for each path, with a point for each setting.
    pub fn scatters(&self, metric: usize) -> Vec<Chart> {
        let scatter = |scale: &Scale<'_>| Chart {
            note: format!("Against {}, whatever the other values are.", self.paths[scale.path]),
            series: self.clouds(|setting| self.point(setting, scale.place(setting), &[metric])),
            ..self.chart(scale.axis(self), metric)
        };
        self.scales().iter().map(scatter).collect()
    }

    /// The settings that are not allowed, in grey, and those that are.
    pub fn clouds(&self, point: impl Fn(&Setting) -> Option<Point>) -> Vec<Series> {
        let cloud = |(name, ink): (&str, Option<usize>)| {
            let own = self.sample().filter(|setting| setting.is_allowed == ink.is_some());
            Series {
                name: name.to_owned(),
                ink,
                is_joined: false,
                points: own.filter_map(&point).collect(),
            }
        };
        let clouds = [("failed, or past a limit", None), ("held", Some(0))].map(cloud);
        clouds.into_iter().filter(|cloud| !cloud.points.is_empty()).collect()
    }

    /// `metric` with one path across, and the others up, if the settings fill much of such a grid.
    pub fn heat_map(&self, metric: usize) -> Option<Chart> {
        let scales = self.scales();
        let (along, others) = scales.split_first().filter(|(_, others)| !others.is_empty())?;
        let rows = self.combinations(others);
        let (across, up) = (along.values.len(), rows.len());
        if across.max(up) > MAX_PLACES || across * up > 8 * self.settings.len() {
            return None;
        }
        let cell = |setting: &Setting| {
            let point = self.point(setting, along.step(setting), &[metric])?;
            let name = Grid::name(setting, others);
            let y = rows.iter().position(|row| *row == name)? as f64;
            Some((Point { y, band: None, ..point }, setting.mean(metric)?))
        };
        let cells: Vec<_> = self.settings.iter().filter_map(cell).collect();
        let means = || cells.iter().map(|&(_, mean)| mean);
        let [low, high] = [means().reduce(f64::min)?, means().reduce(f64::max)?].map(rounded);
        Some(Chart {
            title: with_unit(&self.metrics[metric]),
            note: format!("From {low}, the faintest, to {high}, the strongest."),
            x: along.stepped_axis(self),
            y: Axis { steps: rows, ..Axis::new(self.names_of(others)) },
            cells,
            ..Chart::default()
        })
    }

    /// The allowed settings that none beats on both of two metrics, each with whether more is better.
    pub fn front(&self, goals: [(usize, bool); 2]) -> Vec<&Setting> {
        let costs = |setting: &Setting| {
            let cost =
                |&(metric, is_more)| Some(setting.mean(metric)? * if is_more { -1.0 } else { 1.0 });
            goals.iter().map(cost).collect::<Option<_>>().filter(|_| setting.is_allowed)
        };
        pareto_front(self.settings.iter().filter_map(|one| Some((costs(one)?, one))).collect())
    }

    /// One metric against another, with their Pareto front.
    pub fn trade_off(&self, goals: [(usize, bool); 2]) -> Chart {
        let [(x, _), (y, _)] = goals;
        let point = |setting: &Setting| {
            let is_named = self.paths.len() == 1 && self.settings.len() <= MAX_PLACES;
            let label = if is_named { setting.values[0].clone() } else { String::new() };
            Some(Point { label, ..self.point(setting, setting.mean(x)?, &[x, y])? })
        };
        let front = self.front(goals).into_iter().filter_map(point);
        let points = front.map(|point| Point { band: None, ..point }).collect();
        let mut series = self.clouds(point);
        series.push(Series {
            name: "Pareto front".to_owned(),
            ink: Some(1),
            is_joined: true,
            points,
        });
        let across = if goals[0].1 { "right" } else { "left" };
        let up = if goals[1].1 { "Higher" } else { "Lower" };
        Chart {
            title: format!("{} against {}", self.metrics[y], self.metrics[x]),
            note: format!(
                "{up} and further {across} is better. Nothing that held beats the front on both."
            ),
            series,
            ..self.chart(Axis::new(with_unit(&self.metrics[x])), y)
        }
    }

    /// A table's head, and a row for each of `settings`.
    pub fn table<'a>(
        &self,
        settings: impl IntoIterator<Item = &'a Setting>,
    ) -> (Vec<String>, Vec<(Vec<String>, String)>) {
        let metrics = self.metrics.iter().map(|metric| with_unit(metric));
        let head = self.paths.iter().cloned().chain(metrics).chain([String::new()]);
        let row = |setting: &Setting| {
            let figures = (0..self.metrics.len()).map(|metric| setting.figure(metric));
            let verdict = if setting.is_allowed { "✓" } else { "✕" }.to_owned();
            (
                setting.values.iter().cloned().chain(figures).chain([verdict]).collect(),
                setting.command.clone(),
            )
        };
        (head.collect(), settings.into_iter().map(row).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(rows: &[(&str, f64, f64)]) -> Grid {
        let setting = |&(value, x, y): &(&str, f64, f64)| Setting {
            values: vec![value.to_owned()],
            figures: vec![Some((x, None)), Some((y, Some(0.5)))],
            is_allowed: value != "barred",
            command: String::new(),
        };
        let metrics = vec!["x".to_owned(), "y".to_owned()];
        Grid {
            paths: vec!["delay".to_owned()],
            metrics,
            settings: rows.iter().map(setting).collect(),
        }
    }

    #[test]
    fn a_front_leaves_out_what_is_beaten_or_not_allowed() {
        let grid =
            grid(&[("c", 3.0, 1.0), ("barred", 0.0, 0.0), ("beaten", 2.0, 6.0), ("a", 1.0, 5.0)]);
        let names =
            |goals| Vec::from_iter(grid.front(goals).into_iter().map(|one| &*one.values[0]));
        assert_eq!(names([(0, false), (1, false)]), ["a", "c"]);
        assert_eq!(names([(0, false), (1, true)]), ["a", "beaten"]);
    }

    #[test]
    fn times_lie_along_a_curve_by_their_size_with_a_band() {
        let charts = grid(&[("1s", 0.0, 4.0), ("80ms", 0.0, 2.0)]).curves(1);
        let points = charts[0].series[0].points.iter().map(|point| (point.x, point.band));
        assert_eq!(Vec::from_iter(points), [(80.0, Some((1.5, 2.5))), (1000.0, Some((3.5, 4.5)))]);
        assert_eq!(charts[0].x.label, "delay (ms)");
    }
}
