//! A recording and a link, made ready for strategies to be tried on.

use std::ops::Range;

use rayon::prelude::*;
use waylay::kernel::Time;
use waylay::motion::{Layout, Measures, Meter, Motion, Recording, Sent, Track, Trial, Viewing};
use waylay::net::LinkSpec;
use waylay::value::{Problem, rounded};

use super::link::{self, LinkStats, Route};

/// The shortest recording that has two halves worth measuring, in seconds.
const SHORTEST: f64 = 4.0;

/// Tuning uses no more of the first half than this many seconds, and this many over all entities.
const TUNED: (f64, f64) = (120.0, 240.0);

/// Entities that share packets also share losses, so more of them is needed to see enough of those.
const TUNED_SHARED: f64 = 800.0;

/// An error of this many frames of movement is not worth any risk or any bytes to be rid of.
const NEGLIGIBLE: f64 = 0.002;

/// A half with less than this share of the recording's mean speed is still.
const STILL: f64 = 0.01;

/// The most ticks or frames, over all entities: 23 hours of one entity at 60 a second.
const MAX_STEPS: f64 = 5e6;

/// The most ticks, over all entities, for which `trail`'s forecasts are kept for the scored half too.
const REMEMBERED_TICKS: f64 = 40_000.0;

/// What every strategy is held to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// Bytes a second for each entity, headers included.
    pub budget: f64,
    /// The delay allowed, the link's own included.
    pub delay: Time,
}

/// How the motion is sent and watched.
#[derive(Clone, Debug)]
pub struct Options {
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

impl Options {
    /// The defaults of `waylay compare`, over `link`.
    pub fn over(link: impl Into<LinkSpec>) -> Options {
        Options {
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

/// A recording and a link, on which strategies are tuned and scored.
pub struct Benchmark {
    pub(super) options: Options,
    pub(super) layout: Layout,
    pub(super) stats: LinkStats,
    /// Whether every row of the recording falls on one of the owner's ticks.
    pub(super) is_on_ticks: bool,
    /// What makes the worse link of the given one.
    hop: LinkSpec,
    /// A trial for each owner: of the part that is tuned on, and of the whole.
    pub(super) first: Vec<Trial>,
    pub(super) whole: Vec<Trial>,
    /// The seconds from the end of the warm-up that are tuned on, and those that are scored.
    pub(super) tuned: Range<Time>,
    pub(super) scored: Range<Time>,
}

impl Benchmark {
    /// Samples `recording`, which must be long enough to halve.
    pub fn new(recording: &Recording, options: Options) -> Result<Benchmark, Problem> {
        let tick_rate = options.tick_rate.unwrap_or(recording.layout.tick_rate);
        let (duration, count) = (recording.duration(), recording.tracks.len());
        check_size(recording, tick_rate.max(options.render_rate), options.shared)?;
        let stats = LinkStats::of(&options.link, options.seed)
            .ok_or_else(|| Problem::new("this link carries no packets"))?;
        let header = options.header;
        let max_payload = recording.layout.max_payload.min(stats.mtu.saturating_sub(header));
        let layout = Layout { tick_rate, header, max_payload, ..recording.layout.clone() };

        let time = Time::from_secs_f64;
        let longest = if options.shared {
            (TUNED_SHARED / count as f64).clamp(10.0, TUNED.0)
        } else {
            TUNED.0
        };
        let tuned_end = longest.min(duration / 2.0);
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
            match options.shared {
                true => vec![Trial::new("owner", &layout, (0..count).map(entity))],
                false => (0..count)
                    .map(|index| Trial::new(&format!("owner {index}"), &layout, [entity(index)]))
                    .collect(),
            }
        };
        let (first, whole) = rayon::join(|| trials(tuned.end), || trials(scored.end));
        let tracks = recording.tracks.chunks(if options.shared { count } else { 1 });
        let mut first = Vec::from_iter(first.into_iter().zip(tracks));
        first.retain(|(trial, _)| trial.measured_seconds(tuned.start) > 0.0);
        let seconds: f64 = first.iter().map(|(trial, _)| trial.entity_seconds(Time::ZERO)).sum();
        let stride = (seconds / TUNED.1).ceil().max(1.0) as usize;
        let (first, tracks): (Vec<Trial>, Vec<_>) = first.into_iter().step_by(stride).unzip();
        if first.is_empty() {
            return Err(Problem::new(
                "no entity has motion in the first half of the recording to tune on",
            ));
        }
        check_movement(tracks.into_iter().flatten(), &tuned, layout.speed, "tuned on")?;
        check_movement(&recording.tracks, &scored, layout.speed, "scored")?;
        let keys = recording.tracks.iter().flat_map(Track::keys);
        let mut ticks = keys.map(|key| key.time * f64::from(tick_rate));
        let is_on_ticks = ticks.all(|tick| (tick - tick.round()).abs() < 0.1);
        let hop = link::hop()?;
        Ok(Benchmark { options, layout, stats, is_on_ticks, hop, first, whole, tuned, scored })
    }

    /// The stretch that is tuned on, and the one that is scored.
    pub(crate) fn halves(&self) -> [Range<Time>; 2] {
        [Time::ZERO..self.tuned.end, self.scored.clone()]
    }

    /// The link's least delay.
    pub fn least_delay(&self) -> Time {
        Time::from_secs_f64(self.stats.least)
    }

    /// How far an entity moves in a frame, on average.
    pub fn frame_movement(&self) -> f64 {
        self.layout.speed / f64::from(self.options.render_rate)
    }

    /// How many entities share each packet.
    pub(super) fn sharers(&self) -> usize {
        self.whole[0].entities()
    }

    /// Does beforehand what all the trials of the strategies called `names` have in common.
    pub(super) fn prepare(&self, names: &[&str]) {
        if !names.contains(&"trail") {
            return;
        }
        // The whole is sent a few times for each ranking, and a forecast takes 288 bytes.
        let seconds: f64 = self.whole.iter().map(|trial| trial.entity_seconds(Time::ZERO)).sum();
        let is_short = seconds * f64::from(self.layout.tick_rate) <= REMEMBERED_TICKS;
        let whole = self.whole.par_iter().filter(|_| is_short);
        self.first.par_iter().chain(whole).for_each(|trial| {
            (0..trial.entities()).into_par_iter().for_each(|index| trial.remember_forecasts(index))
        });
    }

    /// The error of one viewing in frames of movement, with too small an error to matter added. It
    /// is infinite if nothing was shown, and `None` if the trial has no frame that counts.
    pub(super) fn rough_error(&self, trial: &Trial, sent: &Sent, viewing: &Viewing) -> Option<f64> {
        let measures: Measures = trial.watch(sent, viewing).iter().map(Meter::rough_measures).sum();
        let unseen = (measures.blank_frames() > 0).then_some(f64::INFINITY);
        let error = measures.error_within_delay().or(unseen)? / self.frame_movement();
        Some((error * error + NEGLIGIBLE * NEGLIGIBLE).sqrt())
    }

    /// Each luck has its own random draws. An even one follows a recorded link from near its start,
    /// as a scenario does, and an odd one from anywhere.
    pub(super) fn viewing(&self, from: Time, within: Time, (route, luck): (Route, u32)) -> Viewing {
        let Options { ref link, seed, render_rate, .. } = self.options;
        let shift = match luck % 2 {
            0 => Time::from_millis(65) * i64::from(luck % 64),
            _ => Time::from_secs(67) * i64::from(luck / 2 + 1),
        };
        let seed = seed.wrapping_add(u64::from(luck) << 32);
        let onward = (route == Route::Worse).then(|| self.hop.clone());
        Viewing {
            link: link.clone(),
            onward,
            seed,
            shift,
            frame_rate: render_rate,
            from,
            within,
            skips_outages: false,
        }
    }
}

fn check_size(recording: &Recording, rate: u32, is_shared: bool) -> Result<(), Problem> {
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
    // An owner of many entities looks for each of them on every tick.
    let life = |track: &Track| if is_shared { duration } else { track.end() - track.start() };
    let seconds: f64 = recording.tracks.iter().map(life).sum();
    if seconds * f64::from(rate) > MAX_STEPS {
        let message = format!(
            "its entities last {} s in all, which at {rate} a second is over the limit of {MAX_STEPS} frames",
            rounded(seconds)
        );
        return Err(Problem::new(message).hint(format!("use a part of the recording; {hint}")));
    }
    Ok(())
}

/// Refuses a half in which `tracks` are still, since only rounding would tell strategies apart.
fn check_movement<'a>(
    tracks: impl IntoIterator<Item = &'a Track>,
    half: &Range<Time>,
    mean_speed: f64,
    purpose: &str,
) -> Result<(), Problem> {
    let [from, to] = [half.start, half.end].map(Time::as_secs_f64);
    let (mut distance, mut seconds) = (0.0, 0.0);
    for track in tracks {
        distance += track.distance_between(from, to);
        seconds += (track.end().min(to) - track.start().max(from)).max(0.0);
    }
    if distance > STILL * mean_speed * seconds {
        return Ok(());
    }
    let (from, to) = (rounded(from), rounded(to));
    Err(Problem::new(format!(
        "the motion that is {purpose}, from {from} to {to} s, is still, so there is nothing to rank"
    ))
    .hint("both halves need movement: cut the idle part from the recording"))
}
