//! `epoll`, with edges, one-shot watches and nesting.

use alloc::rc::Rc;

use super::poll::ALWAYS;
use crate::abi::*;
use crate::kernel::Kernel;

use crate::raw::user;
use crate::state::clock::Deadline;
use crate::state::files::{File, Kind, Watch};

constants! { usize: ADD = 1, DELETE = 2, MODIFY = 3, EVENT_SIZE = 12, MAX_DEPTH = 5 }
constants! { u32: ONE_SHOT = 1 << 30, EDGE_TRIGGERED = 1 << 31 }

/// Whether `file` is `epoll`, or watches it at any depth.
fn reaches(file: &Rc<File>, epoll: &Rc<File>) -> bool {
    let Kind::Epoll(watches) = &file.kind else { return false };
    Rc::ptr_eq(file, epoll)
        || watches.borrow().iter().filter_map(|it| it.file.upgrade()).any(|it| reaches(&it, epoll))
}

/// How many `epoll`s are in the longest chain from `file` down.
fn depth(file: &File) -> usize {
    let Kind::Epoll(watches) = &file.kind else { return 0 };
    1 + watches
        .borrow()
        .iter()
        .filter_map(|it| Some(depth(&*it.file.upgrade()?)))
        .max()
        .unwrap_or(0)
}

impl Kernel {
    /// The events that a watch has to report, and its file's count of edges.
    pub fn news(&self, watch: &Watch) -> (u32, u64) {
        let Some(file) = watch.file.upgrade().filter(|_| !watch.is_spent) else { return (0, 0) };
        let (events, edges) = self.readiness(&file);
        let is_old = watch.events & EDGE_TRIGGERED != 0 && watch.reported == Some(edges);
        (if is_old { 0 } else { events & (watch.events | ALWAYS) & !POLLNVAL }, edges)
    }

    pub fn epoll_ctl(
        &mut self,
        epoll: usize,
        operation: usize,
        descriptor: usize,
        event: usize,
    ) -> Answer {
        let (file, epoll) = (self.entry(descriptor, EPERM)?, self.entry(epoll, EINVAL)?);
        let Kind::Epoll(watches) = &epoll.kind else { return fail(EINVAL) };
        if reaches(&file, &epoll) || depth(&file) >= MAX_DEPTH {
            return fail(if Rc::ptr_eq(&file, &epoll) { EINVAL } else { ELOOP });
        }
        let (mut watches, file) = (watches.borrow_mut(), Rc::downgrade(&file));
        watches.retain(|watch| watch.file.strong_count() > 0);
        let place =
            watches.iter().position(|it| it.descriptor == descriptor && it.file.ptr_eq(&file));
        let watch = || {
            let (events, data) = (user::read(event)?, user::read(event + 4)?);
            Ok::<_, Errno>(Watch {
                descriptor,
                file,
                events,
                data,
                reported: None,
                is_spent: false,
            })
        };
        match (operation, place) {
            (ADD, None) => watches.push(watch()?),
            (MODIFY, Some(place)) => watches[place] = watch()?,
            (DELETE, Some(place)) => drop(watches.remove(place)),
            (ADD, Some(_)) => return fail(EEXIST),
            (MODIFY | DELETE, None) => return fail(ENOENT),
            _ => return fail(EINVAL),
        }
        self.wake_all(Event::Io);
        Ok(0)
    }

    pub fn epoll_wait(
        &mut self,
        epoll: usize,
        results: usize,
        most: i32,
        until: Deadline,
    ) -> Answer {
        let epoll = self.entry(epoll, EINVAL)?;
        let (Kind::Epoll(watches), 1..) = (&epoll.kind, most) else { return fail(EINVAL) };
        let (mut watches, mut count) = (watches.borrow_mut(), 0);
        for place in 0..watches.len() {
            let (events @ 1.., edges) = self.news(&watches[place]) else { continue };
            let watch = &mut watches[place];
            user::write(
                results + count * EVENT_SIZE,
                [events, watch.data as u32, (watch.data >> 32) as u32],
            )?;
            (watch.reported, watch.is_spent) = (Some(edges), watch.events & ONE_SHOT != 0);
            count += 1;
            if count == most as usize {
                // Those that found no room come first next time.
                watches.rotate_left(place + 1);
                break;
            }
        }
        self.wait_unless(count > 0, until).map(|()| count)
    }
}
