//! Keeps users' text as text when a CSV is opened in a spreadsheet.

/// What goes before `text` in a cell, so that it is not taken for a formula. Text that starts with
/// an apostrophe gets one too, so that a reader can always take one off.
pub fn guard(text: &str) -> &'static str {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '\''])
        && !text.parse().is_ok_and(f64::is_finite);
    if is_formula { "'" } else { "" }
}
