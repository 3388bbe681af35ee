//! The `commit.*` metrics, and the half of the secrecy invariant that reads the lockstep's inputs.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use waylay_core::checks::{Check, Report, Vocabulary, WorldView};
use waylay_core::kernel::{ConfirmedTick, Moment, PeerId};
use waylay_netcode::plans::SECRECY;
use waylay_planning::moves::Submission;
use waylay_planning::tactics::planning::HexRules;
use waylay_planning::{tactics, whiteboard};

use super::Setup;
use crate::strict::{Command, Order};

pub(super) fn declare(vocabulary: &mut Vocabulary) {
    let metrics = &mut vocabulary.metrics;
    metrics.counter("plans.made");
    metrics.lower_is_better().counter("plans.judged");
    for counter in ["commit.count", "commit.per_s", "commit.saved_ms"] {
        metrics.higher_is_better().counter(counter);
    }
    metrics.lower_is_better().distribution("commit.latency_ms");
    metrics.lower_is_better().distribution("commit.all_ms");
    vocabulary.headlines(&["commit.per_s", "commit.latency_ms.p95", "plans.staleness_ms.mean"]);
}

/// How many steps of the order with this tag its unit could walk when it was committed.
pub(super) struct Allowance {
    tag: u32,
    steps: usize,
}

impl Allowance {
    /// It asks the rules of real moves, and not those of plans, which made the order.
    pub fn of(
        world: whiteboard::World<'_, HexRules>,
        tag: u32,
        order: &tactics::Order,
    ) -> Allowance {
        let (field, board) = (world.setup, world.state);
        let (mover, view) = (field.mover(board.unit(order.unit())), world.view());
        let leg = mover.and_then(|mover| mover.leg(&field.map, &view, order.path()).ok());
        Allowance { tag, steps: leg.map_or(0, |leg| leg.steps) }
    }
}

/// Reads each commit of a side that has an opponent, from the input bytes that every peer gets.
pub(super) struct CommitWatch {
    setup: Arc<Setup>,
    has_opponents: bool,
    allowances: BTreeMap<(PeerId, u32), usize>,
}

impl CommitWatch {
    pub fn new(setup: Arc<Setup>) -> CommitWatch {
        let alliances = &setup.alliances;
        let has_opponents = alliances
            .sides()
            .any(|side| alliances.player(side).is_some() && !alliances.opponents(side).is_empty());
        CommitWatch { setup, has_opponents, allowances: BTreeMap::new() }
    }

    /// What a command tells an opponent that it should not.
    fn leak(&mut self, by: PeerId, command: &Command) -> Option<&'static str> {
        let Command::Commit(Submission { order: Order::Board(order), chained, tag }) = command
        else {
            return None;
        };
        let side = self.setup.field().side_of(order.unit())?;
        let allowed = self.allowances.remove(&(by, *tag)).unwrap_or(0);
        if self.setup.alliances.opponents(side).is_empty() {
            None
        } else if *chained {
            Some("an order that waits on the result of another")
        } else {
            (order.path().len() > allowed + 1).then_some("more of a route than this turn's part")
        }
    }
}

impl<N> Check<N> for CommitWatch {
    fn witness(&mut self, at: Moment, fact: &dyn Any, _: &mut Report) {
        if let Some(Allowance { tag, steps }) = fact.downcast_ref() {
            self.allowances.insert((at.peer, *tag), *steps);
        }
    }

    fn confirmed(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool, report: &mut Report) {
        if !is_first || !self.has_opponents {
            return;
        }
        let read = tick.inputs.for_each_command(|by, command| {
            if let Some(leak) = self.leak(by, &command) {
                let name = report.roster.name(by).clone();
                report.violate(SECRECY, at.time, format_args!("{name} sent its opponents {leak}"));
            }
        });
        if let Err(error) = read {
            let message = format_args!("an input cannot be read, and may hold anything: {error}");
            report.violate(SECRECY, at.time, message);
        }
    }

    fn finish(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        let commits = report.metrics.get("commit.count");
        report.metrics.set("commit.per_s", commits.map(|count| count / world.now().as_secs_f64()));
    }
}

#[cfg(test)]
mod tests {
    use waylay_core::checks::Metrics;
    use waylay_core::kernel::{Inputs, Time};
    use waylay_core::value::Fields;
    use waylay_harness::game::GameModel;
    use waylay_harness::scenario::Scenario;

    use super::*;
    use crate::strict::Strict;

    #[test]
    fn an_input_that_cannot_be_read_is_not_taken_to_be_harmless() {
        let text = r#"(peers: ["ana", "eve"], game: (board: (map: ["."], sides: [(id: "eve", team: "foes")])))"#;
        let scenario = Scenario::<GameModel<Strict>>::parse(text).unwrap();
        let blank = Default::default();
        let setup = Setup::load(&mut Fields::of(&blank).unwrap(), &scenario.model.setup).unwrap();
        let mut report = Report::new(Metrics::default(), scenario.settings.roster().clone());
        let mut inputs = Inputs::default();
        inputs.push(PeerId(0), &[1, 200]);

        let (at, tick) = (
            Moment { time: Time::ZERO, peer: PeerId(0) },
            ConfirmedTick { inputs, ..Default::default() },
        );
        Check::<()>::confirmed(
            &mut CommitWatch::new(Arc::new(setup)),
            at,
            &tick,
            true,
            &mut report,
        );

        assert_eq!(report.violations[0].invariant, SECRECY);
    }
}
