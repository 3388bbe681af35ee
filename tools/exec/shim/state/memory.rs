//! Where things go in the program's address space.
//!
//! The shim picks every address, with a slide from the peer's seed. So addresses repeat whether or
//! not Linux randomises its own, and still differ between peers and seeds.

use core::ops::Range;

use crate::abi::*;
use crate::raw::shared::{Purpose, random};
use crate::raw::sys::sys;

// These keep clear of the regions that AddressSanitizer and Go take for themselves.
const LOW: Range<usize> = 0x4000_0000..0x8000_0000;
const ANONYMOUS: Range<usize> = 0x2000_0000_0000..0x5000_0000_0000;
const HEAP: usize = 0x5600_0000_0000;
const LIBRARIES: Range<usize> = 0x6500_0000_0000..0x6f00_0000_0000;
const STACK_TOP: usize = 0x6fff_0000_0000;

/// Libraries are this far apart, so that all that a jump from one can reach is free for patches.
const LIBRARY_SPACING: usize = 8 << 30;

pub const STACK_SIZE: usize = 8 << 20;

/// Hands out a region's addresses in rising order, and starts again at its end.
pub struct Region {
    range: Range<usize>,
    next: usize,
    spacing: usize,
}

impl Region {
    fn new(range: Range<usize>, slide: usize, spacing: usize) -> Region {
        Region { next: range.start + slide, range, spacing }
    }

    /// Makes the call of `mmap` at the next place that is free.
    pub fn map(
        &mut self,
        [_, length, protection, flags, file, offset]: [usize; 6],
    ) -> Result<usize, Errno> {
        let room = length.checked_next_multiple_of(self.spacing).ok_or(ENOMEM)?;
        if room > self.range.len() {
            return Err(ENOMEM);
        }
        for tries in 0..200 {
            if self.next + room > self.range.end {
                self.next = self.range.start;
            }
            let flags = flags & !MAP_32BIT | MAP_FIXED_NOREPLACE;
            match sys!(nr::MMAP, self.next, length, protection, flags, file, offset) {
                Err(EEXIST) => {
                    self.next += (self.spacing << (tries % 24)).min(self.range.len() / 64)
                }
                result => return result.inspect(|_| self.next += room),
            }
        }
        Err(ENOMEM)
    }
}

pub struct Memory {
    /// For `MAP_32BIT`.
    pub low: Region,
    pub anonymous: Region,
    pub libraries: Region,
    /// What `brk` has given.
    pub heap: Range<usize>,
    pub stack_top: usize,
    /// Where a program that has its own fixed address lies.
    pub fixed_program: Range<usize>,
}

impl Memory {
    pub fn new() -> Memory {
        let slide = || (random(Purpose::Addresses) % 0x4000) as usize * PAGE;
        let heap = HEAP + slide();
        Memory {
            low: Region::new(LOW, slide(), PAGE),
            anonymous: Region::new(ANONYMOUS, slide(), PAGE),
            libraries: Region::new(LIBRARIES, slide(), LIBRARY_SPACING),
            heap: heap..heap,
            stack_top: STACK_TOP - slide(),
            fixed_program: 0..0,
        }
    }

    /// Whether this is in a program or a library, and not in code that is made as it runs.
    pub fn is_loaded_code(&self, address: usize) -> bool {
        LIBRARIES.contains(&address) || self.fixed_program.contains(&address)
    }
}
