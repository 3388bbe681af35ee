//! Working out a table's separator and its columns of numbers.

use std::borrow::Cow;

use super::numbers::{is_blank, is_numeric, is_stamp};
use super::splitter::{Cells, Splitter};

/// In order of preference. A space stands for any run of white space.
const SEPARATORS: [u8; 5] = *b"\t;|, ";

/// How many cells there are, less the empty ones that a trailing separator makes.
pub(super) fn width(cells: &Cells<'_>) -> usize {
    cells.len() - cells.iter().rev().take_while(|cell| cell.is_empty()).count()
}

/// A separator, and which of the columns that it makes hold figures: numbers, or times on a clock.
pub(super) struct Layout {
    pub separator: u8,
    pub columns: Vec<Option<Figure>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Figure {
    Number,
    Stamp,
}

impl Figure {
    fn of(cell: &str) -> Option<Figure> {
        is_numeric(cell).then_some(Figure::Number).or(is_stamp(cell).then_some(Figure::Stamp))
    }
}

impl Layout {
    /// The separator that gives the most columns of numbers, short of splitting decimal commas.
    pub fn of(lines: &[&str]) -> Option<Layout> {
        let layouts = SEPARATORS.iter().filter_map(|&separator| Layout::with(separator, lines));
        // A time and a number with a comma between them look like one time with a decimal comma.
        let is_of_use = |layout: &Layout| {
            layout.columns.iter().any(Option::is_some) && layout.columns != [Some(Figure::Stamp)]
        };
        let mut layouts: Vec<Layout> = layouts.filter(is_of_use).collect();
        let is_split = |layout: &Layout| layout.columns.len() > 1;
        let has_header = |layout: &Layout| {
            let mut splitter = Splitter::new(layout.separator);
            let mut above = lines.iter().map_while(|line| {
                let cells = splitter.split(line);
                (!layout.is_data(cells))
                    .then(|| layout.is_header(cells) || layout.is_short_header(cells))
            });
            above.any(|is_header| is_header)
        };
        let is_whole = |layout: &Layout| !layout.columns.contains(&None);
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
            cells.iter().map(|cell| Figure::of(cell)).collect()
        });
        let mut rows = Vec::from_iter(rows.filter(|row: &Vec<_>| row.iter().any(Option::is_some)));
        let worded =
            lines.iter().filter(|line| line.contains(|c: char| c.is_ascii_digit())).count();
        if rows.is_empty() || rows.len() * 2 < worded {
            return None;
        }
        rows.sort_by_key(Vec::len);
        let figure = |column| {
            let share = |figure| rows.iter().filter(|row| row.get(column) == Some(&figure)).count();
            [Figure::Number, Figure::Stamp].into_iter().find(|&it| share(Some(it)) * 4 > rows.len())
        };
        let columns = (0..rows[rows.len() / 2].len().min(widest)).map(figure).collect();
        Some(Layout { separator, columns })
    }

    /// The cells in columns of figures, each with whether it is one.
    fn figures<'a>(&self, cells: &'a Cells<'_>) -> impl Iterator<Item = (&'a str, bool)> {
        let cells = cells.iter().zip(&self.columns).filter(|(_, figure)| figure.is_some());
        cells.map(|(cell, figure)| (&**cell, Figure::of(cell) == *figure))
    }

    pub fn is_data(&self, cells: &Cells<'_>) -> bool {
        let columns = self.columns.iter().flatten().count();
        let figures = self.figures(cells).filter(|(_, is_one)| *is_one).count();
        let leads = cells.first().is_some_and(|cell| is_numeric(cell));
        figures > 0 && (leads || figures * 2 > columns)
    }

    /// Whether it may be a row of data with something amiss, or with no figure but `timeout`.
    pub fn is_flawed_data(&self, cells: &Cells<'_>) -> bool {
        let is_missing = |(cell, _): (&str, _)| is_blank(cell);
        cells.len() >= self.columns.len()
            && (self.figures(cells).any(|(_, is_one)| is_one)
                || self.figures(cells).all(is_missing))
    }

    pub fn is_header(&self, cells: &Cells<'_>) -> bool {
        let named = cells.iter().filter(|cell| !cell.is_empty()).count();
        let fits = cells.len() >= self.columns.len() && named * 2 > self.columns.len();
        // A sentence is a title, though it would fit a table of one column.
        let is_sentence = cells.len() == 1 && cells[0].split_whitespace().count() > 3;
        fits && !is_sentence && !self.is_flawed_data(cells)
    }

    /// Whether it may be a header that leaves some columns without a name.
    pub fn is_short_header(&self, cells: &Cells<'_>) -> bool {
        let is_name = |cell: &Cow<'_, str>| !is_blank(cell) && Figure::of(cell).is_none();
        (2..self.columns.len()).contains(&width(cells))
            && cells.iter().take(width(cells)).all(is_name)
    }
}
