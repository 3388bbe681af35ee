//! Bare system calls and instructions, so that no library stands between a case and the kernel.

use std::arch::{asm, naked_asm};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// What starts a line of standard error that gives the number of a call which has been made.
pub const MADE: &str = "made call ";

/// Makes a system call, and gives its result or its negated error.
macro_rules! sys {
    ($number:expr $(, $argument:expr)* $(,)?) => {
        $crate::raw::call($number, &[$($crate::raw::Word::word($argument)),*])
    };
}

/// An argument of a call.
pub trait Word {
    fn word(self) -> usize;
}

macro_rules! integers {
    ($($type:ty),*) => {
        $(impl Word for $type {
            fn word(self) -> usize {
                self as usize
            }
        })*
    };
}
integers!(i32, u32, i64, u64, usize);

impl<T: ?Sized> Word for &T {
    fn word(self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }
}

impl<T: ?Sized> Word for &mut T {
    fn word(self) -> usize {
        std::ptr::from_mut(self).expose_provenance()
    }
}

pub fn call(number: i64, arguments: &[usize]) -> i64 {
    note(number);
    call_unnoted(number, arguments)
}

pub fn call_unnoted(number: i64, arguments: &[usize]) -> i64 {
    let [a, b, c, d, e, f] = std::array::from_fn(|at| arguments.get(at).copied().unwrap_or(0));
    let result;
    // SAFETY: this is Linux's calling convention. A case passes references with their own
    // lengths, memory that it has mapped itself, or addresses at which nothing is.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") number => result,
            in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d, in("r8") e, in("r9") f,
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    result
}

/// Tells of the first use of a call. A signal's handler may come here, so it does not allocate.
pub fn note(number: i64) {
    static NOTED: [AtomicBool; 512] = [const { AtomicBool::new(false) }; 512];
    if NOTED.get(number as usize).is_some_and(|noted| !noted.swap(true, Relaxed)) {
        let mut line = [0; MADE.len() + 4];
        writeln!(&mut line[..], "{MADE}{number:03}").unwrap();
        call_unnoted(libc::SYS_write, &[2, (&line).word(), line.len()]);
    }
}

/// Where a signal's handler returns to.
// SAFETY: it makes the one call, which does not return.
#[unsafe(naked)]
pub extern "C" fn return_from_handler() {
    naked_asm!("mov eax, {}", "syscall", const libc::SYS_rt_sigreturn);
}

/// The length of the instruction at which each of the next three faults.
pub const FAULT_LENGTH: usize = 2;

/// Reads a byte, or gives 0 if a handler skips the read.
pub fn peek(address: i64) -> u8 {
    let byte: u32;
    // SAFETY: it only reads, and a case that gives a bad address means to fault.
    unsafe { asm!("mov al, [rdi]", in("rdi") address, inout("eax") 0 => byte) };
    byte as u8
}

pub fn poke(address: i64, byte: u8) {
    // SAFETY: a case gives memory that it has mapped itself, or else means to fault.
    unsafe { asm!("mov [rdi], al", in("rdi") address, in("al") byte) };
}

pub fn divide_by_zero() {
    // SAFETY: it touches only these registers.
    unsafe { asm!("div ecx", in("ecx") 0, inout("eax") 1 => _, inout("edx") 0 => _) };
}

pub fn undefined_instruction() {
    // SAFETY: it touches nothing.
    unsafe { asm!("ud2") };
}

pub fn breakpoint() {
    // SAFETY: it touches nothing.
    unsafe { asm!("int3") };
}

/// Makes a call with `value` in a vector register, and gives what is there afterwards.
pub fn vector_across(number: i64, [a, b]: [usize; 2], mut value: f64) -> f64 {
    // SAFETY: as for any other call.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") number => _, in("rdi") a, in("rsi") b, inout("xmm3") value,
            lateout("rcx") _, lateout("r11") _,
        );
    }
    value
}

/// The processor's counter, by both of the instructions that read it.
pub fn counters() -> [u64; 2] {
    // SAFETY: every processor that the shim runs on has both.
    unsafe { [std::arch::x86_64::_rdtsc(), std::arch::x86_64::__rdtscp(&mut 0)] }
}

/// A number from `rdrand`, if the processor has that.
pub fn processor_entropy() -> Option<u64> {
    let mut number = 0;
    // SAFETY: the instruction is used only if it is there.
    let step = || unsafe { std::arch::x86_64::_rdrand64_step(&mut number) } == 1;
    (is_x86_feature_detected!("rdrand") && { step }()).then_some(number)
}

pub fn auxiliary(key: u64) -> i64 {
    // SAFETY: it takes any key.
    unsafe { libc::getauxval(key) as i64 }
}

/// Starts a child with `vfork`, which touches no memory and exits with `status`. Gives its id.
pub fn vfork_and_exit(status: i32) -> i64 {
    note(libc::SYS_vfork);
    let child;
    // SAFETY: the child never leaves these instructions.
    unsafe {
        asm!(
            "syscall", "test rax, rax", "jnz 2f", "mov eax, {exit}", "syscall", "2:",
            exit = const libc::SYS_exit,
            inlateout("rax") libc::SYS_vfork => child, in("edi") status,
            lateout("rcx") _, lateout("r11") _,
        );
    }
    child
}
