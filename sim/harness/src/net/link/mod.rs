//! One direction between two peers, and what it does to each packet.

mod effect;
mod jitter;
mod loss;
mod pipe;
mod preset;
mod rich;
mod settings;

pub use preset::Preset;
pub use settings::{LinkChanges, LinkSettings, LinkSpec};

pub(super) use effect::Inert;
pub(crate) use pipe::Pipe;
pub(crate) use rich::Faults;

use waylay_core::kernel::{Fate, Stream, Time};

use self::rich::Rich;
use self::settings::{Basics, Extras};

/// One direction between two peers.
///
/// Each packet takes one draw, which settles its loss and its uniform jitter. Every other feature
/// has a stream of its own, so that turning one on leaves the rest of the luck as it was.
pub struct Link {
    basics: Basics,
    /// The loss, as a share of all draws.
    threshold: u64,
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

    pub(crate) fn between(spec: &LinkSpec, seed: u64, ends: [u64; 2]) -> Link {
        let origin = Origin { seed, ends };
        let rich = spec.extras.as_deref().map(|extras| Box::new(Rich::new(extras.clone(), origin)));
        Link {
            basics: spec.basics,
            threshold: Luck::threshold(spec.basics.loss),
            rich,
            origin,
            stream: origin.stream("link"),
        }
    }

    /// Sends a packet of `bytes`, header included, at true time `now`.
    pub fn send(&mut self, now: Time, bytes: u32) -> Fate {
        match &mut self.rich {
            _ if bytes > self.basics.mtu.into() => Fate::TooBig,
            Some(rich) => rich.send(&self.basics, now, bytes, Luck(self.stream.word())),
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
        let luck = Luck(self.stream.word());
        (!luck.is_below(self.threshold)).then(|| jitter::uniform(&self.basics, luck.spread()))
    }

    /// The largest packet that it carries, header included.
    pub fn mtu(&self) -> u16 {
        self.basics.mtu
    }

    pub(crate) fn change(&mut self, changes: &LinkChanges) {
        let mut extras =
            self.rich.as_ref().map_or_else(Extras::default, |rich| rich.extras.clone());
        changes.apply(&mut self.basics, &mut extras);
        self.threshold = Luck::threshold(self.basics.loss);
        if self.rich.is_some() || !extras.is_default() {
            self.rich().set_extras(extras);
        }
    }

    /// Whether the script has done something to it that `is_so` holds of.
    pub(crate) fn has_fault(&self, is_so: fn(&Faults) -> bool) -> bool {
        self.rich.as_ref().is_some_and(|rich| is_so(&rich.faults))
    }

    pub(crate) fn faults(&mut self) -> &mut Faults {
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
        self.basics.loss >= 1.0
            || self.rich.as_ref().is_some_and(|rich| rich.faults.cut || rich.faults.held)
    }

    fn rich(&mut self) -> &mut Rich {
        self.rich.get_or_insert_with(|| Box::new(Rich::new(Extras::default(), self.origin)))
    }
}

/// One packet's draw, for both its loss and its delay.
#[derive(Clone, Copy)]
struct Luck(u32);

impl Luck {
    fn threshold(probability: f64) -> u64 {
        (probability * 4_294_967_296.0).ceil() as u64
    }

    #[inline]
    fn is_below(self, threshold: u64) -> bool {
        u64::from(self.0) < threshold
    }

    /// Multiplying by the golden ratio spreads any range of draws evenly over all of them, so the
    /// packets that are not lost have the same delays as all packets would.
    #[inline]
    fn spread(self) -> u32 {
        self.0.wrapping_mul(0x9e37_79b9)
    }
}
