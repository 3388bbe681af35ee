//! Once faults end, a living bot's damage includes each connected player's total exactly once.
//!
//! The totals are added up here from the hits themselves. An authority may never count more than
//! they come to, and after a spell of calm it must count all that was dealt before the spell.

use super::scene::Scene;
use crate::bots::{Bot, Setup, Share};
use crate::checks::Report;
use crate::kernel::{PeerId, Time};

const NAME: &str = "bots.damage_once";

/// How long a total has to reach its authority, beyond the lockstep's timeout.
const GRACE: Time = Time::from_secs(2);

/// Ticks must have been confirmed this lately for all peers to be taken to agree on the epoch.
const LATELY: Time = Time::from_secs(1);

pub(super) struct Totals {
    /// By row, all that has been dealt.
    dealt: Vec<Vec<Share>>,
    /// What was owed when the present spell of calm began: the row, its epoch, and a total.
    owed: Vec<(usize, u32, Share)>,
    calm_since: Time,
    spell: Time,
}

impl Totals {
    pub fn new(setup: &Setup, timeout: Time) -> Totals {
        let dealt = vec![Vec::new(); setup.entries().len()];
        Totals { dealt, owed: Vec::new(), calm_since: Time::ZERO, spell: timeout + GRACE }
    }

    /// Adds a hit, and returns all the damage that the bot has now been dealt.
    pub fn hit(&mut self, row: usize, player: PeerId, life: u16, damage: u32) -> u64 {
        let shares = &mut self.dealt[row];
        match shares.iter_mut().find(|share| (share.player, share.life) == (player, life)) {
            Some(share) => share.total = share.total.saturating_add(damage),
            None => shares.push(Share { player, life, total: damage }),
        }
        shares.iter().map(|share| u64::from(share.total)).sum()
    }

    pub fn look(&mut self, scene: &Scene<'_>, is_calm: bool, report: &mut Report) {
        for (row, _) in scene.history.living() {
            if let Some((authority, bot)) = scene.original(row) {
                self.forbid_excess(scene, authority, bot, report);
            }
        }
        let is_over = scene.now - self.calm_since >= self.spell;
        if is_calm && is_over && scene.now - scene.history.latest.1 < LATELY {
            self.owed.iter().for_each(|&owed| demand(scene, owed, report));
        }
        if !is_calm || is_over {
            self.calm_since = scene.now;
            self.owed.clear();
            for (row, seat) in scene.history.living() {
                self.owed.extend(self.dealt[row].iter().map(|&share| (row, seat.epoch, share)));
            }
        }
    }

    fn forbid_excess(&self, scene: &Scene<'_>, authority: PeerId, bot: &Bot, report: &mut Report) {
        for &share in bot.shares() {
            let (counted, dealt) = (total(bot.shares(), share), total(&self.dealt[bot.row], share));
            if counted > dealt {
                violate(scene, (authority, bot), share.player, (counted, dealt), report);
            }
        }
    }
}

/// The sum of the `shares` that are from the same player and life as `like`.
fn total(shares: &[Share], like: Share) -> u64 {
    let same = shares.iter().filter(|share| (share.player, share.life) == (like.player, like.life));
    same.map(|share| u64::from(share.total)).sum()
}

fn demand(scene: &Scene<'_>, (row, epoch, share): (usize, u32, Share), report: &mut Report) {
    let is_connected = scene.history.present.contains(share.player)
        && scene.peers.iter().any(|&(peer, life, _)| (peer, life) == (share.player, share.life));
    let Some(original) =
        scene.original(row).filter(|(_, bot)| bot.epoch() == epoch && is_connected)
    else {
        return;
    };
    report.metrics.add("bots.totals_checked", 1.0);
    let counted = total(original.1.shares(), share);
    if counted < share.total.into() {
        violate(scene, original, share.player, (counted, share.total.into()), report);
    }
}

fn violate(
    scene: &Scene<'_>,
    (authority, bot): (PeerId, &Bot),
    player: PeerId,
    (counted, dealt): (u64, u64),
    report: &mut Report,
) {
    let [authority, player] = [authority, player].map(|peer| scene.setup.peer_name(peer));
    let bot = scene.setup.name(bot.row);
    let message =
        format_args!("{player} has dealt {bot} {dealt}, and {authority} counts {counted}");
    report.violate(NAME, scene.now, message);
}
