//! `waylay view`

use std::path::PathBuf;

use serde_json::json;
use waylay::kernel::Time;
use waylay::value::plain;

use super::{Held, Shell};
use crate::output_kind::OutputKind;
use crate::terminal::{print_json, say};
use crate::view::{Options, Replay};

/// Turn a log into one page that plays it back, and needs no network
///
/// Any log gives a timeline, the network's lanes and charts. If this program has the rules that
/// recorded it, the run is simulated again, for each peer's picture and state. A page holds at
/// most an hour and 20 MB; for more, give a range.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  waylay view raid.waylog -o raid.html\n  waylay view night.waylog --from 41m --to 43m -o glitch.html"
)]
pub struct Arguments {
    /// The log
    log: PathBuf,
    /// The page to write [default: beside the log, with .html]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Leave out what is before this time
    #[arg(long, value_name = "TIME")]
    from: Option<Time>,
    /// Leave out what is after this time
    #[arg(long, value_name = "TIME")]
    to: Option<Time>,
    /// Pictures a second [default: 60, or fewer for a range over two minutes]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=240))]
    rate: Option<u32>,
}

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    let Arguments { log, output, from, to, rate } = arguments;
    let output = output.unwrap_or_else(|| log.with_extension("html"));
    shell.disk.open_log(&log)?;
    shell.disk.check_output(&output, OutputKind::Page)?;
    let replay = Replay::of(shell.model, &log, shell.disk, Options { from, to, rate })?;
    let bytes = replay.write(&output, shell.disk)?;
    let (path, notices) = (output.to_string_lossy(), replay.notices());
    if shell.json {
        print_json(shell.out, &json!({ "page": path, "bytes": bytes, "notices": notices }))?;
    } else {
        notices.iter().for_each(|notice| say(format_args!("note: {}", plain(notice))));
        writeln!(shell.out, "wrote {} ({:.2} MB)", plain(&path), bytes as f64 / 1e6)?;
    }
    Ok(true)
}
