//! Which descriptors are ready, and `poll` and `select`.

use alloc::vec::Vec;

use crate::abi::*;
use crate::kernel::Kernel;
use crate::raw::sys::sys;
use crate::raw::user;
use crate::state::clock::{Deadline, MICROSECOND, SECOND, split};
use crate::state::files::{File, Kind};

const READABLE: u32 = POLLIN | POLLRDNORM;
const WRITABLE: u32 = POLLOUT | POLLWRNORM;

/// What is reported whether or not it was asked for.
pub const ALWAYS: u32 = POLLERR | POLLHUP | POLLNVAL;

const MAX_DESCRIPTORS: usize = 1 << 20;

fn real_events(descriptor: usize) -> u32 {
    let mut entry = [descriptor as u32, READABLE | WRITABLE | POLLRDHUP];
    let _ = sys!(nr::POLL, &mut entry, 1, 0);
    entry[1] >> 16
}

impl Kernel {
    /// A file's events, and a count that moves whenever something new makes it ready.
    pub fn readiness(&self, file: &File) -> (u32, u64) {
        let readable_if = |is_so| if is_so { READABLE } else { 0 };
        match &file.kind {
            Kind::Socket(socket) => (socket.borrow().events(), socket.borrow().edges),
            Kind::Pipe(pipe) => {
                let known = pipe.known.get().filter(|(at, _)| *at == self.pipe_changes);
                let ask = || self.files.find(file).map_or(0, real_events);
                let events = known.map_or_else(ask, |(_, events)| events);
                pipe.known.set(Some((self.pipe_changes, events)));
                (events, pipe.uses.get() + self.foreign_changes)
            }
            Kind::Counter { value, edges, .. } => {
                let room = if value.get() < u64::MAX - 1 { POLLOUT } else { 0 };
                (readable_if(value.get() > 0) | room, edges.get())
            }
            Kind::Timer(id) => {
                self.timers.get(id).map_or((0, 0), |it| (readable_if(it.expirations > 0), it.edges))
            }
            Kind::Signals(set) => {
                (readable_if(self.pending_signals() & set.get() != 0), self.signals_raised)
            }
            Kind::Epoll(watches) => {
                watches.borrow().iter().fold((0, 0), |(events, edges), watch| {
                    let (news, its) = self.news(watch);
                    (events | readable_if(news != 0), its.wrapping_add(edges))
                })
            }
            Kind::Console(_) => (WRITABLE, 0),
            Kind::Random => (READABLE, 0),
            Kind::Watcher(_) => (0, 0),
        }
    }

    fn events(&self, descriptor: usize) -> u32 {
        let file = self.files.get(descriptor);
        file.map_or_else(|| real_events(descriptor), |file| self.readiness(&file).0)
    }

    /// Goes on if something is ready or the time is up, and otherwise blocks.
    pub fn wait_unless(&mut self, is_ready: bool, until: Deadline) -> Result<(), Stop> {
        let usual_mask = self.thread().usual_mask;
        let is_interrupted = || usual_mask.is_some() && self.interruption().is_some();
        if !is_ready && (!self.clock.has_passed(until) || is_interrupted()) {
            return block(Event::Io, until);
        } else if let Some(mask) = usual_mask {
            // A call that has its answer lets no signal in.
            (self.thread_mut().mask, self.thread_mut().usual_mask) = (mask, None);
        }
        // One that is always ready, as for writing, makes a busy-wait too.
        self.found_nothing();
        Ok(())
    }

    pub fn poll(&mut self, list: usize, count: usize, until: Deadline) -> Answer {
        if count > MAX_DESCRIPTORS {
            return fail(EINVAL);
        }
        let mut entries: Vec<[u32; 2]> = user::read_vec(list, count)?;
        let mut ready = 0;
        for [descriptor, events] in &mut entries {
            let found =
                if descriptor.cast_signed() < 0 { 0 } else { self.events(*descriptor as usize) };
            let (wanted, found) = (*events & 0xffff, found & (*events & 0xffff | ALWAYS));
            (*events, ready) = (wanted | found << 16, ready + usize::from(found != 0));
        }
        self.wait_unless(ready > 0, until)?;
        Ok(user::write_all(list, &entries).map(|()| ready)?)
    }

    /// As in Linux, a timeout that is in read-only memory is no error.
    pub fn write_time_left(&self, timeout: usize, until: Deadline, unit: i64) {
        let _ = user::write_optional(timeout, split(self.clock.time_left(until), unit));
    }

    pub fn select(&mut self, count: usize, sets: [usize; 3], timeout: usize, unit: i64) -> Answer {
        const EVENTS: [u32; 3] = [POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI];
        if count > MAX_DESCRIPTORS {
            return fail(EINVAL);
        }
        let until = match user::read_optional::<[i64; 2]>(timeout)? {
            Some([seconds, part]) if unit == MICROSECOND && seconds >= 0 && part >= 0 => {
                let delay =
                    seconds.saturating_mul(SECOND).saturating_add(part.saturating_mul(unit));
                self.deadline(self.clock.after(delay))
            }
            _ => self.after(timeout, unit)?,
        };
        let count = count.min(self.files.end().next_multiple_of(64));
        let (mut results, mut ready) = ([const { Vec::<u64>::new() }; 3], 0);
        for ((set, wanted), result) in sets.into_iter().zip(EVENTS).zip(&mut results) {
            *result = user::read_vec(set, if set == 0 { 0 } else { count.div_ceil(64) })?;
            for (first, word) in (0..).step_by(64).zip(result.iter_mut()) {
                let mut asked = core::mem::take(word);
                while asked != 0 && first + (asked.trailing_zeros() as usize) < count {
                    let bit = asked.trailing_zeros();
                    asked &= asked - 1;
                    match self.events(first + bit as usize) {
                        POLLNVAL => return fail(EBADF),
                        events => *word |= u64::from(events & wanted != 0) << bit,
                    }
                }
                ready += word.count_ones() as usize;
            }
        }
        self.write_time_left(timeout, until, unit);
        self.wait_unless(ready > 0, until)?;
        sets.into_iter()
            .zip(&results)
            .try_for_each(|(set, result)| user::write_all(set, result))?;
        Ok(ready)
    }
}
