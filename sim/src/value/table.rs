//! Tables of numbers, as people export them.
//!
//! The separator, the decimal mark and the header are worked out from the file. Title rows, blank
//! rows, `#` comments and repeats of the header are passed over.

use super::{DataFile, Problem};

/// How many lines are looked at to find the separator and the columns of numbers.
const SAMPLE: usize = 200;

/// In order of preference. A space stands for any run of white space.
const SEPARATORS: [u8; 5] = *b"\t;|, ";

/// What people put where a number is missing.
const BLANKS: [&str; 12] =
    ["", "-", "*", "na", "n/a", "#n/a", "nan", "null", "none", "lost", "timeout", "timed out"];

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
            columns: layout.numeric.len(),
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
                self.columns = layout.numeric.len().max(width(cells));
                self.header = Some(cells.iter().map(str::to_owned).collect());
                rows.clear();
            } else if cells.len() >= layout.numeric.len() && layout.numbers(cells).any(is_numeric) {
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

/// How many cells there are, less the empty ones that a trailing separator makes.
fn width(cells: &csv::StringRecord) -> usize {
    cells.len() - cells.iter().rev().take_while(|cell| cell.is_empty()).count()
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

fn is_blank(cell: &str) -> bool {
    BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(cell))
}

/// Whether `cell` looks like a number, whatever its decimal mark.
fn is_numeric(cell: &str) -> bool {
    let is_part = |c: char| c.is_ascii_digit() || ".,+-−eE\u{a0}\u{202f}".contains(c);
    cell.chars().all(is_part)
        && cell.contains(|c: char| c.is_ascii_digit())
        && !cell.starts_with(['e', 'E', ','])
        && !cell.ends_with(',')
        && (!(cell.contains(',') && cell.contains('.'))
            || is_grouped(cell, ',', '.')
            || is_grouped(cell, '.', ','))
}

/// Whether `group` parts the whole number in threes, as in `12,345.6`.
fn is_grouped(cell: &str, group: char, point: char) -> bool {
    let (whole, fraction) = cell.split_once(point).unwrap_or((cell, ""));
    let mut groups = whole.trim_start_matches(['-', '+', '−']).split(group);
    let leads = groups
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
    leads && groups.all(|digits| digits.len() == 3) && !fraction.contains(group)
}

/// A separator, and which of the columns that it makes hold numbers.
struct Layout {
    separator: u8,
    numeric: Vec<bool>,
}

impl Layout {
    /// The separator that gives the most columns of numbers, short of splitting decimal commas.
    fn of(lines: &[&str]) -> Option<Layout> {
        let layouts = SEPARATORS.iter().filter_map(|&separator| Layout::with(separator, lines));
        let mut layouts: Vec<Layout> =
            layouts.filter(|layout| layout.numeric.contains(&true)).collect();
        let is_split = |layout: &Layout| layout.numeric.len() > 1;
        let has_header = |layout: &Layout| {
            let mut splitter = Splitter::new(layout.separator);
            let mut above = lines.iter().map_while(|line| {
                let cells = splitter.split(line);
                (!layout.is_data(cells)).then(|| layout.is_header(cells))
            });
            above.any(|is_header| is_header)
        };
        let is_whole = |layout: &Layout| !layout.numeric.contains(&false);
        // A header that agrees with a separator is the best evidence for it.
        layouts.sort_by_key(|layout| {
            let is_sure = is_split(layout) && !b", ".contains(&layout.separator);
            (
                !is_sure,
                !(is_split(layout) && has_header(layout)),
                !has_header(layout),
                !is_split(layout),
                !is_whole(layout),
            )
        });
        layouts.into_iter().next()
    }

    fn with(separator: u8, lines: &[&str]) -> Option<Layout> {
        let mut splitter = Splitter::new(separator);
        let mut widest = 0;
        let rows = lines.iter().map(|line| {
            let cells = splitter.split(line);
            widest = widest.max(width(cells));
            cells.iter().map(is_numeric).collect()
        });
        let mut rows: Vec<Vec<bool>> = rows.filter(|row: &Vec<bool>| row.contains(&true)).collect();
        let worded =
            lines.iter().filter(|line| line.contains(|c: char| c.is_ascii_digit())).count();
        if rows.is_empty() || rows.len() * 2 < worded {
            return None;
        }
        rows.sort_by_key(Vec::len);
        let is_numeric = |column| {
            rows.iter().filter(|row| row.get(column) == Some(&true)).count() * 4 > rows.len()
        };
        Some(Layout {
            separator,
            numeric: (0..rows[rows.len() / 2].len().min(widest)).map(is_numeric).collect(),
        })
    }

    /// The cells in columns of numbers.
    fn numbers<'a>(&self, cells: &'a csv::StringRecord) -> impl Iterator<Item = &'a str> {
        cells.iter().zip(&self.numeric).filter(|(_, numeric)| **numeric).map(|(cell, _)| cell)
    }

    fn is_data(&self, cells: &csv::StringRecord) -> bool {
        let columns = self.numeric.iter().filter(|numeric| **numeric).count();
        let numbers = self.numbers(cells).filter(|cell| is_numeric(cell)).count();
        let leads = cells.iter().next().is_some_and(is_numeric);
        numbers > 0 && (leads || numbers * 2 > columns)
    }

    fn is_header(&self, cells: &csv::StringRecord) -> bool {
        let named = cells.iter().filter(|cell| !cell.is_empty()).count();
        let fits = cells.len() >= self.numeric.len() && named * 2 > self.numeric.len();
        // A sentence is a title, though it would fit a table of one column.
        let is_sentence = cells.len() == 1 && cells[0].split_whitespace().count() > 3;
        fits && !is_sentence && !self.numbers(cells).any(is_numeric)
    }
}

/// Splits lines into trimmed cells, minding quotes.
struct Splitter {
    separator: u8,
    cells: csv::StringRecord,
}

impl Splitter {
    fn new(separator: u8) -> Splitter {
        Splitter { separator, cells: csv::StringRecord::new() }
    }

    fn split(&mut self, line: &str) -> &csv::StringRecord {
        self.cells.clear();
        if self.separator == b' ' {
            self.cells.extend(line.split_ascii_whitespace().map(|cell| cell.trim_matches('"')));
        } else if line.contains('"') {
            let mut builder = csv::ReaderBuilder::new();
            let mut reader =
                builder.has_headers(false).delimiter(self.separator).from_reader(line.as_bytes());
            let record = reader.records().flatten().next().unwrap_or_default();
            self.cells.extend(record.iter().map(|cell| cell.trim().trim_matches('"')));
        } else {
            self.cells.extend(line.split(char::from(self.separator)).map(str::trim));
        }
        &self.cells
    }
}
