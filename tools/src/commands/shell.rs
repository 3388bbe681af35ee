//! What the commands share: where they print, and the checks on the file that they are given.

use std::io::Write;
use std::path::Path;

use waylay::value::{DataFile, plain};

use crate::failure::PANICKED;
use crate::model::AnyModel;
use crate::{Disk, Error, study, terminal};

/// What every command works with.
pub struct Shell<'a> {
    pub model: AnyModel,
    pub disk: &'a Disk,
    pub out: &'a mut dyn Write,
    pub json: bool,
}

/// Whether all held, or what was wrong with the input.
pub type Held = Result<bool, Error>;

/// Ends a command whose model has panicked. `report` is what its JSON says besides.
pub fn report_panic(message: &str, mut report: serde_json::Value, shell: Shell<'_>) -> Held {
    report["panic"] = message.into();
    match shell.json {
        true => terminal::print_json(shell.out, &report)?,
        false => writeln!(shell.out, "{PANICKED}{}", plain(message))?,
    }
    Ok(false)
}

/// Refuses a folder in place of a scenario, and says which command it is for.
pub fn check_file(path: &Path) -> Result<(), Error> {
    if path.is_dir() {
        Err(Error::file(
            path,
            "this is a folder: name a scenario in it, or run them all with `test`",
        ))
    } else {
        Ok(())
    }
}

/// The same, for a command that takes no experiment either.
pub fn check_scenario(path: &Path) -> Result<(), Error> {
    check_file(path)?;
    // A pipe can be read only once.
    let read = path.is_file().then(|| DataFile::read(&Disk::default(), path).ok()).flatten();
    match read.is_some_and(|file| study::is_experiment(&file)) {
        true => Err(Error::file(
            path,
            "this is an experiment, for `sweep` or `tune`, and not a scenario",
        )),
        false => Ok(()),
    }
}
