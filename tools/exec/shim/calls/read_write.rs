//! Reading and writing descriptors that are simulated, or that could block.

use alloc::vec::Vec;

use super::messages::{Buffers, Message};
use crate::abi::*;
use crate::kernel::Kernel;
use crate::raw::{shared, sys, user};
use crate::state::clock::Deadline;
use crate::state::files::{File, Kind};
use crate::state::signals::Signal;

/// The most bytes that are copied at once.
const PIECE: usize = 64 << 10;

fn buffers(number: usize, [_, start, count, ..]: [usize; 6]) -> Result<Buffers, Errno> {
    match number {
        nr::READ | nr::PREAD | nr::WRITE => Ok(Buffers::One([start, count])),
        _ => Buffers::read(start, count),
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
            Kind::Socket(_) => return self.recvfrom(arguments[0], buffers, 0, 0, 0),
            Kind::Random => return fill_with_entropy(&buffers, true),
            Kind::Console(_) | Kind::Watcher(_) => 0,
            _ if buffers.length() < 8 => return fail(EINVAL),
            Kind::Epoll(_) => return fail(EINVAL),
            Kind::Signals(set) => match self.take_signal(set.get()) {
                Some(signal) => return Ok(buffers.scatter(&as_signalfd_info(signal))?),
                None => 0,
            },
            Kind::Timer(id) => {
                self.timers.get_mut(id).map_or(0, |it| core::mem::take(&mut it.expirations))
            }
            Kind::Counter { value, is_semaphore, .. } => {
                let taken = if *is_semaphore { value.get().min(1) } else { value.get() };
                value.set(value.get() - taken);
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
            Kind::Pipe(_) if number == nr::WRITE => return self.write_whole(file, arguments),
            Kind::Pipe(_) => return self.use_pipe(number, arguments, 0),
            Kind::Socket(_) => return self.send(arguments[0], &Message::of(buffers), 0),
            Kind::Console(stream) => {
                for (start, length) in pieces(&buffers) {
                    shared::emit(*stream, &[&user::read_vec(start, length)?]);
                }
            }
            Kind::Counter { value, edges, .. } => {
                let &[[start, (8..)], ..] = buffers.all() else { return fail(EINVAL) };
                let sum = value.get().checked_add(user::read(start)?).filter(|&sum| sum < u64::MAX);
                value.set(sum.ok_or(EAGAIN)?);
                edges.set(edges.get() + 1);
                self.wake_all(Event::Io);
                return Ok(8);
            }
            Kind::Random => {}
            _ => return fail(EINVAL),
        }
        Ok(buffers.length())
    }

    /// A `write` that blocks returns only when all is written.
    fn write_whole(&mut self, file: &File, [descriptor, start, length, ..]: [usize; 6]) -> Answer {
        let mut done = if self.thread().retry.is_some() { self.thread().progress.0 } else { 0 };
        loop {
            match self.use_pipe(nr::WRITE, [descriptor, start + done, length - done, 0, 0, 0], 0) {
                Ok(more) if done + more < length && !file.is_nonblocking.get() => done += more,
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
        match (sys::call(number, arguments), self.files.get(arguments[0])) {
            (Err(EAGAIN), Some(file)) => self.would_block(&file, flags, Deadline::NEVER),
            (Err(EPIPE), _) if flags & MSG_NOSIGNAL == 0 => {
                self.raise(Signal::new(SIGPIPE, 0), Some(self.thread().id));
                fail(EPIPE)
            }
            (result, _) => {
                self.pipes_have_changed();
                // A call that is made again is not counted, and other processes must hear of this.
                shared::header().calls.fetch_add(1, core::sync::atomic::Ordering::Relaxed);
                Ok(result?)
            }
        }
    }
}

fn as_signalfd_info(signal: Signal) -> [u8; 128] {
    let mut info = [0; 128];
    let words = [signal.number, 0, signal.code as u32, signal.details[0] as u32];
    info[..16].copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
    info
}
