//! The form in which commands and saved states travel, and what to say of a type that has none.
//!
//! It is `postcard`'s, which has no names or marks, so it cannot follow some of serde's attributes.

use serde::Serialize;
use serde::de::DeserializeOwned;
use waylay_core::kernel::{Failure, wire};
use waylay_core::value::Value;

use super::sorted::Sorted;

const OWN_FORM: &str = "Change that, or give the game a `save` and a `load` of its own";

/// Appends a command, or a list of them, to `bytes`.
pub(super) fn append_command(bytes: &mut Vec<u8>, command: &impl Serialize) -> Result<(), Failure> {
    wire::append(bytes, &Sorted(command)).map_err(|error| {
        Failure::new(format_args!("a command cannot be sent: {}", why_unwritten(command, error)))
    })
}

pub(super) fn save(state: &impl Serialize) -> Result<Vec<u8>, Failure> {
    postcard::to_extend(&Sorted(state), Vec::with_capacity(256)).map_err(|error| {
        let why = why_unwritten(state, error);
        Failure::new(format_args!("the state cannot be saved: {why}. {OWN_FORM}"))
    })
}

pub(super) fn load<T: DeserializeOwned>(mut saved: &[u8]) -> Result<T, Failure> {
    let why = match wire::take(&mut saved) {
        Ok(state) if saved.is_empty() => return Ok(state),
        Ok(_) => "more is written than is read, as with `skip_deserializing` alone".to_owned(),
        Err(error) => why_unread(error),
    };
    Err(Failure::new(format_args!("the saved state cannot be loaded: {why}. {OWN_FORM}")))
}

fn why_unwritten(value: &impl Serialize, error: wire::Error) -> String {
    // `postcard` drops the message of a refusal, and the tree keeps it.
    match (Value::of(&Sorted(value)), error) {
        (Err(problem), _) => problem.message().to_owned(),
        (_, wire::Error::SerializeSeqLengthUnknown) => {
            "it has serde's `flatten`, or a list of unknown length".to_owned()
        }
        (_, error) => error.to_string(),
    }
}

pub(super) fn why_unread(error: wire::Error) -> String {
    match error {
        wire::Error::WontImplement => {
            "it has an enum with serde's `tag` or `untagged`, or a JSON value".to_owned()
        }
        error => {
            format!("it is not read as it is written, as with `skip_serializing` alone ({error})")
        }
    }
}
