//! Reading a file of rows back, as it was written or as a spreadsheet has saved it again.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::{Map, Value as Json};

use super::row::{Columns, JsonRow, Row, TRAILING};
use super::{Failure, Setting};
use crate::{Disk, Error};

/// The longest line: 16 MiB.
const MAX_LINE: u64 = 16 << 20;

/// How far down the file the header may be.
const MAX_TITLE_LINES: u64 = 100;

type Object = Map<String, Json>;

/// The rows of one file, in its order. A last line that was cut short is left out.
pub struct Reader {
    pub path: PathBuf,
    pub columns: Columns,
    /// The bytes of the last line that was read.
    pub place: Range<u64>,
    input: Box<dyn BufRead>,
    line: String,
    line_number: u64,
    /// Whether `line` is a row that has yet to be given out.
    is_waiting: bool,
    /// `None` for JSON Lines.
    splitter: Option<Splitter>,
}

impl Reader {
    pub fn open(disk: &Disk, path: &Path) -> Result<Reader, Error> {
        Reader::new(path, disk.open(path).map_err(|error| Error::file(path, error))?)
    }

    pub fn new(path: &Path, input: impl Read + 'static) -> Result<Reader, Error> {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let mut reader = Reader {
            path: path.to_owned(),
            columns: Columns::default(),
            place: 0..0,
            input: Box::new(BufReader::with_capacity(32 << 10, text)),
            line: String::new(),
            line_number: 0,
            is_waiting: false,
            splitter: None,
        };
        while reader.next_line()? && reader.line_number <= MAX_TITLE_LINES {
            if let Ok(row) = serde_json::from_str::<JsonRow<Object, Object>>(&reader.line) {
                reader.columns = Columns {
                    paths: row.values.keys().cloned().collect(),
                    metrics: row.metrics.keys().cloned().collect(),
                    has_shard: row.shard.is_some(),
                };
                return Ok(Reader { is_waiting: true, ..reader });
            }
            for mut splitter in b",;\t|".map(Splitter::new) {
                if let Some(columns) = columns_of(&splitter.split(&reader.line)) {
                    return Ok(Reader { columns, splitter: Some(splitter), ..reader });
                }
            }
        }
        // JSON Lines has no header, so a sweep with no rows yet is empty, or part of one line.
        let is_start = reader.line.bytes().zip(*b"{\"seed\":").all(|(found, due)| found == due);
        if reader.line_number <= 1 && is_start && !reader.ends_a_line() {
            return Ok(reader);
        }
        Err(Error::file(
            path,
            "this is not a sweep's results: they start with a header from `seed` to `origin`",
        ))
    }

    /// Whether the last line that was read has its line break.
    pub fn ends_a_line(&self) -> bool {
        self.line.ends_with('\n')
    }

    /// Moves to the next line that holds anything, if there is one.
    fn next_line(&mut self) -> Result<bool, Error> {
        loop {
            let mut bytes = Vec::with_capacity(self.line.len() + 64);
            let read = self.input.by_ref().take(MAX_LINE).read_until(b'\n', &mut bytes);
            match read.map_err(|error| Error::file(&self.path, error))? as u64 {
                0 => return Ok(false),
                MAX_LINE => return Err(self.error("a line is at most 16 MiB")),
                length => self.place = self.place.end..self.place.end + length,
            }
            self.line_number += 1;
            self.line = String::from_utf8(bytes)
                .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned());
            if self.line.contains(char::is_alphanumeric) {
                return Ok(true);
            }
        }
    }

    /// An error with the last line that was read.
    pub fn error(&self, reason: impl std::fmt::Display) -> Error {
        Error::file(&self.path, format_args!("line {}: {reason}", self.line_number))
    }

    pub fn next_row(&mut self) -> Result<Option<Row>, Error> {
        if !std::mem::take(&mut self.is_waiting) && !self.next_line()? {
            return Ok(None);
        }
        let row = match &mut self.splitter {
            Some(splitter) => {
                csv_row(&self.columns, splitter.separator, &splitter.split(&self.line))
            }
            None => json_row(&self.columns, &self.line),
        };
        match row {
            Ok(row) => Ok(Some(row)),
            Err(_) if !self.ends_a_line() => Ok(None),
            Err(reason) => Err(self.error(reason)),
        }
    }
}

/// Splits a line into cells. A row is never more than a line, so a cut cannot harm the next one.
struct Splitter {
    separator: u8,
    parser: csv_core::Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Splitter {
    fn new(separator: u8) -> Splitter {
        let parser = csv_core::ReaderBuilder::new().delimiter(separator).build();
        Splitter { separator, parser, bytes: Vec::new(), ends: Vec::new() }
    }

    fn split(&mut self, line: &str) -> Vec<&str> {
        self.bytes.resize(line.len() + 1, 0);
        self.ends.resize(line.len() + 2, 0);
        self.parser.reset();
        let line = line.trim_end_matches(['\r', '\n']).as_bytes();
        let (_, _, length, ended) = self.parser.read_record(line, &mut self.bytes, &mut self.ends);
        self.ends[ended] = length;
        let text = str::from_utf8(&self.bytes[..length]).unwrap_or_default();
        let mut start = 0;
        let cell = |&end: &usize| {
            text.get(std::mem::replace(&mut start, end)..end).unwrap_or_default().trim()
        };
        let mut cells: Vec<&str> = self.ends[..=ended].iter().map(cell).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        cells
    }
}

fn text(cell: &str) -> String {
    cell.strip_prefix('\'').unwrap_or(cell).to_owned()
}

fn columns_of(header: &[&str]) -> Option<Columns> {
    // Someone may have added columns of their own at the end.
    let header = &header[..=header.iter().position(|&name| name == "origin")?];
    let has_shard = header.ends_with(&TRAILING);
    let trailing =
        Vec::from_iter(TRAILING.into_iter().filter(|&name| has_shard || name != "shard"));
    let middle = header.strip_prefix(&["seed"])?.strip_suffix(trailing.as_slice())?;
    let at = middle.windows(2).position(|pair| pair == ["passed", "digest"])?;
    let names = |cells: &[&str]| cells.iter().map(|cell| text(cell)).collect();
    Some(Columns { paths: names(&middle[..at]), metrics: names(&middle[at + 2..]), has_shard })
}

fn read<T: FromStr>(column: &str, cell: &str) -> Result<T, String> {
    cell.parse().map_err(|_| format!("{cell:?} is not a value of `{column}`"))
}

fn csv_row(columns: &Columns, separator: u8, cells: &[&str]) -> Result<Row, String> {
    let Columns { paths, metrics, has_shard } = columns;
    let expected = 2 + paths.len() + metrics.len() + TRAILING.len() + usize::from(*has_shard);
    if cells.len() < expected {
        return Err(format!("it has {} cells, and the header has {expected}", cells.len()));
    }
    let with_point = |cell: &str| {
        let number = (separator == b';').then(|| cell.replace(',', "."));
        number.filter(|number| number.parse::<f64>().is_ok())
    };
    let (values, rest) = cells[1..].split_at(paths.len());
    let (figures, last) = rest[2..].split_at(metrics.len());
    let figure = |(name, cell): (&String, &&str)| {
        let number: f64 = match *cell {
            "" => return Ok(None),
            cell => read(name, with_point(cell).as_deref().unwrap_or(cell))?,
        };
        if number.is_finite() { Ok(Some(number)) } else { Err(format!("`{name}` is {cell}")) }
    };
    let passed: bool = read("passed", &rest[0].to_ascii_lowercase())?;
    let setting = Setting {
        index: read("setting", last[2])?,
        scenario: text(last[3]),
        set: match last[4] {
            "" => Vec::new(),
            set => serde_json::from_str(set).map_err(|error| format!("in `set`: {error}"))?,
        },
        values: values.iter().map(|cell| with_point(cell).unwrap_or_else(|| text(cell))).collect(),
    };
    Ok(Row {
        seed: read("seed", cells[0])?,
        setting: Arc::new(setting),
        digest: rest[1].chars().filter(char::is_ascii_hexdigit).collect(),
        metrics: metrics.iter().zip(figures).map(figure).collect::<Result<_, _>>()?,
        failure: (!passed).then(|| Failure::new(&text(last[0]), &text(last[1]))),
        shard: has_shard.then(|| read("shard", last[5])).transpose()?,
        origin: read("origin", cells[expected - 1])?,
    })
}

fn json_row(columns: &Columns, line: &str) -> Result<Row, String> {
    let row: JsonRow<Object, Object> =
        serde_json::from_str(line).map_err(|error| error.to_string())?;
    if !row.values.keys().eq(&columns.paths) || !row.metrics.keys().eq(&columns.metrics) {
        return Err("its values and metrics are not those of the first row".to_owned());
    }
    let value = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let values = row.values.values().map(value).collect();
    Ok(Row {
        seed: row.seed,
        setting: Arc::new(Setting {
            index: row.setting,
            scenario: row.scenario,
            set: row.set,
            values,
        }),
        digest: row.digest.chars().filter(char::is_ascii_hexdigit).collect(),
        metrics: row.metrics.values().map(Json::as_f64).collect(),
        failure: row.failure.map(|failure| Failure::new(&failure.cause, &failure.detail)),
        shard: row.shard.map(|shard| read("shard", &shard)).transpose()?,
        origin: read("origin", &row.origin)?,
    })
}
