//! A study as the command line gives it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use waylay::value::{DataFile, Files, Problem};

use super::{Axis, Study, experiment, is_experiment, path_of};
use crate::arguments::seeds;
use crate::disk::peek_log;
use crate::overrides::Overrides;

// The arguments that `sweep` and `tune` share.
#[derive(clap::Args)]
pub struct StudyArguments {
    /// A scenario, or an experiment file
    pub scenario: PathBuf,
    /// Run each setting on these seeds. B is left out
    #[arg(long, value_name = "A..B", value_parser = seeds)]
    pub seeds: Option<Range<u64>>,
    /// Give a path several values: 20ms,80ms or 0..=8 or 0ms..=100ms:20ms
    #[arg(long, value_name = "PATH=VALUES")]
    pub vary: Vec<String>,
    #[command(flatten)]
    pub overrides: Overrides,
}

impl Study {
    /// The study that the arguments describe. They add to an experiment file, and overrule it.
    pub fn read(arguments: &StudyArguments, files: &dyn Files) -> Result<Study, Problem> {
        let is_log = peek_log(&arguments.scenario).is_some();
        let file = (!is_log).then(|| DataFile::read(files, &arguments.scenario)).transpose()?;
        let mut study = if let Some(file) = file.filter(is_experiment) {
            experiment::read(&file)?
        } else {
            Study { scenarios: vec![arguments.scenario.clone()], ..Study::default() }
        };
        let axes: Vec<Axis> =
            arguments.vary.iter().map(|text| Axis::parse(text)).collect::<Result<_, _>>()?;
        let mut paths = BTreeSet::new();
        if let Some(twice) = axes.iter().find(|axis| !paths.insert(axis.path.as_str())) {
            return Err(Problem::new(format!("{} is varied twice", twice.path))
                .hint("give all of its values in one --vary"));
        }
        let set = &arguments.overrides.set;
        let fixed = Vec::from_iter(set.iter().filter_map(|change| path_of(change)));
        if let Some(both) = fixed.iter().find(|path| paths.contains(*path)) {
            return Err(Problem::new(format!("{both} is both set and varied"))
                .hint("leave out the --set, or the --vary"));
        }
        paths.extend(fixed);
        study.axes.retain(|axis| !paths.contains(axis.path.as_str()));
        study.axes.extend(axes);
        study.overrides.set.extend_from_slice(set);
        study.seeds = arguments.seeds.clone().or(study.seeds);
        Ok(study)
    }
}
