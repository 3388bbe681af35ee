//! One life of a peer: its processes, and their turns.

use std::ffi::OsStr;
use std::io::{self, PipeWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group};
use rustix::thread::futex::{self, Flags, Timespec};

use crate::protocol::{FIRST, Head, INBOX_SIZE, NO_TIME, OUTBOX_SIZE, Route, WAYLAY, kind, pause};
use crate::shared::Shared;
use crate::{Machine, Report, Turn, counter};

/// How often a process that keeps Waylay waiting is looked at.
const LOOK: Duration = Duration::from_millis(50);

/// The most bytes that a program may print and send in one turn.
const MAX_REPORTED: usize = 1 << 30;

/// The most with no time passing. More is taken for an endless loop.
const MAX_AT_ONCE: usize = 64 << 20;

/// A running program, with any that it has started. They are killed when this is dropped.
pub struct Process {
    child: Child,
    input: PipeWriter,
    shared: Shared,
    /// Records for the inbox, and the last contents of the outbox.
    arrivals: Vec<u8>,
    outbox: Vec<u8>,
}

impl Process {
    /// `paths` are those of the fixed files and of the program.
    pub(crate) fn start(
        mut shim: Command,
        machine: &Machine<'_>,
        paths: [&Path; 2],
    ) -> io::Result<Process> {
        let ((shared, memory), (output, input)) = (Shared::new()?, io::pipe()?);
        rustix::io::ioctl_fionbio(&input, true)?;
        let (header, pid) = (shared.header(), 1000 + (machine.seed % 30_000) as i32);
        header.launcher.store(std::process::id().cast_signed(), Relaxed);
        header.peer.store(machine.peer as u32, Relaxed);
        header.seed.store(machine.seed, Relaxed);
        header.slots[FIRST].pid.store(pid, Relaxed);
        header.last_pid.store(pid, Relaxed);
        header.paused_slot.store(FIRST, Relaxed);
        // The machine has been up for between a quarter of an hour and a day.
        let uptime = 1_000_000_000 + (machine.seed >> 20) % 85_400_000_000;
        header.steady_origin.store(uptime.cast_signed() * 1000, Relaxed);

        let child =
            shim.process_group(0).stdin(output).stdout(memory).stderr(Stdio::null()).spawn()?;
        header.paused_process.store(child.id().cast_signed(), Relaxed);
        let mut process =
            Process { child, input, shared, arrivals: Vec::new(), outbox: Vec::new() };
        let [private, fixed, program] =
            [machine.private, paths[0], paths[1]].map(|it| it.as_os_str().as_bytes());
        let setup = [machine.peers[machine.peer].as_bytes(), private, fixed, program].join(&0);
        process.post(0, kind::SETUP, [&setup, &[0]]);
        Ok(process)
    }

    /// The real id of the process that takes the next turn.
    pub fn id(&self) -> u32 {
        self.shared.header().paused_process.load(Relaxed).cast_unsigned()
    }

    /// Has a datagram arrive at `time`, which is before none that has been given already.
    pub fn deliver(&mut self, time: i64, route: &Route, payload: &[u8]) {
        self.post(time, kind::DATAGRAM, [&route.encode(), payload]);
    }

    /// What does not fit is dropped, as it would be long since by a socket's buffer.
    fn post(&mut self, time: i64, kind: u8, parts: [&[u8]; 2]) {
        let length = parts[0].len() + parts[1].len();
        if self.arrivals.len() + Head::SIZE + length <= INBOX_SIZE / 2 {
            self.arrivals.extend(Head { time, kind, length }.encode());
            parts.into_iter().for_each(|part| self.arrivals.extend_from_slice(part));
        }
    }

    /// Adds to its standard input. It sees that at the start of its next turn.
    pub fn type_in(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.shared.header().calls.fetch_add(1, Relaxed);
        self.input.write_all(bytes)
    }

    /// Whether some of that has not been read.
    pub fn has_unread_input(&self) -> bool {
        rustix::io::ioctl_fionread(&self.input).is_ok_and(|bytes| bytes > 0)
    }

    /// Sends its processes `SIGTERM`, at the start of their next turn.
    pub fn terminate(&mut self) {
        let header = self.shared.header();
        header.calls.fetch_add(1, Relaxed);
        for slot in &header.slots {
            slot.signals.fetch_or(1 << (Signal::TERM.as_raw() - 1), Relaxed);
        }
    }

    /// Gives it a turn, and `report`s each thing that it does, with the time. Returns when it next
    /// has something to do, if it has.
    pub fn run(&mut self, turn: &Turn, report: &mut impl FnMut(i64, Report)) -> Option<i64> {
        self.fill_inbox(turn.from);
        let header = self.shared.header();
        header.now.fetch_max(turn.from, Relaxed);
        header.until.store(turn.until, Relaxed);
        header.wall_origin.store(turn.wall_origin.saturating_mul(1000), Relaxed);
        counter::trap();
        let (mut reported, mut instant) = (0, (turn.from, 0));
        let failure = loop {
            let paused = self.resume(turn.timeout);
            reported += self.empty_outbox(report);
            let now = self.shared.header().now.load(Relaxed);
            if now != instant.0 {
                instant = (now, reported);
            }
            match paused {
                Ok(pause::FULL) if reported - instant.1 > MAX_AT_ONCE => {
                    break "has printed or sent over 64 MiB with no time passing: it spins"
                        .to_owned();
                }
                Ok(pause::FULL) if reported < MAX_REPORTED => {}
                Ok(pause::FULL) => break "has printed or sent over 1 GiB at once".to_owned(),
                Ok(pause::IDLE) => {
                    return Some(self.shared.header().next.load(Relaxed))
                        .filter(|&it| it != NO_TIME);
                }
                Ok(_) => return None,
                Err(failure) => break failure,
            }
        };
        report(self.shared.header().now.load(Relaxed), Report::Failed(failure));
        None
    }

    fn fill_inbox(&mut self, now: i64) {
        let header = self.shared.header();
        let mut length = header.inbox_length.load(Relaxed).min(INBOX_SIZE);
        // Within one instant the length only grows, which tells a process that there is more.
        if now > header.now.load(Relaxed) && header.inbox_taken.load(Relaxed) == length {
            header.inbox_taken.store(0, Relaxed);
            length = 0;
        }
        if length + self.arrivals.len() <= INBOX_SIZE {
            self.shared.write_inbox(length, &self.arrivals);
            length += self.arrivals.len();
        }
        header.inbox_length.store(length, Relaxed);
        self.arrivals.clear();
    }

    /// Lets it run until it pauses. Returns why it did, or else what is wrong with it.
    fn resume(&mut self, timeout: Duration) -> Result<u32, String> {
        let header = self.shared.header();
        let theirs =
            header.slots.get(header.paused_slot.load(Relaxed)).ok_or("has overwritten the shim")?;
        theirs.bell.store(1, Release);
        let _ = futex::wake(&theirs.bell, Flags::empty(), 1);

        let (bell, mut calls, mut waited) = (&header.slots[WAYLAY].bell, 0, Duration::ZERO);
        let look = Timespec { tv_sec: 0, tv_nsec: LOOK.subsec_nanos().into() };
        while bell.swap(0, Acquire) == 0 {
            if futex::wait(bell, Flags::empty(), 0, Some(&look)) != Err(Errno::TIMEDOUT) {
                continue;
            }
            let before = std::mem::replace(&mut calls, header.calls.load(Relaxed));
            waited = if calls == before { waited + LOOK } else { Duration::ZERO };
            if let (Ok(Some(status)), 0) = (self.child.try_wait(), bell.load(Acquire)) {
                return Err(format!(
                    "was ended from outside ({status}), perhaps for want of memory"
                ));
            } else if waited >= timeout {
                return Err(format!(
                    "has made no system call for {timeout:?} of real time: it spins, and virtual \
                     time cannot pass. If it is only slow, raise --exec-timeout"
                ));
            }
        }
        Ok(header.pause.load(Relaxed))
    }

    /// Returns how many bytes it held.
    fn empty_outbox(&mut self, report: &mut impl FnMut(i64, Report)) -> usize {
        let length = self.shared.header().outbox_length.swap(0, Relaxed).min(OUTBOX_SIZE);
        self.outbox.resize(length, 0);
        self.shared.read_outbox(&mut self.outbox);
        let mut rest = self.outbox.as_slice();
        while let Some((head, after)) = rest.split_first_chunk() {
            let head = Head::decode(*head);
            let Some((bytes, after)) = after.split_at_checked(head.length) else { break };
            let damaged = || Report::Failed("has overwritten the shim".to_owned());
            report(head.time, decode(head.kind, bytes).unwrap_or_else(damaged));
            rest = after;
        }
        length
    }
}

fn decode(kind: u8, bytes: &[u8]) -> Option<Report> {
    let (text, port) = (
        || String::from_utf8_lossy(bytes).into_owned(),
        || bytes.try_into().ok().map(u16::from_le_bytes),
    );
    Some(match (kind, bytes) {
        (kind::DATAGRAM, _) => {
            let (route, payload) = bytes.split_first_chunk()?;
            Report::Datagram(Route::decode(route), payload.to_vec())
        }
        (kind::OUTPUT, _) => Report::Output(0, bytes.to_vec()),
        (kind::ERROR_OUTPUT, _) => Report::Output(1, bytes.to_vec()),
        (kind::BOUND, _) => Report::Bound(port()?),
        (kind::FREED, _) => Report::Freed(port()?),
        (kind::LOADED, _) => Report::Read(OsStr::from_bytes(bytes).into()),
        (kind::PROBED, _) => Report::Probed(text()),
        (kind::REFUSED, _) => Report::Refused(text()),
        (kind::FATAL, _) => Report::Failed(text()),
        (kind::ENDED, &[0, status, ..]) => Report::Exited(status),
        (kind::ENDED, &[signal, ..]) => {
            // It is shown as "signal: 11 (SIGSEGV)".
            let text = ExitStatus::from_raw((signal & 0x7f).into()).to_string();
            Report::Killed(text.split(['(', ')']).nth(1).unwrap_or(&text).to_owned())
        }
        _ => return None,
    })
}

impl Drop for Process {
    fn drop(&mut self) {
        counter::release();
        // Once it has been waited for, its id may be another's.
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
