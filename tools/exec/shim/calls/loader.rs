//! Reading an ELF file, and mapping it.

use alloc::vec::Vec;
use core::ops::Range;

use crate::abi::*;
use crate::kernel::Kernel;
use crate::raw::sys::Descriptor;
use crate::raw::{shared, user};

constants! { usize: LOAD = 1, INTERPRETER = 3, SEGMENT_SIZE = 56 }

struct Segment {
    kind: usize,
    flags: usize,
    offset: usize,
    address: usize,
    file_size: usize,
    size: usize,
}

pub struct Elf {
    pub file: Descriptor,
    is_movable: bool,
    entry: usize,
    table_offset: usize,
    segments: Vec<Segment>,
}

/// Where a file has been mapped.
pub struct Image {
    /// What has been added to its addresses.
    pub bias: usize,
    pub entry: usize,
    /// The address of its table of segments, and their number.
    pub table: (usize, usize),
}

fn number(bytes: &[u8], at: usize, size: usize) -> usize {
    bytes[at..at + size].iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

impl Elf {
    /// `start` is the first bytes of `file`.
    pub fn read(file: Descriptor, start: &[u8]) -> Result<Elf, Errno> {
        const X86_64: usize = 62;
        if start.len() < 64 || !start.starts_with(b"\x7fELF") {
            return Err(ENOEXEC);
        } else if start[4] != 2 || number(start, 18, 2) != X86_64 {
            shared::fatal("is not for x86-64, or starts one that is not");
        }
        let table_offset = number(start, 32, 8);
        let mut table = alloc::vec![0; number(start, 56, 2) * SEGMENT_SIZE];
        if file.read_at(&mut table, table_offset) != Ok(table.len()) {
            return Err(ENOEXEC);
        }
        let segments = table.chunks(SEGMENT_SIZE).map(|entry| {
            let [offset, address, file_size, size] = [8, 16, 32, 40].map(|at| number(entry, at, 8));
            Segment {
                kind: number(entry, 0, 4),
                flags: number(entry, 4, 4),
                offset,
                address,
                file_size,
                size,
            }
        });
        let (is_movable, entry) = (number(start, 16, 2) == 3, number(start, 24, 8));
        Ok(Elf { file, is_movable, entry, table_offset, segments: segments.collect() })
    }

    /// The path of its dynamic linker, unless it is static.
    pub fn interpreter(&self) -> Option<Vec<u8>> {
        let segment = self.segments.iter().find(|segment| segment.kind == INTERPRETER)?;
        let mut path = alloc::vec![0; segment.file_size.saturating_sub(1).min(PAGE)];
        self.file.read_at(&mut path, segment.offset).ok().map(|_| path)
    }

    fn loaded(&self) -> impl Iterator<Item = &Segment> {
        self.segments.iter().filter(|segment| segment.kind == LOAD)
    }

    fn span(&self) -> Range<usize> {
        let start = self.loaded().map(|it| it.address).min().unwrap_or(0);
        start & !(PAGE - 1)..self.loaded().map(|it| it.address + it.size).max().unwrap_or(0)
    }
}

impl Kernel {
    pub fn map_elf(&mut self, elf: &Elf) -> Result<Image, Stop> {
        let (span, anonymous) = (elf.span(), MAP_PRIVATE | MAP_ANONYMOUS);
        let bias = if elf.is_movable {
            self.memory.libraries.map([0, span.len(), 0, anonymous, usize::MAX, 0])? - span.start
        } else {
            self.memory.fixed_program = span;
            0
        };
        for Segment { flags, offset, address, file_size, size, .. } in elf.loaded() {
            let protection = flags >> 2 & PROT_READ | flags & PROT_WRITE | flags << 2 & PROT_EXEC;
            let (start, slack) = (bias + address - address % PAGE, address % PAGE);
            let (file_end, end) = (bias + address + file_size, bias + address + size);
            let mut zeros = start;
            if *file_size > 0 {
                let flags = MAP_PRIVATE | MAP_FIXED;
                self.mmap([
                    start,
                    file_end - start,
                    protection,
                    flags,
                    elf.file.0,
                    offset - slack,
                ])?;
                zeros = file_end.next_multiple_of(PAGE);
                if size > file_size && protection & PROT_WRITE != 0 {
                    user::write_all(file_end, &[0u8; PAGE][..zeros - file_end])?;
                }
            }
            if end > zeros {
                self.mmap([zeros, end - zeros, protection, anonymous | MAP_FIXED, usize::MAX, 0])?;
            }
        }
        let holder = elf
            .loaded()
            .find(|it| (it.offset..it.offset + it.file_size).contains(&elf.table_offset));
        let table = holder.map_or(0, |it| bias + it.address + elf.table_offset - it.offset);
        Ok(Image { bias, entry: bias + elf.entry, table: (table, elf.segments.len()) })
    }
}
