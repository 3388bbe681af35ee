//! One run's row, and how it is written as a line of CSV or of JSON.

use std::fmt::{self, Write};
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use waylay::value::plain;

use super::runs::Key;
use super::{Failure, Runs};
use crate::arguments::Overrides;
use crate::{spreadsheet, terminal};

/// The columns that follow the metrics. Only a shard's file has `shard`.
pub const TRAILING: [&str; 7] =
    ["cause", "detail", "setting", "scenario", "set", "shard", "origin"];

/// One scenario, with a value for each varied path.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub index: usize,
    pub scenario: String,
    pub set: Vec<String>,
    pub values: Vec<String>,
}

impl Setting {
    /// Each varied path with its value, as `PATH=VALUE`.
    pub fn changes(&self, paths: &[String]) -> Vec<String> {
        paths.iter().zip(&self.values).map(|(path, value)| format!("{path}={value}")).collect()
    }

    /// The command that runs it on `seed`.
    pub fn command(&self, paths: &[String], seed: u64) -> String {
        let overrides = Overrides { set: [self.set.clone(), self.changes(paths)].concat() };
        overrides.run_command(&[&terminal::program()], Path::new(&self.scenario), seed)
    }
}

/// Hashes of what a sweep's rows depend on: its scenarios and settings, its data, and the program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin(pub [u32; 3]);

impl Origin {
    /// What `other` came from, if it is not the same as this.
    pub fn difference(self, other: Origin) -> Option<&'static str> {
        let reasons = ["another scenario or other settings", "other data files", "another build"];
        (0..3).find(|&part| self.0[part] != other.0[part]).map(|part| reasons[part])
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [scenario, data, build] = self.0;
        write!(f, "{scenario:08x}-{data:08x}-{build:08x}")
    }
}

impl FromStr for Origin {
    type Err = ();

    fn from_str(text: &str) -> Result<Origin, ()> {
        let hash = |part: &str| u32::from_str_radix(part, 16).ok().filter(|_| part.len() == 8);
        let parts: Option<Vec<u32>> = text.split('-').map(hash).collect();
        parts.and_then(|parts| parts.try_into().ok()).map(Origin).ok_or(())
    }
}

/// One run.
#[derive(Clone, Debug)]
pub struct Row {
    pub seed: u64,
    pub setting: Arc<Setting>,
    /// Empty if the run never ended.
    pub digest: String,
    pub metrics: Vec<Option<f64>>,
    pub failure: Option<Failure>,
    /// The shard that it was run for.
    pub shard: Option<Runs>,
    pub origin: Origin,
}

impl Row {
    pub fn key(&self) -> Key {
        (self.seed, self.setting.index)
    }
}

/// The columns that differ from one sweep to another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns {
    pub paths: Vec<String>,
    pub metrics: Vec<String>,
    pub has_shard: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    JsonLines,
}

impl Format {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> Format {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_json = ["jsonl", "ndjson", "json"].iter().any(|json| extension == *json);
        if is_json { Format::JsonLines } else { Format::Csv }
    }

    /// What comes before the rows.
    pub fn header(self, columns: &Columns) -> String {
        if self == Format::JsonLines {
            return String::new();
        }
        let mut line = "seed".to_owned();
        columns.paths.iter().for_each(|path| push_text(&mut line, path));
        line.push_str(",passed,digest");
        columns.metrics.iter().for_each(|metric| push_text(&mut line, metric));
        let trailing = TRAILING.iter().filter(|&&name| columns.has_shard || name != "shard");
        trailing.for_each(|name| push_text(&mut line, name));
        line + "\n"
    }

    /// The line for `row`.
    pub fn line(self, columns: &Columns, row: &Row) -> String {
        let shard = row.shard.as_ref().filter(|_| columns.has_shard).map(Runs::to_string);
        match self {
            Format::Csv => csv_line(row, shard).expect("a string takes all that it is given"),
            Format::JsonLines => json_line(columns, row, shard),
        }
    }
}

fn csv_line(row: &Row, shard: Option<String>) -> Result<String, fmt::Error> {
    let Setting { index, scenario, set, values } = &*row.setting;
    let mut line = String::with_capacity(128 + 8 * row.metrics.len());
    write!(line, "{}", row.seed)?;
    values.iter().for_each(|value| push_text(&mut line, value));
    write!(line, ",{},{}", row.failure.is_none(), row.digest)?;
    for metric in &row.metrics {
        match *metric {
            None => line.push(','),
            // Most are counts, and a whole number is quicker to write.
            Some(number) if f64::from(number as u32) == number => {
                write!(line, ",{}", number as u32)?
            }
            Some(number) => write!(line, ",{number}")?,
        }
    }
    push_text(&mut line, row.failure.as_ref().map_or("", |failure| &failure.cause));
    push_text(&mut line, row.failure.as_ref().map_or("", |failure| &failure.detail));
    write!(line, ",{index}")?;
    push_text(&mut line, scenario);
    push_text(
        &mut line,
        &if set.is_empty() { String::new() } else { serde_json::json!(set).to_string() },
    );
    shard.iter().for_each(|shard| push_text(&mut line, shard));
    writeln!(line, ",{}", row.origin)?;
    Ok(line)
}

/// Adds a cell.
fn push_text(line: &mut String, text: &str) {
    let guard = spreadsheet::guard(text);
    let text = plain(text);
    if text.contains([',', '"', ';']) {
        line.extend([",\"", guard, &text.replace('"', "\"\""), "\""]);
    } else {
        line.extend([",", guard, &text]);
    }
}

/// Names and values, as an object.
pub struct Named<'a, T>(pub &'a [String], pub &'a [T]);

impl<T: Serialize> Serialize for Named<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1))
    }
}

/// A row of JSON Lines. `V` and `M` are the objects of its values and its metrics.
#[derive(Serialize, serde::Deserialize)]
pub struct JsonRow<V, M> {
    pub seed: u64,
    pub values: V,
    pub passed: bool,
    pub digest: String,
    pub metrics: M,
    pub failure: Option<Failure>,
    pub setting: usize,
    pub scenario: String,
    pub set: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    pub origin: String,
}

fn json_line(columns: &Columns, row: &Row, shard: Option<String>) -> String {
    let row = JsonRow {
        seed: row.seed,
        values: Named(&columns.paths, &row.setting.values),
        passed: row.failure.is_none(),
        digest: row.digest.clone(),
        metrics: Named(&columns.metrics, &row.metrics),
        failure: row.failure.clone(),
        setting: row.setting.index,
        scenario: row.setting.scenario.clone(),
        set: row.setting.set.clone(),
        shard,
        origin: row.origin.to_string(),
    };
    serde_json::to_string(&row).expect("its keys are text") + "\n"
}
