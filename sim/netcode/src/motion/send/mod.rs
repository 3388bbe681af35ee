//! The owner's side: samples and local time in, packets and the next wake-up out.

mod budget;
mod history;
mod packer;
mod policy;
mod reporter;

pub use policy::Policy;
pub(super) use policy::{Heartbeat, Periodic};
pub use reporter::Reporter;

use budget::Budget;
use packer::Packer;
use waylay_core::kernel::Time;

use super::receive::SETTLING;
use super::{Layout, Pose, Sample, Strategy};

/// An entity this near to being due, as a share of the bar, joins a packet that is going anyway.
const RIDE_ALONG: f64 = 0.25;

/// Sends the motion of any number of entities, which share its packets.
pub struct Sender {
    rate: f64,
    header: usize,
    make_policy: Box<dyn FnMut(u32) -> Box<dyn Policy>>,
    /// In order of number.
    entities: Vec<Entity>,
    budget: Budget,
    timeline: Option<Timeline>,
    last_packet: i64,
    /// Whether the next packet is to tell of every entity.
    is_greeting: bool,
    /// Before this tick, spare bytes go on packets for the receivers' clocks to settle on.
    settling: i64,
    packer: Packer,
}

struct Entity {
    id: u32,
    policy: Box<dyn Policy>,
    /// Its last pose, and whether it has teleported since the last tick.
    pose: Pose,
    teleported: bool,
    is_present: bool,
}

/// The owner's count of ticks, which goes on steadily when the local clock is set back.
#[derive(Clone, Copy)]
struct Timeline {
    /// The local time of tick 0.
    origin: Time,
    /// When the last samples were taken, in ticks.
    sampled: f64,
    tick: i64,
}

/// How near to a tick, in ticks, a sample counts as taken on it.
const ON_TICK: f64 = 0.01;

impl Sender {
    /// A sender that follows `strategy`.
    pub fn new(strategy: &Strategy, layout: &Layout) -> Sender {
        let (own_strategy, own_layout) = (strategy.clone(), layout.clone());
        Sender {
            rate: layout.rate(),
            header: layout.header,
            make_policy: Box::new(move |_| own_strategy.policy(&own_layout)),
            entities: Vec::new(),
            budget: Budget::new(strategy.send.budget),
            timeline: None,
            last_packet: 0,
            is_greeting: false,
            settling: match strategy.smoothing.sends_on_need() {
                true => (SETTLING * layout.rate()) as i64,
                false => 0,
            },
            packer: Packer::new(layout),
        }
    }

    /// Uses `make` for the policy of each new entity, in place of the strategy's.
    #[must_use]
    pub fn with_policy(self, make: impl FnMut(u32) -> Box<dyn Policy> + 'static) -> Sender {
        Sender { make_policy: Box::new(make), ..self }
    }

    /// Sends every entity on the next tick that the budget allows, for an observer that has just
    /// joined or may have missed packets. [`Greetings`](super::Greetings) say when.
    pub fn greet(&mut self) {
        self.is_greeting = true;
    }

    /// The local time of the next tick, or zero before the first.
    pub fn next_wake(&self) -> Time {
        self.timeline.map_or(Time::ZERO, |line| line.origin + self.length_of(line.tick + 1))
    }

    /// Takes a sample of every entity, by number, and passes any packets that are due to `send`.
    ///
    /// Call it at [`next_wake`](Self::next_wake), or on every frame: samples that fall between
    /// ticks are interpolated onto them. An entity that is left out is forgotten.
    pub fn tick(
        &mut self,
        now: Time,
        samples: impl IntoIterator<Item = (u32, Sample)>,
        mut send: impl FnMut(&[u8]),
    ) {
        let (before, after) = self.advance(now);
        let mut count = 0;
        for (id, sample) in samples {
            self.observe(count, id, &sample, &before, &after);
            count += 1;
        }
        if count != self.entities.len() || !self.entities.iter().all(|entity| entity.is_present) {
            self.entities.retain(|entity| entity.is_present);
        }
        let mut urgency = 0.0;
        for entity in &mut self.entities {
            entity.is_present = false;
            urgency = entity.policy.urgency(0).max(urgency);
        }
        if after.tick > before.tick {
            self.budget.refill((after.tick - before.tick) as f64 / self.rate, urgency);
            self.is_greeting |= after.tick < self.settling && self.budget.is_ahead();
            let urgency = if self.is_greeting { f64::INFINITY } else { urgency };
            if let Some(bar) = self.budget.bar_passed_by(urgency) {
                self.write_packets(after.tick, bar, &mut send);
            }
        }
    }

    fn length_of(&self, ticks: i64) -> Time {
        Time::from_micros(ticks * 1_000_000 / self.rate as i64)
    }

    /// Moves the timeline on to `now`, and returns it as it was and as it is.
    fn advance(&mut self, now: Time) -> (Timeline, Timeline) {
        let before = self.timeline.unwrap_or(Timeline { origin: now, sampled: -1.0, tick: -1 });
        let mut after = before;
        after.sampled = (now - before.origin).as_micros() as f64 * (self.rate * 1e-6);
        if after.sampled < before.sampled {
            after.origin = now - self.length_of(before.tick + 1);
            after.sampled = (before.tick + 1) as f64;
        }
        after.tick = (after.sampled + ON_TICK) as i64;
        self.timeline = Some(after);
        (before, after)
    }

    /// Gives an entity's policy each tick since its last sample. `place` is where it probably is.
    #[inline]
    fn observe(
        &mut self,
        place: usize,
        id: u32,
        new: &Sample,
        before: &Timeline,
        after: &Timeline,
    ) {
        let found = match self.entities.get(place) {
            Some(entity) if entity.id == id => Ok(place),
            _ => self.entities.binary_search_by_key(&id, |entity| entity.id),
        };
        let place = found.unwrap_or_else(|place| {
            let policy = (self.make_policy)(id);
            let entity = Entity { id, policy, pose: new.pose, teleported: true, is_present: false };
            self.entities.insert(place, entity);
            place
        });
        let entity = &mut self.entities[place];
        if std::mem::replace(&mut entity.is_present, true) {
            return;
        }
        // Nothing is known of the path during a long pause, so it is shown as a jump.
        let was_paused = after.sampled - before.sampled > self.rate + ON_TICK;
        let teleported = new.teleported || entity.teleported || was_paused;
        let first = if teleported { after.tick } else { before.tick + 1 };
        for tick in first.max(before.tick + 1)..=after.tick {
            let early = after.sampled - tick as f64;
            if teleported {
                entity.policy.observe(tick, &Sample { teleported, ..*new });
            } else if early > ON_TICK {
                let pose = new.pose.lerp(&entity.pose, early / (after.sampled - before.sampled));
                entity.policy.observe(tick, &Sample { pose, ..*new });
            } else {
                entity.policy.observe(tick, new);
            }
        }
        (entity.pose, entity.teleported) = (new.pose, teleported && after.tick == before.tick);
    }

    fn write_packets(&mut self, tick: i64, bar: f64, send: &mut dyn FnMut(&[u8])) {
        // The next packet is expected after as long as this one took to come.
        let wait = (tick - self.last_packet).clamp(1, self.rate as i64) as u32;
        self.last_packet = tick;
        let count = self.entities.len();
        let is_greeting = std::mem::take(&mut self.is_greeting);
        if is_greeting {
            self.entities.iter_mut().for_each(|entity| entity.policy.start_afresh());
        }
        let is_due = |entity: &&mut Entity| {
            count == 1
                || is_greeting
                || entity.policy.urgency(0) > bar
                || entity.policy.urgency(wait) > bar * RIDE_ALONG
        };
        let mut send = |packet: &[u8]| {
            self.budget.spend((packet.len() + self.header) as f64 / count as f64);
            send(packet);
        };
        for entity in self.entities.iter_mut().filter(is_due) {
            entity.policy.note_bar(bar);
            self.packer.add(tick, entity.id, &mut *entity.policy, &mut send);
        }
        self.packer.close(&mut send);
    }
}
