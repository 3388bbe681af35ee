//! Entering a signal's handler, and returning from it, with the frame that Linux would build.

use crate::abi::*;
use crate::kernel::Kernel;
use crate::raw::cpu::*;
use crate::raw::user;
use crate::state::signals::{Action, Signal, UNBLOCKABLE, bit};

// Places in a frame, in words. It is the return address, a `ucontext_t` and a `siginfo_t`.
constants! { usize:
    CONTEXT = 1, STACK = 3, REGISTERS = 6, SEGMENTS = 24, EXCEPTION = 25, FAULT_ADDRESS = 28,
    EXTENDED = 29, MASK = 38, INFO = 39, WORDS = 55,
}

/// What a function may use below its stack pointer.
const RED_ZONE: usize = 128;

const DIRECTION_FLAG: usize = 0x400;

impl Kernel {
    /// Has the running thread handle each signal that waits for it and that it does not block.
    #[inline]
    pub fn deliver_signals(&mut self) {
        let thread = self.thread();
        if self.pending.is_empty() && thread.pending.is_empty() && thread.usual_mask.is_none() {
            return;
        }
        loop {
            if let Some(signal) = self.take_signal(!self.thread().mask) {
                self.handle_signal(signal);
            } else if let Some(mask) = self.thread_mut().usual_mask.take() {
                self.thread_mut().mask = mask;
            } else {
                return;
            }
        }
    }

    pub fn handle_signal(&mut self, signal: Signal) {
        let action = self.actions[signal.number as usize];
        if action.ignores(signal.number) {
            return;
        } else if action.handler == Action::DEFAULT {
            self.end_process(signal.number as i32);
        } else if self.push_frame(signal, action).is_err() {
            self.end_process(SIGSEGV as i32);
        }
        let itself = if action.flags & SA_NODEFER == 0 { bit(signal.number) } else { 0 };
        self.thread_mut().mask |= (action.mask | itself) & !UNBLOCKABLE;
        if action.flags & SA_RESETHAND != 0 {
            self.actions[signal.number as usize].handler = Action::DEFAULT;
        }
    }

    fn push_frame(&mut self, signal: Signal, action: Action) -> Result<(), Errno> {
        let stack @ [start, is_unusable, size] = self.signal_stack();
        let moves = action.flags & SA_ONSTACK != 0 && is_unusable == 0;
        let top = if moves { start + size } else { self.stack_pointer().wrapping_sub(RED_ZONE) };
        let extended_at = top.wrapping_sub(size_of::<Extended>()) & !63;
        let frame_at = (extended_at.wrapping_sub(WORDS * 8) & !15).wrapping_sub(8);

        let mut extended = Extended::initial();
        extended.save();
        extended.label(&self.registers.vectors);
        user::write_all(extended_at, &extended.0)?;

        let thread = self.thread_mut();
        let mask = thread.usual_mask.take().unwrap_or(thread.mask);
        let mut frame = [0; WORDS];
        (frame[0], frame[CONTEXT]) = (action.restorer as usize, 7);
        frame[STACK..REGISTERS].copy_from_slice(&stack);
        frame[REGISTERS..SEGMENTS].copy_from_slice(&self.registers.general);
        frame[SEGMENTS] = 0x002b_0000_0000_0033;
        if signal.number == self.trap.cause {
            frame[EXCEPTION..EXCEPTION + 2].copy_from_slice(&self.trap.exception);
            frame[FAULT_ADDRESS] = self.trap.address;
        }
        (frame[EXTENDED], frame[MASK]) = (extended_at, mask as usize);
        frame[INFO..].copy_from_slice(&signal.info().map(|word| word as usize));
        user::write(frame_at, frame)?;

        Extended::initial().load();
        let general = &mut self.registers.general;
        (general[RIP], general[RSP], general[RAX]) = (action.handler as usize, frame_at, 0);
        general[RDI] = signal.number as usize;
        (general[RSI], general[RDX]) = (frame_at + INFO * 8, frame_at + CONTEXT * 8);
        general[FLAGS] &= !DIRECTION_FLAG;
        Ok(())
    }

    pub fn sigreturn(&mut self) -> Answer {
        let mut extended = Extended::initial();
        let frame = user::read::<[usize; INFO]>(self.stack_pointer().wrapping_sub(8));
        let Ok(frame) = frame.and_then(|frame| {
            let length = if frame[EXTENDED] == 0 { 0 } else { Extended::WORDS };
            user::read_into(frame[EXTENDED], &mut extended.0[..length]).map(|()| frame)
        }) else {
            self.end_process(SIGSEGV as i32)
        };
        self.registers.general.copy_from_slice(&frame[REGISTERS..SEGMENTS]);
        self.registers.vectors.copy_from_slice(&extended.0[Extended::VECTORS]);
        extended.load();
        self.thread_mut().mask = frame[MASK] as u64 & !UNBLOCKABLE;
        Err(Stop::Jumped)
    }
}
