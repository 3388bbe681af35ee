//! The formats of recordings: the marks by which each is known, and a reader for each.

pub(super) mod capture;
mod figures;
pub(super) mod irtt;
pub(super) mod lines;
pub(super) mod mtr;
pub(super) mod table;
pub(super) mod test_connection;
pub(super) mod unix_ping;
pub(super) mod windows_ping;

use waylay_core::value::{DataFile, Problem};

use super::cellular::Cellular;
use super::{Format, RecordingOptions};

/// How many lines are searched for a format's marks.
const SAMPLE: usize = 1000;

/// What Mahimahi's traces are called.
const MAHIMAHI_ENDINGS: [&str; 3] = [".up", ".down", ".mahimahi"];

/// What a file is, if it is none of the formats.
const NO_FORMAT: &str = "a recording is the output of ping, Test-Connection or mtr --raw, irtt's JSON, a capture, \
    a table of delays or a Mahimahi trace; `format` (--format) says which";

/// The format whose mark `line` bears.
fn marked(line: &str) -> Option<Format> {
    type Test = fn(&str) -> bool;
    let marks: [(Format, Test); 4] = [
        (Format::Ping, unix_ping::is_probe),
        (Format::WindowsPing, windows_ping::is_reply),
        (Format::TestConnection, test_connection::is_header),
        (Format::Mtr, mtr::is_reply),
    ];
    marks.into_iter().find_map(|(format, is_on)| is_on(line).then_some(format))
}

/// The format that `options` give, or else the one whose marks `file` bears.
pub(super) fn of(file: &DataFile, options: &RecordingOptions) -> Result<Format, Problem> {
    check_not_hops(file)?;
    if let Some(format) = options.format {
        return Ok(format);
    } else if file.text.trim_start().starts_with('{') {
        return Ok(Format::Irtt);
    } else if !options.are_of_a_table() && capture::is_export(file) {
        return Ok(Format::Capture);
    }
    let file = &lines::as_shown(file);
    let mut marks = lines::stamped(file).take(SAMPLE).filter_map(|(_, it)| Some((marked(it)?, it)));
    if let Some((format, _)) = marks.next() {
        return match marks.find(|(other, _)| *other != format) {
            None => Ok(format),
            Some((_, line)) => Err(file
                .problem_with(line, "this line is from another program than those above it")
                .hint("keep the lines of one, or give `format` (--format)")),
        };
    }
    let name = file.path.trim_end_matches(".gz");
    let is_named = MAHIMAHI_ENDINGS.iter().any(|ending| name.ends_with(ending));
    match Cellular::likeness(file) {
        _ if options.are_of_a_table() => Ok(Format::Table),
        _ if is_named => Ok(Format::Mahimahi),
        Some(10..) => Ok(Format::Mahimahi),
        Some(_) if options.interval.is_none() => Err(file
            .problem("these few whole numbers could be a Mahimahi trace, or delays")
            .hint("give `format` (--format) as mahimahi or table")),
        _ => Ok(Format::Table),
    }
}

/// Refuses the reports of `mtr` and WinMTR, whose rows would pass for probes.
fn check_not_hops(file: &DataFile) -> Result<(), Problem> {
    let is_heading =
        |line: &&str| line.contains("Best") && line.contains("Wrst") || line.contains("\"mtr\":");
    match file.text.lines().take(10).find(is_heading) {
        Some(line) => Err(file
            .problem_with(line, "this report sums up each hop of a route, and lists no probes")
            .hint("record with mtr --raw, or ping the last hop")),
        None => Ok(()),
    }
}
