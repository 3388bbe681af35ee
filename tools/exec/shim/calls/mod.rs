//! Every system call: simulated in one of these files, passed on to Linux, or refused.

mod addresses;
mod descriptors;
mod epoll;
mod exec;
mod faults;
mod folders;
mod futex;
mod interfaces;
mod loader;
mod memory;
mod messages;
mod options;
mod paths;
mod poll;
mod processes;
mod read_write;
mod signal_frames;
mod signals;
mod sockets;
mod status;
mod system;
mod time;
mod udp;

use self::messages::{Buffers, Message};
use crate::abi::nr::*;
use crate::abi::*;
use crate::kernel::Kernel;
use crate::protocol::kind;
use crate::raw::{shared, sys};
use crate::state::clock::{Deadline, MICROSECOND};
use crate::state::files::Kind;
use crate::state::socket::SO_PEERCRED;

impl Kernel {
    pub fn dispatch(&mut self, number: usize, arguments: [usize; 6]) -> Answer {
        let [a, b, c, d, e, f] = arguments;
        // An argument that is an `int` may have anything in its upper half.
        let [int_a, int_b, int_c, int_d] = [a, b, c, d].map(|word| word as u32 as usize);
        let forward = || Ok(sys::call(number, arguments)?);
        let file = || self.files.get(a);
        let is_socket = || file().is_some_and(|file| file.socket().is_some());
        match number {
            CLOCK_GETTIME => self.clock_gettime(a, b),
            GETTIMEOFDAY => self.gettimeofday(a, b),
            TIME => self.time(a),
            CLOCK_GETRES => time::clock_getres(a, b),
            NANOSLEEP => self.sleep(1, 0, a, b),
            CLOCK_NANOSLEEP => self.sleep(a, b, c, d),
            ALARM => self.alarm(int_a),
            SETITIMER => self.setitimer(int_a, b, c),
            GETITIMER => self.setitimer(int_a, 0, b),
            TIMER_CREATE => self.timer_create(a, b, c),
            TIMER_SETTIME => self.set_timer(time::posix_timer(a), b, c, d, 1),
            TIMER_GETTIME => self.set_timer(time::posix_timer(a), 0, 0, b, 1),
            TIMER_GETOVERRUN => self.timer_getoverrun(a),
            TIMER_DELETE => {
                self.timers.remove(&time::posix_timer(a)).map_or(fail(EINVAL), |_| Ok(0))
            }
            TIMERFD_CREATE => self.timerfd_create(a, b),
            TIMERFD_SETTIME if c == 0 => fail(EFAULT),
            TIMERFD_SETTIME => self.set_timer(self.timer_behind(a)?, b, c, d, 1),
            TIMERFD_GETTIME => self.set_timer(self.timer_behind(a)?, 0, 0, b, 1),

            SOCKET => self.socket(a as u16, int_b, int_c),
            SOCKETPAIR if a as u16 != AF_UNIX => fail(EOPNOTSUPP),
            SOCKETPAIR => self.open_pair(number, arguments, d, b),
            BIND if is_socket() => self.bind(a, b, int_c),
            CONNECT if is_socket() => self.connect(a, b, int_c),
            LISTEN if is_socket() => self.listen(a),
            ACCEPT | ACCEPT4 if is_socket() => self.accept(a),
            SHUTDOWN if is_socket() => self.shutdown(a, int_b),
            GETSOCKNAME if is_socket() => self.socket_name(a, b, c, false),
            GETPEERNAME if is_socket() => self.socket_name(a, b, c, true),
            SETSOCKOPT if is_socket() => {
                self.set_option(a, (b as i32, c as i32), d, e as u32 as usize)
            }
            GETSOCKOPT if is_socket() => self.get_option(a, (b as i32, c as i32), d, e),
            SENDTO if is_socket() => self.send(a, &Message::to(b, c, e, f as u32 as usize), int_d),
            RECVFROM if is_socket() => self.recvfrom(a, Buffers::One([b, c]), int_d, e, f),
            SENDMSG if is_socket() => self.send(a, &Message::read(b)?, int_c),
            RECVMSG if is_socket() => self.recvmsg(a, b, int_c),
            SENDMMSG if is_socket() => self.sendmmsg(a, b, int_c, int_d),
            RECVMMSG if is_socket() => self.recvmmsg(a, b, int_c, int_d, e),
            // What is left is a pair of sockets, or an error. An address could name a real socket.
            BIND | CONNECT | LISTEN | ACCEPT | ACCEPT4 | SENDMMSG | RECVMMSG => {
                let is_pair = self.entry(a, ENOTSOCK)?.pipe().is_some_and(|pipe| pipe.is_socket);
                fail(if is_pair { EOPNOTSUPP } else { ENOTSOCK })
            }
            GETSOCKOPT if (b as i32, c as i32) == SO_PEERCRED => {
                forward()?;
                Ok(descriptors::hide_real_id(d).map(|()| 0)?)
            }
            GETSOCKNAME | GETPEERNAME | SETSOCKOPT | GETSOCKOPT => forward(),
            SHUTDOWN => self.use_pipe(number, arguments, 0),
            SENDTO => self.write_whole(number, [a, b, c, d, 0, 0], int_d),
            RECVFROM => self.use_pipe(number, arguments, int_d),
            SENDMSG => self.send_on_pair(arguments),
            RECVMSG => self.use_pipe(number, arguments, int_c),

            READ | READV | PREAD | PREADV | WRITE | WRITEV => match file() {
                None => forward(),
                Some(file) if matches!(number, WRITE | WRITEV) => {
                    self.write(&file, number, arguments)
                }
                Some(file) => self.read(&file, number, arguments),
            },
            LSEEK if file().is_some_and(|file| !matches!(file.kind, Kind::Random)) => fail(ESPIPE),
            // A program that is refused these copies by hand.
            SENDFILE if file().or(self.files.get(b)).is_some() => fail(EINVAL),
            SPLICE | COPY_FILE_RANGE if file().or(self.files.get(c)).is_some() => fail(EINVAL),
            CLOSE => self.close(int_a),
            CLOSE_RANGE => self.close_range(int_a, int_b, int_c),
            DUP | DUP2 | DUP3 => self.duplicate(number, arguments),
            FCNTL => self.fcntl([int_a, int_b, c, 0, 0, 0]),
            FLOCK => self.flock(int_a, int_b),
            IOCTL => self.ioctl(int_a, int_b, c),
            PIPE => self.open_pair(PIPE2, [a, 0, 0, 0, 0, 0], a, 0),
            PIPE2 => self.open_pair(number, arguments, a, b),
            EVENTFD => self.eventfd(int_a, 0),
            EVENTFD2 => self.eventfd(int_a, b),
            MEMFD_CREATE => forward().inspect(|&descriptor| drop(self.files.set(descriptor, None))),
            INOTIFY_INIT => self.open_simulated(Kind::Watcher(0.into()), 0),
            INOTIFY_INIT1 => self.open_simulated(Kind::Watcher(0.into()), a),
            INOTIFY_ADD_WATCH => self.add_watch(a, b),

            POLL => self.poll(a, int_b, self.after_milliseconds(c)),
            PPOLL => {
                self.mask_for_a_call(d)?;
                let until = self.after(c, 1)?;
                self.write_time_left(c, until, 1);
                self.poll(a, int_b, until)
            }
            SELECT => self.select(int_a, [b, c, d], e, MICROSECOND),
            PSELECT => {
                self.mask_for_a_call(crate::raw::user::read_optional(f)?.unwrap_or(0))?;
                self.select(int_a, [b, c, d], e, 1)
            }
            EPOLL_CREATE if a as i32 <= 0 => fail(EINVAL),
            EPOLL_CREATE => self.open_simulated(Kind::Epoll(Default::default()), 0),
            EPOLL_CREATE1 => self.open_simulated(Kind::Epoll(Default::default()), a),
            EPOLL_CTL => self.epoll_ctl(a, int_b, int_c, d),
            EPOLL_WAIT | EPOLL_PWAIT | EPOLL_PWAIT2 => {
                self.mask_for_a_call(if number == EPOLL_WAIT { 0 } else { e })?;
                let until = if number == EPOLL_PWAIT2 {
                    self.after(d, 1)?
                } else {
                    self.after_milliseconds(d)
                };
                self.epoll_wait(a, b, c as i32, until)
            }

            FUTEX => self.futex(arguments),
            CLONE => self.clone(a, b, c, d, e),
            FORK | VFORK => self.clone(SIGCHLD as usize, 0, 0, 0, 0),
            EXECVE => self.execve(a, b, c),
            EXIT => self.exit_thread(a),
            EXIT_GROUP => self.end_process((a as i32 & 0xff) << 8),
            WAIT4 => self.wait4(a as i32, b, c, d),
            WAITID => self.waitid(int_a, b as i32, c, d),
            SCHED_YIELD => self.give_way(),
            SET_TID_ADDRESS => {
                self.thread_mut().exit_word = a;
                Ok(self.thread().id as usize)
            }

            RT_SIGACTION => self.sigaction(a as u32, b, c),
            RT_SIGPROCMASK => self.sigprocmask(int_a, b, c),
            RT_SIGPENDING => self.sigpending(a),
            RT_SIGTIMEDWAIT => self.sigtimedwait(a, b, c),
            RT_SIGSUSPEND | PAUSE => {
                self.mask_for_a_call(if number == PAUSE { 0 } else { a })?;
                block(Event::Nothing, Deadline::NEVER)
            }
            RT_SIGRETURN => self.sigreturn(),
            SIGALTSTACK => self.sigaltstack(a, b),
            SIGNALFD => self.signalfd(a as i32, b, 0),
            SIGNALFD4 => self.signalfd(a as i32, b, d),
            KILL => self.kill(a as i32, b as u32, 0),
            RT_SIGQUEUEINFO => self.kill(a as i32, b as u32, c),
            TKILL => self.kill_thread(a as i32, b as u32, 0),
            TGKILL => self.kill_thread(b as i32, c as u32, 0),
            RT_TGSIGQUEUEINFO => self.kill_thread(b as i32, c as u32, d),

            MMAP => self.mmap(arguments),
            MREMAP => self.mremap(arguments),
            BRK => Ok(self.brk(a)),

            OPEN => self.open(AT_FDCWD, a, int_b, c),
            CREAT => self.open(AT_FDCWD, a, O_CREAT | O_WRONLY | O_TRUNC, b),
            OPENAT => self.open(a, b, int_c, d),
            STAT | LSTAT | FSTAT | NEWFSTATAT | STATX => self.stat(number, arguments),
            STATFS | FSTATFS => self.statfs(number, arguments),
            READLINK => self.readlink(AT_FDCWD, a, b, int_c),
            READLINKAT => self.readlink(a, b, c, int_d),
            GETDENTS | GETDENTS64 => self.list_folder(number, int_a, b, int_c),
            GETCWD => self.getcwd(a, b),
            _ if !paths::path_arguments(number).is_empty() => {
                self.with_real_paths(number, arguments)
            }

            LSEEK
            | PWRITE
            | PWRITEV
            | SENDFILE
            | SPLICE
            | COPY_FILE_RANGE
            | FTRUNCATE
            | FALLOCATE
            | FADVISE
            | READAHEAD
            | FCHDIR
            | FCHMOD
            | FCHOWN
            | UMASK
            | SETXATTR..=FREMOVEXATTR
            | MPROTECT
            | MUNMAP
            | MSYNC
            | MINCORE
            | MADVISE
            | GETUID
            | GETGID
            | GETEUID
            | GETEGID
            | GETGROUPS
            | GETRESUID
            | GETRESGID
            | CAPGET
            | SCHED_GET_PRIORITY_MAX
            | SCHED_GET_PRIORITY_MIN => forward(),

            // With one thread on one processor, and no loss of power, these have nothing to do.
            FSYNC | FDATASYNC => Ok(sys::sys!(FCNTL, a, F_GETFD).map(|_| 0)?),
            SYNC
            | MLOCK..=MUNLOCKALL
            | SET_ROBUST_LIST
            | SCHED_SETAFFINITY
            | SCHED_SETPARAM
            | SCHED_SETSCHEDULER
            | SCHED_GETSCHEDULER
            | SETPRIORITY
            | SETRESUID
            | SETRESGID
            | PERSONALITY
            | INOTIFY_RM_WATCH => Ok(0),

            _ => self.ask_about_the_system(number, arguments).unwrap_or_else(|| refuse(number)),
        }
    }
}

fn refuse(number: usize) -> Answer {
    let (kind, name) = match number {
        // Every library that tries one of these has an older call to fall back on.
        RSEQ
        | CLONE3
        | OPENAT2
        | FCHMODAT2
        | PIDFD_OPEN
        | PIDFD_SEND_SIGNAL
        | PKEY_ALLOC
        | MBIND..=GET_MEMPOLICY => return fail(ENOSYS),
        IO_URING_SETUP => (kind::PROBED, "io_uring"),
        MKNOD | MKNODAT => (kind::PROBED, "a named pipe or a device"),
        SHMGET | SEMGET | MSGGET => (kind::REFUSED, "System V IPC"),
        MQ_OPEN => (kind::REFUSED, "a message queue"),
        IO_SETUP => (kind::REFUSED, "asynchronous I/O"),
        PTRACE => (kind::REFUSED, "ptrace"),
        UNSHARE => (kind::REFUSED, "a namespace"),
        _ => {
            shared::tell(kind::REFUSED, format_args!("system call {number}"));
            return fail(ENOSYS);
        }
    };
    shared::tell(kind, name);
    fail(ENOSYS)
}
