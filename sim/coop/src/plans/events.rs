//! What the whiteboard tells the log, by the names that the scenario gave.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay_core::checks::Vocabulary;
use waylay_planning::moves::SideId;
use waylay_planning::tactics::planning::{Action, Doubt, Flaw, HexRules};
use waylay_planning::tactics::{Dialogue, Hex, Order, UnitId, weapon_names};
use waylay_planning::whiteboard::{EditError, Fate, Halt, Plan, ShareError, Status, Whiteboards};

use super::Setup;
use crate::patterns::{hexes_in, reasons_in, variants};

type Name = Arc<str>;

/// Something that one player is shown at the whiteboard.
///
/// A plan is named by its `action` and its `unit`. It leaves the unit on `to`, and would be done in
/// the side's `turn` of that number; an invalid plan gives the turn under which it is filed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields say what they are")]
pub enum Event {
    /// A plan has been made.
    Planned { action: Verb, unit: Name, to: Option<Hex>, turn: u32, status: Validity },
    /// A plan's status or turn has changed.
    Rejudged { action: Verb, unit: Name, to: Option<Hex>, turn: u32, status: Validity },
    /// An action of the script could not be done.
    PlanningRefused { side: Name, reason: String },

    /// A commit has had its result.
    Committed { action: Verb, unit: Name, fate: Fate },
    /// A single plan was not sent.
    Withheld { side: Name, why: Halt<Flaw> },
    /// A commit-all is over, after carrying out this many plans.
    CommitEnded { side: Name, committed: u32, why: Halt<Flaw> },

    /// The player has looked at the whiteboard, and sees this many plans.
    Looked { plans: u32 },
    /// One of them.
    Shown { side: Name, action: Verb, unit: Name, to: Option<Hex>, turn: u32, status: Validity },
    /// Where the known units would stand, and the hexes in enemies' zones of control.
    Projected { units: BTreeMap<Name, Hex>, zones: Vec<Hex> },
    /// The hexes on which an enemy could then end its move.
    Threatens { unit: Name, hexes: u32, reach: Vec<Hex> },
    /// One planned attack: the chances that it alone kills, that the attacker dies, and that the
    /// attacks before it leave it to be made.
    AttackOdds { unit: Name, target: Name, weapon: Name, kill: f64, death: f64, made: f64 },
    /// All the attacks planned on a unit: the chance to kill, and that of each count of hit points.
    CombinedOdds { target: Name, attacks: u32, kill: f64, hp: BTreeMap<u16, f64> },
    /// A plan and an ally's would stop on the same hex.
    Clash { unit: Name, ally: Name, with: Name, at: Hex },

    /// A suggestion has arrived, or is listed.
    Suggested { from: Name, side: Name, suggestion: u32, units: Vec<Name> },
    /// How one of a suggestion's plans would stand.
    Previewed { action: Verb, unit: Name, to: Option<Hex>, turn: u32, status: Validity },
    /// An ally has answered a suggestion from this player.
    SuggestionAnswered { side: Name, accepted: bool },

    /// An ally has been asked something.
    DialogueMirrored { side: Name, trigger: Name, text: Name, choices: Vec<Name> },
    /// That ally has answered.
    ChoiceMirrored { side: Name, trigger: Name, choice: Name },
}

/// The kind of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the plan of that name")]
pub enum Verb {
    Move,
    Attack,
    Recruit,
    Recall,
    SupposeDead,
}

/// A plan's [`Status`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the `Status` of that name")]
pub enum Validity {
    Unjudged,
    Valid,
    Contingent(Reliance),
    Invalid(Flaw),
}

/// A [`Doubt`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the `Doubt` of that name")]
pub enum Reliance {
    Falls(Name),
    Survives(Name),
}

impl From<&Action> for Verb {
    fn from(action: &Action) -> Verb {
        match action {
            Action::Order(Order::Move { .. }) => Verb::Move,
            Action::Order(Order::Attack { .. }) => Verb::Attack,
            Action::Order(Order::Recruit { .. }) => Verb::Recruit,
            Action::Order(Order::Recall { .. }) => Verb::Recall,
            Action::SupposeDead(_) => Verb::SupposeDead,
        }
    }
}

/// Why an action of the script could not be done. It is told, and the run goes on.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("this peer has no state yet")]
    NoState,
    #[error("the side has no recruit left")]
    NoRecruit,
    #[error("that plan is not an attack")]
    NotAnAttack,
    #[error("the unit has no such weapon")]
    NoSuchWeapon,
    #[error("there is no such unit in sight")]
    NotInSight,
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error(transparent)]
    Share(#[from] ShareError),
}

/// The fields by which the events name a plan.
#[derive(PartialEq)]
pub(super) struct PlanFields {
    pub action: Verb,
    pub unit: Name,
    pub to: Option<Hex>,
    pub turn: u32,
    pub status: Validity,
}

impl Setup {
    pub(super) fn side_name(&self, side: SideId) -> Name {
        self.field().side_name(side).clone()
    }

    pub(super) fn unit_name(&self, unit: UnitId) -> Name {
        self.field().unit_name(unit).clone()
    }

    pub(super) fn fields(&self, plan: &Plan<HexRules>, status: Status<HexRules>) -> PlanFields {
        PlanFields {
            action: Verb::from(&plan.action),
            unit: self.unit_name(plan.action.unit()),
            to: plan.action.destination(),
            turn: status.turns().map_or(plan.turn, |(_, ends)| ends),
            status: match status {
                Status::Unjudged => Validity::Unjudged,
                Status::Valid { .. } => Validity::Valid,
                Status::Contingent { on, .. } => Validity::Contingent(match on {
                    Doubt::Falls(unit) => Reliance::Falls(self.unit_name(unit)),
                    Doubt::Survives(unit) => Reliance::Survives(self.unit_name(unit)),
                }),
                Status::Invalid(flaw) => Validity::Invalid(flaw),
            },
        }
    }

    /// The suggestions that wait for `side`.
    pub(super) fn suggestions(
        &self,
        whiteboards: &Whiteboards<HexRules>,
        side: SideId,
    ) -> impl Iterator<Item = Event> {
        let waiting = whiteboards.desk(side).map_or(&[][..], |desk| desk.suggestions());
        waiting.iter().zip(1..).map(move |(waiting, suggestion)| Event::Suggested {
            from: self.strict.lobby.roster.name(waiting.from).clone(),
            side: self.side_name(side),
            suggestion,
            units: waiting.actions.iter().map(|action| self.unit_name(action.unit())).collect(),
        })
    }

    pub(super) fn mirrored(&self, Dialogue { side, trigger, choice }: Dialogue) -> Event {
        let (side, asking) = (self.side_name(side), self.field().trigger(trigger));
        let trigger = asking.id.clone();
        match choice.map(|choice| asking.choices.name(choice.into()).clone()) {
            Some(choice) => Event::ChoiceMirrored { side, trigger, choice },
            None => {
                let choices = asking.choices.iter().map(Into::into).collect();
                Event::DialogueMirrored { side, trigger, text: asking.text.clone(), choices }
            }
        }
    }
}

#[rustfmt::skip]
pub(super) fn declare(setup: &Setup, vocabulary: &mut Vocabulary) {
    let field = setup.field();
    vocabulary.events::<Event>();
    vocabulary.names_in(&[
        "Planned.unit", "Rejudged.unit", "Committed.unit", "Shown.unit", "Threatens.unit",
        "AttackOdds.unit", "AttackOdds.target", "CombinedOdds.target", "Clash.unit", "Clash.with",
        "Suggested.units", "Previewed.unit", "Projected.units", "Falls.0", "Survives.0",
    ], &field.unit_names);
    vocabulary.names_in(&[
        "PlanningRefused.side", "Withheld.side", "CommitEnded.side", "Shown.side", "Clash.ally",
        "Suggested.side", "SuggestionAnswered.side", "DialogueMirrored.side", "ChoiceMirrored.side",
    ], &field.side_names);
    vocabulary.names_in(&["Suggested.from"], setup.strict.lobby.roster.names());
    vocabulary.names_in(&["DialogueMirrored.text"], &field.dialogue_texts());
    vocabulary.names_in(&["AttackOdds.weapon"], &weapon_names(&field.kinds));
    vocabulary.names_in(&["DialogueMirrored.trigger", "ChoiceMirrored.trigger"], &field.trigger_names());
    vocabulary.names_in(&["DialogueMirrored.choices", "ChoiceMirrored.choice"], &field.choice_names());

    hexes_in(vocabulary, &[
        "Planned.to", "Rejudged.to", "Shown.to", "Previewed.to", "Projected.units",
        "Projected.zones", "Threatens.reach", "Clash.at",
    ], field.map.grid());
    let own = variants!(Refusal: NoState, NoRecruit, NotAnAttack, NoSuchWeapon, NotInSight;
        Refusal::Edit(_) | Refusal::Share(_));
    let edits = variants!(EditError: NoSuchPlan, IdInUse, Full);
    let shares = variants!(ShareError: NotAllied, NoSuchSuggestion;
        ShareError::Edit(_) | ShareError::Unreadable(_));
    let shares = shares.into_iter().chain(edits.map(ShareError::Edit)).map(Refusal::Share);
    reasons_in(vocabulary, "PlanningRefused", shares.chain(edits.map(Refusal::Edit)).chain(own));
}
