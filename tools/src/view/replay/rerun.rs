//! Running a log's scenario again, to ask each peer for its picture. The run is held to the log.

use std::any::Any;
use std::cell::RefCell;
use std::io::Read;
use std::rc::Rc;

use waylay::checks::{Check, Report};
use waylay::kernel::{Event, Moment, PeerId, PeerSet, Roster, Time};
use waylay::lockstep::Sign;
use waylay::log::{Follower, Record, Sink};
use waylay::picture::{Picture, RECENT, Viewpoint};

use super::events::Submissions;
use super::playback::PlaybackRun;
use super::{Timeline, programs};
use crate::disk::Log;
use crate::failure::catch_panic_quietly;
use crate::model::{AnyModel, AnyRun};
use crate::view::animation::{Animation, Presence};
use crate::view::page::MAX_UNPACKED_BYTES;
use crate::view::timeline::Span;

/// What only a run can tell, since a log does not hold it.
#[derive(Default)]
pub(super) struct Observations {
    pub submissions: Submissions,
    /// For each peer, when its stalls begin and end, by turns.
    pub stalls: Vec<Vec<Time>>,
    recent: Vec<Event>,
    /// Whether the run has ceased to be the one in the log, so that no more may be drawn.
    has_diverged: bool,
    is_past_span: bool,
}

impl Observations {
    fn note_stall(&mut self, at: Moment, is_stalled: bool) {
        let edges = &mut self.stalls[at.peer.index()];
        if edges.len().is_multiple_of(2) == is_stalled {
            edges.push(at.time);
        }
    }
}

struct Watcher(Rc<RefCell<Observations>>);

impl Check<()> for Watcher {
    fn event(&mut self, event: &Event, _: &mut Report) {
        let mut observed = self.0.borrow_mut();
        if !observed.is_past_span {
            observed.recent.push(event.clone());
        }
    }

    fn witness(&mut self, at: Moment, fact: &dyn Any, _: &mut Report) {
        match Sign::of(fact).filter(|_| !self.0.borrow().is_past_span) {
            Some(Sign::Stalled(is_stalled)) => self.0.borrow_mut().note_stall(at, is_stalled),
            Some(Sign::Submitted(tick)) => {
                self.0.borrow_mut().submissions.insert((at.peer, tick), at.time);
            }
            None => {}
        }
    }
}

struct LogFollower<'a, R: Read>(Follower<R>, Rc<RefCell<Observations>>, &'a mut Timeline);

impl<R: Read> Sink for LogFollower<'_, R> {
    fn record(&mut self, record: &Record) {
        self.0.record(record);
        self.1.borrow_mut().has_diverged = self.has_had_enough();
        if !self.has_had_enough() {
            self.2.take(record);
        }
    }

    fn wants_timeline(&self) -> bool {
        true
    }

    fn has_had_enough(&self) -> bool {
        self.0.has_had_enough()
    }
}

/// Fills `animation`, or says why it is not whole. It stops early if the animation grows too large.
pub(super) fn rerun(
    model: AnyModel,
    log: Log,
    (span, rate): (Span, u32),
    animation: &mut Animation,
    (observed, timeline): (&mut Observations, &mut Timeline),
) -> Result<(), String> {
    let header = log.header().clone();
    if programs::played(&header) {
        programs::add_presence(log, (span, rate), animation, |record| timeline.take(record));
        return Ok(());
    } else if header.model != model.name || header.rules != model.rules {
        return Err(format!(
            "This log was recorded under {} rules {}, and this program has {} rules {}, so the page has no pictures or stalls, and only the states that the log kept.",
            header.model, header.rules, model.name, model.rules
        ));
    }
    let scenario = (model.of_log)(&header).map_err(
        |_| "The log's scenario no longer loads, so the page has no pictures; `replay` says why.",
    )?;
    let roster = scenario.settings().roster();
    let stalls = vec![Vec::new(); roster.count()];
    let shared = Rc::new(RefCell::new(Observations { stalls, ..Observations::default() }));
    let (has_motion, watcher) = (timeline.has_motion, Box::new(Watcher(shared.clone())));
    let ran = catch_panic_quietly(|| {
        if let Some(&(Moment { peer, .. }, _)) = log.recording() {
            let mut run = PlaybackRun::new(scenario.play_back(log), roster, timeline, watcher);
            draw_frames(&mut run, (roster, PeerSet::only(peer)), (span, rate), animation, &shared);
            return run.playback.difference;
        }
        let mut follower = LogFollower(Follower::new(log), shared.clone(), timeline);
        let mut run = scenario.start(header.seed, &mut follower, watcher);
        draw_frames(&mut *run, (roster, roster.all()), (span, rate), animation, &shared);
        shared.borrow_mut().is_past_span = true;
        if has_motion && animation.size() <= MAX_UNPACKED_BYTES {
            run.finish();
        } else {
            drop(run);
        }
        follower.0.difference().cloned()
    });
    *observed = shared.take();
    match ran.map_err(|panic| format!("The pictures end with a {panic}"))? {
        None => Ok(()),
        Some(difference) => Err(format!(
            "The pictures end at {}, where a second run parts from the log: the game is not deterministic, or has changed.",
            difference.time
        )),
    }
}

/// Only the peers that are `known` are in the log.
fn draw_frames(
    run: &mut dyn AnyRun,
    (roster, known): (&Roster, PeerSet),
    (span, rate): (Span, u32),
    animation: &mut Animation,
    observed: &RefCell<Observations>,
) {
    let mut pictures =
        Vec::from_iter((0..roster.count()).map(|_| (Picture::default(), Presence::Down)));
    // On the way to a late start, old events must not pile up.
    let lead_in = (0..span.from.as_micros()).step_by(1_000_000).map(Time::from_micros);
    for time in lead_in.chain(span.frames(rate)) {
        run.advance_to(time + Time::from_micros(1));
        if observed.borrow().has_diverged
            || run.has_diverged()
            || animation.size() > MAX_UNPACKED_BYTES
        {
            return;
        }
        let mut observed = observed.borrow_mut();
        let old = observed.recent.partition_point(|event| event.time + RECENT < time);
        observed.recent.drain(..old);
        for peer in roster.all() - run.live() {
            observed.note_stall(Moment { time, peer }, false);
        }
        if time < span.from {
            continue;
        }
        let wants_states = animation.wants_states();
        for (peer, (picture, presence)) in (0..).map(PeerId).zip(&mut pictures) {
            picture.begin(wants_states);
            let (next_tick, recent) = (Default::default(), &observed.recent);
            run.draw(Viewpoint { peer, time, next_tick, recent }, picture);
            *presence = match run.live().contains(peer) {
                false if !known.contains(peer) => Presence::Unrecorded,
                false => Presence::Down,
                true if run.is_paused(peer) => Presence::Paused,
                true => Presence::Running,
            };
        }
        animation.add_frame(&pictures);
    }
}
