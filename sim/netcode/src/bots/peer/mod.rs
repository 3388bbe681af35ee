//! One peer's bots. Each file here adds one job to [`Bots`]:
//!
//! - `follow`: following the strict state, which gives and takes bots and authority;
//! - `incoming`: holding, dropping and applying messages;
//! - `outgoing`: thinking, and telling the others;
//! - `shooting`: this player's hits on bots;
//! - `attacks`: the bots' hits on this player;
//! - `streaming`: the baseline that sends positions.

mod attacks;
mod follow;
mod incoming;
mod outgoing;
mod queues;
mod shooting;
mod slots;
mod streaming;

use std::sync::Arc;

use self::attacks::Attacks;
pub use self::attacks::Shot;
use waylay_core::kernel::{
    Context, Failure, Identity, Packet, PeerId, PeerSet, Stream, Tick, Time,
};

use self::queues::{Inbox, Outbox};
use self::slots::{Role, Slots};
use self::streaming::Streaming;
use super::bot::Frame;
use super::events::{Activity, Fact};
use super::spatial::SpatialIndex;
use super::wire::{LANE, POSITIONS_LANE, Transport};
use super::{Action, Bot, BotEvent, BotId, Brain, Fighter, Handle, Order, Setup, Table};
use crate::motion::{Pose, Receiver, Sender};

/// A shot or a blow that is known this late is not shown, and hurts nobody.
const STALE: Time = Time::from_secs(1);

type BrainMaker = Box<dyn Fn(&Bot) -> Box<dyn Brain>>;

/// One peer's bots. They keep running while the lockstep stalls.
///
/// ```
/// # mod waylay { pub use waylay_core::*; pub use waylay_netcode::*; }
/// use waylay::bots::Bots;
/// use waylay::kernel::Context;
/// use waylay::motion::Vec3;
///
/// /// The player's bomb goes off, and hurts each bot that this peer shows near it.
/// fn explode(bots: &mut Bots, at: Vec3, cx: &mut Context<'_>) {
///     let near = bots.iter().filter(|bot| (bot.position() - at).length() < 3.0);
///     for handle in Vec::from_iter(near.map(|bot| bot.handle())) {
///         bots.hit(handle, 40, cx);
///     }
/// }
/// ```
pub struct Bots {
    setup: Arc<Setup>,
    identity: Identity,
    make_brain: BrainMaker,
    /// The strict state as last followed, and whether this peer is a member in it.
    table: Option<Table>,
    is_member: bool,
    slots: Slots,

    transport: Transport,
    inbox: Inbox,
    outbox: Outbox,
    streaming: Option<Streaming>,
    orders: Vec<Order>,
    actions: Vec<Action>,

    attacks: Attacks,
    /// The avatars that bots may go for, and the bots that this player may hit.
    avatar_index: SpatialIndex,
    bot_index: SpatialIndex,
    /// This player's guns, and when each next fires.
    guns: Vec<(usize, Time)>,
    cosmetics: Stream,

    /// The number of the last frame, and when the next is due.
    frame: Option<u32>,
    next_frame: Time,
    /// The last even and the last odd length of a frame, which are nearly all, and their easings.
    easings: [(Time, f64); 2],
}

impl Bots {
    /// The bots of a peer that has just started. They have the built-in brain.
    pub fn new(setup: &Arc<Setup>, identity: &Identity) -> Bots {
        let (lobby, me) = (&setup.lobby, identity.me);
        let is_idle = setup.entries.is_empty() || !(lobby.players | observers(setup)).contains(me);
        let wanted = match is_there_from_start(setup, identity) {
            true => ((lobby.players - lobby.late) | observers(setup)).without(me),
            false => PeerSet::EMPTY,
        };
        let guns = setup.fight.guns.iter().enumerate();
        let guns = guns.filter(|(_, gun)| setup.owners[gun.avatar.index()] == me);
        Bots {
            setup: setup.clone(),
            identity: identity.clone(),
            make_brain: Box::new(|_| Box::new(Fighter::default())),
            table: None,
            is_member: false,
            slots: Slots::new(setup, identity),
            transport: Transport::new(identity, LANE, wanted, wanted & lobby.late),
            inbox: Inbox::default(),
            outbox: Outbox::new(setup),
            streaming: Streaming::new(setup),
            orders: Vec::new(),
            actions: Vec::new(),
            attacks: Attacks::new(setup, me),
            avatar_index: SpatialIndex::default(),
            bot_index: SpatialIndex::default(),
            guns: guns.map(|(index, gun)| (index, gun.every)).collect(),
            cosmetics: identity.stream("bots.cosmetics"),
            frame: None,
            next_frame: if is_idle { Time::NEVER } else { Time::ZERO },
            easings: [(Time::ZERO, 1.0); 2],
        }
    }

    /// Uses `make` for the brain of each bot that this peer becomes the authority of.
    #[must_use]
    pub fn with_brain(self, make: impl Fn(&Bot) -> Box<dyn Brain> + 'static) -> Bots {
        Bots { make_brain: Box::new(make), ..self }
    }

    /// This peer's handle for `bot`, if that is alive here.
    pub fn find(&self, bot: BotId) -> Option<Handle> {
        self.at_row(self.setup.row(bot)?).map(Bot::handle)
    }

    /// The bot with this peer's `handle`, if it is alive.
    pub fn get(&self, handle: Handle) -> Option<&Bot> {
        self.slots.get(handle).map(|slot| &slot.bot).filter(|bot| bot.is_known)
    }

    /// The bots that this peer shows.
    pub fn iter(&self) -> impl Iterator<Item = &Bot> {
        self.slots.iter().map(|slot| &slot.bot).filter(|bot| bot.is_known)
    }

    /// The attacks that this peer is showing.
    pub fn shots(&self) -> impl Iterator<Item = Shot> {
        self.attacks.shots()
    }

    /// Whether this peer is now the authority of the bot with `handle`.
    pub fn is_authority(&self, handle: Handle) -> bool {
        self.slots.get(handle).is_some_and(|slot| slot.role.is_official())
    }

    #[inline]
    pub(super) fn at_row(&self, row: usize) -> Option<&Bot> {
        self.slots.at_row(row).map(|slot| &slot.bot).filter(|bot| bot.is_known)
    }

    /// Has this peer's player do something, on the next frame on which it has a state.
    pub fn act(&mut self, action: Action) {
        self.actions.push(action);
    }

    /// Takes the orders that are to go into this player's input.
    #[inline]
    pub fn orders(&mut self) -> impl Iterator<Item = Order> {
        self.orders.drain(..)
    }

    /// Takes in a packet of one of the [`LANES`](super::LANES).
    pub fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        match &mut self.streaming {
            Some(streaming) if packet.lane == POSITIONS_LANE => {
                streaming.receive(packet, self.transport.round_trip(packet.from), cx)
            }
            _ => self.unpack(packet, cx),
        }
    }

    /// If positions are streamed, sends all of them again, for a peer that may have missed some.
    pub fn greet(&mut self) {
        self.streaming.iter_mut().flat_map(|it| &mut it.sender).for_each(Sender::greet);
    }

    /// Notes that `peer` has started again, and any stream of positions from it too.
    pub fn restarted(&mut self, peer: PeerId) {
        let receiver = self.streaming.as_mut().and_then(|it| it.receivers.get_mut(&peer));
        receiver.into_iter().for_each(Receiver::owner_restarted);
    }

    /// Runs a frame if one is due. `avatars` are where this peer shows them, its own included.
    #[inline]
    pub fn poll(&mut self, avatars: &[Option<Pose>], cx: &mut Context<'_>) -> Result<(), Failure> {
        if self.is_due(cx) { self.run_frame(avatars, cx) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn is_due(&self, cx: &Context<'_>) -> bool {
        cx.uptime() >= self.next_frame
    }

    fn run_frame(&mut self, avatars: &[Option<Pose>], cx: &mut Context<'_>) -> Result<(), Failure> {
        self.start_from_first_table(cx);
        let rate = self.setup.frame_rate();
        let next = Tick::at(cx.uptime() + Time::from_micros(1), rate);
        self.next_frame = next.time(rate);
        cx.wake_at(self.next_frame);

        let number = next.0 - 1;
        let last = self.frame.replace(number);
        let (now, before) = (Tick(number).time(rate), Tick(last.unwrap_or(number)).time(rate));
        let seconds = (now - before).as_secs_f64();
        let easing = self.easing(now - before);
        let frame =
            Frame { number, now, before, seconds, easing, avatars, up: self.setup.fight.up };
        let thought = |frame: u32| frame / self.setup.frames_per_thought();
        let is_thinking = last.is_some_and(|last| thought(last) != thought(number));
        if self.table.is_none() {
            return Ok(());
        }

        [&mut self.avatar_index, &mut self.bot_index].into_iter().for_each(SpatialIndex::expire);
        self.attacks.begin_frame();
        self.deliver(&frame, cx);
        self.show(&frame, cx);
        self.play(&frame, cx);
        self.send_frame(is_thinking, &frame, cx)?;
        self.attacks.advance(&self.setup, &frame, cx);
        if let Some(streaming) = &mut self.streaming {
            streaming.send(&self.slots, self.transport.listeners(), &frame, cx);
        }
        self.transport.flush(cx);
        Ok(())
    }

    /// The share of a correction that is left after a frame of this `length`.
    fn easing(&mut self, length: Time) -> f64 {
        let known = &mut self.easings[length.as_micros() as usize % 2];
        if known.0 != length {
            let blend = self.setup.fight.blend.as_secs_f64().max(1e-9);
            *known = (length, libm::exp(-length.as_secs_f64() / blend));
        }
        known.1
    }

    /// Moves every bot, and shows what follows from that alone.
    fn show(&mut self, frame: &Frame<'_>, cx: &mut Context<'_>) {
        let mut blows = Vec::new();
        for slot in self.slots.iter_mut().filter(|slot| slot.bot.is_known) {
            let bot = &mut slot.bot;
            match (&mut self.streaming, &slot.role) {
                (Some(streaming), Role::Remote) => streaming.show(bot, frame),
                _ => bot.act_out(frame),
            }
            if bot.owes_blow && frame.now >= bot.trajectory.end {
                bot.owes_blow = false;
                blows.extend((frame.now - bot.trajectory.end < STALE).then_some(bot.row));
            }
            let begun = bot.derive();
            for (bit, (behaviour, _)) in bot.kind.derived.iter().enumerate() {
                if begun >> bit & 1 == 1 {
                    let (bot, behaviour) = (self.setup.name(bot.row), behaviour.clone());
                    cx.emit(&BotEvent::BotBehaved { bot, behaviour });
                }
            }
        }
        blows.into_iter().for_each(|row| self.land_blow(row, frame, cx));
    }

    fn me(&self) -> PeerId {
        self.identity.me
    }
}

/// Whether a peer is there from the start, and so knows where every bot is.
fn is_there_from_start(setup: &Setup, identity: &Identity) -> bool {
    identity.life == 0 && !setup.lobby.late.contains(identity.me)
}

/// The peers that watch. A relay server that does not play has no use for bots.
fn observers(setup: &Setup) -> PeerSet {
    let lobby = &setup.lobby;
    lobby.roster.all() - lobby.players - lobby.relay.into_iter().collect()
}

fn witness(bot: &Bot, what: Activity, cx: &mut Context<'_>) {
    let life = cx.identity().life;
    cx.witness(&Fact { row: bot.row, epoch: bot.assignment.epoch, life, what });
}
