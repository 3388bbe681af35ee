//! Which column of a recording is which: what the user says, and what the header suggests.

use std::str::FromStr;

use crate::value::{Problem, Spanned, Table};

/// What a column can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Time,
    Entity,
    X,
    Y,
    Z,
    Facing,
    Head,
    Qx,
    Qy,
    Qz,
    Qw,
    /// Euler angles about each axis.
    Rx,
    Ry,
    Rz,
}

/// Each role, its name, and the headers that mean it, with all but letters and digits left out.
const ROLES: [(Role, &str, &[&str]); 14] = [
    (Role::Time, "t", &["t", "time", "timestamp", "ts", "elapsed", "clock", "frame", "tick"]),
    (
        Role::Entity,
        "entity",
        &["entity", "player", "name", "id", "actor", "object", "character", "unit", "agent"],
    ),
    (Role::X, "x", &[]),
    (Role::Y, "y", &[]),
    (Role::Z, "z", &[]),
    (
        Role::Facing,
        "facing",
        &["facing", "yaw", "heading", "angle", "rotation", "rot", "direction", "dir"],
    ),
    (Role::Head, "head", &["head", "pitch", "aim", "look"]),
    (Role::Qx, "qx", &[]),
    (Role::Qy, "qy", &[]),
    (Role::Qz, "qz", &[]),
    (Role::Qw, "qw", &[]),
    (Role::Rx, "rx", &[]),
    (Role::Ry, "ry", &[]),
    (Role::Rz, "rz", &[]),
];

/// The unit of a column of times or of angles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Seconds,
    Millis,
    Micros,
    Nanos,
    Frames,
    Degrees,
    Radians,
}

impl Unit {
    fn of(word: &str) -> Option<Unit> {
        Some(match word {
            "s" | "sec" | "secs" | "second" | "seconds" => Unit::Seconds,
            "ms" | "msec" | "millis" | "milliseconds" => Unit::Millis,
            "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => Unit::Micros,
            "ns" | "nanos" | "nanoseconds" => Unit::Nanos,
            "frame" | "frames" | "tick" | "ticks" => Unit::Frames,
            "deg" | "degree" | "degrees" => Unit::Degrees,
            "rad" | "radian" | "radians" => Unit::Radians,
            _ => return None,
        })
    }

    fn suits(self, role: Role) -> bool {
        match self {
            Unit::Degrees | Unit::Radians => {
                matches!(role, Role::Facing | Role::Head | Role::Rx | Role::Ry | Role::Rz)
            }
            _ => role == Role::Time,
        }
    }
}

/// Columns that the user has named, such as `t=Clock:ms,x=PosX,y=4,z=none`.
///
/// A column goes by its header or its number from 1. Those left out are told from the header.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns(Vec<(Role, String, Option<Unit>)>);

impl FromStr for Columns {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Columns, Problem> {
        let mut columns = Columns::default();
        for item in text.split(',').filter(|item| !item.trim().is_empty()) {
            let (name, column) = item.split_once('=').ok_or_else(|| {
                Problem::new(format!("{item:?} does not say which column is which"))
                    .hint("write them like t=Clock:ms,x=PosX,y=PosY")
            })?;
            let name = name.trim().to_lowercase();
            let is_meant = |(_, own, others): &&(Role, &str, &[&str])| {
                *own == name || others.contains(&name.as_str())
            };
            let role = ROLES.iter().find(is_meant).map(|(role, ..)| *role);
            let role =
                role.or(Unit::of(&name).filter(|unit| unit.suits(Role::Time)).map(|_| Role::Time));
            let role = role.ok_or_else(|| {
                Problem::unknown(
                    "kind of column",
                    &Spanned::from(&name),
                    ROLES.map(|(_, name, _)| name),
                )
            })?;
            let written = column
                .rsplit_once(':')
                .and_then(|(column, unit)| Some((column, Unit::of(&unit.trim().to_lowercase())?)));
            let (column, unit) =
                written.map_or((column, Unit::of(&name)), |(column, unit)| (column, Some(unit)));
            if unit.is_some_and(|unit| !unit.suits(role)) {
                return Err(Problem::new(format!(
                    "the unit in {item:?} does not suit that column"
                ))
                .hint("times are in s, ms, us, ns or frames, and angles in deg or rad"));
            } else if columns.0.iter().any(|(named, ..)| *named == role) {
                return Err(Problem::new(format!("the column for {name} is given twice")));
            }
            columns.0.push((role, column.trim().to_owned(), unit));
        }
        Ok(columns)
    }
}

/// A column of the table, and its unit if that is stated.
#[derive(Clone, Copy, Debug)]
pub(super) struct Column {
    pub index: usize,
    pub unit: Option<Unit>,
}

/// The columns of one entity, or of all of them if a column names the entity of each row.
#[derive(Clone, Debug, Default)]
pub(super) struct Mapping {
    /// The entity's name, in a table that has columns for each.
    pub name: String,
    columns: [Option<Column>; ROLES.len()],
}

impl Mapping {
    pub fn get(&self, role: Role) -> Option<Column> {
        self.columns[role as usize]
    }

    /// Each role that has a column, by name.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, Column)> {
        ROLES.iter().zip(self.columns).filter_map(|((_, name, _), column)| Some((*name, column?)))
    }
}

/// What one column's header suggests. The lower its rank, the surer that is.
#[derive(Clone)]
struct Guess {
    role: Role,
    column: Column,
    /// The words that are left once the role's are taken away, such as `p1` in `p1_pos_x`.
    owner: String,
    rank: usize,
}

const POSITION: [&str; 12] = [
    "pos",
    "position",
    "p",
    "loc",
    "location",
    "coord",
    "translation",
    "origin",
    "world",
    "transform",
    "m",
    "cm",
];
const ROTATION: [&str; 9] =
    ["q", "quat", "quaternion", "r", "rot", "rotation", "orientation", "euler", "angles"];
const OTHER: [&str; 14] = [
    "v",
    "vel",
    "velocity",
    "speed",
    "a",
    "acc",
    "accel",
    "acceleration",
    "scale",
    "d",
    "delta",
    "dt",
    "angular",
    "input",
];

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
        |stem: &str| [&POSITION[..], &ROTATION, &OTHER].iter().any(|known| known.contains(&stem));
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

fn guess(index: usize, header: &str) -> Option<Guess> {
    let words = words(header);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    if has(&OTHER) && !matches!(words[0].as_str(), "a" | "d" if header.contains(['_', '.', ' '])) {
        return None;
    }
    let (role, rank, own) =
        match words.iter().rfind(|word| matches!(word.as_str(), "x" | "y" | "z" | "w")) {
            Some(axis) => {
                let roles = match has(&ROTATION) {
                    true => [Some(Role::Rx), Some(Role::Ry), Some(Role::Rz), Some(Role::Qw)],
                    false => [Some(Role::X), Some(Role::Y), Some(Role::Z), None],
                };
                (roles["xyzw".find(axis.as_str())?]?, 0, axis.as_str())
            }
            None => named_role(&words)?,
        };
    let unit = words.iter().filter_map(|word| Unit::of(word)).filter(|unit| unit.suits(role));
    // "frame time (ms)" is in milliseconds.
    let unit = unit.min_by_key(|unit| *unit == Unit::Frames);
    let is_filler = |word: &str| {
        word == own
            || POSITION.contains(&word)
            || ROTATION.contains(&word)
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

/// With no header: the time, perhaps an entity, then the coordinates.
fn guess_by_place(table: &Table) -> Vec<Guess> {
    let rows = || table.rows().take(100);
    let is_text = |column: usize| rows().any(|row| row.number(column).is_err());
    let time = (0..table.columns()).find(|&column| !is_text(column));
    let repeats =
        |column: usize| rows().zip(rows().skip(1)).any(|(a, b)| a.text(column) == b.text(column));
    let entity = (0..table.columns()).find(|&column| is_text(column));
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

impl Columns {
    /// One mapping, or one for each entity if each has columns of its own.
    pub(super) fn map(&self, table: &Table) -> Result<Vec<Mapping>, Problem> {
        let mut guesses = match table.header() {
            Some(header) => {
                header.iter().enumerate().filter_map(|(index, name)| guess(index, name)).collect()
            }
            None => guess_by_place(table),
        };
        let mut given = Mapping::default();
        for (role, name, unit) in &self.0 {
            let index = find_column(table, name)?;
            let stated =
                index.and_then(|index| table.header()?.get(index)).map(|header| words(header));
            let stated = stated
                .iter()
                .flatten()
                .filter_map(|word| Unit::of(word))
                .find(|unit| unit.suits(*role));
            given.columns[*role as usize] =
                index.map(|index| Column { index, unit: unit.or(stated) });
            guesses.retain(|guess| guess.role != *role && Some(guess.column.index) != index);
        }
        guesses.sort_by_key(|guess| guess.rank);
        let mut owners: Vec<&str> = guesses
            .iter()
            .filter(|guess| guess.role == Role::X)
            .map(|guess| guess.owner.as_str())
            .collect();
        if let Some(twice) = owners
            .iter()
            .enumerate()
            .find_map(|(place, owner)| owners[..place].contains(owner).then_some(owner))
        {
            let message = format!("more than one column could be {twice} x").replace("  ", " ");
            return Err(table
                .file()
                .problem(message)
                .hint("name the columns by number, as in x=2,y=3"));
        }
        let has_entities = given.get(Role::Entity).is_some()
            || guesses.iter().any(|guess| guess.role == Role::Entity);
        if owners.first().is_none_or(|owner| owner.is_empty()) || has_entities {
            owners = vec![owners.first().copied().unwrap_or_default()];
        }
        owners
            .iter()
            .map(|owner| complete(given.clone(), owner, owners.len() == 1, &guesses, table))
            .collect()
    }
}

/// Fills the roles that the user left out with the best guesses for the entity called `owner`.
fn complete(
    mut mapping: Mapping,
    owner: &str,
    is_alone: bool,
    guesses: &[Guess],
    table: &Table,
) -> Result<Mapping, Problem> {
    for guess in guesses {
        let is_common = matches!(guess.role, Role::Time | Role::Entity);
        let is_position = matches!(guess.role, Role::X | Role::Y | Role::Z);
        if is_common || guess.owner == owner || (is_alone && !is_position) {
            mapping.columns[guess.role as usize].get_or_insert(guess.column);
        }
    }
    if mapping.get(Role::Qw).is_some() {
        for (part, euler) in [(Role::Qx, Role::Rx), (Role::Qy, Role::Ry), (Role::Qz, Role::Rz)] {
            let euler = mapping.columns[euler as usize].take();
            mapping.columns[part as usize] = mapping.get(part).or(euler);
        }
    }
    if mapping.get(Role::Y).is_none() {
        // A game with y up may export only the ground plane.
        mapping.columns[Role::Y as usize] = mapping.columns[Role::Z as usize].take();
    }
    let has_quaternion = mapping.get(Role::Qw).is_some() || mapping.get(Role::Qx).is_some();
    let needed = [Role::Time, Role::X, Role::Y, Role::Qx, Role::Qy, Role::Qz, Role::Qw];
    match needed[..if has_quaternion { 7 } else { 3 }]
        .iter()
        .find(|role| mapping.get(**role).is_none())
    {
        None => Ok(Mapping { name: owner.to_owned(), ..mapping }),
        Some(role) => {
            let name = ROLES[*role as usize].1;
            let among = table.header().map_or(String::new(), |header| {
                format!(" among {}", header[..header.len().min(20)].join(", "))
            });
            Err(table.file().problem(format_args!("found no column for {name}{among}")).hint(format!(
                "say which it is, by header or number, with `--columns {name}=NAME` or a scenario's `columns`"
            )))
        }
    }
}

/// The column with this header or number; `None` for the word `none`.
fn find_column(table: &Table, name: &str) -> Result<Option<usize>, Problem> {
    let header = table.header().unwrap_or_default();
    let loosely = || header.iter().position(|other| other.to_lowercase() == name.to_lowercase());
    let by_number = name
        .parse()
        .ok()
        .filter(|number| (1..=table.columns()).contains(number))
        .map(|number: usize| number - 1);
    match header.iter().position(|other| other == name).or_else(loosely).or(by_number) {
        None if name.eq_ignore_ascii_case("none") => Ok(None),
        None if header.is_empty() => Err(table
            .file()
            .problem(format_args!("there is no column {name:?}"))
            .hint(format!("with no header, columns go by number, from 1 to {}", table.columns()))),
        None => Err(table
            .file()
            .problem(format_args!("no column is called {name:?}"))
            .suggest(name, header)),
        index => Ok(index),
    }
}
