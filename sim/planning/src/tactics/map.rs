//! Terrain, and the map that is made of it.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use waylay_core::value::{Problem, Spanned};

use super::{Cell, Grid, Hex, hex};

/// The most columns, and the most rows, in a map.
pub(super) const MAX_MAP_SIDE: usize = 1000;

/// What a hex is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Terrain {
    /// `.` or `g`.
    Grass,
    /// `f`.
    Forest,
    /// `h`.
    Hills,
    /// `m`.
    Mountains,
    /// `w`, shallow water.
    Water,
    /// `s`.
    Swamp,
    /// `d`, deep water.
    Deep,
    /// `x`.
    Wall,
    /// `v`, which heals and pays its owner.
    Village,
    /// `c`, where recruits appear.
    Castle,
    /// `k`, where a leader stands to recruit.
    Keep,
}

impl Terrain {
    /// Every terrain, in the order of a [`PerTerrain`].
    pub const ALL: [Terrain; 11] = {
        use Terrain::*;
        [Grass, Forest, Hills, Mountains, Water, Swamp, Deep, Wall, Village, Castle, Keep]
    };

    const SYMBOLS: &[u8; 11] = b"gfhmwsdxvck";

    /// The terrain that `symbol` stands for in a map.
    pub fn from_symbol(symbol: char) -> Option<Terrain> {
        let symbol = if symbol == '.' { 'g' } else { symbol.to_ascii_lowercase() };
        Terrain::ALL.into_iter().find(|terrain| terrain.symbol() == symbol)
    }

    /// Its letter in a map.
    pub fn symbol(self) -> char {
        Terrain::SYMBOLS[self as usize].into()
    }
}

/// A number for each terrain, such as a unit's cost to enter it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PerTerrain([u8; 16]);

/// The cost of a hex that cannot be entered.
pub const IMPASSABLE: u8 = u8::MAX;

/// Stands for the rim in a map's table. Every `PerTerrain` holds `IMPASSABLE` there.
const RIM: u8 = 15;

impl PerTerrain {
    /// The numbers in the order of [`Terrain::ALL`].
    pub fn new(numbers: [u8; 11]) -> PerTerrain {
        let mut table = [IMPASSABLE; 16];
        table[..11].copy_from_slice(&numbers);
        PerTerrain(table)
    }

    /// Each number doubled, as the costs of a slowed unit are.
    pub fn doubled(self) -> PerTerrain {
        PerTerrain(self.0.map(|number| number.saturating_mul(2)))
    }
}

impl Index<Terrain> for PerTerrain {
    type Output = u8;
    #[inline]
    fn index(&self, terrain: Terrain) -> &u8 {
        &self.0[terrain as usize]
    }
}

impl IndexMut<Terrain> for PerTerrain {
    fn index_mut(&mut self, terrain: Terrain) -> &mut u8 {
        &mut self.0[terrain as usize]
    }
}

/// The terrain of every hex.
#[derive(Clone, Debug)]
pub struct Map {
    grid: Grid,
    terrain: Vec<u8>,
    hexes: Vec<Hex>,
    villages: Vec<Hex>,
    /// For each cell, a number that the hexes of one castle share, or 0.
    castles: Vec<u32>,
    pub(super) masks: Vec<TerrainMask>,
}

impl Map {
    /// Reads rows of one [symbol](Terrain::from_symbol) for each hex.
    pub fn parse(rows: &Spanned<Vec<Spanned<String>>>) -> Result<Map, Problem> {
        let (width, height) = (rows.first().map_or(0, |row| row.chars().count()), rows.len());
        if !(1..=MAX_MAP_SIDE).contains(&width) || height > MAX_MAP_SIDE {
            return Err(Problem::at(rows.span, format!("this map is {width} by {height} hexes"))
                .hint(format!("a map has 1 to {MAX_MAP_SIDE} columns and rows")));
        }
        let grid = Grid { width: width as u16, height: height as u16 };
        let mut map = Map {
            grid,
            terrain: vec![RIM; grid.cells()],
            hexes: vec![hex(0, 0); grid.cells()],
            villages: Vec::new(),
            castles: vec![0; grid.cells()],
            masks: Vec::new(),
        };
        for (row, y) in rows.iter().zip(1..) {
            map.read_row(row, y)?;
        }
        map.villages.sort_unstable();
        map.number_castles();
        map.masks = TerrainMask::all(&map);
        Ok(map)
    }

    fn read_row(&mut self, row: &Spanned<String>, y: u16) -> Result<(), Problem> {
        let (width, length) = (self.grid.width, row.chars().count());
        if length != usize::from(width) {
            let message = format!("this row has {length} hexes, and the first has {width}");
            return Err(Problem::at(row.span, message).hint("make all rows the same length"));
        }
        for (symbol, x) in row.chars().zip(1..) {
            let terrain = Terrain::from_symbol(symbol).ok_or_else(|| {
                Problem::at(row.span, format!("{symbol:?} in column {x} is not a terrain"))
                    .hint("write one of . g f h m w s d x v c k for each hex")
            })?;
            let cell = self.grid.cell(hex(x, y)).index();
            (self.terrain[cell], self.hexes[cell]) = (terrain as u8, hex(x, y));
            if terrain == Terrain::Village {
                self.villages.push(hex(x, y));
            }
        }
        Ok(())
    }

    fn number_castles(&mut self) {
        let mut open = Vec::new();
        for first in self.grid.hexes().map(|hex| self.grid.cell(hex)) {
            open.push(first);
            while let Some(cell) = open.pop() {
                let terrain = Terrain::ALL.get(usize::from(self.terrain[cell.index()]));
                let fortified = matches!(terrain, Some(Terrain::Castle | Terrain::Keep));
                if fortified && self.castles[cell.index()] == 0 {
                    self.castles[cell.index()] = first.0;
                    open.extend(self.grid.around(cell));
                }
            }
        }
    }

    /// The map's size and numbering.
    #[inline]
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// The terrain at `hex`, or `None` off the map.
    #[inline]
    pub fn terrain(&self, hex: Hex) -> Option<Terrain> {
        let cell = self.grid.contains(hex).then(|| self.grid.cell(hex))?;
        Some(Terrain::ALL[usize::from(self.terrain[cell.index()])])
    }

    /// The number that `table` gives the terrain of `cell`. On the rim it is [`IMPASSABLE`].
    #[inline]
    pub fn look_up(&self, table: &PerTerrain, cell: Cell) -> u8 {
        table.0[usize::from(self.terrain[cell.index()] & 15)]
    }

    /// The hex of `cell`. On the rim it is `(0, 0)`, which no map contains.
    #[inline]
    pub fn hex(&self, cell: Cell) -> Hex {
        self.hexes[cell.index()]
    }

    /// The hexes of the map that are next to `hex`, which must be on it.
    pub fn neighbours(&self, hex: Hex) -> impl Iterator<Item = Hex> {
        let around = self.grid.around(self.grid.cell(hex));
        around.into_iter().map(|cell| self.hex(cell)).filter(|hex| hex.x != 0)
    }

    /// The villages, in order.
    pub fn villages(&self) -> &[Hex] {
        &self.villages
    }

    /// The place of `hex` among the [villages](Map::villages), if it is one.
    #[inline]
    pub fn village(&self, hex: Hex) -> Option<u32> {
        self.terrain(hex).filter(|&terrain| terrain == Terrain::Village)?;
        self.villages.binary_search(&hex).ok().map(|index| index as u32)
    }

    /// Whether a leader at `keep` can recruit onto `hex`: castle hexes must join the two.
    pub fn recruits_onto(&self, keep: Hex, hex: Hex) -> bool {
        let castle = |hex| self.castles[self.grid.cell(hex).index()];
        self.terrain(keep) == Some(Terrain::Keep)
            && self.grid.contains(hex)
            && castle(keep) == castle(hex)
    }
}

/// The bits of room at each end of a [`TerrainMask`], for a window that hangs over the map's edge.
pub(super) const MARGIN: usize = 128;

/// A bit for each cell that has one terrain.
#[derive(Clone, Debug)]
pub(super) struct TerrainMask {
    pub terrain: Terrain,
    bytes: Vec<u8>,
}

impl TerrainMask {
    /// A mask for each terrain that `map` has.
    fn all(map: &Map) -> Vec<TerrainMask> {
        let grid = map.grid();
        let empty =
            |terrain| TerrainMask { terrain, bytes: vec![0; (grid.cells() + 2 * MARGIN) / 8] };
        let mut masks = Vec::from(Terrain::ALL.map(empty));
        for (hex, terrain) in grid.hexes().filter_map(|hex| Some((hex, map.terrain(hex)?))) {
            let bit = grid.cell(hex).index() + MARGIN;
            masks[terrain as usize].bytes[bit / 8] |= 1 << (bit % 8);
        }
        masks.retain(|mask| mask.bytes.iter().any(|&byte| byte != 0));
        masks
    }

    /// The bits from `bit` on, in one unaligned read.
    #[inline]
    pub fn window(&self, bit: usize) -> u64 {
        let bytes = self.bytes[bit / 8..].first_chunk().copied().unwrap_or_default();
        u64::from_le_bytes(bytes) >> (bit % 8)
    }
}
