//! One direction between two peers, and what it does to each packet.

mod jitter;
mod loss;
mod pipe;
mod preset;
mod rich;
mod settings;

pub use jitter::JitterShape;
pub use preset::Preset;
pub use settings::{LinkChanges, LinkSettings, LinkSpec};

pub(super) use pipe::Pipe;
pub(super) use rich::Faults;
pub(super) use settings::USUAL_LATENCY;

use self::rich::Rich;
use self::settings::{Basics, Extras};
use crate::kernel::{Fate, Stream, Time};

/// One direction between two peers.
///
/// Each packet takes one draw, which settles its loss and its uniform jitter. Every other feature
/// has a stream of its own, so that turning one on leaves the rest of the luck as it was.
pub struct Link {
    basics: Basics,
    /// Everything else, on the links that have anything else.
    rich: Option<Box<Rich>>,
    origin: Origin,
    stream: Stream,
}

/// What a link's streams are derived from.
#[derive(Clone, Copy)]
struct Origin {
    seed: u64,
    ends: [u64; 2],
}

impl Origin {
    fn stream(self, purpose: &str) -> Stream {
        Stream::keyed(self.seed, purpose, self.ends)
    }
}

impl Link {
    /// The link from the peer called `from` to the one called `to`.
    pub fn new(spec: &LinkSpec, seed: u64, from: &str, to: &str) -> Link {
        Link::between(spec, seed, [Stream::key(from), Stream::key(to)])
    }

    pub(super) fn between(spec: &LinkSpec, seed: u64, ends: [u64; 2]) -> Link {
        let origin = Origin { seed, ends };
        let rich = spec.extras.as_deref().map(|extras| Box::new(Rich::new(extras.clone(), origin)));
        Link { basics: spec.basics, rich, origin, stream: origin.stream("link") }
    }

    /// Sends a packet of `bytes`, header included, at true time `now`.
    #[inline]
    pub fn send(&mut self, now: Time, bytes: u32) -> Fate {
        let luck = Luck(self.stream.bits());
        match &mut self.rich {
            _ if bytes > self.basics.mtu.into() => Fate::TooBig,
            Some(rich) => rich.send(&self.basics, now, bytes, luck),
            None if luck.is_below(self.basics.loss) => Fate::Lost,
            None => Fate::Arrives(now + jitter::uniform(&self.basics, luck.spread())),
        }
    }

    /// The largest packet that it carries, header included.
    pub fn mtu(&self) -> u16 {
        self.basics.mtu
    }

    pub(super) fn change(&mut self, changes: &LinkChanges) {
        let mut extras =
            self.rich.as_ref().map_or_else(Extras::default, |rich| rich.extras.clone());
        changes.apply(&mut self.basics, &mut extras);
        if self.rich.is_some() || !extras.is_default() {
            self.rich().set_extras(extras);
        }
    }

    pub(super) fn faults(&mut self) -> &mut Faults {
        &mut self.rich().faults
    }

    /// Whether a protocol could be excused for making no progress: the link is faulted, loses half
    /// of its packets, or may take longer than `slow` to carry one.
    pub(super) fn is_troubled(&self, now: Time, slow: Time) -> bool {
        let Basics { latency, jitter, loss, .. } = self.basics;
        let usual = latency + jitter * 2;
        loss >= 0.5
            || usual > slow
            || self.rich.as_ref().is_some_and(|rich| rich.is_troubled(now, slow - usual))
    }

    fn rich(&mut self) -> &mut Rich {
        self.rich.get_or_insert_with(|| Box::new(Rich::new(Extras::default(), self.origin)))
    }
}

/// One packet's draw: half for its loss, half for its delay.
#[derive(Clone, Copy)]
struct Luck(u64);

impl Luck {
    #[inline]
    fn is_below(self, probability: f64) -> bool {
        f64::from(self.0 as u32) < probability * 4_294_967_296.0
    }

    #[inline]
    fn spread(self) -> u32 {
        (self.0 >> 32) as u32
    }
}
