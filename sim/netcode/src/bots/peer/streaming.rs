//! The baseline that streams positions, with the same code that avatars use.

use std::collections::BTreeMap;

use waylay_core::kernel::{Context, Failure, Packet, PeerId, PeerSet, Time};

use super::slots::{Slot, Slots};
use crate::bots::bot::Frame;
use crate::bots::{Bot, POSITIONS_LANE, Setup, SyncMode};
use crate::motion::{Layout, Pose, Receiver, Sample, Sender, Strategy};

pub(super) struct Streaming {
    strategy: Strategy,
    layout: Layout,
    /// It is made on the first frame, when the room in a packet is known.
    pub sender: Option<Sender>,
    /// The peers that the last frame was sent to.
    listeners: PeerSet,
    pub receivers: BTreeMap<PeerId, Receiver>,
}

impl Setup {
    /// Whether the bots' positions are streamed, which calls for [`Greetings`](crate::motion::Greetings).
    pub fn is_streamed(&self) -> bool {
        matches!(self.fight.sync, SyncMode::Positions(_)) && !self.entries.is_empty()
    }
}

impl Streaming {
    pub fn new(setup: &Setup) -> Option<Streaming> {
        let SyncMode::Positions(strategy) = &setup.fight.sync else { return None };
        let speed = setup.entries.iter().map(|entry| entry.kind.speed).reduce(f64::min)?;
        let layout =
            Layout { tick_rate: setup.frame_rate(), facing: true, speed, ..Layout::default() };
        Some(Streaming {
            strategy: strategy.clone(),
            layout,
            sender: None,
            listeners: PeerSet::default(),
            receivers: BTreeMap::new(),
        })
    }

    pub fn send(&mut self, slots: &Slots, to: PeerSet, frame: &Frame<'_>, cx: &mut Context<'_>) {
        let sender = self.sender.get_or_insert_with(|| {
            let rooms = cx.others().into_iter().map(|peer| cx.max_payload(peer));
            let max_payload = rooms.fold(self.layout.max_payload, usize::min);
            Sender::new(&self.strategy, &Layout { max_payload, ..self.layout.clone() })
        });
        if !(to - std::mem::replace(&mut self.listeners, to)).is_empty() {
            sender.greet();
        }
        let sample = |Slot { bot, .. }: &Slot| {
            let pose = Pose { facing: bot.facing, ..Pose::at(bot.position) };
            (bot.row as u32, Sample { pose, velocity: Some(bot.velocity), teleported: false })
        };
        let samples = slots.iter().filter(|slot| slot.role.is_official()).map(sample);
        sender.tick(frame.now, samples, |packet| {
            to.into_iter().for_each(|peer| cx.send_on(POSITIONS_LANE, peer, packet));
        });
    }

    pub fn receive(
        &mut self,
        packet: Packet<'_>,
        round_trip: Option<Time>,
        cx: &Context<'_>,
    ) -> Result<(), Failure> {
        let receiver = self.receivers.entry(packet.from);
        let receiver = receiver.or_insert_with(|| Receiver::new(&self.strategy, &self.layout));
        round_trip.into_iter().for_each(|time| receiver.round_trip(time));
        Ok(receiver.receive(cx.uptime(), packet.bytes)?)
    }

    /// Puts `bot` where its authority's stream has it. Until that begins, it stands still.
    pub fn show(&mut self, bot: &mut Bot, frame: &Frame<'_>) {
        let receiver = bot.assignment.authority.and_then(|peer| self.receivers.get_mut(&peer));
        if let Some(pose) = receiver.and_then(|receiver| receiver.show(frame.now, bot.row as u32)) {
            bot.velocity = (pose.position - bot.position) * (1.0 / frame.seconds.max(1e-6));
            (bot.position, bot.facing) = (pose.position, pose.facing);
        }
    }

    /// Drops what earlier authorities sent about the bot in `row`.
    pub fn forget(&mut self, row: usize) {
        self.receivers.values_mut().for_each(|receiver| receiver.forget(row as u32));
    }
}
