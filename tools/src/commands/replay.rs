//! `waylay replay`

use std::path::{Path, PathBuf};

use serde_json::json;
use waylay::kernel::Time;
use waylay::log::Record;
use waylay::run::{Replay, ReplayError};
use waylay::value::plain;

use super::diff::{difference_json, print_difference};
use super::{Held, Shell};
use crate::disk::Log;
use crate::failure::catch_panic;
use crate::terminal::print_json;
use crate::{Error, programs};

/// Run a log's scenario again, and verify every packet, tick, event and metric
///
/// Of a real match's recording, its one peer is given the same packets and input at the same times.
/// After the first difference it goes on, and lists every stretch that differs.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  waylay replay raid.waylog --inputs-only")]
pub struct Arguments {
    /// The log
    log: PathBuf,
    /// Rebuild the game from its confirmed inputs, with no network, and verify its checksums
    #[arg(long)]
    inputs_only: bool,
}

pub fn execute(Arguments { log: path, inputs_only }: Arguments, shell: Shell<'_>) -> Held {
    let log = shell.disk.open_log(&path)?;
    let (model, recording) = (&log.header().model, log.recording().cloned());
    let inputs_only = inputs_only || recording.as_ref().is_some_and(|(_, start)| !start.has_pumps);
    if let Some(flag) = programs::flag_of(model).filter(|_| model != shell.model.name) {
        return Err(Error::file(
            &path,
            format!("its peers were programs; name them again with {flag}"),
        ));
    }
    let replay = if inputs_only { shell.model.replay_inputs } else { shell.model.replay };
    let found = match catch_panic(|| replay(log)) {
        Ok(found) => found.map_err(|error| explain(&path, error)),
        Err(message) => {
            let report = json!({ "verified": false, "result": "panicked" });
            return super::report_panic(&message, report, shell);
        }
    };
    let stop = match recording {
        Some(_) => stop_of(shell.disk.open_log(&path)?),
        None => None,
    };
    if shell.json {
        let report = match &found {
            Ok(Replay::Verified { compared }) => {
                json!({ "verified": true, "result": "verified", "compared": compared, "stops_at_s": stop.map(Time::as_secs_f64) })
            }
            Ok(Replay::Diverged(difference)) => {
                json!({ "verified": false, "result": "diverged", "difference": difference_json(difference) })
            }
            Ok(Replay::OtherRules { recorded, current }) => {
                json!({ "verified": false, "result": "other_rules", "recorded": recorded, "current": current })
            }
            Err(error) => {
                json!({ "verified": false, "result": "unreadable", "error": error.to_string() })
            }
        };
        print_json(shell.out, &report)?;
    }
    let found = found?;
    match &found {
        Replay::OtherRules { recorded, current } => {
            let reason = format!(
                "recorded under other rules ({}); this is {current}. It can still be shown and compared",
                plain(recorded)
            );
            return Err(Error::file(&path, reason));
        }
        _ if shell.json => {}
        Replay::Verified { compared } if inputs_only => writeln!(
            shell.out,
            "verified: {compared} ticks, rebuilt from their inputs, match the log's checksums"
        )?,
        Replay::Verified { compared } => {
            writeln!(shell.out, "verified: all {compared} records are the same when run again")?
        }
        Replay::Diverged(difference) => {
            print_difference(shell.out, "diverged", difference, ["the log", "this run"])?
        }
    }
    if let Some(time) = stop.filter(|_| !shell.json) {
        writeln!(
            shell.out,
            "the recording stops at {time}, with no end, as when its process is killed"
        )?;
    }
    Ok(matches!(found, Replay::Verified { .. }))
}

/// The time of a recording's last record, if that is not its end.
fn stop_of(log: Log) -> Option<Time> {
    log.last()?.ok().filter(|last| !matches!(last, Record::End(_)))?.time()
}

pub(super) fn explain(path: &Path, error: ReplayError) -> Error {
    match error {
        ReplayError::Scenario(problem) => problem.into(),
        error => Error::file(path, error),
    }
}
