//! What each strategy supplies: a sending policy, a playback and a smoother.

use waylay_core::kernel::Time;

use crate::motion::receive::{Behind, Reckoning};
use crate::motion::send::Periodic;
use crate::motion::{Detail, Layout, Playback, Policy, Reporter, Sending, Smoother};

/// Builds a strategy's parts from its settings.
pub(super) trait Parts {
    /// The engine that it follows, if it is a preset.
    fn engine(&self) -> Option<Engine> {
        None
    }

    /// A sentence for each setting that is not used as it was written.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// The smoother for one entity.
    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother>;

    /// How many seconds behind it plays, if that is fixed.
    fn delay(&self, _setup: Setup<'_>) -> f64 {
        0.0
    }

    fn playback(&self, setup: Setup<'_>) -> Box<dyn Playback> {
        Box::new(Behind(self.delay(setup)))
    }

    /// What its smoother shows past the newest update.
    fn reckoning(&self, _setup: Setup<'_>) -> Reckoning {
        Reckoning::default()
    }

    /// What its updates carry unless the settings say otherwise.
    fn detail(&self) -> Detail {
        Detail::Velocity
    }

    /// Updates a second unless the settings say otherwise.
    fn rate(&self) -> f64 {
        20.0
    }

    /// The sending policy for one entity.
    fn policy(&self, setup: Setup<'_>) -> Box<dyn Policy> {
        self.periodic(setup)
    }

    /// The policy of sending at a steady rate.
    fn periodic(&self, setup: Setup<'_>) -> Box<dyn Policy> {
        Box::new(Periodic::new(self.reporter(setup), 1.0 / (setup.interval * setup.layout.rate())))
    }

    /// What writes its updates.
    fn reporter(&self, setup: Setup<'_>) -> Reporter {
        let detail = setup.send.detail.unwrap_or(self.detail());
        Reporter::with_format(setup.send, detail, self.delay(setup).max(0.0), setup.layout)
    }
}

/// The engine that a preset follows.
pub(super) struct Engine {
    pub version: &'static str,
    /// Its own setting for how often updates are sent.
    pub rate_setting: &'static str,
}

/// What the parts depend on, beside the strategy's own settings.
#[derive(Clone, Copy)]
pub(super) struct Setup<'a> {
    pub send: &'a Sending,
    pub layout: &'a Layout,
    /// The seconds between periodic updates.
    pub interval: f64,
}

impl Setup<'_> {
    /// Reckoning through the layout's world, if it has one.
    pub fn reckon(self, limit: Time, drag: f64) -> Reckoning {
        let skin = self.send.step(self.layout);
        Reckoning::new(limit, drag, self.layout.world.clone().map(|world| (world, skin)))
    }
}
