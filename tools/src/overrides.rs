//! `--set`: a scenario's file with changes to it, and the command that runs that.

use std::path::Path;

use waylay::log::PRINTED_EVENT;
use waylay::scenario::Draft;
use waylay::value::{Files, Problem};

use crate::model::{AnyModel, Loaded};
use crate::{programs, terminal};

// Changes to a scenario.
#[derive(clap::Args, Clone, Default)]
pub struct Overrides {
    /// Change a setting, such as network.latency=80ms. A file named here is relative to the
    /// working folder
    #[arg(long, value_name = "PATH=VALUE")]
    pub set: Vec<String>,
}

impl Overrides {
    /// The scenario at `path` with these changes, not yet judged.
    pub fn draft(&self, files: &dyn Files, path: &Path) -> Result<Draft, Problem> {
        apply(Draft::read(files, path)?, self.set.iter().map(|change| ("--set", change)))
    }

    /// The scenario at `path` with these changes.
    pub fn load(&self, model: AnyModel, files: &dyn Files, path: &Path) -> Result<Loaded, Problem> {
        (model.load)(&self.draft(files, path)?, files).map_err(|problem| {
            let message = problem.message();
            if message.ends_with("in the built-in game") {
                problem.continued(", which is played unless `--exec` or `--program` names another")
            } else if message == format!("no event is called {PRINTED_EVENT:?}") {
                problem.continued(", since only the programs of `--exec` print")
            } else {
                problem
            }
        })
    }

    /// The command that runs that scenario on `seed`. `program` is the words that start it.
    pub fn run_command(&self, program: &[&str], path: &Path, seed: u64) -> String {
        let (path, seed, children) =
            (terminal::operand(path), seed.to_string(), programs::arguments());
        // A value that was given on several lines means the same on one.
        let set = Vec::from_iter(self.set.iter().map(|text| text.replace(['\n', '\r', '\t'], " ")));
        let settings = set.iter().flat_map(|setting| ["--set", setting]);
        let words = program.iter().copied().chain(["run", &path, "--seed", &seed]).chain(settings);
        terminal::command_line(words.chain(children.iter().map(String::as_str)))
    }
}

/// `draft` with each `PATH=VALUE`, which comes after the flag that gave it. The wider paths go
/// first, so that none wipes out a change within it.
pub fn apply<'a>(
    mut draft: Draft,
    changes: impl Iterator<Item = (&'a str, &'a String)>,
) -> Result<Draft, Problem> {
    let mut changes = Vec::from_iter(changes);
    changes.sort_by_key(|(_, change)| steps(change.split('=').next().unwrap_or(change)).count());
    changes.into_iter().try_for_each(|(flag, change)| draft.set_from(flag, change))?;
    Ok(draft)
}

/// The names in a path, whether they are between dots or brackets.
pub fn steps(path: &str) -> impl Iterator<Item = &str> {
    let names = path.split(['.', '[', ']']).map(|name| name.trim().trim_matches('"'));
    names.filter(|name| !name.is_empty())
}
