//! Calls that tell of a file. Real times, inodes and devices do not show.

use alloc::vec::Vec;

use crate::abi::nr::*;
use crate::abi::*;
use crate::kernel::Kernel;
use crate::raw::sys::{Descriptor, sys};
use crate::raw::user;
use crate::state::clock::SECOND;
use crate::state::files::Kind;
use crate::state::paths::{DEVICE, inode_of};

constants! { usize: AT_SYMLINK_NOFOLLOW = 0x100, O_NOFOLLOW = 0o400000, O_PATH = 0o10000000 }

/// Where things are in a `struct stat` or a `struct statx`, in bytes.
struct Layout {
    mode: usize,
    inode: usize,
    size: usize,
    blocks: usize,
    accessed: usize,
    modified: usize,
    other_times: &'static [usize],
    /// Its place, and [`DEVICE`] as it is written there.
    device: (usize, u64),
}

const OF_STAT: Layout = Layout {
    mode: 24,
    inode: 8,
    size: 48,
    blocks: 64,
    accessed: 72,
    modified: 88,
    other_times: &[104],
    device: (0, DEVICE),
};
const OF_STATX: Layout = Layout {
    mode: 28,
    inode: 32,
    size: 40,
    blocks: 48,
    accessed: 64,
    modified: 112,
    other_times: &[80, 96],
    device: (136, DEVICE << 32),
};

impl Kernel {
    /// The shim's own file was written before any of the run's.
    pub fn note_real_start(&mut self) {
        let mut status = [0i64; 18];
        let _ = sys!(STAT, c"/proc/self/exe", &mut status);
        self.real_start = [status[OF_STAT.modified / 8], status[OF_STAT.modified / 8 + 1]];
    }

    /// What the run has made or changed dates from the peer's start.
    pub fn stat(&self, number: usize, arguments @ [a, b, c, d, e, _]: [usize; 6]) -> Answer {
        self.with_real_paths(number, arguments)?;
        let (descriptor, path, flags, result, layout) = match number {
            STAT => (AT_FDCWD, a, 0, b, OF_STAT),
            LSTAT => (AT_FDCWD, a, AT_SYMLINK_NOFOLLOW, b, OF_STAT),
            FSTAT => (a, 0, 0, b, OF_STAT),
            NEWFSTATAT => (a, b, d, c, OF_STAT),
            _ => (a, b, c, e, OF_STATX),
        };
        let path = if path == 0 { Vec::new() } else { user::read_string(path)? };
        let file = self.files.get(descriptor).filter(|_| path.is_empty());
        for &place in layout.other_times.iter().chain([&layout.modified]) {
            if file.is_some() || user::read::<[i64; 2]>(result + place)? >= self.real_start {
                user::write(result + place, [self.clock.wall_origin / SECOND, 0])?;
            }
        }
        user::write(result + layout.accessed, user::read::<[i64; 2]>(result + layout.modified)?)?;

        // One that has no name is told from the others by the way in which it was asked for.
        let unnamed = || [&path[..], &(descriptor as u32).to_le_bytes()].concat();
        let name = self.name_of(descriptor, &path, flags).unwrap_or_else(unnamed);
        user::write(result + layout.inode, inode_of(&name))?;
        user::write(result + layout.device.0, layout.device.1)?;
        // Linux gives a file its blocks when it pleases.
        let size = user::read::<usize>(result + layout.size)?;
        user::write(result + layout.blocks, size.div_ceil(PAGE) * 8)?;
        match file.as_ref().map(|file| &file.kind) {
            Some(Kind::Console(_)) => user::write(result + layout.mode, 0o020620u16)?,
            Some(Kind::Socket(_)) => user::write(result + layout.mode, 0o140777u16)?,
            _ => {}
        }
        Ok(0)
    }

    /// The whole path, with no links in it, of what is at `path` from `descriptor`.
    pub fn name_of(&self, descriptor: usize, path: &[u8], flags: usize) -> Option<Vec<u8>> {
        let real = if path.is_empty() && descriptor as i32 >= 0 {
            Kernel::real_path_of(descriptor).ok()?
        } else {
            let path = self.real_path(if path.is_empty() { b"." } else { path }.to_vec());
            let stays = if flags & AT_SYMLINK_NOFOLLOW != 0 { O_NOFOLLOW } else { 0 };
            let found = Descriptor(sys!(OPENAT, descriptor, &*path, O_PATH | stays).ok()?);
            Kernel::real_path_of(found.0).ok()?
        };
        // A path in `/proc` has the real id of the process in it.
        let is_named = real.starts_with(b"/")
            && !real.starts_with(b"/proc/")
            && !real.ends_with(b" (deleted)");
        is_named.then(|| self.paths.to_virtual(&real))
    }

    /// Every disk has 100 million blocks and inodes, half of them free.
    pub fn statfs(&self, number: usize, arguments: [usize; 6]) -> Answer {
        self.with_real_paths(number, arguments)?;
        let counts = [2u64, 1, 1, 2, 1].map(|it| it * 50_000_000);
        Ok(user::write(arguments[1] + 16, counts).map(|()| 0)?)
    }
}
