//! `--exec`, run as a user would run it. This program is also the game: see [`guest`].

#[macro_use]
#[path = "../common/mod.rs"]
mod common;
mod cleanup;
mod game;
mod guest;
mod launching;
mod logs;
mod lookahead;
mod many_runs;
mod network;
mod output;
mod reports;
mod script;
mod snapshots;

use std::process::ExitCode;

fn main() -> ExitCode {
    if std::env::args().next().is_some_and(|name| name.ends_with("/guest")) {
        return guest::main();
    }
    let supported = [
        network::TESTS,
        script::TESTS,
        output::TESTS,
        reports::TESTS,
        launching::TESTS,
        snapshots::TESTS,
        logs::TESTS,
        many_runs::TESTS,
        cleanup::TESTS,
        lookahead::TESTS,
    ];
    let is_supported = cfg!(all(target_os = "linux", target_arch = "x86_64"));
    common::harness::main(guest::main, if is_supported { &supported } else { &[TESTS] })
}

tests![another_platform_refuses_and_names_the_door_that_works];

fn another_platform_refuses_and_names_the_door_that_works() {
    let ran = common::Project::new().waylay("run scenarios/duel.ron --exec game");

    ran.expect(2, "it needs x86-64 Linux").says("--program");
}
