//! Which of a scenario's expectations `--expect` holds under faults, and when its script is played.

use serde::Serialize;
use waylay::value::{Problem, Value};

use super::faults::{FaultKind, RECOVERY};
use super::tree::{children, script, values};

/// When the scenario's own script is played.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// As it is written, among the faults.
    Amid,
    /// Once the faults have healed, and the peers have had time to recover.
    After,
    /// The same, after faults in which no peer times out or stops, so that the match is as it was.
    AfterBrief,
}

/// An expectation, after its place in the scenario's `expect`, from 1.
pub type Numbered = (usize, Value);

/// An expectation that is not held, and why.
#[derive(Clone, Serialize)]
pub struct LeftOut {
    pub number: usize,
    pub expectation: String,
    pub reason: &'static str,
}

/// Why faults would break `expectation` in a sound game too, if its kind says so.
fn why_faults_break(expectation: &Value) -> Option<&'static str> {
    let subject = children(expectation).first().copied()?;
    let metric = subject.as_str().unwrap_or_default();
    let is_of_the_network = metric.starts_with("net.") || metric.starts_with("lockstep.");
    match expectation.name() {
        "Within" => Some("faults make things late"),
        "Below" | "Between" => Some("faults count towards its figure"),
        "Equals" if is_of_the_network => Some("faults count towards its figure"),
        "Never" | "AtMost" | "Count" if RECOVERY.contains(&subject.name()) => {
            Some("faults bring its event about")
        }
        _ => None,
    }
}

/// The expectations to hold, each with its number, and those that are left out for their kind.
/// With no `numbers`, that is all that a sound game could meet under faults.
pub fn choose(
    written: &[Value],
    numbers: &[usize],
) -> Result<(Vec<Numbered>, Vec<LeftOut>), Problem> {
    let count = written.len();
    if count == 0 {
        return Err(Problem::new("--expect has nothing to hold: the scenario has no expectations")
            .hint("give it an `expect`, such as [Happens(Heard(on: \"ben\"))]"));
    } else if let Some(number) = numbers.iter().find(|number| !(1..=count).contains(*number)) {
        return Err(Problem::new(format!("the scenario has no expectation {number}"))
            .hint(format!("they are numbered from 1 to {count}")));
    }
    let (mut held, mut left_out) = (Vec::new(), Vec::new());
    for (number, expectation) in (1..).zip(written) {
        match why_faults_break(expectation).filter(|_| numbers.is_empty()) {
            Some(reason) => {
                left_out.push(LeftOut { number, expectation: expectation.to_string(), reason })
            }
            None if numbers.is_empty() || numbers.contains(&number) => {
                held.push((number, expectation.clone()))
            }
            None => {}
        }
    }
    match left_out.first().filter(|_| held.is_empty()) {
        Some(first) => Err(cannot_hold(first)
            .hint(format!("to hold it all the same, pass --expect={}", first.number))),
        None => Ok((held, left_out)),
    }
}

pub fn cannot_hold(LeftOut { expectation, reason, .. }: &LeftOut) -> Problem {
    Problem::new(format!("--expect cannot hold {expectation}: {reason}"))
}

impl Timing {
    /// Whether `expectation` is held at this timing. Faults delay some peers' events past others', and
    /// a peer that is lost changes what happens later, so an order has a timing of its own.
    pub fn holds(self, expectation: &Value) -> bool {
        (self == Timing::AfterBrief) == (expectation.name() == "InOrder")
    }

    /// Those of `kinds` under which a sound game still does what the script in `tree` asks of it.
    pub fn compatible_faults(self, kinds: &[FaultKind], tree: &Value) -> Vec<FaultKind> {
        let steps = script(tree);
        let has = |verbs: &[&str]| {
            steps.iter().flat_map(values).any(|(_, value)| verbs.contains(&value.name()))
        };
        // Steps that repeat and recorded inputs cannot be put off.
        let can_wait = !has(&["Every"]) && tree.field("inputs").is_none();
        let is_compatible = |kind: &FaultKind| match (self, kind) {
            // A peer that is lost would set off a trigger before its time.
            (Timing::After, _) => can_wait && !has(&RECOVERY),
            // A peer that stops forgets what it was doing.
            (_, FaultKind::Crash | FaultKind::Leave) => false,
            (Timing::AfterBrief, _) => can_wait,
            // The repair of such a fault would undo the script's own.
            (_, FaultKind::Partition | FaultKind::Cut) => !has(&["Partition", "Cut", "Disconnect"]),
            (_, FaultKind::Loss | FaultKind::Duplicate | FaultKind::Jitter) => !has(&["SetLink"]),
            (_, FaultKind::Clock) => !has(&["ClockDrift"]),
            (_, kind) => !has(&[&format!("{kind:?}")]),
        };
        kinds.iter().copied().filter(is_compatible).collect()
    }
}
