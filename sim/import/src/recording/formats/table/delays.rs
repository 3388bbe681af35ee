//! Which column of a table holds its delays, and in what unit.

use waylay_core::value::{Problem, Spanned, rounded};

use super::heading::Heading;
use super::{COUNT_WORDS, TIME_WORDS};
use crate::recording::{RecordingOptions, Unit};
use crate::table::Table;

/// Words that mark the column of delays, from the surest to the least sure.
const DELAY_WORDS: [&[&str]; 3] = [
    &["rtt", "roundtrip", "round"],
    &["delay", "latency", "owd", "oneway", "way", "lag", "latenz", "latence", "latencia"],
    &["ping", "response"],
];

/// With no unit, a usual delay outside these milliseconds is as likely to be in another.
const PLAUSIBLE: std::ops::Range<f64> = 1.0..5000.0;

pub(super) fn delay_column(
    table: &Table,
    headings: &[Heading],
    options: &RecordingOptions,
) -> Result<usize, Problem> {
    let names = table.header().unwrap_or_default();
    if let Some(wanted) = &options.column {
        let by_name = names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
        let by_number = wanted.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let found = by_name.or(by_number).filter(|&column| column < headings.len());
        return found.ok_or_else(|| {
            Problem::unknown("column", &Spanned::from(wanted.as_str().to_owned()), names)
        });
    }
    let marked = |words: &&[&str]| {
        (0..headings.len()).filter(|&column| headings[column].has(words)).collect::<Vec<_>>()
    };
    let candidates = DELAY_WORDS.iter().map(marked).find(|columns| !columns.is_empty());
    // The last column of one or two may have no name, or one that says no more than that it is a time.
    let last = headings.len().saturating_sub(1);
    let may_be_last = || {
        let is_time =
            Unit::named_in(&headings[last]).is_some() || headings[last].has(&TIME_WORDS[..2]);
        let is_named = names.get(last).is_some_and(|name| !name.is_empty());
        (!is_named || is_time && !headings[last].has(COUNT_WORDS) || options.unit.is_some())
            && !is_rising(table, last)
    };
    match (candidates.as_deref(), headings.len()) {
        (Some(&[column]), _) => Ok(column),
        (None, 1 | 2) if may_be_last() => Ok(last),
        _ => {
            let choice = if names.is_empty() {
                format!("1 to {}", headings.len())
            } else {
                names.join(", ")
            };
            Err(table
                .file()
                .problem("cannot tell which column holds the delays")
                .hint(format!("give `column` (--column) as one of {choice}")))
        }
    }
}

/// Whether the numbers in `column` keep growing, as times and counts do and delays do not.
fn is_rising(table: &Table, column: usize) -> bool {
    let numbers = table.rows().take(1000).filter_map(|row| row.number(column).ok()?);
    let numbers = Vec::from_iter(numbers);
    numbers.is_sorted() && numbers.chunk_by(f64::eq).count() >= 10
}

/// Milliseconds, unless the numbers in `column` put that in doubt.
pub(super) fn assumed_unit(
    table: &Table,
    column: usize,
    heading: &Heading,
) -> Result<Unit, Problem> {
    let numbers = table.rows().filter_map(|row| row.number(column).ok()?);
    let mut numbers = Vec::from_iter(numbers);
    // A column called `ping` may say no more than whether there was a reply.
    let is_named = DELAY_WORDS[..2].iter().chain([&TIME_WORDS]).any(|words| heading.has(words));
    if !is_named && !numbers.is_empty() && numbers.iter().all(|&it| it == 0.0 || it == 1.0) {
        let ones = numbers.iter().sum::<f64>() / numbers.len() as f64;
        let (label, share) = (&heading.label, rounded(ones.min(1.0 - ones)));
        return Err(table
            .file()
            .problem(format_args!("{label} holds only 0 and 1, which look like losses and not delays"))
            .hint(format!("give the link a `loss` (--loss) of {share} in its place; if they are delays, give `unit` (--unit)")));
    }
    numbers.retain(|&number| number > 0.0);
    numbers.sort_unstable_by(f64::total_cmp);
    // The lower quartile, since timeouts and outages may fill much of a file.
    let Some(&usual) = numbers.get(numbers.len() / 4).filter(|it| !PLAUSIBLE.contains(it)) else {
        return Ok(Unit::Ms);
    };
    let (label, other) = (&heading.label, if usual < PLAUSIBLE.start { "s" } else { "us" });
    let message = format!("{label} names no unit, and delays such as {usual} may not be in ms");
    Err(table.file().problem(message).hint(format!("give `unit` (--unit), such as {other} or ms")))
}
