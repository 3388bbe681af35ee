//! Taking out the link settings that a later file or override has overruled.
//!
//! It is done to the tree, since a log keeps the tree and not the files that it came from.

use waylay_core::value::{Field, Files, Kind, Loader, Sources, Value};
use waylay_import::recording::Recording;

use crate::net::LinkChanges;

/// Takes out each link setting that was given earlier than a `preset` beside it. An entry of
/// `links` that is for all links counts as beside the network's own `preset`.
pub(super) fn drop_before_presets(scenario: &mut Value, sources: &Sources) {
    let of_network = scenario.field("network").and_then(|it| lateness(it, "preset", sources));
    for_each_link(scenario, |link| {
        let is_picked = ["peer", "between", "from", "to"].iter().any(|it| link.field(it).is_some());
        let inherited = of_network.filter(|_| !is_picked && link.name() != "SetLink");
        let preset = lateness(link, "preset", sources).max(inherited);
        let (Kind::Record(_, fields), Some(preset)) = (&mut link.kind, preset) else { return };
        fields.retain(|Field { name, value }| {
            let is_reset =
                **name == "preset" || LinkChanges::RESET_BY_PRESET.contains(&name.as_ref());
            !is_reset || value.lateness(sources) >= preset
        });
    });
}

/// Takes out each `trace` of delays that was given earlier than a `latency` beside it.
pub(super) fn drop_before_latencies(scenario: &mut Value, sources: &Sources, files: &dyn Files) {
    let has_delays = |trace: &Value| match Recording::load(trace, &mut Loader::new(files, sources))
    {
        Ok(Some(recording)) => recording.replay().has_delays(),
        // Loading the scenario will say what is wrong with it.
        _ => false,
    };
    for_each_link(scenario, |link| {
        if let Some(trace) = link.field("trace").filter(|trace| !trace.is_none())
            && lateness(link, "latency", sources) > Some(trace.lateness(sources))
            && has_delays(trace)
        {
            link.take_field("trace");
        }
    });
}

/// How late `link` was given this setting, if it has it.
fn lateness(link: &Value, setting: &str, sources: &Sources) -> Option<u32> {
    link.field(setting).filter(|value| !value.is_none()).map(|value| value.lateness(sources))
}

/// Calls `visit` on each `SetLink`, and on the `network` section and all that is in it.
fn for_each_link(scenario: &mut Value, mut visit: impl FnMut(&mut Value)) {
    let Kind::Record(_, sections) = &mut scenario.kind else { return };
    for Field { name, value } in sections {
        match name.as_ref() {
            "network" => value.walk_mut(&mut visit),
            "script" => value.walk_mut(&mut |action| {
                if action.name() == "SetLink" {
                    visit(action);
                }
            }),
            _ => {}
        }
    }
}
