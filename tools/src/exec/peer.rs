//! One life of one unmodified program: its process, and what that has done ahead of time.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use waylay::kernel::{Context, Failure, Node, Packet, Time};
use waylay::net::{Due, Window};
use waylay_exec::{Process, Program, Report, Route, Turn};

use super::ip::Reassembler;
use super::output::Output;
use crate::child::affinity;

/// The event of a program that ends with no error.
pub const EXITED_EVENT: &str = "Exited";

pub const UNREAD: &str = "the program never read what the script typed";

/// A note for the run's outcome, which a peer witnesses.
pub struct Remark(pub String);

/// What one scenario starts for one peer.
pub struct Role {
    pub program: Program,
    pub home: Option<PathBuf>,
    /// The hash of the arguments and variables that it was given.
    pub hash: u64,
}

pub struct Peer {
    pub(super) role: Option<Arc<Role>>,
    /// It is started at its first turn.
    pub(super) process: Option<Process>,
    /// The uptime at which it must next be run.
    next: Time,
    has_ended: bool,
    /// What it has done that the world has yet to hear of, with the uptimes.
    pub(super) reports: VecDeque<(Time, Report)>,
    /// Datagrams for a loopback port that nobody had bound, which are tried once more.
    pub(super) retries: VecDeque<(Time, Route, Vec<u8>)>,
    pub(super) output: Output,
    pub(super) is_leaving: bool,
    /// What lasts as long as this life does.
    pub(super) life: Rc<()>,
    /// What it is to be given at its next turn.
    typed: Vec<u8>,
    is_to_be_terminated: bool,
    reassembler: Reassembler,
    wall_offset: Time,
    /// The process that was last moved to this thread's processor, and that processor.
    placed: (u32, usize),
}

impl Peer {
    pub fn new(role: Option<Arc<Role>>) -> Peer {
        Peer {
            next: if role.is_some() { Time::ZERO } else { Time::NEVER },
            has_ended: role.is_none(),
            role,
            process: None,
            reports: VecDeque::new(),
            retries: VecDeque::new(),
            output: Output::default(),
            is_leaving: false,
            life: Rc::new(()),
            typed: Vec::new(),
            is_to_be_terminated: false,
            reassembler: Reassembler::default(),
            wall_offset: Time::ZERO,
            placed: (0, 0),
        }
    }

    pub fn type_in(&mut self, text: &str) {
        self.typed.extend(text.bytes());
        self.next = Time::ZERO;
    }

    pub fn has_unread_input(&self) -> bool {
        !self.typed.is_empty() || self.process.as_ref().is_some_and(Process::has_unread_input)
    }

    pub fn due(&self) -> Due {
        let times = self
            .reports
            .front()
            .map(|it| it.0)
            .into_iter()
            .chain(self.retries.front().map(|it| it.0));
        Due {
            report: times.min().unwrap_or(Time::NEVER),
            run: if self.has_ended { Time::NEVER } else { self.next },
        }
    }

    /// Ends its life at `uptime`. `reason` goes on from "the program".
    pub fn fail(&mut self, uptime: Time, reason: String) {
        self.reports.push_back((uptime, Report::Failed(reason)));
        self.has_ended = true;
    }

    /// Runs it through `window`, in which its wall clock counts from `epoch`.
    pub fn run(&mut self, window: Window<'_>, epoch: Time, timeout: std::time::Duration) {
        let Some(process) = self.process.as_mut().filter(|_| !self.has_ended) else { return };
        for (time, packet) in window.arrivals {
            self.reassembler.add(time, &packet, |route, payload| {
                process.deliver(time.as_micros(), &route, payload);
                self.next = self.next.min(time);
            });
        }
        if std::mem::replace(&mut self.wall_offset, window.wall_offset) != window.wall_offset {
            self.next = Time::ZERO;
        }
        self.next = self.next.max(window.from);
        if self.next >= window.until {
            return;
        } else if std::mem::take(&mut self.is_to_be_terminated) {
            process.terminate();
        }
        if !self.typed.is_empty() {
            match process.type_in(&std::mem::take(&mut self.typed)) {
                Ok(()) => {}
                Err(_) => {
                    return self.fail(self.next, "does not read what the script types".to_owned());
                }
            }
        }
        let placed = (process.id(), affinity::pin());
        if std::mem::replace(&mut self.placed, placed) != placed {
            affinity::move_process(placed.0, placed.1);
        }
        let [from, until, wall_origin] =
            [self.next, window.until, epoch + window.wall_offset].map(Time::as_micros);
        let next = process.run(&Turn { from, until, wall_origin, timeout }, &mut |time, report| {
            self.has_ended |=
                matches!(report, Report::Failed(_) | Report::Exited(_) | Report::Killed(_));
            self.reports.push_back((Time::from_micros(time), report));
        });
        self.next = next.map_or(Time::NEVER, Time::from_micros).min(Time::NEVER);
    }
}

/// It does everything in its turns.
impl Node for Peer {
    fn start(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn receive(&mut self, _: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn wake(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn leave(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        (self.is_leaving, self.is_to_be_terminated, self.next) = (true, true, Time::ZERO);
        if self.role.is_none() {
            cx.exit();
        } else if self.process.is_none() {
            // It has had no turn in which to catch the signal.
            self.reports.push_back((Time::ZERO, Report::Killed("SIGTERM".to_owned())));
            self.has_ended = true;
        }
        Ok(())
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        affinity::unpin();
    }
}
