//! `sweep`, `merge`, `report` and `tune`, run as a user would run them.

#[macro_use]
mod harness;

mod failures;
mod reports;
mod resuming;
mod rig;
mod rows;
mod shards;
mod tuning;

fn main() -> std::process::ExitCode {
    harness::main::<waylay::run::GameModel<rig::Rig>>(&[
        failures::TESTS,
        reports::TESTS,
        resuming::TESTS,
        rows::TESTS,
        shards::TESTS,
        tuning::TESTS,
    ])
}
