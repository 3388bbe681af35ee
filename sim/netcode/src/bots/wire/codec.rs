//! Messages as bits. A batch is the number of the sender's frame, and then its messages.

use waylay_core::kernel::{PeerId, Time};

use super::{Body, Message};
use crate::bots::damage::DamageTotals;
use crate::bots::trajectory::Task;
use crate::bots::{
    ActionId, Aim, AvatarId, BotId, CoverId, Decision, Goal, PathId, Share, SpawnerId,
};
use crate::motion::{BitReader, BitWriter, Malformed, Vec3};

/// The Exp-Golomb orders of a frame's number, an index, a point's width and an amount.
const FRAME: u32 = 12;
const INDEX: u32 = 2;
const WIDTH: u32 = 4;
const AMOUNT: u32 = 6;

/// The steps that one degree of a shot's aim has.
const AIM_STEPS: f64 = 10.0;

/// The steps that a whole turn has, and their bits.
const FACING_STEPS: f64 = 120.0;
const FACING_BITS: u32 = 7;

/// No coordinate is counted beyond this, whatever a brain asks for.
const MAX_COUNT: f64 = 1e12;

/// The messages of one frame, on their way to being bytes.
pub(in crate::bots) struct Batch {
    out: BitWriter,
    /// The steps that one unit of distance has.
    steps: f64,
}

impl Batch {
    pub fn new(precision: f64) -> Batch {
        Batch { out: BitWriter::default(), steps: 1.0 / precision }
    }

    pub fn push(&mut self, frame: u32, message: &Message) {
        if self.out.position() == 0 {
            self.out.unsigned(frame.into(), FRAME);
        }
        self.out.flag(matches!(message.bot, BotId::Placed(_)));
        match message.bot {
            BotId::Placed(index) => self.index(index),
            BotId::Spawned { spawner, serial } => {
                self.index(spawner.0);
                self.index(serial);
            }
        }
        self.out.unsigned(message.epoch.into(), 0);
        self.body(&message.body);
    }

    /// Takes the bytes, if there are any messages.
    pub fn take(&mut self) -> Option<Vec<u8>> {
        let bytes = (self.out.position() > 0).then(|| self.out.finish().to_vec())?;
        self.out.clear();
        Some(bytes)
    }

    fn body(&mut self, body: &Body) {
        match *body {
            Body::Began(task) => self.tag(0).task(task),
            Body::Did(decision) => self.tag(1).decision(decision),
            Body::Corrected { task, age, facing } => {
                self.tag(2).task(task);
                self.out.unsigned((age.as_micros() as u64 + 500) / 1000, 0);
                self.facing(facing);
            }
            Body::Targets(target) => self.tag(3).target(target),
            Body::Health { ref totals, is_whole } => {
                self.tag(4).out.flag(is_whole);
                self.out.unsigned(totals.0.len() as u64, 1);
                totals.0.iter().for_each(|&share| self.share(share));
            }
            Body::Struck(victim) => self.tag(5).index(victim.0),
            Body::Total { life, total } => self.tag(6).total(life, total),
            Body::Forced(decision) => self.tag(7).decision(decision),
        }
    }

    fn decision(&mut self, decision: Decision) {
        match decision {
            Decision::Goal(goal) => self.tag(0).task(Task::new(goal, Vec3::ZERO)),
            Decision::Fire(aim) => self.tag(1).aim(aim),
            Decision::Launch(aim) => self.tag(2).aim(aim),
            Decision::Grenade(at) => self.tag(3).point(at, Vec3::ZERO),
            Decision::Action(action) => self.tag(4).index(action.0),
            Decision::Target(target) => self.tag(5).target(target),
        }
    }

    fn task(&mut self, Task { goal, from, lunge }: Task) {
        self.point(from, Vec3::ZERO);
        match goal {
            Goal::Idle => self.out.bits(0, 3),
            Goal::GoTo { to, facing } => {
                self.tag(1).point(to, from);
                self.facing(facing);
            }
            Goal::FollowPath(path) => self.tag(2).index(path.0),
            Goal::Melee(victim) => {
                self.tag(3).index(victim.0);
                self.point(lunge, from);
            }
            Goal::Dodge(to) => self.tag(4).point(to, from),
            Goal::TakeCover(cover) => self.tag(5).index(cover.0),
        }
    }

    fn tag(&mut self, tag: u64) -> &mut Batch {
        self.out.bits(tag, 3);
        self
    }

    fn index(&mut self, index: u16) {
        self.out.unsigned(index.into(), INDEX);
    }

    fn point(&mut self, point: Vec3, origin: Vec3) {
        let ([x, y], [from_x, from_y]) = (counts(point, self.steps), counts(origin, self.steps));
        self.out.vector(&[x - from_x, y - from_y], WIDTH);
    }

    fn facing(&mut self, degrees: f64) {
        let steps = (degrees / 360.0 * FACING_STEPS).round().rem_euclid(FACING_STEPS);
        self.out.bits(steps as u64, FACING_BITS);
    }

    fn aim(&mut self, Aim { target, stray }: Aim) {
        self.index(target.0);
        self.out.signed((stray % 360.0 * AIM_STEPS).round() as i64, AMOUNT);
    }

    fn target(&mut self, target: Option<AvatarId>) {
        self.out.flag(target.is_some());
        target.into_iter().for_each(|avatar| self.index(avatar.0));
    }

    fn share(&mut self, Share { player, life, total }: Share) {
        self.index(player.0.into());
        self.total(life, total);
    }

    fn total(&mut self, life: u16, total: u32) {
        self.out.unsigned(life.into(), 0);
        self.out.unsigned(total.into(), AMOUNT);
    }
}

fn counts(point: Vec3, steps: f64) -> [i64; 2] {
    [point.x, point.y]
        .map(|coordinate| (coordinate * steps).clamp(-MAX_COUNT, MAX_COUNT).round() as i64)
}

/// Reads a batch: the number of its frame, and its messages.
pub(in crate::bots) fn read(
    bytes: &[u8],
    precision: f64,
) -> Result<(u32, Vec<Message>), Malformed> {
    let mut reader = Reader { bits: BitReader::new(bytes), steps: 1.0 / precision };
    let frame = reader.number(FRAME)?;
    let mut messages = Vec::new();
    while !reader.bits.is_finished() {
        messages.push(reader.message()?);
    }
    Ok((frame, messages))
}

struct Reader<'a> {
    bits: BitReader<'a>,
    steps: f64,
}

impl Reader<'_> {
    fn message(&mut self) -> Result<Message, Malformed> {
        let bot = match self.bits.flag()? {
            true => BotId::Placed(self.index()?),
            false => BotId::Spawned { spawner: SpawnerId(self.index()?), serial: self.index()? },
        };
        Ok(Message { bot, epoch: self.number(0)?, body: self.body()? })
    }

    fn body(&mut self) -> Result<Body, Malformed> {
        Ok(match self.bits.bits(3)? {
            0 => Body::Began(self.task()?),
            1 => Body::Did(self.decision()?),
            2 => Body::Corrected {
                task: self.task()?,
                age: Time::from_millis(self.number::<u32>(0)?.into()),
                facing: self.facing()?,
            },
            3 => Body::Targets(self.target()?),
            4 => {
                let is_whole = self.bits.flag()?;
                let shares = (0..self.number::<u32>(1)?).map(|_| self.share());
                Body::Health { totals: DamageTotals(shares.collect::<Result<_, _>>()?), is_whole }
            }
            5 => Body::Struck(AvatarId(self.index()?)),
            6 => Body::Total { life: self.number(0)?, total: self.number(AMOUNT)? },
            _ => Body::Forced(self.decision()?),
        })
    }

    fn decision(&mut self) -> Result<Decision, Malformed> {
        Ok(match self.bits.bits(3)? {
            0 => Decision::Goal(self.task()?.goal),
            1 => Decision::Fire(self.aim()?),
            2 => Decision::Launch(self.aim()?),
            3 => Decision::Grenade(self.point(Vec3::ZERO)?),
            4 => Decision::Action(ActionId(self.index()?)),
            5 => Decision::Target(self.target()?),
            _ => return Err(Malformed),
        })
    }

    fn task(&mut self) -> Result<Task, Malformed> {
        let from = self.point(Vec3::ZERO)?;
        let goal = match self.bits.bits(3)? {
            0 => Goal::Idle,
            1 => Goal::GoTo { to: self.point(from)?, facing: self.facing()? },
            2 => Goal::FollowPath(PathId(self.index()?)),
            3 => Goal::Melee(AvatarId(self.index()?)),
            4 => Goal::Dodge(self.point(from)?),
            5 => Goal::TakeCover(CoverId(self.index()?)),
            _ => return Err(Malformed),
        };
        let lunge = if matches!(goal, Goal::Melee(_)) { self.point(from)? } else { from };
        Ok(Task { goal, from, lunge })
    }

    fn number<T: TryFrom<u64>>(&mut self, order: u32) -> Result<T, Malformed> {
        self.bits.unsigned(order)?.try_into().map_err(|_| Malformed)
    }

    fn index(&mut self) -> Result<u16, Malformed> {
        self.number(INDEX)
    }

    fn point(&mut self, origin: Vec3) -> Result<Vec3, Malformed> {
        let (mut offset, origin) = ([0; 2], counts(origin, self.steps));
        self.bits.vector(&mut offset, WIDTH)?;
        let coordinate = |axis: usize| (origin[axis] + offset[axis]) as f64 / self.steps;
        Ok(Vec3::flat(coordinate(0), coordinate(1)))
    }

    fn facing(&mut self) -> Result<f64, Malformed> {
        Ok(self.bits.bits(FACING_BITS)? as f64 * (360.0 / FACING_STEPS))
    }

    fn aim(&mut self) -> Result<Aim, Malformed> {
        let target = AvatarId(self.index()?);
        Ok(Aim { target, stray: self.bits.signed(AMOUNT)? as f64 / AIM_STEPS })
    }

    fn target(&mut self) -> Result<Option<AvatarId>, Malformed> {
        self.bits.flag()?.then(|| self.index().map(AvatarId)).transpose()
    }

    fn share(&mut self) -> Result<Share, Malformed> {
        let player = PeerId(self.number(INDEX)?);
        Ok(Share { player, life: self.number(0)?, total: self.number(AMOUNT)? })
    }
}
