//! The least error that is left when each observer is allowed to be a little behind.
//!
//! A bot's truth is not known beforehand, as an avatar's is, so its last few frames are kept. Between
//! two of them the squared error is a parabola in the lag, and three sums give its lowest point.

use waylay_core::kernel::PeerId;

use crate::bots::Setup;
use crate::motion::Vec3;

pub(super) struct Lags {
    /// The longest lag, in frames, and how many whole stretches between frames cover it.
    longest: f64,
    stretches: usize,
    frame_rate: f64,
    /// By row: the true positions, the newest first, and how many of them are known.
    trails: Vec<[f64; 2]>,
    known: Vec<usize>,
    peers: usize,
    /// By authority and observer.
    links: Vec<Link>,
}

#[derive(Clone, Default)]
struct Link {
    samples: u64,
    /// For each stretch, with `e` the error at its near end and `s` the step to its far end: the
    /// sums of `e·e`, `e·s` and `s·s`.
    sums: Vec<[f64; 3]>,
}

impl Lags {
    pub fn new(setup: &Setup) -> Lags {
        let (frame_rate, peers) = (f64::from(setup.frame_rate()), setup.lobby.roster.count());
        let longest = setup.fight.within.as_secs_f64() * frame_rate;
        let (stretches, bots) = (((longest - 1e-9).ceil() as usize).max(1), setup.entries().len());
        Lags {
            longest,
            stretches,
            frame_rate,
            trails: vec![[0.0; 2]; bots * (stretches + 1)],
            known: vec![0; bots],
            peers,
            links: vec![Link::default(); peers * peers],
        }
    }

    /// Adds this frame's true position of the bot in `row`. With no authority it has none.
    #[inline]
    pub fn record(&mut self, row: usize, truth: Option<Vec3>) {
        let Some(Vec3 { x, y, .. }) = truth else { return self.known[row] = 0 };
        let trail = &mut self.trails[row * (self.stretches + 1)..][..self.stretches + 1];
        trail.copy_within(..self.stretches, 1);
        trail[0] = [x, y];
        self.known[row] += 1;
    }

    #[inline]
    pub fn compare(&mut self, row: usize, (authority, observer): (PeerId, PeerId), shown: Vec3) {
        if self.known[row] <= self.stretches {
            return;
        }
        let link = &mut self.links[authority.index() * self.peers + observer.index()];
        link.samples += 1;
        link.sums.resize(self.stretches, [0.0; 3]);
        let trail = &self.trails[row * (self.stretches + 1)..][..self.stretches + 1];
        for ((near, far), sums) in trail.iter().zip(&trail[1..]).zip(&mut link.sums) {
            let (error, step) =
                ([shown.x - near[0], shown.y - near[1]], [far[0] - near[0], far[1] - near[1]]);
            let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];
            sums[0] += dot(error, error);
            sums[1] += dot(error, step);
            sums[2] += dot(step, step);
        }
    }

    /// The root mean square error with each link at its best lag, and the mean of those in seconds.
    pub fn best(&self) -> Option<(f64, f64)> {
        let (mut squares, mut lags, mut samples) = (0.0, 0.0, 0.0);
        for link in &self.links {
            let lowest = |(stretch, &[ee, es, ss]): (usize, &[f64; 3])| {
                let most = (self.longest - stretch as f64).clamp(0.0, 1.0);
                let share = if ss > 0.0 { (es / ss).clamp(0.0, most) } else { 0.0 };
                (ee - 2.0 * share * es + share * share * ss, stretch as f64 + share)
            };
            let lowest =
                link.sums.iter().enumerate().map(lowest).min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((least, lag)) = lowest {
                squares += least.max(0.0);
                lags += lag * link.samples as f64;
                samples += link.samples as f64;
            }
        }
        (samples > 0.0).then(|| ((squares / samples).sqrt(), lags / samples / self.frame_rate))
    }
}
