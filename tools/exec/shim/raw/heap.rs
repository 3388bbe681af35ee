//! The shim's own memory: a free list for each power of two, over one region that grows.

use core::alloc::{GlobalAlloc, Layout};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{HEAP, sys};
use crate::abi::{PROT_READ, PROT_WRITE};

/// How much is mapped at a time.
const STEP: usize = 1 << 20;

/// The most alignment that anything in the shim needs.
const ALIGNMENT: usize = 64;

struct Heap {
    free: [AtomicUsize; 64],
    used: AtomicUsize,
    mapped: AtomicUsize,
}

#[global_allocator]
static ALLOCATOR: Heap = Heap {
    free: [const { AtomicUsize::new(0) }; 64],
    used: AtomicUsize::new(HEAP),
    mapped: AtomicUsize::new(HEAP),
};

fn class(layout: Layout) -> usize {
    layout.size().max(ALIGNMENT).next_power_of_two().trailing_zeros() as usize
}

// SAFETY: there is one real thread. A block is on a free list only while nobody has it, and its
// size and address are multiples of `ALIGNMENT`.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let free = &self.free[class(layout)];
        let block = free.load(Relaxed);
        if block != 0 {
            // SAFETY: `dealloc` left the next free block's address at the start of this one.
            free.store(unsafe { *(block as *const usize) }, Relaxed);
            return block as *mut u8;
        }
        let (start, mapped) = (self.used.load(Relaxed), self.mapped.load(Relaxed));
        let end = start + (1 << class(layout));
        if end > mapped {
            let length = (end - mapped).next_multiple_of(STEP);
            if sys::map_at(mapped, length, PROT_READ | PROT_WRITE).is_err() {
                return core::ptr::null_mut();
            }
            self.mapped.store(mapped + length, Relaxed);
        }
        self.used.store(end, Relaxed);
        start as *mut u8
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let free = &self.free[class(layout)];
        // SAFETY: the block has been given back, and is large and aligned enough for an address.
        unsafe { *block.cast::<usize>() = free.load(Relaxed) };
        free.store(block as usize, Relaxed);
    }
}
