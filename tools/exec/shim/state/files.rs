//! The descriptors that are simulated, or that could block.
//!
//! Each has a real descriptor behind it, so that Linux picks the numbers and keeps `FD_CLOEXEC`.
//! Ordinary files have no entry here.

use alloc::rc::{Rc, Weak};
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use super::socket::Socket;
use super::timers::TimerId;

pub struct File {
    pub kind: Kind,
    pub is_nonblocking: Cell<bool>,
}

#[expect(clippy::large_enum_variant, reason = "there are few, and each is on the heap already")]
pub enum Kind {
    /// Standard output or error, with the kind of record that it makes. It passes for a terminal,
    /// so that a line is written when it is printed.
    Console(u8),
    Random,
    Pipe(Pipe),
    Socket(RefCell<Socket>),
    Epoll(RefCell<Vec<Watch>>),
    /// An `eventfd`, with how often it has been read or written.
    Counter {
        value: Cell<u64>,
        is_semaphore: bool,
        edges: Cell<u64>,
    },
    Timer(TimerId),
    /// A `signalfd`, with its set.
    Signals(Cell<u64>),
    /// An `inotify`, to which nothing is ever reported. It counts its watches.
    Watcher(Cell<usize>),
}

/// One end of a real pipe or pair of sockets, which is never left to block.
#[derive(Clone, Default)]
pub struct Pipe {
    pub is_socket: bool,
    /// Its events as they were at some count of `Kernel::pipe_changes`.
    pub known: Cell<Option<(u64, u32)>>,
    /// How often this process has used either end.
    pub uses: Rc<Cell<u64>>,
}

/// One descriptor in an `epoll`.
pub struct Watch {
    pub descriptor: usize,
    pub file: Weak<File>,
    pub events: u32,
    pub data: u64,
    /// For `EPOLLET`: the file's count of edges when it was last reported.
    pub reported: Option<u64>,
    /// For `EPOLLONESHOT`.
    pub is_spent: bool,
}

#[derive(Default)]
pub struct Files(Vec<Option<Rc<File>>>);

impl Files {
    pub fn get(&self, descriptor: usize) -> Option<Rc<File>> {
        self.0.get(descriptor as u32 as usize)?.clone()
    }

    /// Notes what a real descriptor stands for, and returns what it stood for until now.
    pub fn set(&mut self, descriptor: usize, file: Option<Rc<File>>) -> Option<Rc<File>> {
        if self.0.len() <= descriptor {
            self.0.resize(descriptor + 1, None);
        }
        core::mem::replace(&mut self.0[descriptor], file)
    }

    /// A descriptor that stands for `file`.
    pub fn find(&self, file: &File) -> Option<usize> {
        self.0.iter().position(|it| it.as_deref().is_some_and(|it| core::ptr::eq(it, file)))
    }

    /// No descriptor from this one on is open.
    pub fn end(&self) -> usize {
        self.0.len()
    }
}

impl File {
    pub fn pipe(&self) -> Option<&Pipe> {
        if let Kind::Pipe(pipe) = &self.kind { Some(pipe) } else { None }
    }

    pub fn socket(&self) -> Option<&RefCell<Socket>> {
        if let Kind::Socket(socket) = &self.kind { Some(socket) } else { None }
    }
}
