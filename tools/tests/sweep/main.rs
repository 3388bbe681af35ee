//! `sweep`, `merge`, `report` and `tune`, run as a user would run them.

#[macro_use]
#[path = "../common/mod.rs"]
mod common;

mod failures;
mod gate;
mod guarding;
mod reports;
mod resaved;
mod resuming;
mod rig;
mod rows;
mod shards;
mod slurm;
mod stored;
mod tuning;

fn main() -> std::process::ExitCode {
    common::harness::main(
        waylay_cli::main::<waylay::run::GameModel<rig::Rig>>,
        &[
            failures::TESTS,
            gate::TESTS,
            guarding::TESTS,
            reports::TESTS,
            resaved::TESTS,
            resuming::TESTS,
            rows::TESTS,
            shards::TESTS,
            slurm::TESTS,
            stored::TESTS,
            tuning::TESTS,
        ],
    )
}
