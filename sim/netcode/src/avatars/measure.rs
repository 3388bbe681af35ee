//! The `motion.*` metrics: how far what each peer drew is from the true motion.

use std::any::Any;
use std::sync::Arc;

use waylay_core::checks::{Check, Metrics, Report, WorldView};
use waylay_core::kernel::{Moment, Time};
use waylay_core::parts::Peer;

use super::Setup;
use super::names::MetricNames;
use super::peer::{Frame, Sent, Truth};
use crate::motion::{Measures, Meter, Traffic};

/// The most frames that wait to be measured, over all views: about 250 MB of them.
const MAX_FRAMES: usize = 500 * Meter::STRETCH;

pub(super) fn check(setup: &Arc<Setup>, names: &Arc<MetricNames>) -> Option<Box<dyn Check<Peer>>> {
    let avatars = setup.names().len();
    (avatars > 0).then(|| -> Box<dyn Check<Peer>> {
        Box::new(MotionErrors {
            setup: setup.clone(),
            names: names.clone(),
            lives: vec![Life::default(); setup.lobby.roster.count()],
            meters: vec![Vec::new(); avatars],
            traffic: vec![Traffic::default(); setup.groups.len()],
        })
    })
}

struct MotionErrors {
    setup: Arc<Setup>,
    names: Arc<MetricNames>,
    /// By peer.
    lives: Vec<Life>,
    /// By avatar and then by peer, once its owner has started.
    meters: Vec<Vec<Meter>>,
    /// By group.
    traffic: Vec<Traffic>,
}

/// How long one peer has run.
#[derive(Clone, Copy, Default)]
struct Life {
    /// The true time and the uptime of its last frame, while it runs.
    clock: Option<(Time, Time)>,
    /// The time up to that frame, over all its restarts.
    lived: Time,
}

impl MotionErrors {
    fn start(&mut self, Truth { avatar, motion }: &Truth) {
        let (setup, peers) = (&self.setup, self.lives.len());
        let (group, views) = (setup.group(*avatar), self.meters.len() * (peers - 1).max(1));
        let meter = Meter::new(motion.clone(), setup.view.within)
            .suited_to(&group.strategy, &group.layout)
            .with_stretch(Meter::STRETCH.min(MAX_FRAMES / views));
        self.meters[*avatar].resize(peers, meter);
    }

    fn frame(&mut self, at: Moment, frame: &Frame) {
        let observer = &mut self.lives[at.peer.index()];
        let last = observer.clock.replace((at.time, frame.uptime));
        observer.lived += last.map_or(Time::ZERO, |(then, _)| at.time - then);

        for group in self.setup.groups.iter().filter(|group| group.owner != at.peer) {
            let played = (self.lives[group.owner.index()].clock)
                .map(|(then, uptime)| uptime + (at.time - then))
                .filter(|&played| played.min(frame.uptime) >= self.setup.view.warm_up);
            for &avatar in &group.avatars {
                match (self.meters[avatar].get_mut(at.peer.index()), played) {
                    (Some(meter), Some(time)) => {
                        meter.frame(time.as_secs_f64(), frame.poses[avatar])
                    }
                    (Some(meter), None) => meter.interrupt(),
                    (None, _) => {}
                }
            }
        }
    }

    fn report_measures(&self, metrics: &mut Metrics) {
        let names = &self.names;
        let mut by_observer = vec![Measures::default(); self.lives.len()];
        for (avatar, (meters, names)) in self.meters.iter().zip(&names.avatars).enumerate() {
            let mut all = Measures::default();
            for peer in self.setup.viewers.without(self.setup.owner(avatar)) {
                let view = meters.get(peer.index()).map(Meter::measures).unwrap_or_default();
                names.report(Some(peer.index()), &view, metrics);
                by_observer[peer.index()].merge(&view);
                all.merge(&view);
            }
            names.report(None, &all, metrics);
        }
        for (peer, measures) in by_observer.iter().enumerate() {
            names.overall.report(Some(peer), measures, metrics);
        }
        names.overall.report(None, &by_observer.into_iter().sum(), metrics);
    }

    fn report_traffic(&self, end: Time, metrics: &mut Metrics) {
        let names = &self.names;
        let (mut sum, mut count, mut highest) = (0.0, 0.0, 0.0f64);
        for (group, traffic) in self.setup.groups.iter().zip(&self.traffic) {
            let Life { clock, lived } = self.lives[group.owner.index()];
            let seconds = (lived + clock.map_or(Time::ZERO, |(then, _)| end - then)).as_secs_f64();
            let sharers = group.avatars.len() as f64;
            let [mean, peak] =
                [traffic.bytes() as f64 / seconds, traffic.peak() as f64].map(|all| all / sharers);
            for &avatar in &group.avatars {
                names.avatars[avatar].report_traffic([mean, peak], metrics);
            }
            if mean.is_finite() {
                (sum, count, highest) = (sum + mean * sharers, count + sharers, highest.max(peak));
            }
        }
        names.overall.report_traffic([sum / count, highest], metrics);
    }
}

impl Check<Peer> for MotionErrors {
    fn witness(&mut self, at: Moment, fact: &dyn Any, _: &mut Report) {
        if let Some(frame) = fact.downcast_ref() {
            self.frame(at, frame);
        } else if let Some(&Sent { group, bytes }) = fact.downcast_ref() {
            self.traffic[group].add(at.time, bytes + self.setup.groups[group].layout.header);
        } else if let Some(truth) = fact.downcast_ref() {
            self.start(truth);
        }
    }

    /// An avatar has no truth while its owner is not running.
    fn inspect(&mut self, world: &WorldView<'_, Peer>, _: &mut Report) {
        for gone in world.roster().all() - world.live() {
            self.lives[gone.index()].clock = None;
        }
    }

    fn finish(&mut self, world: &WorldView<'_, Peer>, report: &mut Report) {
        self.report_measures(&mut report.metrics);
        self.report_traffic(world.now(), &mut report.metrics);
    }
}
