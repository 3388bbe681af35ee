//! Numbers as `ping` prints them.

use crate::kernel::Time;

/// The number that `text` starts with, with either decimal mark, and what follows it.
pub(super) fn leading_number(text: &str) -> Option<(f64, &str)> {
    let end =
        text.find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',').unwrap_or(text.len());
    let (number, rest) = text.split_at(text[..end].trim_end_matches(['.', ',']).len());
    Some((number.replace(',', ".").parse().ok()?, rest))
}

pub(super) fn milliseconds(number: f64) -> Time {
    Time::from_secs_f64(number / 1000.0)
}
