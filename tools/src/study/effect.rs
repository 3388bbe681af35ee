//! Refusing to vary a link's setting that has no effect in any setting of the study, since each row
//! would bear the name of a link that it was not run on.
//!
//! A scenario that is loaded takes all `--set` and `--vary` as given together, and so allows
//! `loss: 0` beside `burst`. Here each varied path is given last, where it must have an effect.

use std::path::Path;

use waylay::scenario::Draft;
use waylay::value::{Problem, Sources, Value};

use super::{Setting, Study, path_of};
use crate::overrides::steps;
use crate::simulator::Simulator;

impl Study {
    /// Refuses a path of the network that has no effect in any of `settings`, each of which comes
    /// with its scenario's draft.
    pub fn check_effects<'a>(
        &self,
        settings: impl Iterator<Item = (&'a Setting, &'a Draft)> + Clone,
        sim: &Simulator<'_>,
    ) -> Result<(), Problem> {
        let varied = self.axes.iter().map(|axis| axis.path.as_str());
        let set = self.overrides.set.iter().filter_map(|change| path_of(change));
        let paths = Vec::from_iter(varied.chain(set).map(|path| Vec::from_iter(steps(path))));
        for (at, path) in paths.iter().enumerate().take(self.axes.len()) {
            // Given last, a wider path would wipe out the changes within it.
            let is_wider = paths.iter().any(|other| other != path && other.starts_with(path));
            if path.first() != Some(&"network") || is_wider {
                continue;
            }
            let mut refusals = settings.clone().map(|(it, draft)| refusal(it, at, draft, sim));
            if let Some(Some(first)) = refusals.next()
                && refusals.all(|refusal| refusal.is_some())
            {
                return Err(first);
            }
        }
        Ok(())
    }
}

/// Why the value at place `axis` of `setting` has no effect, if it has none.
fn refusal(setting: &Setting, axis: usize, draft: &Draft, sim: &Simulator<'_>) -> Option<Problem> {
    let mut others = setting.clone();
    let (path, value) = others.values.remove(axis);
    let (text, mut sources) = (others.vary(draft).ok()?.tree.to_string(), Sources::default());
    let span = sources.add(&setting.scenario, &text, Path::new(&setting.scenario).parent()?);
    let mut flat = Draft { tree: Value::parse(&text, span).ok()?, sources };
    sim.load(&flat).ok()?;
    flat.set_from("--vary", &format!("{path}={value}")).ok()?;
    sim.load(&flat).err().filter(|problem| problem.message().contains("no effect"))
}
