//! The `avatars` and the `view` of a scenario's game.

use serde::Deserialize;

use super::LANE;
use super::measure::MetricNames;
use crate::checks::Vocabulary;
use crate::kernel::{PeerId, Time};
use crate::motion::{
    Layout, Motion, MotionSettings, Mover, Recordings, Sending, Smoothing, Strategy,
};
use crate::scenario::Settings;
use crate::value::{Fields, Loader, Names, Problem, Spanned};

/// The most pairs of an avatar and a peer that shows it.
const MAX_VIEWS: usize = 10_000;

#[derive(Deserialize)]
struct AvatarSettings {
    id: Spanned<String>,
    owner: Spanned<String>,
    #[serde(default)]
    motion: MotionSettings,
    #[serde(default)]
    smoothing: Smoothing,
    #[serde(default)]
    send: Spanned<Sending>,
}

#[derive(Default, Deserialize)]
struct ViewSettings {
    frame_rate: Option<Spanned<u32>>,
    warm_up: Option<Time>,
    within: Option<Time>,
}

/// How peers draw avatars, and how that is measured.
pub(super) struct View {
    pub frame_rate: u32,
    pub warm_up: Time,
    pub within: Time,
}

/// The avatars of one owner that have the same strategy, and so share packets.
pub(super) struct Group {
    pub owner: PeerId,
    pub strategy: Strategy,
    pub layout: Layout,
    pub avatars: Vec<usize>,
    /// The first byte of its packets, if its owner has other groups.
    pub tag: Option<u8>,
}

/// The avatars of a scenario, numbered in the order that it lists them.
pub struct Setup {
    names: Names,
    /// Each avatar's motion and group.
    avatars: Vec<(Mover, usize)>,
    /// Each peer's groups.
    owned: Vec<Vec<usize>>,
    duration: Time,
    pub(super) groups: Vec<Group>,
    pub(super) tick_rate: u32,
    pub(super) view: View,
    pub(super) metrics: MetricNames,
}

impl Setup {
    pub(in crate::coop) fn load(
        fields: &mut Fields<'_>,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Setup, Problem> {
        let lobby = settings.lobby();
        let view = fields.optional("view")?.unwrap_or_default();
        let mut setup = Setup {
            names: Names::new("avatar"),
            avatars: Vec::new(),
            owned: vec![Vec::new(); lobby.roster.count()],
            duration: settings.duration,
            groups: Vec::new(),
            tick_rate: lobby.tick_rate,
            view: View::load(view, settings)?,
            metrics: MetricNames::default(),
        };
        let mut recordings = Recordings::default();
        for written in fields.list("avatars")? {
            let avatar: AvatarSettings = written.read()?;
            if (setup.names.add(&avatar.id)? + 1) * lobby.roster.count() > MAX_VIEWS {
                return Err(Problem::at(
                    written.span,
                    format!("avatars times peers is at most {MAX_VIEWS}"),
                ));
            }
            let mut mover = avatar.motion.load(&avatar.id, loader, &mut recordings)?;
            mover.layout.tick_rate = lobby.tick_rate;
            mover.layout.header = settings.network.header.into();
            let owner = lobby.roster.find(&avatar.owner)?;
            let group = setup.join_group(owner, avatar.strategy(lobby.tick_rate)?, &mover.layout);
            let group = group.ok_or_else(|| {
                Problem::at(
                    written.span,
                    "one peer's avatars have at most 256 different strategies",
                )
            })?;
            setup.groups[group].avatars.push(setup.avatars.len());
            setup.avatars.push((mover, group));
        }
        for owned in setup.owned.iter().filter(|owned| owned.len() > 1) {
            (0..=u8::MAX).zip(owned).for_each(|(tag, &group)| setup.groups[group].tag = Some(tag));
        }
        setup.metrics = MetricNames::new(&setup, &lobby.roster);
        Ok(setup)
    }

    /// The avatars' names.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The peer that moves `avatar`.
    pub fn owner(&self, avatar: usize) -> PeerId {
        self.group(avatar).owner
    }

    /// The true motion of `avatar` in the run with this seed, on its owner's uptime. It is for the
    /// owner and for checks: any other peer knows only what it shows.
    pub fn motion(&self, avatar: usize, seed: u64) -> Motion {
        self.avatars[avatar].0.motion(seed, self.names.name(avatar), self.duration)
    }

    pub(super) fn group(&self, avatar: usize) -> &Group {
        &self.groups[self.group_index(avatar)]
    }

    pub(super) fn group_index(&self, avatar: usize) -> usize {
        self.avatars[avatar].1
    }

    /// The group that a packet belongs to, and the packet less its tag.
    pub(super) fn group_of_packet<'a>(
        &self,
        from: PeerId,
        bytes: &'a [u8],
    ) -> Option<(usize, &'a [u8])> {
        match &self.owned[from.index()][..] {
            [only] => Some((*only, bytes)),
            groups => Some((*groups.get(usize::from(*bytes.first()?))?, &bytes[1..])),
        }
    }

    pub(in crate::coop) fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.lane(LANE, "avatars");
        self.metrics.declare(vocabulary);
        if !self.avatars.is_empty() {
            vocabulary.headlines(&["motion.error_rms", "motion.visual_delay_ms", "motion.pop_rms"]);
        }
    }

    /// The group for an avatar, widened to carry all that `layout` has. `None` if there are too many.
    fn join_group(&mut self, owner: PeerId, strategy: Strategy, layout: &Layout) -> Option<usize> {
        let owned = &mut self.owned[owner.index()];
        let fits = |&index: &usize| {
            self.groups[index].strategy == strategy
                && self.groups[index].layout.world == layout.world
        };
        let Some(index) = owned.iter().copied().find(fits) else {
            owned.push(self.groups.len());
            self.groups.push(Group {
                owner,
                strategy,
                layout: layout.clone(),
                avatars: Vec::new(),
                tag: None,
            });
            return (owned.len() <= 256).then_some(self.groups.len() - 1);
        };
        let shared = &mut self.groups[index].layout;
        shared.three_d |= layout.three_d;
        shared.facing |= layout.facing;
        shared.head |= layout.head;
        shared.speed = shared.speed.min(layout.speed);
        Some(index)
    }
}

impl AvatarSettings {
    fn strategy(&self, tick_rate: u32) -> Result<Strategy, Problem> {
        let strategy =
            Strategy { smoothing: self.smoothing.clone(), send: self.send.value.clone() };
        match strategy.send.rate {
            Some(_) if strategy.smoothing.sends_on_need() => {
                let message = format!(
                    "`{}` sends when it needs to, and has no rate",
                    strategy.smoothing.name()
                );
                Err(Problem::at(self.send.span, message)
                    .hint("give it a `budget` in bytes a second"))
            }
            Some(rate) if rate > f64::from(tick_rate) => {
                let message = format!(
                    "an avatar is sampled {tick_rate} times a second, and cannot be sent more often"
                );
                Err(Problem::at(self.send.span, message)
                    .hint("lower the rate, or raise `tick_rate`"))
            }
            _ => Ok(strategy),
        }
    }
}

impl View {
    fn load(written: ViewSettings, settings: &Settings) -> Result<View, Problem> {
        if let Some(rate) = written.frame_rate.filter(|rate| !(1..=1000).contains(&**rate)) {
            return Err(Problem::at(rate.span, "a frame rate is from 1 to 1000"));
        }
        Ok(View {
            frame_rate: written.frame_rate.map_or(60, |rate| *rate),
            warm_up: written.warm_up.unwrap_or(Time::from_secs(2).min(settings.duration / 2)),
            within: written.within.unwrap_or(Time::from_millis(150)),
        })
    }
}
