//! Tables of delays, with or without a header.

mod clock;
mod delays;
mod heading;
mod losses;
mod order;

pub(super) use clock::Clock;

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use self::delays::{assumed_unit, delay_column};
use self::heading::Heading;
use crate::recording::reading::{Facts, Flows, Line, Reading, Stamped};
use crate::recording::{RecordingOptions, Unit};
use crate::table::{Row, Table};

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

pub(in crate::recording) fn read(
    file: &DataFile,
    options: &RecordingOptions,
) -> Result<Reading, Problem> {
    let table = Table::parse(file).map_err(|problem| problem.hint(super::NO_FORMAT))?;
    table.check_commas()?;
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

    let is_unlabelled = column > 0
        && !headings[0].has(COUNT_WORDS)
        && (table.header().is_none() || headings.len() == 2);
    let counter = others(&COUNT_WORDS[..3]).next();
    let counter = counter.or((is_unlabelled && is_counting(&table, &headings[0])).then_some(0));
    // The date may have a column of its own, before the time's.
    let clock = others(TIME_WORDS).find(|&other| clock::has_stamps(&table, other));
    let clock = clock
        .or(others(TIME_WORDS).next())
        .or(others(clock::FRAME_WORDS)
            .find(|&it| headings[it].names(&["frame", "tick", "ticks", "count"])))
        .or((is_unlabelled && counter != Some(0) && !headings[0].names(LINK_WORDS)).then_some(0));
    let clock = match clock.map(|clock| Clock::read(&table, clock, None)).transpose() {
        // With an interval, the times are not needed.
        Err(_) if options.interval.is_some() => None,
        clock => clock?,
    };

    let links = Vec::from_iter(others(LINK_WORDS).filter(|&it| headings[it].names(LINK_WORDS)));
    let (mut flows, mut link) = (Flows::default(), None::<Row<'_>>);
    // How often the header has been repeated so far, and at the last row of each flow.
    let (mut part, mut parts, mut number) = (0, Vec::new(), None);
    for (index, (row, round_trip)) in table.rows().zip(round_trips).enumerate() {
        if link.is_none_or(|last| links.iter().any(|&it| last.text(it) != row.text(it))) {
            let name = Vec::from_iter(links.iter().map(|&it| row.text(it))).join(" ");
            // A lost probe's row may name no address, or that of a router.
            link = Some(row).filter(|_| round_trip.is_some());
            match round_trip {
                Some(_) if !links.is_empty() => flows.turn_to(&[&name]),
                _ => drop(flows.return_to(&name)),
            }
        }
        part += usize::from(row.follows_header());
        parts.resize(flows.all.len().max(flows.place() + 1), part);
        if std::mem::replace(&mut parts[flows.place()], part) != part {
            flows.push(Line::Start { first: None });
        }
        number = counter.map(|counter| sequence_number(row, counter, number)).transpose()?;
        flows.push(Line::probe(number, clock.as_ref().map(|clock| clock.times[index]), round_trip));
    }
    flows.all.iter_mut().for_each(|flow| order::arrange(&mut flow.lines));

    let direction = if one_way { "one-way" } else { "round-trip" };
    let timing = clock.as_ref().and_then(|clock| clock.timing.as_ref());
    let timed = timing.filter(|_| options.interval.is_none()).map(|timing| format!(", {timing}"));
    let facts = Facts {
        description: format!(
            "a table with {direction} {} in {}{marks}{}",
            unit.name(),
            heading.label,
            timed.unwrap_or_default()
        ),
        stamped: if clock.is_some() && timing.is_none() { Stamped::Steps } else { Stamped::Either },
        lists_losses: lost.is_some(),
        is_one_way: one_way,
        ..Facts::default()
    };
    Ok(Reading { flows, facts })
}

/// Whether the first column, which is not called a time, counts the probes. It may count seconds.
fn is_counting(table: &Table, heading: &Heading) -> bool {
    let numbers = table.rows().take(1000).map(|row| row.text(0).parse::<u16>().ok());
    let Some(numbers) = numbers.collect::<Option<Vec<u16>>>() else { return false };
    let ones = numbers.windows(2).filter(|pair| pair[1].wrapping_sub(pair[0]) == 1).count();
    let is_time = heading.has(TIME_WORDS) || Unit::named_in(heading).is_some();
    !is_time && !heading.has(clock::FRAME_WORDS) && ones * 2 >= numbers.len()
}

/// The number in `counter`. The row of a lost probe may have none, and then follows the `last`.
fn sequence_number(row: Row<'_>, counter: usize, last: Option<u32>) -> Result<u32, Problem> {
    match row.number(counter)? {
        None => Ok(last.map_or(0, |last| last.wrapping_add(1))),
        // A signed counter of 16 bits wraps to below zero.
        Some(number) if number < 0.0 => Ok((number as i64 as u16).into()),
        Some(number) => Ok(number as i64 as u32),
    }
}
