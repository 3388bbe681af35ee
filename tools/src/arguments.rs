//! Arguments that several commands share.

use std::ops::Range;
use std::path::Path;

use waylay::kernel::Time;
use waylay::net::{Format, RecordingOptions, Unit};
use waylay::run::{Model, Scenario};
use waylay::scenario::Draft;
use waylay::value::{Kind, Problem, Value};

use crate::Disk;

/// Changes to a scenario.
#[derive(clap::Args, Clone, Default)]
pub struct Overrides {
    /// Change a setting, such as network.latency=80ms. A file named here is relative to the
    /// working folder
    #[arg(long, value_name = "PATH=VALUE")]
    pub set: Vec<String>,
}

impl Overrides {
    /// The scenario at `path` with these changes, not yet judged.
    pub fn draft(&self, disk: &Disk, path: &Path) -> Result<Draft, Problem> {
        let mut draft = Draft::read(disk, path)?;
        self.set.iter().try_for_each(|setting| draft.set(setting))?;
        Ok(draft)
    }

    /// The scenario at `path` with these changes.
    pub fn load<M: Model>(&self, disk: &Disk, path: &Path) -> Result<Scenario<M>, Problem> {
        Scenario::load(&self.draft(disk, path)?, disk)
    }

    /// The command that runs that scenario on `seed`. `program` is the words that start it.
    pub fn run_command(&self, program: &[&str], path: &Path, seed: u64) -> String {
        let (path, seed) = (path.to_string_lossy(), seed.to_string());
        let path = if path.starts_with('-') { format!("./{path}").into() } else { path };
        let settings = self.set.iter().flat_map(|setting| ["--set", setting]);
        let children = crate::child::arguments();
        let words = program.iter().copied().chain(["run", &path, "--seed", &seed]).chain(settings);
        crate::terminal::command_line(words.chain(children.iter().map(String::as_str)))
    }
}

/// Reads `A..B`, which leaves out B.
pub fn seeds(text: &str) -> Result<Range<u64>, String> {
    let bounds = text
        .split_once("..")
        .and_then(|(first, end)| Some(first.trim().parse().ok()?..end.trim().parse().ok()?));
    match bounds {
        Some(seeds) if seeds.is_empty() => Err(format!(
            "it holds no seed: A..B leaves out B, so one seed is {}..{}",
            seeds.start,
            u128::from(seeds.start) + 1
        )),
        Some(seeds) => Ok(seeds),
        None => Err("write A..B, which leaves out B: 0..100 is a hundred seeds".to_owned()),
    }
}

/// Reads a word as a scenario would: `windows-ping`, `ms`, `20ms`.
pub fn word<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    Value::from(Kind::Text(text.to_owned())).read().map_err(|problem| problem.to_line())
}

/// How to read a network recording, where the file does not say.
#[derive(clap::Args, Clone)]
pub struct TraceOptions {
    /// The kind of recording: ping, windows-ping, irtt, table or mahimahi [default: by its contents]
    #[arg(long, value_parser = word::<Format>)]
    format: Option<Format>,
    /// A table's column of delays, by name or by number from 1
    #[arg(long)]
    column: Option<String>,
    /// The unit of a table's delays: s, ms, us or ns [default: by its header, or else ms]
    #[arg(long, value_parser = word::<Unit>)]
    unit: Option<Unit>,
    /// A table's delays are one way, not round trip
    #[arg(long)]
    one_way: bool,
    /// The time between samples, where the file has no times [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = word::<Time>)]
    interval: Option<Time>,
}

impl From<TraceOptions> for RecordingOptions {
    fn from(
        TraceOptions { format, column, unit, one_way, interval }: TraceOptions,
    ) -> RecordingOptions {
        RecordingOptions {
            format,
            column,
            unit,
            one_way: one_way.then_some(true),
            interval,
            start: None,
            literal: None,
        }
    }
}
