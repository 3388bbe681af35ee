//! Changes to the program's code in memory: for speed, and to catch the processor's own entropy.
//!
//! A trap costs microseconds, and a jump nanoseconds. `syscall` and `rdtsc` have two bytes, and a
//! jump has five. But the last three of a jump are only the top of its distance, so they can be
//! the bytes that are there already, as long as a stub is put wherever they happen to point. No
//! other instruction changes, and none needs decoding. If that place is taken, the site goes on
//! trapping, which does the same more slowly.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use crate::abi::*;
use crate::raw::sys::{self, Descriptor};
use crate::raw::{SHIM, cpu, user};

/// A site is patched at this many traps, which cost about as much as patching does.
const WORTHWHILE: u32 = 8;

const STUB_SIZE: usize = 32;

/// The second byte of `rdrand` and `rdseed`, and that of `ud1`, which traps in their place.
const RANDOM: u8 = 0xc7;
pub const TRAPPED_RANDOM: u8 = 0xb9;

/// The addresses at which stubs enter the shim.
#[derive(Clone, Copy)]
pub struct Entries {
    /// It takes the address to return to in `rcx`.
    pub call: usize,
    /// It takes it in `rax`.
    pub counter: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Instruction {
    Syscall,
    Rdtsc,
    Rdtscp,
}

impl Instruction {
    pub fn bytes(self) -> &'static [u8] {
        match self {
            Instruction::Syscall => &[0x0f, 0x05],
            Instruction::Rdtsc => &[0x0f, 0x31],
            Instruction::Rdtscp => &[0x0f, 0x01, 0xf9],
        }
    }

    /// Code that enters the shim and returns to `next`. It uses only registers that the
    /// instruction overwrites.
    fn stub(self, next: usize, entries: Entries) -> Vec<u8> {
        let [next, call, counter] = [next, entries.call, entries.counter].map(usize::to_le_bytes);
        // mov rcx, next; mov r11, call; jmp r11
        let to_call = [&[0x48, 0xb9][..], &next, &[0x49, 0xbb], &call, &[0x41, 0xff, 0xe3]];
        // mov rax, next; mov rdx, counter; jmp rdx
        let to_counter = [&[0x48, 0xb8][..], &next, &[0x48, 0xba], &counter, &[0xff, 0xe2]];
        match self {
            Instruction::Syscall => to_call.concat(),
            Instruction::Rdtsc => to_counter.concat(),
            // mov ecx, 0
            Instruction::Rdtscp => [&[0xb9, 0, 0, 0, 0][..], &to_counter.concat()].concat(),
        }
    }
}

pub struct Patches {
    pub entries: Entries,
    traps: BTreeMap<usize, u32>,
    stubs: BTreeSet<usize>,
}

impl Patches {
    pub fn new(entries: Entries) -> Patches {
        Patches { entries, traps: BTreeMap::new(), stubs: BTreeSet::new() }
    }

    /// Notes that the instruction at `site` has trapped.
    pub fn note_trap(&mut self, site: usize, instruction: Instruction) {
        let traps = self.traps.entry(site).or_default();
        *traps = traps.saturating_add(1);
        if *traps == WORTHWHILE {
            self.patch(site, instruction);
        }
    }

    fn patch(&mut self, site: usize, instruction: Instruction) -> Option<()> {
        let code: [u8; 6] = user::read(site).ok()?;
        // Patching a site among the next three bytes would move this jump's target.
        let is_site = |pair: &[u8]| matches!(pair, [0x0f, 0x05 | 0x31 | 0x01]);
        if !code.starts_with(instruction.bytes()) || code[2..].windows(2).any(is_site) {
            return None;
        }
        let distance = i32::from_le_bytes([0, code[2], code[3], code[4]]);
        let nearest = (site + 5).checked_add_signed(distance as isize).filter(|&it| it < SHIM)?;
        let mut places = (nearest.next_multiple_of(STUB_SIZE)..nearest + 256).step_by(STUB_SIZE);
        let stub = places.find(|place| !self.stubs.contains(place))?;
        let page = stub - stub % PAGE;
        if self.stubs.range(page..page + PAGE).next().is_none() {
            sys::map_at(page, PAGE, PROT_READ | PROT_EXEC).ok()?;
        }
        self.stubs.insert(stub);
        write_code(stub, &instruction.stub(site + instruction.bytes().len(), self.entries))?;
        write_code(site, &[0xe9, (stub - nearest) as u8])
    }
}

/// Linux lets a process write to its own read-only pages this way, as a debugger does.
fn write_code(address: usize, bytes: &[u8]) -> Option<()> {
    let memory = Descriptor::open(c"/proc/self/mem", O_WRONLY).ok()?;
    memory.write_at(bytes, address).ok().map(drop)
}

/// Makes each `rdrand` and `rdseed` in some newly mapped code trap. C++'s `random_device` uses
/// them, and Linux has no way to turn them off.
pub fn trap_entropy(start: usize, length: usize) {
    const PIECE: usize = 16 * PAGE;
    let mut code = Vec::new();
    for offset in (0..length).step_by(PIECE) {
        code.clear();
        if user::append(start + offset, (length - offset).min(PIECE + 32), &mut code).is_err() {
            return;
        }
        cpu::find_pairs(&code, [0x0f, RANDOM], |at| {
            if at < PIECE && is_use_of_entropy(&code[at + 2..]) {
                write_code(start + offset + at + 1, &[TRAPPED_RANDOM]);
            }
        });
    }
}

/// The same two bytes also turn up within other instructions. A real use names a register, and
/// goes on to test the carry flag, with no more than a few moves between.
fn is_use_of_entropy(code: &[u8]) -> bool {
    let [0xf0..=0xfe, rest @ ..] = code else { return false };
    let mut rest = rest;
    for _ in 0..4 {
        if let [0x40..=0x4f, after @ ..] = rest {
            rest = after;
        }
        let length = match *rest {
            [0x72 | 0x73, ..] | [0x0f, 0x42 | 0x43 | 0x82 | 0x83 | 0x92 | 0x93, ..] => return true,
            [0xb8..=0xbf, ..] => 5,
            [0x89, operand, ..] => {
                let has_index = operand < 0xc0 && operand & 7 == 4;
                2 + usize::from(has_index) + [0, 1, 4, 0][usize::from(operand >> 6)]
            }
            _ => return false,
        };
        rest = rest.get(length..).unwrap_or_default();
    }
    false
}
