//! When the probe of each row of a table was sent.

use super::heading::{Heading, Unit};
use crate::kernel::Time;
use crate::net::recording::{Stamps, ticks_of_date};
use crate::value::{Problem, Row, Table};

/// Words that mark a column that counts a game's frames.
pub(super) const FRAME_WORDS: &[&str] = &["frame", "frames", "tick", "ticks"];

const OR_INTERVAL: &str = "export times with their seconds, or give `interval` (--interval)";

/// The times in `column`, and how they were read.
pub(super) fn times(
    table: &Table,
    column: usize,
    heading: &Heading,
) -> Result<(Vec<Time>, String), Problem> {
    let label = &heading.label;
    let missing =
        |row: Row<'_>| row.problem(format!("expected a time in {label}")).hint(OR_INTERVAL);
    let (numbers, (unit, timing)) = if has_stamps(table, column) {
        let mut stamps = Stamps::default();
        let seconds =
            table.rows().map(|row| stamps.read(row.text(column)).ok_or_else(|| missing(row)));
        (seconds.collect::<Result<Vec<f64>, _>>()?, (1.0, format!("timed by the clock in {label}")))
    } else {
        let numbers = table.rows().map(|row| row.number(column)?.ok_or_else(|| missing(row)));
        let numbers = numbers.collect::<Result<Vec<f64>, _>>()?;
        let (unit, name) = unit(numbers[0], usual_step(table, &numbers)?, heading);
        (numbers, (unit, format!("timed in {name} by {label}")))
    };
    if numbers.len() > 2 * numbers.chunk_by(f64::eq).count() {
        let message =
            format!("the times in {label} are too coarse: most rows repeat the last one's");
        return Err(table.file().problem(message).hint(OR_INTERVAL));
    }
    let times = numbers.iter().map(|number| Time::from_secs_f64((number - numbers[0]) * unit));
    Ok((times.collect(), timing))
}

/// Whether the times in `column` are written as on a clock.
pub(super) fn has_stamps(table: &Table, column: usize) -> bool {
    table.rows().any(|row| row.text(column).contains(':'))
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

/// The seconds in a clock's unit, and its name. Unless its heading says, it is the one in which
/// `first` is a date of this century, or else in which probes `step` apart come at a usual rate.
fn unit(first: f64, step: f64, heading: &Heading) -> (f64, &'static str) {
    let named = Unit::named_in(heading);
    match (named, ticks_of_date(first)) {
        (None, Some(ticks)) => return ticks,
        (None, _) if (36_526.0..73_051.0).contains(&first) && step < 1e-3 => {
            return (86_400.0, "a spreadsheet's days");
        }
        // `GetTickCount` is in milliseconds, and so steps further than frames between probes do.
        (None, _) if heading.has(FRAME_WORDS) && step.fract() == 0.0 && step <= 60.0 => {
            return (1.0 / 60.0, "frames at 60 a second");
        }
        _ => {}
    }
    let mut units = [Unit::S, Unit::Ms, Unit::Us, Unit::Ns].into_iter();
    let is_unix = |unit: &Unit| (9e8..4e9).contains(&(first * unit.seconds()));
    let is_usual = |unit: &Unit| step * unit.seconds() < 5.0;
    let unit = named.or(units.clone().find(is_unix)).or(units.find(is_usual)).unwrap_or(Unit::Ns);
    (unit.seconds(), unit.name())
}
