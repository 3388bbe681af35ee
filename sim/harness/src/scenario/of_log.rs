//! A log in place of a scenario's file: its match, to be run again on exact inputs.

use std::io;
use std::path::Path;

use waylay_core::kernel::Time;
use waylay_core::value::{
    Cache, Field, Files, Kind, Loader, MemoryFiles, Problem, Sources, Span, Value,
};

use super::lines::lines;
use crate::log::{Header, Reader, is_log};

/// How much longer than it first took a match is given, since the run ends with its last tick.
const SLOWDOWN: i64 = 10;
const SLACK: Time = Time::from_secs(60);

/// Files among which a log is also a folder, of the data files that it holds.
pub(super) struct WithLogs<'a>(pub &'a dyn Files);

impl Files for WithLogs<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(path).or_else(|error| {
            let inside = |folder: &Path| {
                let bytes = self.0.read(folder).ok().filter(|bytes| is_log(bytes))?;
                let log = Reader::new(&*bytes).ok()?;
                let (_, text) =
                    log.header().files.iter().find(|(name, _)| folder.join(name) == path)?;
                Some(text.as_bytes().to_vec())
            };
            path.ancestors().skip(1).find_map(inside).ok_or(error)
        })
    }

    fn cache(&self) -> Option<&Cache> {
        self.0.cache()
    }
}

/// The text of the scenario that plays the match of this log again, but for its `inputs`. It has the
/// log's peers, seed, settings and network, and neither its script nor its expectations.
pub(super) fn scenario_text(path: &str, bytes: &[u8]) -> Result<String, Problem> {
    let unread = |error| Problem::new(format!("{path}: {error}"));
    let log = Reader::new(bytes).map_err(unread)?;
    let Header { scenario, .. } = log.header().clone();
    let (mut first, mut last) = (None, Time::ZERO);
    for record in log {
        last = record
            .map_err(unread)?
            .time()
            .unwrap_or(last)
            .clamp(Time::ZERO, Time::LONGEST / SLOWDOWN / 2);
        first.get_or_insert(last);
    }
    let duration = (last - first.unwrap_or(last)).abs() * SLOWDOWN + SLACK;

    let mut tree = Value::parse(&scenario, Span::NOWHERE)?;
    let script = tree.take_field("script").unwrap_or(Kind::List(Vec::new()).into());
    ["expect", "inputs", "duration"].into_iter().for_each(|field| drop(tree.take_field(field)));
    let text = |text: &str| Value::from(Kind::Text(text.to_owned()));
    // A game may ask who was to join late. They are started at once, and follow until their tick.
    let mut joins = Vec::new();
    let (files, sources) = (MemoryFiles::default(), Sources::default());
    for line in lines(script.items()?, &Loader::new(&files, &sources).of_log())? {
        let join = Value::from(Kind::Tuple("At".into(), vec![text("0s"), line.action.clone()]));
        if line.action.name() == "Join" && !joins.contains(&join) {
            joins.push(join);
        }
    }
    if let Kind::Record(_, fields) = &mut tree.kind {
        fields.push(Field::new("duration", Value::of(&duration)?));
        fields.extend((!joins.is_empty()).then(|| Field::new("script", Kind::List(joins).into())));
    }
    Ok(format!("{tree:#}"))
}
