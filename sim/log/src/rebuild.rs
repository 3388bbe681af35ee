//! Playing a log's confirmed inputs with no network.

use std::io::Read;

use waylay_core::kernel::{ConfirmedTick, Failure, PeerSet, SavedState, Tick};
use waylay_core::parts::Rebuilder;

use crate::{Reader, Record};

/// A strict state, part of the way through a log.
pub struct Rebuilt {
    /// The state.
    pub game: Box<dyn Rebuilder>,
    /// The tick that it plays next.
    pub next_tick: Tick,
    /// How many it has played.
    pub ticks: u64,
    players: PeerSet,
    everyone: PeerSet,
}

impl Rebuilt {
    /// A game before its first tick, in a log of this many `peers`.
    pub fn new(game: Box<dyn Rebuilder>, peers: usize) -> Rebuilt {
        let everyone = PeerSet::all(peers);
        Rebuilt { game, next_tick: Tick(0), ticks: 0, players: PeerSet::EMPTY, everyone }
    }

    /// Takes the log's next record. If that is a tick, it returns the record as it comes out now.
    pub fn take(&mut self, record: &Record) -> Result<Option<Record>, Failure> {
        match record {
            Record::Restored(_, saved) => {
                (self.next_tick, self.players) = (saved.next_tick, saved.players);
                self.game.restore(&saved.bytes).map(|()| None)
            }
            Record::Tick(at, tick) => {
                let is_known = tick.inputs.iter().all(|(peer, _)| self.everyone.contains(peer));
                if !is_known || !((tick.joined | tick.left) - self.everyone).is_empty() {
                    return Err(Failure::new("it names a peer that does not exist"));
                }
                (self.next_tick, self.ticks) = (tick.tick + 1, self.ticks + 1);
                self.players = (self.players - tick.left) | tick.joined;
                let checksum = self.game.step(tick)?;
                Ok(Some(Record::Tick(*at, ConfirmedTick { checksum, ..tick.clone() })))
            }
            _ => Ok(None),
        }
    }
}

/// The state after the last tick of `log`, from which its match can be resumed.
pub fn last_state(log: Reader<impl Read>, game: Box<dyn Rebuilder>) -> Result<SavedState, Failure> {
    let mut rebuilt = Rebuilt::new(game, log.header().peers.len());
    for record in log {
        let record = record?;
        if rebuilt.take(&record)?.is_some_and(|now| now != record) {
            let tick = rebuilt.next_tick.0 - 1;
            return Err(Failure::new(format!(
                "this game's state differs from the log's at tick {tick}"
            )));
        }
    }
    if rebuilt.next_tick == Tick(0) {
        return Err(Failure::new("it holds no tick"));
    }
    Ok(SavedState {
        next_tick: rebuilt.next_tick,
        players: rebuilt.players,
        bytes: rebuilt.game.save()?,
    })
}
