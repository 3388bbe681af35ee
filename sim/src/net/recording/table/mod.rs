//! Tables of delays, with or without a header.

mod clock;
mod heading;
mod losses;

use std::collections::BTreeSet;

pub use heading::Unit;

use self::heading::Heading;
use super::RecordingOptions;
use super::probes::{Probe, Reading, USUAL_INTERVAL, check_count};
use crate::kernel::Time;
use crate::value::{DataFile, Problem, Row, Spanned, Table, composed};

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
/// Words that mark a column that says which link a row is of.
const LINK_WORDS: &[&str] = &[
    "host",
    "hostname",
    "target",
    "destination",
    "address",
    "ip",
    "hop",
    "server",
    "region",
    "client",
    "peer",
    "player",
    "connection",
];

/// With no unit, a usual delay outside these milliseconds is as likely to be in another.
const PLAUSIBLE: std::ops::Range<f64> = 1.0..5000.0;

/// A sequence number that has been seen, and is further back than this, starts another session.
const REORDERED: i64 = 8;

pub(super) fn read(file: &DataFile, options: &RecordingOptions) -> Result<Reading, Problem> {
    let table = Table::parse(file).map_err(|problem| {
        problem.hint("a recording is ping's output, irtt's JSON, a table or a Mahimahi trace")
    })?;
    let headings: Vec<Heading> =
        (0..table.columns()).map(|column| Heading::of(&table, column)).collect();
    let column = delay_column(&table, &headings, options)?;
    let heading = &headings[column];
    let stated = options.unit.or(Unit::named_in(heading));
    let unit = stated.map_or_else(|| assumed_unit(&table, column, heading), Ok)?;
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
    let zero = losses::by_zeros(&mut round_trips).then(|| "0".to_owned());
    let ceiling =
        losses::by_ceiling(&mut round_trips).map(|time| format!("a round trip of {time}"));
    let marks =
        String::from_iter(zero.iter().chain(&ceiling).map(|it| format!(", where {it} is a loss")));
    for other in others(LINK_WORDS).filter(|&other| headings[other].names(LINK_WORDS)) {
        check_one_link(&table, other, &headings[other], &round_trips)?;
    }

    let is_unlabelled = column > 0
        && !headings[0].has(COUNT_WORDS)
        && (table.header().is_none() || headings.len() == 2);
    // The date may have a column of its own, before the time's.
    let clock = others(TIME_WORDS).find(|&other| clock::has_stamps(&table, other));
    let clock = clock
        .or(others(TIME_WORDS).next())
        .or(others(clock::FRAME_WORDS)
            .find(|&it| headings[it].names(&["frame", "tick", "ticks", "count"])))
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
            "a table with {direction} {} in {}{marks}, {timing}",
            unit.name(),
            heading.label
        ),
        ..Reading::default()
    })
}

/// Milliseconds, unless the numbers in `column` put that in doubt.
fn assumed_unit(table: &Table, column: usize, heading: &Heading) -> Result<Unit, Problem> {
    let numbers = table.rows().filter_map(|row| row.number(column).ok()?);
    let mut numbers = Vec::from_iter(numbers.filter(|&number| number > 0.0));
    numbers.sort_unstable_by(f64::total_cmp);
    // The lower quartile, since timeouts and outages may fill much of a file.
    let Some(&usual) = numbers.get(numbers.len() / 4).filter(|it| !PLAUSIBLE.contains(it)) else {
        return Ok(Unit::Ms);
    };
    let (label, other) = (&heading.label, if usual < PLAUSIBLE.start { "s" } else { "us" });
    let message = format!("{label} names no unit, and delays such as {usual} may not be in ms");
    Err(table.file().problem(message).hint(format!("give `unit` (--unit), such as {other} or ms")))
}

/// Refuses a table whose replies come from several hosts, or go to several players.
fn check_one_link(
    table: &Table,
    column: usize,
    heading: &Heading,
    round_trips: &[Option<Time>],
) -> Result<(), Problem> {
    let mut replies = table.rows().zip(round_trips).filter_map(|(row, time)| time.map(|_| row));
    let first = replies.next().map_or("", |row| row.text(column));
    let folded = |name| composed(name).to_lowercase();
    let differs = |name| name != first && folded(name) != folded(first);
    let Some(row) = replies.find(|row| differs(row.text(column))) else { return Ok(()) };
    let (label, second) = (&heading.label, row.text(column));
    Err(row
        .problem(format!("this table mixes links: {label} has both {first:?} and {second:?}"))
        .hint("keep the rows of one link, or remove the column to take them all as one"))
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

/// Each row's sequence number and its index. The numbers go on where they wrap or start again.
fn numbered(table: &Table, counter: usize) -> Result<Vec<(i64, usize)>, Problem> {
    let (mut rows, mut seen) = (Vec::with_capacity(table.rows().len()), BTreeSet::new());
    let (mut last, mut offset) = (None::<i64>, 0);
    for (index, row) in table.rows().enumerate() {
        let written = row.number(counter)?.map_or(index as i64, |number| number as i32 as i64);
        let mut number = written + offset;
        if let Some(last) = last {
            // Sequence numbers of 16 bits wrap.
            number += (last - number + 32_768).div_euclid(65_536).max(0) * 65_536;
            if number < last - REORDERED && seen.contains(&number) {
                number = seen.last().unwrap_or(&last) + 1;
                offset = number - written;
            }
        }
        seen.insert(number);
        rows.push((*last.insert(number), index));
    }
    Ok(rows)
}

/// The rows as probes, with a lost one for each sequence number that `counter` skips.
fn probes(
    table: &Table,
    round_trips: &[Option<Time>],
    times: Option<&[Time]>,
    counter: Option<usize>,
    interval: Time,
) -> Result<Vec<Probe>, Problem> {
    let mut rows = match counter {
        Some(counter) => numbered(table, counter)?,
        None => (0..).zip(0..round_trips.len()).collect(),
    };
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
