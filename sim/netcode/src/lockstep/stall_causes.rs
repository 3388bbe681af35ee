//! The figure and the note that say which peer the others were waiting for.

use waylay_core::kernel::{PeerId, PeerSet, Roster, Time};

/// There is no note unless the worst peer leads the next by this much, since one outage of all links
/// is never shared quite evenly, and the stalls add up to this part of the match.
const LEAST_MS: f64 = 100.0;
const LEAST_PART: f64 = 0.01;

/// A peer stands out if it has this share of the stalls, and this many times the next one's. A link
/// has two ends, so one peer's bad links give it about half, and the others the rest between them.
const LEAST_SHARE: f64 = 0.4;
const LEAST_LEAD: f64 = 1.5;

/// The metric of the time that was spent waiting for the peer of this name.
pub fn stall_metric(peer: &str) -> String {
    format!("lockstep.stall_caused_ms[{peer}]")
}

/// Names the one of `suspects` that caused most of the stalls in a match of this `length`, if one did.
pub fn stall_note(
    roster: &Roster,
    suspects: PeerSet,
    length: Time,
    metric: impl Fn(&str) -> Option<f64>,
) -> Option<String> {
    let caused = |peer: PeerId| metric(&stall_metric(roster.name(peer))).unwrap_or(0.0);
    let total: f64 = roster.all().into_iter().map(caused).sum();
    let is_worth_a_note = total >= length.as_millis_f64() * LEAST_PART;
    let stands_out = |peer: PeerId| {
        let next = roster.all().without(peer).into_iter().map(caused).fold(0.0, f64::max);
        caused(peer) >= (total * LEAST_SHARE).max(next * LEAST_LEAD).max(next + LEAST_MS)
    };
    let peer = suspects.filter(|peer| is_worth_a_note && stands_out(peer)).first()?;
    let (name, percent) = (roster.name(peer), 100.0 * caused(peer) / total);
    Some(format!("{percent:.0}% of the time in stalls was spent waiting for {name}"))
}
