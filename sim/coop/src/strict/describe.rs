//! Orders and audiences in a scenario's own words.

use std::borrow::Cow;
use std::sync::Arc;

use waylay_core::kernel::{PeerId, PeerSet};
use waylay_core::value::Names;
use waylay_netcode::bots::{self, BotId};
use waylay_planning::moves::{Edit, SideId, TurnOrder};
use waylay_planning::tactics::{self, Intent, UnitId};

use super::{Order, Setup, Verb};

impl Setup {
    pub(super) fn unit_name(&self, unit: UnitId) -> Arc<str> {
        name(&self.field.unit_names, unit.index())
    }

    pub(super) fn side_name(&self, side: SideId) -> Arc<str> {
        name(&self.field.side_names, side.index())
    }

    pub(super) fn peer_name(&self, peer: PeerId) -> Arc<str> {
        self.lobby.roster.name(peer).clone()
    }

    fn bot_name(&self, bot: BotId) -> Arc<str> {
        name(&self.bots.names, self.bots.row(bot).unwrap_or(usize::MAX))
    }

    /// The verb of an order that `by` gave, and what it is about.
    pub(super) fn describe(&self, by: PeerId, order: &Order) -> (Verb, Arc<str>) {
        use tactics::Order as Board;
        let property = |edit: &Edit| name(&self.properties.names, edit.property().0 as usize);
        match *order {
            Order::Board(Board::Move { unit, .. }) | Order::Intent(Intent::Move { unit, .. }) => {
                (Verb::Move, self.unit_name(unit))
            }
            Order::Board(Board::Attack { unit, .. })
            | Order::Intent(Intent::Attack { unit, .. }) => (Verb::Attack, self.unit_name(unit)),
            Order::Board(Board::Recruit { kind, .. })
            | Order::Intent(Intent::Recruit { kind, .. }) => {
                (Verb::Recruit, name(&self.field.kind_names, kind.index()))
            }
            Order::Board(Board::Recall { unit, .. }) => (Verb::Recall, self.unit_name(unit)),
            Order::Choose { side, .. } => (Verb::Choose, self.side_name(side)),
            Order::Turn(TurnOrder::Take { side, from, .. }) => {
                (from.map_or(Verb::TakeTurn, |_| Verb::BlockOut), self.side_name(side))
            }
            Order::Turn(TurnOrder::Release(side)) => (Verb::Unlock, self.side_name(side)),
            Order::Turn(TurnOrder::End(side)) => (Verb::EndTurn, self.side_name(side)),
            Order::Edits(ref edits) => match edits.as_slice() {
                [edit @ Edit::Set(..)] => (Verb::Set, property(edit)),
                [edit @ Edit::Add(..)] => (Verb::Add, property(edit)),
                _ => (Verb::Form, edits.first().map_or_else(|| self.peer_name(by), property)),
            },
            Order::Bots(bots::Order::Kill(bot)) => (Verb::Kill, self.bot_name(bot)),
            Order::Bots(bots::Order::HandOver { bot, .. }) => (Verb::HandOver, self.bot_name(bot)),
            Order::Bots(bots::Order::Spawn(spawner)) => {
                (Verb::Spawn, name(&self.bots.spawner_names, spawner.index()))
            }
            _ => (Verb::Pass, self.peer_name(by)),
        }
    }

    /// `"all"` for every player, and otherwise their names.
    pub(super) fn audience_text(&self, audience: PeerSet) -> Cow<'static, str> {
        if audience == self.lobby.players {
            return "all".into();
        }
        self.lobby.roster.names_of(audience).join(", ").into()
    }

    /// Every audience that a report may have, in words, unless there are too many to list. Each is
    /// a mover with some evaluators, teams and watchers.
    pub(super) fn audiences(&self) -> Option<Names> {
        const MOST: usize = 1024;
        let declared = &self.properties.declared;
        let approvals =
            declared.iter().flat_map(|property| &property.approval).chain(&self.approval);
        let groups = (approvals.map(|approval| approval.evaluators))
            .chain(declared.iter().map(|property| property.watchers))
            .chain(self.teams.iter().copied().chain([self.lobby.players]));
        let mut audiences = Vec::from_iter(self.lobby.players.into_iter().map(PeerSet::only));
        for group in groups {
            for index in 0..audiences.len() {
                let wider = audiences[index] | group;
                if !audiences.contains(&wider) {
                    audiences.push(wider);
                }
            }
            if audiences.len() > MOST {
                return None;
            }
        }
        Some(Names::gathered(
            "audience",
            audiences.into_iter().map(|peers| self.audience_text(peers)),
        ))
    }
}

/// An order from another peer may hold any number, and must still be reported.
fn name(names: &Names, index: usize) -> Arc<str> {
    if index < names.len() { names.name(index).clone() } else { "?".into() }
}
