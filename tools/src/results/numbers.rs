//! Figures in CSV, where a point or a comma may mark a fraction or thousands.

use std::borrow::Cow;

const NOT_PLAIN: &str = "save it as a plain number, with no unit and no marks for thousands";

const POINT: usize = 0;
const COMMA: usize = 1;

/// What a file has shown of how it writes numbers.
pub struct Notation {
    separator: u8,
    /// By mark: whether it has stood where it can only start a fraction, as in `0.5`.
    is_decimal: [bool; 2],
    /// By mark: the first cell, such as `1.234`, in which it was taken to start a fraction.
    assumed: [Option<String>; 2],
}

/// The first mark in `cell`, and whether it stands where a mark for thousands could.
fn mark(cell: &str) -> Option<(usize, bool)> {
    let digits = cell.trim_start_matches(['-', '+']).as_bytes();
    let at = digits.iter().position(|byte| b".,".contains(byte))?;
    let may_be_thousands = digits.len() == at + 4
        && (1..=3).contains(&at)
        && digits[0] != b'0'
        && digits[at + 1..].iter().all(u8::is_ascii_digit);
    Some((if digits[at] == b'.' { POINT } else { COMMA }, may_be_thousands))
}

/// The value of `cell`, if its mark starts a fraction.
fn decimal(cell: &str) -> Option<f64> {
    let number: Cow<'_, str> =
        if cell.contains(',') { cell.replace(',', ".").into() } else { cell.into() };
    number.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether `cell` was meant as a number, even one that cannot be read.
pub fn looks_numeric(cell: &str) -> bool {
    let is_part = |c: char| c.is_ascii_digit() || c.is_whitespace() || ".,'’%".contains(c);
    decimal(cell).is_some() || cell.trim_start_matches('-').chars().all(is_part)
}

impl Notation {
    pub fn new(separator: u8) -> Notation {
        Notation { separator, is_decimal: [false; 2], assumed: [None, None] }
    }

    /// Takes note of what `cell` shows, before any is read.
    pub fn learn(&mut self, cell: &str) {
        if let Some((mark, false)) = mark(cell) {
            self.is_decimal[mark] |= decimal(cell).is_some();
        }
    }

    /// The number in `cell`, or why it cannot be told.
    pub fn read(&mut self, cell: &str) -> Result<f64, String> {
        let number = decimal(cell).ok_or(NOT_PLAIN)?;
        match mark(cell) {
            None => {}
            Some((mark, true)) if self.starts_a_fraction(mark) => {
                self.assumed[mark].get_or_insert_with(|| cell.to_owned());
            }
            Some((mark, true)) => {
                let name = ["point", "comma"][mark];
                return Err(format!(
                    "the {name} may mark thousands or a fraction; save the file with commas \
                     between its cells, decimal points, and no marks for thousands"
                ));
            }
            Some((mark, false)) => {
                self.is_decimal[mark] = true;
                if let Some(earlier) = &self.assumed[1 - mark] {
                    return Err(format!(
                        "by its decimal mark, the {earlier:?} before it may be thousands; {NOT_PLAIN}"
                    ));
                }
            }
        }
        Ok(number)
    }

    /// Whether `mark` does so even before three digits. Spreadsheets put `;` between cells where a
    /// point marks thousands, and may have taken a fraction for them as they opened the file.
    fn starts_a_fraction(&self, mark: usize) -> bool {
        let is_usual = match (self.separator, mark) {
            (b';', _) => mark == COMMA,
            (b',', POINT) => true,
            _ => self.is_decimal[mark],
        };
        is_usual && !self.is_decimal[1 - mark]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last of `cells`, if they can all be read.
    fn last(separator: u8, cells: &[&str]) -> Option<f64> {
        let mut notation = Notation::new(separator);
        cells.iter().try_fold(0.0, |_, cell| notation.read(cell)).ok()
    }

    #[test]
    fn a_mark_before_three_digits_is_a_fractions_only_where_it_cannot_be_thousands() {
        for (separator, cells, due) in [
            (b',', &["114.081"][..], Some(114.081)),
            (b',', &["114,081"], None),
            (b',', &["0,5", "114,081"], Some(114.081)),
            (b',', &["0,5", "114.081"], None),
            (b',', &["114.081", "0,5"], None),
            (b';', &["114.081"], None),
            (b';', &["-114.081"], None),
            (b';', &["0.5", "114.081"], None),
            (b';', &["0,5", "114.081"], None),
            (b';', &["1.114.081"], None),
            (b';', &["1.114,5"], None),
            (b';', &["114,081"], Some(114.081)),
            (b';', &["0.5", "114,081"], None),
            (b';', &["114,081", "0.5"], None),
            (b';', &["0.081", "114.08", "1.5e3", "1114.081"], Some(1114.081)),
            (b'\t', &["114.081"], None),
            (b'\t', &["0.5", "114.081"], Some(114.081)),
            (b'\t', &["0,5", "114.081"], None),
            (b'\t', &["0,5", "114,081"], Some(114.081)),
        ] {
            assert_eq!(last(separator, cells), due, "{cells:?} with {}", char::from(separator));
        }
    }
}
