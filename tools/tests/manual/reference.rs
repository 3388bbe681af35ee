//! The manual names every field, choice, action, event and metric that a scenario can have.
//!
//! Nothing lists them, so they are drawn out of the loader: a word that it does not know is put in
//! each place of each scenario, and it answers with those that it does.

use std::collections::{BTreeMap, BTreeSet};

use walkdir::WalkDir;
use waylay::coop::Coop;
use waylay::run::Scenario;
use waylay::scenario::Draft;
use waylay::value::{CachedFiles, Field, Kind, Problem, Value};
use waylay_cli::Disk;

use crate::{assert_none, pages, root};

const NONSENSE: &str = "Zzzz";

fn drafts() -> Vec<Draft> {
    let files = WalkDir::new(root().join("scenarios")).sort_by_file_name().into_iter();
    let drafts =
        files.filter_map(|entry| Draft::read(&Disk::default(), entry.unwrap().path()).ok());
    drafts.filter(|draft| Scenario::<Coop>::load(draft, &Disk::default()).is_ok()).collect()
}

/// Puts a value in one place of a scenario, and says what is wrong with the whole.
type Place<'a> = &'a dyn Fn(Value) -> Option<Problem>;

/// Each word that the loader has offered, and the first place where it did.
#[derive(Default)]
struct Words {
    found: BTreeMap<String, String>,
    tried: BTreeSet<String>,
    /// The texts of the scenario in hand, among which are the names that it gives.
    own_names: BTreeSet<String>,
}

impl Words {
    fn ask(&mut self, path: &str, place: Place<'_>, value: Value) -> Vec<String> {
        let is_about_it =
            |message: &str| message.contains(NONSENSE) && !message.starts_with("no metric");
        let problem = place(value).filter(|problem| is_about_it(problem.message()));
        let choices = problem.map(|problem| problem.choices().to_vec()).unwrap_or_default();
        // Recruits are named by their side and a number, and an audience is a list of peers.
        let is_own =
            |choice: &String| self.own_names.contains(choice) || choice.contains(['#', ',']);
        for choice in choices.iter().filter(|choice| !is_own(choice)) {
            self.found.entry(choice.clone()).or_insert_with(|| path.to_owned());
        }
        choices
    }

    /// Tries every choice in this place, and every field of each, `depth` levels down.
    fn try_choices(&mut self, path: &str, place: Place<'_>, depth: u32) {
        let choices = self.ask(path, place, Kind::Tuple(NONSENSE.into(), Vec::new()).into());
        for choice in choices.into_iter().chain([String::new()]) {
            self.try_fields(&format!("{path}/{choice}"), place, (&choice, &[]), depth);
        }
    }

    fn try_fields(&mut self, path: &str, place: Place<'_>, record: (&str, &[Field]), depth: u32) {
        let with = |name: &str, value| {
            let others = record.1.iter().filter(|field| *field.name != name).cloned();
            let fields = others.chain([Field::new(name.to_owned(), value)]).collect();
            Value::from(Kind::Record(record.0.to_owned().into(), fields))
        };
        let question = with(NONSENSE, Kind::Int(0).into());
        let problem = place(question.clone());
        // A field that is required may be missed before the nonsense is noticed.
        let required = problem.as_ref().and_then(|it| it.message().strip_prefix("the field `"));
        if let Some((name, _)) = required.and_then(|rest| rest.split_once('`'))
            && question.field(name).is_none()
        {
            let fuller = with(name, Kind::Text("a".to_owned()).into());
            return self.try_fields(path, place, (record.0, fuller.as_fields().unwrap()), depth);
        }
        let fields = self.ask(path, place, question);
        for field in fields.iter().filter(|_| depth > 0) {
            let path = format!("{path}.{field}");
            if self.tried.insert(format!("{} {fields:?} {field}", record.0)) {
                self.try_choices(&path, &|value| place(with(field, value)), depth - 1);
                let list = |value| Kind::List(vec![value]).into();
                self.try_choices(&path, &|value| place(with(field, list(value))), depth - 1);
            }
        }
    }

    /// Tries this value's place and every place inside it, unless one like it has been tried.
    fn walk(&mut self, path: &str, place: Place<'_>, value: &Value) {
        if self.tried.insert(format!("{path}?")) {
            self.try_choices(path, place, 2);
        }
        let path = format!("{path}/{}", value.name());
        if let Some(fields) = value.as_fields().filter(|_| self.tried.insert(path.clone())) {
            self.try_fields(&path, place, (value.name(), fields), 2);
        }
        let mut copy = value.clone();
        for (at, (step, child)) in children(&mut copy).into_iter().enumerate() {
            let inside = |inner| {
                let mut whole = value.clone();
                *children(&mut whole)[at].1 = inner;
                place(whole)
            };
            self.walk(&format!("{path}.{step}"), &inside, child);
        }
    }
}

fn children(value: &mut Value) -> Vec<(String, &mut Value)> {
    match &mut value.kind {
        Kind::Record(_, fields) => {
            fields.iter_mut().map(|field| (field.name.to_string(), &mut field.value)).collect()
        }
        Kind::Tuple(_, items) => (0..).map(|at: u8| at.to_string()).zip(items).collect(),
        Kind::List(items) => items.iter_mut().map(|item| (String::new(), item)).collect(),
        Kind::Map(entries) => entries.iter_mut().map(|(_, item)| (String::new(), item)).collect(),
        _ => Vec::new(),
    }
}

/// What stands between single backticks. An example alone does not document a word.
fn quoted_in_prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2))
}

#[test]
fn every_field_choice_action_and_event_is_documented() {
    let disk = Disk::default();
    let (mut words, files) = (Words::default(), CachedFiles::new(&disk));
    for Draft { mut tree, sources } in drafts() {
        words.own_names.clear();
        tree.walk_mut(&mut |value| {
            if let Kind::Text(text) = &value.kind {
                words.own_names.insert(text.clone());
            }
        });
        let load =
            |tree| Scenario::<Coop>::load(&Draft { tree, sources: sources.clone() }, &files).err();
        words.walk("", &load, &tree);
    }

    let plain = |word: &str| word.to_lowercase().replace(['-', '_'], "");
    let is_gap = |c: char| !c.is_alphanumeric() && !"-_".contains(c);
    let pages = pages();
    let quoted = pages.iter().flat_map(|(_, page)| quoted_in_prose(page));
    let documented = BTreeSet::from_iter(quoted.flat_map(|code| code.split(is_gap)).map(plain));
    let missing = words.found.iter().filter(|(word, _)| !documented.contains(&plain(word)));

    for rare in ["background_loss", "log_states_every", "one_way", "PacketTooBig", "discarded"] {
        assert!(words.found.contains_key(rare), "the search does not reach {rare}");
    }
    let missing = Vec::from_iter(missing.map(|(word, path)| format!("{word}, in {path}")));
    assert_none(&missing, words.found.len());
}

#[test]
fn every_metric_is_documented() {
    let load = |draft| Scenario::<Coop>::load(&draft, &Disk::default()).unwrap().metric_names();
    let names = drafts().into_iter().flat_map(load);
    let names = BTreeSet::from_iter(names.map(|name| name.split('[').next().unwrap().to_owned()));
    let pages = pages();

    // A metric may be documented without its lane or its figure of a distribution, and without
    // its first word on a page that gives that word once for all.
    let is_documented = |name: &str| {
        let stem = name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| stem.contains('.'));
        let (part, rest) = stem.unwrap_or(name).split_once('.').unwrap_or(("", name));
        pages.iter().any(|(_, page)| {
            page.contains(&format!("`{}", stem.unwrap_or(name)))
                || page.contains(&format!("`{part}.`")) && page.contains(&format!("`{rest}"))
        })
    };
    let missing = Vec::from_iter(names.iter().filter(|name| !is_documented(name)).cloned());
    assert_none(&missing, names.len());
}
