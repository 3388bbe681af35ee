//! The state of the processor, as the program left it.

use core::arch::asm;

use crate::abi::constants;

// Places in `Registers::general`, which is in the order of Linux's `mcontext_t`.
constants! { usize:
    R8 = 0, R9 = 1, R10 = 2, RDI = 8, RSI = 9, RDX = 12, RAX = 13, RCX = 14, RSP = 15, RIP = 16,
    FLAGS = 17, GENERAL = 18,
}

/// The place of each register, by the number that instructions give it.
pub const BY_NUMBER: [usize; 16] = [13, 14, 12, 11, 15, 10, 9, 8, 0, 1, 2, 3, 4, 5, 6, 7];

/// The registers that the shim's own code uses, and so saves at every entry.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub struct Registers {
    pub general: [usize; GENERAL],
    pub vectors: [u64; 32],
}

impl Registers {
    pub fn arguments(&self) -> [usize; 6] {
        [RDI, RSI, RDX, R10, R8, R9].map(|place| self.general[place])
    }
}

/// Why the shim has been entered.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Trap {
    /// [`PATCHED_CALL`], [`PATCHED_COUNTER`], or the number of a real signal.
    pub cause: u32,
    /// Of a signal: its `si_code`, its address, and the error code and number of its exception.
    pub code: i32,
    pub address: usize,
    pub exception: [usize; 2],
}

constants! { u32: PATCHED_CALL = 100, PATCHED_COUNTER = 101 }

/// The parts of the state that `xsave` is asked for: x87, SSE, AVX and AVX-512.
const PARTS: u64 = 0xe7;

/// All of the floating-point and vector state, in the layout of `xsave`.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Extended(pub [u64; Extended::WORDS]);

impl Extended {
    pub const WORDS: usize = 344;

    /// Where `Registers::vectors` belong.
    pub const VECTORS: core::ops::Range<usize> = 20..52;

    const CONTROL: usize = 3;
    const HEADER: usize = 64;

    /// As a program starts with.
    pub fn initial() -> Extended {
        let mut words = [0; Extended::WORDS];
        words[Extended::CONTROL] = 0x1f80;
        Extended(words)
    }

    /// Takes it from the processor.
    pub fn save(&mut self) {
        // SAFETY: the area is aligned, and large enough for those parts.
        unsafe { asm!("xsave64 [{}]", in(reg) &raw mut self.0, in("rax") PARTS, in("rdx") 0) };
    }

    /// Gives it to the processor. Bits that would fault are cleared first.
    pub fn load(&mut self) {
        self.0[Extended::CONTROL] &= 0xffff;
        self.0[Extended::HEADER] &= Extended::parts();
        self.0[Extended::HEADER + 1..Extended::HEADER + 8].fill(0);
        // SAFETY: the area is aligned and valid. The shim keeps nothing in these registers.
        unsafe {
            asm!("xrstor64 [rdi]", in("rdi") &self.0, in("rax") PARTS, in("rdx") 0, clobber_abi("C"));
        }
    }

    /// Fills in what Linux adds to the state that it gives a signal's handler.
    pub fn label(&mut self, vectors: &[u64; 32]) {
        let size = (Extended::WORDS as u64 - 1) * 8;
        self.0[Extended::VECTORS].copy_from_slice(vectors);
        self.0[58..61].copy_from_slice(&[(size + 4) << 32 | 0x4650_5853, Extended::parts(), size]);
        self.0[Extended::HEADER] |= 2;
        self.0[Extended::WORDS - 1] = 0x4650_5845;
    }

    /// Those of [`PARTS`] that this processor has.
    fn parts() -> u64 {
        let low: u64;
        // SAFETY: Waylay has checked that the processor has `xsave`.
        unsafe { asm!("xgetbv", in("rcx") 0, out("rax") low, out("rdx") _, options(nomem)) };
        low & PARTS
    }
}

/// The base of the running thread's own storage.
pub fn thread_pointer() -> usize {
    let base;
    // SAFETY: Waylay has checked that Linux allows the instruction.
    unsafe { asm!("rdfsbase {}", out(reg) base, options(nomem, nostack)) };
    base
}

pub fn set_thread_pointer(base: usize) {
    // SAFETY: as above, and the shim has no thread-local storage.
    unsafe { asm!("wrfsbase {}", in(reg) base, options(nomem, nostack)) };
}

/// Calls `found` with each place in `code` at which `pair` stands.
pub fn find_pairs(code: &[u8], pair: [u8; 2], mut found: impl FnMut(usize)) {
    use core::arch::x86_64::*;
    for start in (0..code.len().saturating_sub(16)).step_by(16) {
        // SAFETY: every x86-64 has SSE2, and 17 bytes from `start` are within `code`.
        let mut places = unsafe {
            let equal = |at: usize| {
                let bytes = _mm_loadu_si128(code.as_ptr().add(start + at).cast());
                _mm_cmpeq_epi8(bytes, _mm_set1_epi8(pair[at].cast_signed()))
            };
            _mm_movemask_epi8(_mm_and_si128(equal(0), equal(1)))
        };
        while places != 0 {
            found(start + places.trailing_zeros() as usize);
            places &= places - 1;
        }
    }
}
