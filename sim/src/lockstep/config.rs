//! The lockstep's settings, which all peers agree on before play.

use serde::Deserialize;

use crate::kernel::{PeerId, PeerSet, Roster, Tick, Time};
use crate::value::{Fields, Problem, Spanned, Value};

/// The longest input delay, in ticks.
const MAX_INPUT_DELAY: u32 = 1000;

/// The longest prediction window, in ticks.
const MAX_ROLLBACK: u32 = 128;

const MIN_TIMEOUT: Time = Time::from_millis(100);

/// Who is in a game, and how fast it ticks.
#[derive(Clone, Debug)]
pub struct Lobby {
    /// Every peer: players, observers and the relay.
    pub roster: Roster,
    /// The peers that give input, whenever they join.
    pub players: PeerSet,
    /// The peers that are not there at the start.
    pub late: PeerSet,
    /// The peer that all traffic passes through, and that decides who is gone.
    pub relay: Option<PeerId>,
    /// Ticks a second.
    pub tick_rate: u32,
}

impl Lobby {
    /// Refuses a peer that gives no input.
    pub fn require_player(&self, peer: PeerId) -> Result<(), Problem> {
        if self.players.contains(peer) {
            return Ok(());
        }
        Err(Problem::new(format!("{:?} does not play", self.roster.name(peer)))
            .hint("an observer or a relay server cannot act"))
    }
}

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

/// The `lockstep` section of a scenario.
#[derive(Clone, Debug)]
pub struct Config {
    /// Who is in the game.
    pub lobby: Lobby,
    /// Default: 4 ticks.
    pub input_delay: InputDelay,
    /// How many ticks a peer may step on predicted inputs. Default: 0, which is plain lockstep.
    pub rollback: u32,
    /// The ticks between the states that a log keeps. Default: it keeps none.
    pub log_states_every: Option<u32>,
    /// How long a peer may be out of contact before it is taken to be gone. Default: 2 s.
    pub timeout: Time,
    /// Every packet repeats all unacknowledged input, up to this many bytes. Default: 512.
    pub redundancy: u16,
    /// The ticks between checksums. Default: the game's own [`HASH_EVERY`](super::Game::HASH_EVERY).
    pub hash_every: Option<u32>,
    /// Whether a player who finds that it was dropped asks to come back. Default: true.
    pub rejoin: bool,
}

#[derive(Deserialize)]
enum Adaptive {
    Adaptive { min: Option<u32>, max: Option<u32> },
}

impl Config {
    /// Reads the `lockstep` section. Its observers are taken out of the lobby's players.
    pub fn load(section: &Value, mut lobby: Lobby) -> Result<Config, Problem> {
        let mut fields = Fields::of_section(section)?;
        let input_delay =
            fields.value("input_delay").map_or(Ok(InputDelay { min: 4, max: 4 }), input_delay)?;
        let timeout: Spanned<Time> =
            fields.optional("timeout")?.unwrap_or(Time::from_secs(2).into());
        if *timeout < MIN_TIMEOUT {
            return Err(Problem::at(timeout.span, format!("a timeout is at least {MIN_TIMEOUT}")));
        }
        let rollback: Spanned<u32> = fields.optional("rollback")?.unwrap_or_default();
        if *rollback > MAX_ROLLBACK {
            return Err(Problem::at(
                rollback.span,
                format!("a prediction window is at most {MAX_ROLLBACK} ticks"),
            ));
        }
        let observers: Spanned<Vec<Spanned<String>>> =
            fields.optional("observers")?.unwrap_or_default();
        lobby.players = lobby.players - lobby.roster.find_all(&observers)?;
        if (lobby.players - lobby.late).is_empty() {
            return Err(Problem::at(observers.span, "no player is there at the start")
                .hint("one peer must neither observe nor join late"));
        }
        let config = Config {
            lobby,
            input_delay,
            rollback: *rollback,
            log_states_every: interval(&mut fields, "log_states_every")?,
            timeout: *timeout,
            redundancy: fields.optional("redundancy")?.unwrap_or(512),
            hash_every: interval(&mut fields, "hash_every")?,
            rejoin: fields.optional("rejoin")?.unwrap_or(true),
        };
        fields.finish().map(|()| config)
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

fn interval(fields: &mut Fields<'_>, name: &'static str) -> Result<Option<u32>, Problem> {
    match fields.optional::<Spanned<u32>>(name)? {
        Some(zero) if *zero == 0 => Err(Problem::at(zero.span, "an interval is at least 1 tick")),
        ticks => Ok(ticks.map(|ticks| *ticks)),
    }
}

fn input_delay(written: &Value) -> Result<InputDelay, Problem> {
    let delay = if written.name().is_empty() {
        let ticks = written.read().map_err(|problem| {
            problem.hint("give a number of ticks, or Adaptive(min: 1, max: 30)")
        })?;
        InputDelay { min: ticks, max: ticks }
    } else {
        let Adaptive::Adaptive { min, max } = written.read()?;
        InputDelay { min: min.unwrap_or(1), max: max.unwrap_or(60) }
    };
    if delay.min > delay.max {
        Err(Problem::at(written.span, "the least input delay is more than the most"))
    } else if delay.max > MAX_INPUT_DELAY {
        Err(Problem::at(written.span, format!("an input delay is at most {MAX_INPUT_DELAY} ticks")))
    } else {
        Ok(delay)
    }
}
