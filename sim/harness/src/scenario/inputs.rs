//! A file of recorded inputs: a list such as `[(12, "ana", Jump), ("1.5s", "ben", Fire)]`, exact
//! inputs as `Exact(...)`, or a log, which is turned into those.

use std::path::Path;
use std::sync::OnceLock;

use waylay_core::kernel::{PeerId, Tick};
use waylay_core::value::{DataFile, Kind, Loader, Problem, Sources, Span, Spanned, Value};

use super::{Action, Cue, Settings, Step};
use crate::log::{Reader, exact_inputs, is_log};

/// The file, parsed.
#[derive(Debug)]
pub struct InputsFile {
    /// Where the scenario names it.
    pub(super) named: Span,
    written: Value,
    sources: Sources,
    /// Set once a lockstep has taken it as exact inputs: their last tick, if they have an end.
    last_tick: OnceLock<Option<Tick>>,
}

impl InputsFile {
    pub(super) fn load(
        name: &Spanned<String>,
        loader: &mut Loader<'_>,
    ) -> Result<InputsFile, Problem> {
        let file = loader.convert(name, &"inputs", |path, bytes| {
            if !is_log(&bytes) {
                return Ok(DataFile::decode(path, bytes));
            }
            let text = Reader::new(&*bytes).map_err(Into::into).and_then(exact_inputs);
            let text =
                text.map_err(|why| Problem::new(format!("{path} cannot be run again: {why}")))?;
            Ok(DataFile::new(path, text))
        })?;
        let mut sources = Sources::default();
        let span = sources.add(&file.path, &file.text, Path::new(""));
        let written = Value::parse(&file.text, span).map_err(|problem| problem.locate(&sources))?;
        Ok(InputsFile { named: name.span, written, sources, last_tick: OnceLock::new() })
    }

    pub(super) fn is_exact(&self) -> bool {
        self.written.name() == "Exact"
    }

    /// What `read` makes of exact inputs. It also says on which tick they end.
    pub(crate) fn read<T>(
        &self,
        read: impl FnOnce(&Value) -> Result<(Option<Tick>, T), Problem>,
    ) -> Result<T, Problem> {
        let (last_tick, made) =
            read(&self.written).map_err(|problem| problem.locate(&self.sources))?;
        self.last_tick.get_or_init(|| last_tick);
        Ok(made)
    }

    pub(super) fn was_read(&self) -> bool {
        self.last_tick.get().is_some()
    }

    pub(crate) fn last_tick(&self) -> Option<Tick> {
        *self.last_tick.get()?
    }

    /// A list, as steps of the script. Each input is given at a time, or when a tick is due, and
    /// takes effect after the input delay like any other.
    pub(super) fn steps<A>(
        &self,
        settings: &Settings,
        act: &dyn Fn(PeerId, &Value) -> Result<A, Problem>,
    ) -> Result<Vec<Step<A>>, Problem> {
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
        let steps = self.written.items().and_then(|inputs| inputs.iter().map(step).collect());
        steps.map_err(|problem| problem.locate(&self.sources))
    }
}
