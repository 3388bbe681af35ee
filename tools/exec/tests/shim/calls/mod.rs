//! Programs that print the same under the shim as on Linux, a file for each family of calls.
//!
//! A case shows nothing that Linux leaves to chance or to the machine, such as a port or a time.
//! What it knows of those, it asserts. No result may depend on how fast the machine is.

mod descriptors;
mod epoll;
mod files;
mod futexes;
mod ipv6;
mod memory;
mod options;
mod pipes;
mod poll;
mod processes;
mod signals;
pub mod sockets;
mod system;
mod time;
mod udp;

use std::net::UdpSocket;

use libtest_mimic::Trial;

use crate::guest::Guest;
use crate::host::{Run, assert_same_lines, guest, natively};

pub fn all() -> impl Iterator<Item = Guest> {
    let families = [
        descriptors::guests,
        epoll::guests,
        files::guests,
        futexes::guests,
        ipv6::guests,
        memory::guests,
        options::guests,
        pipes::guests,
        poll::guests,
        processes::guests,
        signals::guests,
        system::guests,
        time::guests,
        udp::guests,
    ];
    families.into_iter().flat_map(|guests| guests())
}

fn has_ipv6() -> bool {
    match UdpSocket::bind("[::1]:0").map_err(|error| error.raw_os_error()) {
        Ok(_) => true,
        Err(Some(libc::EADDRNOTAVAIL | libc::EAFNOSUPPORT)) => false,
        Err(other) => panic!("binding to ::1 gives error {other:?}"),
    }
}

/// Those that need IPv6 are listed as ignored on a machine that has none.
pub fn trials() -> impl Iterator<Item = Trial> {
    let has_ipv6 = has_ipv6();
    all().map(move |Guest { name, .. }| {
        let (command, is_ignored) = (guest(&name), name.contains("::ipv6::") && !has_ipv6);
        let test = move || {
            compare(&command);
            Ok(())
        };
        Trial::test(name, test).with_ignored_flag(is_ignored)
    })
}

/// It also has to do the same, at the same times, however its turns are cut.
pub fn compare(command: &[String]) {
    let (native, whole) = (natively(command), Run::of(command, 1));
    assert!(!native.is_empty(), "the case shows nothing");
    assert_same_lines([("Linux", &native), ("the shim", &whole.output())]);
    let in_steps = Run::start(command, 1).finish_in_steps();
    assert_same_lines([("one turn", &whole.history()), ("in steps", &in_steps.history())]);
}
