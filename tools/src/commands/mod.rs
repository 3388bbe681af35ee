//! The commands, one to a file.

mod compare;
mod completions;
mod diff;
mod explore;
mod merge;
mod new;
mod replay;
mod report;
mod run;
mod show;
mod sweep;
mod test;
mod trace;
mod tune;
mod view;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use waylay::run::Model;

use crate::{Disk, Error, child, terminal};

/// Test and tune multiplayer netcode without a network.
#[derive(Parser)]
#[command(name = "waylay", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Report as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    programs: child::Options,
}

const AFTER_HELP: &str =
    "Exit status: 0 all held, 1 something did not hold, 2 the input or the usage was wrong.";

#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Test(test::Arguments),
    Show(show::Arguments),
    Replay(replay::Arguments),
    Diff(diff::Arguments),
    View(view::Arguments),
    Trace(trace::Arguments),
    Compare(compare::Arguments),
    Completions(completions::Arguments),
    New(new::Arguments),
    Sweep(sweep::Arguments),
    Merge(merge::Arguments),
    Report(report::Arguments),
    Tune(tune::Arguments),
    Explore(explore::Arguments),
}

/// What every command works with.
pub(crate) struct Shell<'a> {
    pub disk: &'a Disk,
    pub out: &'a mut dyn Write,
    pub json: bool,
}

/// Whether all held, or what was wrong with the input.
pub(crate) type Held = Result<bool, Error>;

/// Runs the command on the process's command line, for the model `M`.
pub fn main<M: Model>() -> ExitCode {
    let Cli { command, json, programs } = Cli::parse();
    if programs.is_empty() {
        execute::<M>(command, json)
    } else {
        execute_with(programs, command, json)
    }
}

/// Not being generic, this is compiled once, and not again with each game.
fn execute_with(programs: child::Options, command: Command, json: bool) -> ExitCode {
    programs.during(|| execute::<child::Children>(command, json))
}

fn execute<M: Model>(command: Command, json: bool) -> ExitCode {
    let mut out = terminal::stdout();
    let shell = Shell { disk: &Disk::default(), out: &mut out, json };
    let held = match command {
        Command::Run(arguments) => run::execute::<M>(arguments, shell),
        Command::Test(arguments) => test::execute::<M>(arguments, shell),
        Command::Show(arguments) => show::execute::<M>(arguments, shell),
        Command::Replay(arguments) => replay::execute::<M>(arguments, shell),
        Command::Diff(arguments) => diff::execute(arguments, shell),
        Command::View(arguments) => view::execute::<M>(arguments, shell),
        Command::Trace(arguments) => trace::execute(arguments, shell),
        Command::Compare(arguments) => compare::execute(arguments, shell),
        Command::Completions(arguments) => completions::execute(arguments, Cli::command(), shell),
        Command::New(arguments) => new::execute(arguments, shell),
        Command::Sweep(arguments) => sweep::execute::<M>(arguments, shell),
        Command::Merge(arguments) => merge::execute(arguments, shell),
        Command::Report(arguments) => report::execute(arguments, shell),
        Command::Tune(arguments) => tune::execute::<M>(arguments, shell),
        Command::Explore(arguments) => explore::execute::<M>(arguments, shell),
    };
    let flushed = out.flush();
    match held.and_then(|held| Ok(flushed.map(|()| held)?)) {
        Ok(held) => ExitCode::from(u8::from(!held)),
        Err(error) => {
            terminal::say(error);
            ExitCode::from(2)
        }
    }
}
