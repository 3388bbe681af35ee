//! The ranges that settings must lie in, checked as they are read so that errors point at them.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use waylay_core::kernel::Time;

/// The longest delay, lead or heartbeat.
const LONGEST: Time = Time::from_secs(10);

/// A number, or one that may be left out.
pub trait Number {
    /// Its number, if it is set.
    fn number(&self) -> Option<f64>;
}

impl Number for f64 {
    fn number(&self) -> Option<f64> {
        Some(*self)
    }
}

impl Number for Time {
    fn number(&self) -> Option<f64> {
        Some(self.as_secs_f64())
    }
}

impl Number for u32 {
    fn number(&self) -> Option<f64> {
        Some(f64::from(*self))
    }
}

impl<T: Number> Number for Option<T> {
    fn number(&self) -> Option<f64> {
        self.as_ref()?.number()
    }
}

macro_rules! bounds {
    ($($name:ident: $range:expr, $words:literal;)*) => {$(
        /// Reads such a setting, for serde's `deserialize_with`.
        pub fn $name<'de, D, T>(deserializer: D) -> Result<T, D::Error>
        where
            D: Deserializer<'de>,
            T: Deserialize<'de> + Number,
        {
            let value = T::deserialize(deserializer)?;
            match value.number() {
                Some(number) if !$range.contains(&number) => {
                    Err(D::Error::custom(concat!("this must be ", $words)))
                }
                _ => Ok(value),
            }
        }
    )*};
}

bounds! {
    positive: (1e-12..=1e15), "above 0, from 1e-12 to 1e15";
    amount: (0.0..=1e15), "from 0 to 1e15";
    share: (0.0..=1.0), "from 0 to 1";
    factor: (0.0..=1000.0), "from 0 to 1000";
    factor_or_off: (-1.0..=1000.0), "from 0 to 1000, or -1";
    rate: (0.1..=1000.0), "from 0.1 to 1000 a second";
    brief: (0.0..=LONGEST.as_secs_f64()), "at most 10s";
    seconds: (0.0..=LONGEST.as_secs_f64()), "from 0 to 10 seconds";
    period: (0.001..=Time::LONGEST.as_secs_f64()), "at least 1ms";
    memory: (0.0..=600.0), "at most 10 minutes";
    window: (1.0..=5.0), "from 1 to 5 ticks";
    repeats: (0.0..=16.0), "from 0 to 16";
    knots: (0.0..=6.0), "from 0 to 6";
    spacing: (1.0..=8.0), "from 1 to 8 ticks";
}
