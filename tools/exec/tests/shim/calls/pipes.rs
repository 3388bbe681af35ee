//! Pipes, pairs of sockets and event counters.

use libc::*;

use super::sockets::{get, receive, receive_message, send_message, send_text};
use crate::guest::*;
use crate::raw::Word;

guests! {
    a_pipe_carries_bytes_until_it_is_closed,
    a_long_write_waits_for_its_reader,
    a_broken_pipe_raises_sigpipe,
    a_pair_of_sockets_carries_both_ways,
    a_pair_of_sockets_names_its_maker,
    an_event_counter_adds_up,
    a_full_event_counter_makes_its_writer_wait,
}

fn socket_pair(kind: c_int) -> [i64; 2] {
    let mut ends = [0i32; 2];
    must!(SYS_socketpair, AF_UNIX, kind, 0, &mut ends);
    ends.map(i64::from)
}

fn a_pipe_carries_bytes_until_it_is_closed() {
    let (mut ends, mut waiting) = ([0i32; 2], 0);
    show!(SYS_pipe, &mut ends);
    let [reader, writer] = ends.map(i64::from);
    see!(ends, put(writer, "abc"), put(writer, ""), put(reader, "x"), take(writer, 1));
    show!(SYS_writev, writer, &[["de".word(), 2], ["f".word(), 1]], 2);
    show!(SYS_ioctl, reader, FIONREAD, &mut waiting);
    see!(waiting, take(reader, 2), take(reader, 0));
    show!(SYS_pread64, reader, &mut [0u8; 1], 1, 0);
    show!(SYS_ioctl, reader, TCGETS, &mut [0u8; 64]);
    must!(SYS_close, writer);
    see!(events(reader), take(reader, 9), take(reader, 9), events(reader));
    see!(take(new_pipe(O_NONBLOCK)[0], 1));
    show!(SYS_pipe2, NOWHERE, 0);
    show!(SYS_pipe2, &mut ends, 1);
}

fn a_long_write_waits_for_its_reader() {
    const LENGTH: usize = 1 << 20;
    let text = "0123456789abcdef".repeat(LENGTH / 16);
    let (head, tail) = text.split_at(100_001);
    let writes: [(_, &dyn Fn(i64) -> i64); 3] = [
        (new_pipe(0), &|to| put(to, &text)),
        (new_pipe(0), &|to| sys!(SYS_writev, to, &[head, tail].map(|it| [it.word(), it.len()]), 2)),
        (socket_pair(SOCK_STREAM), &|to| send_text(to, &text, 0)),
    ];
    for ([reader, writer], write) in writes {
        let parts = move || {
            std::iter::from_fn(|| take(reader, 50_000).ok().filter(|it| !it.is_empty())).collect()
        };
        let reading = std::thread::spawn(parts);
        see!(write(writer));
        must!(SYS_close, writer);
        let read: String = reading.join().unwrap();
        see!(read.len(), read == text);
    }
    let [_, writer] = new_pipe(O_NONBLOCK);
    show!(SYS_fcntl, writer, F_SETPIPE_SZ, 4096);
    see!(put(writer, &text), put(writer, "x"), events(writer));
}

fn a_broken_pipe_raises_sigpipe() {
    catch(SIGPIPE, 0);
    for [reader, writer] in [new_pipe(0), socket_pair(SOCK_STREAM)] {
        must!(SYS_close, reader);
        see!(
            events(writer),
            put(writer, "x"),
            logged(),
            send_text(writer, "x", MSG_NOSIGNAL),
            logged()
        );
    }
}

fn a_pair_of_sockets_carries_both_ways() {
    for kind in [SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET] {
        let [near, far] = socket_pair(kind);
        see!(get(near, SOL_SOCKET, SO_TYPE), receive(far, 9, MSG_DONTWAIT));
        see!(send_text(near, "ab", 0), put(near, "cd"), receive(far, 9, MSG_PEEK), take(far, 9));
        see!(send_message(far, &["e", "f"], &[]), receive_message(near, 0, 0));
        show!(SYS_setsockopt, near, SOL_SOCKET, SO_RCVTIMEO, &[0i64, 20_000], 16);
        waits(|| show!(SYS_read, near, &mut [0u8; 1], 1));
        show!(SYS_shutdown, far, SHUT_WR);
        see!(events(near), receive(near, 9, MSG_DONTWAIT));
    }
}

fn a_pair_of_sockets_names_its_maker() {
    let mut credentials = [0i32; 3];
    show!(
        SYS_getsockopt,
        socket_pair(SOCK_STREAM)[0],
        SOL_SOCKET,
        SO_PEERCRED,
        &mut credentials,
        &mut 12
    );
    assert_eq!(
        credentials.map(i64::from),
        [SYS_getpid, SYS_geteuid, SYS_getegid].map(|it| sys!(it))
    );
}

fn an_event_counter_adds_up() {
    let counter = must!(SYS_eventfd, 2);
    show!(SYS_write, counter, &3u64, 8);
    see!(events(counter), take(counter, 7), take(counter, 99), events(counter), put(counter, "x"));
    show!(SYS_write, counter, &u64::MAX, 8);
    let slow = std::thread::spawn(move || (nap(), sys!(SYS_write, counter, &9u64, 8)));
    see!(take(counter, 8), slow.join().unwrap());

    let semaphore = must!(SYS_eventfd2, 2, EFD_SEMAPHORE | EFD_NONBLOCK);
    see!(take(semaphore, 8), take(semaphore, 8), take(semaphore, 8));
    show!(SYS_eventfd2, 0, 2);
}

fn a_full_event_counter_makes_its_writer_wait() {
    for flags in [EFD_NONBLOCK, 0] {
        let counter = must!(SYS_eventfd2, 0, flags);
        show!(SYS_write, counter, &(u64::MAX - 1), 8);
        see!(events(counter));
        let slow = (flags == 0).then(|| std::thread::spawn(move || (nap(), take(counter, 8))));
        show!(SYS_write, counter, &1u64, 8);
        see!(slow.map(|it| it.join().unwrap()));
    }
}
