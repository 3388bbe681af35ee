//! Virtual time and ticks.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A moment or a length of virtual time, in whole microseconds.
///
/// It is signed because a peer's clock can be set behind zero. People write it as `"40ms"`,
/// `"1.5s"` or `"2m 30s"`; reading a negative time from a scenario is an error.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(i64);

impl Time {
    /// No time, or the start of a run.
    pub const ZERO: Time = Time(0);
    /// Later than anything that happens. Adding a real time to it does not overflow.
    pub const NEVER: Time = Time(i64::MAX / 4);
    /// The longest time that can be written down: 1,000 days.
    pub const LONGEST: Time = Time::from_secs(1000 * 86_400);

    /// That many microseconds.
    pub const fn from_micros(micros: i64) -> Time {
        Time(micros)
    }

    /// That many milliseconds.
    pub const fn from_millis(millis: i64) -> Time {
        Time(millis * 1000)
    }

    /// That many seconds.
    pub const fn from_secs(secs: i64) -> Time {
        Time(secs * 1_000_000)
    }

    /// That many seconds, to the nearest microsecond, and no further from zero than `NEVER`.
    pub fn from_secs_f64(secs: f64) -> Time {
        Time(((secs * 1e6).round() as i64).clamp(-Time::NEVER.0, Time::NEVER.0))
    }

    /// This time in microseconds.
    pub const fn as_micros(self) -> i64 {
        self.0
    }

    /// This time in milliseconds.
    pub fn as_millis_f64(self) -> f64 {
        self.0 as f64 / 1e3
    }

    /// This time in seconds.
    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// This time without its sign.
    pub const fn abs(self) -> Time {
        Time(self.0.abs())
    }
}

impl Add for Time {
    type Output = Time;
    fn add(self, other: Time) -> Time {
        Time(self.0 + other.0)
    }
}

impl Sub for Time {
    type Output = Time;
    fn sub(self, other: Time) -> Time {
        Time(self.0 - other.0)
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Time) {
        self.0 += other.0;
    }
}

impl SubAssign for Time {
    fn sub_assign(&mut self, other: Time) {
        self.0 -= other.0;
    }
}

impl Mul<i64> for Time {
    type Output = Time;
    fn mul(self, factor: i64) -> Time {
        Time(self.0 * factor)
    }
}

impl Div<i64> for Time {
    type Output = Time;
    fn div(self, divisor: i64) -> Time {
        Time(self.0 / divisor)
    }
}

impl Neg for Time {
    type Output = Time;
    fn neg(self) -> Time {
        Time(-self.0)
    }
}

/// Why some text is not a time.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TimeError {
    /// A bare number.
    #[error("the time {0} has no unit: write \"{0}ms\" or \"{0}s\"")]
    NoUnit(String),
    /// Not numbers with units.
    #[error("{0:?} is not a time: write a number and a unit (us, ms, s, m or h), such as \"40ms\"")]
    Malformed(String),
    /// Longer than [`Time::LONGEST`].
    #[error("{0:?} is longer than the limit of 1,000 days")]
    TooLong(String),
}

impl FromStr for Time {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Time, TimeError> {
        let malformed = || TimeError::Malformed(text.to_owned());
        let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
        let (sign, mut rest) = match text.trim().strip_prefix('-') {
            Some(rest) => (-1.0, rest),
            None => (1.0, text.trim().trim_start_matches('+')),
        };
        match rest.parse::<f64>() {
            Ok(0.0) => return Ok(Time::ZERO),
            Ok(n) if n.is_finite() => return Err(TimeError::NoUnit(text.trim().to_owned())),
            _ => {}
        }
        let mut secs = 0.0;
        loop {
            let (number, tail) =
                rest.split_at(rest.find(|c| !is_numeric(c)).ok_or_else(malformed)?);
            let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
            let unit = secs_per(&unit.trim().to_lowercase()).ok_or_else(malformed)?;
            secs += number.parse::<f64>().map_err(|_| malformed())? * unit;
            rest = tail;
            if rest.is_empty() {
                break;
            }
        }
        if secs > Time::LONGEST.as_secs_f64() {
            return Err(TimeError::TooLong(text.to_owned()));
        }
        Ok(Time::from_secs_f64(sign * secs))
    }
}

fn secs_per(unit: &str) -> Option<f64> {
    Some(match unit {
        "us" | "µs" | "μs" | "usec" => 1e-6,
        "ms" | "msec" | "millisecond" | "milliseconds" => 1e-3,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hour" | "hours" => 3600.0,
        _ => return None,
    })
}

/// Exact, and in the form that is read: `250us`, `16.667ms`, `1.5s`.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.0.unsigned_abs() {
            1..1000 => format!("{}us", self.0),
            1000..1_000_000 => format!("{}ms", self.as_millis_f64()),
            _ => format!("{}s", self.as_secs_f64()),
        })
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_i64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Time, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(WrittenTime)
        } else {
            i64::deserialize(deserializer).map(Time)
        }
    }
}

struct WrittenTime;

impl de::Visitor<'_> for WrittenTime {
    type Value = Time;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a time, such as \"40ms\" or \"1.5s\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Time, E> {
        match text.parse().map_err(E::custom)? {
            time if time < Time::ZERO => Err(E::custom("this time cannot be negative")),
            time => Ok(time),
        }
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Time, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Time, E> {
        self.visit_str(&number.to_string())
    }
}

/// The number of one step of a lockstep game, counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Tick(pub u32);

impl Tick {
    /// The first tick that is due at or after `time`, at `rate` ticks a second.
    pub fn at(time: Time, rate: u32) -> Tick {
        let ticks = (time.0.max(0) as u64).saturating_mul(rate.into()).div_ceil(1_000_000);
        Tick(u32::try_from(ticks).unwrap_or(u32::MAX))
    }

    /// When this tick is due in a game that never stalls, at `rate` ticks a second.
    pub fn time(self, rate: u32) -> Time {
        Time(i64::from(self.0) * 1_000_000 / i64::from(rate))
    }
}

impl From<u32> for Tick {
    fn from(number: u32) -> Tick {
        Tick(number)
    }
}

impl Add<u32> for Tick {
    type Output = Tick;
    fn add(self, ticks: u32) -> Tick {
        Tick(self.0.saturating_add(ticks))
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_write_them() {
        for (text, micros) in [
            ("40ms", 40_000),
            (" 40 MS ", 40_000),
            ("1.5s", 1_500_000),
            (".5s", 500_000),
            ("2m 30s", 150_000_000),
            ("1h", 3_600_000_000),
            ("250µs", 250),
            ("-3s", -3_000_000),
            ("0", 0),
        ] {
            assert_eq!(text.parse(), Ok(Time(micros)), "{text}");
        }
    }

    #[test]
    fn what_is_not_a_time_is_refused() {
        assert_eq!("40".parse::<Time>(), Err(TimeError::NoUnit("40".into())));
        assert_eq!("24001h".parse::<Time>(), Err(TimeError::TooLong("24001h".into())));
        for text in ["", "ms", "1,5s", "1s 5", "1..s", "NaN", "4 parsecs", "--1s"] {
            assert_eq!(text.parse::<Time>(), Err(TimeError::Malformed(text.into())));
        }
    }

    #[test]
    fn a_printed_time_reads_back_exactly() {
        for micros in [0, 1, 999, 1000, 16_667, -20_001, 1_000_001, Time::LONGEST.0 - 1] {
            assert_eq!(Time(micros).to_string().parse(), Ok(Time(micros)));
        }
    }

    #[test]
    fn ticks_do_not_drift_from_their_rate() {
        assert_eq!(Tick(216_000).time(60), Time::from_secs(3600));
        assert_eq!(Tick::at(Time::from_millis(1001), 60), Tick(61));
    }
}
