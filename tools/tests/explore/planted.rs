//! A small game on the real lockstep, with a choice of bugs in the protocol code around it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay::kernel::LobbySpec;
use waylay::lockstep::{self, Config};
use waylay::prelude::*;
use waylay::run::GamePeer;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub enum Bug {
    #[default]
    Sound,
    /// The first peer takes itself for a quorum, while the others count a majority.
    SplitBrain,
    /// After a second without packets, the socket is closed for good.
    GivesUp,
    /// The state that is sent to a peer that rejoins leaves out what has been paid.
    ForgetfulTransfer,
    /// A payment is sent again if the link went quiet just after it, though it may have arrived.
    BlindRetry,
    /// A peer that restarts numbers its payments from the beginning again.
    ReusedNumbers,
    /// Packets are taken for stale by the wall clock, which can go back.
    TrustsTheWallClock,
}

/// Payments, each of which must be made once.
#[derive(Serialize, Deserialize)]
pub struct Purse {
    gold: u32,
    paid: BTreeSet<(PeerId, u32)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Setup {
    bug: Bug,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Payment {
    number: u32,
    gold: u32,
}

#[derive(Serialize, Deserialize)]
pub enum Action {
    Pay(u32),
}

impl Game for Purse {
    const NAME: &'static str = "purse";

    type Setup = Setup;
    type Command = Payment;
    type Event = ();

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<Setup, Problem> {
        section.read()
    }

    fn new(_: &Setup, _: &Lobby, _: u64) -> Purse {
        Purse { gold: 0, paid: BTreeSet::new() }
    }

    fn step(&mut self, step: &mut Step<'_, Purse>) {
        for (player, Payment { number, gold }) in step.commands {
            self.gold += gold;
            step.require(
                self.paid.insert((*player, *number)),
                "purse.paid_once",
                "a number came twice",
            );
        }
    }

    fn load(setup: &Setup, mut saved: &[u8]) -> Result<Purse, Failure> {
        let purse: Purse = waylay::kernel::wire::take(&mut saved)?;
        Ok(if setup.bug == Bug::ForgetfulTransfer { Purse { gold: 0, ..purse } } else { purse })
    }

    fn random_action(_: &Setup, _: PeerId, luck: &mut Stream) -> Option<Value> {
        Value::of(&Action::Pay(1 + luck.below(500))).ok()
    }
}

pub struct Planted(GameModel<Purse>);

pub struct Peer {
    sound: GamePeer<Purse>,
    bug: Bug,
    next_number: u32,
    last_payment: Option<(Time, Payment)>,
    /// On the steady clock, and on the wall clock.
    last_heard: (Time, Time),
}

impl Model for Planted {
    const NAME: &'static str = "planted";

    type Node = Peer;
    type Action = Action;

    fn load(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Planted, Problem> {
        GameModel::load(section, settings, loader).map(Planted)
    }

    fn node(&self, identity: &Identity) -> Peer {
        let (bug, mut config) = (self.0.setup.bug, self.0.config.spec());
        if bug == Bug::SplitBrain && identity.me == PeerId(0) {
            let relay = Some(identity.me);
            config.lobby = Lobby::new(LobbySpec { relay, ..config.lobby.spec() }).unwrap();
        }
        let config = Config::new(config).unwrap();
        let model = GameModel { setup: self.0.setup.clone(), config: Arc::new(config) };
        Peer {
            sound: model.node(identity),
            bug,
            next_number: if bug == Bug::ReusedNumbers {
                0
            } else {
                1000 * u32::from(identity.life)
            },
            last_payment: None,
            last_heard: (Time::ZERO, Time::ZERO),
        }
    }

    fn action(&self, _: PeerId, action: &Value) -> Result<Action, Problem> {
        action.read()
    }

    fn act(
        &self,
        peer: &mut Peer,
        &Action::Pay(gold): &Action,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let payment = Payment { number: peer.next_number, gold };
        peer.next_number += 1;
        peer.last_payment = Some((cx.uptime(), payment.clone()));
        peer.sound.lockstep.submit(&payment, cx)
    }

    fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value> {
        self.0.random_action(player, luck)
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        self.0.declare(vocabulary);
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<Peer>>> {
        lockstep::checks(&self.0.config)
    }
}

impl Node for Peer {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.sound.start(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        let (heard, heard_by_the_wall) = self.last_heard;
        let silence = cx.uptime() - heard;
        match self.bug {
            Bug::GivesUp if silence > Time::from_secs(1) => return Ok(()),
            Bug::TrustsTheWallClock if cx.now() < heard_by_the_wall => return Ok(()),
            Bug::BlindRetry if silence > Time::from_millis(300) => {
                if let Some((_, payment)) =
                    self.last_payment.take().filter(|(sent, _)| *sent >= heard)
                {
                    self.sound.lockstep.submit(&payment, cx)?;
                }
            }
            _ => {}
        }
        self.last_heard = (cx.uptime(), cx.now());
        self.sound.receive(packet, cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.sound.wake(cx)
    }

    fn leave(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.sound.leave(cx)
    }
}
