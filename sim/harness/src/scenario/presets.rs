//! A `preset` starts a link afresh, so it also does away with what an earlier file said of that link.

use waylay_core::value::{Field, Kind, Sources, Value};

use crate::net::LinkChanges;

/// Takes out each link setting in `scenario` that was given earlier than a `preset` beside it. An
/// entry of `links` that is for all links counts as beside the network's own `preset`.
///
/// It is done to the tree, since a log keeps the tree and not the files that it came from.
pub(super) fn drop_replaced(scenario: &mut Value, sources: &Sources) {
    let preset_of = |link: &Value| {
        link.field("preset").filter(|preset| !preset.is_none()).map(|it| it.lateness(sources))
    };
    let drop_before = |link: &mut Value, lateness: Option<u32>| {
        let (Kind::Record(_, fields), Some(lateness)) = (&mut link.kind, lateness) else { return };
        fields.retain(|Field { name, value }| {
            let is_reset =
                **name == "preset" || LinkChanges::RESET_BY_PRESET.contains(&name.as_ref());
            !is_reset || value.lateness(sources) >= lateness
        });
    };
    let Kind::Record(_, sections) = &mut scenario.kind else { return };
    for Field { name, value: section } in sections {
        let of_network = preset_of(section).filter(|_| **name == "network");
        section.walk_mut(&mut |part| match name.as_ref() {
            "network" => {
                let is_for_all =
                    ["peer", "between", "from", "to"].iter().all(|it| part.field(it).is_none());
                drop_before(part, preset_of(part).max(of_network.filter(|_| is_for_all)));
            }
            "script" if part.name() == "SetLink" => drop_before(part, preset_of(part)),
            _ => {}
        });
    }
}
