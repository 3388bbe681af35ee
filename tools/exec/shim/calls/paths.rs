//! Calls that take a path or give one.

use alloc::ffi::CString;
use alloc::format;
use alloc::vec::Vec;

use crate::abi::nr::*;
use crate::abi::*;
use crate::kernel::Kernel;
use crate::protocol::kind;
use crate::raw::sys::{self, Argument, Descriptor, sys};
use crate::raw::{SHIM, shared, user};

use crate::state::files::Kind;
use crate::state::paths::{DEVICE, inode_of, normalise, within};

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
            b"/proc/self/maps" => holding(&self.memory_map()?, flags)?,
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
        if matches!(
            &Kernel::real_path_of(descriptor).unwrap_or_default()[..],
            b"/dev/random" | b"/dev/urandom"
        ) {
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
        // Linux names a pipe or a file with no name after its inode.
        let target = match () {
            _ if room as i32 <= 0 => return fail(EINVAL),
            _ if !path.starts_with(b"/proc/self/fd/") => self.paths.to_virtual(&target),
            _ if target.starts_with(b"pipe:") => b"pipe:[1]".to_vec(),
            _ if target.starts_with(b"socket:") => b"socket:[1]".to_vec(),
            _ if target.ends_with(b" (deleted)") && target.contains(&b'#') => {
                b"/#1 (deleted)".to_vec()
            }
            _ => self.paths.to_virtual(&target),
        };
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

    /// What `/proc/self/maps` has, but for the shim, and for real inodes and folders.
    fn memory_map(&self) -> Result<Vec<u8>, Errno> {
        let (file, mut real, mut piece) =
            (Descriptor::open(c"/proc/self/maps", 0)?, Vec::new(), [0; PAGE]);
        while let length @ 1.. = sys!(READ, file.0, &mut piece, PAGE)? {
            real.extend_from_slice(&piece[..length]);
        }
        let mut map = Vec::new();
        for line in real.split(|&byte| byte == b'\n') {
            let fields = Vec::from_iter(line.splitn(6, |&byte| byte == b' '));
            let [range, access, offset, _, _, path] = fields[..] else { continue };
            let start = str::from_utf8(range)
                .ok()
                .and_then(|it| usize::from_str_radix(it.split_once('-')?.0, 16).ok());
            if start.is_some_and(|start| start < SHIM) {
                let path = self.paths.to_virtual(path.trim_ascii());
                let file = match &path[..] {
                    [b'/', ..] => format!("00:{DEVICE:02x} {}", inode_of(&path)),
                    _ => "00:00 0".into(),
                };
                map.extend([range, access, offset, file.as_bytes(), &path].join(&b' '));
                map.push(b'\n');
            }
        }
        Ok(map)
    }
}

/// A file in memory that has these contents.
fn holding<T>(contents: &[T], flags: usize) -> Result<usize, Errno> {
    let descriptor = sys!(MEMFD_CREATE, c"proc", u32::from(flags & O_CLOEXEC != 0))?;
    sys!(PWRITE, descriptor, contents, size_of_val(contents), 0).map(|_| descriptor)
}
