//! A [`Model`] with its type erased.
//!
//! The commands see a model only through this file, so they are compiled once, however many models
//! there are. A run's own loop is still compiled for each model, with no dynamic dispatch in it.

use std::any::Any;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;

use waylay::checks::{Check, Direction, Report};
use waylay::kernel::{Event, Identity, Moment, PeerId, PeerSet, Stream, Tick, Time};
use waylay::log::{Header, Outcome, Sink};
use waylay::picture::{Picture, Viewpoint};
use waylay::run::{
    self, Model, ModelPeer, OwnScript, Playback, Rebuilder, Replay, ReplayError, Run, Scenario,
};
use waylay::scenario::{Draft, Settings};
use waylay::value::{DataFile, Files, Problem, Value};

use crate::disk::Log;

/// A loaded scenario of any model.
pub type Loaded = Box<dyn AnyScenario>;

/// What a model can do before a scenario is loaded. The functions are those of [`waylay::run`].
#[derive(Clone, Copy)]
pub struct AnyModel {
    pub name: &'static str,
    pub rules: u32,
    pub reports: bool,
    pub load: fn(&Draft, &dyn Files) -> Result<Loaded, Problem>,
    pub of_log: fn(&Header) -> Result<Loaded, Problem>,
    pub replay: fn(Log) -> Result<Replay, ReplayError>,
    pub replay_inputs: fn(Log) -> Result<Replay, ReplayError>,
    pub state_at: fn(Log, Tick) -> Result<Value, ReplayError>,
}

impl AnyModel {
    pub fn of<M: Model>() -> AnyModel {
        AnyModel {
            name: M::NAME,
            rules: M::RULES,
            reports: M::REPORTS,
            load: |draft, files| Ok(Box::new(Scenario::<M>::load(draft, files)?)),
            of_log: |header| Ok(Box::new(Scenario::<M>::of_log(header)?)),
            replay: run::replay::<M>,
            replay_inputs: run::replay_inputs::<M>,
            state_at: run::state_at::<M>,
        }
    }
}

/// The methods of [`Scenario`], and of the model in it, that commands use.
pub trait AnyScenario: Send + Sync {
    fn settings(&self) -> &Settings;
    fn header(&self, seed: u64) -> Header;
    fn files(&self) -> Vec<&DataFile>;
    /// Each metric, and which way it is better.
    fn metrics(&self) -> BTreeMap<String, Option<Direction>>;
    /// The name of each check, and whether it says that it is an invariant.
    fn checks(&self) -> Vec<(&'static str, bool)>;
    /// A random action of `player`'s, unless the model has none or would refuse it.
    fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value>;
    fn rebuilder(&self, seed: u64) -> Option<Box<dyn Rebuilder>>;
    fn run(&self, seed: u64, sink: &mut dyn Sink) -> Outcome;
    /// A run to step by hand. `watcher` is told of its events, and of the facts that peers witness.
    fn start<'a>(
        &'a self,
        seed: u64,
        sink: &'a mut dyn Sink,
        watcher: Box<dyn Check<()>>,
    ) -> Box<dyn AnyRun + 'a>;
    fn peer(&self, identity: &Identity) -> Box<dyn ModelPeer + '_>;
    fn own_script(&self, me: PeerId) -> Box<dyn OwnScript + '_>;
    /// Plays back the recording that this is the scenario of.
    fn play_back(&self, log: Log) -> Playback<'_, BufReader<File>>;
}

/// The methods of [`Run`] that the viewer uses.
pub trait AnyRun {
    fn advance_to(&mut self, time: Time);
    fn live(&self) -> PeerSet;
    fn is_paused(&self, peer: PeerId) -> bool;
    /// Whether it has ceased to be the run in a log, if it can tell that by itself.
    fn has_diverged(&self) -> bool {
        false
    }
    /// Draws what a peer shows, if it is running.
    fn draw(&self, viewpoint: Viewpoint<'_>, picture: &mut Picture);
    fn finish(self: Box<Self>);
}

impl<M: Model> AnyScenario for Scenario<M> {
    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn header(&self, seed: u64) -> Header {
        self.header(seed)
    }

    fn files(&self) -> Vec<&DataFile> {
        self.files().collect()
    }

    fn metrics(&self) -> BTreeMap<String, Option<Direction>> {
        self.metric_directions()
    }

    fn checks(&self) -> Vec<(&'static str, bool)> {
        self.model.checks(0).iter().map(|check| (check.name(), check.is_invariant())).collect()
    }

    fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value> {
        let action = self.model.random_action(player, luck)?;
        self.model.action(player, &action).is_ok().then_some(action)
    }

    fn rebuilder(&self, seed: u64) -> Option<Box<dyn Rebuilder>> {
        self.model.rebuilder(seed)
    }

    fn run(&self, seed: u64, sink: &mut dyn Sink) -> Outcome {
        self.run(seed, sink)
    }

    fn start<'a>(
        &'a self,
        seed: u64,
        sink: &'a mut dyn Sink,
        watcher: Box<dyn Check<()>>,
    ) -> Box<dyn AnyRun + 'a> {
        let mut run = self.start(seed, sink);
        run.watch(Box::new(Watcher(watcher)));
        Box::new((run, &self.model))
    }

    fn peer(&self, identity: &Identity) -> Box<dyn ModelPeer + '_> {
        self.peer(identity)
    }

    fn own_script(&self, me: PeerId) -> Box<dyn OwnScript + '_> {
        self.own_script(me)
    }

    fn play_back(&self, log: Log) -> Playback<'_, BufReader<File>> {
        // Another release's packets may mean nothing to this one.
        let is_of_another_release = log.header().engine != env!("CARGO_PKG_VERSION");
        Playback::new(self, log, is_of_another_release)
    }
}

impl<M: Model> AnyRun for (Run<'_, M>, &M) {
    fn advance_to(&mut self, time: Time) {
        self.0.advance_to(time);
    }

    fn live(&self) -> PeerSet {
        self.0.world().live()
    }

    fn is_paused(&self, peer: PeerId) -> bool {
        self.0.world().is_paused(peer)
    }

    fn draw(&self, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        if let Some(node) = self.0.world().node(viewpoint.peer) {
            self.1.picture(node, viewpoint, picture);
        }
    }

    fn finish(self: Box<Self>) {
        self.0.finish();
    }
}

struct Watcher(Box<dyn Check<()>>);

impl<N> Check<N> for Watcher {
    fn event(&mut self, event: &Event, report: &mut Report) {
        self.0.event(event, report);
    }

    fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {
        self.0.witness(at, fact, report);
    }
}
