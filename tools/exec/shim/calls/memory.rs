//! Mapping memory, at addresses that repeat.

use crate::abi::*;
use crate::kernel::Kernel;
use crate::raw::SHIM;
use crate::raw::sys::{self, sys};
use crate::state::patches;

impl Kernel {
    pub fn mmap(&mut self, arguments: [usize; 6]) -> Answer {
        let [wanted, length, protection, flags, file, offset] = arguments;
        let is_theirs = wanted.saturating_add(length) <= SHIM;
        let as_wanted =
            [wanted & !(PAGE - 1), length, protection, flags | MAP_FIXED_NOREPLACE, file, offset];
        let start = if flags & (MAP_FIXED | MAP_FIXED_NOREPLACE) != 0 {
            if is_theirs { sys::call(nr::MMAP, arguments)? } else { return fail(ENOMEM) }
        } else if let Some(Ok(start)) =
            (wanted >= PAGE && is_theirs).then(|| sys::call(nr::MMAP, as_wanted))
        {
            start
        } else if flags & MAP_32BIT != 0 {
            self.memory.low.map(arguments)?
        } else if flags & MAP_DENYWRITE != 0 {
            // Only the dynamic linker still passes that flag.
            self.memory
                .libraries
                .map(arguments)
                .or_else(|_| self.memory.anonymous.map(arguments))?
        } else {
            self.memory.anonymous.map(arguments)?
        };
        if protection & PROT_EXEC != 0 && flags & (MAP_ANONYMOUS | MAP_SHARED) == 0 {
            patches::trap_entropy(start, length);
        }
        Ok(start)
    }

    pub fn mremap(&mut self, arguments @ [start, old, new, flags, ..]: [usize; 6]) -> Answer {
        const MAY_MOVE: usize = 1;
        const TO_ADDRESS: usize = 2;
        if flags & (MAY_MOVE | TO_ADDRESS) != MAY_MOVE {
            return Ok(sys::call(nr::MREMAP, arguments)?);
        } else if flags == MAY_MOVE
            && let Ok(start) = sys!(nr::MREMAP, start, old, new, 0)
        {
            return Ok(start);
        }
        let room = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        let to = self.memory.anonymous.map([0, new, 0, room, usize::MAX, 0])?;
        let moved = sys!(nr::MREMAP, start, old, new, flags | TO_ADDRESS, to);
        Ok(moved.inspect_err(|_| _ = sys!(nr::MUNMAP, to, new))?)
    }

    pub fn brk(&mut self, wanted: usize) -> usize {
        let heap = &mut self.memory.heap;
        if (heap.start..SHIM).contains(&wanted) {
            let [old, new] = [heap.end, wanted].map(|end| end.next_multiple_of(PAGE));
            let result = match new.cmp(&old) {
                core::cmp::Ordering::Greater => sys::map_at(old, new - old, PROT_READ | PROT_WRITE),
                core::cmp::Ordering::Less => sys!(nr::MUNMAP, new, old - new),
                core::cmp::Ordering::Equal => Ok(0),
            };
            heap.end = result.map_or(heap.end, |_| wanted);
        }
        heap.end
    }
}
