//! Some settings, tried on the first half of the motion with more and more lucks.

use std::ops::Range;

use waylay::kernel::Time;
use waylay::motion::{Sent, Strategy, Trial};

use super::Stage;
use super::worse::Route;

pub(super) struct Rehearsal<'a> {
    stage: &'a Stage,
    within: Time,
    owners: Vec<Owner>,
}

struct Owner {
    sent: Sent,
    /// For each route, the root of the error of each viewing so far. Roots keep one disastrous
    /// viewing from hiding all that the others have to tell.
    roots: [Vec<f64>; 2],
}

impl<'a> Rehearsal<'a> {
    /// Writes every owner's packets.
    pub fn new(stage: &'a Stage, strategy: &Strategy, within: Time) -> Rehearsal<'a> {
        let owners = stage.first.iter().map(|trial| trial.send(strategy));
        let owners = owners.map(|sent| Owner { sent, roots: Default::default() }).collect();
        Rehearsal { stage, within, owners }
    }

    /// Watches the packets on the worse link once for each of `lucks`, and on the given link for
    /// half of them, or just once if it is smooth. Each owner's lucks are `apart` from the last
    /// one's, so that together they see more of the link.
    pub fn watch(&mut self, lucks: Range<u32>, apart: u32) {
        let stage = self.stage;
        for ((index, trial), Owner { sent, roots }) in (0..).zip(&stage.first).zip(&mut self.owners)
        {
            let given = match stage.probe.is_rough() {
                true => lucks.len().div_ceil(2),
                false => usize::from(roots[Route::Given as usize].is_empty()),
            };
            for (route, count) in [(Route::Given, given), (Route::Worse, lucks.len())] {
                let viewing = |luck| {
                    stage.viewing(stage.tuned.start, self.within, (route, luck + index * apart))
                };
                let error = |luck| stage.rough_error(trial, sent, &viewing(luck));
                let errors = lucks.clone().take(count).filter_map(error);
                roots[route as usize].extend(errors.map(f64::sqrt));
            }
        }
    }

    /// The errors on the two links so far, in frames of movement.
    pub fn errors(&self) -> [f64; 2] {
        [Route::Given, Route::Worse].map(|route| self.error_on(route))
    }

    /// What a search makes small. It is a mean of roots again, or else the worse link's larger
    /// error would leave the given link no say.
    pub fn cost(&self) -> f64 {
        let [given, worse] = self.errors().map(f64::sqrt);
        given.midpoint(worse) * given.midpoint(worse)
    }

    /// An owner counts for as long as it is measured.
    fn error_on(&self, route: Route) -> f64 {
        let (mut squares, mut seconds) = (0.0, 0.0);
        let roots = self.owners.iter().map(|owner| &owner.roots[route as usize]);
        for (trial, roots) in self.stage.first.iter().zip(roots).filter(|(_, it)| !it.is_empty()) {
            let root = roots.iter().sum::<f64>() / roots.len() as f64;
            let weight = trial.measured_seconds(self.stage.tuned.start);
            squares += weight * (root * root) * (root * root);
            seconds += weight;
        }
        if seconds > 0.0 { (squares / seconds).sqrt() } else { f64::INFINITY }
    }

    /// For each entity.
    pub fn bytes_per_s(&self) -> f64 {
        let bytes =
            self.owners.iter().map(|owner| owner.sent.traffic(self.stage.tuned.start).bytes());
        bytes.sum::<u64>() as f64 / self.total(|trial| trial.entity_seconds(self.stage.tuned.start))
    }

    /// On how many ticks a second an owner sends.
    pub fn sends_per_s(&self) -> f64 {
        let from = self.stage.tuned.start;
        let sends = |owner: &Owner| {
            let mut times: Vec<Time> = owner.sent.packets().map(|(time, _)| time).collect();
            times.dedup();
            times.into_iter().filter(|&time| time >= from).count()
        };
        self.owners.iter().map(sends).sum::<usize>() as f64
            / self.total(|trial| trial.seconds(from))
    }

    fn total(&self, figure: impl Fn(&Trial) -> f64) -> f64 {
        self.stage.first.iter().map(figure).sum()
    }
}
