//! `waylay compare`

use std::path::PathBuf;

use waylay::kernel::Time;
use waylay::motion::{Columns, ReadOptions, Recording, Up};
use waylay::net::{self, LinkChanges, LinkSettings, LinkSpec, Preset, Share};
use waylay::value::{DataFile, Problem, Spanned, Value, rounded};

use super::{Held, Shell};
use crate::arguments::{TraceOptions, word};
use crate::compare::{self, Benchmark, Limits, Options, Report, TradeOff};
use crate::output_kind::OutputKind;
use crate::terminal::{print_json, progress, say};
use crate::{Disk, Error, view};

/// The flags that say how to read a trace. Without one, they were meant for the motion.
const OF_A_TRACE: [&str; 7] =
    ["latency", "format", "flow", "column", "unit", "one_way", "interval"];

/// Rank smoothing strategies on your motion and your link
///
/// Every strategy is tuned on the first half of the motion, within the budget and the delay, and
/// scored on the second half. Without a budget or a delay, it shows what each would buy, and
/// recommends a point.
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("of a trace").multiple(true).requires("trace").conflicts_with("link").args(OF_A_TRACE)))]
#[command(after_help = "Examples:
  waylay compare --motion run.csv --trace ping.txt
  waylay compare --motion run.csv --link lte --budget 500 --delay 150ms
  waylay compare --motion run.tsv --columns t=Clock:ms,entity=Pawn,x=East,y=North")]
pub struct Arguments {
    /// A table of times and positions
    #[arg(long, value_name = "FILE")]
    motion: PathBuf,
    /// A network recording for the link to follow, such as a ping log
    #[arg(long, value_name = "FILE", conflicts_with = "link")]
    trace: Option<PathBuf>,
    /// A ready-made link: lan, wifi, dsl, lte, satellite or terrible [default: wifi]
    #[arg(long, value_name = "PRESET", value_parser = word::<Preset>)]
    link: Option<Preset>,
    /// The bytes a second allowed for each entity, headers included
    #[arg(long, value_name = "BYTES_PER_S", value_parser = between(10.0, 1e7))]
    budget: Option<f64>,
    /// The delay allowed, the link's own included
    #[arg(long, value_name = "TIME", value_parser = delay)]
    delay: Option<Time>,
    /// Write what each strategy showed in the scored half, as t,entity,strategy,x,y[,z]
    #[arg(long, value_name = "FILE")]
    frames: Option<PathBuf>,
    /// Write a page with the strategies animated side by side, the ranking and the trade-offs
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Rank only these strategies
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<String>,
    /// The share of packets lost, from 0 to 1, for a recording that does not say
    #[arg(long, value_name = "SHARE", value_parser = share)]
    loss: Option<Share>,
    /// The latency, one way, beneath a capture or a Mahimahi trace, which do not give it [default: 20ms]
    #[arg(long, value_name = "TIME", value_parser = delay)]
    latency: Option<Time>,
    /// One owner has all the entities, as a server does, and they share packets
    #[arg(long)]
    shared: bool,
    /// The bytes of header on each packet
    #[arg(long, value_name = "BYTES", default_value_t = 32, value_parser = clap::value_parser!(u16).range(..=500))]
    header: u16,
    /// The owner's ticks a second [default: the recording's, if it is regular, or else 60]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    tick_rate: Option<u32>,
    /// The observer's frames a second
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..=1000))]
    render_rate: u32,
    /// A factor on the number of settings that are tried
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = between(0.01, 100.0))]
    effort: f64,
    /// The seed of the link's luck and of the search
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten, next_help_heading = "Reading the motion")]
    reading: Reading,
    #[command(flatten, next_help_heading = "Reading the trace")]
    trace_options: TraceOptions,
}

#[derive(clap::Args)]
struct Reading {
    /// Which column is which, by header or number: t, entity, x, y, z, facing, head, qx, qy, qz,
    /// qw. Add a unit after a colon: s, ms, us, ns, frames, deg or rad
    #[arg(long, value_name = "ROLE=COLUMN,...")]
    columns: Vec<String>,
    /// The times are frame numbers, or each row is a frame, at this many a second [default: by a
    /// deltaTime column]
    #[arg(long, value_name = "N", value_parser = between(0.1, 1000.0))]
    frame_rate: Option<f64>,
    /// A step longer than this is a teleport [default: worked out from the recording]
    #[arg(long, value_name = "LENGTH", value_parser = between(1e-12, 1e15))]
    teleport: Option<f64>,
    /// The axis that is up, y or z [default: the one that rotations are mostly about]
    #[arg(long, value_name = "AXIS", value_parser = word::<Up>)]
    up: Option<Up>,
}

fn between(low: f64, high: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| (low..=high).contains(number));
        number.ok_or_else(|| format!("write a number from {low} to {high}"))
    }
}

fn delay(text: &str) -> Result<Time, String> {
    Some(word(text)?)
        .filter(|&delay| delay <= Time::from_secs(5))
        .ok_or_else(|| "the delay is at most 5s".to_owned())
}

fn share(text: &str) -> Result<Share, String> {
    text.parse::<f64>().map_or_else(
        |_| word(text),
        |number| {
            Value::of(&number).and_then(|value| value.read()).map_err(|problem| problem.to_line())
        },
    )
}

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    let names = arguments.names()?;
    let recording = arguments.recording(shell.disk)?;
    let (link, about_link) = arguments.link(shell.disk)?;
    arguments.html.iter().try_for_each(|path| shell.disk.check_output(path, OutputKind::Page))?;
    arguments
        .frames
        .iter()
        .try_for_each(|path| shell.disk.check_output(path, OutputKind::Frames))?;
    let frames = arguments.frames.as_deref().map(|path| shell.disk.create(path)).transpose()?;
    let mut understood = recording.understood();
    understood.push(("link", about_link));
    let lines = compare::labelled(&understood);
    if shell.json {
        say(lines.trim_end());
    } else {
        write!(shell.out, "{lines}")?;
        shell.out.flush()?;
    }

    let Arguments { budget, delay, seed, render_rate, tick_rate, header, shared, effort, .. } =
        arguments;
    let options =
        Options { link, seed, render_rate, tick_rate, header: header.into(), shared, effort };
    let bench = Benchmark::new(&recording, options)?;
    let grid =
        (budget.is_none() || delay.is_none()).then(|| TradeOff::new(&bench, budget, delay, &names));
    let bar = progress(
        compare::trials(&bench, &names) + grid.as_ref().map_or(0, |grid| grid.trials(&bench)),
    );
    let advance = || bar.inc(1);
    let cells = grid.as_ref().map(|grid| grid.search(&bench, &advance)).unwrap_or_default();
    let given = budget.zip(delay).map(|(budget, delay)| Limits { budget, delay });
    let limits = given.or(TradeOff::recommend(&bench, &cells).map(|cell| cell.limits));
    let limits = limits.ok_or_else(|| Problem::new("there is no strategy to rank"))?;
    let entries = compare::rank(&bench, limits, &names, &advance);
    bar.finish_and_clear();

    let report =
        Report { recording: &recording, bench: &bench, understood, cells, limits, entries };
    if let Some(mut frames) = frames {
        report.write_frames(&mut frames).map_err(|error| {
            Error::file(arguments.frames.as_deref().unwrap_or(&arguments.motion), error)
        })?;
        frames.finish()?;
    }
    if let Some(path) = &arguments.html {
        view::report::of_comparison(&report, render_rate).write(path, shell.disk)?;
    }
    match shell.json {
        true => print_json(shell.out, &report.to_json())?,
        false => report.write_text(shell.out)?,
    }
    Ok(true)
}

impl Arguments {
    fn names(&self) -> Result<Vec<&'static str>, Problem> {
        let known = compare::names();
        let find = |name: &String| {
            let found = known.iter().copied().find(|known| known.eq_ignore_ascii_case(name.trim()));
            found.ok_or_else(|| Problem::unknown("strategy", &Spanned::from(name), &known))
        };
        if self.only.is_empty() { Ok(known) } else { self.only.iter().map(find).collect() }
    }

    fn recording(&self, disk: &Disk) -> Result<Recording, Problem> {
        let Reading { ref columns, frame_rate, teleport, up } = self.reading;
        let columns: Columns = columns.join(",").parse()?;
        Recording::read(
            &DataFile::read(disk, &self.motion)?,
            &ReadOptions { columns, frame_rate, teleport, up },
        )
    }

    /// The link that follows `recording`, and what to say about a latency that it does not give.
    fn beneath(&self, recording: &net::Recording) -> Result<(LinkSpec, String), Problem> {
        let link = LinkSpec::from(recording);
        match (recording.summary().rtt_median_ms, self.latency) {
            (Some(_), Some(_)) => {
                Err(Problem::new("this recording has its own delays").hint("leave out --latency"))
            }
            (Some(_), None) => Ok((link, String::new())),
            (None, None) => {
                Ok((link, "; the latency is taken as 20ms, which --latency can change".to_owned()))
            }
            (None, Some(latency)) => {
                let settings =
                    LinkSettings { latency: Some(latency.into()), ..LinkSettings::default() };
                Ok((
                    link.with(&LinkChanges::new(settings, None)?),
                    format!("; the latency is {latency}"),
                ))
            }
        }
    }

    /// The link, and what to say about it.
    fn link(&self, disk: &Disk) -> Result<(LinkSpec, String), Problem> {
        let (link, mut about) = match &self.trace {
            Some(path) => {
                let recording =
                    net::Recording::open(disk, path, &self.trace_options.clone().into())?;
                let summary = recording.summary();
                let is_unsaid = summary.loss.is_none() && self.loss.is_none();
                let caution =
                    if is_unsaid { "; it records no loss, which --loss can add" } else { "" };
                let (link, latency) = self.beneath(&recording)?;
                (link, format!("{}{latency}{caution}", summary.note()))
            }
            None => {
                let preset = self.link.unwrap_or(Preset::Wifi);
                let how = if self.link.is_none() {
                    ", since neither --link nor --trace was given"
                } else {
                    ""
                };
                (preset.into(), format!("the {} preset{how}", format!("{preset:?}").to_lowercase()))
            }
        };
        let Some(loss) = self.loss else { return Ok((link, about)) };
        about += &format!("; {}% of packets lost", rounded(100.0 * loss.get()));
        let changes =
            LinkChanges::new(LinkSettings { loss: Some(loss), ..LinkSettings::default() }, None)?;
        Ok((link.with(&changes), about))
    }
}
