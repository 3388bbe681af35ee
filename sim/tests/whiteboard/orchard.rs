//! A second, tiny rule set: fruit is carried from one basket to another, and a basket holds 10.

use waylay::kernel::Time;
use waylay::moves::SideId;
use waylay::whiteboard::{
    Desk, Edit, FactId, PlanRules, Position, Prefix, Prospect, Slate, Status, Turn, World,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orchard;

/// From which basket, to which, and how many.
pub type Carry = (u32, u32, u8);

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Flaw {
    TooFew,
    TooMany,
}

impl PlanRules for Orchard {
    type Setup = ();
    type State = [u8; 3];
    type Action = Carry;
    type Fact = u8;
    type Flaw = Flaw;
    type Doubt = ();
    type Order = Carry;
    type Outcome = ();

    fn fact(world: World<'_, Orchard>, FactId(basket): FactId) -> u8 {
        world.state[basket as usize]
    }

    fn judge(
        _: &(),
        _: SideId,
        &(from, to, count): &Carry,
        ahead: u16,
        slate: &mut impl Slate<Orchard>,
    ) -> Result<Prospect<Orchard>, Flaw> {
        let left = slate.read(FactId(from)).checked_sub(count).ok_or(Flaw::TooFew)?;
        slate.write(FactId(from), left);
        let filled = Some(slate.read(FactId(to)) + count).filter(|&fruit| fruit <= 10);
        slate.write(FactId(to), filled.ok_or(Flaw::TooMany)?);
        Ok(Prospect { starts: ahead, ends: ahead, doubt: None })
    }

    fn order(_: &(), carry: &Carry, _: &mut impl Slate<Orchard>) -> Result<Option<Carry>, Flaw> {
        Ok(Some(*carry))
    }
}

pub fn world(baskets: &[u8; 3]) -> World<'_, Orchard> {
    World { setup: &(), state: baskets, side: SideId(0), turn: Turn::FIRST }
}

#[test]
fn a_second_rule_set_is_judged_projected_and_committed() {
    let (mut baskets, mut desk) = ([8, 0, 9], Desk::<Orchard>::new(SideId(0), false));
    let [onward, overflow, first] = [(1, 0, 2), (0, 2, 4), (0, 1, 5)]
        .map(|carry| desk.plan(Position::EndOf(1), carry).unwrap());
    let statuses =
        |desk: &Desk<Orchard>| Vec::from_iter(desk.queue().iter().map(|plan| plan.status));
    let valid = Status::Valid { starts: 1, ends: 1 };
    desk.judge(world(&baskets));
    // The plan that overflows had taken its fruit already, and must give it back.
    assert_eq!(
        statuses(&desk),
        [Status::Invalid(Flaw::TooFew), Status::Invalid(Flaw::TooMany), valid]
    );

    desk.edit(Edit::Reorder(first, Position::Before(onward))).unwrap();
    desk.edit(Edit::Replace(overflow, (0, 2, 1))).unwrap();
    desk.judge(world(&baskets));
    assert_eq!(statuses(&desk), [valid; 3]);
    let after = desk.whiteboard().project(world(&baskets), Prefix::Through(onward)).unwrap();
    assert_eq!([0, 1, 2].map(|basket| after.fact(FactId(basket))), [5, 3, 9]);

    desk.commit_all();
    while desk.is_committing() {
        let mut order = None;
        desk.advance(world(&baskets), Time::ZERO, |carry, _| {
            order = Some(carry);
            1
        });
        if let Some((from, to, count)) = order {
            baskets[from as usize] -= count;
            baskets[to as usize] += count;
            [from, to].into_iter().for_each(|basket| desk.touch(FactId(basket)));
            desk.settle(1, Some(&()), Time::ZERO);
        }
    }
    assert_eq!(baskets, [4, 3, 10]);
    assert!(desk.queue().is_empty());
}
