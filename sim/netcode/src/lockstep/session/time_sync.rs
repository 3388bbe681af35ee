//! Keeping in time with the other players, and adapting the input delay to the round trip.

use waylay_core::kernel::{Context, PeerId, Tick, Time};

use super::Session;
use super::messages::SyncState;
use crate::lockstep::{InputDelay, LockstepEvent};

impl Session {
    /// Takes in where another peer's game was when it sent a packet.
    #[inline]
    pub(super) fn measure_lead(&mut self, peer: PeerId, sync: &SyncState, now: Time) {
        let remote = &mut self.remotes[peer.index()];
        if let Some(one_way) = remote.one_way() {
            let theirs =
                self.pace.position(sync.stepped(), Time::from_millis(sync.until_step.into()))
                    + one_way
                    + remote.lag;
            let lead = self.pace.position(self.pace.stepped, self.pace.due - now) - theirs;
            // A peer that is far behind is catching up, and will not stay there.
            let limit = self.pace.period * i64::from(self.delay.ticks + 1) + one_way;
            remote.lead += (lead.clamp(-limit, limit) - remote.lead) / 16;
        }
    }

    /// How far `player` is ahead of the players' mean. The leads add up to zero, so the game as a
    /// whole keeps the mean of its players' clocks.
    pub(super) fn lead_of(&self, player: PeerId) -> Time {
        let players = self.log.view.members - self.silent;
        let my_lead_over = |peer: PeerId| {
            if peer == self.me { Time::ZERO } else { self.remotes[peer.index()].lead }
        };
        let total = players.into_iter().fold(Time::ZERO, |total, peer| total + my_lead_over(peer));
        total / players.len().max(1) as i64 - my_lead_over(player)
    }

    /// On a relay: has each player run later by half of its input delay.
    ///
    /// A player's delay covers its own way to the relay and back, and no one else's. So a far
    /// player must give its input for a tick earlier than the near ones do, and step the tick
    /// later. Half of the delay on each side has all inputs for a tick reach the relay together.
    fn stagger_players(&mut self) {
        let delay_of = |player: PeerId| match self.remotes[player.index()].sync() {
            _ if player == self.me => Some(self.delay.ticks),
            sync => self.inputs[player.index()].end().checked_sub(sync?.stepped()),
        };
        let players = self.log.view.members - self.silent;
        let delays = Vec::from_iter(players.into_iter().filter_map(|it| Some((it, delay_of(it)?))));
        let least = delays.iter().map(|&(_, delay)| delay).min().unwrap_or_default();
        let own = if self.is_member { self.delay.ticks } else { least };
        for (player, delay) in delays {
            self.remotes[player.index()].lag =
                self.pace.period * (i64::from(delay) - i64::from(own)) / 2;
        }
    }

    pub(in crate::lockstep) fn set_input_delay(&mut self, ticks: u32, cx: &mut Context<'_>) {
        self.delay.limits = InputDelay { min: ticks, max: ticks };
        if std::mem::replace(&mut self.delay.ticks, ticks) != ticks {
            cx.emit(&LockstepEvent::InputDelayChanged { ticks });
            self.has_news = true;
        }
    }

    pub(super) fn review_pace(&mut self, now: Time, cx: &mut Context<'_>) {
        let limits = self.delay.limits;
        let is_relay = self.config.lobby.relay == Some(self.me);
        if is_relay && self.config.input_delay.is_adaptive() {
            self.stagger_players();
        }
        if !self.is_member {
            return;
        }
        let relay = self.config.lobby.relay.filter(|&relay| relay != self.me);
        let told = |relay: PeerId| {
            Time::from_millis(self.remotes[relay.index()].sync().map_or(0, |sync| sync.lead.into()))
        };
        self.pace.correct(relay.map_or_else(|| self.lead_of(self.me), told));

        if limits.is_adaptive()
            && let Some(way) = self.input_transit()
        {
            // One tick more lets the next packet stand in for a lost one.
            let wanted = (Tick::at(way, self.pace.rate) + 1).0.clamp(limits.min, limits.max);
            if self.delay.adapt(wanted, now) {
                cx.emit(&LockstepEvent::InputDelayChanged { ticks: self.delay.ticks });
            }
        }
    }

    /// The time that this player's delay has to cover, once it is known: one way to the furthest
    /// voter, or to a relay and back. The only voter waits for no one.
    fn input_transit(&self) -> Option<Time> {
        let voters = self.log.view.voters.without(self.me);
        if voters.is_empty() {
            return Some(Time::ZERO);
        }
        let way = |voter: PeerId| {
            let (trip, deviation) = self.remotes[voter.index()].channel.round_trip()?;
            Some(if self.config.lobby.relay.is_some() { trip } else { trip / 2 } + deviation * 2)
        };
        (voters & self.responsive()).into_iter().filter_map(way).max()
    }
}
