//! Holds the shim to Linux, and the launcher to its promises.
//!
//! This executable is also the program under test: given `--guest` and a name, it runs that one
//! function. Each function in `calls` is run natively and under the shim, and must print the same.
//! Those in `launcher` do what only the shim can be asked for.

#[cfg(supported)]
#[macro_use]
#[expect(unsafe_code)]
mod raw;
#[cfg(supported)]
#[macro_use]
mod guest;
#[cfg(supported)]
mod calls;
#[cfg(supported)]
mod coverage;
#[cfg(supported)]
mod host;
#[cfg(supported)]
mod launcher;

#[cfg(supported)]
fn main() {
    let arguments = Vec::from_iter(std::env::args());
    if arguments.get(1).is_some_and(|first| first == guest::FLAG) {
        let mut guests = calls::all().chain(launcher::guests());
        return guests.find(|it| it.name == arguments[2]).expect("a guest has that name").enter();
    }
    let trials = calls::trials().chain(launcher::trials()).chain([coverage::trial()]);
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.collect()).exit();
}

#[cfg(not(supported))]
fn main() {}
