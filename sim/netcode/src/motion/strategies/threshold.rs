//! `threshold`: sending when the receiver's prediction is too far off, as in IEEE 1278.1.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::parts::{Parts, Setup};
use super::{DeadReckoning, Smoothing, paired_receiver};
use crate::motion::receive::Reckoning;
use crate::motion::send::Heartbeat;
use crate::motion::{
    BitWriter, Detail, Playback, Policy, Reporter, Sample, Smoother, bounds, turn,
};

/// Runs the receiver's predictor on the owner, and sends when it is off by more than a threshold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Threshold {
    /// The error that is worth an update. With a budget, this is only where it starts. Default: the
    /// distance covered in 20 ms at the layout's speed.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "Option::is_none")]
    pub distance: Option<f64>,
    /// The same for angles, in degrees. Default: one for each millisecond that `distance` takes.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "Option::is_none")]
    pub angle: Option<f64>,
    /// The longest time between updates. Default 1 s.
    #[serde(deserialize_with = "bounds::brief")]
    pub heartbeat: Time,
    /// How the updates are shown. Default `DeadReckoning()`.
    #[serde(deserialize_with = "paired_receiver")]
    pub receiver: Box<Smoothing>,
}

impl Default for Threshold {
    fn default() -> Threshold {
        let receiver = Box::new(DeadReckoning::default().into());
        Threshold { distance: None, angle: None, heartbeat: Time::from_secs(1), receiver }
    }
}

impl Parts for Threshold {
    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        self.receiver.parts().smoother(setup)
    }

    fn delay(&self, setup: Setup<'_>) -> f64 {
        self.receiver.parts().delay(setup)
    }

    fn playback(&self, setup: Setup<'_>) -> Box<dyn Playback> {
        self.receiver.parts().playback(setup)
    }

    fn detail(&self) -> Detail {
        self.receiver.parts().detail()
    }

    fn policy(&self, setup: Setup<'_>) -> Box<dyn Policy> {
        let Setup { send, layout, .. } = setup;
        let distance = self.distance.unwrap_or(layout.distance(0.02));
        let angle = self.angle.unwrap_or(distance / layout.degree());
        let weight = |is_sent: bool| if is_sent { 1.0 / angle } else { 0.0 };
        Box::new(OnError {
            reporter: self.reporter(setup),
            predictor: self.receiver.parts().reckoning(setup),
            heartbeat: Heartbeat::new(self.heartbeat, layout.rate()),
            three_d: layout.three_d,
            weights: [1.0 / distance, weight(layout.facing), weight(layout.head)],
            steps: (send.step(layout), send.angle_precision),
            urgency: 0.0,
        })
    }
}

struct OnError {
    reporter: Reporter,
    predictor: Reckoning,
    heartbeat: Heartbeat,
    three_d: bool,
    /// One over the thresholds of position, facing and head angle.
    weights: [f64; 3],
    /// The steps of positions and of angles.
    steps: (f64, f64),
    urgency: f64,
}

impl Policy for OnError {
    fn observe(&mut self, tick: i64, sample: &Sample) {
        self.reporter.observe(tick, sample);
        if sample.teleported {
            self.heartbeat.teleport(tick);
        }
        let Some(sent) = self.reporter.sent() else { return };
        let (shown, truth) = (self.predictor.pose(sent, self.reporter.time()), &sample.pose);
        let mut off = truth.position - shown.position;
        off.z *= f64::from(self.three_d);
        // An error within the rounding is one that no update would mend.
        let weighed = |squared: f64, step: f64, weight: f64| {
            if squared > step * step { squared * weight * weight } else { 0.0 }
        };
        let (facing, head) = (turn(shown.facing, truth.facing), turn(shown.head, truth.head));
        self.urgency = weighed(off.squared(), self.steps.0, self.weights[0])
            .max(weighed(facing * facing, self.steps.1, self.weights[1]))
            .max(weighed(head * head, self.steps.1, self.weights[2]));
    }

    fn urgency(&self, _wait: u32) -> f64 {
        if self.heartbeat.is_due(self.reporter.tick()) { f64::INFINITY } else { self.urgency }
    }

    fn write(&mut self, out: &mut BitWriter) {
        self.heartbeat.sent(self.reporter.tick());
        self.reporter.write(out);
    }
}
