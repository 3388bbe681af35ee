//! The `waylay` command, for the built-in game.

fn main() -> std::process::ExitCode {
    waylay_cli::main::<waylay::coop::Coop>()
}
