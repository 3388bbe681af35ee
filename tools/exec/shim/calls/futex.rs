//! Futexes, on which locks and condition variables stand. Waiters are woken first in, first out.

use super::time::read_time;
use crate::abi::*;
use crate::kernel::Kernel;
use crate::protocol::kind;
use crate::raw::{shared, user};
use crate::state::clock::ClockId;
use crate::state::threads::{State, Thread};

constants! { usize:
    WAIT = 0, WAKE = 1, REQUEUE = 3, CMP_REQUEUE = 4, WAKE_OP = 5, WAIT_BITSET = 9,
    WAKE_BITSET = 10, COMMAND = 127, PRIVATE = 128, BY_WALL_CLOCK = 256,
}

const ANY: u32 = u32::MAX;

impl Kernel {
    pub fn futex(
        &mut self,
        [address, operation, value, second, other, third]: [usize; 6],
    ) -> Answer {
        let holds = |value: usize| user::read::<u32>(address).map(|word| word == value as u32);
        let is_shared = operation & PRIVATE == 0;
        match operation & COMMAND {
            _ if !address.is_multiple_of(4) => fail(EINVAL),
            WAIT_BITSET | WAKE_BITSET if third as u32 == 0 => fail(EINVAL),
            WAIT | WAIT_BITSET if self.thread().retry.is_some_and(|retry| retry.is_woken) => Ok(0),
            command @ (WAIT | WAIT_BITSET) => {
                let clock =
                    if operation & BY_WALL_CLOCK != 0 { ClockId::Wall } else { ClockId::Steady };
                let until = match command {
                    WAIT_BITSET if second != 0 => {
                        self.deadline(self.clock.at(clock, read_time(second, 1)?))
                    }
                    _ => self.after(second, 1)?,
                };
                if !holds(value)? {
                    return fail(EAGAIN);
                } else if self.clock.has_passed(until) {
                    self.yields = self.thread().retry.is_none();
                    self.found_nothing();
                    return fail(ETIMEDOUT);
                }
                let bits = if command == WAIT { ANY } else { third as u32 };
                let ticket = self.next_serial();
                block_restartably(Event::Futex { address, bits, ticket, is_shared }, until)
            }
            WAKE => Ok(self.wake_futex(address, value as i32, ANY)),
            WAKE_BITSET => Ok(self.wake_futex(address, value as i32, third as u32)),
            CMP_REQUEUE if !holds(third)? => fail(EAGAIN),
            REQUEUE | CMP_REQUEUE => {
                let mut count =
                    if value as i32 > 0 { self.wake_futex(address, value as i32, ANY) } else { 0 };
                for _ in 0..(second as u32 as usize).min(self.threads.len()) {
                    let ticket = self.next_serial();
                    let Some(State::Blocked(wait)) =
                        self.first_waiter(address, ANY).map(|it| &mut it.state)
                    else {
                        break;
                    };
                    (wait.event, count) =
                        (Event::Futex { address: other, bits: ANY, ticket, is_shared }, count + 1);
                }
                Ok(count)
            }
            WAKE_OP => {
                let is_true = change_and_compare(other, third as u32)?;
                let woken = self.wake_futex(address, value as i32, ANY);
                Ok(woken + if is_true { self.wake_futex(other, second as i32, ANY) } else { 0 })
            }
            _ => {
                shared::tell(kind::PROBED, "a lock with priority inheritance");
                fail(ENOSYS)
            }
        }
    }

    pub fn wake_futex(&mut self, address: usize, most: i32, bits: u32) -> usize {
        let wake = |_: &i32| {
            let Some(thread) = self.first_waiter(address, bits) else { return false };
            thread.retry.iter_mut().for_each(|retry| retry.is_woken = true);
            thread.wake();
            true
        };
        (0..most.max(1)).take_while(wake).count()
    }

    fn first_waiter(&mut self, at: usize, wanted: u32) -> Option<&mut Thread> {
        let waiters = self.threads.iter_mut().filter_map(|thread| match thread.wait()?.event {
            Event::Futex { address, bits, ticket, .. } if address == at && bits & wanted != 0 => {
                Some((ticket, thread))
            }
            _ => None,
        });
        waiters.min_by_key(|(ticket, _)| *ticket).map(|(_, thread)| thread)
    }
}

/// Carries out the operation that `FUTEX_WAKE_OP` has packed into `code`.
fn change_and_compare(address: usize, code: u32) -> Result<bool, Errno> {
    let twelve_bits = |shift: u32| (code << (20 - shift)).cast_signed() >> 20;
    let (operand, other) = (twelve_bits(12), twelve_bits(0));
    let operand = if code >> 31 != 0 { 1 << (operand & 31) } else { operand };
    let old: i32 = user::read(address)?;
    let changes =
        [operand, old.wrapping_add(operand), old | operand, old & !operand, old ^ operand];
    user::write(address, *changes.get(code as usize >> 28 & 7).ok_or(ENOSYS)?)?;
    let tests = [old == other, old != other, old < other, old <= other, old > other, old >= other];
    tests.get(code as usize >> 24 & 15).copied().ok_or(ENOSYS)
}
