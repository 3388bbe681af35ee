//! Messages on their way in: each waits for its time and its epoch, or is dropped.

use std::collections::{BTreeMap, VecDeque};

use waylay_core::kernel::{Context, Failure, Packet, PeerId, Tick, Time};

use super::seats::reveal;
use super::slots::Slot;
use super::{Bots, STALE, witness};
use crate::bots::bot::Frame;
use crate::bots::events::Deed;
use crate::bots::wire::{self, Body, Message};
use crate::bots::{BotEvent, Decision, Dropped, Held, Life, Share, SyncMode, Worded};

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
enum Setback {
    Held(Held),
    Dropped(Dropped),
}

#[derive(Default)]
pub(super) struct Inbox {
    /// By sender, those whose time has not come.
    early: BTreeMap<PeerId, VecDeque<Delivery>>,
    /// None of them is due before this.
    next_due: Time,
    /// Those that are ahead of the strict state, and whether that has moved since they were tried.
    held: Vec<Delivery>,
    is_worth_trying: bool,
    /// By row, the epoch of the last message that met a setback, and which.
    told: BTreeMap<usize, (u32, Setback)>,
}

impl Inbox {
    pub fn reconsider(&mut self) {
        self.is_worth_trying = true;
    }

    fn take_due(&mut self, now: Time) -> Vec<Delivery> {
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

impl Bots {
    pub(super) fn unpack(
        &mut self,
        packet: Packet<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let from = packet.from;
        for batch in self.post.receive(packet, cx)? {
            let (frame, messages) = wire::read(&batch, self.setup.fight.precision)?;
            let sent = Tick(frame).time(self.setup.frame_rate());
            let at = self.post.arrival(from, sent, cx.uptime(), self.setup.fight.delay);
            self.inbox.next_due = self.inbox.next_due.min(at);
            for message in messages {
                let delivery = self.address(message, from, frame, at)?;
                self.inbox.early.entry(from).or_default().push_back(delivery);
            }
        }
        Ok(())
    }

    /// Finds the row that `message` is about, and refuses one that names what does not exist.
    pub(super) fn address(
        &self,
        Message { bot, epoch, body }: Message,
        from: PeerId,
        frame: u32,
        at: Time,
    ) -> Result<Delivery, Failure> {
        let setup = &*self.setup;
        let unknown = |what: &dyn std::fmt::Debug| {
            Failure::new(format_args!("{what:?} names something that the scenario does not have"))
        };
        let row = setup.row(bot).ok_or_else(|| unknown(&bot))?;
        match body.decision() {
            Some(decision) if !decision.is_possible(setup, &setup.entries[row].kind) => {
                Err(unknown(&decision))
            }
            _ => Ok(Delivery { from, frame, at, row, epoch, body }),
        }
    }

    /// Applies the messages that are due.
    pub(super) fn deliver(&mut self, frame: &Frame<'_>, cx: &mut Context<'_>) {
        if std::mem::take(&mut self.inbox.is_worth_trying) {
            for delivery in std::mem::take(&mut self.inbox.held) {
                match self.setback(&delivery) {
                    Some(Setback::Held(_)) => self.inbox.held.push(delivery),
                    _ => self.sort(delivery, frame, cx),
                }
            }
        }
        for delivery in self.inbox.take_due(frame.now) {
            self.sort(delivery, frame, cx);
        }
    }

    fn setback(&self, delivery: &Delivery) -> Option<Setback> {
        let seat = self.table.as_ref()?.seats()[delivery.row];
        match seat.life {
            Life::Unborn => Some(Setback::Held(Held::NotSpawned)),
            Life::Dead => Some(Setback::Dropped(Dropped::Dead)),
            _ if delivery.epoch < seat.epoch => Some(Setback::Dropped(Dropped::EarlierEpoch)),
            _ if delivery.epoch > seat.epoch => Some(Setback::Held(Held::LaterEpoch)),
            _ => None,
        }
    }

    fn sort(&mut self, delivery: Delivery, frame: &Frame<'_>, cx: &mut Context<'_>) {
        let Some(setback) = self.setback(&delivery) else {
            return self.apply(delivery, frame.before, frame, cx);
        };
        let run = (delivery.epoch, setback);
        if self.inbox.told.insert(delivery.row, run) != Some(run) {
            let (bot, from) = (self.setup.name(delivery.row), cx.name(delivery.from));
            cx.emit(&match setback {
                Setback::Held(why) => BotEvent::BotMessageHeld { bot, from, why },
                Setback::Dropped(why) => BotEvent::BotMessageDropped { bot, from, why },
            });
        }
        match setback {
            Setback::Dropped(_) => cx.count("bots.messages_dropped", 1.0),
            Setback::Held(_) => {
                cx.count("bots.messages_held", 1.0);
                self.inbox.held.push(delivery);
            }
        }
    }

    /// Does what a message of the present epoch says. It is the only way that a decision takes
    /// effect, on the authority as anywhere else. The bot was last moved at `shown_at`.
    pub(super) fn apply(
        &mut self,
        delivery: Delivery,
        shown_at: Time,
        frame: &Frame<'_>,
        cx: &mut Context<'_>,
    ) {
        let (setup, is_own) = (&*self.setup, delivery.from == self.identity.me);
        let Some(Slot { bot, role }) = self.slots.at_row_mut(delivery.row) else { return };
        // Under a baseline, a peer takes the authority's word on a bot only to find it at first.
        let is_heeded = is_own || !bot.is_known || setup.fight.sync == SyncMode::Goals;
        match delivery.body {
            Body::Began(errand) => {
                bot.set_out(errand, delivery.at, shown_at, &setup.arena);
                bot.animation = self.cosmetics.below(bot.kind.animations);
                reveal(bot, setup, cx);
                self.tell(&delivery, errand.goal.into(), cx);
            }
            Body::Did(decision @ Decision::Target(target)) => {
                bot.target = target;
                self.tell(&delivery, decision, cx);
            }
            Body::Did(decision) if bot.is_known && frame.now - delivery.at < STALE => {
                self.tell(&delivery, decision, cx);
                self.unleash(&delivery, decision, frame, cx);
            }
            Body::Corrected { errand, age, facing } if is_heeded => {
                bot.facing = if bot.is_known { bot.facing } else { facing };
                bot.correct(errand, delivery.at - age, shown_at, &setup.arena);
                reveal(bot, setup, cx);
            }
            Body::Targets(target) if is_heeded || setup.fight.sync != SyncMode::Independent => {
                bot.target = target;
            }
            Body::Health { .. } if role.is_official() => {}
            Body::Health { tally, is_whole: true } => bot.tally = tally,
            Body::Health { tally, is_whole: false } => {
                tally.0.into_iter().for_each(|share| _ = bot.tally.merge(share));
            }
            Body::Struck(victim) if frame.now - delivery.at < STALE => {
                self.hazards.strike(setup, bot, victim, frame, cx);
            }
            Body::Total { life, total } => {
                self.count(delivery.row, Some(Share { player: delivery.from, life, total }))
            }
            Body::Forced(decision) => self.outbox.forced.push((delivery.row, decision)),
            _ => {}
        }
    }

    fn tell(&self, delivery: &Delivery, decision: Decision, cx: &mut Context<'_>) {
        let Some(Slot { bot, role }) = self.slots.at_row(delivery.row) else { return };
        let decision = Worded::of(decision, &self.setup, &bot.kind);
        if delivery.from == self.me() {
            witness(bot, Deed::Decided { is_official: role.is_official() }, cx);
            cx.emit(&BotEvent::BotDecided { bot: self.setup.name(bot.row), decision });
        } else {
            cx.emit(&BotEvent::BotFollowed { bot: self.setup.name(bot.row), decision });
        }
    }

    /// Shows a shot, a grenade or an action.
    fn unleash(
        &mut self,
        delivery: &Delivery,
        decision: Decision,
        frame: &Frame<'_>,
        cx: &mut Context<'_>,
    ) {
        let Some(Slot { bot, role }) = self.slots.at_row(delivery.row) else { return };
        let angle = self.hazards.unleash(&self.setup, bot, decision, frame, cx);
        let which = match decision {
            Decision::Fire(aim) => aim.stray.to_bits(),
            Decision::Launch(aim) => !aim.stray.to_bits(),
            Decision::Grenade(at) => at.x.to_bits() ^ at.y.to_bits().rotate_left(32) ^ 1,
            Decision::Action(action) => u64::from(action.0) + 2,
            Decision::Goal(_) | Decision::Target(_) => return,
        };
        let is_source = role.is_official();
        witness(bot, Deed::Shot { key: (delivery.frame, which), angle, is_source }, cx);
    }
}
