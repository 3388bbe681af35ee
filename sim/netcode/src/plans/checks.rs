//! The list of the checks on shared plans, and their metrics.

use std::sync::Arc;

use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Lane, PeerSet};
use waylay_planning::whiteboard::{Alliances, PlanRules, Sharing, Whiteboards};

use super::{convergence, secrecy, staleness};

/// Declares the metrics that [`checks`] record.
pub fn declare(vocabulary: &mut Vocabulary) {
    let mut metrics = vocabulary.metrics.lower_is_better();
    metrics.distribution(staleness::SHARED);
    metrics.distribution(staleness::OLD_WAY);
    metrics.gauge(convergence::DIFFERING);
}

/// The checks of one run whose `peers`, observers included, share plans over
/// [`Channels`](crate::channel::Channels) on `lane`.
///
/// `whiteboards` finds them in a peer, which must [witness](waylay_core::kernel::Context::witness) each
/// [`Milestone`](super::Milestone).
pub fn checks<N: 'static, R: PlanRules>(
    alliances: &Arc<Alliances>,
    peers: PeerSet,
    sharing: Sharing,
    lane: Lane,
    whiteboards: fn(&N) -> &Whiteboards<R>,
) -> Vec<Box<dyn Check<N>>> {
    let mut checks: Vec<Box<dyn Check<N>>> =
        vec![Box::new(staleness::Staleness::new(alliances, sharing))];
    // Watching packets slows every lane, and finds nothing where every peer may see every plan.
    let mut played = alliances.sides().filter(|&side| alliances.player(side).is_some());
    if played.any(|side| !(peers - alliances.team(side)).is_empty()) {
        checks.push(Box::new(secrecy::Secrecy::new(alliances.clone(), lane)));
    }
    if sharing != Sharing::Off {
        checks.push(Box::new(convergence::Convergence::new(alliances, whiteboards)));
    }
    checks
}
