//! Pairing the shots that shooters claim with the server's verdicts on them.

use std::collections::BTreeMap;

use waylay_core::kernel::{HitClaim, HitVerdict, Moment, PeerId, Time};

use super::Tally;

/// How long a claim waits for its verdict, or a verdict for its claim.
const PATIENCE: Time = Time::from_secs(10);

/// One that has waited less than this when the run ends counts neither way.
const LAST_MOMENTS: Time = Time::from_secs(2);

#[derive(Default)]
pub(super) struct Hits {
    /// By shooter and shot.
    waiting: BTreeMap<(PeerId, u64), Account>,
}

/// What one side says of a shot.
struct Account {
    time: Time,
    is_verdict: bool,
    target: Option<Box<str>>,
}

impl Hits {
    pub fn claim(&mut self, at: Moment, claim: HitClaim<&str>, tallies: &mut [Tally]) {
        let account =
            Account { time: at.time, is_verdict: false, target: claim.target.map(Box::from) };
        self.pair((at.peer, claim.shot), account, tallies);
    }

    pub fn verdict(&mut self, at: Moment, verdict: HitVerdict<&str>, tallies: &mut [Tally]) {
        let HitVerdict { by, shot, target, rewind, is_covered } = verdict;
        let shots = &mut tallies[by.index()].shots;
        rewind.into_iter().for_each(|rewind| shots.rewinds.add(rewind.as_millis_f64()));
        if let Some(is_covered) = is_covered {
            *shots.covered.get_or_insert(0) += u64::from(is_covered && target.is_some());
        }
        let account = Account { time: at.time, is_verdict: true, target: target.map(Box::from) };
        self.pair((by, shot), account, tallies);
    }

    fn pair(&mut self, shot: (PeerId, u64), account: Account, tallies: &mut [Tally]) {
        let tally = &mut tallies[shot.0.index()];
        tally.shots.reports += 1;
        match self.waiting.remove(&shot) {
            Some(other) if other.is_verdict != account.is_verdict => {
                let [claim, verdict] =
                    if other.is_verdict { [account, other] } else { [other, account] };
                match (claim.target, verdict.target) {
                    (None, None) => {}
                    (None, Some(_)) => tally.shots.unclaimed += 1,
                    (claimed, judged) if claimed == judged => tally.shots.confirmed += 1,
                    _ => tally.shots.denied += 1,
                }
            }
            // A peer that restarts counts its shots afresh.
            earlier => {
                earlier.iter().for_each(|earlier| earlier.count_alone(tally));
                self.waiting.insert(shot, account);
            }
        }
    }

    pub fn review(&mut self, now: Time, tallies: &mut [Tally]) {
        self.give_up_before(now - PATIENCE, tallies);
    }

    pub fn finish(mut self, ended: Time, tallies: &mut [Tally]) {
        self.give_up_before(ended - LAST_MOMENTS, tallies);
    }

    fn give_up_before(&mut self, time: Time, tallies: &mut [Tally]) {
        for ((shooter, _), account) in self.waiting.extract_if(.., |_, it| it.time < time) {
            account.count_alone(&mut tallies[shooter.index()]);
        }
    }
}

impl Account {
    /// Counts a shot of which the other side has said nothing.
    fn count_alone(&self, Tally { shots, .. }: &mut Tally) {
        let count = if self.is_verdict { &mut shots.unclaimed } else { &mut shots.unanswered };
        *count += u64::from(self.target.is_some());
    }
}
