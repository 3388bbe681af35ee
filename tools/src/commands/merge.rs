//! `waylay merge`

use std::path::PathBuf;

use serde_json::json;
use waylay::value::plain;

use super::{Held, Shell};
use crate::arguments::expand;
use crate::results::merge;
use crate::terminal::{counted, print_json};

/// Join a sweep's shards into the file that one machine would have written
///
/// It names any shard that is missing, unfinished, repeated or of another sweep, and writes nothing.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  waylay merge shards/*.csv -o raid.csv")]
pub struct Arguments {
    /// The shards, in any order
    #[arg(required = true, value_name = "FILE")]
    shards: Vec<PathBuf>,
    /// The file of rows: CSV, or JSON Lines if its name ends in .jsonl
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    let runs = merge(shell.disk, &expand(&arguments.shards), &arguments.output)?;
    let output = arguments.output.to_string_lossy();
    match shell.json {
        true => print_json(shell.out, &json!({ "runs": runs, "output": output }))?,
        false => writeln!(shell.out, "merged {} into {}", counted(runs, "run"), plain(&output))?,
    }
    Ok(true)
}
