//! The second stage for a whole batch: the rules vet it, and its evaluators are heard.
//!
//! A batch is implemented whole when its last poll closes, so that the order of the answers cannot
//! decide a conflict.

use waylay_core::kernel::Time;

use super::docket::{Case, Docket};
use super::implement::Executor;
use super::panel::Poll;
use super::{Notice, Proposal, Reason, Rules, Verdict};

impl<R: Rules, F: FnMut(Notice<'_, R>, &R::State)> Executor<'_, R, F> {
    /// Empties `batch`: it is implemented now, or put on `docket` if players must first be heard.
    pub fn evaluate(
        &mut self,
        batch: &mut Vec<Proposal<R::Order>>,
        docket: &mut Docket<R::Order>,
        now: Time,
    ) {
        let rules = self.rules;
        let open = |p: &Proposal<R::Order>| Poll::open(p.id.by, rules.panel(&p.order)?, now);
        batch.sort_unstable_by_key(|proposal| (proposal.at, proposal.id));
        if batch.iter().all(|proposal| open(proposal).is_none()) {
            self.implement(batch, false);
            return batch.clear();
        }

        // Nobody is troubled with a move that the rules forbid.
        let refusals = self.vet(batch);
        let mut cases = Vec::new();
        for (mut proposal, refusal) in batch.drain(..).zip(refusals) {
            if let Some(reason) = refusal {
                self.report(&proposal, Err(reason));
                continue;
            }
            let poll = open(&proposal);
            if let Some(Poll { asked, deadline, .. }) = poll {
                proposal.evaluators = asked;
                (self.tell)(Notice::Asked { proposal: &proposal, deadline }, self.state);
            }
            cases.push(Case { proposal, poll });
        }

        if cases.iter().any(|case| case.poll.is_some()) {
            docket.add(cases);
            self.close_polls(docket, now);
        } else {
            self.implement(&Vec::from_iter(cases.into_iter().map(|case| case.proposal)), true);
        }
    }

    /// Closes the polls that are decided or out of time, and implements the batches that that frees.
    pub fn close_polls(&mut self, docket: &mut Docket<R::Order>, now: Time) {
        for place in docket.due(now) {
            let Some((mut proposal, poll)) = docket.close(place) else { continue };
            let (verdict, silent) = match poll.result() {
                Some(verdict) => (verdict, None),
                None => (poll.timeout_verdict(), Some(poll.silent)),
            };
            let notice = Notice::Decided { proposal: &proposal, verdict: &verdict, silent };
            (self.tell)(notice, self.state);

            match verdict {
                Verdict::Approve => docket.keep(place, proposal),
                Verdict::Amend(order) => {
                    (proposal.amended, proposal.order) = (order != proposal.order, order);
                    docket.keep(place, proposal);
                }
                Verdict::Reject if silent.is_some() => {
                    self.report(&proposal, Err(Reason::TimedOut))
                }
                Verdict::Reject => self.report(&proposal, Err(Reason::Rejected)),
            }
            if let Some(batch) = docket.release(place) {
                self.implement(&batch, true);
            }
        }
    }
}
