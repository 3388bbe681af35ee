//! Which column of a table is its clock, and the time of each row.

use waylay_core::kernel::Time;
use waylay_core::value::Problem;

use super::columns::Column;
use crate::recording::clock::date_unit;
use crate::recording::samples::Stamp;
use crate::stamps::{Stamps, Unit};
use crate::table::Row;

pub(super) const TIME: &str =
    "t time timestamp ts stamp date datetime epoch elapsed clock zeit temps";
pub(super) const FRAMES: &str = "frame frames tick ticks";

/// Words that leave it the time of its row.
const FILLERS: &str = "unix utc local real wall send sent pub tx since start relative in";

/// Words for what grows as a clock does, and is none.
const OTHER: &str = "bytes bits kb mb packets delta dt cpu gpu render duration";

/// Whether the times in `column` are written as on a clock.
fn has_stamps(column: &Column<'_>) -> bool {
    column.cells().take(10).all(|(_, text)| Stamps::default().read(text).is_some())
}

fn has_dates(column: &Column<'_>) -> bool {
    has_stamps(column) || column.numbers().first().is_some_and(|&it| date_unit(it, 1.0).is_some())
}

/// Whether the numbers in `column` mostly go one way.
fn is_steady(column: &Column<'_>) -> bool {
    let numbers = column.numbers();
    let count = |order| numbers.array_windows().filter(|[a, b]| a.total_cmp(b) == order).count();
    let (rises, falls) = (count(std::cmp::Ordering::Less), count(std::cmp::Ordering::Greater));
    rises.min(falls) * 4 <= rises + falls
}

fn is_plainly_named(column: &Column<'_>) -> bool {
    (column.has(TIME) || column.unit().is_some()) && column.has_only(TIME, FILLERS)
}

/// The clock. If `may_lead`, the first column needs no name to be it.
pub(super) fn pick<'a, 'b>(columns: &'b [Column<'a>], may_lead: bool) -> Option<&'b Column<'a>> {
    let rank = |column: &Column<'_>| {
        let leads = may_lead && column.index == 0;
        let counts_frames = column.has(FRAMES) && column.has_only(FRAMES, "count id number");
        let is_named = column.has(TIME) || is_plainly_named(column);
        Some(match column {
            _ if column.has(OTHER) || column.is_constant() && !is_plainly_named(column) => {
                return None;
            }
            _ if column.is_constant() => 6,
            // The date may have a column of its own, before the time's.
            _ if has_stamps(column) => 0,
            _ if (is_named || leads || column.has(FILLERS)) && has_dates(column) => 1,
            _ if column.is_text() && !is_named => return None,
            _ if !is_steady(column) || column.is_text() => {
                (is_plainly_named(column) || leads && column.name.is_empty()).then_some(5)?
            }
            _ if is_plainly_named(column) => 2,
            _ if is_named => 3,
            _ => (counts_frames || leads).then_some(4)?,
        })
    };
    let ranked = columns.iter().filter_map(|column| Some((rank(column)?, column)));
    ranked.min_by_key(|&(rank, _)| rank).map(|(_, column)| column)
}

/// Refuses a column that goes up and down, unless it is a clock whose rows have been sorted: one
/// that has dates, or that is named as a clock and starts near zero, as durations do not.
pub(super) fn check(column: &Column<'_>) -> Result<(), Problem> {
    if is_steady(column) || has_dates(column) {
        return Ok(());
    }
    let numbers = column.table.rows().filter_map(|row| row.number(column.index).ok()?);
    let (least, sum) = numbers.fold((f64::MAX, 0.0), |(least, sum), it| (it.min(least), sum + it));
    let hint = match column.name {
        "" => "if these are delays with a decimal comma, add a header line such as rtt_ms",
        _ if least * 5.0 <= sum / column.table.rows().len() as f64 => return Ok(()),
        _ => "give `column` (--column) as time=NAME, or as time=none",
    };
    let file = column.table.file();
    Err(file
        .problem(format_args!("{column} goes up and down, so it cannot be the time"))
        .hint(hint))
}

/// The stamp of each row, and how they were read if their unit is known. It may be `given`.
pub(crate) fn read(
    column: &Column<'_>,
    given: Option<Unit>,
) -> Result<(Vec<Stamp>, Option<String>), Problem> {
    let missing = |row: Row<'_>| {
        row.problem(format!("expected a time in {column}"))
            .hint("export times with their seconds, or give `interval` (--interval)")
    };
    let is_on_clock =
        has_stamps(column) || column.cells().take(10).any(|(_, text)| text.contains(':'));
    let unit = given.or(column.unit());
    let (seconds, timing) = match unit {
        _ if is_on_clock => (Some(1.0), Some(format!("timed by the clock in {column}"))),
        _ => {
            (unit.map(Unit::seconds), unit.map(|it| format!("timed in {} by {column}", it.name())))
        }
    };
    // A cell may carry its own unit: `50 ms`.
    let number = |row: Row<'_>, text: &str| {
        row.number(column.index).or_else(|problem| {
            let (time, unit) = text.parse::<Time>().ok().zip(unit).ok_or(problem)?;
            Ok::<_, Problem>(Some(time.as_secs_f64() / unit.seconds()))
        })
    };
    let (mut stamps, mut first) = (Stamps::default(), None);
    let all = column.cells().map(|(row, text)| {
        let number = if is_on_clock { stamps.read(text) } else { number(row, text)? };
        let number = number.ok_or_else(|| missing(row))?;
        let elapsed = number - *first.get_or_insert(number);
        Ok(seconds.map_or(Stamp::Count(number), |it| Stamp::At(Time::from_secs_f64(elapsed * it))))
    });
    Ok((all.collect::<Result<_, Problem>>()?, timing))
}
