//! An avatar that can change owner, on one peer.
//!
//! Each packet bears the number of changes so far, and the highest that a peer has heard of tells
//! it who the owner is. The giver stops at once, and repeats its offer until it hears a later
//! owner move the avatar. The taker goes on from where the giver stopped.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{Context, Failure, PeerId, Time, wire};

use super::greetings::Greeting;
use super::setup::Group;
use crate::motion::{Motion, Pose, Receiver, Sender};

/// The time between the repeats of an offer.
const REPEAT: Time = Time::from_millis(100);

pub(super) struct SharedAvatar {
    motion: Motion,
    changes: u32,
    pub owner: PeerId,
    role: Role,
    /// This peer's last offer.
    offer: Option<Offer>,
    /// What it last drew, which it draws until the next owner's updates have come.
    pose: Option<Pose>,
}

enum Role {
    Owner {
        /// It is made on the first tick, when the room in a packet is known.
        sender: Option<Box<Sender>>,
        /// The time into the motion, less the uptime.
        offset: Time,
        /// The times into the motion of the last tick, and of the last frame.
        sampled: Time,
        drawn: Time,
    },
    Observer(Box<Receiver>),
}

struct Offer {
    to: PeerId,
    head: Head,
    /// The uptime at which it is next sent.
    due: Time,
}

/// What a packet starts with. Motion follows, unless it is an offer.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Head {
    changes: u32,
    /// In an offer: how far into its motion the avatar is.
    played: Option<Time>,
}

impl Role {
    fn owner(played: Time, uptime: Time) -> Role {
        Role::Owner { sender: None, offset: played - uptime, sampled: played, drawn: played }
    }

    fn observer(group: &Group) -> Role {
        Role::Observer(Receiver::new(&group.strategy, &group.layout).into())
    }
}

impl SharedAvatar {
    pub fn new(group: &Group, motion: Motion, me: PeerId) -> SharedAvatar {
        let is_mine = group.owner == me;
        let role =
            if is_mine { Role::owner(Time::ZERO, Time::ZERO) } else { Role::observer(group) };
        SharedAvatar { motion, changes: 0, owner: group.owner, role, offer: None, pose: None }
    }

    pub fn receiver(&mut self) -> Option<&mut Receiver> {
        if let Role::Observer(receiver) = &mut self.role { Some(receiver) } else { None }
    }

    pub fn updates(&self) -> u32 {
        if let Role::Observer(receiver) = &self.role { receiver.updates(0) } else { 0 }
    }

    /// Returns false if this peer has not got the avatar to give.
    pub fn give(&mut self, to: PeerId, group: &Group, uptime: Time) -> bool {
        let Role::Owner { offset, .. } = self.role else { return false };
        let played = uptime + offset;
        self.pose = Some(self.motion.pose(played.as_secs_f64()));
        (self.changes, self.owner, self.role) = (self.changes + 1, to, Role::observer(group));
        let head = Head { changes: self.changes, played: Some(played) };
        self.offer = Some(Offer { to, head, due: uptime });
        true
    }

    pub fn receive(
        &mut self,
        (from, mut bytes): (PeerId, &[u8]),
        group: &Group,
        cx: &Context<'_>,
    ) -> Result<(), Failure> {
        let Head { changes, played } = wire::take(&mut bytes)?;
        if changes > self.changes {
            self.changes = changes;
            (self.owner, self.role) = match played {
                Some(played) => (cx.me(), Role::owner(played, cx.uptime())),
                None => (from, Role::observer(group)),
            };
        }
        if let Some(offer) = self.offer.as_mut().filter(|offer| changes >= offer.head.changes) {
            offer.due = Time::NEVER;
        }
        let is_current = changes == self.changes && played.is_none();
        match self.receiver().filter(|_| is_current) {
            Some(receiver) => receiver.receive(cx.now(), bytes).map_err(Failure::new),
            None => Ok(()),
        }
    }

    pub fn notice(&mut self, greeting: Greeting) {
        match (greeting, &mut self.role) {
            (Greeting::SendAll, Role::Owner { sender: Some(sender), .. }) => sender.greet(),
            // It has forgotten that it was given the avatar.
            (Greeting::Restarted(peer), Role::Observer(receiver)) if peer == self.owner => {
                receiver.owner_restarted();
                let offer = self.offer.as_mut().filter(|offer| offer.head.changes == self.changes);
                offer.into_iter().for_each(|offer| offer.due = Time::ZERO);
            }
            _ => {}
        }
    }

    /// The offer, and whom it is for, if that is due.
    pub fn due_offer(&mut self, cx: &Context<'_>) -> Option<(PeerId, Vec<u8>)> {
        let offer = self.offer.as_mut().filter(|offer| offer.due <= cx.uptime())?;
        offer.due = cx.uptime() + REPEAT;
        let mut bytes = Vec::new();
        wire::put(&mut bytes, &offer.head);
        Some((offer.to, bytes))
    }

    /// On the owner, passes any packets that are due to `send`.
    pub fn tick(
        &mut self,
        (now, uptime): (Time, Time),
        new_sender: impl FnOnce() -> Sender,
        mut send: impl FnMut(&[u8]),
    ) {
        let Role::Owner { sender, offset, sampled, .. } = &mut self.role else { return };
        let before = std::mem::replace(sampled, uptime + *offset);
        let sample = self.motion.sample(before.as_secs_f64(), sampled.as_secs_f64());
        sender.get_or_insert_with(|| new_sender().into()).tick(now, [(0, sample)], |motion| {
            let mut bytes = Vec::new();
            wire::put(&mut bytes, &Head { changes: self.changes, played: None });
            bytes.extend_from_slice(motion);
            send(&bytes);
        });
    }

    /// Where it is drawn. On the owner, also whether it has teleported since the last frame.
    pub fn draw(&mut self, now: Time, uptime: Time) -> (Option<Pose>, Option<bool>) {
        let (pose, has_teleported) = match &mut self.role {
            Role::Owner { offset, drawn, .. } => {
                let before = std::mem::replace(drawn, uptime + *offset);
                let sample = self.motion.sample(before.as_secs_f64(), drawn.as_secs_f64());
                (Some(sample.pose), Some(sample.teleported))
            }
            Role::Observer(receiver) => (receiver.show(now, 0), None),
        };
        self.pose = pose.or(self.pose);
        (self.pose, has_teleported)
    }
}
