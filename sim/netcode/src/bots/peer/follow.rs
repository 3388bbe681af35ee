//! Following the strict state: bots appear and die, and authority comes and goes.

use waylay_core::kernel::{Context, Stream, Time};

use super::slots::{Role, Slot};
use super::{Bots, is_there_from_start, observers, witness};
use crate::bots::decide::Authority;
use crate::bots::events::Activity;
use crate::bots::{Bot, BotEvent, Life, Setup, Table, Worded};

impl Bots {
    /// Brings the bots into line with the confirmed strict state. Call it after each update of the
    /// lockstep, with whether this peer [is a member](crate::lockstep::Lockstep::is_member).
    #[inline]
    pub fn follow(&mut self, table: &Table, is_member: bool, cx: &mut Context<'_>) {
        let is_same = || self.table.as_ref() == Some(table) && self.is_member == is_member;
        if self.next_frame != Time::NEVER && !is_same() {
            self.start_from_first_table(cx);
            self.adopt(table, is_member, cx);
        }
    }

    /// A peer that is there from the start need not wait for the first tick.
    pub(super) fn start_from_first_table(&mut self, cx: &mut Context<'_>) {
        if self.table.is_none() && is_there_from_start(&self.setup, &self.identity) {
            let table = Table::new(&self.setup);
            self.adopt(&table, table.present().contains(self.me()), cx);
        }
    }

    fn adopt(&mut self, table: &Table, is_member: bool, cx: &mut Context<'_>) {
        let old = self.table.replace(table.clone());
        let was_member = std::mem::replace(&mut self.is_member, is_member);
        let is_there_from_start = is_there_from_start(&self.setup, &self.identity);
        let is_joining = old.is_none() && !is_there_from_start;
        let wanted = (table.present() | observers(&self.setup)).without(self.me());
        let new = self.transport.want(wanted, cx.uptime());
        // A player learns of another's arrival from the strict state, but of an observer's only by
        // its greeting. So an observer also greets those who were out of the game when it came.
        if is_joining || !is_there_from_start && !self.setup.lobby.players.contains(self.me()) {
            self.transport.greet(new, cx.uptime());
        }
        self.inbox.reconsider();
        for (row, assignment) in table.assignments().iter().enumerate() {
            let old_assignment = old.as_ref().map(|old| old.assignments()[row]);
            if assignment.life != Life::Alive {
                self.slots.remove(row);
            } else if old_assignment != Some(*assignment) || was_member != is_member {
                if self.slots.at_row(row).is_none() {
                    self.create(row, is_joining || assignment.epoch > 0, old.is_none(), cx);
                }
                self.take_role(table, row, cx);
            }
        }
    }

    /// Makes the bot in `row`. One that `has_a_past` is not shown until its authority tells of it.
    fn create(&mut self, row: usize, has_a_past: bool, is_at_start: bool, cx: &mut Context<'_>) {
        let make = |handle| Bot::new(&self.setup, row, handle, cx.uptime());
        let bot = &mut self.slots.insert(row, make).bot;
        bot.is_known = is_at_start && !has_a_past;
        if !has_a_past {
            reveal(bot, &self.setup, cx);
        }
    }

    /// Gives this peer its role for the bot in `row`, whose epoch may be new.
    fn take_role(&mut self, table: &Table, row: usize, cx: &mut Context<'_>) {
        let (setup, me, now) = (&*self.setup, self.me(), cx.uptime());
        let Some(Slot { bot, role }) = self.slots.at_row_mut(row) else { return };
        bot.assignment = table.assignments()[row];
        if bot.dealt > 0 {
            self.outbox.unreported.push(row);
        }
        if let Some(streaming) = &mut self.streaming {
            streaming.forget(row);
            bot.halt(now, &setup.arena);
        }

        let permit = table.permit(setup, row, me);
        let Some(permit) = permit.filter(|permit| self.is_member || !permit.is_official()) else {
            return *role = Role::Remote;
        };
        let keys = [Stream::key(setup.names.name(row)), bot.assignment.epoch.into()];
        let luck = Stream::keyed(self.identity.seed, "bots.brain", keys);
        *role = Role::Deciding(Box::new(Authority::new(
            permit,
            (self.make_brain)(bot),
            luck,
            bot,
            now,
        )));
        if role.is_official() && bot.assignment.epoch > 0 {
            self.outbox.taken.push(row);
            witness(bot, Activity::TookOver, cx);
            let (epoch, health) = (bot.assignment.epoch, bot.health());
            let goal = Worded::of(bot.goal().into(), setup, &bot.kind);
            cx.emit(&BotEvent::BotTakenOver { bot: setup.name(row), epoch, goal, health });
        }
        if role.is_official() {
            reveal(bot, setup, cx);
        }
    }
}

/// Begins to show `bot`, unless it is shown already.
pub(super) fn reveal(bot: &mut Bot, setup: &Setup, cx: &mut Context<'_>) {
    if !std::mem::replace(&mut bot.is_known, true) {
        let (handle, health) = (bot.handle.number(), bot.health());
        cx.emit(&BotEvent::BotAppeared { bot: setup.name(bot.row), handle, health });
    }
}
