//! What peers tell each other about bots, and how it gets there.

mod clock;
mod codec;
mod post;

pub(super) use codec::{Batch, read};
pub(super) use post::{Haste, Post};

use waylay_core::kernel::Time;

use super::course::Errand;
use super::tally::Tally;
use super::{AvatarId, Bot, BotId, Decision};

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
    Began(Errand),
    /// From the authority: it has decided something other than a goal.
    Did(Decision),
    /// From the authority: this is what the bot has been doing for `age`.
    Corrected { errand: Errand, age: Time, facing: f64 },
    /// From the authority: this is the target, which may be no news.
    Targets(Option<AvatarId>),
    /// From the authority: these totals count. If they are not the whole, so do the others.
    Health { tally: Tally, is_whole: bool },
    /// From an authority that streams positions: the blow of a melee falls now.
    Struck(AvatarId),
    /// To the authority: the sender's running total, in this life of its machine.
    Total { life: u16, total: u32 },
    /// To the authority: a script wants this decided.
    Forced(Decision),
}

impl Body {
    /// The correction that puts another peer on the course that `bot` has here.
    pub fn course_of(bot: &Bot, now: Time) -> Body {
        let age = (now - bot.course.start).max(Time::ZERO);
        Body::Corrected { errand: bot.course.errand, age, facing: bot.facing }
    }

    /// The decision that it holds or restates.
    pub fn decision(&self) -> Option<Decision> {
        match *self {
            Body::Began(errand) | Body::Corrected { errand, .. } => Some(errand.goal.into()),
            Body::Did(decision) | Body::Forced(decision) => Some(decision),
            Body::Targets(target) => Some(Decision::Target(target)),
            Body::Struck(victim) => Some(Decision::Target(Some(victim))),
            Body::Health { .. } | Body::Total { .. } => None,
        }
    }
}
