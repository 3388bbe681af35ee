//! `waylay run`

use std::path::PathBuf;

use serde_json::Map;
use waylay::log::{Detail, Story, Writer};
use waylay::run::Model;

use super::{Held, Shell};
use crate::arguments::Overrides;
use crate::disk::cannot_write;
use crate::terminal::print_json;

/// Run a scenario once: its story, its metrics and its verdict
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  waylay run scenarios/coop_raid.ron --set network.latency=80ms --log raid.waylog"
)]
pub struct Arguments {
    /// The scenario's file
    scenario: PathBuf,
    /// Run on this seed [default: the scenario's own]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    overrides: Overrides,
    /// Write the replay log here
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Print the metrics of each peer and entity too
    #[arg(long)]
    all_metrics: bool,
}

pub fn execute<M: Model>(arguments: Arguments, shell: Shell<'_>) -> Held {
    let scenario = arguments.overrides.load::<M>(shell.disk, &arguments.scenario)?;
    let seed = arguments.seed.unwrap_or(scenario.settings.seed);
    let mut story =
        Story::new(if arguments.all_metrics { Detail::Everything } else { Detail::Overall });
    let outcome = match &arguments.log {
        Some(path) => {
            let mut log = Writer::new(shell.disk.create(path)?);
            let outcome = scenario.run(seed, &mut (&mut story, &mut log));
            log.finish().map_err(|error| cannot_write(path, error))?.finish()?;
            outcome
        }
        None => scenario.run(seed, &mut story),
    };
    if shell.json {
        let header = story.header();
        let opening = [
            ("name", header.name.clone().into()),
            ("seed", seed.into()),
            ("notes", header.notes.clone().into()),
        ];
        let opening = opening.map(|(key, value)| (key.to_owned(), value));
        print_json(shell.out, &Map::from_iter(opening.into_iter().chain(outcome.to_json())))?;
    } else {
        write!(shell.out, "{story}")?;
    }
    Ok(outcome.passed())
}
