//! `waylay show`

use std::io::{BufWriter, Read};
use std::path::{Path, PathBuf};

use waylay::kernel::{Roster, Tick};
use waylay::log::{Detail, LogError, Reader, Record, Sink, Story};
use waylay::value::{Span, Spanned, Value, plain};

use super::replay::explain;
use super::{Held, Shell};
use crate::disk::cannot_write;
use crate::output_kind::OutputKind;
use crate::terminal::{counted, has_reader, print_json};
use crate::{Error, capture};

/// Print a log as text or JSON Lines, or the state at a tick
///
/// By default this is the story that snapshots hold. Any log can be shown, whatever game or rules
/// recorded it; only --state needs them, unless the log kept that state.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  waylay show raid.waylog --packets\n  waylay show raid.waylog --state 120"
)]
pub struct Arguments {
    /// The log
    log: PathBuf,
    /// List every event, and every metric
    #[arg(long)]
    all: bool,
    /// List every confirmed tick too, with its inputs and checksum
    #[arg(long)]
    ticks: bool,
    /// List every packet too
    #[arg(long)]
    packets: bool,
    /// Print the strict state after this tick, or each peer's if the log kept several that differ
    #[arg(long, value_name = "TICK", conflicts_with_all = ["all", "ticks", "packets", "scenario"])]
    state: Option<u32>,
    /// Print the scenario as it was run, with its overrides worked in
    #[arg(long, conflicts_with_all = ["all", "ticks", "packets"])]
    scenario: bool,
    /// Write every packet, as it was sent, to a capture that Wireshark opens
    #[arg(long, value_name = "FILE", conflicts_with_all = ["all", "ticks", "packets", "state", "scenario"])]
    pcap: Option<PathBuf>,
    /// Capture only what this peer sent and what reached it, as on its own machine
    #[arg(long, value_name = "PEER", requires = "pcap")]
    on: Option<String>,
}

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    let log = shell.disk.open_log(&arguments.log)?;
    if let Some(output) = &arguments.pcap {
        write_capture(&arguments, log, output, shell)?;
    } else if let Some(tick) = arguments.state {
        print_state(&arguments.log, log, Tick(tick), shell)?;
    } else if arguments.scenario && shell.json {
        print_json(
            shell.out,
            &serde_json::json!(
                Record::Header(Box::new(log.header().clone())).to_json(log.header())
            ),
        )?;
    } else if arguments.scenario {
        log.header()
            .scenario
            .lines()
            .try_for_each(|line| writeln!(shell.out, "{}", plain(line)))?;
    } else if let Some(error) = list(&arguments, log, shell)? {
        return Err(Error::file(&arguments.log, error));
    }
    Ok(true)
}

fn write_capture(
    arguments: &Arguments,
    log: Reader<impl Read>,
    output: &Path,
    shell: Shell<'_>,
) -> Result<(), Error> {
    if log.recording().is_some() {
        let why =
            "a recording holds no packets as they were on the wire; `show --packets` lists its own";
        return Err(Error::file(&arguments.log, why));
    }
    let roster = Roster::new(log.header().peers.clone())?;
    let tap = arguments.on.as_ref().map(|name| roster.find(&Spanned::from(name))).transpose()?;
    shell.disk.check_output(output, OutputKind::Capture)?;
    let (mut file, mut damage) = (shell.disk.create(output)?, None);
    let records = log.map_while(|record| record.map_err(|stop| damage = Some(stop)).ok());
    let written = capture::write(records, tap, BufWriter::new(&mut file));
    let packets = written.map_err(|error| cannot_write(output, error))?;
    file.finish()?;
    let path = output.to_string_lossy();
    match shell.json {
        true => print_json(shell.out, &serde_json::json!({ "capture": path, "packets": packets }))?,
        false => {
            writeln!(shell.out, "wrote {} ({})", plain(&path), counted(packets as u64, "packet"))?
        }
    }
    damage.map_or(Ok(()), |damage| Err(Error::file(&arguments.log, damage)))
}

/// Prints the state after `tick`, or each peer's if they differ. One that the log has kept needs no
/// model.
fn print_state(
    path: &Path,
    log: Reader<impl Read>,
    tick: Tick,
    Shell { model, disk, out, json }: Shell<'_>,
) -> Result<(), Error> {
    let header = log.header().clone();
    let kept = log.map_while(Result::ok).filter_map(|record| match &record {
        Record::State(at, after, text) if *after == tick => {
            Some((at.peer, Value::parse(text, Span::NOWHERE).ok()?, record))
        }
        _ => None,
    });
    let mut kept = Vec::from_iter(kept);

    if kept.iter().any(|(_, state, _)| !state.changes_to(&kept[0].1).is_empty()) {
        for (peer, state, record) in &kept {
            match json {
                true => writeln!(out, "{}", serde_json::json!(record.to_json(&header)))?,
                false => writeln!(out, "// on {}\n{state:#}", plain(header.peer(*peer)))?,
            }
        }
        return Ok(());
    }
    let state = match kept.pop() {
        Some((_, state, _)) => state,
        None => {
            (model.state_at)(disk.open_log(path)?, tick).map_err(|error| explain(path, error))?
        }
    };
    if json {
        print_json(out, &state)?
    } else {
        writeln!(out, "{state:#}")?
    }
    Ok(())
}

/// Prints all that can be read, and returns what stopped it short, if anything did.
fn list(
    arguments: &Arguments,
    log: Reader<impl Read>,
    Shell { out, json, .. }: Shell<'_>,
) -> std::io::Result<Option<LogError>> {
    let header = log.header().clone();
    let is_listing = arguments.all || arguments.ticks || arguments.packets;
    let mut story = Story::new(if arguments.all { Detail::Everything } else { Detail::Headlines });
    let (mut error, mut line) = (None, Vec::new());
    let records = log.map_while(|record| record.map_err(|stop| error = Some(stop)).ok());
    let is_wanted = |record: &Record| match record {
        Record::Tick(..) | Record::State(..) => arguments.ticks,
        Record::Restored(..) | Record::Checksum(..) => arguments.ticks,
        Record::Pump(..) | Record::Sent(..) | Record::Probe(..) => arguments.packets,
        Record::Packet(..) | Record::Source(..) => arguments.packets,
        Record::Reported(..) => arguments.ticks,
        Record::Metrics(..) | Record::Errors(..) => arguments.ticks && json,
        Record::Payload(..) => arguments.packets && json,
        _ => true,
    };
    for record in std::iter::once(Record::Header(Box::new(header.clone()))).chain(records) {
        story.record(&record);
        match record {
            _ if !is_wanted(&record) => {}
            // The rest is still read, to see whether the log is whole.
            _ if !has_reader() => {}
            _ if json => {
                serde_json::to_writer(&mut line, &record.to_json(&header))?;
                line.push(b'\n');
                out.write_all(&line)?;
                line.clear();
            }
            _ if !is_listing => {}
            Record::Header(_) => writeln!(out, "{}", story.opening())?,
            Record::End(_) => write!(out, "{}", story.ending())?,
            _ => writeln!(out, "{}", record.to_line(&header))?,
        }
    }
    if !json && !is_listing {
        write!(out, "{story}")?;
    } else if !json && !story.is_whole() {
        write!(out, "{}", story.ending())?;
    }
    Ok(error)
}
