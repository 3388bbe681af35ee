//! A scenario's insta snapshot. insta's macros need cargo, so the command compares and writes the
//! file itself.

use std::path::{Path, PathBuf};

use similar::TextDiff;
use waylay::value::plain;

use crate::{Disk, Error};

/// Where one scenario's story is kept.
pub struct Snapshot {
    pub folder: PathBuf,
    /// The file's name, less `.snap`.
    pub name: String,
    /// The scenario's path, from the folder that holds `snapshots`.
    source: String,
}

/// What became of a snapshot.
#[derive(Default)]
pub struct Checked {
    pub was_written: bool,
    pub complaint: Option<String>,
}

impl Snapshot {
    /// `scenarios/a/b.ron` has `snapshots/a/b.snap`. With no folder of that name above it, a
    /// scenario's own folder takes that place.
    pub fn of(scenario: &Path) -> Result<Snapshot, Error> {
        let folder = scenario
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let folder = std::fs::canonicalize(folder).map_err(|error| Error::file(scenario, error))?;
        let root = folder.ancestors().find(|above| above.ends_with("scenarios")).unwrap_or(&folder);
        let beside = root.parent().unwrap_or(root);
        let source = folder
            .strip_prefix(beside)
            .unwrap_or(&folder)
            .join(scenario.file_name().unwrap_or_default());
        Ok(Snapshot {
            folder: beside
                .join("snapshots")
                .join(folder.strip_prefix(root).unwrap_or(Path::new(""))),
            name: scenario.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            source: source.to_string_lossy().replace('\\', "/"),
        })
    }

    /// A name that no other scenario under the same folder has.
    pub fn label(&self) -> String {
        let within = self.source.split_once('/').map_or(self.source.as_str(), |(_, within)| within);
        within.rsplit_once('.').map_or(within, |(stem, _)| stem).to_owned()
    }

    /// Holds `story` to the snapshot or, with `update`, makes it the snapshot.
    pub fn check(&self, story: &str, update: bool, disk: &Disk) -> Result<Checked, Error> {
        let path = self.folder.join(format!("{}.snap", self.name));
        let stored = insta::Snapshot::from_file(&path)
            .map(|stored| stored.as_text().map(ToString::to_string));
        let complaint = match stored {
            Ok(Some(stored)) if stored.trim_end() == story.trim_end() => {
                return Ok(Checked::default());
            }
            Ok(Some(stored)) => format!(
                "the story differs from its snapshot (-); if that is intended, run with --update\n{}",
                changed_lines(&format!("{}\n", stored.trim_end()), story, 2).trim_end()
            ),
            _ if path.exists() => format!(
                "{} is not a snapshot that can be read; --update replaces it",
                path.display()
            ),
            _ => format!("there is no snapshot at {}; --update writes it", path.display()),
        };
        if update {
            disk.write(&path, snapshot_text(&self.source, story).as_bytes())?;
        }
        Ok(Checked { was_written: update, complaint: (!update).then_some(complaint) })
    }
}

/// The file that keeps the `story` of the scenario at `source`.
pub fn snapshot_text(source: &str, story: &str) -> String {
    format!("---\nsource: {}\n---\n{}\n", serde_json::Value::from(source), story.trim_end())
}

/// The lines that differ, each after `-` or `+`, with some `context` around them.
pub fn changed_lines(before: &str, after: &str, context: usize) -> String {
    let diff = TextDiff::from_lines(before, after);
    let groups = diff.grouped_ops(context);
    let changes = groups.iter().flatten().flat_map(|change| diff.iter_changes(change));
    changes.map(|line| format!("{} {}\n", line.tag(), plain(line.value().trim_end()))).collect()
}
