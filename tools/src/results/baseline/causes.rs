//! Knowing a cause of failure again in another build's file.

use crate::failure::Failure;
use crate::results::Row;

/// The cause of any error that a node returns, or that a program ends in.
const NODE_FAILED: &str = "node.failed";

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
        let reads_alike = || self.message().eq(other.message());
        match self.name == other.name {
            true if self.name == NODE_FAILED => {
                self.detail.is_empty() || other.detail.is_empty() || reads_alike()
            }
            true => true,
            false => self.file().is_some() && self.file() == other.file() && reads_alike(),
        }
    }

    /// The file in `panic at FILE:LINE`.
    fn file(&self) -> Option<String> {
        Some(self.name.strip_prefix("panic at ")?.rsplit_once(':')?.0.replace('\\', "/"))
    }

    /// The words of `at 1s: ana: on a packet from ben, it broke` that say what happened, less figures.
    fn message(&self) -> impl Iterator<Item = &str> {
        let occasions = if self.name == NODE_FAILED { 2 } else { 1 };
        let message = self.detail.splitn(occasions + 1, ": ").last().unwrap_or_default();
        let on = message.strip_prefix("on ").and_then(|rest| rest.split_once(", "));
        let words = on.map_or(message, |(_, rest)| rest).split_whitespace();
        words.filter(|word| !word.contains(|c: char| c.is_ascii_digit()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_is_known_by_what_happened_and_not_by_when_where_or_to_whom() {
        let kinds: [&[(&str, &str)]; 5] = [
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
