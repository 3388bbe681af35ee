//! When to step, and how far ahead to give input.

use waylay_core::kernel::{Context, PeerId, Tick, Time};

use super::Session;
use super::messages::Standing;
use crate::lockstep::{Config, LockstepEvent};

/// A lead of less than this is left alone, so that clocks that agree tick exactly.
const TOLERANCE: Time = Time::from_millis(4);

/// A lead is worked off over about this long, and never faster than by a twentieth of the time.
const CORRECTION_SECS: f64 = 1.0;
const MAX_CORRECTION: f64 = 0.05;

/// How long an adaptive delay must have been too long before it drops by a tick.
const PATIENCE: Time = Time::from_secs(1);

/// A peer's schedule of ticks. Time that is lost in a stall is not made up.
pub(super) struct Pace {
    /// How many ticks it has stepped.
    pub stepped: u32,
    /// When the next is due.
    pub due: Time,
    /// Since when it has been waiting for that one's inputs.
    pub stalled_since: Option<Time>,
    /// Added to every tick's length, to fall in with the others.
    stretch: Time,
    rate: u32,
    period: Time,
}

impl Pace {
    pub fn new(config: &Config) -> Pace {
        Pace {
            stepped: 0,
            due: Time::ZERO,
            stalled_since: None,
            stretch: Time::ZERO,
            rate: config.lobby.tick_rate,
            period: config.period(),
        }
    }

    #[inline]
    pub fn step(&mut self) {
        self.due += Tick(self.stepped + 1).time(self.rate) - Tick(self.stepped).time(self.rate)
            + self.stretch;
        self.stepped += 1;
    }

    /// Goes straight to having stepped `ticks`, as a peer that only follows does.
    pub fn follow_to(&mut self, ticks: u32, now: Time) {
        if ticks > self.stepped {
            (self.stepped, self.due) = (ticks, now + self.period);
        }
    }

    /// Discards the steps from `tick` on, and returns how many there were.
    pub fn rewind_to(&mut self, tick: u32) -> u32 {
        let discarded = self.stepped.saturating_sub(tick);
        self.stepped -= discarded;
        discarded
    }

    /// How much of the game it has played, as a time.
    #[inline]
    fn position(&self, stepped: u32, until_step: Time) -> Time {
        Tick(stepped).time(self.rate) - until_step.max(Time::ZERO)
    }

    fn correct(&mut self, lead: Time) {
        let excess = lead - lead.clamp(-TOLERANCE, TOLERANCE);
        let share = (excess.as_secs_f64() / CORRECTION_SECS).clamp(-MAX_CORRECTION, MAX_CORRECTION);
        self.stretch = Time::from_secs_f64(self.period.as_secs_f64() * share);
    }
}

/// This player's input delay. It rises at once, and falls slowly.
pub(super) struct Delay {
    pub ticks: u32,
    needed_until: Time,
}

impl Delay {
    pub fn new(config: &Config) -> Delay {
        Delay { ticks: config.first_delay(), needed_until: Time::ZERO }
    }

    fn adapt(&mut self, wanted: u32, now: Time) -> bool {
        let before = self.ticks;
        if wanted >= self.ticks || now - self.needed_until >= PATIENCE {
            self.ticks = wanted
                .max(self.ticks.saturating_sub(self.ticks.saturating_sub(wanted).div_ceil(2)));
            self.needed_until = now;
        }
        self.ticks != before
    }
}

impl Session {
    /// Takes in where another peer's game was when it sent a packet.
    #[inline]
    pub(super) fn measure_lead(&mut self, peer: PeerId, standing: &Standing, now: Time) {
        let remote = &mut self.remotes[peer.index()];
        if let Some(one_way) = remote.one_way() {
            let theirs = self
                .pace
                .position(standing.stepped(), Time::from_millis(standing.until_step.into()))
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
        let players = self.ledger.view.members - self.silent;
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
        let delay_of = |player: PeerId| match self.remotes[player.index()].standing() {
            _ if player == self.me => Some(self.delay.ticks),
            standing => self.inputs[player.index()].end().checked_sub(standing?.stepped()),
        };
        let players = self.ledger.view.members - self.silent;
        let delays = Vec::from_iter(players.into_iter().filter_map(|it| Some((it, delay_of(it)?))));
        let least = delays.iter().map(|&(_, delay)| delay).min().unwrap_or_default();
        let own = if self.is_member { self.delay.ticks } else { least };
        for (player, delay) in delays {
            self.remotes[player.index()].lag =
                self.pace.period * (i64::from(delay) - i64::from(own)) / 2;
        }
    }

    pub(super) fn review_pace(&mut self, now: Time, cx: &mut Context<'_>) {
        let limits = self.config.input_delay;
        let is_relay = self.config.lobby.relay == Some(self.me);
        if is_relay && limits.is_adaptive() {
            self.stagger_players();
        }
        if !self.is_member {
            return;
        }
        let relay = self.config.lobby.relay.filter(|&relay| relay != self.me);
        let told = |relay: PeerId| {
            Time::from_millis(
                self.remotes[relay.index()].standing().map_or(0, |standing| standing.lead.into()),
            )
        };
        self.pace.correct(relay.map_or_else(|| self.lead_of(self.me), told));

        if limits.is_adaptive()
            && let Some(way) = self.way_of_input()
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
    fn way_of_input(&self) -> Option<Time> {
        let voters = self.ledger.view.voters.without(self.me);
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
