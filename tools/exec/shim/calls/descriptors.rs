//! Opening, copying, closing and controlling descriptors.

use alloc::rc::Rc;

use crate::abi::*;
use crate::kernel::{Kernel, virtual_id};
use crate::raw::sys::{self, sys};
use crate::raw::user;
use crate::state::clock::MILLISECOND;
use crate::state::files::{File, Kind, Pipe};

constants! { usize:
    TCGETS = 0x5401, TCSETS = 0x5402, TCSETSF = 0x5404, TIOCGPGRP = 0x540f, TIOCOUTQ = 0x5411,
    TIOCGWINSZ = 0x5413, FIONREAD = 0x541b, FIONBIO = 0x5421, FIONCLEX = 0x5450, FIOCLEX = 0x5451,
    TCGETS2 = 0x802c_542a,
}

constants! { usize:
    F_GETLK = 5, F_SETLKW = 7, F_SETOWN = 8, F_SETOWN_EX = 15, F_OFD_GETLK = 36, F_OFD_SETLKW = 38,
    F_SETLEASE = 1024, F_NOTIFY = 1026, LOCK_NB = 4, LOCK_HOLDER = 24,
}

/// Puts the id that the program knows in place of the real one that Linux has written at `at`.
pub fn hide_real_id(at: usize) -> Result<(), Errno> {
    match user::read(at)? {
        real @ 1.. => user::write(at, virtual_id(real)),
        _ => Ok(()),
    }
}

impl Kernel {
    pub fn close(&mut self, descriptor: usize) -> Answer {
        sys!(nr::CLOSE, descriptor)?;
        self.replace(descriptor, None);
        Ok(0)
    }

    pub fn close_range(&mut self, first: usize, last: usize, flags: usize) -> Answer {
        const ON_EXEC: usize = 4;
        sys!(nr::CLOSE_RANGE, first, last, flags & ON_EXEC)?;
        if flags & ON_EXEC == 0 {
            (first..self.files.end().min(last + 1)).for_each(|it| self.replace(it, None));
        }
        Ok(0)
    }

    /// Has `descriptor` stand for `file`, and cleans up after what it stood for if that is now closed.
    fn replace(&mut self, descriptor: usize, file: Option<Rc<File>>) {
        let Some(old) = self.files.set(descriptor, file) else { return };
        let is_bound = self.bound.iter().any(|it| Rc::ptr_eq(it, &old));
        let is_last = Rc::strong_count(&old) == 1 + usize::from(is_bound);
        match old.kind {
            Kind::Pipe(ref pipe) => self.pipe_was_used(pipe),
            Kind::Socket(_) if is_last && is_bound => self.unbind(&old),
            Kind::Timer(id) if is_last => drop(self.timers.remove(&id)),
            _ => {}
        }
    }

    /// Makes any call that returns a copy of its first argument.
    pub fn duplicate(&mut self, number: usize, arguments: [usize; 6]) -> Answer {
        let copy = sys::call(number, arguments)?;
        self.replace(copy, self.files.get(arguments[0]));
        Ok(copy)
    }

    /// Makes a call that puts two descriptors at `result`, and whose argument `flags` has their flags.
    pub fn open_pair(
        &mut self,
        number: usize,
        mut arguments: [usize; 6],
        result: usize,
        flags: usize,
    ) -> Answer {
        arguments[1] |= O_NONBLOCK;
        sys::call(number, arguments)?;
        let pipe = Pipe { is_socket: number == nr::SOCKETPAIR, ..Pipe::default() };
        for descriptor in user::read::<[u32; 2]>(result)? {
            self.register(descriptor as usize, Kind::Pipe(pipe.clone()), flags);
        }
        Ok(0)
    }

    pub fn eventfd(&mut self, value: usize, flags: usize) -> Answer {
        let (value, is_semaphore) = ((value as u64).into(), flags & 1 != 0);
        self.open_simulated(Kind::Counter { value, is_semaphore, edges: 0.into() }, flags & !1)
    }

    pub fn add_watch(&self, descriptor: usize, path: usize) -> Answer {
        let file = self.entry(descriptor, EINVAL)?;
        let Kind::Watcher(count) = &file.kind else { return fail(EINVAL) };
        self.with_real_paths(nr::ACCESS, [path, 0, 0, 0, 0, 0])?;
        count.set(count.get() + 1);
        Ok(count.get())
    }

    pub fn fcntl(&mut self, arguments @ [descriptor, command, value, ..]: [usize; 6]) -> Answer {
        match (command, self.files.get(descriptor)) {
            (F_DUPFD | F_DUPFD_CLOEXEC, _) => self.duplicate(nr::FCNTL, arguments),
            (F_GETFL, Some(file)) => {
                let flags = sys::call(nr::FCNTL, arguments)? & !O_NONBLOCK;
                Ok(flags | if file.is_nonblocking.get() { O_NONBLOCK } else { 0 })
            }
            (F_SETFL, Some(file)) => {
                file.is_nonblocking.set(value & O_NONBLOCK != 0);
                Ok(0)
            }
            // Each would have Linux send real signals.
            (F_SETOWN | F_SETOWN_EX | F_SETLEASE | F_NOTIFY, _) => fail(EINVAL),
            (F_SETLKW | F_OFD_SETLKW, _) => {
                self.await_lock(sys!(nr::FCNTL, descriptor, command - 1, value))
            }
            (F_GETLK | F_OFD_GETLK, _) => {
                sys::call(nr::FCNTL, arguments)?;
                Ok(hide_real_id(value + LOCK_HOLDER).map(|()| 0)?)
            }
            _ => Ok(sys::call(nr::FCNTL, arguments)?),
        }
    }

    pub fn flock(&self, descriptor: usize, operation: usize) -> Answer {
        let result = sys!(nr::FLOCK, descriptor, operation | LOCK_NB);
        if operation & LOCK_NB != 0 { Ok(result?) } else { self.await_lock(result) }
    }

    /// Tries for a lock again each millisecond, since its holder runs only while this thread waits.
    fn await_lock(&self, attempt: Result<usize, Errno>) -> Answer {
        let wait = Wait { event: Event::Io, until: self.clock.after(MILLISECOND), restarts: true };
        if attempt == Err(EAGAIN) { Err(Stop::Block(wait)) } else { Ok(attempt?) }
    }

    pub fn ioctl(&mut self, descriptor: usize, request: usize, value: usize) -> Answer {
        let forward = || Ok(sys!(nr::IOCTL, descriptor, request, value)?);
        let Some(file) = self.files.get(descriptor) else { return forward() };
        match (request, &file.kind) {
            (FIONBIO, _) => file.is_nonblocking.set(user::read::<i32>(value)? != 0),
            (FIONCLEX | FIOCLEX, _) | (TIOCOUTQ | FIONREAD, Kind::Pipe(_)) => return forward(),
            (FIONREAD, Kind::Socket(socket)) => {
                let waiting = socket.borrow().first().map(|datagram| datagram.bytes.len());
                if waiting.is_none() {
                    self.found_nothing();
                }
                user::write(value, waiting.unwrap_or(0) as u32)?;
            }
            (TIOCOUTQ | FIONREAD, _) => user::write(value, 0u32)?,
            (_, Kind::Socket(_) | Kind::Pipe(Pipe { is_socket: true, .. })) => {
                return super::interfaces::ioctl(request, value);
            }
            (TCGETS, Kind::Console(_)) => user::write(value, [0u32; 9])?,
            (TCGETS2, Kind::Console(_)) => user::write(value, [0u32; 11])?,
            (TCSETS..=TCSETSF, Kind::Console(_)) => {}
            (TIOCGPGRP, Kind::Console(_)) => user::write(value, self.family.pid)?,
            (TIOCGWINSZ, Kind::Console(_)) => user::write(value, [50u16, 200, 0, 0])?,
            _ => return fail(ENOTTY),
        }
        Ok(0)
    }
}
