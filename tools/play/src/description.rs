//! A match as a shipped game describes it: the part of a scenario that holds on a real network too.

use std::io::Write;
use std::sync::Arc;

use serde::Serialize;
use waylay_core::checks::Vocabulary;
use waylay_core::kernel::{
    CHECKSUM_METHOD, Failure, Identity, Lane, Lobby, LobbySpec, Node, PeerId, PeerSet, Roster,
};
use waylay_core::value::{Field, Kind, Loader, MemoryFiles, Problem, Sources, Spanned, Value};
use waylay_log::Header;
use waylay_netcode::lockstep::{self, Config, Game, GamePeer, Lockstep, Replica};

use crate::{Blueprint, Builder, Error, TickRecorder};

/// Who plays, and by what settings. Every peer must describe the same one, or is told what differs.
///
/// The settings and their defaults are those of a scenario, and a log holds them as one. So the
/// `waylay` command of the same game can replay that log, and run its match again.
#[derive(Clone, Debug)]
#[must_use]
pub struct Match {
    peers: Vec<String>,
    observers: Vec<String>,
    late: Vec<String>,
    relay: Option<String>,
    tick_rate: u32,
    lockstep: Vec<Field>,
    game: Value,
    files: Vec<(String, Arc<String>)>,
    /// The first setting that could not be written down.
    problem: Option<Problem>,
}

fn record(name: &'static str, fields: impl IntoIterator<Item = Field>) -> Value {
    Kind::Record(name.into(), fields.into_iter().collect()).into()
}

fn text(text: &str) -> Value {
    Kind::Text(text.to_owned()).into()
}

fn texts(texts: &[String]) -> Value {
    Kind::List(texts.iter().map(|it| text(it)).collect()).into()
}

impl Match {
    /// A match of these peers, at 60 ticks a second.
    pub fn new(peers: impl IntoIterator<Item = impl Into<String>>) -> Match {
        let peers = peers.into_iter().map(Into::into).collect();
        let (observers, late, relay, lockstep, game, files, problem) = Default::default();
        Match { peers, observers, late, relay, tick_rate: 60, lockstep, game, files, problem }
    }

    /// Sets the ticks a second.
    pub fn tick_rate(self, tick_rate: u32) -> Match {
        Match { tick_rate, ..self }
    }

    /// Sets the ticks from giving an input to its effect. Default: 4.
    pub fn input_delay(self, ticks: u32) -> Match {
        self.lockstep("input_delay", ticks)
    }

    /// Has each player find its own input delay, from the round trips that it measures.
    pub fn adaptive_delay(self, min: u32, max: u32) -> Match {
        #[derive(Serialize)]
        enum Delay {
            Adaptive { min: u32, max: u32 },
        }
        self.lockstep("input_delay", Delay::Adaptive { min, max })
    }

    /// Sets how many ticks a peer may step on predicted inputs. Default: 0.
    pub fn rollback(self, ticks: u32) -> Match {
        self.lockstep("rollback", ticks)
    }

    /// Sets any other field of a scenario's `lockstep` section, as in `.lockstep("timeout", "5s")`.
    pub fn lockstep(mut self, setting: &'static str, value: impl Serialize) -> Match {
        let value = self.tree_of(value);
        self.lockstep.retain(|field| *field.name != setting);
        self.lockstep.push(Field::new(setting, value));
        self
    }

    /// Sets what a scenario's `game` section would hold, for [`Game::setup`] to read.
    pub fn game(mut self, section: impl Serialize) -> Match {
        self.game = self.tree_of(section);
        self
    }

    /// Adds a data file that the `game` section names.
    pub fn file(mut self, name: &str, text: impl Into<String>) -> Match {
        self.files.push((name.to_owned(), Arc::new(text.into())));
        self
    }

    /// Has all traffic pass through this peer, which is how players behind NAT meet. One that is
    /// not among the peers is a server of its own, and does not play.
    pub fn relay(self, peer: &str) -> Match {
        Match { relay: Some(peer.to_owned()), ..self }
    }

    /// Has this peer watch, and give no input.
    pub fn observer(mut self, peer: &str) -> Match {
        self.observers.push(peer.to_owned());
        self
    }

    /// Has the match start without this peer, who may join at any time.
    pub fn late(mut self, peer: &str) -> Match {
        self.late.push(peer.to_owned());
        self
    }

    /// A session of `G` in lockstep, as the peer called `me`.
    pub fn session<G: Game>(&self, me: &str) -> Result<Builder<GamePeer<G>>, Error> {
        let (setup, config, lanes) = self.load::<G>()?;
        let (same_setup, same_config) = (setup.clone(), config.clone());
        let node = move |it: &Identity| GamePeer {
            lockstep: Lockstep::new(setup.clone(), config.clone(), it),
        };
        let mut blueprint = self.blueprint((G::NAME, G::RULES, lanes), node)?;
        blueprint.rebuilder = Box::new(move |seed| {
            Some(Box::new(Replica::<G>::new(same_setup.clone(), same_config.clone(), seed)))
        });
        Builder::new(blueprint, me)
    }

    /// A session of any node, such as a list of parts. `name` and `rules` are those of the `Model`
    /// that is to replay its log, and `node` makes it as that model does.
    pub fn session_of<N: Node>(
        &self,
        me: &str,
        (name, rules): (&str, u32),
        node: impl Fn(&Identity) -> N + Send + 'static,
    ) -> Result<Builder<N>, Error> {
        let lanes = (0..Lane::COUNT).map(|lane| format!("lane {lane}")).collect();
        Builder::new(self.blueprint((name, rules, lanes), node)?, me)
    }

    /// Records a match of `G` that runs on other netcode, as the peer called `me` sees it.
    pub fn recorder<G: Game>(
        &self,
        me: &str,
        seed: u64,
        log: impl Write + Send + 'static,
    ) -> Result<TickRecorder<G>, Error> {
        let (setup, config, lanes) = self.load::<G>()?;
        let me = config.lobby.roster.find(&Spanned::<&str>::from(me))?;
        let header = self.header(&config.lobby, (G::NAME, G::RULES, &lanes), seed);
        TickRecorder::new(header, (&*setup, &config), me, Box::new(log))
    }

    /// The lockstep's settings, with the lobby, for a `LockstepPart` in a list of parts.
    pub fn config(&self) -> Result<Config, Error> {
        let (files, sources) = (MemoryFiles::default(), Sources::default());
        Ok(Config::load(&self.lockstep_section(), self.lobby()?, &Loader::new(&files, &sources))?)
    }

    fn tree_of(&mut self, value: impl Serialize) -> Value {
        Value::of(&value).unwrap_or_else(|problem| {
            self.problem.get_or_insert(problem);
            Value::default()
        })
    }

    fn lobby(&self) -> Result<Lobby, Problem> {
        self.problem.clone().map_or(Ok(()), Err)?;
        let server = self.relay.iter().filter(|relay| !self.peers.contains(relay));
        let roster = Roster::new(self.peers.iter().chain(server).cloned())?;
        let find = |name: &String| roster.find(&Spanned::from(name));
        let set = |names: &[String]| names.iter().map(find).collect::<Result<PeerSet, _>>();
        let (players, late) = (set(&self.peers)? - set(&self.observers)?, set(&self.late)?);
        let relay: Option<PeerId> = self.relay.as_ref().map(find).transpose()?;
        Lobby::new(LobbySpec { roster, players, late, relay, tick_rate: self.tick_rate })
    }

    fn lockstep_section(&self) -> Value {
        let observers =
            (!self.observers.is_empty()).then(|| Field::new("observers", texts(&self.observers)));
        record("", self.lockstep.iter().cloned().chain(observers))
    }

    /// The game's setup, its lockstep's settings, and the names of its lanes.
    fn load<G: Game>(&self) -> Result<Loaded<G>, Error> {
        let files =
            MemoryFiles::from_iter(self.files.iter().map(|(name, text)| (name, text.as_bytes())));
        let (config, sources) = (self.config()?, Sources::default());
        let setup = G::setup(&self.game, &config.lobby, &mut Loader::new(&files, &sources))?;
        let mut vocabulary = Vocabulary::default();
        lockstep::declare::<G>(&setup, &config, &mut vocabulary);
        Ok((Arc::new(setup), Arc::new(config), vocabulary.lanes))
    }

    fn blueprint<N: Node>(
        &self,
        (name, rules, lanes): (&str, u32, Vec<String>),
        node: impl Fn(&Identity) -> N + Send + 'static,
    ) -> Result<Blueprint<N>, Error> {
        let (lobby, described, name) =
            (self.config()?.lobby.clone(), self.clone(), name.to_owned());
        Ok(Blueprint {
            lockstep: self.lockstep_section(),
            game: self.game.clone(),
            lobby: lobby.clone(),
            header: Box::new(move |seed| described.header(&lobby, (&name, rules, &lanes), seed)),
            node: Box::new(node),
            act: |_, _, _| Err(Failure::new("only a scenario has actions")),
            rebuilder: Box::new(|_| None),
        })
    }

    fn header(
        &self,
        lobby: &Lobby,
        (model, rules, lanes): (&str, u32, &[String]),
        seed: u64,
    ) -> Header {
        let name = format!("A match of {model}");
        let call = |verb: &'static str, arguments| Value::from(Kind::Tuple(verb.into(), arguments));
        let join = |peer: &String| call("At", vec![text("0s"), call("Join", vec![text(peer)])]);
        let fields = [
            ("name", text(&name)),
            ("seed", Kind::Int(seed.into()).into()),
            ("peers", texts(&self.peers)),
            ("tick_rate", Kind::Int(self.tick_rate.into()).into()),
            (
                "network",
                record("", self.relay.iter().map(|relay| Field::new("relay", text(relay)))),
            ),
            ("lockstep", self.lockstep_section()),
            ("game", self.game.clone()),
            ("script", Kind::List(self.late.iter().map(join).collect()).into()),
        ];
        let scenario = record("Scenario", fields.map(|(name, value)| Field::new(name, value)));
        Header {
            engine: env!("CARGO_PKG_VERSION").to_owned(),
            model: model.to_owned(),
            rules,
            name,
            seed,
            peers: lobby.roster.names().iter().map(str::to_owned).collect(),
            lanes: lanes.to_vec(),
            scenario: format!("{scenario:#}"),
            files: self.files.clone(),
            checksum_method: CHECKSUM_METHOD.to_owned(),
            ..Header::default()
        }
    }
}

type Loaded<G> = (Arc<<G as Game>::Setup>, Arc<Config>, Vec<String>);
