//! What one worker leaves for the next: a temporary file, with an entry of JSON on each line.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::failure::Failure;

/// How many runs a worker traces at first, once another has come before it.
const TO_TRACE: u64 = 4096;

/// Identifies a run among a command's others. It is the same in every worker.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunId {
    /// Stands for the scenario: its number, or a hash.
    pub case: u64,
    pub seed: u64,
}

impl RunId {
    /// The run on `seed` of the scenario that the text `case` describes.
    pub fn new(case: &str, seed: u64) -> RunId {
        RunId { case: xxhash_rust::xxh3::xxh3_64(case.as_bytes()), seed }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Entry {
    ToTrace(u64),
    /// A run has begun. A suspect has its description too.
    Began(RunId, Option<String>),
    Ended(RunId),
    /// The runs after this one begin with no entry.
    TracingEnded,
    Suspect(RunId),
    Fatal(RunId, Failure),
    Saved(String, String),
}

/// The entries, read back.
#[derive(Default)]
pub struct History {
    /// How many runs a worker is to trace the beginning and the end of. The first traces none.
    pub to_trace: u64,
    /// The runs that were under way when a worker died. Each is made with no other beside it.
    pub suspects: BTreeSet<RunId>,
    pub fatal: BTreeMap<RunId, Failure>,
    pub saved: BTreeMap<String, String>,
    running: BTreeMap<RunId, Option<String>>,
    has_tracing_ended: bool,
}

impl History {
    /// Reads up to the first line that is not whole.
    pub fn read(file: &File) -> History {
        let mut history = History::default();
        let lines = BufReader::new(file).lines().map_while(Result::ok);
        for entry in lines.map_while(|line| serde_json::from_str(&line).ok()) {
            match entry {
                Entry::ToTrace(count) => history.to_trace = count,
                Entry::Began(run, name) => _ = history.running.insert(run, name),
                Entry::Ended(run) => _ = history.running.remove(&run),
                Entry::TracingEnded => history.has_tracing_ended = true,
                Entry::Suspect(run) => _ = history.suspects.insert(run),
                Entry::Fatal(run, failure) => {
                    history.running.remove(&run);
                    history.fatal.insert(run, failure);
                }
                Entry::Saved(name, json) => _ = history.saved.insert(name, json),
            }
        }
        history
    }

    /// Writes what the next worker needs.
    pub fn write(self, file: &File) -> io::Result<()> {
        let entries = (self.to_trace > 0)
            .then_some(Entry::ToTrace(self.to_trace))
            .into_iter()
            .chain(self.suspects.into_iter().map(Entry::Suspect))
            .chain(self.fatal.into_iter().map(|(run, failure)| Entry::Fatal(run, failure)))
            .chain(self.saved.into_iter().map(|(name, json)| Entry::Saved(name, json)));
        let mut file = BufWriter::new(file);
        entries.into_iter().try_for_each(|entry| file.write_all(&entry.line()?))?;
        file.flush()
    }

    /// Records that its worker gave up on a hung run, and exited.
    pub fn hand_over(&mut self) {
        self.to_trace = self.to_trace.max(TO_TRACE);
    }

    /// Records that its worker died, with this `ending`. Returns false if no run can be to blame.
    /// If one is sure to be, it is given to `blame`, with the words that name it.
    pub fn record_death(&mut self, ending: &str, blame: impl FnOnce(RunId, &str)) -> bool {
        match &Vec::from_iter(std::mem::take(&mut self.running))[..] {
            [] if self.has_tracing_ended => self.to_trace = self.to_trace.saturating_mul(2),
            [] => return false,
            [(run, Some(name))] => {
                self.suspects.remove(run);
                self.fatal.insert(*run, Failure::new(Failure::KILLED, ending));
                blame(*run, name);
            }
            runs => self.suspects.extend(runs.iter().map(|(run, _)| run)),
        }
        self.hand_over();
        true
    }
}

impl Entry {
    fn line(&self) -> io::Result<Vec<u8>> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        Ok(line)
    }
}

/// Adds entries to a history that is open for appending, if there is one.
#[derive(Clone, Default)]
pub struct HistoryWriter(pub Option<Arc<File>>);

impl HistoryWriter {
    pub fn write(&self, entry: &Entry) -> io::Result<()> {
        self.0.as_deref().map_or(Ok(()), |mut file| file.write_all(&entry.line()?))
    }

    /// The same, for an entry that matters only if this worker dies.
    pub fn try_write(&self, entry: &Entry) {
        let _ = self.write(entry);
    }
}
