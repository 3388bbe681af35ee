//! Telling the rows of a table whose probes were lost from those that got a reply.

use std::collections::BTreeSet;

use waylay_core::kernel::Time;
use waylay_core::value::Problem;

use super::columns::{Column, Columns};
use crate::recording::samples::Facts;
use crate::table::{is_among, is_blank};

/// Cells, as programs and the spreadsheets of several languages write them.
const YES: &str = "true t yes y x wahr ja vrai oui verdadero sí vero";
const NO: &str = "false f no n falsch nein faux non falso";
const FINE: &str =
    "ok success successful succeeded reply replied received good up alive pong noerror";

/// Parts of cells that say that a probe got no reply. The first four do so in any column.
const FAILURES: &str = "timeout timedout timeexceeded unreachable expired lost loss drop fail err noreply noresponse down";

/// Words for a column that can only be about lost probes, or about replies.
const LOST: &str = "lost loss dropped drop drops missed";
const SUCCEEDED: &str = "success successful succeeded ok";

/// Words for a column that is about them if it holds marks, and not times or amounts.
const FAILED: &str = "timeout timedout timed fail failed failure error err missing unreachable";
const REPLIED: &str = "reply replied received recv answered acked reachable alive up valid";

const FILLERS: &str = "is was has got out packet pkt probe ping icmp flag code message msg";

/// No round trip takes no time on a link whose usual one takes this long.
const FAR: Time = Time::from_millis(5);

/// The least that a logger is taken to write in place of a reply that never came.
const GIVEN_UP: Time = Time::from_millis(999);

/// What a column's name says that a yes in it means.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Lost,
    Answered,
    /// It holds a word or a code for each outcome, so its 0 and 1 may mean either.
    Status,
    /// The name says nothing.
    Note,
}

impl Meaning {
    fn of(column: &Column<'_>) -> Option<Meaning> {
        let is = |words| column.has(words) && column.has_only(words, FILLERS);
        match column {
            _ if column.has(LOST) && !column.has("frame frames tick ticks hp health") => {
                Some(Meaning::Lost)
            }
            _ if is(FAILED) => Some(Meaning::Lost),
            _ if is(SUCCEEDED) || is(REPLIED) => Some(Meaning::Answered),
            _ if column.has("status result outcome") => Some(Meaning::Status),
            _ => column.is_text().then_some(Meaning::Note),
        }
    }

    /// Whether `cell`, which may be a `number`, says that its probe was lost. `None` if it is not clear.
    fn is_lost(self, column: &Column<'_>, cell: &str, number: Option<f64>) -> Option<bool> {
        let word = String::from_iter(cell.chars().filter(|c| c.is_alphabetic())).to_lowercase();
        let is = |list: &str| number.is_none() && is_among(&word, list);
        let failures = FAILURES.split(' ').take(if self == Meaning::Note { 4 } else { usize::MAX });
        let is_rate = column.has("pct percent percentage") || column.name.contains('%');
        let is_yes = match (self, number) {
            _ if is(FINE) => return Some(false),
            _ if failures.into_iter().any(|failure| word.contains(failure)) => return Some(true),
            _ if self == Meaning::Note || is_blank(cell) => return Some(false),
            (Meaning::Status, Some(_)) => return None,
            (Meaning::Lost, Some(100.0)) if column.has("loss") => true,
            (_, Some(0.0)) => false,
            (_, Some(1.0)) if !is_rate => true,
            _ if is(YES) || is(NO) => is(YES),
            (Meaning::Lost, None) if column.has("error err") && !word.is_empty() => true,
            _ => return None,
        };
        Some(is_yes == (self == Meaning::Lost))
    }
}

/// Takes the delay from each row whose probe was lost, and says in `facts` how those were known.
pub(super) fn find(
    columns: &mut Columns<'_>,
    delays: &mut [Option<Time>],
    facts: &mut Facts,
) -> Result<(), Problem> {
    let mut marks = Vec::from_iter(by_zeros(delays).then(|| "0 is a loss".to_owned()));
    marks.extend(by_ceiling(delays).map(|time| format!("a round trip of {time} is a loss")));
    if let Some(given) = columns.given("status") {
        if let Some(column) = given {
            let hint = format!(
                "write status={}:VALUE, with what it holds when there was a reply",
                column.key()
            );
            let fine = column.detail.ok_or_else(|| {
                Problem::new(format!("no value is given for {column}")).hint(hint)
            })?;
            let lost = column
                .cells()
                .zip(delays)
                .filter(|((_, cell), _)| !cell.eq_ignore_ascii_case(fine));
            lost.for_each(|(_, delay)| *delay = None);
            marks.push(format!("{column} is {fine:?} for a reply"));
            facts.lists_losses = true;
        }
    } else {
        for column in columns.free.clone() {
            let Some(meaning) = Meaning::of(&column) else { continue };
            let Some(has_losses) = by_marks(&column, meaning, delays)? else { continue };
            marks.extend(has_losses.then(|| format!("{column} marks losses")));
            facts.lists_losses |= matches!(meaning, Meaning::Lost | Meaning::Answered);
            if meaning != Meaning::Note {
                columns.take(column);
            }
        }
    }
    facts.description.extend(marks.iter().map(|mark| format!(", where {mark}")));
    Ok(())
}

/// Takes the delay from each row that `column` marks as lost, and returns whether it marks any. That
/// is `None` if it turns out to hold something else, such as the length of a timeout.
fn by_marks(
    column: &Column<'_>,
    meaning: Meaning,
    delays: &mut [Option<Time>],
) -> Result<Option<bool>, Problem> {
    let refusal = |at: usize, found: &str| {
        let row = column.table.rows().nth(at).expect("there is a mark for each row");
        let hint = format!(
            "give `column` (--column) as status={}:VALUE, with what it holds when there was a reply; \
             or as status=none, and give the link a `loss` (--loss)",
            column.key()
        );
        Err(row
            .problem(format!("expected {column} to say whether this probe was lost, {found}"))
            .hint(hint))
    };
    let mut last = None;
    let marks = Vec::from_iter(column.cells().map(|(row, cell)| {
        let read =
            || (cell, meaning.is_lost(column, cell, row.number(column.index).ok().flatten()));
        last.insert(last.filter(|&(above, _)| above == cell).unwrap_or_else(read)).1
    }));

    // A row that has no delay is lost whatever it says.
    let answered =
        column.cells().map(|(_, cell)| cell).enumerate().filter(|&(at, _)| delays[at].is_some());
    let mut passed =
        answered.clone().filter(|&(at, cell)| marks[at] != Some(true) && !is_blank(cell));
    if let Some((at, cell)) = answered.clone().find(|&(at, _)| marks[at].is_none()) {
        let is_mostly_marks = marks.iter().flatten().count() * 2 > marks.len();
        match meaning {
            // One status that all replies have, such as 200, says that they are replies.
            Meaning::Status if passed.all(|(_, other)| other.eq_ignore_ascii_case(cell)) => {}
            Meaning::Status => return refusal(at, &format!("found {cell:?} among other statuses")),
            _ if is_mostly_marks || column.has(LOST) || column.has(SUCCEEDED) => {
                return refusal(at, &format!("found {cell:?}"));
            }
            _ => return Ok(None),
        }
    }
    let marked = delays.iter_mut().zip(&marks).filter(|(_, mark)| **mark == Some(true));
    let taken = BTreeSet::from_iter(marked.filter_map(|(delay, _)| delay.take()));
    let first = marks.iter().position(|&mark| mark == Some(true));
    match first {
        Some(at) if column.has(LOST) && marks.is_sorted() && taken.len() > 2 => {
            refusal(at, "and it seems to count those lost so far")
        }
        _ => Ok(Some(first.is_some())),
    }
}

/// Takes each delay that is a logger's timeout, or its 9999, and returns it. That is a longest
/// delay which is far from the usual ones, and is the same to the last digit several times.
fn by_ceiling(delays: &mut [Option<Time>]) -> Option<Time> {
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
fn by_zeros(delays: &mut [Option<Time>]) -> bool {
    let count = |test: fn(Time) -> bool| delays.iter().flatten().filter(|&&it| test(it)).count();
    let are_losses = count(|delay| delay == Time::ZERO) > 0
        && count(|delay| delay >= FAR) > count(|delay| Time::ZERO < delay && delay < FAR) * 10
        && count(|delay| delay >= FAR) > count(|delay| delay == Time::ZERO);
    for delay in delays.iter_mut().filter(|_| are_losses) {
        delay.take_if(|delay| *delay == Time::ZERO);
    }
    are_losses
}
