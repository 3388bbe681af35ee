//! What all peers agree on exactly: which bots live, who decides for each, and in which epoch.

mod orders;

use serde::{Deserialize, Serialize};

pub use orders::{Cause, Order, Refusal, TableEvent};

use waylay_core::kernel::{MAX_PEERS, PeerId, PeerSet};
use waylay_planning::moves::{Key, Store};

use super::{Policy, Setup, SpawnerId, SyncMode};

/// The bots' part of a game's strict state. It changes only by [`evaluate`](Table::evaluate).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    present: PeerSet,
    /// By row. The states in stored logs have the other name.
    #[serde(rename = "seats")]
    assignments: Vec<Assignment>,
    /// By spawner, how many bots it has made.
    spawned: Vec<u16>,
}

/// Every peer compares tables on every tick. Most have no spawner, and `==` is slow on no numbers.
impl PartialEq for Table {
    fn eq(&self, other: &Table) -> bool {
        let Table { present, assignments, spawned } = self;
        *present == other.present
            && *assignments == other.assignments
            && spawned.iter().eq(&other.spawned)
    }
}

/// One bot's row of the [`Table`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    /// Whether it lives.
    pub life: Life,
    /// The player who decides for it. There is none only if no player is present.
    #[serde(deserialize_with = "possible_peer")]
    pub authority: Option<PeerId>,
    /// How often its authority has changed.
    pub epoch: u32,
}

fn possible_peer<'de, D: serde::Deserializer<'de>>(saved: D) -> Result<Option<PeerId>, D::Error> {
    match Option::<PeerId>::deserialize(saved)? {
        Some(peer) if peer.index() >= MAX_PEERS => {
            Err(serde::de::Error::custom("there is no such peer"))
        }
        peer => Ok(peer),
    }
}

/// Where a bot is in its life. It only ever moves down this list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Life {
    /// Its spawner has not made it yet.
    #[default]
    Unborn,
    /// It is in the fight.
    Alive,
    /// Its death has been confirmed.
    Dead,
}

/// A property of the [`Table`]. Bots go by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Property {
    /// Whether a player is in the game.
    Present(PeerId),
    /// A bot's [`Life`]: 0, 1 or 2.
    Life(u16),
    /// A bot's authority, or -1.
    Authority(u16),
    /// A bot's epoch.
    Epoch(u16),
    /// How many bots a spawner has made.
    Spawned(SpawnerId),
}

/// The right to decide for one bot in one epoch. Only the [`Table`] can issue one, and no brain can
/// be run without one.
pub(super) struct Permit {
    is_official: bool,
}

impl Permit {
    /// False only under [`SyncMode::Independent`], on the peers that think without being the authority.
    pub fn is_official(&self) -> bool {
        self.is_official
    }
}

impl Table {
    /// The table before the first tick.
    pub fn new(setup: &Setup) -> Table {
        let mut table = Table {
            present: setup.lobby.players - setup.lobby.late,
            assignments: vec![Assignment::default(); setup.entries.len()],
            spawned: vec![0; setup.spawners.len()],
        };
        let mut loads = Loads([0; MAX_PEERS]);
        for row in 0..setup.placed {
            let authority = loads.assign(setup, table.present, Some(row));
            table.assignments[row] = Assignment { life: Life::Alive, authority, epoch: 0 };
        }
        table
    }

    /// Every bot's assignment, by [row](Setup::row).
    #[inline]
    pub fn assignments(&self) -> &[Assignment] {
        &self.assignments
    }

    /// The players who are in the game.
    #[inline]
    pub fn present(&self) -> PeerSet {
        self.present
    }

    pub(super) fn permit(&self, setup: &Setup, row: usize, peer: PeerId) -> Option<Permit> {
        let is_official = self.assignments[row].authority == Some(peer);
        (is_official || setup.fight.sync == SyncMode::Independent).then_some(Permit { is_official })
    }

    /// The rows that the others should hand to `newcomer`, so that it has its share.
    pub(super) fn share_for(&self, newcomer: PeerId) -> Vec<usize> {
        let Loads(mut loads) = self.loads();
        let mut held = vec![Vec::new(); MAX_PEERS];
        self.living().for_each(|(row, holder)| held[holder.index()].push(row));
        std::iter::from_fn(|| {
            let richest = self.present.into_iter().max_by_key(|peer| loads[peer.index()])?.index();
            (loads[richest] > loads[newcomer.index()] + 1).then_some(())?;
            loads[richest] -= 1;
            loads[newcomer.index()] += 1;
            held[richest].pop()
        })
        .collect()
    }

    /// The row and the authority of each living bot that has one.
    fn living(&self) -> impl Iterator<Item = (usize, PeerId)> {
        let living = self
            .assignments
            .iter()
            .enumerate()
            .filter(|(_, assignment)| assignment.life == Life::Alive);
        living.filter_map(|(row, assignment)| Some((row, assignment.authority?)))
    }

    fn loads(&self) -> Loads {
        let mut loads = [0; MAX_PEERS];
        self.living().for_each(|(_, holder)| loads[holder.index()] += 1);
        Loads(loads)
    }
}

/// How many bots each player decides for.
struct Loads([u32; MAX_PEERS]);

impl Loads {
    /// Picks one of `players` for a bot. Only of a `newborn` does strict state know where it is.
    fn assign(
        &mut self,
        setup: &Setup,
        players: PeerSet,
        newborn: Option<usize>,
    ) -> Option<PeerId> {
        let nearest = |row: usize| {
            let distance = |start| (setup.entries[row].home - start).squared();
            let avatars = setup.owners.iter().zip(&setup.starts);
            let avatars = avatars.filter(|&(&owner, _)| players.contains(owner));
            avatars.min_by(|a, b| distance(*a.1).total_cmp(&distance(*b.1))).map(|(&peer, _)| peer)
        };
        let least_busy = || players.into_iter().min_by_key(|peer| self.0[peer.index()]);
        let chosen = match setup.fight.authority {
            Policy::Host => players.first(),
            Policy::Spread => least_busy(),
            Policy::Nearest => newborn.and_then(nearest).or_else(least_busy),
        }?;
        self.0[chosen.index()] += 1;
        Some(chosen)
    }
}

impl Key for Property {
    fn key(self) -> u64 {
        let (tag, index) = match self {
            Property::Present(peer) => (0, peer.0.into()),
            Property::Life(row) => (1, row),
            Property::Authority(row) => (2, row),
            Property::Epoch(row) => (3, row),
            Property::Spawned(spawner) => (4, spawner.0),
        };
        tag << 16 | u64::from(index)
    }
}

impl Store for Table {
    type Property = Property;

    fn get(&self, property: Property) -> i64 {
        let assignment = |row: u16| self.assignments[usize::from(row)];
        match property {
            Property::Present(peer) => self.present.contains(peer).into(),
            Property::Life(row) => assignment(row).life as i64,
            Property::Authority(row) => assignment(row).authority.map_or(-1, |peer| peer.0.into()),
            Property::Epoch(row) => assignment(row).epoch.into(),
            Property::Spawned(spawner) => self.spawned[spawner.index()].into(),
        }
    }

    fn put(&mut self, property: Property, value: i64) {
        match property {
            Property::Present(peer) if value == 0 => self.present.remove(peer),
            Property::Present(peer) => self.present.insert(peer),
            Property::Life(row) => {
                self.assignments[usize::from(row)].life = match value {
                    0 => Life::Unborn,
                    1 => Life::Alive,
                    _ => Life::Dead,
                }
            }
            Property::Authority(row) => {
                self.assignments[usize::from(row)].authority = u8::try_from(value).ok().map(PeerId)
            }
            Property::Epoch(row) => self.assignments[usize::from(row)].epoch = value as u32,
            Property::Spawned(spawner) => self.spawned[spawner.index()] = value as u16,
        }
    }

    /// A table with no bots has no properties, and so costs a game nothing.
    fn properties(&self, visit: &mut dyn FnMut(Property)) {
        if !self.assignments.is_empty() {
            PeerSet::all(MAX_PEERS).into_iter().for_each(|peer| visit(Property::Present(peer)));
        }
        for row in 0..self.assignments.len() as u16 {
            visit(Property::Life(row));
            visit(Property::Authority(row));
            visit(Property::Epoch(row));
        }
        (0..self.spawned.len() as u16).for_each(|index| visit(Property::Spawned(SpawnerId(index))));
    }
}
