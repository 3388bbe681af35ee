//! The runs of a sweep, in their one order, and the share of them that a shard has.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use waylay::value::Problem;

use crate::arguments::seeds;

/// The most runs in one sweep.
const MAX_RUNS: u64 = 10_000_000_000;

/// A seed and a setting's number. Rows are in this order, so that a partial file has every setting
/// on the same seeds, and more seeds only add to its end.
pub type Key = (u64, usize);

/// Part `index` of `count`, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    /// The most shards.
    pub const MAX: u32 = 10_000;
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let read = |(index, count): (&str, &str)| {
            Some(Shard { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        match text.split_once('/').and_then(read) {
            Some(shard) if shard.count > Shard::MAX => {
                Err(format!("there are at most {} shards", Shard::MAX))
            }
            Some(shard) if shard.index < shard.count => Ok(shard),
            _ => Err("write I/N, counting from 0: the shards of four are 0/4 to 3/4".to_owned()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// Seeds × settings, or one shard of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Runs {
    pub seeds: Range<u64>,
    pub settings: usize,
    pub shard: Option<Shard>,
}

impl Runs {
    pub fn new(seeds: Range<u64>, settings: usize, shard: Option<Shard>) -> Result<Runs, Problem> {
        match (seeds.end - seeds.start).checked_mul(settings as u64) {
            Some(1..=MAX_RUNS) => Ok(Runs { seeds, settings, shard }),
            _ => Err(Problem::new(format!("a sweep has from 1 to {MAX_RUNS} runs"))),
        }
    }

    /// How many there are.
    pub fn count(&self) -> u64 {
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 0, count: 1 });
        let before = |seed: u64| {
            let dealt = u128::from(seed) * self.settings as u128;
            dealt.saturating_sub(index.into()).div_ceil(count.into())
        };
        (before(self.seeds.end) - before(self.seeds.start)) as u64
    }

    pub fn contains(&self, (seed, setting): Key) -> bool {
        // Runs are dealt round like cards. Each seed starts from another setting, so that no shard
        // is left with all of a slow one.
        let is_dealt = |Shard { index, count }| {
            let (seed, settings) = (u128::from(seed), self.settings as u128);
            (seed * settings + (seed + setting as u128) % settings) % u128::from(count)
                == index.into()
        };
        self.seeds.contains(&seed) && setting < self.settings && self.shard.is_none_or(is_dealt)
    }

    /// The first run.
    pub fn first(&self) -> Option<Key> {
        let start = (self.seeds.start, 0);
        if self.contains(start) { Some(start) } else { self.after(start) }
    }

    /// The run that follows `key`.
    pub fn after(&self, (mut seed, mut setting): Key) -> Option<Key> {
        while seed < self.seeds.end {
            (seed, setting) =
                if setting + 1 < self.settings { (seed, setting + 1) } else { (seed + 1, 0) };
            if self.contains((seed, setting)) {
                return Some((seed, setting));
            }
        }
        None
    }
}

/// As a shard's rows have it: `1/4 of 0..100 x 6`.
impl fmt::Display for Runs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shard.iter().try_for_each(|shard| write!(f, "{shard} of "))?;
        write!(f, "{:?} x {}", self.seeds, self.settings)
    }
}

impl FromStr for Runs {
    type Err = ();

    fn from_str(text: &str) -> Result<Runs, ()> {
        let read = || {
            let (shard, rest) = text.split_once(" of ")?;
            let (range, settings) = rest.split_once(" x ")?;
            Runs::new(seeds(range).ok()?, settings.parse().ok()?, Some(shard.parse().ok()?)).ok()
        };
        read().ok_or(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(runs: &Runs) -> Vec<Key> {
        std::iter::successors(runs.first(), |&key| runs.after(key)).collect()
    }

    #[test]
    fn shards_share_out_every_run_once_and_evenly() {
        for (seeds, settings, count) in
            [(0..10, 10, 100), (3..4, 7, 3), (5..9, 1, 6), (u64::MAX - 8..u64::MAX, 4, 4)]
        {
            let whole = Runs::new(seeds, settings, None).unwrap();
            let mut all = Vec::new();
            for index in 0..count {
                let shard = Runs { shard: Some(Shard { index, count }), ..whole.clone() };
                assert_eq!(keys(&shard).len() as u64, shard.count());
                assert!(shard.count().abs_diff(whole.count() / u64::from(count)) <= 1);
                all.extend(keys(&shard));
            }
            all.sort_unstable();
            assert_eq!(all, keys(&whole));
        }
    }
}
