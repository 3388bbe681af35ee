//! The program's memory. As in Linux, a bad address gives `EFAULT`.

use alloc::vec::Vec;

use super::SHIM;
use crate::abi::{EFAULT, ENAMETOOLONG, Errno, PAGE};

/// A type that has no padding, and of which any bytes are a value.
///
/// # Safety
///
/// Both must be true.
pub unsafe trait Plain: Copy {}

macro_rules! plain {
    // SAFETY: these are integers.
    ($($type:ty),*) => { $(unsafe impl Plain for $type {})* };
}
plain!(u8, u16, u32, i32, u64, i64, usize);

// SAFETY: an array adds no padding.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

/// Copies between the program's memory at `theirs` and the shim's. One of `to` and `from` is `theirs`.
fn copy(to: usize, from: usize, theirs: usize, length: usize) -> Result<(), Errno> {
    if length == 0 {
        return Ok(());
    } else if theirs == 0 || theirs.saturating_add(length) > SHIM {
        return Err(EFAULT);
    }
    let result: usize;
    // SAFETY: the callers' side is a reference to `length` bytes, and the other side is not the
    // shim's. On a fault, `entry` has `memcpy` return 0.
    unsafe {
        core::arch::asm!(
            "call memcpy",
            inout("rdi") to => _, inout("rsi") from => _, inout("rdx") length => _,
            out("rcx") _, out("rax") result,
        );
    }
    if result == 0 { Err(EFAULT) } else { Ok(()) }
}

pub fn read_into<T: Plain>(address: usize, items: &mut [T]) -> Result<(), Errno> {
    copy(items.as_mut_ptr().expose_provenance(), address, address, size_of_val(items))
}

pub fn write_all<T: Plain>(address: usize, items: &[T]) -> Result<(), Errno> {
    copy(address, items.as_ptr().expose_provenance(), address, size_of_val(items))
}

pub fn read<T: Plain>(address: usize) -> Result<T, Errno> {
    // SAFETY: zeros are a value of a plain type.
    let mut value: [T; 1] = unsafe { core::mem::zeroed() };
    read_into(address, &mut value).map(|()| value[0])
}

pub fn write<T: Plain>(address: usize, value: T) -> Result<(), Errno> {
    write_all(address, &[value])
}

/// Reads what a call may be given or not.
pub fn read_optional<T: Plain>(address: usize) -> Result<Option<T>, Errno> {
    (address != 0).then(|| read(address)).transpose()
}

/// Writes what a call may be asked for or not.
pub fn write_optional<T: Plain>(address: usize, value: T) -> Result<(), Errno> {
    if address == 0 { Ok(()) } else { write(address, value) }
}

/// Adds `count` items to the end of `items`. The caller has seen to it that they are not too many.
pub fn append<T: Plain>(address: usize, count: usize, items: &mut Vec<T>) -> Result<(), Errno> {
    items.reserve(count);
    let end = items.spare_capacity_mut().as_mut_ptr().expose_provenance();
    copy(end, address, address, count * size_of::<T>())?;
    // SAFETY: that many items have just been written to the room that was reserved.
    unsafe { items.set_len(items.len() + count) };
    Ok(())
}

pub fn read_vec<T: Plain>(address: usize, count: usize) -> Result<Vec<T>, Errno> {
    let mut items = Vec::new();
    append(address, count, &mut items).map(|()| items)
}

/// Reads up to a NUL, which is left out.
pub fn read_string(address: usize) -> Result<Vec<u8>, Errno> {
    let mut text = Vec::new();
    while text.len() < 32 * PAGE {
        // No piece crosses into another page, which may not be mapped.
        let (start, at) = (text.len(), address + text.len());
        append(at, 128 - at % 128, &mut text)?;
        if let Some(end) = text[start..].iter().position(|&byte| byte == 0) {
            text.truncate(start + end);
            return Ok(text);
        }
    }
    Err(ENAMETOOLONG)
}
