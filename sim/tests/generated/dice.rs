//! Random choices, and a note of the corners that they lead into.

use waylay::kernel::Stream;

pub struct Dice {
    pub luck: Stream,
    pub corners: Vec<&'static str>,
}

impl Dice {
    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *self.luck.pick(options).expect("there is something to pick")
    }

    pub fn below(&mut self, count: u32) -> u32 {
        self.luck.below(count)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.luck.chance(probability)
    }

    /// Notes that the scenario is in `corner`, if it `is`.
    pub fn note(&mut self, corner: &'static str, is: bool) -> bool {
        self.corners.extend(is.then_some(corner));
        is
    }

    /// Goes into `corner` with this probability.
    pub fn enter(&mut self, corner: &'static str, probability: f64) -> bool {
        let is = self.chance(probability);
        self.note(corner, is)
    }
}
