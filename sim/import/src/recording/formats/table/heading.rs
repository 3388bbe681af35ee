//! What a column's name says.

use crate::recording::Unit;
use crate::table::Table;

impl Unit {
    pub(super) fn named_in(heading: &Heading) -> Option<Unit> {
        heading.words.iter().rev().find_map(|word| match word.as_str() {
            "s" | "sec" | "secs" | "second" | "seconds" => Some(Unit::S),
            "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => Some(Unit::Ms),
            "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => Some(Unit::Us),
            "ns" | "nsec" | "nanos" | "nanoseconds" => Some(Unit::Ns),
            _ => None,
        })
    }

    pub(super) fn seconds(self) -> f64 {
        [1.0, 1e-3, 1e-6, 1e-9][self as usize]
    }

    pub(super) fn name(self) -> &'static str {
        ["seconds", "milliseconds", "microseconds", "nanoseconds"][self as usize]
    }
}

/// A column's name, and the words in it: `pingTime(ms)` has ping, time and ms.
pub(in crate::recording) struct Heading {
    pub label: String,
    words: Vec<String>,
}

impl Heading {
    pub fn of(table: &Table, column: usize) -> Heading {
        let name = table.header().and_then(|header| header.get(column)).map_or("", String::as_str);
        let mut spaced = String::new();
        for c in name.chars() {
            if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(c);
        }
        let words = spaced
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase);
        let label = if name.is_empty() {
            format!("column {}", column + 1)
        } else {
            format!("column {name:?}")
        };
        let heading = Heading { label, words: words.collect() };
        // PowerShell's `TimeToLive`, `TimeStampRecord` and `TimestampRoute` are options of a probe.
        let is_option = heading.has(&["live"])
            || heading.has(&["stamp", "timestamp"]) && heading.has(&["record", "route"]);
        if is_option { Heading { words: Vec::new(), ..heading } } else { heading }
    }

    /// Whether it is one of `words`, or the name or the number of such a thing.
    pub fn names(&self, words: &[&str]) -> bool {
        let is_apt = |word: &str| words.contains(&word) || ["id", "name"].contains(&word);
        self.has(words) && self.words.iter().all(|word| is_apt(word))
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }
}
