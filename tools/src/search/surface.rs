//! A smooth guess at how an untried place would do: radial basis functions through the trials
//! nearest to the best, one set for the rank of the cost and one for being within the constraints.

use waylay::linear::solve;

use super::score::ordered;
use super::{Range, Tried};

/// The most trials that a surface goes through.
const NEAREST: usize = 48;

/// How much the surface may miss a trial by, since ranks are noisy.
const SLACK: f64 = 0.02;

pub(super) struct Surface {
    ranges: Vec<Range>,
    /// Each trial's place, and its weight in each set.
    bumps: Vec<(Vec<f64>, [f64; 2])>,
    /// The square of a bump's width.
    width: f64,
}

impl Surface {
    /// Fits the trials around number `best`, each of which has one of `costs`.
    pub fn around(ranges: &[Range], tried: &[Tried], costs: &[f64], best: usize) -> Surface {
        let mut surface = Surface { ranges: ranges.to_vec(), bumps: Vec::new(), width: 0.0 };
        let apart = |other: &Tried| surface.apart(&other.place, &tried[best].place);
        let mut near: Vec<(f64, usize)> = tried.iter().map(apart).zip(0..).collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        near.truncate(NEAREST);
        surface.width = 2.0 * near[near.len() / 2].0 + 1e-6;
        // Until some trial is within the constraints, what is sought is the way there.
        let is_lost = !near.iter().any(|&(_, index)| tried[index].score.is_allowed());
        near.sort_by_key(|&(_, index)| match is_lost {
            true => tried[index].score.rank(costs[index]),
            false => (0, ordered(costs[index])),
        });

        let near: Vec<&Tried> = near.iter().map(|&(_, index)| &tried[index]).collect();
        let (mut matrix, mut weights) = (Vec::new(), Vec::new());
        for (rank, tried) in near.iter().enumerate() {
            matrix
                .push(Vec::from_iter(near.iter().map(|it| surface.bump(&tried.place, &it.place))));
            matrix[rank][rank] += SLACK;
            // Far from any trial both are 0: a middling rank, and no reason to doubt the constraints.
            let is_outside = !is_lost && !tried.score.is_allowed();
            weights.push([rank as f64 / near.len() as f64 - 0.5, f64::from(is_outside)]);
        }
        solve(&mut matrix, &mut weights);
        surface.bumps = near.iter().map(|tried| tried.place.clone()).zip(weights).collect();
        surface
    }

    /// The lower, the more promising. `curiosity` is the worth of being far from every trial.
    pub fn at(&self, place: &[f64], curiosity: f64) -> f64 {
        let (mut rank, mut outside, mut known) = (0.0, 0.0, 0.0f64);
        for (other, weights) in &self.bumps {
            let bump = self.bump(place, other);
            known = known.max(bump);
            (rank, outside) = (rank + weights[0] * bump, outside + weights[1] * bump);
        }
        // The best point is usually on the edge of what is allowed, so an even chance is taken.
        rank + 4.0 * (outside - 0.5).max(0.0) - curiosity * (1.0 - known).sqrt()
    }

    fn bump(&self, a: &[f64], b: &[f64]) -> f64 {
        self.width / (self.width + self.apart(a, b))
    }

    fn apart(&self, a: &[f64], b: &[f64]) -> f64 {
        self.ranges.iter().zip(a).zip(b).map(|((range, &a), &b)| range.apart(a, b)).sum()
    }
}
