//! The moments that a learner remembers, and the nearest-neighbour search among them.

use super::Forecast;

/// How many inputs the learner's regression has, and how many outputs.
pub(super) const FEATURES: usize = 9;
pub(super) const HORIZONS: usize = Forecast::TICKS.len();

/// How many numbers describe a moment in that search.
pub(super) const KEY_SIZE: usize = 13;

/// How many moments are recalled, and how far what they say is trusted.
const RECALLED: usize = 40;
const TRUST: f64 = 0.9;

/// Keys are stored in blocks of this many moments, so that distances are found many at a time.
const LANES: usize = 16;

/// A search deals the blocks into this many piles, whose lanes must outnumber [`RECALLED`].
const PILES: usize = 4;

#[derive(Default)]
pub(super) struct Memory {
    capacity: usize,
    /// How many moments have ever been added. The oldest are overwritten.
    added: usize,
    keys: Vec<[[f32; LANES]; KEY_SIZE]>,
    examples: Vec<Example>,
    /// In a search, each moment's distance, and the nearest: the bits of the distance, then the index.
    distances: Vec<[f32; LANES]>,
    nearest: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Example {
    features: [f32; FEATURES],
    residuals: [f32; HORIZONS],
    weight: f32,
}

impl Memory {
    pub fn new(capacity: usize) -> Memory {
        Memory { capacity, ..Memory::default() }
    }

    pub fn add(
        &mut self,
        key: &[f32; KEY_SIZE],
        features: &[f64; FEATURES],
        residuals: &[f64; HORIZONS],
        weight: f64,
    ) {
        let Some(index) = self.added.checked_rem(self.capacity) else { return };
        self.added += 1;
        let example = Example {
            features: features.map(|x| x as f32),
            residuals: residuals.map(|x| x as f32),
            weight: weight as f32,
        };
        self.examples.resize(self.examples.len().max(index + 1), example);
        self.examples[index] = example;
        self.keys.resize(self.examples.len().div_ceil(LANES), [[f32::INFINITY; LANES]; KEY_SIZE]);
        self.keys[index / LANES]
            .iter_mut()
            .zip(key)
            .for_each(|(lanes, &part)| lanes[index % LANES] = part);
    }

    /// The mean features of the moments most like `key`, and the mean of what followed them, both
    /// shrunk towards zero. The more alike a moment is, the more it counts.
    pub fn recall(&mut self, key: &[f32; KEY_SIZE]) -> ([f64; FEATURES], [f64; HORIZONS]) {
        let (mut features, mut residuals, mut total) = ([0.0; FEATURES], [0.0; HORIZONS], 0.0);
        let Some(edge) = self.find_nearest(key) else { return (features, residuals) };
        let closeness = |distance: f64| 1.0 / (distance + 0.1 * edge + 1e-4);
        // Motion that repeats exactly gives moments that are all as near, and those count alike.
        let is_tied = distance_of(self.nearest[0]) + 1e-6 > edge;
        let least = if is_tied { 0.0 } else { closeness(edge) };
        for &found in &self.nearest {
            let example = &self.examples[found as u32 as usize];
            let weight = (closeness(distance_of(found)) - least) * f64::from(example.weight);
            total += weight;
            features
                .iter_mut()
                .zip(example.features)
                .for_each(|(sum, value)| *sum += weight * f64::from(value));
            residuals
                .iter_mut()
                .zip(example.residuals)
                .for_each(|(sum, value)| *sum += weight * f64::from(value));
        }
        let share = if total > 0.0 { TRUST / total } else { 0.0 };
        (features.map(|sum| sum * share), residuals.map(|sum| sum * share))
    }

    /// Leaves the nearest moments in `nearest`, in order, and returns the distance of the last.
    fn find_nearest(&mut self, key: &[f32; KEY_SIZE]) -> Option<f64> {
        self.distances.clear();
        self.distances.extend(self.keys.iter().map(|block| distances(block, key)));
        let bound = self.bound();

        self.nearest.clear();
        for (first, block) in (0..).step_by(LANES).zip(&self.distances) {
            let is_near = |lane: usize| u32::from(block[lane] <= bound) << lane;
            let mut near: u32 = (0..LANES).map(is_near).sum();
            while near != 0 {
                let lane = near.trailing_zeros() as usize;
                self.nearest.push(u64::from(block[lane].to_bits()) << 32 | (first + lane) as u64);
                near &= near - 1;
            }
        }
        self.nearest.sort_unstable();
        self.nearest.truncate(RECALLED);
        self.nearest.get(RECALLED - 1).copied().map(distance_of)
    }

    /// A distance that [`RECALLED`] moments are within, and few more. The moments are dealt into
    /// piles, and so many piles have their nearest within it.
    fn bound(&self) -> f32 {
        let mut least = [[f32::MAX; LANES]; PILES];
        for (index, block) in self.distances.iter().enumerate() {
            for (least, &distance) in least[index % PILES].iter_mut().zip(block) {
                *least = if distance < *least { distance } else { *least };
            }
        }
        *least.as_flattened_mut().select_nth_unstable_by_key(RECALLED - 1, |x| x.to_bits()).1
    }
}

/// The squared distance from `key` to each moment of a block.
#[inline]
fn distances(block: &[[f32; LANES]; KEY_SIZE], key: &[f32; KEY_SIZE]) -> [f32; LANES] {
    let mut sums = [0.0; LANES];
    for (lanes, part) in block.iter().zip(key) {
        sums.iter_mut().zip(lanes).for_each(|(sum, lane)| *sum += (lane - part) * (lane - part));
    }
    sums
}

fn distance_of(found: u64) -> f64 {
    f32::from_bits((found >> 32) as u32).into()
}
