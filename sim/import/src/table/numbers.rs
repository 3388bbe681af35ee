//! What a number looks like in a cell, in any locale.

/// What people put where a number is missing.
const BLANKS: [&str; 12] =
    ["", "-", "*", "na", "n/a", "#n/a", "nan", "null", "none", "lost", "timeout", "timed out"];

pub(crate) fn is_blank(cell: &str) -> bool {
    BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(cell))
}

/// Whether `cell` looks like a number, whatever its decimal mark.
pub(super) fn is_numeric(cell: &str) -> bool {
    let is_part = |c: char| c.is_ascii_digit() || ".,+-−eE\u{a0}\u{202f}".contains(c);
    cell.chars().all(is_part)
        && cell.contains(|c: char| c.is_ascii_digit())
        && !cell.starts_with(['e', 'E', ','])
        && !cell.ends_with(',')
        && (!(cell.contains(',') && cell.contains('.'))
            || is_grouped(cell, ',', '.')
            || is_grouped(cell, '.', ','))
}

/// Whether `cell` looks like a time on a clock, perhaps with a date.
pub(super) fn is_stamp(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit())
        && cell.contains(':')
        && cell.chars().all(|c| c.is_ascii_digit() || " :-/.,+TZAPMapm".contains(c))
}

/// Whether `group` parts the whole number in threes, as in `12,345.6`.
pub(super) fn is_grouped(cell: &str, group: char, point: char) -> bool {
    let (whole, fraction) = cell.split_once(point).unwrap_or((cell, ""));
    let mut groups = whole.trim_start_matches(['-', '+', '−']).split(group);
    let leads = groups
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
    leads && groups.all(|digits| digits.len() == 3) && !fraction.contains(group)
}
