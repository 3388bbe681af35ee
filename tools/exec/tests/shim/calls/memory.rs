//! Mapping memory.

use libc::*;

use crate::guest::*;
use crate::raw::{peek, poke};

guests! {
    a_mapping_goes_where_it_is_asked_to,
    a_mapping_keeps_its_bytes_when_it_moves,
    a_mapped_file_is_shared_or_copied,
    the_heap_grows_and_shrinks,
    bad_requests_are_refused,
}

const PAGE: i64 = 4096;

fn map(at: i64, length: i64, flags: c_int) -> i64 {
    sys!(SYS_mmap, at, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0)
}

fn a_mapping_goes_where_it_is_asked_to() {
    let start = map(0, 3 * PAGE, 0);
    poke(start, 1);
    see!(start % PAGE, map(start, PAGE, MAP_FIXED_NOREPLACE), map(start, PAGE, 0) == start);
    see!(peek(start), map(start, PAGE, MAP_FIXED) - start, peek(start));
    show!(SYS_munmap, start + PAGE, PAGE);
    see!(map(start + PAGE, PAGE, 0) - start, (1..1 << 31).contains(&map(0, PAGE, MAP_32BIT)));

    poke(start, 2);
    let mut resident = [9u8];
    show!(SYS_mincore, start, PAGE, &mut resident);
    show!(SYS_madvise, start, PAGE, MADV_DONTNEED);
    see!(resident, peek(start));
    show!(SYS_mprotect, start, PAGE, PROT_READ);
    show!(SYS_clock_gettime, CLOCK_MONOTONIC, start);
    show!(SYS_mlock, start, PAGE);
    show!(SYS_munlock, start, PAGE);
    show!(SYS_mlockall, MCL_FUTURE);
    show!(SYS_munlockall);
}

fn a_mapping_keeps_its_bytes_when_it_moves() {
    let (start, target) = (map(0, 2 * PAGE, 0), map(0, PAGE, 0));
    poke(start, 7);
    show!(SYS_mremap, start, PAGE, 9 * PAGE, 0);
    let moved = must!(SYS_mremap, start, PAGE, 9 * PAGE, MREMAP_MAYMOVE);
    see!(moved == start, peek(moved), peek(moved + 8 * PAGE));
    see!(sys!(SYS_mremap, moved, 9 * PAGE, PAGE, MREMAP_MAYMOVE) - moved);
    see!(sys!(SYS_mremap, moved, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) - target);
    let copy = must!(SYS_mremap, target, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, 0);
    see!(peek(copy), peek(target));
}

fn a_mapped_file_is_shared_or_copied() {
    let file = must!(SYS_open, c"file", O_CREAT | O_RDWR, 0o600);
    put(file, "abc");
    for (flags, byte) in [(MAP_PRIVATE, b'p'), (MAP_SHARED, b's')] {
        let start = must!(SYS_mmap, 0, 3, PROT_READ | PROT_WRITE, flags, file, 0);
        poke(start + 1, byte);
        show!(SYS_msync, start, 3, MS_SYNC);
        see!(peek(start), std::fs::read_to_string("file"));
    }
}

fn the_heap_grows_and_shrinks() {
    // Nothing is allocated meanwhile, since that could move it too.
    let end = sys!(SYS_brk, 0);
    let grown = sys!(SYS_brk, end + 9 * PAGE + 1);
    poke(grown - 1, 5);
    let (byte, refused, shrunk) = (peek(grown - 1), sys!(SYS_brk, 1), sys!(SYS_brk, end));
    see!(grown - end, byte, refused - end, shrunk - end);
}

fn bad_requests_are_refused() {
    see!(map(0, 0, 0), map(0, -1, 0), map(0, 1 << 60, 0), map(PAGE * PAGE + 1, PAGE, MAP_FIXED));
    show!(SYS_mmap, 0, PAGE, PROT_READ, MAP_PRIVATE, CLOSED, 0);
    show!(SYS_mmap, 0, PAGE, PROT_READ, MAP_PRIVATE, must!(SYS_eventfd2, 0, 0), 0);
    show!(SYS_munmap, NOWHERE, PAGE);
    show!(SYS_mprotect, PAGE, PAGE, PROT_READ);
    show!(SYS_mremap, PAGE, PAGE, 2 * PAGE, MREMAP_MAYMOVE);
}
