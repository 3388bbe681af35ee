//! Tables of numbers, as people export them.
//!
//! The separator, the decimal mark and the header are worked out from the file. Title rows, blank
//! rows, `#` comments and repeats of the header are passed over.

mod layout;
mod numbers;
mod splitter;

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use self::layout::{Layout, width};
use self::numbers::{is_blank, is_grouped, is_numeric};
use self::splitter::Splitter;
use super::{DataFile, Problem};

/// How many lines are looked at to find the separator and the columns of numbers.
const SAMPLE: usize = 200;

/// A table read from text.
pub struct Table {
    file: DataFile,
    separator: u8,
    header: Option<Vec<String>>,
    columns: usize,
    comma: Comma,
    /// Every cell of the data, end to end, and where each ends.
    text: String,
    ends: Vec<u32>,
    /// For each row, where its line starts in the file, and the index of its first cell.
    rows: Vec<(u32, u32)>,
}

/// What a comma inside a number means in this file.
#[derive(Clone, Copy, PartialEq)]
enum Comma {
    Decimal,
    Thousands,
    Ambiguous,
}

impl Table {
    /// Reads `file`, which must have a row of numbers.
    pub fn parse(file: &DataFile) -> Result<Table, Problem> {
        let is_content =
            |line: &&str| line.contains(char::is_alphanumeric) && !line.starts_with("sep=");
        let lines = || file.text.lines().filter(is_content);
        let sample: Vec<&str> = lines().filter(|line| !is_comment(line)).take(SAMPLE).collect();
        let layout = Layout::of(&sample).ok_or_else(|| file.problem("found no rows of numbers"))?;
        let mut splitter = Splitter::new(layout.separator);
        let mut table = Table {
            file: file.clone(),
            separator: layout.separator,
            header: None,
            columns: layout.columns.len(),
            comma: Comma::Ambiguous,
            text: String::new(),
            ends: vec![0],
            rows: Vec::new(),
        };
        let mut lines = lines();
        let first_rows = table.read_head(&mut lines, &layout, &mut splitter);
        for line in first_rows.into_iter().chain(lines).filter(|line| !is_comment(line)) {
            let cells = splitter.split(line);
            if !table.header.as_ref().is_some_and(|header| cells == header) {
                table.rows.push((file.range_of(line).start as u32, table.ends.len() as u32 - 1));
                for cell in cells {
                    table.text.push_str(cell);
                    table.ends.push(table.text.len() as u32);
                }
            }
        }
        if table.rows.is_empty() {
            return Err(file.problem("found no rows of numbers"));
        }
        table.comma = table.meaning_of_comma();
        Ok(table)
    }

    /// Reads up to the first sound row, and returns it after any flawed ones just above it.
    /// The header is the last line above them that has a name for each column.
    fn read_head<'a>(
        &mut self,
        lines: impl Iterator<Item = &'a str>,
        layout: &Layout,
        splitter: &mut Splitter,
    ) -> Vec<&'a str> {
        let mut rows = Vec::new();
        for line in lines {
            let cells = splitter.split(line.trim_start_matches('#'));
            if !is_comment(line) && layout.is_data(cells) {
                rows.push(line);
                break;
            } else if layout.is_header(cells) && !(is_comment(line) && self.header.is_some()) {
                self.columns = layout.columns.len().max(width(cells));
                self.header = Some(cells.iter().map(str::to_owned).collect());
                rows.clear();
            } else if layout.is_flawed_data(cells) {
                rows.push(line);
            }
        }
        rows
    }

    /// The file that it came from.
    pub fn file(&self) -> &DataFile {
        &self.file
    }

    /// The columns' names, if there is a header.
    pub fn header(&self) -> Option<&[String]> {
        self.header.as_deref()
    }

    /// How many columns a typical row has.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The rows of data. There is at least one.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.rows.len()).map(|index| Row { table: self, index })
    }

    fn cell(&self, index: usize) -> &str {
        &self.text[self.ends[index] as usize..self.ends[index + 1] as usize]
    }

    fn meaning_of_comma(&self) -> Comma {
        if !self.text.contains(',') {
            return Comma::Thousands;
        }
        let numbers = || {
            (0..self.ends.len() - 1).map(|index| self.cell(index)).filter(|cell| is_numeric(cell))
        };
        if numbers().any(|cell| cell.contains(',') && !is_grouped(cell, ',', '.')) {
            Comma::Decimal
        } else if numbers().any(|cell| cell.contains('.') || cell.matches(',').count() > 1) {
            Comma::Thousands
        } else if self.separator == b';' {
            Comma::Decimal
        } else {
            Comma::Ambiguous
        }
    }
}

/// One row of a [`Table`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    index: usize,
}

impl<'a> Row<'a> {
    /// The text in `column`, trimmed. It is empty if the row is too short.
    pub fn text(self, column: usize) -> &'a str {
        let Table { rows, ends, .. } = self.table;
        let cell = rows[self.index].1 as usize + column;
        let end = rows.get(self.index + 1).map_or(ends.len() - 1, |next| next.1 as usize);
        if cell < end { self.table.cell(cell) } else { "" }
    }

    /// The number in `column`, or `None` if it is blank, or a word such as `NA` or `timeout`.
    pub fn number(self, column: usize) -> Result<Option<f64>, Problem> {
        let text = self.text(column);
        let (group, point) = match self.table.comma {
            Comma::Decimal => ('.', ','),
            Comma::Ambiguous if text.contains(',') => {
                let message =
                    format!("{text:?} could have a decimal comma or a thousands separator");
                return Err(self
                    .problem(message)
                    .hint("save the file with a decimal point and no separators in numbers"));
            }
            _ => (',', '.'),
        };
        let is_plain =
            point == '.' && text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b',');
        let number = if is_plain {
            text.parse().ok()
        } else if !text.contains(group) || is_grouped(text, group, point) {
            text.replace(|c: char| c == group || c.is_whitespace(), "")
                .replace(point, ".")
                .replace('−', "-")
                .parse()
                .ok()
        } else {
            None
        };
        match number {
            Some(number) if f64::is_finite(number) => Ok(Some(number)),
            _ if is_blank(text) => Ok(None),
            _ => {
                Err(self
                    .problem(format!("expected a number in column {}, found {text:?}", column + 1)))
            }
        }
    }

    /// A problem that points at this row.
    pub fn problem(self, message: impl Into<String>) -> Problem {
        self.table.file.problem_at(self.table.rows[self.index].0 as usize, message)
    }
}

/// The one spelling of `name`, whether or not its accents are stored apart, as macOS may store them.
pub(crate) fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

fn is_comment(line: &str) -> bool {
    // A spreadsheet's errors start the same way: #N/A, #REF!, #DIV/0!
    let is_error = |rest: &str| {
        ["N/A", "DIV/", "REF!", "NUM!", "VALUE!", "NAME?", "NULL!"]
            .iter()
            .any(|error| rest.starts_with(error))
    };
    line.trim_start().strip_prefix('#').is_some_and(|rest| !is_error(rest))
}
