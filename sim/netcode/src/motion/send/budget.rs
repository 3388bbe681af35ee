//! A one-second token bucket that holds a sender to its bytes by moving the bar for sending.

/// How steeply the threshold rises as the bucket empties.
const STEEPNESS: f64 = 2.5;

/// How fast the threshold drifts, per second, to keep the bucket half full.
const DRIFT: f64 = 0.2;

/// The most that the threshold drifts, as a natural logarithm.
const FURTHEST: f64 = 7.0;

/// With the bucket this full, bytes are about to be wasted, so any error is worth a packet.
const BRIMMING: f64 = 0.95;

pub(super) struct Budget {
    /// Bytes a second for each entity.
    limit: Option<f64>,
    /// In seconds of budget. The last packet may take it below 0.
    fill: f64,
    /// The logarithm of the factor on the threshold when the bucket is half full.
    drift: f64,
    /// For how many seconds it has been drifting.
    age: f64,
}

impl Budget {
    pub fn new(limit: Option<f64>) -> Budget {
        Budget { limit, fill: 0.5, drift: 0.0, age: 0.0 }
    }

    #[inline]
    pub fn refill(&mut self, seconds: f64, urgency: f64) {
        self.fill = (self.fill + seconds).min(1.0);
        // Bytes that are spare only because nothing moves must not lower the threshold, or the
        // next movement would empty the bucket at once.
        if urgency > 0.0 || self.fill < 0.5 {
            let shortfall = 0.5 - self.fill.max(0.0);
            // It drifts faster at first, so that where the threshold started soon stops mattering.
            self.age += seconds;
            let drift =
                self.drift + (DRIFT + 6.0 / (2.0 + self.age)) * shortfall * seconds.min(1.0);
            self.drift = drift.clamp(-FURTHEST, FURTHEST);
        }
    }

    /// The bar, if `urgency` passes it and there are bytes to spend.
    #[inline]
    pub fn bar_passed_by(&self, urgency: f64) -> Option<f64> {
        let bar = match self.limit {
            None => 1.0,
            Some(_) if urgency <= 0.0 || self.fill <= 0.0 => return None,
            Some(_) => nearly_exp(2.0 * (self.drift + STEEPNESS * (0.5 - self.fill))),
        };
        let is_brimming = self.limit.is_some() && self.fill >= BRIMMING;
        let bar = if is_brimming { bar.min(urgency / 2.0) } else { bar };
        (urgency > bar).then_some(bar)
    }

    /// Whether there is a budget, and it has brought in more than has been spent.
    pub fn is_ahead(&self) -> bool {
        self.limit.is_some() && self.fill > 0.55
    }

    /// Pays for a packet that cost each entity `bytes`.
    pub fn spend(&mut self, bytes: f64) {
        if let Some(limit) = self.limit {
            self.fill -= bytes / limit;
        }
    }
}

/// (1 + x/64)⁶⁴. The bar only has to be steep and smooth, and it is needed on every tick.
#[inline]
fn nearly_exp(x: f64) -> f64 {
    (0..6).fold(1.0 + x / 64.0, |power, _| power * power)
}
