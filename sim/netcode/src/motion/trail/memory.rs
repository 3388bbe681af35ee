//! The moments that a learner remembers, and the search for those most like the present.

use super::learner::{FEATURES, HORIZONS};

/// How many numbers describe a moment for the purpose of finding its like.
pub(super) const SIGNS: usize = 13;

/// How many moments are recalled, and how far what they say is trusted.
const RECALLED: usize = 40;
const TRUST: f64 = 0.9;

/// Signs are stored in blocks of this many moments, so that distances are found many at a time.
const LANES: usize = 16;

/// A search deals the blocks into this many piles, whose lanes must outnumber [`RECALLED`].
const PILES: usize = 4;

pub(super) struct Memory {
    capacity: usize,
    /// How many moments have ever been added. The oldest are overwritten.
    added: usize,
    signs: Vec<[[f32; LANES]; SIGNS]>,
    lessons: Vec<Lesson>,
    /// In a search, each moment's distance, and the nearest: the bits of the distance, then the index.
    distances: Vec<[f32; LANES]>,
    nearest: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Lesson {
    features: [f32; FEATURES],
    surprises: [f32; HORIZONS],
    weight: f32,
}

impl Memory {
    pub fn new(capacity: usize) -> Memory {
        Memory {
            capacity,
            added: 0,
            signs: Vec::new(),
            lessons: Vec::new(),
            distances: Vec::new(),
            nearest: Vec::new(),
        }
    }

    pub fn add(
        &mut self,
        signs: &[f32; SIGNS],
        features: &[f64; FEATURES],
        surprises: &[f64; HORIZONS],
        weight: f64,
    ) {
        let Some(index) = self.added.checked_rem(self.capacity) else { return };
        self.added += 1;
        let lesson = Lesson {
            features: features.map(|x| x as f32),
            surprises: surprises.map(|x| x as f32),
            weight: weight as f32,
        };
        self.lessons.resize(self.lessons.len().max(index + 1), lesson);
        self.lessons[index] = lesson;
        self.signs.resize(self.lessons.len().div_ceil(LANES), [[f32::INFINITY; LANES]; SIGNS]);
        self.signs[index / LANES]
            .iter_mut()
            .zip(signs)
            .for_each(|(lanes, &sign)| lanes[index % LANES] = sign);
    }

    /// The mean features of the moments most like `signs`, and the mean of what followed them, both
    /// shrunk towards zero. The more alike a moment is, the more it counts.
    pub fn recall(&mut self, signs: &[f32; SIGNS]) -> ([f64; FEATURES], [f64; HORIZONS]) {
        let (mut features, mut surprises, mut total) = ([0.0; FEATURES], [0.0; HORIZONS], 0.0);
        let Some(edge) = self.find_nearest(signs) else { return (features, surprises) };
        let closeness = |distance: f64| 1.0 / (distance + 0.1 * edge + 1e-4);
        // Motion that repeats exactly gives moments that are all as near, and those count alike.
        let is_tied = distance_of(self.nearest[0]) + 1e-6 > edge;
        let least = if is_tied { 0.0 } else { closeness(edge) };
        for &found in &self.nearest {
            let lesson = &self.lessons[found as u32 as usize];
            let weight = (closeness(distance_of(found)) - least) * f64::from(lesson.weight);
            total += weight;
            features
                .iter_mut()
                .zip(lesson.features)
                .for_each(|(sum, value)| *sum += weight * f64::from(value));
            surprises
                .iter_mut()
                .zip(lesson.surprises)
                .for_each(|(sum, value)| *sum += weight * f64::from(value));
        }
        let share = if total > 0.0 { TRUST / total } else { 0.0 };
        (features.map(|sum| sum * share), surprises.map(|sum| sum * share))
    }

    /// Leaves the nearest moments in `nearest`, in order, and returns the distance of the last.
    fn find_nearest(&mut self, signs: &[f32; SIGNS]) -> Option<f64> {
        self.distances.clear();
        self.distances.extend(self.signs.iter().map(|block| distances(block, signs)));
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

/// The squared distance from `signs` to each moment of a block.
#[inline]
fn distances(block: &[[f32; LANES]; SIGNS], signs: &[f32; SIGNS]) -> [f32; LANES] {
    let mut sums = [0.0; LANES];
    for (lanes, sign) in block.iter().zip(signs) {
        sums.iter_mut().zip(lanes).for_each(|(sum, lane)| *sum += (lane - sign) * (lane - sign));
    }
    sums
}

fn distance_of(found: u64) -> f64 {
    f32::from_bits((found >> 32) as u32).into()
}
