//! Who may see a side's plans, and who must not.

use waylay_core::kernel::{PeerId, PeerSet};

use crate::moves::SideId;

/// The players of each side, of its team, and of the other teams.
///
/// A peer that plays sides of several teams, as the host of a computer player does, is an ally of
/// each. An observer is neither ally nor opponent, and is sent no plans.
#[derive(Clone, Debug)]
pub struct Alliances {
    /// By side: its player, and the players of its team.
    sides: Vec<(Option<PeerId>, PeerSet)>,
    players: PeerSet,
}

impl Alliances {
    /// From the player and the team of each side, in order.
    pub fn new<T: PartialEq>(sides: &[(Option<PeerId>, T)]) -> Alliances {
        let players_of =
            |team| sides.iter().filter(|side| &side.1 == team).flat_map(|side| side.0).collect();
        Alliances {
            sides: sides.iter().map(|(player, team)| (*player, players_of(team))).collect(),
            players: sides.iter().filter_map(|side| side.0).collect(),
        }
    }

    /// Every side.
    pub fn sides(&self) -> impl Iterator<Item = SideId> + use<> {
        (0..self.sides.len()).map(|side| SideId(side as u8))
    }

    /// The sides that `peer` plays.
    pub fn sides_of(&self, peer: PeerId) -> impl Iterator<Item = SideId> {
        self.sides().filter(move |&side| self.player(side) == Some(peer))
    }

    /// Who plays `side`, if there is such a side and anybody does.
    #[inline]
    pub fn player(&self, side: SideId) -> Option<PeerId> {
        self.sides.get(side.index())?.0
    }

    /// The players of the team of `side`, its own included.
    #[inline]
    pub fn team(&self, side: SideId) -> PeerSet {
        self.sides.get(side.index()).map_or(PeerSet::EMPTY, |side| side.1)
    }

    /// Those to whom its plans are sent.
    #[inline]
    pub fn allies(&self, side: SideId) -> PeerSet {
        self.player(side).map_or(PeerSet::EMPTY, |player| self.team(side).without(player))
    }

    /// The players who have no side in its team.
    #[inline]
    pub fn opponents(&self, side: SideId) -> PeerSet {
        self.players - self.team(side)
    }
}
