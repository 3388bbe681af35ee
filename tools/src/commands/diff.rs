//! `waylay diff`

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::json;
use waylay::log::{Difference, Header, compare, compare_players};
use waylay::value::{Change, Problem, plain};

use super::{Held, Shell};
use crate::Error;
use crate::terminal::{counted, print_json};
use crate::testing::changed_lines;

/// Find the first difference between two logs
///
/// Players' recordings of one match are compared in the ticks that both have, to show where they parted.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  waylay diff before.waylog after.waylog")]
pub struct Arguments {
    /// One log
    left: PathBuf,
    /// The other
    right: PathBuf,
}

pub fn execute(Arguments { left, right }: Arguments, shell: Shell<'_>) -> Held {
    let paths = [left, right];
    let logs = [shell.disk.open_log(&paths[0])?, shell.disk.open_log(&paths[1])?];
    let setup = changed_lines(&describe(logs[0].header()), &describe(logs[1].header()), 1);
    let unread = |(side, error): (usize, _)| Error::file(&paths[side], error);
    let (common, found) = match logs.iter().any(|log| log.recording().is_some()) {
        true => compare_players(logs).map(|(ticks, found)| (Some(ticks), found)).map_err(unread)?,
        false => (None, compare(logs).map_err(unread)?),
    };
    if common == Some(0) {
        let why = "they have no tick in common, so there is nothing to compare";
        let hint = "a peer with netcode of its own records ticks with `Context::checksum`";
        return Err(Problem::new(why).hint(hint).into());
    }
    let is_same = found.first.is_none() && found.first_state.is_none();
    let names = paths.each_ref().map(|path| path.to_string_lossy());
    let names = names.each_ref().map(AsRef::as_ref);
    let fields = found
        .first_state
        .as_ref()
        .map(|state| (state.tick, Change::describe_all(&state.changes, names)));
    if shell.json {
        let [first, in_play] = [&found.first, &found.first_in_play]
            .map(|difference| difference.as_ref().map(difference_json));
        let setup: Vec<&str> = setup.lines().collect();
        print_json(
            shell.out,
            &json!({ "same": is_same, "common_ticks": common, "setup": setup, "first": first, "first_in_play": in_play, "first_state": fields.map(|(tick, fields)| json!({ "tick": tick, "fields": fields })) }),
        )?;
        return Ok(is_same);
    }
    if !setup.is_empty() {
        writeln!(shell.out, "what was run differs\n{setup}")?;
    }
    match (&found.first, common) {
        (Some(first), Some(_)) => print_difference(shell.out, "the players part", first, names)?,
        (Some(first), None) => print_difference(shell.out, "the runs first differ", first, names)?,
        (None, Some(ticks)) => {
            writeln!(shell.out, "the logs agree on the {} that both have", counted(ticks, "tick"))?
        }
        (None, None) => {
            writeln!(shell.out, "the runs are the same in every packet, tick, event and metric")?
        }
    }
    if let Some(in_play) = &found.first_in_play {
        print_difference(
            shell.out,
            "\nleaving packets and timing aside, they first differ",
            in_play,
            names,
        )?;
    }
    if let Some((tick, fields)) = fields {
        writeln!(shell.out, "\nthe states that both logs kept first differ after tick {tick}")?;
        fields.iter().try_for_each(|field| writeln!(shell.out, "  {}", plain(field)))?;
    }
    Ok(is_same)
}

/// All that a run depends on, as lines that can be compared.
fn describe(header: &Header) -> String {
    let files = header.files.iter().map(|(name, text)| {
        format!("{name}: {} bytes, hash {:016x}\n", text.len(), waylay::lockstep::checksum(text))
    });
    format!(
        "{} rules {}, Waylay {}, checksums by {}\n{}\n{}",
        header.model,
        header.rules,
        header.engine,
        header.checksum_method,
        header.scenario,
        files.collect::<String>()
    )
}

pub(super) fn print_difference(
    out: &mut dyn Write,
    title: &str,
    difference: &Difference,
    [left, right]: [&str; 2],
) -> io::Result<()> {
    writeln!(out, "{title} at {} (- {}, + {})", difference.time, plain(left), plain(right))?;
    for (mark, lines) in
        [(' ', &difference.context), ('-', &difference.left), ('+', &difference.right)]
    {
        lines.iter().try_for_each(|line| writeln!(out, "{mark} {}", plain(line)))?;
    }
    if !difference.all.is_empty() {
        writeln!(out, "\nfrom there on, they differ in")?;
    }
    difference.all.iter().try_for_each(|line| writeln!(out, "  {line}"))
}

pub(super) fn difference_json(
    Difference { time, context, left, right, all }: &Difference,
) -> serde_json::Value {
    json!({ "time_s": time.as_secs_f64(), "context": context, "left": left, "right": right, "all": all })
}
