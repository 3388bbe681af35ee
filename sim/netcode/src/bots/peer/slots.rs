//! Where one peer keeps its bots, and the handles that it gives them.

use waylay_core::kernel::Identity;

use crate::bots::decide::Authority;
use crate::bots::{Bot, Handle, Setup};

/// A bot, and this peer's part in it.
pub(super) struct Slot {
    pub bot: Bot,
    pub role: Role,
}

pub(super) enum Role {
    /// It follows messages. It holds no brain and no permit, so it has no way to decide.
    Remote,
    Deciding(Box<Authority>),
}

impl Role {
    pub fn is_official(&self) -> bool {
        matches!(self, Role::Deciding(authority) if authority.is_official())
    }
}

/// The placed bots in the scenario's order, and then spawned ones in the order that they were met.
///
/// The handles of spawned bots differ from peer to peer on purpose, so that code which wrongly
/// sends a handle to another peer fails on its first try.
pub(super) struct Slots {
    slots: Vec<Option<Slot>>,
    /// By row, the place in `slots`.
    places: Vec<Option<u32>>,
    placed: u32,
    /// This peer's number, and how many peers there are.
    deal: (u32, u32),
}

impl Slots {
    pub fn new(setup: &Setup, identity: &Identity) -> Slots {
        Slots {
            slots: (0..setup.placed).map(|_| None).collect(),
            places: vec![None; setup.entries.len()],
            placed: setup.placed as u32,
            deal: (identity.me.0.into(), identity.roster.count() as u32),
        }
    }

    /// Makes room for the bot in `row`, which `make` builds with its handle.
    pub fn insert(&mut self, row: usize, make: impl FnOnce(Handle) -> Bot) -> &mut Slot {
        let (place, handle) = if (row as u32) < self.placed {
            (row as u32, row as u32)
        } else {
            let (place, (me, peers)) = (self.slots.len() as u32, self.deal);
            self.slots.push(None);
            (place, self.placed + (place - self.placed) * peers + me)
        };
        self.places[row] = Some(place);
        self.slots[place as usize].insert(Slot { bot: make(Handle(handle)), role: Role::Remote })
    }

    pub fn remove(&mut self, row: usize) {
        if let Some(place) = self.places[row].take() {
            self.slots[place as usize] = None;
        }
    }

    pub fn get(&self, handle: Handle) -> Option<&Slot> {
        let place = match handle.0.checked_sub(self.placed) {
            None => handle.0,
            Some(dealt) => self.placed + dealt / self.deal.1,
        };
        self.slots.get(place as usize)?.as_ref().filter(|slot| slot.bot.handle == handle)
    }

    #[inline]
    pub fn at_row(&self, row: usize) -> Option<&Slot> {
        self.slots[self.places[row]? as usize].as_ref()
    }

    #[inline]
    pub fn at_row_mut(&mut self, row: usize) -> Option<&mut Slot> {
        self.slots[self.places[row]? as usize].as_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Slot> {
        self.slots.iter_mut().flatten()
    }
}
