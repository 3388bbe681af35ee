//! Which column of a recording is which: what the user says, filled out with guesses.

use std::collections::BTreeSet;
use std::str::FromStr;

use waylay_core::value::{Problem, Spanned};

use super::guess::{Guess, guesses, stated_unit};
use super::roles::{Column, ROLES, Role, Unit};
use crate::table::Table;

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

impl Columns {
    /// One mapping, or one for each entity if each has columns of its own. If the rows
    /// `are_frames` at a rate that is known, they need no time.
    pub(super) fn map(&self, table: &Table, are_frames: bool) -> Result<Vec<Mapping>, Problem> {
        let mut guesses = guesses(table, are_frames);
        let mut given = Mapping::default();
        for (role, name, unit) in &self.0 {
            let index = find_column(table, name)?;
            let stated = index.and_then(|index| stated_unit(table.header()?.get(index)?, *role));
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
        let mut seen = BTreeSet::new();
        if let Some(twice) = owners.iter().find(|&owner| !seen.insert(owner)) {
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
        let mappings = owners
            .iter()
            .map(|owner| complete(given.clone(), owner, owners.len() == 1, &guesses, table));
        let mappings = mappings.collect::<Result<Vec<_>, _>>()?;
        if mappings[0].get(Role::Time).is_none() && !are_frames {
            return Err(missing(table, Role::Time).hint(
                "say which it is with `columns` (--columns t=NAME), or if each row is one frame give `frame_rate` (--frame-rate)",
            ));
        }
        Ok(mappings)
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
    let needed = [Role::X, Role::Y, Role::Qx, Role::Qy, Role::Qz, Role::Qw];
    match needed[..if has_quaternion { 6 } else { 2 }]
        .iter()
        .find(|role| mapping.get(**role).is_none())
    {
        None => Ok(Mapping { name: owner.to_owned(), ..mapping }),
        Some(&role) => Err(missing(table, role)),
    }
}

fn missing(table: &Table, role: Role) -> Problem {
    let name = ROLES[role as usize].1;
    let among = table.header().map_or(String::new(), |header| {
        format!(" among {}", header[..header.len().min(20)].join(", "))
    });
    table.file().problem(format_args!("found no column for {name}{among}")).hint(format!(
        "say which it is, by header or number, with `--columns {name}=NAME` or a scenario's `columns`"
    ))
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
