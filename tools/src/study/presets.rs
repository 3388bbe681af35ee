//! Refusing to vary a link's preset where the scenario overrules it, since each row would bear the
//! name of a link that it was not run on.

use waylay::scenario::Draft;
use waylay::value::{Kind, Problem, Value};

use super::{Study, path_of};
use crate::overrides::steps;

/// The settings that make one preset unlike another.
const TELLING: [&str; 4] = ["latency", "jitter", "loss", "trace"];

/// A setting that the study itself sets or varies is taken to be meant.
pub(super) fn check(study: &Study, draft: &Draft) -> Result<(), Problem> {
    let varied = || study.axes.iter().map(|axis| axis.path.as_str());
    let changed = varied().chain(study.overrides.set.iter().filter_map(|change| path_of(change)));
    let changed = Vec::from_iter(changed.map(|path| Vec::from_iter(steps(path))));

    for path in varied() {
        let Some(link) = path.strip_suffix(".preset") else { continue };
        let route = Vec::from_iter(steps(link));
        let settings = route.iter().try_fold(&draft.tree, |value, step| child(value, step));
        let own = |name: &'static str| {
            let value = settings?.field(name).filter(|value| !matches!(value.kind, Kind::None))?;
            let whole = [&route[..], &[name]].concat();
            let is_changed =
                |other: &Vec<&str>| whole.starts_with(other) || other.starts_with(&whole);
            (route.first() == Some(&"network") && !changed.iter().any(is_changed))
                .then_some((name, value))
        };
        if let Some((name, value)) = TELLING.into_iter().find_map(own) {
            let whole = if link == "network" { "vary `network` itself, " } else { "" };
            return Err(Problem::at(value.span, format!("this {name} would overrule each {path}"))
                .hint(format!(
                    "{whole}drop it with --set {link}.{name}=None, or give it with --set to keep it"
                )));
        }
    }
    Ok(())
}

fn child<'a>(parent: &'a Value, step: &str) -> Option<&'a Value> {
    let Ok(items) = parent.items() else { return parent.field(step) };
    let is_named = |item: &&Value| item.field("id").and_then(Value::as_str) == Some(step);
    items.iter().find(is_named).or_else(|| items.get(step.parse::<usize>().ok()?))
}
