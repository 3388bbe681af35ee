//! Named properties that a scenario declares, for a game that needs no code of its own.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use waylay_core::kernel::{PeerId, PeerSet};
use waylay_core::value::{Names, Problem, Spanned};

use super::{Key, MoveDraft, Panel, Reconcile, Store};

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
    MixedPanels,
}

/// What a scenario declares of one property.
#[derive(Clone, Debug)]
pub struct Declared {
    /// Its value at the start.
    pub initial: i64,
    /// The values that it may take.
    pub range: RangeInclusive<i64>,
    /// How its values are written.
    pub shape: Shape,
    /// Who may move it.
    pub movers: PeerSet,
    /// Who is told when it is moved.
    pub watchers: PeerSet,
    /// Who evaluates moves on it, if not the rules alone.
    pub panel: Option<Panel>,
    /// What happens when several players move it together.
    pub reconcile: Reconcile,
}

/// How a property's values are written.
#[derive(Clone, Debug)]
pub enum Shape {
    /// As whole numbers.
    Number,
    /// As `false` and `true`.
    Flag,
    /// As one of these words.
    Word(Names),
}

impl Shape {
    /// The number that a written value is held as.
    pub fn encode(&self, written: &Spanned<Literal>) -> Result<i64, Problem> {
        let expected = match (self, &written.value) {
            (Shape::Number, &Literal::Number(number)) => return Ok(number),
            (Shape::Flag, &Literal::Flag(flag)) => return Ok(flag.into()),
            (Shape::Word(words), Literal::Word(word)) => {
                return Ok(words.find(&Spanned { value: word, span: written.span })? as i64);
            }
            (Shape::Number, _) => "a whole number".to_owned(),
            (Shape::Flag, _) => "true or false".to_owned(),
            (Shape::Word(words), _) => format!("one of {:?}", Vec::from_iter(words.iter())),
        };
        Err(Problem::at(written.span, format!("this property holds {expected}")))
    }

    /// A value in its range, as it is written.
    pub fn decode(&self, value: i64) -> Literal {
        match self {
            Shape::Number => Literal::Number(value),
            Shape::Flag => Literal::Flag(value != 0),
            Shape::Word(words) => Literal::Word(words.name(value as usize).clone()),
        }
    }
}

/// The rules of the declared properties.
#[derive(Clone, Debug)]
pub struct SheetRules {
    /// Their names.
    pub names: Names,
    /// The rest of what was declared, in the same order.
    pub declared: Vec<Declared>,
}

impl SheetRules {
    /// The values at the start.
    pub fn start(&self) -> Sheet {
        let entry = |(index, declared): (usize, &Declared)| Entry {
            id: self.names.name(index).clone(),
            value: declared.initial,
        };
        Sheet(self.declared.iter().enumerate().map(entry).collect())
    }

    /// What was declared of `property`, if there is such a one.
    pub fn get(&self, property: PropertyId) -> Option<&Declared> {
        self.declared.get(property.0 as usize)
    }

    /// The evaluators of a bound set of edits.
    pub fn panel(&self, edits: &[Edit]) -> Option<&Panel> {
        edits.iter().find_map(|edit| self.get(edit.property())?.panel.as_ref())
    }

    /// Evaluates a bound set of edits from a player or, if `by` is `None`, from the game.
    pub fn evaluate<P: From<PropertyId>>(
        &self,
        sheet: &mut Sheet,
        by: Option<PeerId>,
        edits: &[Edit],
        draft: &mut MoveDraft<P>,
    ) -> Result<(), SheetRefusal> {
        let panel = self.panel(edits);
        for &edit in edits {
            let property = edit.property();
            let declared = self.get(property).ok_or(SheetRefusal::NoSuchProperty)?;
            if by.is_some_and(|by| !declared.movers.contains(by)) {
                return Err(SheetRefusal::NotAllowed(property));
            }
            if declared.panel.is_some() && declared.panel.as_ref() != panel {
                return Err(SheetRefusal::MixedPanels);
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    /// A whole number.
    Number(i64),
    /// `true` or `false`.
    Flag(bool),
    /// A word.
    Word(Arc<str>),
}

impl Serialize for Literal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Literal::Number(number) => number.serialize(serializer),
            Literal::Flag(flag) => flag.serialize(serializer),
            Literal::Word(word) => word.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Literal, D::Error> {
        deserializer.deserialize_any(Written)
    }
}

struct Written;

impl de::Visitor<'_> for Written {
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
