//! Who is in a game, and how fast it ticks.

use std::ops::Deref;

use super::{PeerId, PeerSet, Roster};
use crate::value::Problem;

const MAX_TICK_RATE: u32 = 10_000;

/// Who is in a game, and how fast it ticks: a [`LobbySpec`] that has been found valid.
///
/// Its fields are read as the spec's are, and cannot be changed.
///
/// ```
/// # mod waylay { pub use waylay_core::*; }
/// use waylay::kernel::{Lobby, LobbySpec, PeerSet, Roster};
///
/// let roster = Roster::new(["ana", "ben"])?;
/// let players = roster.all();
/// let spec = LobbySpec { roster, players, late: PeerSet::EMPTY, relay: None, tick_rate: 30 };
///
/// assert_eq!(Lobby::new(spec.clone())?.tick_rate, 30);
/// assert!(Lobby::new(LobbySpec { tick_rate: 0, ..spec }).is_err());
/// # Ok::<(), waylay::value::Problem>(())
/// ```
///
/// ```compile_fail,E0594
/// # mod waylay { pub use waylay_core::*; }
/// fn stop(lobby: &mut waylay::kernel::Lobby) {
///     lobby.tick_rate = 0;
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Lobby(LobbySpec);

/// The fields of a [`Lobby`].
#[derive(Clone, Debug)]
pub struct LobbySpec {
    /// Every peer: players, observers and the relay.
    pub roster: Roster,
    /// The peers that give input, whenever they join.
    pub players: PeerSet,
    /// The peers that are not there at the start.
    pub late: PeerSet,
    /// The peer that all traffic passes through, and that decides who is gone.
    pub relay: Option<PeerId>,
    /// Ticks a second, from 1 to 10,000.
    pub tick_rate: u32,
}

impl Lobby {
    /// Refuses a lobby in which no game could be played.
    pub fn new(spec: LobbySpec) -> Result<Lobby, Problem> {
        let LobbySpec { ref roster, players, late, relay, tick_rate } = spec;
        Lobby::check_tick_rate(tick_rate)?;
        let is_stranger = |peer: PeerId| peer.index() >= roster.count();
        if (players | late).into_iter().chain(relay).any(is_stranger) {
            Err(Problem::new("the lobby has a peer that is not in its roster"))
        } else if relay.is_some_and(|relay| late.contains(relay)) {
            Err(Problem::new("the relay cannot join late"))
        } else if (players - late).is_empty() {
            Err(Problem::new("no player is there at the start")
                .hint("one peer must neither observe nor join late"))
        } else {
            Ok(Lobby(spec))
        }
    }

    #[doc(hidden)]
    pub fn check_tick_rate(rate: u32) -> Result<(), Problem> {
        if (1..=MAX_TICK_RATE).contains(&rate) {
            return Ok(());
        }
        Err(Problem::new(format!("the tick rate is from 1 to {MAX_TICK_RATE} a second")))
    }

    /// A copy of its fields, to make another lobby from.
    pub fn spec(&self) -> LobbySpec {
        self.0.clone()
    }

    /// Refuses a peer that gives no input.
    pub fn require_player(&self, peer: PeerId) -> Result<(), Problem> {
        if self.players.contains(peer) {
            return Ok(());
        }
        Err(Problem::new(format!("{:?} does not play", self.roster.name(peer)))
            .hint("an observer or a relay server cannot act"))
    }
}

impl Deref for Lobby {
    type Target = LobbySpec;

    #[inline]
    fn deref(&self) -> &LobbySpec {
        &self.0
    }
}
