//! Ordinary play: seal an input, step, confirm, and play what is confirmed.

use waylay_core::kernel::{ConfirmedTick, Context, Inputs, PeerId, PeerSet, Tick, Time};

use super::inputs::{InputQueue, Pending};
use super::log::{Entry, Played};
use super::messages::Message;
use super::{Election, HeldInput, Next, Session};
use crate::lockstep::LockstepEvent;
use crate::lockstep::events::Fact;
use crate::lockstep::view::View;

impl Session {
    /// When the next tick is due, unless it already waits for something else.
    #[inline]
    pub(super) fn next_step(&self) -> Time {
        if self.is_member
            && self.pace.stalled_since.is_none()
            && self.pace.stepped <= self.last_tick
        {
            self.pace.due
        } else {
            Time::NEVER
        }
    }

    pub(super) fn advance(&mut self, now: Time, mut held: HeldInput<'_>, cx: &mut Context<'_>) {
        if std::mem::take(&mut self.has_news) {
            self.confirm();
        }
        while self.is_member && now >= self.pace.due && self.pace.stepped <= self.last_tick {
            self.seal(&mut held, cx);
            if !self.try_step(now, cx) {
                break;
            }
        }
        if !self.is_member {
            let peers = if self.is_voter {
                self.log.view.members
            } else {
                self.upstream.into_iter().collect()
            };
            let reached = peers
                .into_iter()
                .filter_map(|peer| Some(self.remotes[peer.index()].sync()?.stepped()))
                .max();
            self.pace.follow_to(reached.unwrap_or(u32::MAX).min(self.log.ticks), now);
        }
    }

    /// Gives this player's input for every tick up to the input delay from the one that is due.
    fn seal(&mut self, held: &mut HeldInput<'_>, cx: &mut Context<'_>) {
        let (me, last) =
            (self.me.index(), self.last_tick.min(self.pace.stepped + self.delay.ticks));
        if self.inputs[me].end() > last {
            return;
        }
        for tick in self.inputs[me].end()..=last {
            let input = match held {
                Some(held) => self.pending.take_sealed(tick, held(tick)),
                None => self.pending.seal(tick),
            };
            self.inputs[me].push(&input);
            for voter in self.log.view.voters & self.neighbours {
                self.send_input(voter, &input);
            }
            if !input.is_empty() {
                cx.witness(&Fact::Sealed { since: self.inputs[me].since, tick, input });
            }
        }
        if self.is_unblocked_by(self.me, cx.uptime()) {
            self.confirm();
        }
    }

    /// Steps the tick that is due if its inputs are all here, and otherwise stalls.
    fn try_step(&mut self, now: Time, cx: &mut Context<'_>) -> bool {
        let available =
            if self.has_quorum { self.holds + self.config.rollback } else { self.log.ticks };
        if self.pace.stepped >= available {
            if self.pace.stalled_since.is_none() {
                (self.pace.stalled_since, self.blame.counted) = (Some(now), now);
                cx.witness(&Fact::Stalled(true));
            }
            return false;
        }
        self.end_stall(now, cx);
        while let Some(given) = self.pending.next_stepped(self.pace.stepped) {
            cx.sample("lockstep.input_latency_ms", (now - given).as_millis_f64());
        }
        self.pace.step();
        true
    }

    fn end_stall(&mut self, now: Time, cx: &mut Context<'_>) {
        if let Some(since) = self.pace.stalled_since {
            self.charge_last_arrival(cx);
            self.pace.stalled_since = None;
            self.pace.due = if now > since { now } else { self.pace.due };
            cx.witness(&Fact::Stalled(false));
        }
    }

    /// Works out which ticks this peer holds, and decides those that a quorum holds.
    pub(super) fn confirm(&mut self) {
        let view = &self.log.view;
        if self.election.has_promised() {
            self.holds = self.holds.max(self.log.ticks);
            return;
        } else if !self.is_voter {
            // A relay's client is sent whole ticks, but knows that the very first ones are empty.
            self.holds = if view.epoch == 0 { view.admission(self.me).first_input } else { 0 }
                .max(self.log.ticks);
            return;
        }
        let held = view.members.into_iter().map(|player| self.held_from(player)).min();
        let limit = self.next_change.map_or(u32::MAX, |change| change.tick);
        self.holds = held.unwrap_or(0).min(limit).max(self.log.ticks);
        self.lacking = view.members.filter(|player| self.held_from(player) <= self.holds);
        loop {
            self.holding_next_tick = self
                .log
                .view
                .voters
                .filter(|voter| voter == self.me || self.holds_next_tick(voter));
            if !self.can_decide() {
                break;
            }
            self.decide_tick(self.gather(self.log.ticks));
        }
    }

    #[inline]
    pub(super) fn holds_next_tick(&self, voter: PeerId) -> bool {
        self.remotes[voter.index()].holds_in(self.log.view.epoch) > Some(self.log.ticks)
    }

    #[inline]
    fn can_decide(&self) -> bool {
        self.log.ticks < self.holds && self.log.view.is_quorum(self.holding_next_tick)
    }

    /// Whether the inputs and the status that have just come from `peer` let the game move on.
    #[inline]
    pub(super) fn is_unblocked_by(&mut self, peer: PeerId, now: Time) -> bool {
        if self.is_voter && self.lacking.contains(peer) && self.held_from(peer) > self.holds {
            self.lacking.remove(peer);
            self.note_arrival(peer, now);
        }
        if !(self.is_member && self.is_voter) {
            return true;
        }
        if self.holds_next_tick(peer) {
            self.holding_next_tick.insert(peer);
        }
        self.lacking.is_empty() || self.can_decide()
    }

    /// The tick before which this peer has every input of a member that is not yet decided.
    #[inline]
    pub(super) fn held_from(&self, player: PeerId) -> u32 {
        let (admission, queue) = (self.log.view.admission(player), &self.inputs[player.index()]);
        let is_usable = queue.since == admission.since
            && queue.first() <= admission.first_input.max(self.log.ticks);
        if is_usable { queue.end().max(admission.first_input) } else { admission.first_input }
    }

    /// One of those inputs.
    #[inline]
    pub(super) fn input_of(&self, player: PeerId, tick: u32) -> &[u8] {
        if tick < self.log.view.admission(player).first_input {
            &[]
        } else {
            self.inputs[player.index()].get(tick)
        }
    }

    /// The inputs of a tick that this peer holds and has not decided.
    #[inline]
    pub(super) fn gather(&self, tick: u32) -> Inputs {
        let mut inputs = Inputs::default();
        self.log
            .view
            .members
            .into_iter()
            .for_each(|player| inputs.push(player, self.input_of(player, tick)));
        inputs
    }

    #[inline]
    pub(super) fn decide_tick(&mut self, inputs: Inputs) {
        self.log.push(Entry::Tick(inputs));
        for peer in self.log.view.members {
            self.inputs[peer.index()].forget_before(self.log.ticks);
        }
    }

    pub(super) fn decide_view(&mut self, view: Box<View>, cx: &mut Context<'_>) {
        // Any other is garbled, and would never be played past.
        if view.epoch != self.log.view.epoch + 1 {
            return;
        }
        let before = self.log.view.clone();
        self.log.push(Entry::View(view));
        self.enter_view(&before, cx);
    }

    /// Takes up this peer's place in the log's latest view.
    pub(super) fn enter_view(&mut self, before: &View, cx: &mut Context<'_>) {
        let (left, joined) = self.log.view.changes_from(before);
        self.charge(left | joined, cx);
        let planned = self.next_change.filter(|change| change.tick == self.log.ticks);
        self.plan_next_change();
        let (view, now) = (&self.log.view, cx.uptime());
        let admission = view.admission(self.me);
        let was_member = std::mem::replace(
            &mut self.is_member,
            view.members.contains(self.me) && admission.life == self.life,
        );
        let is_same_admission =
            was_member && self.is_member && admission == before.admission(self.me);
        self.is_voter = view.voters.contains(self.me) && admission.life == self.life;
        for peer in view.members_not_in(before) {
            self.remotes[peer.index()].reset_timeout(now);
        }
        cx.witness(&Fact::Learnt(view.clone()));

        self.election = Election::default();
        self.holds = self.log.ticks;
        self.pace.rewind_to(self.log.ticks);
        if was_member && !is_same_admission {
            self.end_stall(now, cx);
            self.was_dropped = true;
            if self.leaving_since.is_none() && planned.is_none_or(|it| !it.out.contains(self.me)) {
                cx.emit(&LockstepEvent::Dropped);
            }
        }
        if self.is_member && !is_same_admission {
            self.inputs[self.me.index()] = InputQueue::new(admission.since, admission.first_input);
            self.pace.follow_to(self.log.ticks, now);
            self.pace.due = now;
        }
        self.stream_inputs();
        self.urgent = self.neighbours - self.silent;
        self.next_review = now;
        self.has_news = true;
    }

    /// Looks up the next change of players, if this is a recorded match.
    pub(super) fn plan_next_change(&mut self) {
        self.next_change =
            self.config.recorded.as_ref().and_then(|it| it.next_change(&self.log.view));
    }

    /// Starts sending this player's inputs to each voter that is not being sent them.
    pub(super) fn stream_inputs(&mut self) {
        let me = self.me.index();
        let voters =
            if self.is_member { self.log.view.voters & self.neighbours } else { PeerSet::EMPTY };
        for voter in
            voters.filter(|voter| self.life_of(voter) <= self.log.view.admission(voter).life)
        {
            let (since, ticks) =
                (self.inputs[me].since, self.inputs[me].first()..self.inputs[me].end());
            let admissions = Some((since, self.log.view.admission(voter).since));
            if std::mem::replace(&mut self.remotes[voter.index()].streaming, admissions)
                != admissions
            {
                self.remotes[voter.index()].last_input_to.clear();
                self.send_message(voter, &Message::InputsFrom { since, tick: ticks.start });
                for tick in ticks {
                    let input = self.inputs[me].get(tick).to_vec();
                    self.send_input(voter, &input);
                }
            }
        }
    }

    /// Hands over the next tick that is both decided and stepped.
    #[inline]
    pub(super) fn play_next(
        &mut self,
        tick: &mut ConfirmedTick,
        now: Time,
        cx: &mut Context<'_>,
    ) -> Option<Next> {
        loop {
            match self.log.get(self.played.position())? {
                Entry::Tick(_) if self.played.ticks >= self.pace.stepped => return None,
                Entry::Tick(inputs) => {
                    let Played { ticks, view, last_view } = &mut self.played;
                    (tick.left, tick.joined) =
                        last_view.take().map(|last| view.changes_from(&last)).unwrap_or_default();
                    tick.inputs.clone_from(inputs);
                    tick.tick = Tick(*ticks);
                    *ticks += 1;
                    self.log.trim(self.played.position());
                    while let Some((given, was_stepped)) = self.pending.next_played(tick.tick.0) {
                        // A player that has been removed follows its last ticks without stepping.
                        if !was_stepped {
                            cx.sample("lockstep.input_latency_ms", (now - given).as_millis_f64());
                        }
                        cx.sample("lockstep.confirm_latency_ms", (now - given).as_millis_f64());
                        cx.commands_settled(given);
                    }
                    return Some(Next::Tick);
                }
                Entry::View(view) => {
                    let view = View::clone(view);
                    if self.play_view(view) {
                        return Some(Next::Removed);
                    }
                }
            }
        }
    }

    /// Moves the played state into `view`, and returns whether this peer has been removed.
    pub(super) fn play_view(&mut self, view: View) -> bool {
        let is_removed =
            self.is_admitted() && self.played.view.members_not_in(&view).contains(self.me);
        let last = std::mem::replace(&mut self.played.view, view);
        self.played.last_view.get_or_insert(last);
        if is_removed {
            self.pending = Pending::default();
        }
        is_removed
    }
}
