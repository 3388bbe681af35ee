//! Turns a desk's notices into events and metrics.

use waylay_core::kernel::Context;
use waylay_planning::tactics::planning::HexRules;
use waylay_planning::whiteboard::{Desk, Notice, Status};

use super::events::PlanFields;
use super::{Event, Setup, Verb};

/// Sums for the counters, since finding a metric by its name costs more than adding to it.
#[derive(Default)]
pub(super) struct Counts {
    pub judged: f64,
    made: f64,
    committed: f64,
    saved_ms: f64,
}

impl Counts {
    pub fn record(self, cx: &mut Context<'_>) {
        let sums = [
            ("plans.judged", self.judged),
            ("plans.made", self.made),
            ("commit.count", self.committed),
            ("commit.saved_ms", self.saved_ms),
        ];
        sums.iter().filter(|(_, sum)| *sum > 0.0).for_each(|&(name, sum)| cx.count(name, sum));
    }
}

/// Turns a notice into its event and its metrics.
pub(super) fn emit_notice(
    setup: &Setup,
    desk: &Desk<HexRules>,
    notice: Notice<HexRules>,
    counts: &mut Counts,
    cx: &mut Context<'_>,
) {
    let side = || setup.side_name(desk.side());
    let event = match notice {
        Notice::Judged(change) => {
            let Some(plan) = desk.queue().get(change.id) else { return };
            let fields = setup.fields(plan, change.status);
            let is_new = change.was == Status::Unjudged;
            if !is_new && fields == setup.fields(plan, change.was) {
                return;
            }
            let PlanFields { action, unit, to, turn, status } = fields;
            if is_new {
                counts.made += 1.0;
                Event::Planned { action, unit, to, turn, status }
            } else {
                Event::Rejudged { action, unit, to, turn, status }
            }
        }
        Notice::Committed { action, fate, latency, chained } => {
            if fate.is_carried_out() {
                counts.committed += 1.0;
                cx.sample("commit.latency_ms", latency.as_millis_f64());
                if chained {
                    counts.saved_ms += latency.as_millis_f64();
                }
            }
            Event::Committed {
                action: Verb::from(&action),
                unit: setup.unit_name(action.unit()),
                fate,
            }
        }
        Notice::Withheld(_, why) => Event::Withheld { side: side(), why },
        Notice::Ended { committed, halt, took } => {
            if committed > 0 {
                cx.sample("commit.all_ms", took.as_millis_f64());
            }
            Event::CommitEnded { side: side(), committed, why: halt }
        }
    };
    cx.emit(&event);
}
