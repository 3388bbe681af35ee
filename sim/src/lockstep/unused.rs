//! Refusing the settings of a `lockstep` section that could have no effect on any run.

use super::Config;
use crate::checks::Vocabulary;
use crate::kernel::PeerSet;
use crate::value::{Kind, Loader, Problem, Value};

/// What only a lockstep reads. The others, `timeout` and `observers`, guide `explore` as well.
const OF_THE_PROTOCOL: [&str; 6] =
    ["input_delay", "rollback", "redundancy", "rejoin", "hash_every", "log_states_every"];

/// Refuses each such setting of `scenario`, whose model has declared `vocabulary`.
pub(crate) fn refuse_unused(
    scenario: &Value,
    config: &Config,
    vocabulary: &Vocabulary,
    loader: &Loader<'_>,
) -> Result<(), Problem> {
    let written = |name: &str| {
        scenario.field("lockstep")?.field(name).filter(|value| value.kind != Kind::None)
    };
    let refuse = |name: &str, why: &str, hint: &str| {
        let Some(value) = written(name) else { return Ok(()) };
        loader.refuse(Problem::at(value.span, format!("`{name}` has no effect: {why}")).hint(hint))
    };

    if vocabulary.metrics.get("lockstep.ticks").is_none() {
        let hint = "take it out; a model's own settings go in `game`, and one that holds a \
                    `Lockstep` calls `lockstep::declare`";
        for name in OF_THE_PROTOCOL {
            refuse(name, "this model does not run Waylay's lockstep", hint)?;
        }
    }

    let lobby = &config.lobby;
    let playing = lobby.players | PeerSet::from_iter(lobby.relay);
    if playing.len() == 1 {
        let hint = "add a second player or a relay server, or take it out";
        if config.rollback > 0 {
            refuse("rollback", "a lone player has no input to guess", hint)?;
        }
        if config.input_delay.is_adaptive() {
            let hint = "give a number of ticks";
            refuse("input_delay", "a lone player has no round trip to adapt to", hint)?;
        }
        if !config.rejoin {
            refuse("rejoin", "a lone player cannot be dropped", hint)?;
        }
    }
    if lobby.roster.count() == 1 {
        refuse("redundancy", "a lone peer sends no packets", "add a peer, or take it out")?;
    }

    let observers = written("observers").map_or(Ok(&[][..]), Value::items)?;
    let peers = scenario.field("peers").map_or(Ok(&[][..]), Value::items)?;
    for (place, observer) in observers.iter().enumerate() {
        let name = *observer.spanned_name();
        let is_it = |other: &Value| *other.spanned_name() == name;
        let why = if observers[..place].iter().any(is_it) {
            "is an observer already"
        } else if !peers.iter().any(is_it) {
            "is a relay server, which never plays"
        } else {
            continue;
        };
        let problem = Problem::at(observer.span, format!("{name:?} {why}"));
        loader.refuse(problem.hint("take it out of `observers`"))?;
    }
    Ok(())
}
