//! The built-in brain.

use super::{Brain, Mind};
use crate::bots::arena::{direction, towards};
use crate::bots::{ActionId, Aim, Attack, AvatarId, Decision, Goal, Habits};
use crate::motion::Vec3;

/// Another avatar becomes the target when it is this much nearer.
const MUCH_NEARER: f64 = 0.6;

/// How many times a second a bot that has reached its goal thinks of another.
const RESTLESSNESS: f64 = 2.0;

/// The chance that a bot that is hurt dodges, if it ever does.
const FLINCH: f64 = 0.25;

/// How many seconds of travel away a walk ends, a dodge ends, and a path, cover or a victim may be.
const WALK: (f64, f64) = (0.7, 2.0);
const DODGE: f64 = 0.4;
const TRIP: f64 = 3.0;

/// A brain that targets the nearest avatar, and picks goals and attacks by chance, with the
/// weights and rates of its bot's [`Kind`](crate::bots::Kind).
#[derive(Clone, Debug, Default)]
pub struct Fighter {
    /// The health at its last thought.
    health: u32,
}

/// An avatar and where it is.
type Target = (AvatarId, Vec3);

impl Brain for Fighter {
    fn think(&mut self, mind: &mut Mind<'_>) {
        let (bot, kind) = (mind.bot(), mind.bot().kind());
        if kind.sight == 0.0 {
            return;
        }
        let is_hurt = bot.health() < std::mem::replace(&mut self.health, bot.health());
        let target = pick_target(mind);
        if let Some(target) = target {
            attack(mind, target);
        }

        let is_impatient = target.is_some() && mind.goal_age() + mind.interval() > kind.patience;
        let is_dodging = matches!(bot.goal(), Goal::Dodge(_)) && !mind.is_done();
        let habits = if is_impatient || mind.is_done() && happens(mind, RESTLESSNESS) {
            kind.habits
        } else if is_hurt && !is_dodging && mind.luck().chance(FLINCH) {
            Habits { dodge: kind.habits.dodge, ..Habits::default() }
        } else {
            return;
        };
        if let Some(goal) = pick_goal(mind, habits, target) {
            mind.decide(goal);
        }
    }
}

/// Whether something that happens `rate` times a second does so on this thought.
fn happens(mind: &mut Mind<'_>, rate: f64) -> bool {
    let chance = rate * mind.interval().as_secs_f64();
    rate > 0.0 && mind.luck().chance(chance)
}

fn pick_target(mind: &mut Mind<'_>) -> Option<Target> {
    let (bot, sight) = (mind.bot(), mind.bot().kind().sight);
    let distance = |avatar| Some((mind.avatar(avatar)? - bot.position()).length());
    let kept = bot.target().and_then(distance).filter(|&distance| distance <= sight);
    let nearer = mind.nearest_avatar(kept.map_or(sight, |distance| distance * MUCH_NEARER));
    let target = nearer.map(|(avatar, _)| avatar).or(kept.and(bot.target()));
    if target != bot.target() {
        mind.decide(Decision::Target(target));
    }
    target.and_then(|avatar| Some((avatar, mind.avatar(avatar)?)))
}

fn attack(mind: &mut Mind<'_>, (target, at): Target) {
    let (here, kind, arena) = (mind.bot().position(), mind.bot().kind(), &mind.setup().arena);
    let distance = (at - here).length();
    let mut shoot = |attack: &Attack, shot: fn(Aim) -> Decision| {
        if distance <= attack.range && happens(mind, attack.rate) && arena.is_clear(here, at) {
            let stray = mind.luck().between(-attack.spread, attack.spread);
            mind.decide(shot(Aim { target, stray }));
        }
    };
    shoot(&kind.weapon, Decision::Fire);
    shoot(&kind.projectile, Decision::Launch);
    if distance <= kind.grenade.range && happens(mind, kind.grenade.rate) {
        mind.decide(Decision::Grenade(at));
    }
    for (index, (_, action)) in kind.actions.iter().enumerate() {
        if distance <= action.radius && happens(mind, action.rate) {
            mind.decide(Decision::Action(ActionId(index as u16)));
        }
    }
}

/// Draws goals by weight until one is possible, and is a change.
fn pick_goal(mind: &mut Mind<'_>, habits: Habits, target: Option<Target>) -> Option<Goal> {
    type Plan = fn(&mut Mind<'_>, Option<Target>) -> Option<Goal>;
    let mut plans: [(f64, Plan); 6] = [
        (habits.idle, |_, _| Some(Goal::Idle)),
        (habits.go_to, go_to),
        (habits.follow_path, follow_path),
        (habits.melee, melee),
        (habits.dodge, dodge),
        (habits.take_cover, take_cover),
    ];
    let last = mind.bot().goal();
    let may_repeat = mind.is_done() && matches!(last, Goal::Melee(_) | Goal::FollowPath(_));
    loop {
        let mut draw = mind.luck().unit() * plans.iter().map(|(weight, _)| weight).sum::<f64>();
        let (weight, plan) = plans.iter_mut().find(|(weight, _)| {
            draw -= *weight;
            draw < 0.0
        })?;
        *weight = 0.0;
        if let Some(goal) = plan(mind, target).filter(|&goal| goal != last || may_repeat) {
            return Some(goal);
        }
    }
}

/// Heads for some point near the target, or near home if there is none.
fn go_to(mind: &mut Mind<'_>, target: Option<Target>) -> Option<Goal> {
    let (here, speed) = (mind.bot().position(), mind.bot().kind().speed);
    let center = target.map_or(mind.home(), |(_, at)| at);
    let near = center + direction(mind.luck().between(0.0, 360.0)) * (speed * WALK.1);
    let to = towards(here, near, speed * mind.luck().between(WALK.0, WALK.1));
    Some(Goal::GoTo { to: mind.setup().arena.beside(to), facing: (center - to).heading() })
}

fn follow_path(mind: &mut Mind<'_>, _: Option<Target>) -> Option<Goal> {
    let bot = mind.bot();
    mind.setup().arena.nearest_path(bot.position(), bot.kind().speed * TRIP).map(Goal::FollowPath)
}

fn melee(mind: &mut Mind<'_>, target: Option<Target>) -> Option<Goal> {
    let (bot, (victim, at)) = (mind.bot(), target?);
    ((at - bot.position()).length() <= bot.kind().sprint * TRIP).then_some(Goal::Melee(victim))
}

fn dodge(mind: &mut Mind<'_>, target: Option<Target>) -> Option<Goal> {
    let (bot, (_, at)) = (mind.bot(), target?);
    let side = if mind.luck().chance(0.5) { 90.0 } else { -90.0 };
    let step = direction((at - bot.position()).heading() + side) * (bot.kind().sprint * DODGE);
    let to = bot.position() + step;
    mind.setup().arena.is_clear(bot.position(), to).then_some(Goal::Dodge(to))
}

fn take_cover(mind: &mut Mind<'_>, target: Option<Target>) -> Option<Goal> {
    let (bot, arena, (_, threat)) = (mind.bot(), &mind.setup().arena, target?);
    let shelters = |point| !arena.is_clear(threat, point);
    arena.nearest_cover(bot.position(), bot.kind().speed * TRIP, shelters).map(Goal::TakeCover)
}
