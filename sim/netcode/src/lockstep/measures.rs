//! The `lockstep.*` metrics, and the list of all that checks a lockstep.

use std::any::{Any, type_name};
use std::sync::Arc;

use waylay_core::checks::{Check, Report, Required, Vocabulary, WorldView};
use waylay_core::kernel::{ConfirmedTick, Event, Moment, PeerId, PeerSet, Time};

use super::events::Fact;
use super::invariants::{Agreement, ExactlyOnce, Liveness, SameMatch};
use super::{Config, Game, LANE, LockstepEvent, stall_metric, stall_note};

const BUNCHES: &str = "`Game::play` gives held input in bunches, so some ticks get none and the \
                       rollbacks are too many; use `Game::idle_input` and `Game::input`";

/// Declares the events, metrics and lane of a lockstep over `G`, and the game's own.
pub fn declare<G: Game>(setup: &G::Setup, config: &Config, vocabulary: &mut Vocabulary) {
    let roster = &config.lobby.roster;
    vocabulary.metrics.higher_is_better().counter("lockstep.ticks");
    vocabulary.metrics.higher_is_better().gauge("lockstep.quorum");
    let mut metrics = vocabulary.metrics.lower_is_better();
    for counter in ["stall_ms", "stalls", "longest_stall_ms", "state_transfers"] {
        metrics.counter(format!("lockstep.{counter}"));
    }
    for player in config.lobby.players {
        metrics.counter(format!("lockstep.stall_ms[{}]", roster.name(player)));
    }
    for peer in config.lobby.players | PeerSet::from_iter(config.lobby.relay) {
        metrics.counter(stall_metric(roster.name(peer)));
    }
    metrics.counter("lockstep.rollbacks");
    metrics.counter("lockstep.mispredictions");
    metrics.distribution("lockstep.rollback_depth");
    metrics.distribution("lockstep.input_latency_ms");
    metrics.distribution("lockstep.confirm_latency_ms");
    vocabulary.headlines(&["lockstep.ticks", "lockstep.stall_ms"]);
    if config.rollback > 0 {
        vocabulary.headlines(&["lockstep.rollbacks", "lockstep.rollback_depth.max"]);
    }
    vocabulary.lane(LANE, "lockstep");
    vocabulary.events::<LockstepEvent>();
    let peers = [
        "PeerJoined.peer",
        "PeerLeft.peer",
        "Desync.peer",
        "StateTransferred.from",
        "ChangeProposed.out",
        "ChangeProposed.into",
    ];
    vocabulary.names_in(&peers, roster.names());
    vocabulary.events::<G::Event>();
    G::declare(setup, vocabulary);
}

/// The lockstep's invariants and measures, for one run.
pub fn checks<N>(config: &Arc<Config>) -> Vec<Box<dyn Check<N>>> {
    let peers = config.lobby.roster.count();
    let resumed = config.recorded.as_ref().and_then(|recorded| recorded.start.as_ref());
    let mut checks: Vec<Box<dyn Check<N>>> = vec![
        Box::new(Agreement::default()),
        Box::new(ExactlyOnce::new(peers, resumed.map(|it| it.players).unwrap_or_default())),
        Box::new(Liveness::new(config.clone())),
        Box::new(Measures {
            config: config.clone(),
            ticks: 0,
            departed: PeerSet::EMPTY,
            stalls: vec![Stalls::default(); peers],
            frames: vec![None; peers],
        }),
    ];
    checks.extend(config.recorded.clone().map(|it| Box::new(SameMatch::new(it)) as _));
    checks
}

/// What a lockstep states as it starts, so that it is checked whatever the model leaves out.
pub(super) fn required(config: &Arc<Config>) -> Required {
    let config = config.clone();
    Required { check: type_name::<Agreement>(), make: Some(Box::new(move || checks(&config))) }
}

struct Measures {
    config: Arc<Config>,
    ticks: u32,
    departed: PeerSet,
    stalls: Vec<Stalls>,
    /// By peer: when it last rolled back, and how many ticks it has stepped again at that moment.
    /// A slow machine can roll back more than once in a frame.
    frames: Vec<Option<(Time, u32)>>,
}

/// One peer's stalls, in true time.
#[derive(Clone, Default)]
struct Stalls {
    since: Option<Time>,
    count: u32,
    total: Time,
    longest: Time,
}

impl Stalls {
    fn end(&mut self, now: Time) {
        let length = self.since.take().map_or(Time::ZERO, |since| now - since);
        self.count += u32::from(length > Time::ZERO);
        self.total += length;
        self.longest = self.longest.max(length);
    }
}

fn end_frame(frame: Option<(Time, u32)>, report: &mut Report) {
    if let Some((_, ticks)) = frame {
        report.metrics.sample("lockstep.rollback_depth", ticks.into());
    }
}

impl<N> Check<N> for Measures {
    fn event(&mut self, event: &Event, report: &mut Report) {
        if event.what.name() == "StateTransferred" {
            report.metrics.add("lockstep.state_transfers", 1.0);
        }
    }

    fn confirmed(&mut self, _: Moment, tick: &ConfirmedTick, is_first: bool, _: &mut Report) {
        self.ticks += u32::from(is_first);
        self.departed = self.departed | tick.left;
    }

    fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {
        match fact.downcast_ref() {
            Some(Fact::Stalled(true)) => self.stalls[at.peer.index()].since = Some(at.time),
            Some(Fact::Stalled(false) | Fact::Resumes(0)) => {
                self.stalls[at.peer.index()].end(at.time)
            }
            Some(Fact::HeldInBunches) if !report.remarks.iter().any(|it| it == BUNCHES) => {
                report.remark(BUNCHES);
            }
            Some(Fact::RolledBack(ticks)) => {
                let frame = &mut self.frames[at.peer.index()];
                end_frame(frame.take_if(|(time, _)| *time < at.time), report);
                frame.get_or_insert((at.time, 0)).1 += ticks;
            }
            _ => {}
        }
    }

    fn interval(&self) -> Option<Time> {
        Some(Time::from_secs(1))
    }

    /// A peer that has stopped is not waiting for anything.
    fn inspect(&mut self, world: &WorldView<'_, N>, _: &mut Report) {
        for peer in world.roster().all() - world.live() {
            self.stalls[peer.index()].end(world.now());
        }
    }

    fn finish(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        self.stalls.iter_mut().for_each(|stalls| stalls.end(world.now()));
        self.frames.drain(..).for_each(|frame| end_frame(frame, report));
        let players = self.config.lobby.players;
        let of = |player: PeerId| &self.stalls[player.index()];
        let mean = |figure: fn(&Stalls) -> f64| {
            players.into_iter().map(of).map(figure).sum::<f64>() / players.len() as f64
        };
        let longest =
            players.into_iter().map(|player| of(player).longest).max().unwrap_or_default();
        let metrics = &mut report.metrics;
        metrics.set("lockstep.ticks", f64::from(self.ticks));
        metrics.set("lockstep.stall_ms", mean(|stalls| stalls.total.as_millis_f64()));
        metrics.set("lockstep.stalls", mean(|stalls| stalls.count.into()));
        metrics.set("lockstep.longest_stall_ms", longest.as_millis_f64());
        for player in players {
            metrics.set(
                &format!("lockstep.stall_ms[{}]", world.roster().name(player)),
                of(player).total.as_millis_f64(),
            );
        }
        // That the others waited for a peer that was gone is no news.
        let suspects = world.live() - self.departed;
        let note = stall_note(world.roster(), suspects, world.now(), |name| metrics.get(name));
        report.remarks.extend(note);
    }
}
