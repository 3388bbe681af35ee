//! Times as files write them: in some unit, or as on a clock, with or without a date.

use chrono::{Datelike, NaiveDate};
use serde::Deserialize;

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;

/// The two halves of a twelve-hour day, as locales name them before or after the time.
const HALVES: [[&str; 2]; 5] =
    [["am", "pm"], ["a.", "p."], ["오전", "오후"], ["上午", "下午"], ["午前", "午後"]];

/// A unit of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// Seconds.
    S,
    /// Milliseconds.
    Ms,
    /// Microseconds.
    Us,
    /// Nanoseconds.
    Ns,
}

impl Unit {
    pub(crate) const ALL: [Unit; 4] = [Unit::S, Unit::Ms, Unit::Us, Unit::Ns];

    /// The unit that a word in lower case names.
    pub(crate) fn named(word: &str) -> Option<Unit> {
        match word {
            "s" | "sec" | "secs" | "second" | "seconds" => Some(Unit::S),
            "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => Some(Unit::Ms),
            "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => Some(Unit::Us),
            "ns" | "nsec" | "nanos" | "nanoseconds" => Some(Unit::Ns),
            _ => None,
        }
    }

    pub(crate) fn seconds(self) -> f64 {
        [1.0, 1e-3, 1e-6, 1e-9][self as usize]
    }

    pub(crate) fn name(self) -> &'static str {
        ["seconds", "milliseconds", "microseconds", "nanoseconds"][self as usize]
    }
}

/// One time, such as `2026-05-03T14:07:09.250+02:00`, `5/3/2026 2:07:09 PM` or `07:09.5`.
#[derive(Clone, Copy)]
struct Stamp {
    /// What the clock reads.
    seconds: f64,
    has_hours: bool,
    /// The seconds by which it is ahead of UTC, if it says.
    offset: f64,
    /// The number of its day, if that is written first, and if the month is.
    days: [Option<i32>; 2],
}

impl Stamp {
    fn parse(text: &str) -> Option<Stamp> {
        Stamp::with_colons(text).or_else(|| Stamp::of_digits(text))
    }

    fn with_colons(text: &str) -> Option<Stamp> {
        let is_of_clock = |c: char| c.is_ascii_digit() || ":.,".contains(c);
        let start = text[..text.find(':')?].trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let (date, rest) = text.split_at(start);
        let (clock, tail) = rest.split_at(rest.find(|c| !is_of_clock(c)).unwrap_or(rest.len()));
        let clock = clock.trim_end_matches([':', '.', ',']);
        let has_hours = match clock.matches(':').count() {
            // Two parts may be hours and minutes, unless the second has a fraction.
            1 if clock == text && clock.contains(['.', ',']) => false,
            2 => true,
            _ => return None,
        };
        let mut parts = clock.split(':').map(|part| part.replace(',', ".").parse::<f64>().ok());
        let seconds = parts.try_fold(0.0, |seconds, part| Some(seconds * 60.0 + part?))?;
        let seconds = match half_of_day(date, tail) {
            Some(half) => seconds % (DAY / 2.0) + half as f64 * DAY / 2.0,
            None => seconds,
        };
        let offset = offset(tail).unwrap_or(0.0);
        (seconds < 1e9).then(|| Stamp { seconds, has_hours, offset, days: days(date) })
    }

    /// A date and a time in 14 digits, and perhaps a fraction, with any marks between them:
    /// `20260503_140709`, or Unreal's `2026.05.03-14.07.09:250`.
    fn of_digits(text: &str) -> Option<Stamp> {
        let is_apt = |byte: u8| byte.is_ascii_digit() || b"-_./:TZ ".contains(&byte);
        if !text.starts_with("20") || !text.bytes().all(is_apt) {
            return None;
        }
        let mut digits = text.match_indices(|c: char| c.is_ascii_digit());
        let mut field = |length: usize, limit: u32| {
            let add = |sum: u32, _| Some(sum * 10 + digits.next()?.1.parse::<u32>().ok()?);
            (0..length).try_fold(0, add).filter(|&number| number <= limit)
        };
        let date = NaiveDate::from_ymd_opt(field(4, 2099)? as i32, field(2, 12)?, field(2, 31)?)?;
        let whole = field(2, 23)? * 3600 + field(2, 59)? * 60 + field(2, 60)?;
        let fraction = match digits.next() {
            // A number that merely has more digits than that is no date.
            Some((at, _)) if !text[..at].ends_with(['.', ':', '_', '-']) => return None,
            Some((at, _)) => format!("0.{}", text[at..].trim_end_matches('Z')).parse().ok()?,
            None => 0.0,
        };
        let days = [Some(date.num_days_from_ce()), None];
        Some(Stamp { seconds: f64::from(whole) + fraction, has_hours: true, offset: 0.0, days })
    }

    /// The seconds by which the clock has gone round, or been put back, since `last`.
    fn turns_since(self, last: Stamp) -> f64 {
        let ticked = self.seconds - last.seconds - (self.offset - last.offset);
        // 3/4 is followed by 3/5 or by 4/4, and neither is a month later.
        let days = self.days.into_iter().zip(last.days).filter_map(|(a, b)| Some(a? - b?));
        let turned = match days.min_by_key(|days| days.abs()) {
            Some(days) => f64::from(days) * DAY,
            None if self.has_hours => -(ticked / DAY).round() * DAY,
            None if (ticked + HOUR).abs() < 60.0 && last.seconds < HOUR => HOUR,
            None => 0.0,
        };
        turned - (self.offset - last.offset)
    }
}

/// 0 if what stands beside a time says that it is before noon, and 1 if after.
fn half_of_day(before: &str, after: &str) -> Option<usize> {
    let (before, after) = (before.trim_end(), after.trim_start());
    let follows =
        |name: &str| after.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name));
    let is_there = |name: &&str| follows(name) || !name.is_ascii() && before.ends_with(name);
    HALVES.iter().find_map(|names| names.iter().position(is_there))
}

/// The seconds in a unit of `number`, and its name, if it is a date of this age as .NET and Unreal
/// count them from the year 1, or as Windows does from 1601.
pub(crate) fn ticks_of_date(number: f64) -> Option<(f64, &'static str)> {
    let is_one = (6.3e17..6.6e17).contains(&number) || (1.25e17..1.57e17).contains(&number);
    is_one.then_some((1e-7, "ticks of 100 ns"))
}

/// The `+02:00`, `-0500` or `+02` in what follows a time.
fn offset(tail: &str) -> Option<f64> {
    let (sign, digits) = tail.split_at(tail.find(['+', '-'])? + 1);
    let digits = digits.split_whitespace().next()?.replace(':', "");
    let (hours, minutes) = digits.split_at_checked(2)?;
    let minutes = if minutes.is_empty() { 0 } else { minutes.parse::<u8>().ok()? };
    let seconds = f64::from(hours.parse::<u8>().ok()?) * HOUR + f64::from(minutes) * 60.0;
    Some(if sign.ends_with('-') { -seconds } else { seconds })
}

fn days(date: &str) -> [Option<i32>; 2] {
    let numbers = date.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok());
    let day = |year: u32, month, day| {
        Some(NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day)?.num_days_from_ce())
    };
    match smallvec::SmallVec::<[u32; 3]>::from_iter(numbers)[..] {
        [year, month, number] if year >= 1000 => [day(year, month, number), None],
        [first, second, year] => [day(year, second, first), day(year, first, second)],
        _ => [None; 2],
    }
}

/// Reads a column of such times, one after another.
#[derive(Default)]
pub(crate) struct Stamps {
    last: Option<Stamp>,
    turned: f64,
}

impl Stamps {
    /// The seconds to `text` from the midnight before the first, unless it is no such time. With no
    /// date, it is taken on the day that puts it nearest to the last.
    pub fn read(&mut self, text: &str) -> Option<f64> {
        let stamp = Stamp::parse(text)?;
        self.turned += self.last.replace(stamp).map_or(0.0, |last| stamp.turns_since(last));
        Some(stamp.seconds + self.turned)
    }

    /// Whether none has been read.
    pub fn is_empty(&self) -> bool {
        self.last.is_none()
    }
}
