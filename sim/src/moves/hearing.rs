//! The second stage for a whole batch: the rules vet it, and its evaluators are heard.

use std::mem::take;

use serde::{Deserialize, Serialize};

use super::implement::Executor;
use super::panel::Poll;
use super::{Notice, Proposal, Reason, Rules, Verdict};
use crate::kernel::Time;

/// A batch that waits for evaluators. It is implemented whole when the last poll closes, so that
/// the order of the answers cannot decide a conflict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Hearing<O> {
    pub batch: Vec<Proposal<O>>,
    pub polls: Vec<Poll<O>>,
}

impl<O: Clone + PartialEq> Hearing<O> {
    /// Empties `batch`: it is implemented now, unless players must first be heard.
    pub fn evaluate<R: Rules<Order = O>>(
        batch: &mut Vec<Proposal<O>>,
        executor: &mut Executor<'_, R, impl FnMut(Notice<'_, R>, &R::State)>,
        now: Time,
    ) -> Option<Hearing<O>> {
        let rules = executor.rules;
        let poll = |p: &Proposal<O>| Poll::open(p.id, rules.panel(&p.order)?, now);
        batch.sort_unstable_by_key(|proposal| (proposal.at, proposal.id));
        if batch.iter().all(|proposal| poll(proposal).is_none()) {
            executor.implement(batch, false);
            batch.clear();
            return None;
        }

        // Nobody is troubled with a move that the rules forbid.
        let refusals = executor.vet(batch);
        let mut hearing = Hearing { batch: Vec::new(), polls: Vec::new() };
        for (mut proposal, refusal) in take(batch).into_iter().zip(refusals) {
            if let Some(reason) = refusal {
                executor.report(&proposal, Err(reason));
                continue;
            }
            if let Some(poll) = poll(&proposal) {
                proposal.evaluators = poll.asked;
                let notice = Notice::Asked { proposal: &proposal, deadline: poll.deadline };
                (executor.tell)(notice, executor.state);
                hearing.polls.push(poll);
            }
            hearing.batch.push(proposal);
        }
        (!hearing.close(executor, now)).then_some(hearing)
    }

    /// Closes the polls that are decided or out of time. Returns whether the hearing is over.
    pub fn close<R: Rules<Order = O>>(
        &mut self,
        executor: &mut Executor<'_, R, impl FnMut(Notice<'_, R>, &R::State)>,
        now: Time,
    ) -> bool {
        self.polls.retain(|poll| {
            let (verdict, silent) = match poll.result() {
                Some(verdict) => (verdict, None),
                None if now >= poll.deadline => (poll.timeout_verdict(), Some(poll.silent)),
                None => return true,
            };
            let Some(entry) = self.batch.iter().position(|proposal| proposal.id == poll.id) else {
                return false;
            };
            let proposal = &mut self.batch[entry];
            (executor.tell)(
                Notice::Decided { proposal, verdict: &verdict, silent },
                executor.state,
            );
            match verdict {
                Verdict::Approve => {}
                Verdict::Amend(order) => (proposal.order, proposal.amended) = (order, true),
                Verdict::Reject => {
                    let reason = if silent.is_some() { Reason::TimedOut } else { Reason::Rejected };
                    executor.report(&self.batch.remove(entry), Err(reason));
                }
            }
            false
        });
        if self.polls.is_empty() {
            executor.implement(&self.batch, true);
        }
        self.polls.is_empty()
    }
}
