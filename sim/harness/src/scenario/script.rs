//! Loading a script.

use waylay_core::checks::Vocabulary;
use waylay_core::kernel::{PeerId, Time};
use waylay_core::value::{Loader, Problem, Value};
use waylay_netcode::lockstep::MAX_INPUT_DELAY;

use super::lines::{Line, lines, named_peer, starting_peer};
use super::same_instant::mark_undone_at_once;
use super::{Action, Cue, Sections, Settings, Step};
use crate::expect::{Pattern, PatternIndex};
use crate::net::{LinkFault, PeerFault};

/// A scenario's script, flattened to one action a step. `A` is what the model's players can do.
#[derive(Clone, Debug)]
pub struct Script<A> {
    /// In the order written.
    pub steps: Vec<Step<A>>,
    /// The steps that events set off.
    pub(crate) triggers: PatternIndex,
}

impl<A> Script<A> {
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
        let lines = lines(sections.script, loader)?;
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
                "Act" if settings.exact_inputs.is_some() => {
                    let why = "`Act` has no effect: the players do only what the exact inputs say";
                    return Err(Problem::at(action.span, why).hint("take the step out"));
                }
                "InputDelay" => input_delay(action, settings, vocabulary)?,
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
                    let known = ["Act", "After", "InputDelay", "Join", "Rejoin"]
                        .iter()
                        .chain(PeerFault::VERBS)
                        .chain(LinkFault::VERBS);
                    return Err(Problem::unknown("action", &action.spanned_name(), known));
                }
            };
            Ok(Step::new(cue, delay, action, written))
        };
        let mut steps: Vec<Step<A>> = lines.iter().map(step).collect::<Result<_, _>>()?;
        if let Some(file) = &sections.inputs {
            steps.extend(file.steps(settings, act)?);
        }
        mark_undone_at_once(&mut steps);
        let mut triggers = PatternIndex::default();
        for (index, step) in steps.iter().enumerate() {
            if let Cue::On(pattern) = &step.cue {
                triggers.add(pattern, index);
            }
        }
        Ok(Script { steps, triggers })
    }
}

fn input_delay<A>(
    action: &Value,
    settings: &Settings,
    vocabulary: &Vocabulary,
) -> Result<Action<A>, Problem> {
    let [player, written] = action.arguments(r#"InputDelay("ana", 6)"#)?;
    let (peer, ticks) = (named_peer(player, settings.roster())?, written.read()?);
    settings.lobby().require_player(peer).map_err(|problem| problem.or_at(player.span))?;
    if vocabulary.metrics.get("lockstep.ticks").is_none() {
        Err(Problem::at(
            action.span,
            "`InputDelay` has no effect: this model does not run Waylay's lockstep",
        ))
    } else if ticks > MAX_INPUT_DELAY {
        Err(Problem::at(written.span, format!("an input delay is at most {MAX_INPUT_DELAY} ticks")))
    } else {
        Ok(Action::InputDelay(peer, ticks))
    }
}
