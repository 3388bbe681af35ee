//! Hexes by coordinate, and by index.

use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use waylay_core::value::{Problem, Spanned};

/// A hex, written `(x, y)` and counted from `(1, 1)` at the top left.
///
/// Hexes are flat-topped and stand in columns, the even ones half a hex lower than the odd.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "(u16, u16)", into = "(u16, u16)")]
pub struct Hex {
    /// The column, from the left.
    pub x: u16,
    /// The row, from the top.
    pub y: u16,
}

/// The hex in column `x` and row `y`.
#[inline]
pub const fn hex(x: u16, y: u16) -> Hex {
    Hex { x, y }
}

/// Adjacent hexes, the start first.
pub type Path = SmallVec<[Hex; 8]>;

impl Hex {
    /// The number of steps to `other`.
    #[inline]
    pub fn distance(self, other: Hex) -> u32 {
        let across = i32::from(other.x) - i32::from(self.x);
        let down = other.slanted_row() - self.slanted_row();
        (across.unsigned_abs() + down.unsigned_abs() + (across + down).unsigned_abs()) / 2
    }

    /// Whether `other` is one step away.
    #[inline]
    pub fn touches(self, other: Hex) -> bool {
        self.distance(other) == 1
    }

    /// Its place along three axes. The steps between two hexes are their greatest gap along one.
    #[inline]
    pub(super) fn axes(self) -> [i32; 3] {
        let (column, row) = (i32::from(self.x), self.slanted_row());
        [column, row, column + row]
    }

    /// The row along an axis that runs south-east, on which neighbours do not depend on parity.
    #[inline]
    fn slanted_row(self) -> i32 {
        i32::from(self.y) - (i32::from(self.x) + 1) / 2
    }
}

impl From<(u16, u16)> for Hex {
    fn from((x, y): (u16, u16)) -> Hex {
        Hex { x, y }
    }
}

impl From<Hex> for (u16, u16) {
    fn from(hex: Hex) -> (u16, u16) {
        (hex.x, hex.y)
    }
}

impl fmt::Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

impl fmt::Debug for Hex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A hex of one [`Grid`], or of the rim round it, as an index into a flat table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell(pub(super) u32);

impl Cell {
    /// The index, which is below [`Grid::cells`].
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The size of a map, and its numbering of cells.
///
/// The numbering is slanted and has a rim, so that the six neighbours of any hex are at the same
/// six offsets and always exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grid {
    /// The number of columns.
    pub width: u16,
    /// The number of rows.
    pub height: u16,
}

impl Grid {
    /// Whether `hex` is on the map.
    #[inline]
    pub fn contains(self, hex: Hex) -> bool {
        hex.x.wrapping_sub(1) < self.width && hex.y.wrapping_sub(1) < self.height
    }

    /// A hex that a scenario names, if it is on the map.
    pub fn on_map(self, hex: &Spanned<Hex>) -> Result<Hex, Problem> {
        self.contains(hex.value).then_some(hex.value).ok_or_else(|| {
            Problem::at(hex.span, format!("{hex} is off the map"))
                .hint(format!("hexes run from (1, 1) to ({}, {})", self.width, self.height))
        })
    }

    /// The cell of `hex`, which must be on the map.
    #[inline]
    pub fn cell(self, hex: Hex) -> Cell {
        Cell((u32::from(hex.x) * self.stride()).wrapping_add_signed(hex.slanted_row() + 1))
    }

    /// The length of a table with an item for each cell.
    pub fn cells(self) -> usize {
        (usize::from(self.width) + 2) * self.stride() as usize + 2
    }

    /// The cells next to one that is on the map, clockwise from the north. Some may be on the rim.
    #[inline]
    pub fn around(self, Cell(cell): Cell) -> [Cell; 6] {
        let (east, west) = (cell + self.stride(), cell - self.stride());
        [Cell(cell - 1), Cell(east - 1), Cell(east), Cell(cell + 1), Cell(west + 1), Cell(west)]
    }

    /// Every hex, column by column.
    pub fn hexes(self) -> impl Iterator<Item = Hex> {
        (1..=self.width).flat_map(move |x| (1..=self.height).map(move |y| hex(x, y)))
    }

    /// How far a cell is from the one to its south-east.
    #[inline]
    pub(super) fn stride(self) -> u32 {
        u32::from(self.height) + 2
    }
}
