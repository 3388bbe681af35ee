//! The files that a scenario reads, from a folder or from a log.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Kind, Problem, Sources, Span, Spanned, Value};

/// The largest data file that is read: 256 MiB.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// Where scenarios and their data come from. The library opens no file itself.
pub trait Files {
    /// The bytes at `path`. More than [`MAX_FILE_BYTES`] should be an error.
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

/// A text file that has been read.
#[derive(Clone, Debug)]
pub struct DataFile {
    /// Its path, for messages.
    pub path: String,
    /// Its text, with every line ending as `\n`.
    pub text: Arc<String>,
}

impl DataFile {
    /// Reads `path` as UTF-8, or as UTF-16 if it starts with that byte-order mark. Bytes that are
    /// neither become U+FFFD.
    pub fn read(files: &dyn Files, path: &Path) -> Result<DataFile, Problem> {
        let read = || {
            let bytes = files.read(path).map_err(|error| {
                Problem::new(format!("cannot read {}: {error}", path.display()))
            })?;
            let text = String::from_utf8(bytes)
                .unwrap_or_else(|error| encoding_rs::UTF_8.decode(error.as_bytes()).0.into());
            Ok(DataFile::new(&path.to_string_lossy(), text))
        };
        cached(files, (path, &()), read).map(Arc::unwrap_or_clone)
    }

    /// A file with the given text.
    pub fn new(path: &str, text: impl Into<String>) -> DataFile {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        if text.contains('\r') {
            text = text.replace("\r\n", "\n");
            text = text.replace('\r', "\n");
        }
        DataFile { path: path.to_owned(), text: text.into() }
    }

    /// A problem with the file as a whole.
    pub fn problem(&self, message: impl std::fmt::Display) -> Problem {
        Problem::new(format!("{}: {message}", self.path))
    }

    /// A problem with the line that starts at byte `start`.
    pub fn problem_at(&self, start: usize, message: impl Into<String>) -> Problem {
        Problem::in_text(&self.path, &self.text, start..self.text.len(), message)
    }

    /// A problem with `part`, which is a slice of this file's text.
    pub fn problem_with(&self, part: &str, message: impl Into<String>) -> Problem {
        Problem::in_text(&self.path, &self.text, self.range_of(part), message)
    }

    pub(super) fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }
}

/// Reads the data files of one scenario, and remembers them so that its log can stand alone.
pub struct Loader<'a> {
    files: &'a dyn Files,
    sources: &'a Sources,
    /// Each file read, under a short name that says nothing of this machine's folders.
    read: Vec<(String, DataFile)>,
    mentions: BTreeMap<Span, usize>,
    notes: Vec<String>,
    is_from_log: bool,
}

impl<'a> Loader<'a> {
    /// A loader for a scenario made from `sources`.
    pub fn new(files: &'a dyn Files, sources: &'a Sources) -> Loader<'a> {
        let (read, mentions, notes) = Default::default();
        Loader { files, sources, read, mentions, notes, is_from_log: false }
    }

    /// Marks the scenario as one from a log, which the release that wrote it has accepted.
    pub(crate) fn of_log(self) -> Loader<'a> {
        Loader { is_from_log: true, ..self }
    }

    /// The texts that the scenario came from.
    pub(crate) fn sources(&self) -> &'a Sources {
        self.sources
    }

    /// Refuses the scenario for a fault that an earlier release let pass. Every log must still
    /// open, so for the scenario inside one this returns `Ok`, and loading goes on.
    pub fn refuse(&self, problem: Problem) -> Result<(), Problem> {
        if self.is_from_log { Ok(()) } else { Err(problem) }
    }

    /// Reads the file called `name`, which is relative to the scenario that names it.
    pub fn read(&mut self, name: &Spanned<String>) -> Result<DataFile, Problem> {
        let path = self.sources.resolve(name);
        let known = self.read.iter().position(|(_, file)| Path::new(&file.path) == path);
        let index = known.unwrap_or(self.read.len());
        if known.is_none() {
            let file =
                DataFile::read(self.files, &path).map_err(|problem| problem.or_at(name.span))?;
            let mut short = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            while self.read.iter().any(|(taken, _)| *taken == short) {
                short = format!("{index}-{short}");
            }
            self.read.push((short, file));
        }
        if name.span != Span::NOWHERE {
            self.mentions.insert(name.span, index);
        }
        Ok(self.read[index].1.clone())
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
    pub(crate) fn shorten_names(&self, tree: &mut Value) {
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
    pub(crate) fn finish(self) -> (Vec<(String, DataFile)>, Vec<String>) {
        (self.read, self.notes)
    }
}
