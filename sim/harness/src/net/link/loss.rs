//! Loss in bursts: the Gilbert-Elliott model.

use waylay_core::kernel::Stream;

use super::spec::Extras;

/// A link that is either in a burst or between bursts, and may change with each packet.
#[derive(Clone)]
pub(super) struct Bursts {
    stream: Stream,
    /// `None` until the first packet, which finds the link as it would at any later time.
    inside: Option<bool>,
}

impl Bursts {
    pub fn new(stream: Stream) -> Bursts {
        Bursts { stream, inside: None }
    }

    /// The next packet's chance of being lost, when bursts last `length` packets on average and
    /// `loss` is lost in all.
    pub fn next(&mut self, loss: f64, length: f64, extras: &Extras) -> f64 {
        // The overall loss is what is kept, should the three contradict each other.
        let (least, most) = (extras.background_loss.min(loss), extras.burst_loss.max(loss));
        let share_inside = if most > least { (loss - least) / (most - least) } else { 0.0 };
        // A gap is at least one packet, so with heavy loss the bursts have to be longer.
        let ends = (1.0 / length).min((1.0 - share_inside) / share_inside);
        let chance_inside = match self.inside {
            Some(true) => 1.0 - ends,
            Some(false) if share_inside < 1.0 => ends * share_inside / (1.0 - share_inside),
            _ => share_inside,
        };
        if *self.inside.insert(self.stream.chance(chance_inside)) { most } else { least }
    }

    pub fn is_inside(&self) -> bool {
        self.inside == Some(true)
    }
}
