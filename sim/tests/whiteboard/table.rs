//! Ana's desk beside a real board, with no network in between.

use std::collections::VecDeque;

use waylay::kernel::{PeerSet, Time};
use waylay::moves::{MoveDraft, SideId};
use waylay::tactics::planning::{self, Action, Flaw, HexRules};
use waylay::tactics::{
    Battlefield, Board, BoardSettings, Hex, Order, Outcome, Property, Router, UnitId,
};
use waylay::value::Names;
use waylay::whiteboard::{Desk, Notice, PlanId, Position, Prefix, Projection, Status, Turn, World};
use waylay_planning::tactics::Intent;
use waylay_planning::whiteboard::Halt;

pub const ANA: SideId = SideId(0);

/// Valid, and all within the first turn.
pub const VALID: Status<HexRules> = Status::Valid { starts: 1, ends: 1 };

#[derive(Clone)]
pub struct Table {
    pub field: Battlefield,
    pub board: Board,
    pub desk: Desk<HexRules>,
    pub turn: Turn,
    /// Every order that the desk has sent, with its outcome unless it was refused or void.
    pub sent: Vec<(Order, Option<Outcome>)>,
    pub notices: Vec<Notice<HexRules>>,
}

impl Table {
    /// A board on which ana and ben are allies.
    pub fn new(board: &str) -> Table {
        let peers = Names::of("peer", [&"ana".into(), &"ben".into()]).unwrap();
        let loaded =
            BoardSettings::parse(board).and_then(|board| board.load(&peers, PeerSet::all(2)));
        let (field, board) = loaded.unwrap_or_else(|problem| panic!("{problem}"));
        let (desk, turn) = (Desk::new(ANA, false), Turn::FIRST);
        Table { field, board, desk, turn, sent: Vec::new(), notices: Vec::new() }
    }

    pub fn world(&self) -> World<'_, HexRules> {
        World { setup: &self.field, state: &self.board, side: ANA, turn: self.turn }
    }

    pub fn unit(&self, name: &str) -> UnitId {
        UnitId(self.field.unit_names.get(name).expect(name) as u32)
    }

    pub fn position(&self, name: &str) -> Option<Hex> {
        self.board.unit(self.unit(name)).at()
    }

    pub fn project(&self, prefix: Prefix) -> Projection<'_, HexRules> {
        self.desk.whiteboard().project(self.world(), prefix).unwrap()
    }

    pub fn status(&self, id: PlanId) -> Status<HexRules> {
        self.desk.queue().get(id).unwrap().status
    }

    pub fn planned_units(&self) -> Vec<&str> {
        let name = |unit: UnitId| &**self.field.unit_names.name(unit.index());
        self.desk.queue().iter().map(|plan| name(plan.action.unit())).collect()
    }

    pub fn plan(&mut self, turn: u32, action: Action) -> PlanId {
        let id = self.desk.plan(Position::EndOf(turn), action).unwrap();
        self.advance();
        id
    }

    pub fn intend(&mut self, turn: u32, intent: Intent) -> PlanId {
        let before = self.project(Prefix::ThroughTurn(turn));
        let action = before.action(&mut Router::default(), &intent, self.turn.ahead(turn));
        self.plan(turn, action.unwrap())
    }

    pub fn plan_move(&mut self, unit: &str, to: Hex) -> PlanId {
        self.intend(
            self.turn.number,
            Intent::Move { unit: self.unit(unit), to, skip_sighted: false },
        )
    }

    pub fn plan_attack(
        &mut self,
        unit: &str,
        target: &str,
        from: impl Into<Option<Hex>>,
    ) -> PlanId {
        let (unit, target) = (self.unit(unit), self.unit(target));
        self.intend(
            self.turn.number,
            Intent::Attack { unit, target, from: from.into(), weapon: None },
        )
    }

    /// Commits all, and returns what stopped it.
    pub fn commit_all(&mut self) -> Halt<Flaw> {
        self.desk.commit_all();
        self.advance();
        match self.notices.last() {
            Some(&Notice::Ended { halt, .. }) => halt,
            last => panic!("commit-all has not ended: {last:?}"),
        }
    }

    /// Lets the desk work until it rests, and carries out each order as the pipeline would.
    pub fn advance(&mut self) {
        loop {
            let mut orders = VecDeque::new();
            let world =
                World { setup: &self.field, state: &self.board, side: ANA, turn: self.turn };
            self.desk.advance(world, Time::ZERO, |order, chained| {
                orders.push_back((order, chained));
                orders.len() as u32
            });
            self.notices.extend(std::iter::from_fn(|| self.desk.next_notice()));
            if orders.is_empty() {
                return;
            }
            let mut is_unbroken = true;
            for ((order, chained), ticket) in orders.into_iter().zip(1..) {
                let outcome = (is_unbroken || !chained).then(|| self.execute(&order)).flatten();
                is_unbroken = outcome.as_ref().is_some_and(|outcome| !outcome.is_interrupted());
                assert!(self.desk.settle(ticket, outcome.as_ref(), Time::ZERO));
                self.sent.push((order, outcome));
            }
        }
    }

    /// Carries out anybody's order.
    pub fn execute(&mut self, order: &Order) -> Option<Outcome> {
        self.change(|field, board, draft| board.execute(field, order, draft).ok())
    }

    /// Ends ana's turn, or else begins her next.
    pub fn pass_turn(&mut self) {
        let Turn { number, has_begun, .. } = self.turn;
        self.turn = Turn {
            number: number + u32::from(has_begun),
            has_begun: !has_begun,
            may_move: !has_begun,
        };
        self.change(|field, board, draft| {
            for side in (0..field.sides.len() as u8).map(SideId) {
                match (side == ANA) == has_begun {
                    true => board.end_turn(field, side, draft),
                    false => board.begin_turn(field, side, number, draft),
                }
            }
        });
        self.advance();
    }

    fn change<T>(
        &mut self,
        make: impl FnOnce(&Battlefield, &mut Board, &mut MoveDraft<Property>) -> T,
    ) -> T {
        let mut draft = MoveDraft::new(Time::ZERO, self.sent.len() as u64);
        let made = make(&self.field, &mut self.board, &mut draft);
        let world = World { setup: &self.field, state: &self.board, side: ANA, turn: self.turn };
        for &change in draft.moves() {
            planning::touched(world, change, |fact| self.desk.touch(fact));
        }
        made
    }
}
