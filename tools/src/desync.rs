//! Following up a desync with a second run, which can only narrow down its tick.

use std::path::Path;

use waylay::checks::Violation;
use waylay::lockstep::AGREEMENT;
use waylay::log::Outcome;

use crate::Disk;
use crate::failure::catch_panic_quietly;
use crate::model::AnyModel;
use crate::overrides::Overrides;

fn desync(outcome: &Outcome) -> Option<&Violation> {
    outcome.violations.iter().find(|violation| violation.invariant == AGREEMENT)
}

/// If peers disagreed in this run of the scenario at `path`, runs it again with every tick
/// hashed, and says what that shows.
pub fn rerun(
    model: AnyModel,
    disk: &Disk,
    overrides: &Overrides,
    path: &Path,
    seed: u64,
    outcome: &Outcome,
) -> Option<String> {
    let suspects = desync(outcome)?.ticks.clone()?;
    let every_tick = Overrides {
        set: overrides.set.iter().cloned().chain(["lockstep.hash_every=1".to_owned()]).collect(),
    };
    let scenario = every_tick.load(model, disk, path).ok()?;
    let again = catch_panic_quietly(|| scenario.run(seed, &mut ())).ok()?;
    let found =
        desync(&again).and_then(|violation| Some((*violation.ticks.as_ref()?.end(), violation)));
    let advice = "so the cause is not in the seed or the inputs; `test --audit` looks for it";
    Some(match found {
        Some((tick, _)) if suspects == (tick..=tick) => {
            "a rerun diverges at the same tick".to_owned()
        }
        Some((tick, violation)) if suspects.contains(&tick) => {
            let inputs =
                violation.details.first().map_or(String::new(), |inputs| format!("; {inputs}"));
            format!("a rerun that hashes every tick narrows it to tick {tick}{inputs}")
        }
        Some((tick, _)) if tick < *suspects.start() => format!(
            "a rerun that hashes every tick diverges sooner, at tick {tick}: for a moment only, or by chance"
        ),
        Some((tick, _)) => format!("a rerun differs: it diverges at tick {tick}, {advice}"),
        None => format!("a rerun differs: it does not diverge, {advice}"),
    })
}
