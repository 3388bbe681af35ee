//! The files that a scenario reads, from a folder or from a log.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::data_file::unpacked;
use super::{DataFile, Kind, Problem, Sources, Span, Spanned, Value};

/// Where scenarios and their data come from. The library opens no file itself.
pub trait Files {
    /// The bytes at `path`. More than [`MAX_FILE_BYTES`](super::MAX_FILE_BYTES) should be an error.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Where to keep what has been read and parsed, if many scenarios are to share it.
    fn cache(&self) -> Option<&Cache> {
        None
    }
}

/// What has been made of each file, by its path, the way it was read, and the type made.
#[derive(Default)]
pub struct Cache(Mutex<BTreeMap<(PathBuf, String, TypeId), Made>>);

type Made = Arc<dyn Any + Send + Sync>;

/// `make()`, or what it gave the last time. The lock is held meanwhile, so it is made only once.
fn cached<T: Send + Sync + 'static>(
    files: &dyn Files,
    (path, how): (&Path, &dyn Debug),
    make: impl FnOnce() -> Result<T, Problem>,
) -> Result<Arc<T>, Problem> {
    let Some(Cache(cache)) = files.cache() else { return make().map(Arc::new) };
    let mut cache = cache.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (path.to_owned(), format!("{how:?}"), TypeId::of::<T>());
    if let Some(known) = cache.get(&key).and_then(|known| known.clone().downcast().ok()) {
        return Ok(known);
    }
    let made = Arc::new(make()?);
    cache.insert(key, made.clone());
    Ok(made)
}

/// Files that are each read and parsed once, however many scenarios are loaded from them.
pub struct CachedFiles<'a>(&'a (dyn Files + Sync), Cache);

impl<'a> CachedFiles<'a> {
    /// A cache in front of `files`.
    pub fn new(files: &'a (dyn Files + Sync)) -> CachedFiles<'a> {
        CachedFiles(files, Cache::default())
    }
}

impl Files for CachedFiles<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }

    fn cache(&self) -> Option<&Cache> {
        Some(&self.1)
    }
}

/// Files held in memory, by path.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(BTreeMap<PathBuf, Vec<u8>>);

impl<P: Into<PathBuf>, B: Into<Vec<u8>>> FromIterator<(P, B)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> MemoryFiles {
        MemoryFiles(files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect())
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl DataFile {
    /// Reads `path` as UTF-8, or as UTF-16 if it starts with that byte-order mark. Bytes that are
    /// neither become U+FFFD. A gzip file is unpacked first, and a binary one is refused.
    pub fn read(files: &dyn Files, path: &Path) -> Result<DataFile, Problem> {
        DataFile::convert(files, path, &(), |path, bytes| {
            let file = DataFile::decode(path, bytes);
            file.check_text().map(|()| file)
        })
    }

    /// The text that `to_text` makes of the path and the unpacked bytes of a file. `how` is all
    /// else that this depends on.
    #[doc(hidden)]
    pub fn convert(
        files: &dyn Files,
        path: &Path,
        how: &dyn Debug,
        to_text: impl FnOnce(&str, Vec<u8>) -> Result<DataFile, Problem>,
    ) -> Result<DataFile, Problem> {
        let unread = |error| Problem::new(format!("cannot read {}: {error}", path.display()));
        let read = || {
            to_text(&path.to_string_lossy(), files.read(path).and_then(unpacked).map_err(unread)?)
        };
        cached(files, (path, how), read).map(Arc::unwrap_or_clone)
    }
}

/// Reads the data files of one scenario, and remembers them so that its log can stand alone.
pub struct Loader<'a> {
    files: &'a dyn Files,
    sources: &'a Sources,
    /// Each file read, under a short name that says nothing of this machine's folders.
    read: Vec<(String, DataFile)>,
    /// The place in `read` of each path, for each way in which it was made into text.
    places: BTreeMap<(PathBuf, String), usize>,
    mentions: BTreeMap<Span, usize>,
    notes: Vec<String>,
    is_from_log: bool,
    /// Whether the scenario says `format: 1`, in which a recording's rate has a default.
    #[doc(hidden)]
    pub is_of_format_1: bool,
}

impl<'a> Loader<'a> {
    /// A loader for a scenario made from `sources`.
    pub fn new(files: &'a dyn Files, sources: &'a Sources) -> Loader<'a> {
        let (read, places, mentions, notes) = Default::default();
        Loader {
            files,
            sources,
            read,
            places,
            mentions,
            notes,
            is_from_log: false,
            is_of_format_1: false,
        }
    }

    /// Marks the scenario as one from a log, which the release that wrote it has accepted.
    #[doc(hidden)]
    pub fn of_log(self) -> Loader<'a> {
        Loader { is_from_log: true, ..self }
    }

    /// The texts that the scenario came from.
    #[doc(hidden)]
    pub fn sources(&self) -> &'a Sources {
        self.sources
    }

    /// Refuses the scenario for a fault that an earlier release let pass. Every log must still
    /// open, so for the scenario inside one this returns `Ok`, and loading goes on.
    pub fn refuse(&self, problem: Problem) -> Result<(), Problem> {
        if self.is_from_log { Ok(()) } else { Err(problem) }
    }

    /// Reads the file called `name`, which is relative to the scenario that names it.
    pub fn read(&mut self, name: &Spanned<String>) -> Result<DataFile, Problem> {
        self.convert(name, &(), |path, bytes| Ok(DataFile::decode(path, bytes)))
    }

    /// Reads it as [`DataFile::convert`] does. The log holds only the text that is made.
    #[doc(hidden)]
    pub fn convert(
        &mut self,
        name: &Spanned<String>,
        how: &dyn Debug,
        to_text: impl FnOnce(&str, Vec<u8>) -> Result<DataFile, Problem>,
    ) -> Result<DataFile, Problem> {
        let key = (self.sources.resolve(name), format!("{how:?}"));
        let index = match self.places.get(&key) {
            Some(&index) => index,
            None => {
                let checked = |path: &str, bytes| {
                    let file = to_text(path, bytes)?;
                    file.check_text().or_else(|problem| self.refuse(problem)).map(|()| file)
                };
                let file = DataFile::convert(self.files, &key.0, how, checked);
                let index = self.keep(file.map_err(|problem| problem.or_at(name.span))?);
                *self.places.entry(key).or_insert(index)
            }
        };
        if name.span != Span::NOWHERE {
            self.mentions.insert(name.span, index);
        }
        Ok(self.read[index].1.clone())
    }

    /// The place of `file` in `read`, where it is added if it is new.
    fn keep(&mut self, file: DataFile) -> usize {
        let is_it = |(_, known): &(_, DataFile)| known.path == file.path && known.text == file.text;
        self.read.iter().position(is_it).unwrap_or_else(|| {
            let (index, name) = (self.read.len(), Path::new(&file.path).file_name());
            let mut short = name.unwrap_or_default().to_string_lossy().into_owned();
            while self.read.iter().any(|(taken, _)| *taken == short) {
                short = format!("{index}-{short}");
            }
            self.read.push((short, file));
            index
        })
    }

    /// What `parse` makes of `file`. `how` is all else that this depends on: a sweep parses each
    /// file once for each `how`, and its settings share the result.
    pub fn parsed<T: Send + Sync + 'static>(
        &mut self,
        file: &DataFile,
        how: &dyn Debug,
        parse: impl FnOnce() -> Result<T, Problem>,
    ) -> Result<Arc<T>, Problem> {
        cached(self.files, (Path::new(&file.path), how), parse)
    }

    /// Says how the file called `name` was understood. The note is printed with the run.
    pub fn note(&mut self, name: &Spanned<String>, understood: impl std::fmt::Display) {
        let short =
            self.mentions.get(&name.span).map_or(name.as_str(), |&index| &self.read[index].0);
        let note = format!("{short}: {understood}");
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Renames the files in `tree` to their short names.
    #[doc(hidden)]
    pub fn shorten_names(&self, tree: &mut Value) {
        if self.mentions.is_empty() {
            return;
        }
        tree.walk_mut(&mut |value| {
            if let Some(&index) =
                self.mentions.get(&value.span).filter(|_| value.as_str().is_some())
            {
                value.kind = Kind::Text(self.read[index].0.clone());
            }
        });
    }

    /// The files that were read, by their short names, and the notes.
    #[doc(hidden)]
    pub fn finish(self) -> (Vec<(String, DataFile)>, Vec<String>) {
        (self.read, self.notes)
    }
}
