//! The `renet` crate, client and server, under Waylay's faults and with every command.
//!
//! ```text
//! cargo run --example renet -- run tools/examples/renet/scenarios/bad_day.ron
//! ```

mod chat;

fn main() -> std::process::ExitCode {
    waylay_cli::main::<chat::Chat>()
}
