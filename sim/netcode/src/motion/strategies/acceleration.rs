//! `acceleration`: buffered updates joined by the steady acceleration that arrives on time.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::parts::{Parts, Setup};
use crate::motion::receive::{Buffered, Join, Reckoning, Rejoin};
use crate::motion::{Smoother, Update, Vec3, bounds};

/// Keeps updates in a delay buffer, and accelerates so as to reach each at its time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Acceleration {
    /// How long updates wait, on top of the link's least delay. Default 100 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub delay: Time,
    /// The share of its excess over an update's velocity that it sheds on reaching that update.
    /// With 0 it surges and stalls for ever. Default 0.75.
    #[serde(deserialize_with = "bounds::share")]
    pub damping: f64,
    /// The longest that it dead-reckons when the buffer is dry. Default 250 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub extrapolate: Time,
    /// How fast it slows down meanwhile, per second. Default 0.
    #[serde(deserialize_with = "bounds::factor")]
    pub drag: f64,
    /// Whether it then goes on from what it shows, and does not jump back. Default true.
    pub glide: bool,
}

impl Default for Acceleration {
    fn default() -> Acceleration {
        Acceleration {
            delay: Time::from_millis(100),
            damping: 0.75,
            extrapolate: Time::from_millis(250),
            drag: 0.0,
            glide: true,
        }
    }
}

impl Parts for Acceleration {
    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        let join = Parabola { damping: self.damping };
        Box::new(Buffered::new(join, self.reckoning(setup), Rejoin::gliding(self.glide)))
    }

    fn delay(&self, _setup: Setup<'_>) -> f64 {
        self.delay.as_secs_f64()
    }

    fn reckoning(&self, setup: Setup<'_>) -> Reckoning {
        setup.reckon(self.extrapolate, self.drag)
    }
}

struct Parabola {
    damping: f64,
}

impl Join for Parabola {
    #[inline]
    fn between(&self, from: &Update, to: &Update, share: f64) -> Vec3 {
        let coasted = from.velocity * (to.time - from.time);
        from.pose.position + coasted.lerp(to.pose.position - from.pose.position, share) * share
    }

    fn reach(&self, from: &Update, to: &mut Update) {
        let mean = (to.pose.position - from.pose.position) * (1.0 / (to.time - from.time));
        to.velocity = (mean * 2.0 - from.velocity).lerp(to.velocity, self.damping);
    }
}
