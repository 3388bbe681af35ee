//! Notes: what fails nothing, but shows that something in a scenario had no effect.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use waylay::log::Header;
use waylay::value::plain;

use crate::failure::RunResult;
use crate::terminal::{counted, say};

/// The notes that loading made on a scenario's settings, such as one that has no effect. Those
/// that only describe its data files, its relay or its programs are left out.
pub fn on_settings(header: &Header) -> impl Iterator<Item = &String> {
    header.notes.iter().filter(|note| {
        let (subject, text) = note.split_once(": ").unwrap_or_default();
        let is_of_a_file = header.files.iter().any(|(name, _)| name == subject);
        !subject.is_empty() && !is_of_a_file && !text.starts_with("a program")
    })
}

/// The notes that every run of a scenario has, or every setting of it, such as a trigger that
/// never fired. By scenario and by which of the two they are of, with how many there have been.
#[derive(Default)]
pub struct CommonNotes(Mutex<BTreeMap<(String, &'static str), Shared>>);

/// How many runs or settings there have been, and the notes that all of them had.
type Shared = (u64, BTreeSet<String>);

impl CommonNotes {
    pub fn add_setting(&self, scenario: &str, header: &Header) {
        self.add(scenario, "setting", &Vec::from_iter(on_settings(header).cloned()));
    }

    pub fn add_run(&self, scenario: &str, result: &RunResult) {
        result.outcome.iter().for_each(|outcome| self.add(scenario, "run", &outcome.remarks));
    }

    fn add(&self, scenario: &str, noun: &'static str, notes: &[String]) {
        let mut all = self.0.lock().expect("no thread panics while it holds this");
        let first = || (0, notes.iter().cloned().collect());
        let (count, common) = all.entry((scenario.to_owned(), noun)).or_insert_with(first);
        common.retain(|note| notes.contains(note));
        *count += 1;
    }

    /// Prints them on standard error, since a sweep that is resumed sees only some of its runs.
    pub fn say(&self) {
        let all = self.0.lock().expect("no thread panics while it holds this");
        for ((scenario, noun), (count, notes)) in &*all {
            for note in notes {
                let total = counted(*count, noun);
                say(plain(&format!("note: {scenario}: in {count} of {total}, {note}")));
            }
        }
    }
}
