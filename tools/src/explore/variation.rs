//! The scenario that one seed makes of the user's: faults and actions, and then a calm.

use std::collections::BTreeSet;

use waylay::kernel::{PeerId, Stream, Time};
use waylay::log::{DECLARED_LATER, LoggedEvent, SCRIPT_EVENT};
use waylay::scenario::Draft;
use waylay::value::{Kind, Problem, Span, Value};

use super::expectations::{LeftOut, Numbered, Timing, cannot_hold, choose};
use super::faults::{RECOVERY, Targets, some_time};
use super::outages::Outages;
use super::tree::{
    at, call, children, flattened, mentions, put, put_expectations, put_off, put_script, script,
    text, time_of_step, values,
};
use super::undone::{Events, finding_in};
use super::{FaultKind, Finding};
use crate::failure::Failure;
use crate::model::Loaded;
use crate::simulator::Simulator;

/// The most faults, and the most actions, that one seed adds.
const MAX_FAULTS: u32 = 12;
const MAX_ACTIONS: u32 = 40;

/// What the seeds add to a scenario, and what it is then held to.
pub struct Additions {
    pub kinds: Vec<FaultKind>,
    pub has_actions: bool,
    /// The numbers of the expectations to hold, from 1. If it is empty, they are picked by kind.
    pub expect: Option<Vec<usize>>,
}

/// Makes a scenario for each seed.
pub struct Variations<'a> {
    /// The user's, with only those of its expectations that are to survive faults.
    draft: Draft,
    scenario: Loaded,
    sim: &'a Simulator<'a>,
    targets: Targets,
    /// The seeds take these in turn.
    plays: Vec<Play>,
    has_actions: bool,
    /// The names of the events that a fault may be cued on.
    cues: Vec<String>,
    /// The `Act`s of the user's script.
    acts: Vec<Value>,
    /// How the scenario fails with nothing added, if it does.
    pub as_written: Option<(Draft, Finding)>,
    pub left_out: Vec<LeftOut>,
    pub has_lockstep: bool,
}

/// One way to play the scenario among faults.
#[derive(Clone)]
struct Play {
    timing: Timing,
    kinds: Vec<FaultKind>,
    expect: Vec<Value>,
}

/// Steps that go together, such as a fault and its repair.
type Group = Vec<Value>;

impl<'a> Variations<'a> {
    pub fn new(
        mut draft: Draft,
        Additions { kinds, has_actions, expect }: Additions,
        sim: &'a Simulator<'a>,
    ) -> Result<Variations<'a>, Problem> {
        let written = draft.tree.take_field("expect").unwrap_or_default();
        let (held, left_out) = match &expect {
            Some(numbers) => choose(written.items().unwrap_or_default(), numbers)?,
            None => Default::default(),
        };
        put_expectations(&mut draft.tree, held.iter().map(|(_, it)| it.clone()).collect());
        let scenario = sim.load(&draft)?;
        let (seed, mut seen) = (scenario.settings().seed, BTreeSet::new());
        let mut events = Events(|event: &LoggedEvent| seen.extend([event.name().to_owned()]));
        let result = sim.run(&draft, seed, &mut events)?;
        sim.notes.add_setting(&scenario.settings().name, &scenario.header(seed));
        sim.notes.add_run(&scenario.settings().name, &result);
        seen.remove(SCRIPT_EVENT);

        let acts = flattened(script(&draft.tree));
        let acts = acts.iter().flat_map(values).filter(|(_, value)| value.name() == "Act");
        let mut variations = Variations {
            as_written: result
                .failure
                .map(|failure| (draft.clone(), Finding { seed, failure, count: 1 })),
            targets: Targets::of(&draft.tree, scenario.settings()),
            acts: acts.map(|(_, act)| act.clone()).collect(),
            has_lockstep: scenario.metrics().contains_key("lockstep.ticks"),
            draft,
            scenario,
            sim,
            plays: vec![Play { timing: Timing::Amid, kinds, expect: Vec::new() }],
            has_actions,
            cues: Vec::new(),
            left_out,
        };
        match expect {
            Some(numbers) => variations.hold(&held, !numbers.is_empty())?,
            None => variations.find_cues(seen)?,
        }
        Ok(variations)
    }

    /// Takes the events that faults may follow. None does where expectations are held, since it
    /// might then come too late to heal.
    fn find_cues(&mut self, seen: BTreeSet<String>) -> Result<(), Problem> {
        let play = &self.plays[0];
        if play.kinds.is_empty() && self.actions(&mut Stream::new(0, "any")).is_empty() {
            return Err(Problem::new("with no faults there is nothing to add: it has no actions")
                .hint("put an `Act` in the script, or give the model a `random_action`"));
        }
        // A model with netcode of its own has none of the lockstep's events.
        let is_open = self.scenario.header(0).headlines.iter().any(|it| it == DECLARED_LATER);
        let is_known = |name: &&str| {
            !is_open
                && self.load(0, play, &[vec![call("On", [text(name), call("Heal", [])])]]).is_ok()
        };
        self.cues = RECOVERY.into_iter().filter(is_known).map(str::to_owned).chain(seen).collect();
        Ok(())
    }

    /// Has each expectation held in every way of playing the scenario that meets it with no faults.
    fn hold(&mut self, held: &[Numbered], are_named: bool) -> Result<(), Problem> {
        let (kinds, seed) = (self.plays.remove(0).kinds, self.scenario.settings().seed);
        let can_wait = !Timing::AfterBrief.compatible_faults(&kinds, &self.draft.tree).is_empty();
        for timing in [Timing::Amid, Timing::After, Timing::AfterBrief] {
            let expect = held.iter().map(|(_, expectation)| expectation.clone());
            let expect = expect
                .filter(|it| timing.holds(it) || are_named && timing == Timing::Amid && !can_wait)
                .collect();
            let kinds = timing.compatible_faults(&kinds, &self.draft.tree);
            let mut play = Play { timing, kinds, expect };
            if play.kinds.is_empty() || play.expect.is_empty() && timing == Timing::AfterBrief {
                continue;
            }
            let outcome = self.sim.run(&self.vary(seed, &play, &[]), seed, &mut ())?.outcome;
            // A scenario that fails as it is written is reported for that.
            if let Some(outcome) = outcome.filter(|_| self.as_written.is_none()) {
                let mut verdicts = outcome.verdicts.iter();
                play.expect.retain(|_| verdicts.next().is_some_and(|verdict| verdict.held));
            }
            self.plays.push(play);
        }
        if self.plays.is_empty() {
            return Err(Problem::new("each of these faults would undo what the script does")
                .hint("give --faults other kinds, or leave out --expect"));
        }

        self.plays.retain(|play| !play.expect.is_empty());
        let kept = self.expectations();
        let lost = held.iter().filter(|(_, expectation)| !kept.contains(&expectation.to_string()));
        let lost = Vec::from_iter(lost.map(|(number, expectation)| LeftOut {
            number: *number,
            expectation: expectation.to_string(),
            reason: match can_wait || are_named || Timing::Amid.holds(expectation) {
 true => "it fails in the longer run even with no faults",
 false => "faults change the order of events, and this script cannot wait until they are over",
 },
        }));
        if let Some(first) = lost.first().filter(|_| are_named || kept.is_empty()) {
            return Err(cannot_hold(first));
        }
        self.left_out.extend(lost);
        self.left_out.sort_by_key(|left_out| left_out.number);
        Ok(())
    }

    /// The expectations that are held.
    pub fn expectations(&self) -> Vec<String> {
        let is_held = |one: &&Value| self.plays.iter().any(|play| play.expect.contains(one));
        let written = self.draft.tree.field("expect").map(children).unwrap_or_default();
        written.into_iter().filter(is_held).map(Value::to_string).collect()
    }

    /// The scenario for `seed`.
    pub fn of(&self, seed: u64) -> Result<(Draft, Loaded), Problem> {
        let (play, groups) = self.drawn(seed);
        self.load(seed, play, &groups)
            .or_else(|_| self.load(seed, play, &self.that_fit(seed, play, groups)))
    }

    /// The scenario for `seed` with the fewest faults that miss the expectation `cause`, and with no
    /// other expectation. It is `None` if the cause is not an expectation.
    ///
    /// Nothing else is shrunk. With no repair, or less time to recover, a sound game would miss it too.
    pub fn with_fewest_faults(&self, Finding { seed, failure, .. }: &Finding) -> Option<Draft> {
        let (play, groups) = self.drawn(*seed);
        let mut groups = self.that_fit(*seed, play, groups);
        let mut play = play.clone();
        play.expect.retain(|expectation| {
            Failure::new(&expectation.to_string(), "").cause == failure.cause
        });
        if play.expect.is_empty() {
            return None;
        }
        let fails = |groups: &[Group]| {
            let result = self.sim.run(&self.vary(*seed, &play, groups), *seed, &mut ());
            result.ok().and_then(|it| finding_in(&it)).is_some_and(|it| it.cause == failure.cause)
        };
        let without = |groups: &[Group], at: usize| [&groups[..at], &groups[at + 1..]].concat();
        while let Some(fewer) =
            (0..groups.len()).map(|at| without(&groups, at)).find(|it| fails(it))
        {
            groups = fewer;
        }
        Some(self.vary(*seed, &play, &groups))
    }

    /// How `seed` plays the scenario, and what it adds.
    fn drawn(&self, seed: u64) -> (&Play, Vec<Group>) {
        let play = &self.plays[(seed % self.plays.len() as u64) as usize];
        let mut groups = self.faults(play, &mut Stream::new(seed, "explore faults"));
        if self.has_actions {
            let actions = self.actions(&mut Stream::new(seed, "explore actions"));
            groups.extend(actions.into_iter().map(|action| vec![action]));
        }
        (play, groups)
    }

    /// Not every fault fits every scenario, or goes with every other. There may be no link for it to
    /// pick, its peer may not have joined, or it may overrule another.
    fn that_fit(&self, seed: u64, play: &Play, groups: Vec<Group>) -> Vec<Group> {
        let mut fitting = Vec::new();
        for group in groups {
            fitting.push(group);
            if self.load(seed, play, &fitting).is_err() {
                fitting.pop();
            }
        }
        fitting
    }

    fn load(&self, seed: u64, play: &Play, groups: &[Group]) -> Result<(Draft, Loaded), Problem> {
        let draft = self.vary(seed, play, groups);
        self.sim.load(&draft).map(|scenario| (draft, scenario))
    }

    /// The scenario with `groups` added. The network heals once the last fault would be over, and
    /// the run goes on for longer than the lockstep may take to recover.
    fn vary(&self, seed: u64, play: &Play, groups: &[Group]) -> Draft {
        let settings = self.scenario.settings();
        let healed = settings.duration + self.targets.longest;
        let calm = super::faults::timeout_of(settings) * 6 + Time::from_secs(3);
        let (mut own, mut end) = (script(&self.draft.tree).to_vec(), healed + calm);
        if play.timing != Timing::Amid {
            own = own.iter().map(|step| put_off(step, end)).collect();
            end += settings.duration;
        }
        let mut added = groups.concat();
        added.sort_by_key(time_of_step);
        let mut steps = [own, added].concat();
        // Expectations may count on a cut that the script leaves, and each added fault has its repair.
        if play.expect.is_empty() {
            let repairs =
                [("Heal", &["Cut", "Partition", "Disconnect"][..]), ("Release", &["Hold"])];
            for (repair, faults) in repairs {
                if steps.iter().flat_map(values).any(|(_, it)| faults.contains(&it.name())) {
                    steps.push(at(healed, call(repair, [])));
                }
            }
        }
        let mut draft = self.draft.clone();
        put_script(&mut draft.tree, steps);
        put_expectations(&mut draft.tree, play.expect.clone());
        put(&mut draft.tree, "seed", Kind::Int(seed.into()).into());
        put(&mut draft.tree, "duration", text(end));
        draft
    }

    /// Whether the lockstep has no quorum without the peer that `stop` names: a relay, or the first
    /// of two players.
    fn ends_the_match(&self, stop: &Value) -> bool {
        let lobby = self.scenario.settings().lobby();
        let first = lobby.players.into_iter().next().filter(|_| lobby.players.len() <= 2);
        let vital = lobby.relay.or(first).filter(|_| self.has_lockstep);
        vital.is_some_and(|peer| mentions(stop, lobby.roster.name(peer)))
    }

    fn moment(&self, luck: &mut Stream) -> Time {
        let share = if luck.chance(0.05) { 0.0 } else { luck.unit() };
        Time::from_millis((self.scenario.settings().duration.as_millis_f64() * share) as i64)
    }

    fn faults(&self, play: &Play, luck: &mut Stream) -> Vec<Group> {
        // Each seed has only some kinds, so that one kind is often piled up with no other in the way.
        let kinds: Vec<FaultKind> =
            play.kinds.iter().copied().filter(|_| luck.chance(0.4)).collect();
        let kinds = if kinds.is_empty() { &play.kinds } else { &kinds };
        let parse =
            |ron: &str| Value::parse(ron, Span::NOWHERE).expect("a fault is written as RON");
        let (mut groups, mut has_stopped_one) = (Vec::new(), false);
        // A peer that times out loses the commands that it has given, in a sound game too.
        let is_brief = play.timing != Timing::After && !play.expect.is_empty();
        let among = if play.timing == Timing::Amid { script(&self.draft.tree) } else { &[] };
        let mut outages = Outages::new(among, self.scenario.settings());
        let longest = if is_brief { outages.longest } else { self.targets.longest };
        for _ in 0..=luck.below(MAX_FAULTS) {
            let Some(&kind) = luck.pick(kinds) else { break };
            let (fault, repair) = self.targets.draw(kind, longest, luck);
            // For the script to play as it is written, every peer must be back, and the others must
            // have kept the game going.
            let is_a_stop = matches!(kind, FaultKind::Crash | FaultKind::Leave);
            if is_a_stop
                && !play.expect.is_empty()
                && (repair.is_none() || has_stopped_one || self.ends_the_match(&parse(&fault)))
            {
                continue;
            }
            has_stopped_one |= is_a_stop;
            let lasts = text(some_time(luck, longest));
            let repair = repair.map(|repair| call("After", [lasts, parse(&repair)]));
            let actions = Kind::List([parse(&fault)].into_iter().chain(repair).collect()).into();
            let step = match luck.pick(&self.cues).filter(|_| luck.chance(0.3)) {
                Some(event) => {
                    let wait = text(Time::from_millis(luck.below(160).saturating_sub(40).into()));
                    let event = Kind::Tuple(event.clone().into(), Vec::new()).into();
                    call("On", [event, call("After", [wait, actions])])
                }
                None => at(self.moment(luck), actions),
            };
            let group = flattened(&[step]);
            if !is_brief || outages.admit(&group) {
                groups.push(group);
            }
        }
        groups
    }

    /// The model's random actions, and the script's own at other times. They come in bursts, so
    /// that they meet in one tick, and go on while the last faults are repaired.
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
        let lobby = self.scenario.settings().lobby();
        let players: Vec<PeerId> = lobby.players.into_iter().collect();
        (0..4).find_map(|_| {
            let player = *luck.pick(&players)?;
            let action = self.scenario.random_action(player, luck)?;
            Some(call("Act", [text(lobby.roster.name(player)), action]))
        })
    }
}
