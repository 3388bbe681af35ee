//! All that two peers must have in common to play together, as hashes that fit in a greeting.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{Lobby, checksum};
use waylay_core::value::Value;
use waylay_log::Header;
use waylay_netcode::lockstep::Config;

/// What a peer has if it has another hash in each place.
const OTHER: [&str; 7] = [
    "another version of Waylay",
    "another game, or other rules for it",
    "other peers, or other roles for them",
    "another tick rate",
    "other `lockstep` settings",
    "other `game` settings",
    "other data files",
];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Terms([[u8; 8]; OTHER.len()]);

impl Terms {
    pub fn new(header: &Header, lobby: &Lobby, lockstep: Option<&Config>, game: &Value) -> Terms {
        let lockstep = lockstep.map(|it| {
            let delay = (it.input_delay.min, it.input_delay.max);
            (delay, it.rollback, it.timeout, it.redundancy, it.hash_every, it.rejoin)
        });
        let hashes = [
            checksum(&header.engine),
            checksum(&(&header.model, header.rules)),
            checksum(&(&header.peers, lobby.players, lobby.late, lobby.relay)),
            checksum(&lobby.tick_rate),
            checksum(&lockstep),
            checksum(game),
            checksum(&header.files),
        ];
        Terms(hashes.map(u64::to_le_bytes))
    }

    /// What a peer with the `other` terms has, if they differ.
    pub fn difference(&self, other: &Terms) -> Option<String> {
        let places = (0..OTHER.len()).filter(|&place| self.0[place] != other.0[place]);
        let found = Vec::from_iter(places.map(|place| OTHER[place]));
        (!found.is_empty()).then(|| found.join("; and "))
    }
}
