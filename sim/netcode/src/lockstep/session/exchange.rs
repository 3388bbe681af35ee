//! Packets in and out.
//!
//! A packet goes out as soon as there is something to say, which in play is once a tick. When
//! there is not, a heartbeat repeats what is unacknowledged and shows that this peer is alive.

use waylay_core::kernel::{Context, Failure, Packet, PeerId, PeerSet, Time, wire};

use super::Session;
use super::bounds::{Bounds, require};
use super::catch_up::Save;
use super::inputs::InputQueue;
use super::messages::{HELD, Message, Role, Status, SyncState};
use crate::channel::Room;
use crate::lockstep::LANE;
use crate::lockstep::events::Input;

/// The longest gap between packets to a peer that play depends on, and to any other.
const FAST_HEARTBEAT: Time = Time::from_millis(50);
const SLOW_HEARTBEAT: Time = Time::from_millis(250);

/// How long after a stall a peer is sent its inputs twice, and the bytes of them that are
/// repeated on an average tick.
const REPEAT_FOR: Time = Time::from_secs(3);
const REPEATED_BYTES: usize = 32;

/// The most bytes in a [`Status`].
const STATUS_BYTES: usize = 40;

impl Session {
    pub(in crate::lockstep) fn receive(
        &mut self,
        packet: Packet<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let (from, now) = (packet.from, cx.uptime());
        let remote = &mut self.remotes[from.index()];
        let arrival = remote.channel.receive(now, packet.bytes)?;
        if arrival.restarted {
            remote.restart();
            self.followers.remove(from);
            self.stream_inputs();
            self.next_review = now;
        }
        if let Some(mut piggyback) = arrival.piggyback.filter(|status| !status.is_empty()) {
            let status: Status = wire::take(&mut piggyback)?;
            require(status.sync.as_ref().is_none_or(Bounds::hold_sync))?;
            self.receive_status(from, status, now, cx);
            self.blame.named = piggyback.first().copied().map(PeerId);
        }
        while let Some(bytes) = self.remotes[from.index()].channel.next_message() {
            if let [] | [HELD, ..] = bytes {
                let changed =
                    bytes.get(1..).map(|command| [1].iter().chain(command).copied().collect());
                let last = &mut self.remotes[from.index()].last_input_from;
                changed.into_iter().for_each(|input| *last = input);
                self.inputs[from.index()].push(last);
                continue;
            }
            let message = wire::take(&mut &*bytes)?;
            require(self.bounds.hold(&message))?;
            match message {
                Message::Input(input) => {
                    self.inputs[from.index()].push(input);
                    self.remotes[from.index()].last_input_from.clear();
                }
                Message::InputsFrom { since, tick } => {
                    self.inputs[from.index()] = InputQueue::new(since, tick);
                    self.remotes[from.index()].last_input_from.clear();
                }
                Message::Entry(entry) => {
                    let entry = entry.into_owned();
                    self.receive_entry(from, entry, cx);
                }
                Message::EntriesFrom(position) => self.remotes[from.index()].incoming = position,
                Message::Snapshot(snapshot) => self.receive_snapshot(from, *snapshot, cx),
                Message::Vote(epoch, vote) => self.receive_vote(from, epoch, *vote, cx),
            }
        }
        self.has_news |= self.is_unblocked_by(from, now);
        Ok(())
    }

    #[inline]
    fn receive_status(&mut self, from: PeerId, status: Status, now: Time, cx: &mut Context<'_>) {
        let before = std::mem::replace(&mut self.remotes[from.index()].status, status);
        let outline =
            |status: Status| (status.follows, status.sync.map(|sync| (sync.role, sync.epoch)));
        if outline(before) != outline(status) {
            self.next_review = now;
        }
        if let Some(sync) = status.sync.filter(|_| self.has_state) {
            self.measure_lead(from, &sync, now);
            if self.config.lobby.relay == Some(self.me) {
                self.note_client(from, &sync, now);
            }
            if self.has_held_input && sync.is_stalled(self.config.rollback) {
                self.remotes[from.index()].last_stalled = now;
            }
            if let Some((age, checksum)) = sync.checksum {
                self.compare_checksum(from, (sync.decided.wrapping_sub(age), checksum), cx);
            }
        }
    }

    pub(super) fn send_message(&mut self, to: PeerId, message: &Message<'_>) {
        self.remotes[to.index()].send(message, &mut self.scratch);
        self.urgent.insert(to);
    }

    #[inline]
    pub(super) fn send_input(&mut self, to: PeerId, input: &[u8]) {
        // A voter that has restarted has had its stream cut, and has no use for more.
        let remote = &mut self.remotes[to.index()];
        if remote.streaming.is_none() {
            return;
        }
        if wire::same_bytes(input, &remote.last_input_to) {
            remote.channel.send(&[]);
            self.urgent.insert(to);
        } else if let (true, [1, command @ ..]) = (self.has_held_input, input) {
            remote.last_input_to = Input::from_slice(input);
            remote.channel.send(&[&[HELD], command].concat());
            self.urgent.insert(to);
        } else {
            remote.last_input_to.clear();
            self.send_message(to, &Message::Input(input));
        }
    }

    /// Sends what is due, and asks for the next wake-up.
    pub(in crate::lockstep) fn flush(
        &mut self,
        save: Save<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let now = cx.uptime();
        self.feed(save)?;
        if now >= self.next_heartbeat || !self.urgent.is_empty() {
            self.send_packets(now, cx);
        }
        let mut next = self.next_heartbeat.min(self.next_step());
        for peer in self.backlogged {
            while self.remotes[peer.index()].channel.due() <= now {
                self.transmit(peer, self.sync(now), now, cx);
            }
            next = next.min(self.remotes[peer.index()].channel.due());
        }
        // A review waits for a call that comes anyway, if one comes soon.
        cx.wake_at(next.min(self.next_review + self.review_interval()));
        Ok(())
    }

    fn send_packets(&mut self, now: Time, cx: &mut Context<'_>) {
        let view = &self.log.view;
        let to_voters = if self.is_member { view.voters } else { PeerSet::EMPTY };
        let to_members = if self.is_voter { view.members } else { PeerSet::EMPTY };
        let close = (to_voters | to_members | self.followers | self.upstream.into_iter().collect())
            - self.silent;
        let slow_heartbeat = SLOW_HEARTBEAT.min(self.config.timeout / 8);
        // A little more than a tick, so that in steady play the tick's own packet comes first.
        let fast_heartbeat = (self.config.period() * 3 / 2).min(FAST_HEARTBEAT).min(slow_heartbeat);

        let (urgent, sync) = (std::mem::take(&mut self.urgent), self.sync(now));
        self.next_heartbeat = Time::NEVER;
        for peer in self.neighbours {
            let heartbeat = if close.contains(peer) { fast_heartbeat } else { slow_heartbeat };
            if urgent.contains(peer) || now >= self.remotes[peer.index()].last_sent + heartbeat {
                self.transmit(peer, sync, now, cx);
                if now - self.remotes[peer.index()].last_stalled < REPEAT_FOR {
                    self.repeat(peer, now, cx);
                }
            }
            self.next_heartbeat =
                self.next_heartbeat.min(self.remotes[peer.index()].last_sent + heartbeat);
        }
    }

    #[inline]
    fn transmit(
        &mut self,
        to: PeerId,
        mut sync: Option<SyncState>,
        now: Time,
        cx: &mut Context<'_>,
    ) {
        if let Some(sync) = sync.as_mut().filter(|_| self.config.lobby.relay == Some(self.me)) {
            sync.lead = self.lead_of(to).as_millis_f64().round() as i32;
        }
        let remote = &mut self.remotes[to.index()];
        let room = Room {
            bytes: cx.max_payload(to).saturating_sub(STATUS_BYTES),
            redundancy: self.config.redundancy.into(),
        };
        self.scratch.clear();
        let is_all_sent = remote.channel.transmit(now, room, &mut self.scratch);
        wire::put(&mut self.scratch, &Status { follows: self.upstream == Some(to), sync });
        self.scratch.extend(self.blame.culprit(now).map(|peer| peer.0));
        cx.send_on(LANE, to, &self.scratch);
        remote.last_sent = now;
        if is_all_sent || self.silent.contains(to) {
            self.backlogged.remove(to)
        } else {
            self.backlogged.insert(to)
        }
    }

    /// Sends the inputs again, with no status, to a peer that stalls though its link is fast enough.
    /// Loss or jitter is then the cause, and the first of two packets is less often late.
    fn repeat(&mut self, to: PeerId, now: Time, cx: &mut Context<'_>) {
        let (remote, ticks) =
            (&mut self.remotes[to.index()], self.delay.ticks + self.config.rollback);
        let hops = if self.config.lobby.relay.is_some() { 2 } else { 1 };
        let is_fast_enough = remote
            .one_way()
            .is_some_and(|way| way * hops + self.pace.period < self.pace.period * ticks.into());
        let (bytes, most) = (remote.channel.unacknowledged(), self.config.redundancy.into());
        let is_affordable =
            || (self.pace.stepped as usize).is_multiple_of(bytes.div_ceil(REPEATED_BYTES));
        if is_fast_enough && (1..=most).contains(&bytes) && is_affordable() {
            self.scratch.clear();
            remote.channel.transmit(
                now,
                Room { bytes: cx.max_payload(to), redundancy: most },
                &mut self.scratch,
            );
            cx.send_on(LANE, to, &self.scratch);
        }
    }

    fn sync(&self, now: Time) -> Option<SyncState> {
        let decided = self.log.ticks;
        self.has_state.then(|| SyncState {
            role: self.role(),
            epoch: self.log.view.epoch,
            decided,
            held: self.holds.saturating_sub(decided),
            stepped: self.pace.stepped.wrapping_sub(decided).cast_signed(),
            until_step: ((self.pace.due - now).as_micros().max(0) + 500).div_euclid(1000) as u32,
            checksum: self.checksums.back().map(|&(tick, checksum)| (decided - tick, checksum)),
            lead: 0,
        })
    }

    pub(super) fn role(&self) -> Role {
        if !self.is_member && !self.is_voter {
            if self.is_ready_to_join() { Role::Joining } else { Role::Idle }
        } else if self.leaving_since.is_some() && self.pending.is_settled_by(self.log.ticks) {
            Role::Leaving
        } else if self.has_quorum {
            Role::Active
        } else {
            Role::Idle
        }
    }
}
