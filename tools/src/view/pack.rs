//! Long columns of whole numbers, stored beside a page's JSON in a form that compresses well.

use serde::Serialize;

/// Numbers as zigzag varints, after taking differences `ORDER` times.
#[derive(Clone, Default)]
pub struct Column<const ORDER: usize> {
    bytes: Vec<u8>,
    count: usize,
    /// The last number, and the last difference.
    before: [i32; 2],
}

/// A column of numbers that have nothing to do with each other.
pub type Plain = Column<0>;
/// A column of numbers that change little.
pub type Steady = Column<1>;
/// A column of numbers whose rate of change changes little.
pub type Smooth = Column<2>;

impl<const ORDER: usize> Column<ORDER> {
    pub fn push(&mut self, mut number: i32) {
        for before in &mut self.before[..ORDER] {
            number = number.wrapping_sub(std::mem::replace(before, number));
        }
        let mut zigzag = ((number << 1) ^ (number >> 31)) as u32;
        while zigzag >= 0x80 {
            self.bytes.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        self.bytes.push(zigzag as u8);
        self.count += 1;
    }

    pub fn len(&self) -> usize {
        self.count
    }
}

/// Where a column is in a [`Pack`]: its first byte, its length and its order.
#[derive(Clone, Copy, Serialize)]
pub struct Packed(usize, usize, usize);

/// All of a page's columns.
#[derive(Default)]
pub struct Pack {
    bytes: Vec<u8>,
}

impl Pack {
    pub fn add<const ORDER: usize>(&mut self, column: &Column<ORDER>) -> Packed {
        let start = self.bytes.len();
        self.bytes.extend(&column.bytes);
        Packed(start, column.count, ORDER)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// A list in which nothing stands twice, so that others can name its items by number.
#[derive(Default)]
pub struct Interner {
    numbers: std::collections::BTreeMap<u128, i32>,
    /// The items as lines of JSON, which the script parses only when it needs them.
    lines: Vec<u8>,
}

impl Interner {
    /// The number of `item`, which is added if it is new.
    pub fn number(&mut self, item: &impl Serialize) -> i32 {
        let (start, next) = (self.lines.len(), self.numbers.len() as i32);
        serde_json::to_writer(&mut self.lines, item).expect("the page's data is all JSON");
        let hash = xxhash_rust::xxh3::xxh3_128(&self.lines[start..]);
        let number = *self.numbers.entry(hash).or_insert(next);
        if number == next {
            self.lines.push(b'\n')
        } else {
            self.lines.truncate(start)
        }
        number
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.lines.len()
    }

    /// Stores it, and returns its first byte and its count of items.
    pub fn pack(&self, pack: &mut Pack) -> (usize, usize) {
        pack.bytes.extend(&self.lines);
        (pack.bytes.len() - self.lines.len(), self.numbers.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steady_motion_costs_a_zero_for_each_number() {
        let mut column = Smooth::default();
        [100, 97, 94, 91].into_iter().for_each(|number| column.push(number));
        // 100, then -103, in zigzag: 200 and 205.
        assert_eq!(column.bytes, [0xc8, 1, 0xcd, 1, 0, 0]);
    }

    #[test]
    fn an_item_keeps_its_first_number() {
        let mut catalogue = Interner::default();
        assert_eq!(["a", "b\n", "a"].map(|item| catalogue.number(&item)), [0, 1, 0]);
        assert_eq!(catalogue.lines, b"\"a\"\n\"b\\n\"\n");
    }
}
