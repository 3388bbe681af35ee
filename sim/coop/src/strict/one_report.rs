//! Every submitted move gets exactly one report.
//!
//! Submissions are counted from the confirmed inputs and reports from the events, so the pipeline
//! vouches for neither. A move that has no report by the end of its tick must be said to wait, and
//! one that still waits at the end of the run must really be in the pipeline.

use std::collections::BTreeSet;

use waylay_core::checks::{Check, Report, WorldView};
use waylay_core::kernel::{ConfirmedTick, Event, MAX_PEERS, Moment, PeerId, Tick, Time};
use waylay_core::parts::Peer;
use waylay_netcode::lockstep::Lockstep;

use super::{Command, Strict};

const NAME: &str = "moves.one_report";

type Id = (PeerId, u32);

pub(crate) struct OneReport {
    next_tick: Tick,
    submitted: [u32; MAX_PEERS],
    /// The moves of the latest tick, sorted, and whether each has been heard of.
    fresh: Vec<(Id, bool)>,
    waiting: BTreeSet<Id>,
}

impl Default for OneReport {
    fn default() -> OneReport {
        let (fresh, waiting) = Default::default();
        OneReport { next_tick: Tick(0), submitted: [0; MAX_PEERS], fresh, waiting }
    }
}

impl OneReport {
    fn submit(&mut self, player: PeerId, command: &Command) {
        command.submissions(|_| {
            self.submitted[player.index()] += 1;
            self.fresh.push(((player, self.submitted[player.index()]), false));
        });
    }

    fn take_fresh(&mut self, id: Id) -> bool {
        let place = self.fresh.binary_search(&(id, false));
        place.map(|place| self.fresh[place].1 = true).is_ok()
    }

    fn end_tick(&mut self, time: Time, report: &mut Report) {
        if let Some((id, _)) = self.fresh.drain(..).find(|&(_, is_heard)| !is_heard) {
            violate(report, time, id, "was neither reported nor left waiting");
        }
    }

    fn end_run(&self, pending: &BTreeSet<Id>, time: Time, report: &mut Report) {
        if let Some(&id) = self.waiting.difference(pending).next() {
            violate(report, time, id, "left the pipeline without a report");
        }
        if let Some(&id) = pending.difference(&self.waiting).next() {
            violate(report, time, id, "is still in the pipeline after its report");
        }
    }
}

fn violate(report: &mut Report, time: Time, (player, serial): Id, fault: &str) {
    let name = report.roster.name(player).clone();
    report.violate(NAME, time, format_args!("move {serial} of {name} {fault}"));
}

impl Check<Peer> for OneReport {
    fn confirmed(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool, report: &mut Report) {
        if !is_first {
            return;
        }
        self.end_tick(at.time, report);
        self.next_tick = tick.tick + 1;
        if let Err(error) =
            tick.inputs.for_each_command(|player, command| self.submit(player, &command))
        {
            report.violate(NAME, at.time, format_args!("an input is not commands: {error}"));
        }
        self.fresh.sort_unstable();
    }

    fn event(&mut self, event: &Event, report: &mut Report) {
        let is_report = match event.what.name() {
            "Made" | "Refused" => true,
            "Queued" | "Asked" => false,
            _ => return,
        };
        if event.tick.is_none() {
            return;
        }
        let player = event.what.field("by").and_then(|by| report.roster.get(by.as_str()?));
        let serial = event.what.field("id").and_then(|id| id.as_f64());
        let Some(id) = player.zip(serial.map(|serial| serial as u32)) else {
            let message = format_args!("{} does not say whose move it is about", event.what);
            return report.violate(NAME, event.time, message);
        };
        if !(self.take_fresh(id) || self.waiting.remove(&id)) {
            violate(
                report,
                event.time,
                id,
                "was heard of after its report, or was never submitted",
            );
        } else if !is_report {
            self.waiting.insert(id);
        }
    }

    fn finish(&mut self, world: &WorldView<'_, Peer>, report: &mut Report) {
        self.end_tick(world.now(), report);
        report.metrics.set("moves.pending", self.waiting.len() as f64);
        if !self.waiting.is_empty() {
            report.remark(format!("moves still waiting for a report: {}", self.waiting.len()));
        }
        let locksteps =
            world.live().into_iter().filter_map(|peer| world.node(peer)?.get::<Lockstep<Strict>>());
        let mut latest = locksteps.filter(|lockstep| lockstep.next_tick() == self.next_tick);
        if let Some(strict) = latest.find_map(|lockstep| lockstep.state()) {
            let pending = strict.pipeline().pending().filter_map(|p| Some((p.id.by?, p.id.serial)));
            self.end_run(&pending.collect(), world.now(), report);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use waylay_core::checks::Metrics;
    use waylay_core::kernel::Roster;
    use waylay_core::parts::Parts;
    use waylay_core::value::{Fields, Span, Value};
    use waylay_harness::game::GameModel;
    use waylay_harness::scenario::Scenario;

    use super::*;
    use crate::Coop;
    use crate::plans::{self, BoardPart};
    use crate::strict::Order;

    /// What the check says of a run in which ana submits one move, the log has these `events`
    /// about it, and the pipeline ends with it `pending` or not.
    fn verdict(events: &[&str], pending: bool) -> Option<String> {
        let mut check = OneReport::default();
        let mut report = Report::new(Metrics::default(), Roster::new(["ana"]).unwrap());
        check.submit(PeerId(0), &Command::Submit(Order::Pass));
        for name in events {
            let what = Value::parse(&format!("{name}(by: \"ana\", id: 1)"), Span::NOWHERE).unwrap();
            let event = Event { time: Time::ZERO, peer: None, tick: Some(Tick(0)), what };
            check.event(&event, &mut report);
        }
        check.end_tick(Time::ZERO, &mut report);
        let pending = BTreeSet::from_iter(pending.then_some((PeerId(0), 1)));
        check.end_run(&pending, Time::ZERO, &mut report);
        report.violations.pop().map(|violation| violation.message)
    }

    #[test]
    fn a_move_may_be_reported_once_or_still_wait() {
        assert_eq!(verdict(&["Made"], false), None);
        assert_eq!(verdict(&["Queued", "Asked", "Refused"], false), None);
        assert_eq!(verdict(&["Queued"], true), None);
    }

    #[test]
    fn a_run_fails_if_its_pipeline_holds_or_reports_a_move_that_nobody_sent() {
        for (queue, fault) in [("AtOnce", "never submitted"), ("Count(2)", "still in the pipeline")]
        {
            let text =
                format!(r#"(duration: "1s", peers: ["ana"], game: (moves: (queue: {queue})))"#);
            let GameModel { setup, config } =
                Scenario::<GameModel<Strict>>::parse(&text).unwrap().model;
            let mut setup = Arc::into_inner(setup).unwrap();
            let mut pipeline = setup.start.1.clone();
            pipeline.submit(&setup, PeerId(0), Time::ZERO, Order::Pass.into());
            setup.start.1 = pipeline;

            let mut scenario = Scenario::<Coop>::parse(&text).unwrap();
            let game = GameModel::<Strict> { setup: Arc::new(setup), config };
            let blank = Value::default();
            let plans = plans::Setup::load(&mut Fields::of(&blank).unwrap(), &game.setup).unwrap();
            let parts = Parts::new().with(game.part()).unwrap();
            scenario.model.parts =
                parts.with(BoardPart { setup: Arc::new(plans), has_exact_inputs: false }).unwrap();
            let violations = scenario.run(0, &mut ()).violations;
            assert!(violations[0].message.contains(fault), "{violations:?}");
        }
    }

    #[test]
    fn a_report_that_names_no_move_is_caught() {
        let mut report = Report::new(Metrics::default(), Roster::new(["ana"]).unwrap());
        let what = Value::parse(r#"Made(by: "nobody", id: 1)"#, Span::NOWHERE).unwrap();
        let event = Event { time: Time::ZERO, peer: None, tick: Some(Tick(0)), what };
        OneReport::default().event(&event, &mut report);
        assert!(report.violations[0].message.contains("does not say whose"));
    }

    #[test]
    fn a_lost_or_repeated_report_is_caught() {
        for (events, pending, fault) in [
            (&[][..], false, "neither reported nor left waiting"),
            (&["Made", "Refused"], false, "after its report"),
            (&["Asked"], false, "without a report"),
            (&["Made"], true, "still in the pipeline"),
        ] {
            assert!(verdict(events, pending).unwrap().contains(fault), "{events:?}");
        }
    }
}
