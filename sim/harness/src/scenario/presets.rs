//! A `preset` starts a link afresh, so it also does away with what an earlier file said of that link.

use waylay_core::value::{Kind, Sources, Value};

use crate::net::LinkChanges;

/// Takes out each link setting in `scenario` that was given earlier than a `preset` beside it.
///
/// It is done to the tree, since a log keeps the tree and not the files that it came from.
pub(super) fn drop_replaced(scenario: &mut Value, sources: &Sources) {
    let drop_from = |link: &mut Value| {
        let Some(preset) = link.field("preset").filter(|preset| !preset.is_none()) else { return };
        let lateness = sources.lateness(preset.span);
        let Kind::Record(_, fields) = &mut link.kind else { return };
        fields.retain_mut(|field| {
            let mut latest = 0;
            field.value.walk_mut(&mut |part| latest = latest.max(sources.lateness(part.span)));
            latest >= lateness || !LinkChanges::RESET_BY_PRESET.contains(&field.name.as_ref())
        });
    };
    let Kind::Record(_, sections) = &mut scenario.kind else { return };
    for section in sections {
        match section.name.as_ref() {
            "network" => section.value.walk_mut(&mut { drop_from }),
            "script" => section.value.walk_mut(&mut |action| {
                if action.name() == "SetLink" {
                    drop_from(action);
                }
            }),
            _ => {}
        }
    }
}
