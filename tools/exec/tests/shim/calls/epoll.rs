//! `epoll`.

use libc::*;

use super::sockets::{V4, pair};
use crate::guest::*;

guests! {
    a_level_is_reported_until_it_is_drained,
    an_edge_is_reported_once,
    a_one_shot_watch_waits_to_be_armed_again,
    one_epoll_can_watch_another,
    a_short_list_starves_no_descriptor,
    a_watch_lasts_as_long_as_its_file,
    a_wait_ends_at_its_timeout_or_an_event,
    bad_requests_are_refused,
}

fn control(epoll: i64, operation: c_int, descriptor: i64, events: c_int) -> i64 {
    sys!(SYS_epoll_ctl, epoll, operation, descriptor, &[events, descriptor as i32, 77])
}

fn watching(descriptors: &[i64], events: c_int) -> i64 {
    let epoll = must!(SYS_epoll_create1, EPOLL_CLOEXEC);
    descriptors.iter().for_each(|&it| assert_eq!(control(epoll, EPOLL_CTL_ADD, it, events), 0));
    epoll
}

fn wait(epoll: i64, most: usize, timeout: i32) -> Vec<[i32; 3]> {
    let mut events = vec![[0; 3]; most];
    let count = must!(SYS_epoll_wait, epoll, &mut *events, most, timeout);
    events[..count as usize].to_vec()
}

fn ready(epoll: i64) -> Vec<[i32; 3]> {
    wait(epoll, 8, 0)
}

/// A descriptor to read of each kind, with the one that writes to it.
fn channels() -> [[i64; 2]; 3] {
    [new_pipe(0), pair(V4), [must!(SYS_eventfd2, 0, 0); 2]]
}

const WORD: &str = "\x01\0\0\0\0\0\0\0";

fn a_level_is_reported_until_it_is_drained() {
    for [reader, writer] in channels() {
        let epoll = watching(&[reader], EPOLLIN);
        see!(ready(epoll), put(writer, WORD), wait(epoll, 8, -1), ready(epoll));
        see!(take(reader, 8), ready(epoll));
        see!(control(epoll, EPOLL_CTL_MOD, reader, EPOLLOUT), ready(epoll));
        see!(control(epoll, EPOLL_CTL_DEL, reader, 0), ready(epoll));
    }
    let [reader, writer] = new_pipe(0);
    must!(SYS_close, writer);
    see!(ready(watching(&[reader], 0)));
}

fn an_edge_is_reported_once() {
    for [reader, writer] in channels() {
        let epoll = watching(&[reader], EPOLLIN | EPOLLET);
        see!(put(writer, WORD), wait(epoll, 8, -1), ready(epoll));
        see!(put(new_pipe(0)[1], "elsewhere"), ready(epoll));
        see!(put(writer, WORD), wait(epoll, 8, -1), ready(epoll));
        see!(control(epoll, EPOLL_CTL_MOD, reader, EPOLLIN | EPOLLET), ready(epoll));
        see!(take(reader, 99), put(writer, WORD), wait(epoll, 8, -1));
    }
    let timer = must!(SYS_timerfd_create, CLOCK_MONOTONIC, 0);
    let epoll = watching(&[timer], EPOLLIN | EPOLLET);
    must!(SYS_timerfd_settime, timer, 0, &[[0; 2], BRIEF], 0);
    see!(wait(epoll, 8, -1), ready(epoll));
}

fn a_one_shot_watch_waits_to_be_armed_again() {
    for [reader, writer] in channels() {
        let epoll = watching(&[reader], EPOLLIN | EPOLLONESHOT);
        see!(put(writer, WORD), wait(epoll, 8, -1), put(writer, WORD), ready(epoll));
        see!(control(epoll, EPOLL_CTL_ADD, reader, EPOLLIN));
        see!(control(epoll, EPOLL_CTL_MOD, reader, EPOLLIN | EPOLLONESHOT), ready(epoll));
    }
}

fn one_epoll_can_watch_another() {
    for [reader, writer] in channels() {
        let inner = watching(&[reader], EPOLLIN);
        let (outer, edge) = (watching(&[inner], EPOLLIN), watching(&[inner], EPOLLIN | EPOLLET));
        see!(ready(outer), events(outer), put(writer, WORD), wait(outer, 8, -1), events(outer));
        see!(wait(edge, 8, -1), ready(edge), take(reader, 8), ready(outer));
        see!(control(inner, EPOLL_CTL_ADD, outer, EPOLLIN));
    }
    let mut top = watching(&[], 0);
    for _ in 0..6 {
        let next = watching(&[], 0);
        let result = control(next, EPOLL_CTL_ADD, top, EPOLLIN);
        top = if result == 0 { next } else { top };
    }
    see!(control(watching(&[], 0), EPOLL_CTL_ADD, top, EPOLLIN));
}

fn a_short_list_starves_no_descriptor() {
    let epoll = watching(&[(); 3].map(|()| must!(SYS_eventfd2, 1, 0)), EPOLLIN);
    see!(wait(epoll, 2, 0), wait(epoll, 2, 0), wait(epoll, 1, 0), wait(epoll, 1, 0));
}

fn a_watch_lasts_as_long_as_its_file() {
    for [reader, writer] in channels() {
        let (epoll, copy) = (watching(&[reader], EPOLLIN), must!(SYS_dup, reader));
        put(writer, WORD);
        must!(SYS_close, reader);
        see!(wait(epoll, 8, -1));
        must!(SYS_close, copy);
        see!(ready(epoll));
    }
}

fn a_wait_ends_at_its_timeout_or_an_event() {
    let (epoll, counter) = (must!(SYS_epoll_create, 1), must!(SYS_eventfd2, 1, 0));
    waits(|| show!(SYS_epoll_wait, epoll, &mut [0; 3], 1, 2));
    waits(|| show!(SYS_epoll_pwait2, epoll, &mut [0; 3], 1, &BRIEF, 0, 8));
    let slow = std::thread::spawn(move || (nap(), control(epoll, EPOLL_CTL_ADD, counter, EPOLLIN)));
    see!(wait(epoll, 8, -1), slow.join().unwrap());
}

fn bad_requests_are_refused() {
    let (epoll, [reader, _]) = (watching(&[], 0), new_pipe(0));
    let file = must!(SYS_open, c"file", O_CREAT | O_RDWR, 0o600);
    for descriptor in [epoll, file, CLOSED.into()] {
        see!(control(epoll, EPOLL_CTL_ADD, descriptor, EPOLLIN));
        see!(control(descriptor, EPOLL_CTL_MOD, reader, EPOLLIN));
        show!(SYS_epoll_wait, descriptor, &mut [0; 3], 1, 0);
    }
    see!(control(epoll, EPOLL_CTL_DEL, reader, 0), control(epoll, 9, reader, 0), take(epoll, 8));
    show!(SYS_epoll_ctl, epoll, EPOLL_CTL_ADD, reader, NOWHERE);
    show!(SYS_epoll_wait, epoll, &mut [0; 3], 0, 0);
    show!(SYS_epoll_create, 0);
    show!(SYS_epoll_create1, 1);
}
