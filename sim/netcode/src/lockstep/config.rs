//! The lockstep's settings, which all peers agree on before play.

use std::ops::Deref;
use std::sync::Arc;

use serde::Deserialize;
use waylay_core::kernel::{Lobby, PeerSet, Tick, Time};
use waylay_core::value::{Fields, Kind, Loader, Problem, Value};

use super::RecordedMatch;

/// The longest input delay, in ticks.
pub const MAX_INPUT_DELAY: u32 = 1000;

/// The longest prediction window, in ticks.
const MAX_ROLLBACK: u32 = 128;

const MIN_TIMEOUT: Time = Time::from_millis(100);

/// How many ticks after it is given an input takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputDelay {
    /// The least. A fixed delay has the same least and most.
    pub min: u32,
    /// The most. In between, each player follows the round trips that it measures.
    pub max: u32,
}

impl InputDelay {
    pub(super) fn is_adaptive(self) -> bool {
        self.min < self.max
    }
}

/// The `lockstep` section of a scenario: a [`ConfigSpec`] that has been found valid.
///
/// Its fields are read as the spec's are, and cannot be changed.
#[derive(Clone, Debug)]
pub struct Config(ConfigSpec);

/// The fields of a [`Config`].
#[derive(Clone, Debug)]
pub struct ConfigSpec {
    /// Who is in the game.
    pub lobby: Lobby,
    /// Default: 4 ticks.
    pub input_delay: InputDelay,
    /// How many ticks a peer may step on predicted inputs. Default: 0, which is plain lockstep.
    pub rollback: u32,
    /// How long a peer may be out of contact before it is taken to be gone. Default: 2 s.
    pub timeout: Time,
    /// Every packet repeats all unacknowledged input, up to this many bytes. Default: 512.
    pub redundancy: u16,
    /// The ticks between checksums. Default: the game's own [`HASH_EVERY`](super::Game::HASH_EVERY).
    pub hash_every: Option<u32>,
    /// Whether a player who finds that it was dropped asks to come back. Default: true.
    pub rejoin: bool,
    /// A match to play again, in place of all that the players are given. Default: none.
    pub recorded: Option<Arc<RecordedMatch>>,
}

#[derive(Deserialize)]
enum Adaptive {
    Adaptive { min: Option<u32>, max: Option<u32> },
}

impl ConfigSpec {
    /// The default settings for `lobby`.
    pub fn new(lobby: Lobby) -> ConfigSpec {
        ConfigSpec {
            lobby,
            input_delay: InputDelay { min: 4, max: 4 },
            rollback: 0,
            timeout: Time::from_secs(2),
            redundancy: 512,
            hash_every: None,
            rejoin: true,
            recorded: None,
        }
    }

    /// Refuses the settings of `section` that could have no effect with so few peers.
    fn refuse_unused(&self, section: &Value, loader: &Loader<'_>) -> Result<(), Problem> {
        let refuse = |name: &str, why: &str, hint: &str| {
            let written = section.field(name).filter(|value| value.kind != Kind::None);
            let Some(value) = written else { return Ok(()) };
            loader.refuse(
                Problem::at(value.span, format!("`{name}` has no effect: {why}")).hint(hint),
            )
        };
        let lobby = &self.lobby;
        let playing = lobby.players | PeerSet::from_iter(lobby.relay);
        if playing.len() == 1 {
            let hint = "add a second player or a relay server, or take it out";
            if self.rollback > 0 {
                refuse("rollback", "a lone player has no input to guess", hint)?;
            }
            if self.input_delay.is_adaptive() {
                let hint = "give a number of ticks";
                refuse("input_delay", "a lone player has no round trip to adapt to", hint)?;
            }
            if !self.rejoin {
                refuse("rejoin", "a lone player cannot be dropped", hint)?;
            }
        }
        if lobby.roster.count() == 1 {
            refuse("redundancy", "a lone peer sends no packets", "add a peer, or take it out")?;
        }
        Ok(())
    }

    /// The first setting that is out of range, and what is wrong with it.
    fn fault(&self) -> Option<(&'static str, String)> {
        Some(if self.input_delay.min > self.input_delay.max {
            ("input_delay", "the least input delay is more than the most".to_owned())
        } else if self.input_delay.max > MAX_INPUT_DELAY {
            ("input_delay", format!("an input delay is at most {MAX_INPUT_DELAY} ticks"))
        } else if self.timeout < MIN_TIMEOUT {
            ("timeout", format!("a timeout is at least {MIN_TIMEOUT}"))
        } else if self.rollback > MAX_ROLLBACK {
            ("rollback", format!("a prediction window is at most {MAX_ROLLBACK} ticks"))
        } else if self.hash_every == Some(0) {
            ("hash_every", "an interval is at least 1 tick".to_owned())
        } else {
            return None;
        })
    }
}

impl Deref for Config {
    type Target = ConfigSpec;

    #[inline]
    fn deref(&self) -> &ConfigSpec {
        &self.0
    }
}

impl Config {
    /// Refuses a setting that is out of range.
    pub fn new(spec: ConfigSpec) -> Result<Config, Problem> {
        spec.fault().map_or(Ok(Config(spec)), |(_, message)| Err(Problem::new(message)))
    }

    /// A copy of its fields, to make other settings from.
    pub fn spec(&self) -> ConfigSpec {
        self.0.clone()
    }

    /// Reads a scenario's `lockstep` section.
    pub fn load(section: &Value, lobby: Lobby, loader: &Loader<'_>) -> Result<Config, Problem> {
        let mut fields = Fields::of_section(section)?;
        // The first is in the lobby already, and the second is the log's.
        fields.value("observers");
        fields.value("log_states_every");
        let usual = ConfigSpec::new(lobby);
        let spec = ConfigSpec {
            input_delay: fields.value("input_delay").map_or(Ok(usual.input_delay), input_delay)?,
            timeout: fields.optional("timeout")?.unwrap_or(usual.timeout),
            rollback: fields.optional("rollback")?.unwrap_or(usual.rollback),
            redundancy: fields.optional("redundancy")?.unwrap_or(usual.redundancy),
            hash_every: fields.optional("hash_every")?,
            rejoin: fields.optional("rejoin")?.unwrap_or(usual.rejoin),
            ..usual
        };
        if let Some((name, message)) = spec.fault() {
            return Err(Problem::at(section.field(name).unwrap_or(section).span, message));
        }
        fields.finish()?;
        spec.refuse_unused(section, loader).map(|()| Config(spec))
    }

    /// How many of a player's first ticks have no input from it, by a rule that everyone knows.
    /// An adaptive delay starts at 100 ms.
    pub(super) fn first_delay(&self) -> u32 {
        Tick::at(Time::from_millis(100), self.lobby.tick_rate)
            .0
            .clamp(self.input_delay.min, self.input_delay.max)
    }

    /// The time between ticks, rounded up.
    pub(super) fn period(&self) -> Time {
        Time::from_micros(1_000_000u32.div_ceil(self.lobby.tick_rate).into())
    }
}

fn input_delay(written: &Value) -> Result<InputDelay, Problem> {
    if written.name().is_empty() {
        let ticks = written.read().map_err(|problem| {
            problem.hint("give a number of ticks, or Adaptive(min: 1, max: 30)")
        })?;
        return Ok(InputDelay { min: ticks, max: ticks });
    }
    let Adaptive::Adaptive { min, max } = written.read()?;
    Ok(InputDelay { min: min.unwrap_or(1), max: max.unwrap_or(60) })
}
