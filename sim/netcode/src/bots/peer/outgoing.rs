//! What an authority does on a frame: it thinks, sends its decisions, and applies them itself.

use waylay_core::kernel::{Context, Failure, PeerId, PeerSet, Tick, Time};

use super::Bots;
use super::queues::about;
use super::slots::{Role, Slot};
use crate::bots::bot::Frame;
use crate::bots::decide::Surroundings;
use crate::bots::trajectory::Task;
use crate::bots::wire::{self, Batch, Body, Urgency};
use crate::bots::{AvatarId, Bot, Goal, Order, Policy, Share, SyncMode, Table};

impl Bots {
    /// Makes this frame's messages, sends them, and applies them here too.
    pub(super) fn send_frame(
        &mut self,
        is_thinking: bool,
        frame: &Frame<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        self.send_full_states(frame);
        self.report(frame);
        if is_thinking || !self.outbox.forced.is_empty() {
            self.decide(is_thinking, frame, cx);
        }
        if std::mem::take(&mut self.outbox.is_urgent) || is_thinking {
            self.tell_health(frame);
        }
        if is_thinking {
            self.share_out();
        }

        let (shared, private) = (self.outbox.shared.take(), self.outbox.private.take());
        if let Some(batch) = &shared {
            self.transport.send(self.transport.listeners(), batch, Urgency::Now, frame.now);
        }
        for batch in private.into_iter().chain(shared) {
            for message in wire::read(&batch, self.setup.fight.precision)?.1 {
                let delivery = self.address(message, self.me(), frame.number, frame.now)?;
                self.apply(delivery, frame.now, frame, cx);
            }
        }
        Ok(())
    }

    /// Tells everyone all about the bots just taken over, and new listeners all about every bot.
    fn send_full_states(&mut self, frame: &Frame<'_>) {
        let taken = std::mem::take(&mut self.outbox.taken);
        if !taken.is_empty() {
            self.send_state_of(&taken, self.transport.listeners(), frame);
            taken.into_iter().for_each(|row| self.count(row, None));
        }
        let needs_state = self.transport.take_needing_state();
        if !needs_state.is_empty() {
            let rows: Vec<usize> = self.slots.iter().map(|slot| slot.bot.row).collect();
            self.send_state_of(&rows, needs_state, frame);
            let is_owed = |bot: &&Bot| {
                bot.dealt > 0
                    && bot.assignment.authority.is_some_and(|peer| needs_state.contains(peer))
            };
            let owed = self.slots.iter().map(|slot| &slot.bot).filter(is_owed);
            self.outbox.unreported.extend(owed.map(|bot| bot.row));
            self.outbox.newcomers = self.outbox.newcomers | needs_state;
        }
    }

    /// Sends `peers` the whole state of those of these bots that this peer is the authority of.
    fn send_state_of(&mut self, rows: &[usize], peers: PeerSet, frame: &Frame<'_>) {
        let mut batch = Batch::new(self.setup.fight.precision);
        let slots = rows.iter().filter_map(|&row| self.slots.at_row(row));
        for Slot { bot, .. } in slots.filter(|slot| slot.role.is_official()) {
            let trajectory = match self.setup.fight.sync {
                SyncMode::Goals => Body::correction_for(bot, frame.now),
                _ => {
                    let task = Task::new(Goal::Idle, bot.position);
                    Body::Corrected { task, age: Time::ZERO, facing: bot.facing }
                }
            };
            let health = Body::Health { totals: bot.totals.clone(), is_whole: true };
            for body in [health, Body::Targets(bot.target), trajectory] {
                batch.push(frame.number, &about(bot, body));
            }
        }
        if let Some(batch) = batch.take() {
            self.transport.send(peers, &batch, Urgency::Now, frame.now);
        }
    }

    /// Sends `body` to the authority of the bot in `row`, which is another peer.
    pub(super) fn send_to_authority(
        &mut self,
        row: usize,
        body: Body,
        urgency: Urgency,
        frame: &Frame<'_>,
    ) {
        let Some(Slot { bot, .. }) = self.slots.at_row(row) else { return };
        let mut batch = Batch::new(self.setup.fight.precision);
        batch.push(frame.number, &about(bot, body));
        if let Some((authority, batch)) = bot.assignment.authority.zip(batch.take()) {
            self.transport.send(PeerSet::only(authority), &batch, urgency, frame.now);
        }
    }

    /// Counts a player's total, if this peer is the authority, and sees whether the bot is down.
    pub(super) fn count(&mut self, row: usize, share: Option<Share>) {
        if let Some(Slot { bot, role: Role::Deciding(authority) }) = self.slots.at_row_mut(row)
            && authority.is_official()
            && let Some(death) = authority.count(bot, share)
        {
            self.orders.push(death);
            self.outbox.is_urgent = true;
        }
    }

    /// The time between thoughts.
    pub(super) fn interval(&self) -> Time {
        Tick(self.setup.frames_per_thought()).time(self.setup.frame_rate())
    }

    fn decide(&mut self, is_thinking: bool, frame: &Frame<'_>, cx: &mut Context<'_>) {
        let (setup, me, interval) = (&*self.setup, self.me(), self.interval());
        let present = self.table.as_ref().map_or(PeerSet::EMPTY, Table::present);
        let body = |(index, &owner): (usize, &PeerId)| {
            let at = frame.avatar(AvatarId(index as u16)).filter(|_| present.contains(owner))?;
            Some((at, 0.0))
        };
        let avatars = self.avatar_index.refresh(setup.owners.iter().enumerate().map(body));
        let around = Surroundings { setup, now: frame.now, interval, avatars };
        let forced = std::mem::take(&mut self.outbox.forced);
        let mut say =
            |bot: &Bot, body| self.outbox.push(&setup.fight.sync, frame.number, bot, body);

        for (row, decision) in forced {
            if let Some(Slot { bot, role: Role::Deciding(authority) }) = self.slots.at_row_mut(row)
            {
                say(bot, authority.announce(bot, decision, true, &around));
            }
        }
        let (mut decisions, mut corrections) = (Vec::new(), 0.0);
        for slot in self.slots.iter_mut().filter(|slot| is_thinking && slot.bot.is_known) {
            let Slot { bot, role: Role::Deciding(authority) } = slot else { continue };
            authority.think(bot, &around, &mut decisions);
            for decision in decisions.drain(..) {
                say(bot, authority.announce(bot, decision, false, &around));
            }
            if let Some(correction) = authority.correct(bot, &around) {
                corrections += 1.0;
                say(bot, correction);
            }
            self.orders.extend(authority.pass_on(bot, me, &around));
        }
        if corrections > 0.0 && setup.fight.sync == SyncMode::Goals {
            cx.count("bots.corrections", corrections);
        }
    }

    fn tell_health(&mut self, frame: &Frame<'_>) {
        for slot in self.slots.iter_mut() {
            if let Role::Deciding(authority) = &mut slot.role
                && let Some(health) = authority.tell_health()
            {
                self.outbox.push(&self.setup.fight.sync, frame.number, &slot.bot, health);
            }
        }
    }

    /// The blow of a melee has fallen on this peer. Only with positions need the others be told.
    pub(super) fn land_blow(&mut self, row: usize, frame: &Frame<'_>, cx: &mut Context<'_>) {
        let Some(Slot { bot, .. }) = self.slots.at_row(row) else { return };
        let Goal::Melee(victim) = bot.goal() else { return };
        match &self.setup.fight.sync {
            sync @ SyncMode::Positions(_) => {
                self.outbox.push(sync, frame.number, bot, Body::Struck(victim))
            }
            _ => self.attacks.strike(&self.setup, bot, victim, frame, cx),
        }
    }

    /// Under [`Policy::Spread`], hands bots to one newcomer who has been told all about them.
    fn share_out(&mut self) {
        let Some(table) = &self.table else { return };
        let newcomers = self.outbox.newcomers & table.present();
        let ready = newcomers.filter(|peer| self.transport.is_up_to_date(peer)).first();
        let Some(to) = ready.filter(|_| self.setup.fight.authority == Policy::Spread) else {
            return;
        };
        self.outbox.newcomers.remove(to);
        let share = table.share_for(to).into_iter().filter_map(|row| self.slots.at_row(row));
        for Slot { bot, .. } in share.filter(|slot| slot.role.is_official()) {
            self.orders.push(Order::HandOver { bot: bot.id, epoch: bot.assignment.epoch, to });
        }
    }
}
