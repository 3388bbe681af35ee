//! `None` for a field that is not an `Option` means that the field is left out.
//!
//! Serde gives a field its default only if the field is never mentioned, and shows the field's type
//! only once it has been. So a `None` that its type refuses is noted, and the tree is read again.

use std::cell::RefCell;

use super::{Field, Kind, Name, Problem};

/// A field's name, and the fields of its struct, which tell it from others of that name.
type Key = (Name, &'static [&'static str]);

/// The fields that are written `None`, in one reading.
#[derive(Default)]
pub(super) struct Nones {
    left_out: Vec<Key>,
    /// Those whose type refused it.
    refused: RefCell<Vec<Key>>,
    /// Those that went into serde's buffer, under `flatten`, `tag` or `untagged`. Any of them may be
    /// to blame for an error.
    buffered: RefCell<Vec<Key>>,
}

impl Nones {
    pub fn leaves_out(&self, field: &Field, known: &[&str]) -> bool {
        let is_it = |(name, of): &Key| *name == *field.name && *of == known;
        field.value.kind == Kind::None && self.left_out.iter().any(is_it)
    }

    /// Notes how a field has been read.
    pub fn note(
        &self,
        field: &Field,
        known: &'static [&'static str],
        is_refused: bool,
        is_buffered: bool,
    ) {
        if field.value.kind == Kind::None && (is_refused || is_buffered) {
            let keys = if is_refused { &self.refused } else { &self.buffered };
            keys.borrow_mut().push((field.name.value.clone(), known));
        }
    }
}

/// What `read` makes of a tree, once the `None`s that it trips over are left out.
pub(super) fn leaving_out<T>(read: impl Fn(&Nones) -> Result<T, Problem>) -> Result<T, Problem> {
    let mut nones = Nones::default();
    let mut result = read(&nones);
    // A field that nothing reads is misspelt, whatever its value.
    while let Some(problem) =
        result.as_ref().err().filter(|problem| problem.ignored_span().is_none())
    {
        let suspects = [nones.refused.take(), nones.buffered.take()].concat();
        let Some(suspect) = suspects.into_iter().find(|key| !nones.left_out.contains(key)) else {
            break;
        };
        let name = suspect.0.clone();
        nones.left_out.push(suspect);
        result = match read(&nones) {
            // It has no default, so the complaint about its `None` stands.
            Err(next) if next.missing_field_name() == Some(&name) => return Err(problem.clone()),
            next => next,
        };
    }
    result
}
