//! Finding the steps that another undoes at the same instant, as in `At("1s", [Cut, Heal])`.

use std::collections::{BTreeMap, BTreeSet};

use waylay_core::kernel::PeerId;

use super::{Action, Cue, Step};
use crate::net::{LinkChanges, LinkFault, PeerFault};

/// Marks each `At` step that has some effect which the steps just after it undo.
pub(super) fn mark_undone_at_once<A>(steps: &mut [Step<A>]) {
    let mut timed = Vec::from_iter(steps.iter_mut().filter(|step| matches!(step.cue, Cue::At(_))));
    let instant = |step: &Step<A>| (step.first_time(), !step.is_before_start());
    timed.sort_by_key(|step| instant(step));
    for at_once in timed.chunk_by_mut(|a, b| instant(a) == instant(b)) {
        // By effect: the links on which a later step undoes it. A peer counts as a link to itself.
        let mut undone_on = BTreeMap::<&str, BTreeSet<(PeerId, PeerId)>>::new();
        for step in at_once.iter_mut().rev() {
            let (links, may_send) = match step.action {
                Action::Links(links, ref fault) => {
                    (links.iter().collect(), matches!(fault, LinkFault::Release))
                }
                Action::Peer(peer, _) => ([(peer, peer)].into(), true),
                Action::Act(..) | Action::InputDelay(..) | Action::Start(_) => {
                    (BTreeSet::new(), true)
                }
            };
            let [has, undoes] = effects(step);
            step.is_undone_at_once = has
                .iter()
                .any(|effect| undone_on.get(effect).is_some_and(|on| on.is_superset(&links)));
            // The packets that it sends meet the faults of the steps before it.
            if may_send {
                undone_on.clear();
            }
            undoes
                .into_iter()
                .for_each(|effect| undone_on.entry(effect).or_default().extend(&links));
        }
    }
}

/// The lasting effects that `step` has, and those of earlier steps that it undoes.
fn effects<A>(step: &Step<A>) -> [Vec<&'static str>; 2] {
    let [has, undoes]: [&[_]; 2] = match &step.action {
        // Those before the start are judged with the `network` section, as the scenario loads.
        Action::Links(_, LinkFault::Change(changes, _)) if !step.is_before_start() => {
            let names = Vec::from_iter(changes.names());
            let resets =
                if names.contains(&"preset") { &LinkChanges::RESET_BY_PRESET[..] } else { &[] };
            return [names.clone(), [&names, resets].concat()];
        }
        Action::Links(_, LinkFault::Cut) => [&["cut"], &["healed"]],
        Action::Links(_, LinkFault::Heal) => [&["healed"], &["cut"]],
        Action::Links(_, LinkFault::Hold) => [&["held"], &[]],
        Action::Links(_, LinkFault::Release) => [&[], &["held"]],
        Action::Peer(_, PeerFault::Pause) => [&["paused"], &[]],
        Action::Peer(_, PeerFault::Resume) => [&[], &["paused"]],
        Action::Peer(_, PeerFault::Slow(_)) => [&["frame"]; 2],
        Action::Peer(_, PeerFault::Offset(_)) => [&["offset"]; 2],
        Action::Peer(_, PeerFault::Drift(_)) => [&["drift"]; 2],
        _ => [&[]; 2],
    };
    [has.to_vec(), undoes.to_vec()]
}
