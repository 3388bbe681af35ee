//! One peer's avatars: sending its own, and receiving and showing the others'.

use std::sync::Arc;

use waylay_core::kernel::{Context, Failure, Identity, Lane, Packet, PeerId, Tick, Time};

use super::greetings::Greeting;
use super::handover::SharedAvatar;
use super::pings::{self, Pings};
use super::setup::{Group, Setup};
use crate::motion::{Layout, Motion, Pose, Receiver, Sample, Sender};

pub(super) const LANE: Lane = Lane::new(2);

/// The most bytes that come before the motion in a packet of an avatar that can change owner, but
/// for its tag, until it has done so 127 times.
const SHARED_HEAD: usize = 2;

/// The avatars on one peer.
pub struct Avatars {
    setup: Arc<Setup>,
    /// For each group of the setup.
    ends: Vec<End>,
    /// The uptimes of the last tick, and of the next tick and frame.
    sampled: Time,
    next_tick: Time,
    next_frame: Time,
    frame: Frame,
    pings: Pings,
    packet: Vec<u8>,
}

/// This peer's end of a group's packets.
enum End {
    /// It is made on the first tick, when the room in a packet is known.
    Owner(Option<Box<Owner>>),
    Observer(Box<Receiver>),
    Shared(Box<SharedAvatar>),
}

struct Owner {
    sender: Sender,
    /// The true motion of each avatar of the group, and its sample on the last tick.
    avatars: Vec<(Motion, Sample)>,
}

/// How one of a peer's own avatars moves. It is stated to the checks when the peer starts.
pub(super) struct Truth {
    pub avatar: usize,
    pub motion: Motion,
}

/// What a peer drew. It is stated to the checks on each frame.
pub(super) struct Frame {
    pub uptime: Time,
    pub poses: Vec<Option<Pose>>,
    /// The avatars that can change owner and are now this peer's, and whether each has teleported.
    pub owned: Vec<(usize, bool)>,
}

/// A packet went to every other peer. It is stated to the checks.
pub(super) struct Sent {
    pub group: usize,
    pub bytes: usize,
}

impl Avatars {
    pub(super) fn new(setup: &Arc<Setup>, identity: &Identity) -> Avatars {
        let end = |group: &Group| match group.owner == identity.me {
            _ if group.is_shared() => {
                let motion = (setup.avatars[group.avatars[0]].motion)(identity.seed);
                End::Shared(SharedAvatar::new(group, motion, identity.me).into())
            }
            true => End::Owner(None),
            false => End::Observer(Receiver::new(&group.strategy, &group.layout).into()),
        };
        let count = setup.names().len();
        let owns_any = setup.groups.iter().any(|group| group.owners.contains(identity.me));
        let start_if = |is_needed| if is_needed { Time::ZERO } else { Time::NEVER };
        let is_shown =
            |group: &&Group| group.may_reach(identity.me) && setup.viewers.contains(identity.me);
        let pinged = setup.groups.iter().filter(is_shown).flat_map(|group| {
            let interval = group.strategy.smoothing.ping_interval();
            group
                .owners
                .without(identity.me)
                .into_iter()
                .filter_map(move |it| Some((it, interval?)))
        });
        let (owners, intervals): (Vec<_>, Vec<_>) = pinged.unzip();
        Avatars {
            pings: Pings::new(owners.into_iter().collect(), intervals.into_iter().min()),
            setup: setup.clone(),
            ends: setup.groups.iter().map(end).collect(),
            sampled: Time::ZERO,
            next_tick: start_if(owns_any),
            next_frame: start_if(count > 0 && setup.viewers.contains(identity.me)),
            frame: Frame { uptime: Time::ZERO, poses: vec![None; count], owned: Vec::new() },
            packet: Vec::new(),
        }
    }

    /// Where this peer drew `avatar` on its last frame: the truth if it is the owner. It is `None`
    /// until the first update arrives.
    pub fn pose(&self, avatar: usize) -> Option<Pose> {
        self.frame.poses[avatar]
    }

    /// [`pose`](Avatars::pose) for every avatar, in the order of the [`Setup`].
    pub fn poses(&self) -> &[Option<Pose>] {
        &self.frame.poses
    }

    /// How many updates of `avatar` this peer has received.
    pub fn updates(&self, avatar: usize) -> u32 {
        let (group, id) = self.setup.place(avatar);
        match &self.ends[group] {
            End::Observer(receiver) => receiver.updates(id),
            End::Shared(shared) => shared.updates(),
            End::Owner(_) => 0,
        }
    }

    /// The peer that moves `avatar`, as far as this one knows.
    pub fn owner(&self, avatar: usize) -> PeerId {
        match &self.ends[self.setup.place(avatar).0] {
            End::Shared(shared) => shared.owner,
            _ => self.setup.owner(avatar),
        }
    }

    /// Hands `avatar` over to another of the peers that may own it. Returns false, and does
    /// nothing, if it is not this peer's or cannot be that one's.
    pub fn hand_over(&mut self, avatar: usize, to: PeerId, cx: &mut Context<'_>) -> bool {
        let (group, end) = (self.setup.group(avatar), &mut self.ends[self.setup.place(avatar).0]);
        let End::Shared(shared) = end else { return false };
        let is_given =
            group.owners.without(cx.me()).contains(to) && shared.give(to, group, cx.uptime());
        self.send_offers(cx);
        is_given
    }

    pub(super) fn receive(
        &mut self,
        packet: Packet<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        if packet.lane == pings::LANE {
            return self.receive_ping(packet, cx);
        }
        let found = self.setup.group_of_packet(packet.from, packet.bytes);
        match found.map(|(group, bytes)| (&mut self.ends[group], group, bytes)) {
            Some((End::Observer(receiver), _, bytes)) => {
                receiver.receive(cx.now(), bytes).map_err(Failure::new)
            }
            Some((End::Shared(shared), group, bytes)) => {
                shared.receive((packet.from, bytes), &self.setup.groups[group], cx)
            }
            _ => Err(Failure::new("motion came from a peer that owns no such avatar")),
        }
    }

    pub(super) fn notice(&mut self, greeting: Greeting) {
        for (group, end) in self.setup.groups.iter().zip(&mut self.ends) {
            match (greeting, end) {
                (Greeting::SendAll, End::Owner(Some(owner))) => owner.sender.greet(),
                (Greeting::Restarted(peer), End::Observer(receiver)) if group.owner == peer => {
                    receiver.owner_restarted();
                }
                (_, End::Shared(shared)) => shared.notice(greeting),
                _ => {}
            }
        }
    }

    fn receive_ping(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        let Some(time) = Pings::receive(packet, cx)? else { return Ok(()) };
        for (group, end) in self.setup.groups.iter().zip(&mut self.ends) {
            let receiver = match end {
                End::Observer(receiver) if group.owner == packet.from => Some(&mut **receiver),
                End::Shared(shared) if shared.owner == packet.from => shared.receiver(),
                _ => None,
            };
            receiver.into_iter().for_each(|receiver| receiver.round_trip(time));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) {
        self.pings.poll(cx);
        let uptime = cx.uptime();
        let after = |rate: u32| Tick::at(uptime + Time::from_micros(1), rate).time(rate);
        if uptime >= self.next_tick {
            self.send(cx);
            self.send_offers(cx);
            self.next_tick = after(self.setup.lobby.tick_rate);
            cx.wake_at(self.next_tick);
        }
        if uptime >= self.next_frame {
            self.draw(cx);
            self.next_frame = after(self.setup.view.frame_rate);
            cx.wake_at(self.next_frame);
        }
    }

    fn send(&mut self, cx: &mut Context<'_>) {
        let (before, time) = (self.sampled.as_secs_f64(), cx.uptime().as_secs_f64());
        self.sampled = cx.uptime();
        for (index, (group, end)) in self.setup.groups.iter().zip(&mut self.ends).enumerate() {
            let (tag, now) = (self.setup.tag(cx.me(), index), cx.now());
            let mut send = |bytes: &[u8], cx: &mut Context<'_>| {
                self.packet.clear();
                self.packet.extend(tag);
                self.packet.extend_from_slice(bytes);
                cx.witness(&Sent { group: index, bytes: self.packet.len() });
                for peer in self.setup.viewers.without(cx.me()) {
                    cx.send_on(LANE, peer, &self.packet);
                }
            };
            let head = usize::from(tag.is_some());
            match end {
                End::Owner(owner) => {
                    let owner = owner
                        .get_or_insert_with(|| Owner::start(&self.setup, group, head, cx).into());
                    let samples = owner.avatars.iter_mut().map(|(motion, sample)| {
                        *sample = motion.sample(before, time);
                        *sample
                    });
                    owner.sender.tick(now, (0..).zip(samples), |bytes| send(bytes, cx));
                }
                End::Shared(shared) => {
                    let room = room(cx);
                    let new_sender = || sender(group, head + SHARED_HEAD, room);
                    shared.tick((now, self.sampled), new_sender, |bytes| send(bytes, cx));
                }
                End::Observer(_) => {}
            }
        }
    }

    fn send_offers(&mut self, cx: &mut Context<'_>) {
        for (index, end) in self.ends.iter_mut().enumerate() {
            if let End::Shared(shared) = end
                && let Some((to, offer)) = shared.due_offer(cx)
            {
                let packet =
                    Vec::from_iter(self.setup.tag(cx.me(), index).into_iter().chain(offer));
                cx.send_on(LANE, to, &packet);
            }
        }
    }

    fn draw(&mut self, cx: &mut Context<'_>) {
        let (now, uptime) = (cx.now(), cx.uptime());
        self.frame.uptime = uptime;
        self.frame.owned.clear();
        for (group, end) in self.setup.groups.iter().zip(&mut self.ends) {
            for (id, &avatar) in group.avatars.iter().enumerate() {
                self.frame.poses[avatar] = match end {
                    End::Owner(owner) => owner.as_ref().map(|owner| match &owner.avatars[id] {
                        (_, sample) if uptime == self.sampled => sample.pose,
                        (motion, _) => motion.pose(uptime.as_secs_f64()),
                    }),
                    End::Observer(receiver) => receiver.show(now, id as u32),
                    End::Shared(shared) => {
                        let (pose, has_teleported) = shared.draw(now, uptime);
                        self.frame.owned.extend(has_teleported.map(|it| (avatar, it)));
                        pose
                    }
                };
            }
        }
        cx.witness(&self.frame);
    }
}

impl Owner {
    fn start(setup: &Setup, group: &Group, head: usize, cx: &mut Context<'_>) -> Owner {
        let sender = sender(group, head, room(cx));
        let start = |&avatar: &usize| {
            let truth =
                Truth { avatar, motion: (setup.avatars[avatar].motion)(cx.identity().seed) };
            cx.witness(&truth);
            (truth.motion, Sample::default())
        };
        Owner { sender, avatars: group.avatars.iter().map(start).collect() }
    }
}

/// The most bytes that a packet to any peer can carry.
fn room(cx: &Context<'_>) -> usize {
    cx.others().into_iter().map(|peer| cx.max_payload(peer)).min().unwrap_or(usize::MAX)
}

/// A sender whose packets will have `head` bytes put before them.
fn sender(Group { strategy, layout, .. }: &Group, head: usize, room: usize) -> Sender {
    let max_payload = room.min(layout.max_payload).saturating_sub(head);
    Sender::new(strategy, &Layout { header: layout.header + head, max_payload, ..layout.clone() })
}
