//! Which thread runs, and when time passes.
//!
//! A thread runs until it blocks, and then the next that is ready does. When none is, the
//! process's children have their turns. When they have nothing to do either, time moves to the
//! first deadline or arrival, unless that is past the end of the turn that Waylay has given.
//!
//! The end of a turn must change nothing that the program can see. Otherwise a run would depend on
//! how far ahead its peers are run.

use core::sync::atomic::Ordering::Relaxed;

use crate::abi::*;
use crate::kernel::Kernel;
use crate::protocol::{NO_TIME, pause};
use crate::raw::cpu::{self, PATCHED_CALL, PATCHED_COUNTER, RAX, RIP};
use crate::raw::shared::{self, header};
use crate::raw::sys::sys;
use crate::state::clock::{Deadline, MICROSECOND, MILLISECOND};
use crate::state::patches::Instruction;
use crate::state::signals::Signal;
use crate::state::threads::{Retry, State};

/// After this many calls at one instant, a thousand more take a millisecond. So a loop that never
/// waits, such as a game's with no limit on its frames, cannot stop time.
const FREE_CALLS: u64 = 200_000;

/// A thread gives way to the others once in this many calls at one instant.
const TIME_SLICE: u64 = 1000;

impl Kernel {
    /// Deals with whatever has entered the shim, and returns with the registers of a thread that
    /// can go on.
    pub fn handle_trap(&mut self) {
        header().calls.store(header().calls.load(Relaxed) + 1, Relaxed);
        self.calls_at_once += 1;
        match self.trap.cause {
            PATCHED_CALL => self.make_call(),
            PATCHED_COUNTER => self.read_counter(),
            SIGSYS => {
                self.note_trap(self.registers.general[RIP] - 2, Instruction::Syscall);
                self.make_call();
            }
            _ => self.handle_fault(),
        }
        self.charge();
        loop {
            if core::mem::take(&mut self.yields) || !self.thread().is_ready() {
                self.switch();
            } else if self.thread().retry.is_some() {
                self.make_call();
            } else {
                return self.deliver_signals();
            }
        }
    }

    fn make_call(&mut self) {
        let number = self.registers.general[RAX];
        let negated = |Errno(errno)| usize::from(errno).wrapping_neg();
        let result = match self.dispatch(number, self.registers.arguments()) {
            Ok(result) => result,
            Err(Stop::Fail(errno)) => negated(errno),
            Err(Stop::Jumped) => self.registers.general[RAX],
            Err(Stop::Block(wait)) => match self.interruption() {
                None => return self.block(wait),
                Some(action) if wait.restarts && action.flags & SA_RESTART != 0 => {
                    self.registers.general[RIP] -= Instruction::Syscall.bytes().len();
                    number
                }
                Some(_) => negated(EINTR),
            },
        };
        self.registers.general[RAX] = result;
        let now = self.clock.now;
        let thread = self.thread_mut();
        if thread.retry.take().is_some_and(|retry| retry.since < now) {
            thread.spin.has_waited();
        }
    }

    fn block(&mut self, wait: Wait) {
        let now = self.clock.now;
        let thread = self.thread_mut();
        let since = thread.retry.map_or(now, |retry| retry.since);
        thread.retry = Some(Retry { until: wait.until, since, is_woken: false });
        thread.state = State::Blocked(wait);
    }

    /// Has a thread that seems to be busy-waiting sleep a little before its call returns.
    fn charge(&mut self) {
        let (depth, fruitless) = (self.stack_pointer(), self.fruitless.take());
        let spin = &mut self.threads[self.running].spin;
        let mut cost = fruitless.and_then(|call| spin.cost(call, depth));
        if fruitless.is_none() {
            spin.has_worked();
        }
        if self.calls_at_once.is_multiple_of(TIME_SLICE) {
            self.yields = true;
            cost = cost.or((self.calls_at_once > FREE_CALLS).then_some(MILLISECOND));
        }
        if let Some(cost) = cost.filter(|_| self.thread().is_ready()) {
            let wait = Wait { event: Event::Io, until: self.clock.after(cost), restarts: false };
            self.thread_mut().state = State::Blocked(wait);
        }
    }

    /// Gives the processor to the next thread that is ready, once there is one.
    fn switch(&mut self) {
        let next = loop {
            let mut order = (self.running + 1..self.threads.len()).chain(0..=self.running);
            match order.find(|&place| self.threads[place].is_ready()) {
                Some(next) => break next,
                None => self.idle(),
            }
        };
        if next == self.running {
            return;
        }
        let old = core::mem::replace(&mut self.running, next);
        let saved = &mut self.threads[old].saved;
        (saved.registers, saved.thread_pointer) = (self.registers, cpu::thread_pointer());
        saved.extended.save();
        let saved = &mut self.threads[next].saved;
        self.registers = saved.registers;
        cpu::set_thread_pointer(saved.thread_pointer);
        saved.extended.load();
        if !self.threads[old].is_alive() {
            self.threads.remove(old);
            self.running -= usize::from(next > old);
        }
    }

    /// Waits for one thing to happen, though it may make no thread ready.
    fn idle(&mut self) {
        let calls = header().calls.load(Relaxed);
        if !self.run_a_child() {
            self.pass_time();
        }
        self.read_time();
        if header().calls.load(Relaxed) != calls {
            self.pipes_have_changed();
        }
        self.take_what_is_due();
    }

    fn pass_time(&mut self) {
        let next = self.next_deadline();
        match self.family.parent {
            // It was sent before this process first ran.
            Some(_) if header().slots[shared::slot()].signals.load(Relaxed) != 0 => {}
            Some((parent, _)) if !self.family.leads || a_signal_waits() => {
                header().next.store(next, Relaxed);
                header().child_status.store(-1, Relaxed);
                shared::ring(parent);
                shared::await_turn();
                self.family.leads = header().child_leads.load(Relaxed) != 0;
            }
            _ => {
                // No process has taken these, so no socket is bound.
                while shared::take_arrival(|_, _| ()).is_some() {}
                let next = next.min(shared::next_arrival());
                if next < header().until.load(Relaxed) {
                    header().now.fetch_max(next, Relaxed);
                } else {
                    header().next.store(next, Relaxed);
                    shared::ring_waylay(pause::IDLE);
                    shared::await_turn();
                }
            }
        }
    }

    /// In microseconds.
    fn next_deadline(&self) -> i64 {
        let waits = self.threads.iter().filter_map(|thread| Some(thread.wait()?.until));
        let deadlines = waits.chain(self.timers.values().map(|timer| timer.due));
        let own = match deadlines.map(|deadline| self.clock.uptime_of(deadline)).min() {
            Some(time) if time < i64::MAX / 2 => (time + MICROSECOND - 1) / MICROSECOND,
            _ => NO_TIME,
        };
        self.family.running().map(|child| child.next).fold(own, i64::min)
    }

    pub fn take_what_is_due(&mut self) {
        if !self.bound.is_empty() {
            self.take_arrivals();
        }
        self.expire_timers();
        let sent = &header().slots[shared::slot()].signals;
        while sent.load(Relaxed) != 0 {
            let number = sent.load(Relaxed).trailing_zeros();
            sent.fetch_and(!(1 << number), Relaxed);
            self.raise(Signal::new(number + 1, 0), None);
        }
        for thread in &mut self.threads {
            if thread.wait().is_some_and(|wait| self.clock.has_passed(wait.until)) {
                thread.wake();
            }
        }
    }

    /// Gives a turn to the first child that may have something to do. Returns whether there was one.
    pub fn run_a_child(&mut self) -> bool {
        if self.family.children.is_empty() {
            return false;
        }
        let (now, calls) = (header().now.load(Relaxed), header().calls.load(Relaxed));
        let has_arrival = shared::next_arrival() <= now;
        let inbox = (now, header().inbox_length.load(Relaxed));
        let Some(place) = self.family.children.iter().position(|child| {
            let is_due = child.next <= now || has_arrival && child.inbox != inbox;
            child.status.is_none() && (is_due || child.calls != calls)
        }) else {
            return false;
        };
        header().child_leads.store(self.only_waits_for_a_child().into(), Relaxed);
        let child = &mut self.family.children[place];
        shared::ring(child.slot);
        shared::await_turn();
        (child.next, child.calls) = (header().next.load(Relaxed), header().calls.load(Relaxed));
        child.inbox = inbox;
        if let status @ 0.. = header().child_status.load(Relaxed) {
            // Its pipes are closed only once it has really ended.
            let _ = sys!(nr::WAIT4, child.real_pid);
            self.child_has_ended(place, status);
        }
        true
    }

    /// Then nothing that happens before that child ends is of any concern to this process.
    fn only_waits_for_a_child(&self) -> bool {
        let is_waiting = |wait: &Wait| {
            wait.until == Deadline::NEVER && matches!(wait.event, Event::Child | Event::Nothing)
        };
        self.family.leads
            && self.family.running().count() == 1
            && self.bound.is_empty()
            && self.timers.is_empty()
            && self.threads.iter().all(|thread| thread.wait().is_some_and(is_waiting))
    }
}

/// Whether a process has been sent a signal that it must be given a turn to take.
fn a_signal_waits() -> bool {
    header().slots.iter().any(|it| it.signals.load(Relaxed) != 0 && it.pid.load(Relaxed) != 0)
}
