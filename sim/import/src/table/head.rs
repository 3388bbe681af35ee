//! What stands above a table's data: titles, comments and the header.

use super::layout::Layout;
use super::splitter::{Cells, Splitter};

/// The lines of a table up to its first sound row.
#[derive(Default)]
pub(super) struct Head<'a> {
    /// The last line that has a name for each column, or failing that for some of them.
    pub header: Option<&'a str>,
    /// Whether it has too few names.
    pub is_short: bool,
    /// The first sound row, after any flawed ones just above it.
    pub rows: Vec<&'a str>,
}

impl<'a> Head<'a> {
    pub fn read(
        lines: impl Iterator<Item = &'a str>,
        layout: &Layout,
        splitter: &mut Splitter<'a>,
    ) -> Head<'a> {
        let mut head = Head::default();
        for line in lines {
            let cells = splitter.split(line.trim_start_matches('#'));
            let has_whole_header = head.header.is_some() && !head.is_short;
            if !is_comment(line) && layout.is_data(cells) {
                head.rows.push(line);
                break;
            } else if layout.is_header(cells) && !(is_comment(line) && head.header.is_some()) {
                head = Head { header: Some(line), ..Head::default() };
            } else if layout.is_short_header(cells) && !has_whole_header && !is_comment(line) {
                head = Head { header: Some(line), is_short: true, rows: Vec::new() };
            } else if layout.is_flawed_data(cells) {
                head.rows.push(line);
            }
        }
        head
    }
}

/// The names in a header. Where spaces part the columns, `Time (ms)` is still one name.
pub(super) fn names(cells: &Cells<'_>, layout: &Layout) -> Vec<String> {
    let mut names = Vec::<String>::new();
    for cell in cells {
        match names.last_mut().filter(|_| layout.separator == b' ' && cell.starts_with(['(', '[']))
        {
            Some(name) if !name.ends_with([')', ']']) => *name = format!("{name} {cell}"),
            _ => names.push(cell.to_string()),
        }
    }
    names
}

pub(super) fn is_comment(line: &str) -> bool {
    // A spreadsheet's errors start the same way: #N/A, #REF!, #DIV/0!
    let is_error = |rest: &str| {
        ["N/A", "DIV/", "REF!", "NUM!", "VALUE!", "NAME?", "NULL!"]
            .iter()
            .any(|error| rest.starts_with(error))
    };
    line.trim_start().strip_prefix('#').is_some_and(|rest| !is_error(rest))
}
