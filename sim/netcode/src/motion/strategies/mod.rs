//! The built-in strategies: each one's settings, and the policy, playback and smoother they make.
//!
//! To add one, write a file with its settings and their `Parts`, and add a line to the list below.

mod acceleration;
mod adaptive;
mod blend;
mod dead_reckoning;
mod hermite;
mod idle;
mod lightyear;
mod linear;
mod mirror;
mod on_change;
mod parts;
mod snap;
mod source;
mod strategy;
mod threshold;
mod trail;
mod unity;

use serde::{Deserialize, Deserializer, Serialize, de};

pub use acceleration::Acceleration;
pub use adaptive::Adaptive;
pub use blend::Blend;
pub use dead_reckoning::DeadReckoning;
pub use hermite::Hermite;
pub use lightyear::Lightyear;
pub use linear::Linear;
pub use mirror::Mirror;
pub use snap::Snap;
pub use source::Source;
pub use strategy::Strategy;
pub use threshold::Threshold;
pub use trail::Trail;
pub use unity::Unity;

use parts::Parts;
use waylay_core::kernel::Time;

macro_rules! strategies {
    ($($variant:ident $name:literal,)*) => {
        /// A strategy or an engine's preset, with its own settings.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Smoothing {
            $(#[doc = concat!("`", $name, "`.")] $variant($variant),)*
        }

        impl Smoothing {
            /// Every strategy and preset, with its default settings.
            pub fn all() -> Vec<Smoothing> {
                vec![$($variant::default().into(),)*]
            }

            /// Its name in tables and files, such as `dead-reckoning`.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Smoothing::$variant(_) => $name,)*
                }
            }

            fn parts(&self) -> &dyn Parts {
                match self {
                    $(Smoothing::$variant(settings) => settings,)*
                }
            }
        }

        $(impl From<$variant> for Smoothing {
            fn from(settings: $variant) -> Smoothing {
                Smoothing::$variant(settings)
            }
        })*
    };
}

strategies! {
    Snap "snap",
    DeadReckoning "dead-reckoning",
    Linear "linear",
    Acceleration "acceleration",
    Hermite "hermite",
    Blend "blend",
    Threshold "threshold",
    Adaptive "adaptive",
    Trail "trail",
    Mirror "mirror",
    Unity "unity",
    Lightyear "lightyear",
    Source "source",
}

impl Default for Smoothing {
    fn default() -> Smoothing {
        Hermite::default().into()
    }
}

impl Smoothing {
    /// Whether it decides for itself when to send, and so has no use for a rate.
    pub fn sends_on_need(&self) -> bool {
        matches!(self, Smoothing::Threshold(_) | Smoothing::Trail(_))
    }

    /// The engine and the version that it follows, if it is a preset.
    pub fn engine(&self) -> Option<&'static str> {
        self.parts().engine().map(|engine| engine.version)
    }

    /// The strategy that shows its updates: itself, unless it is paired with another.
    fn receiver(&self) -> &Smoothing {
        match self {
            Smoothing::Threshold(Threshold { receiver, .. })
            | Smoothing::Trail(Trail { receiver: Some(receiver), .. }) => receiver,
            _ => self,
        }
    }

    /// How often its receiver wants a [round trip](super::Receiver::round_trip), if at all.
    pub fn ping_interval(&self) -> Option<Time> {
        matches!(self.receiver(), Smoothing::Lightyear(_)).then_some(Time::from_millis(100))
    }

    /// Whether the length of its buffer changes as it plays.
    pub fn is_adaptive(&self) -> bool {
        matches!(self.receiver(), Self::Adaptive(_) | Self::Mirror(_) | Self::Lightyear(_))
    }
}

/// Reads the receiver that a sending policy is paired with.
fn paired_receiver<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: From<Box<Smoothing>>,
{
    match Box::<Smoothing>::deserialize(deserializer)? {
        smoothing if smoothing.sends_on_need() => Err(de::Error::custom(format_args!(
            "`{}` is a way of sending: the receiver must be another strategy, such as Hermite()",
            smoothing.name()
        ))),
        smoothing => Ok(smoothing.into()),
    }
}
