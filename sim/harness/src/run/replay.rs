//! Checking today's code against a log: by running all of it again, or only its confirmed inputs.

use std::io::Read;

use waylay_core::kernel::{CHECKSUM_METHOD, ConfirmedTick, Failure, PeerSet, Tick};
use waylay_core::value::{Problem, Value};

use crate::log::{Difference, Follower, Header, LogError, Reader, Record, Source};
use crate::scenario::{Model, Rebuilder, Scenario};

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

/// Runs the log's scenario again, and compares every record.
pub fn replay<M: Model>(mut log: Reader<impl Read>) -> Result<Replay, ReplayError> {
    let header = log.header().clone();
    if header.model != M::NAME || header.rules != M::RULES {
        log.try_for_each(|record| record.map(drop))?;
        return Ok(other_rules::<M>(&header));
    }
    let scenario = Scenario::<M>::of_log(&header)?;
    let notes = scenario.header(header.seed).notes;
    let mut follower = Follower::new(log);
    scenario.run(header.seed, &mut follower);
    Ok(match follower.finish()? {
        (compared, None) => Replay::Verified { compared },
        // Another release's netcode may send other packets, and be right to.
        _ if header.engine != env!("CARGO_PKG_VERSION") => other_rules::<M>(&header),
        // A program's rules are only known once it has loaded, and it states them in a note.
        _ if header.notes != notes => {
            Replay::OtherRules { recorded: header.notes.join("; "), current: notes.join("; ") }
        }
        (_, Some(difference)) => match follower.other_source() {
            None => Replay::Diverged(difference),
            Some(Source { name, hash }) => Replay::OtherRules {
                recorded: format!("another {name}"),
                current: format!("{name} #{hash:016x}"),
            },
        },
    })
}

/// Plays the log's confirmed inputs with no network, and compares every checksum.
///
/// This is tried whatever the rules' version, since it asks whether an old match still plays.
pub fn replay_inputs<M: Model>(mut log: Reader<impl Read>) -> Result<Replay, ReplayError> {
    let header = log.header().clone();
    let has_other_rules = header.model != M::NAME
        || header.rules != M::RULES
        || header.checksum_method != CHECKSUM_METHOD;
    let rebuilt = match rebuild::<M>(&mut log, Tick(u32::MAX)) {
        Err(ReplayError::Scenario(_) | ReplayError::OtherModel(..)) if has_other_rules => None,
        rebuilt => Some(rebuilt?),
    };
    log.try_for_each(|record| record.map(drop))?;
    Ok(match rebuilt {
        Some(Rebuilt { ticks, divergence: None, .. }) => Replay::Verified { compared: ticks },
        Some(Rebuilt { divergence: Some((_, difference)), .. }) if !has_other_rules => {
            Replay::Diverged(difference)
        }
        _ => other_rules::<M>(&header),
    })
}

/// The strict state after `tick`, rebuilt from the log's inputs and held to its checksums.
/// A state that the log has kept needs no model: see [`Record::State`].
pub fn state_at<M: Model>(mut log: Reader<impl Read>, tick: Tick) -> Result<Value, ReplayError> {
    match rebuild::<M>(&mut log, tick)? {
        Rebuilt { divergence: Some((tick, _)), .. } => Err(ReplayError::Unreachable(tick)),
        Rebuilt { ticks, .. } if ticks <= tick.0.into() => {
            Err(ReplayError::NoSuchTick(tick, ticks))
        }
        Rebuilt { game, .. } => Ok(game.state()?),
    }
}

struct Rebuilt {
    game: Box<dyn Rebuilder>,
    ticks: u64,
    divergence: Option<(Tick, Difference)>,
}

/// Plays the log's ticks up to `last`, or up to the first that comes out otherwise.
fn rebuild<M: Model>(log: &mut Reader<impl Read>, last: Tick) -> Result<Rebuilt, ReplayError> {
    let header = log.header().clone();
    if header.model != M::NAME {
        return Err(ReplayError::OtherModel(header.model, M::NAME));
    }
    let game = Scenario::<M>::of_log(&header)?
        .model
        .rebuilder(header.seed)
        .ok_or(ReplayError::NoInputs(M::NAME))?;
    let mut rebuilt = Rebuilt { game, ticks: 0, divergence: None };
    let everyone = PeerSet::all(header.peers.len());
    while rebuilt.ticks <= last.0.into() && rebuilt.divergence.is_none() {
        let Some(record) = log.next().transpose()? else { break };
        let Record::Tick(at, tick) = &record else { continue };
        let players = tick.inputs.iter().all(|(peer, _)| everyone.contains(peer))
            && ((tick.joined | tick.left) - everyone).is_empty();
        let found = if players {
            rebuilt.game.step(tick)
        } else {
            Err(Failure::new("it names a peer that does not exist"))
        };
        rebuilt.ticks += 1;
        if found != Ok(tick.checksum) {
            let found = match found {
                Ok(checksum) => {
                    Record::Tick(*at, ConfirmedTick { checksum, ..tick.clone() }).to_line(&header)
                }
                Err(failure) => failure.to_string(),
            };
            let difference = Difference {
                time: at.time,
                context: Vec::new(),
                left: vec![record.to_line(&header)],
                right: vec![found],
            };
            rebuilt.divergence = Some((tick.tick, difference));
        }
    }
    Ok(rebuilt)
}
