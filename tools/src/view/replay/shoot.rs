//! Running a log's scenario again, to ask each peer for its picture. The run is held to the log.

use std::any::Any;
use std::cell::RefCell;
use std::io::Read;
use std::rc::Rc;

use waylay::checks::{Check, Report};
use waylay::kernel::{Event, Moment, PeerId, Time};
use waylay::lockstep::Sign;
use waylay::log::{Follower, Reader, Record, Sink};
use waylay::picture::{Picture, RECENT, Viewpoint};
use waylay::run::{Model, Run, Scenario};

use super::MAX_UNPACKED_BYTES;
use super::events::Submissions;
use crate::attempt::quietly;
use crate::view::film::{Film, Presence};
use crate::view::timeline::Span;

/// What only a run can tell, since a log does not hold it.
#[derive(Default)]
pub(super) struct Notes {
    pub submissions: Submissions,
    /// For each peer, when its stalls begin and end, by turns.
    pub stalls: Vec<Vec<Time>>,
    recent: Vec<Event>,
    /// Whether the run has ceased to be the one in the log, so that no more may be filmed.
    has_strayed: bool,
}

impl Notes {
    fn note_stall(&mut self, at: Moment, is_stalled: bool) {
        let edges = &mut self.stalls[at.peer.index()];
        if edges.len().is_multiple_of(2) == is_stalled {
            edges.push(at.time);
        }
    }
}

struct Watcher(Rc<RefCell<Notes>>);

impl<N> Check<N> for Watcher {
    fn event(&mut self, event: &Event, _: &mut Report) {
        self.0.borrow_mut().recent.push(event.clone());
    }

    fn witness(&mut self, at: Moment, fact: &dyn Any, _: &mut Report) {
        match Sign::of(fact) {
            Some(Sign::Stalled(is_stalled)) => self.0.borrow_mut().note_stall(at, is_stalled),
            Some(Sign::Submitted(tick)) => {
                self.0.borrow_mut().submissions.insert((at.peer, tick), at.time);
            }
            None => {}
        }
    }
}

struct Leash<R: Read>(Follower<R>, Rc<RefCell<Notes>>);

impl<R: Read> Sink for Leash<R> {
    fn record(&mut self, record: &Record) {
        self.0.record(record);
        self.1.borrow_mut().has_strayed = self.has_had_enough();
    }

    fn has_had_enough(&self) -> bool {
        self.0.has_had_enough()
    }
}

/// Fills `film`, or says why it is not whole. It stops early if the film grows too large.
pub(super) fn shoot<M: Model>(
    log: Reader<impl Read>,
    (span, rate): (Span, u32),
    film: &mut Film,
    notes: &mut Notes,
) -> Result<(), String> {
    let header = log.header().clone();
    if header.model != M::NAME || header.rules != M::RULES {
        return Err(format!(
            "This log was recorded under {} rules {}, and this program has {} rules {}, so the page has no pictures or stalls, and only the states that the log kept.",
            header.model,
            header.rules,
            M::NAME,
            M::RULES
        ));
    }
    let scenario = Scenario::<M>::of_log(&header).map_err(
        |_| "The log's scenario no longer loads, so the page has no pictures; `replay` says why.",
    )?;
    let stalls = vec![Vec::new(); scenario.settings.roster().count()];
    let shared = Rc::new(RefCell::new(Notes { stalls, ..Notes::default() }));
    let mut leash = Leash(Follower::new(log), shared.clone());
    let ran = quietly(|| {
        let mut run = scenario.start(header.seed, &mut leash);
        run.watch(Box::new(Watcher(shared.clone())));
        roll(&scenario, run, (span, rate), film, &shared);
    });
    *notes = shared.take();
    ran.map_err(|panic| format!("The pictures end with a {panic}"))?;
    match leash.0.difference() {
        None => Ok(()),
        Some(difference) => Err(format!(
            "The pictures end at {}, where a second run parts from the log: the game is not deterministic, or has changed.",
            difference.time
        )),
    }
}

fn roll<M: Model>(
    scenario: &Scenario<M>,
    mut run: Run<'_, M>,
    (span, rate): (Span, u32),
    film: &mut Film,
    notes: &RefCell<Notes>,
) {
    let roster = scenario.settings.roster();
    let mut pictures =
        Vec::from_iter((0..roster.count()).map(|_| (Picture::default(), Presence::Down)));
    // On the way to a late start, old events must not pile up.
    let lead_in = (0..span.from.as_micros()).step_by(1_000_000).map(Time::from_micros);
    for time in lead_in.chain(span.frames(rate)) {
        run.advance_to(time + Time::from_micros(1));
        if notes.borrow().has_strayed || film.size() > MAX_UNPACKED_BYTES {
            return;
        }
        let (world, mut notes) = (run.world(), notes.borrow_mut());
        let old = notes.recent.partition_point(|event| event.time + RECENT < time);
        notes.recent.drain(..old);
        for peer in roster.all() - world.live() {
            notes.note_stall(Moment { time, peer }, false);
        }
        if time < span.from {
            continue;
        }
        let wants_states = film.wants_states();
        for (peer, (picture, presence)) in (0..).map(PeerId).zip(&mut pictures) {
            picture.begin(wants_states);
            *presence = match world.node(peer) {
                None => Presence::Down,
                Some(node) => {
                    let viewpoint = Viewpoint {
                        peer,
                        time,
                        next_tick: Default::default(),
                        recent: &notes.recent,
                    };
                    scenario.model.picture(node, viewpoint, picture);
                    if world.is_paused(peer) { Presence::Paused } else { Presence::Running }
                }
            };
        }
        film.shoot(&pictures);
    }
}
