//! A scenario: its file as a [`Draft`], the [`Model`] that it is read for, and the loaded [`Scenario`].

mod draft;
mod inputs;
mod lines;
mod measuring;
mod model;
mod no_effect;
mod of_log;
mod overruled;
mod same_instant;
mod script;
mod settings;
mod step;

pub use draft::{Draft, MAX_SCENARIO_BYTES};
pub use model::{Model, Rebuilder};
pub(crate) use no_effect::Triggered;
pub use script::Script;
pub use settings::{Sections, Settings};
pub use step::{Action, Cue, Step};

use std::collections::BTreeMap;

use waylay_core::checks::{Direction, Vocabulary};
use waylay_core::kernel::{CHECKSUM_METHOD, Lane, PeerSet};
use waylay_core::value::{DataFile, Field, Files, Kind, Loader, MemoryFiles, Problem, Value};
use waylay_netcode::reports::{HEADLINES, entity_of};

use self::of_log::WithLogs;
use crate::expect::{Expectation, MetricNames, Pattern, PatternIndex, PatternsFit, Undeclared};
use crate::log::Header;
use crate::world::TrafficMetrics;

/// A loaded scenario. It does not change, so many threads can run it at once.
///
/// ```
/// # mod waylay { pub mod prelude { pub use waylay_harness::scenario::*; pub use waylay_core::value::*; } }
/// use waylay::prelude::*;
///
/// /// The seeds below 100 on which a model fails when one player crashes over a lossy link.
/// fn failing_seeds<M: Model>() -> Result<Vec<u64>, Problem> {
///     let draft = Draft::new(&["ana", "ben", "cy"])
///         .with("network.loss", 0.1)?
///         .step(r#"At("1s", Crash("cy"))"#)?;
///     let scenario = Scenario::<M>::build(&draft)?;
///     Ok((0..100).filter(|&seed| !scenario.run(seed, &mut ()).passed()).collect())
/// }
/// ```
pub struct Scenario<M: Model> {
    /// The settings that every scenario has.
    pub settings: Settings,
    /// The model, with its setup.
    pub model: M,
    pub(crate) script: Script<M::Action>,
    pub(crate) expectations: Vec<Expectation>,
    /// The patterns of the expectations.
    pub(crate) expected: PatternIndex,
    /// The patterns that only a run can show to be able to match.
    pub(crate) unproven: PatternsFit,
    /// The names that peers must declare as they run, if they do.
    pub(crate) undeclared: Option<Undeclared>,
    /// The peers that patterns name with `on`.
    pub(crate) watched: PeerSet,
    /// The entities whose own metrics the expectations name.
    pub(crate) entities: Vec<String>,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) traffic: TrafficMetrics,
    /// Whether it is from a log that 0.1.0 wrote.
    pub(crate) is_of_first_release: bool,
    /// The tree, with each data file under the short name that it has in `files`.
    resolved: Value,
    files: Vec<(String, DataFile)>,
    notes: Vec<String>,
}

impl<M: Model> Scenario<M> {
    /// Reads and checks all of `draft`, and its data from `files`.
    pub fn load(draft: &Draft, files: &dyn Files) -> Result<Scenario<M>, Problem> {
        let files = &WithLogs(files);
        Scenario::read(draft.tree_in_force(files), Loader::new(files, &draft.sources))
            .map_err(|problem| problem.locate(&draft.sources))
    }

    /// Loads a scenario that names no file.
    pub fn parse(text: &str) -> Result<Scenario<M>, Problem> {
        Scenario::build(&Draft::parse(text)?)
    }

    /// Loads a draft that names no file, such as one that was built in code.
    pub fn build(draft: &Draft) -> Result<Scenario<M>, Problem> {
        Scenario::load(draft, &MemoryFiles::default())
    }

    /// Loads the scenario that a log holds.
    pub fn of_log(header: &Header) -> Result<Scenario<M>, Problem> {
        let files: MemoryFiles =
            header.files.iter().map(|(name, text)| (name, text.as_bytes())).collect();
        let Draft { mut tree, sources } = Draft::parse(&header.scenario)?;
        loop {
            match Scenario::read(tree.clone(), Loader::new(&files, &sources).of_log()) {
                Ok(read) => {
                    return Ok(Scenario { is_of_first_release: header.engine == "0.1.0", ..read });
                }
                // The release that wrote the log took no notice of this field either.
                Err(problem) if tree.drop_ignored(&problem) => {}
                Err(problem) => return Err(problem.locate(&sources)),
            }
        }
    }

    fn read(mut resolved: Value, mut loader: Loader<'_>) -> Result<Scenario<M>, Problem> {
        let (settings, sections) = Settings::load(&resolved, &mut loader)?;
        let model = M::load(&sections.game, &settings, &mut loader)?;
        let mut vocabulary = Vocabulary::default();
        vocabulary.lane(Lane::default(), "main");
        model.declare(&mut vocabulary);
        settings.check_lockstep_is_used(&vocabulary, &loader)?;
        match M::REPORTS {
            true => vocabulary.headlines(&HEADLINES),
            false => settings.refuse_measuring(&loader)?,
        }
        let traffic = TrafficMetrics::declare(&mut vocabulary, settings.roster());

        let mut script =
            Script::load(&sections, &settings, &vocabulary, &mut loader, &|peer, action| {
                model.action(peer, action)
            })?;
        script.check_effects(&sections, &settings, &mut loader)?;
        let actions: Vec<&Value> = script.steps.iter().map(|step| &step.written).collect();
        let pattern = |written: &Value| {
            Pattern::load(written, &vocabulary, settings.roster(), &actions)
                .or_else(|problem| Pattern::refused(written, problem, &loader))
        };
        let metrics = MetricNames::new(&vocabulary, M::REPORTS.then(|| settings.roster()));
        let expectations: Vec<Expectation> = sections
            .expect
            .iter()
            .map(|written| Expectation::load(written, &pattern, &metrics, &loader))
            .collect::<Result<_, _>>()?;
        let named = expectations.iter().filter_map(Expectation::metric);
        let entities =
            named.filter_map(|name| entity_of(name, settings.roster())).map(str::to_owned);
        let entities = entities.collect();
        let mut expected = PatternIndex::default();
        for (index, expectation) in expectations.iter().enumerate() {
            expectation.patterns().into_iter().for_each(|pattern| expected.add(pattern, index));
        }
        let (mut unproven, mut watched) = (PatternsFit::default(), PeerSet::EMPTY);
        let patterns =
            || expectations.iter().flat_map(Expectation::patterns).chain(script.patterns());
        let undeclared =
            vocabulary.is_open.then(|| Undeclared::new(&vocabulary, patterns(), &expectations));
        for pattern in patterns() {
            unproven.add(pattern);
            pattern.peer().into_iter().for_each(|peer| watched.insert(peer));
        }

        script.steps.iter_mut().for_each(|step| loader.shorten_names(&mut step.written));
        loader.shorten_names(&mut resolved);
        let (files, mut notes) = loader.finish();
        if let Some(relay) = settings.network.relay {
            notes
                .insert(0, format!("all traffic passes through {}", settings.roster().name(relay)));
        }
        Ok(Scenario {
            settings,
            model,
            script,
            expectations,
            expected,
            unproven,
            undeclared,
            watched,
            entities,
            vocabulary,
            traffic,
            is_of_first_release: false,
            resolved,
            files,
            notes,
        })
    }

    /// The names of the metrics that each run has, in order.
    pub fn metric_names(&self) -> Vec<String> {
        self.vocabulary.metrics.figures().into_keys().collect()
    }

    /// Which way each of them is better.
    pub fn metric_directions(&self) -> BTreeMap<String, Option<Direction>> {
        self.vocabulary.metrics.directions()
    }

    /// The data files that it read.
    pub fn files(&self) -> impl Iterator<Item = &DataFile> {
        self.files.iter().map(|(_, file)| file)
    }

    /// The header of the log of a run on `seed`. It holds all that the run depends on.
    pub fn header(&self, seed: u64) -> Header {
        // The seed goes in one place, wherever it came from, so that one run has one log.
        let mut scenario = self.resolved.clone();
        scenario.take_field("seed");
        if let Kind::Record(_, fields) = &mut scenario.kind {
            fields.insert(fields.len().min(1), Field::new("seed", Kind::Int(seed.into()).into()));
        }
        Header {
            engine: env!("CARGO_PKG_VERSION").to_owned(),
            model: M::NAME.to_owned(),
            rules: M::RULES,
            name: self.settings.name.clone(),
            seed,
            duration: self.settings.duration,
            peers: self.settings.roster().names().iter().map(str::to_owned).collect(),
            lanes: self.vocabulary.lanes.clone(),
            headlines: self.vocabulary.headlines.clone(),
            notes: self.notes.clone(),
            scenario: format!("{scenario:#}"),
            files: self
                .files
                .iter()
                .map(|(name, file)| (name.clone(), file.text.clone()))
                .collect(),
            checksum_method: CHECKSUM_METHOD.to_owned(),
        }
    }
}
