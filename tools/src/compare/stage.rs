//! A recording and a link, made ready for strategies to be tried on.

use std::ops::Range;

use rayon::prelude::*;
use waylay::kernel::Time;
use waylay::motion::{
    Layout, Measures, Meter, Motion, Pose, Receiver, Recording, Sent, Strategy, Trial, Viewing,
};
use waylay::net::LinkSpec;
use waylay::value::{Problem, rounded};

use super::Entry;
use super::probe::Probe;
use crate::search::Score;

/// The shortest recording that has two halves worth measuring, in seconds.
const SHORTEST: f64 = 4.0;

/// Tuning uses no more of the first half than this many seconds, and this many over all entities.
const TUNED: (f64, f64) = (120.0, 240.0);

/// On a rough link, the second half is watched until about this many seconds have been seen.
const SCORED_SECONDS: f64 = 4800.0;

/// An error of this many frames of movement is not worth any risk or any bytes to be rid of.
const NEGLIGIBLE: f64 = 0.002;

/// The most ticks or frames, over all entities: 23 hours of one entity at 60 a second.
const MAX_STEPS: f64 = 5e6;

/// How the motion is sent and watched.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The link from each owner to the observer.
    pub link: LinkSpec,
    /// The seed of the link's luck and of the search.
    pub seed: u64,
    /// The observer's frames a second.
    pub render_rate: u32,
    /// The owner's ticks a second, if not those of the recording.
    pub tick_rate: Option<u32>,
    /// The bytes of header on each packet.
    pub header: usize,
    /// Whether one owner has all of the entities, so that they share packets.
    pub shared: bool,
    /// A factor on the number of settings that are tried.
    pub effort: f64,
}

impl Setting {
    /// The defaults of `waylay compare`, over `link`.
    pub fn over(link: impl Into<LinkSpec>) -> Setting {
        Setting {
            link: link.into(),
            seed: 0,
            render_rate: 60,
            tick_rate: None,
            header: 32,
            shared: false,
            effort: 1.0,
        }
    }
}

/// A recording and a link.
pub struct Stage {
    pub(super) setting: Setting,
    pub(super) layout: Layout,
    pub(super) probe: Probe,
    /// A trial for each owner: of the part that is tuned on, and of the whole.
    first: Vec<Trial>,
    whole: Vec<Trial>,
    /// The seconds from the end of the warm-up that are tuned on, and those that are scored.
    tuned: Range<Time>,
    scored: Range<Time>,
}

/// How some settings did on the first half.
pub(super) struct Rehearsal {
    /// In frames of movement.
    pub error: f64,
    /// For each entity.
    pub bytes_per_s: f64,
    /// For each owner.
    pub packets_per_s: f64,
}

impl Stage {
    /// Samples `recording`, which must be long enough to halve.
    pub fn new(recording: &Recording, setting: Setting) -> Result<Stage, Problem> {
        let tick_rate = setting.tick_rate.unwrap_or(recording.layout.tick_rate);
        let layout = Layout { tick_rate, header: setting.header, ..recording.layout.clone() };
        let (duration, count) = (recording.duration(), recording.tracks.len());
        check_size(recording, tick_rate.max(setting.render_rate))?;
        let probe = Probe::of(&setting.link, setting.seed)
            .ok_or_else(|| Problem::new("this link carries no packets"))?;

        let time = Time::from_secs_f64;
        let tuned_end = (duration / 2.0)
            .min(TUNED.0)
            .min(if setting.shared { TUNED.1 / count as f64 } else { TUNED.0 }.max(10.0));
        let tuned = time((tuned_end / 2.0).min(2.0))..time(tuned_end);
        let scored = time(duration / 2.0)..time(duration) + Time::from_micros(1);
        let motions: Vec<Motion> =
            recording.tracks.iter().map(|track| track.clone().into()).collect();
        let trials = |end: Time| -> Vec<Trial> {
            let entity = |index: usize| {
                let track = &recording.tracks[index];
                (
                    motions[index].clone(),
                    time(track.start())..end.min(time(track.end()) + Time::from_micros(1)),
                )
            };
            match setting.shared {
                true => vec![Trial::new("owner", &layout, (0..count).map(entity))],
                false => (0..count)
                    .map(|index| Trial::new(&format!("owner {index}"), &layout, [entity(index)]))
                    .collect(),
            }
        };
        let (mut first, whole) = rayon::join(|| trials(tuned.end), || trials(scored.end));
        first.retain(|trial| trial.entity_seconds(tuned.start) > 0.0);
        let seconds: f64 = first.iter().map(|trial| trial.entity_seconds(Time::ZERO)).sum();
        let stride = (seconds / TUNED.1).ceil().max(1.0) as usize;
        let first: Vec<Trial> = first.into_iter().step_by(stride).collect();
        if first.is_empty() {
            return Err(Problem::new(
                "no entity has motion in the first half of the recording to tune on",
            ));
        }
        Ok(Stage { setting, layout, probe, first, whole, tuned, scored })
    }

    /// The stretch that is tuned on, and the one that is scored.
    pub fn halves(&self) -> [Range<Time>; 2] {
        [Time::ZERO..self.tuned.end, self.scored.clone()]
    }

    /// What is sent, and how often it is sampled.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The link's least delay.
    pub fn least_delay(&self) -> Time {
        Time::from_secs_f64(self.probe.least)
    }

    /// How far an entity moves in a frame, on average.
    pub fn frame_movement(&self) -> f64 {
        self.layout.speed / f64::from(self.setting.render_rate)
    }

    /// The budget to give a sender so that it keeps to `budget` over the scored half, even if it
    /// starts that with a full second's bytes in hand.
    pub(super) fn allowance(&self, budget: f64) -> f64 {
        let seconds = (self.scored.end - self.scored.start).as_secs_f64();
        let packet = (self.layout.header + 32) as f64;
        ((budget * seconds - packet) / (seconds + 1.0)).floor().max(budget / 2.0)
    }

    /// How many entities share each packet.
    pub(super) fn sharers(&self) -> usize {
        self.whole[0].entities()
    }

    pub(super) fn remember_forecasts(&self) {
        self.first.par_iter().for_each(|trial| {
            (0..trial.entities()).into_par_iter().for_each(|index| trial.remember_forecasts(index))
        });
    }

    /// Tries `strategy` on the first half, once for each of `lucks`.
    pub(super) fn rehearse(
        &self,
        strategy: &Strategy,
        within: Time,
        lucks: Range<u32>,
    ) -> Rehearsal {
        let (mut errors, mut bytes, mut packets, mut seconds) = (Vec::new(), 0, 0, 0.0);
        for (index, trial) in (0..).zip(&self.first) {
            let sent = trial.send(strategy);
            let traffic = sent.traffic(self.tuned.start);
            (bytes, packets) = (bytes + traffic.bytes(), packets + traffic.packets());
            seconds += trial.entity_seconds(self.tuned.start);
            // Owners meet different stretches of the link, so that together they see more of it.
            let lucks = lucks.clone().map(|luck| luck + index * (lucks.end | 1));
            let error = |luck| {
                self.rough_error(trial, &sent, &self.viewing(self.tuned.start, within, luck))
            };
            // Roots keep one disastrous viewing from hiding all that the others have to tell.
            let root = mean(&lucks.map(error).map(f64::sqrt).collect::<Vec<_>>());
            errors.push(root * root * root * root);
        }
        let packets_per_s = packets as f64 * self.first[0].entities() as f64 / seconds;
        Rehearsal {
            error: mean(&errors).sqrt(),
            bytes_per_s: bytes as f64 / seconds,
            packets_per_s,
        }
    }

    /// The error of one viewing in frames of movement, with too small an error to matter added.
    fn rough_error(&self, trial: &Trial, sent: &Sent, viewing: &Viewing) -> f64 {
        let measures: Measures = trial.watch(sent, viewing).iter().map(Meter::rough_measures).sum();
        let error = measures.error_within_delay().unwrap_or(f64::INFINITY) / self.frame_movement();
        (error * error + NEGLIGIBLE * NEGLIGIBLE).sqrt()
    }

    /// Runs `strategy` over the whole recording, and measures the second half.
    ///
    /// On a rough link, luck would decide between strategies. So each owner's packets are watched
    /// many times, and the viewing with the median error is the one reported.
    pub fn score(&self, name: &'static str, strategy: Strategy, delay: Time) -> Entry {
        let from = self.scored.start;
        let seconds: f64 = self.whole.iter().map(|trial| trial.entity_seconds(from)).sum();
        let count = if self.probe.is_rough() {
            (SCORED_SECONDS / seconds).clamp(3.0, 31.0) as u32
        } else {
            1
        };
        let run = |trial: &Trial| {
            let sent = trial.send(&strategy);
            let error =
                |luck| (self.rough_error(trial, &sent, &self.viewing(from, delay, luck)), luck);
            let mut errors: Vec<(f64, u32)> =
                (0..count).into_par_iter().map(|index| error(2 * index)).collect();
            errors.sort_by_key(|(error, _)| Score::of(*error).order());
            let luck = errors[errors.len() / 2].1;
            errors.par_extend((0..count / 6).into_par_iter().map(|index| error(2 * index + 1)));
            let worst = errors.iter().fold(0.0, |worst, (error, _)| error.max(worst));
            let meters = trial.watch(&sent, &self.viewing(from, delay, luck));
            (
                meters.iter().map(Meter::measures).collect::<Vec<_>>(),
                ((sent.traffic(from), luck), worst),
            )
        };
        let (entities, ((traffic, lucks), worst)): (Vec<_>, ((Vec<_>, _), Vec<f64>)) =
            self.whole.par_iter().map(run).unzip();
        let entities = entities.concat();
        let peak = traffic.iter().map(|traffic| traffic.peak()).max().unwrap_or(0);
        Entry {
            name,
            measures: entities.iter().cloned().sum(),
            entities,
            bytes_per_s: traffic.iter().map(|traffic| traffic.bytes()).sum::<u64>() as f64
                / seconds,
            peak_bytes_per_s: peak as f64 / self.sharers() as f64,
            worst_error: (count > 1)
                .then(|| worst.into_iter().fold(0.0, f64::max) * self.frame_movement()),
            strategy,
            lucks,
        }
    }

    /// Gives `draw` the time, the entity and the pose of each frame that `entry` was scored on.
    pub fn film(&self, entry: &Entry, mut draw: impl FnMut(Time, usize, Pose)) {
        for (owner, (trial, &luck)) in self.whole.iter().zip(&entry.lucks).enumerate() {
            let (sent, receiver) =
                (trial.send(&entry.strategy), Receiver::new(&entry.strategy, &self.layout));
            let viewing = self.viewing(self.scored.start, Time::ZERO, luck);
            trial.watch_with(receiver, &sent, &viewing, |time, entity, pose| {
                draw(time, owner + entity, pose)
            });
        }
    }

    /// Each luck has its own random draws. An even one follows a recorded link from near its start,
    /// as a scenario does, and an odd one from anywhere.
    fn viewing(&self, from: Time, within: Time, luck: u32) -> Viewing {
        let Setting { ref link, seed, render_rate, .. } = self.setting;
        let shift = match luck % 2 {
            0 => Time::from_millis(65) * i64::from(luck % 64),
            _ => Time::from_secs(67) * i64::from(luck / 2 + 1),
        };
        let seed = seed.wrapping_add(u64::from(luck) << 32);
        Viewing { link: link.clone(), seed, shift, frame_rate: render_rate, from, within }
    }
}

fn mean(numbers: &[f64]) -> f64 {
    numbers.iter().sum::<f64>() / numbers.len() as f64
}

fn check_size(recording: &Recording, rate: u32) -> Result<(), Problem> {
    let duration = recording.duration();
    let hint = "if its times were misread, give their unit, as in `--columns t=Time:ms`";
    if duration < SHORTEST {
        let message = format!(
            "the motion lasts {} s, and at least {SHORTEST} s are needed",
            rounded(duration)
        );
        return Err(Problem::new(message).hint(hint));
    }
    if recording.tracks.iter().all(|track| track.distance() == 0.0) {
        return Err(Problem::new("nothing moves in this recording, so there is nothing to rank")
            .hint("check the columns above, and `--teleport` if you gave it"));
    }
    if duration * f64::from(rate) * recording.tracks.len() as f64 > MAX_STEPS {
        let message = format!(
            "{} entities for {} s at {rate} a second are more than the limit of {MAX_STEPS} frames",
            recording.tracks.len(),
            rounded(duration)
        );
        return Err(Problem::new(message).hint(format!("use a part of the recording; {hint}")));
    }
    Ok(())
}
