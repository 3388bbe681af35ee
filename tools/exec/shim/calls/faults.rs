//! Instructions that trap: those that read the processor's counter or entropy, and real faults.

use crate::abi::*;
use crate::kernel::Kernel;
use crate::raw::cpu::*;
use crate::raw::{shared, user};
use crate::state::clock::ClockId;
use crate::state::patches::{Instruction, TRAPPED_RANDOM};
use crate::state::signals::{Action, Signal, bit};

/// The processor's counter runs at 3 GHz.
const CYCLES_PER_NANOSECOND: u64 = 3;

const CARRY_FLAG: usize = 1;
const ARITHMETIC_FLAGS: usize = 0x8d5;

impl Kernel {
    pub fn note_trap(&mut self, site: usize, instruction: Instruction) {
        if self.memory.is_loaded_code(site) {
            self.patches.note_trap(site, instruction);
        }
    }

    /// No two reads give the same count, since programs divide by their difference.
    pub fn read_counter(&mut self) {
        let cycles =
            self.read_clock(ClockId::Steady) as u64 * CYCLES_PER_NANOSECOND + self.next_serial();
        let general = &mut self.registers.general;
        (general[RAX], general[RDX]) = (cycles as u32 as usize, (cycles >> 32) as usize);
    }

    pub fn handle_fault(&mut self) {
        let (Trap { cause, code, address, .. }, site) = (self.trap, self.registers.general[RIP]);
        let bytes: [u8; 5] = user::read(site).unwrap_or_default();
        let mut counters = [Instruction::Rdtsc, Instruction::Rdtscp].into_iter();
        if let Some(read) = counters.find(|it| cause == SIGSEGV && bytes.starts_with(it.bytes())) {
            self.note_trap(site, read);
            self.registers.general[RIP] += read.bytes().len();
            if read == Instruction::Rdtscp {
                self.registers.general[RCX] = 0;
            }
            return self.read_counter();
        } else if cause == SIGILL && self.read_entropy(&bytes).is_some() {
            return;
        }
        // A fault cannot be put off.
        if self.thread().mask & bit(cause) != 0 || self.actions[cause as usize].ignores(cause) {
            self.actions[cause as usize] = Action::default();
        }
        self.handle_signal(Signal { number: cause, code, details: [address as u64, 0] });
    }

    /// Carries out the instruction in `bytes`, if it was `rdrand` or `rdseed`.
    fn read_entropy(&mut self, bytes: &[u8; 5]) -> Option<()> {
        let is_short = bytes[0] == 0x66;
        let rest = &bytes[is_short.into()..];
        let (prefix, rest) = if rest[0] & 0xf0 == 0x40 { (rest[0], &rest[1..]) } else { (0, rest) };
        let [0x0f, TRAPPED_RANDOM, operand @ 0xf0..=0xff, ..] = *rest else { return None };
        let general = &mut self.registers.general;
        let register = &mut general[BY_NUMBER[usize::from(operand & 7 | (prefix & 1) << 3)]];
        let bits = shared::random(shared::Purpose::Instruction) as usize;
        *register = match () {
            _ if prefix & 8 != 0 => bits,
            _ if is_short => *register & !0xffff | bits & 0xffff,
            _ => bits as u32 as usize,
        };
        general[FLAGS] = general[FLAGS] & !ARITHMETIC_FLAGS | CARRY_FLAG;
        general[RIP] += bytes.len() - rest.len() + 3;
        Some(())
    }
}
