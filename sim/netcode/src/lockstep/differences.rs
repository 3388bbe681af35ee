//! What to say of two states that should be the same.

use std::collections::BTreeSet;

use waylay_core::value::{Change, Value};

const FREE_LIST: &str = "a slotmap has its items in other slots, since a load puts its free list in \
                         another order. Rebuild the map from its saved form after removing from it";

/// `heading` and the fields that differ, if any do.
pub(super) fn describe(
    heading: String,
    [left, right]: [&Value; 2],
    names: [&str; 2],
) -> Vec<String> {
    let fields = Change::describe_all(&changes_between(left, right), names);
    let heading = (!fields.is_empty()).then_some(heading);
    heading.into_iter().chain(fields.iter().map(|field| format!("  {field}"))).collect()
}

/// The fields that differ. Slots that have changed places are no sign of a hash table.
pub fn changes_between(left: &Value, right: &Value) -> Vec<Change> {
    let mut changes = left.changes_to(right);
    for change in &mut changes {
        change.is_reordering &= !change.values.iter().flatten().any(is_slot);
    }
    changes
}

/// What a load has lost, if the two states show that by how they differ.
pub fn lost_on_load(left: &Value, right: &Value) -> Option<&'static str> {
    has_moved_slots(left, right).then_some(FREE_LIST)
}

/// The crate `slotmap` writes a map as a list of these.
fn is_slot(value: &Value) -> bool {
    matches!(value.as_fields(), Some([a, b]) if *a.name == "value" && *b.name == "version")
}

/// A slot's version counts each insertion and each removal. So the same history in other slots gives
/// other versions with the same sum, or else the same items in another order.
fn has_moved_slots(left: &Value, right: &Value) -> bool {
    let column = |map: &'_ Value, name| {
        let slots = map.children().filter(|slot| is_slot(slot));
        Vec::from_iter(slots.filter_map(|slot| slot.field(name).cloned()))
    };
    let [versions, items] =
        ["version", "value"].map(|name| [left, right].map(|map| column(map, name)));
    let sums = versions.each_ref().map(|it| it.iter().filter_map(Value::as_f64).sum::<f64>());
    let sets = items.each_ref().map(|it| BTreeSet::from_iter(it.iter().map(Value::to_string)));
    let has_moved = versions[0] != versions[1] || items[0] != items[1] && sets[0] == sets[1];
    has_moved && sums[0] == sums[1]
        || left.children().zip(right.children()).any(|(left, right)| has_moved_slots(left, right))
}
