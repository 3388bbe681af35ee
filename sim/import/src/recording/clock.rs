//! The unit of a clock that is written as bare numbers, in a table or before the lines of a log.

use waylay_core::kernel::Time;

use super::flows::Flow;
use super::samples::{Facts, Stamp, Stamped};
use crate::stamps::{Unit, ticks_of_date};

/// Makes a time of each stamp that is a count, and returns the name of the unit that they were in.
/// If that is in doubt, the stamps become [`Stamped::Steps`].
pub(super) fn convert_counts(flow: &mut Flow, facts: &mut Facts) -> Option<&'static str> {
    let samples = flow.sections.iter().flat_map(|section| &section.samples);
    let counts = samples
        .filter_map(|it| if let Stamp::Count(count) = it.stamp { Some(count) } else { None });
    let first = counts.clone().next()?;
    let steps = counts.clone().zip(counts.clone().skip(1)).map(|(from, to)| (to - from).abs());
    let mut steps = Vec::from_iter(steps.filter(|&step| step != 0.0));
    let middle = steps.len() / 2;
    let step = if steps.is_empty() {
        0.0
    } else {
        *steps.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    let has_fractions = counts.take(100).any(|count| count.fract() != 0.0);

    let unit = date_unit(first, step).or(step_unit(step, has_fractions, facts.counts_frames));
    if unit.is_none() {
        facts.stamped = Stamped::Steps;
    }
    let seconds = unit.map_or(1.0 / step, |(seconds, _)| seconds);
    // The first keeps its fraction of a second, since stamps in whole seconds are known by that.
    let origin = Time::from_secs_f64(unit.map_or(0.0, |_| (first * seconds).fract()));
    for sample in flow.sections.iter_mut().flat_map(|section| &mut section.samples) {
        if let Stamp::Count(count) = sample.stamp {
            sample.stamp = Stamp::At(origin + Time::from_secs_f64((count - first) * seconds));
        }
    }
    unit.map(|(_, name)| name)
}

/// The seconds in the unit, and its name, in which `first` is a date of this century.
pub(super) fn date_unit(first: f64, step: f64) -> Option<(f64, &'static str)> {
    let unix = Unit::ALL.into_iter().find(|unit| (9e8..4e9).contains(&(first * unit.seconds())));
    let is_day = (36_526.0..73_051.0).contains(&first) && step < 1e-3;
    let days = is_day.then_some((86_400.0, "a spreadsheet's days"));
    ticks_of_date(first).or(days).or(unix.map(|unit| (unit.seconds(), unit.name())))
}

/// The same for the only unit in which a program would send its probes `step` apart.
fn step_unit(step: f64, has_fractions: bool, counts_frames: bool) -> Option<(f64, &'static str)> {
    let is_near = |round: f64| (step / round - 1.0).abs() < 0.02;
    // Frames come at any rate. `GetTickCount` is in milliseconds, and steps further than they do.
    let is_in_doubt = counts_frames && step != 0.0 && step.fract() == 0.0 && step <= 60.0
        || (if has_fractions { 2.5 } else { 1.9 }..10.2).contains(&step)
        || [15.0, 30.0, 60.0, 120.0, 300.0, 600.0].into_iter().any(is_near);
    let unit = Unit::ALL.into_iter().find(|unit| step * unit.seconds() < 5.0).unwrap_or(Unit::Ns);
    (!is_in_doubt).then_some((unit.seconds(), unit.name()))
}
