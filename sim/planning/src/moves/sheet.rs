//! Named properties that a scenario declares, for a game that needs no code of its own.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, de};
use waylay_core::kernel::{PeerId, PeerSet};
use waylay_core::value::{Names, Problem, Spanned};

use super::{Approval, Key, MoveDraft, Reconcile, Store};

/// A declared property, by its place in the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PropertyId(pub u32);

impl Key for PropertyId {
    fn key(self) -> u64 {
        self.0.into()
    }
}

/// The values of the declared properties.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Sheet(Vec<Entry>);

/// The name is kept beside the value so that a diff of two states can use it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Entry {
    id: Arc<str>,
    value: i64,
}

impl Store for Sheet {
    type Property = PropertyId;

    fn get(&self, property: PropertyId) -> i64 {
        self.0[property.0 as usize].value
    }

    fn put(&mut self, property: PropertyId, value: i64) {
        self.0[property.0 as usize].value = value;
    }

    fn properties(&self, visit: &mut dyn FnMut(PropertyId)) {
        (0..self.0.len() as u32).map(PropertyId).for_each(visit);
    }
}

/// A move on a declared property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Edit {
    /// Give it this value.
    Set(PropertyId, i64),
    /// Add this to its value.
    Add(PropertyId, i64),
}

impl Edit {
    /// The property that it changes.
    pub fn property(self) -> PropertyId {
        let (Edit::Set(property, _) | Edit::Add(property, _)) = self;
        property
    }
}

/// Why some edits are illegal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SheetRefusal {
    /// An edit names no declared property, or there is no edit.
    #[error("there is no such property")]
    NoSuchProperty,
    /// The player is not among the property's movers.
    #[error("this player may not move it")]
    NotAllowed(PropertyId),
    /// The property cannot hold the value.
    #[error("the value is out of range")]
    OutOfRange(PropertyId),
    /// The edits are bound together, but are not for the same evaluators.
    #[error("bound moves must have the same evaluators")]
    MixedEvaluators,
}

/// The rules of one declared property.
#[derive(Clone, Debug)]
pub struct PropertyRules {
    /// Its value at the start.
    pub initial: i64,
    /// The values that it may take.
    pub range: RangeInclusive<i64>,
    /// How its values are written.
    pub value_type: ValueType,
    /// Who may move it.
    pub movers: PeerSet,
    /// Who is told when it is moved.
    pub watchers: PeerSet,
    /// Who evaluates moves on it, if not the rules alone.
    pub approval: Option<Approval>,
    /// What happens when several players move it together.
    pub reconcile: Reconcile,
}

/// How a property's values are written.
#[derive(Clone, Debug)]
pub enum ValueType {
    /// As whole numbers.
    Number,
    /// As `false` and `true`.
    Flag,
    /// As one of these words.
    Word(Names),
}

impl ValueType {
    /// The number that a written value is held as.
    pub fn encode(&self, written: &Spanned<Literal>) -> Result<i64, Problem> {
        let expected = match (self, &written.value) {
            (ValueType::Number, &Literal::Number(number)) => return Ok(number),
            (ValueType::Flag, &Literal::Flag(flag)) => return Ok(flag.into()),
            (ValueType::Word(words), Literal::Word(word)) => {
                return Ok(words.find(&Spanned { value: word, span: written.span })? as i64);
            }
            (ValueType::Number, _) => "a whole number".to_owned(),
            (ValueType::Flag, _) => "true or false".to_owned(),
            (ValueType::Word(words), _) => format!("one of {:?}", Vec::from_iter(words.iter())),
        };
        Err(Problem::at(written.span, format!("this property holds {expected}")))
    }

    /// A value in its range, as it is written.
    pub fn decode(&self, value: i64) -> Literal {
        match self {
            ValueType::Number => Literal::Number(value),
            ValueType::Flag => Literal::Flag(value != 0),
            ValueType::Word(words) => Literal::Word(words.name(value as usize).clone()),
        }
    }
}

/// The rules of the declared properties: a ready-made part of a game's [`Rules`](super::Rules).
///
/// ```
/// # mod waylay { pub use waylay_core::*; pub use waylay_planning::*; }
/// use waylay::kernel::{PeerId, PeerSet};
/// use waylay::moves::{Edit, MoveDraft, MoveSettings, PlayerNames, PropertyId, Store};
/// use waylay::value::{Names, Span, Value};
///
/// let written = Value::parse(r#"[(id: "gold", value: 10, min: 0)]"#, Span::NOWHERE)?;
/// let peers = Names::of("peer", [&"ana".into()])?;
/// let names = PlayerNames { peers: &peers, players: PeerSet::all(1) };
/// let rules = MoveSettings::default().sheet(&written.read::<Vec<_>>()?, names)?;
///
/// let (mut sheet, gold) = (rules.start(), PropertyId(0));
/// let mut draft = MoveDraft::<PropertyId>::default();
/// let mut spend = |sum: i64| {
///     rules.evaluate(&mut sheet, Some(PeerId(0)), &[Edit::Add(gold, -sum)], &mut draft)
/// };
/// assert!(spend(7).is_ok() && spend(7).is_err());
/// assert_eq!(sheet.get(gold), 3);
/// # Ok::<(), waylay::value::Problem>(())
/// ```
#[derive(Clone, Debug)]
pub struct SheetRules {
    /// Their names.
    pub names: Names,
    /// The rules of each, in the same order.
    pub declared: Vec<PropertyRules>,
}

impl SheetRules {
    /// The values at the start.
    pub fn start(&self) -> Sheet {
        let entry = |(index, declared): (usize, &PropertyRules)| Entry {
            id: self.names.name(index).clone(),
            value: declared.initial,
        };
        Sheet(self.declared.iter().enumerate().map(entry).collect())
    }

    /// The rules of `property`, if it exists.
    pub fn get(&self, property: PropertyId) -> Option<&PropertyRules> {
        self.declared.get(property.0 as usize)
    }

    /// The evaluators of a bound set of edits.
    pub fn approval(&self, edits: &[Edit]) -> Option<&Approval> {
        edits.iter().find_map(|edit| self.get(edit.property())?.approval.as_ref())
    }

    /// Evaluates a bound set of edits from a player or, if `by` is `None`, from the game.
    pub fn evaluate<P: From<PropertyId>>(
        &self,
        sheet: &mut Sheet,
        by: Option<PeerId>,
        edits: &[Edit],
        draft: &mut MoveDraft<P>,
    ) -> Result<(), SheetRefusal> {
        let approval = self.approval(edits);
        for &edit in edits {
            let property = edit.property();
            let declared = self.get(property).ok_or(SheetRefusal::NoSuchProperty)?;
            if by.is_some_and(|by| !declared.movers.contains(by)) {
                return Err(SheetRefusal::NotAllowed(property));
            }
            if declared.approval.is_some() && declared.approval.as_ref() != approval {
                return Err(SheetRefusal::MixedEvaluators);
            }
            let value = match edit {
                Edit::Set(_, value) => Some(value),
                Edit::Add(_, amount) => sheet.get(property).checked_add(amount),
            };
            let value = value.filter(|value| declared.range.contains(value));
            draft.claim(sheet, property, value.ok_or(SheetRefusal::OutOfRange(property))?);
        }
        if edits.is_empty() { Err(SheetRefusal::NoSuchProperty) } else { Ok(()) }
    }
}

/// A property's value as it is written: `3`, `true` or `"open"`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Literal {
    /// A whole number.
    Number(i64),
    /// `true` or `false`.
    Flag(bool),
    /// A word.
    Word(Arc<str>),
}

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Literal, D::Error> {
        deserializer.deserialize_any(LiteralVisitor)
    }
}

struct LiteralVisitor;

impl de::Visitor<'_> for LiteralVisitor {
    type Value = Literal;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number, true, false or a word in quotes")
    }

    fn visit_i64<E>(self, number: i64) -> Result<Literal, E> {
        Ok(Literal::Number(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Literal, E> {
        number.try_into().map(Literal::Number).map_err(|_| E::custom("this number is too large"))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Literal, E> {
        Ok(Literal::Flag(flag))
    }

    fn visit_str<E>(self, word: &str) -> Result<Literal, E> {
        Ok(Literal::Word(word.into()))
    }
}
