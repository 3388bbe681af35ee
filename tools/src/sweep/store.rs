//! The file that a sweep adds to: what it holds already, and that this is the same sweep's.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use waylay::run::Model;

use super::reader::Reader;
use super::row::{Columns, Format, Origin, Row};
use super::runs::Key;
use super::{Plan, Runs};
use crate::disk::cannot_write;
use crate::{Disk, Error};

/// Runs that follow each other, in lines that follow each other.
#[derive(Clone)]
struct Stretch {
    first: Key,
    last: Key,
    bytes: Range<u64>,
}

/// A sweep's file, locked and open at its end.
pub struct Store {
    pub path: PathBuf,
    pub format: Format,
    /// How many rows it had when it was opened.
    pub reused: u64,
    file: BufWriter<File>,
    /// Its rows, in the file's order.
    stretches: Vec<Stretch>,
    length: u64,
}

impl Store {
    /// Opens or starts the file at `path`. A line that was cut short is taken off.
    pub fn open<M: Model>(disk: &Disk, path: &Path, plan: &Plan<'_, M>) -> Result<Store, Error> {
        disk.check_output(path)?;
        let failed = |error| cannot_write(path, error);
        let is_stream = fs::metadata(path).is_ok_and(|found| !found.is_file());
        let file =
            if is_stream { File::create(path) } else { open_locked(path) }.map_err(failed)?;
        let format = Format::of(path);
        let header = format.header(&plan.columns);
        let mut store = Store {
            path: path.to_owned(),
            format,
            reused: 0,
            file: BufWriter::with_capacity(64 << 10, file),
            stretches: Vec::new(),
            length: 0,
        };
        if !is_stream {
            store.survey(&header, plan)?;
            let (length, file) = (store.length, store.file.get_mut());
            file.set_len(length).and_then(|()| file.seek(SeekFrom::End(0))).map_err(failed)?;
        }
        if store.length == 0 {
            store.length = header.len() as u64;
            store.file.write_all(header.as_bytes()).map_err(failed)?;
        }
        store.flush().map(|()| store)
    }

    fn survey<M: Model>(&mut self, header: &str, plan: &Plan<'_, M>) -> Result<(), Error> {
        let mut start = Vec::new();
        let read = |mut file: File| {
            (&file).take(header.len().max(1) as u64).read_to_end(&mut start)?;
            file.rewind().map(|()| file)
        };
        let file = self.file.get_ref().try_clone().and_then(read);
        let file = file.map_err(|error| Error::file(&self.path, error))?;
        if start.len() < header.len() && header.as_bytes().starts_with(&start) {
            return Ok(());
        }
        let is_as_written = start == if header.is_empty() { b"{" } else { header.as_bytes() };
        let mut reader = Reader::new(&self.path, file).map_err(|_| not_results(&self.path))?;
        while let Some(row) = reader.next_row()?.filter(|_| reader.ends_a_line()) {
            check_belongs(&reader, &row, (plan.origin, &plan.columns, &plan.runs))?;
            if !is_as_written {
                return Err(refusal(&self.path, "results that another program has saved again"));
            }
            self.note(row.key(), reader.place.clone(), &plan.runs);
            self.reused += 1;
        }
        match self.in_order().windows(2).find(|pair| pair[1].first <= pair[0].last) {
            Some([_, Stretch { first: (seed, _), .. }]) => {
                Err(refusal(&self.path, format_args!("a run of seed {seed} twice")))
            }
            _ => Ok(()),
        }
    }

    fn note(&mut self, key: Key, bytes: Range<u64>, runs: &Runs) {
        self.length = bytes.end;
        match self.stretches.last_mut() {
            Some(last) if last.bytes.end == bytes.start && runs.after(last.last) == Some(key) => {
                (last.last, last.bytes.end) = (key, bytes.end);
            }
            _ => self.stretches.push(Stretch { first: key, last: key, bytes }),
        }
    }

    fn in_order(&self) -> Vec<Stretch> {
        let mut stretches = self.stretches.clone();
        stretches.sort_by_key(|stretch| stretch.first);
        stretches
    }

    /// Those of `runs` that it has no row for, in order.
    pub fn missing<'a>(&self, runs: &'a Runs) -> impl Iterator<Item = Key> + Send + use<'a> {
        let mut done = self.in_order().into_iter().peekable();
        let mut next = runs.first();
        std::iter::from_fn(move || {
            while let Some(stretch) = done.next_if(|stretch| Some(stretch.first) == next) {
                next = runs.after(stretch.last);
            }
            let key = next?;
            next = runs.after(key);
            Some(key)
        })
    }

    /// Adds the line of one of `runs`.
    pub fn append(&mut self, key: Key, line: &str, runs: &Runs) -> Result<(), Error> {
        self.note(key, self.length..self.length + line.len() as u64, runs);
        self.file.write_all(line.as_bytes()).map_err(|error| self.stopped(error))
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.file.flush().map_err(|error| self.stopped(error))
    }

    fn stopped(&self, error: io::Error) -> Error {
        Error::file(
            &self.path,
            format_args!("cannot write it: {error}; the same command will go on from here"),
        )
    }

    /// Puts the rows in order, if some were added that belong before others.
    pub fn finish(mut self, disk: &Disk, columns: &Columns) -> Result<(), Error> {
        self.flush()?;
        if self.stretches.len() <= 1 {
            return Ok(());
        }
        let (mut output, mut file) = (disk.create(&self.path)?, self.file.get_ref());
        let mut copy = || {
            output.write_all(self.format.header(columns).as_bytes())?;
            self.in_order().into_iter().try_for_each(|Stretch { bytes, .. }| {
                file.seek(SeekFrom::Start(bytes.start))?;
                io::copy(&mut file.take(bytes.end - bytes.start), &mut output).map(drop)
            })
        };
        copy().map_err(|error| self.stopped(error))?;
        drop(self);
        output.finish()
    }
}

fn open_locked(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    // A sweep that has just been killed takes a moment to let go.
    for _ in 0..100 {
        // Some clusters' file systems have no locks.
        if !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(file);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Err(io::Error::other("another sweep is writing it"))
}

/// Refuses to let a sweep with this origin, these columns and these runs replace what is at `path`,
/// unless it will have every run that is there.
pub fn check_replaceable(path: &Path, sweep: (Origin, &Columns, &Runs)) -> Result<(), Error> {
    if !path.is_file() {
        return Ok(());
    }
    let file = File::open(path).map_err(|error| Error::file(path, error))?;
    let mut reader = Reader::new(path, file).map_err(|_| not_results(path))?;
    while let Some(row) = reader.next_row()? {
        check_belongs(&reader, &row, sweep)?;
    }
    Ok(())
}

fn check_belongs(
    reader: &Reader,
    row: &Row,
    (origin, columns, runs): (Origin, &Columns, &Runs),
) -> Result<(), Error> {
    let shard = row.shard.as_ref().and_then(|runs| runs.shard);
    let held = if let Some(other) = origin.difference(row.origin) {
        format!("results from {other}")
    } else if shard != runs.shard {
        shard.map_or("a whole sweep".to_owned(), |shard| format!("shard {shard}"))
    } else if reader.columns != *columns {
        "results with other columns".to_owned()
    } else if !runs.contains(row.key()) {
        format!("seed {}, which is not in {:?}", row.seed, runs.seeds)
    } else {
        return Ok(());
    };
    Err(refusal(&reader.path, held))
}

fn not_results(path: &Path) -> Error {
    refusal(path, "something other than a sweep's results")
}

fn refusal(path: &Path, held: impl std::fmt::Display) -> Error {
    Error::file(
        path,
        format_args!("it holds {held}, and is left as it is: delete it, or give another -o"),
    )
}
