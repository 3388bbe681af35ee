//! Telling the causes of nondeterminism apart, by how one step varies when it is repeated.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use waylay::kernel::Failure;
use waylay::run::Rebuilder;
use waylay::value::{Change, Value};

/// Long enough for a clock of whole seconds to move.
pub const PAUSE: Duration = Duration::from_millis(1100);

/// A step is repeated at least this often, and its state is kept from that many.
const MIN_REPEATS: usize = 16;

/// It is repeated more, up to this often and for this long, to bring out what is rare.
const MAX_REPEATS: usize = 2000;
const MAX_DURATION: Duration = Duration::from_millis(200);

/// How often an order must come again, with the same outcome, for that to be more than chance.
const RECURRENCES: usize = 8;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Cause {
    #[error("hash order. Iterate over a BTreeMap, a BTreeSet or a Vec instead")]
    HashOrder,
    #[error(
        "hash order, or an unseeded generator: the state's tables have too many orders to tell which"
    )]
    OrderOrUnseeded,
    #[error("the wall clock. Take the time from `step.tick`")]
    Clock,
    #[error(
        "an unseeded generator, or else a hash table that is built within the step. Draw from `step.luck()`"
    )]
    Unseeded,
    #[error("a field left out of serde, or of `save` and `load`")]
    NotSaved,
    #[error(
        "a field left out of serde, or else the order of a hash table, which a load changes even under a fixed hasher"
    )]
    NotSavedOrOrder,
    #[error(
        "a hash table that is not std's or hashbrown's, or a `save` that follows hash order. Runs with a state transfer will not repeat"
    )]
    Unsorted,
    #[error("{0}")]
    LostOnLoad(&'static str),
    #[error("state shared between peers, such as a static or a cell in the setup")]
    Shared,
    #[error(
        "something that changes rarely or between processes: an unseeded generator, a coarse clock, or an address"
    )]
    Elusive,
}

/// One repeat: the game after the step, and its [order](Rebuilder::order) before it.
pub struct Repeat {
    pub before: u64,
    pub game: Box<dyn Rebuilder>,
}

/// How a step came out: many times in quick succession, and a few more after a pause.
pub struct Repeats {
    /// The order before, and the checksum after.
    quick: Vec<(u64, u64)>,
    later: Vec<(u64, u64)>,
    /// The states of the first few, and the first that differs from them, if any does.
    first_states: Vec<Value>,
    other_state: Option<Value>,
}

impl Repeats {
    pub fn of(repeat: &dyn Fn() -> Result<Repeat, Failure>) -> Result<Repeats, Failure> {
        let mut repeats = Repeats {
            quick: Vec::new(),
            later: Vec::new(),
            first_states: Vec::new(),
            other_state: None,
        };
        let start = Instant::now();
        while repeats.quick.len() < MIN_REPEATS
            || repeats.quick.len() < MAX_REPEATS && start.elapsed() < MAX_DURATION
        {
            let outcome = repeats.note(repeat()?)?;
            repeats.quick.push(outcome);
        }
        std::thread::sleep(PAUSE);
        for _ in 0..MIN_REPEATS {
            let outcome = repeats.note(repeat()?)?;
            repeats.later.push(outcome);
        }
        Ok(repeats)
    }

    fn note(&mut self, Repeat { before, game }: Repeat) -> Result<(u64, u64), Failure> {
        let after = game.checksum()?;
        if self.first_states.len() < MIN_REPEATS {
            self.first_states.push(game.state()?);
        }
        if self.other_state.is_none()
            && self.quick.first().is_some_and(|&(_, first)| first != after)
        {
            self.other_state = Some(game.state()?);
        }
        Ok((before, after))
    }

    /// The checksum of the first repeat.
    pub fn checksum(&self) -> u64 {
        self.quick[0].1
    }

    /// Whether every load put its hash tables in one order, which is not the `original`.
    pub fn has_fixed_order_unlike(&self, original: u64) -> bool {
        let (first, _) = self.quick[0];
        first != original && self.quick.iter().all(|&(order, _)| order == first)
    }

    /// If the repeats differ: why, and in which fields.
    pub fn variation(&self, processes_agree: bool) -> Option<(Cause, Vec<Change>)> {
        let changes = self.first_states[0].changes_to(self.other_state.as_ref()?);
        let cause = if processes_agree {
            Cause::Shared
        } else if self.follows_time() {
            Cause::Clock
        } else if is_rearrangement(&changes) {
            Cause::HashOrder
        } else {
            self.hash_order_or_unseeded()
        };
        Some((cause, changes))
    }

    /// A clock gives nothing after the pause that it gave before, and until then it either holds
    /// still for long stretches or moves one way.
    fn follows_time(&self) -> bool {
        let seen: BTreeSet<u64> = self.quick.iter().map(|&(_, after)| after).collect();
        let stretches = self.quick.chunk_by(|a, b| a.1 == b.1).count();
        let steps: Vec<Vec<Change>> =
            self.first_states.windows(2).map(|pair| pair[0].changes_to(&pair[1])).collect();
        let moves = |change: &Change| {
            change.values[0].as_ref()?.as_f64()?.partial_cmp(&change.values[1].as_ref()?.as_f64()?)
        };
        // The first field that moves may wrap once.
        let keeps = |way| {
            steps
                .iter()
                .filter_map(|changes| changes.first())
                .filter(|change| moves(change) != Some(way))
                .count()
                <= 1
        };
        let is_steady = keeps(Ordering::Less) || keeps(Ordering::Greater);
        self.later.iter().all(|(_, after)| !seen.contains(after))
            && (stretches * 4 <= self.quick.len() || is_steady)
    }

    /// Each load gives a hash table another order, which its saved form shows. If that is the
    /// cause, then loads with the same order have the same outcome. That holds of any cause if no
    /// order comes twice, as with a table of a dozen entries.
    fn hash_order_or_unseeded(&self) -> Cause {
        let mut by_order = BTreeMap::new();
        let is_function = self
            .quick
            .iter()
            .all(|&(order, after)| *by_order.entry(order).or_insert(after) == after);
        match self.quick.len() - by_order.len() {
            _ if !is_function => Cause::Unseeded,
            ..RECURRENCES => Cause::OrderOrUnseeded,
            _ => Cause::HashOrder,
        }
    }
}

/// Whether the same values have only changed places.
fn is_rearrangement(changes: &[Change]) -> bool {
    let side = |side: usize| {
        let mut values: Vec<_> = changes
            .iter()
            .filter(|change| !change.is_reordering)
            .map(|change| change.values[side].as_ref().map(Value::to_string))
            .collect();
        values.sort();
        values
    };
    !changes.is_empty() && side(0) == side(1)
}
