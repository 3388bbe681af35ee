//! What a game tells the whiteboard.

use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::moves::SideId;

/// What can be copied, compared and sent to an ally.
#[doc(hidden)]
pub trait Data: Clone + PartialEq + Debug + Serialize + DeserializeOwned {}

impl<T: Clone + PartialEq + Debug + Serialize + DeserializeOwned> Data for T {}

/// The rules by which plans are judged. Implement it on a type with no fields.
///
/// The rules cut what a side knows into small *facts*, such as one for each unit and one for each
/// hex. A plan is judged by reading and writing facts on a [`Slate`], and cannot look at the state
/// itself. So the whiteboard knows exactly which plans a change can affect, and a plan can give
/// away nothing that [`fact`](PlanRules::fact) keeps back.
///
/// ```
/// # mod waylay { pub use waylay_core::*; pub use waylay_planning::*; }
/// use waylay::kernel::Time;
/// use waylay::moves::SideId;
/// use waylay::whiteboard::{
///     Desk, FactId, PlanRules, Position, Prospect, Slate, Status, Turn, World,
/// };
///
/// /// The one fact is the side's gold, and an action spends some.
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// struct Shop;
/// const GOLD: FactId = FactId(0);
///
/// impl PlanRules for Shop {
///     type Setup = ();
///     type State = u32;
///     type Action = u32;
///     type Fact = u32;
///     type Flaw = ();
///     type Doubt = ();
///     type Order = u32;
///     type Outcome = ();
///
///     fn fact(world: World<'_, Shop>, _: FactId) -> u32 {
///         *world.state
///     }
///
///     fn judge(
///         _: &(), _: SideId, price: &u32, ahead: u16, slate: &mut impl Slate<Shop>,
///     ) -> Result<Prospect<Shop>, ()> {
///         let left = slate.read(GOLD).checked_sub(*price).ok_or(())?;
///         slate.write(GOLD, left);
///         Ok(Prospect { starts: ahead, ends: ahead, doubt: None })
///     }
///
///     fn order(_: &(), price: &u32, _: &mut impl Slate<Shop>) -> Result<Option<u32>, ()> {
///         Ok(Some(*price))
///     }
/// }
///
/// let world = World::<Shop> { setup: &(), state: &10, side: SideId(0), turn: Turn::FIRST };
/// let mut desk = Desk::new(SideId(0), false);
/// let [_, second] = [7, 5].map(|price| desk.plan(Position::EndOf(1), price).unwrap());
/// desk.commit_all();
///
/// // The first plan is sent. It leaves too little gold for the second.
/// let mut sent = Vec::new();
/// desk.advance(world, Time::ZERO, |order, _chained| {
///     sent.push(order);
///     sent.len() as u32
/// });
/// assert_eq!(sent, [7]);
/// assert_eq!(desk.queue().get(second).unwrap().status, Status::Invalid(()));
/// ```
#[expect(unused_variables, reason = "the names document the hooks")]
pub trait PlanRules: Copy + PartialEq + Debug + 'static {
    /// What does not change during play.
    type Setup;
    /// The real state, with whatever is hidden in it.
    type State;
    /// What can be planned.
    type Action: Data;
    /// One piece of what a side knows.
    type Fact: Copy + PartialEq + Debug;
    /// Why a plan is invalid.
    type Flaw: Data + Copy;
    /// What a contingent plan counts on.
    type Doubt: Data + Copy;
    /// What a commit sends to the move pipeline.
    type Order;
    /// What came of an order.
    type Outcome;

    /// The fact of this number, as the side knows it and as it will stand when the side next acts.
    fn fact(world: World<'_, Self>, id: FactId) -> Self::Fact;

    /// Judges an action of `side` that is filed `ahead` turns from now, and writes its effects.
    /// Those of a flawed action are taken back, so it may fail after it has begun to write.
    fn judge(
        setup: &Self::Setup,
        side: SideId,
        action: &Self::Action,
        ahead: u16,
        slate: &mut impl Slate<Self>,
    ) -> Result<Prospect<Self>, Self::Flaw>;

    /// The order for this turn's part of a valid action, or `None` if there is nothing to send.
    /// Opponents will see the order, so it must say nothing of later turns.
    fn order(
        setup: &Self::Setup,
        action: &Self::Action,
        slate: &mut impl Slate<Self>,
    ) -> Result<Option<Self::Order>, Self::Flaw>;

    /// What is left of an action after its order has been carried out. By default, nothing.
    fn rest(action: &Self::Action, outcome: &Self::Outcome) -> Option<Self::Action> {
        None
    }

    /// Whether something unforeseen cut an order short. By default, nothing does.
    fn is_interrupted(outcome: &Self::Outcome) -> bool {
        false
    }

    /// Whether the side is in the middle of a scripted event, and can commit nothing.
    fn is_busy(world: World<'_, Self>) -> bool {
        false
    }

    /// What an action brings into the game, such as a recruit, so that new plans can
    /// [pick another](super::Queue::first_unreserved). By default, nothing.
    fn reserves(action: &Self::Action) -> Option<FactId> {
        None
    }

    /// Who carries out an action, and what it then holds that no ally's plan can hold too.
    fn claim(setup: &Self::Setup, action: &Self::Action) -> Option<Claim> {
        None
    }
}

/// The number of a fact. Keep the numbers dense, since tables are indexed by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FactId(pub u32);

impl FactId {
    #[inline]
    pub(super) const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The facts that a plan reads and writes, as the plans before it would leave them.
pub trait Slate<R: PlanRules> {
    /// The fact of this number.
    fn read(&mut self, id: FactId) -> R::Fact;

    /// Changes it, for the rest of this plan and for those after.
    fn write(&mut self, id: FactId, fact: R::Fact);
}

/// The real game, for one side.
pub struct World<'a, R: PlanRules> {
    /// What does not change during play.
    pub setup: &'a R::Setup,
    /// The confirmed state.
    pub state: &'a R::State,
    /// The side that plans.
    pub side: SideId,
    /// Its turn.
    pub turn: Turn,
}

impl<R: PlanRules> Clone for World<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: PlanRules> Copy for World<'_, R> {}

/// The turn in which a side acts next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    /// Its number, from 1.
    pub number: u32,
    /// Whether it has begun. If not, the side is planning on somebody else's turn.
    pub has_begun: bool,
    /// Whether the side may move now.
    pub may_move: bool,
}

impl Turn {
    /// The first turn, under way.
    pub const FIRST: Turn = Turn { number: 1, has_begun: true, may_move: true };

    /// The next turn of `side`, by the move pipeline's own account.
    #[inline]
    pub fn of(turns: &crate::moves::Turns, side: SideId) -> Turn {
        let has_begun = turns.is_on_turn(side);
        let number = turns.turn(side).saturating_add(u32::from(!has_begun));
        Turn { number, has_begun, may_move: turns.may_move(side) }
    }

    /// How many turns from now a plan filed under `turn` is. One that is overdue is for this turn.
    #[inline]
    pub fn ahead(self, turn: u32) -> u16 {
        turn.saturating_sub(self.number).try_into().unwrap_or(u16::MAX)
    }
}

/// When a valid action would be carried out, and what it depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prospect<R: PlanRules> {
    /// In how many turns it can start.
    pub starts: u16,
    /// In how many turns it would end.
    pub ends: u16,
    /// What it counts on, if it is contingent.
    pub doubt: Option<R::Doubt>,
}

/// How a plan stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub enum Status<R: PlanRules> {
    /// It is new, and has not been judged yet.
    Unjudged,
    /// It can be carried out, after the plans before it.
    Valid {
        /// The number of the side's turn in which it can start.
        starts: u32,
        /// The number of the turn in which it would end.
        ends: u32,
    },
    /// It can be carried out if a fight goes a certain way.
    Contingent {
        /// As for a valid plan.
        starts: u32,
        /// As for a valid plan.
        ends: u32,
        /// What it counts on.
        on: R::Doubt,
    },
    /// It cannot, and so has no effect on the plans after it. It stays, and may recover.
    Invalid(R::Flaw),
}

impl<R: PlanRules> Status<R> {
    /// The turns in which it starts and ends, if it is valid or contingent.
    #[inline]
    pub fn turns(&self) -> Option<(u32, u32)> {
        match *self {
            Status::Valid { starts, ends } | Status::Contingent { starts, ends, .. } => {
                Some((starts, ends))
            }
            Status::Unjudged | Status::Invalid(_) => None,
        }
    }

    #[inline]
    pub(super) fn of(verdict: Result<Prospect<R>, R::Flaw>, now: Turn) -> Status<R> {
        match verdict {
            Ok(Prospect { starts, ends, doubt }) => {
                let number = |ahead: u16| now.number.saturating_add(ahead.into());
                let (starts, ends) = (number(starts), number(ends));
                doubt.map_or(Status::Valid { starts, ends }, |on| Status::Contingent {
                    starts,
                    ends,
                    on,
                })
            }
            Err(flaw) => Status::Invalid(flaw),
        }
    }
}

/// Something that a plan leaves its actor holding, such as the hex on which a unit stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    /// The actor, who lets go when its next plan starts.
    pub by: FactId,
    /// What is held.
    pub on: FactId,
}
