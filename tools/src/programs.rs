//! The two doors for programs, `--program` and `--exec`, as the commands see them.
//!
//! A model is loaded from a scenario alone, and no scenario or log may name a program. So each door
//! keeps what the command line says, for as long as the command runs.

use std::path::PathBuf;

use waylay::run::Model;

use crate::model::AnyModel;
use crate::{Error, child, exec};

#[derive(clap::Args, Default)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    exec: exec::Options,
    #[command(flatten)]
    child: child::Options,
}

impl Options {
    /// Does `job` on the model of these programs, or on `usual` if there are none, and then ends
    /// their processes.
    pub fn during<T>(
        self,
        usual: AnyModel,
        job: impl FnOnce(AnyModel) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if !self.exec.is_empty() {
            self.exec.during(|| job(AnyModel::of::<exec::Programs>()))?
        } else if !self.child.is_empty() {
            self.child.during(|| job(AnyModel::of::<child::Children>()))
        } else {
            job(usual)
        }
    }
}

/// The arguments that give another command the same programs.
pub fn arguments() -> Vec<String> {
    [child::arguments(), exec::arguments()].concat()
}

/// The files that the programs' commands name, such as a script.
pub fn files() -> Vec<PathBuf> {
    [child::files(), exec::files()].concat()
}

/// The flag that selects the model of this name, if one does.
pub fn flag_of(model: &str) -> Option<&'static str> {
    match model {
        child::Children::NAME => Some("--program"),
        exec::Programs::NAME => Some("--exec"),
        _ => None,
    }
}
