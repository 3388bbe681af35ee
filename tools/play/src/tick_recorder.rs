//! Recording a match that runs on other netcode.

use std::io::Write;
use std::marker::PhantomData;
use std::time::Instant;

use waylay_core::kernel::{ConfirmedTick, Failure, Inputs, Moment, PeerId, PeerSet, Time};
use waylay_log::{Header, Outcome, Record, Sink, Start};
use waylay_netcode::lockstep::{Config, Game, encode_commands};

use crate::Error;
use crate::log_file::LogFile;

/// Writes the ticks of a game that has its own netcode, as a log that `waylay` can replay, compare,
/// view, test and run again. [`Match::recorder`](crate::Match::recorder) makes one.
///
/// ```
/// use waylay_play::kernel::PeerId;
/// use waylay_play::lockstep::Game;
/// use waylay_play::{Error, TickRecorder};
///
/// /// Call it for each tick in turn, once its inputs can no longer change.
/// fn confirmed<G: Game>(log: &mut TickRecorder<G>, inputs: [G::Command; 2], state: &G) -> Result<(), Error> {
///     log.tick((0..).map(PeerId).zip(&inputs), state.checksum())
/// }
/// ```
pub struct TickRecorder<G: Game> {
    log: LogFile,
    me: PeerId,
    epoch: Instant,
    /// The next tick, as far as it is known.
    next: ConfirmedTick,
    players: PeerSet,
    /// In a game of held buttons, the input of a player who holds none.
    idle: Vec<u8>,
    game: PhantomData<fn(G)>,
}

impl<G: Game> TickRecorder<G> {
    pub(crate) fn new(
        header: Header,
        (setup, config): (&G::Setup, &Config),
        me: PeerId,
        out: Box<dyn Write + Send>,
    ) -> Result<TickRecorder<G>, Error> {
        let mut log = LogFile::new(Some(out));
        log.record(&Record::Header(Box::new(header)));
        log.record(&Record::Started(Moment { time: Time::ZERO, peer: me }, Start::default()));
        log.poll(Time::ZERO)?;
        let idle = encode_commands(G::idle_input(setup).as_slice()).map_err(Error::Failed)?;
        let (players, late) = (config.lobby.players, config.lobby.late);
        let next = ConfirmedTick { joined: players - late, ..ConfirmedTick::default() };
        Ok(TickRecorder { log, me, epoch: Instant::now(), next, players, idle, game: PhantomData })
    }

    /// Notes that the next tick is the first of `player`.
    pub fn join(&mut self, player: PeerId) {
        self.next.joined.insert(player);
    }

    /// Notes that the next tick is the first without `player`.
    pub fn leave(&mut self, player: PeerId) {
        self.next.left.insert(player);
    }

    /// Records the next tick, from 0: its commands, and the [checksum](Game::checksum) after it if
    /// one was taken.
    pub fn tick<'a>(
        &mut self,
        commands: impl IntoIterator<Item = (PeerId, &'a G::Command)>,
        checksum: impl Into<Option<u64>>,
    ) -> Result<(), Error> {
        let (commands, mut inputs) = (Vec::from_iter(commands), Inputs::default());
        let named =
            commands.iter().map(|&(player, _)| player).chain(self.next.joined | self.next.left);
        if let Some(stranger) = named.into_iter().find(|&peer| !self.players.contains(peer)) {
            return Err(Error::Failed(Failure::new(format!(
                "peer {} is not a player",
                stranger.0
            ))));
        }
        for player in self.players {
            let own = Vec::from_iter(commands.iter().filter(|it| it.0 == player).map(|it| it.1));
            let input = encode_commands(&own).map_err(Error::Failed)?;
            inputs.push(player, if input == self.idle { &[] } else { &input });
        }
        let next = ConfirmedTick { tick: self.next.tick + 1, ..ConfirmedTick::default() };
        let tick = ConfirmedTick {
            inputs,
            checksum: checksum.into(),
            ..std::mem::replace(&mut self.next, next)
        };
        let time = self.time();
        self.log.record(&Record::Tick(Moment { time, peer: self.me }, tick));
        Ok(self.log.poll(time)?)
    }

    /// Ends the log, and says whether all of it was written. Dropping this leaves one with no end.
    pub fn finish(mut self) -> Result<(), Error> {
        self.log
            .record(&Record::End(Box::new(Outcome { ended: self.time(), ..Outcome::default() })));
        Ok(self.log.close()?)
    }

    fn time(&self) -> Time {
        Time::from_secs_f64(self.epoch.elapsed().as_secs_f64())
    }
}
