//! The settings that every scenario has, whatever its model.

use std::sync::Arc;

use waylay_core::checks::Vocabulary;
use waylay_core::kernel::{Lobby, LobbySpec, PeerSet, Roster, Tick, Time};
use waylay_core::value::{Field, Fields, Kind, Loader, Problem, Spanned, Value};

use super::inputs::InputsFile;
use super::lines::late_joiners;
use super::measuring::WrittenMeasuring;
use crate::net::{LinkChanges, Network};

/// The newest version of the scenario format.
const FORMAT: u32 = 2;

/// The fields of the `lockstep` section, to say where one belongs that is written outside it.
const OF_THE_LOCKSTEP: [&str; 8] = [
    "input_delay",
    "rollback",
    "timeout",
    "observers",
    "rejoin",
    "redundancy",
    "hash_every",
    "log_states_every",
];

const MAX_TICKS: u32 = 2_000_000_000;

/// A scenario, but for its game, script and expectations.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Its title.
    pub name: String,
    /// Default: 0.
    pub seed: u64,
    /// How long it runs. Default: 10 s.
    pub duration: Time,
    /// The most deliveries and wake-ups before a run is given up. Default: 2,000,000,000.
    pub max_events: u64,
    /// The links.
    pub network: Network,
    /// The `lockstep` section as it is written, for a model that has a lockstep to read.
    pub lockstep: Value,
    /// How long a peer may be out of contact before it is taken to be gone, if that section says.
    pub timeout: Option<Time>,
    /// The ticks between the states that a log keeps. Default: it keeps none.
    pub log_states_every: Option<u32>,
    lobby: Lobby,
    /// The file of inputs, if they are exact, for the lockstep to take.
    pub(crate) exact_inputs: Option<Arc<InputsFile>>,
    pub(super) measuring: Option<Spanned<WrittenMeasuring>>,
}

/// The sections that need a model to be read.
pub struct Sections<'a> {
    /// The model's own. It is `()` if left out.
    pub game: Value,
    /// The script's steps.
    pub script: &'a [Value],
    /// The file of recorded inputs, unless they are exact.
    pub(super) inputs: Option<InputsFile>,
    /// The expectations.
    pub expect: &'a [Value],
    /// What the `network` section says of every link, to be judged with the script's changes.
    pub(super) network: LinkChanges,
}

impl Settings {
    /// Reads a whole scenario's tree, and hands back the sections that it cannot judge.
    pub fn load<'a>(
        tree: &'a Value,
        loader: &mut Loader<'_>,
    ) -> Result<(Settings, Sections<'a>), Problem> {
        let mut fields = Fields::of(tree)?;
        let format = fields.optional::<Spanned<u32>>("format")?;
        loader.is_of_format_1 = format.is_some_and(|format| *format == 1);
        if let Some(format) = format.filter(|format| **format > FORMAT) {
            let message = format!(
                "this scenario has format version {format}, and this waylay reads up to version {FORMAT}"
            );
            return Err(
                Problem::at(format.span, message).hint("a later release of Waylay is needed")
            );
        }
        let mut section = |name| {
            fields.value(name).cloned().unwrap_or(Value { span: tree.span, ..Value::default() })
        };
        let (network, lockstep, game) = (section("network"), section("lockstep"), section("game"));
        let mut sections = Sections {
            network: LinkChanges::default(),
            game,
            script: fields.list("script")?,
            inputs: None,
            expect: fields.list("expect")?,
        };
        let inputs: Option<Spanned<String>> = fields.optional("inputs")?;
        let name = fields.optional("name")?.unwrap_or_else(|| "Unnamed".to_owned());
        let seed = fields.optional("seed")?.unwrap_or(0);
        let duration = fields.optional("duration")?.unwrap_or(Spanned::from(Time::from_secs(10)));
        let max_events = fields.optional("max_events")?.unwrap_or(2_000_000_000);
        let measuring = fields.optional("motion")?;
        let tick_rate = fields.optional("tick_rate")?.unwrap_or(Spanned::from(60));
        let peers: Option<Spanned<Vec<Spanned<String>>>> = fields.optional("peers")?;
        if let Some(base) = fields.value("extends") {
            return Err(Problem::at(base.span, "only a scenario's file can extend another"));
        }
        fields.finish().map_err(|problem| point_to_section(problem, tree, loader))?;

        Lobby::check_tick_rate(*tick_rate).map_err(|problem| problem.or_at(tick_rate.span))?;
        if *duration == Time::ZERO || Tick::at(*duration, *tick_rate).0 > MAX_TICKS {
            return Err(Problem::at(
                duration.span,
                format!("a run lasts from 1 to {MAX_TICKS} ticks"),
            ));
        }
        let peers = peers.unwrap_or(Spanned { value: Vec::new(), span: tree.span });
        let players =
            Roster::new(peers.iter().cloned()).map_err(|problem| problem.or_at(peers.span))?;
        // A relay that is not listed is a server of its own, which does not play.
        let relay = network
            .field("relay")
            .map(Value::read::<Option<Spanned<String>>>)
            .transpose()?
            .flatten();
        let roster = Roster::new(
            peers.value.into_iter().chain(relay.filter(|relay| players.get(relay).is_none())),
        )?;
        let (network, written) = Network::load_with_changes(&network, &roster, loader)?;
        sections.network = written;
        let late = late_joiners(sections.script, &roster, loader)?;
        let mut session = Fields::of_section(&lockstep)?;
        let observers: Spanned<Vec<_>> = session.optional("observers")?.unwrap_or_default();
        let players = players_of(PeerSet::all(players.count()), &observers, &roster, loader)?;
        let timeout = session.optional("timeout")?;
        let log_states_every: Option<Spanned<u32>> = session.optional("log_states_every")?;
        if let Some(zero) = log_states_every.filter(|ticks| **ticks == 0) {
            return Err(Problem::at(zero.span, "an interval is at least 1 tick"));
        }
        let log_states_every = log_states_every.map(|ticks| *ticks);
        let lobby = Lobby::new(LobbySpec {
            roster,
            players,
            late,
            relay: network.relay,
            tick_rate: *tick_rate,
        })
        .map_err(|problem| problem.or_at(observers.span).or_at(tree.span))?;
        sections.inputs = inputs.map(|name| InputsFile::load(&name, loader)).transpose()?;
        let exact_inputs = sections.inputs.take_if(|file| file.is_exact()).map(Arc::new);
        Ok((
            Settings {
                name,
                seed,
                duration: *duration,
                max_events,
                network,
                lockstep,
                timeout,
                log_states_every,
                lobby,
                exact_inputs,
                measuring,
            },
            sections,
        ))
    }

    /// Refuses what only a lockstep reads, if the model's `vocabulary` shows that it has none.
    /// `observers` and `timeout` guide `explore` too.
    pub(crate) fn check_lockstep_is_used(
        &self,
        vocabulary: &Vocabulary,
        loader: &Loader<'_>,
    ) -> Result<(), Problem> {
        if let Some(file) = self.exact_inputs.as_ref().filter(|file| !file.was_read()) {
            let why = "exact inputs have no effect: this model does not run Waylay's lockstep";
            return Err(
                Problem::at(file.named, why).hint("one that does makes it with `GameModel::new`")
            );
        }
        let written = self.lockstep.as_fields().unwrap_or_default().iter();
        let mut unused = written.filter(|Field { name, value }| {
            value.kind != Kind::None && !["observers", "timeout"].contains(&name.as_ref())
        });
        match unused.next().filter(|_| vocabulary.metrics.get("lockstep.ticks").is_none()) {
            Some(Field { name, value }) => {
                let why =
                    format!("`{name}` has no effect: this model does not run Waylay's lockstep");
                let hint = "take it out; a model's own settings go in `game`, and one that holds a \
                            `Lockstep` calls `lockstep::declare`";
                loader.refuse(Problem::at(value.span, why).hint(hint))
            }
            None => Ok(()),
        }
    }

    /// Who is in the game, and how fast it ticks.
    pub fn lobby(&self) -> &Lobby {
        &self.lobby
    }

    /// Whether the players do only what a file of exact inputs says.
    pub fn has_exact_inputs(&self) -> bool {
        self.exact_inputs.is_some()
    }

    /// The peers' names.
    pub fn roster(&self) -> &Roster {
        &self.lobby.roster
    }
}

/// Those of the `listed` peers that are not `observers`.
fn players_of(
    listed: PeerSet,
    observers: &[Spanned<String>],
    roster: &Roster,
    loader: &Loader<'_>,
) -> Result<PeerSet, Problem> {
    observers.iter().try_fold(listed, |players, name| {
        let observer = roster.find(name)?;
        if !players.contains(observer) {
            let why = match listed.contains(observer) {
                true => "is an observer already",
                false => "is a relay server, which never plays",
            };
            let problem = Problem::at(name.span, format!("{:?} {why}", name.value));
            loader.refuse(problem.hint("take it out of `observers`"))?;
        }
        Ok(players.without(observer))
    })
}

/// Says where a field that is unknown at the top of `tree` belongs, if some section takes it.
fn point_to_section(problem: Problem, tree: &Value, loader: &mut Loader<'_>) -> Problem {
    let mut fields = tree.as_fields().unwrap_or_default().iter();
    let stray = fields.find(|field| problem.choices().iter().all(|known| *known != *field.name));
    let (Some(stray), Ok(roster)) = (stray, Roster::new(["anyone"])) else { return problem };
    let alone = Value::from(Kind::Record("".into(), vec![stray.clone()]));
    let section = if Network::load(&alone, &roster, loader).is_ok() {
        "network"
    } else if OF_THE_LOCKSTEP.contains(&stray.name.as_ref()) {
        "lockstep"
    } else {
        return problem;
    };
    problem.hint(format!("it belongs in `{section}`, as {section}.{}", stray.name))
}
