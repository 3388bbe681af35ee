//! The commands, one to a file.

mod compare;
mod completions;
mod diff;
mod explore;
mod key;
mod merge;
mod new;
mod play;
mod replay;
mod report;
mod run;
mod shell;
mod show;
mod sweep;
mod test;
mod trace;
mod tune;
mod view;

use std::io::Write;
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use serde_json::json;
use waylay::run::Model;

use self::shell::{Held, Shell, check_file, check_scenario, report_panic};
use crate::failure::catch_panic;
use crate::model::AnyModel;
use crate::{Disk, Error, guard, programs, terminal};

/// Test and tune multiplayer netcode without a network.
#[derive(Parser)]
#[command(name = "waylay", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Report as JSON
    #[arg(long, global = true)]
    json: bool,
}

const AFTER_HELP: &str =
    "Exit status: 0 all held, 1 something did not hold, 2 the input or the usage was wrong.";

#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Test(test::Arguments),
    Play(play::Arguments),
    Key(key::Arguments),
    Show(show::Arguments),
    Replay(replay::Arguments),
    Diff(diff::Arguments),
    View(view::Arguments),
    Trace(trace::Arguments),
    Compare(compare::Arguments),
    Sweep(sweep::Arguments),
    Merge(merge::Arguments),
    Report(report::Arguments),
    Tune(tune::Arguments),
    Explore(explore::Arguments),
    New(new::Arguments),
    Completions(completions::Arguments),
}

/// The commands that take `--exec` and `--program`. `report` needs them only for the commands that it prints.
const WITH_PROGRAMS: [&str; 9] =
    ["run", "test", "play", "replay", "view", "sweep", "report", "tune", "explore"];

fn command_line() -> clap::Command {
    Cli::command().mut_subcommands(|command| match WITH_PROGRAMS.contains(&command.get_name()) {
        true => programs::Options::augment_args(command),
        false => command,
    })
}

impl Command {
    /// If it makes many runs, and so is carried out by [workers](guard): what to add should they be
    /// stopped.
    fn advice_if_stopped(&self) -> Option<&'static str> {
        match self {
            Command::Sweep(sweep) => {
                sweep.makes_runs().then_some("; the same command will go on from here")
            }
            Command::Test(_) | Command::Tune(_) | Command::Explore(_) => Some(""),
            _ => None,
        }
    }
}

/// Runs the command on the process's command line, for the model `M`.
pub fn main<M: Model>() -> ExitCode {
    main_for(AnyModel::of::<M>())
}

fn main_for(model: AnyModel) -> ExitCode {
    let (Cli { command, json }, programs) = parse().unwrap_or_else(|error| error.exit());
    let advice = command.advice_if_stopped();
    let status = match advice {
        Some(advice) if !guard::is_worker() => return exit_status(guard::supervise(advice)).into(),
        _ => exit_status(programs.during(model, |model| execute(model, command, json))),
    };
    if advice.is_some() { guard::worker_status(status) } else { status }.into()
}

fn parse() -> Result<(Cli, programs::Options), clap::Error> {
    let matches = command_line().try_get_matches()?;
    let own = matches.subcommand().filter(|(name, _)| WITH_PROGRAMS.contains(name));
    let programs =
        own.map(|(_, matches)| programs::Options::from_arg_matches(matches)).transpose()?;
    Ok((Cli::from_arg_matches(&matches)?, programs.unwrap_or_default()))
}

fn exit_status(result: Result<u8, Error>) -> u8 {
    result.map_err(terminal::say).unwrap_or(2)
}

fn execute(model: AnyModel, command: Command, json: bool) -> Result<u8, Error> {
    let (mut out, disk) = (terminal::stdout(), &Disk::default());
    programs::files().iter().for_each(|path| disk.protect(path));
    let shell = Shell { model, disk, out: &mut out, json };
    let held = catch_panic(|| match command {
        Command::Run(arguments) => run::execute(arguments, shell),
        Command::Test(arguments) => test::execute(arguments, shell),
        Command::Play(arguments) => play::execute(arguments, shell),
        Command::Key(arguments) => key::execute(arguments, shell),
        Command::Show(arguments) => show::execute(arguments, shell),
        Command::Replay(arguments) => replay::execute(arguments, shell),
        Command::Diff(arguments) => diff::execute(arguments, shell),
        Command::View(arguments) => view::execute(arguments, shell),
        Command::Trace(arguments) => trace::execute(arguments, shell),
        Command::Compare(arguments) => compare::execute(arguments, shell),
        Command::Completions(arguments) => completions::execute(arguments, command_line(), shell),
        Command::New(arguments) => new::execute(arguments, shell),
        Command::Sweep(arguments) => sweep::execute(arguments, shell),
        Command::Merge(arguments) => merge::execute(arguments, shell),
        Command::Report(arguments) => report::execute(arguments, shell),
        Command::Tune(arguments) => tune::execute(arguments, shell),
        Command::Explore(arguments) => explore::execute(arguments, shell),
    });
    let held = held.unwrap_or_else(|message| {
        report_panic(
            &message,
            json!({ "passed": false }),
            Shell { model, disk, out: &mut out, json },
        )
    });
    let flushed = out.flush();
    let held = held?;
    Ok(flushed.map(|()| u8::from(!held))?)
}
