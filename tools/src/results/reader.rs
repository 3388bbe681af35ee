//! Reading a file of rows back, a line at a time, in either format.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Columns, Row, csv, json};
use crate::{Disk, Error};

/// The longest row: 16 MiB.
const MAX_LINE: u64 = 16 << 20;

/// How far down the file the header may be, and over how many lines a cell may go.
const MAX_LINES: u64 = 100;

/// How a row of JSON Lines starts.
const ROW_START: &str = "{\"seed\":";

/// The rows of one file, in its order. A last line that was cut short is left out.
pub struct Reader {
    pub path: PathBuf,
    pub columns: Columns,
    lines: Lines,
    /// Whether the last line is a row that has yet to be given out.
    is_waiting: bool,
    syntax: Syntax,
}

enum Syntax {
    Csv(Box<csv::Layout>),
    JsonLines(json::Layout),
}

impl Reader {
    pub fn open(disk: &Disk, path: &Path) -> Result<Reader, Error> {
        Reader::new(path, disk.open(path).map_err(|error| Error::file(path, error))?)
    }

    pub fn new(path: &Path, input: impl Read + 'static) -> Result<Reader, Error> {
        let mut reader = Reader {
            path: path.to_owned(),
            columns: Columns::default(),
            lines: Lines::new(input).map_err(|error| Error::file(path, error))?,
            is_waiting: false,
            syntax: Syntax::JsonLines(json::Layout::default()),
        };
        // CSV may have a title above its header. JSON Lines has no header, and nothing but rows.
        let (mut first_flaw, mut stray_run, mut is_json) = (None, None, false);
        while reader.advance()? && reader.lines.number <= MAX_LINES {
            let line = &reader.lines.line;
            match (json::Layout::of_row(line), first_flaw) {
                (Ok(_), Some(flaw)) => return Err(flaw),
                (Ok((layout, columns)), None) => {
                    let syntax = Syntax::JsonLines(layout);
                    return Ok(Reader { columns, syntax, is_waiting: true, ..reader });
                }
                (Err(why), flaw) => first_flaw = flaw.or_else(|| Some(reader.error(why))),
            }
            is_json |= line.starts_with(ROW_START);
            if let Some(layout) = csv::Layout::of_header(line).filter(|_| !is_json) {
                stray_run.map_or(Ok(()), Err)?;
                reader.syntax = Syntax::Csv(Box::new(layout.map_err(|why| reader.error(why))?));
                reader.is_waiting = reader.advance()?;
                if let Syntax::Csv(layout) = &mut reader.syntax {
                    reader.columns = layout.find_columns();
                }
                return Ok(reader);
            } else if csv::holds_a_run(line) {
                stray_run
                    .get_or_insert(reader.error("this run is above the header: move it below"));
            }
        }
        // A sweep with no rows yet is empty, or part of one line.
        let Lines { line, number, .. } = &reader.lines;
        let is_start = line.bytes().zip(ROW_START.bytes()).all(|(found, due)| found == due);
        if *number == 0 || *number == 1 && is_start && reader.may_be_cut() {
            return Ok(reader);
        } else if let Some(flaw) = first_flaw.filter(|_| is_json) {
            return Err(flaw);
        }
        let reason = "this is not a sweep's results, which are CSV with the columns `seed` and \
                      `passed`, or JSON Lines";
        Err(Error::file(path, reason))
    }

    /// From now on, reads only the metrics at these places among its own, in this order.
    pub fn select(&mut self, places: &[usize]) {
        let own = match &mut self.syntax {
            Syntax::Csv(layout) => &mut layout.metrics,
            Syntax::JsonLines(layout) => &mut layout.metrics,
        };
        *own = places.iter().map(|&at| own[at]).collect();
        self.columns.metrics = places.iter().map(|&at| self.columns.metrics[at].clone()).collect();
    }

    /// The bytes of the last row that was read.
    pub fn place(&self) -> Range<u64> {
        self.lines.place.clone()
    }

    /// Whether the last line that was read has its line break.
    pub fn ends_a_line(&self) -> bool {
        self.lines.line.ends_with(char::from(self.lines.terminator))
    }

    pub fn next_row(&mut self) -> Result<Option<Row>, Error> {
        if !std::mem::take(&mut self.is_waiting) && !self.advance()? {
            return Ok(None);
        }
        let row = match &mut self.syntax {
            Syntax::Csv(layout) => layout.row(),
            Syntax::JsonLines(layout) => layout.row(&self.lines.line),
        };
        let fits =
            |row: &Row| row.setting.values.iter().map(|(path, _)| path).eq(&self.columns.paths);
        match row {
            Ok(row) if fits(&row) => Ok(Some(row)),
            Ok(_) => Err(self.error("it varies other paths than the first row does")),
            Err(_) if self.may_be_cut() => Ok(None),
            Err(reason) => Err(self.error(reason)),
        }
    }

    /// A spreadsheet may leave out the last line break, and what is wrong with that line still counts.
    fn may_be_cut(&self) -> bool {
        !self.ends_a_line()
            && match &self.syntax {
                Syntax::Csv(layout) => !layout.has_origin(),
                // A power cut can leave zeros where the last bytes were to go.
                Syntax::JsonLines(_) => json::is_cut_short(self.lines.line.trim_end_matches('\0')),
            }
    }

    /// Moves to the next row that holds anything, if there is one.
    fn advance(&mut self) -> Result<bool, Error> {
        let mut advance = || {
            let has_line = self.lines.advance(match self.syntax {
                // A spreadsheet saves an empty row as its separators.
                Syntax::Csv(_) => |c| c.is_alphanumeric() || "\0\u{fffd}".contains(c),
                // MS-DOS's `copy` ends a file with Ctrl-Z.
                Syntax::JsonLines(_) => |c| !c.is_whitespace() && c != '\u{1a}',
            })?;
            if let Syntax::Csv(layout) = &mut self.syntax {
                let first = self.lines.number;
                while !layout.cells.split(&self.lines.line) && self.lines.extend()? {
                    if self.lines.number > first + MAX_LINES {
                        self.lines.number = first;
                        return Err(io::Error::other("a quote is not closed"));
                    }
                }
            }
            Ok(has_line)
        };
        advance().map_err(|error| self.error(error))
    }

    fn error(&self, reason: impl std::fmt::Display) -> Error {
        Error::file(&self.path, format_args!("line {}: {reason}", self.lines.number))
    }
}

/// The lines of a text in UTF-8 or UTF-16.
struct Lines {
    input: Box<dyn BufRead>,
    terminator: u8,
    bytes: Vec<u8>,
    line: String,
    number: u64,
    place: Range<u64>,
}

impl Lines {
    fn new(input: impl Read + 'static) -> io::Result<Lines> {
        let mut text =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let mut start = Vec::new();
        text.by_ref().take(32 << 10).read_to_end(&mut start)?;
        // Excel's "CSV (Macintosh)" ends each line with a carriage return alone.
        let first = start.windows(2).find(|pair| b"\r\n".contains(&pair[0]));
        let is_mac = first.is_some_and(|pair| pair[0] == b'\r' && !b"\r\n".contains(&pair[1]));
        Ok(Lines {
            input: Box::new(BufReader::with_capacity(32 << 10, io::Cursor::new(start).chain(text))),
            terminator: if is_mac { b'\r' } else { b'\n' },
            bytes: Vec::new(),
            line: String::new(),
            number: 0,
            place: 0..0,
        })
    }

    /// Moves to the next line that has any content, if there is one.
    fn advance(&mut self, is_content: fn(char) -> bool) -> io::Result<bool> {
        loop {
            self.bytes.clear();
            self.place.start = self.place.end;
            let has_line = self.extend()?;
            if !has_line || self.line.contains(is_content) {
                return Ok(has_line);
            }
        }
    }

    /// Adds the next line to this one, if there is one.
    fn extend(&mut self) -> io::Result<bool> {
        let room = MAX_LINE - self.bytes.len() as u64;
        let length = self.input.by_ref().take(room).read_until(self.terminator, &mut self.bytes)?;
        if length == 0 {
            return Ok(false);
        }
        self.number += 1;
        if length as u64 == room {
            return Err(io::Error::other("a row is at most 16 MiB"));
        }
        self.place.end += length as u64;
        match str::from_utf8(&self.bytes) {
            Ok(line) => line.clone_into(&mut self.line),
            Err(_) => self.line = String::from_utf8_lossy(&self.bytes).into_owned(),
        }
        Ok(true)
    }
}
