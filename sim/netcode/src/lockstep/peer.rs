//! [`Lockstep`]: the protocol of one peer, joined to its copies of the game.

use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;

use waylay_core::kernel::{
    ConfirmedTick, Context, Failure, Identity, Packet, PeerId, PeerSet, SavedState, Stream, Tick,
    Time, wire,
};
use waylay_core::picture::{Picture, Viewpoint};
use waylay_core::value::Value;

use super::events::{Fact, Input};
use super::held::Held;
use super::preview::Preview;
use super::rollback::Rollback;
use super::session::{Next, Session};
use super::{Config, Game, LocalInput, LockstepEvent, MAX_INPUT_DELAY, Replica, compact};

/// One peer's lockstep, with its copy of the game.
///
/// A [`LockstepPart`](super::LockstepPart) runs one. To wire it by hand, give it the packets of its
/// [`LANE`](super::LANE), and [`poll`](Lockstep::poll) it in each of the node's calls:
///
/// ```
/// # mod waylay { pub use waylay_core::*; pub use waylay_netcode::*; }
/// use waylay::kernel::{Context, Failure};
/// use waylay::lockstep::{Game, Lockstep, Update};
///
/// fn wake<G: Game>(
///     lockstep: &mut Lockstep<G>,
///     cx: &mut Context<'_>,
///     mut play_sound: impl FnMut(&G::Event),
/// ) -> Result<(), Failure> {
///     while let Some(update) = lockstep.poll(cx)? {
///         if update == Update::Tick {
///             lockstep.events().iter().for_each(&mut play_sound);
///         }
///     }
///     Ok(())
/// }
/// ```
pub struct Lockstep<G: Game> {
    pub(super) session: Session,
    replica: Replica<G>,
    confirmed: ConfirmedTick,
    rollback: Option<Box<Rollback<G>>>,
    preview: Preview<G>,
    /// This player's input, in a game of held buttons.
    held: Option<Held<G>>,
    /// For [`Game::play`] and [`Game::input`].
    luck: Stream,
    has_started: bool,
    /// The last that [`run`](Lockstep::run) passed on.
    update: Option<Update>,
}

/// What has just changed in a [`Lockstep`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// A tick has been confirmed, and played.
    Tick,
    /// The state has been replaced by another peer's. The events in between were not seen here.
    Restored,
    /// This peer is no longer a member. Its commands that were not confirmed never will be.
    Removed,
}

impl<G: Game> Lockstep<G> {
    /// The lockstep of a peer that has just started.
    pub fn new(setup: Arc<G::Setup>, config: Arc<Config>, identity: &Identity) -> Lockstep<G> {
        let replica = || Replica::new(setup.clone(), config.clone(), identity.seed);
        Lockstep {
            session: Session::new(config.clone(), identity, G::idle_input(&setup).is_some()),
            replica: replica(),
            confirmed: ConfirmedTick::default(),
            rollback: (config.rollback > 0 && config.lobby.players.contains(identity.me))
                .then(|| Box::new(Rollback::new(replica()))),
            preview: Preview::new(),
            held: G::idle_input(&setup)
                .filter(|_| config.lobby.players.contains(identity.me))
                .map(Held::new),
            has_started: false,
            luck: identity.stream("play"),
            update: None,
        }
    }

    /// Gives a command. It goes into this player's next input, or waits until it is a member. In a
    /// game of [held buttons](Game::idle_input) it is held until the next, and for at least a tick.
    pub fn submit(&mut self, command: &G::Command, cx: &Context<'_>) -> Result<(), Failure> {
        if self.replica.config().recorded.is_some() {
            return Ok(());
        }
        cx.command_queued();
        let Some(held) = &mut self.held else { return self.session.submit(command, cx.uptime()) };
        held.submit(command, cx.uptime());
        Ok(())
    }

    /// Sets this player's input delay, whatever the settings say. The others keep theirs.
    pub fn set_input_delay(&mut self, ticks: u32, cx: &mut Context<'_>) -> Result<(), Failure> {
        if ticks > MAX_INPUT_DELAY {
            return Err(Failure::new(format!("an input delay is at most {MAX_INPUT_DELAY} ticks")));
        }
        self.session.set_input_delay(ticks, cx);
        Ok(())
    }

    /// Takes in a [`LocalInput`], as [`Node::input`](waylay_core::kernel::Node::input) gives it.
    pub fn input(&mut self, mut bytes: &[u8], cx: &mut Context<'_>) -> Result<(), Failure> {
        let unread = |error| {
            Failure::new(format!("an input cannot be read: {}", compact::why_unread(error)))
        };
        match (wire::take(&mut bytes).map_err(unread)?, &mut self.held) {
            (LocalInput::Command(command), Some(held)) => held.set(command),
            (LocalInput::Command(command), None) => self.submit(&command, cx)?,
            (LocalInput::InputDelay(ticks), _) => self.set_input_delay(ticks, cx)?,
            (LocalInput::Resume(_), _) if self.has_started => {
                return Err(Failure::new("a match can be resumed only as it starts"));
            }
            (LocalInput::Resume(saved), _) => self.session.resume(saved),
        }
        Ok(())
    }

    /// Takes in a packet.
    pub fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.session.receive(packet, cx)
    }

    /// Begins to leave. The peer exits once its commands are in and the others have let it go.
    pub fn leave(&mut self, cx: &Context<'_>) {
        self.session.leave(cx.uptime());
    }

    /// Does what is due, up to the next change of state. When there is none, it sends its packets
    /// and asks for its next wake-up.
    pub fn poll(&mut self, cx: &mut Context<'_>) -> Result<Option<Update>, Failure> {
        self.preview.outdate();
        let tick = self.confirmed.tick;
        if tick + 1 == self.next_tick() {
            cx.offer_state(tick, || self.replica.dump_state(tick));
        }
        if !std::mem::replace(&mut self.has_started, true) {
            self.session.begin(cx);
            cx.witness(&Fact::Plays { new_game: self.replica.maker(), keeps_each: G::KEEP_STATES });
        }
        match self.next(cx)? {
            Some(Next::Tick) => {
                self.confirmed.checksum = self.replica.step(&self.confirmed)?;
                self.report(cx)?;
                if let Some(rollback) = &mut self.rollback {
                    rollback.confirm(&self.confirmed, &self.replica, cx);
                    // One peer is enough.
                    let is_checker = self.session.members().first() == Some(cx.me());
                    if let Some(reloaded) = rollback.reloaded.as_mut().filter(|_| is_checker) {
                        reloaded.follow(&self.confirmed, &self.replica, cx)?;
                    }
                }
                Ok(Some(Update::Tick))
            }
            Some(Next::Restore(saved)) => {
                self.rollback.iter_mut().for_each(|rollback| rollback.forget());
                self.preview = Preview::new();
                cx.restored(&saved);
                self.replica.restore(&saved.bytes).map(|()| Some(Update::Restored))
            }
            Some(Next::Removed) => {
                cx.commands_settled(cx.uptime());
                Ok(Some(Update::Removed))
            }
            None => {
                if let Some(rollback) =
                    self.rollback.as_mut().filter(|_| self.session.is_admitted())
                {
                    rollback.catch_up(&self.session, &self.replica, cx)?;
                }
                self.session.flush(&|| self.replica.state().save(), cx).map(|()| None)
            }
        }
    }

    #[inline]
    fn next(&mut self, cx: &mut Context<'_>) -> Result<Option<Next>, Failure> {
        if let Some(recorded) = &self.replica.config().recorded {
            let (me, now) = (cx.me(), cx.uptime());
            let mut seal = |tick: u32| {
                let input = recorded.input(me, tick);
                let before = self
                    .held
                    .as_ref()
                    .map_or(&[][..], |_| recorded.input(me, tick.saturating_sub(1)));
                (Input::from_slice(input), (input != before).then_some(now))
            };
            return Ok(self.session.next(&mut self.confirmed, Some(&mut seal), cx));
        }
        let Some(held) = &mut self.held else {
            return Ok(self.session.next(&mut self.confirmed, None, cx));
        };
        let predicted = self.rollback.as_ref().filter(|_| self.session.is_admitted());
        let game = predicted.map_or(self.replica.state(), |rollback| rollback.state());
        let (me, now, is_leaving, mut failure) =
            (cx.me(), cx.uptime(), self.session.is_leaving(), None);
        let mut seal = |tick| {
            let input = || game.input(self.replica.setup(), me, Tick(tick), &mut self.luck);
            let sealed = held.seal(now, || (!is_leaving).then(input).flatten());
            sealed.map_err(|why| failure = Some(why)).unwrap_or_default()
        };
        let next = self.session.next(&mut self.confirmed, Some(&mut seal), cx);
        failure.map_or(Ok(next), Err)
    }

    /// Polls until there is nothing more. After each update it submits what [`Game::play`] asks
    /// for, and calls `updated`.
    #[inline]
    pub fn run(
        &mut self,
        cx: &mut Context<'_>,
        mut updated: impl FnMut(&Self, &mut Context<'_>),
    ) -> Result<(), Failure> {
        while let Some(update) = self.poll(cx)? {
            if update == Update::Tick && self.is_playing() {
                let (game, setup) = (self.replica.state(), self.replica.setup());
                let (me, tick) = (cx.me(), self.confirmed.tick);
                if self.held.is_none() && game.input(setup, me, tick, &mut self.luck).is_some() {
                    return Err(Failure::new(
                        "the game has an `input`, and needs an `idle_input` too",
                    ));
                }
                let commands = game.play(setup, me, tick, &mut self.luck);
                if !commands.is_empty()
                    && self.rollback.is_some()
                    && self.session.has_unsealed()
                    && G::predict(setup, &commands).len() == commands.len()
                {
                    cx.witness(&Fact::HeldInBunches);
                }
                commands.iter().try_for_each(|command| self.submit(command, cx))?;
            }
            self.update = Some(update);
            updated(self, cx);
        }
        Ok(())
    }

    /// The lockstep and what has just changed in it, if that is the `news` that a part has
    /// [noticed](waylay_core::parts::Part::notice).
    #[inline]
    pub fn update_in(news: &dyn Any) -> Option<(&Lockstep<G>, Update)> {
        let lockstep: &Lockstep<G> = news.downcast_ref()?;
        Some((lockstep, lockstep.update?))
    }

    fn report(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let ConfirmedTick { tick, left, joined, checksum, .. } = self.confirmed;
        let joined = if tick == Tick(0) { PeerSet::EMPTY } else { joined };
        self.replica.report_own(tick, cx);
        // This checksum is for the checks alone. No peer hears of it.
        let hashed = if checksum.is_none() && cx.wants_checksum(tick) {
            let checksum = Some(self.replica.checksum()?);
            Some(ConfirmedTick { checksum, ..self.confirmed.clone() })
        } else {
            None
        };
        cx.confirm(hashed.as_ref().unwrap_or(&self.confirmed), |first| {
            let name = |peer| self.replica.lobby().roster.name(peer).clone();
            left.into_iter()
                .for_each(|peer| first.emit(&LockstepEvent::PeerLeft { peer: name(peer) }));
            joined
                .into_iter()
                .for_each(|peer| first.emit(&LockstepEvent::PeerJoined { peer: name(peer) }));
            self.replica.report(first);
            if checksum.is_some() || hashed.is_some() {
                first.offer_saved(|| Fact::Saved(Cell::new(self.replica.state().save().ok())));
            }
        });
        if let Some(checksum) = checksum {
            self.session.note_checksum(tick.0, checksum, cx);
        }
        Ok(())
    }

    /// The confirmed state. A peer that joins has none until another's arrives.
    pub fn state(&self) -> Option<&G> {
        self.session.has_state().then(|| self.replica.state())
    }

    /// The state that a player would be shown: that after the last tick that is stepped, which is
    /// predicted under rollback. It may yet be discarded, so parts must not act on it.
    ///
    /// Without rollback, the first call makes a second copy of the game, and later ones move it on.
    pub fn shown(&self) -> Option<&G> {
        let confirmed = self.state()?;
        let ahead = match &self.rollback {
            Some(rollback) => self.is_member().then(|| rollback.state()),
            None if self.session.stepped() == self.next_tick() => None,
            None => self.preview.state(&self.session, &self.replica, &self.confirmed),
        };
        Some(ahead.unwrap_or(confirmed))
    }

    /// The confirmed state in its saved form, from which the match can be resumed.
    pub fn save(&self) -> Result<SavedState, Failure> {
        let state = self.state().ok_or_else(|| Failure::new("this peer has no state yet"))?;
        Ok(self.session.played().saved(state.save()?))
    }

    /// The time that this peer has spent in stalls, waiting for `peer`.
    pub fn stalled_for(&self, peer: PeerId) -> Time {
        self.session.stalled_for(peer)
    }

    /// Offers the confirmed state to the inspector, and has the game draw the one that is shown.
    pub fn picture(&self, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        let (Some(confirmed), Some(shown)) = (self.state(), self.shown()) else { return };
        let next_tick = self.next_tick();
        picture.tick = next_tick.0.checked_sub(1).map(Tick);
        picture.inspect(confirmed.checksum(), || Value::of(confirmed).ok());
        shown.picture(self.setup(), Viewpoint { next_tick, ..viewpoint }, picture);
    }

    /// What does not change during play.
    pub fn setup(&self) -> &G::Setup {
        self.replica.setup()
    }

    /// The tick of the last [`Update::Tick`]: its number, its inputs, and who joined or left.
    pub fn confirmed(&self) -> &ConfirmedTick {
        &self.confirmed
    }

    /// The events of that tick.
    pub fn events(&self) -> &[G::Event] {
        self.replica.events()
    }

    /// The next tick to be confirmed.
    pub fn next_tick(&self) -> Tick {
        Tick(self.session.next_tick())
    }

    /// The players, as of the confirmed state.
    pub fn members(&self) -> PeerSet {
        self.session.members()
    }

    /// Whether this peer is one of them.
    pub fn is_member(&self) -> bool {
        self.session.is_admitted()
    }

    /// Whether this peer is a member that has not been asked to leave.
    pub fn is_playing(&self) -> bool {
        self.session.is_admitted() && !self.session.is_leaving()
    }
}
