//! All that a node can know and do while it runs.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::{
    ConfirmedTick, Event, Failure, HitClaim, HitVerdict, Host, Identity, Lane, Moment, NodeState,
    Observer, Packet, PeerId, PeerSet, Position, Reported, ReportedChecksum, SavedState, StateDump,
    Tick, Time,
};
use crate::value::{Problem, Value};

/// The milliseconds since 1970, taken for microseconds. Any finer unit gives over 1,000 days.
const DATES_IN_MILLIS: Range<Time> = Time::from_secs(1_600_000)..Time::from_secs(3_000_000);

/// A node's view of its machine: its clocks, its socket, and a way to report.
///
/// ```
/// # mod waylay { pub use waylay_core::*; }
/// use waylay::kernel::{Context, Failure, Packet, Time, wire};
///
/// /// Takes the answer to a ping that carried its uptime, and sends the next ping.
/// fn on_pong(mut pong: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
///     let sent: Time = wire::take(&mut pong.bytes)?;
///     cx.sample("ping.rtt_ms", (cx.uptime() - sent).as_millis_f64());
///
///     let mut ping = Vec::new();
///     wire::append(&mut ping, &cx.uptime())?;
///     cx.send(pong.from, &ping);
///     Ok(())
/// }
/// ```
pub struct Context<'a> {
    true_time: Time,
    state: &'a mut NodeState,
    host: &'a mut dyn Host,
    observer: &'a mut dyn Observer,
}

impl<'a> Context<'a> {
    /// The context of one call of a node, at `now` by the host's clock. Only a [`Host`] makes one.
    #[inline(always)]
    pub fn new(
        now: Time,
        state: &'a mut NodeState,
        host: &'a mut dyn Host,
        observer: &'a mut dyn Observer,
    ) -> Context<'a> {
        Context { true_time: now, state, host, observer }
    }

    /// Who this peer is.
    #[inline]
    pub fn identity(&self) -> &Identity {
        &self.state.identity
    }

    /// Which peer this is.
    #[inline]
    pub fn me(&self) -> PeerId {
        self.state.identity.me
    }

    /// Every other peer, whether or not it is running.
    #[inline]
    pub fn others(&self) -> PeerSet {
        PeerSet::all(self.state.peers).without(self.me())
    }

    /// The name of `peer`, for an event.
    pub fn name(&self, peer: PeerId) -> Arc<str> {
        self.state.identity.roster.name(peer).clone()
    }

    /// This peer's wall clock. It can be offset, drift, and jump either way.
    #[inline]
    pub fn now(&self) -> Time {
        self.state.suspect_wakes.has_read_wall_clock.set(true);
        self.state.clock.wall(self.true_time)
    }

    /// This peer's steady clock, which is zero when it starts. It can drift, and never jumps.
    #[inline]
    pub fn uptime(&self) -> Time {
        self.state.clock.uptime(self.true_time)
    }

    /// Sends `bytes` on lane 0. They may be delayed, lost, repeated or overtaken.
    #[inline]
    pub fn send(&mut self, to: PeerId, bytes: &[u8]) {
        self.send_on(Lane::default(), to, bytes);
    }

    /// Sends `bytes` on `lane`.
    #[inline]
    pub fn send_on(&mut self, lane: Lane, to: PeerId, bytes: &[u8]) {
        if to.index() < self.state.peers {
            self.host.send(to, Packet { from: self.me(), lane, bytes }, self.observer);
        } else {
            self.fail(format_args!("sent a packet to peer {}, which does not exist", to.0));
        }
    }

    /// The most bytes that one packet to `to` can carry. A larger packet is dropped.
    #[inline]
    pub fn max_payload(&self, to: PeerId) -> usize {
        if to.index() < self.state.peers { self.host.max_payload(self.me(), to) } else { 0 }
    }

    /// In [`Node::receive`](super::Node::receive): whether another packet follows at once, as when
    /// a real host reads its socket once a frame. Work that is due can wait for the last.
    #[inline]
    pub fn has_more_packets(&self) -> bool {
        self.state.has_more_packets
    }

    /// Asks to be woken after `delay`.
    #[inline]
    pub fn wake_after(&mut self, delay: Time) {
        self.request_wake(self.uptime() + delay);
    }

    /// Asks to be woken when [`uptime`](Context::uptime) reaches `uptime`, or at once if it has.
    /// Requests for one time give one wake-up, and one for [`Time::NEVER`] gives none.
    ///
    /// A peer that sleeps through the run because it counted from a wall clock fails it.
    #[inline]
    pub fn wake_at(&mut self, uptime: Time) {
        if self.state.suspect_wakes.has_read_wall_clock.get() || uptime >= DATES_IN_MILLIS.start {
            self.examine_wake(uptime);
        }
        self.request_wake(uptime);
    }

    #[inline(never)]
    fn examine_wake(&mut self, asked: Time) {
        let (uptime, wall) = (self.uptime(), self.state.clock.wall(self.true_time));
        let suspects = &mut self.state.suspect_wakes;
        if DATES_IN_MILLIS.contains(&asked) || (Time::LONGEST * 2..Time::NEVER).contains(&asked) {
            suspects.date = Some(asked);
        }
        let is_by_wall_clock = wall < asked && asked - wall <= (wall - uptime) / 4;
        if is_by_wall_clock && suspects.has_read_wall_clock.get() {
            suspects.first_by_wall_clock.get_or_insert(asked);
        }
    }

    #[inline]
    fn request_wake(&mut self, uptime: Time) {
        if self.state.wakes.last() != Some(&uptime) && uptime < Time::NEVER {
            self.schedule_wake(uptime.max(self.uptime()));
        }
    }

    #[inline]
    fn schedule_wake(&mut self, uptime: Time) {
        let wakes = &mut self.state.wakes;
        if wakes.last().is_none_or(|&earliest| uptime < earliest) {
            wakes.push(uptime);
        } else {
            let Err(place) = wakes.binary_search_by(|other| uptime.cmp(other)) else { return };
            wakes.insert(place, uptime);
        }
        let due = self.state.clock.true_time_of(uptime).max(self.true_time);
        self.host.wake_at(due, self.me(), self.state.generation);
    }

    /// Schedules every wake-up afresh. A host calls this when it has changed the clock's rate.
    pub fn reschedule_wakes(&mut self) {
        self.state.cancel_wakes().into_iter().for_each(|uptime| self.schedule_wake(uptime));
    }

    /// Stops this peer when the call returns. Packets that it has sent still go out.
    pub fn exit(&mut self) {
        self.state.ending.get_or_insert(Ok(()));
    }

    /// Reports an event on this peer: a variant of an enum, with named fields.
    pub fn emit(&mut self, event: &impl Serialize) {
        self.emit_at(None, event);
    }

    /// Reports an event that has no type, and is already a tree: a name with named fields.
    pub fn emit_value(&mut self, event: Value) {
        self.emit_value_at(None, event);
    }

    /// Reports that a command has been queued for a later tick, so that the run can tell if it ends
    /// before a scripted one is applied.
    #[inline]
    pub fn command_queued(&self) {
        self.state.last_command_queued.set(Some(self.uptime()));
    }

    /// Reports that the commands queued up to that `uptime` have been applied, or given up.
    #[inline]
    pub fn commands_settled(&mut self, uptime: Time) {
        self.state.last_command_settled = Some(uptime);
    }

    /// Reports that this peer has confirmed a tick. Its events and metrics must count once, so
    /// `report` is called only on the first peer to confirm it. It is `Fn` so that the peer cannot
    /// learn whether it was first.
    #[inline]
    pub fn confirm(&mut self, tick: &ConfirmedTick, report: impl Fn(&mut FirstToConfirm<'_, '_>)) {
        if self.observer.confirm(self.moment(), tick) {
            report(&mut FirstToConfirm { cx: self, tick: tick.tick });
        }
    }

    /// Reports that this peer has taken over a state, so that its log can be played on from there.
    pub fn restored(&mut self, saved: &SavedState) {
        self.observer.restored(self.moment(), saved);
    }

    /// Whether `tick` should be confirmed with a checksum, for the checks alone, though it is not
    /// one of those that peers compare.
    #[inline]
    pub fn wants_checksum(&self, tick: Tick) -> bool {
        self.observer.wants_checksum(tick)
    }

    /// Offers the state after `tick`. `dump` is called only if a check or the log has asked for it.
    #[inline]
    pub fn offer_state(&mut self, tick: Tick, dump: impl Fn() -> Result<StateDump, Problem>) {
        if self.observer.wants_state(self.me(), tick) {
            match dump() {
                Ok(dump) => self.observer.state_dumped(self.moment(), dump),
                Err(problem) => self.fail(problem.message()),
            }
        }
    }

    /// Fails the run, which goes on, because one of this peer's own invariants is broken.
    pub fn violate(&mut self, invariant: &str, message: impl std::fmt::Display) {
        let name = self.name(self.me());
        self.observer.violate(self.moment(), invariant, &format_args!("on {name}, {message}"));
    }

    /// Passes a value of any type to each check's `witness`. It reaches no log and no peer.
    #[inline]
    pub fn witness(&mut self, fact: &dyn Any) {
        self.observer.witness(self.moment(), fact);
    }

    /// Adds `amount` to a counter that the model declares.
    pub fn count(&mut self, metric: &str, amount: f64) {
        self.observer.count(metric, amount);
    }

    /// Adds `value` to a distribution that the model declares.
    pub fn sample(&mut self, metric: &str, value: f64) {
        self.observer.sample(metric, value);
    }

    fn emit_at(&mut self, tick: Option<Tick>, event: &impl Serialize) {
        match Value::of(event) {
            Ok(what) => self.emit_value_at(tick, what),
            Err(problem) => self.fail(problem.message()),
        }
    }

    fn emit_value_at(&mut self, tick: Option<Tick>, what: Value) {
        self.observer.event(Event { time: self.true_time, peer: Some(self.me()), tick, what });
    }

    #[cold]
    fn fail(&mut self, reason: impl std::fmt::Display) {
        self.state.ending = Some(Err(Failure::new(reason)));
    }

    #[inline]
    fn moment(&self) -> Moment {
        Moment { time: self.true_time, peer: self.me() }
    }
}

/// What a peer reports, for Waylay to measure. None of it needs declaring, or reaches another peer.
///
/// ```
/// # mod waylay { pub use waylay_core::*; }
/// use waylay::kernel::Context;
///
/// fn tick_on_the_server(hero: [f32; 2], cx: &mut Context<'_>) {
///     cx.truth("hero", hero);
/// }
///
/// fn frame_on_a_client(smoothed: [f32; 2], cx: &mut Context<'_>) {
///     cx.shown("hero", smoothed);
/// }
/// ```
impl Context<'_> {
    /// Reports where this peer, its owner, has `entity` now. Call it on every tick. The first
    /// call spawns the entity, and a call by another peer changes its owner.
    #[inline]
    pub fn truth(&mut self, entity: &str, position: impl Into<Position>) {
        self.report(Reported::Truth(entity, position.into()));
    }

    /// Reports where this peer draws `entity` now. Call it on every frame.
    #[inline]
    pub fn shown(&mut self, entity: &str, position: impl Into<Position>) {
        self.report(Reported::Shown(entity, position.into()));
    }

    /// Reports that the truth of `entity` at this instant, or else its next, is a jump.
    pub fn teleport(&mut self, entity: &str) {
        self.report(Reported::Teleport(entity));
    }

    /// Reports that `entity` is gone: from the game on its owner, and from the screen elsewhere.
    pub fn despawn(&mut self, entity: &str) {
        self.report(Reported::Despawn(entity));
    }

    /// Reports that reconciling has moved this peer's prediction of `entity`. One of no size is
    /// not counted.
    pub fn correction(&mut self, entity: &str, from: impl Into<Position>, to: impl Into<Position>) {
        self.report(Reported::Correction(entity, [from.into(), to.into()]));
    }

    /// Reports a shot of this peer's, as it looked here.
    pub fn claim(&mut self, claim: HitClaim<&str>) {
        self.report(Reported::Claim(claim));
    }

    /// Reports how this peer, as the server, has judged a shot.
    pub fn verdict(&mut self, verdict: HitVerdict<&str>) {
        self.report(Reported::Verdict(verdict));
    }

    /// Reports that this peer's checksums are of the match called `name` from now on, for a game
    /// whose ticks start again with each. They are held only to those of the same match.
    pub fn enter_match(&mut self, name: &str) {
        name.clone_into(&mut self.state.match_name);
    }

    /// Reports the checksum of this peer's state after `tick`, once that can no longer change. The
    /// run fails at the first tick for which two peers give other text.
    pub fn checksum(&mut self, tick: impl Into<Tick>, value: impl std::fmt::Display) {
        let checksum = ReportedChecksum {
            of_match: &self.state.match_name,
            tick: tick.into(),
            value: &value,
            state: None,
        };
        self.observer.checksum(self.moment(), checksum);
    }

    /// The same, with the state itself, so that a desync is named by its fields.
    pub fn checksum_with_state(
        &mut self,
        tick: impl Into<Tick>,
        value: impl std::fmt::Display,
        state: &impl Serialize,
    ) {
        let state = || Value::of(state);
        let checksum = ReportedChecksum {
            of_match: &self.state.match_name,
            tick: tick.into(),
            value: &value,
            state: Some(&state),
        };
        self.observer.checksum(self.moment(), checksum);
    }

    #[inline]
    fn report(&mut self, what: Reported<&str>) {
        self.observer.report(self.moment(), self.uptime(), what);
    }
}

/// Takes what happened in a tick, from the first peer to confirm it.
pub struct FirstToConfirm<'a, 'b> {
    cx: &'a mut Context<'b>,
    tick: Tick,
}

impl FirstToConfirm<'_, '_> {
    /// Reports an event of this tick.
    pub fn emit(&mut self, event: &impl Serialize) {
        self.cx.emit_at(Some(self.tick), event);
    }

    /// Reports an event of this tick that is already a tree.
    pub fn emit_value(&mut self, event: Value) {
        self.cx.emit_value_at(Some(self.tick), event);
    }

    /// States to the checks the fact that `saved` makes of the state, if one has asked for it.
    #[doc(hidden)]
    #[inline]
    pub fn offer_saved<F: Any>(&mut self, saved: impl FnOnce() -> F) {
        if self.cx.observer.wants_saved(self.tick) {
            self.cx.witness(&saved());
        }
    }

    /// Adds `amount` to a counter.
    pub fn count(&mut self, metric: &str, amount: f64) {
        self.cx.count(metric, amount);
    }

    /// Adds `value` to a distribution.
    pub fn sample(&mut self, metric: &str, value: f64) {
        self.cx.sample(metric, value);
    }
}
