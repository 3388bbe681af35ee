//! Some settings, tried on the first half of the motion with more and more lucks.

use std::ops::Range;

use waylay::kernel::Time;
use waylay::motion::{Sent, Strategy, Trial};

use super::Stage;

pub(super) struct Rehearsal<'a> {
    stage: &'a Stage,
    within: Time,
    owners: Vec<Owner>,
}

struct Owner {
    sent: Sent,
    /// The root of the error of each viewing so far. Roots keep one disastrous viewing from hiding
    /// all that the others have to tell.
    roots: Vec<f64>,
}

impl<'a> Rehearsal<'a> {
    /// Writes every owner's packets.
    pub fn new(stage: &'a Stage, strategy: &Strategy, within: Time) -> Rehearsal<'a> {
        let owners = stage.first.iter().map(|trial| trial.send(strategy));
        let owners = owners.map(|sent| Owner { sent, roots: Vec::new() }).collect();
        Rehearsal { stage, within, owners }
    }

    /// Watches the packets once for each of `lucks`. Each owner's lucks are `apart` from the last
    /// one's, so that together they see more of the link.
    pub fn watch(&mut self, lucks: Range<u32>, apart: u32) {
        let stage = self.stage;
        for ((index, trial), Owner { sent, roots }) in (0..).zip(&stage.first).zip(&mut self.owners)
        {
            let viewing =
                |luck| stage.viewing(stage.tuned.start, self.within, luck + index * apart);
            let error = |luck| stage.rough_error(trial, sent, &viewing(luck));
            roots.extend(lucks.clone().filter_map(error).map(f64::sqrt));
        }
    }

    /// The error so far, in frames of movement. An owner counts for as long as it is measured.
    pub fn error(&self) -> f64 {
        let (mut squares, mut seconds) = (0.0, 0.0);
        let owners = self.stage.first.iter().zip(&self.owners);
        for (trial, Owner { roots, .. }) in owners.filter(|(_, owner)| !owner.roots.is_empty()) {
            let root = roots.iter().sum::<f64>() / roots.len() as f64;
            let weight = trial.measured_seconds(self.stage.tuned.start);
            squares += weight * (root * root) * (root * root);
            seconds += weight;
        }
        if seconds > 0.0 { (squares / seconds).sqrt() } else { f64::INFINITY }
    }

    /// For each entity.
    pub fn bytes_per_s(&self) -> f64 {
        let bytes =
            self.owners.iter().map(|owner| owner.sent.traffic(self.stage.tuned.start).bytes());
        bytes.sum::<u64>() as f64 / self.total(|trial| trial.entity_seconds(self.stage.tuned.start))
    }

    /// On how many ticks a second an owner sends.
    pub fn sends_per_s(&self) -> f64 {
        let from = self.stage.tuned.start;
        let sends = |owner: &Owner| {
            let mut times: Vec<Time> = owner.sent.packets().map(|(time, _)| time).collect();
            times.dedup();
            times.into_iter().filter(|&time| time >= from).count()
        };
        self.owners.iter().map(sends).sum::<usize>() as f64
            / self.total(|trial| trial.seconds(from))
    }

    fn total(&self, figure: impl Fn(&Trial) -> f64) -> f64 {
        self.stage.first.iter().map(figure).sum()
    }
}
