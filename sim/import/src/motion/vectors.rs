//! Vectors that stand in one cell, as engines print them: `(1.5, 0, 2)` from Unity and Godot, and
//! `X=1.5 Y=0 Z=2` or `P=0 Y=90 R=0` from Unreal.

use waylay_core::value::{DataFile, Problem};

use crate::table::Table;

/// How many lines are looked at for a vector.
const SAMPLE: usize = 200;

/// In order of preference.
const SEPARATORS: [char; 4] = ['\t', ';', '|', ','];

/// What the parts of a vector are called, as the endings of headers.
type Parts = &'static [&'static str];

const AXES: Parts = &["x", "y", "z", "w"];
const ROTATOR: Parts = &["pitch", "yaw", "roll"];

/// `file` with a column for each part of each vector. A header `position` becomes `position.x` and
/// so on, and every line keeps its number.
pub(super) fn spread(file: &DataFile) -> Result<DataFile, Problem> {
    let shape_of = |line: &str, separator: char| {
        let shape = Vec::from_iter(cells(line, separator).map(|cell| Some(vector(cell)?.0)));
        (shape.len() > 1 && shape.iter().any(Option::is_some)).then_some((separator, shape))
    };
    let lines = || file.text.lines().take(SAMPLE);
    let first = [""].into_iter().chain(lines()).zip(lines()).find_map(|(above, line)| {
        Some((above, SEPARATORS.into_iter().find_map(|separator| shape_of(line, separator))?))
    });
    let Some((above, (separator, shape))) = first else { return Ok(file.clone()) };

    // Unity prints a vector with points in any locale, and a lone number as the locale has it.
    let names = cells(above, separator).count();
    let is_name = |cell: &str| unquoted(cell).starts_with(char::is_alphabetic);
    let lies_beyond = shape.iter().skip(names).any(Option::is_some);
    if separator == ',' && names > 1 && lies_beyond && cells(above, separator).all(is_name) {
        return Err(Table::mixed_commas(file, names));
    }
    let has_comma = |cell: &str| cell.contains(',') && is_number(unquoted(cell));
    let are_commas = separator != ',' && lines().any(|line| cells(line, separator).any(has_comma));
    let mark = if are_commas { "," } else { "." };

    let mut text = String::with_capacity(file.text.len());
    for line in file.text.lines() {
        for (column, cell) in cells(line, separator).enumerate() {
            let mut push = |pieces: &[&str]| {
                text.extend(pieces.iter().copied());
                text.push(separator);
            };
            match (shape.get(column).copied().flatten(), vector(cell), unquoted(cell)) {
                (None, ..) => push(&[cell]),
                (Some(parts), Some((own, numbers)), _) if own == parts => {
                    numbers.iter().for_each(|number| push(&[&number.replace(['.', ','], mark)]));
                }
                (Some(parts), _, "") => parts.iter().for_each(|_| push(&[])),
                (Some(parts), _, name) => {
                    parts.iter().for_each(|part| push(&["\"", name, ".", part, "\""]));
                }
            }
        }
        text.pop();
        text.push('\n');
    }
    Ok(DataFile::new(&file.path, text))
}

/// Splits at each `separator` that is outside brackets and quotes.
fn cells(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut closer = None;
    line.split(move |c| {
        closer = match (closer, c) {
            (None, '(') => Some(')'),
            (None, '"') => Some('"'),
            _ => closer.filter(|&closer| closer != c),
        };
        c == separator && closer.is_none()
    })
}

fn unquoted(cell: &str) -> &str {
    cell.trim().trim_matches('"')
}

fn is_number(text: &str) -> bool {
    text.replace(',', ".").parse::<f64>().is_ok()
}

/// The names of the parts of the vector in `cell`, and their numbers as written.
fn vector(cell: &str) -> Option<(Parts, Vec<&str>)> {
    let cell = unquoted(cell);
    let inside = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let cell = inside.or(cell.contains('=').then_some(cell))?;
    // Where spaces part the numbers, a comma within one is a decimal comma.
    let items = cell.split(if cell.contains(' ') { ' ' } else { ',' });
    let items = items.map(|item| item.trim_end_matches(',')).filter(|item| !item.is_empty());
    let (labels, numbers): (Vec<&str>, Vec<&str>) =
        items.map(|item| item.split_once('=').unwrap_or(("", item))).unzip();
    let parts = match labels.concat().as_str() {
        "" | "XY" | "XYZ" | "XYZW" => AXES.get(..numbers.len())?,
        "PYR" | "PitchYawRoll" => ROTATOR,
        _ => return None,
    };
    (parts.len() == numbers.len() && parts.len() > 1 && numbers.iter().copied().all(is_number))
        .then_some((parts, numbers))
}
