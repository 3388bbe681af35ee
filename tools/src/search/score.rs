//! How well a point did: its costs, and how far it is outside the constraints.

/// A point that has been tried.
#[derive(Clone, Debug)]
pub struct Tried {
    /// A value for each range.
    pub point: Vec<f64>,
    /// How it did.
    pub score: Score,
    /// Where it lies in each range, from 0 to 1.
    pub(super) place: Vec<f64>,
}

/// How well a point did.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// What is to be made small: one figure, or several for a Pareto front. Negate one that is to
    /// be made large.
    pub costs: Vec<f64>,
    /// How far it is outside the constraints, each as a share of its limit; 0 if it is within them.
    pub excess: f64,
}

impl Score {
    /// One cost. A trial that has none, or whose cost is not a number, ranks last.
    pub fn of(cost: impl Into<Option<f64>>) -> Score {
        Score::of_all([cost.into().unwrap_or(f64::NAN)])
    }

    /// Several costs.
    pub fn of_all(costs: impl Into<Vec<f64>>) -> Score {
        let mut costs = costs.into();
        let is_whole = !costs.is_empty() && costs.iter().all(|cost| cost.is_finite());
        costs.iter_mut().filter(|cost| !cost.is_finite()).for_each(|cost| *cost = f64::INFINITY);
        Score { costs, excess: if is_whole { 0.0 } else { f64::INFINITY } }
    }

    /// Adds the constraint that `value` is no more than `limit`.
    #[must_use]
    pub fn at_most(mut self, value: f64, limit: f64) -> Score {
        let scale = if limit == 0.0 { 1.0 } else { limit.abs() };
        self.excess +=
            if value.is_nan() { f64::INFINITY } else { (value - limit).max(0.0) / scale };
        self
    }

    /// Adds the constraint that `value` is no less than `limit`.
    #[must_use]
    pub fn at_least(self, value: f64, limit: f64) -> Score {
        self.at_most(-value, -limit)
    }

    /// Whether it is within the constraints.
    pub fn is_allowed(&self) -> bool {
        self.excess == 0.0
    }

    /// The first cost.
    pub fn cost(&self) -> f64 {
        self.costs.first().copied().unwrap_or(f64::INFINITY)
    }

    /// A key by which the better score is the lesser.
    pub fn order(&self) -> impl Ord + use<> {
        self.rank(self.cost())
    }

    /// A key that orders by the excess and then by `cost`.
    pub(super) fn rank(&self, cost: f64) -> (i64, i64) {
        (ordered(self.excess), ordered(cost))
    }

    /// The worst of the weighted costs, each as a share of its `bounds`, with the rest to break ties.
    pub(super) fn weighed(&self, weights: &[f64], bounds: &[(f64, f64)]) -> f64 {
        let shares =
            self.costs.iter().zip(weights).zip(bounds).map(|((cost, weight), (low, high))| {
                weight * (cost - low) / if high > low { high - low } else { low.abs().max(1e-12) }
            });
        shares.clone().fold(f64::MIN, f64::max) + 0.05 * shares.sum::<f64>()
    }
}

/// The items that no other matches or beats on each of their costs, in order of the first cost.
pub fn pareto_front<T>(mut items: Vec<(Vec<f64>, T)>) -> Vec<T> {
    items.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
    let mut front: Vec<(Vec<f64>, T)> = Vec::new();
    for (costs, item) in items {
        if !front.iter().any(|(other, _)| other.iter().zip(&costs).all(|(a, b)| a <= b)) {
            front.push((costs, item));
        }
    }
    front.into_iter().map(|(_, item)| item).collect()
}

/// A key that orders numbers. It drops the last few digits, which differ with the unit that they
/// were worked out in.
pub(super) fn ordered(number: f64) -> i64 {
    let bits = (number + 0.0).to_bits() as i64;
    (bits ^ ((bits >> 63) as u64 >> 1) as i64) >> 20
}
