//! The shim: a small kernel in user space, under which a Linux program runs on virtual time.
//!
//! Waylay starts the shim, and the shim loads the program into its own process. Syscall user
//! dispatch brings every system call here. Clocks, sockets, threads, signals and entropy are
//! simulated; files and memory are passed on to Linux; anything else is refused.
//!
//! The program's threads take turns on the one real thread. A call that must wait gives up with
//! [`Stop::Block`](abi::Stop::Block) and is made again when its thread wakes, so the shim needs one
//! stack and no locks.
//!
//! | Module | Job |
//! | --- | --- |
//! | `raw` | Registers, the program's memory, real system calls, shared memory. With `entry`, it holds all of the `unsafe` |
//! | `state` | Threads, descriptors, sockets, timers and the address space, as plain data |
//! | `kernel` | All of that state, for one process |
//! | `calls` | A file for each family of system calls |
//! | `scheduler` | Which thread runs, and when time passes |
//! | `entry` | The ways in |
//!
//! It has no libc and no other dependency, since `build.rs` compiles it with `rustc` alone.

#![no_std]
#![no_main]
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

extern crate alloc;

mod abi;
mod calls;
#[expect(unsafe_code)]
mod entry;
mod kernel;
#[path = "../src/protocol.rs"]
mod protocol;
#[expect(unsafe_code)]
mod raw;
mod scheduler;
mod state;

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    raw::shared::fatal(format_args!("met a fault in Waylay's shim: {info}"))
}
