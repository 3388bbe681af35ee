//! A bot as one peer shows it. This is the same on its authority and everywhere else.

use std::sync::Arc;

use waylay_core::kernel::{PeerId, Time};

use super::damage::DamageTotals;
use super::trajectory::{Task, Trajectory};
use super::{Arena, Assignment, AvatarId, BotId, CoverId, Entry, Goal, Handle, Kind, Setup, Share};
use crate::motion::{Pose, Up, Vec3, turn};

/// What one peer knows and shows of a living bot. It can decide nothing.
#[derive(Clone, Debug)]
pub struct Bot {
    pub(super) id: BotId,
    pub(super) row: usize,
    pub(super) handle: Handle,
    pub(super) kind: Arc<Kind>,
    pub(super) assignment: Assignment,
    /// False on a peer that has joined late, until it is told where the bot is.
    pub(super) is_known: bool,
    pub(super) trajectory: Trajectory,
    /// Whether the blow of a melee is still to come.
    pub(super) owes_blow: bool,
    /// How far it is shown from its trajectory. A correction shows as this dying away.
    offset: Vec3,
    pub(super) position: Vec3,
    pub(super) velocity: Vec3,
    pub(super) facing: f64,
    pub(super) target: Option<AvatarId>,
    pub(super) totals: DamageTotals,
    /// The damage that this peer's player has done to it.
    pub(super) dealt: u32,
    /// A bit for each derived behaviour that shows.
    pub(super) behaviours: u32,
    pub(super) animation: u32,
}

/// One frame of one peer.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub number: u32,
    pub now: Time,
    /// The time of the frame before, and the seconds since.
    pub before: Time,
    pub seconds: f64,
    /// The share of a correction that is still to be made after this frame.
    pub easing: f64,
    /// The avatars, as this peer shows them.
    pub avatars: &'a [Option<Pose>],
    pub up: Up,
}

impl Frame<'_> {
    /// Where `avatar` stands on the ground.
    #[inline]
    pub fn avatar(&self, avatar: AvatarId) -> Option<Vec3> {
        let Pose { position, .. } = (*self.avatars.get(avatar.index())?)?;
        Some(self.up.flatten(position))
    }
}

impl Bot {
    pub(super) fn new(setup: &Setup, row: usize, handle: Handle, now: Time) -> Bot {
        let Entry { id, ref kind, home, facing } = setup.entries[row];
        Bot {
            id,
            row,
            handle,
            kind: kind.clone(),
            assignment: Assignment::default(),
            is_known: false,
            trajectory: Trajectory::new(Task::new(Goal::Idle, home), now, kind, &setup.arena),
            owes_blow: false,
            offset: Vec3::ZERO,
            position: home,
            velocity: Vec3::ZERO,
            facing: facing.rem_euclid(360.0),
            target: None,
            totals: DamageTotals::default(),
            dealt: 0,
            behaviours: 0,
            animation: 0,
        }
    }

    /// What all peers call it.
    pub fn id(&self) -> BotId {
        self.id
    }

    /// What this peer calls it.
    pub fn handle(&self) -> Handle {
        self.handle
    }

    /// Its figures.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The player who decides for it, as of this peer's last confirmed tick.
    pub fn authority(&self) -> Option<PeerId> {
        self.assignment.authority
    }

    /// How often that has changed.
    pub fn epoch(&self) -> u32 {
        self.assignment.epoch
    }

    /// Where it is shown.
    pub fn position(&self) -> Vec3 {
        self.position
    }

    /// How it moves, in units a second. The easing of a correction is left out.
    pub fn velocity(&self) -> Vec3 {
        self.velocity
    }

    /// Which way it is shown to face, in degrees.
    pub fn facing(&self) -> f64 {
        self.facing
    }

    /// Its last goal, which it may have reached.
    pub fn goal(&self) -> Goal {
        self.trajectory.task.goal
    }

    /// The cover point that it holds, or is on its way to.
    pub fn cover(&self) -> Option<CoverId> {
        if let Goal::TakeCover(cover) = self.goal() { Some(cover) } else { None }
    }

    /// The avatar that it is after.
    pub fn target(&self) -> Option<AvatarId> {
        self.target
    }

    /// Its health, as its authority last told it. At 0 it waits for its death to be confirmed.
    pub fn health(&self) -> u32 {
        u64::from(self.kind.health).saturating_sub(self.totals.damage()) as u32
    }

    /// The totals that make up its damage.
    pub fn shares(&self) -> &[Share] {
        &self.totals.0
    }

    /// Whether it shows the derived behaviour called `name`, such as a leaper's `roll`.
    pub fn shows(&self, name: &str) -> bool {
        let index = self.kind.derived.iter().position(|(known, _)| &**known == name);
        index.is_some_and(|index| self.behaviours >> index & 1 == 1)
    }

    /// Which animation this peer picked for the goal. No other peer is told.
    pub fn animation(&self) -> u32 {
        self.animation
    }

    /// Like [`start_task`](Bot::start_task), for a task that it may have already: a blow falls once.
    pub(super) fn correct(&mut self, task: Task, start: Time, shown_at: Time, arena: &Arena) {
        let has_struck = task == self.trajectory.task && !self.owes_blow;
        self.start_task(task, start, shown_at, arena);
        self.owes_blow &= !has_struck;
    }

    /// Takes up a task that began at `start`, with no jump from what was shown at `shown_at`.
    pub(super) fn start_task(&mut self, task: Task, start: Time, shown_at: Time, arena: &Arena) {
        self.owes_blow = matches!(task.goal, Goal::Melee(_));
        let switch = start.max(shown_at);
        let shown = self.trajectory.advance(switch).0 + self.offset;
        self.trajectory = Trajectory::new(task, start, &self.kind, arena);
        let (on_trajectory, _) = self.trajectory.advance(switch);
        self.position = if self.is_known { shown } else { on_trajectory };
        self.offset = self.position - on_trajectory;
    }

    /// Drops its goal, and stands where it is shown.
    pub(super) fn halt(&mut self, now: Time, arena: &Arena) {
        self.trajectory =
            Trajectory::new(Task::new(Goal::Idle, self.position), now, &self.kind, arena);
        (self.offset, self.owes_blow) = (Vec3::ZERO, false);
    }

    /// Moves and turns it for one frame.
    #[inline]
    pub(super) fn act_out(&mut self, frame: &Frame<'_>) {
        let (on_trajectory, movement) = self.trajectory.advance(frame.now);
        // Left to dwindle, the offset would reach numbers that processors are slow with.
        let is_offset = self.offset.squared() > 1e-18;
        self.offset = if is_offset { self.offset * frame.easing } else { Vec3::ZERO };
        self.position = on_trajectory + self.offset;
        self.velocity = movement.map_or(Vec3::ZERO, |(velocity, _)| velocity);

        let towards = |avatar| Some((frame.avatar(avatar?)? - self.position).heading());
        let wanted = match (self.goal(), movement) {
            (Goal::Dodge(_), _) => towards(self.target),
            (_, Some((_, heading))) => Some(heading),
            (Goal::GoTo { facing, .. }, None) => Some(facing),
            (Goal::Melee(victim), None) => towards(Some(victim)),
            (_, None) => towards(self.target),
        };
        if let Some(wanted) = wanted.filter(|&wanted| wanted != self.facing) {
            let most = self.kind.turn_rate * frame.seconds;
            self.facing = match turn(self.facing, wanted) {
                needed if needed.abs() <= most => wanted,
                needed => (self.facing + most.copysign(needed)).rem_euclid(360.0),
            };
        }
    }

    /// Works out the derived behaviours, and returns the bits of those that have just begun.
    #[inline]
    pub(super) fn derive(&mut self) -> u32 {
        let derived = self.kind.derived.iter().enumerate();
        let shown = derived
            .map(|(bit, (_, above))| u32::from(self.velocity.length() > *above) << bit)
            .sum();
        shown & !std::mem::replace(&mut self.behaviours, shown)
    }
}
