//! Measuring frames that a peer has reported. They may have gaps, and be ahead of the truth, as a
//! predicted entity is.

use waylay_core::kernel::Time;

use super::lag::{self, SCANNED, Shown};
use super::{Measures, Meter, RECOVERY};
use crate::motion::{Pose, Vec3};

/// After a longer time than this with no frame, a step is no pop: the entity was out of sight.
pub(crate) const GAP: Time = Time::from_millis(500);

/// The furthest ahead of the truth that an entity is looked for, in seconds.
const LONGEST_LEAD: f64 = 0.5;

/// Where an entity was at a true time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Frame {
    pub time: Time,
    pub position: Vec3,
}

impl Meter {
    /// Measures `frames` as one stretch, and adds that to `measures`. The truth is `known` so far.
    pub(crate) fn measure_into(&mut self, measures: &mut Measures, frames: &[Frame], known: Time) {
        let known = known.as_secs_f64();
        // It was found from a few of the frames, so it may be a little short.
        let lead = self.lead_of(frames, known).map(|lead| 1.1 * lead + 0.002);
        self.is_one_of_many = true;
        self.furthest = lead.map_or(Meter::LONGEST_LAG, |_| -LONGEST_LEAD);
        (self.lead, self.stretch, self.calm) = (lead.unwrap_or(0.0), usize::MAX, 0.0..0.0);

        std::mem::swap(&mut self.done, measures);
        let (mut last, end) = (Time::NEVER, known - self.lead);
        for &Frame { time, position } in frames {
            if time - std::mem::replace(&mut last, time) > GAP {
                self.interrupt();
            }
            let seconds = time.as_secs_f64();
            if seconds <= end {
                self.frame_at(time, seconds, Some(Pose { position, ..Pose::default() }));
            }
        }
        self.close_stretch();
        std::mem::swap(&mut self.done, measures);
    }

    /// The seconds by which `frames` are ahead of the truth, if they are. Motion that repeats fits
    /// as well nearly a lap behind, so of two fits that are alike the nearer is taken.
    fn lead_of(&self, frames: &[Frame], known: f64) -> Option<f64> {
        let some = frames.iter().step_by(frames.len() / SCANNED + 1);
        let some =
            some.map(|frame| Shown { time: frame.time.as_secs_f64(), position: frame.position });
        let some = Vec::from_iter(some.filter(|frame| {
            let jump = self.truth.last_teleport(frame.time + LONGEST_LEAD);
            let is_calm = jump.is_none_or(|jump| frame.time - jump > self.within + RECOVERY);
            is_calm && frame.time + LONGEST_LEAD <= known
        }));
        let fit = |furthest| self.fit(&some, furthest, lag::ROUGH);
        let present = Some(fit(0.0)).filter(|present| present.slope > 0.0)?;
        let [ahead, behind] = [-LONGEST_LEAD, Meter::LONGEST_LAG].map(fit);
        let is_alike = ahead.squares < 1.1 * behind.squares + 0.05 * present.squares;
        let is_ahead = ahead.squares < behind.squares || is_alike && -ahead.lag < behind.lag;
        (is_ahead && ahead.lag < 0.0).then_some(-ahead.lag)
    }
}
