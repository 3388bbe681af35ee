//! Copying, closing, locking and asking about descriptors.

use libc::*;

use super::sockets::{V4, pair};
use crate::guest::*;

guests! {
    a_copy_shares_its_file_but_not_its_flag_for_exec,
    closed_numbers_are_used_again,
    a_descriptor_can_be_opened_by_its_path,
    a_lock_on_a_file_waits_for_its_holder,
    a_lock_on_a_range_names_its_holder,
    a_folder_can_be_watched,
}

fn flags(descriptor: i64) -> (i64, i64, u32) {
    let mut status = [0u32; 36];
    must!(SYS_fstat, descriptor, &mut status);
    let kind = Some(status[6] & S_IFMT).filter(|&it| it != S_IFREG).unwrap_or(0);
    (sys!(SYS_fcntl, descriptor, F_GETFD), sys!(SYS_fcntl, descriptor, F_GETFL), kind)
}

fn a_copy_shares_its_file_but_not_its_flag_for_exec() {
    let made = [
        must!(SYS_socket, AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, IPPROTO_UDP),
        must!(SYS_eventfd2, 0, EFD_CLOEXEC),
        must!(SYS_timerfd_create, CLOCK_MONOTONIC, TFD_NONBLOCK),
        must!(SYS_epoll_create1, 0),
        new_pipe(O_CLOEXEC)[1],
    ];
    for original in made {
        let copy = must!(SYS_dup, original);
        see!(copy, flags(original), flags(copy));
        show!(SYS_fcntl, copy, F_SETFL, O_NONBLOCK);
        show!(SYS_ioctl, copy, FIOCLEX);
        see!(flags(original), flags(copy));
        show!(SYS_ioctl, original, FIONBIO, &0);
        show!(SYS_fcntl, copy, F_SETFD, 0);
        see!(flags(copy), flags(must!(SYS_fcntl, copy, F_DUPFD_CLOEXEC, 50)));
        show!(SYS_dup2, copy, copy);
        show!(SYS_dup3, copy, copy, 0);
        see!(flags(must!(SYS_dup3, copy, 40, O_CLOEXEC)));
    }
    show!(SYS_dup, CLOSED);
    show!(SYS_dup2, 0, -1);
    show!(SYS_fcntl, CLOSED, F_GETFL);
    show!(SYS_ioctl, CLOSED, FIONBIO, &0);
}

fn closed_numbers_are_used_again() {
    let ([socket, other], [reader, writer]) = (pair(V4), new_pipe(0));
    show!(SYS_dup2, writer, socket);
    see!(put(socket, "piped"), take(reader, 9));
    show!(SYS_close_range, reader, writer, CLOSE_RANGE_CLOEXEC);
    see!(flags(writer));
    show!(SYS_close_range, other, u32::MAX, 0);
    show!(SYS_close_range, 9, 8, 0);
    show!(SYS_close, other);
    show!(SYS_close, -1);
    let file = must!(SYS_memfd_create, c"file", 0);
    see!(file, put(file, "stored"), sys!(SYS_lseek, file, 1, SEEK_SET), take(file, 9));
}

fn a_descriptor_can_be_opened_by_its_path() {
    let [reader, writer] = new_pipe(0);
    let again = must!(SYS_open, &*format!("/dev/fd/{writer}\0"), O_WRONLY);
    see!(again, put(again, "x"), take(reader, 9));
    put(must!(SYS_open, c"/dev/stdout", O_WRONLY), "to standard output\n");
}

fn a_lock_on_a_file_waits_for_its_holder() {
    let [first, second] = [(); 2].map(|()| must!(SYS_open, c"lock", O_CREAT | O_RDWR, 0o600));
    show!(SYS_flock, first, LOCK_EX);
    show!(SYS_flock, second, LOCK_SH | LOCK_NB);
    let slow = std::thread::spawn(move || (nap(), sys!(SYS_flock, first, LOCK_UN)));
    show!(SYS_flock, second, LOCK_EX);
    see!(slow.join().unwrap());
}

fn a_lock_on_a_range_names_its_holder() {
    let (file, [reader, writer]) = (must!(SYS_open, c"lock", O_CREAT | O_RDWR, 0o600), new_pipe(0));
    let (whole, parent) = ([F_WRLCK.into(), 0i64, 0, 0], sys!(SYS_getpid));
    show!(SYS_fcntl, file, F_SETLK, &whole);
    let child = in_child(|| {
        let mut holder = whole;
        show!(SYS_fcntl, file, F_SETLK, &whole);
        show!(SYS_fcntl, file, F_GETLK, &mut holder);
        see!(holder[0], holder[3] == parent);
        put(writer, "x");
        show!(SYS_fcntl, file, F_SETLKW, &whole);
    });
    take(reader, 1).unwrap();
    nap();
    must!(SYS_close, file);
    see!(status_of(child));
}

fn a_folder_can_be_watched() {
    for watcher in [must!(SYS_inotify_init), must!(SYS_inotify_init1, IN_NONBLOCK)] {
        show!(SYS_inotify_add_watch, watcher, c".", IN_CREATE);
        show!(SYS_inotify_add_watch, watcher, c"missing", IN_CREATE);
        see!(events(watcher), sys!(SYS_fcntl, watcher, F_GETFL) & i64::from(O_NONBLOCK));
        show!(SYS_inotify_rm_watch, watcher, 1);
    }
}
