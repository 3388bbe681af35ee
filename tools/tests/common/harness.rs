//! A test program that is also the `waylay` command of a model with planted faults.

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

pub(super) const AS_COMMAND: &str = "WAYLAY_TEST_AS_COMMAND";

/// A test, and its name.
pub type Test = (&'static str, fn());

/// Makes a list, `TESTS`, of the functions named.
#[macro_export]
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[$crate::common::harness::Test] = &[$((stringify!($test), $test)),*];
    };
}

/// Runs the tests or, if a test has started this program, `command`.
pub fn main(command: fn() -> ExitCode, tests: &[&[Test]]) -> ExitCode {
    if std::env::var_os(AS_COMMAND).is_some() {
        return command();
    }
    let trial = |(name, test): Test| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    let trials = tests.concat().into_iter().map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
