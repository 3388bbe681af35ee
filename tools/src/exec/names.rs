//! The lines that a program prints: `Printed` events, and its own events and metrics.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use serde::Deserialize;
use waylay::checks::Vocabulary;
use waylay::kernel::{Context, Host, Identity, NodeState, Observer, Packet, PeerId, Roster, Time};
use waylay::log::PRINTED_EVENT;
use waylay::value::{Field, Kind};

use super::peer::EXITED_EVENT;
use crate::child::reports::with_reports;
use crate::child::{Emitted, Manifest, event_of, or_null};

const MARK: &str = "@waylay";

/// The most events, fields and metrics that one run may declare.
const MAX_NAMES: usize = 2000;

with_reports! {
    /// What follows the mark.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Line {
        #[serde(default, deserialize_with = "or_null")]
        emit: Vec<Emitted>,
        #[serde(default, deserialize_with = "or_null")]
        count: BTreeMap<String, f64>,
        #[serde(default, deserialize_with = "or_null")]
        sample: BTreeMap<String, Samples>,
        fail: Option<String>,
        #[serde(default, deserialize_with = "or_null")]
        events: BTreeMap<String, Vec<String>>,
        #[serde(default, deserialize_with = "or_null")]
        counters: Vec<String>,
        #[serde(default, deserialize_with = "or_null")]
        distributions: Vec<String>,
        #[serde(default, deserialize_with = "or_null")]
        lower_is_better: Vec<String>,
        #[serde(default, deserialize_with = "or_null")]
        higher_is_better: Vec<String>,
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a sample is a number, or a list of numbers")]
enum Samples {
    One(f64),
    Many(Vec<f64>),
}

/// What the programs of one run have declared or used.
#[derive(Default)]
pub struct Names(Manifest);

impl Names {
    /// Reports one line of a program's output. An error is why the run fails.
    pub fn take_line(&mut self, text: &str, cx: &mut Context<'_>) -> Result<(), String> {
        let marked = text.trim_start().strip_prefix(MARK);
        let Some(json) = marked.filter(|rest| !rest.starts_with(char::is_alphanumeric)) else {
            let line = Field::new("line", Kind::Text(text.to_owned()).into());
            cx.emit_value(Kind::Record(PRINTED_EVENT.into(), vec![line]).into());
            return Ok(());
        };
        let blame =
            |reason| format!("the program printed a {MARK} line that cannot be read: {reason}");
        let line: Line = serde_json::from_str(json).map_err(|error| blame(error.to_string()))?;
        line.reports().carry_out(cx).map_err(|problem| blame(problem.to_line()))?;
        let mut used = Manifest::default();
        (used.events, used.counters, used.distributions) =
            (line.events, line.counters, line.distributions);
        (used.lower_is_better, used.higher_is_better) =
            (line.lower_is_better, line.higher_is_better);
        for Emitted { event, fields } in &line.emit {
            used.events.entry(event.clone()).or_default().extend(fields.keys().cloned());
        }
        used.counters.extend(line.count.keys().cloned());
        used.distributions.extend(line.sample.keys().cloned());
        self.declare(&used, cx).map_err(blame)?;

        for event in line.emit {
            cx.emit_value(
                event_of(event.event, event.fields).map_err(|problem| blame(problem.to_line()))?,
            );
        }
        line.count.iter().for_each(|(name, amount)| cx.count(name, *amount));
        for (name, samples) in &line.sample {
            match samples {
                Samples::One(value) => cx.sample(name, *value),
                Samples::Many(values) => values.iter().for_each(|value| cx.sample(name, *value)),
            }
        }
        line.fail.map_or(Ok(()), Err)
    }

    fn declare(&mut self, used: &Manifest, cx: &mut Context<'_>) -> Result<(), String> {
        let before = self.0.count();
        self.0.add(used);
        if self.0.count() == before {
            return Ok(());
        } else if self.0.count() > MAX_NAMES {
            return Err(format!("a run has at most {MAX_NAMES} events, fields and metrics"));
        } else if let Some(name) =
            [PRINTED_EVENT, EXITED_EVENT].iter().find(|it| used.events.contains_key(**it))
        {
            return Err(format!("the event {name} is Waylay's own"));
        }
        self.0.check()?;
        let mut vocabulary = Vocabulary::default();
        self.0.declare(&mut vocabulary);
        cx.witness(&vocabulary);
        Ok(())
    }
}

/// What a command of many runs knows of the names before it makes them.
struct Known {
    names: Manifest,
    is_learning: bool,
}

static KNOWN: Mutex<Option<Known>> = Mutex::new(None);

fn known() -> MutexGuard<'static, Option<Known>> {
    KNOWN.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The names that every scenario is loaded with.
pub fn known_names() -> Manifest {
    known().as_ref().filter(|it| !it.is_learning).map(|it| it.names.clone()).unwrap_or_default()
}

/// Has every scenario that is loaded later declare the names that are used in `trial_runs`. So a
/// sweep has its columns, and a counter that one of its runs never touches is 0 there.
pub fn learn_names(trial_runs: impl FnOnce()) {
    *known() = Some(Known { names: Manifest::default(), is_learning: true });
    trial_runs();
    if let Some(known) = &mut *known() {
        known.is_learning = false;
    }
}

impl Drop for Names {
    fn drop(&mut self) {
        if let Some(Known { names, is_learning: true }) = &mut *known() {
            names.add(&self.0);
        }
    }
}

/// Reads `output` as a program's, with no process: the way in for a fuzzer.
pub fn read_output(output: &[u8]) -> Result<(), String> {
    struct Nowhere;

    impl Host for Nowhere {
        fn send(&mut self, _: PeerId, _: Packet<'_>, _: &mut dyn Observer) {}

        fn max_payload(&self, _: PeerId, _: PeerId) -> usize {
            0
        }

        fn wake_at(&mut self, _: Time, _: PeerId, _: u16) {}
    }

    let roster = Roster::new(["a"]).map_err(|problem| problem.to_line())?;
    let mut state = NodeState::new(Identity { me: PeerId(0), life: 0, seed: 0, roster });
    let (mut names, mut host, mut observer) = (Names::default(), Nowhere, ());
    let cx = &mut Context::new(Time::ZERO, &mut state, &mut host, &mut observer);
    let mut lines = super::output::Output::default();
    let lines = [lines.add(Time::ZERO, 0, output), lines.finish()].concat();
    lines.iter().try_for_each(|line| names.take_line(line, cx))
}
