//! What the strict state tells the log, by the names that the scenario gave.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay_core::checks::{Direction, Vocabulary};
use waylay_core::kernel::Time;
use waylay_netcode::bots::TableEvent;
use waylay_planning::moves::{AnswerError, Cause, Literal, Otherwise};
use waylay_planning::tactics::{Hex, weapon_names};

use super::Setup;
use super::reasons::{Reasons, Why};
use crate::patterns::{check_change, hexes_in, reasons_in, variants};

type Name = Arc<str>;
type Text = Cow<'static, str>;

/// Something that happened in the strict state.
///
/// A proposal is named by its mover, `by`, and its number among that player's proposals, `id`.
/// Its `order` is the verb, and `of` is the unit, property or side that it is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields say what they are")]
pub enum Event {
    /// A proposal is waiting in the queue, or for the rest of its batch to be evaluated.
    Queued { by: Name, id: u32, order: Verb, of: Name },
    /// A proposal has been put to its evaluators.
    Asked { by: Name, id: u32, order: Verb, of: Name, evaluators: Vec<Name>, until: Time },
    /// An evaluator has answered.
    Answered { evaluator: Name, by: Name, id: u32, verdict: Ruling },
    /// An answer was not counted.
    AnswerIgnored { evaluator: Name, reason: String },
    /// The evaluators have decided.
    Decided { by: Name, id: u32, verdict: Ruling },
    /// The evaluators ran out of time.
    TimedOut { by: Name, id: u32, silent: Vec<Name>, outcome: Otherwise },
    /// The report that a proposal was made. `told` is `"all"`, or names with commas between.
    Made { by: Name, id: u32, order: Verb, of: Name, told: Text },
    /// The report that a proposal was refused, and changed nothing.
    Refused { by: Name, id: u32, order: Verb, of: Name, why: Why, reason: Text, told: Text },

    /// A declared property has a new value.
    Changed { property: Name, from: Literal, to: Literal },

    /// A side's turn has begun.
    TurnBegan { side: Name, turn: u32 },
    /// A side's turn has ended.
    TurnEnded { side: Name, cause: Cause },
    /// A side has blocked out a time to come.
    Booked { side: Name, from: Time, until: Time },
    /// A side holds the lock.
    Locked { side: Name, until: Time },
    /// A side has lost the lock, or its booking.
    Unlocked { side: Name, cause: Cause },

    /// A unit has walked.
    Moved { unit: Name, from: Hex, to: Hex },
    /// A concealed enemy stopped it. There is one of these for each.
    Ambushed { unit: Name, by: Name, at: Hex },
    /// It stopped because an enemy came out of the fog.
    Sighted { unit: Name, enemy: Name, at: Hex },
    /// An enemy stood in its way, or on the hex where it was to be brought in.
    Blocked { unit: Name, by: Name, at: Hex },
    /// It fired a trigger.
    Triggered { unit: Name, trigger: Name, at: Hex },
    /// A trigger has opened a dialogue.
    DialogueOpened { side: Name, trigger: Name, text: Name, choices: Vec<Name> },
    /// A dialogue has been answered.
    Chose { side: Name, trigger: Name, choice: Name },
    /// A unit has taken a village.
    Captured { unit: Name, village: Hex },
    /// A fight has left the two with these hit points.
    Fought { unit: Name, target: Name, weapon: Name, hp: u16, target_hp: u16 },
    /// A unit has died.
    Died { unit: Name, by: Name },
    /// A unit has been bought, which leaves its side this much gold.
    Recruited { unit: Name, kind: Name, at: Hex, gold: i64 },
    /// A unit has come from the recall list, which leaves its side this much gold.
    Recalled { unit: Name, at: Hex, gold: i64 },
}

/// The kind of an order, by the action that gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the action of that name")]
pub enum Verb {
    Move,
    Attack,
    Recruit,
    Recall,
    Choose,
    Set,
    Add,
    Form,
    TakeTurn,
    BlockOut,
    Unlock,
    EndTurn,
    Pass,
    Kill,
    HandOver,
    Spawn,
}

/// The kind of a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the `Verdict` of that name")]
pub enum Ruling {
    Approve,
    Reject,
    Amend,
}

/// An interruption is the game's doing, and is neither better nor worse.
const COUNTERS: &[(&str, Option<Direction>)] = &[
    ("moves.submitted", None),
    ("moves.committed", Some(Direction::Higher)),
    ("moves.interrupted", None),
    ("moves.refused", Some(Direction::Lower)),
    ("moves.conflicts", Some(Direction::Lower)),
    ("moves.timeouts", Some(Direction::Lower)),
    ("moves.pending", Some(Direction::Lower)),
];

#[rustfmt::skip]
pub(super) fn declare(setup: &Setup, vocabulary: &mut Vocabulary) {
    vocabulary.events::<TableEvent>();
    COUNTERS.iter().for_each(|&(name, better)| vocabulary.metrics.directed(better).counter(name));
    vocabulary.metrics.lower_is_better().distribution("moves.wait_ms");
    vocabulary.headlines(&["moves.committed", "moves.interrupted", "moves.refused"]);

    let field = &setup.field;
    vocabulary.names_in(&[
        "Queued.by", "Asked.by", "Asked.evaluators", "Answered.evaluator", "Answered.by",
        "AnswerIgnored.evaluator", "Decided.by", "TimedOut.by", "TimedOut.silent", "Made.by",
        "Refused.by",
    ], setup.lobby.roster.names());
    vocabulary.names_in(&[
        "TurnBegan.side", "TurnEnded.side", "Booked.side", "Locked.side", "Unlocked.side",
        "DialogueOpened.side", "Chose.side",
    ], &field.side_names);
    vocabulary.names_in(&[
        "Moved.unit", "Ambushed.unit", "Ambushed.by", "Sighted.unit", "Sighted.enemy",
        "Blocked.unit", "Blocked.by", "Triggered.unit", "Captured.unit", "Fought.unit",
        "Fought.target", "Died.unit", "Died.by", "Recruited.unit", "Recalled.unit",
    ], &field.unit_names);
    vocabulary.names_in(&["Recruited.kind"], &field.kind_names);
    vocabulary.names_in(&["Changed.property"], &setup.properties.names);
    vocabulary.names_in(
        &["Triggered.trigger", "DialogueOpened.trigger", "Chose.trigger"],
        &field.trigger_names(),
    );
    vocabulary.names_in(&["Chose.choice", "DialogueOpened.choices"], &field.choice_names());
    vocabulary.names_in(&["DialogueOpened.text"], &field.dialogue_texts());
    if let Some(audiences) = setup.audiences() {
        vocabulary.names_in(&["Made.told", "Refused.told"], &audiences);
    }
    vocabulary.names_in(&["Fought.weapon"], &weapon_names(&field.kinds));
    let subjects = [
        &field.unit_names, &field.side_names, &field.kind_names, &setup.properties.names,
        setup.lobby.roster.names(), &setup.bots.names, &setup.bots.spawner_names,
    ];
    for names in subjects {
        vocabulary.names_in(&["Queued.of", "Asked.of", "Made.of", "Refused.of"], names);
    }

    hexes_in(vocabulary, &[
        "Moved.from", "Moved.to", "Ambushed.at", "Sighted.at", "Blocked.at", "Triggered.at",
        "Captured.village", "Recruited.at", "Recalled.at",
    ], field.map.grid());
    let ignored = variants!(AnswerError: NotOpen, NotAsked, AlreadyAnswered, WrongEvaluators);
    reasons_in(vocabulary, "AnswerIgnored", ignored);
    let (properties, reasons) = (setup.properties.clone(), Reasons::of(setup));
    vocabulary.check_patterns(move |pattern| match pattern.name() {
        "Changed" => check_change(pattern, &properties),
        "Refused" => reasons.check(pattern),
        _ => Ok(()),
    });
}
