//! All the whiteboards on one machine: its own sides' desks, and its copies of allies' queues.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerId, PeerSet, wire};

use super::queue::MAX_PLANS;
use super::{
    Alliances, Clash, ClashWatch, Desk, Edit, EditError, Plan, PlanRules, Position, Queue,
    Suggestion,
};
use crate::moves::SideId;

/// With more bytes than this on their way, an ally is sent no more operations. It gets the whole
/// queue once it has caught up, so one that has gone costs no more memory than this.
const OPERATIONS_BACKLOG: usize = 64 << 10;

/// With more bytes than this on their way, the whole queue waits, and only its latest state is sent.
const WHOLE_BACKLOG: usize = 1 << 10;

/// How plans reach allies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Sharing {
    /// Each edit is sent, and the ally makes it too.
    #[default]
    Operations,
    /// The whole queue is sent after each change.
    WholeQueue,
    /// Nothing is sent.
    Off,
}

/// The transport for plans: reliable, ordered messages to each peer.
pub trait Post {
    /// Queues a message.
    fn send(&mut self, to: PeerId, message: &[u8]);

    /// How many bytes are on their way to `to`.
    fn backlog(&self, to: PeerId) -> usize;
}

/// Counts the changes to a queue. A restarted peer counts on from above all that it sent before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version {
    life: u16,
    changes: u64,
}

/// What follows the side in a message. An `Edits` or a `Whole` is followed by its items.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
enum Message<R: PlanRules> {
    Edits,
    Whole(Version),
    Suggest(Vec<R::Action>),
    Answer(bool),
}

/// What a message brought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Received {
    /// The copy of this side's queue is now at this version.
    Plans(SideId, Version),
    /// There is a new suggestion, last on this side's desk.
    Suggestion(SideId),
    /// This side's player has accepted, or else dismissed, a suggestion from here.
    Answer(SideId, bool),
}

/// Why a message was not taken in, or not sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ShareError {
    /// It is not a message.
    #[error("a message about plans cannot be read: {0}")]
    Unreadable(#[from] wire::Error),
    /// It is about a side that is not the sender's or the receiver's business.
    #[error("that side is not an ally's")]
    NotAllied,
    /// It does not fit the copy.
    #[error("an edit does not fit the queue: {0}")]
    Edit(#[from] EditError),
    /// There is no suggestion of that number.
    #[error("there is no such suggestion")]
    NoSuchSuggestion,
}

/// One peer's desks and copies. It does no I/O: messages go out through a [`Post`].
#[derive(Clone, Debug)]
pub struct Whiteboards<R: PlanRules> {
    me: PeerId,
    alliances: Arc<Alliances>,
    sharing: Sharing,
    desks: Vec<Desk<R>>,
    /// By side. Of this peer's own sides, only the version and who is behind are used.
    shared: Vec<Shared<R>>,
    watch: Option<ClashWatch>,
    message: Vec<u8>,
}

#[derive(Clone, Debug)]
struct Shared<R: PlanRules> {
    copy: Queue<R>,
    version: Version,
    /// The allies who need the whole queue before they can follow any edit.
    behind: PeerSet,
}

impl<R: PlanRules> Whiteboards<R> {
    /// The whiteboards of `me`, which has been started `life` times before. With `batch`, a side
    /// that has no opponent commits in batches.
    pub fn new(
        me: PeerId,
        life: u16,
        alliances: Arc<Alliances>,
        sharing: Sharing,
        batch: bool,
    ) -> Whiteboards<R> {
        let desk = |side| Desk::new(side, batch && alliances.opponents(side).is_empty());
        let shared = |side| {
            let has_forgotten = life > 0 && alliances.player(side) == Some(me);
            Shared {
                copy: Queue::default(),
                version: Version { life: if has_forgotten { life } else { 0 }, changes: 0 },
                behind: if has_forgotten { alliances.allies(side) } else { PeerSet::EMPTY },
            }
        };
        let desks = alliances.sides_of(me).map(desk).collect();
        let shared = alliances.sides().map(shared).collect();
        Whiteboards { me, alliances, sharing, desks, shared, watch: None, message: Vec::new() }
    }

    /// The clashes among the queues that are known here which have arisen, and been
    /// [published](Whiteboards::publish) or received, since the last call. The first gives them all.
    pub fn new_clashes(&mut self, setup: &R::Setup) -> Vec<Clash> {
        let mut watch = self.watch.take().unwrap_or_else(|| {
            let mut watch = ClashWatch::default();
            self.alliances.sides().for_each(|side| watch.note(side, &Edit::<R>::Clear));
            watch
        });
        let clashes = watch.look(setup, |side| self.queue(side));
        self.watch = Some(watch);
        clashes
    }

    /// The desks of the sides that this peer plays.
    #[inline]
    pub fn desks_mut(&mut self) -> &mut [Desk<R>] {
        &mut self.desks
    }

    /// The desk of `side`, if this peer plays it.
    pub fn desk(&self, side: SideId) -> Option<&Desk<R>> {
        self.desks.iter().find(|desk| desk.side() == side)
    }

    /// The same, to change.
    pub fn desk_mut(&mut self, side: SideId) -> Option<&mut Desk<R>> {
        self.desks.iter_mut().find(|desk| desk.side() == side)
    }

    /// The plans of `side` as they are known here, if it is this peer's or an ally's.
    pub fn queue(&self, side: SideId) -> Option<&Queue<R>> {
        let copy = || &self.shared[side.index()].copy;
        let is_allied = self.alliances.team(side).contains(self.me);
        is_allied.then(|| self.desk(side).map_or_else(copy, Desk::queue))
    }

    /// The version of that queue.
    pub fn version(&self, side: SideId) -> Version {
        self.shared[side.index()].version
    }

    /// Notes that `peer` has restarted, and has lost its copies.
    pub fn restarted(&mut self, peer: PeerId) {
        for side in self.desks.iter().map(Desk::side) {
            let lost = self.alliances.allies(side) & PeerSet::only(peer);
            let behind = &mut self.shared[side.index()].behind;
            *behind = *behind | lost;
        }
    }

    /// Sends allies what they lack. Call it after any change, and when a backlog may have shrunk.
    /// `planned` is told of each new version that holds something which the player has planned.
    pub fn publish(&mut self, post: &mut impl Post, mut planned: impl FnMut(SideId, Version)) {
        for desk in &mut self.desks {
            let (side, allies) = (desk.side(), self.alliances.allies(desk.side()));
            let Shared { version, behind, .. } = &mut self.shared[side.index()];
            if !desk.unsent.is_empty() {
                version.changes += 1;
                if let Some(watch) = &mut self.watch {
                    desk.unsent.iter().for_each(|edit| watch.note(side, edit));
                }
                let follows = |ally| {
                    self.sharing == Sharing::Operations && post.backlog(ally) <= OPERATIONS_BACKLOG
                };
                let followers = (allies - *behind).filter(follows);
                *behind = allies - followers;
                let edits = (side, Message::<R>::Edits);
                send(post, followers, &mut self.message, &edits, desk.take_news());
            }
            if std::mem::take(&mut desk.has_planned) {
                planned(side, *version);
            }
            if self.sharing != Sharing::Off {
                let ready = behind.filter(|ally| post.backlog(ally) <= WHOLE_BACKLOG);
                *behind = *behind - ready;
                let whole = (side, Message::<R>::Whole(*version));
                send(post, ready, &mut self.message, &whole, desk.queue().iter());
            }
        }
    }

    /// Takes in a message.
    pub fn receive(&mut self, from: PeerId, mut bytes: &[u8]) -> Result<Received, ShareError> {
        let (side, message): (SideId, Message<R>) = wire::take(&mut bytes)?;
        let (player, allies) = (self.alliances.player(side), self.alliances.allies(side));
        let (owner, ally) = match message {
            Message::Suggest(_) => (self.me, from),
            _ => (from, self.me),
        };
        if player != Some(owner) || !allies.contains(ally) {
            return Err(ShareError::NotAllied);
        }
        let shared = &mut self.shared[side.index()];
        let mut note =
            |edit: &Edit<R>| self.watch.iter_mut().for_each(|watch| watch.note(side, edit));
        match message {
            Message::Edits => {
                while !bytes.is_empty() {
                    let edit = wire::take(&mut bytes)?;
                    note(&edit);
                    shared.copy.apply(edit)?;
                }
                shared.version.changes = shared.version.changes.wrapping_add(1);
            }
            Message::Whole(version) => {
                let mut plans: Vec<Plan<R>> = Vec::new();
                while !bytes.is_empty() {
                    plans.push(wire::take(&mut bytes)?);
                }
                (shared.copy, shared.version) = (Queue::of(plans)?, version);
                note(&Edit::Clear);
            }
            Message::Suggest(actions) => {
                let desk = self.desk_mut(side).ok_or(ShareError::NotAllied)?;
                desk.add_suggestion(Suggestion { from, actions });
                return Ok(Received::Suggestion(side));
            }
            Message::Answer(accepted) => return Ok(Received::Answer(side, accepted)),
        }
        Ok(Received::Plans(side, shared.version))
    }

    /// Suggests `actions` to the ally who plays `side`.
    pub fn suggest(
        &mut self,
        side: SideId,
        actions: Vec<R::Action>,
        post: &mut impl Post,
    ) -> Result<(), ShareError> {
        let is_ally = self.alliances.allies(side).contains(self.me);
        let player = self.alliances.player(side).filter(|_| is_ally);
        let to = PeerSet::only(player.ok_or(ShareError::NotAllied)?);
        send(post, to, &mut self.message, &(side, Message::<R>::Suggest(actions)), None::<()>);
        Ok(())
    }

    /// Answers the suggestion at `index` on the desk of `side`, and tells the ally who made it.
    /// With a place to put its plans it is accepted, and with none it is dismissed. After an error
    /// it still waits.
    pub fn answer(
        &mut self,
        side: SideId,
        index: usize,
        accept_at: Option<Position>,
        post: &mut impl Post,
    ) -> Result<(), ShareError> {
        let desk = self.desk_mut(side).ok_or(ShareError::NotAllied)?;
        let waiting = desk.suggestions().get(index).ok_or(ShareError::NoSuchSuggestion)?;
        if accept_at.is_some() && desk.queue().len() + waiting.actions.len() > MAX_PLANS {
            return Err(EditError::Full.into());
        }
        let Suggestion { from, actions } = waiting.clone();
        if let Some(position) = accept_at {
            actions.into_iter().try_for_each(|action| desk.plan(position, action).map(drop))?;
        }
        desk.suggestions.remove(index);
        let answer = (side, Message::<R>::Answer(accept_at.is_some()));
        send(post, PeerSet::only(from), &mut self.message, &answer, None::<()>);
        Ok(())
    }
}

/// Encodes a head and its items once, and sends them to each of `peers`.
#[inline]
fn send(
    post: &mut impl Post,
    peers: PeerSet,
    message: &mut Vec<u8>,
    head: &impl Serialize,
    items: impl IntoIterator<Item: Serialize>,
) {
    if !peers.is_empty() {
        message.clear();
        wire::put(message, head);
        items.into_iter().for_each(|item| wire::put(message, &item));
        peers.into_iter().for_each(|peer| post.send(peer, message));
    }
}
