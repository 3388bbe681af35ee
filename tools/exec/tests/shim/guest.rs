//! What the functions that run as programs have in common.

use std::ffi::CString;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};

use libc::*;

use crate::raw::{self, Word};

pub const FLAG: &str = "--guest";

/// An address at which nothing is mapped.
pub const NOWHERE: usize = 8;

/// A descriptor that is not open.
pub const CLOSED: i32 = 900;

pub const MILLISECOND: i64 = 1_000_000;

/// A `timespec` that is soon over, and one that no test waits out.
pub const BRIEF: [i64; 2] = [0, 2 * MILLISECOND];
pub const LONG: [i64; 2] = [1000, 0];

pub struct Guest {
    pub name: String,
    pub function: fn(),
}

impl Guest {
    pub fn enter(&self) {
        // So it numbers its descriptors alike, whatever the test's runner has left open.
        raw::call_unnoted(SYS_close_range, &[3, u32::MAX as usize]);
        (self.function)();
    }
}

/// Lists functions of this module as guests.
macro_rules! guests {
    ($($function:ident),* $(,)?) => {
        pub fn guests() -> Vec<$crate::guest::Guest> {
            vec![$($crate::guest::Guest { name: name_of!($function), function: $function }),*]
        }
    };
}

/// A function's path, without the crate.
macro_rules! name_of {
    ($function:ident) => {
        format!("{}::{}", module_path!().split_once("::").unwrap().1, stringify!($function))
    };
}

/// Adds values to the transcript.
macro_rules! see {
    ($($value:expr),+ $(,)?) => {
        $(println!("{}:{}: {} = {:?}", file!(), line!(), stringify!($value), $value);)+
    };
}

/// Makes a call, and adds its result to the transcript.
macro_rules! show {
    ($($call:tt)*) => {
        println!("{}:{}: {} = {}", file!(), line!(), stringify!($($call)*), sys!($($call)*))
    };
}

/// Makes a call that has to succeed, and gives its result.
macro_rules! must {
    ($($call:tt)*) => {{
        let result = sys!($($call)*);
        assert!(result >= 0, "{} gave {result}", stringify!($($call)*));
        result
    }};
}

pub fn now(clock: clockid_t) -> i64 {
    let mut time = [0i64; 2];
    must!(SYS_clock_gettime, clock, &mut time);
    time[0] * 1000 * MILLISECOND + time[1]
}

/// What the clock will read after [`BRIEF`].
pub fn soon(clock: clockid_t) -> [i64; 2] {
    let time = now(clock) + BRIEF[1];
    [time / (1000 * MILLISECOND), time % (1000 * MILLISECOND)]
}

/// Does something that has to take [`BRIEF`] at least.
#[track_caller]
pub fn waits(action: impl FnOnce()) {
    let start = now(CLOCK_MONOTONIC);
    action();
    assert!(now(CLOCK_MONOTONIC) - start >= BRIEF[1], "it returned early");
}

pub fn nap() {
    sys!(SYS_nanosleep, &BRIEF, 0);
}

pub fn new_pipe(flags: c_int) -> [i64; 2] {
    let mut ends = [0i32; 2];
    must!(SYS_pipe2, &mut ends, flags);
    ends.map(i64::from)
}

pub fn put(descriptor: i64, text: &str) -> i64 {
    sys!(SYS_write, descriptor, text, text.len())
}

/// What a call has read into a buffer of this size, or its error.
pub fn filled(size: usize, read: impl FnOnce(&mut [u8]) -> i64) -> Result<String, i64> {
    let mut bytes = vec![0; size];
    let result = read(&mut bytes);
    let length = usize::try_from(result).map_err(|_| result)?;
    Ok(bytes[..length.min(size)].escape_ascii().to_string())
}

pub fn take(descriptor: i64, size: usize) -> Result<String, i64> {
    filled(size, |bytes| sys!(SYS_read, descriptor, bytes, size))
}

/// A `pollfd`.
pub fn watch(descriptor: i64, events: c_short) -> [i32; 2] {
    [descriptor as i32, events.into()]
}

/// The events that a descriptor has now.
pub fn events(descriptor: i64) -> i32 {
    let mut entry = watch(descriptor, POLLIN | POLLOUT | POLLRDHUP);
    must!(SYS_poll, &mut entry, 1, 0);
    entry[1] >> 16
}

/// Waits until a descriptor has something to read, or an error.
pub fn await_input(descriptor: i64) {
    assert_eq!(sys!(SYS_poll, &mut watch(descriptor, POLLIN), 1, 600_000), 1);
}

/// Runs `function` in a child process, which then exits with 0. Gives its id.
pub fn in_child(function: impl FnOnce()) -> i64 {
    let child = must!(SYS_fork);
    if child == 0 {
        function();
        sys!(SYS_exit_group, 0);
    }
    child
}

/// How a child ends, as `wait` gives it. Whether it left a core is up to the machine.
pub fn status_of(child: i64) -> i32 {
    let mut status = 0;
    assert_eq!(sys!(SYS_wait4, child, &mut status, 0, 0), child);
    status & !0x80
}

/// Returns only if it fails.
pub fn exec(path: &str, arguments: &[&str], environment: &[&str]) -> i64 {
    let owned = |texts: &[&str]| Vec::from_iter(texts.iter().map(|&it| CString::new(it).unwrap()));
    let texts = [&[path], arguments, environment].map(owned);
    let [path, arguments, environment] = texts
        .each_ref()
        .map(|list| Vec::from_iter(list.iter().map(|it| it.as_c_str().word()).chain([0])));
    sys!(SYS_execve, path[0], &*arguments, &*environment)
}

pub fn set_of(signals: &[c_int]) -> u64 {
    signals.iter().fold(0, |set, signal| set | 1 << (signal - 1))
}

pub fn mask(how: c_int, signals: &[c_int]) {
    must!(SYS_rt_sigprocmask, how, &set_of(signals), 0, 8);
}

pub fn to_self(signal: c_int) {
    must!(SYS_kill, sys!(SYS_getpid), signal);
}

/// It takes the signal, its `siginfo_t` and its `ucontext_t`.
pub type Handler = extern "C" fn(c_int, &[i32; 32], &mut [usize; 38]);

pub fn handle(signal: c_int, handler: Handler, flags: c_int, blocked: &[c_int]) {
    const SA_RESTORER: c_int = 0x400_0000;
    let flags = (flags | SA_SIGINFO | SA_RESTORER) as u32 as usize;
    let restorer = raw::return_from_handler as *const () as usize;
    let action = [handler as usize, flags, restorer, set_of(blocked) as usize];
    must!(SYS_rt_sigaction, signal, &action, 0, 8);
    raw::note(SYS_rt_sigreturn);
}

static LOG: [AtomicI32; 64] = [const { AtomicI32::new(0) }; 64];
static LOGGED: AtomicUsize = AtomicUsize::new(0);

/// Keeps numbers for [`logged`], as a handler can.
pub fn log(numbers: &[i32]) {
    for &number in numbers {
        LOG[LOGGED.fetch_add(1, SeqCst) % LOG.len()].store(number, SeqCst);
    }
}

pub fn logged() -> Vec<i32> {
    LOG.iter().take(LOGGED.swap(0, SeqCst)).map(|number| number.load(SeqCst)).collect()
}

/// Has a signal's number and code logged.
pub fn catch(signal: c_int, flags: c_int) {
    extern "C" fn handler(signal: c_int, info: &[i32; 32], _: &mut [usize; 38]) {
        log(&[signal, info[2]]);
    }
    handle(signal, handler, flags, &[]);
}

/// Does something while `SIGALRM` comes again and again, so that one comes while it waits.
pub fn under_alarms<T>(action: impl FnOnce() -> T) -> T {
    must!(SYS_setitimer, ITIMER_REAL, &[0i64, 2000, 0, 2000], 0);
    let result = action();
    must!(SYS_setitimer, ITIMER_REAL, &[0i64; 4], 0);
    result
}
