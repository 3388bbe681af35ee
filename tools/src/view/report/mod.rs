//! The pages that `--html` writes: tables and charts whose every point has its command.

mod compare;
mod settings;
mod sweep;
mod tune;

use std::path::Path;

use serde_json::{Value as Json, json};

pub use compare::of_comparison;
pub use sweep::of_sweep;
pub use tune::of_search;

use super::chart::Chart;
use super::pack::Pack;
use super::page;
use crate::{Disk, Error};

/// The most rows in a table.
const MAX_ROWS: usize = 500;

#[derive(Default)]
pub struct Page {
    title: String,
    facts: Vec<String>,
    sections: Vec<Section>,
    /// An animation of strategies side by side, with its columns in `pack`.
    race: Json,
    pack: Pack,
}

#[derive(Default)]
struct Section {
    title: &'static str,
    note: String,
    /// Lines to show as they are.
    text: String,
    charts: Vec<Chart>,
    head: Vec<String>,
    /// The cells of each row, and the command that reproduces it.
    rows: Vec<(Vec<String>, String)>,
}

impl Page {
    pub fn write(&self, path: &Path, disk: &Disk) -> Result<(), Error> {
        let filled =
            |section: &&Section| section.charts.len() + section.rows.len() + section.text.len() > 0;
        let data = json!({
            "kind": "report",
            "title": self.title,
            "facts": self.facts,
            "race": self.race,
            "sections": Vec::from_iter(self.sections.iter().filter(filled).map(Section::to_json)),
        });
        disk.write(path, page::html(&data, &self.pack).as_bytes())
    }
}

impl Section {
    fn of_charts(
        title: &'static str,
        note: &str,
        charts: impl IntoIterator<Item = Chart>,
    ) -> Section {
        let charts = charts.into_iter().collect();
        Section { title, note: note.to_owned(), charts, ..Section::default() }
    }

    fn of_table(
        title: &'static str,
        note: &str,
        head: &[&str],
        rows: impl Iterator<Item = (Vec<String>, String)>,
    ) -> Section {
        let head = head.iter().map(ToString::to_string).collect();
        Section { title, note: note.to_owned(), head, rows: rows.collect(), ..Section::default() }
    }

    fn to_json(&self) -> Json {
        let rows = &self.rows[..self.rows.len().min(MAX_ROWS)];
        let note = match self.rows.len() > MAX_ROWS {
            true => format!("{} These are the first {MAX_ROWS} of {}.", self.note, self.rows.len()),
            false => self.note.clone(),
        };
        json!({
            "title": self.title,
            "note": note,
            "text": self.text,
            "charts": Vec::from_iter(self.charts.iter().map(Chart::draw)),
            "table": (!rows.is_empty()).then(|| json!({ "head": self.head, "rows": rows })),
        })
    }
}
