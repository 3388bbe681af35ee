//! A study with its scenarios loaded: all that it takes to turn a seed and a setting into a row.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use waylay::checks::{Direction, is_reported, reported_direction};
use waylay::log::Outcome;
use waylay::scenario::Draft;
use waylay::value::{DataFile, Problem};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::disk::hash_file;
use crate::failure::{Failure, RunResult};
use crate::guard::RunId;
use crate::model::{AnyScenario, Loaded};
use crate::results::{Columns, Directions, Key, Origin, Row, Runs, Shard, Sweep, matches, pick};
use crate::simulator::Simulator;
use crate::study::{Setting, Study};
use crate::{Error, programs};

/// The first settings stay loaded, until they come to this many bytes of text. The rest are made for
/// each run, from files that are parsed. A loaded scenario takes some 40 times the size of its text.
const KEPT_BYTES: usize = 16 << 20;

/// What a scenario counts for before any of its text, since it declares its events and metrics.
const LEAST_BYTES: usize = 8 << 10;

/// How many trial runs are made, where only a run can tell the metrics.
const TRIALS: usize = 8;

/// Metrics, with their directions.
type Declared = BTreeMap<String, Option<Direction>>;

/// A sweep that is ready to run.
pub struct Plan<'a> {
    pub sweep: Sweep,
    pub sim: &'a Simulator<'a>,
    drafts: Vec<Draft>,
    settings: Vec<Arc<Setting>>,
    loaded: Vec<Loaded>,
    /// The places of the metrics' columns, in the order of their names.
    by_name: Vec<usize>,
    /// The patterns that pick the columns, and the metrics that they were picked from.
    wanted: Vec<String>,
    declared: Declared,
}

impl<'a> Plan<'a> {
    /// Loads every setting, so that a bad one is found before anything runs.
    pub fn load(
        study: &Study,
        shard: Option<Shard>,
        sim: &'a Simulator<'a>,
    ) -> Result<Plan<'a>, Error> {
        let seeds = study.seeds.clone().ok_or_else(|| {
            Problem::new("a sweep needs its seeds").hint("add --seeds A..B, such as --seeds 0..100")
        })?;
        let settings: Vec<Arc<Setting>> = study.settings()?.into_iter().map(Arc::new).collect();
        let drafts = study.scenarios.iter().map(|path| Draft::read(&sim.files, path));
        let runs = Runs::new(seeds, settings.len(), shard)?;
        let columns =
            Columns { paths: study.paths(), has_shard: shard.is_some(), ..Columns::default() };
        let mut plan = Plan {
            sweep: Sweep { origin: Origin([0; 3]), columns, runs },
            sim,
            drafts: drafts.collect::<Result<_, _>>()?,
            settings,
            loaded: Vec::new(),
            by_name: Vec::new(),
            wanted: Vec::new(),
            declared: Declared::new(),
        };
        // The first and the last, and some between.
        let (last, trials) = (plan.settings.len() - 1, plan.settings.len().min(TRIALS));
        let trials = (0..trials).map(|trial| trial * last / (trials - 1).max(1));
        let reported = sim.learn_names(
            trials.filter_map(|at| plan.settings[at].vary(plan.draft(at)).ok()),
            TRIALS,
        );
        let (loaded, build) = rayon::join(|| plan.load_settings(), hash_of_program);
        let (mut declared, [scenarios, data]) = loaded?;
        declared.extend(reported.iter().map(|name| (name.clone(), reported_direction(name))));
        let settings = plan.settings.iter().map(|setting| (&**setting, plan.draft(setting.index)));
        study.check_effects(settings, sim)?;
        let build = build.map_err(|error| Error::file(Path::new("this program"), error))?;
        plan.sweep.origin = Origin([scenarios, data, build].map(|hash| hash as u32));

        let wanted = if study.metrics.is_empty() { &["*".to_owned()][..] } else { &study.metrics };
        let names = Vec::from_iter(declared.keys().cloned());
        let metrics = Vec::from_iter(pick(wanted, &names)?.iter().map(|&at| names[at].clone()));
        plan.by_name = (0..metrics.len()).collect();
        plan.by_name.sort_by_key(|&at| &metrics[at]);
        let directed = metrics.iter().map(|name| (name.as_str(), declared[name]));
        plan.sweep.columns.directions = Some(Directions::new(&Vec::from_iter(directed)));
        plan.sweep.columns.metrics = metrics;
        (plan.wanted, plan.declared) = (wanted.to_vec(), declared);
        Ok(plan)
    }

    /// Loads the settings. Returns their metrics, and hashes of the scenarios and of the data.
    fn load_settings(&mut self) -> Result<(Declared, [u64; 2]), Problem> {
        let (mut declared, mut notes) = (Declared::new(), BTreeSet::new());
        let mut data: BTreeMap<String, DataFile> = BTreeMap::new();
        let (mut hash, mut bytes) = (Xxh3::new(), 0);
        let size = 8 * rayon::current_num_threads();
        for first in (0..self.settings.len()).step_by(size) {
            let load = |index| {
                self.scenario(index).map(|scenario| {
                    let Setting { scenario: path, set, values, .. } = &*self.settings[index];
                    let header = scenario.header(0);
                    self.sim.notes.add_setting(path, &header);
                    let identity = serde_json::json!([path, set, values, header.scenario]);
                    (identity.to_string(), header.notes, scenario)
                })
            };
            let batch: Vec<_> =
                (first..self.settings.len().min(first + size)).into_par_iter().map(load).collect();
            for loaded in batch {
                let (identity, noted, scenario) = loaded?;
                notes.extend(noted);
                hash.update(identity.as_bytes());
                for (name, direction) in scenario.metrics() {
                    // Where settings disagree, neither way is known to be better.
                    let known = declared.entry(name).or_insert(direction);
                    *known = known.filter(|&known| Some(known) == direction);
                }
                data.extend(
                    scenario.files().into_iter().map(|file| (file.path.clone(), file.clone())),
                );
                if bytes < KEPT_BYTES {
                    self.loaded.push(scenario);
                }
                bytes += LEAST_BYTES + identity.len();
            }
        }
        let texts =
            data.values().map(|file| file.text.as_str()).chain(notes.iter().map(String::as_str));
        let data = texts.flat_map(|text| xxh3_64(text.as_bytes()).to_le_bytes());
        Ok((declared, [hash.digest(), xxh3_64(&Vec::from_iter(data))]))
    }

    /// The scenario of the setting numbered `index`, before any change.
    fn draft(&self, index: usize) -> &Draft {
        &self.drafts[index / (self.settings.len() / self.drafts.len())]
    }

    fn scenario(&self, index: usize) -> Result<Loaded, Problem> {
        self.sim.load(&self.settings[index].vary(self.draft(index))?)
    }

    /// The failure of a run with a metric that the file should hold, and that no trial run showed.
    fn lost_metric(&self, outcome: &Outcome) -> Option<Failure> {
        let names = self.sim.learns_names().then(|| outcome.metrics.keys())?;
        // Entities come and go with the seed, and each counts in the overall figures.
        let is_part_of_a_column = |name: &str| is_reported(name) && name.contains('[');
        let mut late =
            names.filter(|name| !self.declared.contains_key(*name) && !is_part_of_a_column(name));
        let name = late.find(|name| self.wanted.iter().any(|pattern| matches(pattern, name)))?;
        let remedy = match is_reported(name) {
            true => "Put first a setting in which peers report, or leave it out with --metrics",
            false => "Have the program declare it as it starts, in `counters` or `distributions`",
        };
        let detail = format!("{name} has no column, since no trial run used it. {remedy}");
        Some(Failure::new("sweep.columns", &detail))
    }

    /// Makes the run.
    pub fn run(&self, (seed, index): Key) -> Row {
        let setting = self.settings[index].clone();
        let run = |scenario: &dyn AnyScenario| {
            let (run, setting) = (RunId { case: index as u64, seed }, setting.clone());
            self.sim.guard.run(scenario, run, &mut (), move || setting.command(seed))
        };
        let result = match self.loaded.get(index) {
            Some(scenario) => run(&**scenario),
            None => match self.scenario(index) {
                Ok(scenario) => run(&*scenario),
                Err(problem) => Failure::new("did not load", &problem.to_line()).into(),
            },
        };
        self.sim.notes.add_run(&setting.scenario, &result);
        let RunResult { outcome, failure } = result;
        let failure = failure.or_else(|| self.lost_metric(outcome.as_ref()?));
        let Sweep { origin, columns, runs } = &self.sweep;
        let mut metrics = vec![None; columns.metrics.len()];
        let mut figures = outcome.iter().flat_map(|outcome| &outcome.metrics).peekable();
        for &at in &self.by_name {
            let wanted = &columns.metrics[at];
            while let Some((name, value)) = figures.next_if(|&(name, _)| name <= wanted) {
                if name == wanted {
                    // A file does not keep the sign of a zero, and has no place for what is not a number.
                    metrics[at] = value.filter(|value| value.is_finite()).map(|value| value + 0.0);
                    break;
                }
            }
        }
        let digest = outcome.as_ref().map(|outcome| outcome.digest);
        let shard = runs.shard.map(|_| runs.clone());
        let causes = outcome.iter().flat_map(Failure::all_of);
        let other_causes = causes.skip(1).map(|failure| failure.cause).collect();
        Row { seed, setting, digest, metrics, failure, other_causes, shard, origin: *origin }
    }
}

/// A hash of this program, and of the peers' own with each file that their commands name. A version
/// number would miss the edit that a developer has just made to their game.
fn hash_of_program() -> io::Result<u64> {
    let mut hash = Xxh3::new();
    hash_file(&mut hash, &std::env::current_exe()?)?;
    programs::arguments().iter().for_each(|argument| hash.update(argument.as_bytes()));
    programs::files().iter().try_for_each(|path| hash_file(&mut hash, path))?;
    Ok(hash.digest())
}
