//! How often something happens in a sweep and in its baseline, and how likely that is by luck.

use statrs::distribution::{Binomial, DiscreteCDF, Hypergeometric};

/// In how many runs something happened. The sweep is side 0, and its baseline side 1.
#[derive(Clone, Copy, Default)]
pub struct Frequency {
    pub hits: [u64; 2],
    pub runs: [u64; 2],
    /// By side: the seeds that both files have, and on which it happened on that side alone.
    pub alone: [u64; 2],
}

impl Frequency {
    /// Takes in one seed. A side that has no such run is `None`.
    pub fn add(&mut self, happened: [Option<bool>; 2]) {
        for side in 0..2 {
            self.runs[side] += u64::from(happened[side].is_some());
            self.hits[side] += u64::from(happened[side] == Some(true));
            self.alone[side] +=
                u64::from(happened[side] == Some(true) && happened[1 - side] == Some(false));
        }
    }

    /// That of its not happening.
    pub fn opposite(self) -> Frequency {
        let Frequency { hits, runs, alone: [now, before] } = self;
        Frequency { hits: [0, 1].map(|side| runs[side] - hits[side]), runs, alone: [before, now] }
    }

    /// The share of one side's runs in which it happened.
    pub fn share(&self, side: usize) -> f64 {
        self.hits[side] as f64 / self.runs[side].max(1) as f64
    }

    pub fn has_risen(&self) -> bool {
        self.runs[1] > 0 && self.share(0) > self.share(1)
    }

    /// The chance that the sweep has this many of the hits or more, if the files are alike: Fisher's
    /// exact test.
    pub fn chance(&self) -> f64 {
        let Frequency { hits, runs, .. } = self;
        let dealt = Hypergeometric::new(runs[0] + runs[1], hits[0] + hits[1], runs[0]);
        dealt.ok().filter(|_| self.has_risen()).map_or(1.0, |dealt| dealt.sf(hits[0] - 1))
    }
}

/// The chance that a fair coin gives this many `heads` or more: the sign test.
pub fn chance_of_signs([heads, tails]: [u64; 2]) -> f64 {
    let tosses = Binomial::new(0.5, heads + tails);
    tosses.ok().filter(|_| heads > tails).map_or(1.0, |tosses| tosses.sf(heads - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chances_are_those_of_counting() {
        let four_of_thirty = Frequency { hits: [4, 0], runs: [30, 30], alone: [0; 2] };
        let due = (30.0 * 29.0 * 28.0 * 27.0) / (60.0 * 59.0 * 58.0 * 57.0);

        assert!((four_of_thirty.chance() - due).abs() < 1e-9);
        assert_eq!(four_of_thirty.opposite().chance(), 1.0);
        // Of the 32 ways to toss five coins, six have four heads or more.
        assert!((chance_of_signs([4, 1]) - 6.0 / 32.0).abs() < 1e-9);
    }
}
