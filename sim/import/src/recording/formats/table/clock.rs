//! When the probe of each row of a table was sent.

use waylay_core::kernel::Time;
use waylay_core::value::Problem;

use super::heading::Heading;
use crate::recording::{Stamps, Unit, ticks_of_date};
use crate::table::{Row, Table};

/// Words that mark a column that counts a game's frames.
pub(super) const FRAME_WORDS: &[&str] = &["frame", "frames", "tick", "ticks"];

/// A column of times.
pub(in crate::recording) struct Clock {
    /// Those of the rows, from that of the first.
    pub times: Vec<Time>,
    /// How they were read. `None` if their unit is not known: the usual step is then a second.
    pub timing: Option<String>,
}

impl Clock {
    /// Reads `column`, whose numbers are in `unit` if that is known.
    pub fn read(table: &Table, column: usize, unit: Option<Unit>) -> Result<Clock, Problem> {
        let heading = Heading::of(table, column);
        let label = &heading.label;
        let missing = |row: Row<'_>| {
            row.problem(format!("expected a time in {label}"))
                .hint("export times with their seconds, or give `interval` (--interval)")
        };
        let (numbers, seconds, timing) = if has_stamps(table, column) {
            let mut stamps = Stamps::default();
            let seconds =
                table.rows().map(|row| stamps.read(row.text(column)).ok_or_else(|| missing(row)));
            let timing = format!("timed by the clock in {label}");
            (seconds.collect::<Result<Vec<f64>, _>>()?, 1.0, Some(timing))
        } else {
            let numbers = table.rows().map(|row| row.number(column)?.ok_or_else(|| missing(row)));
            let numbers = numbers.collect::<Result<Vec<f64>, _>>()?;
            let step = usual_step(table, &numbers)?;
            let unit = unit.or(Unit::named_in(&heading)).map(|unit| (unit.seconds(), unit.name()));
            match unit.or_else(|| evident_unit(numbers[0], step, &heading)) {
                Some((seconds, name)) => {
                    (numbers, seconds, Some(format!("timed in {name} by {label}")))
                }
                None => (numbers, 1.0 / step, None),
            }
        };
        let times = numbers.iter().map(|it| Time::from_secs_f64((it - numbers[0]) * seconds));
        Ok(Clock { times: times.collect(), timing })
    }
}

/// Whether the times in `column` are written as on a clock.
pub(super) fn has_stamps(table: &Table, column: usize) -> bool {
    table.rows().any(|row| row.text(column).contains(':'))
        || table.rows().take(10).all(|row| Stamps::default().read(row.text(column)).is_some())
}

fn usual_step(table: &Table, numbers: &[f64]) -> Result<f64, Problem> {
    let mut steps: Vec<f64> =
        numbers.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step != 0.0).collect();
    let forwards = steps.iter().filter(|&&step| step > 0.0).count();
    if table.header().is_none() && forwards.min(steps.len() - forwards) * 4 > steps.len() {
        let hint = "if these are delays with a decimal comma, add a header line such as rtt_ms";
        return Err(table
            .file()
            .problem("its first column goes up and down, so it cannot be the time")
            .hint(hint));
    }
    steps.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
    Ok(steps.get(steps.len() / 2).map_or(0.0, |step| step.abs()))
}

/// The seconds in the unit of a clock that names none, and its name, if the numbers leave no doubt:
/// `first` is a date of this century in it, or in no other would a program probe `step` apart.
fn evident_unit(first: f64, step: f64, heading: &Heading) -> Option<(f64, &'static str)> {
    let mut units = [Unit::S, Unit::Ms, Unit::Us, Unit::Ns].into_iter();
    let of = |unit: Unit| (unit.seconds(), unit.name());
    let unix = units.clone().find(|unit| (9e8..4e9).contains(&(first * unit.seconds())));
    let is_day = (36_526.0..73_051.0).contains(&first) && step < 1e-3;
    let days = is_day.then_some((86_400.0, "a spreadsheet's days"));
    let is_near = |round: f64| (step / round - 1.0).abs() < 0.02;
    // Frames come at any rate. `GetTickCount` is in milliseconds, and steps further than they do.
    let is_in_doubt = heading.has(FRAME_WORDS) && step.fract() == 0.0 && step <= 60.0
        || (1.9..10.2).contains(&step)
        || [15.0, 30.0, 60.0, 120.0, 300.0, 600.0].into_iter().any(is_near);
    let usual = units.find(|unit| step * unit.seconds() < 5.0).unwrap_or(Unit::Ns);
    ticks_of_date(first).or(days).or(unix.map(of)).or((!is_in_doubt).then(|| of(usual)))
}
