//! The `motion.*` metrics: how far what each peer drew is from the true motion.

use std::any::Any;
use std::sync::Arc;

use waylay_core::checks::{Check, Metrics, Report, WorldView};
use waylay_core::kernel::{Moment, PeerId, Time};
use waylay_core::parts::Peer;

use super::names::MetricNames;
use super::peer::{Frame, Sent, Truth};
use super::setup::{Group, Setup};
use crate::motion::{Measures, Meter, Traffic};
use crate::reports::{AvatarTallies, Entities, Measuring, Tally};

pub(super) fn check(setup: &Arc<Setup>, names: &Arc<MetricNames>) -> Option<Box<dyn Check<Peer>>> {
    let avatars = setup.names().len();
    (avatars > 0).then(|| -> Box<dyn Check<Peer>> {
        Box::new(MotionErrors {
            setup: setup.clone(),
            names: names.clone(),
            lives: vec![Life::default(); setup.lobby.roster.count()],
            meters: vec![Vec::new(); avatars],
            shared: None,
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
    /// The avatars that can change owner, which are measured as reported entities are.
    shared: Option<Entities>,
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
    fn start(&mut self, Truth { avatar, motion }: &Truth, report: &Report) {
        let (setup, peers) = (&self.setup, self.lives.len());
        let (group, views) = (setup.group(*avatar), self.meters.len() * (peers - 1).max(1));
        let meter = Meter::new(motion.clone(), setup.view.within)
            .suited_to(&group.strategy, &group.layout)
            .with_timeline(report.wants_timeline)
            .with_stretch(Meter::stretch_for(views));
        self.meters[*avatar].resize(peers, meter);
    }

    fn frame(&mut self, at: Moment, frame: &Frame, report: &Report) {
        let observer = &mut self.lives[at.peer.index()];
        let last = observer.clock.replace((at.time, frame.uptime));
        observer.lived += last.map_or(Time::ZERO, |(then, _)| at.time - then);
        self.frame_of_shared(at, frame, report);

        let is_shown = |group: &&Group| group.owner != at.peer && !group.is_shared();
        for group in self.setup.groups.iter().filter(is_shown) {
            let played = (self.lives[group.owner.index()].clock)
                .map(|(then, uptime)| uptime + (at.time - then))
                .filter(|&played| played.min(frame.uptime) >= self.setup.view.warm_up);
            for &avatar in &group.avatars {
                match (self.meters[avatar].get_mut(at.peer.index()), played) {
                    (Some(meter), Some(time)) => {
                        meter.frame_at(at.time, time.as_secs_f64(), frame.poses[avatar])
                    }
                    (Some(meter), None) => meter.interrupt(),
                    (None, _) => {}
                }
            }
        }
    }

    fn frame_of_shared(&mut self, at: Moment, frame: &Frame, report: &Report) {
        let setup = &self.setup;
        let shared = || setup.groups.iter().filter(|it| it.is_shared()).map(|it| it.avatars[0]);
        for (avatar, pose) in shared().filter_map(|avatar| Some((avatar, frame.poses[avatar]?))) {
            let entities = self.shared.get_or_insert_with(|| {
                let measuring =
                    Measuring { warm_up: setup.view.warm_up, within: setup.view.within };
                Entities::new(measuring, &Vec::from_iter(shared().map(key)), report)
            });
            let (name, uptime) = (&key(avatar), frame.uptime);
            let taken = match frame.owned.iter().find(|(owned, _)| *owned == avatar) {
                Some((_, false)) => entities.truth(at, uptime, name, pose.position),
                Some((_, true)) => (entities.truth(at, uptime, name, pose.position))
                    .and_then(|()| entities.teleport(at, name)),
                None => entities.shown(at, uptime, name, pose.position),
            };
            taken.expect("the avatars are few, and their numbers are valid names");
        }
    }

    fn report_measures(&mut self, end: Time, report: &mut Report) {
        let (names, mut tallies) = (&self.names, vec![Tally::default(); self.lives.len()]);
        let mut shared = Vec::new();
        if let Some(mut entities) = self.shared.take() {
            shared = entities.finish(end, report);
            tallies = entities.tallies;
        }
        let metrics = &mut report.metrics;
        for (avatar, (meters, names)) in self.meters.iter().zip(&names.avatars).enumerate() {
            let mut all = Measures::default();
            let mut add = |peer: PeerId, view: &Measures| {
                names.report(Some(peer.index()), view, metrics);
                all.merge(view);
            };
            if self.setup.group(avatar).is_shared() {
                let views = shared.iter().filter(|(name, _)| *name == key(avatar));
                views.flat_map(|(_, views)| views).for_each(|(peer, view)| add(*peer, view));
            } else {
                for peer in self.setup.viewers.without(self.setup.owner(avatar)) {
                    let view = meters.get(peer.index()).map(Meter::measures).unwrap_or_default();
                    add(peer, &view);
                    tallies[peer.index()].views.merge(&view);
                }
            }
            names.report(None, &all, metrics);
        }
        for (peer, tally) in tallies.iter().enumerate() {
            names.overall.report(Some(peer), &tally.views, metrics);
        }
        let all = Tally::of_all(&tallies);
        names.overall.report(None, &all.views, metrics);
        names.report_ownership(&tallies, &all, metrics);
        report.handed_on = Some(Box::new(AvatarTallies(tallies)));
    }

    fn report_traffic(&self, end: Time, metrics: &mut Metrics) {
        let names = &self.names;
        let (mut sum, mut count, mut highest) = (0.0, 0.0, 0.0f64);
        for (group, traffic) in self.setup.groups.iter().zip(&self.traffic) {
            let Life { clock, lived } = self.lives[group.owner.index()];
            let seconds = (lived + clock.map_or(Time::ZERO, |(then, _)| end - then)).as_secs_f64();
            let seconds = if group.is_shared() { end.as_secs_f64() } else { seconds };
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

/// What an avatar is called among the entities.
fn key(avatar: usize) -> String {
    avatar.to_string()
}

impl Check<Peer> for MotionErrors {
    fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {
        if let Some(frame) = fact.downcast_ref() {
            self.frame(at, frame, report);
        } else if let Some(&Sent { group, bytes }) = fact.downcast_ref() {
            self.traffic[group].add(at.time, bytes + self.setup.groups[group].layout.header);
        } else if let Some(truth) = fact.downcast_ref() {
            self.start(truth, report);
        }
    }

    /// An avatar has no truth while its owner is not running.
    fn inspect(&mut self, world: &WorldView<'_, Peer>, _: &mut Report) {
        for gone in world.roster().all() - world.live() {
            self.lives[gone.index()].clock = None;
            self.shared.iter_mut().for_each(|it| it.stop(Moment { time: world.now(), peer: gone }));
        }
    }

    fn finish(&mut self, world: &WorldView<'_, Peer>, report: &mut Report) {
        self.report_measures(world.now(), report);
        self.report_traffic(world.now(), &mut report.metrics);
    }
}
