//! The values that one path takes: `20ms,40ms`, `0..=8`, `0ms..=100ms:20ms` or `0.01..1.0:log`.

use std::collections::BTreeSet;

use waylay::kernel::{Stream, Time};
use waylay::value::Problem;

use crate::search::Range;

/// The most values that one path may be given.
const MAX_VALUES: usize = 1_000_000;

/// A path, and the values that it may take.
#[derive(Clone, Debug)]
pub struct Axis {
    pub path: String,
    values: Values,
}

#[derive(Clone, Debug)]
enum Values {
    /// Each as `--set` would take it.
    Listed(Vec<String>),
    /// A range that has no step.
    Between(Interval),
}

#[derive(Clone, Debug)]
struct Interval {
    low: f64,
    high: f64,
    unit: String,
    has_end: bool,
    is_log: bool,
    /// Whether its ends are written with neither a point nor a unit.
    is_whole: bool,
}

impl Axis {
    /// Reads `PATH=VALUES`.
    pub fn parse(text: &str) -> Result<Axis, Problem> {
        let (path, values) = text.split_once('=').ok_or_else(|| {
            Problem::new(format!("{text:?} gives no values to vary"))
                .hint("write PATH=V1,V2, such as network.latency=20ms,80ms")
        })?;
        Axis::of(path, values)
    }

    /// Reads values and ranges with commas between them.
    pub fn of(path: &str, values: &str) -> Result<Axis, Problem> {
        let items = split_at_commas(values);
        let mut listed = Vec::new();
        for item in &items {
            match range(item).map_err(|reason| Problem::new(format!("{path}={item}: {reason}")))? {
                None => listed.push((*item).to_owned()),
                Some(Values::Listed(steps)) if listed.len() <= MAX_VALUES => listed.extend(steps),
                Some(Values::Listed(_)) => break,
                Some(values) if items.len() == 1 => return Axis::new(path, values),
                Some(Values::Between(_)) => return Err(needs_step(path)),
            }
        }
        Axis::listed(path, listed)
    }

    /// An axis with just these values.
    pub fn listed(path: &str, values: Vec<String>) -> Result<Axis, Problem> {
        let mut seen = BTreeSet::new();
        if values.is_empty() || values.iter().any(String::is_empty) {
            return Err(Problem::new(format!("a value of {path} is missing"))
                .hint("write the values with one comma between each two"));
        } else if values.len() > MAX_VALUES {
            return Err(Problem::new(format!("{path} has more than {MAX_VALUES} values")));
        } else if let Some(twice) = values.iter().find(|&value| !seen.insert(value)) {
            return Err(Problem::new(format!("{path} is given the value {twice} twice"))
                .hint("a comma parts two values; a fraction is written with a point"));
        }
        // A row is one line.
        let values = values.iter().map(|value| value.replace(char::is_control, " "));
        Axis::new(path, Values::Listed(values.collect()))
    }

    fn new(path: &str, values: Values) -> Result<Axis, Problem> {
        match path.trim() {
            "seed" => Err(Problem::new("the seed is not a setting").hint("use --seeds A..B")),
            path => Ok(Axis { path: path.to_owned(), values }),
        }
    }

    /// Every value, if they can be counted.
    pub fn values(&self) -> Result<&[String], Problem> {
        match &self.values {
            Values::Listed(values) => Ok(values),
            Values::Between(_) => Err(needs_step(&self.path)),
        }
    }

    /// The axis as a search sees it.
    pub fn range(&self) -> Range {
        match &self.values {
            Values::Listed(values) if is_in_order(values) => Range::Steps(values.len()),
            Values::Listed(values) => Range::Choice(values.len()),
            Values::Between(Interval { low, high, is_log: true, .. }) => Range::Log(*low, *high),
            Values::Between(Interval { low, high, .. }) => Range::Linear(*low, *high),
        }
    }

    /// The value for a number in its [`range`](Axis::range).
    pub fn at(&self, number: f64) -> String {
        match &self.values {
            Values::Listed(values) => values[number as usize].clone(),
            Values::Between(interval) => interval.near(number),
        }
    }

    /// The value that lies `share` of the way along, from 0 up to 1.
    pub fn at_share(&self, share: f64) -> String {
        self.at(match self.range() {
            Range::Steps(count) | Range::Choice(count) => share * count as f64,
            Range::Linear(low, high) => low + (high - low) * share,
            Range::Log(low, high) => low * libm::pow(high / low, share),
        })
    }

    /// A value drawn at random.
    pub fn draw(&self, luck: &mut Stream) -> String {
        self.at_share(luck.unit())
    }
}

fn needs_step(path: &str) -> Problem {
    Problem::new(format!("the range of {path} has no step"))
        .hint("add one, as in 0ms..=100ms:20ms, or draw from it with --samples N")
}

/// Splits at the commas that are outside brackets and quotes.
fn split_at_commas(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    let items = text.split(|c| {
        match c {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = is_quoted,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => return c == ',' && depth == 0,
        }
        false
    });
    items.map(str::trim).collect()
}

/// A number and its unit, which may be empty.
fn quantity(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let number = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    let value: f64 = number.parse().ok()?;
    (value.is_finite() && !text.ends_with('.')).then(|| (value, text[number.len()..].trim()))
}

/// `texts` as numbers of one unit. Times in different units become milliseconds.
fn in_one_unit(texts: &[&str]) -> Option<(Vec<f64>, String)> {
    let read: Vec<(f64, &str)> = texts.iter().map(|text| quantity(text)).collect::<Option<_>>()?;
    let unit = read.iter().map(|&(_, unit)| unit).max()?;
    if read.iter().all(|&(number, other)| other == unit || number == 0.0 && other.is_empty()) {
        return Some((read.iter().map(|&(number, _)| number).collect(), unit.to_owned()));
    }
    let times = texts.iter().map(|text| text.trim().parse().ok().map(Time::as_millis_f64));
    Some((times.collect::<Option<_>>()?, "ms".to_owned()))
}

fn is_in_order(values: &[String]) -> bool {
    in_one_unit(&Vec::from_iter(values.iter().map(String::as_str)))
        .is_some_and(|(numbers, _)| numbers.is_sorted() || numbers.iter().rev().is_sorted())
}

/// What `item` stands for, if it is a range.
fn range(item: &str) -> Result<Option<Values>, String> {
    let Some((low, rest)) = item.split_once("..").filter(|(low, _)| quantity(low).is_some()) else {
        return Ok(None);
    };
    let (has_end, rest) = rest.strip_prefix('=').map_or((false, rest), |rest| (true, rest));
    let mut written: Vec<&str> = [low].into_iter().chain(rest.splitn(2, ':')).collect();
    let is_log = written.pop_if(|step| step.trim() == "log").is_some();
    let (numbers, unit) = in_one_unit(&written)
        .filter(|(numbers, _)| numbers.len() >= 2)
        .ok_or("write a range in one unit, such as 0..=8 or 0ms..=100ms:20ms")?;
    let is_whole = written.iter().all(|text| text.trim().parse::<i64>().is_ok());
    let interval = Interval { low: numbers[0], high: numbers[1], unit, has_end, is_log, is_whole };
    if interval.low > interval.high || interval.low == interval.high && !has_end {
        return Err("it holds no value: A..B leaves out B, and A..=B takes it in".to_owned());
    } else if is_log && interval.low <= 0.0 {
        return Err("a range with :log starts above zero".to_owned());
    }
    match numbers.get(2).copied().or((is_whole && !is_log).then_some(1.0)) {
        Some(step) => interval.steps(step).map(|steps| Some(Values::Listed(steps))),
        None => Ok(Some(Values::Between(interval))),
    }
}

impl Interval {
    fn steps(&self, step: f64) -> Result<Vec<String>, String> {
        // The margin keeps 0.0..=0.3:0.1 from losing its end to rounding.
        let margin = if self.has_end { 1e-9 } else { -1e-9 };
        let last = ((self.high - self.low) / step + margin).floor();
        if step <= 0.0 {
            return Err("a step is more than zero".to_owned());
        } else if last >= MAX_VALUES as f64 {
            return Err(format!("it has more than {MAX_VALUES} values: give it a larger :STEP"));
        }
        let at = |index| self.written(self.low + index as f64 * step, decimals(step) + 6);
        Ok((0..=last as usize).map(at).collect())
    }

    /// A value in the range that is near `number`, and short enough to paste.
    fn near(&self, number: f64) -> String {
        let size = if self.is_log { number } else { self.high - self.low };
        let decimals = if self.is_whole { 0 } else { decimals(size / 200.0) };
        let scale = libm::exp10(decimals as f64);
        let most = if self.has_end { self.high } else { self.high - 1.0 / scale };
        self.written(((number * scale).round() / scale).min(most).max(self.low), decimals + 6)
    }

    fn written(&self, number: f64, decimals: usize) -> String {
        let short: f64 = format!("{number:.decimals$}").parse().unwrap_or(number);
        format!("{}{}", short + 0.0, self.unit)
    }
}

/// How many decimals it takes to show the first digit of `size`.
fn decimals(size: f64) -> usize {
    (-libm::log10(size).floor()).clamp(0.0, 30.0) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Result<String, String> {
        let values = Axis::of("x", text).and_then(|axis| Ok(axis.values()?.join(" ")));
        values.map_err(|problem| problem.to_line())
    }

    #[test]
    fn lists_and_ranges_give_the_values_written() {
        for (text, expected) in [
            ("0..3", "0 1 2"),
            ("-1..=1, 8", "-1 0 1 8"),
            ("0.0..=0.3:0.1", "0 0.1 0.2 0.3"),
            ("0..0.3:0.1", "0 0.1 0.2"),
            ("500ms..=1s:0.25s", "500ms 750ms 1000ms"),
            ("1Mbit/s..=2Mbit/s:1Mbit/s", "1Mbit/s 2Mbit/s"),
            (r#"A(b: 1, c: 2),"d,\"e",../f.csv"#, r#"A(b: 1, c: 2) "d,\"e" ../f.csv"#),
        ] {
            assert_eq!(values(text).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn a_range_that_is_empty_endless_or_mixed_is_refused() {
        for (text, complaint) in [
            ("3..3", "holds no value"),
            ("0..9:0", "more than zero"),
            ("0..99999999999999", "more than 1000000"),
            ("1..2s", "one unit"),
            ("1..log", "one unit"),
            ("0ms..9ms", "no step"),
            ("0..9:log", "above zero"),
            ("0,1,0,2", "twice"),
            ("1,,2", "missing"),
        ] {
            assert!(values(text).unwrap_err().contains(complaint), "{text}");
        }
    }

    #[test]
    fn a_range_with_no_step_gives_short_values_within_its_ends() {
        let at = |text, share| Axis::of("x", text).unwrap().at_share(share);

        assert_eq!(at("0ms..300ms", 1.0 / 3.0), "100ms");
        assert_eq!(at("0ms..300ms", 0.99999), "299ms");
        assert_eq!(at("0.001..=0.1:log", 0.5), "0.01");
        assert_eq!(at("1..=1000:log", 0.5), "32");
    }
}
