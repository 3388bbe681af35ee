//! Starting threads and processes, ending them, and waiting for them.

use core::sync::atomic::Ordering::Relaxed;

use crate::abi::*;
use crate::kernel::{Kernel, new_id};
use crate::protocol::{FIRST, NO_TIME, SLOTS, SPAWN_WORDS, Slot, kind, pause};
use crate::raw::cpu::{self, RAX, RSP};
use crate::raw::shared::{self, header};
use crate::raw::sys::{self, sys};
use crate::raw::{HEAP, SHIM, user};
use crate::state::family::Child;
use crate::state::signals::{Action, Pending, Signal, bit};
use crate::state::threads::{State, Thread};

constants! { usize:
    CLONE_VM = 0x100, CLONE_VFORK = 0x4000, CLONE_THREAD = 0x1_0000, CLONE_SETTLS = 0x8_0000,
    CLONE_PARENT_SETTID = 0x10_0000, CLONE_CHILD_CLEARTID = 0x20_0000,
    CLONE_CHILD_SETTID = 0x100_0000, NAMESPACES = 0x7e02_0000, CLONE_PIDFD = 0x1000,
    CLONE_UNTRACED = 0x80_0000, WNOHANG = 1, WNOWAIT = 0x100_0000,
}

const MAX_THREADS: usize = 10_000;

/// Has Linux send every call from outside the shim to the shim. A new process must ask again.
pub fn catch_calls() {
    const SET_SYSCALL_USER_DISPATCH: usize = 59;
    if sys!(nr::PRCTL, SET_SYSCALL_USER_DISPATCH, 1, SHIM, HEAP - SHIM, 0).is_err() {
        shared::fatal("cannot be run here: Linux has refused syscall user dispatch");
    }
}

/// The process `pid` and its user, as a signal names its sender.
pub fn sender(pid: i32) -> u64 {
    (sys!(nr::GETUID).unwrap_or(0) as u64) << 32 | u64::from(pid.cast_unsigned())
}

pub fn group_of(slot: &Slot) -> i32 {
    match slot.group.load(Relaxed) {
        0 => header().slots[FIRST].pid.load(Relaxed),
        group => group,
    }
}

/// The slot of the process `pid`, or of this one for 0.
pub fn slot_of(pid: i32) -> Result<&'static Slot, Errno> {
    match pid {
        0 => Ok(&header().slots[shared::slot()]),
        _ => header().slots.iter().find(|slot| slot.pid.load(Relaxed) == pid).ok_or(ESRCH),
    }
}

/// Moves the process `pid` to `group`, or for 0 to a group of its own. Returns the group.
pub fn set_group(pid: i32, group: i32) -> Answer {
    let slot = slot_of(pid)?;
    slot.group.store(if group == 0 { slot.pid.load(Relaxed) } else { group }, Relaxed);
    Ok(group_of(slot) as usize)
}

impl Kernel {
    pub fn clone(
        &mut self,
        flags: usize,
        stack: usize,
        parent_word: usize,
        child_word: usize,
        pointer: usize,
    ) -> Answer {
        let (is_thread, is_spawn) =
            (flags & CLONE_THREAD != 0, flags & CLONE_VFORK != 0 && stack != 0);
        if flags & CLONE_UNTRACED != 0 {
            shared::tell(kind::REFUSED, "LeakSanitizer's search (set ASAN_OPTIONS=detect_leaks=0)");
            return fail(EINVAL);
        } else if flags & (NAMESPACES | CLONE_PIDFD) != 0
            || !is_thread && flags & (CLONE_VM | CLONE_VFORK) == CLONE_VM
        {
            shared::tell(
                kind::PROBED,
                "a process with a namespace, a pidfd or its parent's memory",
            );
            return fail(EINVAL);
        } else if self.threads.len() >= MAX_THREADS {
            return fail(EAGAIN);
        }
        let id = new_id();
        let mut registers = self.registers;
        registers.general[RAX] = 0;
        if stack != 0 {
            registers.general[RSP] = stack;
        }
        let word_if = |flag, word| if flags & flag != 0 { word } else { 0 };
        let mut thread = Thread::new(id, self.thread().mask);
        (thread.name, thread.exit_word) =
            (self.thread().name, word_if(CLONE_CHILD_CLEARTID, child_word));
        if is_thread {
            user::write_optional(word_if(CLONE_CHILD_SETTID, child_word), id)?;
            thread.saved.registers = registers;
            thread.saved.extended.save();
            thread.saved.thread_pointer =
                if flags & CLONE_SETTLS != 0 { pointer } else { cpu::thread_pointer() };
            self.threads.push(thread);
        } else if self.fork(id)? {
            thread.signal_stack = self.thread().signal_stack;
            self.family.spawned_from = is_spawn.then(|| self.stack_pointer());
            (self.threads, self.running, self.registers) = (alloc::vec![thread], 0, registers);
            user::write_optional(word_if(CLONE_CHILD_SETTID, child_word), id)?;
            return Err(Stop::Jumped);
        } else if is_spawn {
            self.await_spawn(id);
        }
        user::write_optional(word_if(CLONE_PARENT_SETTID, parent_word), id)?;
        Ok(id as usize)
    }

    /// Runs the child of `posix_spawn` at once. That counts on sharing its parent's memory to say
    /// why it has failed, so the part of the stack in which it says so is copied back.
    fn await_spawn(&mut self, pid: i32) {
        let has_not_run = |child: &Child| child.pid == pid && child.calls == 0;
        while self.family.children.iter().any(has_not_run) && self.run_a_child() {}
        if header().failed_spawn.load(Relaxed) == pid {
            let words = header().spawn_stack.each_ref().map(|word| word.load(Relaxed));
            let _ = user::write(self.stack_pointer(), words);
        }
        self.pipes_have_changed();
        self.take_what_is_due();
    }

    /// Returns whether this is the child. That has a copy of the memory, even after `vfork`, and
    /// first runs when its parent has nothing to do.
    fn fork(&mut self, pid: i32) -> Result<bool, Errno> {
        let slots = &header().slots;
        let slot = (FIRST..SLOTS).find(|&slot| slots[slot].pid.load(Relaxed) == 0).ok_or(EAGAIN)?;
        let (parent, real_parent) = ((shared::slot(), self.family.pid), shared::real_id());
        let real_pid = sys!(nr::FORK)?;
        if real_pid != 0 {
            slots[slot].pid.store(pid, Relaxed);
            slots[slot].signals.store(0, Relaxed);
            slots[slot].group.store(group_of(&slots[parent.0]), Relaxed);
            slots[slot].real_pid.store(real_pid as i32, Relaxed);
            let child =
                Child { pid, real_pid, slot, next: NO_TIME, calls: 0, inbox: (0, 0), status: None };
            self.family.children.push(child);
            return Ok(false);
        }
        shared::join(slot, real_parent);
        catch_calls();
        self.read_time();
        self.family.children.clear();
        (self.family.pid, self.family.parent) = (pid, Some(parent));
        self.family.leads = header().child_leads.load(Relaxed) != 0;
        self.timers.retain(|_, timer| timer.signal.is_none());
        self.pending = Pending::default();
        self.pipe_changes += 1;
        self.bound.clear();
        Ok(true)
    }

    pub fn exit_thread(&mut self, status: usize) -> Answer {
        if self.threads.len() == 1 {
            self.end_process((status as i32 & 0xff) << 8);
        }
        let word = self.thread().exit_word;
        if word != 0 && user::write(word, 0u32).is_ok() {
            self.wake_futex(word, 1, u32::MAX);
        }
        self.thread_mut().state = State::Exited;
        Err(Stop::Jumped)
    }

    /// Ends this process, and its children with it. `status` is as `wait` gives it.
    pub fn end_process(&mut self, status: i32) -> ! {
        if let Some(Ok(words)) = self.family.spawned_from.map(user::read::<[u64; SPAWN_WORDS]>) {
            header().spawn_stack.iter().zip(words).for_each(|(to, word)| to.store(word, Relaxed));
            header().failed_spawn.store(self.family.pid, Relaxed);
        }
        while let Some(socket) = self.bound.last().cloned() {
            self.unbind(&socket);
        }
        if self.family.running().next().is_some() {
            self.end_children(status);
        }
        match self.family.parent {
            Some((parent, _)) => {
                header().child_status.store(status, Relaxed);
                shared::ring(parent);
            }
            None => {
                shared::emit(kind::ENDED, &[&status.to_le_bytes()]);
                shared::ring_waylay(pause::ENDED);
            }
        }
        sys::exit()
    }

    /// Lets children end that only read from this process, as `tee` does, and kills the rest. Each
    /// ends in its own turn, since one that Linux killed would close its pipes at some real time.
    fn end_children(&mut self, status: i32) {
        let settle = |kernel: &mut Kernel| {
            header().calls.fetch_add(1, Relaxed);
            while kernel.run_a_child() {}
        };
        let _ = sys!(nr::CLOSE_RANGE, 0, u32::MAX, 0);
        settle(self);
        for child in self.family.running() {
            if status == 0 {
                shared::fatal(
                    "left a process running in the background: `exec` it, or wait for it",
                );
            }
            header().slots[child.slot].signals.fetch_or(bit(SIGKILL), Relaxed);
        }
        settle(self);
    }

    pub fn child_has_ended(&mut self, place: usize, status: i32) {
        let child = &mut self.family.children[place];
        child.status = Some(status);
        header().slots[child.slot].pid.store(0, Relaxed);
        let signal = ending(child.pid, status);
        let action = self.actions[SIGCHLD as usize];
        if action.handler == Action::IGNORE || action.flags & SA_NOCLDWAIT != 0 {
            self.family.children.remove(place);
        }
        self.raise(signal, None);
        self.wake_all(Event::Child);
        self.pipes_have_changed();
    }

    /// The id and status of the child `pid`, or of any if that is not positive, once it has ended.
    fn wait(&mut self, pid: i32, options: usize) -> Result<Option<(i32, i32)>, Stop> {
        let children = &mut self.family.children;
        let is_meant = |child: &Child| pid <= 0 || child.pid == pid;
        let mut places = children.iter().enumerate().filter(|(_, child)| is_meant(child));
        if let Some((place, ended)) =
            places.find_map(|(place, it)| Some((place, (it.pid, it.status?))))
        {
            if options & WNOWAIT == 0 {
                children.remove(place);
            }
            Ok(Some(ended))
        } else if !children.iter().any(is_meant) {
            fail(ECHILD)
        } else if options & WNOHANG != 0 {
            self.found_nothing();
            Ok(None)
        } else {
            block_restartably(Event::Child, crate::state::clock::Deadline::NEVER)
        }
    }

    pub fn wait4(&mut self, pid: i32, result: usize, options: usize, usage: usize) -> Answer {
        let Some((pid, status)) = self.wait(pid, options)? else { return Ok(0) };
        user::write_optional(result, status)?;
        Ok(user::write_optional(usage, [0u64; 18]).map(|()| pid as usize)?)
    }

    pub fn waitid(&mut self, kind: usize, id: i32, result: usize, options: usize) -> Answer {
        const BY_PID: usize = 1;
        let ended = self.wait(if kind == BY_PID { id } else { -1 }, options)?;
        let info = ended.map_or([0; 16], |(pid, status)| ending(pid, status).info());
        Ok(user::write_optional(result, info).map(|()| 0)?)
    }
}

fn ending(pid: i32, status: i32) -> Signal {
    let (code, detail) = if status & 0x7f == 0 { (1, status >> 8) } else { (2, status) };
    Signal { number: SIGCHLD, code, details: [sender(pid), detail as u64] }
}
