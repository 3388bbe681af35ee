//! Which of a script's steps had their effect, and what is said of those that had none.

use waylay_core::checks::Report;
use waylay_core::kernel::{PeerSet, Time};

use super::schedule::Schedule;
use crate::net::{LinkFault, LinkSet, PeerFault};
use crate::scenario::{Action, Cue, Damage, Script};
use crate::world::World;

/// The invariant that is broken when a step with a time is never done.
pub const SCRIPT_DONE: &str = "script.done";

/// How many steps are named among those that fail the run, and among those that do not.
const MAX_NAMED: usize = 5;

/// Why a step can do nothing when it is due.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    NotRunning,
    /// It is a repair, and all is well. The text says what is not wrong.
    NothingToUndo(&'static str),
}

/// What stops `action` from having an effect on `world` as it is now.
pub(super) fn obstacle<A, N>(action: &Action<A>, world: &World<N>) -> Option<Obstacle> {
    use Obstacle::{NotRunning, NothingToUndo};
    use PeerFault::{Crash, Leave, Pause, Resume};
    let links_of = |peer| LinkSet::both_ways(PeerSet::only(peer), world.roster().all());
    let (is_blocked, obstacle) = match *action {
        Action::Act(peer, _) | Action::Peer(peer, Crash | Leave | Pause) => {
            (world.node(peer).is_none(), NotRunning)
        }
        Action::Peer(peer, Resume) => {
            (!world.is_paused(peer), NothingToUndo("its peer was not paused"))
        }
        Action::Start(peer) => (
            world.node(peer).is_some()
                && !world.is_leaving(peer)
                && !world.link_faults(links_of(peer)).any(|it| it.cut),
            NothingToUndo("its peer was running, with no link cut"),
        ),
        Action::Links(links, LinkFault::Heal) => {
            (!world.link_faults(links).any(|it| it.cut), NothingToUndo("none of its links was cut"))
        }
        Action::Links(links, LinkFault::Release) => (
            !world.link_faults(links).any(|it| it.held),
            NothingToUndo("none of its links was held"),
        ),
        _ => return None,
    };
    is_blocked.then_some(obstacle)
}

/// How far a step has got.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    NotDue,
    /// Its player is paused.
    Postponed,
    Blocked(Obstacle),
    /// It has had its effect at least once.
    Done,
}

/// The status of each step, in one run.
pub(super) struct Steps(Vec<Status>);

impl Steps {
    pub fn new<A>(script: &Script<A>) -> Steps {
        Steps(vec![Status::NotDue; script.steps.len()])
    }

    /// Notes that a step has come due, and has met this obstacle or none.
    pub fn came_due(&mut self, step: usize, obstacle: Option<Obstacle>) {
        self.advance(step, obstacle.map_or(Status::Done, Status::Blocked));
    }

    pub fn postpone(&mut self, step: usize) {
        self.advance(step, Status::Postponed);
    }

    fn advance(&mut self, step: usize, status: Status) {
        if self.0[step] != Status::Done {
            self.0[step] = status;
        }
    }

    /// Fails the run for the steps with a time that had no effect, and remarks on the others.
    ///
    /// A repair that found nothing to undo is only remarked on if the script has a fault for it,
    /// since that fault may have waited for an event. So is any step of a run that was `cut_short`.
    pub fn judge<A>(
        &self,
        script: &Script<A>,
        schedule: &Schedule<'_, A>,
        (ended, cut_short): (Time, bool),
        report: &mut Report,
    ) {
        let (mut failures, mut remarks) = (Named::default(), Named::default());
        let damage = std::cell::LazyCell::new(|| Damage::of(&script.steps));
        for (index, (step, status)) in script.steps.iter().zip(&self.0).enumerate() {
            let mut is_excused = cut_short || matches!(step.cue, Cue::On(_));
            let reason = match *status {
                Status::Done => continue,
                Status::NotDue => {
                    schedule.reason_for_waiting(index).unwrap_or("the run ended first")
                }
                Status::Postponed => "its peer was still paused at the end",
                Status::Blocked(Obstacle::NotRunning) => "its peer was not running in time",
                Status::Blocked(Obstacle::NothingToUndo(reason)) => {
                    is_excused |= damage.calls_for(&step.action, report.roster.all());
                    reason
                }
            };
            let named = if is_excused { &mut remarks } else { &mut failures };
            named.add(|| format!("{} was not done: {reason}", step.written));
        }
        remarks.lines().for_each(|line| report.remark(line));
        let mut lines = failures.lines();
        if let Some(first) = lines.next() {
            report.violate(SCRIPT_DONE, ended, first);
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
