//! From one line to its cells. A quote never reaches past its line, so a stray one in a title
//! swallows no row.

use std::borrow::Cow;

pub(super) type Cells<'a> = [Cow<'a, str>];

/// Splits lines into trimmed cells, minding quotes.
pub(super) struct Splitter<'a> {
    separator: u8,
    cells: Vec<Cow<'a, str>>,
    /// For lines with quotes. It is slow to build, and is built at the first.
    reader: Option<csv_core::Reader>,
    unquoted: Vec<u8>,
}

impl<'a> Splitter<'a> {
    pub fn new(separator: u8) -> Splitter<'a> {
        Splitter { separator, cells: Vec::new(), reader: None, unquoted: Vec::new() }
    }

    pub fn split(&mut self, line: &'a str) -> &Cells<'a> {
        self.cells.clear();
        if self.separator == b' ' {
            self.cells
                .extend(line.split_ascii_whitespace().map(|cell| cell.trim_matches('"').into()));
        } else if line.bytes().any(|byte| byte == b'"') {
            self.split_quoted(line.as_bytes());
        } else {
            self.cells
                .extend(line.split([char::from(self.separator)]).map(|cell| cell.trim().into()));
        }
        &self.cells
    }

    fn split_quoted(&mut self, mut rest: &[u8]) {
        let build = || csv_core::ReaderBuilder::new().delimiter(self.separator).build();
        let reader = self.reader.get_or_insert_with(build);
        reader.reset();
        self.unquoted.resize(rest.len(), 0);
        loop {
            let (result, read, written) = reader.read_field(rest, &mut self.unquoted);
            let cell = String::from_utf8_lossy(&self.unquoted[..written]);
            self.cells.push(cell.trim().trim_matches('"').to_owned().into());
            rest = &rest[read..];
            if result != (csv_core::ReadFieldResult::Field { record_end: false }) {
                return;
            }
        }
    }
}
