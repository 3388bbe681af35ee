//! The measures of a view, or of many together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use waylay_core::checks::Histogram;
use waylay_core::kernel::Time;

use super::lag::Fit;
use super::rms::Rms;

/// What a [`Meter`](super::Meter) found. A measure with no frames behind it is `None`.
///
/// Distances are in the motion's unit, and angles in degrees.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measures {
    pub(super) present: Rms,
    pub(super) within: Rms,
    /// This and `pops` hold squared errors.
    pub(super) path: Histogram,
    pub(super) pops: Histogram,
    pub(super) facing: Rms,
    pub(super) head: Rms,
    pub(super) after_teleports: Rms,
    pub(super) blank_frames: u64,
    /// The sum of the visual delays, each weighted by how much its entity moved, and of the weights.
    lags: (f64, f64),
    /// The same of the views that are ahead of the truth, as a predicted one is.
    leads: (f64, f64),
    windows: Rms,
    window_lags: Option<(f64, f64)>,
    /// The path error and the present error, by the start of each [`ErrorSpan`], if they are kept.
    pub(super) timeline: BTreeMap<Time, [Rms; 2]>,
}

/// The errors of the frames in a tenth of a second. Logs hold it by position.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorSpan {
    /// When it starts, in true time.
    pub start: Time,
    /// How many frames were counted.
    pub frames: u64,
    /// The sum of the squares of their path errors.
    pub path: f64,
    /// The same of their present errors.
    pub present: f64,
}

impl ErrorSpan {
    /// How long each is.
    pub const LENGTH: Time = Time::from_millis(100);
}

impl Measures {
    /// How many frames were counted.
    pub fn frames(&self) -> u64 {
        self.within.count.max(self.path.count())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.frames() + self.after_teleports.count == 0
    }

    pub(crate) fn timeline(&self) -> Vec<ErrorSpan> {
        let span = |(&start, [path, present]): (_, &[Rms; 2])| ErrorSpan {
            start,
            frames: path.count,
            path: path.squares,
            present: present.squares,
        };
        self.timeline.iter().map(span).collect()
    }

    /// How many frames were left out because nothing was known yet.
    pub fn blank_frames(&self) -> u64 {
        self.blank_frames
    }

    /// The RMS distance from where the entity really was at the time.
    pub fn present_error(&self) -> Option<f64> {
        self.present.value()
    }

    /// The lag at which the frames best match the truth, in milliseconds.
    pub fn visual_delay_ms(&self) -> Option<f64> {
        let (sum, weight) = self.lags;
        (self.present.count > 0).then(|| if weight > 0.0 { 1e3 * sum / weight } else { 0.0 })
    }

    /// How far the views that are ahead of the truth are ahead, in milliseconds.
    pub(crate) fn lead_ms(&self) -> Option<f64> {
        let (sum, weight) = self.leads;
        (self.present.count > 0).then(|| if weight > 0.0 { 1e3 * sum / weight } else { 0.0 })
    }

    /// The RMS error at the visual delay.
    pub fn path_error(&self) -> Option<f64> {
        self.path.mean().map(f64::sqrt)
    }

    /// The 99th percentile of the error at the visual delay, to within 0.4%.
    pub fn path_error_p99(&self) -> Option<f64> {
        self.path.percentile(0.99).map(f64::sqrt)
    }

    /// The largest error at the visual delay.
    pub fn path_error_max(&self) -> Option<f64> {
        self.path.max().map(f64::sqrt)
    }

    /// The least RMS error at any lag up to the delay allowed.
    pub fn error_within_delay(&self) -> Option<f64> {
        self.within.value()
    }

    /// The RMS change of the error from one frame to the next. A freeze counts.
    pub fn pop_rms(&self) -> Option<f64> {
        self.pops.mean().map(f64::sqrt)
    }

    /// The 99th percentile of that change, to within 0.4%.
    pub fn pop_p99(&self) -> Option<f64> {
        self.pops.percentile(0.99).map(f64::sqrt)
    }

    /// The RMS error of the facing at the visual delay, the short way round.
    pub fn facing_error(&self) -> Option<f64> {
        self.facing.value()
    }

    /// The same for the head angle.
    pub fn head_error(&self) -> Option<f64> {
        self.head.value()
    }

    /// The RMS error when each two seconds have a visual delay of their own.
    pub fn window_error(&self) -> Option<f64> {
        self.windows.value()
    }

    /// The least and the greatest of those delays, in milliseconds.
    pub fn window_delays_ms(&self) -> Option<(f64, f64)> {
        self.window_lags.map(|(least, most)| (1e3 * least, 1e3 * most))
    }

    /// Every measure, under its name as a metric.
    pub fn named(&self) -> [(&'static str, Option<f64>); 17] {
        let windows = self.window_delays_ms();
        [
            ("error_rms", self.path_error()),
            ("visual_delay_ms", self.visual_delay_ms()),
            ("error_p99", self.path_error_p99()),
            ("error_max", self.path_error_max()),
            ("present_error_rms", self.present_error()),
            ("error_within_delay", self.error_within_delay()),
            ("pop_rms", self.pop_rms()),
            ("pop_p99", self.pop_p99()),
            ("facing_error_deg", self.facing_error()),
            ("head_error_deg", self.head_error()),
            ("window_error_rms", self.window_error()),
            ("window_delay_min_ms", windows.map(|(least, _)| least)),
            ("window_delay_max_ms", windows.map(|(_, most)| most)),
            ("teleport_error_rms", self.after_teleports.value()),
            ("frames", Some(self.frames() as f64)),
            ("teleport_frames", Some(self.after_teleports.count as f64)),
            ("blank_frames", Some(self.blank_frames as f64)),
        ]
    }

    /// Adds the frames of `other`, which keep their own visual delay.
    pub fn merge(&mut self, other: &Measures) {
        self.present.merge(&other.present);
        self.within.merge(&other.within);
        self.path.merge(&other.path);
        self.pops.merge(&other.pops);
        self.facing.merge(&other.facing);
        self.head.merge(&other.head);
        self.after_teleports.merge(&other.after_teleports);
        self.windows.merge(&other.windows);
        self.blank_frames += other.blank_frames;
        self.lags = (self.lags.0 + other.lags.0, self.lags.1 + other.lags.1);
        self.leads = (self.leads.0 + other.leads.0, self.leads.1 + other.leads.1);
        other.window_lags.into_iter().for_each(|lags| self.widen_windows(lags));
        for (start, errors) in &other.timeline {
            let known = self.timeline.entry(*start).or_default();
            known.iter_mut().zip(errors).for_each(|(all, more)| all.merge(more));
        }
    }

    pub(super) fn add_lag(&mut self, fit: Fit) {
        let sums = if fit.lag < 0.0 { &mut self.leads } else { &mut self.lags };
        *sums = (sums.0 + fit.lag.abs() * fit.movement, sums.1 + fit.movement);
    }

    pub(super) fn add_window(&mut self, fit: Fit, frames: u64, is_telling: bool) {
        self.windows.add(fit.squares, frames);
        if is_telling && fit.lag >= 0.0 {
            self.widen_windows((fit.lag, fit.lag));
        }
    }

    fn widen_windows(&mut self, (least, most): (f64, f64)) {
        let (low, high) = self.window_lags.unwrap_or((least, most));
        self.window_lags = Some((low.min(least), high.max(most)));
    }
}

impl std::iter::Sum for Measures {
    fn sum<I: Iterator<Item = Measures>>(views: I) -> Measures {
        views.fold(Measures::default(), |mut all, view| {
            all.merge(&view);
            all
        })
    }
}
