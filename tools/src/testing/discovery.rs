//! Finding scenario files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use walkdir::{DirEntry, WalkDir};
use waylay::value::DataFile;

use crate::disk::peek_log;
use crate::study::is_experiment;
use crate::{Disk, Error};

/// The files in `paths` and the `.ron` files and recordings under its folders, each once, and in an order that
/// does not depend on the file system. A folder with none is an error: nothing would be tested.
/// Experiments, recorded inputs and the logs of simulated runs are passed over.
pub fn find_scenarios(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0
            || !entry.file_name().as_encoded_bytes().starts_with(b".")
                && entry.file_name() != "target"
    };
    let is_scenario = |entry: &DirEntry| {
        entry.depth() == 0
            || entry.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("waylog"))
                && peek_log(entry.path()).is_none_or(|log| log.recording().is_some())
            || entry
                .path()
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("ron"))
                && !DataFile::read(&Disk::default(), entry.path())
                    .is_ok_and(|file| is_experiment(&file) || is_list(&file))
    };
    let mut found = Vec::new();
    for path in paths {
        let before = found.len();
        for entry in WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted)
        {
            let entry = entry.map_err(|error| {
                Error::file(
                    error.path().unwrap_or(path),
                    error.io_error().map_or(
                        "a link leads back to its own folder".to_owned(),
                        ToString::to_string,
                    ),
                )
            })?;
            if !entry.file_type().is_dir() && is_scenario(&entry) {
                found.push(entry.into_path());
            }
        }
        if found.len() == before {
            return Err(Error::file(
                path,
                "there is no scenario (.ron) here, and no recording (.waylog)",
            ));
        }
    }
    let mut seen = BTreeSet::new();
    found.retain(|path| seen.insert(std::fs::canonicalize(path).unwrap_or_else(|_| path.clone())));
    Ok(found)
}

fn is_list(file: &DataFile) -> bool {
    let mut lines = file.text.lines().map(str::trim_start);
    lines
        .find(|line| !line.is_empty() && !line.starts_with("//"))
        .is_some_and(|line| line.starts_with('[') || line.starts_with("Exact"))
}
