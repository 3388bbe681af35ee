//! What peers tell each other about bots, and how it gets there.

mod codec;
mod transport;

pub(super) use codec::{Batch, read};
pub(super) use transport::{Transport, Urgency};

use waylay_core::kernel::{Lane, Time};

use super::damage::DamageTotals;
use super::trajectory::Task;
use super::{AvatarId, Bot, BotId, Decision};

/// The lane of the bots' messages.
pub const LANE: Lane = Lane::new(3);

/// The lane of the baseline that streams positions.
pub const POSITIONS_LANE: Lane = Lane::new(4);

/// Both of them.
pub const LANES: [Lane; 2] = [LANE, POSITIONS_LANE];

/// One message. It holds only in the epoch that it names.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Message {
    pub bot: BotId,
    pub epoch: u32,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Body {
    /// From the authority: it has decided on a goal.
    Began(Task),
    /// From the authority: it has decided something other than a goal.
    Did(Decision),
    /// From the authority: this is what the bot has been doing for `age`.
    Corrected { task: Task, age: Time, facing: f64 },
    /// From the authority: this is the target, which may be no news.
    Targets(Option<AvatarId>),
    /// From the authority: these totals count. If they are not the whole, so do the others.
    Health { totals: DamageTotals, is_whole: bool },
    /// From an authority that streams positions: the blow of a melee falls now.
    Struck(AvatarId),
    /// To the authority: the sender's running total, in this life of its machine.
    Total { life: u16, total: u32 },
    /// To the authority: a script wants this decided.
    Forced(Decision),
}

impl Body {
    /// The correction that puts another peer on the trajectory that `bot` has here.
    pub fn correction_for(bot: &Bot, now: Time) -> Body {
        let age = (now - bot.trajectory.start).max(Time::ZERO);
        Body::Corrected { task: bot.trajectory.task, age, facing: bot.facing }
    }

    /// The decision that it holds or restates.
    pub fn decision(&self) -> Option<Decision> {
        match *self {
            Body::Began(task) | Body::Corrected { task, .. } => Some(task.goal.into()),
            Body::Did(decision) | Body::Forced(decision) => Some(decision),
            Body::Targets(target) => Some(Decision::Target(target)),
            Body::Struck(victim) => Some(Decision::Target(Some(victim))),
            Body::Health { .. } | Body::Total { .. } => None,
        }
    }
}
