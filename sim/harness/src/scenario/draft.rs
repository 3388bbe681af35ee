//! A scenario as a tree, before it is judged: its file, those that it extends, and overrides.

use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use waylay_core::kernel::Time;
use waylay_core::value::{
    DataFile, Field, Files, Kind, Override, Problem, Sources, Spanned, Value,
};

use super::of_log::scenario_text;
use super::overruled::{drop_before_latencies, drop_before_presets};
use crate::log::is_log;

/// The largest scenario file: 16 MiB.
pub const MAX_SCENARIO_BYTES: usize = 16 << 20;

/// The longest chain of scenarios that extend each other.
const MAX_ANCESTORS: usize = 16;

/// A scenario that can still be edited. Every problem that it returns is located.
///
/// The page of `waylay::scenario` has an example.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The scenario, with what it extends worked in.
    pub tree: Value,
    /// The texts that it came from.
    pub sources: Sources,
}

impl Draft {
    /// Reads the scenario at `path`. Without a `name`, it is named after its file.
    ///
    /// A log gives the scenario that runs its match again, on exact inputs.
    pub fn read(files: &dyn Files, path: &Path) -> Result<Draft, Problem> {
        let mut sources = Sources::default();
        let mut tree = read_tree(files, path, &mut sources, &mut Vec::new())
            .map_err(|problem| problem.locate(&sources))?;
        if let (None, Kind::Record(_, fields)) = (tree.field("name").cloned(), &mut tree.kind) {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            fields.insert(0, Field::new("name", Kind::Text(name.into_owned()).into()));
        }
        drop_before_presets(&mut tree, &sources);
        Ok(Draft { tree, sources })
    }

    /// Parses a scenario that extends no other.
    pub fn parse(text: &str) -> Result<Draft, Problem> {
        let mut sources = Sources::default();
        let tree = parse_tree(&DataFile::new("scenario", text), &mut sources)
            .map_err(|problem| problem.locate(&sources))?;
        Ok(Draft { tree, sources })
    }

    /// Applies `PATH=VALUE`, as `--set` does.
    pub fn set(&mut self, setting: &str) -> Result<(), Problem> {
        self.set_from("--set", setting)
    }

    /// Applies `PATH=VALUE`. A problem with it is said to be in `origin`.
    pub fn set_from(&mut self, origin: &str, setting: &str) -> Result<(), Problem> {
        let change = Override::parse(setting, origin, &mut self.sources);
        change
            .and_then(|change| self.apply(&change))
            .map_err(|problem| problem.locate(&self.sources))
    }

    fn apply(&mut self, change: &Override) -> Result<(), Problem> {
        change.apply(&mut self.tree)?;
        drop_before_presets(&mut self.tree, &self.sources);
        Ok(())
    }

    /// The tree, less each recording that a later `latency` replaces. Only `files` can tell which
    /// recordings give delays.
    pub fn tree_in_force(&self, files: &dyn Files) -> Value {
        let mut tree = self.tree.clone();
        drop_before_latencies(&mut tree, &self.sources, files);
        tree
    }

    /// A scenario of these peers, with everything else at its default, to be built up in code.
    pub fn new(peers: &[&str]) -> Draft {
        let peers = peers.iter().map(|&peer| Kind::Text(peer.to_owned()).into()).collect();
        let tree =
            Kind::Record("Scenario".into(), vec![Field::new("peers", Kind::List(peers).into())])
                .into();
        Draft { tree, sources: Sources::default() }
    }

    /// With the setting at `path`, such as `"network.latency"` or `"game"`, given this value.
    pub fn with(mut self, path: &str, value: impl Serialize) -> Result<Draft, Problem> {
        self.apply(&Override::new(path, Value::of(&value)?)?).map(|()| self)
    }

    /// With one more step, in which `player` does `action` at `time`.
    pub fn act(self, time: Time, player: &str, action: impl Serialize) -> Result<Draft, Problem> {
        let act = Kind::Tuple("Act".into(), vec![Value::of(player)?, Value::of(&action)?]).into();
        self.append("script", Kind::Tuple("At".into(), vec![Value::of(&time)?, act]).into())
    }

    /// With one more step of any kind, written as in a file.
    pub fn step(self, step: &str) -> Result<Draft, Problem> {
        self.append_text("script", step)
    }

    /// With one more expectation, written as in a file.
    pub fn expect(self, expectation: &str) -> Result<Draft, Problem> {
        self.append_text("expect", expectation)
    }

    fn append_text(mut self, list: &'static str, text: &str) -> Result<Draft, Problem> {
        let span = self.sources.add_override(list, text);
        let item = Value::parse(text, span).map_err(|problem| problem.locate(&self.sources))?;
        self.append(list, item)
    }

    fn append(mut self, list: &'static str, item: Value) -> Result<Draft, Problem> {
        let mut items = self.tree.take_field(list).unwrap_or(Kind::List(Vec::new()).into());
        match (&mut self.tree.kind, &mut items.kind) {
            (Kind::Record(_, fields), Kind::List(known)) => {
                known.push(item);
                fields.push(Field::new(list, items));
                Ok(self)
            }
            _ => Err(items.not_a("a list in a scenario").locate(&self.sources)),
        }
    }
}

fn parse_tree(file: &DataFile, sources: &mut Sources) -> Result<Value, Problem> {
    if file.text.len() > MAX_SCENARIO_BYTES {
        return Err(file.problem("a scenario is at most 16 MiB"));
    }
    let span = sources.add(
        &file.path,
        &file.text,
        Path::new(&file.path).parent().unwrap_or(Path::new("")),
    );
    if let Some(at) = file.text.find(['\u{fffd}', '\0']) {
        return Err(Problem::in_text(&file.path, &file.text, at..at + 1, "this is not UTF-8")
            .hint("save the file as UTF-8"));
    }
    let tree = Value::parse(&file.text, span)?;
    let (is_scenario, span) = (matches!(tree.name(), "" | "Scenario"), tree.span);
    let fields = match tree.kind {
        Kind::Record(_, fields) if is_scenario => fields,
        _ => tree.as_fields().filter(|_| is_scenario).map(<[Field]>::to_vec).ok_or_else(|| {
            tree.not_a("a scenario").hint("write Scenario(peers: [\"ana\", \"ben\"], ...)")
        })?,
    };
    Ok(Value { kind: Kind::Record("Scenario".into(), fields), span })
}

/// Reads the file at `path`, on top of the one that it extends. `extenders` are those that extend it.
fn read_tree(
    files: &dyn Files,
    path: &Path,
    sources: &mut Sources,
    extenders: &mut Vec<PathBuf>,
) -> Result<Value, Problem> {
    let file = DataFile::convert(files, path, &"scenario", |path, bytes| {
        // The files that a log's scenario names are inside the log, as if that were its folder.
        let file = match is_log(&bytes) {
            true => DataFile::new(&format!("{path}/scenario"), scenario_text(path, &bytes)?),
            false => DataFile::decode(path, bytes),
        };
        file.check_text().map(|()| file)
    })?;
    let mut tree = parse_tree(&file, sources)?;
    if file.path != path.to_string_lossy() {
        let name =
            Value::from(Kind::Text(path.file_name().unwrap_or_default().to_string_lossy().into()));
        tree.extend(parse_tree(
            &DataFile::new(&path.to_string_lossy(), format!("(inputs: {name})")),
            sources,
        )?);
    }
    let Some(base) = tree.take_field("extends") else { return Ok(tree) };
    let base: Spanned<String> = base.read()?;
    let base_path = sources.resolve(&base);
    extenders.push(tidy(path));
    if extenders.contains(&tidy(&base_path)) {
        return Err(Problem::at(base.span, "scenarios extend each other in a circle")
            .hint(format!("{} leads back here", base.value)));
    } else if extenders.len() > MAX_ANCESTORS {
        return Err(Problem::at(
            base.span,
            format!("more than {MAX_ANCESTORS} scenarios extend each other"),
        ));
    }
    let mut whole = read_tree(files, &base_path, sources, extenders)
        .map_err(|problem| problem.or_at(base.span))?;
    whole.take_field("name");
    whole.extend(tree);
    Ok(whole)
}

/// `path` without its `.` and `..`, to tell when two paths are one.
fn tidy(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut tidy, part| {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            _ => tidy.push(part),
        }
        tidy
    })
}
