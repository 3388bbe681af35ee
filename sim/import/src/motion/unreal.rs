//! Positions in an Unreal log, among its other lines:
//! `[2026.05.03-14.07.09:250][412]LogBlueprintUserMessages: [BP_Hero_C_0] X=1.5 Y=0.0 Z=2.0`.

use std::collections::BTreeMap;

use waylay_core::value::{DataFile, Problem};

use super::guess::is_of_other_quantity;
use crate::table::Table;

/// How many lines are looked at for the marks of a log.
const SAMPLE: usize = 200;

/// A message that comes this many times less often than the commonest is not about a moving entity.
const RARER: usize = 50;

/// What may stand between a line's category and its message.
const VERBOSITIES: [&str; 6] =
    ["Warning:", "Display:", "Error:", "Log:", "Verbose:", "VeryVerbose:"];

/// The labels of the game's own time in a message. It is steadier than the log's clock.
const TIME_LABELS: [&str; 4] = ["t", "time", "gametime", "worldtime"];

/// A line's stamp, which is empty if it has none, and its message.
fn split(line: &str) -> Option<(&str, &str)> {
    let stamped = || {
        let (stamp, rest) = line.strip_prefix('[')?.split_once("][")?;
        let (frame, rest) = rest.split_once(']')?;
        frame.trim().parse::<u32>().ok().map(|_| (stamp.trim(), rest))
    };
    let (stamp, rest) = stamped().or(line.starts_with("Log").then_some(("", line)))?;
    let (category, message) = rest.split_once(": ")?;
    let is_category =
        category.len() > 3 && category.chars().all(|c| c.is_alphanumeric() || c == '_');
    let message = VERBOSITIES.iter().find_map(|it| message.strip_prefix(it)).unwrap_or(message);
    is_category.then_some((stamp, message))
}

/// Whether `file` is mostly lines of a log, and not a table under a title such as `Logged: today`.
pub(super) fn is_log(file: &DataFile) -> bool {
    let lines = || file.text.lines().filter(|line| !line.trim().is_empty());
    let is_mostly_log = |lines: Vec<&str>| {
        lines.iter().filter(|line| split(line).is_some()).count() * 2 > lines.len()
    };
    is_mostly_log(lines().take(SAMPLE).collect())
        || is_mostly_log(lines().rev().take(SAMPLE).collect())
}

/// A number in a message, with the word before its `=` or `:`, and the words before that.
struct Figure<'a> {
    before: &'a str,
    label: &'a str,
    number: &'a str,
}

fn figures(message: &str) -> Vec<Figure<'_>> {
    let (mut figures, mut start) = (Vec::new(), 0);
    for (at, _) in message.match_indices(['=', ':']) {
        let rest = message[at + 1..].trim_start();
        let is_part = |c: char| c.is_ascii_digit() || "+-.eE,".contains(c);
        let number = rest[..rest.find(|c| !is_part(c)).unwrap_or(rest.len())]
            .trim_end_matches([',', 'e', 'E', '.']);
        if number.contains(|c: char| c.is_ascii_digit()) {
            let words = message[start..at].trim_end();
            let (before, label) =
                words.split_at(words.trim_end_matches(char::is_alphanumeric).len());
            figures.push(Figure { before, label, number });
            start = message.len() - rest.len() + number.len();
        }
    }
    figures
}

/// What a message says of one entity: its time, name, position and rotation, each as written.
fn row<'a>(stamp: &'a str, message: &'a str) -> Option<(String, [&'a str; 6])> {
    let figures = figures(message);
    let has = |at: usize, labels: &[&str]| {
        figures
            .get(at)
            .is_some_and(|it| labels.iter().any(|label| it.label.eq_ignore_ascii_case(label)))
    };
    let last_word = |at: usize| {
        let before = figures[at].before.trim_end_matches("V(");
        before.split(|c: char| !c.is_alphanumeric()).rfind(|word| !word.is_empty()).unwrap_or("")
    };
    let places = || 0..figures.len();
    // `ToCompactString` prints `V(X=1.5, Z=2.0)`, and leaves out each part that is zero.
    let is_compact = |at: usize| figures[at].before.ends_with("V(") && has(at, &["x", "y", "z"]);
    let is_vector = |&at: &usize| has(at, &["x"]) && has(at + 1, &["y"]) || is_compact(at);
    let first = places().filter(is_vector).find(|&at| !is_of_other_quantity(last_word(at)))?;
    let mut next = first;
    let [x, y, z] = ["x", "y", "z"].map(|axis| {
        let is_next = has(next, &[axis]) && (next == first || !figures[next].before.contains(')'));
        next += usize::from(is_next);
        if is_next {
            figures[next - 1].number
        } else if is_compact(first) {
            "0"
        } else {
            ""
        }
    });
    let pitch = places().find(|&at| has(at, &["p", "pitch"]) && has(at + 1, &["y", "yaw"]));
    let yaw = pitch.map(|pitch| pitch + 1).or(places().find(|&at| has(at, &["yaw"])));
    let time = places().find(|&at| has(at, &TIME_LABELS));
    let number = |at: Option<usize>| at.map_or("", |at| figures[at].number);

    // The entity is told by the words before its position, and by a number such as `Client 1` or `id=3`.
    let mut name = String::new();
    for (at, Figure { before, label, number }) in figures[..=first].iter().enumerate() {
        name += before;
        if has(at, &["id", "player", "playerid", "index", "client"]) {
            name += &format!("{label} {number}");
        }
    }
    let words = name.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
    let is_name = |word: &&str| {
        !word.is_empty()
            && !word.contains('.')
            && (word.contains('_') || !is_of_other_quantity(word))
            && !["location", "loc", "position", "pos", "at", "is", "v"]
                .contains(&word.to_lowercase().as_str())
    };
    let name = Vec::from_iter(words.filter(is_name)).join(" ");
    let time = if time.is_some() { number(time) } else { stamp };
    Some((name, [time, x, y, z, number(yaw), number(pitch)]))
}

/// The positions in the log `file`, as a table.
pub(super) fn table(file: &DataFile) -> Result<Table, Problem> {
    let rows = file.text.lines().filter_map(|line| {
        let (stamp, message) = split(line)?;
        Some((line, row(stamp, message)?))
    });
    let mut rows = Vec::from_iter(rows);
    let mut counts = BTreeMap::<String, usize>::new();
    rows.iter().for_each(|(_, (name, _))| *counts.entry(name.clone()).or_default() += 1);
    let commonest = counts.values().copied().max().ok_or_else(|| {
        file.problem("this is an Unreal log, but none of its lines has a position")
            .hint("print each as FVector::ToString does: X=1.5 Y=0.0 Z=2.0")
    })?;
    let least = (commonest / RARER).max(2).min(commonest);
    rows.retain(|(_, (name, _))| counts[name] >= least);

    // A stamp of the log's that is one number counts the seconds since the start.
    let is_stamped =
        rows.iter().all(|(line, (_, cells))| split(line).is_some_and(|it| it.0 == cells[0]));
    let names =
        [if is_stamped { "time (s)" } else { "time" }, "x", "y", "z", "yaw (deg)", "pitch (deg)"];
    let used = Vec::from_iter(
        (0..names.len()).filter(|&at| rows.iter().any(|(_, it)| !it.1[at].is_empty())),
    );
    let header = ["entity"].into_iter().chain(used.iter().map(|&at| names[at]));
    let mut table = Table::new(file, Some(header.map(str::to_owned).collect()));
    for (line, (name, cells)) in &rows {
        let name = if name.is_empty() { "entity" } else { name };
        table.push(line, [name].into_iter().chain(used.iter().map(|&at| cells[at])));
    }
    Ok(table)
}
