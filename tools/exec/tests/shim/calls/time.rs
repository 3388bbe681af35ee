//! Clocks, sleeps and timers.

use libc::*;

use crate::guest::*;

guests! {
    clocks_agree_and_never_go_back,
    a_sleep_lasts_as_long_as_asked,
    a_signal_cuts_a_sleep_short,
    alarms_and_interval_timers_send_sigalrm,
    a_posix_timer_sends_its_value,
    a_blocked_timer_counts_its_overruns,
    a_timer_descriptor_counts_expiries,
}

fn clocks_agree_and_never_go_back() {
    let coarse = [CLOCK_REALTIME_COARSE, CLOCK_MONOTONIC_COARSE];
    let of_work = [CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID];
    let others = [CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_BOOTTIME, CLOCK_TAI];
    for clock in [&coarse[..], &of_work, &others].concat() {
        assert!(now(clock) <= now(clock));
        show!(SYS_clock_getres, clock, &mut [0i64; 2]);
    }
    let (before, mut time) = (now(CLOCK_REALTIME_COARSE) / 1000, [0i64; 2]);
    let seconds = must!(SYS_time, 0);
    show!(SYS_gettimeofday, &mut time, 0);
    let after = now(CLOCK_REALTIME) / 1000;
    assert!((before / 1_000_000..=time[0]).contains(&seconds));
    assert!((before..=after).contains(&(time[0] * 1_000_000 + time[1])));
    show!(SYS_clock_gettime, 99, &mut time);
    show!(SYS_clock_getres, 99, &mut time);
    show!(SYS_clock_gettime, CLOCK_MONOTONIC, NOWHERE);
    show!(SYS_time, NOWHERE);
}

fn a_sleep_lasts_as_long_as_asked() {
    waits(|| show!(SYS_nanosleep, &BRIEF, 0));
    for clock in [CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_BOOTTIME] {
        waits(|| show!(SYS_clock_nanosleep, clock, 0, &BRIEF, 0));
        waits(|| show!(SYS_clock_nanosleep, clock, TIMER_ABSTIME, &soon(clock), 0));
        show!(SYS_clock_nanosleep, clock, TIMER_ABSTIME, &[0i64, 1], 0);
    }
    for time in [[0i64, 0], [0, 1], [-1, 0], [0, -1], [0, 1000 * MILLISECOND]] {
        show!(SYS_nanosleep, &time, 0);
    }
    show!(SYS_nanosleep, NOWHERE, 0);
    show!(SYS_clock_nanosleep, 99, 0, &BRIEF, 0);
}

fn a_signal_cuts_a_sleep_short() {
    catch(SIGALRM, SA_RESTART);
    let mut left = [0i64; 2];
    under_alarms(|| show!(SYS_nanosleep, &LONG, &mut left));
    assert!((1..=LONG[0]).contains(&left[0]));
    for clock in [CLOCK_REALTIME, CLOCK_MONOTONIC] {
        under_alarms(|| show!(SYS_clock_nanosleep, clock, TIMER_ABSTIME, &[i64::MAX, 0], 0));
    }
}

/// Waits for a signal that is blocked, and gives its `siginfo_t`.
fn await_signal(signal: c_int) -> [i32; 32] {
    let mut info = [0; 32];
    must!(SYS_rt_sigtimedwait, &set_of(&[signal]), &mut info, 0, 8);
    info
}

fn alarms_and_interval_timers_send_sigalrm() {
    show!(SYS_alarm, 1000);
    assert!((1..=1000).contains(&sys!(SYS_alarm, 0)));
    show!(SYS_alarm, 0);
    mask(SIG_BLOCK, &[SIGALRM]);
    waits(|| {
        show!(SYS_setitimer, ITIMER_REAL, &[7i64, 5, 0, 2000], 0);
        see!(&await_signal(SIGALRM)[..3]);
    });
    let mut setting = [0i64; 4];
    show!(SYS_getitimer, ITIMER_REAL, &mut setting);
    see!(&setting[..2]);
    show!(SYS_setitimer, ITIMER_REAL, &[7i64, 0, 0, 0], 0);
    show!(SYS_getitimer, ITIMER_REAL, &mut setting);
    see!(setting);
    show!(SYS_setitimer, 3, &setting, 0);
    show!(SYS_setitimer, ITIMER_REAL, &[0i64, 0, 0, 1_000_000], 0);
}

/// A timer that sends `signal` with the value 77.
fn posix_timer(signal: c_int, how: c_int) -> i32 {
    let (mut event, mut timer) = ([0; 16], 0);
    event[..5].copy_from_slice(&[77, 0, signal, how, sys!(SYS_gettid) as i32]);
    must!(SYS_timer_create, CLOCK_MONOTONIC, &event, &mut timer);
    timer
}

fn a_posix_timer_sends_its_value() {
    mask(SIG_BLOCK, &[SIGUSR1]);
    for how in [SIGEV_SIGNAL, SIGEV_THREAD_ID] {
        let (timer, mut setting) = (posix_timer(SIGUSR1, how), [[0i64; 2]; 2]);
        waits(|| {
            show!(SYS_timer_settime, timer, TIMER_ABSTIME, &[[0; 2], soon(CLOCK_MONOTONIC)], 0);
            let [signal, _, code, _, its, overruns, value, ..] = await_signal(SIGUSR1);
            see!((signal, code, its == timer, overruns, value));
        });
        show!(SYS_timer_gettime, timer, &mut setting);
        see!(setting);
        show!(SYS_timer_delete, timer);
        show!(SYS_timer_delete, timer);
        show!(SYS_timer_gettime, timer, &mut setting);
    }
    let (silent, mut setting) = (posix_timer(0, SIGEV_NONE), [[0i64; 2]; 2]);
    show!(SYS_timer_settime, silent, 0, &[BRIEF, LONG], 0);
    show!(SYS_timer_settime, silent, 0, &[[0i64; 2]; 2], &mut setting);
    assert!(setting[0] == BRIEF && (1..=LONG[0]).contains(&setting[1][0]));
    show!(SYS_timer_create, 99, 0, &mut 0);
    show!(SYS_timer_create, CLOCK_MONOTONIC, &[99; 16], &mut 0);
}

fn a_blocked_timer_counts_its_overruns() {
    const QUEUED: c_int = 40;
    mask(SIG_BLOCK, &[QUEUED]);
    let timer = posix_timer(QUEUED, SIGEV_SIGNAL);
    show!(SYS_timer_settime, timer, 0, &[BRIEF, BRIEF], 0);
    (0..6).for_each(|_| nap());
    let overruns = await_signal(QUEUED)[5];
    assert!(overruns >= 4, "{overruns} overruns");
    assert_eq!(sys!(SYS_timer_getoverrun, timer), overruns.into());
    show!(SYS_timer_getoverrun, 999);
}

fn a_timer_descriptor_counts_expiries() {
    let (timer, mut count) = (must!(SYS_timerfd_create, CLOCK_REALTIME, 0), 0u64);
    see!(events(timer), take(timer, 7), put(timer, "12345678"));
    waits(|| {
        show!(SYS_timerfd_settime, timer, TFD_TIMER_ABSTIME, &[[0; 2], soon(CLOCK_REALTIME)], 0);
        see!(take(timer, 99));
    });
    show!(SYS_timerfd_settime, timer, 0, &[BRIEF, BRIEF], 0);
    (0..4).for_each(|_| nap());
    show!(SYS_read, timer, &mut count, 8);
    assert!(count >= 3);

    await_input(timer);
    let mut setting = [[0i64; 2]; 2];
    show!(SYS_timerfd_settime, timer, 0, &[[5, 0], LONG], &mut setting);
    see!(setting[0], events(timer));
    show!(SYS_timerfd_gettime, timer, &mut setting);
    assert!(setting[0] == [5, 0] && (1..=LONG[0]).contains(&setting[1][0]));

    see!(take(must!(SYS_timerfd_create, CLOCK_MONOTONIC, TFD_NONBLOCK), 8));
    show!(SYS_timerfd_settime, timer, 0, 0, 0);
    show!(SYS_timerfd_gettime, new_pipe(0)[0], &mut setting);
    show!(SYS_timerfd_gettime, CLOSED, &mut setting);
    show!(SYS_timerfd_create, 99, 0);
    show!(SYS_timerfd_create, CLOCK_MONOTONIC, 1);
}
