//! Rows as CSV: as they are written, and as a spreadsheet or a script may have saved them again.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::str::FromStr;
use std::sync::Arc;

use csv_core::ReadRecordResult;
use waylay::value::plain;

use super::Directions;
use super::numbers::{Notation, looks_numeric};
use super::row::{Columns, FORMAT, Origin, Row, check_format, digest, read};
use crate::failure::Failure;
use crate::spreadsheet;
use crate::study::Setting;

/// The columns that every file has, apart from its paths and metrics.
const LEADING: [&str; 3] = ["seed", "passed", "digest"];
const TRAILING: [&str; 7] = ["cause", "detail", "setting", "scenario", "set", "vary", "origin"];

/// The columns that format 2 adds.
const ADDED: [&str; 3] = ["other_causes", "directions", "format"];

pub fn header(columns: &Columns) -> String {
    let mut line = "seed".to_owned();
    columns.paths.iter().for_each(|path| push_text(&mut line, path));
    line.push_str(",passed,digest");
    columns.metrics.iter().for_each(|metric| push_text(&mut line, metric));
    let shard = if columns.has_shard { ",shard" } else { "" };
    let added =
        columns.directions.as_ref().map_or(String::new(), |_| format!(",{}", ADDED.join(",")));
    format!("{line},cause,detail,setting,scenario,set,vary{shard}{added},origin\n")
}

pub fn line(columns: &Columns, row: &Row, shard: Option<String>) -> Result<String, fmt::Error> {
    let Setting { index, scenario, set, values } = &*row.setting;
    let mut line = String::with_capacity(1024 + 8 * row.metrics.len());
    write!(line, "{}", row.seed)?;
    values.iter().for_each(|(_, value)| push_text(&mut line, value));
    write!(line, ",{},", row.failure.is_none())?;
    row.digest.map_or(Ok(()), |digest| write!(line, "{digest:016x}"))?;
    for metric in &row.metrics {
        line.push(',');
        match *metric {
            None => {}
            Some(0.0) => line.push('0'),
            // Most are counts, and a whole number is quicker to write.
            Some(number) if f64::from(number as u32) == number => {
                write!(line, "{}", number as u32)?
            }
            Some(number) => write!(line, "{number}")?,
        }
    }
    push_text(&mut line, row.failure.as_ref().map_or("", |failure| &failure.cause));
    push_text(&mut line, row.failure.as_ref().map_or("", |failure| &failure.detail));
    write!(line, ",{index}")?;
    push_text(&mut line, scenario);
    push_text(&mut line, &json_list(set));
    push_text(&mut line, &json_list(&row.setting.changes()));
    shard.iter().for_each(|shard| push_text(&mut line, shard));
    if let Some(directions) = &columns.directions {
        push_text(&mut line, &json_list(&row.other_causes));
        push_text(&mut line, directions.as_str());
        write!(line, ",{FORMAT}")?;
    }
    writeln!(line, ",{}", row.origin)?;
    Ok(line)
}

fn json_list(items: &[String]) -> String {
    let mut json =
        if items.is_empty() { String::new() } else { serde_json::json!(items).to_string() };
    // JSON leaves some control codes as they are, and `plain` would spell them its own way.
    while let Some(code) = json.chars().find(|c| c.is_control()) {
        json = json.replace(code, &format!("\\u{:04x}", u32::from(code)));
    }
    json
}

/// Adds a cell.
fn push_text(line: &mut String, text: &str) {
    let guard = spreadsheet::guard(text);
    let text = plain(text);
    if text.contains([',', '"', ';']) {
        line.extend([",\"", guard, &text.replace('"', "\"\""), "\""]);
    } else {
        line.extend([",", guard, &text]);
    }
}

/// The cells of one row.
pub struct Cells {
    separator: u8,
    parser: csv_core::Reader,
    text: Vec<u8>,
    ends: Vec<usize>,
    count: usize,
}

impl Cells {
    pub fn new(separator: u8) -> Cells {
        let parser = csv_core::ReaderBuilder::new().delimiter(separator).build();
        Cells { separator, parser, text: Vec::new(), ends: Vec::new(), count: 0 }
    }

    /// Takes the cells of `line`. Returns false if it ends between quotes.
    pub fn split(&mut self, line: &str) -> bool {
        self.text.resize(line.len() + 2, 0);
        self.ends.resize(self.ends.len().max(line.len() + 2), 0);
        self.parser.reset();
        let (mut length, mut result) = (0, ReadRecordResult::InputEmpty);
        self.count = 0;
        for input in [line.trim_end_matches(['\r', '\n']), "\n"] {
            if result == ReadRecordResult::InputEmpty && !input.is_empty() {
                let (text, ends) = (&mut self.text[length..], &mut self.ends[self.count..]);
                let (written, ended);
                (result, _, written, ended) = self.parser.read_record(input.as_bytes(), text, ends);
                (length, self.count) = (length + written, self.count + ended);
            }
        }
        self.text.truncate(length);
        result == ReadRecordResult::Record
    }

    /// A function that gives each cell. One past the end of the row is empty.
    fn cells<'a>(&'a self) -> impl Fn(usize) -> &'a str + Copy {
        let (text, ends) =
            (str::from_utf8(&self.text).unwrap_or_default(), &self.ends[..self.count]);
        move |at| {
            let start = at.checked_sub(1).map_or(Some(&0), |before| ends.get(before));
            let cell = start.zip(ends.get(at)).and_then(|(&start, &end)| text.get(start..end));
            cell.unwrap_or_default().trim_ascii()
        }
    }
}

/// Where each thing is in a file's rows, going by its header.
pub struct Layout {
    pub cells: Cells,
    /// The places of the metrics.
    pub metrics: Vec<usize>,
    names: Vec<String>,
    leading: [usize; 3],
    trailing: [usize; 7],
    shard: Option<usize>,
    /// `None` in format 1.
    added: Option<[usize; 3]>,
    /// Those of the first row.
    directions: Option<Directions>,
    notation: Notation,
    /// By number, since a setting is the same in each of its rows.
    settings: BTreeMap<usize, Arc<Setting>>,
}

impl Layout {
    /// The layout that `line` gives, if it is a header.
    pub fn of_header(line: &str) -> Option<Result<Layout, String>> {
        b",;\t|".map(Cells::new).into_iter().find_map(|mut cells| {
            cells.split(line);
            let names = Vec::from_iter((0..cells.count).map(cells.cells()).map(text));
            let has = |wanted| names.iter().any(|name| name.eq_ignore_ascii_case(wanted));
            (has("seed") && has("passed")).then(|| Layout::new(cells, names))
        })
    }

    fn new(cells: Cells, names: Vec<String>) -> Result<Layout, String> {
        let places = |wanted: &'static str| {
            let names = &names;
            (0..names.len()).filter(move |&at| names[at].eq_ignore_ascii_case(wanted))
        };
        // In format 1, someone's own column may have one of their names.
        let is_format_2 = ADDED.iter().filter(|name| places(name).count() > 0).count() > 1;
        let mut due = LEADING.iter().chain(&TRAILING).chain(ADDED.iter().filter(|_| is_format_2));
        if let Some(name) = due.find(|name| places(name).count() == 0) {
            return Err(format!("the column `{name}` is missing, and a sweep's results need it"));
        }
        // A metric may have the name of one of these.
        Ok(Layout {
            leading: LEADING.map(|name| places(name).next().unwrap_or_default()),
            trailing: TRAILING.map(|name| places(name).next_back().unwrap_or_default()),
            shard: places("shard").next_back(),
            added: is_format_2
                .then(|| ADDED.map(|name| places(name).next_back().unwrap_or_default())),
            notation: Notation::new(cells.separator),
            directions: None,
            metrics: Vec::new(),
            settings: BTreeMap::new(),
            names,
            cells,
        })
    }

    /// Tells the metrics from the paths and from people's own columns, by the first row, which is
    /// in `cells`.
    pub fn find_columns(&mut self) -> Columns {
        let cell = self.cells.cells();
        let ([.., digest], [cause, .., vary, _]) = (self.leading, self.trailing);
        let values = varied(cell(vary)).unwrap_or_default();
        let paths = Vec::from_iter(values.into_iter().map(|(path, _)| path));
        let mut taken = [&self.leading[..], &self.trailing, self.shard.as_slice()].concat();
        taken.extend(self.added.iter().flatten());
        taken.extend(
            paths.iter().filter_map(|path| {
                self.names.iter().position(|name| name.eq_ignore_ascii_case(path))
            }),
        );

        let is_metric = |&at: &usize| {
            let (name, first) = (&self.names[at], cell(at));
            let stem = name.split('[').next().unwrap_or_default();
            let is_figure = || is_blank(first) || looks_numeric(first);
            let is_among_them = (digest..cause).contains(&at) && !name.is_empty() && is_figure();
            !taken.contains(&at) && (stem.contains('.') && !stem.contains(' ') || is_among_them)
        };
        let metrics = Vec::from_iter((0..self.names.len()).filter(is_metric));
        metrics.iter().for_each(|&at| self.notation.learn(cell(at)));
        // If these are damaged, the row is refused as it is read.
        let directions = self.added.map(|[_, at, _]| directions(cell(at)).unwrap_or_default());
        self.directions = directions.clone();
        let names = metrics.iter().map(|&at| self.names[at].clone()).collect();
        self.metrics = metrics;
        Columns { paths, metrics: names, has_shard: self.shard.is_some(), directions }
    }

    /// Whether the row in `cells` has its origin, which a sweep writes last.
    pub fn has_origin(&self) -> bool {
        let [.., origin] = self.trailing;
        self.cells.cells()(origin).parse::<Origin>().is_ok()
    }

    /// The row that is in `cells`.
    pub fn row(&mut self) -> Result<Row, String> {
        let cell = self.cells.cells();
        let [seed, passed, hash] = self.leading;
        let [cause, detail, index, scenario, set, vary, origin] = self.trailing;
        if !self.has_origin() && (is_blank(cell(passed)) || whole::<u64>("", cell(seed)).is_err()) {
            return Err("it is not a run; if it is a row of totals or a note, delete it".to_owned());
        } else if self.cells.count <= origin {
            let (count, due) = (self.cells.count, self.names.len());
            return Err(format!("it has {count} cells, and the header has {due}"));
        }
        let origin = read("origin", cell(origin))?;
        let mut other_causes = Vec::new();
        if let Some(([others, written, format], first)) = self.added.zip(self.directions.as_ref()) {
            check_format(whole("format", cell(format))?)?;
            other_causes = list("other_causes", cell(others))?;
            if cell(written) != first.as_str() && directions(cell(written))? != *first {
                return Err("its `directions` are not those of the first row".to_owned());
            }
        }
        let index = whole("setting", cell(index))?;
        let setting = match self.settings.get(&index) {
            Some(setting) => setting.clone(),
            None => {
                let (set, values) = (list("set", cell(set))?, varied(cell(vary))?);
                let setting = Setting { index, scenario: text(cell(scenario)), set, values };
                self.settings.entry(index).or_insert(Arc::new(setting)).clone()
            }
        };
        let mut metrics = Vec::with_capacity(self.metrics.len());
        for &at in &self.metrics {
            let complaint =
                |why| format!("{:?} is not a value of `{}`: {why}", cell(at), self.names[at]);
            metrics.push(match cell(at) {
                "0" => Some(0.0),
                blank if is_blank(blank) => None,
                figure => Some(self.notation.read(figure).map_err(complaint)?),
            });
        }
        // A spreadsheet writes `passed` in its own language.
        let has_failed = ["false", "0"].iter().any(|no| cell(passed).eq_ignore_ascii_case(no))
            || !is_blank(cell(cause));
        Ok(Row {
            seed: whole("seed", cell(seed))?,
            setting,
            digest: digest(cell(hash)),
            metrics,
            failure: has_failed.then(|| Failure::new(&text(cell(cause)), &text(cell(detail)))),
            other_causes,
            shard: self.shard.map(|at| read("shard", cell(at))).transpose()?,
            origin,
        })
    }
}

/// Whether `line` has a run's origin in it, however its cells are separated.
pub fn holds_a_run(line: &str) -> bool {
    line.split(|c: char| !c.is_alphanumeric() && c != '-')
        .any(|word| word.parse::<Origin>().is_ok())
}

/// R writes `NA` in an empty cell.
fn is_blank(cell: &str) -> bool {
    matches!(cell, "" | "NA")
}

fn text(cell: &str) -> String {
    cell.strip_prefix('\'').unwrap_or(cell).to_owned()
}

/// A whole number, which may have been given a point and zeros. `1,000` is not one.
fn whole<T: FromStr>(column: &str, cell: &str) -> Result<T, String> {
    let padded = cell.split_once(['.', ',']).filter(|(_, zeros)| matches!(*zeros, "0" | "00"));
    read(column, padded.map_or(cell, |(number, _)| number))
}

fn directions(cell: &str) -> Result<Directions, String> {
    read("directions", if is_blank(cell) { "" } else { cell })
}

fn list(column: &str, cell: &str) -> Result<Vec<String>, String> {
    match is_blank(cell) {
        true => Ok(Vec::new()),
        false => serde_json::from_str(cell).map_err(|error| format!("in `{column}`: {error}")),
    }
}

fn varied(cell: &str) -> Result<Vec<(String, String)>, String> {
    let pair = |change: String| {
        let (path, value) = change.split_once('=').ok_or("in `vary`: a path has no value")?;
        Ok((path.to_owned(), value.to_owned()))
    };
    list("vary", cell)?.into_iter().map(pair).collect()
}
