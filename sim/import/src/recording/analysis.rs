//! From what a file says to its figures and a link that follows it, in one way for every format.

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem, rounded};

use super::arrivals::Ticks;
use super::cellular::Cellular;
use super::fit::Fit;
use super::flows::Flow;
use super::formats::{self, Contents};
use super::probes::{Probe, Probes, UNSTAMPED, check_count};
use super::replay::{Delays, Replay};
use super::runs::Runs;
use super::samples::{Facts, Stamped};
use super::timing::Timeline;
use super::{RecordingOptions, Summary, clock};

/// Samples further apart than this say little about a game's packets, which come many times faster.
const SPARSE: Time = Time::from_millis(150);

/// An interval as short as any that a file without times is likely to have.
const SHORT_INTERVAL: Time = Time::from_millis(10);

/// The usual interval of `ping`, and a longer one.
const LONG_INTERVALS: [Time; 2] = [Time::from_secs(1), Time::from_secs(2)];

/// A recording as it was understood. If the file does not give the interval, it is a second here.
pub(super) struct Analysis {
    pub summary: Summary,
    pub replay: Replay,
    pub doubt: Option<Doubt>,
}

/// Why no link can follow a recording until the user gives its interval.
pub(super) struct Doubt {
    pub problem: Problem,
    /// Whether the figures of its summary depend on that too.
    pub changes_summary: bool,
    /// Whether the file has no clock at all, as opposed to one whose unit is not known.
    pub is_untimed: bool,
}

pub(super) fn analyse(file: &DataFile, options: &RecordingOptions) -> Result<Analysis, Problem> {
    if options.interval == Some(Time::ZERO) {
        return Err(file.problem("the interval between samples cannot be zero"));
    }
    let (format, contents) = formats::read(file, options)?;
    let mut analysis = match contents {
        Contents::Probes(flow, facts) => of_probes(file, options, flow, facts)?,
        Contents::Arrivals(packets, facts) => of_arrivals(file, options, &packets, facts)?,
        Contents::Opportunities(opportunities) => {
            let trace = Cellular { opportunities, start: options.start.unwrap_or_default() };
            let summary = Summary::of_cellular(&trace);
            Analysis { summary, replay: Replay::Cellular(trace.into()), doubt: None }
        }
    };
    analysis.summary.format = format;
    Ok(analysis)
}

fn of_probes(
    file: &DataFile,
    options: &RecordingOptions,
    mut flow: Flow,
    mut facts: Facts,
) -> Result<Analysis, Problem> {
    let given = options.interval;
    let unit = clock::convert_counts(&mut flow, &mut facts).filter(|_| given.is_none());
    if let Some((unit, column)) = unit.zip(facts.clock.as_ref()) {
        facts.description += &format!(", timed in {unit} by {column}");
    }
    let Runs { all: runs, duplicates, .. } = Runs::of(flow, file)?;
    facts.lists_losses |= runs.iter().any(|run| run.is_numbered);
    // The span and the spacing are those of the times that stand in the file, if they cover it.
    let written = match &runs[..] {
        [only] if given.is_none() && facts.stamped != Stamped::Sending => {
            Vec::from_iter(only.probes.iter().map(|it| it.sent))
        }
        _ => Vec::new(),
    };
    let timeline = Timeline::new(runs, &facts);
    let at = |interval| Probes::new(timeline.probes(interval), &facts, duplicates, file);
    let is_literal = |probes: &Probes| options.literal.unwrap_or(probes.spacing <= SPARSE);
    let analysis = |probes: &Probes| {
        let fit = Fit::of(probes, is_literal(probes));
        let summary = Summary::of_probes(&facts.description, probes, &fit, is_literal(probes));
        let trace = Delays::of(probes, options.start.unwrap_or_default()).into();
        let replay = if is_literal(probes) {
            Replay::Delays(trace)
        } else {
            Replay::Fitted(fit.into(), trace)
        };
        Analysis { summary, replay, doubt: None }
    };
    if given.is_some() || timeline.is_timed() {
        let probes = at(given)?;
        let mut analysis = analysis(&probes);
        if timeline.has_fine_stamps && !written.contains(&UNSTAMPED) {
            analysis.summary.time_by(&written);
        }
        if given.is_some() || facts.clock.is_none() {
            analysis.summary.read_as += &format!(", one every {}", probes.spacing);
        }
        return Ok(analysis);
    }

    // The interval matters only if two that are far apart give different results.
    let usual = at(Some(LONG_INTERVALS[0]))?;
    let other = at(Some(if facts.is_slow { LONG_INTERVALS[1] } else { SHORT_INTERVAL }))?;
    let mut analysis = analysis(&usual);
    let changes_summary = !usual.outages.is_empty()
        || !other.outages.is_empty()
        || Fit::of(&other, is_literal(&other)).to_string() != analysis.summary.link;
    let is_constant = usual.all.iter().all(|it| it.round_trip == Some(usual.sorted[0]));
    let changes_link = changes_summary || is_literal(&other) && !is_constant;
    let is_untimed = facts.stamped != Stamped::Steps;
    let lack = match is_untimed {
        false => "the unit of its times is not stated",
        true => "it has no times, or none that are fine enough",
    };
    let problem = file
        .problem(format_args!("{lack}, and the time between its probes changes the result"))
        .hint("give `interval` (--interval): 1s for a plain ping, or 50ms for ping -i 0.05");
    analysis.summary.forget_times(!changes_link);
    analysis.doubt = changes_link.then_some(Doubt { problem, changes_summary, is_untimed });
    Ok(analysis)
}

/// Packets that were seen at one end only.
fn of_arrivals(
    file: &DataFile,
    options: &RecordingOptions,
    packets: &[(Time, u32)],
    facts: Facts,
) -> Result<Analysis, Problem> {
    check_count(packets.len() as i64, file)?;
    if options.literal == Some(false) {
        return Err(file
            .problem("a capture gives no latency, so no fitted link can take its place")
            .hint("leave out `literal`"));
    }
    let facts = Facts { is_one_way: true, ..facts };
    let (times, flow) = (Vec::from_iter(packets.iter().map(|&(time, _)| time)), &facts.description);
    let ticks = Ticks::of(&times, options.interval).ok_or_else(|| {
        file.problem(format_args!("{flow} keeps no steady rate over its {} packets, so their arrivals do not show how late each is", times.len()))
            .hint("take the flow from the server, captured at a client, or give the time between its ticks as `interval` (--interval)")
    })?;
    let probe = |&(sent, late): &(Time, Time)| Probe { sent, round_trip: Some(late + late) };
    let probes = Probes::new(ticks.arrivals.iter().map(probe).collect(), &facts, 0, file)?;
    let mut read_as = format!("{flow}, sent every {} ms", rounded(ticks.interval.as_millis_f64()));
    if ticks.trimmed > Time::ZERO {
        let trimmed = rounded(ticks.trimmed.as_secs_f64());
        read_as += &format!(", less {trimmed} s at its ends in which it is far slower");
    }
    let summary = Summary::of_arrivals(read_as, &probes, ticks.interval, packets);
    let trace = Delays::of(&probes, options.start.unwrap_or_default());
    Ok(Analysis { summary, replay: Replay::Jitter(trace.into()), doubt: None })
}
