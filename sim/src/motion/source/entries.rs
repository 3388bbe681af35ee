//! The rows of a recording, sorted into entities and by time.

use std::collections::BTreeMap;

use super::columns::{Mapping, Role};
use super::rotation::Rotations;
use crate::motion::pose::wrap;
use crate::motion::{Pose, Vec3};
use crate::net::Stamps;
use crate::value::{Names, Problem, Row, Table};

/// The most entities in a recording.
const MAX_ENTITIES: usize = 10_000;

pub(super) const NO_ENTITIES: &str =
    "if a column was wrongly taken to name entities, say entity=none with the columns";

/// A row of one entity, with its time as the file has it.
pub(super) struct Entry<'a> {
    row: Row<'a>,
    pub time: f64,
    pub pose: Pose,
}

/// The rows of each entity, and what had to be done to them.
pub(super) struct Entries<'a> {
    pub names: Names,
    pub entities: Vec<Vec<Entry<'a>>>,
    /// Each entity's number, by its name in lower case.
    by_lower_case: BTreeMap<String, usize>,
    skipped: usize,
    was_unsorted: bool,
    stamps: Stamps,
}

impl<'a> Entries<'a> {
    pub fn read(
        table: &'a Table,
        mappings: &[Mapping],
        rotations: &[Rotations],
    ) -> Result<Entries<'a>, Problem> {
        let mut entries = Entries {
            names: Names::new("entity"),
            entities: Vec::new(),
            by_lower_case: BTreeMap::new(),
            skipped: 0,
            was_unsorted: false,
            stamps: Stamps::default(),
        };
        for row in table.rows() {
            for (mapping, rotations) in mappings.iter().zip(rotations) {
                entries.add(row, mapping, rotations)?;
            }
        }
        for rows in &mut entries.entities {
            entries.was_unsorted |= !rows.is_sorted_by(|a, b| a.time <= b.time);
            rows.sort_by(|a, b| a.time.total_cmp(&b.time));
            rows.dedup_by(|a, b| a.time == b.time && a.pose == b.pose);
            if let Some([_, again]) = rows.array_windows().find(|[a, b]| a.time == b.time) {
                return Err(again.row.problem("this entity is already somewhere else at this time")
                    .hint("name the column that tells entities apart, as in entity=Player, or export times with more digits"));
            }
        }
        Ok(entries)
    }

    fn add(
        &mut self,
        row: Row<'a>,
        mapping: &Mapping,
        rotations: &Rotations,
    ) -> Result<(), Problem> {
        let number =
            |role| mapping.get(role).map_or(Ok(Some(0.0)), |column| row.number(column.index));
        let clock_time =
            mapping.get(Role::Time).and_then(|column| self.stamps.read(row.text(column.index)));
        let time = clock_time.map_or_else(|| number(Role::Time), |time| Ok(Some(time)))?;
        let (Some(time), Some(x), Some(y), Some(z)) =
            (time, number(Role::X)?, number(Role::Y)?, number(Role::Z)?)
        else {
            self.skipped += 1;
            return Ok(());
        };
        if [x, y, z].iter().any(|coordinate| coordinate.abs() > Vec3::LIMIT) {
            return Err(row.problem("a coordinate cannot be beyond 1e15"));
        }
        let name = match mapping.get(Role::Entity) {
            Some(column) => row.text(column.index),
            None if mapping.name.is_empty() => "entity",
            None => &mapping.name,
        };
        let index = self.names.get(name).map_or_else(|| self.admit(name, row), Ok)?;
        // A blank angle means that it has not changed.
        let before = self.entities[index].last().map(|entry| entry.pose).unwrap_or_default();
        let [facing, head] = rotations.read(row)?;
        let (facing, head) = (facing.map_or(before.facing, wrap), head.map_or(before.head, wrap));
        self.entities[index].push(Entry {
            row,
            time,
            pose: Pose { position: Vec3::new(x, y, z), facing, head },
        });
        Ok(())
    }

    fn admit(&mut self, name: &str, row: Row<'_>) -> Result<usize, Problem> {
        if self.entities.len() == MAX_ENTITIES {
            return Err(row
                .problem(format!("a recording has at most {MAX_ENTITIES} entities"))
                .hint(NO_ENTITIES));
        }
        if let Some(other) = self.by_lower_case.insert(name.to_lowercase(), self.entities.len()) {
            let other = self.names.name(other);
            return Err(row
                .problem(format!("this row's entity differs from `{other}` only in its capitals"))
                .hint("spell them alike if they are one entity, or else rename one"));
        }
        self.entities.push(Vec::new());
        self.names.add(&name.to_owned().into()).map_err(|_| {
            row.problem(
                "this row's entity needs a name of 1 to 100 characters, with no control codes",
            )
        })
    }

    pub fn has_clock_times(&self) -> bool {
        !self.stamps.is_empty()
    }

    pub fn describe(&self) -> Option<String> {
        let skipped = (self.skipped > 0)
            .then(|| format!("{} with a blank time or position left out", self.skipped));
        let sorted = self.was_unsorted.then(|| "sorted by time".to_owned());
        skipped.into_iter().chain(sorted).reduce(|a, b| format!("{a}; {b}"))
    }
}
