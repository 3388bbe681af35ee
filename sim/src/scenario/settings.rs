//! The settings that every scenario has, whatever its model.

use std::sync::Arc;

use super::Script;
use crate::kernel::{PeerSet, Roster, Tick, Time};
use crate::lockstep::{Config, Lobby, LobbySpec};
use crate::net::{LinkChanges, Network};
use crate::value::{Fields, Kind, Loader, Problem, Spanned, Value};

/// The newest version of the scenario format.
const FORMAT: u32 = 2;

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
    /// The lockstep's settings, and in its `lobby` the peers and the tick rate.
    pub lockstep: Arc<Config>,
}

/// The sections that need a model to be read.
pub struct Sections<'a> {
    /// The model's own. It is `()` if left out.
    pub game: Value,
    /// The script's steps.
    pub script: &'a [Value],
    /// The file of recorded inputs.
    pub inputs: Option<Spanned<String>>,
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
            inputs: fields.optional("inputs")?,
            expect: fields.list("expect")?,
        };
        let name = fields.optional("name")?.unwrap_or_else(|| "Unnamed".to_owned());
        let seed = fields.optional("seed")?.unwrap_or(0);
        let duration = fields.optional("duration")?.unwrap_or(Spanned::from(Time::from_secs(10)));
        let max_events = fields.optional("max_events")?.unwrap_or(2_000_000_000);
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
        let late = Script::<()>::late_joiners(sections.script, &roster)?;
        let lobby = Lobby::new(LobbySpec {
            roster,
            players: PeerSet::all(players.count()),
            late,
            relay: network.relay,
            tick_rate: *tick_rate,
        })
        .map_err(|problem| problem.or_at(tree.span))?;
        let lockstep = Arc::new(Config::load(&lockstep, lobby)?);
        Ok((Settings { name, seed, duration: *duration, max_events, network, lockstep }, sections))
    }

    /// Who is in the game, and how fast it ticks.
    pub fn lobby(&self) -> &Lobby {
        &self.lockstep.lobby
    }

    /// The peers' names.
    pub fn roster(&self) -> &Roster {
        &self.lockstep.lobby.roster
    }
}

/// Says where a field that is unknown at the top of `tree` belongs, if some section takes it.
fn point_to_section(problem: Problem, tree: &Value, loader: &mut Loader<'_>) -> Problem {
    let mut fields = tree.as_fields().unwrap_or_default().iter();
    let stray = fields.find(|field| problem.choices().iter().all(|known| *known != *field.name));
    let (Some(stray), Ok(roster)) = (stray, Roster::new(["anyone"])) else { return problem };
    let alone = Value::from(Kind::Record("".into(), vec![stray.clone()]));
    let (players, late) = (roster.all(), PeerSet::EMPTY);
    let Ok(lobby) = Lobby::new(LobbySpec { roster, players, late, relay: None, tick_rate: 1 })
    else {
        return problem;
    };
    let section = if Network::load(&alone, &lobby.roster, loader).is_ok() {
        "network"
    } else if Config::load(&alone, lobby).is_ok() {
        "lockstep"
    } else {
        return problem;
    };
    problem.hint(format!("it belongs in `{section}`, as {section}.{}", stray.name))
}
