//! The files that a program sees in place of the machine's.
//!
//! Its own folders are under `/waylay`, wherever they really are. What describes the machine, in
//! `/proc`, `/sys`, `/dev` and `/etc`, comes from a folder of fixed files.

use alloc::ffi::CString;
use alloc::format;
use alloc::vec::Vec;

use crate::protocol::PRIVATE;

/// What is the real thing, though it is in one of the [`FIXED`] folders.
const REAL: [&str; 9] = [
    "/dev/full",
    "/dev/null",
    "/dev/random",
    "/dev/urandom",
    "/dev/zero",
    "/proc/self/cwd",
    "/proc/self/fd",
    "/proc/self/maps",
    "/proc/self/root",
];

const FIXED: [&str; 11] = [
    "/dev",
    "/proc",
    "/sys",
    "/etc/gai.conf",
    "/etc/group",
    "/etc/host.conf",
    "/etc/hostname",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/passwd",
    "/etc/resolv.conf",
];

/// What runtimes name after their process's id, and leave behind when they are killed.
const SCRATCH: [&str; 2] = ["/dev/shm/", "/tmp/hsperfdata_"];

pub struct Paths {
    /// The real paths of the peer's own folder, and of the fixed files.
    pub private: Vec<u8>,
    pub fixed: Vec<u8>,
    /// The real path of the program that is running.
    pub program: Vec<u8>,
}

/// The one device that every file seems to be on.
pub const DEVICE: u64 = 1;

/// The inode that a file seems to have: a hash of its path, by FNV-1a.
pub fn inode_of(path: &[u8]) -> u64 {
    let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    // The NULs spread the last letter to the high bits. JavaScript's numbers hold 53 of them.
    path.iter().chain(&[0; 2]).fold(0xcbf2_9ce4_8422_2325, mix) >> 11 | 1
}

/// What follows `folder` in `path`, if `path` is that or lies within it.
pub fn within(path: &[u8], folder: impl AsRef<[u8]>) -> Option<&[u8]> {
    path.strip_prefix(folder.as_ref()).filter(|rest| matches!(rest, [] | [b'/', ..]))
}

/// `path` with the usual name for what has several, such as `/proc/self` for the process `pid`.
pub fn normalise(mut path: Vec<u8>, pid: i32) -> Vec<u8> {
    path.dedup_by(|a, b| (*a, *b) == (b'/', b'/'));
    if !path.starts_with(b"/proc/") && !path.starts_with(b"/dev/") {
        return path;
    }
    let aliases = [
        (&*format!("/proc/{pid}"), "/proc/self"),
        ("/proc/thread-self", "/proc/self"),
        ("/dev/fd", "/proc/self/fd"),
        ("/dev/stdin", "/proc/self/fd/0"),
        ("/dev/stdout", "/proc/self/fd/1"),
        ("/dev/stderr", "/proc/self/fd/2"),
    ]
    .map(|(alias, usual)| Some([usual.as_bytes(), within(&path, alias)?].concat()));
    aliases.into_iter().flatten().next().unwrap_or(path)
}

impl Paths {
    /// The real path for one that has been [normalised](normalise).
    pub fn to_real(&self, path: &[u8]) -> CString {
        let is_in = |folders: &[&str]| folders.iter().any(|it| within(path, it).is_some());
        let real = match within(path, PRIVATE) {
            Some(rest) if within(rest, "/..").is_some() => rest.to_vec(),
            Some(rest) => [&self.private, rest].concat(),
            _ if path == b"/proc/self/exe" => self.program.clone(),
            _ if SCRATCH.iter().any(|it| path.starts_with(it.as_bytes())) => {
                [&self.private, path].concat()
            }
            _ if is_in(&FIXED) && !is_in(&REAL) => [&self.fixed, path].concat(),
            _ => path.to_vec(),
        };
        CString::new(real).unwrap_or_default()
    }

    /// The path that the program knows a real one by.
    pub fn to_virtual(&self, real: &[u8]) -> Vec<u8> {
        let private = within(real, &self.private).map(|rest| [PRIVATE.as_bytes(), rest].concat());
        private.unwrap_or_else(|| within(real, &self.fixed).unwrap_or(real).to_vec())
    }
}
