//! What a lobby has heard from one linked process, and has yet to tell it.

use waylay_core::kernel::{Time, wire};
use waylay_netcode::channel::{Channel, Room};

use super::status::{Message, Rank, Save, Status};
use crate::endpoint::{Instance, MAX_BODY};

/// The time between repeats of a status that is not acknowledged.
const REPEAT: Time = Time::from_millis(50);

/// Room for a packet of the channel, less the message's tag and length.
const ROOM: Room = Room { bytes: MAX_BODY - 4, redundancy: 0 };

pub(super) struct Neighbour {
    pub instance: Instance,
    pub status: Status,
    /// The match's clock as it sent that, less this peer's own as it arrived.
    pub clock_offset: Time,
    /// Its latest version, and the latest of this peer's that it has heard.
    heard: u32,
    pub acknowledged: u32,
    owes_answer: bool,
    /// The version that it was last sent, and when.
    sent: (u32, Time),
    channel: Channel,
    offered: Option<Rank>,
    /// Whether it has been reported as one that cannot play with this peer.
    pub was_refused: bool,
}

impl Neighbour {
    pub fn new(instance: Instance) -> Neighbour {
        let (status, clock_offset, heard, acknowledged, sent, offered) = Default::default();
        let (channel, owes_answer, was_refused) = (Channel::new(0), false, false);
        Neighbour {
            instance,
            status,
            clock_offset,
            heard,
            acknowledged,
            owes_answer,
            sent,
            channel,
            offered,
            was_refused,
        }
    }

    /// Takes in a message, and returns the save that it completes, if any.
    pub fn receive(&mut self, now: Time, mut bytes: &[u8]) -> Result<Option<Save>, wire::Error> {
        match wire::take(&mut bytes)? {
            Message::Status { version, heard, wants_answer, clock, status } => {
                self.owes_answer |= wants_answer;
                self.acknowledged = self.acknowledged.max(heard);
                let times = [clock].into_iter().chain(status.running.as_ref().map(|it| it.start));
                if times.into_iter().any(|time| !(-Time::LONGEST..Time::LONGEST).contains(&time)) {
                    return Err(wire::Error::DeserializeBadEncoding);
                } else if version >= self.heard {
                    (self.heard, self.status, self.clock_offset) = (version, status, clock - now);
                }
                Ok(None)
            }
            Message::Save(packet) => {
                self.channel.receive(now, packet)?;
                let mut best = None;
                while let Some(mut message) = self.channel.next_message() {
                    best = Some(wire::take(&mut message)?);
                }
                Ok(best)
            }
        }
    }

    /// Queues `save` for it, if it has said that it has a worse one.
    pub fn offer(&mut self, rank: Rank, save: &Save) {
        if self.heard > 0 && self.status.save.max(self.offered) < Some(rank) {
            let mut message = Vec::new();
            wire::put(&mut message, save);
            self.channel.send(&message);
            self.offered = Some(rank);
        }
    }

    /// Gives `send` the messages that are due, and returns when more will be.
    pub fn poll(
        &mut self,
        now: Time,
        (version, status, clock): (u32, &Status, Time),
        mut send: impl FnMut(&[u8]),
    ) -> Time {
        let mut send = |message: &Message<'_>| {
            let mut bytes = Vec::new();
            wire::put(&mut bytes, message);
            send(&bytes);
        };
        let wants_answer = self.acknowledged < version;
        let is_due = wants_answer && (self.sent.0 < version || now >= self.sent.1 + REPEAT);
        if std::mem::take(&mut self.owes_answer) || is_due {
            send(&Message::Status {
                version,
                heard: self.heard,
                wants_answer,
                clock,
                status: status.clone(),
            });
            self.sent = (version, now);
        }
        while self.channel.due() <= now {
            let mut packet = Vec::new();
            self.channel.transmit(now, ROOM, &mut packet);
            send(&Message::Save(&packet));
        }
        self.channel.due().min(if wants_answer { self.sent.1 + REPEAT } else { Time::NEVER })
    }
}
