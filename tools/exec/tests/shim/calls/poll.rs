//! `poll` and `select`, with their forms that take a mask.

use libc::*;

use super::sockets::{V4, pair};
use crate::guest::*;
use crate::raw::Word;

guests! {
    poll_gives_each_descriptor_its_events,
    select_leaves_only_what_is_ready,
    a_wait_ends_at_its_timeout_or_an_event,
    a_mask_lasts_for_one_call,
}

fn poll_gives_each_descriptor_its_events() {
    let ([full, writer], [empty, _], [ended, gone], [socket, other]) =
        (new_pipe(0), new_pipe(0), new_pipe(0), pair(V4));
    put(writer, "x");
    put(other, "x");
    await_input(socket);
    must!(SYS_close, gone);
    let file = must!(SYS_memfd_create, c"file", 0);
    for wanted in [POLLIN, POLLOUT, POLLRDNORM | POLLWRNORM | POLLPRI, 0] {
        let all = [full, writer, empty, ended, socket, other, file, CLOSED.into(), -1];
        let mut entries = all.map(|descriptor| watch(descriptor, wanted));
        show!(SYS_poll, &mut entries, entries.len(), -1);
        see!(entries.map(|entry| entry[1] >> 16));
    }
    show!(SYS_poll, NOWHERE, 1, 0);
    show!(SYS_poll, NOWHERE, u32::MAX, 0);
    show!(SYS_ppoll, 0, 0, &mut [0i64, -1], 0, 8);
}

fn select_leaves_only_what_is_ready() {
    let ([full, writer], [empty, _], [socket, _]) = (new_pipe(0), new_pipe(0), pair(V4));
    put(writer, "x");
    let high = must!(SYS_dup2, full, 70);
    let all = [full, writer, empty, socket, high].iter().fold(0u128, |set, it| set | 1 << it);
    for count in [high + 1, high, 1024] {
        let mut sets = [[all, 0, 0, 0, 0, 0, 0, 0]; 3];
        let [read, write, urgent] = &mut sets;
        show!(SYS_select, count, read, write, urgent, 0);
        see!(sets.map(|set| set[0]));
    }
    show!(SYS_select, 64, &mut (1u64 << 60), 0, 0, 0);
    show!(SYS_select, -1, 0, 0, 0, 0);
    show!(SYS_select, 8, NOWHERE, 0, 0, 0);
    show!(SYS_select, 0, 0, 0, 0, &mut [-1i64, 0]);
    // Programs count on Linux to carry whole seconds over.
    show!(SYS_select, 64, &mut (1u64 << full), 0, 0, &mut [0i64, 2_500_000]);
}

fn a_wait_ends_at_its_timeout_or_an_event() {
    let [reader, writer] = new_pipe(0);
    let (mut set, mut micros, mut nanos, mut left) = (1u64 << reader, [0i64, 2000], BRIEF, BRIEF);
    waits(|| show!(SYS_poll, &mut watch(reader, POLLIN), 1, 2));
    waits(|| show!(SYS_ppoll, &mut watch(reader, POLLIN), 1, &mut left, 0, 8));
    waits(|| show!(SYS_select, 64, &mut set, 0, 0, &mut micros));
    waits(|| show!(SYS_pselect6, 0, 0, 0, 0, &mut nanos, 0));
    see!(set, micros, nanos, left);

    let slow = std::thread::spawn(move || (nap(), put(writer, "x")));
    let mut left = LONG;
    show!(SYS_select, 64, &mut (1u64 << reader), 0, 0, &mut left);
    assert!((1..=LONG[0]).contains(&left[0]));
    see!(slow.join().unwrap());
}

fn a_mask_lasts_for_one_call() {
    let (epoll, none, [_, writer]) = (must!(SYS_epoll_create1, 0), 0u64, new_pipe(0));
    let calls: [&dyn Fn() -> i64; 7] = [
        &|| sys!(SYS_ppoll, 0, 0, 0, &none, 8),
        &|| sys!(SYS_pselect6, 0, 0, 0, 0, 0, &[(&none).word(), 8]),
        &|| sys!(SYS_epoll_pwait, epoll, &mut [0; 3], 1, -1, &none, 8),
        &|| sys!(SYS_epoll_pwait2, epoll, &mut [0; 3], 1, &LONG, &none, 8),
        &|| sys!(SYS_rt_sigsuspend, &none, 8),
        &|| sys!(SYS_ppoll, 0, 0, &mut [0i64; 2], &none, 8),
        &|| sys!(SYS_ppoll, &mut watch(writer, POLLOUT), 1, 0, &none, 8),
    ];
    catch(SIGUSR1, SA_RESTART);
    mask(SIG_BLOCK, &[SIGUSR1]);
    for call in calls {
        to_self(SIGUSR1);
        see!((logged(), call(), logged()));
    }
}
