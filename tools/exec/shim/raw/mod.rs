//! Safe wrappers around the machine and the real kernel.

pub mod cpu;
mod heap;
pub mod shared;
pub mod sys;
pub mod user;

/// All from here up is the shim's or Linux's, and all below is the program's.
pub const SHIM: usize = 0x7000_0000_0000;

/// The shim's code and data end before this, and its heap starts here.
pub const HEAP: usize = SHIM + (1 << 30);

/// The memory that is shared with Waylay.
const SHARED: usize = SHIM + (1 << 36);

// What the compiler expects of a libc. Short copies, which are most, avoid the start-up of `rep`.
core::arch::global_asm!(
    ".globl memcpy, memmove, memset, memcmp, bcmp, strlen, rust_eh_personality, _Unwind_Resume",
    ".globl waylay_copy_start, waylay_copy_end",
    "memmove:",
    "    mov rax, rdi",
    "    sub rax, rsi",
    "    cmp rax, rdx",
    "    jae memcpy",
    "2:  mov cl, [rsi + rdx - 1]",
    "    mov [rdi + rdx - 1], cl",
    "    dec rdx",
    "    jnz 2b",
    "    mov rax, rdi",
    "    ret",
    "waylay_copy_start:",
    "memcpy:",
    "    mov rax, rdi",
    "    cmp rdx, 256",
    "    jae 6f",
    "3:  cmp rdx, 8",
    "    jb 4f",
    "    mov rcx, [rsi]",
    "    mov [rdi], rcx",
    "    add rsi, 8",
    "    add rdi, 8",
    "    sub rdx, 8",
    "    jmp 3b",
    "4:  test rdx, rdx",
    "    jz 5f",
    "    mov cl, [rsi]",
    "    mov [rdi], cl",
    "    inc rsi",
    "    inc rdi",
    "    dec rdx",
    "    jmp 4b",
    "6:  mov rcx, rdx",
    "    rep movsb",
    "5:  ret",
    "waylay_copy_end:",
    "memset:",
    "    mov r8, rdi",
    "    mov eax, esi",
    "    mov rcx, rdx",
    "    rep stosb",
    "    mov rax, r8",
    "    ret",
    "memcmp:",
    "bcmp:",
    "    xor eax, eax",
    "7:  sub rdx, 1",
    "    jb 8f",
    "    movzx eax, byte ptr [rdi]",
    "    movzx ecx, byte ptr [rsi]",
    "    inc rdi",
    "    inc rsi",
    "    sub eax, ecx",
    "    jz 7b",
    "8:  ret",
    "strlen:",
    "    mov rax, -1",
    "9:  inc rax",
    "    cmp byte ptr [rdi + rax], 0",
    "    jne 9b",
    "    ret",
    "rust_eh_personality:",
    "_Unwind_Resume:",
    "    ud2",
);
