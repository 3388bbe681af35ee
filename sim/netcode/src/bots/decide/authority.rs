//! The role of the one peer that decides for a bot.

use waylay_core::kernel::{PeerId, Stream, Time};

use super::{Brain, Mind, Surroundings};
use crate::bots::arena::towards;
use crate::bots::damage::DamageTotals;
use crate::bots::strict::Permit;
use crate::bots::trajectory::Task;
use crate::bots::wire::Body;
use crate::bots::{Bot, Decision, Goal, Order, Policy, Share};
use crate::motion::Vec3;

/// A melee strikes from this share of its range, and is aimed anew when it is this far out.
const STAND_OFF: f64 = 0.5;

/// A bot is handed to a player whose avatar is this much nearer than the authority's own.
const MUCH_NEARER: f64 = 0.75;

/// The least time that an authority keeps a bot, and between two of its attempts to hand it over.
const TENURE: Time = Time::from_secs(1);
const RETRY: Time = Time::from_secs(5);

pub(in crate::bots) struct Authority {
    permit: Permit,
    brain: Box<dyn Brain>,
    luck: Stream,
    /// When the goal was decided, and when it was last stated.
    goal_since: Time,
    stated: Time,
    /// Set while the goal is one that a script forced.
    is_forced: bool,
    /// The totals that have changed since the others were told.
    untold: DamageTotals,
    has_ordered_death: bool,
    keeps_until: Time,
}

impl Authority {
    pub fn new(
        permit: Permit,
        brain: Box<dyn Brain>,
        luck: Stream,
        bot: &Bot,
        now: Time,
    ) -> Authority {
        Authority {
            permit,
            brain,
            luck,
            goal_since: bot.trajectory.start,
            stated: now,
            is_forced: false,
            untold: DamageTotals::default(),
            has_ordered_death: false,
            keeps_until: now + TENURE,
        }
    }

    pub fn is_official(&self) -> bool {
        self.permit.is_official()
    }

    /// Runs the brain, and adds what it decides to `decisions`, which starts empty.
    pub fn think(&mut self, bot: &Bot, around: &Surroundings<'_>, decisions: &mut Vec<Decision>) {
        if bot.health() == 0 {
            return decisions
                .extend((bot.goal() != Goal::Idle).then_some(Decision::from(Goal::Idle)));
        }
        let Authority { permit, brain, luck, goal_since, .. } = self;
        let goal_since = *goal_since;
        brain.think(&mut Mind { _permit: permit, bot, around, goal_since, luck, decisions });
        // On the frame that forces a goal, the bot is still on its old trajectory.
        let kept_until = bot.trajectory.end.max(goal_since + bot.kind.patience);
        self.is_forced &= around.now < kept_until || around.now == goal_since;
        decisions.retain(|decision| !(self.is_forced && matches!(decision, Decision::Goal(_))));
    }

    /// The message that makes `decision` happen.
    pub fn announce(
        &mut self,
        bot: &Bot,
        decision: Decision,
        is_forced: bool,
        around: &Surroundings<'_>,
    ) -> Body {
        let Decision::Goal(goal) = decision else { return Body::Did(decision) };
        (self.goal_since, self.stated, self.is_forced) = (around.now, around.now, is_forced);
        let lunge = lunge(bot, goal, around).unwrap_or(bot.position);
        Body::Began(Task { goal, from: bot.position, lunge })
    }

    /// A correction, if a melee's victim has moved off or a goal has long gone unstated.
    pub fn correct(&mut self, bot: &Bot, around: &Surroundings<'_>) -> Option<Body> {
        let (trajectory, now) = (&bot.trajectory, around.now);
        if now >= trajectory.arrival || now == self.stated {
            return None;
        }
        let is_astray = |lunge: &Vec3| {
            (*lunge - trajectory.task.lunge).length() > bot.kind.melee.range * STAND_OFF
        };
        let correction = match lunge(bot, bot.goal(), around).filter(is_astray) {
            Some(lunge) => {
                let task = Task { goal: bot.goal(), from: bot.position, lunge };
                Body::Corrected { task, age: Time::ZERO, facing: bot.facing }
            }
            None if now - self.stated >= around.setup.fight.correct_every => {
                Body::correction_for(bot, now)
            }
            None => return None,
        };
        self.stated = now;
        Some(correction)
    }

    /// Counts a player's total. Returns the order for the bot's death, if this brings it about.
    pub fn count(&mut self, bot: &mut Bot, share: Option<Share>) -> Option<Order> {
        if let Some(share) = share.filter(|&share| bot.totals.merge(share)) {
            self.untold.merge(share);
        }
        let dies = bot.health() == 0 && !std::mem::replace(&mut self.has_ordered_death, true);
        dies.then_some(Order::Kill(bot.id))
    }

    /// The message about the totals that have changed, if any have.
    pub fn tell_health(&mut self) -> Option<Body> {
        let totals = std::mem::take(&mut self.untold);
        (!totals.0.is_empty()).then_some(Body::Health { totals, is_whole: false })
    }

    /// Under [`Policy::Nearest`], the order that gives the bot to a player who is much nearer.
    pub fn pass_on(&mut self, bot: &Bot, me: PeerId, around: &Surroundings<'_>) -> Option<Order> {
        let Surroundings { setup, now, avatars, .. } = *around;
        let may_pass = self.is_official() && now >= self.keeps_until && bot.health() > 0;
        if setup.fight.authority != Policy::Nearest || !may_pass {
            return None;
        }
        let (nearest, distance) = avatars.nearest(bot.position, f64::MAX, |_, _| true)?;
        let is_mine = |avatar: usize, _| setup.owners[avatar] == me;
        if avatars.nearest(bot.position, distance / MUCH_NEARER, is_mine).is_some() {
            return None;
        }
        self.keeps_until = now + RETRY;
        Some(Order::HandOver {
            bot: bot.id,
            epoch: bot.assignment.epoch,
            to: setup.owners[nearest],
        })
    }
}

/// Where a melee would strike from, going by where the authority shows its victim.
fn lunge(bot: &Bot, goal: Goal, around: &Surroundings<'_>) -> Option<Vec3> {
    let Goal::Melee(victim) = goal else { return None };
    let at = around.avatars.position(victim.index())?;
    let gap = (at - bot.position).length() - bot.kind.melee.range * STAND_OFF;
    Some(towards(bot.position, at, gap.max(0.0)))
}
