//! What a program asks of its machine: one processor, 8 GiB, and ids that repeat.

use core::sync::atomic::Ordering::Relaxed;

use super::messages::Buffers;
use super::processes::{group_of, set_group, slot_of};
use super::read_write::fill_with_entropy;
use crate::abi::nr::*;
use crate::abi::*;
use crate::kernel::Kernel;
use crate::protocol::FIRST;
use crate::raw::shared::header;
use crate::raw::{sys, user};
use crate::state::clock::{ClockId, MICROSECOND, MILLISECOND, SECOND, split};
use crate::state::memory::STACK_SIZE;
use crate::state::spin::Fruitless;

constants! { usize:
    SET_DEATH_SIGNAL = 1, GET_DUMPABLE = 3, SET_DUMPABLE = 4, SET_NAME = 15, GET_NAME = 16,
    SET_TIMER_SLACK = 29, GET_AUXV = 0x4155_5856, SET_GS = 0x1001, GET_GS = 0x1004,
}

const MEMORY: u64 = 8 << 30;

constants! { u32: STACK = 3, CORE = 4, OPEN_FILES = 7, RESOURCES = 16 }

fn usual_limit(resource: u32) -> [u64; 2] {
    match resource {
        STACK => [STACK_SIZE as u64, u64::MAX],
        CORE => [0, u64::MAX],
        OPEN_FILES => [1024, 4096],
        _ => [u64::MAX; 2],
    }
}

impl Kernel {
    /// Gives `None` if the call is not one of these.
    pub fn ask_about_the_system(
        &mut self,
        number: usize,
        arguments @ [a, b, c, d, ..]: [usize; 6],
    ) -> Option<Answer> {
        let done = |written: Result<(), Errno>| Ok(written.map(|()| 0)?);
        Some(match number {
            GETRANDOM if c as u32 > 7 => fail(EINVAL),
            GETRANDOM => fill_with_entropy(&Buffers::One([a, b]), c & 1 == 0),
            GETPID => Ok(self.family.pid as usize),
            GETTID => Ok(self.thread().id as usize),
            GETPPID => Ok(self.family.parent.map_or(1, |(_, pid)| pid as usize)),
            GETPGRP | GETPGID => {
                let slot = slot_of(if number == GETPGRP { 0 } else { a as i32 });
                slot.map(|it| group_of(it) as usize).map_err(Stop::Fail)
            }
            SETPGID => set_group(a as i32, b as i32).map(|_| 0),
            SETSID => set_group(0, 0),
            GETSID => Ok(header().slots[FIRST].pid.load(Relaxed) as usize),
            UNAME => self.uname(a),
            SYSINFO => {
                let uptime = (self.clock.read(ClockId::Steady) / SECOND) as u64;
                done(user::write(a, [uptime, 0, 0, 0, MEMORY, MEMORY / 2, 0, 0, 0, 0, 1, 0, 0, 1]))
            }
            GETRUSAGE => {
                let mut usage = [0; 18];
                usage[..2]
                    .copy_from_slice(&split(self.read_clock(ClockId::Processor), MICROSECOND));
                done(user::write(b, usage))
            }
            TIMES => {
                let [used, now] = [ClockId::Processor, ClockId::Steady]
                    .map(|it| self.read_clock(it) / (10 * MILLISECOND));
                done(user::write_optional(a, [used, 0, 0, 0])).map(|_| now as usize)
            }
            GETRLIMIT => self.limit(a as u32, 0, b),
            SETRLIMIT => self.limit(a as u32, b, 0),
            PRLIMIT => self.limit(b as u32, c, d),
            SCHED_GETAFFINITY if (b as u32) < 8 => fail(EINVAL),
            SCHED_GETAFFINITY => done(user::write(c, 1u64)).map(|_| 8),
            SCHED_GETPARAM => done(user::write(b, 0u32)),
            GETCPU => {
                // .NET times ever longer runs of this call until its clock moves.
                self.fruitless = Some(Fruitless::ClockRead);
                done(user::write_optional(a, 0u32).and(user::write_optional(b, 0u32)))
            }
            GETPRIORITY => Ok(20),
            // Asked what it can do, it says all that runtimes want. With one thread, it need do nothing.
            MEMBARRIER => Ok(if a as u32 == 0 { 0x7f } else { 0 }),
            PRCTL => self.prctl(a as u32 as usize, b, c),
            ARCH_PRCTL if (SET_GS..=GET_GS).contains(&a) => {
                sys::call(number, arguments).map_err(Stop::Fail)
            }
            ARCH_PRCTL => fail(EINVAL),
            _ => return None,
        })
    }

    fn uname(&self, result: usize) -> Answer {
        let mut fields = [[0; 65]; 6];
        let texts = [b"Linux", &*self.host_name, b"6.1.0", b"#1", b"x86_64", b"(none)"];
        for (field, text) in fields.iter_mut().zip(texts) {
            field[..64].iter_mut().zip(text).for_each(|(to, from)| *to = *from);
        }
        Ok(user::write(result, fields).map(|()| 0)?)
    }

    fn limit(&mut self, resource: u32, new: usize, old: usize) -> Answer {
        let before = self.limits.get(&resource).copied().unwrap_or(usual_limit(resource));
        match user::read_optional::<[u64; 2]>(new)? {
            _ if resource >= RESOURCES => return fail(EINVAL),
            Some([soft, hard]) if soft > hard => return fail(EINVAL),
            Some([_, hard]) if hard > before[1] => return fail(EPERM),
            new => self.limits.insert(resource, new.unwrap_or(before)),
        };
        if resource == OPEN_FILES {
            self.limit_descriptors();
        }
        Ok(user::write_optional(old, before).map(|()| 0)?)
    }

    /// Linux numbers the descriptors, so it has to keep to the program's limit and not to Waylay's.
    pub fn limit_descriptors(&self) {
        let [soft, _] = self.limits.get(&OPEN_FILES).copied().unwrap_or(usual_limit(OPEN_FILES));
        let mut real = [0u64; 2];
        if sys::sys!(GETRLIMIT, OPEN_FILES, &mut real).is_ok() {
            let _ = sys::sys!(SETRLIMIT, OPEN_FILES, &[soft.min(real[1]), real[1]]);
        }
    }

    fn prctl(&mut self, option: usize, value: usize, room: usize) -> Answer {
        match option {
            SET_NAME => {
                let (name, text) = (&mut self.thread_mut().name, user::read_string(value)?);
                *name = core::array::from_fn(|at| {
                    text.get(at).filter(|_| at < 15).copied().unwrap_or(0)
                });
            }
            GET_NAME => user::write(value, self.thread().name)?,
            GET_AUXV => {
                user::write_all(value, &self.auxiliary[..self.auxiliary.len().min(room / 16)])?;
                return Ok(size_of_val(&*self.auxiliary));
            }
            GET_DUMPABLE => return Ok(1),
            SET_DEATH_SIGNAL | SET_DUMPABLE | SET_TIMER_SLACK => {}
            _ => return fail(EINVAL),
        }
        Ok(0)
    }
}
