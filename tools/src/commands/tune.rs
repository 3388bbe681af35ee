//! `waylay tune`

use std::ops::Range;
use std::path::PathBuf;

use waylay::value::Problem;

use super::{Held, Shell};
use crate::arguments::seeds;
use crate::export::export;
use crate::output_kind::OutputKind;
use crate::simulator::Simulator;
use crate::study::{Study, StudyArguments};
use crate::terminal::print_json;
use crate::tune::{GoalArguments, Tuner};
use crate::{guard, view};

/// Search ranges of settings for the best, within limits on other metrics
///
/// Each setting is tried on the same seeds, 0..8 unless --seeds says otherwise. The winner is then
/// confirmed on fresh ones. A range needs no step here.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  waylay tune runner.ron --vary game.avatars.hero.send.rate=2..=60 --vary game.avatars.hero.smoothing.delay=0ms..=300ms \\\n    --minimize motion.error_rms --at-most net.bytes_per_s.avatars=600 --at-most motion.visual_delay_ms=120"
)]
pub struct Arguments {
    #[command(flatten)]
    study: StudyArguments,
    #[command(flatten)]
    goal: GoalArguments,
    /// How many settings to try [default: a tenth of the grid, from 24 to 240]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    trials: Option<u16>,
    /// The fresh seeds [default: twice as many as --seeds, following them]
    #[arg(long, value_name = "A..B", value_parser = seeds)]
    confirm: Option<Range<u64>>,
    /// The seed of the search's own choices
    #[arg(long, value_name = "N", default_value = "0")]
    search_seed: u64,
    /// Write the scenario with the winner's settings here
    #[arg(short, long, value_name = "FILE.ron")]
    output: Option<PathBuf>,
    /// Write a page with every trial, and the Pareto front
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    guard: guard::Options,
}

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    let sim = Simulator::start(shell.model, shell.disk, &arguments.guard)?;
    super::check_file(&arguments.study.scenario)?;
    let study = Study::read(&arguments.study, &sim.files)?;
    let mut tuner = Tuner::new(&study, &arguments.goal, arguments.confirm, &sim)?;
    if let Some(path) = &arguments.output {
        shell.disk.check_output(path, OutputKind::Tuned)?;
        if tuner.seeks_a_front() {
            return Err(Problem::new("a Pareto front has no one winner to write")
                .hint("leave out -o, or turn all but one objective into limits")
                .into());
        }
    }
    arguments.html.iter().try_for_each(|path| shell.disk.check_output(path, OutputKind::Page))?;
    let tuned = tuner.run(arguments.trials.map(usize::from), arguments.search_seed);
    sim.notes.say();
    match shell.json {
        true => print_json(shell.out, &tuned)?,
        false => tuned.print(shell.out)?,
    }
    if let Some(path) = &arguments.html {
        view::report::of_search(&tuned).write(path, shell.disk)?;
    }
    if let Some((path, best)) = arguments.output.zip(tuned.best).filter(|_| tuned.passed) {
        let comment = format!("{} {}.", OutputKind::TUNED, tuned.goal);
        export(&tuner.draft_of(&best)?, &sim, &[comment], shell.disk, &path)?;
    }
    Ok(tuned.passed)
}
