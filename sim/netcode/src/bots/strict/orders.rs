//! Deaths, spawns and changes of authority, evaluated into moves on the [`Table`].

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerId, PeerSet, Time};
use waylay_planning::moves::MoveDraft;

use super::{Life, Property, Table};
use crate::bots::{BotId, Setup, SpawnerId};

/// A change to the [`Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// The authority's word that a bot has no health left.
    Kill(BotId),
    /// Give a bot to another player.
    HandOver {
        /// Which bot.
        bot: BotId,
        /// The epoch that this is meant to end.
        epoch: u32,
        /// Its next authority.
        to: PeerId,
    },
    /// Have a spawner make its next bot.
    Spawn(SpawnerId),
    /// The game's own: these players have departed, and then these have joined.
    Attend {
        /// Those who departed.
        left: PeerSet,
        /// Those who joined.
        joined: PeerSet,
    },
}

/// Why an [`Order`] is illegal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The bot is dead, has not spawned, or is not in the scenario.
    #[error("no such bot is alive")]
    NotAlive,
    /// Only a bot's authority declares it dead, and only the game says who is present.
    #[error("this player has no authority for that")]
    NoAuthority,
    /// The authority has changed since the order was given.
    #[error("the bot has changed hands since")]
    Overtaken,
    /// The player who was to have the bot is not in the game.
    #[error("that player is not present")]
    Absent,
    /// The player who was to have the bot has it already.
    #[error("that player is its authority already")]
    AlreadyTheirs,
    /// The spawner has made all of its bots, or is not in the scenario.
    #[error("the spawner has no bot left")]
    Exhausted,
}

/// Why a bot has a new authority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// The last one left, crashed or was cut off.
    Departure,
    /// It was handed over on purpose.
    HandOver,
}

/// What came of an [`Order`]. A game emits these from its step, and the checks rely on them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields say what they are")]
pub enum TableEvent {
    /// A spawner has made a bot.
    BotSpawned { bot: Arc<str>, authority: Option<Arc<str>> },
    /// A bot has a new authority, and a new epoch.
    BotMigrated {
        bot: Arc<str>,
        from: Option<Arc<str>>,
        to: Option<Arc<str>>,
        epoch: u32,
        cause: Cause,
    },
    /// A bot's death is final.
    BotDied { bot: Arc<str> },
}

impl Table {
    /// The game's own orders for a tick at `now`. Evaluate them first, with `by` as `None`.
    #[inline]
    pub fn chores(&self, setup: &Setup, now: Time, left: PeerSet, joined: PeerSet) -> Vec<Order> {
        let mut chores = Vec::new();
        if !self.assignments.is_empty() && !(left | (joined - self.present)).is_empty() {
            chores.push(Order::Attend { left, joined });
        }
        for (index, (spawner, &made)) in setup.spawners.iter().zip(&self.spawned).enumerate() {
            let Some(every) = spawner.every else { continue };
            let due = (made + 1..=spawner.count).take_while(|&serial| now >= every * serial.into());
            chores.extend(due.map(|_| Order::Spawn(SpawnerId(index as u16))));
        }
        chores
    }

    /// Turns an order of player `by`, or of the game, into moves. One that is refused makes none.
    pub fn evaluate<P: From<Property>>(
        &mut self,
        setup: &Setup,
        by: Option<PeerId>,
        order: Order,
        draft: &mut MoveDraft<P>,
    ) -> Result<Vec<TableEvent>, Refusal> {
        let mut evaluation = Evaluation { setup, table: self, draft };
        match order {
            Order::Kill(bot) => evaluation.kill(by, bot).map(|event| vec![event]),
            Order::HandOver { bot, epoch, to } => {
                evaluation.hand_over(bot, epoch, to).map(|event| vec![event])
            }
            Order::Spawn(spawner) => evaluation.spawn(spawner).map(|event| vec![event]),
            Order::Attend { .. } if by.is_some() => Err(Refusal::NoAuthority),
            Order::Attend { left, joined } => Ok(evaluation.attend(left, joined)),
        }
    }
}

struct Evaluation<'a, P> {
    setup: &'a Setup,
    table: &'a mut Table,
    draft: &'a mut MoveDraft<P>,
}

impl<P: From<Property>> Evaluation<'_, P> {
    fn kill(&mut self, by: Option<PeerId>, bot: BotId) -> Result<TableEvent, Refusal> {
        let row = self.living(bot)?;
        if by.is_some() && by != self.table.assignments[row].authority {
            return Err(Refusal::NoAuthority);
        }
        self.draft.set(self.table, Property::Life(row as u16), Life::Dead as i64);
        Ok(TableEvent::BotDied { bot: self.setup.name(row) })
    }

    fn hand_over(&mut self, bot: BotId, epoch: u32, to: PeerId) -> Result<TableEvent, Refusal> {
        let row = self.living(bot)?;
        match self.table.assignments[row] {
            assignment if assignment.epoch != epoch => Err(Refusal::Overtaken),
            assignment if assignment.authority == Some(to) => Err(Refusal::AlreadyTheirs),
            _ if self.table.present.into_iter().all(|peer| peer != to) => Err(Refusal::Absent),
            _ => Ok(self.migrate(row, Some(to), Cause::HandOver)),
        }
    }

    fn spawn(&mut self, spawner: SpawnerId) -> Result<TableEvent, Refusal> {
        let serial = self.table.spawned.get(spawner.index()).ok_or(Refusal::Exhausted)? + 1;
        let row = self.setup.row(BotId::Spawned { spawner, serial }).ok_or(Refusal::Exhausted)?;
        let authority = self.table.loads().assign(self.setup, self.table.present, Some(row));
        self.draft.set(self.table, Property::Spawned(spawner), serial);
        self.draft.set(self.table, Property::Life(row as u16), Life::Alive as i64);
        self.set_authority(row, authority);
        Ok(TableEvent::BotSpawned { bot: self.setup.name(row), authority: self.name(authority) })
    }

    /// A player who has just joined knows nothing of the bots yet, and so is the last choice.
    fn attend(&mut self, left: PeerSet, joined: PeerSet) -> Vec<TableEvent> {
        let staying = self.table.present - left;
        for peer in left | joined {
            self.draft.set(self.table, Property::Present(peer), joined.contains(peer));
        }
        let candidates = if staying.is_empty() { joined } else { staying };
        let mut loads = self.table.loads();
        let mut events = Vec::new();
        for row in 0..self.table.assignments.len() {
            let assignment = self.table.assignments[row];
            let is_orphan =
                assignment.authority.map_or(!candidates.is_empty(), |peer| left.contains(peer));
            if assignment.life == Life::Alive && is_orphan {
                let next = loads.assign(self.setup, candidates, None);
                events.push(self.migrate(row, next, Cause::Departure));
            }
        }
        events
    }

    fn migrate(&mut self, row: usize, to: Option<PeerId>, cause: Cause) -> TableEvent {
        let before = self.table.assignments[row];
        let epoch = before.epoch + 1;
        self.set_authority(row, to);
        self.draft.set(self.table, Property::Epoch(row as u16), epoch);
        let (from, to) = (self.name(before.authority), self.name(to));
        TableEvent::BotMigrated { bot: self.setup.name(row), from, to, epoch, cause }
    }

    fn set_authority(&mut self, row: usize, authority: Option<PeerId>) {
        let value = authority.map_or(-1, |peer| i64::from(peer.0));
        self.draft.set(self.table, Property::Authority(row as u16), value);
    }

    fn living(&self, bot: BotId) -> Result<usize, Refusal> {
        let row =
            self.setup.row(bot).filter(|&row| self.table.assignments[row].life == Life::Alive);
        row.ok_or(Refusal::NotAlive)
    }

    fn name(&self, peer: Option<PeerId>) -> Option<Arc<str>> {
        peer.map(|peer| self.setup.peer_name(peer))
    }
}
