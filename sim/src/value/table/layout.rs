//! Working out a table's separator and its columns of numbers.

use super::numbers::is_numeric;
use super::splitter::Splitter;

/// In order of preference. A space stands for any run of white space.
const SEPARATORS: [u8; 5] = *b"\t;|, ";

/// How many cells there are, less the empty ones that a trailing separator makes.
pub(super) fn width(cells: &csv::StringRecord) -> usize {
    cells.len() - cells.iter().rev().take_while(|cell| cell.is_empty()).count()
}

/// A separator, and which of the columns that it makes hold numbers.
pub(super) struct Layout {
    pub separator: u8,
    pub numeric: Vec<bool>,
}

impl Layout {
    /// The separator that gives the most columns of numbers, short of splitting decimal commas.
    pub fn of(lines: &[&str]) -> Option<Layout> {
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
    pub fn numbers<'a>(&self, cells: &'a csv::StringRecord) -> impl Iterator<Item = &'a str> {
        cells.iter().zip(&self.numeric).filter(|(_, numeric)| **numeric).map(|(cell, _)| cell)
    }

    pub fn is_data(&self, cells: &csv::StringRecord) -> bool {
        let columns = self.numeric.iter().filter(|numeric| **numeric).count();
        let numbers = self.numbers(cells).filter(|cell| is_numeric(cell)).count();
        let leads = cells.iter().next().is_some_and(is_numeric);
        numbers > 0 && (leads || numbers * 2 > columns)
    }

    pub fn is_header(&self, cells: &csv::StringRecord) -> bool {
        let named = cells.iter().filter(|cell| !cell.is_empty()).count();
        let fits = cells.len() >= self.numeric.len() && named * 2 > self.numeric.len();
        // A sentence is a title, though it would fit a table of one column.
        let is_sentence = cells.len() == 1 && cells[0].split_whitespace().count() > 3;
        fits && !is_sentence && !self.numbers(cells).any(is_numeric)
    }
}
