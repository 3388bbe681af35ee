//! The observer's side: packets and local time in, a pose for every frame out.

mod buffer;
mod clock;
mod reckoning;
mod smoother;

pub(super) use buffer::{Buffered, Join, Rejoin, Spline, Straight};
pub(super) use clock::SETTLING;
pub(super) use reckoning::Reckoning;
pub(super) use smoother::Behind;
pub use smoother::{Playback, Smoother};

pub(crate) use clock::Clock;
use waylay_core::kernel::Time;

use super::trail::{SegmentFormat, SegmentReader};
use super::wire::UpdateFormat;
use super::{BitReader, Layout, Malformed, Pose, Smoothing, Strategy, Update};

/// The most entities that one receiver follows.
pub const MAX_ENTITIES: usize = 100_000;

/// Shows the entities of one [`Sender`](super::Sender).
pub struct Receiver {
    rate: f64,
    stamp_bits: u32,
    format: Format,
    make_smoother: Box<dyn FnMut(u32) -> Box<dyn Smoother>>,
    playback: Box<dyn Playback>,
    clock: Clock,
    /// How far behind the last packet was played, in seconds.
    buffer: f64,
    heard: Heard,
    /// Whether the next packet comes from a new start of the owner.
    is_restarting: bool,
    /// The last local time asked about, and the moment played then.
    played: Option<(Time, f64)>,
    /// In order of number.
    entities: Vec<Entity>,
}

/// The newest tick heard of, and a bit for it and for each of the ticks just before.
#[derive(Default)]
struct Heard {
    newest: i64,
    recent: u128,
}

impl Heard {
    /// Notes `tick`, and says whether it is new. One too old to tell counts as new.
    fn insert(&mut self, tick: i64) -> bool {
        let shifted = |bits: u128, by: i64| if by < 128 { bits << by.max(0) } else { 0 };
        self.recent = shifted(self.recent, tick - self.newest);
        self.newest = self.newest.max(tick);
        let bit = shifted(1, self.newest - tick);
        let is_new = self.recent & bit == 0;
        self.recent |= bit;
        is_new
    }
}

enum Format {
    Updates(UpdateFormat),
    Segments(SegmentFormat),
}

struct Entity {
    id: u32,
    smoother: Box<dyn Smoother>,
    newest: Option<Update>,
    segments: SegmentReader,
    updates: u32,
    /// What to go on showing between a restart of the owner's clock and the next update.
    held: Option<Pose>,
}

impl Receiver {
    /// A receiver that follows `strategy`.
    pub fn new(strategy: &Strategy, layout: &Layout) -> Receiver {
        let (own_strategy, own_layout) = (strategy.clone(), layout.clone());
        Receiver {
            rate: layout.rate(),
            stamp_bits: layout.stamp_bits(),
            format: match &strategy.smoothing {
                Smoothing::Trail(trail) => Format::Segments(trail.format(&strategy.send, layout)),
                _ => Format::Updates(UpdateFormat::new(&strategy.send, strategy.detail(), layout)),
            },
            make_smoother: Box::new(move |_| own_strategy.smoother(&own_layout)),
            playback: strategy.playback(layout),
            clock: Clock::default(),
            buffer: 0.0,
            heard: Heard::default(),
            is_restarting: false,
            played: None,
            entities: Vec::new(),
        }
    }

    /// Uses `make` for the smoother of each new entity, in place of the strategy's.
    #[must_use]
    pub fn with_smoother(self, make: impl FnMut(u32) -> Box<dyn Smoother> + 'static) -> Receiver {
        Receiver { make_smoother: Box::new(make), ..self }
    }

    /// Uses `playback` in place of the strategy's.
    #[must_use]
    pub fn with_playback(self, playback: impl Playback + 'static) -> Receiver {
        Receiver { playback: Box::new(playback), ..self }
    }

    /// Notes that the owner has started again, so that its next packet has nothing to do with the
    /// ones before. Without this, that takes three packets and 1.5 s to notice.
    pub fn owner_restarted(&mut self) {
        self.is_restarting = true;
    }

    /// Takes a packet that arrived at local time `now`.
    pub fn receive(&mut self, now: Time, packet: &[u8]) -> Result<(), Malformed> {
        let mut bits = BitReader::new(packet);
        let stamp = bits.bits(self.stamp_bits)?;
        let is_restarting = std::mem::take(&mut self.is_restarting);
        if is_restarting {
            self.clock = Clock::default();
        }
        let tick = self.unwrap_stamp(stamp, now);
        let sent = tick as f64 / self.rate;
        let (remote, has_jumped) = self.clock.observe(sent, now, self.buffer);
        if has_jumped {
            self.playback.restart();
            if is_restarting || tick < self.heard.newest {
                self.restart(tick);
            }
        }
        if self.heard.insert(tick) {
            self.playback.arrived(sent, remote);
        }
        let time = self.playback.time(remote);
        self.buffer = remote - time;
        self.played = Some((now, time));

        let mut next_id = 0;
        while !bits.is_finished() {
            let id = u32::try_from(next_id + bits.unsigned(0)?).map_err(|_| Malformed)?;
            next_id = u64::from(id) + 1;
            let place = self.admit(id)?;
            let Entity { smoother, newest, segments, updates, .. } = &mut self.entities[place];
            *updates = updates.wrapping_add(1);
            match &self.format {
                Format::Updates(format) => {
                    let update = format.read(sent, newest.as_ref(), &mut bits, |older| {
                        smoother.receive(older, time)
                    })?;
                    if newest.is_none_or(|newest| newest.time < sent) {
                        *newest = Some(update);
                    }
                    smoother.receive(&update, time);
                }
                Format::Segments(format) => {
                    segments.read(format, tick, &mut bits, |segment| {
                        smoother.receive_segment(segment, time)
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Takes the time that a ping to the owner took to come back. Only a strategy that has a
    /// [`ping_interval`](super::Smoothing::ping_interval) uses it, and until then assumes 0.
    pub fn round_trip(&mut self, time: Time) {
        self.playback.round_trip(time.as_secs_f64());
    }

    /// The pose to draw for entity `id` at local time `now`, or `None` before its first update.
    #[inline]
    pub fn show(&mut self, now: Time, id: u32) -> Option<Pose> {
        let time = match self.played {
            Some((asked, time)) if asked == now => time,
            _ => self.playback.time(self.clock.read(now)?),
        };
        self.played = Some((now, time));
        let place = self.find(id).ok()?;
        self.entities[place].show(time)
    }

    /// How many packets have told of entity `id`.
    pub fn updates(&self, id: u32) -> u32 {
        self.find(id).map_or(0, |place| self.entities[place].updates)
    }

    /// The entities heard of, in order.
    pub fn entities(&self) -> impl Iterator<Item = u32> {
        self.entities.iter().map(|entity| entity.id)
    }

    /// Drops all that is known of entity `id`.
    pub fn forget(&mut self, id: u32) {
        if let Ok(place) = self.find(id) {
            self.entities.remove(place);
        }
    }

    #[inline]
    fn find(&self, id: u32) -> Result<usize, usize> {
        match self.entities.get(id as usize) {
            Some(entity) if entity.id == id => Ok(id as usize),
            _ => self.entities.binary_search_by_key(&id, |entity| entity.id),
        }
    }

    /// The place of entity `id`, which is added if it is new.
    fn admit(&mut self, id: u32) -> Result<usize, Malformed> {
        self.find(id).or_else(|place| {
            if self.entities.len() >= MAX_ENTITIES {
                return Err(Malformed);
            }
            self.entities.insert(place, Entity::new(id, (self.make_smoother)(id), None));
            Ok(place)
        })
    }

    /// The tick with these low bits that is nearest to the one expected now.
    fn unwrap_stamp(&mut self, stamp: u64, now: Time) -> i64 {
        let Some(remote) = self.clock.read(now) else { return stamp as i64 };
        let (expected, lap) = ((remote * self.rate) as i64, 1i64 << self.stamp_bits);
        expected + ((stamp as i64 - expected + lap / 2) & (lap - 1)) - lap / 2
    }

    /// Starts afresh because the owner's ticks went back, so that old updates would outrank new.
    fn restart(&mut self, tick: i64) {
        let time = self.played.map_or(0.0, |(_, time)| time);
        self.heard = Heard { newest: tick, recent: 0 };
        for entity in &mut self.entities {
            let held = entity.show(time);
            *entity = Entity::new(entity.id, (self.make_smoother)(entity.id), held);
        }
    }
}

impl Entity {
    fn new(id: u32, smoother: Box<dyn Smoother>, held: Option<Pose>) -> Entity {
        Entity { id, smoother, newest: None, segments: SegmentReader::default(), updates: 0, held }
    }

    #[inline]
    fn show(&mut self, time: f64) -> Option<Pose> {
        match self.held {
            None => self.smoother.show(time),
            held => self.smoother.show(time).or(held),
        }
    }
}
