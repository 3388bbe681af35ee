//! What bots do to this peer's avatars. A hit is judged here, by what is shown here.

use waylay_core::kernel::{Context, PeerId, Time};

use crate::bots::arena::direction;
use crate::bots::bot::Frame;
use crate::bots::spatial::SpatialIndex;
use crate::bots::{Aim, Attack, AvatarId, Bot, BotEvent, Decision, Means, Setup};
use crate::motion::Vec3;

pub(super) struct Attacks {
    /// This peer's avatars, and where they are.
    own: Vec<AvatarId>,
    own_index: SpatialIndex,
    flying: Vec<Flight>,
    /// The attacks that were over at once, and until when each is shown.
    flashes: Vec<(Time, Shot)>,
}

/// How long an attack that takes no time is shown.
const FLASH: Time = Time::from_millis(150);

/// An attack as one peer shows it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shot {
    /// Its kind.
    pub with: Means,
    /// Where it began.
    pub from: Vec3,
    /// Where it ends, unless it hits someone.
    pub to: Vec3,
    /// The radius of its blast, or 0.
    pub radius: f64,
}

/// Whose attack it is.
#[derive(Clone, Copy)]
struct Attacker {
    row: usize,
    with: Means,
    damage: u32,
}

/// A projectile or a grenade, which outlives the bot that sent it.
struct Flight {
    attacker: Attacker,
    from: Vec3,
    to: Vec3,
    start: Time,
    end: Time,
    /// Of the blast, for a grenade.
    radius: f64,
}

impl Attacks {
    pub fn new(setup: &Setup, me: PeerId) -> Attacks {
        let own = (0..setup.owners.len()).filter(|&avatar| setup.owners[avatar] == me);
        let own = own.map(|avatar| AvatarId(avatar as u16)).collect();
        Attacks { own, own_index: SpatialIndex::default(), flying: Vec::new(), flashes: Vec::new() }
    }

    pub fn shots(&self) -> impl Iterator<Item = Shot> {
        let flying = self.flying.iter();
        let flying = flying.map(|&Flight { attacker, from, to, radius, .. }| Shot {
            with: attacker.with,
            from,
            to,
            radius,
        });
        flying.chain(self.flashes.iter().map(|&(_, shot)| shot))
    }

    pub fn begin_frame(&mut self) {
        self.own_index.expire();
    }

    /// Judges the blow of a melee, which only its victim's peer does.
    pub fn strike(
        &mut self,
        setup: &Setup,
        bot: &Bot,
        victim: AvatarId,
        frame: &Frame<'_>,
        cx: &mut Context<'_>,
    ) {
        let Attack { damage, range, .. } = bot.kind.melee;
        let is_hit = |at: Vec3| {
            (at - bot.position).length() <= range + setup.fight.avatar_radius
                && setup.arena.is_clear(bot.position, at)
        };
        if setup.owners[victim.index()] == cx.me() && frame.avatar(victim).is_some_and(is_hit) {
            hurt(setup, victim, Attacker { row: bot.row, with: Means::Melee, damage }, cx);
        }
    }

    /// Shows a shot, a grenade or an action, and returns the direction that it is shown in.
    pub fn show_attack(
        &mut self,
        setup: &Setup,
        bot: &Bot,
        decision: Decision,
        frame: &Frame<'_>,
        cx: &mut Context<'_>,
    ) -> Option<f64> {
        let (from, kind, start) = (bot.position, &*bot.kind, frame.now);
        let attacker =
            |with, attack: &Attack| Attacker { row: bot.row, with, damage: attack.damage };
        let line = |Aim { target, stray }, range: f64| {
            let angle = frame.avatar(target).map_or(bot.facing, |at| (at - from).heading()) + stray;
            (angle, setup.arena.stop(from, from + direction(angle) * range))
        };
        match decision {
            Decision::Fire(aim) => {
                let (angle, to) = line(aim, kind.weapon.range);
                self.flashes
                    .push((start + FLASH, Shot { with: Means::Weapon, from, to, radius: 0.0 }));
                self.pierce(setup, (from, to), attacker(Means::Weapon, &kind.weapon), frame, cx);
                Some(angle)
            }
            Decision::Launch(aim) => {
                let (angle, to) = line(aim, kind.projectile.range);
                let end = start + Time::from_secs_f64((to - from).length() / kind.projectile.speed);
                let attacker = attacker(Means::Projectile, &kind.projectile);
                self.flying.push(Flight { attacker, from, to, start, end, radius: 0.0 });
                Some(angle)
            }
            Decision::Grenade(to) => {
                let Attack { delay, radius, .. } = kind.grenade;
                let attacker = attacker(Means::Grenade, &kind.grenade);
                self.flying.push(Flight { attacker, from, to, start, end: start + delay, radius });
                Some((to - from).heading())
            }
            Decision::Action(action) => {
                let (_, action) = &kind.actions[action.index()];
                let shot = Shot { with: Means::Action, from, to: from, radius: action.radius };
                self.flashes.push((start + FLASH, shot));
                self.blast(
                    setup,
                    (from, action.radius),
                    attacker(Means::Action, action),
                    frame,
                    cx,
                );
                None
            }
            Decision::Goal(_) | Decision::Target(_) => None,
        }
    }

    /// Moves all that flies.
    pub fn advance(&mut self, setup: &Setup, frame: &Frame<'_>, cx: &mut Context<'_>) {
        self.flashes.retain(|&(until, _)| frame.now < until);
        let mut flying = std::mem::take(&mut self.flying);
        flying.retain(|&Flight { attacker, from, to, start, end, radius }| {
            let is_over = frame.now >= end;
            if attacker.with == Means::Grenade {
                if is_over {
                    self.blast(setup, (to, radius), attacker, frame, cx);
                }
                return !is_over;
            }
            let whole = (end - start).as_secs_f64().max(1e-9);
            let at =
                |time: Time| from.lerp(to, ((time - start).as_secs_f64() / whole).clamp(0.0, 1.0));
            let stretch = (at(frame.before), if is_over { to } else { at(frame.now) });
            !self.pierce(setup, stretch, attacker, frame, cx) && !is_over
        });
        self.flying = flying;
    }

    /// Hurts the first avatar on a line, and returns whether there was one.
    fn pierce(
        &mut self,
        setup: &Setup,
        (from, to): (Vec3, Vec3),
        attacker: Attacker,
        frame: &Frame<'_>,
        cx: &mut Context<'_>,
    ) -> bool {
        let first = self.own_index(setup, frame).first_on(from, to);
        first.map(|index| hurt(setup, self.own[index], attacker, cx)).is_some()
    }

    /// Hurts every avatar in a circle that no obstacle shelters.
    fn blast(
        &mut self,
        setup: &Setup,
        (center, radius): (Vec3, f64),
        attacker: Attacker,
        frame: &Frame<'_>,
        cx: &mut Context<'_>,
    ) {
        for (index, at) in self.own_index(setup, frame).within(center, radius) {
            if setup.arena.is_clear(center, at) {
                hurt(setup, self.own[index], attacker, cx);
            }
        }
    }

    fn own_index(&mut self, setup: &Setup, frame: &Frame<'_>) -> &SpatialIndex {
        let body = |&avatar| Some((frame.avatar(avatar)?, setup.fight.avatar_radius));
        self.own_index.refresh(self.own.iter().map(body))
    }
}

fn hurt(
    setup: &Setup,
    avatar: AvatarId,
    Attacker { row, with, damage }: Attacker,
    cx: &mut Context<'_>,
) {
    if damage > 0 {
        let avatar = setup.avatar_names.name(avatar.index()).clone();
        cx.count("bots.damage_taken", damage.into());
        cx.count(&format!("bots.damage_taken[{avatar}]"), damage.into());
        cx.emit(&BotEvent::AvatarHit { avatar, bot: setup.name(row), with, damage });
    }
}
