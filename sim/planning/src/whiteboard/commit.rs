//! Committing: plans become orders for the move pipeline, and leave the queue with their results.

use waylay_core::kernel::Time;

use super::desk::{CommitAll, Commits, SentOrder};
use super::{Desk, Edit, Fate, Halt, Notice, Plan, PlanId, PlanRules, Status, World};

impl<R: PlanRules> Desk<R> {
    /// Asks for one plan to be committed now, wherever it is in the queue and whatever turn it is
    /// filed under. It is judged as if it came first.
    pub fn commit(&mut self, id: PlanId) {
        self.commits.requests.push_back(Some(id));
    }

    /// Asks for this turn's plans to be committed in order, up to the first that is invalid or
    /// interrupted. It does nothing more if that is already being done.
    pub fn commit_all(&mut self) {
        if self.commits.run.is_none() && !self.commits.requests.contains(&None) {
            self.commits.requests.push_back(None);
        }
    }

    /// Whether a commit is asked for or under way.
    pub fn is_committing(&self) -> bool {
        let Commits { requests, in_flight, run, .. } = &self.commits;
        !requests.is_empty() || !in_flight.is_empty() || run.is_some()
    }

    /// Judges what has changed, and sends what can be sent. `submit` is given each order, and
    /// whether it is chained to the one before. It returns a ticket for [`settle`](Desk::settle).
    pub fn advance(
        &mut self,
        world: World<'_, R>,
        now: Time,
        mut submit: impl FnMut(R::Order, bool) -> u32,
    ) {
        self.judge(world);
        while self.commits.in_flight.is_empty() {
            self.commits.rehearsal.restart();
            if let Some(run) = self.commits.run.take() {
                self.continue_all(run, world, now, &mut submit);
            } else if let Some(request) = self.commits.requests.pop_front() {
                match request {
                    Some(id) => {
                        let withheld = self.send(id, world, now, &mut submit).err();
                        self.notices.extend(withheld.map(|halt| Notice::Withheld(id, halt)));
                    }
                    None => {
                        let turn = world.turn.number;
                        let run =
                            CommitAll { began: now, turn, committed: 0, passed: None, halt: None };
                        self.commits.run = Some(run);
                    }
                }
            } else {
                break;
            }
            self.judge(world);
        }
    }

    /// Takes the result of an order: its outcome, or `None` if it was refused. Returns whether the
    /// ticket was this desk's.
    pub fn settle(&mut self, ticket: u32, outcome: Option<&R::Outcome>, now: Time) -> bool {
        let Some(sent_order) = self.take_sent(ticket) else { return false };
        let rest = outcome.and_then(|outcome| R::rest(&sent_order.action, outcome));
        let fate = match outcome {
            None if self.commits.run.is_some_and(|run| run.halt.is_some()) => Fate::Void,
            None => Fate::Refused,
            Some(outcome) if R::is_interrupted(outcome) => Fate::Interrupted,
            Some(_) if rest.is_some() => Fate::Partly,
            Some(_) => Fate::Done,
        };
        // The player may have deleted or replaced the plan meanwhile, and that stands.
        let is_as_sent = |plan: &Plan<R>| plan.action == sent_order.action;
        if outcome.is_some() && self.queue().get(sent_order.id).is_some_and(is_as_sent) {
            self.finish(sent_order.id, rest);
        }
        self.conclude(sent_order, fate, now);
        true
    }

    /// Like [`settle`](Desk::settle), where evaluators have had another order carried out in place
    /// of the one that was sent.
    pub fn overrule(&mut self, ticket: u32, now: Time) -> bool {
        self.take_sent(ticket)
            .map(|sent_order| self.conclude(sent_order, Fate::Amended, now))
            .is_some()
    }

    /// Takes out the order with this ticket, if it is waiting for its result.
    fn take_sent(&mut self, ticket: u32) -> Option<SentOrder<R>> {
        let in_flight = &mut self.commits.in_flight;
        in_flight.remove(in_flight.iter().position(|sent_order| sent_order.ticket == ticket)?)
    }

    fn conclude(
        &mut self,
        SentOrder { action, sent, chained, .. }: SentOrder<R>,
        fate: Fate,
        now: Time,
    ) {
        if let Some(run) = &mut self.commits.run {
            run.committed += u32::from(fate.is_carried_out());
            run.halt = run.halt.or(match fate {
                Fate::Interrupted => Some(Halt::Interrupted),
                Fate::Amended => Some(Halt::Amended),
                Fate::Refused => Some(Halt::Refused),
                Fate::Done | Fate::Partly | Fate::Void => None,
            });
        }
        self.notices.push_back(Notice::Committed { action, fate, latency: now - sent, chained });
    }

    /// Gives up on every commit, and has every plan judged again: the state has been replaced, or
    /// the player has been dropped from the game, so results that are still awaited will not come.
    pub fn abandon(&mut self) {
        self.commits.in_flight.clear();
        self.commits.requests.clear();
        if let Some(run) = &mut self.commits.run {
            run.halt = Some(Halt::Abandoned);
        }
        self.whiteboard.touch_all();
    }

    /// Sends the next plan of a commit-all, or the next batch, or else ends it.
    fn continue_all(
        &mut self,
        mut run: CommitAll<R>,
        world: World<'_, R>,
        now: Time,
        submit: &mut impl FnMut(R::Order, bool) -> u32,
    ) {
        let mut cursor = run.passed.filter(|&id| self.queue().get(id).is_some());
        let is_late = world.turn.number != run.turn;
        run.halt = run.halt.or(is_late.then_some(Halt::NotOnTurn)).or(obstacle(world));
        while run.halt.is_none()
            && let Some(plan) = self.queue().after(cursor)
            && world.turn.ahead(plan.turn) == 0
        {
            let (id, is_batching) = (plan.id, !self.commits.in_flight.is_empty());
            let sent = match plan.status {
                // What is not certain now is judged again once the batch has had its results.
                Status::Contingent { .. } if is_batching => break,
                Status::Invalid(flaw) => Err(Halt::Invalid(flaw)),
                status if status.turns().is_some_and(|(starts, _)| starts > world.turn.number) => {
                    Err(Halt::NotThisTurn)
                }
                _ => self.send(id, world, now, submit),
            };
            match sent {
                Ok(()) if self.queue().get(id).is_none() => self.judge(world),
                Ok(()) if self.commits.in_flight.len() < self.commits.batch => cursor = Some(id),
                Ok(()) => break,
                Err(Halt::NotThisTurn) => (cursor, run.passed) = (Some(id), Some(id)),
                Err(_) if is_batching => break,
                Err(halt) => run.halt = Some(halt),
            }
        }
        if self.commits.in_flight.is_empty() {
            let (halt, took) = (run.halt.unwrap_or(Halt::Finished), now - run.began);
            self.notices.push_back(Notice::Ended { committed: run.committed, halt, took });
        } else {
            self.commits.run = Some(run);
        }
    }

    /// Sends one plan, if it is valid after those that are in flight.
    fn send(
        &mut self,
        id: PlanId,
        world: World<'_, R>,
        now: Time,
        submit: &mut impl FnMut(R::Order, bool) -> u32,
    ) -> Result<(), Halt<R::Flaw>> {
        let Commits { in_flight, rehearsal, .. } = &mut self.commits;
        let action = &self.whiteboard.queue().get(id).ok_or(Halt::Gone)?.action;
        obstacle(world).map_or(Ok(()), Err)?;
        let order = rehearsal.order(world, action);
        let order = match rehearsal.judge(world, action, 0) {
            Status::Valid { starts, .. } if starts == world.turn.number => {
                order.map_err(Halt::Invalid)
            }
            Status::Invalid(flaw) => Err(Halt::Invalid(flaw)),
            _ => Err(Halt::NotThisTurn),
        };
        let (action, chained) = (action.clone(), !in_flight.is_empty());
        match order.inspect_err(|_| rehearsal.take_back())? {
            Some(order) => {
                let ticket = submit(order, chained);
                in_flight.push_back(SentOrder { ticket, id, action, sent: now, chained });
            }
            None => self.finish(id, None),
        }
        Ok(())
    }

    fn finish(&mut self, id: PlanId, rest: Option<R::Action>) {
        let edit = rest.map_or(Edit::Commit(id), |rest| Edit::Replace(id, rest));
        self.record(edit).expect("the plan was just seen in the queue");
    }
}

/// What keeps the side from committing anything.
fn obstacle<R: PlanRules>(world: World<'_, R>) -> Option<Halt<R::Flaw>> {
    let not_on_turn = (!world.turn.may_move).then_some(Halt::NotOnTurn);
    not_on_turn.or_else(|| R::is_busy(world).then_some(Halt::Busy))
}
