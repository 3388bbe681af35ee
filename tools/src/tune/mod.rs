//! Searching a scenario's settings for the best, and confirming it on seeds that the search never saw.

mod goal;
mod text;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Map, Value as Json};
use waylay::scenario::Draft;
use waylay::value::Problem;

pub use goal::{Goal, GoalArguments, Measured};

use crate::failure::{Failure, RunResult};
use crate::guard::RunId;
use crate::results::Moments;
use crate::search::{Search, Tried};
use crate::simulator::Simulator;
use crate::study::{Axis, Setting, Study};
use crate::terminal;

/// The most settings that are put to fresh seeds in looking for one winner.
const CONFIRMATIONS: usize = 5;

/// The fewest and the most trials, unless their number is given.
const TRIALS: (usize, usize) = (24, 240);

/// The most seeds for one setting.
const MAX_SEEDS: u64 = 1_000_000;

/// A setting that was tried.
#[derive(Clone, Serialize)]
pub struct Trial {
    /// The value of each varied path.
    pub values: Map<String, Json>,
    /// The same, as flags to paste.
    pub flags: String,
    /// The command for its first run.
    pub reproduce: String,
    /// On the search's seeds.
    pub searched: Measured,
    /// On the fresh seeds, if it was put to them.
    pub confirmed: Option<Measured>,
}

impl Trial {
    fn is_confirmed(&self) -> bool {
        self.confirmed.as_ref().is_some_and(|fresh| fresh.allowed)
    }
}

/// What a search found, as `--json` gives it.
#[derive(Serialize)]
pub struct Tuned {
    /// Whether some setting is within the limits on the fresh seeds too.
    pub passed: bool,
    #[serde(flatten)]
    pub goal: Goal,
    pub paths: Vec<String>,
    pub seeds: Range<u64>,
    pub fresh_seeds: Range<u64>,
    /// How many runs were made in all.
    pub runs: u64,
    /// With one objective: the winner or, if there is none, the setting that came nearest.
    pub best: Option<Trial>,
    /// With several: the Pareto front, in order of the first.
    pub front: Vec<Trial>,
    /// In the order that they were made.
    pub trials: Vec<Trial>,
}

/// A search that is ready to start.
pub struct Tuner<'a> {
    study: &'a Study,
    sim: &'a Simulator<'a>,
    draft: Draft,
    goal: Goal,
    seeds: Range<u64>,
    fresh_seeds: Range<u64>,
    /// By their values, since near points of the search may round to the same ones.
    searched: Mutex<BTreeMap<Vec<String>, Arc<Measured>>>,
    confirmed: BTreeMap<Vec<String>, Measured>,
    bar: ProgressBar,
}

impl<'a> Tuner<'a> {
    /// Unless they are given, the fresh seeds are twice as many, and follow the search's.
    pub fn new(
        study: &'a Study,
        goal: &GoalArguments,
        fresh_seeds: Option<Range<u64>>,
        sim: &'a Simulator<'a>,
    ) -> Result<Tuner<'a>, Problem> {
        let [path] = study.scenarios.as_slice() else {
            return Err(Problem::new(
                "`tune` takes one scenario, and this experiment names several",
            ));
        };
        let seeds = study.seeds.clone().unwrap_or(0..8);
        let count = |seeds: &Range<u64>| seeds.end - seeds.start;
        let following = seeds.end..seeds.end.saturating_add(count(&seeds).saturating_mul(2));
        let fresh_seeds = fresh_seeds.unwrap_or(following);
        if study.axes.is_empty() {
            return Err(Problem::new("there is nothing to tune").hint("add --vary PATH=A..=B"));
        } else if count(&seeds).max(count(&fresh_seeds)) > MAX_SEEDS {
            return Err(Problem::new(format!("a setting is tried on at most {MAX_SEEDS} seeds")));
        } else if fresh_seeds.is_empty()
            || fresh_seeds.start < seeds.end && seeds.start < fresh_seeds.end
        {
            return Err(Problem::new("the seeds that confirm the winner are not fresh")
                .hint(format!("give --confirm seeds that are outside {seeds:?}")));
        }
        let draft = Draft::read(&sim.files, path)?;
        // Some combinations may be refused, but a misspelt path is refused in all of them.
        let samples = Vec::from_iter((0..16).map(|turn| {
            let share = |at: usize| (0.5 + f64::from(turn) * 0.618 * (at + 1) as f64).fract();
            let values = study.axes.iter().enumerate().map(|(at, axis)| axis.at_share(share(at)));
            study.setting(0, path, values.collect())
        }));
        let reported = sim
            .learn_names(samples.iter().filter_map(|setting| setting.vary(&draft).ok()).take(4), 8);
        let load = |setting: &Setting| sim.load(&setting.vary(&draft)?);
        let loaded = samples.iter().find_map(|setting| load(setting).ok());
        let scenario = loaded.map_or_else(|| load(&samples[0]), Ok)?;
        study.check_effects(samples.iter().map(|setting| (setting, &draft)), sim)?;
        Ok(Tuner {
            study,
            sim,
            draft,
            goal: Goal::read(
                goal,
                &Vec::from_iter(scenario.metrics().into_keys().chain(reported)),
            )?,
            seeds,
            fresh_seeds,
            searched: Mutex::default(),
            confirmed: BTreeMap::new(),
            bar: ProgressBar::hidden(),
        })
    }

    /// Tries `trials` settings: by default a tenth of the grid, less what it takes to confirm one.
    pub fn run(&mut self, trials: Option<usize>, seed: u64) -> Tuned {
        let ranges: Vec<_> = self.study.axes.iter().map(Axis::range).collect();
        let grid = ranges.iter().fold(1usize, |grid, range| grid.saturating_mul(range.count()));
        let trials =
            trials.unwrap_or((grid / 10).saturating_sub(4).clamp(TRIALS.0, TRIALS.1)).min(grid);
        self.bar = terminal::progress(trials as u64);
        // Each trial spreads its seeds over the cores, so batches can be small.
        let mut search = Search::new(ranges, seed).in_batches_of(2);
        search.run(trials, |point| self.goal.score(&self.searched(point)));

        let front = if self.seeks_a_front() { search.front() } else { Vec::new() };
        for tried in &front {
            self.confirm(tried);
        }
        let best = front.is_empty().then(|| self.winner(&search.ranked())).flatten();
        self.bar.finish_and_clear();

        let trials = self.trials(search.tried());
        let (best, front) = (self.trials(best).pop(), self.trials(front));
        let measured =
            trials.iter().flat_map(|trial| trial.confirmed.iter().chain([&trial.searched]));
        Tuned {
            passed: best.iter().chain(&front).any(Trial::is_confirmed),
            goal: self.goal.clone(),
            paths: self.study.paths(),
            seeds: self.seeds.clone(),
            fresh_seeds: self.fresh_seeds.clone(),
            runs: measured.map(|measured| measured.runs).sum(),
            best,
            front,
            trials,
        }
    }

    /// Whether it has several objectives.
    pub fn seeks_a_front(&self) -> bool {
        self.goal.objectives.len() > 1
    }

    /// The scenario with the values of `trial`.
    pub fn draft_of(&self, trial: &Trial) -> Result<Draft, Problem> {
        let values = trial.values.values().filter_map(|value| value.as_str().map(str::to_owned));
        self.setting(values.collect()).vary(&self.draft)
    }

    /// The best that holds on fresh seeds, or else the best.
    ///
    /// A best setting tends to lie on a limit, and to be over it on other seeds. The next to be
    /// tried is then the best that has room for as large a shift as has been seen.
    fn winner<'t>(&mut self, ranked: &[&'t Tried]) -> Option<&'t Tried> {
        let mut goal = self.goal.clone();
        for _ in 0..CONFIRMATIONS {
            let is_next = |tried: &&&Tried| {
                !self.confirmed.contains_key(&self.values(&tried.point))
                    && goal.score(&self.searched(&tried.point)).is_allowed()
            };
            let Some(&next) = ranked.iter().find(is_next) else { break };
            let fresh = self.confirm(next);
            if fresh.allowed {
                return Some(next);
            }
            goal.tighten(&self.goal, &self.searched(&next.point), &fresh);
        }
        ranked.first().copied()
    }

    fn values(&self, point: &[f64]) -> Vec<String> {
        self.study.axes.iter().zip(point).map(|(axis, &number)| axis.at(number)).collect()
    }

    fn setting(&self, values: Vec<String>) -> Setting {
        self.study.setting(0, &self.study.scenarios[0], values)
    }

    fn searched(&self, point: &[f64]) -> Arc<Measured> {
        let known = || self.searched.lock().expect("no thread panics while it holds this");
        let values = self.values(point);
        if let Some(measured) = known().get(&values) {
            return measured.clone();
        }
        let measured = Arc::new(self.measure(&values, &self.seeds));
        self.bar.inc(1);
        known().insert(values, measured.clone());
        measured
    }

    fn confirm(&mut self, tried: &Tried) -> Measured {
        let values = self.values(&tried.point);
        let fresh = self.measure(&values, &self.fresh_seeds);
        self.confirmed.insert(values, fresh.clone());
        fresh
    }

    fn measure(&self, values: &[String], seeds: &Range<u64>) -> Measured {
        let setting = Arc::new(self.setting(values.to_vec()));
        let name = format!("{values:?} {seeds:?}");
        let measured = self.sim.guard.once(&name, || {
            let scenario = self.sim.load(&setting.vary(&self.draft)?)?;
            self.sim.notes.add_setting(&setting.scenario, &scenario.header(0));
            Ok(self.measure_runs(self.sim.guard.until_fatal(&name, seeds.clone()), |seed| {
                let named = setting.clone();
                let describe = move || named.command(seed);
                let result =
                    self.sim.guard.run(&*scenario, RunId::new(&name, seed), &mut (), describe);
                self.sim.notes.add_run(&setting.scenario, &result);
                result
            }))
        });
        measured.unwrap_or_else(|problem: Problem| Measured {
            runs: 0,
            failed: 0,
            failure: Some(problem.to_line()),
            metrics: BTreeMap::new(),
            allowed: false,
        })
    }

    fn measure_runs(&self, seeds: Range<u64>, run: impl Fn(u64) -> RunResult + Sync) -> Measured {
        let names = self.goal.metrics();
        let figures = |seed| {
            let RunResult { outcome, failure } = run(seed);
            (Vec::from_iter(names.iter().map(|name| outcome.as_ref()?.metric(name))), failure)
        };
        let runs: Vec<_> = seeds.into_par_iter().map(figures).collect();
        let estimated = |at: usize| {
            runs.iter().map(|(figures, _)| figures[at]).collect::<Option<Moments>>()?.estimated()
        };
        let failures = || runs.iter().filter_map(|(_, failure)| failure.as_ref());
        let measured = Measured {
            runs: runs.len() as u64,
            failed: failures().count() as u64,
            failure: failures().next().map(Failure::to_string),
            metrics: names
                .iter()
                .zip(0..)
                .map(|(&name, at)| (name.to_owned(), estimated(at)))
                .collect(),
            allowed: false,
        };
        Measured { allowed: self.goal.score(&measured).is_allowed(), ..measured }
    }

    fn trials<'t>(&self, tried: impl IntoIterator<Item = &'t Tried>) -> Vec<Trial> {
        let trial = |tried: &Tried| {
            let values = self.values(&tried.point);
            let setting = self.setting(values.clone());
            let changes = setting.changes();
            Trial {
                values: setting
                    .values
                    .iter()
                    .map(|(path, value)| (path.clone(), value.as_str().into()))
                    .collect(),
                flags: terminal::command_line(changes.iter().flat_map(|change| ["--set", change])),
                reproduce: setting.command(self.seeds.start),
                searched: Measured::clone(&self.searched(&tried.point)),
                confirmed: self.confirmed.get(&values).cloned(),
            }
        };
        let mut seen = std::collections::BTreeSet::new();
        tried.into_iter().map(trial).filter(|trial| seen.insert(trial.flags.clone())).collect()
    }
}
