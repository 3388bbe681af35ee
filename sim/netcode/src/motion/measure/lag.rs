//! The search for the lag at which frames best match the truth.
//!
//! A scan over some of the frames finds the valleys, and Newton's method on all of them finds the
//! bottom of each.

use crate::motion::{Motion, Vec3};

/// Tolerances, as shares of the sum of squares.
pub(super) const EXACT: f64 = 1e-9;
pub(super) const ROUGH: f64 = 1e-3;

/// The seconds within which [`fit_near`] looks.
const NEAR: f64 = 0.005;

/// About how many frames the scan looks at: as a rule, and at the least.
pub(super) const SCANNED: usize = 160;
pub(super) const FEWEST_SCANNED: usize = 24;

/// Where an entity was drawn, and when.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shown {
    pub time: f64,
    pub position: Vec3,
}

/// How well frames match the truth of `lag` seconds before.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fit {
    pub lag: f64,
    /// The sum of the squared errors.
    pub squares: f64,
    /// Half the slope of that sum against the lag.
    pub slope: f64,
    /// The sum of the squared true speeds, which is about half its curvature.
    pub movement: f64,
}

fn fit(truth: &Motion, frames: &[Shown], stride: usize, lag: f64) -> Fit {
    // A search for settings spends much of its time here, so a track gets a loop of its own.
    match truth {
        Motion::Track(track) => fit_to(track.cursor(), frames, stride, lag),
        Motion::Curve(_) => fit_to(|time| truth.at(time), frames, stride, lag),
    }
}

fn fit_to(
    mut truth: impl FnMut(f64) -> (Vec3, Vec3),
    frames: &[Shown],
    stride: usize,
    lag: f64,
) -> Fit {
    let mut fit = Fit { lag, squares: 0.0, slope: 0.0, movement: 0.0 };
    for frame in frames.iter().step_by(stride) {
        let (position, velocity) = truth(frame.time - lag);
        let error = frame.position - position;
        fit.squares += error.squared();
        fit.slope += error.dot(velocity);
        fit.movement += velocity.squared();
    }
    fit
}

/// The best fit with a lag from 0 to `furthest`, which is below 0 for frames that are ahead. The
/// scan looks at about `scanned` of them.
pub(super) fn best_fit(
    truth: &Motion,
    (frames, scanned): (&[Shown], usize),
    furthest: f64,
    tolerance: f64,
) -> Fit {
    let way = furthest.signum();
    let mirrored = |fit: Fit| Fit { lag: fit.lag * way, slope: fit.slope * way, ..fit };
    let fit = |stride, lag| mirrored(fit(truth, frames, stride, lag * way));
    mirrored(search(&fit, frames.len() / scanned + 1, furthest.abs(), tolerance))
}

/// The best fit, if it is within a few milliseconds of `lag` and on the same side of 0. Over so
/// short a time the truth is a line, so one step of Newton's method finds it.
pub(super) fn fit_near(truth: &Motion, frames: &[Shown], lag: f64) -> Option<Fit> {
    let here = fit(truth, frames, 1, lag);
    let step = -here.slope / here.movement;
    let there = (step.abs() < NEAR.min(lag.abs())).then(|| fit(truth, frames, 1, lag + step))?;
    Some(if there.squares < here.squares { there } else { here })
}

/// `fit` takes a stride and a lag.
fn search(fit: &impl Fn(usize, f64) -> Fit, stride: usize, longest: f64, tolerance: f64) -> Fit {
    if longest == 0.0 {
        return fit(1, 0.0);
    }
    let later = |&lag: &f64| (lag < longest).then(|| (lag * 1.3 + 0.025).min(longest));
    let scan: Vec<Fit> =
        std::iter::successors(Some(0.0), later).map(|lag| fit(stride, lag)).collect();
    let (least, most) = scan.iter().fold((f64::INFINITY, 0.0), |(least, most): (f64, f64), fit| {
        (least.min(fit.squares), most.max(fit.squares))
    });
    let mut best: Option<Fit> = None;
    for (index, here) in scan.iter().enumerate() {
        let (before, after) =
            (&scan[index.saturating_sub(1)], &scan[(index + 1).min(scan.len() - 1)]);
        let is_valley =
            (index == 0 || here.squares < before.squares) && here.squares <= after.squares;
        if !is_valley || (best.is_some() && here.squares > 2.0 * least) {
            continue;
        }
        // The scan saw only some of the frames, so the bottom may be a little outside its valley.
        let bounds = (scan[index.saturating_sub(2)].lag, scan[(index + 2).min(scan.len() - 1)].lag);
        let found = descend(fit, here, bounds, tolerance);
        // Motion that repeats fits as well a whole lap later, so a later valley must be deeper.
        if best.is_none_or(|best| found.squares < 0.9 * best.squares - 1e-9 * most) {
            best = Some(found);
        }
    }
    best.unwrap_or_else(|| fit(1, 0.0))
}

/// The bottom of the valley that `start` is in.
fn descend(
    fit: &impl Fn(usize, f64) -> Fit,
    start: &Fit,
    (mut low, mut high): (f64, f64),
    tolerance: f64,
) -> Fit {
    let newton = |fit: &Fit, curvature: f64| {
        if curvature > 0.0 { fit.lag - fit.slope / curvature } else { fit.lag }
    };
    let mut here = fit(1, newton(start, start.movement).min(high).max(low));
    let (mut best, mut curvature) = (here, here.movement);
    // An end of the range is tried once; after that it is known to be no better.
    let mut is_tried = (false, false);
    for _ in 0..40 {
        if here.slope > 0.0 {
            (high, is_tried.1) = (here.lag, true);
        } else {
            (low, is_tried.0) = (here.lag, true);
        }
        let next = match newton(&here, curvature) {
            lag if (lag <= low && is_tried.0 || lag >= high && is_tried.1) && lag != here.lag => {
                low.midpoint(high)
            }
            lag => lag.min(high).max(low),
        };
        let step = next - here.lag;
        if step.abs() < 1e-9 || (step * here.slope).abs() <= tolerance * here.squares {
            break;
        }
        let there = fit(1, next);
        curvature = Some((there.slope - here.slope) / step)
            .filter(|&secant| secant > 0.0)
            .unwrap_or(there.movement);
        here = there;
        if here.squares < best.squares {
            best = here;
        }
    }
    best
}
