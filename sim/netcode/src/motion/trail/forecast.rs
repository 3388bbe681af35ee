//! What an owner expects an entity to do next.

use crate::motion::{Sample, Vec3};

/// How far an entity is expected to have moved after each of [`Forecast::TICKS`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Forecast(pub [Vec3; Forecast::TICKS.len()]);

impl Forecast {
    /// The ticks ahead that a forecast speaks of.
    pub const TICKS: [usize; 12] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64];

    /// The movement after any number of ticks from 1 to 64.
    pub(super) fn after(&self, ticks: f64) -> Vec3 {
        let next = Forecast::TICKS[1..11].partition_point(|&known| (known as f64) < ticks) + 1;
        let (from, to) = (Forecast::TICKS[next - 1] as f64, Forecast::TICKS[next] as f64);
        self.0[next - 1].lerp(self.0[next], (ticks - from) / (to - from))
    }
}

/// Foresees one entity's motion. Only the owner runs it, so it can be as clever as you like.
///
/// ```
/// # mod waylay { pub use waylay_netcode::*; }
/// use waylay::motion::{Forecast, Forecaster, Layout, Sample, Sender, Strategy, Trail, Vec3};
///
/// /// A lift that rises by 0.1 on every tick.
/// struct Lift;
///
/// impl Forecaster for Lift {
///     fn observe(&mut self, _sample: &Sample) {}
///
///     fn forecast(&mut self) -> Forecast {
///         Forecast(Forecast::TICKS.map(|ticks| Vec3::flat(0.0, 0.1 * ticks as f64)))
///     }
/// }
///
/// let (strategy, layout) = (Strategy::new(Trail::default()), Layout::default());
/// let sender = Sender::new(&strategy, &layout)
///     .with_policy(move |_entity| strategy.policy_with(&layout, Box::new(Lift)));
/// ```
pub trait Forecaster {
    /// Takes the entity's state on the next tick.
    fn observe(&mut self, sample: &Sample);

    /// The forecast from the tick last observed. It is asked for only when a packet is written.
    fn forecast(&mut self) -> Forecast;
}
