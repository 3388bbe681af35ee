//! Joining shards into the file that one machine would have written.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use waylay::value::{Problem, plain};

use super::ordered::{Ordered, in_order};
use super::patterns::places;
use super::{Columns, Format, Origin, Runs, Shard, Sweep, check_replaceable};
use crate::disk::cannot_write;
use crate::{Disk, Error};

/// The most files that are open at once. More are merged in groups of this many.
const MAX_OPEN: usize = 200;

/// What one file holds.
struct Part {
    path: PathBuf,
    origin: Origin,
    columns: Columns,
    shard: Shard,
    /// The widest sweep that any of its rows was run for.
    runs: Runs,
    rows: u64,
    needs_sorting: bool,
}

/// Merges the shards at `paths` into `output`, if they are all of one sweep and none is lacking.
/// Returns the number of rows.
pub fn merge(disk: &Disk, paths: &[PathBuf], output: &Path) -> Result<u64, Error> {
    let format = Format::of(output)?;
    let (mut parts, mut flaws) = (Vec::new(), Vec::new());
    for path in paths {
        match in_order(disk, [path], &|_| Ok(Vec::new()), |files| Part::read(&mut files[0])) {
            Ok(part) => parts.extend(part),
            Err(Error::File { path, reason }) => {
                flaws.push(format!("{}: {reason}", path.display()))
            }
            Err(error) => return Err(error),
        }
    }
    let whole = check(&mut parts, &mut flaws);
    let (Some(runs), true) = (whole, flaws.is_empty()) else {
        if flaws.is_empty() {
            flaws.push("no file has a row".to_owned());
        }
        flaws.iter().for_each(|flaw| crate::terminal::say(plain(flaw)));
        return Err(
            Problem::new("these shards are not one whole sweep, so nothing was written").into()
        );
    };
    let columns = Columns { has_shard: false, ..parts[0].columns.clone() };
    let sweep = Sweep { origin: parts[0].origin, columns, runs };
    let mut file = disk.create(output)?;
    check_replaceable(output, &sweep)?;

    let mut inputs = Vec::from_iter(parts.into_iter().map(|part| (part.path, part.needs_sorting)));
    let mut groups = Vec::new();
    if inputs.len() > MAX_OPEN {
        for group in inputs.chunks(MAX_OPEN) {
            let mut joined = file.scratch().map_err(|error| cannot_write(output, error))?;
            join(disk, group, &sweep.columns, (Format::Csv, output), &mut joined)?;
            groups.push(joined.into_temp_path());
        }
        inputs = groups.iter().map(|path| (path.to_path_buf(), false)).collect();
    }
    join(disk, &inputs, &sweep.columns, (format, output), &mut file)?;
    file.finish().map(|()| sweep.runs.count())
}

impl Part {
    /// `None` if the file has no rows.
    fn read(rows: &mut Ordered) -> Result<Option<Part>, Error> {
        let path = &rows.reader.path.clone();
        let mut part: Option<Part> = None;
        while let Some(row) = rows.take()? {
            let key = row.key();
            let Some(runs @ Runs { shard: Some(shard), .. }) = row.shard else {
                return Err(Error::file(path, "it is foreign: a whole sweep, and not a shard"));
            };
            let part = part.get_or_insert_with(|| Part {
                path: path.to_owned(),
                origin: row.origin,
                columns: Columns { metrics: rows.metrics.clone(), ..rows.reader.columns.clone() },
                shard,
                runs: runs.clone(),
                rows: 0,
                needs_sorting: rows.is_sorted(),
            });
            widen(&mut part.runs, &runs);
            if !part.runs.contains(key) {
                let reason =
                    format!("it is shard {}, and has a foreign row of seed {}", part.shard, key.0);
                return Err(Error::file(path, reason));
            }
            part.rows += 1;
        }
        Ok(part)
    }

    /// How this differs from a shard of the same sweep as `other`.
    fn foreignness(&self, other: &Part) -> Option<String> {
        if let Some(origin) = other.origin.difference(self.origin) {
            Some(format!("it comes from {origin}"))
        } else if !self.columns.has_those_of(&other.columns) {
            Some("it has other columns".to_owned())
        } else if self.shard.count != other.shard.count {
            Some(format!("the others are of {}", other.shard.count))
        } else {
            None
        }
    }
}

fn widen(runs: &mut Runs, other: &Runs) {
    runs.seeds = runs.seeds.start.min(other.seeds.start)..runs.seeds.end.max(other.seeds.end);
}

/// Names each flaw in `parts`, and returns the sweep that most of them are of.
fn check(parts: &mut Vec<Part>, flaws: &mut Vec<String>) -> Option<Runs> {
    let kin = |part: &Part| parts.iter().filter(|other| other.foreignness(part).is_none()).count();
    let usual = (0..parts.len()).find(|&at| 2 * kin(&parts[at]) > parts.len()).unwrap_or(0);
    let foreign: Vec<Option<String>> =
        parts.iter().map(|part| part.foreignness(&parts[usual])).collect();
    let mut foreign = foreign.into_iter();
    parts.retain(|Part { path, shard, .. }| {
        let why = foreign.next().flatten();
        flaws.extend(
            why.iter().map(|why| format!("{}: shard {shard} is foreign: {why}", path.display())),
        );
        why.is_none()
    });

    let mut whole = Runs { shard: None, ..parts.first()?.runs.clone() };
    let mut by_index: BTreeMap<u32, Vec<&Part>> = BTreeMap::new();
    for part in parts.iter() {
        widen(&mut whole, &part.runs);
        by_index.entry(part.shard.index).or_default().push(part);
    }
    let count = parts[0].shard.count;
    for shard in (0..count).map(|index| Shard { index, count }) {
        let due = Runs { shard: Some(shard), ..whole.clone() }.count();
        flaws.extend(match by_index.get(&shard.index).map_or(&[][..], Vec::as_slice) {
            [] => (due > 0).then(|| format!("shard {shard} is missing")),
            [Part { rows, .. }] if *rows == due => None,
            [Part { path, runs, .. }] if runs.seeds != whole.seeds => Some(format!(
                "{}: shard {shard} is of seeds {:?}, and the shards together are of {:?}",
                path.display(),
                runs.seeds,
                whole.seeds
            )),
            [Part { path, rows, .. }] => Some(format!(
                "{}: shard {shard} is unfinished, with {rows} of {due} runs: run it again",
                path.display()
            )),
            several => {
                let paths = Vec::from_iter(several.iter().map(|part| part.path.to_string_lossy()));
                Some(format!("shard {shard} is repeated: {}", paths.join(", ")))
            }
        });
    }
    Some(whole)
}

/// Writes the rows of `inputs`, each of which is a path and whether it needs sorting, as one file.
fn join(
    disk: &Disk,
    inputs: &[(PathBuf, bool)],
    columns: &Columns,
    (format, name): (Format, &Path),
    output: &mut dyn Write,
) -> Result<(), Error> {
    let mut output = BufWriter::with_capacity(64 << 10, output);
    let failed = |error| cannot_write(name, error);
    let select =
        |names: &[String]| Ok(places(&columns.metrics, names).into_iter().flatten().collect());
    let files = inputs.iter().map(|(path, sorts)| Ordered::open(disk, path, &select, *sorts));
    let mut files: Vec<Ordered> = files.collect::<Result<_, _>>()?;
    let turn = |file: &Ordered, at: usize| Some(Reverse((file.next.as_ref()?.key(), at)));
    let mut turns: BinaryHeap<_> =
        files.iter().zip(0..).filter_map(|(file, at)| turn(file, at)).collect();

    output.write_all(format.header(columns).as_bytes()).map_err(failed)?;
    while let Some(Reverse((_, at))) = turns.pop() {
        if let Some(row) = files[at].take()? {
            output.write_all(format.line(columns, &row).as_bytes()).map_err(failed)?;
        }
        turns.extend(turn(&files[at], at));
    }
    output.flush().map_err(failed)
}
