//! From the tree to typed settings, through serde.
//!
//! Unknown fields are always refused, `Some` is implicit, `None` leaves a field out, floats must be
//! finite, and a variant that wraps a struct may be written with that struct's fields:
//! `Hermite(delay: "1s")`.

use std::cell::Cell;

use serde::de::DeserializeOwned;

use super::blank::Blank;
use super::deserializer::{Read, Reader};
use super::nones::{self, Nones};
use super::{Problem, Value};

impl Value {
    /// Reads this as a `T`.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        self.read_beside(&[])
    }

    /// Reads this as a `T`, when the fields called `taken` would have been right as well.
    pub(super) fn read_beside<T: DeserializeOwned>(
        &self,
        taken: &[&'static str],
    ) -> Result<T, Problem> {
        erased(|read| self.read_leniently(taken, read))
    }

    /// Reads this as a `T`, with a blank for each thing that is left out. A problem that is an
    /// [omission](Problem::is_omission) means only that some type takes no blank.
    pub(crate) fn read_with_blanks<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        erased(|read| self.read_filling_blanks(read))
    }

    fn read_leniently(&self, taken: &[&'static str], read: Read<'_>) -> Result<(), Problem> {
        nones::leaving_out(|nones| {
            either_way(|keeps_names| {
                Reader { value: self, taken, blank: None, keeps_names, nones }.read_all(read)
            })
        })
    }

    fn read_filling_blanks(&self, read: Read<'_>) -> Result<(), Problem> {
        either_way(|keeps_names| {
            let (mut needed, nones) = (Vec::new(), &Nones::default());
            loop {
                let blank = Some(Blank::new(&needed));
                let result =
                    Reader { value: self, taken: &[], blank, keeps_names, nones }.read_all(read);
                match result.as_ref().err().and_then(Problem::missing_field_name) {
                    Some(field) if !needed.contains(&field) => needed.push(field),
                    _ => return result,
                }
            }
        })
    }
}

/// The last `T` that `attempts` keeps. They do not know the type, and so are compiled only once.
fn erased<T: DeserializeOwned>(
    attempts: impl FnOnce(Read<'_>) -> Result<(), Problem>,
) -> Result<T, Problem> {
    let kept = Cell::new(None);
    attempts(&|reader, keeps| {
        let result = reader.read()?;
        if keeps {
            kept.set(Some(result));
        }
        Ok(())
    })?;
    Ok(kept.into_inner().expect("an attempt that succeeds keeps its result"))
}

/// Under `flatten`, `tag` and `untagged`, serde takes a value before it knows the type. `Walk(1, 2)`
/// may then be a struct, whose name must go, or a variant, whose name must stay. Both are tried.
fn either_way<T>(read: impl Fn(bool) -> Result<T, Problem>) -> Result<T, Problem> {
    read(false).or_else(|problem| read(true).map_err(|_| problem))
}
