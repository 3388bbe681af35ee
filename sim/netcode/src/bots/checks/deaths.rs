//! A confirmed death is never undone. It also times how long peers take to agree on one.

use waylay_core::checks::Report;
use waylay_core::kernel::Time;

use super::scene::Scene;
use crate::bots::{Life, Setup};

const NAME: &str = "bots.death_final";

pub(super) struct Deaths {
    /// By row, when the hits on it first came to its health.
    felled: Vec<Option<Time>>,
    /// The rows whose deaths are confirmed, and that some peer still shows.
    lingering: Vec<usize>,
}

impl Deaths {
    pub fn new(setup: &Setup) -> Deaths {
        Deaths { felled: vec![None; setup.entries().len()], lingering: Vec::new() }
    }

    pub fn felled(&mut self, row: usize, time: Time) {
        self.felled[row].get_or_insert(time);
    }

    pub fn confirmed(&mut self, row: usize, time: Time) {
        self.felled(row, time);
        self.lingering.push(row);
    }

    /// The strict state has had news of a bot that it had declared dead.
    pub fn stirred(setup: &Setup, row: usize, time: Time, report: &mut Report) {
        let bot = setup.name(row);
        report.violate(NAME, time, format_args!("{bot} is in the strict state after its death"));
    }

    pub fn sample(&mut self, scene: &Scene<'_>, report: &mut Report) {
        for row in self.lingering.extract_if(.., |row| scene.views(*row).next().is_none()) {
            let since = self.felled[row].unwrap_or(scene.now);
            report.metrics.sample("bots.death_agreement_ms", (scene.now - since).as_millis_f64());
        }
    }

    pub fn look(scene: &Scene<'_>, report: &mut Report) {
        let history = scene.history;
        for &(peer, _, bots) in scene.peers {
            let is_undone = |row: usize| {
                history.seats[row].life == Life::Dead
                    && history.terms[row].last().is_some_and(|term| history.knows_end(peer, term))
            };
            if let Some(bot) = bots.iter().find(|bot| is_undone(bot.row)) {
                let (peer, bot) = (scene.setup.peer_name(peer), scene.setup.name(bot.row));
                let message = format_args!("{peer} has confirmed the death of {bot}, and shows it");
                report.violate(NAME, scene.now, message);
            }
        }
    }
}
