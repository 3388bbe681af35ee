//! Knowing a cause of failure again in another build's file.

use crate::failure::Failure;
use crate::results::Row;

/// The cause of any error that a node returns, or that a program ends in.
const NODE_FAILED: &str = "node.failed";

/// A number that follows one of these words says what went wrong, and not when or how much.
const CODES: [&str; 8] = ["error", "err", "errno", "code", "status", "signal", "exit", "http"];

/// Whether a run stopped before its end.
pub fn was_cut_short(row: &Row) -> bool {
    Cause::of(row, true).any(|cause| [NODE_FAILED, "run.budget"].contains(&&*cause.name))
}

/// One way in which a run failed.
#[derive(Clone)]
pub struct Cause {
    pub name: String,
    /// What was seen. A row has it for its first cause alone.
    pub detail: String,
}

impl Cause {
    /// The first cause of `row`, and the others too if `all` are wanted.
    pub fn of(row: &Row, all: bool) -> impl Iterator<Item = Cause> {
        let first = row.failure.iter().cloned();
        let first = first.map(|Failure { cause, detail }| Cause { name: cause, detail });
        let others = row.other_causes.iter().filter(move |_| all);
        first.chain(others.map(|name| Cause { name: name.clone(), detail: String::new() }))
    }

    /// Whether it is the same as `other`. An edit may have moved a panic to another line, and a
    /// node's errors all have one name, so these are known by their messages.
    pub fn is(&self, other: &Cause) -> bool {
        let reads_alike = || self.words(Word::Text) == other.words(Word::Text);
        let has_same_codes = || self.words(Word::Code) == other.words(Word::Code);
        match self.name == other.name {
            true if self.detail.is_empty() || other.detail.is_empty() => true,
            true => (self.name != NODE_FAILED || reads_alike()) && has_same_codes(),
            false => {
                self.file().is_some()
                    && self.file() == other.file()
                    && reads_alike()
                    && has_same_codes()
            }
        }
    }

    /// Its name, with the message if that is what tells it from others.
    pub fn describe(&self) -> String {
        match self.name.as_str() {
            NODE_FAILED if !self.detail.is_empty() => format!("{NODE_FAILED} ({})", self.detail),
            name => name.to_owned(),
        }
    }

    /// The numbers in its message that may be quantities, such as a tick.
    pub fn numbers(&self) -> Vec<String> {
        self.words(Word::Number).into_iter().map(str::to_owned).collect()
    }

    /// The file in `panic at FILE:LINE`.
    fn file(&self) -> Option<String> {
        Some(self.name.strip_prefix("panic at ")?.rsplit_once(':')?.0.replace('\\', "/"))
    }

    /// The words of one kind in the message of a panic or a node's error. Of
    /// `at 1s: ana: on a packet from ben, it broke`, the message is `it broke`.
    fn words(&self, wanted: Word) -> Vec<&str> {
        let skipped = match self.name.as_str() {
            NODE_FAILED => 2,
            name if name.starts_with("panic") => 1,
            _ => return Vec::new(),
        };
        let message = self.detail.splitn(skipped + 1, ": ").last().unwrap_or_default();
        let on = message.strip_prefix("on ").and_then(|rest| rest.split_once(", "));
        let words =
            on.map_or(message, |(_, rest)| rest).split(|c: char| !c.is_alphanumeric() && c != '.');
        let mut before = "";
        let is_wanted = |word: &_| Word::of(std::mem::replace(&mut before, *word), word) == wanted;
        words.filter(|word| !word.is_empty()).filter(is_wanted).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Text,
    /// The `404` of `error 404`, or `E0425`.
    Code,
    Number,
}

impl Word {
    fn of(before: &str, word: &str) -> Word {
        let follows_a_code = || CODES.iter().any(|code| before.to_lowercase().ends_with(code));
        match word.contains(|c: char| c.is_ascii_digit()) {
            false => Word::Text,
            true if word.starts_with(char::is_uppercase) || follows_a_code() => Word::Code,
            true => Word::Number,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_is_known_by_what_happened_and_not_by_when_where_or_to_whom() {
        let kinds: [&[(&str, &str)]; 11] = [
            &[
                ("panic at a.rs:9", "at 1s: on ana, 3 is odd"),
                ("panic at a.rs:12", "at 2s: 5 is odd"),
            ],
            &[("panic at a.rs:30", "at 1s: on ana, no leader")],
            &[("panic at b.rs:9", "at 1s: on ana, 3 is odd")],
            &[
                (NODE_FAILED, "at 1s: ana: on a packet from ben, the program ended"),
                (NODE_FAILED, "at 2s: ben: on waking, the program ended"),
            ],
            &[(NODE_FAILED, "at 1s: ana: two leaders")],
            &[
                (NODE_FAILED, "at 1s: ana: error 404 on tick 9"),
                (NODE_FAILED, "at 2s: ben: error 404 on tick 70"),
            ],
            &[(NODE_FAILED, "at 1s: ana: error 500 on tick 9")],
            &[(NODE_FAILED, "at 1s: ana: on `wake`, the program ended (exit status: 1)")],
            &[(NODE_FAILED, "at 1s: ana: on `wake`, the program ended (exit status: 2)")],
            &[("panic at c.rs:1", "at 1s: on ana, Os { code: 2 }")],
            &[("panic at c.rs:1", "at 1s: on ana, Os { code: 13 }")],
        ];
        let cause =
            |&(name, detail): &(&str, &str)| Cause { name: name.into(), detail: detail.into() };
        for (at, kind) in kinds.iter().enumerate() {
            for (other_at, other) in kinds.iter().enumerate() {
                for one in *kind {
                    assert_eq!(cause(one).is(&cause(&other[0])), at == other_at, "{one:?}");
                }
            }
        }
    }
}
