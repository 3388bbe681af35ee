//! The parts of the strict state, as one store of properties.

use serde::{Deserialize, Serialize};
use waylay_netcode::bots::{self, Table};
use waylay_planning::moves::{Key, PropertyId, Sheet, Store, TurnProperty, Turns};
use waylay_planning::tactics::{self, Board, Router};

/// Everything that moves can change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    /// The whole board, hidden units included. A part looks at it only through a team's view.
    pub board: Board,
    /// Who may move.
    pub turns: Turns,
    /// The properties that the scenario declares.
    pub properties: Sheet,
    /// Which real-time bots live, and who decides for each.
    pub bots: Table,
    #[serde(skip)]
    pub(super) router: Router,
}

/// Writes the property type of [`State`], and its store, from the list of its parts.
macro_rules! parts {
    ($($number:literal: $variant:ident($property:ty) in $field:ident,)*) => {
        /// A property of one part of the [`State`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Property {
            $(#[doc = concat!("One of [`State::", stringify!($field), "`].")] $variant($property),)*
        }

        $(impl From<$property> for Property {
            #[inline]
            fn from(property: $property) -> Property {
                Property::$variant(property)
            }
        })*

        impl Key for Property {
            #[inline]
            fn key(self) -> u64 {
                match self {
                    $(Property::$variant(property) => $number << 56 | property.key(),)*
                }
            }
        }

        impl Store for State {
            type Property = Property;

            fn get(&self, property: Property) -> i64 {
                match property {
                    $(Property::$variant(property) => self.$field.get(property),)*
                }
            }

            fn put(&mut self, property: Property, value: i64) {
                match property {
                    $(Property::$variant(property) => self.$field.put(property, value),)*
                }
            }

            fn properties(&self, visit: &mut dyn FnMut(Property)) {
                $(self.$field.properties(&mut |property| visit(property.into()));)*
            }
        }
    };
}

parts! {
    1: Board(tactics::Property) in board,
    2: Turn(TurnProperty) in turns,
    3: Named(PropertyId) in properties,
    4: Bots(bots::Property) in bots,
}
