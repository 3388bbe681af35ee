//! The names in a scenario that its peers have yet to declare, where they do so as they run.

use std::any::Any;
use std::collections::BTreeSet;

use waylay_core::checks::{Check, Report, Shape, Vocabulary, WorldView};
use waylay_core::kernel::Moment;
use waylay_core::value::{Problem, Spanned};
use waylay_netcode::reports::is_reported;

use super::{Expectation, Pattern};

/// The invariant that is broken by a name that no peer ever declared.
pub const NAMES_DECLARED: &str = "names.declared";

/// Takes the declarations that peers [witness](waylay_core::kernel::Context::witness), each a
/// [`Vocabulary`], and at the end holds the scenario to them.
#[derive(Clone)]
pub(crate) struct Undeclared {
    /// Each event, and each field of one, by the event and the field.
    wanted: BTreeSet<(String, Option<String>)>,
    known: BTreeSet<(String, Option<String>)>,
    metrics: BTreeSet<String>,
}

impl Undeclared {
    pub fn new<'a>(
        vocabulary: &Vocabulary,
        patterns: impl Iterator<Item = &'a Pattern>,
        expectations: &[Expectation],
    ) -> Undeclared {
        let mut undeclared = Undeclared {
            wanted: patterns.flat_map(Pattern::open_names).collect(),
            known: BTreeSet::new(),
            metrics: expectations.iter().filter_map(Expectation::metric).cloned().collect(),
        };
        undeclared.learn(vocabulary);
        undeclared
    }

    fn learn(&mut self, vocabulary: &Vocabulary) {
        for (event, shape) in &vocabulary.events {
            let fields = if let Shape::Fields(fields) = shape { &fields[..] } else { &[] };
            let fields = fields.iter().cloned().map(Some).chain([None]);
            self.known.extend(fields.map(|field| (event.to_string(), field)));
        }
    }
}

impl<N> Check<N> for Undeclared {
    fn witness(&mut self, _: Moment, fact: &dyn Any, report: &mut Report) {
        if let Some(declared) = fact.downcast_ref::<Vocabulary>() {
            self.learn(declared);
            report.metrics.declare_all(&declared.metrics);
        }
    }

    fn finish(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        let figures = report.metrics.figures();
        let events = self.wanted.difference(&self.known).filter_map(|(event, field)| {
            let known = self.known.iter();
            Some(match field {
                None => Problem::unknown("event", &Spanned::from(event), known.map(|it| &it.0)),
                Some(_) if !self.known.contains(&(event.clone(), None)) => return None,
                Some(field) => Problem::unknown(
                    &format!("field of {event}"),
                    &Spanned::from(field),
                    known.filter(|it| it.0 == *event).filter_map(|it| it.1.as_ref()),
                ),
            })
        });
        let metrics =
            self.metrics.iter().filter(|name| !figures.contains_key(*name) && !is_reported(name));
        let own = || figures.keys().filter(|name| !name.starts_with("net."));
        let metrics = metrics.map(|name| Problem::unknown("metric", &Spanned::from(name), own()));
        let mut lines = events.chain(metrics).map(|problem| problem.to_line());
        if let Some(first) = lines.next() {
            report.violate(NAMES_DECLARED, world.now(), first);
            let remedy = "no program used or declared it. One that may never be used is declared \
                          by a line like @waylay {\"events\": {\"Desync\": [\"tick\"]}, \"counters\": [\"stalls\"]}";
            report.elaborate(NAMES_DECLARED, |it| it.details.extend(lines.chain([remedy.into()])));
        }
    }
}
