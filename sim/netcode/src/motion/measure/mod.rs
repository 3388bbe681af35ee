//! How far what was shown lies from the truth.

mod lag;
mod measures;
mod reported;
mod rms;
mod traffic;

use std::ops::Range;

pub use measures::{ErrorSpan, Measures};
pub(crate) use reported::{Frame, GAP};
pub use traffic::Traffic;

use lag::{Fit, Shown};
use waylay_core::kernel::Time;

use super::{Layout, Motion, Pose, Strategy, Vec3, turn};

/// Frames from a teleport until this many seconds after the allowed delay are counted apart.
const RECOVERY: f64 = 0.5;

/// The most frames that wait to be measured, over all views: about 250 MB of them.
const MAX_FRAMES: usize = 500 * Meter::STRETCH;

/// The seconds in a window that has a visual delay of its own.
const WINDOW: f64 = 2.0;

/// Measures one observer's view of one entity, in memory that does not grow with the run.
#[derive(Clone, Debug)]
pub struct Meter {
    truth: Motion,
    within: f64,
    has_angles: bool,
    has_windows: bool,
    stretch: usize,
    /// The furthest lag that is looked for.
    furthest: f64,
    /// How long before a teleport the frames are counted apart, since they are ahead of the truth.
    lead: f64,
    /// Whether its stretches may be so many and so short that scanning them is most of the work.
    is_one_of_many: bool,
    /// Some times that are known not to follow a teleport.
    calm: Range<f64>,
    frames: Vec<Shown>,
    /// For each frame, if angles are measured.
    angles: Vec<[f64; 2]>,
    /// For each frame, if a timeline is kept: the start of its [`ErrorSpan`].
    spans: Option<Vec<Time>>,
    /// The indices of the frames that come straight after one that was not counted.
    breaks: Vec<usize>,
    done: Measures,
}

impl Meter {
    /// By default frames are kept until there are this many, three minutes' worth at 60 a second.
    /// They are then measured at their own visual delay, and dropped.
    pub const STRETCH: usize = 10_800;

    /// The longest visual delay that is looked for, in seconds.
    pub(crate) const LONGEST_LAG: f64 = 12.0;

    /// The frames in a stretch, when so many views are measured at once.
    pub(crate) fn stretch_for(views: usize) -> usize {
        Meter::STRETCH.min(MAX_FRAMES / views.max(1))
    }

    /// A meter that holds what is shown against `truth`, allowing a delay of `within`.
    pub fn new(truth: Motion, within: Time) -> Meter {
        Meter {
            truth,
            within: within.as_secs_f64(),
            has_angles: false,
            has_windows: false,
            stretch: Meter::STRETCH,
            furthest: Meter::LONGEST_LAG,
            lead: 0.0,
            is_one_of_many: false,
            calm: 0.0..0.0,
            frames: Vec::new(),
            angles: Vec::new(),
            spans: None,
            breaks: Vec::new(),
            done: Measures::default(),
        }
    }

    /// Whether it also measures the facing and the head angle.
    #[must_use]
    pub fn with_angles(self, has_angles: bool) -> Meter {
        Meter { has_angles, ..self }
    }

    /// Whether it also finds the visual delay of each two seconds, for a buffer that adapts.
    #[must_use]
    pub fn with_windows(self, has_windows: bool) -> Meter {
        Meter { has_windows, ..self }
    }

    /// Measures the angles that `layout` sends, and windows if `strategy` adapts.
    #[must_use]
    pub fn suited_to(self, strategy: &Strategy, layout: &Layout) -> Meter {
        self.with_angles(layout.facing || layout.head)
            .with_windows(strategy.smoothing.is_adaptive())
    }

    /// Measures each run of this many frames at one visual delay.
    #[must_use]
    pub fn with_stretch(self, frames: usize) -> Meter {
        Meter { stretch: frames.max(1), ..self }
    }

    /// Whether it also keeps the error over time, of the frames that [`Meter::frame_at`] takes.
    pub(crate) fn with_timeline(self, has_timeline: bool) -> Meter {
        Meter { spans: has_timeline.then(Vec::new), ..self }
    }

    /// Makes room for a whole stretch at once.
    #[doc(hidden)]
    pub fn with_room(mut self) -> Meter {
        self.frames.reserve(self.stretch);
        self
    }

    /// Takes what was shown `time` seconds into the motion. Frames come in order of time.
    #[inline]
    pub fn frame(&mut self, time: f64, shown: Option<Pose>) {
        let is_recovering = !self.calm.contains(&time) && self.follows_teleport(time);
        let (Some(Pose { position, facing, head }), false) = (shown, is_recovering) else {
            return self.count_apart(time, shown.map(|pose| pose.position));
        };
        if self.frames.len() >= self.stretch {
            self.close_stretch();
        }
        self.frames.push(Shown { time, position });
        if self.has_angles {
            self.angles.push([facing, head]);
        }
    }

    /// The same, of a frame that was drawn at the true time `now`.
    #[inline]
    pub(crate) fn frame_at(&mut self, now: Time, time: f64, shown: Option<Pose>) {
        self.frame(time, shown);
        if let Some(spans) = &mut self.spans {
            let start = ErrorSpan::LENGTH * (now.as_micros() / ErrorSpan::LENGTH.as_micros());
            spans.resize(self.frames.len(), start);
        }
    }

    /// Whether `time` is soon after a teleport. If not, it notes whether the next second has one.
    #[cold]
    fn follows_teleport(&mut self, time: f64) -> bool {
        let last = self.truth.last_teleport(time + self.lead);
        let follows = last.is_some_and(|moment| time - moment <= self.within + RECOVERY);
        if !follows && self.truth.last_teleport(time + self.lead + 1.0) == last {
            self.calm = time..time + 1.0;
        }
        follows
    }

    /// Counts a frame that is blank, or that follows a teleport.
    #[cold]
    fn count_apart(&mut self, time: f64, shown: Option<Vec3>) {
        match shown {
            Some(at) => self.done.after_teleports.add((at - self.truth.at(time).0).squared(), 1),
            None => self.done.blank_frames += 1,
        }
        self.interrupt();
    }

    #[cold]
    fn close_stretch(&mut self) {
        let done = std::mem::take(&mut self.done);
        self.done = self.add_to(done);
        self.spans.iter_mut().for_each(Vec::clear);
        self.frames.clear();
        self.angles.clear();
        self.breaks.clear();
    }

    /// Notes that frames were left out, so that no pop is measured across the gap.
    pub fn interrupt(&mut self) {
        if self.breaks.last() != Some(&self.frames.len()) {
            self.breaks.push(self.frames.len());
        }
    }

    /// The measures of all the frames so far.
    pub fn measures(&self) -> Measures {
        self.add_to(self.done.clone())
    }

    fn add_to(&self, mut measures: Measures) -> Measures {
        if self.frames.is_empty() {
            return measures;
        }
        let count = self.frames.len() as u64;
        let best = self.fit(&self.frames, self.furthest, lag::EXACT);
        let within = if best.lag <= self.within {
            best
        } else {
            self.fit(&self.frames, self.within, lag::EXACT)
        };
        measures.present.add(self.fit(&self.frames, 0.0, lag::EXACT).squares, count);
        measures.within.add(within.squares, count);
        measures.add_lag(best);
        self.measure_at(best.lag, &mut measures);
        for (frame, &span) in self.frames.iter().zip(self.spans.iter().flatten()) {
            for (errors, lag) in
                measures.timeline.entry(span).or_default().iter_mut().zip([best.lag, 0.0])
            {
                errors.add((frame.position - self.truth.at(frame.time - lag).0).squared(), 1);
            }
        }
        if self.has_windows {
            let window_of = |frame: &Shown| (frame.time / WINDOW) as i64;
            for window in self.frames.chunk_by(|a, b| window_of(a) == window_of(b)) {
                let furthest = self.furthest.abs().min(4.0 * best.lag.abs() + 0.25);
                let near =
                    self.is_one_of_many.then(|| lag::fit_near(&self.truth, window, best.lag));
                let search = || self.fit(window, furthest.copysign(self.furthest), lag::ROUGH);
                let fit = near.flatten().unwrap_or_else(search);
                // A window in which the entity hardly moves says nothing about the delay.
                let is_telling =
                    fit.movement * count as f64 > 0.1 * best.movement * window.len() as f64;
                measures.add_window(fit, window.len() as u64, is_telling);
            }
        }
        measures
    }

    /// The measures of the frames in hand, taking the visual delay to be `lag`.
    pub fn measures_at(&self, lag: Time) -> Measures {
        let mut measures = Measures::default();
        self.measure_at(lag.as_secs_f64(), &mut measures);
        measures
    }

    /// The error within the delay alone, to about three digits, for a search to rank by.
    pub fn rough_measures(&self) -> Measures {
        let mut measures = self.done.clone();
        let squares = self.fit(&self.frames, self.within, lag::ROUGH).squares;
        measures.within.add(squares, self.frames.len() as u64);
        measures
    }

    fn fit(&self, frames: &[Shown], longest: f64, tolerance: f64) -> Fit {
        let share = (frames.len() / 16).clamp(lag::FEWEST_SCANNED, lag::SCANNED);
        let scanned = if self.is_one_of_many { share } else { lag::SCANNED };
        lag::best_fit(&self.truth, (frames, scanned), longest, tolerance)
    }

    fn measure_at(&self, lag: f64, measures: &mut Measures) {
        match &self.truth {
            Motion::Track(track) => self.measure_against(track.cursor(), lag, measures),
            curve => self.measure_against(|time| curve.at(time), lag, measures),
        }
    }

    fn measure_against(
        &self,
        mut truth_at: impl FnMut(f64) -> (Vec3, Vec3),
        lag: f64,
        measures: &mut Measures,
    ) {
        let mut breaks = self.breaks.iter().peekable();
        let mut previous: Option<Vec3> = None;
        for (index, frame) in self.frames.iter().enumerate() {
            let truth = match self.angles.get(index) {
                Some(&[facing, head]) => {
                    let truth = self.truth.pose(frame.time - lag);
                    let (facing, head) = (turn(truth.facing, facing), turn(truth.head, head));
                    measures.facing.add(facing * facing, 1);
                    measures.head.add(head * head, 1);
                    truth.position
                }
                None => truth_at(frame.time - lag).0,
            };
            let error = frame.position - truth;
            measures.path.add(error.squared());
            let follows = breaks.next_if_eq(&&index).is_none();
            if let Some(previous) = previous.replace(error).filter(|_| follows) {
                measures.pops.add((error - previous).squared());
            }
        }
    }
}
