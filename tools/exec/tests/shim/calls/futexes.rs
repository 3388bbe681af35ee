//! Futexes, and the threads that stand on them.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Barrier, Condvar, Mutex, mpsc};
use std::thread::{scope, spawn};
use std::time::Duration;

use libc::*;

use crate::guest::*;
use crate::raw;

guests! {
    a_wait_checks_its_word_and_its_timeout,
    a_wake_reaches_only_matching_bits,
    waiters_can_be_moved_to_another_word,
    one_call_changes_a_word_and_wakes,
    a_shared_word_wakes_another_process,
    threads_share_locks_and_channels,
    each_thread_has_its_own_state,
    a_thread_that_yields_lets_another_run,
    a_process_outlives_its_first_thread,
}

fn a_wait_checks_its_word_and_its_timeout() {
    let (word, any) = (AtomicU32::new(5), u32::MAX);
    show!(SYS_futex, &word, FUTEX_WAIT, 4, 0);
    show!(SYS_futex, &word, FUTEX_WAKE, 1);
    waits(|| show!(SYS_futex, &word, FUTEX_WAIT | FUTEX_PRIVATE_FLAG, 5, &BRIEF));
    for (clock, flag) in [(CLOCK_MONOTONIC, 0), (CLOCK_REALTIME, FUTEX_CLOCK_REALTIME)] {
        waits(|| show!(SYS_futex, &word, FUTEX_WAIT_BITSET | flag, 5, &soon(clock), 0, any));
    }
    show!(SYS_futex, &word, FUTEX_WAIT_BITSET, 5, &[0i64; 2], 0, 0);
    show!(SYS_futex, &word, FUTEX_WAIT, 5, &[0i64, -1]);
    show!(SYS_futex, NOWHERE, FUTEX_WAIT, 5, 0);
    show!(SYS_futex, NOWHERE + 1, FUTEX_WAIT, 5, 0);
    show!(SYS_futex, &word, 99, 0, 0);
    catch(SIGALRM, 0);
    under_alarms(|| show!(SYS_futex, &word, FUTEX_WAIT, 5, 0));
}

/// Makes a call until its results add up to `count`, since a waiter may not be waiting yet.
fn until_it_reaches(count: i64, call: impl Fn() -> i64) {
    let mut total = 0;
    while total < count {
        nap();
        let more = call();
        assert!(more >= 0);
        total += more;
    }
    see!(total);
}

fn a_wake_reaches_only_matching_bits() {
    let word = &AtomicU32::new(0);
    scope(|scope| {
        let waiters = [1, 2]
            .map(|bit| scope.spawn(move || sys!(SYS_futex, word, FUTEX_WAIT_BITSET, 0, 0, 0, bit)));
        for (waiter, bits) in waiters.into_iter().zip([5, 6]) {
            show!(SYS_futex, word, FUTEX_WAKE_BITSET, 9, 0, 0, 4);
            until_it_reaches(1, || sys!(SYS_futex, word, FUTEX_WAKE_BITSET, 9, 0, 0, bits));
            see!(waiter.join().unwrap());
        }
    });
}

fn waiters_can_be_moved_to_another_word() {
    let [from, to] = &[0, 0].map(AtomicU32::new);
    show!(SYS_futex, from, FUTEX_CMP_REQUEUE, 0, 9, to, 1);
    for operation in [FUTEX_REQUEUE, FUTEX_CMP_REQUEUE] {
        scope(|scope| {
            let waiters = [(); 3].map(|()| scope.spawn(|| sys!(SYS_futex, from, FUTEX_WAIT, 0, 0)));
            until_it_reaches(3, || sys!(SYS_futex, from, operation, 0, 9, to, 0));
            show!(SYS_futex, from, FUTEX_WAKE, 9);
            show!(SYS_futex, to, FUTEX_WAKE, 1);
            show!(SYS_futex, to, FUTEX_WAKE, 9);
            see!(waiters.map(|it| it.join().unwrap()));
        });
    }
}

fn one_call_changes_a_word_and_wakes() {
    let [first, second] = &[0, 12].map(AtomicU32::new);
    for change in [FUTEX_OP_ADD, FUTEX_OP_OR, FUTEX_OP_XOR, FUTEX_OP_ANDN, 8, FUTEX_OP_SET] {
        show!(SYS_futex, first, FUTEX_WAKE_OP, 1, 1, second, change << 28 | 5 << 12);
        see!(second);
    }
    scope(|scope| {
        let waiter = scope.spawn(|| sys!(SYS_futex, second, FUTEX_WAIT, 5, 0));
        let wake_if = |test| {
            sys!(SYS_futex, first, FUTEX_WAKE_OP, 1, 1, second, FUTEX_OP(FUTEX_OP_ADD, 0, test, 5))
        };
        nap();
        see!(wake_if(FUTEX_OP_CMP_LT));
        until_it_reaches(1, || wake_if(FUTEX_OP_CMP_GE));
        see!(waiter.join().unwrap());
    });
}

fn a_shared_word_wakes_another_process() {
    let word = must!(SYS_mmap, 0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    let wait_while = |value: u8| {
        while raw::peek(word) == value {
            sys!(SYS_futex, word, FUTEX_WAIT, i32::from(value), 0);
        }
    };
    let announce = |value| {
        nap();
        raw::poke(word, value);
        must!(SYS_futex, word, FUTEX_WAKE, 1);
    };
    let child = in_child(|| {
        announce(1);
        wait_while(1);
    });
    wait_while(0);
    announce(2);
    see!(status_of(child));
}

fn threads_share_locks_and_channels() {
    let (total, changed, barrier) = (&Mutex::new(0), &Condvar::new(), &Barrier::new(8));
    let (sender, receiver) = mpsc::sync_channel(1);
    scope(|scope| {
        for place in (0..8).rev() {
            let sender = sender.clone();
            scope.spawn(move || {
                barrier.wait();
                let mut turn =
                    changed.wait_while(total.lock().unwrap(), |it| *it != place).unwrap();
                sender.send(place).unwrap();
                *turn += 1;
                changed.notify_all();
            });
        }
        see!(Vec::from_iter(receiver.iter().take(8)));
    });
    see!(total.lock().unwrap(), receiver.recv_timeout(Duration::from_millis(2)));
}

fn each_thread_has_its_own_state() {
    thread_local!(static OWN: std::cell::Cell<i32> = const { std::cell::Cell::new(1) });
    let name = || filled(16, |name| sys!(SYS_prctl, PR_GET_NAME, name) + 16);
    OWN.set(2);
    show!(SYS_prctl, PR_SET_NAME, c"a name that is too long");
    let other = spawn(move || {
        let inherited = name();
        must!(SYS_prctl, PR_SET_NAME, c"other");
        let kept = raw::vector_across(SYS_nanosleep, [raw::Word::word(&BRIEF), 0], 2.5);
        (inherited, name(), OWN.replace(3), kept, sys!(SYS_gettid) == sys!(SYS_getpid))
    });
    see!(raw::vector_across(SYS_nanosleep, [raw::Word::word(&BRIEF), 0], 1.5));
    see!(other.join().unwrap(), name(), OWN.get(), sys!(SYS_gettid) == sys!(SYS_getpid));
}

fn a_thread_that_yields_lets_another_run() {
    static STAGE: AtomicU32 = AtomicU32::new(0);
    let other = spawn(|| {
        nap();
        STAGE.store(1, SeqCst);
    });
    while STAGE.load(SeqCst) == 0 {
        must!(SYS_sched_yield);
    }
    see!(other.join().is_ok());
}

fn a_process_outlives_its_first_thread() {
    static FIRST: AtomicU32 = AtomicU32::new(1);
    assert_eq!(sys!(SYS_set_tid_address, &FIRST), sys!(SYS_gettid));
    spawn(|| {
        while FIRST.load(SeqCst) == 1 {
            sys!(SYS_futex, &FIRST, FUTEX_WAIT, 1, 0);
        }
        see!(FIRST);
        sys!(SYS_exit_group, 0);
    });
    sys!(SYS_exit, 0);
}
