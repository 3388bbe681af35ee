//! Which avatars there are, who owns them, and which of them share packets.

use waylay_core::kernel::{Lobby, PeerId, PeerSet, Time};
use waylay_core::value::{Loader, Names, Problem, Spanned, Value};

use crate::motion::{Layout, Motion, Sample, Strategy, Vec3};

/// The most pairs of an avatar and a peer that shows it.
const MAX_VIEWS: usize = 10_000;

/// One avatar, for [`Setup::with`].
pub struct Avatar {
    /// Its name, in metrics and pictures.
    pub name: Spanned<String>,
    /// The peer that moves it.
    pub owner: PeerId,
    /// The other peers that it can be handed over to. Default: none.
    pub may_own: PeerSet,
    /// How it is sent and smoothed.
    pub strategy: Strategy,
    /// What is sent about it. The tick rate is replaced by the lobby's.
    pub layout: Layout,
    /// Its true motion in the run with a given seed, on its owner's uptime.
    pub motion: Box<dyn Fn(u64) -> Motion + Send + Sync>,
    /// The first sample of that, which must be the same on every seed.
    pub start: Sample,
}

impl Avatar {
    /// One that moves alike on every seed, with the default [`Layout`].
    pub fn new(name: &str, owner: PeerId, strategy: Strategy, motion: impl Into<Motion>) -> Avatar {
        let (name, motion) = (name.to_owned().into(), motion.into());
        let (layout, start) = (Layout::default(), motion.sample(0.0, 0.0));
        let motion = Box::new(move |_| motion.clone());
        Avatar { name, owner, may_own: PeerSet::EMPTY, strategy, layout, motion, start }
    }
}

/// How peers draw avatars, and how that is measured.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// Frames a second, from 1 to 1000. Default 60.
    pub frame_rate: u32,
    /// How long after a peer starts its frames are not measured. Default 2 s.
    pub warm_up: Time,
    /// The delay that `motion.error_within_delay` allows. Default 150 ms.
    pub within: Time,
}

impl Default for View {
    fn default() -> View {
        View { frame_rate: 60, warm_up: Time::from_secs(2), within: Time::from_millis(150) }
    }
}

/// The avatars of one owner that have the same strategy, and so share packets. One that can change
/// owner has a group to itself.
pub(super) struct Group {
    /// The owner at the start, and every peer that may be.
    pub owner: PeerId,
    pub owners: PeerSet,
    pub strategy: Strategy,
    pub layout: Layout,
    pub avatars: Vec<usize>,
}

impl Group {
    pub fn is_shared(&self) -> bool {
        self.owners.len() > 1
    }

    /// Whether `peer` may have to show it from another's updates.
    pub fn may_reach(&self, peer: PeerId) -> bool {
        !self.owners.without(peer).is_empty()
    }
}

/// The avatars of a game, numbered in the order in which they were added.
pub struct Setup {
    names: Names,
    /// By avatar: its group, and its number in that.
    places: Vec<(usize, u32)>,
    /// Each peer's groups.
    owned: Vec<Vec<usize>>,
    pub(super) avatars: Vec<Avatar>,
    pub(super) groups: Vec<Group>,
    /// The peers that draw avatars: all but a relay that neither plays nor owns one.
    pub(super) viewers: PeerSet,
    pub(super) lobby: Lobby,
    pub(super) view: View,
}

impl Setup {
    /// No avatars yet.
    pub fn new(lobby: &Lobby, view: View) -> Result<Setup, Problem> {
        if !(1..=1000).contains(&view.frame_rate) {
            return Err(Problem::new("a frame rate is from 1 to 1000"));
        }
        Ok(Setup {
            names: Names::new("avatar"),
            places: Vec::new(),
            owned: vec![Vec::new(); lobby.roster.count()],
            avatars: Vec::new(),
            groups: Vec::new(),
            viewers: lobby.players | lobby.roster.all().filter(|peer| Some(peer) != lobby.relay),
            lobby: lobby.clone(),
            view,
        })
    }

    /// Adds an avatar.
    pub fn with(mut self, mut avatar: Avatar) -> Result<Setup, Problem> {
        avatar.may_own.insert(avatar.owner);
        if !(avatar.may_own - self.lobby.roster.all()).is_empty() {
            return Err(Problem::at(avatar.name.span, "this avatar's owner is not in the lobby"));
        } else if (self.names.add(&avatar.name)? + 1) * self.owned.len() > MAX_VIEWS {
            return Err(Problem::new(format!("avatars times peers is at most {MAX_VIEWS}")));
        }
        avatar.strategy.check(self.lobby.tick_rate)?;
        avatar.layout.tick_rate = self.lobby.tick_rate;
        let group = self.join_group(&avatar)?;
        let members = &mut self.groups[group].avatars;
        self.places.push((group, members.len() as u32));
        members.push(self.avatars.len());
        self.viewers = self.viewers | avatar.may_own;
        self.avatars.push(avatar);
        Ok(self)
    }

    /// The avatars' names.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The peer that moves `avatar` at the start.
    pub fn owner(&self, avatar: usize) -> PeerId {
        self.group(avatar).owner
    }

    /// Where `avatar` starts.
    pub fn start(&self, avatar: usize) -> Vec3 {
        self.avatars[avatar].start.pose.position
    }

    /// Whether any peer but its owner shows `avatar`.
    pub fn is_watched(&self, avatar: usize) -> bool {
        !self.viewers.without(self.owner(avatar)).is_empty()
    }

    /// Refuses what is `written` of the strategy of `avatar`, and could have no effect on its group.
    #[doc(hidden)]
    pub fn refuse_idle_settings(
        &self,
        avatar: usize,
        written: &Value,
        loader: &Loader<'_>,
    ) -> Result<(), Problem> {
        let Group { strategy, layout, avatars, .. } = self.group(avatar);
        let has_velocity = avatars.iter().all(|&it| self.avatars[it].start.velocity.is_some());
        strategy.refuse_idle_settings((layout, has_velocity), written, loader)
    }

    pub(super) fn group(&self, avatar: usize) -> &Group {
        &self.groups[self.place(avatar).0]
    }

    /// The group of `avatar`, and its number in that.
    pub(super) fn place(&self, avatar: usize) -> (usize, u32) {
        self.places[avatar]
    }

    /// The first byte of the packets that `owner` sends for a group, if it has others.
    pub(super) fn tag(&self, owner: PeerId, group: usize) -> Option<u8> {
        let owned = Some(&self.owned[owner.index()]).filter(|owned| owned.len() > 1)?;
        owned.iter().position(|&index| index == group).map(|place| place as u8)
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

    /// The group for `avatar`, widened to carry all that its layout has.
    fn join_group(
        &mut self,
        Avatar { owner, may_own, strategy, layout, .. }: &Avatar,
    ) -> Result<usize, Problem> {
        let owned = &self.owned[owner.index()];
        let fits = |group: &Group| {
            (group.owners | *may_own).len() == 1
                && group.strategy == *strategy
                && group.layout.world == layout.world
        };
        if let Some(&index) = owned.iter().find(|&&index| fits(&self.groups[index])) {
            let shared = &mut self.groups[index].layout;
            shared.three_d |= layout.three_d;
            shared.facing |= layout.facing;
            shared.head |= layout.head;
            shared.speed = shared.speed.min(layout.speed);
            return Ok(index);
        }
        for peer in *may_own {
            let owned = &mut self.owned[peer.index()];
            u8::try_from(owned.len()).map_err(|_| {
                Problem::new("one peer's avatars have at most 256 different strategies")
                    .hint("each avatar with `may_own` counts as one")
            })?;
            owned.push(self.groups.len());
        }
        self.groups.push(Group {
            owner: *owner,
            owners: *may_own,
            strategy: strategy.clone(),
            layout: layout.clone(),
            avatars: Vec::new(),
        });
        Ok(self.groups.len() - 1)
    }
}
