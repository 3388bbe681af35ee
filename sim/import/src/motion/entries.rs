//! The rows of a recording, sorted into entities and by time.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;
use waylay_core::value::{Names, Problem, composed};
use waylay_netcode::motion::{Pose, Vec3, wrap};

use super::columns::Mapping;
use super::roles::Role;
use super::rotation::Rotations;
use crate::stamps::Stamps;
use crate::table::{Row, Table};

/// The most entities in a recording.
const MAX_ENTITIES: usize = 10_000;

pub(super) const NO_ENTITIES: &str =
    "if a column was wrongly taken to name entities, say entity=none with the columns";

/// Motion gets further in this many rows than in one, by at least this factor. Even a random walk
/// gets twice as far, but rows that are taken from several paths in turn get no further.
const PROGRESS: (usize, f64) = (4, 1.25);

/// It takes this many rows to be sure of that.
const TELLING: usize = 100;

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
    /// Each entity's number, by what its name has in common with its misspellings.
    by_likeness: BTreeMap<String, usize>,
    skipped: usize,
    was_unsorted: bool,
    stamps: Stamps,
    /// In a table with no times, how many rows each entity has had, by its name.
    frames: BTreeMap<String, u32>,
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
            by_likeness: BTreeMap::new(),
            skipped: 0,
            was_unsorted: false,
            stamps: Stamps::default(),
            frames: BTreeMap::new(),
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
        entries.check_paths()?;
        Ok(entries)
    }

    /// Refuses entities, or takes, that share a name and whose times happen to differ.
    fn check_paths(&self) -> Result<(), Problem> {
        let (rows_apart, factor) = PROGRESS;
        let travel = |rows: &[Entry<'_>], apart: usize| -> f64 {
            let length =
                |run: &[Entry<'_>]| (run[apart].pose.position - run[0].pose.position).length();
            rows.windows(rows_apart + 1).map(length).sum()
        };
        let long = || self.entities.iter().filter(|rows| rows.len() >= TELLING);
        let [near, far] =
            [1, rows_apart].map(|apart| long().map(|rows| travel(rows, apart)).sum::<f64>());
        match long().max_by(|a, b| travel(a, 1).total_cmp(&travel(b, 1))) {
            Some(rows) if far < factor * near => Err(rows[0]
                .row
                .problem("this entity jumps back and forth from row to row, as if it were several")
                .hint("name the column that tells entities apart, as in entity=Player, and keep one take in a file")),
            _ => Ok(()),
        }
    }

    fn add(
        &mut self,
        row: Row<'a>,
        mapping: &Mapping,
        rotations: &Rotations,
    ) -> Result<(), Problem> {
        let number =
            |role| mapping.get(role).map_or(Ok(Some(0.0)), |column| row.number(column.index));
        let name = composed(match mapping.get(Role::Entity) {
            Some(column) => row.text(column.index),
            None if mapping.name.is_empty() => "entity",
            None => &mapping.name,
        });
        let time = match mapping.get(Role::Time) {
            Some(column) => match self.stamps.read(row.text(column.index)) {
                None => number(Role::Time)?,
                clock_time => clock_time,
            },
            None => {
                let rows = self.frames.entry(name.to_string()).or_default();
                Some(std::mem::replace(rows, *rows + 1).into())
            }
        };
        let (Some(time), Some(x), Some(y), Some(z)) =
            (time, number(Role::X)?, number(Role::Y)?, number(Role::Z)?)
        else {
            self.skipped += 1;
            return Ok(());
        };
        if [x, y, z].iter().any(|coordinate| coordinate.abs() > Vec3::LIMIT) {
            return Err(row.problem("a coordinate cannot be beyond 1e15"));
        }
        let index = self.names.get(&name).map_or_else(|| self.admit(&name, row), Ok)?;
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
        let likeness = String::from_iter(name.trim_end_matches('.').nfkc()).to_lowercase();
        if let Some(other) = self.by_likeness.insert(likeness, self.entities.len()) {
            let other = self.names.name(other);
            return Err(row
                .problem(format!("this row's entity differs from `{other}` only in its capitals, its width or a full stop"))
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
        let stepped = self.is_stepped().then(|| {
            "most repeat a position between two moves, which counts as stutter: log on physics steps, not on frames".to_owned()
        });
        skipped.into_iter().chain(sorted).chain(stepped).reduce(|a, b| format!("{a}; {b}"))
    }

    /// Whether entities stop after most of their moves, as when they are logged more often than moved.
    fn is_stepped(&self) -> bool {
        let runs = self.entities.iter().flat_map(|rows| rows.array_windows());
        let places = runs.map(|run: &[Entry<'_>; 3]| run.each_ref().map(|it| it.pose.position));
        let moves = places.filter(|[a, b, _]| a != b);
        let stops = moves.clone().filter(|[_, b, c]| b == c).count();
        stops >= TELLING && 2 * stops > moves.count()
    }
}
