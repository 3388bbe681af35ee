//! How alike the peers show each bot: errors of position and rotation, and agreement.

use smallvec::SmallVec;
use waylay_core::checks::Metrics;
use waylay_core::kernel::Time;

use super::lag::Lags;
use super::mean::Mean;
use super::snapshot::Snapshot;
use crate::bots::{Bot, Setup};
use crate::motion::turn;

/// Peers are still finding each other's clocks until then, so no one lag fits.
const WARM_UP: Time = Time::from_secs(2);

pub(super) struct Errors {
    /// Squared errors: of all bots, of each, and of rotation.
    position: Mean,
    positions: Vec<Mean>,
    rotation: Mean,
    lags: Lags,
    goal: Mean,
    target: Mean,
    cover: Mean,
    /// For each bot on each frame, one for each peer that shows it, but for the first.
    copies: u64,
}

impl Errors {
    pub fn new(setup: &Setup) -> Errors {
        let blank = Mean::default();
        Errors {
            position: blank,
            positions: vec![blank; setup.entries().len()],
            rotation: blank,
            lags: Lags::new(setup),
            goal: blank,
            target: blank,
            cover: blank,
            copies: 0,
        }
    }

    /// Looks at one frame.
    pub fn sample(&mut self, snapshot: &Snapshot<'_>) {
        let mut views = SmallVec::<[_; 8]>::new();
        for (row, _) in snapshot.history.living() {
            views.clear();
            views.extend(snapshot.views(row));
            if let [(_, first), rest @ ..] = &views[..]
                && !rest.is_empty()
            {
                self.compare(first, rest.iter().map(|&(_, bot)| bot));
            }
            let original = snapshot.original(row);
            self.lags.record(
                row,
                original.filter(|_| snapshot.now >= WARM_UP).map(|(_, bot)| bot.position()),
            );
            let Some((authority, truth)) = original else { continue };
            for &(peer, shown) in views.iter().filter(|&&(peer, _)| peer != authority) {
                let (error, angle) =
                    (shown.position() - truth.position(), turn(shown.facing(), truth.facing()));
                self.position.add(error.squared());
                self.positions[row].add(error.squared());
                self.rotation.add(angle * angle);
                self.lags.compare(row, (authority, peer), shown.position());
            }
        }
    }

    fn compare<'a>(&mut self, first: &Bot, rest: impl Iterator<Item = &'a Bot>) {
        let (mut goal, mut target, mut cover) = (true, true, true);
        let mut is_in_cover = first.cover().is_some();
        for other in rest {
            goal &= other.goal() == first.goal();
            target &= other.target() == first.target();
            cover &= other.cover() == first.cover();
            is_in_cover |= other.cover().is_some();
            self.copies += 1;
        }
        self.goal.add(goal);
        self.target.add(target);
        if is_in_cover {
            self.cover.add(cover);
        }
    }

    /// `bytes` are all that were sent about bots.
    pub fn finish(&self, setup: &Setup, bytes: u64, metrics: &mut Metrics) {
        let (error_within, delay) = self.lags.best().unzip();
        let seconds = self.copies as f64 / f64::from(setup.frame_rate());
        metrics.set("bots.position_error", self.position.root());
        metrics.set("bots.position_error_max", self.position.greatest().map(f64::sqrt));
        metrics.set("bots.error_within", error_within);
        metrics.set("bots.visual_delay_ms", delay.map(|seconds| seconds * 1000.0));
        metrics.set("bots.rotation_error_deg", self.rotation.root());
        metrics.set("bots.goal_agreement", self.goal.get());
        metrics.set("bots.target_agreement", self.target.get());
        metrics.set("bots.cover_agreement", self.cover.get());
        metrics.set("bots.bytes_per_bot", if bytes == 0 { 0.0 } else { bytes as f64 / seconds });
        for (name, error) in setup.names.iter().zip(&self.positions) {
            metrics.set(&format!("bots.position_error[{name}]"), error.root());
        }
    }
}
