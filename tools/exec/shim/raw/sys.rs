//! Real system calls. Linux lets through those that the shim's own code makes.

use core::ffi::CStr;

use crate::abi::*;

/// Makes a system call.
///
/// Its pointers are either the program's, which Linux checks, or come from references through
/// [`Argument`], with the length of what they refer to.
pub fn call(number: usize, arguments: [usize; 6]) -> Result<usize, Errno> {
    let result: isize;
    // SAFETY: this is Linux's calling convention. See above for the memory that a call touches.
    unsafe {
        core::arch::asm!(
            "syscall",
            inlateout("rax") number => result,
            in("rdi") arguments[0], in("rsi") arguments[1], in("rdx") arguments[2],
            in("r10") arguments[3], in("r8") arguments[4], in("r9") arguments[5],
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    if (-4095..0).contains(&result) { Err(Errno(-result as u16)) } else { Ok(result as usize) }
}

/// [`call`], with as many [`Argument`]s as it needs.
macro_rules! sys {
    // It is one expression, so that an argument which is a temporary lasts through the call.
    ($number:expr $(, $argument:expr)*) => {
        $crate::raw::sys::call($number, $crate::raw::sys::padded([$($crate::raw::sys::Argument::word($argument)),*]))
    };
}
pub(crate) use sys;

pub fn padded<const N: usize>(given: [usize; N]) -> [usize; 6] {
    core::array::from_fn(|at| given.get(at).copied().unwrap_or(0))
}

pub trait Argument {
    fn word(self) -> usize;
}

macro_rules! integers {
    ($($type:ty),*) => {
        $(impl Argument for $type {
            fn word(self) -> usize {
                self as usize
            }
        })*
    };
}
integers!(usize, u64, u32, i32);

impl<T: ?Sized> Argument for &T {
    fn word(self) -> usize {
        core::ptr::from_ref(self).expose_provenance()
    }
}

impl<T: ?Sized> Argument for &mut T {
    fn word(self) -> usize {
        core::ptr::from_mut(self).expose_provenance()
    }
}

/// Maps zeroed memory at `address`, unless something is there.
pub fn map_at(address: usize, length: usize, protection: usize) -> Result<usize, Errno> {
    let flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    sys!(nr::MMAP, address, length, protection, flags, -1)
}

pub fn exit() -> ! {
    loop {
        let _ = sys!(nr::EXIT_GROUP, 0);
    }
}

/// A descriptor of the shim's own, which it closes before the program runs on.
pub struct Descriptor(pub usize);

impl Descriptor {
    pub fn open(path: &CStr, flags: usize) -> Result<Descriptor, Errno> {
        sys!(nr::OPEN, path, flags).map(Descriptor)
    }

    pub fn read_at(&self, buffer: &mut [u8], offset: usize) -> Result<usize, Errno> {
        let length = buffer.len();
        sys!(nr::PREAD, self.0, buffer, length, offset)
    }

    pub fn write_at(&self, bytes: &[u8], offset: usize) -> Result<usize, Errno> {
        sys!(nr::PWRITE, self.0, bytes, bytes.len(), offset)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        let _ = sys!(nr::CLOSE, self.0);
    }
}
