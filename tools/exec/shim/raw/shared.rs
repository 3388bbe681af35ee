//! The shim's side of the memory that it shares with Waylay and the peer's other processes.

use core::fmt;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicI32, AtomicUsize};

use super::SHARED;
use super::sys::{self, sys};
use crate::abi::*;
use crate::protocol::*;

/// This process's slot, and its real id.
static SLOT: AtomicUsize = AtomicUsize::new(FIRST);
static PROCESS: AtomicI32 = AtomicI32::new(0);

/// Maps the memory, which Waylay has given as standard output. Nothing else here works before.
pub fn attach() {
    let (protection, flags) = (PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE);
    if sys!(nr::MMAP, SHARED, SHARED_SIZE, protection, flags, 1).is_err() {
        sys::exit();
    }
}

pub fn header() -> &'static Header {
    // SAFETY: `attach` has mapped it for good, and all of its fields are atomic.
    unsafe { &*(SHARED as *const Header) }
}

pub fn slot() -> usize {
    SLOT.load(Relaxed)
}

/// Takes `slot` as that of a new process, and waits for its first turn. It ends with `parent`.
pub fn join(slot: usize, parent: i32) {
    const SET_PARENT_DEATH_SIGNAL: usize = 1;
    let _ = sys!(nr::PRCTL, SET_PARENT_DEATH_SIGNAL, SIGKILL);
    if sys!(nr::GETPPID) != Ok(parent as usize) {
        sys::exit();
    }
    SLOT.store(slot, Relaxed);
    PROCESS.store(sys!(nr::GETPID).unwrap_or(0) as i32, Relaxed);
    await_turn();
}

pub fn real_id() -> i32 {
    PROCESS.load(Relaxed)
}

/// Lets the process in `slot` run.
pub fn ring(slot: usize) {
    let bell = &header().slots[slot].bell;
    bell.store(1, Release);
    let _ = sys!(nr::FUTEX, bell, 1, 1);
}

pub fn await_turn() {
    let bell = &header().slots[slot()].bell;
    while bell.swap(0, Acquire) == 0 {
        let _ = sys!(nr::FUTEX, bell, 0, 0);
    }
}

/// Lets Waylay run, and says why.
pub fn ring_waylay(pause: u32) {
    header().pause.store(pause, Relaxed);
    header().paused_slot.store(slot(), Relaxed);
    header().paused_process.store(real_id(), Relaxed);
    ring(WAYLAY);
}

/// Adds a record to the outbox. It must be smaller than that.
pub fn emit(kind: u8, parts: &[&[u8]]) {
    let length = parts.iter().map(|part| part.len()).sum();
    let filled = &header().outbox_length;
    if filled.load(Relaxed) + Head::SIZE + length > OUTBOX_SIZE {
        ring_waylay(pause::FULL);
        await_turn();
    }
    let head = Head { time: header().now.load(Relaxed), kind, length }.encode();
    // SAFETY: the outbox is mapped, and no other process runs while this reference lasts.
    let outbox = unsafe { &mut *((SHARED + OUTBOX_AT) as *mut [u8; OUTBOX_SIZE]) };
    let mut at = filled.load(Relaxed);
    for part in [&head[..]].iter().chain(parts) {
        outbox[at..at + part.len()].copy_from_slice(part);
        at += part.len();
    }
    filled.store(at, Relaxed);
}

/// Tells of something that the program asked for in vain, as a [`kind`] of record.
pub fn tell(kind: u8, what: impl fmt::Display) {
    emit(kind, &[alloc::format!("{what}").as_bytes()]);
}

/// Ends the run. `what` goes on from "the program".
pub fn fatal(what: impl fmt::Display) -> ! {
    tell(kind::FATAL, what);
    ring_waylay(pause::ENDED);
    sys::exit()
}

/// Shows `look` the first record of the inbox, if there is one. It must not emit.
fn peek<T>(look: impl FnOnce(Head, &[u8]) -> T) -> Option<T> {
    // SAFETY: the inbox is mapped, and no other process runs while this reference lasts.
    let inbox = unsafe { &*((SHARED + INBOX_AT) as *const [u8; INBOX_SIZE]) };
    let (taken, length) = (header().inbox_taken.load(Relaxed), header().inbox_length.load(Relaxed));
    let (head, rest) = inbox.get(taken..length)?.split_first_chunk()?;
    let head = Head::decode(*head);
    Some(look(head, &rest[..head.length]))
}

/// The time of the first record of the inbox.
pub fn next_arrival() -> i64 {
    peek(|head, _| head.time).unwrap_or(NO_TIME)
}

/// Takes the first record of the inbox, if it is due.
pub fn take_arrival<T>(read: impl FnOnce(i64, &[u8]) -> T) -> Option<T> {
    peek(|head, bytes| {
        (head.time <= header().now.load(Relaxed)).then(|| {
            header().inbox_taken.fetch_add(Head::SIZE + head.length, Relaxed);
            read(head.time, bytes)
        })
    })?
}

/// What a random number is for. Each purpose has a stream of its own, so that what one library
/// draws, which varies between systems, seldom shifts what the game does.
#[derive(Clone, Copy)]
pub enum Purpose {
    Addresses,
    Auxiliary,
    Ports,
    Instruction,
    /// A request for this many bytes, and whether it may block.
    Request(usize, bool),
}

/// The next of the peer's random numbers, by SplitMix64.
pub fn random(purpose: Purpose) -> u64 {
    let stream = match purpose {
        Purpose::Addresses => 0,
        Purpose::Auxiliary => 1,
        Purpose::Ports => 2,
        Purpose::Instruction => 3,
        Purpose::Request(length, may_block) => 4 + length % 61 * 2 + usize::from(may_block),
    };
    let count = header().draws[stream].fetch_add(1, Relaxed) | (stream as u64) << 56;
    let state = header().seed.load(Relaxed).wrapping_add(count.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mixed = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}
