//! Holds the readers of network recordings to figures that were worked out elsewhere.
//!
//! `recordings DIR` reads the tables in `DIR/README.md`. Each row that names a file in
//! `DIR/network` gives that file's figures, rounded, and every file there must have a row.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use waylay::net::{Recording, RecordingOptions, Summary};
use waylay_cli::Disk;

/// The figure that a table gives under `heading`.
fn figure(summary: &Summary, heading: &str) -> Option<f64> {
    match heading {
        "Samples" | "Lines" => Some(summary.samples as f64),
        "Span (s)" => summary.span_s,
        "Loss" => summary.loss.map(|loss| loss * summary.samples as f64),
        "Median spacing (ms)" => summary.spacing_ms,
        "Median (ms)" => summary.rtt_median_ms,
        "Median wait (ms)" => summary.wait_median_ms,
        "Mean Mbit/s" => summary.mean_mbit_per_s,
        "p95" => summary.rtt_p95_ms.or(summary.wait_p95_ms),
        "p99" => summary.rtt_p99_ms.or(summary.wait_p99_ms),
        "Max" => summary.rtt_max_ms.or(summary.wait_max_ms),
        _ => None,
    }
}

/// Whether `found` rounds to `written`. A dash claims nothing, and words claim that there is none.
fn agrees(written: &str, found: Option<f64>) -> bool {
    let digits = written.split(' ').next().unwrap_or_default().replace(',', "");
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    written == "-"
        || found.map(|found| format!("{found:.decimals$}"))
            == digits.parse::<f64>().ok().map(|_| digits)
}

fn check(path: &Path, tables: &[Vec<&str>]) -> Result<(), Box<dyn Error>> {
    let name = format!("`{}`", path.file_name().unwrap_or_default().display());
    let row = tables.iter().position(|row| row[0] == name).ok_or("the README has no row for it")?;
    let headings =
        tables[..row].iter().rfind(|row| row[0] == "File").ok_or("its table has no header")?;
    let recording = Recording::open(&Disk::default(), path, &RecordingOptions::default())?;
    for (heading, written) in headings.iter().zip(&tables[row]).skip(1) {
        let found = figure(recording.summary(), heading);
        if !agrees(written, found) {
            return Err(format!("{heading} should be {written}, and is {found:?}").into());
        }
    }
    Ok(())
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: recordings DIR")?);
    let readme = std::fs::read_to_string(folder.join("README.md"))?;
    let rows = readme.lines().filter_map(|line| line.strip_prefix('|')?.strip_suffix('|'));
    let tables: Vec<Vec<&str>> = rows.map(|row| row.split('|').map(str::trim).collect()).collect();
    let mut paths = folder
        .join("network")
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    let failures = paths
        .iter()
        .filter_map(|path| Some(format!("{}: {}", path.display(), check(path, &tables).err()?)));
    let failed = failures.inspect(|failure| println!("{failure}")).count();
    println!("{} passed, {failed} failed", paths.len() - failed);
    Ok(ExitCode::from(u8::from(failed > 0 || paths.is_empty())))
}
