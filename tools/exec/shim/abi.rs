//! The numbers of Linux on x86-64, and how a simulated call can end.

use crate::state::clock::Deadline;

macro_rules! constants {
    ($type:ty: $($name:ident = $value:expr),* $(,)?) => { $(pub const $name: $type = $value;)* };
}
pub(crate) use constants;

#[derive(Clone, Copy, PartialEq)]
pub struct Errno(pub u16);

macro_rules! errors {
    ($($name:ident = $value:expr),* $(,)?) => { constants!(Errno: $($name = Errno($value)),*); };
}

errors! {
    EPERM = 1, ENOENT = 2, ESRCH = 3, EINTR = 4, ENXIO = 6, E2BIG = 7, ENOEXEC = 8, EBADF = 9,
    ECHILD = 10, EAGAIN = 11, ENOMEM = 12, EACCES = 13, EFAULT = 14, EEXIST = 17, ENODEV = 19,
    ENOTDIR = 20, EINVAL = 22, ENOTTY = 25, ESPIPE = 29, EPIPE = 32, EDOM = 33, ERANGE = 34,
    ENAMETOOLONG = 36, ENOSYS = 38, ELOOP = 40, ENOTSOCK = 88, EDESTADDRREQ = 89, EMSGSIZE = 90,
    ENOPROTOOPT = 92, EOPNOTSUPP = 95, EAFNOSUPPORT = 97, EADDRINUSE = 98, EADDRNOTAVAIL = 99,
    ENETUNREACH = 101, ENOTCONN = 107, ETIMEDOUT = 110, ECONNREFUSED = 111,
}

/// What a blocked thread waits for, besides its deadline and signals.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Nothing,
    /// Any descriptor may have become ready.
    Io,
    /// Waiters are woken in the order of their tickets.
    Futex {
        address: usize,
        bits: u32,
        ticket: u64,
        /// Whether another process may wake it.
        is_shared: bool,
    },
    Child,
    /// One of these signals, though it is blocked.
    Signal(u64),
}

#[derive(Clone, Copy)]
pub struct Wait {
    pub event: Event,
    pub until: Deadline,
    /// Whether the call goes on after a handler that has `SA_RESTART`.
    pub restarts: bool,
}

/// Why a call has no result.
pub enum Stop {
    Fail(Errno),
    /// It is made again when its thread wakes.
    Block(Wait),
    /// It has set the thread's registers itself.
    Jumped,
}

impl From<Errno> for Stop {
    fn from(errno: Errno) -> Stop {
        Stop::Fail(errno)
    }
}

pub type Answer = Result<usize, Stop>;

pub fn fail<T>(errno: Errno) -> Result<T, Stop> {
    Err(Stop::Fail(errno))
}

/// Waits in a way that any handler of a signal interrupts.
pub fn block<T>(event: Event, until: Deadline) -> Result<T, Stop> {
    Err(Stop::Block(Wait { event, until, restarts: false }))
}

/// Waits in a way that goes on after a handler with `SA_RESTART`, unless there is a deadline.
pub fn block_restartably<T>(event: Event, until: Deadline) -> Result<T, Stop> {
    Err(Stop::Block(Wait { event, until, restarts: until == Deadline::NEVER }))
}

constants! { usize:
    PAGE = 4096, AT_FDCWD = -100isize as usize,
    O_ACCMODE = 3, O_WRONLY = 1, O_CREAT = 0x40, O_TRUNC = 0x200, O_NONBLOCK = 0x800,
    O_DIRECTORY = 0o200000, O_CLOEXEC = 0x80000,
    F_DUPFD = 0, F_GETFD = 1, F_GETFL = 3, F_SETFL = 4, F_DUPFD_CLOEXEC = 1030,
    PROT_READ = 1, PROT_WRITE = 2, PROT_EXEC = 4,
    MAP_SHARED = 1, MAP_PRIVATE = 2, MAP_FIXED = 0x10, MAP_ANONYMOUS = 0x20, MAP_32BIT = 0x40,
    MAP_GROWSDOWN = 0x100, MAP_DENYWRITE = 0x800, MAP_NORESERVE = 0x4000,
    MAP_FIXED_NOREPLACE = 0x10_0000,
    MSG_OOB = 1, MSG_PEEK = 2, MSG_CTRUNC = 8, MSG_TRUNC = 0x20, MSG_DONTWAIT = 0x40,
    MSG_ERRQUEUE = 0x2000, MSG_NOSIGNAL = 0x4000, MSG_MORE = 0x8000, MSG_WAITFORONE = 0x10000,
}

constants! { u16: AF_UNSPEC = 0, AF_UNIX = 1, AF_INET = 2, AF_INET6 = 10, AF_NETLINK = 16 }

constants! { u32:
    POLLIN = 1, POLLPRI = 2, POLLOUT = 4, POLLERR = 8, POLLHUP = 0x10, POLLNVAL = 0x20,
    POLLRDNORM = 0x40, POLLWRNORM = 0x100, POLLRDHUP = 0x2000,
}

constants! { u32:
    SIGILL = 4, SIGTRAP = 5, SIGBUS = 7, SIGFPE = 8, SIGKILL = 9, SIGSEGV = 11, SIGPIPE = 13,
    SIGALRM = 14, SIGCHLD = 17, SIGCONT = 18, SIGSTOP = 19, SIGURG = 23, SIGWINCH = 28, SIGSYS = 31,
}

constants! { u64:
    SA_NOCLDWAIT = 2, SA_SIGINFO = 4, SA_RESTORER = 0x400_0000, SA_ONSTACK = 0x800_0000,
    SA_RESTART = 0x1000_0000, SA_NODEFER = 0x4000_0000, SA_RESETHAND = 0x8000_0000,
}

/// The system calls.
pub mod nr {
    constants! { usize:
        READ = 0, WRITE = 1, OPEN = 2, CLOSE = 3, STAT = 4, FSTAT = 5, LSTAT = 6, POLL = 7,
        LSEEK = 8, MMAP = 9, MPROTECT = 10, MUNMAP = 11, BRK = 12, RT_SIGACTION = 13,
        RT_SIGPROCMASK = 14, RT_SIGRETURN = 15, IOCTL = 16, PREAD = 17, PWRITE = 18, READV = 19,
        WRITEV = 20, ACCESS = 21, PIPE = 22, SELECT = 23, SCHED_YIELD = 24, MREMAP = 25, MSYNC = 26,
        MINCORE = 27, MADVISE = 28, SHMGET = 29, DUP = 32, DUP2 = 33, PAUSE = 34, NANOSLEEP = 35,
        GETITIMER = 36, ALARM = 37, SETITIMER = 38, GETPID = 39, SENDFILE = 40, SOCKET = 41,
        CONNECT = 42, ACCEPT = 43, SENDTO = 44, RECVFROM = 45, SENDMSG = 46, RECVMSG = 47,
        SHUTDOWN = 48, BIND = 49, LISTEN = 50, GETSOCKNAME = 51, GETPEERNAME = 52, SOCKETPAIR = 53,
        SETSOCKOPT = 54, GETSOCKOPT = 55, CLONE = 56, FORK = 57, VFORK = 58, EXECVE = 59, EXIT = 60,
        WAIT4 = 61, KILL = 62, UNAME = 63, SEMGET = 64, MSGGET = 68, FCNTL = 72, FLOCK = 73,
        FSYNC = 74, FDATASYNC = 75, TRUNCATE = 76, FTRUNCATE = 77, GETDENTS = 78, GETCWD = 79,
        CHDIR = 80, FCHDIR = 81, RENAME = 82, MKDIR = 83, RMDIR = 84, CREAT = 85, LINK = 86,
        UNLINK = 87, SYMLINK = 88, READLINK = 89, CHMOD = 90, FCHMOD = 91, CHOWN = 92, FCHOWN = 93,
        LCHOWN = 94, UMASK = 95, GETTIMEOFDAY = 96, GETRLIMIT = 97, GETRUSAGE = 98, SYSINFO = 99,
        TIMES = 100, PTRACE = 101, GETUID = 102, GETGID = 104, GETEUID = 107, GETEGID = 108,
        SETPGID = 109, GETPPID = 110, GETPGRP = 111, SETSID = 112, GETGROUPS = 115,
        SETRESUID = 117, GETRESUID = 118, SETRESGID = 119, GETRESGID = 120, GETPGID = 121,
        GETSID = 124, CAPGET = 125, RT_SIGPENDING = 127, RT_SIGTIMEDWAIT = 128,
        RT_SIGQUEUEINFO = 129, RT_SIGSUSPEND = 130, SIGALTSTACK = 131, UTIME = 132, MKNOD = 133,
        PERSONALITY = 135, STATFS = 137, FSTATFS = 138, GETPRIORITY = 140, SETPRIORITY = 141,
        SCHED_SETPARAM = 142, SCHED_GETPARAM = 143, SCHED_SETSCHEDULER = 144,
        SCHED_GETSCHEDULER = 145, SCHED_GET_PRIORITY_MAX = 146, SCHED_GET_PRIORITY_MIN = 147,
        MLOCK = 149, MUNLOCKALL = 152, PRCTL = 157, ARCH_PRCTL = 158, SETRLIMIT = 160, SYNC = 162,
        GETTID = 186, READAHEAD = 187, SETXATTR = 188, FREMOVEXATTR = 199, TKILL = 200, TIME = 201,
        FUTEX = 202, SCHED_SETAFFINITY = 203, SCHED_GETAFFINITY = 204, IO_SETUP = 206,
        EPOLL_CREATE = 213, GETDENTS64 = 217, SET_TID_ADDRESS = 218, FADVISE = 221,
        TIMER_CREATE = 222, TIMER_SETTIME = 223, TIMER_GETTIME = 224, TIMER_GETOVERRUN = 225,
        TIMER_DELETE = 226, CLOCK_GETTIME = 228, CLOCK_GETRES = 229, CLOCK_NANOSLEEP = 230,
        EXIT_GROUP = 231, EPOLL_WAIT = 232, EPOLL_CTL = 233, TGKILL = 234, UTIMES = 235,
        MBIND = 237, GET_MEMPOLICY = 239, MQ_OPEN = 240, WAITID = 247, INOTIFY_INIT = 253,
        INOTIFY_ADD_WATCH = 254, INOTIFY_RM_WATCH = 255, OPENAT = 257, MKDIRAT = 258, MKNODAT = 259,
        FCHOWNAT = 260, NEWFSTATAT = 262, UNLINKAT = 263, RENAMEAT = 264, LINKAT = 265,
        SYMLINKAT = 266, READLINKAT = 267, FCHMODAT = 268, FACCESSAT = 269, PSELECT = 270,
        PPOLL = 271, UNSHARE = 272, SET_ROBUST_LIST = 273, SPLICE = 275, UTIMENSAT = 280,
        EPOLL_PWAIT = 281, SIGNALFD = 282,
        TIMERFD_CREATE = 283, EVENTFD = 284, FALLOCATE = 285,
        TIMERFD_SETTIME = 286, TIMERFD_GETTIME = 287, ACCEPT4 = 288, SIGNALFD4 = 289,
        EVENTFD2 = 290, EPOLL_CREATE1 = 291, DUP3 = 292, PIPE2 = 293, INOTIFY_INIT1 = 294,
        PREADV = 295, PWRITEV = 296, RT_TGSIGQUEUEINFO = 297, RECVMMSG = 299, PRLIMIT = 302,
        SENDMMSG = 307, GETCPU = 309, RENAMEAT2 = 316, GETRANDOM = 318, MEMFD_CREATE = 319,
        MEMBARRIER = 324, COPY_FILE_RANGE = 326, PKEY_ALLOC = 330, STATX = 332, RSEQ = 334,
        PIDFD_SEND_SIGNAL = 424, IO_URING_SETUP = 425, PIDFD_OPEN = 434, CLONE3 = 435,
        CLOSE_RANGE = 436, OPENAT2 = 437, FACCESSAT2 = 439, EPOLL_PWAIT2 = 441, FCHMODAT2 = 452,
    }
}
