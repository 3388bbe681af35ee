//! What a reader takes from a file: each flow's lines, as they stand there.
//!
//! A reader judges nothing. Which probes were lost, when each was sent and what is an outage are
//! worked out from a `Reading` in one way for all formats.

use std::cmp::Reverse;

use waylay_core::kernel::Time;
use waylay_core::value::{OrderedMap, Problem, composed};

/// The most flows that a refusal lists.
const LISTED: usize = 10;

/// The stamp of a line that has none.
pub(super) const UNSTAMPED: Time = Time::NEVER;

/// What one line, row or packet says.
#[derive(Clone, Copy)]
pub(super) enum Line {
    /// The program starts again. It may say which number its first probe has.
    Start { first: Option<u32> },
    /// The outcome of a probe, or the lack of one so far.
    Probe {
        number: Option<u32>,
        stamp: Time,
        round_trip: Option<Time>,
        /// Whether the program has flagged it, as it does a reply that comes twice.
        is_flagged: bool,
    },
    /// The closing statistics: how many probes were sent, and over how long.
    End { sent: u32, took: Option<Time> },
}

impl Line {
    pub fn probe(number: Option<u32>, stamp: Option<Time>, round_trip: Option<Time>) -> Line {
        Line::Probe { number, stamp: stamp.unwrap_or(UNSTAMPED), round_trip, is_flagged: false }
    }
}

/// What the stamps of a file are the times of.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Stamped {
    #[default]
    Sending,
    Reply,
    /// One of those two, and the file does not say which.
    Either,
    /// One of them too, in a unit that it does not say either. The usual step is given as a second.
    Steps,
}

/// What is known of all the lines of a file.
#[derive(Clone, Default)]
pub(super) struct Facts {
    /// How the file was understood, in words.
    pub description: String,
    pub stamped: Stamped,
    /// Whether a lost probe would have a line, even if none has.
    pub lists_losses: bool,
    /// Whether each round trip is twice a delay that was measured one way.
    pub is_one_way: bool,
    /// Whether the program cannot send more than one probe a second.
    pub is_slow: bool,
}

/// The lines of one host, one player, or one direction between two ports.
#[derive(Default)]
pub(super) struct Flow {
    /// What it may be called. The first is for messages. There are none if the file gives none.
    pub names: Vec<String>,
    pub lines: Vec<Line>,
    /// Replies that came twice, and have no line for the second time.
    pub duplicates: usize,
}

/// The flows of a file.
#[derive(Default)]
pub(super) struct Flows {
    pub all: Vec<Flow>,
    by_name: OrderedMap<String, usize>,
    current: usize,
}

pub(super) struct Reading {
    pub flows: Flows,
    pub facts: Facts,
}

fn folded(name: &str) -> String {
    composed(name).to_lowercase()
}

impl Flows {
    /// Makes the flow that has one of `names` the current one, and gives it the others. If there is
    /// none, it is a new one, unless the lines so far have had no name.
    pub fn turn_to(&mut self, names: &[&str]) {
        if !names.is_empty() && !names.iter().any(|name| self.return_to(name)) {
            self.current =
                self.all.len() - usize::from(self.by_name.is_empty()).min(self.all.len());
        }
        names.iter().for_each(|name| self.call(name));
    }

    /// Makes the flow called `name` the current one, if there is one.
    pub fn return_to(&mut self, name: &str) -> bool {
        self.by_name.get(&folded(name)).inspect(|&&known| self.current = known).is_some()
    }

    /// Gives the current flow another name.
    pub fn call(&mut self, name: &str) {
        if let indexmap::map::Entry::Vacant(entry) = self.by_name.entry(folded(name)) {
            entry.insert(self.current);
            self.current().names.push(name.to_owned());
        }
    }

    /// The place of the current flow in `all`.
    pub fn place(&self) -> usize {
        self.current
    }

    pub fn current(&mut self) -> &mut Flow {
        if self.current == self.all.len() {
            self.all.push(Flow::default());
        }
        &mut self.all[self.current]
    }

    /// Adds a line to the current flow.
    pub fn push(&mut self, line: Line) {
        self.current().lines.push(line);
    }

    /// The flow called `wanted`, or else the only one.
    pub fn choose(mut self, wanted: Option<&str>, path: &str) -> Result<Flow, Problem> {
        let is_probe = |line: &&Line| matches!(line, Line::Probe { .. });
        self.current();
        let offers = self.all.iter().map(|flow| Offer {
            names: flow.names.clone(),
            samples: flow.lines.iter().filter(is_probe).count(),
        });
        let chosen = choose(&Vec::from_iter(offers), wanted, (path, "probes"))?;
        Ok(self.all.swap_remove(chosen))
    }
}

/// A flow as the user is offered it.
pub(super) struct Offer {
    pub names: Vec<String>,
    pub samples: usize,
}

/// The place among `offers` of the one called `wanted`, or else of the only one. They are from the
/// file at `path`, and their samples are called `noun`.
pub(super) fn choose(
    offers: &[Offer],
    wanted: Option<&str>,
    (path, noun): (&str, &str),
) -> Result<usize, Problem> {
    let called = |wanted: &str| {
        let wanted = folded(wanted.trim());
        let has_it = |&place: &usize| offers[place].names.iter().any(|it| folded(it) == wanted);
        Vec::from_iter((0..offers.len()).filter(has_it))
    };
    let all = || Vec::from_iter(0..offers.len());
    let found = wanted.map_or_else(all, called);
    let (trouble, mut listed) = match (&found[..], wanted) {
        (&[only], _) => return Ok(only),
        (_, None) => (format!("it holds {} flows", found.len()), found),
        ([], Some(wanted)) => (format!("no flow is called {wanted:?}"), all()),
        (_, Some(wanted)) => (format!("{} flows are called {wanted:?}", found.len()), found),
    };
    listed.retain(|&place| !offers[place].names.is_empty());
    listed.sort_by_key(|&place| Reverse(offers[place].samples));
    let Some(&busiest) = listed.first() else {
        return Err(Problem::new(format!("{path}: it names no host, so it has no flow to choose"))
            .hint("leave out `flow` (--flow)"));
    };
    let entry =
        |&place: &usize| format!("{} ({} {noun})", offers[place].names[0], offers[place].samples);
    let mut list = Vec::from_iter(listed.iter().take(LISTED).map(entry));
    list.extend((listed.len() > LISTED).then(|| format!("{} smaller ones", listed.len() - LISTED)));
    // A name with no space in it is easier to type, if it is enough.
    let names = &offers[busiest].names;
    let example = names.iter().find(|name| !name.contains(' ') && called(name).len() == 1);
    Err(Problem::new(format!("{path}: {trouble}; choose from {}", list.join(", ")))
        .hint(format!("give `flow` (--flow), such as {:?}", example.unwrap_or(&names[0]))))
}
