//! Mahimahi traces: on each line, a millisecond at which a cellular link could carry 1,500 bytes.

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use crate::recording::RecordingOptions;
use crate::recording::probes::check_count;

/// What Mahimahi's traces are called.
const ENDINGS: [&str; 3] = [".up", ".down", ".mahimahi"];

fn lines(file: &DataFile) -> impl Iterator<Item = &str> {
    file.text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Whether `file` is named as a trace, or has ten or more whole numbers that never fall.
pub(super) fn is_trace(file: &DataFile, options: &RecordingOptions) -> Result<bool, Problem> {
    let name = file.path.trim_end_matches(".gz");
    let numbers = lines(file).take(10_000).map(|line| line.parse().ok());
    let numbers = numbers.collect::<Option<Vec<u32>>>().filter(|it| it.is_sorted());
    match numbers.unwrap_or_default().chunk_by(u32::eq).count() {
        _ if ENDINGS.iter().any(|ending| name.ends_with(ending)) => Ok(true),
        1..10 if options.interval.is_none() => Err(file
            .problem("these few whole numbers could be a Mahimahi trace, or delays")
            .hint("give `format` (--format) as mahimahi or table")),
        distinct => Ok(distinct >= 10),
    }
}

pub(super) fn read(file: &DataFile, options: &RecordingOptions) -> Result<Vec<Time>, Problem> {
    if options.flow.is_some() || options.interval.is_some() || options.literal.is_some() {
        return Err(file
            .problem("a Mahimahi trace has no flow or interval to choose, and no fitted link")
            .hint("leave that out, or give `format` (--format) as table if these are delays"));
    }
    let mut opportunities = Vec::new();
    for line in lines(file) {
        let millis = line
            .parse::<u32>()
            .map_err(|_| file.problem_with(line, "expected a whole number of milliseconds"))?;
        let time = Time::from_millis(millis.into());
        if opportunities.last().is_some_and(|&last| time < last) {
            return Err(file.problem_with(line, "the times of a Mahimahi trace cannot go back"));
        }
        check_count(opportunities.len() as i64 + 1, file)?;
        opportunities.push(time);
    }
    match opportunities.last() {
        None | Some(&Time::ZERO) => Err(file.problem("a Mahimahi trace must last at least 1 ms")),
        Some(_) => Ok(opportunities),
    }
}
