//! Once faults end, a living bot's damage includes each connected player's total exactly once.
//!
//! The totals are added up here from the hits themselves. An authority may never count more than
//! they come to, and once a player has been able to reach it for long enough, it must count all
//! that the player had dealt before. Only a fault between those two starts that time again.

use waylay_core::checks::Report;
use waylay_core::kernel::{PeerId, Time};

use super::snapshot::Snapshot;
use crate::bots::{Bot, Setup, Share};

const NAME: &str = "bots.damage_once";

/// How long a total has to reach its authority, beyond the lockstep's timeout.
const GRACE: Time = Time::from_secs(2);

/// Ticks must have been confirmed this lately for all peers to be taken to agree on the epoch.
const LATELY: Time = Time::from_secs(1);

pub(super) struct Totals {
    /// By row, what each player has dealt.
    dealt: Vec<Vec<Account>>,
    time_allowed: Time,
}

struct Account {
    share: Share,
    /// Set while nothing keeps the player's total from the authority.
    debt: Option<Owed>,
}

/// The total that was owed, in which epoch, when the wait for it began.
#[derive(Clone, Copy)]
struct Owed {
    total: u32,
    epoch: u32,
    since: Time,
}

impl Totals {
    pub fn new(setup: &Setup, timeout: Time) -> Totals {
        let dealt = setup.entries().iter().map(|_| Vec::new()).collect();
        Totals { dealt, time_allowed: timeout + GRACE }
    }

    /// Adds a hit, and returns all the damage that the bot has now been dealt.
    pub fn hit(&mut self, row: usize, player: PeerId, life: u16, damage: u32) -> u64 {
        let accounts = &mut self.dealt[row];
        let mut shares = accounts.iter_mut().map(|account| &mut account.share);
        match shares.find(|share| (share.player, share.life) == (player, life)) {
            Some(share) => share.total = share.total.saturating_add(damage),
            None => {
                accounts.push(Account { share: Share { player, life, total: damage }, debt: None })
            }
        }
        accounts.iter().map(|account| u64::from(account.share.total)).sum()
    }

    /// The snapshot `is_disturbed` if a peer has come or gone since the last look.
    pub fn look(&mut self, snapshot: &Snapshot<'_>, is_disturbed: bool, report: &mut Report) {
        let is_playing = snapshot.now - snapshot.history.latest.1 < LATELY;
        for (row, assignment) in snapshot.history.living() {
            let accounts = &mut self.dealt[row];
            let Some(original @ (authority, bot)) = snapshot.original(row) else {
                accounts.iter_mut().for_each(|account| account.debt = None);
                continue;
            };
            forbid_excess(snapshot, original, accounts, report);
            for Account { share, debt } in accounts {
                let fresh =
                    Owed { total: share.total, epoch: assignment.epoch, since: snapshot.now };
                *debt = match debt.filter(|debt| debt.epoch == assignment.epoch && !is_disturbed) {
                    _ if !can_report(snapshot, *share, authority) => None,
                    Some(debt) if snapshot.now - debt.since < self.time_allowed || !is_playing => {
                        Some(debt)
                    }
                    Some(Owed { total: owed, .. }) => {
                        report.metrics.add("bots.totals_checked", 1.0);
                        let counted = total(bot.shares().iter().copied(), *share);
                        if counted < owed.into() {
                            violate(
                                snapshot,
                                original,
                                share.player,
                                (counted, owed.into()),
                                report,
                            );
                        }
                        Some(fresh)
                    }
                    None => Some(fresh),
                };
            }
        }
    }
}

fn forbid_excess(
    snapshot: &Snapshot<'_>,
    original: (PeerId, &Bot),
    accounts: &[Account],
    report: &mut Report,
) {
    let shares = original.1.shares();
    for &share in shares {
        let counted = total(shares.iter().copied(), share);
        let dealt = total(accounts.iter().map(|account| account.share), share);
        if counted > dealt {
            violate(snapshot, original, share.player, (counted, dealt), report);
        }
    }
}

/// Whether the player who dealt `share` is still in the game, and can reach `authority`.
fn can_report(snapshot: &Snapshot<'_>, share: Share, authority: PeerId) -> bool {
    snapshot.history.present.contains(share.player)
        && snapshot.peers.iter().any(|&(peer, life, _)| (peer, life) == (share.player, share.life))
        && !(snapshot.are_parted)(share.player, authority)
}

/// The sum of the `shares` that are from the same player and life as `like`.
fn total(shares: impl Iterator<Item = Share>, like: Share) -> u64 {
    let same = shares.filter(|share| (share.player, share.life) == (like.player, like.life));
    same.map(|share| u64::from(share.total)).sum()
}

fn violate(
    snapshot: &Snapshot<'_>,
    (authority, bot): (PeerId, &Bot),
    player: PeerId,
    (counted, dealt): (u64, u64),
    report: &mut Report,
) {
    let [authority, player] = [authority, player].map(|peer| snapshot.setup.peer_name(peer));
    let bot = snapshot.setup.name(bot.row);
    let message =
        format_args!("{player} has dealt {bot} {dealt}, and {authority} counts {counted}");
    report.violate(NAME, snapshot.now, message);
}
