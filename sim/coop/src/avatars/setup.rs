//! The `avatars` and the `view` of a scenario's game.

use serde::Deserialize;
use waylay_core::checks::Vocabulary;
use waylay_core::kernel::{Identity, PeerId, PeerSet, Time};
use waylay_core::value::{Fields, Loader, Names, Problem, Spanned, Value};
use waylay_harness::scenario::Settings;
use waylay_import::motion::{MotionSettings, Mover, Recordings};
use waylay_netcode::motion::{Greetings, Layout, Motion, Sending, Smoothing, Strategy, Vec3};

use super::names::MetricNames;
use super::{GREETINGS_LANE, LANE, pings};

/// The most pairs of an avatar and a peer that shows it.
const MAX_VIEWS: usize = 10_000;

/// The longest that the lockstep leaves between its packets to any peer.
const BEAT: Time = Time::from_millis(250);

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

struct Avatar {
    mover: Mover,
    /// Its group, and its number in that.
    place: (usize, u32),
}

/// The avatars of a scenario, numbered in the order that it lists them.
pub struct Setup {
    names: Names,
    avatars: Vec<Avatar>,
    /// Each peer's groups.
    owned: Vec<Vec<usize>>,
    duration: Time,
    /// The peers that are not there at the start.
    late: PeerSet,
    pub(super) groups: Vec<Group>,
    /// The peers that draw avatars: all but a relay that neither plays nor owns one.
    pub(super) viewers: PeerSet,
    pub(super) tick_rate: u32,
    pub(super) view: View,
    pub(super) metrics: MetricNames,
}

impl Setup {
    pub(crate) fn load(
        fields: &mut Fields<'_>,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Setup, Problem> {
        let lobby = settings.lobby();
        let written_view = fields.value("view");
        let view = written_view.map(Value::read).transpose()?.unwrap_or_default();
        let mut setup = Setup {
            names: Names::new("avatar"),
            avatars: Vec::new(),
            owned: vec![Vec::new(); lobby.roster.count()],
            duration: settings.duration,
            late: lobby.late,
            groups: Vec::new(),
            viewers: lobby.players | lobby.roster.all().filter(|peer| Some(peer) != lobby.relay),
            tick_rate: lobby.tick_rate,
            view: View::load(view, settings)?,
            metrics: MetricNames::default(),
        };
        let mut recordings = Recordings::default();
        let written_avatars = fields.list("avatars")?;
        for written in written_avatars {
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
            setup.viewers.insert(owner);
            let strategy = Strategy { smoothing: avatar.smoothing, send: avatar.send.value };
            strategy.check(lobby.tick_rate).map_err(|problem| problem.or_at(avatar.send.span))?;
            strategy.check_preset(lobby.tick_rate, (&avatar.id, written), loader)?;
            let group = setup.join_group(owner, strategy, &mover.layout);
            let group = group.ok_or_else(|| {
                Problem::at(
                    written.span,
                    "one peer's avatars have at most 256 different strategies",
                )
            })?;
            let members = &mut setup.groups[group].avatars;
            let place = (group, members.len() as u32);
            members.push(setup.avatars.len());
            setup.avatars.push(Avatar { mover, place });
        }
        for owned in setup.owned.iter().filter(|owned| owned.len() > 1) {
            (0..=u8::MAX).zip(owned).for_each(|(tag, &group)| setup.groups[group].tag = Some(tag));
        }
        for (avatar, written) in written_avatars.iter().enumerate() {
            setup.refuse_idle_avatar(avatar, written, loader)?;
        }
        written_view.iter().try_for_each(|written| setup.refuse_idle_view(written, loader))?;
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

    /// Where `avatar` starts, which is the same on every seed.
    pub fn start(&self, avatar: usize) -> Vec3 {
        self.avatars[avatar].mover.motion(0, "", Time::ZERO).pose(0.0).position
    }

    /// The true motion of `avatar` in the run with this seed, on its owner's uptime. It is for the
    /// owner: any other peer knows only what it shows.
    pub(super) fn motion(&self, avatar: usize, seed: u64) -> Motion {
        self.avatars[avatar].mover.motion(seed, self.names.name(avatar), self.duration)
    }

    /// What tells a peer when to send its motion again.
    pub(crate) fn greetings(&self, identity: &Identity) -> Greetings {
        Greetings::new(GREETINGS_LANE, identity, self.late.contains(identity.me), BEAT)
    }

    pub(super) fn peers(&self) -> usize {
        self.owned.len()
    }

    pub(super) fn group(&self, avatar: usize) -> &Group {
        &self.groups[self.place(avatar).0]
    }

    /// The group of `avatar`, and its number in that.
    pub(super) fn place(&self, avatar: usize) -> (usize, u32) {
        self.avatars[avatar].place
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

    pub(crate) fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.lane(LANE, "avatars");
        vocabulary.lane(GREETINGS_LANE, "greetings");
        if self.groups.iter().any(|group| group.strategy.smoothing.ping_interval().is_some()) {
            vocabulary.lane(pings::LANE, "pings");
        }
        self.metrics.declare(vocabulary);
        if !self.avatars.is_empty() {
            vocabulary.headlines(&["motion.error_rms", "motion.visual_delay_ms", "motion.pop_rms"]);
        }
    }

    fn is_watched(&self, avatar: usize) -> bool {
        !self.viewers.without(self.owner(avatar)).is_empty()
    }

    fn refuse_idle_avatar(
        &self,
        avatar: usize,
        written: &Value,
        loader: &Loader<'_>,
    ) -> Result<(), Problem> {
        if !self.is_watched(avatar) {
            refuse_fields(written, &["smoothing", "send"], "no other peer shows it", loader)?;
        }
        let Group { strategy, layout, avatars, .. } = self.group(avatar);
        let has_velocity = avatars.iter().all(|&member| {
            let motion = self.avatars[member].mover.motion(0, "", Time::ZERO);
            motion.sample(0.0, 0.0).velocity.is_some()
        });
        strategy.refuse_idle_settings((layout, has_velocity), written, loader)
    }

    fn refuse_idle_view(&self, written: &Value, loader: &Loader<'_>) -> Result<(), Problem> {
        let measuring = ["warm_up", "within"];
        if self.avatars.is_empty() {
            let all = ["frame_rate", "warm_up", "within"];
            refuse_fields(written, &all, "there are no `avatars`", loader)
        } else if !(0..self.avatars.len()).any(|avatar| self.is_watched(avatar)) {
            refuse_fields(written, &measuring, "no peer shows another's avatar", loader)
        } else if let Some(warm_up) = written.field("warm_up")
            && self.view.warm_up >= self.duration
        {
            let message = format!("the run ends after {}, so no frame is measured", self.duration);
            let problem = Problem::at(warm_up.span, message);
            loader.refuse(problem.hint("shorten `warm_up`, or lengthen `duration`"))
        } else {
            Ok(())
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

/// Refuses any of the fields called `names` that `record` has, since they have no effect.
fn refuse_fields(
    record: &Value,
    names: &[&str],
    reason: &str,
    loader: &Loader<'_>,
) -> Result<(), Problem> {
    names.iter().filter_map(|name| Some((name, record.field(name)?))).try_for_each(
        |(name, value)| {
            let problem =
                Problem::at(value.span, format!("`{name}` has no effect, since {reason}"));
            loader.refuse(problem.hint(format!("remove `{name}`")))
        },
    )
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
