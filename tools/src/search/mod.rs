//! A search for the best settings, where trying one is costly. `compare` and `tune` share it.
//!
//! It tries the starting points and a spread over the ranges, and then, a batch at a time, the most
//! promising of many small changes to the best so far. What is promising is judged by a surface
//! fitted to the ranks of the nearest trials, so the costs may be in any unit, noisy or stepped.
//!
//! A batch is tried on all cores. The result depends on the seed, and not on their number.
//!
//! ```
//! use waylay_cli::search::{Range, Score, Search};
//!
//! // The least of (x - 3)², where x may be no more than 2.
//! let mut search = Search::new(vec![Range::Linear(-10.0, 10.0)], 1);
//! search.run(60, |point| Score::of((point[0] - 3.0) * (point[0] - 3.0)).at_most(point[0], 2.0));
//!
//! assert!((search.best().unwrap().point[0] - 2.0).abs() < 0.05);
//! ```

mod range;
mod score;
mod surface;

use std::collections::BTreeSet;

use rayon::prelude::*;
use waylay::kernel::Stream;

pub use range::Range;
pub use score::{Score, Tried};

pub(crate) use score::pareto_front;

use surface::Surface;

/// How many changes are made up for each one that is tried.
const CANDIDATES: usize = 32;

/// How much each point of a batch is drawn to the unknown. Without that, the surface would always
/// favour the smallest change to the best.
const CURIOSITY: [f64; 4] = [0.3, 0.0, 0.6, 0.15];

/// How far a change reaches at the start and at the end, as a share of a range.
const REACH: (f64, f64) = (0.25, 0.02);

/// A search, and all that it has tried.
pub struct Search {
    ranges: Vec<Range>,
    stream: Stream,
    batch: usize,
    /// Places to try before any others.
    starts: Vec<Vec<f64>>,
    taken: BTreeSet<Vec<u64>>,
    tried: Vec<Tried>,
}

impl Search {
    /// A search over every combination of values from `ranges`.
    pub fn new(ranges: Vec<Range>, seed: u64) -> Search {
        let stream = Stream::new(seed, "search");
        Search {
            ranges,
            stream,
            batch: 4,
            starts: Vec::new(),
            taken: BTreeSet::new(),
            tried: Vec::new(),
        }
    }

    /// Tries `size` points at once. Smaller batches learn more from each trial. Default 4.
    #[must_use]
    pub fn in_batches_of(self, size: usize) -> Search {
        Search { batch: size.max(1), ..self }
    }

    /// Adds a point that is likely to be good. With one, less is spent on looking around.
    pub fn start_at(&mut self, point: &[f64]) {
        self.starts.push(
            self.ranges.iter().zip(point).map(|(range, &value)| range.place_of(value)).collect(),
        );
    }

    /// Tries `trials` more points, or fewer if there are no more. None is tried twice.
    pub fn run(&mut self, trials: usize, score: impl Fn(&[f64]) -> Score + Sync) {
        let (first, end) = (self.tried.len(), self.tried.len().saturating_add(trials));
        let spread = match (first, self.starts.len()) {
            (0, 0) => trials.div_ceil(4),
            (0, 1) => trials / 12,
            _ => 0,
        };
        let mut places = std::mem::take(&mut self.starts);
        places.extend(self.everything(trials).unwrap_or_else(|| self.spread(spread.min(1000))));
        loop {
            places.retain(|place| !self.taken.contains(&key(place)));
            self.try_all(places, end, &score);
            if self.tried.len() >= end || self.tried.is_empty() {
                return;
            }
            places = self.propose((self.tried.len() - first) as f64 / trials as f64);
            if places.is_empty() {
                return;
            }
        }
    }

    /// Every trial, in the order that they were made.
    pub fn tried(&self) -> &[Tried] {
        &self.tried
    }

    /// Every trial, best first: those within the constraints by their first cost, and then the
    /// rest by how far they are outside. Of equals, the earlier comes first.
    pub fn ranked(&self) -> Vec<&Tried> {
        let mut ranked: Vec<&Tried> = self.tried.iter().collect();
        ranked.sort_by_key(|tried| tried.score.order());
        ranked
    }

    /// The best trial. It may still be outside the constraints.
    pub fn best(&self) -> Option<&Tried> {
        self.tried.iter().min_by_key(|tried| tried.score.order())
    }

    /// The Pareto front: the trials within the constraints that no other matches or beats on every
    /// cost, in order of the first.
    pub fn front(&self) -> Vec<&Tried> {
        let allowed = self.tried.iter().filter(|tried| tried.score.is_allowed());
        pareto_front(allowed.map(|tried| (tried.score.costs.clone(), tried)).collect())
    }

    fn try_all(
        &mut self,
        places: Vec<Vec<f64>>,
        end: usize,
        score: &(impl Fn(&[f64]) -> Score + Sync),
    ) {
        let fresh = places.into_iter().filter(|place| self.taken.insert(key(place)));
        let places: Vec<Vec<f64>> = fresh.take(end - self.tried.len()).collect();
        let ranges = &self.ranges;
        self.tried.par_extend(places.into_par_iter().map(|place| {
            let point: Vec<f64> =
                ranges.iter().zip(&place).map(|(range, &place)| range.value_at(place)).collect();
            Tried { score: score(&point), point, place }
        }));
    }

    /// Every place, if there are no more than `most`.
    fn everything(&self, most: usize) -> Option<Vec<Vec<f64>>> {
        let count =
            self.ranges.iter().try_fold(1usize, |count, range| count.checked_mul(range.count()))?;
        let place = |mut index: usize| {
            let digit = |range: &Range| {
                let digit = index % range.count();
                index /= range.count();
                range.nth(digit)
            };
            self.ranges.iter().map(digit).collect()
        };
        (count <= most).then(|| (0..count).map(place).collect())
    }

    /// A Latin hypercube: `count` places that between them cover each range evenly.
    fn spread(&mut self, count: usize) -> Vec<Vec<f64>> {
        let mut places = vec![Vec::new(); count];
        for range in &self.ranges {
            let mut slices: Vec<usize> = (0..count).collect();
            slices.sort_by_cached_key(|_| self.stream.bits());
            for (place, slice) in places.iter_mut().zip(slices) {
                place.push(range.nth(
                    ((slice as f64 + self.stream.unit()) / count as f64 * range.count() as f64)
                        as usize,
                ));
            }
        }
        places
    }

    /// The next batch, when a share `done` of the trials has been spent.
    fn propose(&mut self, done: f64) -> Vec<Vec<f64>> {
        let costs = self.costs();
        let mut order: Vec<usize> = (0..self.tried.len()).collect();
        order.sort_by_cached_key(|&index| self.tried[index].score.rank(costs[index]));
        // The longer the best has stood, the likelier that it is the best only of its valley.
        let stood = (self.tried.len() - order[0]) as f64 / (8 * self.ranges.len() + 1) as f64;
        let mut reach = REACH.0 * libm::pow(REACH.1 / REACH.0, done);
        let mut from = order[0];
        if self.stream.chance((0.15 * (1.0 - done) + 0.3 * stood).min(0.8)) {
            from = order[self.stream.below(1 + order.len() as u32 / 4) as usize];
            reach = reach.max(0.15);
        }
        let surface = Surface::around(&self.ranges, &self.tried, &costs, from);
        let (from, mut batch) = (self.tried[from].place.clone(), Vec::new());
        // Once all that is near has been tried, it looks further and further afield.
        for _ in 0..self.batch * 24 {
            let curiosity = CURIOSITY[batch.len() % CURIOSITY.len()];
            let changes: Vec<Vec<f64>> =
                (0..CANDIDATES).map(|_| self.change(&from, reach)).collect();
            let fresh = changes
                .into_iter()
                .filter(|place| !self.taken.contains(&key(place)) && !batch.contains(place));
            match fresh
                .map(|place| (surface.at(&place, curiosity), place))
                .min_by(|a, b| a.0.total_cmp(&b.0))
            {
                Some((_, place)) => batch.push(place),
                None => reach = (reach * 1.5).min(1.0),
            }
            if batch.len() == self.batch {
                break;
            }
        }
        batch
    }

    /// One cost for each trial. With several costs, each batch weighs them afresh, and so
    /// works on another part of the front.
    fn costs(&mut self) -> Vec<f64> {
        let costs = self.tried.iter().map(|tried| tried.score.costs.len()).max().unwrap_or(0);
        let front = if costs > 1 { self.front() } else { Vec::new() };
        let bounds: Vec<(f64, f64)> = (0..costs)
            .map(|which| {
                let values = front.iter().filter_map(|tried| tried.score.costs.get(which));
                values.fold((f64::MAX, f64::MIN), |(low, high), &value| {
                    (low.min(value), high.max(value))
                })
            })
            .collect();
        let is_weighed = !front.is_empty();
        let weights: Vec<f64> = (0..costs).map(|_| -libm::log(1.0 - self.stream.unit())).collect();
        let cost = |score: &Score| {
            if is_weighed { score.weighed(&weights, &bounds) } else { score.cost() }
        };
        self.tried.iter().map(|tried| cost(&tried.score)).collect()
    }

    /// `from`, moved along one range and perhaps a few more.
    fn change(&mut self, from: &[f64], reach: f64) -> Vec<f64> {
        let count = self.ranges.len();
        let (surely, reach) = (
            self.stream.below(count as u32) as usize,
            reach * libm::exp2(self.stream.between(-1.5, 1.0)),
        );
        let moved = self.ranges.iter().zip(from).enumerate().map(|(index, (range, &place))| {
            let moves = index == surely || self.stream.chance((1.5 / count as f64).min(0.5));
            if moves { range.near(place, reach, &mut self.stream) } else { place }
        });
        moved.collect()
    }
}

fn key(place: &[f64]) -> Vec<u64> {
    place.iter().map(|share| share.to_bits()).collect()
}
