//! The hashes of the files that programs read, by which a replay tells other binaries from a bug.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use waylay::log::Source;
use xxhash_rust::xxh3::Xxh3;

use super::peer::Role;

/// By path and size. A sweep's failed runs would otherwise each hash a game's assets again.
static HASHES: Mutex<BTreeMap<(PathBuf, u64), u64>> = Mutex::new(BTreeMap::new());

/// Gives `None` for what is not a plain file.
pub fn of_file(path: &Path) -> Option<Source> {
    let key = (path.to_owned(), path.metadata().ok().filter(|it| it.is_file())?.len());
    let mut hashes = HASHES.lock().expect("no thread panics while it holds this");
    if !hashes.contains_key(&key) {
        let mut hash = Xxh3::new();
        crate::disk::hash_file(&mut hash, path).ok()?;
        hashes.insert(key.clone(), hash.digest());
    }
    Some(Source { name: path.file_name()?.to_string_lossy().into_owned(), hash: hashes[&key] })
}

/// The command of the peer called `name`, and what its home is filled from.
pub fn of_role(role: &Role, name: &str) -> Vec<Source> {
    let home = role.home.as_deref().map(|home| {
        let mut hash = Xxh3::new();
        for path in files_in(home) {
            hash.update(path.strip_prefix(home).unwrap_or(&path).as_os_str().as_encoded_bytes());
            hash.update(&of_file(&path).map_or(0, |file| file.hash).to_le_bytes());
        }
        Source { name: format!("home for {name}"), hash: hash.digest() }
    });
    [Source { name: format!("command for {name}"), hash: role.hash }]
        .into_iter()
        .chain(home)
        .collect()
}

/// The files at any depth of `folder`, in a fixed order.
pub fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name();
    entries.into_iter().flatten().filter(|it| it.file_type().is_file()).map(|it| it.into_path())
}
