//! What a recording's header, or else the order of its columns, says of which column is which.

use super::roles::{Column, ROLES, Role, Unit};
use crate::stamps::Stamps;
use crate::table::{Table, is_among};

/// What one column's header suggests. The lower its rank, the surer that is.
pub(super) struct Guess {
    pub role: Role,
    pub column: Column,
    /// The words that are left once the role's are taken away, such as `p1` in `p1_pos_x`.
    pub owner: String,
    pub rank: usize,
}

/// Words for a position, for a rotation, and for other things that have an x and a y.
const POSITION: &str = "pos position p loc location coord translation origin world transform m cm";
const ROTATION: &str = "q quat quaternion r rot rotation orientation euler angles";
const OTHER: &str = "v vel velocity speed a acc accel acceleration scale d \
    delta dt angular input forward normal mouse cursor stick";

/// The lower-case words of a header: `PosX (m)` has `pos`, `x` and `m`, and so has `posx_m`.
fn words(header: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in [' '].into_iter().chain(header.chars()).zip(header.chars()) {
        if letter.is_uppercase() && (before.is_lowercase() || before.is_numeric()) {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    let is_known =
        |stem: &str| [POSITION, ROTATION, OTHER].iter().any(|known| is_among(stem, known));
    let parts = spaced.split(|letter: char| !letter.is_alphanumeric()).flat_map(|word| {
        let axes = ['x', 'y', 'z', 'w'];
        let is_numbered = |stem: &str| stem.parse::<u32>().is_ok();
        let ends = word.strip_suffix(axes).filter(|stem| is_known(stem)).map(str::len);
        let starts =
            word.strip_prefix(axes).filter(|stem| is_known(stem) || is_numbered(stem)).map(|_| 1);
        let is_timed = |stem: &&str| word.strip_prefix(stem).and_then(Unit::of).is_some();
        let timed = ["timestamp", "time"].into_iter().find(is_timed).map(str::len);
        <[&str; 2]>::from(word.split_at(ends.or(starts).or(timed).unwrap_or(0)))
    });
    parts.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// A guess for each column that suggests a role.
pub(super) fn guesses(table: &Table, are_frames: bool) -> Vec<Guess> {
    match table.header() {
        Some(header) => {
            header.iter().enumerate().filter_map(|(index, name)| guess(index, name)).collect()
        }
        None => guess_by_place(table, are_frames),
    }
}

/// The unit that `header` states for a column with this role.
pub(super) fn stated_unit(header: &str, role: Role) -> Option<Unit> {
    let units = words(header).into_iter().filter_map(|word| Unit::of(&word));
    // "frame time (ms)" is in milliseconds.
    units.filter(|unit| unit.suits(role)).min_by_key(|unit| *unit == Unit::Frames)
}

/// Frames a second, if a column such as `deltaTime` gives the length of each in seconds or in ms.
pub(super) fn frame_rate(table: &Table) -> Option<f64> {
    let is_length = |name: &String| {
        let words = words(name);
        let is_apt = |word: &String| {
            ["delta", "dt", "time", "unscaled"].contains(&word.as_str()) || Unit::of(word).is_some()
        };
        words.iter().any(|word| word == "delta" || word == "dt") && words.iter().all(is_apt)
    };
    let column = table.header()?.iter().position(is_length)?;
    let lengths = Vec::from_iter(table.rows().filter_map(|row| row.number(column).ok()?));
    let mean = lengths.iter().sum::<f64>() / lengths.len() as f64;
    [1.0 / mean, 1000.0 / mean].into_iter().find(|rate| (2.0..=1000.0).contains(rate))
}

fn guess(index: usize, header: &str) -> Option<Guess> {
    let words = words(header);
    let has = |list| words.iter().any(|word| is_among(word, list));
    if has(OTHER) && !matches!(words[0].as_str(), "a" | "d" if header.contains(['_', '.', ' '])) {
        return None;
    }
    let (role, rank, own) =
        match words.iter().rfind(|word| matches!(word.as_str(), "x" | "y" | "z" | "w")) {
            Some(axis) => {
                let roles = match has(ROTATION) {
                    true => [Some(Role::Rx), Some(Role::Ry), Some(Role::Rz), Some(Role::Qw)],
                    false => [Some(Role::X), Some(Role::Y), Some(Role::Z), None],
                };
                (roles["xyzw".find(axis.as_str())?]?, 0, axis.as_str())
            }
            None => named_role(&words)?,
        };
    let unit = stated_unit(header, role);
    let is_filler = |word: &str| {
        word == own
            || is_among(word, POSITION)
            || is_among(word, ROTATION)
            || Unit::of(word).is_some()
    };
    let owner: Vec<&str> =
        words.iter().map(String::as_str).filter(|word| !is_filler(word)).collect();
    let rank = rank + 100 * owner.len();
    Some(Guess { role, column: Column { index, unit }, owner: owner.join("_"), rank })
}

/// The role that one of `words` names, that word's rank among the role's, and the word.
fn named_role(words: &[String]) -> Option<(Role, usize, &str)> {
    // "head angle" is the head's, and "player yaw" is no entity.
    let by_name =
        [Role::Head, Role::Facing, Role::Time, Role::Entity].into_iter().find_map(|role| {
            let mut names = ROLES[role as usize].2.iter().enumerate();
            names
                .find(|(_, name)| words.iter().any(|word| word == *name))
                .map(|(rank, name)| (role, rank, *name))
        });
    let is_time = |word: &String| Unit::of(word).is_some_and(|unit| unit.suits(Role::Time));
    by_name.or_else(|| {
        words.iter().all(is_time).then_some((Role::Time, 5, "")).filter(|_| !words.is_empty())
    })
}

/// With no header: the time, perhaps an entity, then the coordinates. If the rows `are_frames`,
/// there may be no time.
fn guess_by_place(table: &Table, are_frames: bool) -> Vec<Guess> {
    let rows = || table.rows().take(100);
    let is_text = |column: usize| rows().any(|row| row.number(column).is_err());
    let is_clock = |column| rows().all(|row| Stamps::default().read(row.text(column)).is_some());
    let time = (0..table.columns()).find(|&column| !is_text(column) || is_clock(column));
    // A time that goes up and down is a coordinate, and so is a frame's number that is not whole.
    let is_time = |&column: &usize| {
        let times = Vec::from_iter(rows().filter_map(|row| row.number(column).ok()?));
        let falls = times.windows(2).filter(|pair| pair[1] < pair[0]).count();
        let is_whole = times.iter().all(|time| time.fract() == 0.0);
        falls * 10 <= times.len() && (is_whole || !are_frames)
    };
    let time = time.filter(is_time);
    let repeats =
        |column: usize| rows().zip(rows().skip(1)).any(|(a, b)| a.text(column) == b.text(column));
    let entity = (0..table.columns()).find(|&column| is_text(column) && Some(column) != time);
    let entity =
        entity.or(time.filter(|&time| repeats(time) && table.columns() > 3).map(|time| time + 1));
    let rest = (0..table.columns()).filter(|&column| ![time, entity].contains(&Some(column)));
    let placed = [(Role::Time, time), (Role::Entity, entity)]
        .into_iter()
        .chain([Role::X, Role::Y, Role::Z].into_iter().zip(rest.map(Some)));
    placed
        .filter_map(|(role, index)| {
            Some(Guess {
                role,
                column: Column { index: index?, unit: None },
                owner: String::new(),
                rank: 0,
            })
        })
        .collect()
}

/// Whether `label` names a vector that is no position, such as a velocity.
pub(super) fn is_of_other_quantity(label: &str) -> bool {
    let is_other = |word: &String| {
        word.len() > 1 && is_among(word, OTHER)
            || ["direction", "dir", "vector", "extent", "size", "target"].contains(&word.as_str())
            || word.len() > 1 && is_among(word, ROTATION)
    };
    words(label).last().is_some_and(is_other)
}
