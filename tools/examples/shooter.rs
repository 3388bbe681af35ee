//! The reference shooter, with every `waylay` command. `waylay new --client-server` writes the same.

#[path = "../templates/shooter/src/lib.rs"]
mod game;

fn main() -> std::process::ExitCode {
    waylay_cli::main::<game::Shooter>()
}
