//! An owner and an observer joined by a link that a test can bend.

use waylay::kernel::{Stream, Tick, Time};
use waylay::motion::{Batch, Sender, Sending, Smoothing, Strategy, Threshold, Trail, Vec3};
use waylay::motion::{Curve, Hermite, Layout, Linear, Meter, Motion, Pose, Receiver};
use waylay_netcode::motion::Platformer;

pub fn ms(millis: i64) -> Time {
    Time::from_millis(millis)
}

pub fn secs(seconds: i64) -> Time {
    Time::from_secs(seconds)
}

#[track_caller]
pub fn assert_near(found: impl Into<Option<f64>>, expected: f64, tolerance: f64) {
    let found = found.into().expect("a measure");
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected}");
}

/// Along `x` at speed 6.
pub fn line() -> Motion {
    let velocity = Vec3::flat(6.0, 0.0);
    Curve::Parabola { from: Vec3::ZERO, velocity, acceleration: Vec3::ZERO }.into()
}

pub fn platformer(seed: u64, seconds: f64) -> Motion {
    Platformer::default().track(Stream::new(seed, "test"), seconds).into()
}

/// Every strategy and preset, and the other ways in which their parts can be put together.
pub fn every_strategy() -> Vec<Strategy> {
    let hermite = Box::new(Smoothing::from(Hermite::default()));
    let mixed: [Smoothing; 5] = [
        Linear { chase: true, ..Linear::default() }.into(),
        Threshold { receiver: hermite.clone(), ..Threshold::default() }.into(),
        Trail { repeats: 0, chain: ms(500), ..Trail::default() }.into(),
        Trail { curved: true, ..Trail::default() }.into(),
        Trail { receiver: Some(hermite), ..Trail::default() }.into(),
    ];
    let plain = Smoothing::all().into_iter().chain(mixed).map(Strategy::new);
    plain.chain([batched(Hermite::default(), Batch::default())]).collect()
}

pub fn batched(smoothing: impl Into<Smoothing>, batch: Batch) -> Strategy {
    Strategy {
        smoothing: smoothing.into(),
        send: Sending { batch: Some(batch), ..Sending::default() },
    }
}

/// Gives the delay of each copy of a packet that is sent at some time.
type Link = Box<dyn FnMut(Time) -> Vec<Time>>;

pub struct Rig {
    pub sender: Sender,
    pub receiver: Receiver,
    pub motion: Motion,
    pub link: Link,
    /// Each end's clock at a true time.
    pub owner_clock: fn(Time) -> Time,
    pub observer_clock: fn(Time) -> Time,
    /// Whether the observer is too busy at a true time to read packets or draw.
    pub is_stalled: fn(Time) -> bool,
    /// The size of each packet, and when it was sent.
    pub sent: Vec<(Time, usize)>,
}

impl Rig {
    /// With a perfect link and clocks that agree.
    pub fn new(strategy: &Strategy, motion: Motion) -> Rig {
        let layout = Layout { facing: true, head: true, speed: 6.0, ..Layout::default() };
        Rig::with_layout(strategy, &layout, motion)
    }

    pub fn with_layout(strategy: &Strategy, layout: &Layout, motion: Motion) -> Rig {
        Rig {
            sender: Sender::new(strategy, layout),
            receiver: Receiver::new(strategy, layout),
            motion,
            link: Box::new(|_| vec![Time::ZERO]),
            owner_clock: |time| time,
            observer_clock: |time| time,
            is_stalled: |_| false,
            sent: Vec::new(),
        }
    }

    pub fn over(self, link: impl FnMut(Time) -> Vec<Time> + 'static) -> Rig {
        Rig { link: Box::new(link), ..self }
    }

    /// Runs for some seconds at 60 ticks and frames a second.
    pub fn run(&mut self, seconds: u32) -> Drawn {
        let mut flying: Vec<(Time, Vec<u8>)> = Vec::new();
        let (mut frames, mut before) = (Vec::new(), 0.0);
        for now in (0..seconds * 60).map(|tick| Tick(tick).time(60)) {
            let time = now.as_secs_f64();
            let sample = self.motion.sample(std::mem::replace(&mut before, time), time);
            self.sender.tick((self.owner_clock)(now), [(0, sample)], |packet| {
                self.sent.push((now, packet.len()));
                flying.extend((self.link)(now).iter().map(|&delay| (now + delay, packet.to_vec())));
            });
            if (self.is_stalled)(now) {
                continue;
            }
            flying.sort_by_key(|(arrival, _)| *arrival);
            for (arrival, packet) in flying.extract_if(.., |(arrival, _)| *arrival <= now) {
                let read = if (self.is_stalled)(arrival) { now } else { arrival };
                self.receiver.receive((self.observer_clock)(read), &packet).unwrap();
            }
            let shown = self.receiver.show((self.observer_clock)(now), 0);
            frames.extend(shown.map(|pose| (time, pose)));
        }
        Drawn { motion: self.motion.clone(), frames }
    }
}

/// What was drawn, and when.
pub struct Drawn {
    motion: Motion,
    pub frames: Vec<(f64, Pose)>,
}

impl Drawn {
    /// The frames from one time up to another.
    pub fn between(&self, from: f64, to: f64) -> Vec<(f64, Pose)> {
        let is_inside = |(time, _): &&(f64, Pose)| (from - 1e-4..to - 1e-4).contains(time);
        let frames: Vec<_> = self.frames.iter().filter(is_inside).copied().collect();
        assert!(!frames.is_empty(), "nothing was drawn from {from} to {to}");
        frames
    }

    pub fn meter(&self, from: f64, to: f64) -> Meter {
        let mut meter = Meter::new(self.motion.clone(), ms(300)).with_angles(true);
        self.between(from, to).into_iter().for_each(|(time, pose)| meter.frame(time, Some(pose)));
        meter
    }
}
