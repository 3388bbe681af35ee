//! Charts, drawn as SVG by `plotters` in colours that follow the page's theme.

use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde::Serialize;
use waylay::value::{plain, rounded};

/// The style sheet's colours. Each is drawn as the shade of blue with its index, and then named.
const INKS: [&str; 12] =
    ["s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "text", "faint", "rule", "paper"];
const TEXT: RGBColor = RGBColor(0, 0, 8);
const FAINT: RGBColor = RGBColor(0, 0, 9);
const RULE: RGBColor = RGBColor(0, 0, 10);

const WIDTH: u32 = 560;

/// The longest name of a step that fits under an axis, or beside one.
const MAX_LABEL: usize = 16;

type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Fallible<T> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// What to plot.
#[derive(Default)]
pub struct Chart {
    pub title: String,
    pub note: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// The cells of a heat map, whose axes have steps.
    pub cells: Vec<(Point, f64)>,
    /// Whether `x` is the page's own time, in seconds.
    pub is_timeline: bool,
}

#[derive(Clone, Default)]
pub struct Axis {
    /// What it measures, with the unit.
    pub label: String,
    /// If it is not a scale, the names of its places 0, 1, 2 and so on.
    pub steps: Vec<String>,
    /// Its extent, if that is not to be taken from the points.
    pub range: Option<Range<f64>>,
}

#[derive(Default)]
pub struct Series {
    pub name: String,
    /// Its colour. Without one it is grey.
    pub ink: Option<usize>,
    pub is_joined: bool,
    pub points: Vec<Point>,
}

/// One point. If its `y` is not a number, a line breaks there.
#[derive(Clone, Default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The ends of a confidence interval.
    pub band: Option<(f64, f64)>,
    /// A name to write beside it, if there is room.
    pub label: String,
    /// What it stands for. A point with none is not marked.
    pub hint: String,
    /// The command that reproduces it.
    pub command: String,
}

/// A chart as the script gets it.
#[derive(Serialize)]
pub struct Drawn {
    title: String,
    note: String,
    svg: String,
    legend: Vec<(String, Option<usize>, bool)>,
    /// The marked points, in the SVG's units.
    spots: Vec<(i32, i32, String, String)>,
    /// For a timeline, the left, right, top and bottom of the plot.
    timeline: Option<[i32; 4]>,
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Axis {
        Axis { label: label.into(), ..Axis::default() }
    }

    /// From zero, if the values come anywhere near it, to a little past them.
    fn extent(&self, values: impl Iterator<Item = f64>) -> Range<f64> {
        if !self.steps.is_empty() {
            return -0.5..self.steps.len() as f64 - 0.5;
        }
        let values = values.filter(|value| value.is_finite()).map(|value| value.clamp(-1e15, 1e15));
        let ends = values.fold(None, |ends: Option<(f64, f64)>, value| {
            Some(ends.map_or((value, value), |(low, high)| (low.min(value), high.max(value))))
        });
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let is_flat = high - low <= 1e-9 * high.abs().max(1.0);
        let margin = if is_flat { (high.abs() * 0.1).max(0.5) } else { (high - low) * 0.06 };
        let start = if low >= 0.0 && low <= high * 0.4 { 0.0 } else { low - margin };
        self.range.clone().unwrap_or(start..high + margin)
    }

    fn name(&self, value: f64) -> String {
        if self.steps.is_empty() {
            return short(value);
        }
        let is_step = (value - value.round()).abs() < 1e-6 && value > -0.5;
        let name = self.steps.get(value.round() as usize).filter(|_| is_step);
        let name = plain(name.map_or("", String::as_str));
        match name.char_indices().nth(MAX_LABEL) {
            Some((end, _)) => format!("{}…", &name[..end]),
            None => name.into_owned(),
        }
    }

    fn labels(&self, most: usize) -> usize {
        if self.steps.is_empty() { most } else { self.steps.len().clamp(2, 12) }
    }
}

impl Point {
    pub fn at(x: f64, y: f64) -> Point {
        Point { x, y, ..Point::default() }
    }
}

fn short(value: f64) -> String {
    match value.abs() {
        1e7.. => format!("{}M", rounded(value / 1e6)),
        1e4.. => format!("{}k", rounded(value / 1e3)),
        ..1e-12 => "0".to_owned(),
        _ => rounded(value).to_string(),
    }
}

impl Chart {
    pub fn draw(&self) -> Drawn {
        let (mut svg, mut spots) = (String::new(), Vec::new());
        let frame = self.plot(&mut svg, &mut spots).expect("writing to a string cannot fail");
        for (index, name) in INKS.iter().enumerate() {
            svg = svg.replace(&format!("=\"#0000{index:02X}\""), &format!("=\"var(--{name})\""));
        }
        let legend = self.series.iter().filter(|series| !series.name.is_empty());
        Drawn {
            title: self.title.clone(),
            note: self.note.clone(),
            svg,
            legend: legend.map(|one| (one.name.clone(), one.ink, one.is_joined)).collect(),
            spots,
            timeline: self.is_timeline.then_some(frame),
        }
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        let points = self.series.iter().flat_map(|series| &series.points);
        points.chain(self.cells.iter().map(|(point, _)| point)).filter(|point| point.y.is_finite())
    }

    fn plot(
        &self,
        svg: &mut String,
        spots: &mut Vec<(i32, i32, String, String)>,
    ) -> Fallible<[i32; 4]> {
        let height = if self.is_timeline { 190 } else { 320 };
        let area = SVGBackend::with_string(svg, (WIDTH, height)).into_drawing_area();
        let heights = self.points().flat_map(|point| {
            let (low, high) = point.band.unwrap_or((point.y, point.y));
            [low, point.y, high]
        });
        let heights = heights.chain(self.is_timeline.then_some(0.0));
        let mut plot = ChartBuilder::on(&area)
            .margin_top(8)
            .margin_right(18)
            .x_label_area_size(40)
            .y_label_area_size(if self.y.steps.is_empty() { 68 } else { 120 })
            .build_cartesian_2d(
                self.x.extent(self.points().map(|point| point.x)),
                self.y.extent(heights),
            )?;
        self.draw_axes(&mut plot)?;
        self.draw_cells(&mut plot)?;
        self.series
            .iter()
            .try_for_each(|series| series.draw(&mut plot, !self.x.steps.is_empty()))?;
        self.draw_labels(&mut plot)?;

        spots.extend(self.points().filter(|point| !point.hint.is_empty()).map(|point| {
            let (x, y) = plot.backend_coord(&(point.x, point.y));
            (x, y, point.hint.clone(), point.command.clone())
        }));
        let (across, down) = plot.plotting_area().get_pixel_range();
        area.present()?;
        Ok([across.start, across.end, down.start, down.end])
    }

    fn draw_axes(&self, plot: &mut Plot<'_, '_>) -> Fallible<()> {
        let font = ("sans-serif", 14).into_font().color(&FAINT);
        plot.configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(if self.cells.is_empty() { RULE.into() } else { TRANSPARENT })
            .axis_style(RULE)
            .x_labels(self.x.labels(8))
            .y_labels(self.y.labels(5))
            .x_label_formatter(&|&value| self.x.name(value))
            .y_label_formatter(&|&value| self.y.name(value))
            .x_desc(plain(&self.x.label))
            .y_desc(plain(&self.y.label))
            .label_style(font.clone())
            .axis_desc_style(font)
            .draw()
    }

    fn draw_labels(&self, plot: &mut Plot<'_, '_>) -> Fallible<()> {
        let mut taken: Vec<(i32, i32)> = Vec::new();
        for point in self.points().filter(|point| !point.label.is_empty()) {
            let (x, y) = plot.backend_coord(&(point.x, point.y));
            if taken.iter().all(|other| (other.0 - x).abs() > 80 || (other.1 - y).abs() > 11) {
                taken.push((x, y));
                let (side, gap) =
                    if x > WIDTH as i32 / 2 { (HPos::Right, -8) } else { (HPos::Left, 8) };
                let font =
                    ("sans-serif", 14).into_font().color(&TEXT).pos(Pos::new(side, VPos::Center));
                let text = Text::new(plain(&point.label).into_owned(), (gap, 0), font);
                plot.draw_series([EmptyElement::at((point.x, point.y)) + text])?;
            }
        }
        Ok(())
    }

    /// A cell is the darker the larger its value, which it also states if there is room.
    fn draw_cells(&self, plot: &mut Plot<'_, '_>) -> Fallible<()> {
        let values = || self.cells.iter().map(|&(_, value)| value);
        let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
        plot.draw_series(self.cells.iter().map(|(Point { x, y, .. }, value)| {
            let share = if high > low { (value - low) / (high - low) } else { 0.3 };
            let ink = RGBColor(0, 0, 0).mix(0.06 + 0.6 * share).filled();
            Rectangle::new([(x - 0.48, y - 0.47), (x + 0.48, y + 0.47)], ink)
        }))?;
        if self.x.steps.len() <= 9 && self.y.steps.len() <= 14 {
            let font = ("sans-serif", 14).into_font().color(&TEXT);
            let font = font.pos(Pos::new(HPos::Center, VPos::Center));
            let cells = self.cells.iter();
            plot.draw_series(
                cells.map(|(at, value)| Text::new(short(*value), (at.x, at.y), &font)),
            )?;
        }
        Ok(())
    }
}

impl Series {
    fn draw(&self, plot: &mut Plot<'_, '_>, has_steps: bool) -> Fallible<()> {
        let ink = self.ink.map_or(FAINT, |ink| RGBColor(0, 0, (ink % 8) as u8));
        for run in self.points.split(|point| !point.y.is_finite()) {
            let bands: Vec<_> = run.iter().filter_map(|at| Some((at.x, at.band?))).collect();
            if self.is_joined && !has_steps && bands.len() > 1 {
                let lows = bands.iter().map(|&(x, (low, _))| (x, low));
                let outline = lows.chain(bands.iter().rev().map(|&(x, (_, high))| (x, high)));
                plot.draw_series([Polygon::new(Vec::from_iter(outline), ink.mix(0.16))])?;
            } else {
                let whisker = |&(x, (low, high))| PathElement::new([(x, low), (x, high)], ink);
                plot.draw_series(bands.iter().map(whisker))?;
            }
            if self.is_joined {
                let line = Vec::from_iter(run.iter().map(|point| (point.x, point.y)));
                plot.draw_series([PathElement::new(line, ink.stroke_width(2))])?;
            }
            let marked = run.iter().filter(|point| !point.hint.is_empty() || run.len() == 1);
            let size = if self.ink.is_some() && self.points.len() < 16 { 4 } else { 3 };
            plot.draw_series(marked.map(|at| Circle::new((at.x, at.y), size, ink.filled())))?;
        }
        Ok(())
    }
}
