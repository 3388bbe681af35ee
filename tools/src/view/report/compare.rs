//! The page of `waylay compare`.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::json;
use waylay::kernel::Time;
use waylay::motion::{Motion, Vec3};
use waylay::picture::{Body, Ink, Picture};
use waylay::value::rounded;

use super::settings::{Grid, Setting};
use super::{Page, Section};
use crate::compare::{Entry, Limits, Report, worse_link};
use crate::terminal;
use crate::view::animation::{Animation, Presence};
use crate::view::timeline::Span;

/// How much of the scored half is animated, and how many of its entities.
const ANIMATED: Time = Time::from_secs(20);
const MAX_ENTITIES: usize = 3;

/// How many of the best strategies have their error charted over time.
const CHARTED: usize = 5;

type Column = (&'static str, fn(&Entry) -> Option<f64>);
const COLUMNS: [Column; 6] = [
    ("error", |entry| entry.measures.error_within_delay()),
    ("worse_link_error", |entry| Some(entry.worse_link_error).filter(|error| error.is_finite())),
    ("visual_delay_ms", |entry| entry.measures.visual_delay_ms()),
    ("path_error", |entry| entry.measures.path_error()),
    ("pop_rms", |entry| entry.measures.pop_rms()),
    ("bytes_per_s", |entry| Some(entry.bytes_per_s)),
];

/// The page of a comparison whose observer drew `rate` frames a second.
pub fn of_comparison(report: &Report<'_>, rate: u32) -> Page {
    let Limits { budget, delay } = report.limits;
    let mut page = Page {
        title: "Smoothing strategies".to_owned(),
        facts: vec![
            format!("{} bytes/s for each entity", rounded(budget)),
            format!("error within {delay}"),
        ],
        ..Page::default()
    };
    let over_time = race(report, rate, &mut page);
    let (ranking, limits) = (ranking(report), limits(report));
    let (head, rows) = ranking.table(&ranking.settings);
    let note = format!(
        "Best first, by the mean of the errors on the given link and on a worse one: {}. \
         Pick a row or a point for its command. ✕ is over the budget.",
        worse_link()
    );
    let fronts = [(2, 3), (5, 0)].map(|(x, y)| ranking.trade_off([(x, false), (y, false)]));
    let row = |name: &str, text: String| (vec![name.to_owned(), text], String::new());
    let settings = report.entries.iter().map(|entry| row(entry.name, entry.strategy.to_string()));
    let inputs = report.understood.iter().map(|(topic, text)| row(topic, text.clone()));
    page.sections = vec![
        Section { title: "Ranking", note, head, rows, charts: fronts.into(), ..Section::default() },
        over_time,
        Section::of_charts(
            "What bytes and delay buy",
            "The least error that a quick search found, as the mean of both links. A point's command ranks in full at its limits.",
            limits.curves(0).into_iter().chain(limits.heat_map(0)),
        ),
        Section::of_table(
            "Settings to ship",
            "",
            &["strategy", "as an avatar takes them"],
            settings,
        ),
        Section::of_table("Inputs", "", &["topic", "how it was understood"], inputs),
    ];
    page
}

/// This process's command, within `limits`, and without the files that it writes.
fn command(limits: Limits, only: Option<&str>) -> String {
    let replaced = |flag: &str| {
        ["--html", "--frames", "--budget", "--delay"].contains(&flag)
            || flag == "--only" && only.is_some()
    };
    let mut given = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let mut words = Vec::new();
    while let Some(word) = given.next() {
        if replaced(&word) {
            given.next();
        } else if !word.split_once('=').is_some_and(|(flag, _)| replaced(flag)) {
            words.push(word);
        }
    }
    words.extend([format!("--budget={}", limits.budget), format!("--delay={}", limits.delay)]);
    words.extend(only.map(|name| format!("--only={name}")));
    terminal::command_line(words.iter().map(String::as_str))
}

fn ranking(report: &Report<'_>) -> Grid {
    let setting = |entry: &Entry| Setting {
        values: vec![entry.name.to_owned()],
        figures: COLUMNS.map(|(_, figure)| Some((figure(entry)?, None))).into(),
        is_allowed: entry.bytes_per_s <= report.limits.budget,
        command: command(report.limits, Some(entry.name)),
    };
    Grid {
        paths: vec!["strategy".to_owned()],
        metrics: COLUMNS.map(|(name, _)| name.to_owned()).into(),
        settings: report.entries.iter().map(setting).collect(),
    }
}

fn limits(report: &Report<'_>) -> Grid {
    let settings = report.cells.iter().map(|cell| Setting {
        values: vec![cell.limits.delay.to_string(), rounded(cell.limits.budget)],
        figures: vec![Some((cell.error, None))],
        is_allowed: true,
        command: command(cell.limits, None),
    });
    let paths = ["delay", "budget (bytes/s)"].map(str::to_owned).into();
    Grid { paths, metrics: vec!["error".to_owned()], settings: settings.collect() }
}

/// Where each entity was shown, by the time of the frame and the entity.
type Shown = BTreeMap<(Time, usize), Vec3>;

/// Gives `page` an animation of the frames that were scored, and returns the chart of their errors.
fn race(report: &Report<'_>, rate: u32, page: &mut Page) -> Section {
    let [_, scored] = report.bench.halves();
    let watch = |entry| {
        let mut shown = Shown::new();
        report.bench.for_each_frame(entry, |time, entity, pose| {
            shown.extend(
                (time <= scored.start + ANIMATED).then_some(((time, entity), pose.position)),
            );
        });
        shown
    };
    let shown: Vec<Shown> = report.entries.par_iter().map(watch).collect();
    let mut entities =
        Vec::from_iter(shown.iter().flat_map(Shown::keys).map(|&(_, entity)| entity));
    entities.sort_unstable();
    entities.dedup();
    entities.truncate(MAX_ENTITIES);
    let times = || shown.iter().flat_map(Shown::keys).map(|&(time, _)| time);
    let Some((from, to)) = times().min().zip(times().max()).filter(|(from, to)| from < to) else {
        return Section::default();
    };

    let span = Span { from, to };
    let animation = animate(report, &shown, &entities, (span, rate));
    let names = Vec::from_iter(report.entries.iter().map(|entry| entry.name.to_owned()));
    let caption = |entry: &Entry| {
        let delay = entry.measures.visual_delay_ms().unwrap_or(0.0);
        let mark = if entry.bytes_per_s > report.limits.budget { " ✕" } else { "" };
        format!(
            "error {} · {delay:.0} ms behind · {:.0} bytes/s{mark}",
            rounded(entry.error()),
            entry.bytes_per_s
        )
    };
    page.race = json!({
        "animation": animation.pack(&mut page.pack),
        "span": [from.as_secs_f64(), to.as_secs_f64()],
        "names": names,
        "captions": Vec::from_iter(report.entries.iter().map(caption)),
    });
    let charts = animation.charts(&names[..names.len().min(CHARTED)], None);
    Section::of_charts("Over time", "The best few, in the stretch that is animated.", charts)
}

/// A panel for each strategy, and a last one, which is not shown, for the truth.
fn animate(
    report: &Report<'_>,
    shown: &[Shown],
    entities: &[usize],
    (span, rate): (Span, u32),
) -> Animation {
    let recording = report.recording;
    let motions =
        Vec::from_iter(entities.iter().map(|&one| Motion::from(recording.tracks[one].clone())));
    let [across, up] = widest_axes(shown.iter().flat_map(Shown::values));
    let mut animation = Animation::new(span, rate, shown.len() + 1);
    let mut pictures =
        Vec::from_iter((0..=shown.len()).map(|_| (Picture::default(), Presence::Running)));
    let slack = Time::from_micros(10);
    for time in span.frames(rate) {
        for (panel, (picture, _)) in pictures.iter_mut().enumerate() {
            picture.begin(false);
            let scene = picture.scene("Motion").measured();
            for (&entity, motion) in entities.iter().zip(&motions) {
                let position = match shown.get(panel) {
                    None => Some(motion.pose(time.as_secs_f64()).position),
                    Some(shown) => {
                        let mut frame = shown.range((time - slack, 0)..(time + slack, 0));
                        frame
                            .find(|((_, other), _)| *other == entity)
                            .map(|(_, &position)| position)
                    }
                };
                let Some(position) = position.map(Vec3::to_array) else { continue };
                let mut body = Body::new(
                    recording.names.name(entity).clone(),
                    (position[across], position[up]),
                );
                (body.look.ink, body.look.is_true) =
                    (Ink::Series(panel as u8), panel == shown.len());
                scene.place(body);
            }
        }
        animation.add_frame(&pictures);
    }
    animation
}

/// The axes to draw: `x`, and whichever of the others has more motion along it.
fn widest_axes<'a>(positions: impl Iterator<Item = &'a Vec3> + Clone) -> [usize; 2] {
    let extent = |axis: usize| {
        let along = positions.clone().map(|position| position.to_array()[axis]);
        along.clone().fold(f64::MIN, f64::max) - along.fold(f64::MAX, f64::min)
    };
    let is_flat_in_y = extent(1) < extent(2);
    [0, if is_flat_in_y { 2 } else { 1 }]
}
