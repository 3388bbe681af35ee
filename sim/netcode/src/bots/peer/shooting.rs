//! What this peer's player does to bots. A hit is judged here, by what is shown here.

use waylay_core::kernel::Context;

use super::slots::{Role, Slot};
use super::{Bots, witness};
use crate::bots::bot::Frame;
use crate::bots::events::Activity;
use crate::bots::wire::{Body, Urgency};
use crate::bots::{Action, AvatarId, BotEvent, Handle, Mark, Order, Share};
use crate::motion::Vec3;

impl Bots {
    /// Counts a hit by this peer's player, for a game that judges its own shots.
    pub fn hit(&mut self, handle: Handle, damage: u32, cx: &mut Context<'_>) {
        if let Some(bot) = self.get(handle) {
            self.hit_row(bot.row, damage, cx);
        }
    }

    fn hit_row(&mut self, row: usize, damage: u32, cx: &mut Context<'_>) {
        let Some(Slot { bot, .. }) = self.slots.at_row_mut(row) else { return };
        let damage = damage.min(u32::MAX - bot.dealt);
        bot.dealt += damage;
        self.outbox.unreported.push(row);
        witness(bot, Activity::Hit(damage), cx);
        cx.emit(&BotEvent::BotHit { bot: self.setup.name(row), damage, total: bot.dealt });
    }

    /// Does what the script has asked of this player, and fires its guns.
    pub(super) fn play(&mut self, frame: &Frame<'_>, cx: &mut Context<'_>) {
        for action in std::mem::take(&mut self.actions) {
            self.perform(action, frame, cx);
        }
        for index in 0..self.guns.len() {
            let (gun, due) = &mut self.guns[index];
            if frame.now < *due {
                continue;
            }
            let gun = self.setup.fight.guns[*gun];
            *due = (*due + gun.every).max(frame.now);
            let Some(from) = frame.avatar(gun.avatar) else { continue };
            self.index_bots();
            let is_in_sight = |_, at| self.setup.arena.is_clear(from, at);
            if let Some((row, _)) = self.bot_index.nearest(from, gun.range, is_in_sight) {
                self.hit_row(row, gun.damage, cx);
            }
        }
    }

    fn perform(&mut self, action: Action, frame: &Frame<'_>, cx: &mut Context<'_>) {
        let row = |bot| self.setup.row(bot);
        match action {
            Action::Shoot(mark, damage) => match self.judge(mark, frame) {
                Some(row) => self.hit_row(row, damage, cx),
                None => cx.emit(&BotEvent::BotMissed),
            },
            Action::Force(bot, decision) => match row(bot).and_then(|row| self.slots.at_row(row)) {
                Some(Slot { bot, role: Role::Deciding(_) }) => {
                    self.outbox.forced.push((bot.row, decision));
                }
                Some(slot) => self.send_to_authority(
                    slot.bot.row,
                    Body::Forced(decision),
                    Urgency::Now,
                    frame,
                ),
                None => {
                    let event =
                        row(bot).map(|row| BotEvent::BotNotForced { bot: self.setup.name(row) });
                    event.inspect(|event| cx.emit(event));
                }
            },
            Action::HandOver(bot, to) => {
                let assignment =
                    self.table.as_ref().zip(row(bot)).map(|(table, row)| table.assignments()[row]);
                self.orders.push(Order::HandOver {
                    bot,
                    epoch: assignment.unwrap_or_default().epoch,
                    to,
                });
            }
            Action::Spawn(spawner) => self.orders.push(Order::Spawn(spawner)),
        }
    }

    /// The row of the bot that a shot hits. A player with no avatar has nothing in the way.
    fn judge(&mut self, mark: Mark, frame: &Frame<'_>) -> Option<usize> {
        let avatar = self.setup.owners.iter().position(|&owner| owner == self.me());
        let from: Option<Vec3> = avatar.and_then(|avatar| frame.avatar(AvatarId(avatar as u16)));
        match mark {
            Mark::Bot(bot) => {
                let bot = self.at_row(self.setup.row(bot)?)?;
                from.is_none_or(|from| self.setup.arena.is_clear(from, bot.position))
                    .then_some(bot.row)
            }
            Mark::Point(to) => {
                self.index_bots();
                self.bot_index.first_on(from?, self.setup.arena.stop(from?, to))
            }
        }
    }

    /// Sorts the bots that are standing, by row, for shots to find.
    fn index_bots(&mut self) {
        let body = |row| {
            let bot = &self.slots.at_row(row)?.bot;
            (bot.is_known && bot.health() > 0).then_some((bot.position, bot.kind.radius))
        };
        self.bot_index.refresh((0..self.setup.entries.len()).map(body));
    }

    /// Gives each authority the totals that it is owed. Only one that kills is urgent.
    pub(super) fn report(&mut self, frame: &Frame<'_>) {
        let mut rows = std::mem::take(&mut self.outbox.unreported);
        rows.sort_unstable();
        rows.dedup();
        for row in rows {
            let Some(Slot { bot, role }) = self.slots.at_row(row) else { continue };
            let share = Share { player: self.me(), life: self.identity.life, total: bot.dealt };
            if role.is_official() {
                self.count(row, Some(share));
                continue;
            }
            let mut expected = bot.totals.clone();
            expected.merge(share);
            let kills = expected.damage() >= bot.kind.health.into();
            let urgency = if kills { Urgency::Now } else { Urgency::Within(self.interval()) };
            self.send_to_authority(
                row,
                Body::Total { life: share.life, total: share.total },
                urgency,
                frame,
            );
        }
    }
}
