//! `ron`'s syntax errors, each with its place and the likely fix.

use ron::error::{Error, Position, SpannedError};

use super::{Problem, Span};

/// How deeply values may nest.
pub(super) const MAX_DEPTH: usize = 48;

/// Explains an error that `ron` found in `text`, which stands at `span`.
pub(super) fn explain(text: &str, span: Span, error: SpannedError) -> Problem {
    let span_of = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        span.part(start..start + part.len())
    };
    let (before, after) = text.split_at(offset(text, error.span.end));
    let word = &after[..after.find(|c: char| !c.is_alphanumeric()).unwrap_or(after.len())];
    let number = &before[before.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len()..];
    let next = &after[..after.ceil_char_boundary(word.len().max(1))];
    let problem = Problem::at(span_of(next), lowercase_first(&error.code.to_string()));
    match error.code {
        _ if next.starts_with(['“', '”', '„', '‘', '’']) => {
            problem.hint("use straight quotes: \"")
        }
        _ if next == "%" => problem.hint("write a share from 0 to 1: 5% is 0.05"),
        _ if next == "=" => problem.hint("a field is written `name: value`"),
        _ if next == "#" => problem.hint("a comment starts with //"),
        _ if !number.is_empty() && !word.is_empty() => {
            Problem::at(span_of(number), "a number with a unit needs quotes")
                .hint(format!("write \"{number}{word}\""))
        }
        Error::ExceededRecursionLimit => {
            Problem::at(span_of(next), format!("values nest more than {MAX_DEPTH} deep"))
        }
        _ if after.trim().is_empty() && before.trim().is_empty() => {
            Problem::at(span, "there is nothing here")
        }
        _ if after.trim().is_empty() => {
            let end = before.trim_end();
            Problem::at(
                span_of(&end[end.floor_char_boundary(end.len() - 1)..]),
                "the text ends too soon",
            )
            .hint("a bracket or a quote is still open")
        }
        Error::ExpectedComma => {
            problem.hint("is a comma or a closing bracket missing before this?")
        }
        Error::ExpectedMapColon => {
            problem.hint("is a colon missing before this, or a quote further up?")
        }
        Error::ExpectedChar => problem.hint("text goes between double quotes"),
        Error::InvalidEscape(_) => problem.hint("write / in a path, or \\\\ for a backslash"),
        Error::TrailingCharacters => {
            problem.hint("is there a closing bracket too many before this?")
        }
        _ => problem,
    }
}

fn lowercase_first(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_lowercase() + rest
}

/// The byte offset of a line and column.
fn offset(text: &str, at: Position) -> usize {
    let line_start: usize =
        text.split_inclusive('\n').take(at.line.saturating_sub(1)).map(str::len).sum();
    let column = text[line_start..].char_indices().nth(at.col.saturating_sub(1));
    column.map_or(text.len(), |(bytes, _)| line_start + bytes)
}
