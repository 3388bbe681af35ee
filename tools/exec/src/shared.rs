//! Waylay's side of the memory that it shares with one peer's processes.

use std::io;
use std::os::fd::OwnedFd;
use std::ptr::NonNull;

use rustix::fs::{MemfdFlags, ftruncate, memfd_create};
use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};

use crate::protocol::{Header, INBOX_AT, INBOX_SIZE, OUTBOX_AT, OUTBOX_SIZE, SHARED_SIZE};

pub struct Shared(NonNull<u8>);

impl Shared {
    /// Zeroed memory, and the file by which a process maps it too.
    pub fn new() -> io::Result<(Shared, OwnedFd)> {
        let file = memfd_create("waylay", MemfdFlags::CLOEXEC)?;
        ftruncate(&file, SHARED_SIZE as u64)?;
        let protection = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: Linux picks the address, so nothing that is in use is replaced.
        let start = unsafe {
            mmap(std::ptr::null_mut(), SHARED_SIZE, protection, MapFlags::SHARED, &file, 0)
        };
        Ok((Shared(NonNull::new(start?.cast()).expect("no mapping is at 0")), file))
    }

    pub fn header(&self) -> &Header {
        // SAFETY: it is mapped and aligned, its fields are all atomic, and any bits are a value.
        unsafe { self.0.cast().as_ref() }
    }

    /// Copies `bytes` to the inbox. They must fit.
    pub fn write_inbox(&self, at: usize, bytes: &[u8]) {
        assert!(at + bytes.len() <= INBOX_SIZE);
        // SAFETY: that range is mapped, and nothing in this process refers to it.
        unsafe { self.0.add(INBOX_AT + at).as_ptr().copy_from(bytes.as_ptr(), bytes.len()) };
    }

    /// Copies the start of the outbox into `bytes`, as far as that is long.
    pub fn read_outbox(&self, bytes: &mut [u8]) {
        assert!(bytes.len() <= OUTBOX_SIZE);
        // SAFETY: that range is mapped, and the peer's processes wait for their bells meanwhile.
        unsafe { self.0.add(OUTBOX_AT).as_ptr().copy_to(bytes.as_mut_ptr(), bytes.len()) };
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: every reference into it borrows from `self`.
        let _ = unsafe { munmap(self.0.as_ptr().cast(), SHARED_SIZE) };
    }
}
