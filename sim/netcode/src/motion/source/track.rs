//! Motion as a list of poses joined by straight lines, with quick lookup by time.

use crate::motion::{Pose, Vec3};

/// A moment this little before a key counts as on it. Clocks round to a microsecond, and a tick
/// must not miss the teleport that was recorded on it.
pub(super) const NUDGE: f64 = 2e-6;

/// A known pose of a [`Track`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Key {
    /// In seconds.
    pub time: f64,
    /// The pose.
    pub pose: Pose,
    /// The velocity, if the owner would know it.
    pub velocity: Option<Vec3>,
    /// Whether the entity waits at the key before, and then jumps here.
    pub teleported: bool,
}

/// Poses in order of time.
#[derive(Clone, Debug)]
pub struct Track {
    keys: Vec<Key>,
    /// The line from each key, apart from the rest so that searching for a lag reads little.
    lines: Vec<Line>,
    /// What it does before its first key.
    waiting: Line,
    /// For each of some equal slices of its time, the line that the slice starts in.
    index: Vec<u32>,
    slices_per_second: f64,
    teleports: Vec<f64>,
    /// Whether it starts again at its last key.
    repeats: bool,
}

#[derive(Clone, Copy, Debug)]
struct Line {
    start: f64,
    end: f64,
    position: Vec3,
    velocity: Vec3,
}

impl Track {
    /// A track that waits at its first key and stays at its last. A key that is not later than the
    /// one before is left out, and with no keys it stands at the origin.
    pub fn new(mut keys: Vec<Key>) -> Track {
        keys.dedup_by(|key, before| key.time <= before.time);
        if keys.is_empty() {
            keys.push(Key::default());
        }
        let line = |(index, key): (usize, &Key)| {
            let (end, next) =
                keys.get(index + 1).map_or((f64::INFINITY, key), |next| (next.time, next));
            let moved =
                if next.teleported { Vec3::ZERO } else { next.pose.position - key.pose.position };
            Line {
                start: key.time,
                end,
                position: key.pose.position,
                velocity: moved * (1.0 / (end - key.time)),
            }
        };
        let lines: Vec<Line> = keys.iter().enumerate().map(line).collect();
        let (start, slices) = (keys[0].time, 4 * keys.len());
        let slices_per_second = slices as f64 / (keys[keys.len() - 1].time - start).max(1e-9);
        let mut current = 0;
        let index = (0..=slices + 1).map(|slice| {
            while lines[current].end <= start + slice as f64 / slices_per_second {
                current += 1;
            }
            current as u32
        });
        let index = index.collect();
        let teleports = keys[1..].iter().filter(|key| key.teleported).map(|key| key.time).collect();
        let waiting = Line { velocity: Vec3::ZERO, ..lines[0] };
        Track { keys, lines, waiting, index, slices_per_second, teleports, repeats: false }
    }

    /// A track that comes back to its first key `pause` seconds after its last, and goes round
    /// again. Unless they are in the same place, that is a teleport.
    pub fn repeating(mut keys: Vec<Key>, pause: f64) -> Track {
        if let (Some(&first), Some(&last)) = (keys.first(), keys.last()) {
            let teleported = first.pose.position != last.pose.position;
            keys.push(Key { time: last.time + pause, teleported, ..first });
        }
        let track = Track::new(keys);
        Track { repeats: track.keys.len() > 1, ..track }
    }

    /// Its keys.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// The time of its first key.
    #[inline]
    pub fn start(&self) -> f64 {
        self.lines[0].start
    }

    /// The time of its last key.
    #[inline]
    pub fn end(&self) -> f64 {
        self.keys[self.keys.len() - 1].time
    }

    /// How many teleports it has.
    pub fn teleports(&self) -> usize {
        self.teleports.len()
    }

    /// How far it goes in all, teleports aside.
    pub fn distance(&self) -> f64 {
        self.distance_between(self.start(), self.end())
    }

    /// How far it goes between two times of its first lap, teleports aside.
    pub fn distance_between(&self, from: f64, to: f64) -> f64 {
        let seconds = |line: &Line| (line.end.min(to) - line.start.max(from)).max(0.0);
        let moving = &self.lines[..self.lines.len() - 1];
        moving.iter().map(|line| line.velocity.length() * seconds(line)).sum()
    }

    #[inline]
    pub(super) fn at(&self, time: f64) -> (Vec3, Vec3) {
        self.cursor()(time)
    }

    /// Gives the position and the velocity at any time, and most quickly at one that lies on the
    /// line after the last.
    #[inline]
    pub(in crate::motion) fn cursor(&self) -> impl FnMut(f64) -> (Vec3, Vec3) {
        // The last line is always looked up, since a track that repeats starts again there.
        let (lines, mut next) = (&self.lines[..self.lines.len() - 1], usize::MAX);
        move |time| {
            let (line, time) = match lines.get(next) {
                Some(line) if (line.start..line.end).contains(&(time + NUDGE)) => {
                    next += 1;
                    (line, time)
                }
                _ if time < self.start() => (&self.waiting, time),
                _ => {
                    let (index, time) = self.find(time);
                    next = index + 1;
                    (&self.lines[index], time)
                }
            };
            (line.position + line.velocity * (time - line.start), line.velocity)
        }
    }

    /// The pose at `time`, and the velocity of the key before.
    #[inline]
    pub(super) fn state(&self, time: f64) -> (Pose, Option<Vec3>) {
        let (index, time) = self.find(time.max(self.start()));
        let key = &self.keys[index];
        let pose = match self.keys.get(index + 1) {
            Some(next) if !next.teleported => {
                key.pose.lerp(&next.pose, (time - key.time) / (next.time - key.time))
            }
            _ => key.pose,
        };
        (pose, key.velocity)
    }

    #[inline]
    pub(super) fn last_teleport(&self, time: f64) -> Option<f64> {
        let laps = self.whole_laps(time);
        match self.teleports.partition_point(|&moment| moment <= time - laps + NUDGE) {
            0 if laps > 0.0 => Some(self.teleports.last()? + laps - (self.end() - self.start())),
            0 => None,
            count => Some(self.teleports[count - 1] + laps),
        }
    }

    /// The seconds taken by the laps that are complete at `time`.
    #[inline]
    fn whole_laps(&self, time: f64) -> f64 {
        if !self.repeats || time + NUDGE < self.end() {
            return 0.0;
        }
        let lap = self.end() - self.start();
        ((time + NUDGE - self.start()) / lap).floor() * lap
    }

    /// The line that `time` is on, and `time` as it was on the first lap.
    #[inline]
    fn find(&self, time: f64) -> (usize, f64) {
        let time = time - self.whole_laps(time);
        let moment = time + NUDGE;
        let slice = (((moment - self.start()) * self.slices_per_second) as u32 as usize)
            .min(self.index.len() - 2);
        let (first, last) = (self.index[slice] as usize, self.index[slice + 1] as usize);
        let passed = match last - first {
            0 | 1 => usize::from(self.lines[first].end <= moment),
            _ => self.lines[first..last].partition_point(|line| line.end <= moment),
        };
        ((first + passed).min(self.lines.len() - 1), time)
    }
}
