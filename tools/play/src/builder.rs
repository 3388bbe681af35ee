//! What one peer brings to a match: its key, its log, its seed or its save, and its socket.

use std::io::{Read, Write};

use waylay_core::kernel::{Failure, Identity, Lobby as Roles, Node, PeerId, PeerSet, Tick};
use waylay_core::parts::Rebuilder;
use waylay_core::value::{Loader, MemoryFiles, Problem, Sources, Spanned, Value};
use waylay_log::{Act, Header, Reader, Start, last_state};
use waylay_netcode::channel::MAX_MESSAGE_BYTES;
use waylay_netcode::lockstep::Config;

use crate::endpoint::{Endpoint, MAX_BODY};
use crate::lobby::{Lobby, Save};
use crate::log_file::LogFile;
use crate::terms::Terms;
use crate::{Error, Key, Session, Transport};

/// All that is the same on every peer, from a [`Match`](crate::Match) or from a scenario.
pub struct Blueprint<N> {
    /// Who is in the match.
    pub lobby: Roles,
    /// The scenario's `lockstep` section.
    pub lockstep: Value,
    /// Its `game` section.
    pub game: Value,
    /// The header of the log of a match on a seed.
    pub header: Box<dyn Fn(u64) -> Header + Send>,
    /// Makes the node.
    pub node: Box<dyn Fn(&Identity) -> N + Send>,
    /// Has it do a script's action.
    pub act: Act<N>,
    /// The strict state before the first tick on a seed, if there is one.
    pub rebuilder: Box<dyn Fn(u64) -> Option<Box<dyn Rebuilder>> + Send>,
}

/// A session that has yet to start. [`Match::session`](crate::Match::session) makes one.
#[must_use]
pub struct Builder<N> {
    blueprint: Blueprint<N>,
    me: PeerId,
    key: Option<Key>,
    seed: Option<u64>,
    save: Option<Save>,
    log: Option<Box<dyn Write + Send>>,
    last_tick: Option<Tick>,
}

impl<N: Node> Builder<N> {
    #[doc(hidden)]
    pub fn new(blueprint: Blueprint<N>, me: &str) -> Result<Builder<N>, Error> {
        let me = blueprint.lobby.roster.find(&Spanned::<&str>::from(me))?;
        Ok(Builder { blueprint, me, key: None, seed: None, save: None, log: None, last_tick: None })
    }

    /// Sets the key. With none, the session starts only on a loopback address.
    pub fn key(self, key: Key) -> Builder<N> {
        Builder { key: Some(key), ..self }
    }

    /// Insists on this seed. Peers that give none take it. Default: the leader draws one.
    pub fn seed(self, seed: u64) -> Builder<N> {
        Builder { seed: Some(seed), ..self }
    }

    /// Records this peer's view of the match as it goes. The key and the addresses are left out.
    pub fn log(self, file: impl Write + Send + 'static) -> Builder<N> {
        Builder { log: Some(Box::new(file)), ..self }
    }

    /// Has the match end after this tick, on every peer that says so. Default: it has no end.
    pub fn last_tick(self, tick: Tick) -> Builder<N> {
        Builder { last_tick: Some(tick), ..self }
    }

    /// Resumes a match from what [`Session::save`] gave, or from the end of its log. It is enough
    /// that one peer does. If several do, the save with the most players is taken, and then the latest.
    pub fn resume(self, save: impl Read) -> Result<Builder<N>, Error> {
        let read = || {
            let log = Reader::new(save)?;
            let (then, now) = (log.header().clone(), (self.blueprint.header)(0));
            if (&then.model, then.rules) != (&now.model, now.rules) {
                return Err(Failure::new(format!("it is of {} rules {}", then.model, then.rules)));
            } else if then.peers != now.peers {
                return Err(Failure::new(format!("its peers are {}", then.peers.join(", "))));
            }
            let game = (self.blueprint.rebuilder)(then.seed);
            let state =
                last_state(log, game.ok_or_else(|| Failure::new("this is not a lockstep game"))?)?;
            if state.bytes.len() > MAX_MESSAGE_BYTES - MAX_BODY {
                return Err(Failure::new("a saved state is at most 64 MiB"));
            }
            Ok(Save { seed: then.seed, state })
        };
        Ok(Builder { save: Some(read().map_err(Error::BadSave)?), ..self })
    }

    /// Starts to look for the other peers, some of whose `addresses` are known. Of any two
    /// neighbours, one must know the other's. With a relay, that is all that a player needs.
    pub fn start<T: Transport>(
        self,
        transport: T,
        addresses: impl IntoIterator<Item = (impl AsRef<str>, T::Address)>,
    ) -> Result<Session<N, T>, Error> {
        let Builder { blueprint, me, key, seed, save, log, last_tick } = self;
        let (roles, roster) = (&blueprint.lobby, &blueprint.lobby.roster);
        let key = key.or(transport.is_loopback().then_some(Key::LOOPBACK)).ok_or(Error::NoKey)?;
        let mut given = vec![None; roster.count()];
        for (name, address) in addresses {
            let name = name.as_ref();
            if given[roster.find(&Spanned::<&str>::from(name))?.index()].replace(address).is_some()
            {
                return Err(Problem::new(format!("{name} is given two addresses")).into());
            }
        }
        let relay = roles.relay.filter(|&relay| relay != me);
        if let Some(relay) = relay.filter(|relay| given[relay.index()].is_none()) {
            return Err(Problem::new(format!(
                "the relay, {}, is given no address",
                roster.name(relay)
            ))
            .into());
        }
        match (&save, seed, last_tick) {
            (Some(save), Some(seed), _) if save.seed != seed => {
                return Err(Error::BadSave(Failure::new(format!(
                    "its seed is {}, and not {seed}",
                    save.seed
                ))));
            }
            (Some(save), _, Some(last)) if save.state.next_tick > last => {
                return Err(Error::BadSave(Failure::new(format!(
                    "it has reached its last tick, {last}"
                ))));
            }
            _ => {}
        }

        let (files, sources) = (MemoryFiles::default(), Sources::default());
        let config = Config::load(
            &blueprint.lockstep,
            roles.clone(),
            &Loader::new(&files, &sources).of_log(),
        );
        let terms =
            Terms::new(&(blueprint.header)(0), roles, config.as_ref().ok(), &blueprint.game);
        let neighbours = relay.map_or(roster.all().without(me), PeerSet::only);
        let endpoint =
            Endpoint::new(transport, (me, roster.clone(), neighbours), given, terms, &key)?;
        let states_every =
            blueprint.lockstep.field("log_states_every").map(Value::read).transpose()?.flatten();
        let start = Start {
            has_pumps: true,
            life: 0,
            max_payload: MAX_BODY as u16,
            last_tick,
            states_every,
        };
        let lobby = Lobby::new(roles.clone(), me, seed, save);
        Ok(Session::new(blueprint, me, (endpoint, lobby), start, LogFile::new(log)))
    }
}
