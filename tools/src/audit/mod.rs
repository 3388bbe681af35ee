//! The determinism audit behind `waylay test --audit`.
//!
//! A scenario is run twice in this process and twice in fresh ones, with a pause between each
//! pair so that even a clock of whole seconds shows. Then its game is saved, restored and stepped
//! again at every tick, and the first tick that does not repeat is tried until it shows its cause.

mod cause;
mod restep;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use tempfile::TempDir;
use waylay::log::{Difference, Writer, compare};

use self::cause::PAUSE;
use crate::disk::cannot_write;
use crate::failure::{PANICKED, catch_panic_quietly};
use crate::model::AnyModel;
use crate::overrides::Overrides;
use crate::{Disk, Error};

/// The most lines of one run that are shown where it differs from another.
const SHOWN: usize = 5;

/// An audit whose first runs have been made. Begin all of them before finishing any, so that
/// they share the pause.
pub struct Audit<'a> {
    model: AnyModel,
    disk: &'a Disk,
    overrides: &'a Overrides,
    scenario: PathBuf,
    logs: TempDir,
    paused_at: Instant,
    /// What cut the first runs short, if anything did.
    panic: Option<String>,
}

impl<'a> Audit<'a> {
    pub fn begin(
        model: AnyModel,
        disk: &'a Disk,
        overrides: &'a Overrides,
        scenario: &Path,
    ) -> Result<Audit<'a>, Error> {
        let logs = TempDir::new().map_err(|error| cannot_write(&std::env::temp_dir(), error))?;
        let audit = Audit {
            model,
            disk,
            overrides,
            scenario: scenario.to_owned(),
            logs,
            paused_at: Instant::now(),
            panic: None,
        };
        let panic = audit.run_both("first")?;
        Ok(Audit { paused_at: Instant::now(), panic, ..audit })
    }

    /// What is not deterministic, a line each.
    pub fn finish(mut self) -> Result<Vec<String>, Error> {
        let panic = match self.panic.take() {
            None => {
                std::thread::sleep(PAUSE.saturating_sub(self.paused_at.elapsed()));
                self.run_both("second")?
            }
            panic => panic,
        };
        if let Some(panic) = panic {
            return Ok(vec![format!("AUDIT   cut short by a {panic}")]);
        }
        let in_process = self.difference(["first-here", "second-here"])?;
        let across = self.difference(["first-here", "first-fresh"])?;
        let fresh = self.difference(["first-fresh", "second-fresh"])?;

        let scenario = self.overrides.load(self.model, self.disk, &self.scenario)?;
        let log = self.disk.open_log(&self.log("first-here"))?;
        let cause = catch_panic_quietly(|| restep::find_cause(&*scenario, log, fresh.is_none()))
            .unwrap_or_else(|panic| vec![format!("stepping a restored state gives a {panic}")]);
        let reruns = [
            ("a second run in this process", in_process),
            ("a run in a fresh process", across.or(fresh)),
        ];
        let reruns = reruns.into_iter().filter_map(|(rerun, difference)| {
            let Difference { time, left, right, .. } = difference?;
            let mut lines = vec![format!("{rerun} differs from {time} on")];
            // The fields of a tick say more than its checksums do.
            if cause.is_empty() {
                for (side, records) in [("one run:", left), ("another:", right)] {
                    let records = records.iter().take(SHOWN);
                    lines.extend(records.map(|record| format!("  {side} {}", record.trim_start())));
                }
            }
            Some(lines)
        });
        let findings = reruns.chain([cause.clone()]).flat_map(|lines| {
            let labels = std::iter::once("AUDIT").chain(std::iter::repeat(""));
            labels.zip(lines).map(|(label, line)| format!("{label:8}{line}"))
        });
        Ok(findings.collect())
    }

    fn log(&self, name: &str) -> PathBuf {
        self.logs.path().join(name)
    }

    /// Logs a run here and one in a fresh process. Returns the panic of either, if there is one.
    fn run_both(&self, round: &str) -> Result<Option<String>, Error> {
        let scenario = self.overrides.load(self.model, self.disk, &self.scenario)?;
        let path = self.log(&format!("{round}-here"));
        let mut log = Writer::new(File::create(&path).map_err(|error| cannot_write(&path, error))?);
        if let Err(panic) = catch_panic_quietly(|| scenario.run(scenario.settings().seed, &mut log))
        {
            return Ok(Some(panic.to_string()));
        }
        log.finish().map_err(|error| cannot_write(&path, error))?;

        let fresh = std::env::current_exe().and_then(|program| {
            let mut command = Command::new(program);
            command.args(["run", "--log"]).arg(self.log(&format!("{round}-fresh")));
            command.args(self.overrides.set.iter().map(|setting| format!("--set={setting}")));
            command.args(crate::programs::arguments());
            command.arg("--").arg(&self.scenario).stdin(Stdio::null()).output()
        });
        let fresh = fresh.map_err(|error| {
            Error::file(&self.scenario, format_args!("cannot start a fresh process: {error}"))
        })?;
        match fresh.status.code() {
            Some(0 | 1) => {
                // The game may have printed anything before this.
                let printed = String::from_utf8_lossy(&fresh.stdout);
                let why = printed.lines().last().and_then(|line| line.strip_prefix(PANICKED));
                Ok(why.map(|why| format!("panic in a fresh process: {why}")))
            }
            _ => Err(Error::file(
                &self.scenario,
                format_args!(
                    "a fresh process could not run it: {}",
                    String::from_utf8_lossy(&fresh.stderr).trim()
                ),
            )),
        }
    }

    fn difference(&self, names: [&str; 2]) -> Result<Option<Difference>, Error> {
        let paths = names.map(|name| self.log(name));
        let logs = [self.disk.open_log(&paths[0])?, self.disk.open_log(&paths[1])?];
        Ok(compare(logs).map_err(|(side, error)| Error::file(&paths[side], error))?.first)
    }
}
