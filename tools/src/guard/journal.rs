//! What one worker leaves for the next: a temporary file, with an entry of JSON on each line.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::RunId;
use crate::attempt::Failure;

/// How many runs a worker notes at first, once another has come before it.
const TO_NOTE: u64 = 4096;

#[derive(Serialize, Deserialize)]
pub enum Entry {
    ToNote(u64),
    /// A suspect begins with the words that name it.
    Began(RunId, Option<String>),
    Ended(RunId),
    /// The runs after this one begin with no entry.
    NotingEnded,
    Suspect(RunId),
    Fatal(RunId, Failure),
    Kept(String, String),
}

/// What the entries come to.
#[derive(Default)]
pub struct Journal {
    /// How many runs a worker is to note the beginning and the end of. The first notes none.
    pub to_note: u64,
    /// The runs that were under way when a worker died. Each is made with no other beside it.
    pub suspects: BTreeSet<RunId>,
    pub fatal: BTreeMap<RunId, Failure>,
    pub kept: BTreeMap<String, String>,
    running: BTreeMap<RunId, Option<String>>,
    has_noting_ended: bool,
}

impl Journal {
    /// Reads up to the first line that is not whole.
    pub fn read(file: &File) -> Journal {
        let mut journal = Journal::default();
        let lines = BufReader::new(file).lines().map_while(Result::ok);
        for entry in lines.map_while(|line| serde_json::from_str(&line).ok()) {
            match entry {
                Entry::ToNote(count) => journal.to_note = count,
                Entry::Began(run, name) => _ = journal.running.insert(run, name),
                Entry::Ended(run) => _ = journal.running.remove(&run),
                Entry::NotingEnded => journal.has_noting_ended = true,
                Entry::Suspect(run) => _ = journal.suspects.insert(run),
                Entry::Fatal(run, failure) => {
                    journal.running.remove(&run);
                    journal.fatal.insert(run, failure);
                }
                Entry::Kept(name, json) => _ = journal.kept.insert(name, json),
            }
        }
        journal
    }

    /// Writes what the next worker needs.
    pub fn write(self, file: &File) -> io::Result<()> {
        let entries = (self.to_note > 0)
            .then_some(Entry::ToNote(self.to_note))
            .into_iter()
            .chain(self.suspects.into_iter().map(Entry::Suspect))
            .chain(self.fatal.into_iter().map(|(run, failure)| Entry::Fatal(run, failure)))
            .chain(self.kept.into_iter().map(|(name, json)| Entry::Kept(name, json)));
        let mut file = BufWriter::new(file);
        entries.into_iter().try_for_each(|entry| file.write_all(&entry.line()?))?;
        file.flush()
    }

    /// Takes in that its worker has made way for another.
    pub fn hand_over(&mut self) {
        self.to_note = self.to_note.max(TO_NOTE);
    }

    /// Takes in that its worker died, with this `ending`. Returns false if no run can be to blame.
    /// If one is sure to be, it is given to `blame`, with the words that name it.
    pub fn inquire(&mut self, ending: &str, blame: impl FnOnce(RunId, &str)) -> bool {
        match &Vec::from_iter(std::mem::take(&mut self.running))[..] {
            [] if self.has_noting_ended => self.to_note = self.to_note.saturating_mul(2),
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

/// Adds entries to a journal that is open for appending, if there is one.
#[derive(Clone, Default)]
pub struct Pen(pub Option<Arc<File>>);

impl Pen {
    pub fn write(&self, entry: &Entry) -> io::Result<()> {
        self.0.as_deref().map_or(Ok(()), |mut file| file.write_all(&entry.line()?))
    }

    /// The same, for an entry that matters only if this worker dies.
    pub fn note(&self, entry: &Entry) {
        let _ = self.write(entry);
    }
}
