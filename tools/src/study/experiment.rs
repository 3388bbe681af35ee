//! The experiment file: a study written down.

use std::path::Path;

use waylay::value::{DataFile, Fields, Kind, Problem, Sources, Span, Spanned, Value};

use super::{Axis, Study};
use crate::arguments::seeds;

const NAME: &str = "Experiment";

/// Whether `file` is an experiment, and not a scenario.
pub fn is_experiment(file: &DataFile) -> bool {
    let is_named = |tree: Value| tree.name() == NAME;
    // One that does not parse is judged by how its lines start.
    let has_line = |_| file.text.lines().any(|line| line.starts_with(NAME));
    file.text.contains(NAME)
        && Value::parse(&file.text, Span::NOWHERE).map_or_else(has_line, is_named)
}

pub fn read(file: &DataFile) -> Result<Study, Problem> {
    let mut sources = Sources::default();
    let folder = Path::new(&file.path).parent().unwrap_or(Path::new(""));
    let span = sources.add(&file.path, &file.text, folder);
    let study = Value::parse(&file.text, span).and_then(|tree| study(&tree, &sources));
    study.map_err(|problem| problem.locate(&sources))
}

fn study(tree: &Value, sources: &Sources) -> Result<Study, Problem> {
    let mut fields = Fields::of(tree)?;
    let scenarios: Spanned<Vec<Spanned<String>>> = fields.required("scenarios")?;
    if scenarios.is_empty() {
        return Err(Problem::at(scenarios.span, "an experiment names at least one scenario"));
    }
    let read_seeds =
        |text: Spanned<String>| seeds(&text).map_err(|why| Problem::at(text.span, why));
    let mut study = Study {
        scenarios: scenarios.iter().map(|name| sources.resolve(name)).collect(),
        seeds: fields.optional("seeds")?.map(read_seeds).transpose()?,
        samples: fields.optional("samples")?,
        metrics: fields.optional("metrics")?.unwrap_or_default(),
        ..Study::default()
    };
    for (path, value) in entries(fields.value("set"))? {
        study.overrides.set.push(format!("{}={}", path.value, argument(value, sources)));
    }
    for (path, values) in entries(fields.value("vary"))? {
        let axis = match &values.kind {
            Kind::Text(text) => Axis::of(&path, text),
            _ => {
                let values = values.items()?.iter().map(|value| argument(value, sources));
                Axis::listed(&path, values.collect())
            }
        };
        study.axes.push(axis.map_err(|problem| problem.or_at(values.span))?);
    }
    fields.finish().map(|()| study)
}

fn entries(map: Option<&Value>) -> Result<Vec<(Spanned<String>, &Value)>, Problem> {
    let Some(map) = map else { return Ok(Vec::new()) };
    let Kind::Map(entries) = &map.kind else {
        return Err(map.not_a("a map of paths").hint(r#"write {"network.latency": ...}"#));
    };
    entries.iter().map(|(path, value)| Ok((path.read()?, value))).collect()
}

/// `value` as `--set` would take it, with the files that it names found from the working folder.
fn argument(value: &Value, sources: &Sources) -> String {
    let mut value = value.clone();
    value.walk_mut(&mut |part| {
        if let Kind::Text(text) = &mut part.kind {
            let path = sources.resolve(&Spanned { value: text.clone(), span: part.span });
            if path.extension().is_some() && path.is_file() {
                *text = path.to_string_lossy().into_owned();
            }
        }
    });
    let needs_no_quotes = |text: &str| {
        let is_plain =
            !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "./-_".contains(c));
        is_plain
            && Value::parse(text, Span::NOWHERE).map_or(true, |read| read.as_str() == Some(text))
    };
    match &value.kind {
        Kind::Text(text) if needs_no_quotes(text) => text.clone(),
        _ => value.to_string(),
    }
}
