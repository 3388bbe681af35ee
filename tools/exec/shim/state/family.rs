//! A process's parent and children. They take turns: a child runs while its parent has nothing to do.

use alloc::vec::Vec;

pub struct Child {
    pub pid: i32,
    pub real_pid: usize,
    pub slot: usize,
    /// The uptime in microseconds at which it next has something to do.
    pub next: i64,
    /// The peer's count of calls when it last stopped. If that has moved, a pipe may be ready.
    pub calls: u64,
    /// The time and the inbox's length when it last ran, and could have taken what had arrived.
    pub inbox: (i64, usize),
    /// How it ended, as `wait` gives it.
    pub status: Option<i32>,
}

pub struct Family {
    pub pid: i32,
    /// The parent's slot and id, unless this is the peer's first process.
    pub parent: Option<(usize, i32)>,
    pub children: Vec<Child>,
    /// Whether it may let time pass. The first process may, and a child whose parent only waits for it.
    pub leads: bool,
    /// Until a child of `posix_spawn` starts its program, its parent's stack pointer.
    pub spawned_from: Option<usize>,
}

impl Family {
    pub fn running(&self) -> impl Iterator<Item = &Child> {
        self.children.iter().filter(|child| child.status.is_none())
    }
}
