//! How time passes for a program, and what reaches it between turns.

use std::time::{Duration, Instant};

use libc::*;
use waylay_exec::Report;

use crate::calls::sockets::{V4, bound, receive};

use crate::host::{Run, SECOND, guest};

guests! { watch_the_clock, poll_in_vain, work_without_rest, calibrate, spin }

tests! {
    a_busy_wait_lets_time_pass,
    a_loop_that_doubles_until_it_takes_time_stays_short,
    a_spin_with_no_call_is_named,
    a_turn_ends_before_its_limit_and_gives_the_next_deadline,
    a_typed_line_is_read_at_the_start_of_the_next_turn,
    a_waiting_shell_hears_sigterm_at_once,
}

/// Does something again and again for a tenth of a second.
fn repeat(action: impl Fn()) {
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(100) {
        action();
    }
}

fn watch_the_clock() {
    repeat(|| ());
}

fn poll_in_vain() {
    let (socket, _) = bound(V4);
    repeat(|| assert!(receive(socket, 1, MSG_DONTWAIT).is_err()));
}

fn work_without_rest() {
    repeat(|| _ = sys!(SYS_getpid));
}

fn a_busy_wait_lets_time_pass() {
    for name in [name_of!(watch_the_clock), name_of!(poll_in_vain), name_of!(work_without_rest)] {
        let run = Run::of(&guest(&name), 1);
        let ending = run.ending();
        assert!(
            matches!(ending, Some((100_000..=101_000, Report::Exited(0)))),
            "{name}: {ending:?}"
        );
    }
}

/// What .NET does when it starts its first timer.
fn calibrate() {
    let mut rounds = 8;
    for action in [|| _ = sys!(SYS_getcpu, 0, 0, 0), || ()] {
        let mut elapsed = Duration::ZERO;
        while elapsed <= Duration::from_micros(1) {
            rounds *= 2;
            assert!(rounds < 1 << 20);
            let start = Instant::now();
            (0..rounds).for_each(|_| action());
            elapsed = start.elapsed();
        }
        rounds /= 4;
    }
    println!("calibrated");
}

fn a_loop_that_doubles_until_it_takes_time_stays_short() {
    assert_eq!(Run::of(&guest(&name_of!(calibrate)), 1).output(), "calibrated\n");
}

fn spin() {
    must!(SYS_nanosleep, &[1i64, 0], 0);
    loop {
        std::hint::spin_loop();
    }
}

fn a_spin_with_no_call_is_named() {
    let mut run = Run::start(&guest(&name_of!(spin)), 1);
    run.until(SECOND);
    assert!(run.ending().is_none());
    run.timeout = Duration::from_millis(100);
    assert!(run.finish().failure().contains("it spins"));
}

fn shell(script: &str) -> Run {
    Run::start(&["/bin/sh", "-c", script].map(String::from), 1)
}

fn a_turn_ends_before_its_limit_and_gives_the_next_deadline() {
    let mut run = shell("sleep 2; echo awake");
    run.until(2 * SECOND);
    assert_eq!((run.next, &*run.stream(0)), (Some(2 * SECOND), ""));
    run.until(2 * SECOND + 1);
    assert_eq!(run.output(), "awake\n");
}

fn a_typed_line_is_read_at_the_start_of_the_next_turn() {
    let mut run = shell("head -n 1; date +%s");
    run.until(5 * SECOND);
    assert_eq!(run.next, None);
    run.process.type_in(b"hello\n").unwrap();
    assert!(run.process.has_unread_input());
    assert_eq!(run.finish().output(), "hello\n1500000005\n");
}

fn a_waiting_shell_hears_sigterm_at_once() {
    let mut run =
        shell("trap 'date +%s; kill -9 $!; exit 0' TERM; (trap '' TERM; exec sleep 50) & wait");
    run.until(5 * SECOND);
    run.process.terminate();
    assert_eq!(run.finish().output(), "1500000005\n");
}
