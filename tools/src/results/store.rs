//! The file that a sweep adds to: what it holds already, and that this is the same sweep's.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::reader::Reader;
use super::{Columns, Format, Key, Row, Sweep};
use crate::disk::cannot_write;
use crate::{Disk, Error};

/// Runs that follow each other, in lines that follow each other.
#[derive(Clone, Serialize, Deserialize)]
struct Block {
    first: Key,
    last: Key,
    bytes: Range<u64>,
}

/// Which rows a file has, from its start up to some point.
#[derive(Default, Serialize, Deserialize)]
pub struct RowIndex {
    pub rows: u64,
    /// In the file's order.
    blocks: Vec<Block>,
    length: u64,
}

/// A sweep's file, locked and open at its end.
pub struct Store<'a> {
    pub format: Format,
    pub index: RowIndex,
    /// Whether it is a pipe or a device, which cannot be read back.
    pub is_stream: bool,
    sweep: &'a Sweep,
    path: PathBuf,
    file: BufWriter<File>,
}

impl<'a> Store<'a> {
    /// Opens or starts the file at `path`. It is read from where `index` ends, and `found` is given
    /// each row. A line that was cut short is taken off.
    pub fn open(
        disk: &Disk,
        path: &Path,
        sweep: &'a Sweep,
        index: RowIndex,
        found: impl FnMut(Row),
    ) -> Result<Store<'a>, Error> {
        disk.check_place(path)?;
        let (format, failed) = (Format::of(path)?, |error| cannot_write(path, error));
        let is_stream = fs::metadata(path).is_ok_and(|found| !found.is_file());
        let file =
            if is_stream { File::create(path) } else { open_locked(path) }.map_err(failed)?;
        let file = BufWriter::with_capacity(64 << 10, file);
        let mut store = Store { format, index, is_stream, sweep, path: path.to_owned(), file };

        let header = format.header(&sweep.columns);
        if !is_stream {
            store.read_on(&header, found)?;
            let (length, file) = (store.index.length, store.file.get_mut());
            file.set_len(length).and_then(|()| file.seek(SeekFrom::End(0))).map_err(failed)?;
        }
        if store.index.length == 0 {
            store.index.length = header.len() as u64;
            store.file.write_all(header.as_bytes()).map_err(failed)?;
        }
        store.flush().map(|()| store)
    }

    fn read_on(&mut self, header: &str, mut found: impl FnMut(Row)) -> Result<(), Error> {
        let (mut start, mut file) = (Vec::new(), self.file.get_ref());
        let read = file.take(header.len().max(1) as u64).read_to_end(&mut start);
        let length = read.and_then(|_| file.seek(SeekFrom::End(0)));
        if length.map_err(|error| Error::file(&self.path, error))? < self.index.length {
            self.index = RowIndex::default();
        }
        if start.len() < header.len() && header.as_bytes().starts_with(&start) {
            return Ok(());
        }
        let is_as_written = start == if header.is_empty() { b"{" } else { header.as_bytes() };

        // The reader is shown the header, and then what has not been indexed.
        start.truncate(if self.index.length > 0 { header.len() } else { 0 });
        let skipped = self.index.length - start.len() as u64;
        let rest = file.seek(SeekFrom::Start(self.index.length)).and_then(|_| file.try_clone());
        let rest = rest.map_err(|error| Error::file(&self.path, error))?;
        let reader = Reader::new(&self.path, io::Cursor::new(start).chain(rest));
        let mut reader = reader.map_err(|_| not_results(&self.path))?;
        let columns = Fit::of(&reader.columns, self.sweep);
        while let Some(row) = reader.next_row()? {
            check_belongs(&self.path, &row, columns, self.sweep)?;
            if !is_as_written {
                return Err(refusal(&self.path, "results that another program has saved again"));
            } else if reader.ends_a_line() {
                let Range { start, end } = reader.place();
                self.note(row.key(), skipped + start..skipped + end);
                found(row);
            }
        }
        match self.in_order().windows(2).find(|pair| pair[1].first <= pair[0].last) {
            Some([_, Block { first: (seed, _), .. }]) => {
                Err(refusal(&self.path, format_args!("a run of seed {seed} twice")))
            }
            _ => Ok(()),
        }
    }

    fn note(&mut self, key: Key, bytes: Range<u64>) {
        let RowIndex { rows, blocks, length } = &mut self.index;
        (*rows, *length) = (*rows + 1, bytes.end);
        match blocks.last_mut() {
            Some(last)
                if last.bytes.end == bytes.start
                    && self.sweep.runs.after(last.last) == Some(key) =>
            {
                (last.last, last.bytes.end) = (key, bytes.end);
            }
            _ => blocks.push(Block { first: key, last: key, bytes }),
        }
    }

    fn in_order(&self) -> Vec<Block> {
        let mut blocks = self.index.blocks.clone();
        blocks.sort_by_key(|block| block.first);
        blocks
    }

    /// Whether each row is followed by that of the next run.
    pub fn is_in_order(&self) -> bool {
        self.index.blocks.len() <= 1
    }

    /// The runs that it has no row for, in order.
    pub fn missing(&self) -> impl Iterator<Item = Key> + Send + use<'a> {
        let (runs, mut done) = (&self.sweep.runs, self.in_order().into_iter().peekable());
        let mut next = runs.first();
        std::iter::from_fn(move || {
            while let Some(block) = done.next_if(|block| Some(block.first) == next) {
                next = runs.after(block.last);
            }
            let key = next?;
            next = runs.after(key);
            Some(key)
        })
    }

    /// Adds the line of one run.
    pub fn append(&mut self, key: Key, line: &str) -> Result<(), Error> {
        self.note(key, self.index.length..self.index.length + line.len() as u64);
        self.file.write_all(line.as_bytes()).map_err(|error| self.stopped(error))
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.file.flush().map_err(|error| self.stopped(error))
    }

    fn stopped(&self, error: io::Error) -> Error {
        let advice = if self.is_stream { "" } else { "; the same command will go on from here" };
        Error::file(&self.path, format_args!("cannot write it: {error}{advice}"))
    }

    /// Puts the rows in order, if some were added that belong before others.
    pub fn finish(mut self, disk: &Disk) -> Result<(), Error> {
        self.flush()?;
        if self.is_in_order() {
            return Ok(());
        }
        let (mut output, mut file) = (disk.create(&self.path)?, self.file.get_ref());
        let mut copy = || {
            output.write_all(self.format.header(&self.sweep.columns).as_bytes())?;
            self.in_order().into_iter().try_for_each(|Block { bytes, .. }| {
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

/// Refuses to let `sweep` replace what is at `path`, unless it will have every run that is there.
pub fn check_replaceable(path: &Path, sweep: &Sweep) -> Result<(), Error> {
    if !path.is_file() {
        return Ok(());
    }
    let file = File::open(path).map_err(|error| Error::file(path, error))?;
    let mut reader = Reader::new(path, file).map_err(|_| not_results(path))?;
    let columns = Fit::of(&reader.columns, sweep);
    reader.select(&[]);
    while let Some(row) = reader.next_row()? {
        check_belongs(path, &row, columns, sweep)?;
    }
    Ok(())
}

/// How a file's columns compare with a sweep's.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Same,
    OlderFormat,
    Other,
}

impl Fit {
    fn of(columns: &Columns, sweep: &Sweep) -> Fit {
        match (&columns.directions, &sweep.columns.directions) {
            (None, Some(_)) => Fit::OlderFormat,
            _ if *columns == sweep.columns => Fit::Same,
            _ => Fit::Other,
        }
    }
}

fn check_belongs(path: &Path, row: &Row, columns: Fit, sweep: &Sweep) -> Result<(), Error> {
    let Sweep { origin, runs, .. } = sweep;
    let shard = row.shard.as_ref().and_then(|runs| runs.shard);
    let held = if columns == Fit::OlderFormat {
        "results from another build, of Waylay 0.1".to_owned()
    } else if let Some(other) = origin.difference(row.origin) {
        format!("results from {other}")
    } else if shard != runs.shard {
        shard.map_or("a whole sweep".to_owned(), |shard| format!("shard {shard}"))
    } else if columns == Fit::Other {
        "results with other columns".to_owned()
    } else if !runs.contains(row.key()) {
        format!("seed {}, which is not in {:?}", row.seed, runs.seeds)
    } else {
        return Ok(());
    };
    Err(refusal(path, held))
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
