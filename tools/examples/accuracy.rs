//! How `trail` compares with the best of the other strategies, on real motion and real links.
//!
//! `accuracy DIR [MOTION.csv]... [FILTER]...` ranks the strategies in each case as `waylay compare`
//! does, and prints the best rival's error over `trail`'s, on the given link and on the worse one.
//! `DIR` has the folders `motion` and
//! `network`, and any recordings that are named take the place of its two duels. With filters, only
//! the cases whose line has every one of those words are run. It exits with 1 if a target is missed.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use waylay::kernel::Time;
use waylay::motion::{ReadOptions, Recording};
use waylay::net::{self, LinkSpec, Preset, RecordingOptions};
use waylay::value::{DataFile, Problem};
use waylay_cli::Disk;
use waylay_cli::compare::{self, Benchmark, Entry, Limits, Options};

const DUELS: [&str; 2] = ["melee-duel.csv", "quake-duel.csv"];
const TRACES: [(&str, &str); 3] =
    [("5g", "5g-urban.txt"), ("starlink", "starlink-rtt.csv"), ("lte", "Verizon-LTE-short.down")];
const BUDGETS: [f64; 3] = [250.0, 500.0, 1000.0];
const DELAYS_MS: [i64; 4] = [0, 75, 150, 300];

/// Errors and pops count as at least this share of a frame's movement, and no gain as more than
/// `CAP`, so that a few perfect cases do not carry the mean.
const FLOOR: f64 = 0.01;
const CAP: f64 = 10.0;

/// The least mean gain over the rivals that do not batch. The mean over all rivals has no target.
const UNBATCHED_GAIN: f64 = 2.0;

/// The most that `trail`'s error may be over that of any rival, in any case and on either link.
const WORST_RATIO: f64 = 1.1;

/// A rival is tuned in full if a quick search leaves it within this many times the best one's error.
const CLOSE: f64 = 1.25;

type Figure = fn(&Entry) -> f64;

/// One case: the rival's figures over `trail`'s.
struct Gain {
    case: [String; 4],
    error: f64,
    /// The same on the worse link, and against only the rivals that do not batch.
    worse: f64,
    unbatched: f64,
    pops: f64,
}

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let Some(folder) = arguments.next().map(PathBuf::from) else {
        eprintln!("usage: accuracy DIR [MOTION.csv]... [FILTER]...");
        return ExitCode::from(2);
    };
    let (motions, filters): (Vec<_>, Vec<_>) = arguments.partition(|word| word.ends_with(".csv"));
    let motions = match motions.is_empty() {
        true => DUELS.map(|name| folder.join("motion").join(name)).into(),
        false => Vec::from_iter(motions.into_iter().map(PathBuf::from)),
    };
    match grid(&folder, &motions, &filters) {
        Ok(gains) => ExitCode::from(u8::from(!summarise(&gains))),
        Err(problem) => {
            eprintln!("{problem}");
            ExitCode::from(2)
        }
    }
}

fn grid(folder: &Path, motions: &[PathBuf], filters: &[String]) -> Result<Vec<Gain>, Problem> {
    let read = |path: &Path| DataFile::read(&Disk::default(), path);
    let mut links = vec![("lan", LinkSpec::from(Preset::Lan)), ("wifi", Preset::Wifi.into())];
    for (name, file) in TRACES {
        let file = read(&folder.join("network").join(file))?;
        let recording = net::Recording::read(&file, &RecordingOptions::default())?;
        links.push((name, LinkSpec::from(&recording)));
    }
    let errors = "   trail   rival   gain";
    println!("{:30} {:>22} {:>22}", "", "given link", "worse link");
    println!("motion link      budget  delay{errors}{errors} unbatched  best rivals");
    let mut gains = Vec::new();
    for path in motions {
        let recording = Recording::read(&read(path)?, &ReadOptions::default())?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let motion = name.split('-').next().unwrap_or_default();
        for (link, spec) in &links {
            let bench = Benchmark::new(&recording, Options::over(spec.clone()))?;
            for (budget, delay) in
                BUDGETS.into_iter().flat_map(|budget| DELAYS_MS.map(|delay| (budget, delay)))
            {
                let case = [
                    motion.to_owned(),
                    link.to_string(),
                    format!("{budget}B/s"),
                    format!("{delay}ms"),
                ];
                if filters.iter().all(|filter| case.contains(filter)) {
                    gains.push(gain(
                        &bench,
                        Limits { budget, delay: Time::from_millis(delay) },
                        case,
                    )?);
                }
            }
        }
    }
    if gains.is_empty() { Err(Problem::new("no case has all of those words")) } else { Ok(gains) }
}

fn is_batched(name: &str) -> bool {
    name.ends_with("-batched")
}

/// The strategies that are worth tuning in full: `trail`, `threshold`, the two that batch if there
/// is a delay to batch in, and whichever of the rest a quick search finds close to the best rival.
fn shortlist(bench: &Benchmark, limits: Limits) -> Vec<&'static str> {
    let mut rivals = compare::names();
    rivals.retain(|&name| name != "trail" && (limits.delay > Time::ZERO || !is_batched(name)));
    let errors = compare::screen(bench, limits, &rivals);
    let least = errors.iter().copied().fold(f64::INFINITY, f64::min);
    let is_close = |&(name, error): &(&str, f64)| {
        name == "threshold" || is_batched(name) || error <= CLOSE * least
    };
    let close = rivals.into_iter().zip(errors).filter(is_close);
    close.map(|(name, _)| name).chain(["trail"]).collect()
}

/// Runs one case, and prints its line. Errors are in frames of movement.
fn gain(bench: &Benchmark, limits: Limits, case: [String; 4]) -> Result<Gain, Problem> {
    let mut entries = compare::rank(bench, limits, &shortlist(bench, limits), &|| {});
    entries.retain(|entry| entry.bytes_per_s <= limits.budget);
    let floored = |figure: f64| (figure / bench.frame_movement()).max(FLOOR);
    let best = |is_wanted: fn(&str) -> bool, figure: Figure| {
        let wanted = entries.iter().filter(|entry| is_wanted(entry.name));
        let best = wanted.min_by(|a, b| figure(a).total_cmp(&figure(b)));
        best.ok_or_else(|| Problem::new(format!("{case:?} is over its budget")))
    };
    let (given, worse): (Figure, Figure) = (Entry::error, |entry| entry.worse_link_error);
    let trail = best(|name| name == "trail", given)?;
    let over_trail =
        |rival: &Entry, figure: Figure| (floored(figure(rival)) / floored(figure(trail))).min(CAP);

    let rival = best(|name| name != "trail", given)?;
    let worse_rival = best(|name| name != "trail", worse)?;
    let unbatched = best(|name| name != "trail" && !is_batched(name), given)?;
    let [motion, link, budget, delay] = &case;
    let mut line = format!("{motion:6} {link:8} {budget:>7} {delay:>6}");
    for (rival, figure) in [(rival, given), (worse_rival, worse)] {
        let [ours, theirs] = [trail, rival].map(|entry| floored(figure(entry)));
        line += &format!(" {ours:7.3} {theirs:7.3} {:6.2}", over_trail(rival, figure));
    }
    let unbatched = over_trail(unbatched, given);
    println!("{line} {unbatched:9.2}  {}, {}", rival.name, worse_rival.name);
    Ok(Gain {
        error: over_trail(rival, given),
        worse: over_trail(worse_rival, worse),
        unbatched,
        pops: over_trail(rival, |entry| entry.measures.pop_rms().unwrap_or(f64::INFINITY)),
        case,
    })
}

/// The geometric mean, the median and the least of some gains.
fn summary(gains: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut gains: Vec<f64> = gains.collect();
    gains.sort_by(f64::total_cmp);
    let (count, logs) = (gains.len(), gains.iter().map(|&gain| libm::log(gain)));
    let median = gains[(count - 1) / 2].midpoint(gains[count / 2]);
    [libm::exp(logs.sum::<f64>() / count as f64), median, gains[0]]
}

/// Prints the summaries, and says whether every target is met.
fn summarise(gains: &[Gain]) -> bool {
    println!("\n{:10} {:>20} {:>20} {:>20}", "", "given link", "worse link", "unbatched rivals");
    println!("{:10}{}", "gain", "   mean median  least".repeat(3));
    let figures: [fn(&Gain) -> f64; 3] = [|it| it.error, |it| it.worse, |it| it.unbatched];
    let row = |label: &str, is_chosen: &dyn Fn(&&Gain) -> bool| {
        let row = figures.map(|figure| summary(gains.iter().filter(is_chosen).map(figure)));
        let cells = row.as_flattened().iter().map(|figure| format!("{figure:7.2}"));
        println!("{label:10}{}", cells.collect::<String>());
        row
    };
    for axis in 0..4 {
        let mut words: Vec<&String> = Vec::new();
        for gain in gains {
            words.extend(Some(&gain.case[axis]).filter(|word| !words.contains(word)));
        }
        for word in words {
            row(word, &|gain| gain.case[axis] == *word);
        }
    }
    let [[gain, median, least], [worse_gain, worse_median, worse_least], [unbatched, ..]] =
        row("all", &|_| true);
    let [pops, ..] = summary(gains.iter().map(|gain| gain.pops));
    println!();
    for (name, figure) in [
        ("gain", gain),
        ("median_gain", median),
        ("pop_gain", pops),
        ("worst_ratio", 1.0 / least),
        ("worse_link_gain", worse_gain),
        ("worse_link_median_gain", worse_median),
        ("worse_link_worst_ratio", 1.0 / worse_least),
        ("unbatched_gain", unbatched),
        ("capped_cases", gains.iter().filter(|gain| gain.error == CAP).count() as f64),
    ] {
        println!("trail.{name} {figure:.3}");
    }
    let misses = gains.iter().filter(|it| 1.0 / it.error.min(it.worse) > WORST_RATIO).count();
    let targets = [
        (
            format!("a mean gain of {UNBATCHED_GAIN} over rivals that do not batch"),
            unbatched >= UNBATCHED_GAIN,
        ),
        ("no more pops than the best rival, as a mean".to_owned(), pops >= 1.0),
        (
            format!("at most {WORST_RATIO} times any rival's error on both links ({misses} over)"),
            misses == 0,
        ),
    ];
    println!();
    for (target, is_met) in &targets {
        println!("{:7}{target}", if *is_met { "met" } else { "MISSED" });
    }
    targets.iter().all(|(_, is_met)| *is_met)
}
