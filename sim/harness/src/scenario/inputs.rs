//! A file of recorded inputs: `[(12, "ana", Jump), ("1.5s", "ben", Fire)]`.

use std::path::Path;

use waylay_core::kernel::{PeerId, Tick};
use waylay_core::value::{Kind, Loader, Problem, Sources, Span, Spanned, Value};

use super::{Action, Cue, Settings, Step};

/// Reads the file called `name` as steps of the script. Each input is given at a time, or when a
/// tick is due, and takes effect after the input delay like any other.
pub(super) fn load<A>(
    name: &Spanned<String>,
    settings: &Settings,
    loader: &mut Loader<'_>,
    act: &dyn Fn(PeerId, &Value) -> Result<A, Problem>,
) -> Result<Vec<Step<A>>, Problem> {
    let file = loader.read(name)?;
    let mut sources = Sources::default();
    let span = sources.add(&file.path, &file.text, Path::new(""));
    let step = |input: &Value| {
        let [when, player, action] = input.arguments(r#"(12, "ana", Jump)"#)?;
        let time = if when.as_str().is_some() {
            when.read()?
        } else {
            when.read::<Tick>()?.time(settings.lobby().tick_rate)
        };
        let peer = settings.roster().find(&player.read::<Spanned<String>>()?)?;
        let mut written =
            Value::from(Kind::Tuple("Act".into(), vec![player.clone(), action.clone()]));
        // Its places are in this file, which is not one of the scenario's own sources.
        written.walk_mut(&mut |value| value.span = Span::NOWHERE);
        let action =
            Action::Act(peer, act(peer, action).map_err(|problem| problem.or_at(input.span))?);
        Ok(Step::new(Cue::At(time), Default::default(), action, written))
    };
    let steps = Value::parse(&file.text, span)
        .and_then(|inputs| inputs.items()?.iter().map(step).collect());
    steps.map_err(|problem| problem.locate(&sources))
}
