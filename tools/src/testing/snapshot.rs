//! A scenario's insta snapshot. insta's macros need cargo, so the command compares and writes the
//! file itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use similar::TextDiff;
use waylay::value::{DataFile, plain};

use crate::disk::peek_log;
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
pub struct SnapshotResult {
    pub was_written: bool,
    pub message: Option<String>,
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

    pub fn path(&self) -> PathBuf {
        self.folder.join(format!("{}.snap", self.name))
    }

    /// A name that no other scenario under the same folder has.
    pub fn label(&self) -> String {
        let within = self.source.split_once('/').map_or(self.source.as_str(), |(_, within)| within);
        within.rsplit_once('.').map_or(within, |(stem, _)| stem).to_owned()
    }

    /// The story in the file, which an editor may have given a byte-order mark or other line ends.
    fn story(&self) -> Option<String> {
        let file = DataFile::read(&Disk::default(), &self.path()).ok()?;
        let mut lines = file.text.lines();
        let is_rule = |line: &str| line.trim_end() == "---";
        (lines.next().is_some_and(is_rule) && lines.any(is_rule))
            .then(|| Vec::from_iter(lines).join("\n"))
    }

    /// Whether the file holds `story` behind a byte-order mark, which insta cannot read past.
    pub fn matches_after_bom(&self, story: &str) -> bool {
        std::fs::read(self.path()).is_ok_and(|bytes| !bytes.starts_with(b"---"))
            && self.story().is_some_and(|stored| stored.trim_end() == story.trim_end())
    }

    /// Holds `story` to the snapshot or, with `update`, makes it the snapshot. One that differs is
    /// left beside it as insta would leave it, for `cargo insta review`.
    pub fn check(&self, story: &str, update: bool, disk: &Disk) -> Result<SnapshotResult, Error> {
        let path = self.path();
        let shown = plain(&path.to_string_lossy()).into_owned();
        let pending = self.folder.join(format!("{}.snap.new", self.name));
        // A story that waits for review is out of date now, if there is one.
        let _ = std::fs::remove_file(&pending);
        let message = match self.story() {
            Some(stored) if stored.trim_end() == story.trim_end() => {
                return Ok(SnapshotResult::default());
            }
            Some(stored) => format!(
                "the story differs from its snapshot (-); if that is intended, run with --update\n{}",
                changed_lines(&format!("{}\n", stored.trim_end()), story, 2).trim_end()
            ),
            _ if path.exists() => {
                format!("{shown} is not a snapshot that can be read; --update replaces it")
            }
            _ => format!("there is no snapshot at {shown}; --update writes it"),
        };
        let text = snapshot_text(&self.source, story);
        if update {
            disk.write(&path, text.as_bytes())?;
        } else if self.folder.is_dir() {
            // The verdict stands in a folder that cannot be written to.
            let _ = disk.write(&pending, text.as_bytes());
        }
        Ok(SnapshotResult { was_written: update, message: (!update).then_some(message) })
    }
}

/// A name for each of `scenarios` that no other has. If they are `held_to_snapshots`, no two may
/// share one.
pub fn labels(scenarios: &[PathBuf], held_to_snapshots: bool) -> Result<Vec<String>, Error> {
    let (mut owners, mut counts) = (BTreeMap::new(), BTreeMap::new());
    let label = |scenario: &PathBuf| {
        let snapshot = Snapshot::of(scenario)?;
        if held_to_snapshots
            && peek_log(scenario).is_none()
            && let Some(other) = owners.insert(snapshot.path(), scenario.clone())
        {
            let reason = format!(
                "it would share a snapshot with {}; rename one, or keep both under a folder called `scenarios`",
                other.display()
            );
            return Err(Error::file(scenario, reason));
        }
        let label = snapshot.label();
        Ok(match *counts.entry(label.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => label,
            count => format!("{label}~{count}"),
        })
    };
    scenarios.iter().map(label).collect()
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
