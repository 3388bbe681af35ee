//! `trail`: its settings. The work is done in `motion/trail`.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::parts::{Parts, Setup};
use super::{Smoothing, paired_receiver};
use crate::motion::receive::Behind;
use crate::motion::send::Heartbeat;
use crate::motion::trail::{JustInTime, KnotLayout, SegmentBuffer, SegmentFormat, SendRules};
use crate::motion::{Forecaster, Layout, Learner, Playback, Policy, Sending, Smoother, bounds};

/// Under this many bytes a second, the heartbeat is slowed.
const SMALL_BUDGET: f64 = 150.0;

/// Sends segments of path, each at the last moment at which it can still be played.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Trail {
    /// How far behind it plays, on top of the link's least delay. Default 100 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub delay: Time,
    /// How much further ahead it plays, to make up for the link's delay. Default 0.
    #[serde(deserialize_with = "bounds::brief")]
    pub lead: Time,
    /// How long before it is needed a segment is sent, to allow for jitter. Default 30 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub margin: Time,
    /// The error that is worth a packet. With a budget, this is only where it starts. Default: the
    /// distance covered in 1 ms at the layout's speed.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "Option::is_none")]
    pub distance: Option<f64>,
    /// The weight given to the error that an outage would now cause. Default 0.
    #[serde(deserialize_with = "bounds::factor")]
    pub hedge: f64,
    /// How many earlier packets' paths each packet carries again, more coarsely. Default 4.
    #[serde(deserialize_with = "bounds::repeats")]
    pub repeats: u32,
    /// The chance of losing a packet that the sender allows for, given `repeats`. Default 0.005.
    #[serde(deserialize_with = "bounds::share")]
    pub loss: f64,
    /// With no `repeats`, for how long segments may be coded against the one before. That saves
    /// bytes, but a lost packet then spoils the rest of the chain. Default 0.
    #[serde(deserialize_with = "bounds::brief")]
    pub chain: Time,
    /// How many points of forecast a segment carries. Default 2.
    #[serde(deserialize_with = "bounds::knots")]
    pub knots: u32,
    /// How many ticks ahead the first lies. Each later one is twice as far. Default 4.
    #[serde(deserialize_with = "bounds::spacing")]
    pub spacing: u32,
    /// The longest that the path is carried on past the last knot. Default 1 s.
    #[serde(deserialize_with = "bounds::brief")]
    pub extrapolate: Time,
    /// How fast it slows down meanwhile, per second. Default 2.
    #[serde(deserialize_with = "bounds::factor")]
    pub drag: f64,
    /// How much of an entity's past its forecasts draw on. Each minute takes up to 1.5 MB, and adds
    /// about 15 µs to writing a packet. Default 2 minutes.
    #[serde(deserialize_with = "bounds::memory")]
    pub memory: Time,
    /// The longest time between packets. A budget under 150 bytes a second lengthens it in
    /// proportion, up to three times. Default 1 s.
    #[serde(deserialize_with = "bounds::brief")]
    pub heartbeat: Time,
    /// Whether a frame between two ticks lies on a cubic, and not on a straight line. That suits
    /// motion that is smooth between the owner's samples. Default false.
    pub curved: bool,
    /// Another strategy to show the path with, a tick at a time. Default none.
    #[serde(deserialize_with = "paired_receiver", skip_serializing_if = "Option::is_none")]
    pub receiver: Option<Box<Smoothing>>,
}

impl Default for Trail {
    fn default() -> Trail {
        Trail {
            delay: Time::from_millis(100),
            lead: Time::ZERO,
            margin: Time::from_millis(30),
            distance: None,
            hedge: 0.0,
            repeats: 4,
            loss: 0.005,
            chain: Time::ZERO,
            knots: 2,
            spacing: 4,
            extrapolate: Time::from_secs(1),
            drag: 2.0,
            memory: Time::from_secs(120),
            heartbeat: Time::from_secs(1),
            curved: false,
            receiver: None,
        }
    }
}

impl Trail {
    /// How many ticks its forecaster remembers.
    #[doc(hidden)]
    pub fn moments(&self, layout: &Layout) -> usize {
        (self.memory.as_secs_f64() * layout.rate()) as usize
    }

    /// The seconds that it plays behind the fastest packet.
    fn behind(&self) -> f64 {
        (self.delay - self.lead).as_secs_f64()
    }

    /// The format of its packets.
    pub(in crate::motion) fn format(&self, send: &Sending, layout: &Layout) -> SegmentFormat {
        let rate = layout.rate();
        let shape = KnotLayout {
            rate,
            knots: self.knots as usize,
            spacing: f64::from(self.spacing.max(1)),
            extrapolate: self.extrapolate.as_secs_f64() * rate,
            drag: self.drag / rate,
        };
        let chain = if self.repeats == 0 { self.chain.as_secs_f64() } else { 0.0 };
        SegmentFormat::new(shape, self.behind(), chain, send, layout)
    }

    pub(super) fn policy_with(
        &self,
        setup: Setup<'_>,
        ahead: Box<dyn Forecaster>,
    ) -> Box<dyn Policy> {
        let Setup { send, layout, .. } = setup;
        let format = self.format(send, layout);
        let slack = (self.behind() - self.margin.as_secs_f64()) * layout.rate();
        // Otherwise heartbeats would take all of a small budget, and leave no choice of when to send.
        let stretch = send.budget.map_or(1.0, |budget| (SMALL_BUDGET / budget).clamp(1.0, 3.0));
        let heartbeat = Time::from_secs_f64(self.heartbeat.as_secs_f64() * stretch);
        let rules = SendRules {
            distance: self.distance.unwrap_or(layout.distance(0.001)),
            slack: slack.min(format.reach as f64),
            hedge: self.hedge,
            loss: self.loss,
            repeats: self.repeats as usize,
            heartbeat: Heartbeat::new(heartbeat, layout.rate()),
            reckoning: self.receiver.as_ref().map(|receiver| receiver.parts().reckoning(setup)),
        };
        Box::new(JustInTime::new(format, rules, ahead, send, layout))
    }
}

impl Parts for Trail {
    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        match &self.receiver {
            Some(receiver) => receiver.parts().smoother(setup),
            None => Box::new(SegmentBuffer::new(
                self.format(setup.send, setup.layout).shape,
                self.curved,
            )),
        }
    }

    fn playback(&self, setup: Setup<'_>) -> Box<dyn Playback> {
        match &self.receiver {
            Some(receiver) => receiver.parts().playback(setup),
            None => Box::new(Behind(self.behind())),
        }
    }

    fn policy(&self, setup: Setup<'_>) -> Box<dyn Policy> {
        self.policy_with(setup, Box::new(Learner::new(setup.layout, self.moments(setup.layout))))
    }
}
