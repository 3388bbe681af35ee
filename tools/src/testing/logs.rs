//! A log as a regression test.
//!
//! A lockstep game is held to its ticks alone, so that a match outlasts changes to the netcode. Any
//! other peer must do again all that it did. Neither may break an invariant of its own, or panic.
//! A recording in which one was broken fails until that is mended, and is compared only up to there.

use std::path::Path;

use waylay::kernel::Time;
use waylay::lockstep::AGREEMENT;
use waylay::log::{Outcome, Record};
use waylay::run::{Replay, ReplayError};

use crate::failure::catch_panic_quietly;
use crate::model::AnyModel;
use crate::{Disk, Error};

/// What does not hold of the log at `path`, a line each, and the flags with which `replay` shows it.
pub fn check(
    model: AnyModel,
    path: &Path,
    disk: &Disk,
) -> Result<(Vec<String>, &'static [&'static str]), Error> {
    let header = disk.open_log(path)?.header().clone();
    if header.model != model.name {
        return Err(Error::file(path, ReplayError::OtherModel(header.model, model.name)));
    }
    let scenario = (model.of_log)(&header)?;
    let (replay, flags): (_, &[_]) = match scenario.rebuilder(header.seed) {
        Some(_) => (model.replay_inputs, &["--inputs-only"]),
        None => (model.replay, &[]),
    };
    let ran =
        catch_panic_quietly(|| -> Result<_, Error> {
            let mut reasons = Vec::new();
            let log = disk.open_log(path)?;
            if log.recording().is_some() {
                let mut playback = scenario.play_back(log);
                playback.finish().map_err(|error| Error::file(path, error))?;
                // Past a difference, what the other peers sent no longer fits.
                let end = playback.difference.map_or(Time::NEVER, |difference| difference.time);
                playback.violations.retain(|it| it.invariant != AGREEMENT && it.time <= end);
                reasons = Outcome { violations: playback.violations, ..Outcome::default() }
                    .verdict_lines(false);
            }
            let broken_at = broken_at(disk.open_log(path)?);
            match replay(disk.open_log(path)?).map_err(|error| Error::file(path, error))? {
                Replay::Verified { compared: 0 } => {
                    reasons.push("FAILED  it holds nothing to compare".to_owned())
                }
                Replay::Diverged(difference) if difference.time < broken_at => {
                    reasons.push(format!(
                        "FAILED  the match no longer plays as it did, from {}",
                        difference.time
                    ));
                    let sides = [('-', &difference.left), ('+', &difference.right)];
                    reasons.extend(sides.iter().flat_map(|(mark, lines)| {
                        lines.iter().map(move |it| format!("{mark} {it}"))
                    }));
                }
                Replay::OtherRules { recorded, current } => {
                    reasons.push(format!(
                        "FAILED  it was recorded under other rules ({recorded}); this is {current}"
                    ));
                }
                _ => {}
            }
            Ok(reasons)
        });
    Ok((ran.unwrap_or_else(|panic| Ok(vec![format!("FAILED  {panic}")]))?, flags))
}

/// When the peer of a recording first broke an invariant of its own.
fn broken_at(log: crate::disk::Log) -> Time {
    let is_recording = log.recording().is_some();
    let Some(Ok(Record::End(outcome))) = log.last().filter(|_| is_recording) else {
        return Time::NEVER;
    };
    let own = outcome.violations.iter().filter(|it| it.invariant != AGREEMENT);
    own.map(|violation| violation.time).min().unwrap_or(Time::NEVER)
}
