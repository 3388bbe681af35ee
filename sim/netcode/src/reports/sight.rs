//! What one peer has said of one entity: where it showed it, and when it gave its truth.

use waylay_core::kernel::Time;

use crate::motion::{Frame, GAP};

/// A peer has stopped giving an entity's truth after this many of its usual intervals, and at least
/// this long. Until it has an interval, it has `FIRST_SILENCE`.
const MISSED: i64 = 4;
const LEAST_SILENCE: Time = Time::from_millis(100);
const FIRST_SILENCE: Time = Time::from_secs(2);

#[derive(Default)]
pub(super) struct Sight {
    /// The frames that wait to be measured.
    pub frames: Vec<Frame>,
    pub last_shown: Option<Time>,
    /// The largest pop since the last change of owner, or on the owner since its last truth.
    pub pop: Option<f64>,
    pub claim: Option<Claim>,
    /// The last places at which it had the entity on its screen, the latest last.
    recent: [Frame; 3],
    known: usize,
}

/// A run of reports of the truth, by one peer.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub since: Time,
    pub last: Frame,
    pub interval: Option<Time>,
}

impl Claim {
    #[inline]
    pub fn has_lapsed(&self, now: Time) -> bool {
        let patience = self.interval.map_or(FIRST_SILENCE, |it| LEAST_SILENCE.max(it * MISSED));
        now - self.last.time > patience
    }
}

impl Sight {
    /// Notes where the entity is on this peer's screen, and if asked, the pop that that makes.
    #[inline]
    pub fn draw(&mut self, frame: Frame, counts_pop: bool) {
        let [_, before, last] = self.recent;
        if self.known > 0 && last.time >= frame.time {
            (self.recent, self.known) = ([before, self.recent[0], before], self.known - 1);
        }
        if frame.time - self.recent[2].time > GAP {
            self.known = 0;
        }
        if counts_pop {
            self.pop = self.pop_at(frame).into_iter().chain(self.pop).reduce(f64::max);
        }
        self.recent = [self.recent[1], self.recent[2], frame];
        self.known = self.recent.len().min(self.known + 1);
    }

    /// How far `frame` is from where the last step's velocity leads. That step may itself have been
    /// a pop, so the one before it may stand in.
    fn pop_at(&self, frame: Frame) -> Option<f64> {
        let recent = &self.recent[self.recent.len() - self.known..];
        let last = recent.last()?;
        let miss = |step: &[Frame]| {
            let share = (frame.time - last.time).as_secs_f64()
                / (step[1].time - step[0].time).as_secs_f64();
            (frame.position - last.position - (step[1].position - step[0].position) * share)
                .length()
        };
        recent.windows(2).map(miss).reduce(f64::min)
    }

    /// The peer has stopped. Its frames are still to be measured.
    pub fn stop(&mut self) {
        (self.claim, self.known) = (None, 0);
    }
}
