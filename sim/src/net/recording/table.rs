//! Tables of delays, with or without a header.

use serde::Deserialize;

use super::RecordingOptions;
use super::figures::time_of_day;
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

/// A unit of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// Seconds.
    S,
    /// Milliseconds.
    Ms,
    /// Microseconds.
    Us,
    /// Nanoseconds.
    Ns,
}

impl Unit {
    fn named_in(heading: &Heading) -> Option<Unit> {
        heading.words.iter().rev().find_map(|word| match word.as_str() {
            "s" | "sec" | "secs" | "second" | "seconds" => Some(Unit::S),
            "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => Some(Unit::Ms),
            "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => Some(Unit::Us),
            "ns" | "nsec" | "nanos" | "nanoseconds" => Some(Unit::Ns),
            _ => None,
        })
    }

    /// The unit in which `first` is a Unix time of this century, or else in which probes `step`
    /// apart come at a usual rate.
    fn of_clock(first: f64, step: f64) -> Unit {
        let units = [Unit::S, Unit::Ms, Unit::Us, Unit::Ns];
        let is_unix = |unit: &Unit| (9e8..4e9).contains(&(first * unit.seconds()));
        let is_usual = |unit: &Unit| step * unit.seconds() < 5.0;
        units.into_iter().find(is_unix).or(units.into_iter().find(is_usual)).unwrap_or(Unit::Ns)
    }

    fn seconds(self) -> f64 {
        [1.0, 1e-3, 1e-6, 1e-9][self as usize]
    }

    fn name(self) -> &'static str {
        ["seconds", "milliseconds", "microseconds", "nanoseconds"][self as usize]
    }
}

/// A column's name, and the words in it: `pingTime(ms)` has ping, time and ms.
struct Heading {
    label: String,
    words: Vec<String>,
}

impl Heading {
    fn of(table: &Table, column: usize) -> Heading {
        let name = table.header().and_then(|header| header.get(column)).map_or("", String::as_str);
        let mut spaced = String::new();
        for c in name.chars() {
            if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(c);
        }
        let words = spaced
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase);
        let label = if name.is_empty() {
            format!("column {}", column + 1)
        } else {
            format!("column {name:?}")
        };
        Heading { label, words: words.collect() }
    }

    fn has(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }
}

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
    let other =
        |words| (0..headings.len()).find(|&other| other != column && headings[other].has(words));
    let lost = other(&["lost", "dropped"]);

    // Blanks, and the -1 that many tools write, are lost probes.
    let round_trip = |row: Row<'_>| {
        let is_marked = lost.is_some_and(|lost| {
            row.text(lost) == "1" || row.text(lost).to_lowercase().starts_with("true")
        });
        // A cell may carry its own unit: `23 ms`.
        let with_unit = |problem| {
            row.text(column)
                .parse::<Time>()
                .map(|time| Some(time.as_secs_f64() / unit.seconds()))
                .map_err(|_| problem)
        };
        let delay =
            row.number(column).or_else(with_unit)?.filter(|&delay| delay != -1.0 && !is_marked);
        if delay.is_some_and(|delay| delay < 0.0) {
            return Err(row.problem("a delay cannot be negative"));
        }
        Ok(delay.map(|delay| {
            Time::from_secs_f64(delay * unit.seconds() * if one_way { 2.0 } else { 1.0 })
        }))
    };
    let round_trips = table.rows().map(round_trip).collect::<Result<Vec<_>, _>>()?;

    let is_unlabelled = column > 0
        && !headings[0].has(COUNT_WORDS)
        && (table.header().is_none() || headings.len() == 2);
    let clock =
        other(TIME_WORDS).or(is_unlabelled.then_some(0)).filter(|_| options.interval.is_none());
    let (times, timing) = match clock {
        Some(clock) => {
            times(&table, clock, &headings[clock]).map(|(times, timing)| (Some(times), timing))?
        }
        None => (None, format!("one every {}", options.interval.unwrap_or(USUAL_INTERVAL))),
    };
    let counter = other(&COUNT_WORDS[..3]);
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
            "a table with {direction} {} in {}, {timing}",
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

/// When each row's probe was sent, and how that was read.
fn times(table: &Table, column: usize, heading: &Heading) -> Result<(Vec<Time>, String), Problem> {
    let missing = |row: Row<'_>| row.problem(format!("expected a time in {}", heading.label));
    if table.rows().any(|row| row.text(column).contains(':')) {
        let (day, mut last) = (Time::from_secs(86_400), Time::ZERO);
        let time = |row: Row<'_>| {
            let time = time_of_day(row.text(column))
                .filter(|&time| time <= day)
                .ok_or_else(|| missing(row))?;
            last = time
                + day * ((last - time + day / 2).as_micros().div_euclid(day.as_micros())).max(0);
            Ok(last)
        };
        return Ok((
            table.rows().map(time).collect::<Result<_, Problem>>()?,
            format!("timed by the clock in {}", heading.label),
        ));
    }
    let numbers = table
        .rows()
        .map(|row| row.number(column)?.ok_or_else(|| missing(row)))
        .collect::<Result<Vec<f64>, _>>()?;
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
    let step = steps.get(steps.len() / 2).map_or(0.0, |step| step.abs());
    let unit = Unit::named_in(heading).unwrap_or_else(|| Unit::of_clock(numbers[0], step));
    let times =
        numbers.iter().map(|number| Time::from_secs_f64((number - numbers[0]) * unit.seconds()));
    Ok((times.collect(), format!("timed in {} by {}", unit.name(), heading.label)))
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
