//! Writing a draft out as a scenario file that extends no other.

use std::path::{Path, PathBuf};

use waylay::scenario::Draft;
use waylay::value::{Field, Kind, Problem, Sources, Span, Spanned, Value, plain};

use crate::disk::cannot_write;
use crate::simulator::Simulator;
use crate::{Disk, Error};

/// Writes `draft` at `path`, under `comments`. Its data files are named from there.
pub fn export(
    draft: &Draft,
    sim: &Simulator<'_>,
    comments: &[String],
    disk: &Disk,
    path: &Path,
) -> Result<(), Error> {
    let scenario = sim.load(draft)?;
    let folder = std::path::absolute(path).and_then(|path| {
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder).and_then(|()| dunce::canonicalize(folder))
    });
    let folder = folder.map_err(|error| cannot_write(path, error))?;
    let mut tree = draft.tree_in_force(&sim.files);
    tree.walk_mut(&mut |value| {
        let Some(name) = value.as_str() else { return };
        let file = draft.sources.resolve(&Spanned { value: name.to_owned(), span: value.span });
        if scenario.files().iter().any(|read| Path::new(&read.path) == file)
            && let Some(file) = canonical(&file)
        {
            let name = pathdiff::diff_paths(&file, &folder).unwrap_or(file);
            value.kind = Kind::Text(name.to_string_lossy().into_owned());
        }
    });
    let tree = without_overruled(tree, &folder, sim)?;
    let comments: String = comments.iter().map(|line| format!("// {}\n", plain(line))).collect();
    disk.write(path, format!("{comments}{tree:#}\n").as_bytes())
}

/// The full name of a file, which may be inside a log.
fn canonical(file: &Path) -> Option<PathBuf> {
    let found = dunce::canonicalize(file).ok();
    found.or_else(|| Some(canonical(file.parent()?)?.join(file.file_name()?)))
}

/// A `--set` or a later file may leave an earlier setting with no effect, as a `trace` does a
/// `latency`. Side by side in one file the two would be refused, so this takes out the earlier one.
/// It does the same to a step that has been switched off.
fn without_overruled(
    mut tree: Value,
    folder: &Path,
    sim: &Simulator<'_>,
) -> Result<Value, Problem> {
    loop {
        let (text, mut sources) = (format!("{tree:#}"), Sources::default());
        let span = sources.add("the scenario to be written", &text, folder);
        let draft = Draft { tree: Value::parse(&text, span)?, sources };
        let Err(problem) = sim.load(&draft) else { return Ok(tree) };
        let mut taken = 0;
        tree = draft.tree;
        tree.walk_mut(&mut |value| {
            if let Kind::List(steps) = &mut value.kind {
                taken += steps.extract_if(.., |step| leads_to(step, problem.span())).count();
            }
            let Kind::Record(_, fields) = &mut value.kind else { return };
            let is_refused =
                |it: &mut Field| [it.name.span, it.value.span].contains(&problem.span());
            taken += fields.extract_if(.., is_refused).count();
        });
        if taken == 0 || !problem.message().contains("no effect") {
            return Err(problem);
        }
    }
}

/// Whether the action at `span` is `step` itself, or all that `step` does.
fn leads_to(step: &Value, span: Span) -> bool {
    step.span == span
        || matches!(&step.kind, Kind::Tuple(_, items) if items.last().is_some_and(|it| leads_to(it, span)))
}
