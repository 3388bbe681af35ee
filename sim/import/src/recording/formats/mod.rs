//! The formats of recordings: the marks by which each is known, and a reader for each.

mod capture;
mod irtt;
mod lines;
mod mahimahi;
mod match_log;
mod mtr;
mod table;
mod test_connection;
mod unix_ping;
mod windows_ping;

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use super::flows::{Flow, Flows};
use super::samples::Facts;
use super::{Format, RecordingOptions};

/// How many lines are searched for a format's marks.
const SAMPLE: usize = 1000;

/// What a file holds of the one flow that is asked for.
pub(super) enum Contents {
    Probes(Flow, Facts),
    /// When each captured packet came, in order, and the bytes of its payload.
    Arrivals(Vec<(Time, u32)>, Facts),
    /// The moments at which a cellular link could carry a packet, in order.
    Opportunities(Vec<Time>),
}

/// The text of the file at `path` or, if it is a capture or a log, an extract of the flow that is
/// asked for.
pub(super) fn to_text(
    path: &str,
    bytes: Vec<u8>,
    options: &RecordingOptions,
) -> Result<DataFile, Problem> {
    match waylay_log::is_log(&bytes) {
        true => match_log::to_text(path, &bytes, options),
        false => capture::to_text(path, bytes, options),
    }
}

pub(super) fn read(
    file: &DataFile,
    options: &RecordingOptions,
) -> Result<(Format, Contents), Problem> {
    let shown = &lines::as_shown(file);
    let format = recognise(shown, options)?;
    if format != Format::Table && options.are_of_a_table() {
        return Err(
            file.problem("this is not a table, so it has no column, unit or direction to choose")
        );
    }
    let (mut flows, wanted) = (Flows::default(), options.flow.as_deref());
    let mut facts = match format {
        Format::Mahimahi => {
            return Ok((format, Contents::Opportunities(mahimahi::read(file, options)?)));
        }
        Format::Capture => {
            let (stream, facts) = capture::read(file, wanted)?;
            return Ok(match stream.is_of_pings() {
                true => (format, Contents::Probes(stream.pings(), facts)),
                false => (format, Contents::Arrivals(stream.datagrams(), facts)),
            });
        }
        Format::Ping => unix_ping::read(shown, &mut flows),
        Format::WindowsPing => windows_ping::read(shown, options.format.is_some(), &mut flows)?,
        Format::TestConnection => test_connection::read(shown, &mut flows),
        Format::Mtr => mtr::read(shown, wanted.is_some(), &mut flows)?,
        Format::Irtt => irtt::read(file, &mut flows)?,
        Format::Table => table::read(file, options, &mut flows)?,
    };
    let others = if format == Format::Table {
        "; or take all rows as one with `column` (--column) as flow=none"
    } else {
        ""
    };
    let flow = flows.choose(wanted, &file.path, others)?;
    if let Some(name) = flow.names.first().filter(|_| wanted.is_some() || format == Format::Mtr) {
        facts.description += &format!(", for {name}");
    }
    Ok((format, Contents::Probes(flow, facts)))
}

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
fn recognise(file: &DataFile, options: &RecordingOptions) -> Result<Format, Problem> {
    mtr::refuse_report(file)?;
    if let Some(format) = options.format {
        return Ok(format);
    } else if file.text.trim_start().starts_with('{') {
        return Ok(Format::Irtt);
    } else if capture::is_export(file, options) {
        return Ok(Format::Capture);
    }
    let mut marks = lines::stamped(file).take(SAMPLE).filter_map(|(_, it)| Some((marked(it)?, it)));
    let Some((format, _)) = marks.next() else {
        let is_trace = !options.are_of_a_table() && mahimahi::is_trace(file, options)?;
        return Ok(if is_trace { Format::Mahimahi } else { Format::Table });
    };
    match marks.find(|(other, _)| *other != format) {
        None => Ok(format),
        Some((_, line)) => Err(file
            .problem_with(line, "this line is from another program than those above it")
            .hint("keep the lines of one, or give `format` (--format)")),
    }
}
