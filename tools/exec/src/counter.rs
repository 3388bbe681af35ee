//! Trapping `rdtsc` on Waylay's own thread too, while it takes turns with programs.
//!
//! The shim has Linux trap that instruction. Switching between a thread that traps it and one that
//! does not rewrites a control register, which on a virtual machine costs more than all the rest of
//! a turn. So Waylay's thread traps it as well. Should that thread read a clock after all, a
//! handler lifts the trap and lets it try again. This is only ever a matter of speed.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use rustix::process::TimeStampCounterReadability::{RaiseSIGSEGV, Readable};
use rustix::process::set_time_stamp_counter_readability;

thread_local! {
    static IS_TRAPPED: Cell<bool> = const { Cell::new(false) };
}

/// What was done about `SIGSEGV` before, which is how Rust reports an overflow of the stack.
static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

pub fn trap() {
    if !IS_TRAPPED.replace(true) {
        PREVIOUS.get_or_init(install_handler);
        let _ = set_time_stamp_counter_readability(RaiseSIGSEGV);
    }
}

/// A new thread or process would inherit the trap, so this comes before any but the shim.
pub fn release() {
    if IS_TRAPPED.replace(false) {
        let _ = set_time_stamp_counter_readability(Readable);
    }
}

fn install_handler() -> libc::sigaction {
    // SAFETY: zeros are a value of this C struct, and the handler has the form that the flags say.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, _) = std::mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGSEGV, &action, &mut previous);
        previous
    }
}

/// The instruction is tried again. If it faults with no trap to blame, it meets the old handler.
extern "C" fn on_fault(_: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
    if IS_TRAPPED.get() {
        release();
    } else if let Some(previous) = PREVIOUS.get() {
        // SAFETY: this puts back an action that Linux gave.
        unsafe { libc::sigaction(libc::SIGSEGV, previous, std::ptr::null_mut()) };
    }
}
