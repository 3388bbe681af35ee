//! The built-in forecaster, which learns each entity's habits as it watches.
//!
//! A forecast has three layers, each correcting the one before: the velocity and any steady
//! acceleration carried on; a linear regression on the recent path; and what happened after the
//! moments that were most like this one, which is how it comes to know floors, walls and jumps.

use std::collections::VecDeque;

use waylay_core::linear::solve;

use super::memory::{FEATURES, HORIZONS, KEY_SIZE, Memory};
use super::{Forecast, Forecaster};
use crate::motion::pose::steady;
use crate::motion::{Layout, Sample, Vec3};

/// How many ticks back the features look, and how many ahead a forecast does.
const BEHIND: usize = 16;
const AHEAD: usize = Forecast::TICKS[HORIZONS - 1];

/// The share of the regression's evidence that is kept from one tick to the next.
const KEPT: f64 = 1.0 - 1.0 / 16_384.0;

/// How fast the first layer runs a velocity and an acceleration down, per tick.
const FADING: [f64; 2] = [0.01, 0.06];

/// What keeps each feature's weight small on little evidence. The place and the constant are held
/// hardest: in the first seconds they would learn that the entity always goes where it has gone.
const RIDGES: [f64; FEATURES] = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 100.0, 100.0];

/// Forecasts an entity's motion from its own past. Its memory is bounded.
pub struct Learner {
    /// Lengths are counted in typical ticks of movement, so that the game's unit does not matter.
    unit: f64,
    /// The positions since the last teleport, newest first.
    path: VecDeque<[f64; 3]>,
    /// The moments whose future is not all known yet, newest first.
    moments: VecDeque<[Moment; 3]>,
    /// The mean position, and how many it is the mean of.
    middle: ([f64; 3], f64),
    axes: Vec<Axis>,
}

/// One axis at one tick.
#[derive(Clone, Copy, Default)]
struct Moment {
    features: [f64; FEATURES],
    key: [f32; KEY_SIZE],
}

struct Axis {
    /// The sums of the products of the features with each other, and with what followed.
    products: [[f64; FEATURES]; FEATURES],
    outcomes: [[f64; HORIZONS]; FEATURES],
    memory: Memory,
    /// Whether its velocity has ever been seen to change.
    has_turned: bool,
}

impl Learner {
    /// A learner that has seen nothing, and will remember the last `moments` ticks.
    pub fn new(layout: &Layout, moments: usize) -> Learner {
        let axis = |_| Axis {
            products: [[0.0; FEATURES]; FEATURES],
            outcomes: [[0.0; HORIZONS]; FEATURES],
            memory: Memory::new(moments),
            has_turned: false,
        };
        Learner {
            unit: layout.distance(1.0 / layout.rate()),
            path: VecDeque::new(),
            moments: VecDeque::new(),
            middle: ([0.0; 3], 0.0),
            axes: (0..layout.axes()).map(axis).collect(),
        }
    }

    fn moment(&self, axis: usize) -> Moment {
        let at = |axis: usize, back: usize| self.path[back.min(self.path.len() - 1)][axis];
        let velocity = |axis, back, ticks| (at(axis, back) - at(axis, back + ticks)) / ticks as f64;
        let acceleration = |ticks: usize| {
            let [now, last, before] = [0, 1, 2].map(|step| velocity(axis, step * ticks, ticks));
            steady(now - last, last - before) / ticks as f64
        };
        let [now, v2, v4, v8, v16] = [1, 2, 4, 8, BEHIND].map(|ticks| velocity(axis, 0, ticks));
        let change = now - velocity(axis, 1, 1);
        let place = at(axis, 0) - self.middle.0[axis];
        let features = [
            now,
            acceleration(1),
            change,
            acceleration(2),
            v2 - velocity(axis, 2, 2),
            v8 - now,
            v16 - now,
            place / 30.0,
            1.0,
        ];

        // The weights say how much each part counts in the nearest-neighbour search. Most is on this axis.
        let [p, q] = [1, 2].map(|next| {
            let other = (axis + next) % 3;
            [0.2 * velocity(other, 0, 1), 0.14 * velocity(other, 0, 8), 0.03 * at(other, 0)]
        });
        let key = [
            now,
            10.0 * acceleration(1),
            2.0 * change,
            v4 - now,
            0.7 * v8,
            0.3 * v16,
            0.1 * at(axis, 0),
            p[0],
            p[1],
            p[2],
            q[0],
            q[1],
            q[2],
        ];
        Moment { features, key: key.map(|part| part as f32) }
    }

    /// Learns from the moment whose future has just become known.
    fn learn(&mut self, moments: &[Moment; 3]) {
        for (index, (axis, moment)) in self.axes.iter_mut().zip(moments).enumerate() {
            let mut residuals = moment.carried_on();
            for (residual, ticks) in residuals.iter_mut().zip(Forecast::TICKS) {
                *residual = self.path[AHEAD - ticks][index] - self.path[AHEAD][index] - *residual;
            }
            // A kick that nothing could have foretold should teach little.
            let weight = 1.0 / (1.0 + residuals[3].abs());
            for (row, feature) in moment.features.into_iter().enumerate() {
                let fade =
                    |sum: &mut f64, value: f64| *sum = *sum * KEPT + weight * feature * value;
                axis.products[row]
                    .iter_mut()
                    .zip(moment.features)
                    .for_each(|(sum, value)| fade(sum, value));
                axis.outcomes[row]
                    .iter_mut()
                    .zip(residuals)
                    .for_each(|(sum, value)| fade(sum, value));
            }
            axis.memory.add(&moment.key, &moment.features, &residuals, weight);
        }
    }
}

impl Moment {
    /// The first layer: the velocity and the steady acceleration, slowly running down.
    fn carried_on(&self) -> [f64; HORIZONS] {
        let [velocity, acceleration, ..] = self.features;
        Forecast::TICKS.map(|ticks| {
            let [moving, pushed] = FADING.map(|rate| ticks as f64 / (1.0 + rate * ticks as f64));
            velocity * moving + acceleration * pushed * (pushed + 1.0) / 2.0
        })
    }
}

impl Axis {
    fn forecast(&mut self, moment: &Moment) -> [f64; HORIZONS] {
        if !self.has_turned {
            return Forecast::TICKS.map(|ticks| moment.features[0] * ticks as f64);
        }
        let (mut moved, mut features) = (moment.carried_on(), moment.features);
        // The nearest neighbours correct the regression only by what it would have missed in them.
        let (theirs, followed) = self.memory.recall(&moment.key);
        features.iter_mut().zip(theirs).for_each(|(feature, theirs)| *feature -= theirs);
        moved.iter_mut().zip(followed).for_each(|(moved, followed)| *moved += followed);
        let (mut products, mut weights) = (self.products, features.map(|feature| [feature]));
        (0..FEATURES).for_each(|index| products[index][index] += RIDGES[index]);
        solve(&mut products, &mut weights);
        for (outcomes, [weight]) in self.outcomes.iter().zip(weights) {
            moved.iter_mut().zip(outcomes).for_each(|(moved, outcome)| *moved += weight * outcome);
        }
        moved
    }
}

impl Forecaster for Learner {
    fn observe(&mut self, sample: &Sample) {
        let position = sample.pose.position.to_array().map(|coordinate| coordinate / self.unit);
        if sample.teleported {
            self.path.clear();
            self.moments.clear();
        }
        self.path.truncate(AHEAD);
        self.path.push_front(position);
        let (middle, count) = &mut self.middle;
        *count = (*count + 1.0).min(4096.0);
        middle
            .iter_mut()
            .zip(position)
            .for_each(|(mean, coordinate)| *mean += (coordinate - *mean) / *count);

        let mut moments = [Moment::default(); 3];
        (0..self.axes.len()).for_each(|axis| moments[axis] = self.moment(axis));
        for (axis, moment) in self.axes.iter_mut().zip(&moments) {
            // The clock's rounding alone changes a velocity by less than this.
            axis.has_turned |= self.path.len() > 2 && moment.features[2].abs() > 1e-3;
        }
        self.moments.push_front(moments);
        if self.moments.len() > AHEAD
            && let Some(oldest) = self.moments.pop_back()
        {
            self.learn(&oldest);
        }
    }

    fn forecast(&mut self) -> Forecast {
        let mut moved = [[0.0; HORIZONS]; 3];
        for ((moved, axis), moment) in
            moved.iter_mut().zip(&mut self.axes).zip(self.moments.front().into_iter().flatten())
        {
            // An axis at rest is far likelier to stay so than to move by any one amount.
            let is_still = moment.features[0] == 0.0 && moment.features[2] == 0.0;
            if !is_still {
                *moved =
                    axis.forecast(moment).map(|moved| if moved.is_finite() { moved } else { 0.0 });
            }
        }
        Forecast(std::array::from_fn(|horizon| {
            Vec3::from([0, 1, 2].map(|axis| moved[axis][horizon])) * self.unit
        }))
    }
}
