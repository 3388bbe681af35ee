//! Writing a draft out as a scenario file that extends no other.

use std::path::Path;

use waylay::run::{Model, Scenario};
use waylay::scenario::Draft;
use waylay::value::{Files, Kind, Spanned, plain};

use crate::disk::cannot_write;
use crate::{Disk, Error};

/// Writes `draft` at `path`, under `comments`. Its data files are named from there.
pub fn export<M: Model>(
    draft: &Draft,
    files: &dyn Files,
    comments: &[String],
    disk: &Disk,
    path: &Path,
) -> Result<(), Error> {
    let scenario = Scenario::<M>::load(draft, files)?;
    let folder = std::path::absolute(path).and_then(|path| {
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder).and_then(|()| dunce::canonicalize(folder))
    });
    let folder = folder.map_err(|error| cannot_write(path, error))?;
    let mut tree = draft.tree.clone();
    tree.walk_mut(&mut |value| {
        let Some(name) = value.as_str() else { return };
        let file = draft.sources.resolve(&Spanned { value: name.to_owned(), span: value.span });
        if scenario.files().any(|read| Path::new(&read.path) == file)
            && let Ok(file) = dunce::canonicalize(file)
        {
            let name = pathdiff::diff_paths(&file, &folder).unwrap_or(file);
            value.kind = Kind::Text(name.to_string_lossy().into_owned());
        }
    });
    let comments: String = comments.iter().map(|line| format!("// {}\n", plain(line))).collect();
    disk.write(path, format!("{comments}{tree:#}\n").as_bytes())
}
