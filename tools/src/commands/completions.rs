//! `waylay completions`

use std::path::Path;

use super::{Held, Shell};
use crate::terminal::program;

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  waylay completions bash > ~/.local/share/bash-completion/completions/waylay"
)]
pub struct Arguments {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn execute(arguments: Arguments, mut command: clap::Command, shell: Shell<'_>) -> Held {
    let program = program();
    let name = Path::new(&program).file_stem().unwrap_or_default().to_string_lossy();
    // The generator panics if it cannot write, and memory can always be written.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, name, &mut script);
    shell.out.write_all(&script)?;
    Ok(true)
}
