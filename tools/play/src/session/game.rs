//! What a session has besides, when its node is a [`Game`] in lockstep.

use waylay_core::kernel::{Failure, Time};
use waylay_core::value::Problem;
use waylay_log::{Record, Sink, Start, Writer};
use waylay_netcode::lockstep::{Game, GamePeer, LANE, LocalInput, Lockstep, MAX_INPUT_DELAY};

use super::Session;
use crate::{Error, Transport, Udp};

/// A session of the game `G`, as [`Match::session`](crate::Match::session) makes it.
pub type GameSession<G, T = Udp> = Session<GamePeer<G>, T>;

impl<G: Game, T: Transport> Session<GamePeer<G>, T> {
    /// Gives a command or, in a game of held buttons, says what is held now. Before this peer has
    /// started, it is dropped.
    pub fn input(&mut self, command: &G::Command) -> Result<(), Error> {
        self.blueprint.lobby.require_player(self.me)?;
        self.input_on(LANE, &LocalInput::Command(command))
    }

    /// Changes this player's input delay, once it has started. The others keep theirs.
    pub fn set_input_delay(&mut self, ticks: u32) -> Result<(), Error> {
        if ticks > MAX_INPUT_DELAY {
            return Err(
                Problem::new(format!("an input delay is at most {MAX_INPUT_DELAY} ticks")).into()
            );
        }
        self.input_on(LANE, &LocalInput::<()>::InputDelay(ticks))
    }

    /// The state to draw, which is predicted under rollback. There is none until this peer has started.
    pub fn shown(&self) -> Option<&G> {
        self.lockstep()?.shown()
    }

    /// The confirmed state, which is the same on every peer and never goes back.
    pub fn state(&self) -> Option<&G> {
        self.lockstep()?.state()
    }

    /// The lockstep, which has the tick and the players.
    pub fn lockstep(&self) -> Option<&Lockstep<G>> {
        self.node().map(|node| &node.lockstep)
    }

    /// The time that this peer has spent in stalls, waiting for the peer of this name.
    pub fn stalled_for(&self, peer: &str) -> Time {
        let stalled = self.lockstep().zip(self.roster().get(peer));
        stalled.map_or(Time::ZERO, |(lockstep, peer)| lockstep.stalled_for(peer))
    }

    /// The match as it stands, for [`Builder::resume`](crate::Builder::resume). It is a short log.
    pub fn save(&self) -> Result<Vec<u8>, Error> {
        let not_started = || Error::Failed(Failure::new("this peer has not started"));
        let (driver, at) = (self.driver.as_ref().ok_or_else(not_started)?, self.moment());
        let mut log = Writer::new(Vec::new());
        log.record(&Record::Header(Box::new((self.blueprint.header)(driver.identity().seed))));
        log.record(&Record::Started(at, Start::default()));
        log.record(&Record::Restored(at, driver.node().lockstep.save().map_err(Error::Failed)?));
        log.record(&Record::End(Box::new(driver.observed().outcome(at.time))));
        Ok(log.finish()?)
    }
}
