//! Tables of delays, with or without a header.

mod clock;
mod heading;
mod losses;

pub use heading::Unit;

use self::heading::Heading;
use super::RecordingOptions;
use super::probes::{Probe, Reading, USUAL_INTERVAL, check_count};
use crate::kernel::Time;
use crate::value::{DataFile, Problem, Row, Spanned, Table};

/// Words that mark the column of delays, from the surest to the least sure.
const DELAY_WORDS: [&[&str]; 3] = [
    &["rtt", "roundtrip", "round"],
    &["delay", "latency", "owd", "oneway", "way", "lag", "latenz", "latence", "latencia"],
    &["ping", "response"],
];
const TIME_WORDS: &[&str] = &[
    "t",
    "time",
    "timestamp",
    "ts",
    "stamp",
    "date",
    "datetime",
    "epoch",
    "elapsed",
    "sent",
    "zeit",
    "temps",
];
const COUNT_WORDS: &[&str] =
    &["seq", "seqno", "sequence", "index", "idx", "n", "no", "nr", "id", "sample", "packet"];

pub(super) fn read(file: &DataFile, options: &RecordingOptions) -> Result<Reading, Problem> {
    let table = Table::parse(file).map_err(|problem| {
        problem.hint("a recording is ping's output, irtt's JSON, a table or a Mahimahi trace")
    })?;
    let headings: Vec<Heading> =
        (0..table.columns()).map(|column| Heading::of(&table, column)).collect();
    let column = delay_column(&table, &headings, options)?;
    let heading = &headings[column];
    let unit = options.unit.or(Unit::named_in(heading)).unwrap_or(Unit::Ms);
    let one_way =
        options.one_way.unwrap_or(heading.has(&["owd", "oneway", "way"]) && !heading.has(&["two"]));
    let others = |words: &'static [&str]| {
        let headings = &headings;
        (0..headings.len()).filter(move |&other| other != column && headings[other].has(words))
    };

    // Blanks, and the -1 that many tools write, are lost probes.
    let round_trip = |row: Row<'_>| {
        // A cell may carry its own unit: `23 ms`.
        let with_unit = |problem| {
            row.text(column)
                .parse::<Time>()
                .map(|time| Some(time.as_secs_f64() / unit.seconds()))
                .map_err(|_| problem)
        };
        let delay = row.number(column).or_else(with_unit)?.filter(|&delay| delay != -1.0);
        if delay.is_some_and(|delay| delay < 0.0) {
            return Err(row.problem("a delay cannot be negative"));
        }
        Ok(delay.map(|delay| {
            Time::from_secs_f64(delay * unit.seconds() * if one_way { 2.0 } else { 1.0 })
        }))
    };
    let mut round_trips = table.rows().map(round_trip).collect::<Result<Vec<_>, _>>()?;
    let lost = others(&["lost", "dropped"]).next();
    if let Some(lost) = lost {
        losses::by_marks(&table, (lost, &headings[lost]), &mut round_trips)?;
    }
    others(&["status", "result"]).for_each(|it| losses::by_status(&table, it, &mut round_trips));
    let zeros = if losses::by_zeros(&mut round_trips) { ", where 0 is a loss" } else { "" };

    let is_unlabelled = column > 0
        && !headings[0].has(COUNT_WORDS)
        && (table.header().is_none() || headings.len() == 2);
    // The date may have a column of its own, before the time's.
    let clock = others(TIME_WORDS).find(|&other| clock::has_stamps(&table, other));
    let clock = clock
        .or(others(TIME_WORDS).next())
        .or(is_unlabelled.then_some(0))
        .filter(|_| options.interval.is_none());
    let (times, timing) = match clock {
        Some(clock) => clock::times(&table, clock, &headings[clock])
            .map(|(times, timing)| (Some(times), timing))?,
        None => (None, format!("one every {}", options.interval.unwrap_or(USUAL_INTERVAL))),
    };
    let counter = others(&COUNT_WORDS[..3]).next();
    let probes = probes(
        &table,
        &round_trips,
        times.as_deref(),
        counter,
        options.interval.unwrap_or(USUAL_INTERVAL),
    )?;
    let direction = if one_way { "one-way" } else { "round-trip" };
    Ok(Reading {
        records_loss: lost.is_some() || counter.is_some() || round_trips.contains(&None),
        probes,
        description: format!(
            "a table with {direction} {} in {}{zeros}, {timing}",
            unit.name(),
            heading.label
        ),
        ..Reading::default()
    })
}

fn delay_column(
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
    match (candidates.as_deref(), headings.len()) {
        (Some(&[column]), _) => Ok(column),
        (_, 1) => Ok(0),
        (None, 2) => Ok(1),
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

/// The rows as probes, with a lost one for each sequence number that `counter` skips.
fn probes(
    table: &Table,
    round_trips: &[Option<Time>],
    times: Option<&[Time]>,
    counter: Option<usize>,
    interval: Time,
) -> Result<Vec<Probe>, Problem> {
    let mut rows = Vec::with_capacity(round_trips.len());
    let mut last = None;
    for (index, row) in table.rows().enumerate() {
        let number = counter
            .map(|counter| row.number(counter))
            .transpose()?
            .flatten()
            .map_or(index as i64, |number| number as i32 as i64);
        // Sequence numbers of 16 bits wrap.
        let wraps = last.map_or(0, |last: i64| (last - number + 32_768).div_euclid(65_536).max(0));
        rows.push((*last.insert(number + wraps * 65_536), index));
    }
    rows.sort_unstable();
    let first = rows[0].0;
    check_count(rows[rows.len() - 1].0 - first + 1, table.file())?;

    let regular =
        |number: i64| Time::from_secs_f64(interval.as_secs_f64() * (number - first) as f64);
    let sent = |(number, index): (i64, usize)| times.map_or(regular(number), |times| times[index]);
    let mut probes = Vec::with_capacity(rows.len());
    for (place, &row) in rows.iter().enumerate() {
        probes.push(Probe { sent: sent(row), round_trip: round_trips[row.1] });
        if let Some(&next) = rows.get(place + 1) {
            let steps = next.0 - row.0;
            probes.extend((1..steps).map(|step| Probe {
                sent: sent(row) + (sent(next) - sent(row)) / steps * step,
                round_trip: None,
            }));
        }
    }
    Ok(probes)
}
