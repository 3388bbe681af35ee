//! Numbers and times as the tools that make recordings print them.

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

/// The time of day in text such as `2026-05-03T14:07:09.250Z`.
pub(crate) fn time_of_day(text: &str) -> Option<Time> {
    let clock = text
        .split(|c: char| !c.is_ascii_digit() && !":.,".contains(c))
        .find(|part| part.matches(':').count() == 2)?;
    let parts = clock.split(':').map(|part| part.replace(',', ".").parse::<f64>().ok());
    let secs = parts.into_iter().try_fold(0.0, |secs, part| Some(secs * 60.0 + part?))?;
    let half_day = 12.0 * 3600.0;
    Some(Time::from_secs_f64(match text.to_lowercase() {
        text if text.ends_with("pm") => secs % half_day + half_day,
        text if text.ends_with("am") => secs % half_day,
        _ => secs,
    }))
}
