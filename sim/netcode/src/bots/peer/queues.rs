//! The messages that wait to be applied, and those that wait to be sent.

use std::collections::{BTreeMap, VecDeque};

use waylay_core::kernel::{PeerId, PeerSet, Time};

use crate::bots::wire::{Batch, Body, Message};
use crate::bots::{Bot, Decision, Dropped, Held, Setup, SyncMode};

/// A message, and where and when it is from.
pub(super) struct Delivery {
    pub from: PeerId,
    /// The sender's frame, and when that is to be shown here.
    pub frame: u32,
    pub at: Time,
    pub row: usize,
    pub epoch: u32,
    pub body: Body,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Deferral {
    Held(Held),
    Dropped(Dropped),
}

#[derive(Default)]
pub(super) struct Inbox {
    /// By sender, those whose time has not come.
    pub early: BTreeMap<PeerId, VecDeque<Delivery>>,
    /// None of them is due before this.
    pub next_due: Time,
    /// Those that are ahead of the strict state, and whether that has moved since they were tried.
    pub held: Vec<Delivery>,
    pub is_worth_trying: bool,
    /// By row, the epoch of the last message that was held or dropped, and why.
    pub told: BTreeMap<usize, (u32, Deferral)>,
}

impl Inbox {
    pub fn reconsider(&mut self) {
        self.is_worth_trying = true;
    }

    pub fn take_due(&mut self, now: Time) -> Vec<Delivery> {
        let mut due = Vec::new();
        if now >= self.next_due {
            self.next_due = Time::NEVER;
            for queue in self.early.values_mut() {
                due.extend(std::iter::from_fn(|| queue.pop_front_if(|next| next.at <= now)));
                self.next_due =
                    self.next_due.min(queue.front().map_or(Time::NEVER, |next| next.at));
            }
        }
        due
    }
}

pub(super) struct Outbox {
    /// This frame's messages for everyone, and those that a baseline keeps to this peer.
    pub shared: Batch,
    pub private: Batch,
    /// The rows that this peer has just taken over.
    pub taken: Vec<usize>,
    /// The rows whose authorities are owed this player's total.
    pub unreported: Vec<usize>,
    /// The decisions that a script wants of this peer.
    pub forced: Vec<(usize, Decision)>,
    /// Whether health must be told before the next thought, because a bot is down.
    pub is_urgent: bool,
    /// The players who are to be handed a share of the bots, once they know them.
    pub newcomers: PeerSet,
}

impl Outbox {
    pub fn new(setup: &Setup) -> Outbox {
        Outbox {
            shared: Batch::new(setup.fight.precision),
            private: Batch::new(setup.fight.precision),
            taken: Vec::new(),
            unreported: Vec::new(),
            forced: Vec::new(),
            is_urgent: false,
            newcomers: PeerSet::EMPTY,
        }
    }

    pub fn push(&mut self, sync: &SyncMode, frame: u32, bot: &Bot, body: Body) {
        let is_private = match sync {
            SyncMode::Goals => false,
            SyncMode::Positions(_) => matches!(body, Body::Began(_) | Body::Corrected { .. }),
            SyncMode::Independent => !matches!(body, Body::Health { .. }),
        };
        let batch = if is_private { &mut self.private } else { &mut self.shared };
        batch.push(frame, &about(bot, body));
    }
}

pub(super) fn about(bot: &Bot, body: Body) -> Message {
    Message { bot: bot.id, epoch: bot.assignment.epoch, body }
}
