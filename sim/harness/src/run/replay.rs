//! Checking today's code against a log: by running all of it again, or only its confirmed inputs.

use std::cmp::Ordering;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use waylay_core::kernel::{CHECKSUM_METHOD, Tick};
use waylay_core::value::{Problem, Value};

use super::Playback;
use crate::log::{Difference, Follower, Header, LogError, Mismatches, Reader, Rebuilt, Source};
use crate::scenario::{Model, Scenario};

/// What a replay found.
#[derive(Clone, Debug, PartialEq)]
pub enum Replay {
    /// Everything that was compared is the same.
    Verified {
        /// How many records, or how many ticks.
        compared: u64,
    },
    /// The same rules gave something else. The log is on the left.
    Diverged(Difference),
    /// The log was recorded under other rules, so it is not expected to match.
    OtherRules {
        /// The rules of the log.
        recorded: String,
        /// The rules of this program.
        current: String,
    },
}

/// Why a log could not be replayed at all.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    /// It is not whole.
    #[error(transparent)]
    Log(#[from] LogError),
    /// Its scenario does not load.
    #[error(transparent)]
    Scenario(#[from] Problem),
    /// The model has no strict state that inputs alone rebuild.
    #[error("{0} is not a lockstep game, so its inputs alone rebuild nothing")]
    NoInputs(&'static str),
    /// It is another model's.
    #[error("this log is of {0:?}, and this program plays {1:?}")]
    OtherModel(String, &'static str),
    /// The tick that was asked for is past its end.
    #[error("the log has no tick {0}: it holds {1} ticks, from 0")]
    NoSuchTick(Tick, u64),
    /// The peer whose recording it is took over a later state.
    #[error("the log has no tick {0}: its peer went on from the state before tick {1}")]
    PassedOver(Tick, Tick),
    /// Today's rules do not lead to the state that was asked for.
    #[error("this program's state differs from the log's from tick {0} on")]
    Unreachable(Tick),
}

fn other_rules<M: Model>(header: &Header) -> Replay {
    let describe = |model: &str, rules, engine: &str, method: &str| {
        let checksums = (header.checksum_method != CHECKSUM_METHOD)
            .then(|| format!(", with checksums by {method}"));
        format!("{model} rules {rules}, on Waylay {engine}{}", checksums.unwrap_or_default())
    };
    Replay::OtherRules {
        recorded: describe(&header.model, header.rules, &header.engine, &header.checksum_method),
        current: describe(M::NAME, M::RULES, env!("CARGO_PKG_VERSION"), CHECKSUM_METHOD),
    }
}

/// Runs the log's scenario again, and compares every record. Of a recording, it runs the one peer.
pub fn replay<M: Model>(mut log: Reader<impl Read>) -> Result<Replay, ReplayError> {
    let header = log.header().clone();
    if log.recording().is_some_and(|(_, start)| !start.has_pumps) {
        return replay_inputs::<M>(log);
    } else if header.model != M::NAME || header.rules != M::RULES {
        log.try_for_each(|record| record.map(drop))?;
        return Ok(other_rules::<M>(&header));
    }
    let scenario = Scenario::<M>::of_log(&header)?;
    let notes = scenario.header(header.seed).notes;
    let (found, other_source) = match log.recording() {
        Some(_) => (play_back(&scenario, log)?, None),
        None => run_again(&scenario, log)?,
    };
    Ok(match found {
        (compared, None) => Replay::Verified { compared },
        // Another release's netcode may send other packets, and be right to.
        _ if header.engine != env!("CARGO_PKG_VERSION") => other_rules::<M>(&header),
        // A program's rules are only known once it has loaded, and it states them in a note.
        _ if header.notes != notes => {
            Replay::OtherRules { recorded: header.notes.join("; "), current: notes.join("; ") }
        }
        (_, Some(difference)) => match other_source {
            None => Replay::Diverged(difference),
            Some(Source { name, hash }) => Replay::OtherRules {
                recorded: format!("another {name}"),
                current: format!("{name} #{hash:016x}"),
            },
        },
    })
}

/// How many records were the same, and the first that was not.
type Found = (u64, Option<Difference>);

/// A run that has gone astray may panic, and what matters then is where it went astray.
fn past_a_difference<T>(run: &mut T, job: impl FnOnce(&mut T), differs: impl FnOnce(&T) -> bool) {
    match catch_unwind(AssertUnwindSafe(|| job(run))) {
        Err(panic) if !differs(run) => resume_unwind(panic),
        _ => {}
    }
}

/// Also returns what the run's programs read, and the log's did not.
fn run_again<M: Model>(
    scenario: &Scenario<M>,
    log: Reader<impl Read>,
) -> Result<(Found, Option<Source>), LogError> {
    let (seed, mut follower) = (log.header().seed, Follower::to_the_end(log));
    past_a_difference(
        &mut follower,
        |it| drop(scenario.run(seed, it)),
        |it| it.difference().is_some(),
    );
    Ok((follower.finish()?, follower.other_source().cloned()))
}

fn play_back<M: Model>(scenario: &Scenario<M>, log: Reader<impl Read>) -> Result<Found, LogError> {
    let (mut playback, mut result) = (Playback::new(scenario, log, false), Ok(()));
    past_a_difference(&mut playback, |it| result = it.finish(), |it| it.difference.is_some());
    result.map(|()| (playback.compared, playback.difference))
}

/// Plays the log's confirmed inputs with no network, and compares every checksum.
///
/// This is tried whatever the rules' version, since it asks whether an old match still plays.
pub fn replay_inputs<M: Model>(mut log: Reader<impl Read>) -> Result<Replay, ReplayError> {
    let header = log.header().clone();
    let has_other_rules = header.model != M::NAME
        || header.rules != M::RULES
        || header.checksum_method != CHECKSUM_METHOD;
    let found = match start_rebuilding::<M>(&header) {
        Err(ReplayError::Scenario(_) | ReplayError::OtherModel(..)) if has_other_rules => None,
        rebuilt => {
            let mut rebuilt = rebuilt?;
            Some((rebuild(&mut rebuilt, &mut log)?, rebuilt.ticks))
        }
    };
    log.try_for_each(|record| record.map(drop))?;
    Ok(match found {
        Some((None, ticks)) => Replay::Verified { compared: ticks },
        Some((Some(difference), _)) if !has_other_rules => Replay::Diverged(difference),
        _ => other_rules::<M>(&header),
    })
}

/// The strict state after `tick`, rebuilt from the log's inputs and held to its checksums.
/// A state that the log has kept needs no model: see [`Record::State`](crate::log::Record::State).
pub fn state_at<M: Model>(mut log: Reader<impl Read>, tick: Tick) -> Result<Value, ReplayError> {
    let mut rebuilt = start_rebuilding::<M>(log.header())?;
    while rebuilt.next_tick <= tick
        && let Some(record) = log.next().transpose()?
    {
        if !rebuilt.take(&record).is_ok_and(|now| now.is_none_or(|now| now == record)) {
            return Err(ReplayError::Unreachable(Tick(rebuilt.next_tick.0.saturating_sub(1))));
        }
    }
    match rebuilt.next_tick.cmp(&(tick + 1)) {
        Ordering::Less => Err(ReplayError::NoSuchTick(tick, rebuilt.next_tick.0.into())),
        Ordering::Equal => Ok(rebuilt.game.state()?),
        Ordering::Greater => Err(ReplayError::PassedOver(tick, rebuilt.next_tick)),
    }
}

fn start_rebuilding<M: Model>(header: &Header) -> Result<Rebuilt, ReplayError> {
    if header.model != M::NAME {
        return Err(ReplayError::OtherModel(header.model.clone(), M::NAME));
    }
    let game = Scenario::<M>::of_log(header)?.model.rebuilder(header.seed);
    Ok(Rebuilt::new(game.ok_or(ReplayError::NoInputs(M::NAME))?, header.peers.len()))
}

/// Plays all of the log's ticks, and returns the first that comes out otherwise.
fn rebuild(
    rebuilt: &mut Rebuilt,
    log: &mut Reader<impl Read>,
) -> Result<Option<Difference>, LogError> {
    let (header, mut first, mut mismatches) = (log.header().clone(), None, Mismatches::default());
    while let Some(record) = log.next().transpose()? {
        // A state that has gone astray may well break the game's own assumptions.
        let taken = catch_unwind(AssertUnwindSafe(|| rebuilt.take(&record)));
        let made = match taken {
            Ok(Ok(None)) => continue,
            Ok(Ok(Some(made))) if first.is_none() && made == record => continue,
            Ok(Ok(Some(made))) => made,
            Ok(Err(failure)) => {
                let right = vec![failure.to_string()];
                first.get_or_insert(Difference {
                    right,
                    ..Difference::between(&[], [Some(&record), None], [&header; 2])
                });
                break;
            }
            Err(panic) if first.is_none() => resume_unwind(panic),
            Err(_) => break,
        };
        first.get_or_insert_with(|| {
            Difference::between(&[], [Some(&record), Some(&made)], [&header; 2])
        });
        mismatches.add(true, &record);
        mismatches.add(false, &made);
    }
    Ok(first.map(|first| Difference { all: mismatches.lines(), ..first }))
}
