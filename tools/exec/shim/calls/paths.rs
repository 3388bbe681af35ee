//! Calls that take a path or give one, and those that tell of a file.

use alloc::ffi::CString;
use alloc::format;
use alloc::vec::Vec;

use crate::abi::nr::*;
use crate::abi::*;
use crate::kernel::Kernel;
use crate::protocol::kind;
use crate::raw::sys::{self, Argument, sys};
use crate::raw::{shared, user};
use crate::state::clock::SECOND;
use crate::state::files::Kind;
use crate::state::paths::{normalise, within};

/// Which of a call's arguments are paths.
pub fn path_arguments(number: usize) -> &'static [usize] {
    match number {
        STAT | LSTAT | STATFS | ACCESS | TRUNCATE | CHDIR | MKDIR | RMDIR | UNLINK | CHMOD
        | CHOWN | LCHOWN | UTIME | UTIMES => &[0],
        // Of each three calls on attributes, the last takes a descriptor.
        SETXATTR..=FREMOVEXATTR if (number - SETXATTR) % 3 != 2 => &[0],
        RENAME | LINK | SYMLINK => &[0, 1],
        NEWFSTATAT | STATX | MKDIRAT | FCHOWNAT | UNLINKAT | FCHMODAT | FACCESSAT | FACCESSAT2
        | UTIMENSAT => &[1],
        SYMLINKAT => &[0, 2],
        RENAMEAT | RENAMEAT2 | LINKAT => &[1, 3],
        _ => &[],
    }
}

/// Where things are in a `struct stat` or a `struct statx`, in bytes.
struct Layout {
    mode: usize,
    inode: usize,
    accessed: usize,
    modified: usize,
    other_times: &'static [usize],
}

const OF_STAT: Layout =
    Layout { mode: 24, inode: 8, accessed: 72, modified: 88, other_times: &[104] };
const OF_STATX: Layout =
    Layout { mode: 28, inode: 32, accessed: 64, modified: 112, other_times: &[80, 96] };

fn link_target(folder: usize, path: &CString) -> Result<Vec<u8>, Errno> {
    let mut target = alloc::vec![0; PAGE];
    let length = sys!(READLINKAT, folder, &**path, &mut *target, PAGE)?;
    target.truncate(length);
    Ok(target)
}

impl Kernel {
    pub fn real_path(&self, path: Vec<u8>) -> CString {
        self.paths.to_real(&normalise(path, self.family.pid))
    }

    pub fn real_path_of(descriptor: usize) -> Result<Vec<u8>, Errno> {
        let link = CString::new(format!("/proc/self/fd/{}", descriptor as i32));
        link_target(AT_FDCWD, &link.unwrap_or_default())
    }

    pub fn with_real_paths(&self, number: usize, mut arguments: [usize; 6]) -> Answer {
        let mut paths = Vec::new();
        for &place in path_arguments(number) {
            if arguments[place] != 0 {
                paths.push((place, self.real_path(user::read_string(arguments[place])?)));
            }
        }
        paths.iter().for_each(|(place, path)| arguments[*place] = path.as_c_str().word());
        Ok(sys::call(number, arguments)?)
    }

    pub fn open(&mut self, folder: usize, path: usize, flags: usize, mode: usize) -> Answer {
        let path = normalise(user::read_string(path)?, self.family.pid);
        let number = path
            .strip_prefix(b"/proc/self/fd/")
            .and_then(|it| str::from_utf8(it).ok()?.parse().ok());
        if let Some(descriptor) = number.filter(|&it| self.files.get(it).is_some()) {
            let command = if flags & O_CLOEXEC != 0 { F_DUPFD_CLOEXEC } else { F_DUPFD };
            return self.duplicate(FCNTL, [descriptor, command, 0, 0, 0, 0]);
        }
        let real = self.paths.to_real(&path);
        let descriptor = match &path[..] {
            b"/dev/tty" => return fail(ENXIO),
            b"/proc/self/cmdline" => holding(&self.command_line, flags)?,
            b"/proc/self/environ" => holding(&self.environment, flags)?,
            b"/proc/self/auxv" => holding(self.auxiliary.as_flattened(), flags)?,
            _ if flags & (O_ACCMODE | O_CREAT) != 0
                && within(real.to_bytes(), &self.paths.fixed).is_some() =>
            {
                return fail(EACCES);
            }
            _ => sys!(OPENAT, folder, &*real, flags, mode)?,
        };
        self.files.set(descriptor, None);
        if matches!(&path[..], b"/dev/random" | b"/dev/urandom") {
            self.register(descriptor, Kind::Random, flags);
        } else if flags & (O_ACCMODE | O_DIRECTORY) == 0 && !path.starts_with(b"/proc/") {
            self.note_read(descriptor);
        }
        Ok(descriptor)
    }

    /// Tells Waylay of a file that the run depends on, unless that is Waylay's own.
    pub fn note_read(&self, descriptor: usize) {
        let path = Kernel::real_path_of(descriptor).unwrap_or_default();
        if self.paths.to_virtual(&path) == path {
            shared::emit(kind::LOADED, &[&path]);
        }
    }

    pub fn readlink(&self, folder: usize, path: usize, result: usize, room: usize) -> Answer {
        let path = normalise(user::read_string(path)?, self.family.pid);
        let target = match &path[..] {
            b"/proc/self/exe" => self.paths.program.clone(),
            _ => link_target(folder, &self.paths.to_real(&path))?,
        };
        let target = self.paths.to_virtual(&target);
        let length = target.len().min(room);
        Ok(user::write_all(result, &target[..length]).map(|()| length)?)
    }

    pub fn getcwd(&self, result: usize, room: usize) -> Answer {
        let mut path = self.paths.to_virtual(&link_target(AT_FDCWD, &c"/proc/self/cwd".into())?);
        path.push(0);
        if path.len() > room {
            return fail(ERANGE);
        }
        Ok(user::write_all(result, &path).map(|()| path.len())?)
    }

    /// The peer's folder was made for this run, and by the same clock as the files in it.
    pub fn note_real_start(&mut self) {
        let (folder, mut status) =
            (self.paths.to_real(crate::protocol::PRIVATE.as_bytes()), [0i64; 18]);
        let _ = sys!(STAT, &*folder, &mut status);
        self.real_start = [status[OF_STAT.modified / 8], status[OF_STAT.modified / 8 + 1]];
    }

    /// Real times do not show: what the run has made or changed dates from the peer's start.
    pub fn stat(
        &self,
        number: usize,
        arguments @ [first, second, third, _, fifth, _]: [usize; 6],
    ) -> Answer {
        self.with_real_paths(number, arguments)?;
        let (result, layout) = match number {
            STATX => (fifth, OF_STATX),
            NEWFSTATAT => (third, OF_STAT),
            _ => (second, OF_STAT),
        };
        for &place in layout.other_times.iter().chain([&layout.modified]) {
            if user::read::<[i64; 2]>(result + place)? >= self.real_start {
                user::write(result + place, [self.clock.wall_origin / SECOND, 0])?;
            }
        }
        user::write(result + layout.accessed, user::read::<[i64; 2]>(result + layout.modified)?)?;

        let is_of_descriptor = number == FSTAT
            || matches!(number, STATX | NEWFSTATAT)
                && user::read_optional::<u8>(second)?.unwrap_or(0) == 0;
        if let Some(file) = self.files.get(first).filter(|_| is_of_descriptor) {
            user::write(result + layout.inode, first as u32 as u64)?;
            match file.kind {
                Kind::Console(_) => user::write(result + layout.mode, 0o020620u16)?,
                Kind::Socket(_) => user::write(result + layout.mode, 0o140777u16)?,
                _ => {}
            }
        }
        Ok(0)
    }

    /// Every disk has 100 million blocks and inodes, half of them free.
    pub fn statfs(&self, number: usize, arguments: [usize; 6]) -> Answer {
        self.with_real_paths(number, arguments)?;
        Ok(user::write(arguments[1] + 16, [2u64, 1, 1, 2, 1].map(|it| it * 50_000_000))
            .map(|()| 0)?)
    }
}

/// A file in memory that has these contents.
fn holding<T>(contents: &[T], flags: usize) -> Result<usize, Errno> {
    let descriptor = sys!(MEMFD_CREATE, c"proc", u32::from(flags & O_CLOEXEC != 0))?;
    sys!(PWRITE, descriptor, contents, size_of_val(contents), 0).map(|_| descriptor)
}
