//! All that a peer knows of another, every bit of it from packets.

use waylay_core::kernel::{Time, wire};

use super::messages::{Message, Status, SyncState};
use crate::channel::Channel;
use crate::lockstep::events::Input;

pub(super) struct Remote {
    pub channel: Channel,
    pub status: Status,
    /// It counts as in contact at this time, whether or not it was heard.
    timeout_reset: Option<Time>,
    pub last_sent: Time,
    /// While it is sent this peer's inputs: the epochs in which this peer and it were admitted.
    pub streaming: Option<(u32, u32)>,
    /// The position of the next entry to send it, and of the next entry that it sends.
    pub feeding: Option<u32>,
    pub incoming: u32,
    /// The life of it for which the feed was begun.
    pub fed_life: u16,
    /// How much of its next message had arrived when this peer last looked.
    partly_received: usize,
    /// How far this peer's game is ahead of its game, smoothed.
    pub lead: Time,
    /// On a relay: how far its game should be behind this peer's.
    pub lag: Time,
    /// A checksum of its own for a tick that this peer has yet to play.
    pub awaited_checksum: Option<(u32, [u8; 4])>,
    pub has_diverged: bool,
    /// The time that this peer has spent in stalls, waiting for it.
    pub stalled_for: Time,
    /// In a game of held buttons: the last input that was sent to it, and the last that it sent.
    pub last_input_to: Input,
    pub last_input_from: Input,
    /// In such a game: when it last said that it was stalled.
    pub last_stalled: Time,
}

impl Remote {
    /// One that is `expected` is given a timeout from the start to make contact in.
    pub fn new(my_life: u16, is_expected: bool) -> Remote {
        Remote {
            channel: Channel::new(my_life),
            status: Status::default(),
            timeout_reset: is_expected.then_some(Time::ZERO),
            last_sent: -Time::NEVER,
            streaming: None,
            feeding: None,
            incoming: 0,
            fed_life: 0,
            partly_received: 0,
            lead: Time::ZERO,
            lag: Time::ZERO,
            awaited_checksum: None,
            has_diverged: false,
            stalled_for: Time::ZERO,
            last_stalled: -Time::NEVER,
            last_input_to: Input::new(),
            last_input_from: Input::new(),
        }
    }

    /// Forgets all about its earlier life.
    pub fn restart(&mut self) {
        let channel = std::mem::replace(&mut self.channel, Channel::new(0));
        *self = Remote { channel, stalled_for: self.stalled_for, ..Remote::new(0, false) };
    }

    /// Queues a message, by way of `scratch`.
    #[inline]
    pub fn send(&mut self, message: &Message<'_>, scratch: &mut Vec<u8>) {
        scratch.clear();
        wire::put(scratch, message);
        self.channel.send(scratch);
    }

    #[inline]
    pub fn sync(&self) -> Option<&SyncState> {
        self.status.sync.as_ref()
    }

    /// The tick before which it holds every input, if it has said so in this epoch.
    #[inline]
    pub fn holds_in(&self, epoch: u32) -> Option<u32> {
        self.sync().filter(|sync| sync.epoch == epoch).map(SyncState::holds)
    }

    /// Whether more of a long message has arrived since the last time that this was asked.
    pub fn is_delivering(&mut self) -> bool {
        let before = std::mem::replace(&mut self.partly_received, self.channel.partly_received());
        0 < before && before < self.partly_received
    }

    pub fn reset_timeout(&mut self, now: Time) {
        self.timeout_reset = Some(now);
    }

    /// Contact means both ways: a peer that talks but cannot hear holds up play just the same.
    #[inline]
    pub fn is_silent(&self, now: Time, timeout: Time) -> bool {
        self.channel
            .last_contact()
            .max(self.timeout_reset)
            .is_none_or(|contact| now - contact > timeout)
    }

    /// Half of the round trip, once one has been measured.
    #[inline]
    pub fn one_way(&self) -> Option<Time> {
        self.channel.round_trip().map(|(smoothed, _)| smoothed / 2)
    }
}
