//! Whether a file's rows are CSV or JSON Lines.

use std::path::Path;

use super::{Columns, Row, Runs, csv, json};
use crate::Error;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    JsonLines,
}

impl Format {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> Result<Format, Error> {
        match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "jsonl" | "ndjson" | "json" => Ok(Format::JsonLines),
            "xlsx" | "xls" | "ods" | "parquet" | "tsv" | "gz" | "html" => Err(Error::file(
                path,
                "rows are written as .csv or .jsonl, and this name says otherwise",
            )),
            _ => Ok(Format::Csv),
        }
    }

    /// What comes before the rows.
    pub fn header(self, columns: &Columns) -> String {
        match self {
            Format::Csv => csv::header(columns),
            Format::JsonLines => String::new(),
        }
    }

    /// The line for `row`.
    pub fn line(self, columns: &Columns, row: &Row) -> String {
        let shard = row.shard.as_ref().filter(|_| columns.has_shard).map(Runs::to_string);
        match self {
            Format::Csv => {
                csv::line(columns, row, shard).expect("a string takes all that it is given")
            }
            Format::JsonLines => json::line(columns, row, shard),
        }
    }
}
