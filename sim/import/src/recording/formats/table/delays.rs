//! Which column of a table holds its delays, and in what unit.

use waylay_core::kernel::Time;
use waylay_core::value::{Problem, rounded};

use super::columns::Column;
use crate::stamps::Unit;

/// Words for a delay, from the surest to the least sure.
const DELAY: [&str; 3] = [
    "rtt roundtrip trip",
    "ping latency owd oneway way latenz latence latencia",
    "delay lag response",
];

/// Words that leave it the same delay.
const FILLERS: &str = "round one two time t net network current raw value in";

/// Words that make it something else: a figure about the delays, or a delay within the game.
const OTHER: &str = "var variance variation dev deviation std stddev stdev mdev sd jitter delta diff \
    input render frame frames tick ticks interp interpolation buffer audio display cpu gpu \
    id idx index seq seqno sequence n no nr num number count sample packets size bytes code \
    lost loss ok success status timeout interval rate timestamp stamp date sent live";

/// With no unit, a usual delay outside these milliseconds is as likely to be in another.
const PLAUSIBLE: std::ops::Range<f64> = 1.0..5000.0;

fn is_flags(numbers: impl IntoIterator<Item = f64>) -> bool {
    numbers.into_iter().all(|it| it == 0.0 || it == 1.0)
}

/// The column of delays, unless none is named as that or several are alike.
pub(super) fn pick<'a, 'b>(columns: &'b [Column<'a>], has_unit: bool) -> Option<&'b Column<'a>> {
    // A column called `ping` may number the probes, or say whether each had a reply.
    let is_counter = |it: &Column<'_>| it.has("ping") && it.is_counting() && it.numbers()[0] <= 1.0;
    let names_delays = |it: &&Column<'_>| DELAY.iter().any(|words| it.has(words)) && !it.has(OTHER);
    let mut named =
        Vec::from_iter(columns.iter().filter(names_delays).filter(|it| !is_counter(it)));
    if named.len() > 1 {
        named.retain(|it| !(it.has("ping") && is_flags(it.numbers())));
    }
    // `ping` is surer than `queue_delay`, but not than `delay` or `server_rtt`.
    let rank = |column: &Column<'_>| {
        let is_plain = column.has_only(&DELAY.join(" "), FILLERS);
        let tier = DELAY.iter().position(|words| column.has(words));
        (if is_plain && !column.has("response") { tier.min(Some(1)) } else { tier }, !is_plain)
    };
    named.sort_by_key(|column| rank(column));
    match (&named[..], columns) {
        (&[only], _) => Some(only),
        (&[best, next, ..], _) => (!rank(best).1 && rank(best) < rank(next)).then_some(best),
        // The last of one or two may have no name, or one that only says that it is a time.
        (_, [last] | [_, last]) => {
            let is_time = last.unit().is_some() || last.has("t time");
            let numbers = last.numbers();
            let is_rising = numbers.is_sorted() && numbers.chunk_by(f64::eq).count() >= 10;
            let may_be = last.name.is_empty() || (is_time || has_unit) && !last.has(OTHER);
            (may_be && !is_rising).then_some(last)
        }
        _ => None,
    }
}

/// The round trip of each row, and the unit that they were in. Each is doubled if `is_one_way`.
pub(super) fn read(
    column: &Column<'_>,
    given: Option<Unit>,
    is_one_way: bool,
) -> Result<(Vec<Option<Time>>, Unit), Problem> {
    let stated = given.or(column.unit());
    let unit = stated.unwrap_or(Unit::Ms);
    let legs = if is_one_way { 2.0 } else { 1.0 };
    let mut bare = Vec::new();
    let round_trips = column.cells().map(|(row, text)| {
        let seconds = match row.number(column.index) {
            // Blanks, and the -1 that many tools write, are lost probes.
            Ok(None | Some(-1.0)) => return Ok(None),
            Ok(Some(number)) => {
                bare.extend(stated.is_none().then_some(number));
                number * unit.seconds()
            }
            // A cell may carry its own unit: `23 ms`.
            Err(problem) => text.parse::<Time>().map_err(|_| problem)?.as_secs_f64(),
        };
        match seconds < 0.0 {
            true => Err(row.problem("a delay cannot be negative")),
            false => Ok(Some(Time::from_secs_f64(seconds * legs))),
        }
    });
    let round_trips = round_trips.collect::<Result<_, _>>()?;
    check_milliseconds(column, bare).map(|()| (round_trips, unit))
}

/// Refuses `numbers` that have no unit, if they do not look like delays in milliseconds.
fn check_milliseconds(column: &Column<'_>, mut numbers: Vec<f64>) -> Result<(), Problem> {
    let file = column.table.file();
    let is_named = column.has(DELAY[0]) || column.has("latency owd oneway way delay lag t time");
    if !is_named && !numbers.is_empty() && is_flags(numbers.iter().copied()) {
        let ones = numbers.iter().sum::<f64>() / numbers.len() as f64;
        let share = rounded(ones.min(1.0 - ones));
        return Err(file
            .problem(format_args!("{column} holds only 0 and 1, which look like losses and not delays"))
            .hint(format!("give the link a `loss` (--loss) of {share} in its place; if they are delays, give `unit` (--unit)")));
    }
    numbers.retain(|&number| number > 0.0);
    // The lower quartile, since timeouts and outages may fill much of a file.
    let quarter = numbers.len() / 4;
    let usual =
        (!numbers.is_empty()).then(|| *numbers.select_nth_unstable_by(quarter, f64::total_cmp).1);
    let Some(usual) = usual.filter(|usual| !PLAUSIBLE.contains(usual)) else { return Ok(()) };
    let other = if usual < PLAUSIBLE.start { "s" } else { "us" };
    Err(file
        .problem(format_args!(
            "{column} names no unit, and delays such as {usual} may not be in ms"
        ))
        .hint(format!("give `unit` (--unit), such as {other} or ms")))
}
