//! Reading settings that have a default and a range.

use std::ops::{Deref, DerefMut, RangeInclusive};

use serde::de::DeserializeOwned;
use waylay_core::kernel::Time;
use waylay_core::value::{Fields, Problem, Spanned, Value};

use crate::motion::Vec3;

/// The greatest distance, speed or coordinate. It stays whole when counted in the finest steps.
pub(super) const FAR: f64 = 1e7;

/// The most health, and the most damage from one hit.
pub(in crate::bots) const MAX_DAMAGE: u32 = 1_000_000_000;

/// The fields of a record, each of which overrides a default.
pub(in crate::bots) struct Reader<'a>(Fields<'a>);

impl<'a> Reader<'a> {
    /// Reads `record`, if there is one, and refuses any field that `read` leaves.
    pub fn with<T>(
        record: Option<&Value>,
        read: impl FnOnce(&mut Reader<'_>) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let blank = Value::default();
        let mut reader = Reader(Fields::of(record.unwrap_or(&blank))?);
        match read(&mut reader) {
            Ok(read) => reader.0.finish().map(|()| read),
            Err(problem) => Err(problem),
        }
    }

    /// Reads the record called `name`, which may be left out.
    pub fn section(
        &mut self,
        name: &'static str,
        read: impl FnOnce(&mut Reader<'_>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        Reader::with(self.value(name), read)
    }

    /// Reads each record of the list called `name`, which has at most `limit`.
    pub fn each<T>(
        &mut self,
        name: &'static str,
        limit: usize,
        mut read: impl FnMut(&mut Reader<'_>) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        let items = self.list(name)?;
        if let Some(extra) = items.get(limit) {
            return Err(Problem::at(extra.span, format!("`{name}` holds at most {limit}")));
        }
        items.iter().map(|item| Reader::with(Some(item), &mut read)).collect()
    }

    pub fn set<T: DeserializeOwned + PartialOrd + std::fmt::Display>(
        &mut self,
        name: &'static str,
        setting: &mut T,
        range: RangeInclusive<T>,
    ) -> Result<(), Problem> {
        match self.optional::<Spanned<T>>(name)? {
            Some(written) if !range.contains(&written) => {
                let message = format!("`{name}` is from {} to {}", range.start(), range.end());
                return Err(Problem::at(written.span, message));
            }
            Some(written) => *setting = written.value,
            None => {}
        }
        Ok(())
    }

    /// Reads a distance, a speed or a weight.
    pub fn amount(&mut self, name: &'static str, setting: &mut f64) -> Result<(), Problem> {
        self.set(name, setting, 0.0..=FAR)
    }

    /// Reads a time of at most a minute.
    pub fn time(&mut self, name: &'static str, setting: &mut Time) -> Result<(), Problem> {
        self.set(name, setting, Time::ZERO..=Time::from_secs(60))
    }

    pub fn damage(&mut self, setting: &mut u32) -> Result<(), Problem> {
        self.set("damage", setting, 0..=MAX_DAMAGE)
    }

    pub fn point(&mut self, name: &'static str) -> Result<Spanned<Vec3>, Problem> {
        let written = self.required(name)?;
        Ok(Spanned { value: point(&written)?, span: written.span })
    }
}

/// A point on the ground.
pub(in crate::bots) fn point(written: &Spanned<(f64, f64)>) -> Result<Vec3, Problem> {
    let (x, y) = written.value;
    if x.abs().max(y.abs()) > FAR {
        return Err(Problem::at(written.span, format!("a coordinate is from -{FAR} to {FAR}")));
    }
    Ok(Vec3::flat(x, y))
}

impl<'a> Deref for Reader<'a> {
    type Target = Fields<'a>;

    fn deref(&self) -> &Fields<'a> {
        &self.0
    }
}

impl<'a> DerefMut for Reader<'a> {
    fn deref_mut(&mut self) -> &mut Fields<'a> {
        &mut self.0
    }
}
