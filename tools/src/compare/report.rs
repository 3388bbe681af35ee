//! A comparison as a table, as JSON, and as the frames that were shown.

use std::collections::BTreeMap;
use std::io::{self, Write};

use rayon::prelude::*;
use serde_json::{Value, json};
use waylay::kernel::Time;
use waylay::motion::{Measures, Recording, Strategy};
use waylay::value::{plain, rounded};

use super::trade_off::{ACCEPTED, Cell};
use super::{Benchmark, Entry, Limits, worse_link};
use crate::output_kind::OutputKind;
use crate::{spreadsheet, terminal};

/// All that one comparison found.
pub struct Report<'a> {
    /// The motion.
    pub recording: &'a Recording,
    /// What it was tried on.
    pub bench: &'a Benchmark,
    /// How the inputs were read.
    pub understood: Vec<(&'static str, String)>,
    /// The trade-off, if a limit was left open.
    pub cells: Vec<Cell>,
    /// The limits of the ranking.
    pub limits: Limits,
    /// The ranking.
    pub entries: Vec<Entry>,
}

/// A line for each topic.
pub fn labelled(topics: &[(&str, String)]) -> String {
    topics.iter().map(|(topic, text)| format!("{topic:10} {}\n", plain(text))).collect()
}

impl Report<'_> {
    /// Writes all but what was understood, which is printed before the work starts.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let seconds = |time: Time| rounded(time.as_secs_f64());
        let [tuned, scored] =
            self.bench.halves().map(|it| format!("{} to {} s", seconds(it.start), seconds(it.end)));
        let (layout, options) = (&self.bench.layout, &self.bench.options);
        let owners =
            if options.shared { "one owner for all entities" } else { "an owner for each entity" };
        let sending = format!(
            "{owners}, {} ticks and {} frames a second, {} bytes of header",
            layout.tick_rate, options.render_rate, layout.header
        );
        let halves = format!("tuned on {tuned}, scored on {scored}");
        let topics = [("worse link", worse_link()), ("sending", sending), ("halves", halves)];
        write!(out, "{}", labelled(&topics))?;
        if !self.cells.is_empty() {
            self.write_trade_off(out)?;
        }
        let Limits { budget, delay } = self.limits;
        writeln!(
            out,
            "\nRanked by the error within {delay} on both links, at {} bytes/s for each entity:\n",
            rounded(budget)
        )?;
        self.write_ranking(out)?;
        writeln!(out, "\nSettings to ship, as an avatar of a scenario takes them:\n")?;
        let mut entries = self.entries.iter();
        entries.try_for_each(|entry| writeln!(out, "  {:17} {}", entry.name, entry.strategy))?;
        self.write_engines(out)
    }

    fn write_engines(&self, out: &mut dyn Write) -> io::Result<()> {
        let smoothings = self.entries.iter().map(|entry| &entry.strategy.smoothing);
        let engines: BTreeMap<_, _> =
            smoothings.filter_map(|it| Some((it.name(), it.engine()?))).collect();
        if !engines.is_empty() {
            writeln!(
                out,
                "\nThe presets follow these versions, and have their settings' names:\n"
            )?;
        }
        engines.iter().try_for_each(|(name, engine)| writeln!(out, "  {name:16} {engine}"))
    }

    fn write_trade_off(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "\nThe least mean error of both links that a quick search of the first half found, outages aside:\n"
        )?;
        let mut rows = vec![vec!["bytes/s".to_owned()]];
        for cells in self.cells.chunk_by(|a, b| a.limits.budget == b.limits.budget) {
            if rows.len() == 1 {
                rows[0].extend(cells.iter().map(|cell| cell.limits.delay.to_string()));
            }
            let mut row = vec![rounded(cells[0].limits.budget)];
            for Cell { limits, name, error } in cells {
                let mark = if *limits == self.limits { "* " } else { "" };
                row.push(format!("{mark}{} {name}", rounded(*error)));
            }
            rows.push(row);
        }
        terminal::table(out, 1, &rows)?;
        writeln!(
            out,
            "\n* Recommended: --budget {} --delay {}. Beyond it, twice the bytes or twice the delay\n  no longer halve an error that can be seen, or the delay is over {ACCEPTED} more than the link's own.",
            self.limits.budget, self.limits.delay
        )
    }

    fn write_ranking(&self, out: &mut dyn Write) -> io::Result<()> {
        type Column = (&'static str, fn(&Entry) -> Option<f64>);
        let columns: [Column; 12] = [
            ("error", |entry| entry.measures.error_within_delay()),
            ("worse link", |entry| Some(entry.worse_link_error).filter(|error| error.is_finite())),
            ("worst", |entry| entry.worst_error),
            ("delay ms", |entry| entry.measures.visual_delay_ms().map(f64::round)),
            ("path error", |entry| entry.measures.path_error()),
            ("p99", |entry| entry.measures.path_error_p99()),
            ("present", |entry| entry.measures.present_error()),
            ("pops", |entry| entry.measures.pop_rms()),
            ("facing deg", |entry| entry.measures.facing_error()),
            ("head deg", |entry| entry.measures.head_error()),
            ("bytes/s", |entry| Some(entry.bytes_per_s.round())),
            ("peak", |entry| Some(entry.peak_bytes_per_s.round())),
        ];
        let layout = &self.bench.layout;
        let is_shown = |(name, _): &Column| match *name {
            "worst" => self.bench.stats.is_rough(),
            "facing deg" => layout.facing,
            "head deg" => layout.head,
            _ => true,
        };
        let columns = Vec::from_iter(columns.into_iter().filter(is_shown));
        let header = ["strategy"].into_iter().chain(columns.iter().map(|it| it.0)).chain([""]);
        let mut rows = vec![header.map(str::to_owned).collect::<Vec<_>>()];
        for (place, entry) in (1..).zip(&self.entries) {
            let mut row = vec![format!("{place:2} {}", entry.name)];
            row.extend(columns.iter().map(|(_, figure)| figure(entry).map_or("-".into(), rounded)));
            row.extend((entry.bytes_per_s > self.limits.budget).then(|| "over the budget".into()));
            rows.push(row);
        }
        terminal::table(out, 1, &rows)
    }

    /// The whole report. Each strategy has every measure, under its name as a metric.
    pub fn to_json(&self) -> Value {
        let [tuned, scored] = self.bench.halves().map(|half| {
            [half.start, half.end].map(|time| self.recording.file_time(time.as_secs_f64()))
        });
        let cell = |cell: &Cell| {
            json!({
                "budget": cell.limits.budget,
                "delay_ms": cell.limits.delay.as_millis_f64(),
                "name": cell.name,
                "error": cell.error,
            })
        };
        json!({
            "understood": Value::from_iter(self.understood.clone()),
            "worse_link": worse_link(),
            "teleport": self.recording.teleport,
            "frame_movement": self.bench.frame_movement(),
            "tuned_on": tuned,
            "scored_on": scored,
            "trade_off": self.cells.iter().map(cell).collect::<Vec<_>>(),
            "recommended": !self.cells.is_empty(),
            "budget": self.limits.budget,
            "delay_ms": self.limits.delay.as_millis_f64(),
            "strategies": self.entries.iter().map(|entry| self.entry_json(entry)).collect::<Vec<_>>(),
        })
    }

    fn entry_json(&self, entry: &Entry) -> Value {
        let all = |measures: &Measures| Value::from_iter(measures.named());
        let entities = self.recording.names.iter().zip(entry.entities.iter().map(all));
        json!({
            "name": entry.name,
            "error": entry.measures.error_within_delay(),
            "visual_delay_ms": entry.measures.visual_delay_ms(),
            "pop_rms": entry.measures.pop_rms(),
            "bytes_per_s": entry.bytes_per_s,
            "worse_link_error": entry.worse_link_error,
            "worst_error": entry.worst_error,
            "peak_bytes_per_s": entry.peak_bytes_per_s,
            "within_budget": entry.bytes_per_s <= self.limits.budget,
            "engine": entry.strategy.smoothing.engine(),
            "settings": settings_json(&entry.strategy),
            "scenario": entry.strategy.to_string(),
            "measures": all(&entry.measures),
            "entities": Value::from_iter(entities),
        })
    }

    /// Writes what each strategy showed in the scored half, as CSV.
    pub fn write_frames(&self, out: &mut dyn Write) -> io::Result<()> {
        let axes = self.bench.layout.axes();
        writeln!(out, "{},{}", OutputKind::FRAMES, ["x", "y", "z"][..axes].join(","))?;
        let guarded = |name| [spreadsheet::guard(name), name].concat();
        let names: Vec<_> = self.recording.names.iter().map(guarded).collect();
        let rows = |entry: &Entry| -> io::Result<Vec<u8>> {
            let (mut rows, mut written) = (csv::Writer::from_writer(Vec::new()), Ok(()));
            self.bench.for_each_frame(entry, |time, entity, pose| {
                let time = (self.recording.file_time(time.as_secs_f64()) * 1e6).round() / 1e6;
                let row = (time, &names[entity], entry.name, &pose.position.to_array()[..axes]);
                written =
                    std::mem::replace(&mut written, Ok(())).and_then(|()| rows.serialize(row));
            });
            written?;
            rows.into_inner().map_err(|error| error.into_error())
        };
        for entries in self.entries.chunks(rayon::current_num_threads()) {
            let texts: Vec<_> = entries.par_iter().map(rows).collect();
            texts.into_iter().try_for_each(|text| out.write_all(&text?))?;
        }
        Ok(())
    }
}

/// The strategy's own settings and those of sending, side by side.
fn settings_json(strategy: &Strategy) -> Value {
    let own =
        json!(strategy.smoothing).as_object().and_then(|variant| variant.values().next().cloned());
    let parts = own.into_iter().chain([json!(strategy.send)]);
    parts.filter_map(|part| part.as_object().cloned()).flatten().collect()
}
