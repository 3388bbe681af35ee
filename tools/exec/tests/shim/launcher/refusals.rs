//! What the shim does not do, it names. What it only pretends to do, it does not pass on.

use std::net::TcpStream;

use libc::*;
use waylay_exec::Report;

use crate::calls::sockets::{V4, bound, int, send_message, send_to};
use crate::guest::*;
use crate::host::{self, Run};

guests! { ask_in_vain, connect_by_tcp, send_from_a_child, pass_nonsense }

tests! {
    each_refusal_is_named,
    a_tcp_connection_to_a_peer_ends_the_run,
    a_socket_in_two_processes_ends_the_run,
    no_arguments_make_the_shim_itself_fail,
}

/// The guest that makes the calls which cannot be compared with Linux's.
pub fn guest() -> String {
    name_of!(ask_in_vain)
}

fn ask_in_vain() {
    let unnamed =
        [SYS_rseq, SYS_clone3, SYS_openat2, SYS_fchmodat2, SYS_pidfd_open, SYS_pkey_alloc];
    let more = [SYS_pidfd_send_signal, SYS_mbind, SYS_set_mempolicy, SYS_get_mempolicy];
    let probes = [SYS_io_uring_setup, SYS_mknod, SYS_mknodat];
    let needs = [SYS_shmget, SYS_semget, SYS_msgget, SYS_mq_open, SYS_io_setup, SYS_ptrace];
    for call in [&unnamed[..], &more, &probes, &needs, &[SYS_unshare, 9999]].concat() {
        assert_eq!(sys!(call), -i64::from(ENOSYS), "call {call}");
    }
    for (family, kind) in [(AF_UNIX, SOCK_STREAM), (AF_PACKET, SOCK_RAW)] {
        assert_eq!(sys!(SYS_socket, family, kind, 0), -i64::from(EAFNOSUPPORT));
    }
    assert_eq!(sys!(SYS_clone, CLONE_VM | CLONE_UNTRACED), -i64::from(EINVAL));
    let mut ends = [0i32; 2];
    must!(SYS_socketpair, AF_UNIX, SOCK_DGRAM, 0, &mut ends);
    let rights = int(SOL_SOCKET, SCM_RIGHTS, bound(V4).0 as i32);
    assert_eq!(send_message(ends[0].into(), &["x"], &[rights]), -i64::from(EOPNOTSUPP));
    // Natively one would wait for every disk, and a container may deny the other.
    assert_eq!([sys!(SYS_sync), sys!(SYS_personality, u32::MAX)], [0, 0]);
}

fn each_refusal_is_named() {
    let run = Run::of(&host::guest(&guest()), 1);
    run.output();
    let mut named = Vec::from_iter(run.reports.iter().filter_map(|(_, report)| match report {
        Report::Probed(what) => Some(format!("probed {what}")),
        Report::Refused(what) => Some(what.clone()),
        _ => None,
    }));
    named.dedup();
    let expected = [
        "probed io_uring",
        "probed a named pipe or a device",
        "System V IPC",
        "a message queue",
        "asynchronous I/O",
        "ptrace",
        "a namespace",
        "system call 9999",
        "probed a Unix socket",
        "a socket of family 17, type 3 and protocol 0",
        "LeakSanitizer's search (set ASAN_OPTIONS=detect_leaks=0)",
        "passing descriptors or credentials over a socket",
    ];
    assert_eq!(named, expected);
}

fn connect_by_tcp() {
    drop(TcpStream::connect("127.1.0.2:80"));
}

fn a_tcp_connection_to_a_peer_ends_the_run() {
    let run = Run::of(&host::guest(&name_of!(connect_by_tcp)), 1);
    assert_eq!(run.failure(), "connected to 127.1.0.2:80 by TCP, and only UDP is simulated");
}

fn send_from_a_child() {
    let (socket, address) = bound(V4);
    status_of(in_child(|| _ = send_to(socket, "x", address)));
}

fn a_socket_in_two_processes_ends_the_run() {
    let run = Run::of(&host::guest(&name_of!(send_from_a_child)), 1);
    assert!(run.failure().contains("used a socket in a child process"));
}

/// Gives odd arguments to calls that the shim simulates, and that touch nothing real.
fn pass_nonsense() {
    let sockets = SYS_connect..=SYS_getpeername;
    let timers = SYS_timer_create..=SYS_timer_delete;
    let others = [
        SYS_read,
        SYS_write,
        SYS_readv,
        SYS_writev,
        SYS_poll,
        SYS_ppoll,
        SYS_select,
        SYS_pselect6,
        SYS_setsockopt,
        SYS_getsockopt,
        SYS_sendmmsg,
        SYS_recvmmsg,
        SYS_epoll_ctl,
        SYS_epoll_wait,
        SYS_futex,
        SYS_nanosleep,
        SYS_clock_nanosleep,
        SYS_clock_gettime,
        SYS_timerfd_settime,
        SYS_rt_sigtimedwait,
        SYS_getrandom,
        SYS_wait4,
        SYS_waitid,
        SYS_getcwd,
        SYS_getdents64,
    ];
    let calls = Vec::from_iter(sockets.chain(timers).chain(others));
    let page = must!(SYS_mmap, 0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    let socket = bound(V4).0;
    let files = [SYS_epoll_create1, SYS_eventfd, SYS_timerfd_create].map(|call| must!(call));
    let odd = [0, 0, 3, 8, 16, 28, 41, -1, i64::MAX, i64::MIN, u32::MAX.into(), page + 4090];
    let values = [&odd[..], &files, &[socket; 3], &[page; 4]].concat();
    let mut state = 1u64;
    let mut pick = |count: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % count
    };
    // Whatever blocks is interrupted, and whatever a timer sends is put off.
    catch(SIGALRM, 0);
    must!(SYS_rt_sigprocmask, SIG_SETMASK, &!set_of(&[SIGALRM]), 0, 8);
    under_alarms(|| {
        for _ in 0..20_000 {
            let call = calls[pick(calls.len())];
            let mut arguments = [(); 6].map(|()| values[pick(values.len())] as usize);
            for (at, byte) in
                (page..).zip([(); 8].map(|()| values[pick(values.len())].to_le_bytes()).concat())
            {
                crate::raw::poke(at, byte);
            }
            // A mask could keep the alarm out, and a timer could send what cannot be blocked.
            for (its, place, value) in
                [(SYS_ppoll, 3, 0), (SYS_pselect6, 5, 0), (SYS_timer_create, 1, NOWHERE)]
            {
                arguments[place] = if its == call { value } else { arguments[place] };
            }
            crate::raw::call_unnoted(call, &arguments);
        }
    });
    println!("survived");
}

fn no_arguments_make_the_shim_itself_fail() {
    assert_eq!(Run::of(&host::guest(&name_of!(pass_nonsense)), 1).output(), "survived\n");
}
