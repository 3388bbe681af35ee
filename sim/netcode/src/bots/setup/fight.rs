//! The `fight` section: who decides, what travels, and the players' guns.

use serde::Deserialize;
use waylay_core::kernel::Time;
use waylay_core::value::{Names, Problem, Spanned};

use super::reader::Reader;
use crate::bots::AvatarId;
use crate::motion::{Strategy, Up};

/// Which player is given a bot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Policy {
    /// The first player who is present.
    #[default]
    Host,
    /// The player with the fewest. One who joins is handed a share.
    Spread,
    /// The player whose avatar is nearest. Bots are handed over as avatars move.
    Nearest,
}

/// What an authority sends about the way that its bots move.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "a scenario has one")]
pub enum SyncMode {
    /// Goals, which each peer acts out.
    #[default]
    Goals,
    /// A baseline: positions, sent and smoothed like an avatar's.
    Positions(Strategy),
    /// A baseline: nothing. Each peer thinks for itself, and only health is shared.
    Independent,
}

/// The settings that all bots share.
#[derive(Clone, Debug)]
pub struct Fight {
    /// Default: the host.
    pub authority: Policy,
    /// Default: goals.
    pub sync: SyncMode,
    /// The time between thoughts. All bots think together, and so share a packet. Default 250 ms.
    pub think: Time,
    /// How long a message waits on top of the link's least delay, to absorb jitter. Default 30 ms.
    pub delay: Time,
    /// The time constant with which a correction is eased in. Default 50 ms.
    pub blend: Time,
    /// How often a goal that is still under way is stated again. Default 2 s.
    pub correct_every: Time,
    /// The step that positions are rounded to. Default 0.01.
    pub precision: f64,
    /// How near to an avatar's middle a shot hits it. Default 0.5.
    pub avatar_radius: f64,
    /// The axis of the avatars' motion that is not along the ground. Default `Z`.
    pub up: Up,
    /// The delay that `bots.error_within` allows. Default 150 ms.
    pub within: Time,
    /// The avatars that shoot by themselves.
    pub guns: Vec<Gun>,
}

/// An avatar's habit of shooting the nearest bot that it can see.
#[derive(Clone, Copy, Debug)]
pub struct Gun {
    /// Whose it is.
    pub avatar: AvatarId,
    /// Default 10.
    pub damage: u32,
    /// Default 500 ms.
    pub every: Time,
    /// Default 20.
    pub range: f64,
}

impl Fight {
    pub(super) fn load(
        fields: &mut Reader<'_>,
        avatars: &Names,
        frame_rate: u32,
    ) -> Result<Fight, Problem> {
        let sync: Spanned<SyncMode> = fields.optional("sync")?.unwrap_or_default();
        if let SyncMode::Positions(strategy) = &*sync {
            strategy.check(frame_rate).map_err(|problem| problem.or_at(sync.span))?;
        }
        let millis = Time::from_millis;
        let mut fight = Fight {
            authority: fields.optional("authority")?.unwrap_or_default(),
            sync: sync.value,
            think: millis(250),
            delay: millis(30),
            blend: millis(50),
            correct_every: millis(2000),
            precision: 0.01,
            avatar_radius: 0.5,
            up: fields.optional("up")?.unwrap_or(Up::Z),
            within: millis(150),
            guns: fields.each("guns", u16::MAX.into(), |fields| Gun::load(fields, avatars))?,
        };
        fields.set("think", &mut fight.think, millis(1)..=millis(1000))?;
        fields.set("delay", &mut fight.delay, Time::ZERO..=millis(1000))?;
        fields.set("within", &mut fight.within, Time::ZERO..=millis(1000))?;
        fields.time("blend", &mut fight.blend)?;
        fields.time("correct_every", &mut fight.correct_every)?;
        fields.set("precision", &mut fight.precision, 0.0001..=1000.0)?;
        fields.amount("avatar_radius", &mut fight.avatar_radius)?;
        Ok(fight)
    }
}

impl Gun {
    pub(in crate::bots) const DAMAGE: u32 = 10;

    fn load(fields: &mut Reader<'_>, avatars: &Names) -> Result<Gun, Problem> {
        let avatar = AvatarId(avatars.find(&fields.required::<Spanned<String>>("avatar")?)? as u16);
        let mut gun =
            Gun { avatar, damage: Gun::DAMAGE, every: Time::from_millis(500), range: 20.0 };
        fields.damage(&mut gun.damage)?;
        fields.set("every", &mut gun.every, Time::from_millis(1)..=Time::from_secs(3600))?;
        fields.amount("range", &mut gun.range)?;
        Ok(gun)
    }
}
