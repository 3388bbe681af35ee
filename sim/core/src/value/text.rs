//! Text and numbers, as they are shown to people.

use std::borrow::Cow;

/// `text` with its control codes spelt out, so that it cannot drive a terminal.
pub fn plain(text: &str) -> Cow<'_, str> {
    // Looking at every byte, with no early exit, is what lets this be done many bytes at a time.
    let is_printable = text.bytes().fold(true, |all, byte| all & (b' '..=b'~').contains(&byte));
    if is_printable || !text.contains(char::is_control) {
        return text.into();
    }
    let spell = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
    text.chars().map(spell).collect()
}

/// A measurement for people to read: whole if it is whole or large, else to four digits.
pub fn rounded(number: f64) -> String {
    if number.fract() == 0.0 || number.abs() >= 1000.0 || !number.is_finite() {
        return format!("{number:.0}");
    }
    match format!("{number:.3e}").parse::<f64>() {
        Ok(short) if short.abs() >= 1e-5 => short.to_string(),
        _ => format!("{number:.1e}"),
    }
}
