//! Settings that carry a unit or a range.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};
use waylay_core::kernel::Time;

/// A probability. It is written from 0 to 1, or as text with a per cent sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
pub struct Share(f64);

impl Share {
    /// `share`, if it is from 0 to 1.
    pub fn new(share: f64) -> Option<Share> {
        (0.0..=1.0).contains(&share).then_some(Share(share))
    }

    /// The number, from 0 to 1.
    pub fn get(self) -> f64 {
        self.0
    }
}

impl<'de> Deserialize<'de> for Share {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Share, D::Error> {
        const EXPECTED: &str = "a share from 0 to 1";
        let (number, unit) = deserializer.deserialize_any(Quantity(EXPECTED))?;
        let share = match unit.as_str() {
            "" => Share::new(number),
            "%" => Share::new(number / 100.0),
            _ => None,
        };
        share.ok_or_else(|| match Share::new(number / 100.0) {
            Some(Share(share)) => {
                de::Error::custom(format!("expected {EXPECTED}: for {number}%, write {share}"))
            }
            None => de::Error::custom(format!("expected {EXPECTED}, found {number}{unit}")),
        })
    }
}

/// A rate of data, written as bytes a second or with a unit: `"2Mbit/s"`, `"50kB/s"`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bandwidth(f64);

impl Bandwidth {
    /// That many bytes a second, if it is at least 1.
    pub fn bytes_per_s(rate: f64) -> Option<Bandwidth> {
        (rate >= 1.0).then_some(Bandwidth(rate))
    }

    /// In bytes a second.
    pub fn get(self) -> f64 {
        self.0
    }

    /// How many nanoseconds it takes to send `bytes`.
    pub(super) fn nanos_for(self, bytes: u32) -> i64 {
        (f64::from(bytes) * 1e9 / self.0).round() as i64
    }
}

impl<'de> Deserialize<'de> for Bandwidth {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bandwidth, D::Error> {
        const EXPECTED: &str =
            "a bandwidth of at least 1 byte a second, such as \"2Mbit/s\" or \"50kB/s\"";
        let (number, unit) = deserializer.deserialize_any(Quantity(EXPECTED))?;
        let unit = unit.trim_end_matches("/s").trim_end_matches("ps");
        let (prefix, unit) = unit.split_at(unit.find(['b', 'B']).unwrap_or(unit.len()));
        let scale = match prefix {
            "" => 1.0,
            "k" | "K" => 1e3,
            "m" | "M" => 1e6,
            "g" | "G" => 1e9,
            "Ki" => 1024.0,
            "Mi" => 1024.0 * 1024.0,
            _ => 0.0,
        };
        let bytes = match unit {
            "b" | "bit" | "Bit" | "bits" => 0.125,
            "B" | "byte" | "bytes" => 1.0,
            "" if prefix.is_empty() => 1.0,
            _ => 0.0,
        };
        Bandwidth::bytes_per_s(number * scale * bytes)
            .ok_or_else(|| de::Error::custom(format!("expected {EXPECTED}")))
    }
}

/// A time that may be negative, such as a clock's offset.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Shift(pub Time);

impl TryFrom<String> for Shift {
    type Error = waylay_core::kernel::TimeError;
    fn try_from(text: String) -> Result<Shift, Self::Error> {
        text.parse().map(Shift)
    }
}

/// Reads a bare number, or text that is a number and a unit.
struct Quantity(&'static str);

impl de::Visitor<'_> for Quantity {
    type Value = (f64, String);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok((number as f64, String::new()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok((number, String::new()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let number =
            text[..end].parse().map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))?;
        Ok((number, text[end..].trim().to_owned()))
    }
}
