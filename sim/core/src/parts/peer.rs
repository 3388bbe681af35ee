//! The [`Node`] that runs a list of parts.

use std::any::{Any, TypeId, type_name};

use crate::checks::{Check, Required};
use crate::kernel::{Context, Failure, Lane, Node, Packet};
use crate::picture::{Picture, Viewpoint};

/// One peer's parts, as [`Parts::peer`](super::Parts::peer) makes them.
///
/// It gives each packet to the part that has its lane. After every packet, wake-up and action, it
/// polls all of the parts, in the order of their list.
pub struct Peer {
    pub(super) slots: Vec<Slot>,
    pub(super) routes: Routes,
    pub(super) owners: Owners,
    pub(super) is_leaving: bool,
}

/// By lane, the places in the list of the parts that are given its packets.
pub(super) type Routes = [Vec<usize>; Lane::COUNT];

/// By lane, the place of the part that has it.
pub(super) type Owners = [Option<usize>; Lane::COUNT];

/// The type of a part's state, and the part.
pub(super) type Slot = (TypeId, Box<dyn Running>);

/// A part with its state on one peer, and their types erased. The hooks are those of `Part`.
pub(super) trait Running {
    fn state(&self) -> &dyn Any;
    fn state_mut(&mut self) -> &mut dyn Any;
    fn receive(
        &mut self,
        packet: Packet<'_>,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure>;
    fn input(&mut self, bytes: &[u8], cx: &mut Context<'_>) -> Result<(), Failure>;
    fn poll(&mut self, others: &mut Others<'_>, cx: &mut Context<'_>) -> Result<(), Failure>;
    fn notice(&mut self, news: &dyn Any, cx: &mut Context<'_>);
    fn act(
        &mut self,
        action: &dyn Any,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure>;
    fn leave(&mut self, cx: &mut Context<'_>);
    fn has_left(&self) -> bool;
    fn picture(&self, peer: &Peer, viewpoint: Viewpoint<'_>, picture: &mut Picture);
}

/// Something that a player does, as [`Parts::action`](super::Parts::action) has read it.
pub struct Action {
    pub(super) part: usize,
    pub(super) action: Box<dyn Any + Send + Sync>,
}

/// A check that does nothing. A run that lacks it has lost the checks of the parts.
pub(super) struct ChecksPresent;

impl Check<Peer> for ChecksPresent {}

impl Peer {
    /// The state of the part that keeps a `T`, if there is one.
    #[inline]
    pub fn get<T: 'static>(&self) -> Option<&T> {
        find(&self.slots)
    }

    /// The same, to change. Wake the peer afterwards, so that its parts act on the change.
    pub fn get_mut<T: 'static>(&mut self) -> Option<&mut T> {
        find_mut(&mut self.slots)
    }

    /// Like [`get`](Peer::get), for a part that is known to be there.
    ///
    /// # Panics
    ///
    /// If it is not.
    #[inline]
    #[track_caller]
    pub fn part<T: 'static>(&self) -> &T {
        let Some(state) = self.get() else { panic!("no part keeps a {}", type_name::<T>()) };
        state
    }

    /// Has this peer's player do something.
    pub fn act(&mut self, action: &Action, cx: &mut Context<'_>) -> Result<(), Failure> {
        let (part, mut others) = split(&mut self.slots, action.part);
        part.act(&*action.action, &mut others, cx)?;
        self.wake(cx)
    }

    /// Has each part draw what it shows.
    pub fn picture(&self, mut viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        for (_, part) in &self.slots {
            part.picture(self, viewpoint, picture);
            viewpoint.next_tick = picture.tick.map_or(viewpoint.next_tick, |last| last + 1);
        }
    }
}

impl Node for Peer {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        cx.witness(&Required { check: type_name::<ChecksPresent>(), make: None });
        self.wake(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        let lane = packet.lane.index();
        if self.routes[lane].is_empty() {
            return Err(Failure::new(format!("a packet came on lane {lane}, which no part uses")));
        }
        for &place in &self.routes[lane] {
            let (part, mut others) = split(&mut self.slots, place);
            part.receive(packet, &mut others, cx)?;
        }
        if cx.has_more_packets() { Ok(()) } else { self.wake(cx) }
    }

    fn input(&mut self, lane: Lane, bytes: &[u8], cx: &mut Context<'_>) -> Result<(), Failure> {
        let lane = lane.index();
        let unused = || Failure::new(format!("input was given on lane {lane}, which no part uses"));
        self.slots[self.owners[lane].ok_or_else(unused)?].1.input(bytes, cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        for place in 0..self.slots.len() {
            let (part, mut others) = split(&mut self.slots, place);
            part.poll(&mut others, cx)?;
        }
        if self.is_leaving && self.slots.iter().all(|(_, part)| part.has_left()) {
            cx.exit();
        }
        Ok(())
    }

    fn leave(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.is_leaving = true;
        self.slots.iter_mut().for_each(|(_, part)| part.leave(cx));
        self.wake(cx)
    }
}

/// The other parts of the same peer, for the one that is running.
pub struct Others<'a> {
    before: &'a mut [Slot],
    after: &'a mut [Slot],
}

impl Others<'_> {
    /// The state of the part that keeps a `T`, if there is one.
    #[inline]
    pub fn get<T: 'static>(&self) -> Option<&T> {
        find(self.before).or_else(|| find(self.after))
    }

    /// The same, to change. It fails if there is none.
    #[inline]
    pub fn get_mut<T: 'static>(&mut self) -> Result<&mut T, Failure> {
        let state = find_mut(self.before).or_else(|| find_mut(self.after));
        state.ok_or_else(|| Failure::new(format!("no other part keeps a {}", type_name::<T>())))
    }

    /// Has each of them [notice](super::Part::notice) `news`, in order.
    #[inline]
    pub fn announce(&mut self, news: &dyn Any, cx: &mut Context<'_>) {
        self.before.iter_mut().chain(&mut *self.after).for_each(|(_, part)| part.notice(news, cx));
    }
}

#[inline]
fn split(slots: &mut [Slot], place: usize) -> (&mut dyn Running, Others<'_>) {
    let (before, rest) = slots.split_at_mut(place);
    let ((_, part), after) = rest.split_first_mut().expect("a place comes from the same list");
    (&mut **part, Others { before, after })
}

#[inline]
fn find<T: 'static>(slots: &[Slot]) -> Option<&T> {
    slots.iter().find(|(kind, _)| *kind == TypeId::of::<T>())?.1.state().downcast_ref()
}

#[inline]
fn find_mut<T: 'static>(slots: &mut [Slot]) -> Option<&mut T> {
    slots.iter_mut().find(|(kind, _)| *kind == TypeId::of::<T>())?.1.state_mut().downcast_mut()
}
