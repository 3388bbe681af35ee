//! Tables of numbers, as people export them.
//!
//! The separator, the decimal mark and the header are worked out from the file. Title rows, blank
//! rows, `#` comments and repeats of the header are passed over.

mod head;
mod layout;
mod numbers;
mod splitter;

pub(crate) use numbers::is_blank;

use waylay_core::value::{DataFile, Problem};

use self::head::{Head, is_comment, names};
use self::layout::Layout;
use self::numbers::{is_grouped, is_numeric};
use self::splitter::Splitter;

/// How many lines are looked at to find the separator and the columns of numbers.
const SAMPLE: usize = 200;

/// Whether `word` is in `list`, which has spaces between its words.
pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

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
    /// The rows that come after a repeat of the header.
    parts: Vec<usize>,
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
        let mut lines = lines();
        let Head { header, is_short, rows } = Head::read(&mut lines, &layout, &mut splitter);
        let written = header.map(|line| splitter.split(line.trim_start_matches('#')).to_vec());
        let mut table = Table::new(file, written.as_ref().map(|cells| names(cells, &layout)));
        table.separator = layout.separator;
        table.columns = table.columns.max(layout.columns.len());
        let first_row = rows.first().copied();
        for line in rows.into_iter().chain(lines).filter(|line| !is_comment(line)) {
            match splitter.split(line) {
                cells if Some(cells) == written.as_deref() => table.parts.push(table.rows.len()),
                cells => table.push(line, cells.iter().map(|cell| &**cell)),
            }
        }
        let first_row = first_row.filter(|_| !table.rows.is_empty());
        let first_row = first_row.ok_or_else(|| file.problem("found no rows of numbers"))?;
        // R and pandas number the rows, and give that column no name. R quotes the numbers, and
        // pandas leaves a space above them.
        let is_set_apart = header.is_some_and(|it| it.starts_with(' '))
            || first_row.starts_with('"') && !first_row.ends_with('"');
        let is_numbered = is_short && is_set_apart && table.is_numbered();
        if let Some(names) = table.header.as_mut().filter(|it| it.len() + 1 == table.columns)
            && is_numbered
        {
            names.insert(0, String::new());
        }
        table.comma = table.meaning_of_comma();
        Ok(table)
    }

    /// A table of some lines of `file`, with no rows yet. Its numbers have decimal points.
    pub(crate) fn new(file: &DataFile, header: Option<Vec<String>>) -> Table {
        let named = |names: &Vec<String>| names.iter().rposition(|name| !name.is_empty());
        Table {
            file: file.clone(),
            separator: b'\t',
            columns: header.as_ref().and_then(named).map_or(0, |last| last + 1),
            header,
            comma: Comma::Thousands,
            text: String::new(),
            ends: vec![0],
            rows: Vec::new(),
            parts: Vec::new(),
        }
    }

    /// Adds a row with the `cells` that were found on `line`, which is a slice of the file's text.
    pub(crate) fn push<'a>(&mut self, line: &str, cells: impl IntoIterator<Item = &'a str>) {
        self.rows.push((self.file.range_of(line).start as u32, self.ends.len() as u32 - 1));
        for cell in cells {
            self.text.push_str(cell);
            self.ends.push(self.text.len() as u32);
        }
    }

    /// Whether the first column counts the rows, from 0 or from 1.
    fn is_numbered(&self) -> bool {
        let counts = |from| self.rows().all(|row| row.text(0).parse() == Ok(row.index + from));
        counts(0) || counts(1)
    }

    /// Refuses a table in which commas both part the columns and mark fractions. It has no decimal
    /// point, and digits that stand beyond the last name of its header.
    pub(crate) fn check_commas(&self) -> Result<(), Problem> {
        let Some(header) = self.header().filter(|_| self.separator == b',') else { return Ok(()) };
        let is_split = |row: Row<'_>| is_numeric(row.text(header.len()));
        let cells = || (0..self.ends.len() - 1).map(|index| self.cell(index));
        if self.rows().any(is_split) && !cells().any(|cell| cell.contains('.') && is_numeric(cell))
        {
            return Err(Table::mixed_commas(&self.file, header.len()));
        }
        Ok(())
    }

    /// The complaint about such a file, whose header has this many `names`.
    pub(crate) fn mixed_commas(file: &DataFile, names: usize) -> Problem {
        file.problem(format_args!(
            "its rows have more cells than the {names} of its header: commas seem both to part the columns and to mark fractions"
        ))
        .hint("export it with decimal points (in C#, CultureInfo.InvariantCulture) or with ; between the columns, or name every column")
    }

    /// The file that it came from.
    pub fn file(&self) -> &DataFile {
        &self.file
    }

    /// The columns' names, if there is a header. It may leave the last columns without any.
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
        let number = if point == '.'
            && let Ok(plain) = text.parse()
        {
            Some(plain)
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
            _ if point == ',' && text.parse::<f64>().is_ok_and(f64::is_finite) => Err(self
                .problem(format!(
                    "{text:?} has a decimal point, and other numbers have decimal commas"
                ))
                .hint("save the file with one decimal mark")),
            _ => {
                Err(self
                    .problem(format!("expected a number in column {}, found {text:?}", column + 1)))
            }
        }
    }

    /// Whether the header is repeated just above it, as when a program has been run again.
    pub(crate) fn follows_header(self) -> bool {
        self.table.parts.binary_search(&self.index).is_ok()
    }

    /// A problem that points at this row.
    pub fn problem(self, message: impl Into<String>) -> Problem {
        self.table.file.problem_at(self.table.rows[self.index].0 as usize, message)
    }
}
