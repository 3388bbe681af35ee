//! One direction between two peers, and what it does to each packet.

mod effect;
mod lookahead;
mod loss;
mod pipe;
mod random;
mod rich;
mod settings;
mod spec;

pub use settings::{LinkSettings, Preset};
pub use spec::{LinkChanges, LinkSpec};

pub(super) use effect::Inert;
pub(crate) use pipe::Pipe;
pub(crate) use rich::Faults;

use waylay_core::kernel::{Fate, Stream, Time};

use self::random::{Draw, Origin};
use self::rich::Rich;
use self::spec::{Basics, Extras};

/// One direction between two peers.
///
/// Each packet takes one draw, which settles its loss and its uniform jitter. Every other feature
/// has a stream of its own, so that turning one on leaves the other draws as they were.
#[derive(Clone)]
pub struct Link {
    basics: Basics,
    /// The loss, as a share of all draws.
    threshold: u64,
    /// Everything else, on the links that have anything else.
    rich: Option<Box<Rich>>,
    origin: Origin,
    stream: Stream,
}

impl Link {
    /// The link from the peer called `from` to the one called `to`.
    pub fn new(spec: &LinkSpec, seed: u64, from: &str, to: &str) -> Link {
        Link::between(spec, seed, [Stream::key(from), Stream::key(to)])
    }

    pub(crate) fn between(spec: &LinkSpec, seed: u64, ends: [u64; 2]) -> Link {
        let origin = Origin { seed, ends };
        let rich = spec.extras.as_deref().map(|extras| Box::new(Rich::new(extras.clone(), origin)));
        Link {
            basics: spec.basics,
            threshold: Draw::threshold(spec.basics.loss),
            rich,
            origin,
            stream: origin.stream("link"),
        }
    }

    /// Sends a packet of `bytes`, header included, at true time `now`.
    pub fn send(&mut self, now: Time, bytes: u32) -> Fate {
        match &mut self.rich {
            _ if bytes > self.basics.mtu.into() => Fate::TooBig,
            Some(rich) => rich.send(&self.basics, now, bytes, Draw(self.stream.word())),
            None => self.plain_delay().map_or(Fate::Lost, |delay| Fate::Arrives(now + delay)),
        }
    }

    /// Whether a packet of `bytes` meets nothing but latency, uniform jitter and loss.
    #[inline]
    pub(crate) fn is_plain_for(&self, bytes: usize) -> bool {
        self.rich.is_none() && bytes <= self.basics.mtu.into()
    }

    /// The delay of the next such packet, unless it is lost.
    #[inline(always)]
    pub(crate) fn plain_delay(&mut self) -> Option<Time> {
        let draw = Draw(self.stream.word());
        (!draw.is_below(self.threshold)).then(|| draw.uniform_delay(&self.basics))
    }

    /// The largest packet that it carries, header included.
    pub fn mtu(&self) -> u16 {
        self.basics.mtu
    }

    pub(crate) fn change(&mut self, changes: &LinkChanges) {
        let mut extras =
            self.rich.as_ref().map_or_else(Extras::default, |rich| rich.extras.clone());
        changes.apply(&mut self.basics, &mut extras);
        self.threshold = Draw::threshold(self.basics.loss);
        if self.rich.is_some() || !extras.is_default() {
            self.rich().set_extras(extras);
        }
    }

    pub(crate) fn faults(&self) -> &Faults {
        self.rich.as_ref().map_or(const { &Faults::NONE }, |rich| &rich.faults)
    }

    pub(crate) fn faults_mut(&mut self) -> &mut Faults {
        &mut self.rich().faults
    }

    /// Whether a protocol could be excused for making no progress: the link is faulted, loses half
    /// of its packets, or may take longer than `slow` to carry one.
    pub(crate) fn is_troubled(&self, now: Time, slow: Time) -> bool {
        let Basics { latency, jitter, loss, .. } = self.basics;
        let usual = latency + jitter * 2;
        loss >= 0.5
            || usual > slow
            || self.rich.as_ref().is_some_and(|rich| rich.is_troubled(now, slow - usual))
    }

    /// Whether it carries nothing at all.
    pub(crate) fn is_cut(&self) -> bool {
        self.basics.loss >= 1.0 || self.faults().cut || self.faults().held
    }

    fn rich(&mut self) -> &mut Rich {
        self.rich.get_or_insert_with(|| Box::new(Rich::new(Extras::default(), self.origin)))
    }
}
