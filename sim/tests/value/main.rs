//! The value tree: parsing, reading, editing and printing, and tables.

mod changes;
mod dialect;
mod edits;
mod names;
mod reading;
mod tables;
mod text;

use std::path::Path;

use waylay::value::{Problem, Sources, Value};

/// Parses `text` and hands it to `then`. A problem comes back as it would be shown.
fn with<T>(
    text: &str,
    then: impl FnOnce(Value, &mut Sources) -> Result<T, Problem>,
) -> Result<T, String> {
    let mut sources = Sources::default();
    let span = sources.add("test.ron", text, Path::new(""));
    let result = Value::parse(text, span).and_then(|value| then(value, &mut sources));
    result.map_err(|problem| problem.locate(&sources).to_string())
}

fn parse(text: &str) -> Result<Value, String> {
    with(text, |value, _| Ok(value))
}
