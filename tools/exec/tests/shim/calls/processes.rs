//! Starting processes and programs, and waiting for them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use libc::*;

use crate::guest::*;
use crate::raw;

guests! {
    a_child_has_its_own_id_and_memory,
    a_parent_can_wait_in_each_way,
    a_child_that_ends_raises_sigchld,
    a_child_can_signal_its_waiting_parent,
    a_signal_to_a_group_spares_the_rest,
    a_child_may_finish_after_its_parent,
    exec_keeps_some_state_and_drops_the_rest,
    exec_follows_a_script_and_refuses_the_rest,
    the_standard_library_runs_a_command,
}

fn a_child_has_its_own_id_and_memory() {
    let (parent, mut own, mut id) = (sys!(SYS_getpid), 1, 0i32);
    let shared = must!(SYS_mmap, 0, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    must!(SYS_alarm, 1000);
    let child = in_child(|| {
        own = 2;
        raw::poke(shared, 2);
        see!(sys!(SYS_getppid) == parent, sys!(SYS_getpid) == parent, sys!(SYS_alarm, 0));
    });
    see!(status_of(child), own, raw::peek(shared));

    let child = must!(SYS_clone, SIGCHLD | CLONE_PARENT_SETTID, 0, &mut id, 0, 0);
    if child == 0 {
        sys!(SYS_exit, 0x105);
    }
    see!(i64::from(id) == child, status_of(child));
    see!(status_of(raw::vfork_and_exit(6)));
}

fn a_parent_can_wait_in_each_way() {
    show!(SYS_wait4, -1, 0, 0, 0);
    let ([reader, writer], mut info) = (new_pipe(0), [0i32; 32]);
    let child = in_child(|| _ = (take(reader, 1), sys!(SYS_exit_group, 3)));
    show!(SYS_wait4, child, 0, WNOHANG, 0);
    show!(SYS_wait4, i32::MAX, 0, 0, 0);
    show!(SYS_waitid, P_ALL, 0, &mut info, WEXITED | WNOHANG, 0);
    see!(info[0], put(writer, "x"));
    show!(SYS_waitid, P_PID, child, &mut info, WEXITED | WNOWAIT, 0);
    see!((info[0], info[2], i64::from(info[4]) == child, info[6]));
    assert_eq!(i64::from(info[5]), sys!(SYS_getuid));
    show!(SYS_kill, child, 0);
    see!(status_of(child));
    show!(SYS_kill, child, 0);

    let child = in_child(|| _ = sys!(SYS_pause));
    show!(SYS_kill, child, SIGKILL);
    show!(SYS_waitid, P_ALL, 0, &mut info, WEXITED, 0);
    see!((info[2], info[6]));
}

fn a_child_that_ends_raises_sigchld() {
    catch(SIGCHLD, SA_RESTART);
    see!(status_of(in_child(nap)), logged());
    must!(SYS_rt_sigaction, SIGCHLD, &[SIG_IGN, 0, 0, 0], 0, 8);
    in_child(nap);
    show!(SYS_wait4, -1, 0, 0, 0);
}

fn a_child_can_signal_its_waiting_parent() {
    catch(SIGUSR1, 0);
    mask(SIG_BLOCK, &[SIGUSR1]);
    let child =
        in_child(|| _ = (nap(), sys!(SYS_kill, sys!(SYS_getppid), SIGUSR1), sys!(SYS_pause)));
    show!(SYS_rt_sigsuspend, &0u64, 8);
    show!(SYS_kill, child, SIGTERM);
    see!(logged(), status_of(child));
}

fn a_signal_to_a_group_spares_the_rest() {
    let group = sys!(SYS_getpgrp);
    let leader = in_child(|| {
        see!(sys!(SYS_getpgid, 0) == group);
        show!(SYS_setpgid, 0, 0);
        assert_eq!(sys!(SYS_getpgrp), sys!(SYS_getpid));
        let member = in_child(|| _ = sys!(SYS_pause));
        mask(SIG_BLOCK, &[SIGTERM]);
        show!(SYS_kill, 0, SIGTERM);
        see!(status_of(member));
    });
    see!(status_of(leader));

    let child = in_child(|| _ = sys!(SYS_pause));
    show!(SYS_setpgid, child, child);
    show!(SYS_kill, -child, SIGTERM);
    see!(status_of(child));
    see!(status_of(in_child(|| {
        assert_eq!([sys!(SYS_setsid), sys!(SYS_getpgrp)], [sys!(SYS_getpid); 2]);
        must!(SYS_getsid, 0);
    })));
}

fn a_child_may_finish_after_its_parent() {
    let [reader, writer] = new_pipe(0);
    in_child(|| {
        must!(SYS_close, writer);
        see!(take(reader, 9), take(reader, 9));
    });
    put(writer, "last");
}

fn exec_keeps_some_state_and_drops_the_rest() {
    if let Ok(greeting) = std::env::var("GREETING") {
        let (mut action, mut blocked) = ([0usize; 4], 0u64);
        see!(greeting, std::env::args().nth(3), std::env::vars().count());
        see!(take(3, 9), take(5, 9), take(6, 8), sys!(SYS_alarm, 0) > 0);
        for signal in [SIGUSR1, SIGUSR2] {
            show!(SYS_rt_sigaction, signal, 0, &mut action, 8);
            see!(action[0]);
        }
        must!(SYS_rt_sigpending, &mut blocked, 8);
        see!(blocked);
        return;
    }
    put(new_pipe(0)[1], "kept");
    must!(SYS_eventfd2, 1, EFD_CLOEXEC);
    must!(SYS_eventfd2, 2, 0);
    catch(SIGUSR1, 0);
    must!(SYS_rt_sigaction, SIGUSR2, &[SIG_IGN, 0, 0, 0], 0, 8);
    mask(SIG_BLOCK, &[SIGHUP, SIGINT]);
    to_self(SIGHUP);
    must!(SYS_tkill, sys!(SYS_gettid), SIGINT);
    must!(SYS_alarm, 1000);
    std::thread::spawn(|| sys!(SYS_pause));
    let name = name_of!(exec_keeps_some_state_and_drops_the_rest);
    let error = exec("/proc/self/exe", &["again", FLAG, &name, "two words"], &["GREETING=hello"]);
    panic!("exec gave {error}");
}

fn exec_follows_a_script_and_refuses_the_rest() {
    let files = [
        ("script", "#! /bin/sh -e \necho $0 $1 $-\n", 0o755),
        ("nested", "#!./script with words\n", 0o755),
        ("forbidden", "#!/bin/sh\n", 0o644),
        ("text", "echo\n", 0o755),
        ("nameless", "#!\n", 0o755),
        ("orphan", "#!/missing\n", 0o755),
        ("loop", "#!./loop\n", 0o755),
        ("cut", "\x7fELF\x02\x01\x01", 0o755),
    ];
    for (name, text, mode) in files {
        fs::write(name, text).unwrap();
        fs::set_permissions(name, fs::Permissions::from_mode(mode)).unwrap();
        status_of(in_child(|| {
            see!((name, exec(&format!("./{name}"), &["unseen", "argument"], &[])));
        }));
    }
    see!(exec("missing", &["x"], &[]), exec(".", &["x"], &[]));
    see!(exec("/bin/sh", &["sh", &"x".repeat(200_000)], &[]));
    show!(SYS_execve, NOWHERE, 0, 0);
}

fn the_standard_library_runs_a_command() {
    see!(Command::new("sh").args(["-c", "echo out; echo error >&2; exit 4"]).output());
    see!(Command::new("missing").status(), Command::new("/dev/null").status());
}
