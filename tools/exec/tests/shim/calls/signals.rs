//! Signals: sending, blocking, handling and waiting for them, and faults.

use libc::*;

use super::sockets::{V4, pair};
use crate::guest::*;
use crate::raw::{self, Word};

guests! {
    each_way_of_sending_has_its_code,
    blocked_signals_merge_or_queue,
    a_handler_runs_under_its_own_mask,
    an_action_can_be_read_reset_and_ignored,
    a_handler_can_have_its_own_stack,
    a_handler_interrupts_a_wait,
    a_call_goes_on_if_the_handler_asks,
    a_signal_goes_to_a_thread_that_takes_it,
    a_descriptor_can_take_signals,
    a_fault_tells_where_it_was,
    an_unhandled_signal_ends_the_process,
    bad_requests_are_refused,
}

const QUEUED: c_int = 40;

/// A `siginfo_t` as `sigqueue` makes it.
fn with_value(value: i32) -> [i32; 32] {
    let (mut info, [pid, user]) = ([0; 32], [SYS_getpid, SYS_getuid].map(|it| sys!(it) as i32));
    info[2..7].copy_from_slice(&[SI_QUEUE, 0, pid, user, value]);
    info
}

fn pending() -> u64 {
    let mut set = 0;
    must!(SYS_rt_sigpending, &mut set, 8);
    set
}

fn each_way_of_sending_has_its_code() {
    extern "C" fn handler(signal: c_int, info: &[i32; 32], _: &mut [usize; 38]) {
        let is_own = info[4..6] == with_value(0)[4..6];
        log(&[signal, info[0], info[2], is_own.into(), info[6]]);
    }
    handle(SIGUSR1, handler, 0, &[]);
    let pid = sys!(SYS_getpid);
    show!(SYS_kill, pid, SIGUSR1);
    show!(SYS_tkill, pid, SIGUSR1);
    show!(SYS_tgkill, pid, pid, SIGUSR1);
    show!(SYS_rt_sigqueueinfo, pid, SIGUSR1, &with_value(7));
    show!(SYS_rt_tgsigqueueinfo, pid, pid, SIGUSR1, &with_value(8));
    show!(SYS_kill, pid, 0);
    see!(logged(), raw::vector_across(SYS_kill, [pid.word(), SIGUSR1.word()], 2.5));
}

fn blocked_signals_merge_or_queue() {
    let all = [QUEUED, SIGUSR2, SIGUSR1];
    mask(SIG_BLOCK, &all);
    for signal in [all, all].concat() {
        catch(signal, 0);
        to_self(signal);
    }
    see!(pending(), logged());
    mask(SIG_UNBLOCK, &all);
    see!(pending(), logged());

    mask(SIG_SETMASK, &[QUEUED, SIGKILL, SIGSTOP]);
    let (mut blocked, mut info) = (0u64, [0; 32]);
    show!(SYS_rt_sigprocmask, SIG_BLOCK, 0, &mut blocked, 8);
    [1, 2]
        .into_iter()
        .for_each(|it| show!(SYS_rt_sigqueueinfo, sys!(SYS_getpid), QUEUED, &with_value(it)));
    for _ in 0..3 {
        show!(SYS_rt_sigtimedwait, &blocked, &mut info, &[0i64; 2], 8);
        see!((blocked, info[6]));
    }
    waits(|| show!(SYS_rt_sigtimedwait, &blocked, 0, &BRIEF, 8));
}

fn a_handler_runs_under_its_own_mask() {
    extern "C" fn handler(_: c_int, _: &[i32; 32], context: &mut [usize; 38]) {
        let mut blocked = 0u64;
        sys!(SYS_rt_sigprocmask, SIG_BLOCK, 0, &mut blocked, 8);
        to_self(SIGUSR2);
        log(&[blocked as i32, context[37] as i32]);
    }
    catch(SIGUSR2, 0);
    mask(SIG_BLOCK, &[SIGHUP]);
    for (flags, blocked) in [(0, &[][..]), (SA_NODEFER, &[]), (0, &[SIGUSR2])] {
        handle(SIGUSR1, handler, flags, blocked);
        to_self(SIGUSR1);
        see!(logged());
    }
}

fn an_action_can_be_read_reset_and_ignored() {
    let mut action = [0usize; 4];
    catch(SIGWINCH, SA_RESETHAND);
    to_self(SIGWINCH);
    to_self(SIGWINCH);
    show!(SYS_rt_sigaction, SIGWINCH, 0, &mut action, 8);
    see!(logged(), action[0], action[1]);

    mask(SIG_BLOCK, &[SIGUSR1]);
    to_self(SIGUSR1);
    show!(SYS_rt_sigaction, SIGUSR1, &[SIG_IGN, 0, 0, 0], 0, 8);
    see!(pending());
    to_self(SIGUSR1);
    see!(pending());
    mask(SIG_UNBLOCK, &[SIGUSR1]);
    see!(pending());
}

fn a_handler_can_have_its_own_stack() {
    extern "C" fn handler(_: c_int, _: &[i32; 32], _: &mut [usize; 38]) {
        let mut stack = [0usize; 3];
        sys!(SYS_sigaltstack, 0, &mut stack);
        let is_there = (stack[0]..stack[0] + stack[2]).contains(&(&stack).word());
        log(&[
            is_there.into(),
            stack[1] as i32,
            sys!(SYS_sigaltstack, &[stack[0], 0, stack[2]], 0) as i32,
        ]);
    }
    let (start, mut old) = (vec![0u8; 1 << 16].leak().word(), [0usize; 3]);
    show!(SYS_sigaltstack, &[start, 0, 100], 0);
    show!(SYS_sigaltstack, &[start, 8, 1 << 16], 0);
    show!(SYS_sigaltstack, &[start, 0, 1 << 16], 0);
    for flags in [0, SA_ONSTACK] {
        handle(SIGUSR1, handler, flags, &[]);
        to_self(SIGUSR1);
        see!(logged());
    }
    show!(SYS_sigaltstack, &[0, SS_DISABLE as usize, 0], 0);
    show!(SYS_sigaltstack, 0, &mut old);
    see!(old);
}

fn a_handler_interrupts_a_wait() {
    let epoll = must!(SYS_epoll_create1, 0);
    catch(SIGALRM, 0);
    for descriptor in [new_pipe(0)[0], pair(V4)[0], must!(SYS_eventfd2, 0, 0)] {
        see!(under_alarms(|| take(descriptor, 8)));
    }
    // These are never restarted.
    catch(SIGALRM, SA_RESTART);
    let [socket, _] = pair(V4);
    must!(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &LONG, 16);
    see!(under_alarms(|| take(socket, 8)));
    under_alarms(|| show!(SYS_pause));
    under_alarms(|| show!(SYS_poll, 0, 0, -1));
    under_alarms(|| show!(SYS_select, 0, 0, 0, 0, 0));
    under_alarms(|| show!(SYS_epoll_wait, epoll, &mut [0; 3], 1, -1));
    under_alarms(|| show!(SYS_rt_sigtimedwait, &set_of(&[SIGUSR1]), 0, 0, 8));
}

fn a_call_goes_on_if_the_handler_asks() {
    catch(SIGALRM, SA_RESTART);
    // Enough rounds for the shim to patch the instruction that makes the call.
    for [reader, writer] in [new_pipe(0), pair(V4)].repeat(3) {
        let slow = std::thread::spawn(move || {
            mask(SIG_BLOCK, &[SIGALRM]);
            for _ in 0..3 {
                while logged().is_empty() {
                    nap();
                }
            }
            put(writer, "at last")
        });
        see!(under_alarms(|| take(reader, 8)), slow.join().unwrap());
    }
}

fn a_signal_goes_to_a_thread_that_takes_it() {
    mask(SIG_BLOCK, &[SIGUSR1]);
    catch(SIGUSR1, 0);
    for is_aimed in [false, true] {
        let (sender, receiver) = std::sync::mpsc::channel();
        let other = std::thread::spawn(move || {
            sender.send(sys!(SYS_gettid)).unwrap();
            sys!(SYS_rt_sigsuspend, &0u64, 8)
        });
        let (id, pid) = (receiver.recv().unwrap(), sys!(SYS_getpid));
        see!(if is_aimed {
            sys!(SYS_tgkill, pid, id, SIGUSR1)
        } else {
            sys!(SYS_kill, pid, SIGUSR1)
        });
        see!(other.join().unwrap(), logged(), pending());
    }
}

fn a_descriptor_can_take_signals() {
    mask(SIG_BLOCK, &[SIGUSR1, QUEUED, SIGCHLD]);
    let descriptor = must!(SYS_signalfd4, -1, &set_of(&[SIGUSR1]), 8, SFD_NONBLOCK);
    must!(SYS_rt_sigqueueinfo, sys!(SYS_getpid), QUEUED, &with_value(7));
    see!(events(descriptor), take(descriptor, 128));
    to_self(SIGUSR1);
    see!(events(descriptor), take(descriptor, 127));
    show!(SYS_signalfd4, descriptor, &set_of(&[SIGUSR1, QUEUED]), 8, 0);
    let mut infos = [[0i32; 32]; 3];
    show!(SYS_read, descriptor, &mut infos, 384);
    see!(infos.map(|it| (it[0], it[2], it[3..5] == with_value(0)[4..6], it[11])));

    let waiting = must!(SYS_signalfd, -1, &set_of(&[SIGCHLD]), 8);
    let child = in_child(|| _ = sys!(SYS_exit_group, 3));
    show!(SYS_read, waiting, &mut infos, 128);
    see!((infos[0][0], infos[0][2], i64::from(infos[0][3]) == child, infos[0][10]));
    show!(SYS_signalfd4, new_pipe(0)[0], &0u64, 8, 0);
}

fn a_fault_tells_where_it_was() {
    extern "C" fn handler(signal: c_int, info: &[i32; 32], context: &mut [usize; 38]) {
        let [error, exception, next] = [REG_ERR, REG_TRAPNO, REG_RIP].map(|it| 5 + it as usize);
        let offset = if matches!(signal, SIGSEGV | SIGBUS) { info[4] & 4095 } else { 0 };
        let is_write = context[error] as i32 & 2;
        log(&[signal, info[2], offset, is_write, context[exception] as i32]);
        context[next] += if signal == SIGTRAP { 0 } else { raw::FAULT_LENGTH };
    }
    for signal in [SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP] {
        handle(signal, handler, 0, &[]);
    }
    let page = must!(SYS_mmap, 0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    let empty = must!(SYS_mmap, 0, 4096, PROT_READ, MAP_SHARED, must!(SYS_memfd_create, c"", 0), 0);
    raw::peek(NOWHERE as i64);
    raw::poke(page + 9, 1);
    raw::peek(empty + 10);
    raw::divide_by_zero();
    raw::undefined_instruction();
    raw::breakpoint();
    see!(logged());
}

fn an_unhandled_signal_ends_the_process() {
    // So the machine is left no core.
    must!(SYS_prctl, PR_SET_DUMPABLE, 0);
    for signal in [SIGTERM, SIGKILL, SIGABRT, QUEUED, SIGCHLD, SIGURG, SIGCONT] {
        see!(status_of(in_child(|| to_self(signal))));
    }
    see!(status_of(in_child(raw::undefined_instruction)));
    catch(SIGSEGV, 0);
    mask(SIG_BLOCK, &[SIGSEGV]);
    see!(status_of(in_child(|| raw::poke(NOWHERE as i64, 1))));
}

fn bad_requests_are_refused() {
    let pid = sys!(SYS_getpid);
    for signal in [0, 65, -1, SIGKILL, SIGSTOP] {
        show!(SYS_rt_sigaction, signal, &[0usize; 4], 0, 8);
    }
    show!(SYS_rt_sigaction, SIGUSR1, NOWHERE, 0, 8);
    show!(SYS_rt_sigprocmask, 9, &0u64, 0, 8);
    show!(SYS_rt_sigprocmask, SIG_BLOCK, NOWHERE, 0, 8);
    show!(SYS_kill, pid, 65);
    show!(SYS_kill, i32::MAX, 0);
    show!(SYS_tgkill, pid, i32::MAX, 0);
}
