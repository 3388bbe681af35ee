//! Tables of delays, with or without a header.

pub(super) mod clock;
pub(super) mod columns;
mod delays;
mod hosts;
mod losses;
mod order;

use waylay_core::value::{DataFile, Problem};

use self::columns::{Column, Columns};
use crate::recording::RecordingOptions;
use crate::recording::flows::Flows;
use crate::recording::samples::{Facts, Sample, Stamp, Stamped};
use crate::stamps::Unit;
use crate::table::Table;

/// What a file is, if it is none of the formats.
const NO_FORMAT: &str = "a recording is the output of ping, Test-Connection or mtr --raw, irtt's JSON, a capture, \
    a table of delays or a Mahimahi trace; `format` (--format) says which";

const SEQUENCE: &str = "seq seqno sequence";

/// Words for a column that numbers rows, or names something, and so is no clock.
const NUMBERING: &str = "index idx n no nr id sample packet hop client player peer";

pub(super) fn read(
    file: &DataFile,
    options: &RecordingOptions,
    flows: &mut Flows,
) -> Result<Facts, Problem> {
    let table = Table::parse(file).map_err(|problem| problem.hint(NO_FORMAT))?;
    table.check_commas()?;
    let mut columns = Columns::of(&table, options.column.as_deref())?;
    let choice = Vec::from_iter(columns.free.iter().map(Column::key)).join(", ");
    let delay = columns.choose("delay", |free| delays::pick(free, options.unit.is_some()));
    let delay = delay.ok_or_else(|| {
        file.problem("cannot tell which column holds the delays")
            .hint(format!("give `column` (--column) as one of {choice}"))
    })?;
    let is_one_way = options.one_way.unwrap_or(delay.has("owd oneway way") && !delay.has("two"));
    let (mut round_trips, unit) = delays::read(&delay, options.unit, is_one_way)?;
    let direction = if is_one_way { "one-way" } else { "round-trip" };
    let description = format!("a table with {direction} {} in {delay}", unit.name());
    let mut facts = Facts { is_one_way, ..Facts::new(description, Stamped::Either) };
    losses::find(&mut columns, &mut round_trips, &mut facts)?;

    // The first column may count the probes, or time them, under any name or none.
    let may_lead = columns.free.first().is_some_and(|first| !first.has(NUMBERING))
        && (table.header().is_none() || table.columns() == 2);
    let is_counter = |it: &&Column<'_>| {
        let is_time = it.has(clock::TIME) || it.has(clock::FRAMES) || it.unit().is_some();
        may_lead && it.index == 0 && !is_time && it.is_counting()
    };
    let counter = columns.choose("seq", |free| {
        let named = free
            .iter()
            .filter(|it| it.has(SEQUENCE))
            .min_by_key(|it| !it.has_only(SEQUENCE, "icmp"));
        named.or(free.first().filter(is_counter))
    });
    let mut samples =
        Vec::from_iter(round_trips.into_iter().map(|it| Sample::new(None, Stamp::None, it)));
    counter.map_or(Ok(()), |counter| add_numbers(&counter, &mut samples))?;

    let is_given = columns.given("time").is_some();
    if let Some(time) = columns.choose("time", |free| clock::pick(free, may_lead)) {
        let unit = time.detail.map(|unit| {
            Unit::named(unit).ok_or_else(|| {
                Problem::new(format!("{unit:?} is not a unit of time"))
                    .hint("write s, ms, us or ns")
            })
        });
        let checked = if is_given { Ok(()) } else { clock::check(&time) };
        match checked.and(clock::read(&time, unit.transpose()?)) {
            // With an interval, the times are not needed.
            Err(_) if options.interval.is_some() && !is_given => {}
            stamps => {
                let (stamps, timing) = stamps?;
                samples.iter_mut().zip(stamps).for_each(|(sample, stamp)| sample.stamp = stamp);
                let timing = timing.filter(|_| options.interval.is_none());
                facts.description.extend(timing.map(|timing| format!(", {timing}")));
                (facts.clock, facts.counts_frames) =
                    (Some(time.to_string()), time.has(clock::FRAMES));
            }
        }
    }
    hosts::distribute(&table, &hosts::pick(&columns, &samples), samples, flows)?;
    flows.all.iter_mut().for_each(|flow| order::arrange(&mut flow.sections));
    Ok(facts)
}

/// Gives each sample its number in `counter`. A row with none follows the row above it, and those
/// at the top lead up to the first number.
fn add_numbers(counter: &Column<'_>, samples: &mut [Sample]) -> Result<(), Problem> {
    let numbers = counter.cells().zip(&*samples).map(|((row, _), sample)| {
        let number = row.number(counter.index)?.map(|number| number as i64);
        Ok(number.filter(|&number| number != -1 || sample.round_trip.is_some()))
    });
    let numbers = numbers.collect::<Result<Vec<_>, Problem>>()?;
    // A signed counter wraps to below zero.
    let least = numbers.iter().flatten().copied().min().filter(|&least| least < 0);
    let shift = least.map_or(0, |least| least.unsigned_abs().next_power_of_two() as u32);
    let first = numbers.iter().zip(0..).find_map(|(number, row)| Some(((*number)?, row)));
    let mut next =
        first.map_or(0, |(number, row)| (number as u32).wrapping_add(shift).saturating_sub(row));
    for (sample, number) in samples.iter_mut().zip(numbers) {
        let number = number.map_or(next, |number| (number as u32).wrapping_add(shift));
        (sample.number, next) = (Some(number), number.wrapping_add(1));
    }
    Ok(())
}
