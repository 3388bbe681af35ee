//! Messages on their way in: each waits for its time and its epoch, or is dropped.

use waylay_core::kernel::{Context, Failure, Packet, PeerId, Tick, Time};

use super::follow::reveal;
use super::queues::{Deferral, Delivery};
use super::slots::Slot;
use super::{Bots, STALE, witness};
use crate::bots::bot::Frame;
use crate::bots::events::Activity;
use crate::bots::wire::{self, Body, Message};
use crate::bots::{BotEvent, Decision, Dropped, Held, Life, Share, SyncMode, Worded};

impl Bots {
    pub(super) fn unpack(
        &mut self,
        packet: Packet<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let from = packet.from;
        for batch in self.transport.receive(packet, cx)? {
            let (frame, messages) = wire::read(&batch, self.setup.fight.precision)?;
            let sent = Tick(frame).time(self.setup.frame_rate());
            let at = self.transport.arrival(from, sent, cx.uptime(), self.setup.fight.delay);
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
                match self.deferral(&delivery) {
                    Some(Deferral::Held(_)) => self.inbox.held.push(delivery),
                    _ => self.sort(delivery, frame, cx),
                }
            }
        }
        for delivery in self.inbox.take_due(frame.now) {
            self.sort(delivery, frame, cx);
        }
    }

    fn deferral(&self, delivery: &Delivery) -> Option<Deferral> {
        let assignment = self.table.as_ref()?.assignments()[delivery.row];
        match assignment.life {
            Life::Unborn => Some(Deferral::Held(Held::NotSpawned)),
            Life::Dead => Some(Deferral::Dropped(Dropped::Dead)),
            _ if delivery.epoch < assignment.epoch => {
                Some(Deferral::Dropped(Dropped::EarlierEpoch))
            }
            _ if delivery.epoch > assignment.epoch => Some(Deferral::Held(Held::LaterEpoch)),
            _ => None,
        }
    }

    fn sort(&mut self, delivery: Delivery, frame: &Frame<'_>, cx: &mut Context<'_>) {
        let Some(deferral) = self.deferral(&delivery) else {
            return self.apply(delivery, frame.before, frame, cx);
        };
        let run = (delivery.epoch, deferral);
        if self.inbox.told.insert(delivery.row, run) != Some(run) {
            let (bot, from) = (self.setup.name(delivery.row), cx.name(delivery.from));
            cx.emit(&match deferral {
                Deferral::Held(why) => BotEvent::BotMessageHeld { bot, from, why },
                Deferral::Dropped(why) => BotEvent::BotMessageDropped { bot, from, why },
            });
        }
        match deferral {
            Deferral::Dropped(_) => cx.count("bots.messages_dropped", 1.0),
            Deferral::Held(_) => {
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
        // Under a baseline, a correction counts only for a bot that this peer has yet to show.
        let is_heeded = is_own || !bot.is_known || setup.fight.sync == SyncMode::Goals;
        match delivery.body {
            Body::Began(task) => {
                bot.start_task(task, delivery.at, shown_at, &setup.arena);
                bot.animation = self.cosmetics.below(bot.kind.animations);
                reveal(bot, setup, cx);
                self.tell(&delivery, task.goal.into(), cx);
            }
            Body::Did(decision @ Decision::Target(target)) => {
                bot.target = target;
                self.tell(&delivery, decision, cx);
            }
            Body::Did(decision) if bot.is_known && frame.now - delivery.at < STALE => {
                self.tell(&delivery, decision, cx);
                self.show_attack(&delivery, decision, frame, cx);
            }
            Body::Corrected { task, age, facing } if is_heeded => {
                bot.facing = if bot.is_known { bot.facing } else { facing };
                bot.correct(task, delivery.at - age, shown_at, &setup.arena);
                reveal(bot, setup, cx);
            }
            Body::Targets(target) if is_heeded || setup.fight.sync != SyncMode::Independent => {
                bot.target = target;
            }
            Body::Health { .. } if role.is_official() => {}
            Body::Health { totals, is_whole: true } => bot.totals = totals,
            Body::Health { totals, is_whole: false } => {
                totals.0.into_iter().for_each(|share| _ = bot.totals.merge(share));
            }
            Body::Struck(victim) if frame.now - delivery.at < STALE => {
                self.attacks.strike(setup, bot, victim, frame, cx);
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
            witness(bot, Activity::Decided { is_official: role.is_official() }, cx);
            cx.emit(&BotEvent::BotDecided { bot: self.setup.name(bot.row), decision });
        } else {
            cx.emit(&BotEvent::BotFollowed { bot: self.setup.name(bot.row), decision });
        }
    }

    /// Shows a shot, a grenade or an action.
    fn show_attack(
        &mut self,
        delivery: &Delivery,
        decision: Decision,
        frame: &Frame<'_>,
        cx: &mut Context<'_>,
    ) {
        let Some(Slot { bot, role }) = self.slots.at_row(delivery.row) else { return };
        let angle = self.attacks.show_attack(&self.setup, bot, decision, frame, cx);
        let which = match decision {
            Decision::Fire(aim) => aim.stray.to_bits(),
            Decision::Launch(aim) => !aim.stray.to_bits(),
            Decision::Grenade(at) => at.x.to_bits() ^ at.y.to_bits().rotate_left(32) ^ 1,
            Decision::Action(action) => u64::from(action.0) + 2,
            Decision::Goal(_) | Decision::Target(_) => return,
        };
        let is_source = role.is_official();
        witness(bot, Activity::Shot { key: (delivery.frame, which), angle, is_source }, cx);
    }
}
