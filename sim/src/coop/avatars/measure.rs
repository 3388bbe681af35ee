//! The `motion.*` metrics: what each peer drew, held against the truth.

use std::any::Any;
use std::sync::Arc;

use super::{Frame, Sent, Setup};
use crate::checks::{Check, Report, Vocabulary};
use crate::coop::Peer;
use crate::kernel::{Moment, PeerId, Roster, Time};
use crate::motion::{Measures, Meter, Traffic};
use crate::net::World;

/// The views that each set of metrics covers.
#[derive(Clone, Copy)]
struct Scope {
    avatar: Option<usize>,
    observer: Option<PeerId>,
}

/// The names of the metrics, worked out once for all runs.
#[derive(Default)]
pub(super) struct MetricNames {
    /// For each scope, the name of each of [`Measures::named`] that it can have.
    measures: Vec<(Scope, Vec<Option<String>>)>,
    /// The names of the mean and the peak bytes a second: of all avatars, then of each.
    traffic: Vec<[String; 2]>,
}

impl MetricNames {
    pub fn new(setup: &Setup, roster: &Roster) -> MetricNames {
        let avatars = || [None].into_iter().chain((0..setup.names().len()).map(Some));
        let mut all = MetricNames::default();
        for avatar in avatars() {
            let groups = || {
                setup.groups.iter().filter(move |group| {
                    avatar.is_none_or(|avatar| group.avatars.contains(&avatar))
                })
            };
            let is_measured = |measure: &str| match measure {
                "facing_error_deg" => groups().any(|group| group.layout.facing),
                "head_error_deg" => groups().any(|group| group.layout.head),
                _ if measure.starts_with("window") => {
                    groups().any(|group| group.strategy.smoothing.is_adaptive())
                }
                _ => {
                    groups().next().is_some() || matches!(measure, "error_rms" | "visual_delay_ms")
                }
            };
            let name = avatar.map_or("", |avatar| setup.names().name(avatar));
            let observers = roster.all().filter(|peer| groups().any(|group| group.owner != peer));
            for observer in [None].into_iter().chain(observers.into_iter().map(Some)) {
                let suffix = match observer {
                    Some(peer) => format!("[{name}@{}]", roster.name(peer)),
                    None if avatar.is_some() => format!("[{name}]"),
                    None => String::new(),
                };
                let full = |measure: &str| format!("motion.{measure}{suffix}");
                let names = Measures::default()
                    .named()
                    .map(|(measure, _)| is_measured(measure).then(|| full(measure)));
                all.measures.push((Scope { avatar, observer }, names.into()));
                if observer.is_none() && groups().next().is_some() {
                    all.traffic.push(["bytes_per_s", "peak_bytes_per_s"].map(full));
                }
            }
        }
        all
    }

    pub fn declare(&self, vocabulary: &mut Vocabulary) {
        let measures = self.measures.iter().flat_map(|(_, names)| names.iter().flatten());
        measures
            .chain(self.traffic.iter().flatten())
            .for_each(|name| vocabulary.metrics.gauge(name));
    }
}

pub(in crate::coop) fn checks(setup: &Arc<Setup>, seed: u64) -> Vec<Box<dyn Check<Peer>>> {
    let meter = |avatar: usize| {
        let group = setup.group(avatar);
        Meter::new(setup.motion(avatar, seed), setup.view.within)
            .with_angles(group.layout.facing || group.layout.head)
            .with_windows(group.strategy.smoothing.is_adaptive())
    };
    let blank: Vec<Meter> = (0..setup.names().len()).map(meter).collect();
    if blank.is_empty() {
        return Vec::new();
    }
    let traffic = vec![Traffic::default(); setup.groups.len()];
    vec![Box::new(Smoothness { setup: setup.clone(), blank, peers: Vec::new(), traffic })]
}

struct Smoothness {
    setup: Arc<Setup>,
    /// A fresh meter for each avatar.
    blank: Vec<Meter>,
    peers: Vec<Seen>,
    /// For each group.
    traffic: Vec<Traffic>,
}

/// What is known of one peer.
#[derive(Clone)]
struct Seen {
    /// The true time and the uptime of its last frame, while it runs.
    clock: Option<(Time, Time)>,
    /// How long it has run, over all its lives.
    lived: Time,
    meters: Vec<Meter>,
}

impl Smoothness {
    fn frame(&mut self, at: Moment, frame: &Frame) {
        let observer = &mut self.peers[at.peer.index()];
        let last = observer.clock.replace((at.time, frame.uptime));
        observer.lived += last.map_or(Time::ZERO, |(then, _)| at.time - then);
        for (avatar, &pose) in frame.poses.iter().enumerate() {
            let owner = self.setup.owner(avatar);
            if owner == at.peer {
                continue;
            }
            let played =
                self.peers[owner.index()].clock.map(|(then, uptime)| uptime + (at.time - then));
            let meter = &mut self.peers[at.peer.index()].meters[avatar];
            match played.filter(|played| (*played).min(frame.uptime) >= self.setup.view.warm_up) {
                Some(played) => meter.frame(played.as_secs_f64(), pose),
                None => meter.interrupt(),
            }
        }
    }

    /// The mean and the peak bytes a second that `avatar` costs on each link.
    fn cost(&self, avatar: usize, end: Time) -> [f64; 2] {
        let (group, traffic) =
            (self.setup.group(avatar), &self.traffic[self.setup.group_index(avatar)]);
        let Seen { clock, lived, .. } = self.peers[group.owner.index()];
        let seconds = (lived + clock.map_or(Time::ZERO, |(then, _)| end - then)).as_secs_f64();
        [traffic.bytes() as f64 / seconds, traffic.peak() as f64]
            .map(|all| all / group.avatars.len() as f64)
    }
}

impl Check<Peer> for Smoothness {
    fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {
        if let Some(frame) = fact.downcast_ref::<Frame>() {
            let unseen = || Seen { clock: None, lived: Time::ZERO, meters: self.blank.clone() };
            self.peers.resize_with(report.roster.count(), unseen);
            self.frame(at, frame);
        } else if let Some(&Sent { group, bytes }) = fact.downcast_ref() {
            self.traffic[group].add(at.time, bytes + self.setup.groups[group].layout.header);
        }
    }

    /// An avatar has no truth while its owner is not running.
    fn inspect(&mut self, world: &World<Peer>, _: &mut Report) {
        for gone in world.roster().all() - world.live() {
            self.peers.get_mut(gone.index()).into_iter().for_each(|seen| seen.clock = None);
        }
    }

    fn finish(&mut self, world: &World<Peer>, report: &mut Report) {
        if self.peers.is_empty() {
            return;
        }
        let views: Vec<Vec<Measures>> = self
            .peers
            .iter()
            .map(|seen| seen.meters.iter().map(Meter::measures).collect())
            .collect();
        let only =
            |index: Option<usize>, count: usize| index.map_or(0..count, |index| index..index + 1);
        for (scope, names) in &self.setup.metrics.measures {
            let mut all = Measures::default();
            for views in &views[only(scope.observer.map(PeerId::index), views.len())] {
                views[only(scope.avatar, views.len())].iter().for_each(|view| all.merge(view));
            }
            for (name, (_, figure)) in names.iter().zip(all.named()) {
                name.iter().for_each(|name| report.metrics.set(name, figure));
            }
        }
        let costs: Vec<[f64; 2]> =
            (0..self.blank.len()).map(|avatar| self.cost(avatar, world.now())).collect();
        let known = || costs.iter().filter(|[mean, _]| mean.is_finite());
        let mean = known().map(|[mean, _]| mean).sum::<f64>() / known().count() as f64;
        let overall = [mean, known().fold(0.0, |most, [_, peak]| peak.max(most))];
        for (names, figures) in
            self.setup.metrics.traffic.iter().zip([&overall].into_iter().chain(&costs))
        {
            names.iter().zip(figures).for_each(|(name, figure)| report.metrics.set(name, *figure));
        }
    }
}
