//! Numbers and addresses as `ping` prints them.

use std::net::IpAddr;

use waylay_core::kernel::Time;

/// The number that `text` starts with, with either decimal mark, and what follows it.
pub(super) fn leading_number(text: &str) -> Option<(f64, &str)> {
    let end =
        text.find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',').unwrap_or(text.len());
    let (number, rest) = text.split_at(text[..end].trim_end_matches(['.', ',']).len());
    Some((number.parse().or_else(|_| number.replace(',', ".").parse()).ok()?, rest))
}

pub(super) fn milliseconds(number: f64) -> Time {
    Time::from_secs_f64(number / 1000.0)
}

/// The IP addresses in `text`, less any port or colon that follows one.
pub(super) fn addresses(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_hexdigit() && c != '.' && c != ':');
    words.filter(|word| word.len() > 2).filter_map(|word| {
        let shorter = [word.strip_suffix(':'), word.split_once(':').map(|(address, _)| address)];
        shorter.into_iter().flatten().chain([word]).find(|it| it.parse::<IpAddr>().is_ok())
    })
}
