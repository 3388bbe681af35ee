//! Which of a script's steps had their effect, and what is said of those that had none.

use waylay_core::checks::Report;
use waylay_core::kernel::{PeerSet, Time};

use super::schedule::Schedule;
use crate::net::{LinkFault, LinkSet, PeerFault};
use crate::scenario::{Action, Cue, Script, Triggered};
use crate::world::World;

/// The invariant that is broken when a step with a time is never done.
pub const SCRIPT_DONE: &str = "script.done";

/// How many steps are named among those that fail the run, and among those that do not.
const MAX_NAMED: usize = 5;

/// How far a step has got.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    NotDue,
    /// Its player is paused.
    Postponed,
    /// It needs its peer to be running.
    NotRunning,
    /// Things already were as it would have them. The text says how.
    NoChange(&'static str),
    /// A fault, set at this time on peers that are not running. It acts if they start in time.
    Dormant(Time),
    /// A `Leave`, in this life of its peer. It is done once the peer has exited.
    Leaving(u16),
    /// An `Act` that queued a command, in this life and at this uptime. It is done once that is applied.
    Queued(u16, Time),
    /// A `Drop`, on links that had dropped this many packets. It is done once they drop another.
    Dropping(u64),
    /// It has had its effect at least once.
    Done,
}

impl Status {
    /// That of a step which does `action` now, when the peers `live` are running.
    fn of<A, N>(action: &Action<A>, world: &World<N>, live: PeerSet) -> Status {
        use PeerFault::{Crash, Leave, Pause, Resume};
        let is_cut = |links| world.link_faults(links).any(|faults| faults.cut);
        let reason = match *action {
            Action::Act(peer, _)
            | Action::InputDelay(peer, _)
            | Action::Peer(peer, Crash | Leave | Pause)
                if !live.contains(peer) =>
            {
                return Status::NotRunning;
            }
            Action::Peer(peer, Leave) if world.is_leaving(peer) => "its peer was leaving already",
            Action::Peer(peer, Leave) => return Status::Leaving(world.state(peer).identity.life),
            Action::Peer(peer, Pause) if world.is_paused(peer) => "its peer was paused already",
            Action::Peer(peer, Resume) if !world.is_paused(peer) => "its peer was not paused",
            Action::Start(peer)
                if live.contains(peer)
                    && !world.is_leaving(peer)
                    && !is_cut(LinkSet::of_peer(peer, world.roster())) =>
            {
                "its peer was running, with no link cut"
            }
            Action::Links(links, LinkFault::Heal) if !is_cut(links) => "none of its links was cut",
            Action::Links(links, LinkFault::Release) if !is_held(world, links) => {
                "none of its links was held"
            }
            Action::Links(links, LinkFault::Cut) if world.link_faults(links).all(|it| it.cut) => {
                "its links were cut already"
            }
            Action::Links(links, LinkFault::Hold) if world.link_faults(links).all(|it| it.held) => {
                "its links were held already"
            }
            _ => return Status::of_change(action, world, live),
        };
        Status::NoChange(reason)
    }

    /// That of a step whose `action` changes something.
    fn of_change<A, N>(action: &Action<A>, world: &World<N>, live: PeerSet) -> Status {
        match *action {
            Action::Links(_, LinkFault::Heal | LinkFault::Release) => Status::Done,
            Action::Links(links, _) if links.among(live).is_empty() => Status::Dormant(world.now()),
            Action::Links(links, LinkFault::Drop(1..)) => Status::Dropping(dropped(world, links)),
            Action::Peer(peer, _) if !live.contains(peer) => Status::Dormant(world.now()),
            _ => Status::Done,
        }
    }

    /// Whether the step has been done, or may yet turn out to have been.
    fn has_begun(self) -> bool {
        matches!(self, Status::Leaving(_) | Status::Queued(..) | Status::Dropping(_) | Status::Done)
    }
}

fn is_held<N>(world: &World<N>, links: LinkSet) -> bool {
    world.link_faults(links).any(|faults| faults.held)
}

fn dropped<N>(world: &World<N>, links: LinkSet) -> u64 {
    world.link_faults(links).map(|faults| faults.dropped).sum()
}

/// The status of each step, in one run.
pub(super) struct Steps<'a, A> {
    script: &'a Script<A>,
    statuses: Vec<Status>,
    /// The steps that are [dormant](Status::Dormant).
    dormant: Vec<usize>,
}

impl<'a, A> Steps<'a, A> {
    pub fn new(script: &'a Script<A>) -> Steps<'a, A> {
        Steps { script, statuses: vec![Status::NotDue; script.steps.len()], dormant: Vec::new() }
    }

    /// Notes that a step is about to be done. Returns false if it has no running peer to act on.
    pub fn came_due<N>(&mut self, step: usize, world: &World<N>) -> bool {
        let status = Status::of(&self.script.steps[step].action, world, world.live());
        // An `Act` is judged once it has been given to its node.
        if status != Status::Done || !matches!(self.script.steps[step].action, Action::Act(..)) {
            self.advance(step, status);
        }
        status != Status::NotRunning
    }

    /// Notes that a step has just been carried out.
    pub fn carried_out<N>(&mut self, step: usize, world: &World<N>) {
        let Action::Act(peer, _) = self.script.steps[step].action else { return };
        let state = world.state(peer);
        let uptime = state.clock.uptime(world.now());
        let is_queued = state.last_command_queued.get() == Some(uptime);
        let queued = Status::Queued(state.identity.life, uptime);
        self.advance(step, if is_queued { queued } else { Status::Done });
    }

    pub fn postpone(&mut self, step: usize) {
        self.advance(step, Status::Postponed);
    }

    /// Notes that `peers` are about to start, and will meet the faults that are still in force.
    pub fn will_start<N>(&mut self, peers: PeerSet, world: &World<N>) {
        let live = world.live() | peers;
        self.dormant.retain(|&step| {
            let (action, status) = (&self.script.steps[step].action, &mut self.statuses[step]);
            let Status::Dormant(since) = *status else { return false };
            let is_in_force = match *action {
                Action::Links(links, LinkFault::Cut) => world.link_faults(links).any(|it| it.cut),
                Action::Links(links, LinkFault::Hold) => is_held(world, links),
                Action::Links(_, LinkFault::Spike { lasts, .. }) => world.now() < since + lasts,
                _ => true,
            };
            let next = Status::of_change(action, world, live);
            if is_in_force && next.has_begun() {
                *status = next;
            }
            !status.has_begun()
        });
    }

    fn advance(&mut self, step: usize, status: Status) {
        match (self.statuses[step], status) {
            (before, _) if before.has_begun() => return,
            (Status::Dormant(_), Status::Dormant(_)) => {}
            (Status::Dormant(_), _) if !status.has_begun() => return,
            (_, Status::Dormant(_)) => self.dormant.push(step),
            _ => {}
        }
        self.statuses[step] = status;
    }

    /// Why a step has had no effect by the end of the run, if it has had none.
    fn failing<N>(&self, index: usize, world: &World<N>) -> Option<&'static str> {
        let step = &self.script.steps[index];
        let state_in = |life| {
            let state = world.state(step.action.actor()?);
            Some(state)
                .filter(|it| it.identity.life == life && world.node(it.identity.me).is_some())
        };
        let (has_failed, reason) = match (self.statuses[index], &step.action) {
            (Status::NotDue, _) => (true, "the run ended first"),
            (Status::Postponed, _) => (true, "its peer was still paused at the end"),
            (Status::Dormant(_), Action::Links(..)) => {
                (true, "it met no link between running peers")
            }
            (Status::NotRunning | Status::Dormant(_), _) => {
                (true, "its peer was not running in time")
            }
            (Status::NoChange(reason), _) => (true, reason),
            _ if step.is_undone_at_once => (true, "another step undid it at the same instant"),
            (Status::Leaving(life), _) => (state_in(life).is_some(), "its peer never exited"),
            (Status::Queued(life, uptime), _) => (
                state_in(life).is_some_and(|state| state.last_command_settled < Some(uptime)),
                "the run ended before its command was applied",
            ),
            (Status::Dropping(before), &Action::Links(links, _)) => {
                (dropped(world, links) == before, "it met no packet")
            }
            _ => return None,
        };
        has_failed.then_some(reason)
    }

    /// Fails the run for the steps with a time that had no effect, and remarks on the others.
    ///
    /// A step is only remarked on if the run was `cut_short`, or if what it met depends on a step
    /// that waits for an event. So is a command in a game that has not moved since `closing`: the
    /// script may well have stalled it on purpose.
    pub fn judge<N>(
        &self,
        (world, schedule): (&World<N>, &Schedule<'_, A>),
        (closing, cut_short): (Time, bool),
        report: &mut Report,
    ) {
        let (mut failures, mut remarks) = (Named::default(), Named::default());
        let triggered =
            std::cell::LazyCell::new(|| Triggered::of(&self.script.steps, world.roster()));
        for (index, step) in self.script.steps.iter().enumerate() {
            let Some(reason) = self.failing(index, world) else { continue };
            let reason = schedule.reason_for_waiting(index).unwrap_or(reason);
            let is_excused = match (self.statuses[index], &step.action) {
                _ if cut_short || matches!(step.cue, Cue::On(_)) => true,
                (Status::NoChange(_) | Status::Dormant(_) | Status::Dropping(_), action) => {
                    triggered.bears_on(action, world.roster())
                }
                (Status::Queued(..), &Action::Act(peer, _)) => {
                    schedule.last_tick_time(peer) < closing
                }
                _ => false,
            };
            let named = if is_excused { &mut remarks } else { &mut failures };
            named.add(|| format!("{} was not done: {reason}", step.written));
        }
        remarks.lines().for_each(|line| report.remark(line));
        let mut lines = failures.lines();
        if let Some(first) = lines.next() {
            report.violate(SCRIPT_DONE, world.now(), first);
            report.elaborate(SCRIPT_DONE, |violation| violation.details.extend(lines));
        }
    }
}

/// The first few of some steps, and a count of the rest.
#[derive(Default)]
struct Named {
    lines: Vec<String>,
    more: usize,
}

impl Named {
    fn add(&mut self, line: impl FnOnce() -> String) {
        match self.lines.len() {
            MAX_NAMED => self.more += 1,
            _ => self.lines.push(line()),
        }
    }

    fn lines(self) -> impl Iterator<Item = String> {
        let more = (self.more > 0).then(|| format!("{} more steps were not done", self.more));
        self.lines.into_iter().chain(more)
    }
}
