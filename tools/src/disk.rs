//! Reading inputs and writing outputs, so that no output ever damages an input or is left half done.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::NamedTempFile;
use waylay::log::{LogError, Reader};
use waylay::value::{Files, MAX_FILE_BYTES};
use xxhash_rust::xxh3::Xxh3;

use crate::Error;
use crate::output_kind::OutputKind;

/// A log that is open for reading.
pub type Log = Reader<BufReader<File>>;

/// The real file system. It remembers what was read, and will not write over that.
#[derive(Default)]
pub struct Disk {
    inputs: Mutex<BTreeSet<PathBuf>>,
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = self.open(path)?;
        let too_large = || {
            io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20))
        };
        let size = file.metadata()?.len();
        if size > MAX_FILE_BYTES {
            return Err(too_large());
        }
        // A pipe has no size, and may have no end.
        let mut bytes = Vec::with_capacity(size as usize);
        let read = file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        if read as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
    }
}

impl Disk {
    /// Opens an input.
    pub fn open(&self, path: &Path) -> io::Result<File> {
        let file = File::open(path)?;
        self.protect(path);
        Ok(file)
    }

    /// Counts `path` as an input.
    pub(crate) fn protect(&self, path: &Path) {
        let path = fs::canonicalize(path);
        self.inputs.lock().expect("no thread panics while it holds this").extend(path);
    }

    /// Opens a log, and reads its header.
    pub fn open_log(&self, path: &Path) -> Result<Log, Error> {
        let file = self.open(path).map_err(|error| Error::file(path, error))?;
        Reader::new(BufReader::new(file)).map_err(|error| match error {
            LogError::NotALog => {
                Error::file(path, format_args!("{error}; `run --log FILE` writes one"))
            }
            error => Error::file(path, error),
        })
    }

    /// Refuses the value of an output flag if it names an input, or a file that holds anything but
    /// an earlier output of this `kind`. A flag whose value was forgotten takes the next file on the line.
    pub(crate) fn check_output(&self, path: &Path, kind: OutputKind) -> Result<(), Error> {
        self.check_place(path)?;
        let mut start = Vec::new();
        if path.is_file() {
            File::open(path)
                .and_then(|file| file.take(OutputKind::SIGNATURE_BYTES).read_to_end(&mut start))
                .map_err(|error| Error::file(path, error))?;
        }
        if is_recording(path) {
            let reason = "it is the recording of a real match, and is left as it is: give the output another name, or delete it";
            return Err(Error::file(path, reason));
        } else if start.is_empty() || kind.starts_as(&start) {
            return Ok(());
        }
        let reason = format!(
            "it holds something other than {}, and is left as it is: give the output another name, or delete it",
            kind.name()
        );
        Err(Error::file(path, reason))
    }

    /// Refuses `path` as an output if it has been read, or cannot be a file.
    pub(crate) fn check_place(&self, path: &Path) -> Result<(), Error> {
        let inputs = self.inputs.lock().expect("no thread panics while it holds this");
        if fs::canonicalize(path).is_ok_and(|path| inputs.contains(&path)) {
            return Err(Error::file(
                path,
                "this is one of the command's inputs, so it will not be overwritten",
            ));
        } else if path.is_dir() {
            return Err(Error::file(path, "this is a folder; give the name of a file"));
        } else if path == Path::new("-") {
            return Err(Error::file(path, "give the name of a file, or /dev/stdout"));
        }
        Ok(())
    }

    /// Starts an output, making its folder if need be. Nothing is at `path`, and nothing there is
    /// replaced, until it is [finished](Output::finish).
    pub fn create(&self, path: &Path) -> Result<Output, Error> {
        self.check_place(path)?;
        Output::create(path).map_err(|error| cannot_write(path, error))
    }

    /// Writes a whole output.
    pub fn write(&self, path: &Path, mut contents: impl Read) -> Result<(), Error> {
        let mut output = self.create(path)?;
        io::copy(&mut contents, &mut output).map_err(|error| cannot_write(path, error))?;
        output.finish()
    }
}

/// The log at `path`, if that is one. A pipe is left unread.
pub(crate) fn peek_log(path: &Path) -> Option<Log> {
    path.is_file().then(|| Disk::default().open_log(path).ok())?
}

/// Whether `path` is the log of a real match, which nothing can make again.
pub(crate) fn is_recording(path: &Path) -> bool {
    peek_log(path).is_some_and(|log| log.recording().is_some())
}

/// Refuses a file in place of a folder for outputs.
pub(crate) fn check_folder(path: &Path) -> Result<(), Error> {
    match path.is_file() {
        true => Err(Error::file(path, "this is a file; give the name of a folder")),
        false => Ok(()),
    }
}

pub(crate) fn cannot_write(path: &Path, error: io::Error) -> Error {
    Error::file(path, format_args!("cannot write it: {error}"))
}

/// A file that is being written. If it is dropped unfinished, it leaves nothing behind.
pub struct Output {
    path: PathBuf,
    target: Target,
}

enum Target {
    Beside(NamedTempFile),
    /// A pipe or a device, which must not be replaced.
    Stream(File),
}

impl Output {
    fn create(path: &Path) -> io::Result<Output> {
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return Ok(Output {
                path: path.to_owned(),
                target: Target::Stream(File::create(path)?),
            });
        }
        // A link is written through, not replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let file = temporary(folder)?;
        // A private file stays private. Some file systems have no permissions to set.
        let _ =
            fs::metadata(&path).and_then(|old| file.as_file().set_permissions(old.permissions()));
        Ok(Output { path, target: Target::Beside(file) })
    }

    /// A temporary file on the same disk, which has room for such an output.
    pub(crate) fn scratch(&self) -> io::Result<NamedTempFile> {
        match (&self.target, self.path.parent()) {
            (Target::Beside(_), Some(folder)) => temporary(folder),
            _ => NamedTempFile::new(),
        }
    }

    /// Puts the file in its place.
    pub fn finish(self) -> Result<(), Error> {
        match self.target {
            Target::Beside(file) => file
                .persist(&self.path)
                .map(drop)
                .map_err(|failed| cannot_write(&self.path, failed.error)),
            Target::Stream(_) => Ok(()),
        }
    }

    fn file(&mut self) -> &mut File {
        match &mut self.target {
            Target::Beside(file) => file.as_file_mut(),
            Target::Stream(file) => file,
        }
    }
}

fn temporary(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".waylay").make_in(folder, |path| File::create_new(path))
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}

/// Adds the contents of a file to `hash`.
pub fn hash_file(hash: &mut Xxh3, path: &Path) -> io::Result<()> {
    let (mut file, mut chunk) = (File::open(path)?, vec![0; 128 << 10]);
    loop {
        match file.read(&mut chunk)? {
            0 => return Ok(()),
            length => hash.update(&chunk[..length]),
        }
    }
}
