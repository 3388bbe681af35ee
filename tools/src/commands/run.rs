//! `waylay run`

use std::path::PathBuf;

use serde_json::json;
use waylay::log::{Detail, Header, Story, Writer};
use waylay::value::plain;

use super::{Held, Shell};
use crate::desync;
use crate::disk::cannot_write;
use crate::failure::catch_panic;
use crate::output_kind::OutputKind;
use crate::overrides::Overrides;
use crate::terminal::{print_json, program};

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

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    super::check_scenario(&arguments.scenario)?;
    let scenario = arguments.overrides.load(shell.model, shell.disk, &arguments.scenario)?;
    let seed = arguments.seed.unwrap_or(scenario.settings().seed);
    let mut story =
        Story::new(if arguments.all_metrics { Detail::Everything } else { Detail::Overall });
    // A panic is printed as usual, with its backtrace if one is asked for.
    let ran = match &arguments.log {
        Some(path) => {
            shell.disk.check_output(path, OutputKind::Log)?;
            let mut log = Writer::new(shell.disk.create(path)?);
            let ran = catch_panic(|| scenario.run(seed, &mut (&mut story, &mut log)));
            log.finish().map_err(|error| cannot_write(path, error))?.finish()?;
            ran
        }
        None => catch_panic(|| scenario.run(seed, &mut story)),
    };
    let outcome = match ran {
        Ok(outcome) => outcome,
        Err(message) => return print_panic(&story, &message, shell),
    };
    let (overrides, path) = (&arguments.overrides, &arguments.scenario);
    let rerun = desync::rerun(shell.model, shell.disk, overrides, path, seed, &outcome);
    let reproduce =
        (!outcome.violations.is_empty()).then(|| overrides.run_command(&[&program()], path, seed));
    if shell.json {
        let header = story.header();
        let mut report = json!({ "name": header.name, "seed": seed, "notes": header.notes, "rerun": rerun, "reproduce": reproduce });
        report.as_object_mut().into_iter().for_each(|report| report.extend(outcome.to_json()));
        print_json(shell.out, &report)?;
    } else {
        write!(shell.out, "{story}")?;
        rerun.iter().try_for_each(|rerun| writeln!(shell.out, "{}", plain(rerun)))?;
        reproduce.iter().try_for_each(|command| writeln!(shell.out, "reproduce:  {command}"))?;
    }
    Ok(outcome.passed())
}

/// Prints the story as far as it got.
fn print_panic(story: &Story, message: &str, shell: Shell<'_>) -> Held {
    let Header { name, seed, .. } = story.header();
    if !shell.json {
        writeln!(shell.out, "{story}")?;
    }
    super::report_panic(message, json!({ "name": name, "seed": seed, "passed": false }), shell)
}
