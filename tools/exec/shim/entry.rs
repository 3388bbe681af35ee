//! The ways into the shim: its start, a real signal, and a jump from patched code.
//!
//! A real signal's handler does no work. It notes why it came, and returns to `waylay_enter` in
//! place of the program, so that every way in ends on the same stack with the same saved registers.

use alloc::vec::Vec;
use core::ffi::{CStr, c_char};
use core::mem::{MaybeUninit, offset_of};

use crate::abi::*;
use crate::kernel::Kernel;
use crate::protocol::FIRST;
use crate::raw::cpu::*;
use crate::raw::sys::sys;
use crate::raw::{HEAP, SHIM, shared};
use crate::state::patches::Entries;

const STACK_SIZE: usize = 256 << 10;

#[repr(align(16))]
struct Stack(#[expect(dead_code, reason = "only its address is used")] [u8; STACK_SIZE]);

static mut STACK: Stack = Stack([0; STACK_SIZE]);
static mut SIGNAL_STACK: Stack = Stack([0; STACK_SIZE]);
static mut KERNEL: MaybeUninit<Kernel> = MaybeUninit::uninit();

// None of this touches the program's stack, which may be tiny or have data below its top.
core::arch::global_asm!(
    ".globl waylay_start, waylay_call, waylay_counter, waylay_enter, waylay_return",
    ".macro each_general action",
    ".set place, 0",
    ".irp register, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp",
    "    \\action \\register, place",
    "    .set place, place + 8",
    ".endr",
    ".endm",
    ".macro save_general register, place",
    "    mov [rip + {kernel} + {general} + \\place], \\register",
    ".endm",
    ".macro load_general register, place",
    "    mov \\register, [rip + {kernel} + {general} + \\place]",
    ".endm",
    "waylay_start:",
    "    mov rdi, rsp",
    "    lea rsp, [rip + {stack} + {stack_size}]",
    "    call {start}",
    "    jmp 2f",
    "waylay_counter:",
    "    mov [rip + {kernel} + {general} + 8 * {rip}], rax",
    "    mov dword ptr [rip + {kernel} + {cause}], {patched_counter}",
    "    jmp waylay_enter",
    "waylay_call:",
    "    mov [rip + {kernel} + {general} + 8 * {rip}], rcx",
    "    mov dword ptr [rip + {kernel} + {cause}], {patched_call}",
    "waylay_enter:",
    "    each_general save_general",
    "    lea rsp, [rip + {stack} + {stack_size}]",
    "    pushfq",
    "    pop qword ptr [rip + {kernel} + {general} + 8 * {flags}]",
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
    "    movaps [rip + {kernel} + {vectors} + 16 * \\n], xmm\\n",
    ".endr",
    "    cld",
    "    call {enter}",
    "2:",
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
    "    movaps xmm\\n, [rip + {kernel} + {vectors} + 16 * \\n]",
    ".endr",
    "    push qword ptr [rip + {kernel} + {general} + 8 * {flags}]",
    "    popfq",
    "    each_general load_general",
    "    jmp qword ptr [rip + {kernel} + {general} + 8 * {rip}]",
    "waylay_return:",
    "    mov eax, {sigreturn}",
    "    syscall",
    kernel = sym KERNEL,
    stack = sym STACK,
    start = sym start,
    enter = sym enter,
    stack_size = const STACK_SIZE,
    general = const offset_of!(Kernel, registers.general),
    vectors = const offset_of!(Kernel, registers.vectors),
    cause = const offset_of!(Kernel, trap.cause),
    rip = const RIP,
    flags = const FLAGS,
    patched_call = const PATCHED_CALL,
    patched_counter = const PATCHED_COUNTER,
    sigreturn = const nr::RT_SIGRETURN,
);

unsafe extern "C" {
    safe static waylay_call: u8;
    safe static waylay_counter: u8;
    safe static waylay_enter: u8;
    safe static waylay_return: u8;
    safe static waylay_copy_start: u8;
    safe static waylay_copy_end: u8;
}

fn kernel_place() -> *mut MaybeUninit<Kernel> {
    &raw mut KERNEL
}

fn address(label: &u8) -> usize {
    core::ptr::from_ref(label).addr()
}

/// Takes the process's first stack, and loads the program.
unsafe extern "C" fn start(stack: *const usize) {
    let mut next = stack.wrapping_add(1);
    let mut words = core::iter::repeat_with(|| {
        // SAFETY: Linux has put the arguments, the environment and the auxiliary vector here,
        // each ended by a zero, and the loops below read no further.
        let word = unsafe { *next };
        next = next.wrapping_add(1);
        word
    });
    let mut strings = || {
        // SAFETY: each of those words points to a string that ends in a NUL.
        let string = |word| unsafe { CStr::from_ptr(word as *const c_char) }.to_bytes().to_vec();
        Vec::from_iter(words.by_ref().take_while(|&word| word != 0).map(string))
    };
    let (arguments, environment) = (strings(), strings());
    let pairs = core::iter::from_fn(|| Some([words.next()?, words.next()?]));
    let auxiliary = Vec::from_iter(pairs.take_while(|&[key, _]| key != 0));

    shared::attach();
    shared::join(FIRST, shared::header().launcher.load(core::sync::atomic::Ordering::Relaxed));
    catch_signals();
    let entries = Entries { call: address(&waylay_call), counter: address(&waylay_counter) };
    // SAFETY: nothing else refers to the kernel yet.
    let kernel = unsafe { (*kernel_place()).write(Kernel::new(entries, auxiliary)) };
    kernel.start(arguments, environment);
}

extern "C" fn enter() {
    // SAFETY: `start` has made the kernel. The shim is never entered from its own code, so this is
    // the only reference.
    unsafe { (*kernel_place()).assume_init_mut() }.handle_trap();
}

fn catch_signals() {
    let _ = sys!(nr::SIGALTSTACK, &[(&raw const SIGNAL_STACK).addr(), 0, STACK_SIZE]);
    let flags = (SA_SIGINFO | SA_ONSTACK | SA_RESTORER) as usize;
    let action = [on_signal as *const () as usize, flags, address(&waylay_return), 0];
    for signal in [SIGSYS, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP] {
        let _ = sys!(nr::RT_SIGACTION, signal, &action, 0, 8);
    }
    // So Linux reports a broken pipe as an error, and keeps a child until it is waited for.
    let _ = sys!(nr::RT_SIGACTION, SIGPIPE, &[1usize, 0, 0, 0], 0, 8);
    let _ = sys!(nr::RT_SIGACTION, SIGCHLD, &[0usize; 4], 0, 8);
    let _ = sys!(nr::RT_SIGPROCMASK, 2, &0u64, 0, 8);
}

/// The start of Linux's `ucontext_t`.
#[repr(C)]
struct SignalContext {
    head: [usize; 5],
    general: [usize; GENERAL],
    segments: usize,
    exception: [usize; 2],
}

extern "C" fn on_signal(signal: u32, info: &[usize; 3], context: &mut SignalContext) {
    let at = context.general[RIP];
    if (address(&waylay_copy_start)..address(&waylay_copy_end)).contains(&at) {
        // The copy's last instruction returns.
        (context.general[RAX], context.general[RIP]) = (0, address(&waylay_copy_end) - 1);
        return;
    }
    assert!(!(SHIM..HEAP).contains(&at), "signal {signal} at {at:#x}");
    let (code, exception) = (info[1] as i32, context.exception);
    // SAFETY: the program was running, so the kernel has been made and nothing refers to it.
    let kernel = unsafe { (*kernel_place()).assume_init_mut() };
    kernel.trap = Trap { cause: signal, code, address: info[2], exception };
    kernel.registers.general[RIP] = at;
    context.general[RIP] = address(&waylay_enter);
}
