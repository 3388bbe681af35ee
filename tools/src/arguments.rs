//! Arguments that several commands share.

use std::ops::Range;
use std::path::PathBuf;

use waylay::kernel::Time;
use waylay::net::{Format, RecordingOptions, Unit};
use waylay::value::{Kind, Value};

/// Reads `A..B`, which leaves out B, or `A..=B`.
pub fn seeds(text: &str) -> Result<Range<u64>, String> {
    let number = |text: &str| text.trim().parse::<u64>().ok();
    let bounds = text.split_once("..").and_then(|(first, end)| {
        let end = end.strip_prefix('=').map_or(number(end), |last| number(last)?.checked_add(1));
        Some(number(first)?..end?)
    });
    match bounds {
        Some(seeds) if seeds.is_empty() => Err(format!(
            "it holds no seed: A..B leaves out B, so one seed is {}..{}",
            seeds.start,
            u128::from(seeds.start) + 1
        )),
        Some(seeds) => Ok(seeds),
        None => Err("write A..B, which leaves out B: 0..100 is a hundred seeds".to_owned()),
    }
}

/// `paths`, with the files that match in place of each pattern, which Windows' shells leave as it is.
/// One that matches nothing stays, to be named as missing.
pub fn expand(paths: &[PathBuf]) -> Vec<PathBuf> {
    let like_a_shell = glob::MatchOptions {
        case_sensitive: !cfg!(windows),
        require_literal_leading_dot: true,
        ..Default::default()
    };
    let matches = |path: &PathBuf| {
        let pattern = path.to_str().filter(|text| text.contains(['*', '?']) && !path.exists())?;
        let found: Result<Vec<_>, _> = glob::glob_with(pattern, like_a_shell).ok()?.collect();
        found.ok().filter(|found| !found.is_empty())
    };
    paths.iter().flat_map(|path| matches(path).unwrap_or_else(|| vec![path.clone()])).collect()
}

/// Reads a length of real time.
pub fn timeout(text: &str) -> Result<Time, String> {
    let time: Time = word(text)?;
    if time > Time::ZERO { Ok(time) } else { Err("it must be more than zero".to_owned()) }
}

/// Reads a word as a scenario would: `windows-ping`, `ms`, `20ms`.
pub fn word<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    Value::from(Kind::Text(text.to_owned())).read().map_err(|problem| problem.to_line())
}

/// How to read a network recording, where the file does not say.
#[derive(clap::Args, Clone)]
pub struct TraceOptions {
    /// The kind of recording: ping, windows-ping, test-connection, mtr, irtt, capture, table or
    /// mahimahi [default: by its contents]
    #[arg(long, value_parser = word::<Format>)]
    format: Option<Format>,
    /// The host, player or sender to take, as in 192.0.2.1:7777 [default: the only one]
    #[arg(long, value_name = "NAME")]
    flow: Option<String>,
    /// A table's column of delays, by name or number, or a list: ping,time=ts:ms,flow=none,status=code:200
    #[arg(long)]
    column: Option<String>,
    /// The unit of a table's delays: s, ms, us or ns [default: by its header, or else ms]
    #[arg(long, value_parser = word::<Unit>)]
    unit: Option<Unit>,
    /// A table's delays are one way, not round trip
    #[arg(long)]
    one_way: bool,
    /// The time between samples, where the file does not say
    #[arg(long, value_name = "TIME", value_parser = word::<Time>)]
    interval: Option<Time>,
}

impl From<TraceOptions> for RecordingOptions {
    fn from(
        TraceOptions { format, flow, column, unit, one_way, interval }: TraceOptions,
    ) -> RecordingOptions {
        RecordingOptions {
            format,
            flow,
            column,
            unit,
            one_way: one_way.then_some(true),
            interval,
            start: None,
            literal: None,
        }
    }
}
