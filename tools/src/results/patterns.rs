//! Picking metrics by name: `lockstep.stall_ms`, `motion.*`, `*[ana]` or `all`.

use std::collections::BTreeMap;

use waylay::value::{Problem, Spanned};
use wildmatch::WildMatch;

/// Whether `pattern` picks `name`. Only a pattern with a bracket picks a peer's or an entity's.
pub fn matches(pattern: &str, name: &str) -> bool {
    let pattern = pattern.trim();
    pattern == "all"
        || pattern.contains('[') == name.contains('[') && WildMatch::new(pattern).matches(name)
}

/// The places in `names` of those that `patterns` pick, in the patterns' order.
pub fn pick(patterns: &[String], names: &[String]) -> Result<Vec<usize>, Problem> {
    let mut picked = Vec::new();
    let mut is_picked = vec![false; names.len()];
    for pattern in patterns {
        let found: Vec<usize> =
            (0..names.len()).filter(|&at| matches(pattern, &names[at])).collect();
        if found.is_empty() {
            return Err(Problem::unknown("metric", &Spanned::from(pattern), names));
        }
        picked.extend(found.into_iter().filter(|&at| !std::mem::replace(&mut is_picked[at], true)));
    }
    Ok(picked)
}

/// For each of `wanted`, its place in `names`.
pub fn places(wanted: &[String], names: &[String]) -> Vec<Option<usize>> {
    let places: BTreeMap<&String, usize> = names.iter().zip(0..).collect();
    wanted.iter().map(|name| places.get(name).copied()).collect()
}
