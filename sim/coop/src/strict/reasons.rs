//! Why an order was refused, in a scenario's own words.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Roster;
use waylay_core::value::{Names, Problem, Value};
use waylay_netcode::bots::Refusal as BotRefusal;
use waylay_planning::moves::{
    MoveId, PropertyId, Reason, ReasonOf, SheetRefusal, TurnProperty, TurnRefusal,
};
use waylay_planning::tactics::{self, Grid, Refusal as BoardRefusal, UnitId};

use super::{Property, Refusal, Setup};
use crate::patterns::{require_reason, variants};

/// The kind of a [`Reason`](waylay_planning::moves::Reason).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the `Reason` of that name")]
pub enum Why {
    Illegal,
    NoLongerPossible,
    Rejected,
    TimedOut,
    Lost,
    Contested,
    Uncombinable,
    ChainBroken,
}

/// All that a reason can mention.
pub(super) struct Reasons {
    roster: Roster,
    properties: Names,
    units: Names,
    grid: Grid,
}

impl Reasons {
    pub fn of(setup: &Setup) -> Reasons {
        Reasons {
            roster: setup.lobby.roster.clone(),
            properties: setup.properties.names.clone(),
            units: setup.field.unit_names.clone(),
            grid: setup.field.map.grid(),
        }
    }

    /// The kind of a reason, and the reason in words.
    pub fn explain(&self, reason: &ReasonOf<Setup>) -> (Why, Cow<'static, str>) {
        let about = |property| self.property_name(property);
        match *reason {
            Reason::Illegal(refusal) => (Why::Illegal, self.refusal_text(refusal).into()),
            Reason::NoLongerPossible(refusal) => {
                (Why::NoLongerPossible, self.refusal_text(refusal).into())
            }
            Reason::Rejected => (Why::Rejected, "its evaluators turned it down".into()),
            Reason::TimedOut => (Why::TimedOut, "its evaluators did not decide in time".into()),
            Reason::Lost { property, to } => {
                let winner =
                    to.by.map_or_else(|| "the game".into(), |peer| self.roster.name(peer).clone());
                (Why::Lost, format!("{} went to {winner}", about(property)).into())
            }
            Reason::Contested(property) => {
                (Why::Contested, format!("another player also claimed {}", about(property)).into())
            }
            Reason::Uncombinable(property) => (
                Why::Uncombinable,
                format!("combined, {} would be out of range", about(property)).into(),
            ),
            Reason::ChainBroken => {
                (Why::ChainBroken, "the order before it was not carried out in full".into())
            }
        }
    }

    /// Refuses a `Refused` whose `reason` is never given, or never with its `why`.
    pub fn check(&self, pattern: &Value) -> Result<(), Problem> {
        let Some(written) = pattern.field("reason") else { return Ok(()) };
        let why: Option<Why> = pattern.field("why").map(Value::read).transpose()?;
        let reasons = self.candidates(&written.read::<String>()?).into_iter();
        let reasons = reasons.map(|reason| self.explain(&reason));
        let fitting = reasons.filter(|(kind, _)| why.is_none_or(|why| why == *kind));
        require_reason(written, &Vec::from_iter(fitting.map(|(_, text)| text.into_owned())))
    }

    /// Every reason, but for those about a property that `text` does not mention.
    fn candidates(&self, text: &str) -> Vec<ReasonOf<Setup>> {
        let named = (0..self.properties.len() as u32).map(|index| PropertyId(index).into());
        let units = (0..self.units.len() as u32).map(|unit| tactics::Property::Place(UnitId(unit)));
        let board = units.chain(self.grid.hexes().map(tactics::Property::Hex)).map(Property::Board);
        let contested = named.chain(board).chain([Property::Turn(TurnProperty::Holder)]);

        let mut refusals = fixed_refusals();
        let mut reasons = vec![Reason::Rejected, Reason::TimedOut, Reason::ChainBroken];
        for property in contested.filter(|&it| text.contains(&self.property_name(it))) {
            let winners = self.roster.all().into_iter().map(Some).chain([None]);
            reasons
                .extend(winners.map(|by| Reason::Lost { property, to: MoveId { by, serial: 0 } }));
            reasons.push(Reason::Contested(property));
            if let Property::Named(id) = property {
                reasons.push(Reason::Uncombinable(property));
                refusals.extend(
                    [SheetRefusal::NotAllowed(id), SheetRefusal::OutOfRange(id)]
                        .map(Refusal::Named),
                );
            }
        }
        for refusal in refusals {
            reasons.extend([Reason::Illegal(refusal), Reason::NoLongerPossible(refusal)]);
        }
        reasons
    }

    fn refusal_text(&self, refusal: Refusal) -> String {
        match refusal {
            Refusal::Named(SheetRefusal::NotAllowed(id) | SheetRefusal::OutOfRange(id)) => {
                format!("{}: {refusal}", self.property_name(id.into()))
            }
            _ => refusal.to_string(),
        }
    }

    /// The name of a property that players can contend for.
    fn property_name(&self, property: Property) -> String {
        match property {
            Property::Named(id) => self.properties.name(id.0 as usize).to_string(),
            Property::Board(tactics::Property::Hex(hex)) => hex.to_string(),
            Property::Board(tactics::Property::Place(unit) | tactics::Property::Health(unit)) => {
                self.units.name(unit.index()).to_string()
            }
            Property::Turn(_) => "the lock".to_owned(),
            _ => format!("{property:?}"),
        }
    }
}

/// The refusals that mention no property.
fn fixed_refusals() -> Vec<Refusal> {
    let board = variants!(BoardRefusal: NoSuchUnit, NotOnBoard, Petrified, NotAtStart, BrokenPath,
        NoRoute, NoStep, OutOfReach, NoTarget, NoAttackLeft, NoSuchWeapon, NotAvailable, NoLeader,
        Occupied, NoGold, InDialogue, NoSuchChoice);
    let turns = variants!(TurnRefusal: NotYours, Absent, NotOnTurn, Locked, Booked, AlreadyHeld,
        NotHeld, BadLength, BadStart);
    let named = variants!(SheetRefusal: NoSuchProperty, MixedEvaluators;
        SheetRefusal::NotAllowed(_) | SheetRefusal::OutOfRange(_));
    let bots = variants!(BotRefusal: NotAlive, NoAuthority, Overtaken, Absent, AlreadyTheirs,
        Exhausted);
    let (board, turns) = (board.map(Refusal::Board), turns.map(Refusal::Turn));
    [&board[..], &turns, &named.map(Refusal::Named), &bots.map(Refusal::Bots)].concat()
}
