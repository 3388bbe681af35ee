//! What a program asks of its machine, and entropy.

use libc::*;

use crate::guest::*;
use crate::raw;

guests! {
    entropy_fills_what_is_asked_for,
    the_user_is_the_real_one,
    limits_can_be_lowered,
    the_machine_describes_itself,
    scheduling_can_be_asked_for,
}

fn entropy_fills_what_is_asked_for() {
    let device = must!(SYS_open, c"/dev/urandom", O_RDWR);
    let mut draws = [[0u8; 33]; 4];
    show!(SYS_getrandom, &mut draws[0], 32, 0);
    show!(SYS_getrandom, &mut draws[1], 32, GRND_NONBLOCK);
    show!(SYS_read, device, &mut draws[2], 32);
    show!(SYS_pread64, must!(SYS_open, c"/dev/random", 0), &mut draws[3], 32, 0);
    see!(draws.map(|it| it[32]), std::collections::BTreeSet::from(draws).len());
    assert!(draws.iter().all(|it| it[24..32] != [0; 8]));
    show!(SYS_getrandom, 0, 0, 0);
    show!(SYS_getrandom, NOWHERE, 8, 0);
    show!(SYS_getrandom, &mut draws, 8, 0x100);
    see!(put(device, "stirred in"), events(device) & i32::from(POLLIN));
    let [first, second] = raw::counters();
    assert_ne!(first, second);
}

fn the_user_is_the_real_one() {
    for call in [SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid] {
        show!(call);
    }
    for (get, set) in [(SYS_getresuid, SYS_setresuid), (SYS_getresgid, SYS_setresgid)] {
        let mut ids = [0u32; 3];
        let [real, effective, saved] = &mut ids;
        show!(get, real, effective, saved);
        show!(set, ids[0], ids[1], ids[2]);
        see!(ids);
    }
    show!(SYS_getgroups, 0, 0);
    show!(SYS_capget, &mut [0x2008_0522, 0], &mut [0u32; 6]);
}

fn limits_can_be_lowered() {
    let mut limit = [0u64; 2];
    show!(SYS_setrlimit, RLIMIT_NOFILE, &[20u64, 30]);
    show!(SYS_getrlimit, RLIMIT_NOFILE, &mut limit);
    see!(limit);
    show!(SYS_prlimit64, 0, RLIMIT_NOFILE, &[10u64, 30], &mut limit);
    see!(limit);
    show!(SYS_setrlimit, RLIMIT_NOFILE, &[31u64, 30]);
    show!(SYS_getrlimit, 99, &mut limit);
    show!(SYS_dup2, 0, 9);
    show!(SYS_dup2, 0, 10);
}

fn the_machine_describes_itself() {
    let (mut names, mut facts) = ([[0u8; 65]; 6], [0u64; 14]);
    show!(SYS_uname, &mut names);
    see!([0, 4].map(|it| std::ffi::CStr::from_bytes_until_nul(&names[it])));
    show!(SYS_uname, NOWHERE);
    show!(SYS_sysinfo, &mut facts);
    assert!(facts[0] > 0 && facts[4] >= facts[5] && facts[13] as u32 > 0);
    show!(SYS_getrusage, RUSAGE_SELF, &mut [0u64; 18]);
    assert!(must!(SYS_times, &mut [0u64; 4]) <= must!(SYS_times, 0));
    see!([AT_PAGESZ, AT_CLKTCK, AT_PHNUM, AT_UID, AT_SECURE].map(raw::auxiliary));
    show!(SYS_prctl, PR_GET_DUMPABLE);
    show!(SYS_prctl, 9999);
    let mut base = 0usize;
    show!(SYS_arch_prctl, 0x1004, &mut base);
    see!(base);
}

fn scheduling_can_be_asked_for() {
    let (mut processors, mut current, mut priority) = ([0u64; 128], 0usize, 9);
    let size = must!(SYS_sched_getaffinity, 0, 1024, &mut processors);
    show!(SYS_sched_getaffinity, 0, 0, &mut processors);
    show!(SYS_sched_setaffinity, 0, size, &processors);
    show!(SYS_getcpu, &mut current, 0, 0);
    assert!(processors[current / 64] >> (current % 64) & 1 == 1);
    show!(SYS_sched_get_priority_min, SCHED_FIFO);
    show!(SYS_sched_get_priority_max, SCHED_FIFO);
    show!(SYS_sched_setscheduler, 0, must!(SYS_sched_getscheduler, 0), &0);
    show!(SYS_sched_setparam, 0, &0);
    show!(SYS_sched_getparam, 0, &mut priority);
    see!(priority);
    assert!((1..=40).contains(&sys!(SYS_getpriority, PRIO_PROCESS, 0)));
    show!(SYS_setpriority, PRIO_PROCESS, 0, 19);
    for command in [MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, MEMBARRIER_CMD_PRIVATE_EXPEDITED] {
        show!(SYS_membarrier, command, 0, 0);
    }
    show!(SYS_set_robust_list, 0, 24);
}
