//! Recorded motion, from a table as people export it.

use super::columns::{Column, Mapping, Role, Unit};
use super::rotation::{Rotations, Up};
use super::{Columns, Key, Track};
use crate::kernel::Time;
use crate::motion::pose::wrap;
use crate::motion::{Layout, Pose, Vec3};
use crate::value::{DataFile, Names, Problem, Row, Table, plain, rounded};

/// The most entities in a recording.
const MAX_ENTITIES: usize = 10_000;

/// By default a teleport is this many times longer than the 95th percentile of steps.
const TELEPORT_STEPS: f64 = 10.0;

/// How to read a recording, where the file does not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// Which column is which. Default: told from the header.
    pub columns: Columns,
    /// Frames a second, if times are frame numbers. Default 60.
    pub frame_rate: Option<f64>,
    /// The length of step above which an entity has teleported. Default: worked out from the file.
    pub teleport: Option<f64>,
    /// The axis that is up. Default: the one that rotations are mostly about.
    pub up: Option<Up>,
}

/// The motion of one entity or many.
#[derive(Clone, Debug)]
pub struct Recording {
    /// The entities, in the order that they first appear.
    pub names: Names,
    /// Each entity's motion. Time 0 is the earliest row of the file.
    pub tracks: Vec<Track>,
    /// What it holds and how fast it moves. The tick rate is that of its rows, if they are regular.
    pub layout: Layout,
    /// The length of step above which an entity was taken to have teleported.
    pub teleport: f64,
    /// The median seconds between an entity's rows.
    pub step: f64,
    /// The file's time for time 0, and its unit in seconds.
    clock: (f64, f64),
    understood: Vec<(&'static str, String)>,
}

/// A row of one entity, with its time as the file has it.
struct Entry<'a> {
    row: Row<'a>,
    time: f64,
    pose: Pose,
}

/// The rows of each entity, and what had to be done to them.
struct Entries<'a> {
    names: Names,
    entities: Vec<Vec<Entry<'a>>>,
    skipped: usize,
    was_unsorted: bool,
    has_clock_times: bool,
}

impl Recording {
    /// Reads a table of times and positions.
    pub fn read(file: &DataFile, options: &ReadOptions) -> Result<Recording, Problem> {
        let table = Table::parse(file)?;
        let mappings = options.columns.map(&table)?;
        let rotations: Vec<_> =
            mappings.iter().map(|mapping| Rotations::of(&table, mapping, options.up)).collect();
        let entries = Entries::read(&table, &mappings, &rotations)?;
        let pairs = || entries.entities.iter().flat_map(|rows| rows.iter().zip(&rows[1..]));
        let steps: Vec<f64> = pairs().map(|(from, to)| to.time - from.time).collect();
        let step = quantile(steps.clone(), 0.5)
            .ok_or_else(|| file.problem("no entity has more than one row"))?;

        let stated = mappings[0].get(Role::Time).and_then(|column| column.unit);
        let stated = entries.has_clock_times.then_some(Unit::Seconds).or(stated);
        let stated = stated.or(options.frame_rate.map(|_| Unit::Frames));
        let unit = stated.unwrap_or_else(|| guess_unit(step, &steps));
        let (seconds, unit_name) = seconds_per(unit, options.frame_rate.unwrap_or(60.0));
        let origin = entries.entities.iter().map(|rows| rows[0].time).fold(f64::INFINITY, f64::min);
        if pairs().any(|(_, to)| (to.time - origin) * seconds > Time::LONGEST.as_secs_f64()) {
            return Err(file
                .problem(format_args!("with times in {unit_name}, it lasts over 1,000 days"))
                .hint("give the unit with the column, as in t=Time:ms"));
        }

        let lengths = pairs().map(|(from, to)| (to.pose.position - from.pose.position).length());
        let usual = quantile(lengths.filter(|&length| length > 0.0).collect(), 0.95);
        let teleport = options.teleport.unwrap_or(TELEPORT_STEPS * usual.unwrap_or(0.0));
        let track = |rows: &Vec<Entry<'_>>| {
            let keys =
                rows.iter().zip([&rows[0]].into_iter().chain(rows)).map(|(entry, before)| Key {
                    time: (entry.time - origin) * seconds,
                    pose: entry.pose,
                    velocity: None,
                    teleported: (entry.pose.position - before.pose.position).length() > teleport,
                });
            Track::new(keys.collect())
        };
        let tracks: Vec<Track> = entries.entities.iter().map(track).collect();

        let [facing, head] = rotations[0].present();
        let layout = Layout {
            tick_rate: regular_rate(&steps, seconds).unwrap_or(60),
            three_d: mappings[0].get(Role::Z).is_some(),
            facing,
            head,
            speed: mean_speed(&tracks).unwrap_or(Layout::default().speed),
            ..Layout::default()
        };
        let guessed = if stated.is_none() { ", judging by their steps" } else { "" };
        let mut understood = vec![
            ("columns", describe_columns(&table, &mappings)),
            (
                "times",
                format!("in {unit_name}{guessed}; {} ms apart", rounded(step * seconds * 1e3)),
            ),
        ];
        understood.extend(rotations[0].describe().map(|text| ("angles", text)));
        understood.extend(entries.describe().map(|text| ("rows", text)));
        let (names, step, clock) = (entries.names, step * seconds, (origin, seconds));
        Ok(Recording { names, tracks, layout, teleport, step, clock, understood })
    }

    /// The seconds from its first row to its last.
    pub fn duration(&self) -> f64 {
        self.tracks.iter().map(Track::end).fold(0.0, f64::max)
    }

    /// `time` as the file would write it, in its own unit and from its own origin.
    pub fn file_time(&self, time: f64) -> f64 {
        self.clock.0 + time / self.clock.1
    }

    /// The motion of entity `index`, from time 0, starting again whenever it ends.
    pub fn looped(&self, index: usize) -> Track {
        let keys = self.tracks[index].keys();
        let shifted = keys.iter().map(|key| Key { time: key.time - keys[0].time, ..*key });
        Track::repeating(shifted.collect(), self.step)
    }

    /// What was understood, as topics and a line on each.
    pub fn understood(&self) -> Vec<(&'static str, String)> {
        let shown: Vec<_> = self.names.iter().take(8).map(plain).collect();
        let more = if self.names.len() > shown.len() { ", ..." } else { "" };
        let motion = format!(
            "{} {} ({}{more}) in {}-D for {} s, at a mean speed of {} a second",
            self.names.len(),
            if self.names.len() == 1 { "entity" } else { "entities" },
            shown.join(", "),
            self.layout.axes(),
            rounded(self.duration()),
            rounded(mean_speed(&self.tracks).unwrap_or(0.0)),
        );
        let teleports: usize = self.tracks.iter().map(Track::teleports).sum();
        let teleports =
            format!("{teleports}, taking a teleport to be a step over {}", rounded(self.teleport));
        [vec![("motion", motion)], self.understood.clone(), vec![("teleports", teleports)]].concat()
    }

    /// What was understood, on one line.
    pub fn summary(&self) -> String {
        let lines = self.understood().into_iter().map(|(topic, line)| format!("{topic}: {line}"));
        lines.collect::<Vec<_>>().join("; ")
    }
}

impl<'a> Entries<'a> {
    fn read(
        table: &'a Table,
        mappings: &[Mapping],
        rotations: &[Rotations],
    ) -> Result<Entries<'a>, Problem> {
        let mut entries = Entries {
            names: Names::new("entity"),
            entities: Vec::new(),
            skipped: 0,
            was_unsorted: false,
            has_clock_times: false,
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
            mapping.get(Role::Time).and_then(|column| time_of_day(row.text(column.index)));
        self.has_clock_times |= clock_time.is_some();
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
                .hint("if this column does not name entities, say entity=none with the columns"));
        }
        if let Some(other) = self.names.iter().find(|other| other.eq_ignore_ascii_case(name)) {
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

    fn describe(&self) -> Option<String> {
        let skipped = (self.skipped > 0)
            .then(|| format!("{} with a blank time or position left out", self.skipped));
        let sorted = self.was_unsorted.then(|| "sorted by time".to_owned());
        skipped.into_iter().chain(sorted).reduce(|a, b| format!("{a}; {b}"))
    }
}

/// The seconds in a time such as `01:02.5` or `12:01:02,500`.
fn time_of_day(text: &str) -> Option<f64> {
    text.contains(':').then_some(())?;
    let mut parts = text.split(':').map(|part| part.replace(',', ".").parse::<f64>().ok());
    parts
        .try_fold(0.0, |seconds, part| Some(seconds * 60.0 + part?))
        .filter(|time| time.is_finite())
}

fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    let place = (values.len().checked_sub(1)? as f64 * share) as usize;
    Some(*values.select_nth_unstable_by(place, f64::total_cmp).1)
}

/// The unit that makes the steps those of a game: from about 1 to 500 a second.
fn guess_unit(median: f64, steps: &[f64]) -> Unit {
    match median {
        ..4.0 if steps.iter().all(|step| step.fract() == 0.0) => Unit::Frames,
        ..2.0 => Unit::Seconds,
        ..2e3 => Unit::Millis,
        ..2e6 => Unit::Micros,
        _ => Unit::Nanos,
    }
}

fn seconds_per(unit: Unit, frame_rate: f64) -> (f64, String) {
    let (seconds, name) = match unit {
        Unit::Frames => {
            return (1.0 / frame_rate, format!("frames at {} a second", rounded(frame_rate)));
        }
        Unit::Millis => (1e-3, "milliseconds"),
        Unit::Micros => (1e-6, "microseconds"),
        Unit::Nanos => (1e-9, "nanoseconds"),
        _ => (1.0, "seconds"),
    };
    (seconds, name.to_owned())
}

/// The whole number of rows a second, if nearly all steps are that of a game's tick.
fn regular_rate(steps: &[f64], seconds: f64) -> Option<u32> {
    let median = quantile(steps.to_vec(), 0.5)?;
    // Times rounded to a millisecond make a steady 60 Hz step 16 or 17.
    let usual: Vec<f64> =
        steps.iter().copied().filter(|step| (step - median).abs() * seconds < 0.00101).collect();
    let rate = usual.len() as f64 / (usual.iter().sum::<f64>() * seconds);
    let is_regular =
        usual.len() * 100 >= steps.len() * 95 && (rate - rate.round()).abs() < 0.002 * rate;
    (is_regular && (19.5..240.5).contains(&rate)).then_some(rate.round() as u32)
}

fn mean_speed(tracks: &[Track]) -> Option<f64> {
    let seconds: f64 = tracks.iter().map(|track| track.end() - track.start()).sum();
    Some(tracks.iter().map(Track::distance).sum::<f64>() / seconds).filter(|&speed| speed > 0.0)
}

fn describe_columns(table: &Table, mappings: &[Mapping]) -> String {
    let header = |column: Column| match table.header().and_then(|header| header.get(column.index)) {
        Some(name) => plain(name).into_owned(),
        None => (column.index + 1).to_string(),
    };
    let used: Vec<String> =
        mappings[0].named().map(|(role, column)| format!("{role}={}", header(column))).collect();
    let others = if mappings.len() > 1 { ", and likewise for each other entity" } else { "" };
    used.join(", ") + others
}
