//! Reading and writing descriptors that are simulated, or that could block.

use alloc::vec::Vec;

use super::messages::{Buffers, Message};
use crate::abi::*;
use crate::kernel::Kernel;
use crate::protocol::kind;
use crate::raw::sys::sys;
use crate::raw::{shared, sys, user};
use crate::state::clock::{Deadline, MICROSECOND, join};
use crate::state::files::{File, Kind};
use crate::state::signals::Signal;
use crate::state::socket::{SO_RCVTIMEO, SO_SNDTIMEO};

/// The most bytes that are copied at once.
const PIECE: usize = 64 << 10;

/// The size of a `signalfd_siginfo`.
const INFO_SIZE: usize = 128;

fn buffers(number: usize, [_, start, count, ..]: [usize; 6]) -> Result<Buffers, Errno> {
    match number {
        nr::READ | nr::PREAD | nr::WRITE | nr::SENDTO => Ok(Buffers::One([start, count])),
        nr::SENDMSG => Ok(Message::read(start)?.buffers),
        _ => Buffers::read(start, count).map_err(|it| if it == EMSGSIZE { EINVAL } else { it }),
    }
}

fn pieces(buffers: &Buffers) -> impl Iterator<Item = (usize, usize)> {
    buffers.all().iter().flat_map(|&[start, length]| {
        (0..length).step_by(PIECE).map(move |done| (start + done, (length - done).min(PIECE)))
    })
}

pub fn fill_with_entropy(buffers: &Buffers, may_block: bool) -> Answer {
    let purpose = shared::Purpose::Request(buffers.length(), may_block);
    for (start, length) in pieces(buffers) {
        let words = (0..length.div_ceil(8)).flat_map(|_| shared::random(purpose).to_le_bytes());
        user::write_all(start, &Vec::from_iter(words)[..length])?;
    }
    Ok(buffers.length())
}

impl Kernel {
    pub fn read(&mut self, file: &File, number: usize, arguments: [usize; 6]) -> Answer {
        let buffers = buffers(number, arguments)?;
        let count = match &file.kind {
            Kind::Pipe(_) => return self.use_pipe(number, arguments, 0),
            Kind::Random => return fill_with_entropy(&buffers, true),
            _ if matches!(number, nr::PREAD | nr::PREADV) => return fail(ESPIPE),
            Kind::Socket(_) if buffers.length() == 0 => return Ok(0),
            Kind::Socket(_) => return self.recvfrom(arguments[0], buffers, 0, 0, 0),
            Kind::Console(_) | Kind::Watcher(_) => 0,
            _ if buffers.length() < 8 => return fail(EINVAL),
            Kind::Epoll(_) => return fail(EINVAL),
            Kind::Signals(_) if buffers.length() < INFO_SIZE => return fail(EINVAL),
            Kind::Signals(set) => {
                let signals =
                    (0..buffers.length() / INFO_SIZE).map_while(|_| self.take_signal(set.get()));
                match Vec::from_iter(signals.flat_map(as_signalfd_info)).as_slice() {
                    [] => 0,
                    infos => return Ok(buffers.scatter(infos)?),
                }
            }
            Kind::Timer(id) => {
                self.timers.get_mut(id).map_or(0, |it| core::mem::take(&mut it.expirations))
            }
            Kind::Counter { value, is_semaphore, .. } => {
                let taken = if *is_semaphore { value.get().min(1) } else { value.get() };
                if value.replace(value.get() - taken) == u64::MAX - 1 {
                    self.wake_all(Event::Io);
                }
                taken
            }
        };
        match count {
            0 => self.would_block(file, 0, Deadline::NEVER),
            _ => Ok(buffers.scatter(&count.to_le_bytes())?),
        }
    }

    pub fn write(&mut self, file: &File, number: usize, arguments: [usize; 6]) -> Answer {
        let buffers = buffers(number, arguments)?;
        match &file.kind {
            Kind::Pipe(_) => return self.write_whole(number, arguments, 0),
            Kind::Socket(_) => return self.send(arguments[0], &Message::of(buffers), 0),
            Kind::Console(stream) => {
                for (start, length) in pieces(&buffers) {
                    shared::emit(*stream, &[&user::read_vec(start, length)?]);
                }
            }
            Kind::Counter { value, edges, .. } => {
                let &[[start, (8..)], ..] = buffers.all() else { return fail(EINVAL) };
                match user::read::<u64>(start)? {
                    u64::MAX => return fail(EINVAL),
                    more if more < u64::MAX - value.get() => value.set(value.get() + more),
                    _ => return self.would_block(file, 0, Deadline::NEVER),
                }
                edges.set(edges.get() + 1);
                self.wake_all(Event::Io);
                return Ok(8);
            }
            Kind::Random => {}
            _ => return fail(EINVAL),
        }
        Ok(buffers.length())
    }

    /// `sendmsg` on a pair of sockets. An address could name a real socket, and a descriptor would
    /// arrive without what the shim keeps for it.
    pub fn send_on_pair(&mut self, arguments @ [descriptor, at, flags, ..]: [usize; 6]) -> Answer {
        self.entry(descriptor, ENOTSOCK)?;
        let message = Message::read(at)?;
        if message.control.1 != 0 {
            shared::tell(kind::REFUSED, "passing descriptors or credentials over a socket");
        }
        if message.control.1 != 0 || message.address.1 != 0 {
            return fail(EOPNOTSUPP);
        }
        self.write_whole(nr::SENDMSG, arguments, flags)
    }

    /// A write that blocks returns only when all is written.
    pub fn write_whole(&mut self, number: usize, arguments: [usize; 6], flags: usize) -> Answer {
        let (descriptor, buffers) = (arguments[0], buffers(number, arguments)?);
        let blocks = flags & MSG_DONTWAIT == 0
            && self.files.get(descriptor).is_some_and(|file| !file.is_nonblocking.get());
        let mut done = if self.thread().retry.is_some() { self.thread().progress.0 } else { 0 };
        loop {
            let result = match buffers.rest(done) {
                [start, length] if done > 0 => {
                    self.use_pipe(nr::WRITE, [descriptor, start, length, 0, 0, 0], flags)
                }
                _ => self.use_pipe(number, arguments, flags),
            };
            match result {
                Ok(more @ 1..) if blocks && done + more < buffers.length() => done += more,
                Ok(more) => return Ok(done + more),
                Err(Stop::Block(wait)) if done == 0 || self.interruption().is_none() => {
                    self.thread_mut().progress.0 = done;
                    return Err(Stop::Block(wait));
                }
                Err(stop) => return if done > 0 { Ok(done) } else { Err(stop) },
            }
        }
    }

    /// Makes a call on a real pipe, and waits here if that would block.
    pub fn use_pipe(&mut self, number: usize, arguments: [usize; 6], flags: usize) -> Answer {
        let file = self.entry(arguments[0], ENOTSOCK)?;
        let pipe = file.pipe().ok_or(ENOTSOCK)?;
        match sys::call(number, arguments) {
            Err(EAGAIN) if pipe.is_socket && !file.is_nonblocking.get() => {
                self.would_block(&file, flags, self.timeout_of_pair(number, arguments[0]))
            }
            Err(EAGAIN) => self.would_block(&file, flags, Deadline::NEVER),
            Err(EPIPE) if flags & MSG_NOSIGNAL == 0 => {
                self.raise(Signal::new(SIGPIPE, 0), Some(self.thread().id));
                fail(EPIPE)
            }
            result => {
                self.pipe_was_used(pipe);
                // A call that is made again is not counted, and other processes must hear of this.
                shared::header().calls.fetch_add(1, core::sync::atomic::Ordering::Relaxed);
                Ok(result?)
            }
        }
    }

    /// When the call `number` on one of a pair of sockets gives up.
    fn timeout_of_pair(&self, number: usize, descriptor: usize) -> Deadline {
        let is_read = matches!(number, nr::READ | nr::READV | nr::RECVFROM | nr::RECVMSG);
        let ((level, name), mut time) = (if is_read { SO_RCVTIMEO } else { SO_SNDTIMEO }, [0; 2]);
        let _ = sys!(nr::GETSOCKOPT, descriptor, level, name, &mut time, &mut 16);
        let timeout = join(time, MICROSECOND).filter(|&it| it > 0);
        timeout.map_or(Deadline::NEVER, |it| self.deadline(self.clock.after(it)))
    }
}

fn as_signalfd_info(Signal { number, code, details: [sender, value] }: Signal) -> [u8; INFO_SIZE] {
    let halves = |word: u64| [word as u32, (word >> 32) as u32];
    let mut words = [0; INFO_SIZE / 4];
    (words[0], words[2]) = (number, code as u32);
    if code == Signal::FROM_TIMER {
        [words[6], words[8]] = halves(sender);
    } else {
        [words[3], words[4]] = halves(sender);
    }
    if number == SIGCHLD && code > 0 {
        words[10] = value as u32;
    } else {
        (words[11], [words[12], words[13]]) = (value as u32, halves(value));
    }
    core::array::from_fn(|at| words[at / 4].to_le_bytes()[at % 4])
}
