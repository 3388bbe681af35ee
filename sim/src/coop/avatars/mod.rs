//! Avatars in the built-in game: each peer moves its own, and shows the others' on every frame.
//!
//! An avatar's motion starts when its owner does, and runs on the owner's steady clock. Senders and
//! receivers are given the wall clock, so that a script can offset it or make it jump.

mod measure;
mod setup;

use std::sync::Arc;

pub(super) use measure::checks;
pub use setup::Setup;

use crate::kernel::{Context, Failure, Identity, Lane, Packet, PeerId, Tick, Time};
use crate::motion::{Layout, Motion, Pose, Receiver, Sender};

pub(super) const LANE: Lane = Lane::new(2);

/// The avatars on one peer.
pub struct Avatars {
    setup: Arc<Setup>,
    /// For each group of the setup.
    ends: Vec<End>,
    /// The true motion of this peer's own avatars.
    motions: Vec<Option<Motion>>,
    /// The uptimes of the last tick, and of the next tick and frame.
    sampled: Time,
    next_tick: Time,
    next_frame: Time,
    frame: Frame,
    packet: Vec<u8>,
}

/// This peer's end of a group's packets.
enum End {
    /// The sender is made on the first tick, when the room in a packet is known.
    Owner(Option<Box<Sender>>),
    Observer(Box<Receiver>),
}

/// What a peer drew. It is stated to the checks on each frame.
struct Frame {
    uptime: Time,
    poses: Vec<Option<Pose>>,
}

/// A packet went to every other peer. It is stated to the checks.
struct Sent {
    group: usize,
    bytes: usize,
}

impl Avatars {
    pub(super) fn new(setup: &Arc<Setup>, identity: &Identity) -> Avatars {
        let end = |group: &setup::Group| match group.owner == identity.me {
            true => End::Owner(None),
            false => End::Observer(Receiver::new(&group.strategy, &group.layout).into()),
        };
        let count = setup.names().len();
        let own = |avatar| {
            (setup.owner(avatar) == identity.me).then(|| setup.motion(avatar, identity.seed))
        };
        let motions: Vec<Option<Motion>> = (0..count).map(own).collect();
        let start_if = |is_needed| if is_needed { Time::ZERO } else { Time::NEVER };
        Avatars {
            setup: setup.clone(),
            ends: setup.groups.iter().map(end).collect(),
            sampled: Time::ZERO,
            next_tick: start_if(motions.iter().any(Option::is_some)),
            next_frame: start_if(count > 0),
            motions,
            frame: Frame { uptime: Time::ZERO, poses: vec![None; count] },
            packet: Vec::new(),
        }
    }

    /// Where this peer drew `avatar` on its last frame: the truth if it is the owner. It is `None`
    /// until the first update arrives.
    pub fn pose(&self, avatar: usize) -> Option<Pose> {
        self.frame.poses[avatar]
    }

    /// [`pose`](Avatars::pose) for every avatar, in the order of the scenario.
    pub fn poses(&self) -> &[Option<Pose>] {
        &self.frame.poses
    }

    /// How many updates of `avatar` this peer has received.
    pub fn updates(&self, avatar: usize) -> u32 {
        let mut groups = self.setup.groups.iter().zip(&self.ends);
        let count = groups.find_map(|(group, end)| {
            let End::Observer(receiver) = end else { return None };
            let id = group.avatars.iter().position(|&member| member == avatar)?;
            Some(receiver.updates(id as u32))
        });
        count.unwrap_or(0)
    }

    pub(super) fn receive(
        &mut self,
        packet: Packet<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let found = self.setup.group_of_packet(packet.from, packet.bytes);
        match found.map(|(group, bytes)| (&mut self.ends[group], bytes)) {
            Some((End::Observer(receiver), bytes)) => {
                receiver.receive(cx.now(), bytes).map_err(Failure::new)
            }
            _ => Err(Failure::new("motion came from a peer that owns no such avatar")),
        }
    }

    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let uptime = cx.uptime();
        let after = |rate: u32| Tick::at(uptime + Time::from_micros(1), rate).time(rate);
        if uptime >= self.next_tick {
            self.send(cx);
            self.next_tick = after(self.setup.tick_rate);
            cx.wake_at(self.next_tick);
        }
        if uptime >= self.next_frame {
            self.draw(cx);
            self.next_frame = after(self.setup.view.frame_rate);
            cx.wake_at(self.next_frame);
        }
        Ok(())
    }

    fn send(&mut self, cx: &mut Context<'_>) {
        let (before, time) = (self.sampled.as_secs_f64(), cx.uptime().as_secs_f64());
        self.sampled = cx.uptime();
        for (index, (group, end)) in self.setup.groups.iter().zip(&mut self.ends).enumerate() {
            let End::Owner(sender) = end else { continue };
            let sender = sender.get_or_insert_with(|| {
                let rooms = cx.others().into_iter().map(|peer: PeerId| cx.max_payload(peer));
                let max_payload = rooms.fold(group.layout.max_payload, usize::min);
                Sender::new(&group.strategy, &Layout { max_payload, ..group.layout.clone() }).into()
            });
            let motions = group.avatars.iter().filter_map(|&avatar| self.motions[avatar].as_ref());
            let samples = (0..).zip(motions.map(|motion| motion.sample(before, time)));
            sender.tick(cx.now(), samples, |bytes| {
                self.packet.clear();
                self.packet.extend(group.tag.iter().chain(bytes));
                cx.witness(&Sent { group: index, bytes: self.packet.len() });
                for peer in cx.others() {
                    cx.send_on(LANE, peer, &self.packet);
                }
            });
        }
    }

    fn draw(&mut self, cx: &mut Context<'_>) {
        let (now, time) = (cx.now(), cx.uptime().as_secs_f64());
        self.frame.uptime = cx.uptime();
        for (group, end) in self.setup.groups.iter().zip(&mut self.ends) {
            for (id, &avatar) in (0..).zip(&group.avatars) {
                self.frame.poses[avatar] = match end {
                    End::Owner(_) => self.motions[avatar].as_ref().map(|motion| motion.pose(time)),
                    End::Observer(receiver) => receiver.show(now, id),
                };
            }
        }
        cx.witness(&self.frame);
    }
}
