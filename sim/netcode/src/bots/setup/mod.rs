//! All that does not change during a fight: a scenario's `bots`, `arena` and `fight`.

mod fight;
mod ground;
mod kind;
mod reader;

use std::sync::Arc;

pub use fight::{Fight, Gun, Policy, SyncMode};
pub use kind::{Attack, Habits, Kind};
pub(super) use reader::{Reader, point};

use waylay_core::kernel::{Lobby, PeerId, Time};
use waylay_core::value::{Fields, Names, Problem, Span, Spanned};

use self::kind::Kinds;
use super::{Arena, BotId, SpawnerId};
use crate::avatars;
use crate::motion::Vec3;

/// The most bots in a scenario, counting all that its spawners can make.
pub const MAX_BOTS: usize = 10_000;

/// The most frames a second that bots are shown at.
const MAX_FRAME_RATE: u32 = 120;

fn frame_rate(lobby: &Lobby) -> u32 {
    lobby.tick_rate.min(MAX_FRAME_RATE)
}

/// The players' avatars, as far as bots need to know them beforehand.
pub trait Cast {
    /// Their names, in the order of their [`AvatarId`](super::AvatarId)s.
    fn names(&self) -> Names;

    /// The player who moves each, and on whose machine it is hit.
    fn owners(&self) -> Vec<PeerId>;

    /// Where each starts. It is asked only under [`Policy::Nearest`].
    fn starts(&self) -> Vec<Vec3>;
}

/// No avatars.
impl Cast for () {
    fn names(&self) -> Names {
        Names::new("avatar")
    }

    fn owners(&self) -> Vec<PeerId> {
        Vec::new()
    }

    fn starts(&self) -> Vec<Vec3> {
        Vec::new()
    }
}

impl Cast for avatars::Setup {
    fn names(&self) -> Names {
        self.names().clone()
    }

    fn owners(&self) -> Vec<PeerId> {
        (0..self.names().len()).map(|avatar| self.owner(avatar)).collect()
    }

    fn starts(&self) -> Vec<Vec3> {
        (0..self.names().len()).map(|avatar| self.start(avatar)).collect()
    }
}

/// One bot that is placed, or that a spawner can make.
#[derive(Clone, Debug)]
pub struct Entry {
    /// What peers call it.
    pub id: BotId,
    /// Its figures.
    pub kind: Arc<Kind>,
    /// Where it starts.
    pub home: Vec3,
    /// Which way it faces there, in degrees.
    pub facing: f64,
}

/// A place where bots appear during play.
#[derive(Clone, Debug)]
pub(super) struct Spawner {
    /// The row of its first bot. The others follow.
    pub first: usize,
    pub count: u16,
    /// The time between bots, if it makes them by itself.
    pub every: Option<Time>,
}

/// The bots of a scenario, and the ground that they fight on.
///
/// Every bot that can ever exist has a *row*: first the placed ones, then each spawner's.
#[derive(Debug)]
pub struct Setup {
    /// Who is in the game.
    pub lobby: Lobby,
    /// The ground.
    pub arena: Arena,
    /// The settings that all bots share.
    pub fight: Fight,
    /// The bots' names, by row. A spawner's are `nest#1`, `nest#2` and so on.
    pub names: Names,
    /// The avatars' names.
    pub avatar_names: Names,
    /// The paths' names.
    pub path_names: Names,
    /// The cover points' names.
    pub cover_names: Names,
    /// The spawners' names.
    pub spawner_names: Names,
    pub(super) entries: Vec<Entry>,
    pub(super) placed: usize,
    pub(super) spawners: Vec<Spawner>,
    /// By avatar.
    pub(super) owners: Vec<PeerId>,
    /// By avatar, under [`Policy::Nearest`].
    pub(super) starts: Vec<Vec3>,
}

impl Setup {
    /// Takes `bots`, `arena` and `fight` from the fields of a scenario's `game`.
    pub fn load(game: &mut Fields<'_>, lobby: &Lobby, cast: &dyn Cast) -> Result<Setup, Problem> {
        let avatar_names = cast.names();
        if avatar_names.len() > u16::MAX.into() {
            return Err(Problem::new(format!("bots fight at most {} avatars", u16::MAX)));
        }
        let (kinds, fight) = Reader::with(game.value("fight"), |fields| {
            Ok((Kinds::load(fields)?, Fight::load(fields, &avatar_names, frame_rate(lobby))?))
        })?;
        let placed = game.list("bots")?;
        Reader::with(game.value("arena"), |fields| {
            let (arena, path_names, cover_names) = ground::load(fields)?;
            let mut setup = Setup {
                lobby: lobby.clone(),
                arena,
                names: Names::new("bot"),
                avatar_names,
                path_names,
                cover_names,
                spawner_names: Names::new("spawner"),
                entries: Vec::new(),
                placed: placed.len(),
                spawners: Vec::new(),
                owners: cast.owners(),
                starts: if fight.authority == Policy::Nearest {
                    cast.starts().into_iter().map(|at| fight.up.flatten(at)).collect()
                } else {
                    Vec::new()
                },
                fight,
            };
            for bot in placed {
                Reader::with(Some(bot), |fields| setup.place(fields, &kinds))?;
            }
            fields.each("spawners", MAX_BOTS, |fields| setup.add_spawner(fields, &kinds))?;
            Ok(setup)
        })
    }

    /// Reads the fields that a placed bot and a spawner share.
    fn entry(
        &self,
        fields: &mut Reader<'_>,
        kinds: &Kinds,
    ) -> Result<(Spanned<String>, Entry), Problem> {
        let name: Spanned<String> = fields.required("id")?;
        let mut entry = Entry {
            id: BotId::Placed(self.entries.len() as u16),
            kind: kinds.pick(fields.optional("kind")?, &name)?,
            home: ground::free(fields.point("at")?, &self.arena)?,
            facing: 0.0,
        };
        fields.set("facing", &mut entry.facing, -360.0..=360.0)?;
        Ok((name, entry))
    }

    fn place(&mut self, fields: &mut Reader<'_>, kinds: &Kinds) -> Result<(), Problem> {
        let (name, entry) = self.entry(fields, kinds)?;
        self.add(name.value, name.span, entry)
    }

    fn add_spawner(&mut self, fields: &mut Reader<'_>, kinds: &Kinds) -> Result<(), Problem> {
        let (name, entry) = self.entry(fields, kinds)?;
        let spawner = SpawnerId(self.spawner_names.add(&name)? as u16);
        let mut count = 1;
        fields.set("count", &mut count, 1..=MAX_BOTS as u16)?;
        let every = fields.optional("every")?;
        self.spawners.push(Spawner { first: self.entries.len(), count, every });
        (1..=count).try_for_each(|serial| {
            let entry = Entry { id: BotId::Spawned { spawner, serial }, ..entry.clone() };
            self.add(format!("{name}#{serial}"), name.span, entry)
        })
    }

    fn add(&mut self, name: String, span: Span, entry: Entry) -> Result<(), Problem> {
        if self.names.add(&Spanned { value: name, span })? == MAX_BOTS {
            let message = format!("a scenario has at most {MAX_BOTS} bots, spawned ones included");
            return Err(Problem::at(span, message));
        }
        self.entries.push(entry);
        Ok(())
    }

    /// Every bot that can ever exist, by row.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The row of `bot`, if the scenario has such a bot.
    #[inline]
    pub fn row(&self, bot: BotId) -> Option<usize> {
        match bot {
            BotId::Placed(index) => Some(index.into()).filter(|&row| row < self.placed),
            BotId::Spawned { spawner, serial } => {
                let Spawner { first, count, .. } = *self.spawners.get(spawner.index())?;
                (1..=count).contains(&serial).then(|| first + usize::from(serial) - 1)
            }
        }
    }

    /// The bot called `name`.
    pub fn bot(&self, name: &str) -> Option<BotId> {
        self.names.get(name).map(|row| self.entries[row].id)
    }

    /// How many times a second bots move: the tick rate, up to 120.
    pub fn frame_rate(&self) -> u32 {
        frame_rate(&self.lobby)
    }

    /// How many frames there are from one thought to the next.
    pub(super) fn frames_per_thought(&self) -> u32 {
        ((self.fight.think.as_secs_f64() * f64::from(self.frame_rate()) + 0.5) as u32).max(1)
    }

    pub(super) fn name(&self, row: usize) -> Arc<str> {
        self.names.name(row).clone()
    }

    pub(super) fn peer_name(&self, peer: PeerId) -> Arc<str> {
        self.lobby.roster.name(peer).clone()
    }
}
