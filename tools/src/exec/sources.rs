//! The hashes of the files that programs read, by which a replay tells other binaries from a bug.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use waylay::log::Source;
use xxhash_rust::xxh3::Xxh3;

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
