//! The lines of a program's output: the stamp that `ts`, a script or the program itself put before
//! each, and the numbers and addresses in it.

use std::net::IpAddr;

use waylay_core::kernel::Time;
use waylay_core::value::DataFile;

use crate::recording::samples::Stamp;
use crate::stamps::Stamps;

/// A stamp's clock lies within this many bytes of the start of its line.
const REACH: usize = 64;

/// `file` as a terminal shows it: with no colour codes, and with plain spaces.
pub(super) fn as_shown(file: &DataFile) -> DataFile {
    if !file.text.contains('\x1b') && !file.text.contains('\u{a0}') {
        return file.clone();
    }
    let text = anstream::adapter::strip_str(&file.text).to_string();
    DataFile::new(&file.path, text.replace('\u{a0}', " "))
}

/// Each line's stamp, if it has one that can be read, and the rest of it, trimmed.
pub(super) fn stamped(file: &DataFile) -> impl Iterator<Item = (Stamp, &str)> {
    let mut stamps = Stamps::default();
    file.text.lines().map(move |line| {
        let line = line.trim();
        let mut read =
            |stamp: &str| match stamp.parse().or_else(|_| stamp.replace(',', ".").parse()) {
                // Fourteen digits may be a date and a time.
                Ok(count) if count >= 0.0 && !(2e13..2.1e13).contains(&count) => {
                    Some(Stamp::Count(count)).filter(|_| f64::is_finite(count))
                }
                _ => stamps.read(stamp).map(|seconds| Stamp::At(Time::from_secs_f64(seconds))),
            };
        let found = [bracketed, by_clock, by_digits].iter().find_map(|split| {
            let (stamp, rest) = split(line)?;
            Some((read(stamp)?, after_mark(rest)))
        });
        found.unwrap_or((Stamp::None, line))
    })
}

/// What follows the mark, if any, that ends a stamp.
fn after_mark(rest: &str) -> &str {
    let rest = rest.trim_start_matches([']', ')']).trim_start();
    let marked = rest.strip_prefix([':', '-', '|', ',', ';', '>']);
    marked.filter(|rest| !rest.starts_with([':', '-'])).unwrap_or(rest).trim_start()
}

fn bracketed(line: &str) -> Option<(&str, &str)> {
    let (stamp, rest) = line.strip_prefix('[')?.split_once(']')?;
    Some((stamp.trim(), rest))
}

/// A stamp that has `h:mm:ss` in it, after any date.
fn by_clock(line: &str) -> Option<(&str, &str)> {
    let head = &line.as_bytes()[..line.len().min(REACH)];
    let is_clock = |&at: &usize| {
        head.get(at..at + 7).is_some_and(|part| {
            part[4] == b':' && [0, 2, 3, 5, 6].iter().all(|&at| part[at].is_ascii_digit())
        })
    };
    let date_before = |at: usize| {
        let date = line[..at].strip_suffix(|c: char| c.is_ascii_digit()).unwrap_or(&line[..at]);
        // Part of an IPv6 address may look like a clock.
        let is_address = date.ends_with(|c: char| c == ':' || c.is_ascii_hexdigit());
        (!is_address && !date.contains('=')).then_some((at, date))
    };
    // So may tcping's date, which comes first.
    let starts = (1..head.len()).rev().filter(|&colon| head[colon] == b':').map(|colon| colon - 1);
    let (at, date) = starts.filter(is_clock).find_map(date_before)?;
    let mut rest = &line[at + 7..];
    if let Some(fraction) = rest.strip_prefix(['.', ',']) {
        rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    while let Some(after) = after_part_of_stamp(rest) {
        rest = after;
    }
    let start = date.rfind(':').map_or(0, |colon| colon + 1);
    Some((&line[start..line.len() - rest.len()], rest))
}

/// What follows the first word of `text`, if that is a half of the day, a zone, an offset or a year.
fn after_part_of_stamp(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let word = text.split([' ', '\t', ']', ')', '|', ',', ';']).next()?.trim_end_matches(':');
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b':');
    let is_zone = word.bytes().all(|byte| byte.is_ascii_uppercase()) && word.ends_with(['T', 'Z']);
    let rest = &text[word.len()..];
    let is_part = ["am", "pm", "a.m.", "p.m.", "utc", "msk"].iter().any(|it| word.eq_ignore_ascii_case(it))
        || is_zone && word.len() <= 5
        || word.strip_prefix(['+', '-']).is_some_and(|it| it.len() >= 2 && is_digits(it))
        // A count of packets or of bytes may look like a year, but its noun follows it.
        || word.len() == 4 && word.starts_with("20") && is_digits(word)
            && !rest.trim_start().starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase());
    is_part.then_some(rest)
}

/// A stamp that is one word or two of digits and marks: a date with no colons, or a long number.
fn by_digits(line: &str) -> Option<(&str, &str)> {
    let end_of = |text: &str| {
        text.find(|c: char| !c.is_ascii_digit() && !"-_./T".contains(c)).unwrap_or(text.len())
    };
    let mut end = end_of(line);
    if end == "2026-05-03".len() && line[..end].contains(['-', '/']) && line[end..].starts_with(' ')
    {
        end += 1 + end_of(&line[end + 1..]);
    }
    let (stamp, rest) = line.split_at(end);
    (stamp.len() >= 9 || stamp.contains('.')).then_some((stamp, rest))
}

/// The number that `text` starts with, with either decimal mark, and what follows it.
pub(super) fn leading_number(text: &str) -> Option<(f64, &str)> {
    let end = text.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',')).count();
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
