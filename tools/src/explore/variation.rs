//! The scenario that one seed makes of the user's: faults and actions, and then a calm.

use std::collections::BTreeSet;

use waylay::kernel::{PeerId, Stream, Time};
use waylay::log::{LoggedEvent, Record, SCRIPT_EVENT, Sink};
use waylay::run::{Model, Scenario};
use waylay::scenario::Draft;
use waylay::value::{CachedFiles, Kind, Problem, Span, Value};

use super::faults::{Targets, some_time};
use super::tree::{at, call, children, flattened, put, put_script, script, text, time_of};
use super::{FaultKind, try_out};
use crate::guard::Guard;

/// The most faults, and the most actions, that one seed adds.
const MAX_FAULTS: u32 = 12;
const MAX_ACTIONS: u32 = 40;

/// Events that follow faults. A second fault is most telling just after one of them.
const RECOVERY: [&str; 6] =
    ["ChangeProposed", "PeerLeft", "PeerJoined", "Dropped", "StateTransferred", "QuorumLost"];

/// Makes a scenario for each seed.
pub struct Variations<'a, M: Model> {
    /// The user's, less its expectations, which are not meant to survive faults.
    draft: Draft,
    scenario: Scenario<M>,
    files: &'a CachedFiles<'a>,
    targets: Targets,
    kinds: Vec<FaultKind>,
    has_actions: bool,
    /// The names of the events that a fault may be cued on.
    cues: Vec<String>,
    /// The `Act`s of the user's script.
    acts: Vec<Value>,
}

/// Hands each event to a function.
pub struct Events<F>(pub F);

impl<F: FnMut(&LoggedEvent)> Sink for Events<F> {
    fn record(&mut self, record: &Record) {
        if let Record::Event(event) = record {
            self.0(event);
        }
    }

    fn wants_everything(&self) -> bool {
        false
    }
}

impl<'a, M: Model> Variations<'a, M> {
    pub fn new(
        mut draft: Draft,
        kinds: Vec<FaultKind>,
        has_actions: bool,
        files: &'a CachedFiles<'a>,
        guard: &Guard,
    ) -> Result<Variations<'a, M>, Problem> {
        let scenario = Scenario::<M>::load(&draft, files)?;
        draft.tree.take_field("expect");
        let mut seen = BTreeSet::new();
        let mut events = Events(|event: &LoggedEvent| seen.extend([event.name().to_owned()]));
        try_out(&draft, &scenario, scenario.settings.seed, &mut events, guard);
        seen.remove(SCRIPT_EVENT);

        let acts = flattened(script(&draft.tree));
        let acts =
            acts.iter().flat_map(super::tree::values).filter(|(_, value)| value.name() == "Act");
        let mut variations = Variations {
            targets: Targets::of(&draft.tree, &scenario.settings),
            acts: acts.map(|(_, act)| act.clone()).collect(),
            draft,
            scenario,
            files,
            kinds,
            has_actions,
            cues: Vec::new(),
        };
        // A model with netcode of its own has none of the lockstep's events.
        let is_known =
            |name: &&str| variations.load(0, &[call("On", [text(name), call("Heal", [])])]).is_ok();
        variations.cues =
            RECOVERY.into_iter().filter(is_known).map(str::to_owned).chain(seen).collect();
        Ok(variations)
    }

    /// The scenario for `seed`.
    pub fn of(&self, seed: u64) -> Result<(Draft, Scenario<M>), Problem> {
        let mut steps = self.faults(&mut Stream::new(seed, "explore faults"));
        if self.has_actions {
            let luck = &mut Stream::new(seed, "explore actions");
            steps.extend(self.actions(luck));
        }
        steps.sort_by_key(|step| children(step).first().and_then(|cue| time_of(cue)));
        self.load(seed, &steps).or_else(|_| {
            // Not every fault fits every network, as when there is no link for it to pick.
            steps.retain(|step| self.load(seed, std::slice::from_ref(step)).is_ok());
            self.load(seed, &steps)
        })
    }

    /// The scenario with `steps` added. The network heals once the last fault would be over, and
    /// the run goes on for longer than the lockstep may take to recover.
    fn load(&self, seed: u64, steps: &[Value]) -> Result<(Draft, Scenario<M>), Problem> {
        let settings = &self.scenario.settings;
        let healed = settings.duration + self.targets.longest;
        let mending = [at(healed, call("Heal", [])), at(healed, call("Release", []))];
        let mut draft = self.draft.clone();
        put_script(&mut draft.tree, [script(&self.draft.tree), steps, &mending].concat());
        put(&mut draft.tree, "seed", Kind::Int(seed.into()).into());
        put(
            &mut draft.tree,
            "duration",
            text(healed + settings.lockstep.timeout * 6 + Time::from_secs(3)),
        );
        Scenario::load(&draft, self.files).map(|scenario| (draft, scenario))
    }

    fn moment(&self, luck: &mut Stream) -> Time {
        let share = if luck.chance(0.05) { 0.0 } else { luck.unit() };
        Time::from_millis((self.scenario.settings.duration.as_millis_f64() * share) as i64)
    }

    fn faults(&self, luck: &mut Stream) -> Vec<Value> {
        // Each seed has only some kinds, so that one kind is often piled up with no other in the way.
        let kinds: Vec<FaultKind> =
            self.kinds.iter().copied().filter(|_| luck.chance(0.4)).collect();
        let kinds = if kinds.is_empty() { &self.kinds } else { &kinds };
        let parse =
            |ron: &str| Value::parse(ron, Span::NOWHERE).expect("a fault is written as RON");
        let mut steps = Vec::new();
        for _ in 0..=luck.below(MAX_FAULTS) {
            let Some(&kind) = luck.pick(kinds) else { break };
            let (fault, mend) = self.targets.draw(kind, luck);
            let lasts = text(some_time(luck, self.targets.longest));
            let mend = mend.map(|mend| call("After", [lasts, parse(&mend)]));
            let actions = Kind::List([parse(&fault)].into_iter().chain(mend).collect()).into();
            steps.push(match luck.pick(&self.cues).filter(|_| luck.chance(0.3)) {
                Some(event) => {
                    let wait = text(Time::from_millis(luck.below(160).saturating_sub(40).into()));
                    call(
                        "On",
                        [
                            Kind::Tuple(event.clone().into(), Vec::new()).into(),
                            call("After", [wait, actions]),
                        ],
                    )
                }
                None => at(self.moment(luck), actions),
            });
        }
        flattened(&steps)
    }

    /// The model's random actions, and the script's own at other times. They come in bursts, so
    /// that they meet in one tick, and go on while the last faults are mended.
    fn actions(&self, luck: &mut Stream) -> Vec<Value> {
        let mut time = self.moment(luck);
        let step = |_| {
            time = match luck.below(4) {
                0 => time,
                1 => time + some_time(luck, Time::from_millis(300)),
                2 => self.moment(luck) + some_time(luck, self.targets.longest),
                _ => self.moment(luck),
            };
            let scripted = luck.pick(&self.acts).cloned();
            let act = if luck.chance(0.3) && scripted.is_some() {
                scripted
            } else {
                self.random_act(luck).or(scripted)
            };
            Some(at(time, act?))
        };
        (0..MAX_ACTIONS).filter_map(step).collect()
    }

    fn random_act(&self, luck: &mut Stream) -> Option<Value> {
        let (model, lobby) = (&self.scenario.model, self.scenario.settings.lobby());
        let players: Vec<PeerId> = lobby.players.into_iter().collect();
        (0..4).find_map(|_| {
            let player = *luck.pick(&players)?;
            let action = model
                .random_action(player, luck)
                .filter(|action| model.action(player, action).is_ok())?;
            Some(call("Act", [text(lobby.roster.name(player)), action]))
        })
    }
}
