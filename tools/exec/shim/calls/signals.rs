//! Sending, blocking and waiting for signals.

use core::sync::atomic::Ordering::Relaxed;

use super::processes::{group_of, sender};
use super::time::posix_timer;
use crate::abi::*;
use crate::kernel::Kernel;
use crate::raw::shared::{self, header};
use crate::raw::user;
use crate::state::files::Kind;
use crate::state::signals::{Action, Signal, UNBLOCKABLE, bit};
use crate::state::threads::Thread;

const FROM_THREAD: i32 = -6;

impl Kernel {
    /// Sends a signal to one thread, or to whichever will take it.
    pub fn raise(&mut self, signal: Signal, thread: Option<i32>) {
        self.signals_raised += 1;
        let bit = bit(signal.number);
        let is_meant = |it: &&mut Thread| it.is_alive() && thread.is_none_or(|id| id == it.id);
        let awaits = |it: &Thread| matches!(it.wait(), Some(Wait { event: Event::Signal(set), .. }) if set & bit != 0);
        let mut meant = self.threads.iter_mut().filter(is_meant);
        match meant.find(|it| it.mask & bit == 0 || awaits(it)) {
            Some(it)
                if !awaits(it) && self.actions[signal.number as usize].ignores(signal.number) =>
            {
                return;
            }
            Some(taker) => taker.wake(),
            // A `signalfd` may want it.
            None => self.wake_all(Event::Io),
        }
        match self.threads.iter_mut().find(|it| Some(it.id) == thread) {
            Some(thread) => thread.pending.add(signal),
            None => self.pending.add(signal),
        }
    }

    /// The signals that wait for the running thread.
    pub fn pending_signals(&self) -> u64 {
        self.thread().pending.set() | self.pending.set()
    }

    pub fn take_signal(&mut self, set: u64) -> Option<Signal> {
        let signal = self.thread_mut().pending.take(set).or_else(|| self.pending.take(set))?;
        if signal.code == Signal::FROM_TIMER
            && let Some(timer) = self.timers.get_mut(&posix_timer(signal.details[0] as usize))
        {
            timer.overruns = (signal.details[0] >> 32) as u32;
        }
        Some(signal)
    }

    /// What is to be done about the signal that interrupts the running thread, if one does.
    pub fn interruption(&self) -> Option<Action> {
        let set = self.pending_signals() & !self.thread().mask;
        let numbers = (1..=64 - set.leading_zeros()).filter(|&number| set & bit(number) != 0);
        let mut actions = numbers.map(|number| (number, self.actions[number as usize]));
        actions.find(|(number, action)| !action.ignores(*number)).map(|(_, action)| action)
    }

    /// Puts the mask at `address`, if there is one, in place until the call in hand returns.
    pub fn mask_for_a_call(&mut self, address: usize) -> Result<(), Errno> {
        if let Some(mask) = user::read_optional::<u64>(address)? {
            let thread = self.thread_mut();
            let usual = core::mem::replace(&mut thread.mask, mask & !UNBLOCKABLE);
            thread.usual_mask.get_or_insert(usual);
        }
        Ok(())
    }

    pub fn sigaction(&mut self, number: u32, new: usize, old: usize) -> Answer {
        if !(1..=64).contains(&number) || new != 0 && bit(number) & UNBLOCKABLE != 0 {
            return fail(EINVAL);
        }
        let before = self.actions[number as usize];
        if let Some([handler, flags, restorer, mask]) = user::read_optional::<[u64; 4]>(new)? {
            self.actions[number as usize] = Action { handler, flags, restorer, mask };
            if self.actions[number as usize].ignores(number) {
                self.pending.discard(number);
                self.threads.iter_mut().for_each(|thread| thread.pending.discard(number));
            }
        }
        user::write_optional(old, [before.handler, before.flags, before.restorer, before.mask])?;
        Ok(0)
    }

    pub fn sigprocmask(&mut self, how: usize, new: usize, old: usize) -> Answer {
        let before = self.thread().mask;
        if let Some(set) = user::read_optional::<u64>(new)? {
            let mask = *[before | set, before & !set, set].get(how).ok_or(EINVAL)?;
            self.thread_mut().mask = mask & !UNBLOCKABLE;
        }
        Ok(user::write_optional(old, before).map(|()| 0)?)
    }

    pub fn sigpending(&self, result: usize) -> Answer {
        Ok(user::write(result, self.pending_signals()).map(|()| 0)?)
    }

    pub fn sigtimedwait(&mut self, set: usize, info: usize, timeout: usize) -> Answer {
        let (set, until) = (user::read::<u64>(set)? & !UNBLOCKABLE, self.after(timeout, 1)?);
        if let Some(signal) = self.take_signal(set) {
            Ok(user::write_optional(info, signal.info()).map(|()| signal.number as usize)?)
        } else if self.clock.has_passed(until) {
            self.found_nothing();
            fail(EAGAIN)
        } else {
            block(Event::Signal(set), until)
        }
    }

    pub fn sigaltstack(&mut self, new: usize, old: usize) -> Answer {
        constants! { usize: DISABLE = 2, UNKNOWN_FLAGS = 0x7fff_fffc, LEAST_SIZE = 2048 }
        let before = self.signal_stack();
        match user::read_optional::<[usize; 3]>(new)? {
            None => {}
            Some(_) if self.thread().is_on_signal_stack(self.stack_pointer()) => {
                return fail(EPERM);
            }
            Some([_, flags, _]) if flags & UNKNOWN_FLAGS != 0 => return fail(EINVAL),
            Some([_, flags, _]) if flags & DISABLE != 0 => self.thread_mut().signal_stack = (0, 0),
            Some([_, _, ..LEAST_SIZE]) => return fail(ENOMEM),
            Some([start, _, size]) => self.thread_mut().signal_stack = (start, size),
        }
        Ok(user::write_optional(old, before).map(|()| 0)?)
    }

    /// As a `stack_t`.
    pub fn signal_stack(&self) -> [usize; 3] {
        let (start, size) = self.thread().signal_stack;
        let is_in_use = self.thread().is_on_signal_stack(self.stack_pointer());
        [start, if size == 0 { 2 } else { is_in_use.into() }, size]
    }

    pub fn signalfd(&mut self, descriptor: i32, set: usize, flags: usize) -> Answer {
        let set = user::read::<u64>(set)? & !UNBLOCKABLE;
        if descriptor == -1 {
            return self.open_simulated(Kind::Signals(set.into()), flags);
        }
        let file = self.files.get(descriptor as usize).ok_or(EINVAL)?;
        let Kind::Signals(old) = &file.kind else { return fail(EINVAL) };
        old.set(set);
        Ok(descriptor as usize)
    }

    /// A signal from this process. `info` is the sender's own `siginfo_t`, or null.
    fn own_signal(&self, number: u32, code: i32, info: usize) -> Result<Option<Signal>, Errno> {
        let usual = [0, code.cast_unsigned().into(), sender(self.family.pid), 0];
        let [_, code, sender, value] = user::read_optional(info)?.unwrap_or(usual);
        let signal = Signal { number, code: code as i32, details: [sender, value] };
        if number > 64 { Err(EINVAL) } else { Ok((number != 0).then_some(signal)) }
    }

    /// A peer's processes can see no others.
    pub fn kill(&mut self, pid: i32, number: u32, info: usize) -> Answer {
        let signal = self.own_signal(number, 0, info)?;
        let group =
            if pid == 0 { group_of(&header().slots[shared::slot()]) } else { pid.wrapping_neg() };
        let mut result = fail(ESRCH);
        for (place, slot) in header().slots.iter().enumerate() {
            let its = slot.pid.load(Relaxed);
            if its != 0 && (its == pid || group_of(slot) == group) {
                match signal {
                    Some(signal) if place == shared::slot() => self.raise(signal, None),
                    Some(_) => drop(slot.signals.fetch_or(bit(number), Relaxed)),
                    None => {}
                }
                result = Ok(0);
            }
        }
        if self.family.children.iter().any(|child| child.pid == pid) { Ok(0) } else { result }
    }

    pub fn kill_thread(&mut self, id: i32, number: u32, info: usize) -> Answer {
        if !self.threads.iter().any(|thread| thread.id == id && thread.is_alive()) {
            return fail(ESRCH);
        } else if let Some(signal) = self.own_signal(number, FROM_THREAD, info)? {
            self.raise(signal, Some(id));
        }
        Ok(0)
    }
}
