//! What the launcher promises, where Linux is no guide.

/// Lists functions of this module as tests.
macro_rules! tests {
    ($($function:ident),* $(,)?) => {
        pub fn tests() -> Vec<(String, fn())> {
            vec![$((name_of!($function), $function)),*]
        }
    };
}

mod entropy;
mod network;
mod programs;
pub mod refusals;
mod turns;

use libtest_mimic::Trial;

use crate::guest::Guest;

pub fn guests() -> impl Iterator<Item = Guest> {
    let files =
        [entropy::guests, network::guests, programs::guests, refusals::guests, turns::guests];
    files.into_iter().flat_map(|guests| guests())
}

pub fn trials() -> impl Iterator<Item = Trial> {
    let files = [entropy::tests, network::tests, programs::tests, refusals::tests, turns::tests];
    files.into_iter().flat_map(|tests| tests()).map(|(name, test)| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    })
}
