//! What a peer reports of its bots: events for everyone, and facts for the checks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Worded;

type Name = Arc<str>;

/// Something that happened on one peer. What happens in strict state is a
/// [`TableEvent`](super::TableEvent).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields say what they are")]
pub enum BotEvent {
    /// This peer has decided.
    BotDecided { bot: Name, decision: Worded },
    /// This peer has acted on the authority's decision.
    BotFollowed { bot: Name, decision: Worded },
    /// This peer has begun to show a derived behaviour.
    BotBehaved { bot: Name, behaviour: Name },
    /// This peer has begun to show a bot that was not there at its start.
    BotAppeared { bot: Name, handle: u32, health: u32 },
    /// This peer has become the authority, and goes on with `goal`.
    BotTakenOver { bot: Name, epoch: u32, goal: Worded, health: u32 },
    /// This peer's player has hit a bot. `total` is the running total that it reports.
    BotHit { bot: Name, damage: u32, total: u32 },
    /// A shot that a script gave this peer's player has hit no bot.
    BotMissed,
    /// A script has had this peer's player force a decision on a bot that is not alive here.
    BotNotForced { bot: Name },
    /// A bot has hit one of this peer's avatars.
    AvatarHit { avatar: Name, bot: Name, with: Means, damage: u32 },
    /// This peer keeps a message for later. Of a run of such messages, only the first is told.
    BotMessageHeld { bot: Name, from: Name, why: Held },
    /// This peer has thrown a message away. Of a run of such messages, only the first is told.
    BotMessageDropped { bot: Name, from: Name, why: Dropped },
}

/// How a bot hit an avatar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the attack with its name")]
pub enum Means {
    Melee,
    Weapon,
    Projectile,
    Grenade,
    Action,
}

/// Why a message waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Held {
    /// This peer has not yet confirmed the tick that begins its epoch.
    LaterEpoch,
    /// This peer has not yet confirmed the tick on which its bot spawns.
    NotSpawned,
}

/// Why a message is thrown away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dropped {
    /// Its epoch is over.
    EarlierEpoch,
    /// Its bot has died.
    Dead,
}

/// What a peer tells the checks about the bot in `row`.
pub(super) struct Fact {
    pub row: usize,
    pub epoch: u32,
    /// The life of the peer's machine.
    pub life: u16,
    pub what: Activity,
}

pub(super) enum Activity {
    /// It has become the authority.
    TookOver,
    /// It has decided something. It is not official if it only thinks for itself, as a baseline.
    Decided { is_official: bool },
    /// Its player has done this much damage.
    Hit(u32),
    /// It has shown a shot, a grenade or an action. The same one has the same `key` everywhere.
    Shot { key: (u32, u64), angle: Option<f64>, is_source: bool },
}
