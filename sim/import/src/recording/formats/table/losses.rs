//! Telling the rows of a table whose probes were lost from those that got a reply.

use std::collections::BTreeSet;

use waylay_core::kernel::Time;
use waylay_core::value::Problem;

use super::heading::Heading;
use crate::table::{Row, Table};

/// A mark, as programs and the spreadsheets of several languages write it.
const YES: [&str; 13] =
    ["true", "t", "yes", "y", "x", "lost", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "vero"];
const NO: [&str; 11] = ["", "-", "false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso"];

/// Parts of the statuses that mean a probe got no reply.
const FAILURES: [&str; 7] =
    ["timeout", "timedout", "timed out", "unreachable", "expired", "lost", "fail"];

/// No round trip takes no time on a link whose usual one takes this long.
const FAR: Time = Time::from_millis(5);

/// The least that a logger is taken to write in place of a reply that never came.
const GIVEN_UP: Time = Time::from_millis(999);

/// Takes the delay from each row that `column` marks as lost.
pub(super) fn by_marks(
    table: &Table,
    (column, heading): (usize, &Heading),
    delays: &mut [Option<Time>],
) -> Result<(), Problem> {
    let refusal = |row: Row<'_>, found: &str| {
        row.problem(format!(
            "expected {} to say whether this probe was lost, {found}",
            heading.label
        ))
        .hint("write 1 or 0 on each row, or remove the column")
    };
    let mark = |row: Row<'_>| match (row.text(column), row.number(column).ok().flatten()) {
        (_, Some(number @ (0.0 | 1.0))) => Ok(number == 1.0),
        (text, _) if YES.contains(&text.to_lowercase().as_str()) => Ok(true),
        (text, _) if NO.contains(&text.to_lowercase().as_str()) => Ok(false),
        (text, _) => Err(refusal(row, &format!("found {text:?}"))),
    };
    let marks = table.rows().map(mark).collect::<Result<Vec<bool>, _>>()?;

    let marked = delays.iter_mut().zip(&marks).filter(|(_, is_lost)| **is_lost);
    let taken = BTreeSet::from_iter(marked.filter_map(|(delay, _)| delay.take()));
    match table.rows().nth(marks.partition_point(|is_lost| !is_lost)) {
        Some(row) if marks.is_sorted() && taken.len() > 2 => {
            Err(refusal(row, "and it seems to count those lost so far"))
        }
        _ => Ok(()),
    }
}

/// Takes the delay from each row whose status in `column` is a failure.
pub(super) fn by_status(table: &Table, column: usize, delays: &mut [Option<Time>]) {
    for (row, delay) in table.rows().zip(delays) {
        let status = row.text(column).to_lowercase();
        delay.take_if(|_| FAILURES.iter().any(|failure| status.contains(failure)));
    }
}

/// Takes each delay that is a logger's timeout, or its 9999, and returns it. That is a longest
/// delay which is far from the usual ones, and is the same to the last digit several times.
pub(super) fn by_ceiling(delays: &mut [Option<Time>]) -> Option<Time> {
    let replies = || delays.iter().flatten().copied();
    let ceiling = replies().max().filter(|&longest| longest >= GIVEN_UP)?;
    let usual = replies().filter(|&delay| delay < ceiling / 4).count();
    let repeats = replies().filter(|&delay| delay == ceiling).count();
    // Queues that are as long as that leave many delays a little shorter.
    if repeats < 3 || repeats <= replies().count() - repeats - usual || usual < repeats {
        return None;
    }
    delays.iter_mut().filter(|delay| **delay == Some(ceiling)).for_each(|delay| *delay = None);
    Some(ceiling)
}

/// Takes each delay of zero that cannot be one, and returns whether there was any.
pub(super) fn by_zeros(delays: &mut [Option<Time>]) -> bool {
    let count = |test: fn(Time) -> bool| delays.iter().flatten().filter(|&&it| test(it)).count();
    let are_losses = count(|delay| delay == Time::ZERO) > 0
        && count(|delay| delay >= FAR) > count(|delay| Time::ZERO < delay && delay < FAR) * 10
        && count(|delay| delay >= FAR) > count(|delay| delay == Time::ZERO);
    for delay in delays.iter_mut().filter(|_| are_losses) {
        delay.take_if(|delay| *delay == Time::ZERO);
    }
    are_losses
}
