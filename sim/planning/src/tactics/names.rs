//! The things on a battlefield, to and from the names that a scenario gives them.

use std::sync::Arc;

use waylay_core::value::{Names, Problem, Spanned};

use super::{Battlefield, Hex, Kind, KindId, UnitId};
use crate::moves::SideId;

type Name = Spanned<String>;

impl Battlefield {
    /// The name of `unit`, which is cheap to clone.
    pub fn unit_name(&self, unit: UnitId) -> &Arc<str> {
        self.unit_names.name(unit.index())
    }

    /// The name of `side`, which is cheap to clone.
    pub fn side_name(&self, side: SideId) -> &Arc<str> {
        self.side_names.name(side.index())
    }

    /// The unit that a scenario names.
    pub fn unit_called(&self, name: &Name) -> Result<UnitId, Problem> {
        Ok(UnitId(self.unit_names.find(name)? as u32))
    }

    /// The side that a scenario names.
    pub fn side_called(&self, name: &Name) -> Result<SideId, Problem> {
        Ok(SideId(self.side_names.find(name)? as u8))
    }

    /// The kind that a scenario names.
    pub fn kind_called(&self, name: &Name) -> Result<KindId, Problem> {
        Ok(KindId(self.kind_names.find(name)? as u32))
    }

    /// A hex that a scenario names, if it is on the map.
    pub fn on_map(&self, hex: &Spanned<Hex>) -> Result<Hex, Problem> {
        self.map.grid().on_map(hex)
    }

    /// The names of the triggers.
    pub fn trigger_names(&self) -> Names {
        Names::gathered("trigger", self.triggers.iter().map(|trigger| &*trigger.id))
    }

    /// What each dialogue says.
    pub fn dialogue_texts(&self) -> Names {
        Names::gathered("dialogue's text", self.triggers.iter().map(|trigger| &*trigger.text))
    }

    /// The answers of every dialogue.
    pub fn choice_names(&self) -> Names {
        Names::gathered("choice", self.triggers.iter().flat_map(|trigger| trigger.choices.iter()))
    }
}

/// The weapons of any of `kinds`.
#[doc(hidden)]
pub fn weapon_names<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> Names {
    Names::gathered(
        "weapon",
        kinds.into_iter().flat_map(|kind| &kind.weapons).map(|weapon| &*weapon.id),
    )
}
