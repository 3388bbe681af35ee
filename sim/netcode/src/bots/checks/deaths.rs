//! A confirmed death is never undone. It also times how long peers take to agree on one.

use waylay_core::checks::Report;
use waylay_core::kernel::Time;

use super::snapshot::Snapshot;
use crate::bots::{Life, Setup};

const NAME: &str = "bots.death_final";

pub(super) struct Deaths {
    /// By row, when the hits on it first came to its health.
    zero_health_at: Vec<Option<Time>>,
    /// The rows whose deaths are confirmed, and that some peer still shows.
    lingering: Vec<usize>,
}

impl Deaths {
    pub fn new(setup: &Setup) -> Deaths {
        Deaths { zero_health_at: vec![None; setup.entries().len()], lingering: Vec::new() }
    }

    pub fn zero_health_at(&mut self, row: usize, time: Time) {
        self.zero_health_at[row].get_or_insert(time);
    }

    pub fn confirmed(&mut self, row: usize, time: Time) {
        self.zero_health_at(row, time);
        self.lingering.push(row);
    }

    /// Breaks the invariant: an event of the strict state names a bot that has died.
    pub fn report_undone(setup: &Setup, row: usize, time: Time, report: &mut Report) {
        let bot = setup.name(row);
        report.violate(NAME, time, format_args!("{bot} is in the strict state after its death"));
    }

    pub fn sample(&mut self, snapshot: &Snapshot<'_>, report: &mut Report) {
        for row in self.lingering.extract_if(.., |row| snapshot.views(*row).next().is_none()) {
            let since = self.zero_health_at[row].unwrap_or(snapshot.now);
            report
                .metrics
                .sample("bots.death_agreement_ms", (snapshot.now - since).as_millis_f64());
        }
    }

    pub fn look(snapshot: &Snapshot<'_>, report: &mut Report) {
        let history = snapshot.history;
        for &(peer, _, bots) in snapshot.peers {
            let is_undone = |row: usize| {
                history.assignments[row].life == Life::Dead
                    && history.terms[row].last().is_some_and(|term| history.knows_end(peer, term))
            };
            if let Some(bot) = bots.iter().find(|bot| is_undone(bot.row)) {
                let (peer, bot) = (snapshot.setup.peer_name(peer), snapshot.setup.name(bot.row));
                let message = format_args!("{peer} has confirmed the death of {bot}, and shows it");
                report.violate(NAME, snapshot.now, message);
            }
        }
    }
}
