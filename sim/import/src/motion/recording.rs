//! Recorded motion, from a table as people export it.

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Names, Problem, plain, rounded};
use waylay_netcode::motion::{Key, Layout, Track, Up};

use super::columns::Mapping;
use super::entries::{Entries, Entry, NO_ENTITIES};
use super::guess::frame_rate;
use super::roles::{Column, Role, Unit};
use super::rotation::Rotations;
use super::{Columns, unreal, vectors};
use crate::stamps::{self, ticks_of_date};
use crate::table::Table;

/// By default a teleport is this many times longer than the 95th percentile of steps.
const TELEPORT_STEPS: f64 = 10.0;

pub(super) const NO_ROTATIONS: &str =
    "`up` has no effect, since it has no quaternions or Euler angles";

pub(super) const NO_FRAME_RATE: &str =
    "its times seem to be frame numbers, and it does not say how long a frame is";

/// How to read a recording, where the file does not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// Which column is which. Default: told from the header.
    pub columns: Columns,
    /// Frames a second, if times are frame numbers or each row is a frame. Default: by a `deltaTime`
    /// column.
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

impl Recording {
    /// Reads a table of times and positions, or an Unreal log that has them.
    pub fn read(file: &DataFile, options: &ReadOptions) -> Result<Recording, Problem> {
        let table = match unreal::is_log(file) {
            true => unreal::table(file)?,
            false => Table::parse(&vectors::spread(file)?)?,
        };
        table.check_commas()?;
        let frame_rate = options.frame_rate.or_else(|| frame_rate(&table));
        let mappings = options.columns.map(&table, frame_rate.is_some())?;
        let rotations: Vec<_> =
            mappings.iter().map(|mapping| Rotations::of(&table, mapping, options.up)).collect();
        if options.up.is_some() && rotations.iter().all(|rotations| rotations.up.is_none()) {
            return Err(file.problem(NO_ROTATIONS).hint("leave out `up` (--up)"));
        }
        let entries = Entries::read(&table, &mappings, &rotations)?;
        let pairs = || entries.entities.iter().flat_map(|rows| rows.iter().zip(&rows[1..]));
        let steps: Vec<f64> = pairs().map(|(from, to)| to.time - from.time).collect();
        let step = quantile(steps.clone(), 0.5)
            .ok_or_else(|| file.problem("no entity has more than one row").hint(NO_ENTITIES))?;

        let column = mappings[0].get(Role::Time);
        let stated = column.map_or(Some(Unit::Frames), |column| column.unit);
        let stated = entries.has_clock_times().then_some(Unit::Time(stamps::Unit::S)).or(stated);
        let are_whole = steps.iter().all(|step| step.fract() == 0.0);
        let stated = stated.or(options.frame_rate.filter(|_| are_whole).map(|_| Unit::Frames));
        let origin = entries.entities.iter().map(|rows| rows[0].time).fold(f64::INFINITY, f64::min);
        let date = ticks_of_date(origin).filter(|_| matches!(stated, None | Some(Unit::Frames)));
        let unit = stated.unwrap_or_else(|| guess_unit(step, are_whole));
        if options.frame_rate.is_some() && (unit != Unit::Frames || date.is_some()) {
            return Err(file
                .problem("its times are not frame numbers, so a frame rate has no effect")
                .hint("leave out `frame_rate` (--frame-rate), or take each row as a frame with `columns` (--columns t=none)"));
        }
        let date = date.map(|(seconds, name)| (seconds, name.to_owned()));
        let (seconds, unit_name) = date.or_else(|| seconds_per(unit, frame_rate)).ok_or_else(|| {
            file.problem(NO_FRAME_RATE)
                .hint("give `frame_rate` (--frame-rate), or another unit with `columns` (--columns t=NAME:s)")
        })?;
        let unit_name =
            if column.is_some() { unit_name } else { format!("{unit_name}, one on each row") };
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

        let [facing, head] = [0, 1].map(|angle| rotations.iter().any(|of| of.present()[angle]));
        let layout = Layout {
            tick_rate: regular_rate(&steps, seconds).unwrap_or(60),
            three_d: mappings.iter().any(|mapping| mapping.get(Role::Z).is_some()),
            facing,
            head,
            speed: mean_speed(&tracks).unwrap_or(Layout::default().speed),
            ..Layout::default()
        };
        let is_guessed = stated.is_none() && ticks_of_date(origin).is_none();
        let guessed = if is_guessed { ", judging by their steps" } else { "" };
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

fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    let place = (values.len().checked_sub(1)? as f64 * share) as usize;
    Some(*values.select_nth_unstable_by(place, f64::total_cmp).1)
}

/// The unit that makes the steps those of a game: from about 1 to 500 a second.
fn guess_unit(median: f64, are_whole: bool) -> Unit {
    match median {
        ..4.0 if are_whole => Unit::Frames,
        ..2.0 => Unit::Time(stamps::Unit::S),
        ..2e3 => Unit::Time(stamps::Unit::Ms),
        ..2e6 => Unit::Time(stamps::Unit::Us),
        _ => Unit::Time(stamps::Unit::Ns),
    }
}

/// The seconds in `unit`, and its name. Frames need their rate.
fn seconds_per(unit: Unit, frame_rate: Option<f64>) -> Option<(f64, String)> {
    match unit {
        Unit::Time(unit) => Some((unit.seconds(), unit.name().to_owned())),
        _ => frame_rate.map(|rate| (1.0 / rate, format!("frames at {} a second", rounded(rate)))),
    }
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
