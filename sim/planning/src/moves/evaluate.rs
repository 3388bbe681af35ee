//! The second stage for a whole batch: the rules check it, and then its evaluators vote.
//!
//! A batch is implemented whole when its last poll closes, so that the order of the answers cannot
//! decide a conflict.

use waylay_core::kernel::Time;

use super::approval::Poll;
use super::implement::Executor;
use super::voting::{Voting, Waiting};
use super::{Notice, Proposal, Reason, Rules, Verdict};

impl<R: Rules, F: FnMut(Notice<'_, R>, &R::State)> Executor<'_, R, F> {
    /// Empties `batch`: it is implemented now, or added to `voting` if players must vote first.
    pub fn evaluate(
        &mut self,
        batch: &mut Vec<Proposal<R::Order>>,
        voting: &mut Voting<R::Order>,
        now: Time,
    ) {
        let rules = self.rules;
        let open = |p: &Proposal<R::Order>| Poll::open(p.id.by, rules.approval(&p.order)?, now);
        batch.sort_unstable_by_key(|proposal| (proposal.at, proposal.id));
        if batch.iter().all(|proposal| open(proposal).is_none()) {
            self.implement(batch, false);
            return batch.clear();
        }

        // Nobody is asked about a move that the rules forbid.
        let refusals = self.precheck(batch);
        let mut waiting = Vec::new();
        for (mut proposal, refusal) in batch.drain(..).zip(refusals) {
            if let Some(reason) = refusal {
                self.report(&proposal, Err(reason));
                continue;
            }
            let poll = open(&proposal);
            if let Some(Poll { asked, deadline, .. }) = poll {
                proposal.evaluators = asked;
                (self.notify)(Notice::Asked { proposal: &proposal, deadline }, self.state);
            }
            waiting.push(Waiting { proposal, poll });
        }

        if waiting.iter().any(|item| item.poll.is_some()) {
            voting.add(waiting);
            self.close_polls(voting, now);
        } else {
            self.implement(&Vec::from_iter(waiting.into_iter().map(|item| item.proposal)), true);
        }
    }

    /// Closes the polls that are decided or out of time, and implements each batch that has none left.
    pub fn close_polls(&mut self, voting: &mut Voting<R::Order>, now: Time) {
        for place in voting.due(now) {
            let Some((mut proposal, poll)) = voting.close(place) else { continue };
            let (verdict, silent) = match poll.result() {
                Some(verdict) => (verdict, None),
                None => (poll.timeout_verdict(), Some(poll.silent)),
            };
            let notice = Notice::Decided { proposal: &proposal, verdict: &verdict, silent };
            (self.notify)(notice, self.state);

            match verdict {
                Verdict::Approve => voting.keep(place, proposal),
                Verdict::Amend(order) => {
                    (proposal.amended, proposal.order) = (order != proposal.order, order);
                    voting.keep(place, proposal);
                }
                Verdict::Reject if silent.is_some() => {
                    self.report(&proposal, Err(Reason::TimedOut))
                }
                Verdict::Reject => self.report(&proposal, Err(Reason::Rejected)),
            }
            if let Some(batch) = voting.release(place) {
                self.implement(&batch, true);
            }
        }
    }
}
