//! `waylay key`

use serde_json::json;
use waylay::value::Problem;
use waylay_play::Key;

use super::{Held, Shell};
use crate::terminal::print_json;

/// Print a new random key, for the players of one match to share
#[derive(clap::Args)]
#[command(after_help = "Example:\n  waylay key > match.key")]
pub struct Arguments {}

pub fn execute(Arguments {}: Arguments, shell: Shell<'_>) -> Held {
    let key = Key::random().map_err(|error| Problem::new(format!("no random numbers: {error}")))?;
    match shell.json {
        true => print_json(shell.out, &json!({ "key": key.to_hex() }))?,
        false => writeln!(shell.out, "{}", key.to_hex())?,
    }
    Ok(true)
}
