//! The script: what is done, and when.

use waylay_core::checks::Vocabulary;
use waylay_core::kernel::{PeerId, PeerSet, Roster, Time};
use waylay_core::value::{Kind, Loader, Problem, Spanned, Value};

use super::{Sections, Settings, inputs};
use crate::expect::{Pattern, PatternIndex};
use crate::net::{LinkFault, LinkSet, PeerFault};

/// The most actions in one script.
const MAX_STEPS: usize = 1_000_000;

/// A scenario's script, flattened to one action a step. `A` is what the model's players can do.
#[derive(Clone, Debug)]
pub struct Script<A> {
    /// In the order written.
    pub steps: Vec<Step<A>>,
    /// The steps that events set off.
    pub(crate) triggers: PatternIndex,
}

/// One action, and its cue.
#[derive(Clone, Debug)]
pub struct Step<A> {
    /// What sets it off.
    pub cue: Cue,
    /// How long after that it is done.
    pub delay: Time,
    /// What is done.
    pub action: Action<A>,
    /// The action as written.
    pub written: Value,
}

/// What sets a step off.
#[derive(Clone, Debug)]
pub enum Cue {
    /// This time.
    At(Time),
    /// Each multiple of this time, after the start.
    Every(Time),
    /// The first event that matches.
    On(Pattern),
}

/// Something that a script does.
#[derive(Clone, Debug)]
pub enum Action<A> {
    /// A player acts.
    Act(PeerId, A),
    /// A peer starts afresh. One that is still running is only reconnected.
    Start(PeerId),
    /// Something happens to a peer's machine.
    Peer(PeerId, PeerFault),
    /// Something happens to some links.
    Links(LinkSet, LinkFault),
}

impl<A> Step<A> {
    /// Whether it sets the scene at time zero, and so comes before the peers start.
    pub(crate) fn sets_scene(&self) -> bool {
        use PeerFault::{Drift, Jump, Offset, Slow};
        matches!(self.cue, Cue::At(Time::ZERO))
            && self.delay == Time::ZERO
            && matches!(
                self.action,
                Action::Links(..) | Action::Peer(_, Offset(_) | Jump(_) | Drift(_) | Slow(_))
            )
    }
}

impl<A> Action<A> {
    /// The peer whose player does this, and who must therefore have seen its cue.
    pub fn actor(&self) -> Option<PeerId> {
        match *self {
            Action::Act(peer, _) | Action::Peer(peer, PeerFault::Leave) => Some(peer),
            _ => None,
        }
    }
}

/// One action as written: the step that it is in, that step's cue, its delay, and itself.
struct Line<'a> {
    step: &'a Value,
    cue: &'a Value,
    delay: Time,
    action: &'a Value,
}

fn lines(steps: &[Value]) -> Result<Vec<Line<'_>>, Problem> {
    fn add<'a>(line: Line<'a>, lines: &mut Vec<Line<'a>>) -> Result<(), Problem> {
        match &line.action.kind {
            Kind::List(actions) => {
                actions.iter().try_for_each(|action| add(Line { action, ..line }, lines))
            }
            _ if line.action.name() == "After" => {
                let [delay, action] = line.action.arguments(r#"After("1s", Heal)"#)?;
                add(Line { delay: line.delay + delay.read()?, action, ..line }, lines)
            }
            _ if lines.len() == MAX_STEPS => Err(Problem::at(
                line.step.span,
                format!("a script has at most {MAX_STEPS} actions"),
            )),
            _ => {
                lines.push(line);
                Ok(())
            }
        }
    }

    let mut lines = Vec::new();
    for step in steps {
        let [cue, action] = match step.name() {
            "At" | "Every" => {
                step.arguments(&format!("{}(\"1s\", Crash(\"ana\"))", step.name()))?
            }
            "On" => step.arguments("On(PeerLeft, Heal)")?,
            _ => {
                return Err(Problem::unknown(
                    "kind of step",
                    &step.spanned_name(),
                    ["At", "Every", "On"],
                ));
            }
        };
        add(Line { step, cue, delay: Time::ZERO, action }, &mut lines)?;
    }
    Ok(lines)
}

fn named_peer(name: &Value, roster: &Roster) -> Result<PeerId, Problem> {
    roster.find(&name.read::<Spanned<String>>()?)
}

fn starting_peer(action: &Value, roster: &Roster) -> Result<PeerId, Problem> {
    let [peer] = action.arguments(&format!("{}(\"ana\")", action.name()))?;
    named_peer(peer, roster)
}

impl<A> Script<A> {
    /// The peers that a `Join` starts, and that are therefore not there at first.
    pub(super) fn late_joiners(steps: &[Value], roster: &Roster) -> Result<PeerSet, Problem> {
        let joins = lines(steps)?.into_iter().filter(|line| line.action.name() == "Join");
        joins.map(|line| starting_peer(line.action, roster)).collect()
    }

    /// The patterns that set steps off.
    pub(crate) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.steps.iter().filter_map(|step| match &step.cue {
            Cue::On(pattern) => Some(pattern),
            _ => None,
        })
    }

    /// Reads the steps and the recorded inputs. `act` reads what a player does.
    pub fn load(
        sections: &Sections<'_>,
        settings: &Settings,
        vocabulary: &Vocabulary,
        loader: &mut Loader<'_>,
        act: &dyn Fn(PeerId, &Value) -> Result<A, Problem>,
    ) -> Result<Script<A>, Problem> {
        let roster = settings.roster();
        let lines = lines(sections.script)?;
        let actions: Vec<&Value> = lines.iter().map(|line| line.action).collect();
        let step = |&Line { step, cue, delay, action }: &Line<'_>| {
            let cue = match step.name() {
                "At" => Cue::At(cue.read()?),
                "Every" if cue.read::<Time>()? == Time::ZERO => {
                    return Err(Problem::at(cue.span, "a step cannot repeat in no time"));
                }
                "Every" => Cue::Every(cue.read()?),
                _ => Cue::On(
                    Pattern::load(cue, vocabulary, roster, &actions)
                        .or_else(|problem| Pattern::refused(cue, problem, loader))?,
                ),
            };
            let written = action.clone();
            let action = match action.name() {
                "Act" => {
                    let [peer, what] = action.arguments("Act(\"ana\", ...)")?;
                    let peer = named_peer(peer, roster)?;
                    Action::Act(
                        peer,
                        act(peer, what).map_err(|problem| problem.or_at(action.span))?,
                    )
                }
                "Join" | "Rejoin" => Action::Start(starting_peer(action, roster)?),
                verb if PeerFault::VERBS.contains(&verb) => PeerFault::load(action, roster)
                    .map(|(peer, fault)| Action::Peer(peer, fault))?,
                verb if LinkFault::VERBS.contains(&verb) => {
                    LinkFault::load(action, &settings.network, roster, loader)
                        .map(|(links, fault)| Action::Links(links, fault))?
                }
                _ => {
                    let known = ["Act", "After", "Join", "Rejoin"]
                        .iter()
                        .chain(PeerFault::VERBS)
                        .chain(LinkFault::VERBS);
                    return Err(Problem::unknown("action", &action.spanned_name(), known));
                }
            };
            Ok(Step { cue, delay, action, written })
        };
        let mut steps: Vec<Step<A>> = lines.iter().map(step).collect::<Result<_, _>>()?;
        if let Some(name) = &sections.inputs {
            steps.extend(inputs::load(name, settings, loader, act)?);
        }
        let mut triggers = PatternIndex::default();
        for (index, step) in steps.iter().enumerate() {
            if let Cue::On(pattern) = &step.cue {
                triggers.add(pattern, index);
            }
        }
        Ok(Script { steps, triggers })
    }
}
