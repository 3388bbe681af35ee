//! Which of the differences between a sweep and its baseline are more than luck.

use waylay::checks::Direction;
use waylay::value::rounded;

use super::chance::{Frequency, chance_of_signs};
use super::comparison::{Change, Subject, Verdict};
use super::pairing::{Failures, Pair, Paired};
use crate::results::statistics::margin;
use crate::terminal::counted;

/// The chance that noise alone moves some mean clearly, however many metrics and settings there are.
const RISK: f64 = 0.01;

/// What the failed runs are called, where a metric's name would stand.
const FAILED: &str = "failed runs";

/// The baseline's percentiles that a tail is counted from.
const TAILS: [u64; 3] = [50, 90, 99];

/// A baseline with fewer runs than this has not shown its whole range.
const AMPLE_RUNS: f64 = 30.0;

/// Where luck has a part, a few runs must be off by this share of the baseline's figure to count.
const GROSS: f64 = 0.1;

pub struct Significance {
    tolerance: f64,
    /// The share of [`RISK`] that each metric of each setting has (Bonferroni).
    risk: f64,
    settings: f64,
}

/// How much of a difference between the files luck could explain.
#[derive(Clone, Copy, PartialEq)]
enum Luck {
    /// None: on the same seeds, most runs are the same to the last packet.
    Same,
    /// Some: the seeds are the same, but a change to the build may have shifted the dice.
    Shifted,
    /// Any: the seeds are others.
    Other,
}

impl Luck {
    fn of(setting: &Paired) -> Luck {
        if !setting.is_paired() {
            Luck::Other
        } else if 2 * setting.identical > setting.shared {
            Luck::Same
        } else {
            Luck::Shifted
        }
    }
}

/// `in 4 of 30 runs, against 0 of 30`
fn against(Frequency { hits, runs, .. }: &Frequency) -> String {
    format!("in {} of {}, against {} of {}", hits[0], counted(runs[0], "run"), hits[1], runs[1])
}

impl Significance {
    pub fn new(settings: &[Paired], tolerance: f64) -> Significance {
        let compared = || settings.iter().filter(|setting| setting.is_comparable());
        let varies =
            |pair: &&Pair| pair.change().is_some_and(|(_, error_squared, _)| error_squared > 0.0);
        let tests = compared().flat_map(Paired::metrics).filter(varies).count();
        Significance {
            // Sums that should be equal differ in their last bits.
            tolerance: tolerance.max(1e-12),
            risk: RISK / tests.max(1) as f64,
            settings: compared().count() as f64,
        }
    }

    /// What the baseline covers of a setting and the sweep does not. Other seeds will do in place of
    /// the baseline's, if they are all others and no fewer.
    pub fn coverage(&self, setting: &Paired) -> Option<Change> {
        let &Paired { runs: [now, before], shared, first_missing, .. } = setting;
        let (of, detail) = match first_missing {
            Some(_) if now == 0 => {
                let detail = format!("the baseline has {} of it", counted(before, "run"));
                return Some(
                    Change::new(Verdict::Missing, Subject::Setting, "setting").detail(detail),
                );
            }
            Some(seed) if shared > 0 => {
                let lacking = before - shared;
                (Subject::Seeds, format!("{lacking} of the baseline's {before}, first seed {seed}"))
            }
            Some(_) if now < before => (
                Subject::Seeds,
                format!("{}, where the baseline has {before}", counted(now, "run")),
            ),
            _ if before == 1 => {
                (Subject::Seeds, "the baseline has one run, and needs two".to_owned())
            }
            _ => return None,
        };
        Some(Change::new(Verdict::Missing, of, "seeds").detail(detail))
    }

    /// Each cause of failure that is new or commoner, or else a change in the failures as a whole.
    pub fn failures(&self, setting: &Paired) -> Vec<Change> {
        let luck = Luck::of(setting);
        let change = |verdict, frequency: &Frequency, what: &str| Change {
            baseline: Some(frequency.share(1)),
            mean: Some(frequency.share(0)),
            paired: luck != Luck::Other,
            ..Change::new(verdict, Subject::Failures, FAILED)
                .detail(format!("{what} {}", against(frequency)))
        };
        // One failure of a kind that there was none of is no matter of noise.
        let is_worse =
            |it: &Failures| it.frequency.hits[1] == 0 || self.has_spread(&it.frequency, luck);
        let worse = |it: &Failures| {
            let (name, reproduce) = match it.with_a_new_number() {
                Some(row) => {
                    (row.failure.as_ref()?.to_string(), Some(row.setting.command(row.seed)))
                }
                None if is_worse(it) => (it.cause.describe(), it.reproduce.clone()),
                None => return None,
            };
            Some(Change { reproduce, ..change(Verdict::Worse, &it.frequency, &name) })
        };
        let mut changes = Vec::from_iter(setting.causes.iter().filter_map(worse));
        let failed = &setting.failed;
        if changes.is_empty() && self.has_spread(failed, luck) {
            changes.push(change(Verdict::Worse, failed, "any cause"));
        } else if self.has_spread(&failed.opposite(), luck) {
            changes.push(change(Verdict::Better, failed, "any cause"));
        }
        changes
    }

    /// Whether something happens in clearly more runs than it did.
    fn has_spread(&self, frequency: &Frequency, luck: Luck) -> bool {
        // Four seeds one way and none the other have a chance of 0.0625.
        let is_one_sided = match luck {
            Luck::Same => frequency.alone[0] > 0 && frequency.alone[1] == 0,
            Luck::Shifted => false,
            Luck::Other => return self.is_new(frequency, luck) || frequency.chance() <= self.risk,
        };
        let signs = chance_of_signs(frequency.alone);
        is_one_sided || self.is_new(frequency, luck) || signs <= 0.07
    }

    /// Whether something that never happened in the baseline now happens too often to be a fluke.
    ///
    /// Four runs in 30 against none have a chance of 0.056, which no strict test would count. But
    /// few metrics can give such an alarm, as it takes an event that is rare and yet not too rare.
    fn is_new(&self, frequency: &Frequency, luck: Luck) -> bool {
        let is_in_all = frequency.hits[0] == frequency.runs[0];
        frequency.hits[1] == 0
            && frequency.has_risen()
            && match luck {
                Luck::Same => true,
                Luck::Shifted => is_in_all || frequency.chance() <= 0.125,
                Luck::Other => frequency.chance() <= 0.0625 / self.settings,
            }
    }

    /// What has clearly changed in one metric of one setting.
    pub fn metric(
        &self,
        setting: &Paired,
        name: &str,
        direction: Option<Direction>,
        pair: &Pair,
    ) -> Vec<Change> {
        if !setting.is_comparable() {
            return Vec::new();
        }
        let luck = Luck::of(setting);
        let blank = Change {
            baseline: pair.moments[1].mean(),
            mean: pair.moments[0].mean(),
            paired: pair.is_paired(),
            ..Change::new(Verdict::Changed, Subject::Mean, name)
        };
        let mean = self.mean(pair, direction).map(|(change, noise)| Change {
            verdict: Verdict::of(change, direction),
            noise,
            ..blank.clone()
        });
        // A mean that fails says enough. One that is better may hide a worse tail.
        let has_failed = mean.as_ref().is_some_and(|mean| mean.verdict != Verdict::Better);
        let tail = [1.0, -1.0].into_iter().find_map(|sign| {
            let verdict = Verdict::of(sign, direction);
            let is_wanted = !has_failed && verdict != Verdict::Better;
            let detail = is_wanted.then(|| self.tail(pair, sign, luck))??;
            Some(Change { verdict, of: Subject::Tail, detail, ..blank.clone() })
        });
        let samples = self.samples(pair, direction, luck).map(|verdict| Change {
            verdict,
            of: Subject::Samples,
            detail: format!("samples {}", against(&pair.sampled)),
            ..blank.clone()
        });
        [samples, mean, tail].into_iter().flatten().collect()
    }

    /// The change in the mean, if it is clear, and the largest that noise would explain.
    fn mean(&self, pair: &Pair, direction: Option<Direction>) -> Option<(f64, f64)> {
        let (change, error_squared, freedom) = pair.change()?;
        let risk = if direction.is_some() { self.risk } else { self.risk / 2.0 };
        let noise = margin(error_squared, freedom, risk);
        // One huge difference makes for so much noise that it could hide a change on every seed.
        let [rose, fell] = pair.moves;
        let signs = if change > 0.0 { [rose, fell] } else { [fell, rose] };
        let is_clear = change.abs() > noise || chance_of_signs(signs) <= risk;
        let least = pair.moments[1].mean()?.abs() * self.tolerance;
        (is_clear && change.abs() > least).then_some((change, noise))
    }

    /// Describes the upper tail, or with a `sign` of -1 the lower, if clearly more runs are in it.
    fn tail(&self, pair: &Pair, sign: f64, luck: Luck) -> Option<String> {
        let runs = pair.moments.map(|moments| moments.count);
        let edge = |percent| pair.spreads[1].edge(percent, sign);
        let count = |limit: f64| {
            let limit = limit + sign * limit.abs() * self.tolerance;
            let hits = pair.spreads.each_ref().map(|spread| spread.beyond(limit, sign));
            Frequency { hits, runs, alone: [0; 2] }
        };
        let [least, median, high, most] = [edge(0)?, edge(50)?, edge(90)?, edge(100)?];
        let doubt = (AMPLE_RUNS / runs[1] as f64).max(1.0);
        // No run of the baseline comes near the first of these, and few pass the second.
        let past = |edge: f64, gap: f64| {
            let floor = if luck == Luck::Same { 0.0 } else { edge.abs() * GROSS };
            edge + sign * (gap.abs() * doubt).max(floor)
        };
        let (unheard_of, outlying) = (past(most, most - least), past(high, (high - median) * 3.0));
        let strict = self.risk / TAILS.len() as f64;

        let is_new = self.is_new(&count(unheard_of), luck) && (runs[1] > 1 || luck == Luck::Same);
        // Eight runs in 30 against one have a chance of 0.013.
        let has_more_outliers = luck != Luck::Other && count(outlying).chance() <= 0.015;
        let limit = (is_new.then_some(unheard_of))
            .or(has_more_outliers.then_some(outlying))
            .or_else(|| {
                TAILS.into_iter().rev().filter_map(edge).find(|&at| count(at).chance() <= strict)
            })?;
        Some(format!(
            "{} {} {}; as far as {}",
            if sign > 0.0 { "over" } else { "under" },
            rounded(limit),
            against(&count(limit)),
            rounded(pair.spreads[0].edge(100, sign)?)
        ))
    }

    /// The verdict, if it has a value in clearly fewer runs than it had, or in clearly more. A
    /// distribution of freezes has samples only once there are freezes.
    fn samples(&self, pair: &Pair, direction: Option<Direction>, luck: Luck) -> Option<Verdict> {
        let Frequency { hits, runs, alone } = pair.sampled;
        let are_all_gone = match luck {
            Luck::Other => hits[1] == runs[1] && runs[1] > 1,
            _ => alone[1] > 1,
        };
        let has = |frequency: &Frequency| match luck {
            // Many metrics have samples on some seeds only, so it takes six one way.
            Luck::Shifted if frequency.hits[1] > 0 => chance_of_signs(frequency.alone) <= 0.016,
            _ => self.has_spread(frequency, luck),
        };
        if hits[0] == 0 && runs[0] > 0 && are_all_gone || has(&pair.sampled.opposite()) {
            Some(Verdict::Worse)
        } else if !has(&pair.sampled) {
            None
        } else {
            Some(if direction == Some(Direction::Higher) {
                Verdict::Better
            } else {
                Verdict::Changed
            })
        }
    }
}
