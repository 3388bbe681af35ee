//! The flows of a file, such as one for each host, and the choice of one of them.

use std::cmp::Reverse;

use waylay_core::kernel::Time;
use waylay_core::value::{OrderedMap, Problem, composed};

use super::samples::{Sample, Section};

/// The most flows that a refusal lists.
const LISTED: usize = 10;

/// The samples of one host, one player, or one direction between two ports.
#[derive(Default)]
pub(crate) struct Flow {
    /// What it may be called. The first is for messages. There are none if the file gives none.
    pub names: Vec<String>,
    pub sections: Vec<Section>,
    /// Replies that came twice, and have no line for the second time.
    pub duplicates: usize,
}

impl Flow {
    fn last(&mut self) -> &mut Section {
        let last = self.sections.len().max(1) - 1;
        self.sections.resize_with(last + 1, Section::default);
        &mut self.sections[last]
    }

    pub fn push(&mut self, sample: Sample) {
        self.last().samples.push(sample);
    }

    /// Ends a section with the program's statistics: how many probes it sent, and over how long.
    pub fn end(&mut self, sent: u32, took: Option<Time>) {
        (self.last().sent, self.last().took) = (Some(sent), took);
        self.sections.push(Section::default());
    }
}

/// The flows of a file. A reader adds samples to the current one.
#[derive(Default)]
pub(super) struct Flows {
    pub all: Vec<Flow>,
    by_name: OrderedMap<String, usize>,
    current: usize,
}

fn folded(name: &str) -> String {
    composed(name).to_lowercase()
}

impl Flows {
    /// Starts a section of the flow with these `names`. It may be known which number comes `first`.
    pub fn start(&mut self, names: &[&str], first: Option<u32>) {
        self.turn_to(names);
        self.current().sections.push(Section { first, ..Section::default() });
    }

    /// Makes the flow that has one of `names` the current one, and gives it the others. If there is
    /// none, it is a new one, unless the samples so far have had no name.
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

    /// The flow called `wanted`, or else the only one. A refusal's hint ends with `others`.
    pub fn choose(
        mut self,
        wanted: Option<&str>,
        path: &str,
        others: &str,
    ) -> Result<Flow, Problem> {
        self.current();
        let offers = self.all.iter().map(|flow| Offer {
            names: flow.names.clone(),
            samples: flow.sections.iter().map(|section| section.samples.len()).sum(),
        });
        let chosen = choose(&Vec::from_iter(offers), wanted, [path, "probes", others])?;
        Ok(self.all.swap_remove(chosen))
    }
}

/// A flow as the user is offered it.
pub(super) struct Offer {
    pub names: Vec<String>,
    pub samples: usize,
}

/// The place among `offers` of the one called `wanted`, or else of the only one. They are from the
/// file at `path`, and their samples are called `noun`. A refusal's hint ends with `others`.
pub(super) fn choose(
    offers: &[Offer],
    wanted: Option<&str>,
    [path, noun, others]: [&str; 3],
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
        .hint(format!("give `flow` (--flow), such as {:?}{others}", example.unwrap_or(&names[0]))))
}
