//! From one line to its cells. A quote never reaches past its line, so a stray one in a title
//! swallows no row.

/// Splits lines into trimmed cells, minding quotes.
pub(super) struct Splitter {
    separator: u8,
    cells: csv::StringRecord,
    /// For lines with quotes. It is slow to build, and is built at the first.
    reader: Option<csv_core::Reader>,
    unquoted: Vec<u8>,
}

impl Splitter {
    pub fn new(separator: u8) -> Splitter {
        Splitter { separator, cells: csv::StringRecord::new(), reader: None, unquoted: Vec::new() }
    }

    pub fn split(&mut self, line: &str) -> &csv::StringRecord {
        self.cells.clear();
        if self.separator == b' ' {
            self.cells.extend(line.split_ascii_whitespace().map(|cell| cell.trim_matches('"')));
        } else if line.contains('"') {
            self.split_quoted(line.as_bytes());
        } else {
            self.cells.extend(line.split(char::from(self.separator)).map(str::trim));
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
            self.cells.push_field(cell.trim().trim_matches('"'));
            rest = &rest[read..];
            if result != (csv_core::ReadFieldResult::Field { record_end: false }) {
                return;
            }
        }
    }
}
