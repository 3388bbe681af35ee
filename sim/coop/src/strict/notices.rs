//! Turns the pipeline's notices into events, metrics and reports for the other parts.

use waylay_core::kernel::{PeerId, PeerSet, Time};
use waylay_netcode::lockstep::Step;
use waylay_planning::moves::{
    self, AnswerError, Move, MoveId, Notice, Otherwise, Pipeline, Play, Proposal, ReasonOf,
    TurnChange, Verdict,
};

use super::data::{LastTick, Report};
use super::reasons::Reasons;
use super::{Event, Order, Outcome, Property, Ruling, Setup, State, Strict, Why, board_events};

pub(super) struct EventWriter<'a, 'b> {
    pub step: &'a mut Step<'b, Strict>,
    pub last_tick: &'a mut LastTick,
    pub now: Time,
}

impl EventWriter<'_, '_> {
    pub fn notice(&mut self, notice: Notice<'_, Setup>, state: &State) {
        let setup = self.step.setup;
        let names = |peers| setup.lobby.roster.names_of(peers);
        match notice {
            Notice::Asked { proposal, deadline: until } => {
                let Some(mover) = proposal.id.by else { return };
                let (by, id) = (setup.peer_name(mover), proposal.id.serial);
                let (order, of) = setup.describe(mover, &proposal.order);
                let evaluators = names(proposal.evaluators);
                self.step.emit(Event::Asked { by, id, order, of, evaluators, until });
            }
            Notice::Decided { proposal, verdict, silent } => {
                let Some(mover) = proposal.id.by else { return };
                let (by, id, verdict) =
                    (setup.peer_name(mover), proposal.id.serial, ruling(verdict));
                let Some(silent) = silent.map(names) else {
                    return self.step.emit(Event::Decided { by, id, verdict });
                };
                let outcome =
                    if verdict == Ruling::Reject { Otherwise::Reject } else { Otherwise::Approve };
                self.step.count("moves.timeouts", 1.0);
                self.step.emit(Event::TimedOut { by, id, silent, outcome });
            }
            Notice::Report(report) => self.report(report, state),
        }
    }

    pub fn answered(
        &mut self,
        by: PeerId,
        verdict: &Verdict<Order>,
        counted: Result<MoveId, AnswerError>,
    ) {
        let setup = self.step.setup;
        let evaluator = setup.peer_name(by);
        self.step.emit(match counted {
            Ok(id) => {
                let by = setup.peer_name(id.by.unwrap_or(by));
                Event::Answered { evaluator, by, id: id.serial, verdict: ruling(verdict) }
            }
            Err(error) => Event::AnswerIgnored { evaluator, reason: error.to_string() },
        });
    }

    /// Tells of this tick's proposals that are left waiting, and have not been put to anyone.
    pub fn queued(&mut self, pipeline: &Pipeline<Order, Property>) {
        let setup = self.step.setup;
        let fresh: Vec<_> = pipeline.pending().rev().take_while(|p| p.at == self.now).collect();
        for proposal in fresh.into_iter().rev().filter(|proposal| proposal.evaluators.is_empty()) {
            let Some(mover) = proposal.id.by else { continue };
            let (order, of) = setup.describe(mover, &proposal.order);
            let (by, id) = (setup.peer_name(mover), proposal.id.serial);
            self.step.emit(Event::Queued { by, id, order, of });
        }
    }

    /// The first turns began with the state, before there was a log to tell.
    pub fn first_turns(&mut self, state: &State) {
        let is_free = self.step.setup.turns.play == Play::Free;
        for side in state.turns.side_ids().filter(|&side| !is_free && state.turns.is_on_turn(side))
        {
            self.turn_change(TurnChange::Began(side, 1));
        }
    }

    fn report(&mut self, report: moves::Report<'_, Setup>, state: &State) {
        let moves::Report { proposal, result, moves, audience } = report;
        if let Some(mover) = proposal.id.by {
            self.verdict(mover, proposal, &result, audience);
        }
        match &result {
            Ok(Outcome::Board(order, outcome)) => {
                board_events::emit(self.step, &state.board, order, outcome)
            }
            Ok(Outcome::Chose(dialogue)) => board_events::emit_dialogue(self.step, *dialogue),
            Ok(Outcome::Turn(changes)) => {
                changes.iter().for_each(|&change| self.turn_change(change))
            }
            Ok(Outcome::Bots(events)) => {
                events.iter().for_each(|event| self.step.emit_other(event))
            }
            Ok(Outcome::Done) => moves.iter().for_each(|&change| self.property_change(change)),
            Err(_) => {}
        }
        let first = self.last_tick.moves.len();
        self.last_tick.moves.extend_from_slice(moves);
        let moves = first..self.last_tick.moves.len();
        let Proposal { id, tag, amended, .. } = *proposal;
        let order = proposal.order.clone();
        self.last_tick.reports.push(Report { id, tag, order, amended, result, moves, audience });
    }

    /// The one event that ends a player's proposal.
    fn verdict(
        &mut self,
        mover: PeerId,
        proposal: &Proposal<Order>,
        result: &Result<Outcome, ReasonOf<Setup>>,
        audience: PeerSet,
    ) {
        let setup = self.step.setup;
        let (by, id, told) =
            (setup.peer_name(mover), proposal.id.serial, setup.audience_text(audience));
        let (order, of) = setup.describe(mover, &proposal.order);
        self.step.sample("moves.wait_ms", (self.now - proposal.at).as_millis_f64());
        match result {
            Ok(_) => {
                self.step.count("moves.committed", 1.0);
                self.step.emit(Event::Made { by, id, order, of, told });
            }
            Err(reason) => {
                let (why, reason) = Reasons::of(setup).explain(reason);
                self.step.count("moves.refused", 1.0);
                if matches!(why, Why::Lost | Why::Contested | Why::Uncombinable) {
                    self.step.count("moves.conflicts", 1.0);
                }
                self.step.emit(Event::Refused { by, id, order, of, why, reason, told });
            }
        }
    }

    fn turn_change(&mut self, change: TurnChange) {
        let setup = self.step.setup;
        let name = |side| setup.side_name(side);
        self.step.emit(match change {
            TurnChange::Began(side, _) | TurnChange::Ended(side, _)
                if setup.field.side(side).player.is_none() =>
            {
                return;
            }
            TurnChange::Began(side, turn) => Event::TurnBegan { side: name(side), turn },
            TurnChange::Ended(side, cause) => Event::TurnEnded { side: name(side), cause },
            TurnChange::Booked(side, from, until) => {
                Event::Booked { side: name(side), from, until }
            }
            TurnChange::Locked(side, until) => Event::Locked { side: name(side), until },
            TurnChange::Unlocked(side, cause) => Event::Unlocked { side: name(side), cause },
        });
    }

    fn property_change(&mut self, Move { property, before, value }: Move<Property>) {
        let rules = &self.step.setup.properties;
        if let Property::Named(id) = property
            && before != value
        {
            let (value_type, name) =
                (&rules.declared[id.0 as usize].value_type, rules.names.name(id.0 as usize));
            let (from, to) = (value_type.decode(before), value_type.decode(value));
            self.step.emit(Event::Changed { property: name.clone(), from, to });
        }
    }
}

fn ruling(verdict: &Verdict<Order>) -> Ruling {
    match verdict {
        Verdict::Approve => Ruling::Approve,
        Verdict::Reject => Ruling::Reject,
        Verdict::Amend(_) => Ruling::Amend,
    }
}
