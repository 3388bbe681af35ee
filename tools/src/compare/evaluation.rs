//! Some settings, tried on the first half of the motion with more and more lucks.

use std::ops::Range;

use waylay::kernel::Time;
use waylay::motion::{Sent, Strategy, Trial, Viewing};

use super::Benchmark;
use super::link::Route;

pub(super) struct Evaluation<'a> {
    bench: &'a Benchmark,
    within: Time,
    skips_outages: bool,
    owners: Vec<Owner>,
}

struct Owner {
    sent: Sent,
    /// For each route, the root of the error of each viewing so far. Roots keep one disastrous
    /// viewing from hiding all that the others have to tell.
    roots: [Vec<f64>; 2],
}

impl<'a> Evaluation<'a> {
    /// Writes every owner's packets.
    pub fn new(
        bench: &'a Benchmark,
        strategy: &Strategy,
        within: Time,
        skips_outages: bool,
    ) -> Evaluation<'a> {
        let owners = bench.first.iter().map(|trial| trial.send(strategy));
        let owners = owners.map(|sent| Owner { sent, roots: Default::default() }).collect();
        Evaluation { bench, within, skips_outages, owners }
    }

    /// Watches the packets on the worse link once for each of `lucks`, and on the given link for
    /// half of them, or just once if it is smooth. Each owner's lucks are `apart` from the last
    /// one's, so that together they see more of the link.
    pub fn watch(&mut self, lucks: Range<u32>, apart: u32) {
        let bench = self.bench;
        for ((index, trial), Owner { sent, roots }) in (0..).zip(&bench.first).zip(&mut self.owners)
        {
            let given = match bench.stats.is_rough() {
                true => lucks.len().div_ceil(2),
                false => usize::from(roots[Route::Given as usize].is_empty()),
            };
            for (route, count) in [(Route::Given, given), (Route::Worse, lucks.len())] {
                let viewing = |luck| Viewing {
                    skips_outages: self.skips_outages,
                    ..bench.viewing(bench.tuned.start, self.within, (route, luck + index * apart))
                };
                let error = |luck| bench.rough_error(trial, sent, &viewing(luck));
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
        for (trial, roots) in self.bench.first.iter().zip(roots).filter(|(_, it)| !it.is_empty()) {
            let root = roots.iter().sum::<f64>() / roots.len() as f64;
            let weight = trial.measured_seconds(self.bench.tuned.start);
            squares += weight * (root * root) * (root * root);
            seconds += weight;
        }
        if seconds > 0.0 { (squares / seconds).sqrt() } else { f64::INFINITY }
    }

    /// For each entity.
    pub fn bytes_per_s(&self) -> f64 {
        let bytes =
            self.owners.iter().map(|owner| owner.sent.traffic(self.bench.tuned.start).bytes());
        bytes.sum::<u64>() as f64 / self.total(|trial| trial.entity_seconds(self.bench.tuned.start))
    }

    /// On how many ticks a second an owner sends.
    pub fn sends_per_s(&self) -> f64 {
        let from = self.bench.tuned.start;
        let sends = |owner: &Owner| {
            let mut times: Vec<Time> = owner.sent.packets().map(|(time, _)| time).collect();
            times.dedup();
            times.into_iter().filter(|&time| time >= from).count()
        };
        self.owners.iter().map(sends).sum::<usize>() as f64
            / self.total(|trial| trial.seconds(from))
    }

    fn total(&self, figure: impl Fn(&Trial) -> f64) -> f64 {
        self.bench.first.iter().map(figure).sum()
    }
}
