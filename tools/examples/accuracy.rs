//! How `trail` compares with the best of the other strategies, on real motion and real links.
//!
//! `accuracy DIR [MOTION.csv]... [FILTER]...` ranks the strategies in each case as `waylay compare`
//! does, and prints the best rival's error over `trail`'s. `DIR` has the folders `motion` and
//! `network`, and any recordings that are named take the place of its two duels. With filters, only
//! the cases whose line has every one of those words are run. It exits with 1 if the target is missed.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use waylay::kernel::Time;
use waylay::motion::{ReadOptions, Recording};
use waylay::net::{self, LinkSpec, Preset, RecordingOptions};
use waylay::value::{DataFile, Problem};
use waylay_cli::Disk;
use waylay_cli::compare::{self, Entry, Limits, Setting, Stage};

const DUELS: [&str; 2] = ["melee-duel.csv", "quake-duel.csv"];
const TRACES: [(&str, &str); 3] =
    [("5g", "5g-urban.txt"), ("starlink", "starlink-rtt.csv"), ("lte", "Verizon-LTE-short.down")];
const BUDGETS: [f64; 3] = [250.0, 500.0, 1000.0];
const DELAYS_MS: [i64; 4] = [0, 75, 150, 300];

/// Errors and pops count as at least this share of a frame's movement, and no gain as more than
/// `CAP`, so that a few perfect cases do not carry the mean.
const FLOOR: f64 = 0.01;
const CAP: f64 = 10.0;

/// The least mean gain, and the most that `trail`'s error may be over its rival's in any case.
const TARGET: (f64, f64) = (2.0, 1.1);

/// One case: the rival's figures over `trail`'s.
struct Gain {
    case: [String; 4],
    error: f64,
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
    println!("motion link      budget  delay   trail   rival   gain   pops  best rival");
    let mut gains = Vec::new();
    for path in motions {
        let recording = Recording::read(&read(path)?, &ReadOptions::default())?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let motion = name.split('-').next().unwrap_or_default();
        for (link, spec) in &links {
            let stage = Stage::new(&recording, Setting::over(spec.clone()))?;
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
                        &stage,
                        Limits { budget, delay: Time::from_millis(delay) },
                        case,
                    )?);
                }
            }
        }
    }
    if gains.is_empty() { Err(Problem::new("no case has all of those words")) } else { Ok(gains) }
}

/// Runs one case, and prints its line. Errors are in frames of movement.
fn gain(stage: &Stage, limits: Limits, case: [String; 4]) -> Result<Gain, Problem> {
    let entries = compare::rank(stage, limits, &compare::names(), &|| {});
    let best = |is_trail: bool| {
        let fits = |entry: &&Entry| {
            (entry.name == "trail") == is_trail && entry.bytes_per_s <= limits.budget
        };
        entries
            .iter()
            .find(fits)
            .ok_or_else(|| Problem::new(format!("{case:?} is over its budget")))
    };
    let figures = |entry: &Entry| {
        let pops = entry.measures.pop_rms().unwrap_or(f64::INFINITY);
        [entry.error(), pops].map(|figure| (figure / stage.frame_movement()).max(FLOOR))
    };
    let rival = best(false)?;
    let (ours, theirs) = (figures(best(true)?), figures(rival));
    let [error, pops] = [0, 1].map(|which| (theirs[which] / ours[which]).min(CAP));
    let [motion, link, budget, delay] = &case;
    println!(
        "{motion:6} {link:8} {budget:>7} {delay:>6} {:7.3} {:7.3} {error:6.2} {pops:6.2}  {}",
        ours[0], theirs[0], rival.name
    );
    Ok(Gain { case, error, pops })
}

/// Prints the means, and says whether the target is reached.
fn summarise(gains: &[Gain]) -> bool {
    let mean = |word: Option<&String>, figure: fn(&Gain) -> f64| {
        let chosen = gains.iter().filter(|gain| word.is_none_or(|word| gain.case.contains(word)));
        let logs: Vec<f64> = chosen.map(|gain| libm::log(figure(gain))).collect();
        libm::exp(logs.iter().sum::<f64>() / logs.len() as f64)
    };
    println!("\nGeometric means of the gain:");
    for axis in 0..4 {
        let mut words: Vec<&String> = Vec::new();
        for gain in gains {
            words.extend(Some(&gain.case[axis]).filter(|word| !words.contains(word)));
        }
        let means = words
            .into_iter()
            .map(|word| format!("{word} {:.2}", mean(Some(word), |gain| gain.error)));
        println!("  {}", means.collect::<Vec<_>>().join(", "));
    }
    let (error, pops) = (mean(None, |gain| gain.error), mean(None, |gain| gain.pops));
    let worst = gains.iter().fold(0.0, |worst, gain| f64::max(worst, 1.0 / gain.error));
    println!("\ntrail.gain {error:.3}\ntrail.pop_gain {pops:.3}\ntrail.worst_ratio {worst:.3}");
    error >= TARGET.0 && pops >= 1.0 && worst <= TARGET.1
}
