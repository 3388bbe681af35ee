//! Starting a program: the peer's first, or the one that `execve` names.
//!
//! The shim does this itself, so that static programs, the dynamic linker and the program's first
//! stack are all under its control. It gives a program no vDSO, so that clocks are system calls.

use alloc::vec::Vec;
use core::sync::atomic::Ordering::Relaxed;

use super::loader::{Elf, Image};
use super::processes::catch_calls;
use crate::abi::*;
use crate::kernel::Kernel;
use crate::protocol::{FIRST, kind};
use crate::raw::cpu::{self, Extended, FLAGS, RIP, RSP, Registers};
use crate::raw::sys::{Descriptor, sys};
use crate::raw::{SHIM, shared, user};
use crate::state::files::Kind;
use crate::state::memory::{Memory, STACK_SIZE};
use crate::state::patches::Patches;
use crate::state::signals::Action;
use crate::state::threads::Thread;
use crate::state::timers::TimerId;

type Strings = Vec<Vec<u8>>;

// The keys of the auxiliary vector.
constants! { usize:
    AT_PHDR = 3, AT_PHENT = 4, AT_PHNUM = 5, AT_PAGESZ = 6, AT_BASE = 7, AT_ENTRY = 9, AT_UID = 11,
    AT_EGID = 14, AT_PLATFORM = 15, AT_HWCAP = 16, AT_CLKTCK = 17, AT_SECURE = 23, AT_RANDOM = 25,
    AT_HWCAP2 = 26, AT_EXECFN = 31, AT_MINSIGSTKSZ = 51,
}

/// The most bytes of arguments and environment.
const MAX_STRINGS: usize = 2 << 20;

impl Kernel {
    pub fn start(&mut self, arguments: Strings, environment: Strings) {
        const SET_TSC: usize = 26;
        const TRAP: usize = 2;
        self.read_time();
        let _ = sys!(nr::CLOSE_RANGE, 1, u32::MAX, 0);
        let _ = sys!(nr::FCNTL, 0, F_SETFL, O_NONBLOCK);
        self.register(0, Kind::Pipe(Default::default()), 0);
        for stream in [kind::OUTPUT, kind::ERROR_OUTPUT] {
            let _ = self.open_simulated(Kind::Console(stream), 0);
        }
        let _ = sys!(nr::UMASK, 0o22);
        self.note_real_start();
        self.limit_descriptors();
        shared::header().slots[FIRST].real_pid.store(shared::real_id(), Relaxed);
        let _ = sys!(nr::PRCTL, SET_TSC, TRAP);
        catch_calls();
        if let Err(Stop::Fail(Errno(errno))) =
            self.exec(self.paths.program.clone(), arguments, environment)
        {
            shared::fatal(match Errno(errno) {
                ENOEXEC => "is neither an ELF file nor a script that starts with #!",
                ENOENT => "cannot be started: it or its interpreter is missing",
                _ => "cannot be started",
            });
        }
    }

    pub fn execve(&mut self, path: usize, arguments: usize, environment: usize) -> Answer {
        self.exec(user::read_string(path)?, read_strings(arguments)?, read_strings(environment)?)
    }

    fn exec(&mut self, path: Vec<u8>, mut arguments: Strings, environment: Strings) -> Answer {
        let program = self.open_program(path.clone(), &mut arguments)?;
        let linker = program.interpreter().map(|path| self.open_program(path, &mut Vec::new()));
        let linker = linker.transpose()?;
        self.paths.program = Kernel::real_path_of(program.file.0)?;

        self.forget_program(&path);
        let images = self.map_elf(&program).and_then(|image| {
            let linker = linker.as_ref().map(|linker| self.map_elf(linker)).transpose()?;
            self.registers.general[RIP] = linker.as_ref().unwrap_or(&image).entry;
            let base = linker.map_or(0, |linker| linker.bias);
            self.build_stack(&image, base, &path, [&arguments, &environment])
        });
        if images.is_err() {
            self.end_process(SIGSEGV as i32);
        }
        Err(Stop::Jumped)
    }

    /// Follows a script to its interpreter, and changes `arguments` as Linux does.
    fn open_program(&self, mut path: Vec<u8>, arguments: &mut Strings) -> Result<Elf, Errno> {
        const MAY_EXECUTE: usize = 1;
        for _ in 0..5 {
            let real = self.real_path(path.clone());
            sys!(nr::ACCESS, &*real, MAY_EXECUTE)?;
            let (file, mut start) = (Descriptor::open(&real, 0)?, [0; 256]);
            let length = file.read_at(&mut start, 0).map_err(|_| EACCES)?;
            self.note_read(file.0);
            let Some(script) = start[..length].strip_prefix(b"#!") else {
                return Elf::read(file, &start[..length]);
            };
            let line = script.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii();
            if line.is_empty() {
                return Err(ENOEXEC);
            }
            let words =
                line.splitn(2, u8::is_ascii_whitespace).map(|word| word.trim_ascii().to_vec());
            arguments.splice(..arguments.len().min(1), words.chain([path]));
            path = arguments[0].clone();
        }
        Err(ELOOP)
    }

    fn forget_program(&mut self, path: &[u8]) {
        let _ = sys!(nr::MUNMAP, 0, SHIM);
        self.family.spawned_from = None;
        (self.memory, self.patches) = (Memory::new(), Patches::new(self.patches.entries));
        for descriptor in 0..self.files.end() {
            if sys!(nr::FCNTL, descriptor, F_GETFD) == Ok(1) {
                let _ = self.close(descriptor);
            }
        }
        self.timers.retain(|id, _| !matches!(id, TimerId::Posix(_)));
        for action in self.actions.iter_mut().filter(|action| action.handler != Action::IGNORE) {
            *action = Action::default();
        }
        let mut thread = Thread::new(self.family.pid, self.thread().mask);
        thread.pending = core::mem::take(&mut self.thread_mut().pending);
        let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        thread.name[..15].iter_mut().zip(name).for_each(|(to, from)| *to = *from);
        let _ = sys!(nr::PRCTL, super::system::SET_NAME, &thread.name);
        (self.threads, self.running) = (alloc::vec![thread], 0);
        self.registers = Registers::default();
        self.registers.general[FLAGS] = 0x202;
        Extended::initial().load();
        cpu::set_thread_pointer(0);
    }

    fn build_stack(
        &mut self,
        image: &Image,
        linker: usize,
        path: &[u8],
        lists: [&Strings; 2],
    ) -> Result<(), Stop> {
        let (top, protection) = (self.memory.stack_top, PROT_READ | PROT_WRITE);
        let flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_GROWSDOWN;
        self.mmap([top - STACK_SIZE, STACK_SIZE, protection, flags, usize::MAX, 0])?;

        [self.command_line, self.environment] = lists
            .map(|list| list.iter().flat_map(|text| text.iter().chain(&[0])).copied().collect());
        let random = [(); 2].map(|()| shared::random(shared::Purpose::Auxiliary).to_le_bytes());
        let parts = [
            random.as_flattened(),
            b"x86_64\0",
            &self.command_line,
            &self.environment,
            path,
            &[0; 9],
        ];
        let bytes = parts.concat();
        let start = top - bytes.len();
        let (platform, mut next) =
            (start + parts[0].len(), start + parts[0].len() + parts[1].len());
        let mut words = alloc::vec![lists[0].len()];
        for list in lists {
            for text in list {
                words.push(next);
                next += text.len() + 1;
            }
            words.push(0);
        }
        self.auxiliary.retain(|[key, _]| matches!(*key, AT_UID..=AT_EGID | AT_HWCAP | AT_HWCAP2));
        self.auxiliary.extend([
            [AT_PHDR, image.table.0],
            [AT_PHENT, 56],
            [AT_PHNUM, image.table.1],
            [AT_PAGESZ, PAGE],
            [AT_BASE, linker],
            [AT_ENTRY, image.entry],
            [AT_PLATFORM, platform],
            [AT_CLKTCK, 100],
            [AT_SECURE, 0],
            [AT_RANDOM, start],
            [AT_EXECFN, next],
            [AT_MINSIGSTKSZ, 3632],
            [0, 0],
        ]);
        words.extend(self.auxiliary.as_flattened());
        self.registers.general[RSP] = (start - words.len() * 8) & !15;
        user::write_all(start, &bytes)?;
        Ok(user::write_all(self.stack_pointer(), &words)?)
    }
}

fn read_strings(list: usize) -> Result<Strings, Errno> {
    let (mut strings, mut total) = (Vec::new(), 0);
    while let Some(address @ 1..) =
        user::read_optional::<usize>(if list == 0 { 0 } else { list + 8 * strings.len() })?
    {
        let text =
            user::read_string(address).map_err(|it| if it == EFAULT { it } else { E2BIG })?;
        total += text.len() + 8;
        if total > MAX_STRINGS {
            return Err(E2BIG);
        }
        strings.push(text);
    }
    Ok(strings)
}
