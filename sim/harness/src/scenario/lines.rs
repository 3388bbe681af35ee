//! A script as it is written, flattened to one action a line.

use waylay_core::kernel::{PeerId, PeerSet, Roster, Time};
use waylay_core::value::{Kind, Loader, Problem, Spanned, Value};

/// The most actions in one script.
const MAX_STEPS: usize = 1_000_000;

/// One action as written: the step that it is in, that step's cue, its delay, and itself.
pub(super) struct Line<'a> {
    pub step: &'a Value,
    pub cue: &'a Value,
    pub delay: Time,
    pub action: &'a Value,
}

pub(super) fn lines<'a>(steps: &'a [Value], loader: &Loader<'_>) -> Result<Vec<Line<'a>>, Problem> {
    fn add<'a>(
        line: Line<'a>,
        lines: &mut Vec<Line<'a>>,
        loader: &Loader<'_>,
    ) -> Result<(), Problem> {
        match &line.action.kind {
            Kind::List(actions)
                if actions.is_empty() && !line.step.is_amended(loader.sources()) =>
            {
                let problem =
                    Problem::at(line.action.span, "an empty list of actions has no effect");
                loader.refuse(problem.hint("give it one, or take the step out"))
            }
            Kind::List(actions) => {
                actions.iter().try_for_each(|action| add(Line { action, ..line }, lines, loader))
            }
            _ if line.action.name() == "After" => {
                let [delay, action] = line.action.arguments(r#"After("1s", Heal)"#)?;
                add(Line { delay: line.delay + delay.read()?, action, ..line }, lines, loader)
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
        add(Line { step, cue, delay: Time::ZERO, action }, &mut lines, loader)?;
    }
    Ok(lines)
}

pub(super) fn named_peer(name: &Value, roster: &Roster) -> Result<PeerId, Problem> {
    roster.find(&name.read::<Spanned<String>>()?)
}

pub(super) fn starting_peer(action: &Value, roster: &Roster) -> Result<PeerId, Problem> {
    let [peer] = action.arguments(&format!("{}(\"ana\")", action.name()))?;
    named_peer(peer, roster)
}

/// The peers that a `Join` starts, and that are therefore not there at first.
pub(super) fn late_joiners(
    steps: &[Value],
    roster: &Roster,
    loader: &Loader<'_>,
) -> Result<PeerSet, Problem> {
    let joins = lines(steps, loader)?.into_iter().filter(|line| line.action.name() == "Join");
    joins.map(|line| starting_peer(line.action, roster)).collect()
}
