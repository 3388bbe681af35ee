//! All that the shim keeps for one process, and the small operations that every call needs.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;

use crate::abi::*;
use crate::protocol::FIRST;
use crate::raw::cpu::{RSP, Registers, Trap};
use crate::raw::shared::{self, header};
use crate::raw::sys::sys;
use crate::state::clock::{Clock, Deadline, MICROSECOND};
use crate::state::family::Family;
use crate::state::files::{File, Files, Kind, Pipe};
use crate::state::memory::Memory;
use crate::state::patches::{Entries, Patches};
use crate::state::paths::Paths;
use crate::state::signals::{Action, Pending};
use crate::state::spin::Fruitless;
use crate::state::threads::Thread;
use crate::state::timers::{Timer, TimerId};

pub struct Kernel {
    /// Those of the running thread.
    pub registers: Registers,
    pub trap: Trap,
    pub threads: Vec<Thread>,
    pub running: usize,
    /// Whether the call in hand has changed nothing, and whether its thread gives way after it.
    pub fruitless: Option<Fruitless>,
    pub yields: bool,
    /// How many calls have been made since time last passed.
    pub calls_at_once: u64,
    /// Gives futexes' waiters, timers and reads of the processor's counter their order.
    pub serial: u64,

    pub clock: Clock,
    pub timers: BTreeMap<TimerId, Timer>,
    /// By signal, from 1.
    pub actions: [Action; 65],
    /// The signals that are for any thread.
    pub pending: Pending,
    pub signals_raised: u64,

    pub files: Files,
    /// Counts whatever may have made a pipe ready.
    pub pipe_changes: u64,
    /// Counts those that were not this process's doing.
    pub foreign_changes: u64,
    /// The sockets that this process has bound.
    pub bound: Vec<Rc<File>>,
    /// The ports that it has reached on other peers by way of the loopback address.
    pub loopback_ports: BTreeSet<u16>,

    pub memory: Memory,
    pub patches: Patches,
    pub paths: Paths,
    /// Files that are newer than this, in real seconds and nanoseconds, were made by the run.
    pub real_start: [i64; 2],
    pub family: Family,
    pub host_name: Vec<u8>,
    /// The limits that the program has set itself.
    pub limits: BTreeMap<u32, [u64; 2]>,
    /// The auxiliary vector: Linux's at first, and then the program's.
    pub auxiliary: Vec<[usize; 2]>,
    /// The program's arguments and environment, as in `/proc/self`.
    pub command_line: Vec<u8>,
    pub environment: Vec<u8>,
}

impl Kernel {
    pub fn new(entries: Entries, auxiliary: Vec<[usize; 2]>) -> Kernel {
        let setup = shared::take_arrival(|_, bytes| bytes.to_vec()).unwrap_or_default();
        let mut setup = setup.split(|&byte| byte == 0).map(<[u8]>::to_vec);
        let [host_name, private, fixed, program] =
            [(); 4].map(|()| setup.next().unwrap_or_default());
        let pid = header().slots[FIRST].pid.load(Relaxed);
        Kernel {
            registers: Registers::default(),
            trap: Trap::default(),
            threads: alloc::vec![Thread::new(pid, 0)],
            running: 0,
            fruitless: None,
            yields: false,
            calls_at_once: 0,
            serial: 0,
            clock: Clock::default(),
            timers: BTreeMap::new(),
            actions: [Action::default(); 65],
            pending: Pending::default(),
            signals_raised: 0,
            files: Files::default(),
            pipe_changes: 0,
            foreign_changes: 0,
            bound: Vec::new(),
            loopback_ports: BTreeSet::new(),
            memory: Memory::new(),
            patches: Patches::new(entries),
            paths: Paths { private, fixed, program },
            real_start: [0; 2],
            family: Family {
                pid,
                parent: None,
                children: Vec::new(),
                leads: true,
                spawned_from: None,
            },
            host_name,
            limits: BTreeMap::new(),
            auxiliary,
            command_line: Vec::new(),
            environment: Vec::new(),
        }
    }

    pub fn thread(&self) -> &Thread {
        &self.threads[self.running]
    }

    pub fn thread_mut(&mut self) -> &mut Thread {
        &mut self.threads[self.running]
    }

    pub fn stack_pointer(&self) -> usize {
        self.registers.general[RSP]
    }

    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// The deadline of the call in hand: `fresh`, unless the call has blocked before.
    pub fn deadline(&self, fresh: Deadline) -> Deadline {
        self.thread().retry.map_or(fresh, |retry| retry.until)
    }

    /// Notes that the call in hand has found nothing to do, unless it has waited for that.
    pub fn found_nothing(&mut self) {
        if self.thread().retry.is_none() {
            self.fruitless = Some(Fruitless::Poll);
        }
    }

    /// What a call does that cannot go on with `file` yet.
    pub fn would_block<T>(
        &mut self,
        file: &File,
        flags: usize,
        until: Deadline,
    ) -> Result<T, Stop> {
        if file.is_nonblocking.get() || flags & MSG_DONTWAIT != 0 || self.clock.has_passed(until) {
            self.found_nothing();
            return fail(EAGAIN);
        }
        block_restartably(Event::Io, until)
    }

    pub fn wake_all(&mut self, event: Event) {
        self.threads.iter_mut().filter(|thread| thread.waits_for(event)).for_each(Thread::wake);
    }

    /// Another process has run, so any pipe may be ready, and any shared futex woken.
    pub fn pipes_have_changed(&mut self) {
        self.pipe_changes += 1;
        self.foreign_changes += 1;
        let looks_again =
            |it: &Wait| matches!(it.event, Event::Io | Event::Futex { is_shared: true, .. });
        self.threads
            .iter_mut()
            .filter(|it| it.wait().is_some_and(looks_again))
            .for_each(Thread::wake);
    }

    pub fn pipe_was_used(&mut self, pipe: &Pipe) {
        pipe.uses.set(pipe.uses.get() + 1);
        self.pipe_changes += 1;
        self.wake_all(Event::Io);
    }

    /// A descriptor's entry. If it is open and has none, the error is `otherwise`.
    pub fn entry(&self, descriptor: usize, otherwise: Errno) -> Result<Rc<File>, Errno> {
        let missing = || sys!(nr::FCNTL, descriptor, F_GETFD).err().unwrap_or(otherwise);
        self.files.get(descriptor).ok_or_else(missing)
    }

    /// Takes the time from Waylay, or from another of the peer's processes.
    pub fn read_time(&mut self) {
        let now = header().now.load(Relaxed) * MICROSECOND;
        if now > self.clock.now {
            self.calls_at_once = 0;
        }
        let origins = [&header().wall_origin, &header().steady_origin];
        let [wall_origin, steady_origin] = origins.map(|origin| origin.load(Relaxed));
        self.clock = Clock { now, wall_origin, steady_origin };
    }

    /// Opens a simulated file. `flags` may have `O_NONBLOCK` and `O_CLOEXEC`.
    pub fn open_simulated(&mut self, kind: Kind, flags: usize) -> Answer {
        if flags as u32 as usize & !(O_NONBLOCK | O_CLOEXEC) != 0 {
            return fail(EINVAL);
        }
        let descriptor = sys!(nr::EVENTFD2, 0, flags & O_CLOEXEC | O_NONBLOCK)?;
        self.register(descriptor, kind, flags);
        Ok(descriptor)
    }

    pub fn register(&mut self, descriptor: usize, kind: Kind, flags: usize) {
        let is_nonblocking = Cell::new(flags & O_NONBLOCK != 0);
        self.files.set(descriptor, Some(Rc::new(File { kind, is_nonblocking })));
    }
}

/// The id of a new thread or process.
pub fn new_id() -> i32 {
    header().last_pid.fetch_add(1, Relaxed) + 1
}

/// The id by which the program knows a real process. It is 0 for one that is not the peer's.
pub fn virtual_id(real: i32) -> i32 {
    let slots = header().slots.iter().filter(|slot| slot.real_pid.load(Relaxed) == real);
    slots.map(|slot| slot.pid.load(Relaxed)).max().unwrap_or(0)
}

/// The peer's place in the scenario's list.
pub fn peer() -> usize {
    header().peer.load(Relaxed) as usize
}
